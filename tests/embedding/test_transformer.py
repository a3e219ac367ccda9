from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from tabwitness import ForestAutoencoder, InputError


@pytest.fixture(autouse=True)
def few_judges(monkeypatch):
    monkeypatch.setattr("tabwitness.embedding.forest._JUDGES", 8)


def animals(rows=150, seed=0):
    random = np.random.default_rng(seed)
    kind = random.integers(0, 3, rows)
    kg = np.array([4.0, 30, 60])[kind] + random.normal(size=rows)
    return pl.DataFrame(
        {
            "kind": np.array(["cat", "dog", "pig"])[kind],
            "kg": pl.Series(np.where(random.random(rows) < 0.1, np.nan, kg), nan_to_null=True),
            "pen": 10 * kind + random.integers(0, 2, rows),
        }
    )


def coder(**options):
    return ForestAutoencoder(n_estimators=20, **options)


def test_new_rows_come_back_with_their_types_and_missing_values_filled():
    def dated(table):
        days = [date(2020, 1, 1) + timedelta(10 * one) for one in table["pen"]]
        return table.with_columns(born=pl.Series(days), pet=pl.col("kind") != "pig")

    fitted, new = coder().fit(dated(animals())), dated(animals(60, seed=1))
    back = fitted.inverse_transform(fitted.transform(new))
    assert back.schema == new.schema and not back["kg"].null_count()
    assert back["kind"].equals(new["kind"]) and back["pet"].equals(new["pet"])
    assert (back["kg"] - new["kg"]).abs().max() < 5
    quality = fitted.reconstruction(new)
    assert quality.recovered.value == pytest.approx(fitted.score(new)) and fitted.score(new) > 0.9


def test_polars_pandas_and_arrays_give_the_same_points():
    table = animals()
    frame = pd.DataFrame(table.to_dict(as_series=False), index=pd.Index(range(5, 155), name="id"))
    expected = coder().fit_transform(table)
    for other in (frame, frame.convert_dtypes(), frame.astype(object), frame.to_numpy()):
        fitted = coder().fit(other)
        assert fitted.transform(other) == pytest.approx(expected)
        back = fitted.inverse_transform(expected[:1])
        assert type(back) is type(other) and np.asarray(back)[0, 0] == table["kind"][0]


def test_an_unseen_level_is_a_missing_value_and_the_other_columns_place_the_row():
    fitted = coder().fit(animals())
    new = pl.DataFrame({"kind": ["wolf", None], "kg": [30.0, 30.0], "pen": [10, 10]})
    points = fitted.transform(new)
    assert (points[0] == points[1]).all()
    assert fitted.inverse_transform(points)["kind"].to_list() == ["dog", "dog"]


def test_a_number_named_as_categorical_comes_back_as_one_of_its_values():
    table = animals().with_columns(pl.col("pen") * 7)
    fitted = coder(categorical=["pen"]).fit(table)
    back = fitted.inverse_transform(np.random.default_rng(0).normal(size=(50, 2)))
    assert back["pen"].dtype == pl.Int64 and set(back["pen"]) <= set(table["pen"])


def test_it_works_in_a_pipeline():
    train, test = animals(), animals(seed=1)
    pipeline = make_pipeline(coder().set_output(transform="polars"), LogisticRegression())
    pipeline.fit(train.drop("kind"), train["kind"])
    assert pipeline.score(test.drop("kind"), test["kind"]) > 0.95
    assert pipeline[0].transform(test.drop("kind")).columns == ["z1", "z2"]


def test_empty_constant_and_infinite_columns_do_no_harm():
    table = animals().with_columns(
        none=None, same=1, huge=pl.when(pl.col("pen") == 0).then(float("inf")).otherwise(1e300)
    )
    fitted = coder().fit(table)
    back = fitted.inverse_transform(fitted.transform(table))
    assert back["none"].null_count() == 150 and set(back["same"]) == {1}
    assert (back["kind"] == table["kind"]).mean() > 0.95


def test_bad_input_is_named():
    with pytest.raises(InputError, match='no column "age"'):
        coder(categorical=["age"]).fit(animals())
    with pytest.raises(InputError, match="Give numbers, dates or text"):
        coder().fit(pl.DataFrame({"a": [[1], [2]]}))
    fitted = coder().fit(animals())
    with pytest.raises(InputError, match="another type"):
        fitted.transform(animals().with_columns(kg=pl.lit("heavy")))
    with pytest.raises(InputError, match="2 dimensions"):
        fitted.inverse_transform([[0.0]])


@pytest.mark.filterwarnings("ignore")
def test_it_follows_scikit_learns_conventions(monkeypatch):
    monkeypatch.setattr("tabwitness.embedding.forest._contest", lambda x, _: (x, (0.5,)))
    check_estimator(ForestAutoencoder(n_estimators=3))


def test_a_name_like_a_pattern_and_the_largest_integer_come_back():
    table = pl.DataFrame({"^x$": ["a", "b"] * 20, "size": [0, 2**63 - 1] * 20, "pen": [1, 2] * 20})
    coder = ForestAutoencoder(n_estimators=5, categorical="pen").fit(table)
    back = coder.inverse_transform(coder.transform(table))
    assert back.schema == table.schema and back["^x$"].to_list() == ["a", "b"] * 20
    assert back["size"].to_list() == pytest.approx(table["size"].to_list())


def test_a_pandas_category_of_numbers_is_not_taken_for_a_quantity():
    frame = animals().to_pandas().astype({"pen": "category"})
    assert coder().fit(frame).model_.coding.columns[2].categorical
