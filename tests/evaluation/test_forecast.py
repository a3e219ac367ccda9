import json

import numpy as np
import polars as pl
import pytest
from seasonal import plain_forecasts, plain_scale, shops

import tabwitness
from tabwitness.errors import InputError

TABLE = shops().with_columns(p=pl.col("sold") * np.random.default_rng(1).normal(1, 0.01, 960))
PAST, TEST = TABLE.filter(pl.col("year") < 2015), TABLE.filter(pl.col("year") >= 2015)


def evaluate(table, **options):
    return tabwitness.evaluate(table, truth="sold", score="p", **options)


def plain_scores(first, scaled_until, known_until):
    lines = {"p": [], "naive": [], "seasonal-naive": []}
    for shop in TABLE.partition_by("shop"):
        values = {step: shop["sold"][step] for step in range(60 * (first > 60), 96)}
        for step in range(first, 96):
            made = plain_forecasts(values, step, max(step - 3, known_until)) | {
                "p": shop["p"][step]
            }
            for name, forecast in made.items():
                error = abs(values[step] - forecast)
                lines[name].append((error / plain_scale(values, scaled_until), error, values[step]))
    means = [np.mean(one, axis=0) for one in lines.values()]
    return pytest.approx([figure for mase, error, size in means for figure in (mase, error / size)])


def figures(result):
    return [figure for score in result.forecast.scores for figure in (score.mase, score.wape.value)]


def test_history_comes_from_another_table_or_from_rows_without_a_prediction():
    together = TABLE.with_columns(p=pl.when(pl.col("year") >= 2015).then("p"))
    for result in (evaluate(TEST, history=PAST, horizon=3), evaluate(together, horizon=3)):
        assert figures(result) == plain_scores(60, 59, 59)
        assert (result.forecast.history_rows, result.forecast.rows) == (600, 360)


def test_test_rows_alone_are_their_own_history_and_the_report_says_so():
    result = evaluate(TEST, horizon=3)
    assert figures(result) == plain_scores(72, 95, 0)
    assert "in these rows themselves" in result.to_html()
    assert not result.fails("warning")


def test_a_high_r2_that_loses_to_last_year_is_a_warning_in_a_declared_forecast():
    lazy = TABLE.with_columns(p=pl.col("sold").shift(1).over("shop")).drop_nulls()
    assert evaluate(lazy).forecast is None
    result = evaluate(tabwitness.load(lazy).declare(task="forecast"))
    assert result.metrics["r2"].value > 0.9
    assert "worse than seasonal-naive" in result.findings[0].message
    assert result.fails("warning")


def test_the_command_takes_several_files_of_history(run, tmp_path):
    parts = {
        "a": PAST.filter(pl.col("year") < 2013),
        "b": PAST.filter(pl.col("year") >= 2013),
        "test": TEST,
    }
    for name, part in parts.items():
        part.write_csv(tmp_path / f"{name}.csv")
    history = "--history", tmp_path / "a.csv", "--history", tmp_path / "b.csv"
    printed = run(
        "evaluate", tmp_path / "test.csv", "--truth", "sold", "--score", "p", *history, "--json"
    )[1]
    assert json.loads(printed)["forecast"]["history_rows"] == 600


def test_baselines_that_cannot_be_made_are_an_error_only_if_asked_for():
    timeless = TEST.drop("year", "month")
    with pytest.raises(InputError, match="needs a time column"):
        evaluate(timeless, horizon=1)
    result = evaluate(tabwitness.load(timeless).declare(task="forecast"))
    assert any("The naive forecasts could not" in finding.message for finding in result.findings)
    with pytest.raises(InputError, match="too few earlier values"):
        evaluate(PAST, history=TEST)
    with pytest.raises(InputError, match='no column "shop"'):
        evaluate(TEST, history=PAST.drop("shop"))


def checks(result):
    return {finding.check for finding in result.findings}


def test_series_are_not_praised_for_beating_their_mean():
    result = evaluate(TEST)
    assert "has not been compared with a naive forecast" in result.recommendation
    assert result.next_step.command.endswith("horizon=1)")
    noise = np.random.default_rng(2).normal(size=(2, len(TEST)))
    unrelated = TEST.with_columns(sold=noise[0], p=noise.sum(axis=0) / 2)
    assert "maybe-forecast" not in checks(evaluate(unrelated, group="shop", time="year"))


def test_a_hole_after_the_history_is_reported():
    result = evaluate(TEST, history=PAST.filter(pl.col("year") < 2014), horizon=3)
    assert (result.forecast.history_gap, "history-gap" in checks(result)) == (12, True)
    assert "history-gap" not in checks(evaluate(TEST, history=PAST, horizon=3))


def test_a_forecast_that_saw_the_future_is_not_recommended():
    result = evaluate(TEST.with_columns(p=pl.col("sold") + 0.01), history=PAST, horizon=3)
    assert result.recommendation.startswith("Rule out")
    assert "0.01 (0.01 to 0.01)" in str(result)
    assert "Label noise" not in str(result)
