from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from two_tables import halves, named, people, raised

from tabwitness import compare
from tabwitness.comparison.inflation import inflated
from tabwitness.scan import sample


def test_the_formula_counts_what_a_perfect_memory_would_score():
    assert inflated(0.81, 18 / 60) == pytest.approx((18 + 42 * 0.81) / 60)
    assert round(inflated(0.81, 18 / 60), 3) == 0.867


def test_copies_are_counted_and_priced():
    current = pl.concat([people(1, 250), people(0).head(150)])
    (found,) = raised(people(0), current, target="bought")
    assert (found.check, found.count, found.rows[0]) == ("contamination", 150, 251)
    assert found.cost.measure == "roc_auc" and found.cost.as_is > found.cost.corrected


def test_copies_are_found_under_a_new_id_or_another_label():
    reference = people(0).with_row_index("id")
    current = pl.concat([people(1), people(0).head(40)]).with_row_index("id", 400)
    (found,) = raised(reference, current)
    assert found.count == 40 and "different id" in found.headline
    flipped = people(0).head(40).with_columns(pl.col("bought").replace({"yes": "no", "no": "yes"}))
    (found,) = raised(people(0), pl.concat([people(1), flipped]), target="bought")
    assert found.count == 40 and "different bought" in found.headline


def test_copies_are_exact_beyond_the_sample(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 100)
    result = compare(people(0), pl.concat([people(1), people(0).tail(25)]))
    assert result.to_dict()["reference"]["sample_rows"] == 100
    assert result.findings[0].count == 25


@pytest.mark.parametrize("numbered", [False, True])
def test_coarse_rows_agree_by_chance(numbered):
    tables = [people(seed).select("town", "bought", pl.col("height") // 10) for seed in (0, 1)]
    assert not raised(*(one.with_row_index("id") if numbered else one for one in tables))


def test_shared_entities_inflate_the_score():
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(60), 10)
    table = pl.DataFrame(random.normal(size=(60, 4))[who] + random.normal(0, 0.05, (600, 4)))
    table = table.with_columns(who=who, ill=random.integers(0, 2, 60)[who])
    (found,) = raised(*halves(table), group="who", target="ill")
    assert named([found]) == [("warning", "contamination", "who")]
    assert found.cost.as_is > 0.95 and found.cost.corrected < 0.75
    assert "contamination" not in {f.check for f in raised(table[:300], table[300:], group="who")}


def test_overlapping_time_is_a_warning_only_where_it_inflates():
    days = [date(2020, 1, 1) + timedelta(day) for day in range(800)]
    wave = np.sin(np.arange(800) / 25) + np.random.default_rng(0).normal(0, 0.2, 800)
    table = people(0, 800).with_columns(day=pl.Series(days), wave=wave)
    assert not raised(*halves(table))
    assert not raised(*halves(table), target="bought")
    assert named(raised(*halves(table), time="day")) == [("question", "contamination", "day")]
    assert named(raised(*halves(table), target="wave")) == [("warning", "contamination", "day")]


def test_real_copies_do_not_convict_rows_that_agree_by_chance():
    coarse = people(0, 800).select("town", "bought", pl.col("height") // 10).with_row_index("id")
    (found,) = raised(coarse[:400], coarse[360:], target="bought")
    assert (found.level, found.count) == ("error", 40)
