"""A stopping verdict in words and plots."""

import math
from collections.abc import Iterator

from tabwitness.experiments.sequential.predictive_probability import COMPLETIONS
from tabwitness.experiments.sequential.result import Comparison, Peeking
from tabwitness.experiments.sequential.rules import ALPHA, PREDICTIVE, Rule
from tabwitness.phrasing import (
    contrast,
    counted,
    number,
    percent,
    shortened,
)
from tabwitness.report.blocks import Axis, Paragraph, Plot, Plots, Section, Series, Table
from tabwitness.stats.sequential import CERTAIN, predictive_chance

# Early bounds are huge, and would flatten the path if the axis held them.
_LEAST_HEIGHT = 6.0
_BOUND_POINTS = 100


def section_of(result: Peeking) -> Section:
    blocks = _table(result), Paragraph(_explanation(result), True), Plots(list(_plots(result)))
    return Section("The final test" if result.finished else "Sequential test", blocks, True)


def _table(result: Peeking) -> Table:
    with_q = any(comparison.q is not None for comparison in result.comparisons)
    rows = []
    for comparison in result.comparisons:
        z, bound, state = "", "", "too little data" if result.judged else "no look yet"
        if comparison.z is not None:
            size, bound = contrast(abs(comparison.z), comparison.path[-1].bound)
            z = f"-{size}" if comparison.z < 0 else size
            undecided = "not significant" if result.finished else "undecided"
            state = ("higher" if comparison.z > 0 else "lower") if comparison.decided else undecided
        # Rounded down, so that a Q which falls short never reads as the threshold.
        q = "" if comparison.q is None else f"{math.floor(1000 * comparison.q) / 1000:.3f}"
        figures = [z, bound and f"±{bound}", *([q] if with_q else [])]
        rows.append([comparison.metric, comparison.arm, comparison.test, *figures, state])
    head = ["Metric", "Arm", "Test", "z", "Boundary", *(["Q"] if with_q else []), "Difference"]
    return Table(head, rows, frozenset(range(3, len(head) - 1)))


def _explanation(result: Peeking) -> str:
    rule = result.rule
    if result.finished:
        level = number(rule.final_level)
        text = f"Because the test could have stopped early, the final test needs p ≤ {level}."
    elif rule.name == PREDICTIVE:
        text = (
            "Q is the predictive probability that the final test is significant even if the "
            f"remaining units show no effect ({COMPLETIONS:,} simulations). The rule stops at Q ≥ "
            f"{CERTAIN}."
        )
    else:
        looks = f" at one of {counted(rule.looks, 'evenly spaced look')}" if rule.looks else ""
        text = f"The O'Brien-Fleming rule stops when z is beyond the boundary{looks}."
    shared = f", split among {rule.comparisons:,} comparisons" if rule.comparisons > 1 else ""
    return (
        f"{text} However often you check, the false positive rate stays within "
        f"{percent(ALPHA)}{shared}, if the size, rule and test were chosen beforehand."
    )


def _plots(result: Peeking) -> Iterator[Plot]:
    rule = result.rule
    across = Axis("units", 0, 1.02 * rule.planned)
    for metric in dict.fromkeys(comparison.metric for comparison in result.comparisons):
        drawn = [
            comparison
            for comparison in result.comparisons
            if comparison.metric == metric and len(comparison.path) > 1 and comparison.z is not None
        ]
        if not drawn:
            continue
        paths = [series for at, each in enumerate(drawn) for series in _z_path(each, at)]
        height = max(_LEAST_HEIGHT, *(1.1 * abs(z) for path in paths for z in path.y))
        caption = f"{shortened(metric)}: z statistic and stopping boundaries"
        yield Plot([*_bounds(rule), *paths], across, Axis("z", -height, height), caption)
        if any(comparison.q is not None for comparison in drawn):
            paths = [series for at, each in enumerate(drawn) for series in _q_path(each, at, rule)]
            line = Series("stop above", [0, rule.planned], [CERTAIN, CERTAIN], "guide")
            caption = (
                f"{shortened(metric)}: probability of a significant result if the remaining units "
                "show no effect"
            )
            yield Plot([line, *paths], across, Axis("Q", 0, 1.02), caption)


def _bounds(rule: Rule) -> Iterator[Series]:
    even = [-(-rule.planned * point // _BOUND_POINTS) for point in range(1, _BOUND_POINTS + 1)]
    sizes = rule.schedule or even
    for label, sign in (("stop beyond", 1), ("", -1)):
        yield Series(label, sizes, [sign * rule.bound(size) for size in sizes], "guide")


def _z_path(comparison: Comparison, colour: int) -> Iterator[Series]:
    known = {look.units: look.z for look in comparison.path if look.z is not None}
    return _ending_in_a_dot(comparison.arm, known, colour)


def _q_path(comparison: Comparison, colour: int, rule: Rule) -> Iterator[Series]:
    known = {
        look.units: predictive_chance(look.z, look.units / rule.planned, rule.final_level)
        for look in comparison.path
        if look.z is not None
    }
    known[comparison.path[-1].units] = comparison.q or 0.0
    return _ending_in_a_dot(comparison.arm, known, colour)


def _ending_in_a_dot(arm: str, heights: dict[int, float], colour: int) -> Iterator[Series]:
    x, y = list(heights), list(heights.values())
    yield Series(shortened(arm), x, y, colour=colour)
    yield Series("", x[-1:], y[-1:], "points", colour=colour)
