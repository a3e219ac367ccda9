"""Both readings of a value that may be a missing-value code."""

import json
import shlex

import numpy as np
import polars as pl
import pytest

import tabwitness


def shop(rows=3000, seed=0):
    """An item at 999 sells more on the new page."""
    random = np.random.default_rng(seed)
    new = np.arange(rows) % 2 == 1
    spend = random.gamma(9, 9, rows).round()
    spend[random.random(rows) < np.where(new, 0.07, 0.03)] = 999
    return pl.DataFrame({"page": np.where(new, "new", "old"), "spend": spend})


def difference(table):
    means = dict(table.group_by("page").agg(pl.mean("spend")).rows())
    return means["new"] - means["old"]


def test_an_experiment_shows_both_readings_and_either_command_settles_them(run):
    table = shop()
    arguments = ("--arm", "page", "--control", "old", "--metric", "spend")
    real, missing = difference(table), difference(table.filter(pl.col("spend") != 999))
    for key, expected in (("if_missing", missing), ("if_real", real)):
        table.write_csv(f"{key}.csv")
        result = json.loads(run("experiment", f"{key}.csv", *arguments, "--json")[1])
        (code,), (change,) = result["other_reading"]["codes"], result["other_reading"]["changes"]
        assert result["effects"][0]["estimate"] == pytest.approx(real)
        assert change["as_missing"]["value"] == pytest.approx(missing)
        printed = run("experiment", f"{key}.csv", *arguments)[1]
        assert "If it is a missing-value code" in " ".join(printed.split())
        assert code[key] in printed
        assert run(*shlex.split(code[key])[1:])[0] == 0
        settled = json.loads(run("experiment", f"{key}.csv", *arguments, "--json")[1])
        assert settled["other_reading"] is None
        assert settled["effects"][0]["estimate"] == pytest.approx(expected)


def test_a_mean_shows_both_readings():
    random = np.random.default_rng(0)
    profit = np.where(random.random(3000) < 0.6, -1, random.uniform(0.5, 3, 3000).round(2))
    result = tabwitness.estimate(pl.DataFrame({"profit": profit}), column="profit", threshold=1)
    (change,) = result.other_reading.changes
    assert result.mean.value == pytest.approx(profit.mean())
    assert change.as_missing.value == pytest.approx(profit[profit > 0].mean(), abs=0.01)
    assert "is above the threshold" in result.document().verdict
    assert "tabwitness.load(table).declare(" in result.to_html()


@pytest.mark.parametrize("column", ["spend", "forecast"])
def test_a_score_shows_both_readings_of_a_truth_or_a_prediction(column):
    coded = shop()["spend"].to_numpy()
    plain = np.where(coded == 999, 80, coded) + np.random.default_rng(1).normal(0, 5, len(coded))
    table = pl.DataFrame({"spend": plain, "forecast": plain}).with_columns(pl.Series(column, coded))
    result = tabwitness.evaluate(table, truth="spend", score="forecast")
    (change,) = result.other_reading.changes
    assert change.as_real.value == pytest.approx(np.sqrt(np.mean((coded - plain) ** 2)))
    assert change.as_missing.value == pytest.approx(5, rel=0.05)


def test_a_correlation_shows_both_readings():
    table = shop().with_columns(fee=np.random.default_rng(1).gamma(9, 9, 3000))
    table = table.with_columns(fee=pl.col("fee") + 100 * (pl.col("spend") == 999))
    result = tabwitness.correlate(table, "spend", "fee")
    assert result.r > 0.5
    assert abs(result.other_reading.changes[0].as_missing.value) < 0.06


def test_a_code_that_does_not_move_the_answer_stays_out_of_the_headline():
    spend = shop(1500)["spend"]
    table = pl.DataFrame({"page": ["old"] * 1500 + ["new"] * 1500, "spend": pl.concat([spend] * 2)})
    result = tabwitness.experiment(table, arm="page", control="old", metric="spend")
    assert "missing-code" in {one.check for one in result.findings}
    assert result.other_reading is None
