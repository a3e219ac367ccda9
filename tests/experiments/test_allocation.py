"""Allocations that changed on the way, and arms that got no units."""

import warnings
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

import tabwitness
from tabwitness import InputError, experiment
from tabwitness.experiments.effects import plain_fits
from tabwitness.experiments.periods import find_allocation_change
from tabwitness.experiments.units import Metric

AB = {"arm": "arm", "control": "old", "metric": "spend"}


def ramped(early=0.2, late=0.8, units=4200, seed=0, effect=0.0):
    """The level and a covariate rise from day to day."""
    random = np.random.default_rng(seed)
    day = np.arange(units) * 14 // units
    new = random.random(units) < np.where(day < 7, early, late)
    before = random.normal(day / 7)
    return pl.DataFrame(
        {
            "date": [date(2024, 3, 1) + timedelta(int(one)) for one in day],
            "arm": np.where(new, "new", "old"),
            "before": before,
            "spend": 10 + before + effect * new + random.normal(size=units),
        }
    )


def found(result):
    return {one.check: str(one.level) for one in result.findings}


def fixed_effects(table, extra=""):
    rows = table.with_columns(new=1.0 * (pl.col("arm") == "new"), day=pl.col("date").dt.day())
    data = rows.select("spend", "new", "day", "before").to_pandas()
    fit = smf.ols(f"spend ~ new + C(day){extra}", data).fit(cov_type="HC1")
    return fit.params["new"], fit.bse["new"]


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_ramp_is_named_and_the_effect_is_that_within_periods(shuffled):
    table = ramped().sample(fraction=1, shuffle=shuffled, seed=0)
    result = experiment(table, **AB)
    (effect,), (estimate, error) = result.effects, fixed_effects(table)
    assert effect.estimate == pytest.approx(estimate)
    assert effect.standard_error == pytest.approx(error, rel=0.02)
    assert found(result) == {"allocation-change": "warning"}
    assert "before 2024-03-08" in result.findings[0].headline
    assert result.findings[0].cost.as_is > 0.5
    assert "within periods" in result.document().verdict


def test_a_covariate_that_drifts_is_balanced_within_periods_and_used():
    table = ramped(effect=0.3)
    result = experiment(table, covariate="before", **AB)
    (effect,), (estimate, error) = result.effects, fixed_effects(table, " + before")
    assert found(result) == {"allocation-change": "warning"}
    assert effect.estimate == pytest.approx(estimate, abs=0.1 * error)
    assert effect.standard_error == pytest.approx(error, rel=0.03)


@pytest.mark.parametrize("test", ["t", "rank"])
def test_a_ramp_is_no_reason_to_stop(test):
    assert experiment(ramped(), planned=6000, test=test, **AB).peeking.verdict == "go on"
    assert experiment(ramped(effect=1), planned=6000, test=test, **AB).peeking.verdict == "stop"


def test_a_steady_allocation_is_quiet_and_pooled():
    table = ramped(0.5, 0.5)
    result, means = (
        experiment(table, **AB),
        dict(table.group_by("arm").agg(pl.mean("spend")).rows()),
    )
    assert (result.findings, result.periods) == ((), None)
    assert result.effects[0].estimate == pytest.approx(means["new"] - means["old"])


def test_an_order_that_may_not_be_arrival_is_a_question_until_it_is_named():
    last_seen = ramped().rename({"date": "last_seen"}).sample(fraction=1, shuffle=True, seed=0)
    for table in (ramped().drop("date"), last_seen, last_seen.sort("last_seen")):
        result = experiment(table, **AB)
        assert (found(result), result.periods) == ({"allocation-change": "question"}, None)
    assert experiment(last_seen, time="last_seen", **AB).periods == 14


def test_a_unit_arrives_with_its_earliest_row_and_a_late_arm_meets_only_its_own_days():
    first = ramped(0.5, 0.5).with_row_index("user_id")
    added = (pl.col("date").dt.day() > 7) & (pl.col("user_id") % 3 == 0)
    first = first.with_columns(arm=pl.when(added).then(pl.lit("third")).otherwise("arm"))
    again = first.filter(arm="new").with_columns(pl.col("date") + timedelta(30))
    table = pl.concat([again, first]).sample(fraction=1, shuffle=True, seed=0)
    result = experiment(table, group="user_id", **AB)
    assert (result.periods, found(result)) == (14, {"allocation-change": "warning"})
    assert all(one.low < 0 < one.high for one in result.effects)


@pytest.mark.parametrize("column", ["arm", "spend"])
def test_a_table_sorted_by_arm_or_outcome_is_no_ramp(column):
    assert not experiment(ramped(0.5, 0.5, effect=1).drop("date").sort(column), **AB).findings


def test_arms_that_ran_one_after_the_other_are_not_trusted():
    result = experiment(ramped(0, 1), **AB)
    assert found(result) == {"concurrent-arms": "warning"}
    assert "do not trust" in result.document().verdict


def test_a_dismissed_change_gives_the_pooled_effect(tmp_path):
    ramped().write_csv(file := tmp_path / "test.csv")
    tabwitness.declare(file, "arm", dismiss="allocation-change", reason="the date is the export's")
    result = experiment(file, **AB)
    assert (result.periods, result.effects[0].estimate > 0.5) == (None, True)


def test_false_alarms_and_coverage():
    random, times = np.random.default_rng(0), np.arange(1000) // 50 * 1.0
    steady = (find_allocation_change(random.integers(0, 2, 1000), times) for _ in range(400))
    assert sum(one is not None for one in steady) <= 2
    held = []
    for _ in range(400):
        arms = (random.random(1000) < 0.1 + 0.04 * times).astype(np.int64)
        metric = Metric.of("y", 1.0 * (random.random(1000) < 0.1 + 0.02 * times + 0.05 * arms))
        (fit,) = plain_fits(metric, arms, 2, find_allocation_change(arms, times).periods)
        held.append(abs(fit.estimate - 0.05) < fit.reach() * fit.error)
    assert 0.925 <= np.mean(held) <= 0.98


def test_no_events_under_a_ramp_is_not_certainty():
    (effect,) = experiment(ramped().with_columns(spend=0), **AB).effects
    assert effect.low < 0 < effect.high


def test_an_arm_with_no_units_is_a_sample_ratio_error():
    table = ramped(0.5, 0.5, 600)
    result = experiment(table, allocation="old=1,other=1,new=1", **AB)
    assert found(result) == {"sample-ratio": "error"}
    assert '"other"' in result.findings[0].headline
    assert result.findings[0].count == 300
    for arm in ("old", "new"):
        with pytest.raises(InputError, match=f'sample-ratio.: no row .* "{arm}"'):
            experiment(table.filter(pl.col("arm") != arm), allocation="old=1,new=1", **AB)
    with pytest.raises(InputError, match='leaves out the arm "new"'):
        experiment(table, allocation="old=1,nwe=1", **AB)


def test_observational_data_draws_no_warning_from_scikit_learn():
    with warnings.catch_warnings():
        warnings.simplefilter("error", FutureWarning)
        result = experiment(ramped(units=600), covariate="before", observational=True, **AB)
    assert result.effects[0].low < 0 < result.effects[0].high
