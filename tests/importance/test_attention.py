import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression, Ridge

from tabwitness import InputError, attention


def houses(rows=80, seed=0):
    random = np.random.default_rng(seed)
    area, age = random.uniform(40, 200, rows), random.normal(30, 9, rows)
    town = random.choice(["hill", "port", "vale"], rows)
    price = 3 * area - age + 40 * (town == "port") + random.normal(0, 25, rows)
    return pl.DataFrame({"area": area, "age": age, "town": town, "price": price})


def inputs(table):
    return table.drop("price").to_dummies("town").to_numpy()


@pytest.mark.parametrize("ridge", [0, 50])
def test_weighted_outcomes_are_scikit_learns_predictions(ridge):
    train, new = houses(), houses(20, seed=1)
    model = (Ridge(ridge) if ridge else LinearRegression()).fit(inputs(train), train["price"])
    result = attention(train, new.drop("price"), target="price", ridge=ridge)
    weights = np.array([result.weights(at) for at in range(20)])
    assert weights @ train["price"].to_numpy() == pytest.approx(
        model.predict(inputs(new)), rel=1e-9
    )
    assert result.predictions == pytest.approx(model.predict(inputs(new)), rel=1e-9)
    assert weights.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("ridge", [0, 50])
def test_a_rows_pull_is_what_refitting_without_it_changes(ridge):
    train, new = houses(), houses(20, seed=1)
    explained = attention(train, new, target="price", ridge=ridge).explain(3)
    for part in explained.heaviest:
        kept = np.arange(80) != part.row - 1
        model = Ridge(ridge) if ridge else LinearRegression()
        model.fit(inputs(train)[kept], train["price"].filter(kept))
        assert explained.prediction.value - model.predict(inputs(new))[3] == pytest.approx(
            part.pull
        )


def test_own_weights_are_the_leverage_and_the_interval_is_hc3():
    train = houses()
    result = attention(train, target="price")
    fit = sm.OLS(train["price"].to_numpy(), inputs(train)).fit(cov_type="HC3", use_t=True)
    assert [result.weights(at)[at] for at in range(80)] == pytest.approx(
        fit.get_influence().hat_matrix_diag
    )
    found = result.explain(0).prediction
    assert (found.low, found.high) == pytest.approx(fit.get_prediction().conf_int()[0], rel=1e-4)


def test_missing_values_unseen_levels_and_extrapolation():
    train = houses().with_columns(pl.when(pl.col("age") < 40).then("age"), id=pl.int_range(80))
    train[0, "price"] = None
    new = pl.DataFrame({"area": [100, 900], "age": [None, 30], "town": ["moon", "Port"]})
    result = attention(train, new, target="price")
    assert (result.columns, result.rows[0]) == (("area", "age", "town"), 2)
    assert [result.explain(at).outside for at in range(2)] == [False, True]
    assert result.predictions == pytest.approx([270, 2710], rel=0.1)
    assert len(json.loads(result.to_json())["explanations"]) == 2
    assert "(extrapolated)" in result.to_html()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "target="),
        ({"target": "town"}, "not a number"),
        ({"target": "price", "ridge": -1}, "0 or"),
    ],
)
def test_bad_requests_get_a_sentence(options, message):
    with pytest.raises(InputError, match=message):
        attention(houses(), **options)


def test_a_sorted_measurement_is_kept_and_levels_match_in_another_type():
    table = houses().with_columns(area=pl.int_range(80) * 40 + 500, new=pl.col("age") < 25)
    table = table.with_columns(price=2 * pl.col("area") + 100 * pl.col("new"))
    asked = pl.DataFrame({"area": 1000, "age": 30, "town": "port", "new": [1, 0]})
    assert attention(table, asked, target="price").predictions == pytest.approx([2100, 2000])
