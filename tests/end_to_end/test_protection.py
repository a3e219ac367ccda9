"""Natural ways of asking must not turn a protection off."""

import warnings
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError


def recordings():
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(40), 6)
    voices = random.normal(size=(40, 3))[person] + random.normal(0, 0.1, (240, 3))
    return pl.DataFrame(voices.round(3)).with_columns(
        name=pl.Series([f"rec_S{one:02}_{at % 6}" for at, one in enumerate(person)]),
        ill=random.integers(0, 2, 40)[person],
        p=random.random(40)[person].round(3),
    ), person


def test_a_group_that_never_repeats_yields_to_its_stem():
    table, person = recordings()
    roles = {"target": "ill", "group": "name"}
    parts = tabwitness.split(table, validation=0, **roles)
    assert not set(person[parts.rows_of("train")]) & set(person[parts.rows_of("test")])
    assert tabwitness.audit(table, **roles).ladder[-1].step == "split by entity"
    by_name, by_person = (
        tabwitness.evaluate(table.with_columns(who=person), truth="ill", score="p", group=group)
        for group in ("name", "who")
    )
    found = (one.to_dict()["metrics"]["roc_auc"] for one in (by_name, by_person))
    assert next(found) == pytest.approx(next(found))
    shared = tabwitness.compare(table[::2], table[1::2], **roles).findings
    assert [one.count for one in shared if one.check == "contamination"] == [120]


@pytest.fixture
def readings(tmp_path):
    """A steady rise, so that a fill from later rows shows."""
    hours = [datetime(2024, 1, 1) + timedelta(hours=at) for at in range(200)]
    level = np.random.default_rng(0).exponential(size=200).cumsum().round(2)
    level[190:] += 500
    table = pl.DataFrame({"at": hours, "level": pl.Series(level).scatter([188, 189], None)})
    table.write_csv(tmp_path / "readings.csv")
    return tmp_path / "readings.csv"


def test_a_forecast_or_an_embargo_is_split_by_the_time_that_was_found(readings):
    assert tabwitness.split(readings).method.time == ()
    assert tabwitness.split(readings, gap="6h").method.time == ("at",)
    tabwitness.declare(readings, task="forecast")
    assert tabwitness.split(readings).rows_of("test").tolist() == list(range(170, 200))
    assert tabwitness.split(readings, ignore="time").method.time == ()
    with pytest.raises(InputError, match="no time column was found"):
        tabwitness.split(recordings()[0], gap=3)


def test_after_a_split_by_time_no_missing_value_is_filled_from_later_rows(readings, tmp_path):
    files = tabwitness.split(readings, time="at", out=tmp_path / "parts").files
    filters = list(warnings.filters)
    tabwitness.impute(
        files["test"], fit_on=files["train"], target="none", out=tmp_path / "filled.csv"
    )
    filled = pl.read_csv(tmp_path / "filled.csv")["level"]
    assert filled.null_count() == 0 and filled[18:20].max() < filled[17] + 20
    assert warnings.filters == filters
    assert tabwitness.replay(tmp_path / "filled.csv").ok


def test_a_bad_name_for_the_page_leaves_no_table(readings, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        tabwitness.clean(readings, out=tmp_path / "clean.csv", html=tmp_path / "no" / "page.html")
    assert not (tmp_path / "clean.csv").exists()


def test_a_declared_cap_is_still_told_beside_an_effect(tmp_path):
    spend = np.minimum(np.random.default_rng(0).gamma(4, 20, 600), 150).round(2)
    pl.DataFrame({"arm": ["a", "b"] * 300, "spend": spend}).write_csv(path := tmp_path / "ab.csv")
    tabwitness.declare(path, "spend", cap=[150])
    result = tabwitness.experiment(path, arm="arm", control="a", metric="spend")
    assert "lower bound" in " ".join(str(result).split())
