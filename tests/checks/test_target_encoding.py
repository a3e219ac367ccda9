import numpy as np
import polars as pl
import pytest
from probing import audited
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeRegressor

from tabwitness.scan import sample

ROWS, GROUPS = 2000, 25
RANDOM = np.random.default_rng(0)
GROUP = RANDOM.integers(0, GROUPS, ROWS)
OTHER = RANDOM.normal(size=ROWS)
CLASSES = (RANDOM.random(ROWS) < 0.3) * 1
AMOUNTS = RANDOM.normal(50, 10, ROWS)


def left_one_out(y, prior_rows=0):
    sums, sizes = np.bincount(GROUP, y)[GROUP], np.bincount(GROUP)[GROUP]
    return (sums - y + prior_rows * y.mean()) / (sizes - 1 + prior_rows)


def smoothed(y):
    return left_one_out(y, 20)


def noisy(y):
    return left_one_out(y) * np.random.default_rng(1).normal(1, 0.02 * y.std() / y.mean(), ROWS)


def out_of_fold(y):
    folds = KFold(5, shuffle=True, random_state=0)
    return cross_val_predict(DecisionTreeRegressor(), GROUP[:, None], y, cv=folds)


def flagged(encoded, y, keyed=True):
    table = pl.DataFrame({"rate": encoded.round(6), "other": OTHER, "y": y})
    if keyed:
        table = table.with_columns(shop=np.char.add("shop ", GROUP.astype(str)))
    result = audited(table, target="y")
    return [one for one in result.findings if "target encoding" in one.message], result


@pytest.mark.parametrize("y", [CLASSES, AMOUNTS], ids=["classes", "amounts"])
@pytest.mark.parametrize("encode", [left_one_out, smoothed, noisy, out_of_fold])
def test_beside_its_category(encode, y):
    (finding,), result = flagged(encode(y), y)
    assert (finding.level, finding.columns) == ("warning", ("rate",))
    assert "of shop" in finding.message and finding.cost
    assert result.ladder[-1].score < result.ladder[-1].baseline + 0.06


@pytest.mark.parametrize("y", [CLASSES, AMOUNTS], ids=["classes", "amounts"])
@pytest.mark.parametrize("encode", [left_one_out, smoothed])
def test_without_its_category(encode, y):
    (finding,), _ = flagged(encode(y), y, keyed=False)
    assert "leave-one-out" in finding.message
    assert finding.cost.corrected < min(0.56, finding.cost.as_is)


def test_a_second_measurement_of_a_skewed_target_is_no_encoding():
    y = np.random.default_rng(4).lognormal(0, 1.5, ROWS)
    assert not flagged(0.99 * y + np.random.default_rng(5).normal(0, 0.1, ROWS), y)[0]


def test_nor_is_a_smaller_measurement_in_small_groups():
    y = AMOUNTS - AMOUNTS.mean()
    table = {"then": 0.7 * y + 0.1 * OTHER, "trio": np.arange(ROWS) // 3 * 7 % 1009, "y": y}
    assert not any("encoding" in one.message for one in audited(table, target="y").findings)


def test_of_one_class_among_several():
    y = np.array(["a", "b", "c"])[np.random.default_rng(2).choice(3, ROWS, p=[0.5, 0.3, 0.2])]
    assert flagged(left_one_out((y == "b") * 1), y)[0]


def test_a_table_longer_than_its_sample_is_judged_on_all_rows(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 500)
    assert flagged(out_of_fold(CLASSES), CLASSES)[0]


@pytest.mark.parametrize("keyed", [True, False])
@pytest.mark.parametrize("source", ["true rate", "other data", "earlier rows", "last rows"])
def test_honest_rates_are_left_alone(source, keyed):
    random = np.random.default_rng(3)
    rates = random.beta(2, 4, GROUPS)
    y = (random.random(ROWS) < rates[GROUP]) * 1
    earlier = pl.col("y").shift()
    history = pl.DataFrame({"y": y, "group": GROUP}).select(
        running=(earlier.cum_sum() / earlier.cum_count()).over("group").fill_null(0.3),
        rolling=earlier.rolling_mean(10).over("group").fill_null(0.3),
    )
    encoded = {
        "true rate": rates[GROUP],
        "other data": (random.binomial(200, rates) / 200)[GROUP],
        "earlier rows": history["running"].to_numpy(),
        "last rows": history["rolling"].to_numpy(),
    }
    assert not flagged(encoded[source], y, keyed)[0]
