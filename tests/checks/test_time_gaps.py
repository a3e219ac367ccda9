from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from probing import audited, found, raised

import tabwitness

HOURS = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(24 * 70)]


def series(times):
    return pl.DataFrame({"at": list(times), "x": np.random.default_rng(0).normal(size=len(times))})


HOLED = series(HOURS[:100] + HOURS[130:500] + HOURS[501:])
AT = pl.col("at").dt


@pytest.mark.parametrize(
    "spelling",
    [
        {"stamp": pl.col("at")},
        {"day": AT.date(), "clock": AT.time()},
        {"unix": AT.epoch("s")},
        {"day": AT.date(), "h": AT.hour()},
        {"y": AT.year(), "m": AT.month(), "d": AT.day(), "h": AT.hour()},
    ],
)
def test_holes_however_the_time_is_split(spelling):
    (finding,) = found(HOLED.select("x", **spelling), "time-gaps")
    assert (finding.columns, finding.count, finding.rows) == (tuple(spelling), 31, (101, 471))
    assert (finding.level, finding.cost.corrected) == ("warning", len(HOURS))


def test_repeats_and_disorder():
    (repeat,) = found(series([*HOURS[:50], *HOURS[49:]]), "time-gaps")
    assert ("repeats" in repeat.message, repeat.rows) == (True, (51,))
    (disorder,) = found(series([*HOURS[:50], HOURS[51], HOURS[50], *HOURS[52:]]), "time-gaps")
    assert ("out of order" in disorder.message, disorder.rows) == (True, (52,))


@pytest.mark.parametrize(
    ("times", "cadence"),
    [
        (HOURS[::-1], "hourly"),
        ([at for at in HOURS if 9 <= at.hour < 17 and at.weekday() < 5], "hourly"),
        (pd.bdate_range("2024-01-01", periods=200).to_pydatetime(), "daily"),
        (pd.date_range("2020-01-31", periods=40, freq="ME").to_pydatetime(), "monthly"),
        ([date(year, 1, 1) for year in range(1990, 2020)], "yearly"),
        ([at + timedelta(seconds=n % 3 - 1) for n, at in enumerate(HOURS)], "hourly"),
    ],
)
def test_unbroken_schedules(times, cadence):
    result = audited(series(times))
    assert (result.findings, result.table.time.cadence) == ((), cadence)


def test_a_panel_is_judged_within_each_series():
    panel = pl.concat([series(HOURS[:300]).with_columns(site=pl.lit(name)) for name in "abc"])
    assert not found(panel, "time-gaps")
    (finding,) = found(pl.concat([panel[:400], panel[405:]]), "time-gaps")
    assert ("within each site" in finding.message, finding.count) == (True, 5)


@pytest.mark.parametrize("days", [50, 500, 5000])
def test_events_follow_no_schedule(days):
    offsets = np.sort(np.random.default_rng(0).integers(0, days, 500)).tolist()
    assert not raised(series([date(2020, 1, 1) + timedelta(day) for day in offsets]))


def test_a_number_can_be_named_as_the_time():
    table = {"step": [*range(30), *range(33, 60)]}
    assert not found(table, "time-gaps")
    assert found(table, "time-gaps", time="step")[0].count == 3


def test_a_declared_zone_explains_summer_time(tmp_path):
    local = pd.date_range("2023-03-01", "2023-11-15", freq="h", tz="Europe/Rome").tz_localize(None)
    series(local.to_pydatetime()).write_csv(path := tmp_path / "table.csv")
    assert len(found(path, "time-gaps")) == 2
    tabwitness.declare(path, time_zone="Europe/Rome")
    assert not found(path, "time-gaps")


def test_a_period_delivered_twice():
    assert ("warning", 500) in [
        (f.level, f.count) for f in found(series(HOURS[:500] * 2), "time-gaps")
    ]


def test_an_outage_of_the_whole_table_is_found_when_its_entities_come_at_random():
    def gaps_in(table):
        vans = np.random.default_rng(1).choice([f"V{number}" for number in range(40)], len(table))
        result = tabwitness.audit(table.with_columns(van=vans), group="van")
        return [finding for finding in result.findings if finding.check == "time-gaps"]

    (finding,) = gaps_in(HOLED)
    assert finding.count == 31 and "within each" not in finding.message
    assert gaps_in(series(HOURS)) == []
