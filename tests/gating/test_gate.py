import json

import numpy as np
import polars as pl
import pytest

import tabwitness as tw
from tabwitness.checks.sizes import most_expected
from tabwitness.passports.baseline import Size


def with_copies(table, count):
    return pl.concat([table, table[np.arange(count) * 7 % len(table)]]).sort("day")


def with_cells(table, column, value, count):
    return table.with_columns(table[column].clone().scatter(np.arange(count) * 9, value))


def test_a_known_finding_passes_until_it_grows(orders, path):
    tw.baseline(with_copies(orders(1), 8), passport=path)
    usual = tw.audit(with_copies(orders(2), 11), passport=path)
    assert not usual.fails("warning")
    assert "passes against 1 good delivery" in str(usual)
    for result in (usual, tw.audit(with_copies(orders(2), 11), passport=path, redact=True)):
        assert "duplicate-rows" in [known["check"] for known in result.to_dict()["known"]]
    worse = tw.audit(with_copies(orders(2), 60), passport=path)
    assert "fails against 1 good delivery" in str(worse)
    assert any("grown from 8 in 608 rows" in finding.message for finding in worse.findings)


def test_a_lone_outlier_is_a_note_unless_it_bends_the_mean(orders, path, objections):
    tw.baseline(orders(1), passport=path)
    mild = with_cells(orders(2), "amount", 1012.5, 1)
    assert tw.audit(mild).fails("warning")
    gated = tw.audit(mild, passport=path)
    assert not gated.fails("warning")
    assert "too small to fail" in next(f for f in gated.findings if f.check == "outlier").message
    assert "outlier" in objections(with_cells(orders(2), "amount", 101_250.5, 1))


def test_changes_in_how_the_table_is_made_fail(orders, path, objections):
    tw.baseline(with_cells(orders(1), "amount", -999.0, 5), passport=path)
    new = orders(2)
    assert not objections(with_cells(new, "amount", -999.0, 4))
    assert "missing-code" in objections(with_cells(new, "amount", -9999.0, 3))
    assert "duplicate-rows" in objections(with_copies(new, 12))
    assert "passport-mismatch" in objections(new.drop("weight"))
    assert "passport-mismatch" in objections(new.with_columns(weight=pl.col("region") + "!"))


def test_a_lost_column_is_never_taken_as_known(orders, path, objections):
    tw.baseline(orders(1), passport=path)
    tw.baseline(orders(2).drop("weight"), passport=path)
    assert not objections(orders(3).drop("weight"))
    assert "passport-mismatch" in objections(orders(3).drop("weight", "amount"))


def test_claims_about_an_accepted_delivery_do_not_bind_the_next(orders, path, objections):
    tw.declare(orders(1), rows=600, passport=path)
    tw.baseline(orders(1), passport=path)
    assert not objections(orders(2, 610))
    tw.declare(orders(2, 610), rows=620, passport=path)
    assert objections(orders(2, 610)) == {"passport-mismatch"}


def test_a_finding_that_outgrows_its_dismissal_returns(orders, path, objections):
    tw.declare(with_copies(orders(1), 1), dismiss="duplicate-rows", reason="seen", passport=path)
    assert not objections(with_copies(orders(2), 2))
    flooded = with_copies(orders(2), 2000)
    audit = tw.audit(flooded, passport=path)
    returned = next(found for found in audit.findings if found.check == "duplicate-rows")
    assert returned.level == "warning"
    assert "It was dismissed, but it has grown from 1 in 601 rows" in returned.message
    tw.declare(flooded, dismiss="duplicate-rows", reason="meant", passport=path)
    assert "duplicate-rows" not in objections(flooded)


@pytest.mark.parametrize("copies", [0, 1])
def test_a_dismissal_without_a_size_holds_until_a_baseline_gives_one(
    copies, orders, path, objections
):
    dismissed = [{"check": "duplicate-rows", "reason": "seen"}]
    path.write_text(json.dumps({"resources": [{"tabwitness:dismissed": dismissed}]}))
    flooded = with_copies(orders(2), 200)
    assert "duplicate-rows" not in objections(flooded)
    learnt = tw.baseline(with_copies(orders(1), copies), passport=path)
    assert learnt.passport.table.dismissed[0].size.count == copies
    assert "duplicate-rows" in objections(flooded)


@pytest.mark.parametrize(("count", "limit"), [(0, 5), (1, 11), (100, 255)])
def test_the_limit_matches_a_simulation(count, limit):
    random = np.random.default_rng(0)
    counts = random.poisson(random.gamma(2 * count + 0.5, size=400_000))
    assert most_expected(Size(count=count, rows=10_000), 10_000) == limit
    assert np.quantile(counts, 0.995) == pytest.approx(limit, abs=1)


def test_a_far_value_that_is_only_a_question_fails_once_it_distorts_the_mean(path):
    def rain(seed):
        random = np.random.default_rng(seed)
        wet = random.lognormal(0, 1, 800).round(2) * (random.random(800) < 0.08)
        return pl.DataFrame({"rain": wet, "cars": random.integers(300, 7000, 800)})

    flood = with_cells(rain(2), "rain", 9831.3, 1)
    tw.baseline(rain(1), passport=path)
    levels = [
        next(found.level for found in audit.findings if found.check == "outlier")
        for audit in (tw.audit(flood), tw.audit(flood, passport=path))
    ]
    assert levels == ["question", "warning"]
