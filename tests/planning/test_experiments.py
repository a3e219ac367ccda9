import json

import numpy as np
import polars as pl
import pytest

from tabwitness import InputError, plan


@pytest.fixture(scope="module")
def past():
    random, rows = np.random.default_rng(0), 3000
    before, treated = random.normal(size=rows), random.random(rows) < 0.5
    return pl.DataFrame(
        {
            "before": before,
            "minutes": 20 + 3 * before + 3 * random.normal(size=rows),
            "bought": random.random(rows) < 0.2,
            "spend": random.lognormal(0, 2, rows),
            "arm": np.where(treated, "new", "old"),
            "moved": random.normal(10 * treated),
            "same": 4.2,
        }
    )


@pytest.fixture(scope="module")
def visits():
    """Ten rows a user, with half the variance between users: a design effect of 5.5."""
    random, users = np.random.default_rng(0), np.repeat(np.arange(1000), 10)
    minutes = 10 + random.normal(size=1000)[users] + random.normal(size=len(users))
    pages = 1 + random.poisson(2, len(users))
    return pl.DataFrame({"user": users, "minutes": minutes, "pages": pages})


def test_past_data_give_the_plan_of_their_own_numbers(past):
    stated = plan(
        "experiment", baseline=past["minutes"].mean(), sd=past["minutes"].std(), lift=0.02
    )
    assert plan("experiment", past, metric="minutes", lift=0.02).units == stated.units
    both = plan("experiment", past, metric=["minutes", "bought"], lift=0.02)
    hardest = plan("experiment", baseline=past["bought"].mean(), lift=0.02, metric_count=2)
    assert (both.units, both.metrics[0].baseline.name) == (hardest.units, "bought")
    assert both.metrics[0].interval.low < both.units < both.metrics[0].interval.high
    assert not both.notices and "minutes" in str(both)


def test_only_the_control_of_an_earlier_experiment_is_used(past):
    found = plan("experiment", past, metric="moved", arm="arm", control="old", units=1000)
    assert found.metrics[0].baseline.sd == pytest.approx(1, abs=0.06)


def test_covariates_are_measured_on_held_out_units(past):
    def removed(name):
        found = plan("experiment", past, metric="minutes", covariate=name, effect=0.5)
        return found.metrics[0].baseline.variance_removed

    assert removed("before") == pytest.approx(0.5, abs=0.05)
    assert removed("spend") < 0.01


def test_a_long_tail_is_pointed_out(past):
    assert "plan aa" in str(plan("experiment", past, metric="spend", units=2000))


def test_an_ordinary_metric_keeps_every_promise(past):
    found = plan("aa", past, metric="bought", looks=30, runs=2000)
    assert found.verdict == "sound" and found.ignoring_units is None
    assert found.false_positives.value == pytest.approx(0.05, abs=0.015)
    assert found.peeking[-1].value == pytest.approx(0.28, abs=0.03)
    assert found.injected.power.value == pytest.approx(0.8, abs=0.03)
    assert sum(found.p_values) == 2000


def test_a_long_tail_makes_unequal_arms_cautious_and_a_tiny_arm_breaks_the_test(past):
    assert plan("aa", past, metric="spend", allocation="95,5", runs=1000).verdict == "cautious"
    stars = pl.DataFrame({"stars": np.random.default_rng(0).choice([1, 5], 300)})
    found = plan("aa", stars, metric="stars", allocation="99,1", runs=1000)
    assert found.verdict == "inflated" and "Do not trust" in str(found)
    assert found.equal_arms.value < 0.07


def test_repeated_units_are_split_whole(visits):
    found = plan("aa", visits, metric="minutes", group="user", runs=2000)
    assert found.units == 1000 and found.trusted
    assert found.baseline.past.design_effect == pytest.approx(5.5, rel=0.08)
    assert found.ignoring_units.value == pytest.approx(0.403, abs=0.04)  # 2 Φ(-1.96 / √5.5)


def test_a_country_or_a_product_is_not_taken_for_the_unit(visits):
    def planned(table):
        return plan("experiment", table, metric="minutes", lift=0.02)

    places = pl.int_range(pl.len())
    table = visits.with_columns(country_id=pl.col("user") % 20, product_id=places % 300)
    assert planned(table).units == planned(visits).units
    assert planned(table.with_columns(user=places)).units == planned(visits.drop("user")).units
    nameless = planned(table.drop("product_id").rename({"user": "visitor_id"}))
    assert nameless.units == planned(visits).units


def test_an_earlier_tests_arms_are_read_as_they_are_written(visits, tmp_path):
    visits.with_columns(off=pl.format("{}%", pl.col("user") % 2 * 10)).write_csv(tmp_path / "a.csv")
    asked = {"metric": "minutes", "arm": "off", "control": "10%", "units": 900}
    past = plan("experiment", tmp_path / "a.csv", **asked).metrics[0].baseline.past
    assert (past.units, past.design_effect) == (500, pytest.approx(5.5, rel=0.1))


def test_a_ratio_has_its_planned_power_at_another_size(visits):
    common = {"metric": "minutes/pages", "group": "user", "lift": 0.02}
    units = plan("experiment", visits, **common).units
    found = plan("aa", visits, units=units, runs=1000, **common)
    assert found.injected.power.value == pytest.approx(0.8, abs=0.04)
    assert "resampled" in [one.check for one in found.notices]


def test_few_runs_settle_nothing_and_a_seed_repeats(past):
    first, second = (plan("aa", past, metric="minutes", runs=100) for _ in range(2))
    assert first.verdict == "unclear" and first.to_json() == second.to_json()


def test_the_command_line(run, past, tmp_path):
    code, out, _ = run("plan", "experiment", "--baseline", 0.1, "--lift", 0.1, "--html", "a.html")
    assert code == 0 and "29,498 units" in out
    past.write_csv(tmp_path / "past.csv")
    _, out, _ = run(
        "plan", "experiment", "past.csv", "--metric", "bought", "--units", 900, "--json"
    )
    assert json.loads(out)["solved_for"] == "effect"
    assert (
        run("plan", "aa", "past.csv", "--metric", "bought", "--runs", 200, "--html", "b.html")[0]
        == 0
    )
    assert all("<svg" in (tmp_path / one).read_text("utf-8") for one in ("a.html", "b.html"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"baseline": 0.1}, "Pass two of"),
        ({"baseline": 0.1, "effect": 0.1, "units": 99, "power": 0.8}, "Pass two of"),
        ({"baseline": 0.1, "lift": "10%"}, "lift= must be a number, not the text"),
        ({"effect": 0.1}, "Describe the metric"),
        ({"baseline": 12, "effect": 1}, "Write 0.12 for 12%. For a mean, pass sd="),
        ({"baseline": 0.5, "effect": 2}, "to 2.5"),
        ({"baseline": 0.5, "units": 4}, "no possible effect"),
        ({"sd": 1, "lift": 0.1}, "needs a baseline"),
        ({"sd": 1, "effect": float("nan")}, "other than 0"),
        ({"sd": 0, "effect": 1}, "above 0"),
        ({"sd": 1, "effect": 1e-9}, "larger effect"),
        ({"sd": 1, "units": 3}, "Increase units="),
        ({"sd": 1, "effect": 1, "arms": 3, "allocation": "1,1"}, "each of 3 arms"),
        ({"sd": 1, "effect": 1, "variance_removed": 40}, "Write 0.4"),
        ({"metric": "y", "effect": 1}, "need a FILE"),
    ],
)
def test_bad_numbers_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        plan("experiment", **options)


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (50, {"metric": "same"}, "for every unit"),
        (1, {"metric": "minutes"}, "a plan needs 10"),
        (50, {"metric": "minutes", "arm": "arm"}, "must be used together"),
        (50, {"metric": "minutes", "runs": 5}, "runs="),
        (50, {"metric": "minutes", "units": 10**9}, "at most"),
        (50, {}, "metric="),
    ],
)
def test_bad_tables_are_refused(past, rows, options, words):
    with pytest.raises(InputError, match=words):
        plan("aa", past.head(rows), **options)
