"""An experiment's plan in words and plots."""

from collections.abc import Iterator

import numpy as np

from tabwitness.phrasing import counted, estimate_text, listing, number, percent, with_interval
from tabwitness.planning.sample_size.baseline import Baseline
from tabwitness.planning.sample_size.power import Comparison
from tabwitness.planning.sample_size.result import Answer, ExperimentPlan
from tabwitness.report.blocks import (
    Axis,
    Block,
    Document,
    Facts,
    Paragraph,
    Plot,
    Plots,
    Section,
    Series,
    Table,
)
from tabwitness.results.sections import (
    notices_section,
)
from tabwitness.stats.detection import Detector, precision
from tabwitness.stats.power import POWER

_POINTS = 40


def describe_plan(result: ExperimentPlan) -> Document:
    design, baseline = result.design, result.metrics[0].baseline
    comparison = Comparison(design, baseline)
    summary = (
        f"{counted(len(design.allocation), 'arm')}, {'one' if design.sides == 1 else 'two'}-sided "
        f"significance level {number(100 * design.alpha)}%"
    )
    blocks: list[Block] = [Facts(list(_facts(result, comparison)))]
    if len(result.metrics) > 1:
        blocks.append(_metrics(result))
    sections = [
        Section("The plan", [*blocks, Plots(_power_plots(result, comparison))], True),
        notices_section(result.notices),
        _classifier(result),
        _exaggeration(result, comparison),
    ]
    return Document("plan", result.name, summary, _verdict(result), result.level, sections)


def baseline_in_words(baseline: Baseline) -> str:
    if baseline.share is not None:
        return f"a rate of {number(100 * baseline.share)}%"
    value = "" if baseline.value is None else f" of {number(baseline.value)}"
    return f"a {baseline.kind}{value}, with a standard deviation of {number(baseline.sd)} per unit"


def _verdict(result: ExperimentPlan) -> str:
    baseline, units = result.metrics[0].baseline, counted(result.units, "unit")
    change = baseline.amount(result.effect) + (f" in {baseline.name}" if baseline.name else "")
    power = percent(result.power)
    if result.solved_for == "units":
        return f"You need {units} in total to detect a change of {change} with {power} power."
    if result.solved_for == "effect":
        return f"With {units} in total, the minimum detectable effect at {power} power is {change}."
    return f"With {units} in total, the power to detect a change of {change} is {power}."


def _solved(result: ExperimentPlan, answer: Answer) -> str:
    if (found := answer.interval) is None:
        return ""
    if result.solved_for == "effect" and answer.baseline.share is not None:
        return with_interval(100 * found.value, 100 * found.low, 100 * found.high) + " points"
    return estimate_text(found, share=result.solved_for == "power")


def _facts(result: ExperimentPlan, comparison: Comparison) -> Iterator[tuple[str, str]]:
    design, baseline = result.design, comparison.baseline
    control, *others = result.arm_sizes
    unequal = f"{control:,} in control, and {listing(f'{size:,}' for size in others)} in the rest"
    yield "Arms", f"{control:,} each" if set(others) == {control} else unequal
    yield "Baseline", baseline_in_words(baseline)
    if past := baseline.past:
        yield (
            result.solved_for.capitalize(),
            f"{_solved(result, result.metrics[0])}, a 95% confidence interval from "
            f"{counted(past.units, 'past unit')}",
        )
        if past.design_effect:
            yield (
                "Repeated rows",
                f"accounted for: the design effect is {number(past.design_effect)}",
            )
    if result.solved_for == "effect" and baseline.share is not None and result.effect > 0:
        fall = comparison.detectable(result.units, result.power, -1)
        yield "Detectable decrease", baseline.amount(fall) if fall else "none"
    if result.solved_for == "power" and result.power < POWER:
        needed = comparison.units_for(result.effect, POWER)
        yield f"For {percent(POWER)} power", counted(needed, "unit") if needed else "out of reach"
    if design.comparisons > 1:
        yield "Comparisons", f"{design.comparisons:,}, each at {number(100 * design.level)}%"
    if design.design_effect > 1:
        yield (
            "Design effect",
            f"{number(design.design_effect)} (units divided by effective sample size)",
        )
    if baseline.variance_removed:
        yield "Covariates", f"remove {percent(baseline.variance_removed)} of the variance"
    exact = comparison.is_exact(result.effect, result.units)
    test = "Welch's t-test, run once at the end"
    yield "Test", f"{test}; exact power for small counts" if exact else test


def _metrics(result: ExperimentPlan) -> Table:
    rows = [
        [answer.baseline.name or "", answer.baseline.amount(answer.effect), _solved(result, answer)]
        for answer in result.metrics
    ]
    return Table(["metric", "change", f"{result.solved_for} (95% CI)"], rows, frozenset({1, 2}))


def _power_plots(result: ExperimentPlan, comparison: Comparison) -> list[Plot]:
    effect, units, share = result.effect, result.units, comparison.baseline.share
    power = comparison.power(effect, units)
    sizes = np.geomspace(max(units / 10, result.design.fewest_units), 5 * units, _POINTS).tolist()
    furthest = 2 * effect if share is None else min(max(2 * effect, -share), 1 - share)
    effects = np.linspace(furthest / _POINTS, furthest, _POINTS)
    scale, title = (1, "true effect") if share is None else (100, "true effect, in points")
    up = Axis.of_shares("power")
    by_size = [
        Series("", sizes, [comparison.power(effect, size) for size in sizes]),
        Series("the plan", [units], [power], "points"),
    ]
    by_effect = [
        Series(
            "", (scale * effects).tolist(), [comparison.power(effect, units) for effect in effects]
        ),
        Series("the plan", [scale * effect], [power], "points"),
    ]
    return [
        Plot(by_size, Axis("total units", log=True), up, "Power at other sizes"),
        Plot(by_effect, Axis(title), up, "Power for other effects"),
    ]


def _classifier(result: ExperimentPlan) -> Section:
    design, detector = result.design, Detector(result.signal, result.design.sides)
    text = (
        "How often a significant result is real depends on how many of your ideas work. As a "
        f"classifier of ideas, the test has a recall of {percent(result.power)}, a false positive "
        f"rate of {number(100 * design.level)}% and an AUC of {result.auc:.3f}."
    )
    head = ["ideas that work", "wins that are real", "significant results that are real"]
    rows = [
        [percent(wins.prior), percent(wins.real_wins), percent(wins.precision)]
        for wins in result.wins
    ]
    kept = 1 + design.sides  # with one side, every significant result is a win
    table = Table(head[:kept], [row[:kept] for row in rows], frozenset(range(kept)))
    alphas = (np.linspace(0.001, 0.9999, 2 * _POINTS) ** 3).tolist()
    roc = [
        Series("", alphas, [detector.power(alpha) for alpha in alphas]),
        Series("guessing", [0, 1], [0, 1], "guide"),
        Series("the plan", [design.level], [detector.power(design.level)], "points"),
    ]
    priors = np.linspace(0.005, 0.995, 2 * _POINTS).tolist()
    right = result.power * (1 - result.wrong_sign)
    marked = [wins.prior for wins in result.wins], [wins.real_wins for wins in result.wins]
    real = [
        Series(
            "", priors, [precision(prior, right, design.level / design.sides) for prior in priors]
        ),
        Series("", *marked, "points"),
    ]
    shares = Axis.of_shares
    plots = [
        Plot(roc, shares("false positive rate"), shares("power"), "The test's ROC curve"),
        Plot(
            real, shares("ideas that work"), shares("real wins"), "Probability that a win is real"
        ),
    ]
    meaning = (
        "A win is a significant result in the intended direction. Each idea is assumed to have "
        "either the planned effect or none."
    )
    blocks: list[Block] = [Paragraph(text), table, Paragraph(meaning, quiet=True), Plots(plots)]
    return Section("The test as a classifier", blocks, True, 2)


def _exaggeration(result: ExperimentPlan, comparison: Comparison) -> Section:
    level, rows = result.design.level, []
    for effect in (result.effect, result.effect / 2, result.effect / 4):
        detector = comparison.detector(effect, result.units)
        rows.append(
            [
                comparison.baseline.amount(effect),
                percent(comparison.power(effect, result.units)),
                f"{number(detector.exaggeration(level))} times",
                percent(detector.wrong_sign(level)),
            ]
        )
    text = (
        "Significant estimates tend to overstate the effect (the winner's curse). At this power, "
        f"they average {number(result.exaggeration)} times the true effect."
    )
    curve = [Detector(signal, result.design.sides) for signal in np.linspace(0.5, 7, 2 * _POINTS)]
    powers = [detector.power(level) for detector in curve]
    planned = Detector(result.signal, result.design.sides).power(level)
    series = [
        Series("", powers, [detector.exaggeration(level) for detector in curve]),
        Series("the plan", [planned], [result.exaggeration], "points"),
    ]
    plot = Plot(
        series, Axis.of_shares("power"), Axis("estimate / true effect", 1), "Exaggeration by power"
    )
    table = Table(
        ["true effect", "power", "exaggeration", "wrong sign"], rows, frozenset({1, 2, 3})
    )
    return Section("The winner's curse", [Paragraph(text), table, Plots([plot])], True, 1)
