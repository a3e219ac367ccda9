import io
import json
import runpy
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from rich.console import Console
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

import tabwitness
from tabwitness import InputError, experiment
from tabwitness.report.terminal import print_document

AB = {"arm": "page", "control": "old"}


def trial(lift=0.0, slower=0.0, units=4000, seed=0):
    random = np.random.default_rng(seed)
    new = random.permutation(units) % 2
    views = 1 + random.poisson(4, units)
    return pl.DataFrame(
        {
            "page": np.array(["old", "new"])[new],
            "spend": random.normal(20 + lift * new, 4),
            "latency": random.normal(200 * (1 + slower * new), 40),
            "bought": (random.random(units) < 0.3).astype(int),
            "views": views,
            "clicks": random.binomial(views, 0.3),
            "before": random.normal(size=units),
        }
    )


def levels(result):
    return {finding.check: str(finding.level) for finding in result.findings}


@pytest.mark.parametrize(
    ("lift", "slower", "asked", "decision", "colour"),
    [
        (1, 0, {}, "ship", None),
        (-1, 0, {}, "do-not-ship", "error"),
        (-1, 0, {"lower_is_better": "spend"}, "ship", None),
        (0, 0, {}, "inconclusive", "question"),
        (1, 0, {"guardrail": "latency=5%", "lower_is_better": "latency"}, "ship", None),
        (1, 0.2, {"guardrail": "latency=5%"}, "do-not-ship", "error"),
        (1, 0.2, {"guardrail": "latency=10"}, "do-not-ship", "error"),
        (1, 0.2, {"guardrail": "latency=30%"}, "ship", "question"),
        (1, 0, {"guardrail": "bought=0.1pp"}, "inconclusive", "question"),
        (0, 0, {"guardrail": "bought=10pp"}, "inconclusive", "question"),
    ],
)
def test_the_decision_and_its_colour(lift, slower, asked, decision, colour):
    result = experiment(trial(lift, slower), metric="spend", **AB, **asked)
    assert (result.to_dict()["decision"], result.document().level) == (decision, colour)
    assert result.fails("warning") == (decision == "do-not-ship")


def test_one_worse_goal_outweighs_a_better_one():
    asked = {"metric": ["spend", "latency"], "lower_is_better": "latency"}
    result = experiment(trial(1, 0.2), **AB, **asked)
    assert (result.decision, levels(result)) == ("do-not-ship", {"harm": "error"})


@pytest.mark.parametrize("name", ["latency", "pageErrors", "churn_30d", "Cost per order"])
@pytest.mark.parametrize(("slower", "decision"), [(0.2, "do-not-ship"), (-0.2, "inconclusive")])
def test_a_direction_from_the_name_never_ships(name, slower, decision):
    result = experiment(trial(slower=slower).rename({"latency": name}), metric=name, **AB)
    assert (result.decision, levels(result)["metric-direction"]) == (decision, "question")


def test_a_stated_direction_beats_the_name_and_a_denominator_gives_no_hint():
    rows = trial(1, 0.2)
    assert experiment(rows, metric="latency", higher_is_better="latency", **AB).decision == "ship"
    assert not experiment(trial(2), metric="spend/latency", **AB).findings
    assert not experiment(rows.rename({"spend": "crash_free"}), metric="crash_free", **AB).findings


def test_a_guardrail_that_passes_by_rising_asks_for_its_direction():
    rows = trial(1, 0.2).rename({"latency": "p95"})
    result = experiment(rows, metric="spend", guardrail="p95=5%", **AB)
    assert levels(result) == {"metric-direction": "question"}
    assert (result.decision, result.ruling.lacks) == ("inconclusive", "direction")
    asked = {"metric": "spend", "guardrail": "p95=5%", **AB}
    assert experiment(rows, higher_is_better="p95", **asked).decision == "ship"
    assert experiment(rows, lower_is_better="p95", **asked).decision == "do-not-ship"
    assert experiment(rows, **asked | {"guardrail": "p95=30%"}).decision == "ship"


def test_a_guardrail_holds_just_where_the_independent_test_says():
    rows = trial(slower=0.01)
    new, old = (rows.filter(page=arm)["latency"].to_numpy() for arm in ("new", "old"))
    _, edge = CompareMeans(DescrStatsW(new), DescrStatsW(old)).tconfint_diff(usevar="unequal")
    relative = experiment(rows, metric="latency", **AB).effects[0].relative.high
    for size, unit in ((edge, ""), (100 * relative, "%")):
        decisions = [
            experiment(rows, metric=(), guardrail=f"latency={size * by}{unit}", **AB).decision
            for by in (0.999, 1.001)
        ]
        assert decisions == ["inconclusive", "ship"]


@pytest.mark.parametrize(
    ("units", "slower", "decision"),
    [(4000, 0, "ship"), (4000, 0.2, "do-not-ship"), (30, 0, "inconclusive")],
)
def test_a_quantile_guardrail_takes_its_columns_direction(units, slower, decision):
    asked = {"guardrail": "p95(latency)=10%", "lower_is_better": "latency"}
    result = experiment(trial(9, slower, units), metric="spend", **AB, **asked)
    assert result.decision == decision
    assert "metric-direction" not in levels(result)


def test_the_units_needed_agree_with_a_power_analysis():
    rows = trial(units=2000, seed=1)
    result = experiment(rows, metric="spend", **AB)
    each = NormalIndPower().solve_power(
        abs(result.effects[0].estimate) / rows["spend"].std(), alpha=0.05, power=0.8
    )
    assert result.to_dict()["units_needed"] == pytest.approx(2 * each - 2000, rel=0.01)


def test_the_good_arm_ships_and_the_bad_one_is_noted():
    bad = trial(-1, seed=1).filter(page="new").with_columns(page=pl.lit("bold"))
    result = experiment(pl.concat([trial(1), bad]), metric="spend", **AB)
    assert result.ruling.by_arm == {"bold": "do-not-ship", "new": "ship"}
    assert (result.decision, result.ruling.arm, levels(result)) == ("ship", "new", {"harm": "note"})


@pytest.mark.parametrize("plan", [{}, {"allocation": "50,50"}])
def test_a_sample_ratio_mismatch_is_invalid(plan):
    rows = trial(1).filter((pl.col("page") == "old") | (pl.col("before") > -1))
    result = experiment(rows, metric="spend", **AB, **plan)
    assert result.decision == "invalid"
    assert result.fails("warning")


def test_observational_data_never_ships():
    asked = {"metric": "spend", "covariate": "before", "observational": True}
    result = experiment(trial(2, units=250), **AB, **asked)
    assert (result.decision, result.ruling.lacks) == ("inconclusive", "randomisation")


def test_an_early_look_ships_only_past_the_bound():
    rows = trial(0.5)
    assert experiment(rows, metric="spend", **AB).decision == "ship"
    early = experiment(rows, metric="spend", planned=40_000, rule="obrien-fleming", looks=10, **AB)
    assert (early.decision, early.ruling.units_needed) == ("inconclusive", 36_000)
    assert "next look is at 8,000" in early.document().verdict
    assert experiment(trial(2), metric="spend", planned=8000, **AB).decision == "ship"


def test_an_open_guardrail_keeps_a_won_test_running():
    asked = {"metric": "spend", "guardrail": "latency=2%"}
    assert experiment(trial(2), **AB, **asked).decision == "ship"
    result = experiment(trial(2), planned=12_000, **AB, **asked)
    assert (result.decision, result.peeking.verdict) == ("inconclusive", "go on")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"guardrail": "latency"}, "cannot read"),
        ({"guardrail": "latency=-2%"}, "without a sign"),
        ({"guardrail": "latncy=2%"}, "latency"),
        ({"guardrail": ["latency=1", "latency=2"]}, "twice"),
        ({"guardrail": "bought=1"}, "is a proportion"),
        ({"guardrail": "latency=1pp"}, "not a proportion"),
        ({"lower_is_better": "latency"}, "not a metric"),
        ({"lower_is_better": "spend", "higher_is_better": "spend"}, "both directions"),
    ],
)
def test_bad_aims_are_refused(asked, message):
    with pytest.raises(InputError, match=message):
        experiment(trial(units=200), metric="spend", **AB, **asked)


def test_the_next_command_runs_and_settles_the_direction(run, tmp_path):
    trial(slower=-0.2).write_csv(tmp_path / "a b.csv")
    words = "experiment", "a b.csv", "--arm", "page", "--control", "old", "--metric", "latency"
    command = json.loads(run(*words, "--json")[1])["next"]
    assert run(*words)[1].strip().endswith(command)
    code, printed, _ = run(*shlex.split(command)[1:], "--json", "--fail-on", "question")
    assert (code, json.loads(printed)["decision"]) == (0, "ship")


@pytest.mark.parametrize(("plan", "follows"), [("50,50", "plan"), ("90,10", "audit")])
def test_the_next_command_of_an_undecided_test_runs(run, tmp_path, plan, follows):
    trial().write_csv(tmp_path / "ab.csv")
    words = "experiment", "ab.csv", "--arm", "page", "--control", "old", "--metric", "spend"
    command = json.loads(run(*words, "--allocation", plan, "--json")[1])["next"]
    _, *words = shlex.split(command)
    assert (words[0], run(*words)[0]) == (follows, 0)


def test_a_python_caller_is_offered_python_that_runs():
    table = trial()
    step = experiment(table, metric="spend", allocation=(50, 50), **AB).next_step
    exec(step.command, names := {"tabwitness": tabwitness, "table": table})
    assert names["result"].solved_for == "effect"


def test_a_narrow_terminal_keeps_each_interval_on_one_line():
    rows = trial(1).rename({"bought": "bought_within_a_week"})
    document = experiment(rows, metric=["bought_within_a_week", "spend"], **AB).document()
    print_document(document, console := Console(file=io.StringIO(), width=80))
    table = console.file.getvalue().split("\n\n")[1].splitlines()
    assert len(table) > 3 and all(line.count("(") == line.count(")") for line in table)


def test_means_and_ratios_agree_with_tea_tasting():
    import tea_tasting as tt

    rows = trial(0.3)
    metrics = {
        "spend": tt.Mean("spend"),
        "bought": tt.Mean("bought"),
        "clicks/views": tt.RatioOfMeans("clicks", "views"),
    }
    theirs = tt.Experiment(metrics, variant="page").analyze(rows, control="old")
    for effect in experiment(rows, metric=list(metrics), **AB).effects:
        other = theirs[effect.metric]
        assert effect.estimate == pytest.approx(other.effect_size)
        assert effect.relative.value == pytest.approx(other.rel_effect_size)
        ends = other.effect_size_ci_lower, other.effect_size_ci_upper
        assert (effect.low, effect.high) == pytest.approx(ends, abs=0.01 * effect.standard_error)


@pytest.mark.slow
def test_false_decisions_to_ship_are_rare():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "shipping.py"))
    random = np.random.default_rng(0)
    for case in benchmark["FALSE"]:
        assert benchmark["shares"](case, 100 if case.looks else 400, random)["ship"] <= 0.05


def test_an_undecided_arm_does_not_hide_a_harmful_one():
    bad = trial(1, 0.2, seed=1).filter(page="new").with_columns(page=pl.lit("bold"))
    rows = pl.concat([trial(), bad])
    result = experiment(rows, metric="spend", guardrail="latency=5%", **AB)
    verdict = result.document().verdict
    assert verdict.startswith("Inconclusive: the effect of new ")
    assert verdict.endswith("Do not ship bold, because of harm to latency.")


@pytest.mark.parametrize("allocation", [None, "50,50"])
def test_an_invalid_test_says_when_equal_arms_were_assumed(allocation):
    rows = trial().filter((pl.col("page") == "old") | (pl.col("before") < 1))
    result = experiment(rows, metric="spend", allocation=allocation, **AB)
    assert result.decision == "invalid"
    assert ("assumes an equal split" in result.document().verdict) == (allocation is None)


@pytest.mark.parametrize(
    ("slower", "before", "after"),
    [(0.2, "inconclusive", "do-not-ship"), (-0.2, "do-not-ship", "ship")],
)
def test_the_next_command_settles_a_guardrails_direction(run, tmp_path, slower, before, after):
    trial(1, slower).rename({"latency": "x"}).write_csv(tmp_path / "ab.csv")
    words = "experiment", "ab.csv", "--arm", "page", "--control", "old", "--metric", "spend"
    words += "--guardrail", "x=5%"
    first = json.loads(run(*words, "--json")[1])
    second = json.loads(run(*shlex.split(first["next"])[1:], "--json")[1])
    assert (first["decision"], second["decision"]) == (before, after)
    printed = " ".join(run(*words)[1].split())
    assert "within margin" not in printed
    assert ("This assumes that higher is better for x" in printed) == (before == "do-not-ship")


def test_a_missing_value_code_is_reported_only_in_a_column_that_is_used():
    owners = np.random.default_rng(0).choice(["public", "private", "charity", "unknown"], 4000)
    rows = trial(1).with_columns(owner=owners)
    assert not experiment(rows, metric="spend", **AB).fails("warning")
    assert "missing-code" in levels(experiment(rows, metric="spend", by="owner", **AB))
