from datetime import date

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness.errors import InputError


def panel(month_end=False):
    months = pl.date_range(date(2015, 1, 1), date(2019, 12, 1), "1mo", eager=True)
    months = months.dt.month_end() if month_end else months
    rows = pl.DataFrame({"shop": [f"s{n}" for n in range(12)]}).join(
        pl.DataFrame({"month": months}), how="cross"
    )
    random = np.random.default_rng(0)
    sold = np.repeat(random.uniform(50, 900, 12), 60) + random.normal(0, 5, len(rows))
    return rows.with_columns(sold=sold)


def steps_of(table):
    return [step.step for step in tabwitness.audit(table).ladder]


@pytest.mark.parametrize("role", ["group", "entity"])
def test_a_declared_forecast_holds_no_series_out(role):
    data = tabwitness.load(panel()).declare(target="sold", time="month", **{role: "shop"})
    assert "split by entity" in steps_of(data)
    forecast = data.declare(task="forecast")
    parts = tabwitness.split(forecast)
    assert [len(frame) for frame in parts.frames.values()] == [504, 108, 108]
    assert all(frame["shop"].n_unique() == 12 for frame in parts.frames.values())
    assert tabwitness.audit(forecast).ladder[-1].score > 0.95
    assert "split by entity" not in steps_of(parts.datasets["train"])


def test_parts_that_keep_groups_apart_still_do_when_audited_or_split_again():
    data = tabwitness.load(panel()).declare(target="sold", time="month", group="shop")
    train = tabwitness.split(data).datasets["train"]
    assert "split by entity" in steps_of(train)
    again = tabwitness.split(train, validation=0).frames
    assert not set(again["train"]["shop"]) & set(again["test"]["shop"])


def test_a_forecast_split_with_a_named_group_replays(tmp_path):
    panel().write_csv(tmp_path / "sales.csv")
    tabwitness.declare(tmp_path / "sales.csv", task="forecast")
    parts = tabwitness.split(tmp_path / "sales.csv", group="shop", out=tmp_path / "parts")
    assert sum(part.rows for part in parts.parts if part.name != "left_out") == 720
    assert not tabwitness.replay(tmp_path / "parts" / "test.csv").fails("warning")


@pytest.mark.parametrize("month_end", [False, True])
@pytest.mark.parametrize(("gap", "months"), [("1mo", 1), ("2 Months", 2), ("1q", 3), ("0.5y", 6)])
def test_an_embargo_in_months_leaves_out_that_many_months_at_every_boundary(gap, months, month_end):
    table = panel(month_end)
    splitter = tabwitness.Splitter(7, time=table["month"], gap=gap)
    for train, test in splitter.split(table):
        end, start = table["month"][train].max(), table["month"][test].min()
        assert 12 * (start.year - end.year) + start.month - end.month == months + 1


def test_an_embargo_in_months_is_named_and_must_be_whole():
    assert tabwitness.split(panel(), gap="1y", validation=0).method.gap == "12 months"
    for gap in ("1.5mo", "3m"):
        with pytest.raises(InputError, match="whole months"):
            tabwitness.split(panel(), gap=gap)
