from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from made_up import clean_table
from scipy import signal
from two_tables import halves, named, people, raised

from tabwitness import compare


def test_random_halves_are_quiet():
    alarms = [raised(*halves(clean_table(seed).head(300), seed + 1)) for seed in range(10)]
    assert sum(map(bool, alarms)) <= 1, alarms


@pytest.mark.parametrize(
    ("change", "column", "words"),
    [
        (pl.col("height") + 5, "height", "standard deviations up"),
        (pl.col("town").replace("Ayr", "Bath"), "town", '"Ayr" only in the reference'),
        (pl.col("town").replace("Ayr", "Derry"), "town", '"Derry" only in the current'),
        (pl.when(pl.int_range(400) % 5 > 0).then("income"), "income", "more often missing"),
    ],
)
def test_one_planted_shift_is_one_warning(change, column, words):
    found = raised(people(0), people(1).with_columns(change))
    assert named(found) == [("warning", "drift", column)]
    assert words in found[0].message


def test_a_certain_but_small_shift_is_no_warning():
    one, other = np.random.default_rng(0).normal([[0], [0.1]], 1, (2, 15_000))
    result = compare(pl.DataFrame({"x": one}), pl.DataFrame({"x": other}))
    assert result.shifts[0].p_value <= 0.01
    assert not result.fails("question")


@pytest.mark.parametrize(
    ("factor", "words"), [(1 / 2.54, "centimetres to inches"), (10, "multiplied by 10")]
)
def test_a_change_of_unit_is_named_and_not_repeated_as_drift(factor, words):
    found = raised(people(0), people(1).with_columns(pl.col("height") * factor))
    assert named(found) == [("warning", "mixed-units", "height")]
    assert words in found[0].message
    assert found[0].cost.corrected == pytest.approx(170, abs=2)


def test_ids_and_times_are_not_drift_and_blocks_absorb_autocorrelation():
    random = np.random.default_rng(0)
    table = pl.DataFrame(signal.lfilter([1], [1, -0.9], random.normal(size=(6, 2000))).T)
    hours = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(2000)]
    dated = table.with_row_index("id").with_columns(at=pl.Series(hours))
    assert compare(table[:1000], table[1000:]).fails("warning")
    result = compare(dated[:1000], dated[1000:])
    assert result.permuted == "time blocks" and not result.fails("warning")
    moved = dated[1000:].with_columns(pl.col("column_2") + 5)
    assert ("warning", "drift", "column_2") in named(raised(dated[:1000], moved))


def test_whole_groups_are_permuted():
    random = np.random.default_rng(1)
    site = np.repeat(np.arange(30), 30)
    table = pl.DataFrame(random.normal(size=(30, 4))[site] + random.normal(0, 0.3, (900, 4)))
    assert compare(table[:450], table[450:]).fails("warning")
    table = table.with_columns(site=site)
    result = compare(table[:450], table[450:], group="site")
    assert result.permuted == "groups" and not result.fails("warning")


def test_a_changed_correlation_is_found_though_no_column_moves():
    random = np.random.default_rng(0)
    one, other = (
        pl.DataFrame(random.multivariate_normal([0, 0], [[1, r], [r, 1]], 600)) for r in (0.7, -0.7)
    )
    (found,) = raised(one, other)
    assert found.level == "warning" and "joint distribution" in found.headline
