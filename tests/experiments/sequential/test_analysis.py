import json

import numpy as np
import pytest

from tabwitness.errors import InputError
from tabwitness.experiments.sequential.analysis import peek
from tabwitness.experiments.sequential.report import section_of
from tabwitness.experiments.units import Metric, Units
from tabwitness.report.blocks import Document
from tabwitness.report.page import to_html

RULES = ["predictive", "obrien-fleming"]


def run(values, planned, arms=None, **options):
    """Every result must also be strict JSON and make a page."""
    arms = np.arange(len(values)) % 2 if arms is None else arms
    units = Units(("old", "new"), arms, (Metric.of("spend", np.asarray(values, float)),))
    result = peek(units, planned=planned, **{"shares": np.ones(2), **options})
    json.dumps(result.content(), allow_nan=False)
    to_html(Document("experiment", "", "", "", None, [section_of(result)]))
    return result


def with_z(z, size):
    """Alternating arms whose running z grows evenly to about `z`."""
    return np.resize([1, 1, -1, -1], size) + 2 * z / size**0.5 * (np.arange(size) % 2)


def kinds(result):
    return {one.check for one in result.notices}


@pytest.mark.parametrize("rule", RULES)
def test_a_naive_win_goes_on_and_a_clear_one_stops(rule):
    naive, clear = (run(with_z(z, 1000), 2000, rule=rule) for z in (2.5, -5))
    assert (naive.verdict, naive.finished, naive.notices) == ("go on", False, ())
    assert naive.critical > 3
    assert (clear.verdict, kinds(clear)) == ("stop", {"early-stop"})
    assert [comparison.z < 0 for comparison in clear.decided] == [True]


@pytest.mark.parametrize(
    ("options", "critical"),
    [({}, 1.982), ({"rule": RULES[1]}, 2.241), ({"rule": RULES[1], "looks": 4}, 2.014)],
)
def test_the_final_test_is_at_the_rules_level(options, critical):
    short, enough = (run(with_z(critical + by, 4000), 4000, **options) for by in (-0.01, 0.01))
    assert short.critical == pytest.approx(critical, abs=0.001)
    assert (short.verdict, short.finished, short.decided) == ("stop", True, ())
    assert enough.decided and not enough.notices


def test_units_past_the_plan_are_no_second_try():
    result = run(np.r_[with_z(1, 1000), with_z(9, 1000)], 1000)
    assert (result.judged, result.decided, kinds(result)) == (1000, (), {"past-the-plan"})


def test_between_planned_looks_the_last_one_stands():
    values = np.r_[with_z(1, 1000), with_z(9, 400)]
    result = run(values, 2000, rule=RULES[1], looks=4)
    assert (result.verdict, result.judged) == ("go on", 1000)
    assert run(values, 2000, rule=RULES[1]).verdict == "stop"
    assert run(with_z(9, 400), 2000, rule=RULES[1], looks=4).verdict == "go on"


def test_a_path_that_came_back_goes_on():
    result = run(np.r_[with_z(7, 800), with_z(-7, 800)], 2000)
    assert (result.verdict, kinds(result)) == ("go on", {"crossed-earlier"})


def test_a_sorted_table_is_judged_whole():
    values, arms = with_z(3, 1200), np.arange(1200) % 2
    for order in (np.argsort(arms), np.argsort(values)):
        result = run(values[order], 1000, arms[order])
        assert (result.judged, kinds(result)) == (1200, {"arrival-order"})
        assert result.comparisons[0].z == pytest.approx(3, abs=0.02)
        scheduled = run(values[order], 1200, arms[order], rule=RULES[1], looks=4)
        assert scheduled.critical == pytest.approx(2.241, abs=0.001)


def test_comparisons_share_the_error_rate():
    arms = np.arange(3000) % 3
    noise = np.resize([1.0, -1.0], 3000)
    # Against the control, z is 2.2 in one arm: enough alone, and not as one of four.
    metrics = tuple(Metric.of(str(by), noise + by * (arms == 2)) for by in (0.1, 1))
    result = peek(Units(("a", "b", "c"), arms, metrics), planned=3000, shares=np.ones(3))
    assert result.content()["final_level"] == pytest.approx(0.0475 / 4)
    assert [(one.arm, one.metric) for one in result.decided] == [("c", "1")]


def test_units_to_come_have_missing_values_too():
    values = with_z(3, 1000)
    incomplete = np.c_[values.reshape(-1, 2), np.full((500, 4), np.nan)].ravel()
    whole, partial = run(values, 2000).comparisons[0], run(incomplete, 6000).comparisons[0]
    assert partial.resampled_q == pytest.approx(whole.resampled_q, abs=0.02)


@pytest.mark.parametrize("test", ["t", "rank"])
@pytest.mark.parametrize(
    "values",
    [[], [1], [0, 1] * 15, [0.1] * 500, [np.nan] * 500, [1, np.nan] * 99, [0, 1] * 9 + [0] * 900],
)
def test_too_little_never_stops_early(values, test):
    result = run(values, 1000, test=test)
    assert (result.verdict, result.comparisons[0].z) == ("go on", None)
    assert result.comparisons[0].z is None


def test_a_finished_experiment_without_variance_claims_nothing():
    assert run([3.3] * 100, 100).comparisons[0].z is None


@pytest.mark.parametrize("scale", [1e-200, 1e90])
def test_the_scale_does_not_matter(scale):
    assert run(scale * with_z(5, 1000), 2000).verdict == "stop"


def test_one_giant_stalls_the_t_test_and_not_the_rank_test():
    values = np.r_[with_z(6, 1000), 1e6]
    result = run(values, 2000)
    assert (result.verdict, kinds(result)) == ("go on", {"heavy-tail", "crossed-earlier"})
    assert run(values, 2000, test="rank").verdict == "stop"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"planned": 0}, "--planned"),
        ({"planned": 200.5}, "--planned"),
        ({"rule": "obrien"}, "obrien-fleming"),
        ({"test": "z"}, "no test"),
        ({"test": "proportion"}, "yes-or-no"),
        ({"looks": 4}, "any number of looks"),
        ({"rule": RULES[1], "looks": 0}, "--looks"),
        ({"shares": np.array([1.0, 0.0])}, "planned proportion"),
        ({"seed": -1}, "seed must"),
    ],
)
def test_bad_values_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        run(with_z(1, 100), **{"planned": 200, **options})
