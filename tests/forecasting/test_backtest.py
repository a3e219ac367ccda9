import json
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from seasonal import plain_forecasts, plain_scale, shops

import tabwitness
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.forecasting import backtest as module


def backtest(table, horizon=3, season=None, **roles):
    dataset = load_dataset(TableSource.of(table, None), {}, {"target": "sold"} | roles)
    return module.backtest(dataset, horizon, season)


def mase(result):
    return {score.model: score.mase for score in result.scores}


def one_series(times, season, noise=1.0):
    wave = 10 * np.random.default_rng(1).normal(size=season)[np.arange(len(times)) % season]
    sold = 100 + wave + np.random.default_rng(0).normal(0, noise, len(times))
    return pl.DataFrame({"when": times, "sold": sold})


@pytest.mark.parametrize("horizon", [1, 14])
def test_baselines_and_mase_match_a_plain_loop_despite_holes(horizon):
    table = shops().sample(fraction=0.9, shuffle=True, seed=0)
    errors = {"naive": [], "seasonal-naive": []}
    for shop in table.partition_by("shop"):
        values = dict(
            zip(12 * (shop["year"] - 2010) + shop["month"] - 1, shop["sold"], strict=True)
        )
        for step in (step for step in values if step >= 96 - 29):
            for origin in range(step - horizon, step):
                for name, forecast in plain_forecasts(values, step, origin).items():
                    errors[name].append(abs(values[step] - forecast) / plain_scale(values, origin))
    result = backtest(table, horizon)
    for name, scaled in errors.items():
        assert mase(result)[name] == pytest.approx(np.mean(scaled))
        by_horizon = [{one.model: one.mase for one in at.scores}[name] for at in result.by_horizon]
        assert by_horizon == pytest.approx(np.reshape(scaled, (-1, horizon)).mean(axis=0)[::-1])


@pytest.mark.parametrize("cut", [65, 74, 88])
def test_changing_later_rows_changes_no_earlier_forecast(cut):
    random = np.random.default_rng(1)
    table = shops().with_columns(
        visits=pl.col("sold") * 3 + random.normal(size=960),
        weather=pl.Series(random.choice(["dry", "wet", "windy"], 960)),
        staff=pl.col("shop").str.slice(1).cast(int) + 3,
    )
    steps = (12 * (table["year"] - 2010) + table["month"] - 1).to_numpy()
    wild = {
        "sold": pl.Series(random.uniform(0, 9000, 960)),
        "visits": pl.Series(random.uniform(0, 9000, 960)),
        "weather": pl.Series(random.choice(["hail", "wet"], 960)),
        "staff": pl.Series(random.integers(1, 30, 960)),
    }
    changed = table.with_columns(
        cells.zip_with(pl.Series(steps > cut), table[name]).alias(name)
        for name, cells in wild.items()
    )
    before, after = (backtest(one, 4).forecasts.drop("truth") for one in (table, changed))
    made_earlier = steps[before["row"] - 1] - before["horizon"].to_numpy() <= cut
    assert made_earlier.any()
    assert_frame_equal(before.filter(made_earlier), after.filter(made_earlier), check_exact=True)
    assert (before["trees"] != after["trees"]).filter(~made_earlier).all()


def test_a_column_helps_only_as_far_ahead_as_it_is_known():
    driver = np.random.default_rng(0).normal(size=902)
    table = pl.DataFrame({"day": range(900), "orders": driver[2:], "sold": 5 * driver[:-2]})
    table = table.with_columns(pl.col("sold") + np.random.default_rng(1).normal(0, 0.2, 900))
    trees = [at.scores[-1].mase for at in backtest(table, 3, time="day").by_horizon]
    assert max(trees[:2]) < 0.35
    assert trees[2] > 0.6


def test_columns_are_lagged_unless_known_ahead_and_a_later_target_is_not_used():
    offer = np.random.default_rng(0).integers(0, 2, 960)
    table = shops().with_columns(offer=offer, sold=pl.col("sold") * (1 + offer))
    table = table.with_columns(
        winter=pl.col("month") < 3, coming=pl.col("sold").shift(-1).over("shop")
    )
    plain = backtest(table)
    assert (plain.known_ahead, plain.unused) == (("winter",), ("coming",))
    planned = backtest(tabwitness.load(table).declare("offer", known_at="before"))
    assert mase(planned)["trees"] < 0.6 * mase(plain)["trees"]
    assert "offer" in backtest(tabwitness.load(table).declare("offer", known_at="after")).unused


DAYS = [date(2020, 1, 6) + timedelta(days) for days in range(400)]
HOURS = [datetime(2020, 1, 6) + timedelta(hours=hours) for hours in range(1200)]


@pytest.mark.parametrize(
    ("times", "season"),
    [
        (DAYS, 7),
        ([day for day in DAYS if day.weekday() < 5], 5),
        (HOURS, 24),
        ([hour for hour in HOURS if 9 <= hour.hour < 17 and hour.weekday() < 5], 8),
        ([date(2015, 1, 5) + timedelta(weeks=weeks) for weeks in range(260)], 52),
        (pl.date_range(date(2000, 1, 1), date(2019, 1, 1), "3mo", eager=True).dt.month_end(), 4),
        (np.round(1850 + np.arange(2000) / 12, 3), 12),
        (np.arange(200), 7),
    ],
)
def test_the_season_follows_the_clock(times, season):
    result = backtest(one_series(times, season), 1, time="when")
    assert result.season == season
    assert mase(result)["seasonal-naive"] < 1.5 < mase(result)["naive"]


def test_a_series_without_a_season_or_too_short_for_one_has_no_seasonal_baseline():
    assert list(mase(backtest(one_series(np.arange(200), 1), time="when"))) == ["naive", "trees"]
    assert (
        backtest(
            shops().filter(pl.col("year") == 2010).vstack(shops().filter(year=2011, month=1)), 1
        ).season
        is None
    )
    assert backtest(one_series(np.arange(200), 9), season=9, time="when").season == 9


def test_zeros_are_scored_and_a_series_of_nothing_else_is_counted_apart():
    counts = np.random.default_rng(0).poisson(0.4, 960)
    table = shops().with_columns(sold=pl.when(shop="s0").then(0).otherwise(counts))
    result = backtest(table)
    assert (result.series, result.rows, result.unscaled_rows) == (9, 9 * 29, 29)
    assert all(0.5 < score.low < score.mase < score.high < 2 for score in result.scores)


def test_series_may_take_two_columns_and_copies_change_nothing():
    table = shops(12)
    number = pl.col("shop").str.slice(1).cast(int)
    crossed = table.with_columns(item=number % 4, shop=(number // 4).cast(str) + "th")
    result = backtest(pl.concat([crossed, crossed[:300]]), time="year")
    assert set(result.series_columns) == {"shop", "item"}
    assert result.repeated_rows == 300
    assert mase(result)["naive"] == pytest.approx(mase(backtest(table))["naive"])


def test_many_series_of_small_counts_are_told_apart_and_a_flag_names_none():
    random, number = np.random.default_rng(0), pl.col("shop").str.slice(1).cast(int)
    table = shops(200, 40).select(
        "year",
        "month",
        offer=random.integers(0, 2, 8000),
        store=number // 20,
        item=number % 20,
        sold=random.poisson(2, 8000),
    )
    result = backtest(table, 1)
    assert (set(result.series_columns), result.series) == ({"store", "item"}, 200)
    with pytest.raises(InputError, match="7,960 rows with the same time"):
        backtest(table.drop("store", "item"), 1)


def test_a_long_table_keeps_whole_series(monkeypatch):
    table = shops(150)
    whole = backtest(table, 1).forecasts
    monkeypatch.setattr(module, "_MOST_ROWS", 6000)
    result = backtest(table, 1)
    assert (result.sampled, result.series) == (True, 62)
    shared = whole.join(result.forecasts, on="row", how="semi")
    assert_frame_equal(shared.drop("trees"), result.forecasts.drop("trees"), check_row_order=False)


def test_the_audit_shows_the_backtest_and_redacts_it(run, tmp_path):
    shops().with_columns(shop="Secretville " + pl.col("shop")).write_csv(tmp_path / "shops.csv")
    command = "audit", tmp_path / "shops.csv", "--target", "sold", "--group", "shop", "--horizon", 3
    whole, redacted = (run(*command, "--json", *more)[1] for more in ([], ["--redact"]))
    forecast = json.loads(whole)["forecast"]
    assert [score["model"] for score in forecast["scores"]] == ["naive", "seasonal-naive", "trees"]
    assert all(score["low"] < score["mase"] < score["high"] for score in forecast["scores"])
    assert "split by entity" not in [step["step"] for step in json.loads(whole)["ladder"]]
    assert json.loads(redacted)["forecast"] == forecast
    page = tabwitness.audit(tmp_path / "shops.csv", target="sold", horizon=3, redact=True).to_html()
    assert "seasonal-naive" in page
    assert "Secretville" not in redacted + page


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"horizon": 0}, "whole number"),
        (None, {"horizon": 1.5}, "whole number"),
        (None, {"horizon": 80}, "shorter horizon"),
        (None, {"target": None}, "column to forecast"),
        (None, {"target": "shop"}, "not a number"),
        (None, {"horizon": None, "season": 4}, "Pass horizon"),
        (lambda table: table.drop("year", "month"), {}, "needs a time column"),
        (lambda table: table.drop("shop"), {}, "one value per time step"),
        (lambda table: table.with_columns(sold=1.0), {}, "MASE cannot be computed"),
        (lambda table: table.with_columns(sold=pl.concat_list("sold")), {}, "not a number"),
        (
            lambda table: table.with_columns(
                at=np.random.default_rng(0).exponential(size=960).cumsum()
            ),
            {"time": "at"},
            "not regularly spaced",
        ),
    ],
)
def test_what_cannot_be_forecast_is_refused_in_a_sentence(change, options, message):
    with pytest.raises(InputError, match=message):
        tabwitness.audit(
            change(shops()) if change else shops(), **{"target": "sold", "horizon": 2} | options
        )
