"""A test set's size in words and plots."""

import math
from collections.abc import Iterator

import numpy as np

from tabwitness.phrasing import counted, estimate_text, number, percent
from tabwitness.planning.holdout_size.result import Resolution, Sizing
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


def exact_percent(share: float) -> str:
    """A share that a person typed, or one that follows from it without sampling."""
    return f"{number(100 * share, 6)}%"


def _points(share: float) -> str:
    text = number(100 * share)
    return "1 point" if text == "1" else f"{text} points"


def describe_sizing(result: Sizing) -> Document:
    design = result.design
    summary = (
        f"accuracy {exact_percent(design.accuracy)}, two-sided significance level "
        f"{exact_percent(design.alpha)}, power {exact_percent(design.power)}"
    )
    first, *others = _answers(result)
    blocks: list[Block] = [*map(Paragraph, others), Facts(list(_facts(result)))]
    sections = [Section("The plan", [*blocks, Plots(list(_plots(result)))], in_terminal=True)]
    if result.pairings:
        rows = [[exact_percent(pair.disagreement), f"{pair.rows:,}"] for pair in result.pairings]
        text = (
            "A paired test needs fewer rows if the two models make similar errors. Pass "
            "--disagreement, the proportion of rows on which exactly one of them is right."
        )
        table = Table(["disagreement", "total rows"], rows, frozenset({0, 1}))
        sections.append(
            Section("If the models make similar errors", [Paragraph(text), table], True)
        )
    return Document("plan", "test set", summary, first, result.level, sections)


def _answers(result: Sizing) -> Iterator[str]:
    design, given = result.design, result.resolution
    if result.difference and result.rows_needed:
        rows = counted(result.rows_needed, "row")
        if not design.paired:
            rows += " for each model"
        else:
            up_to = "up to " if design.disagreement is None else ""
            rows = f"{up_to}{rows}, scored by both models"
        other = exact_percent(design.accuracy + result.difference)
        text = (
            f"Distinguishing an accuracy of {exact_percent(design.accuracy)} from {other} needs "
            f"{rows}."
        )
        if given and given.power is not None:
            text += f" With {given.rows:,}, the statistical power is {percent(given.power)}."
        yield text
    if result.margin and result.rows_for_margin:
        rows = counted(result.rows_for_margin, "row")
        yield f"A margin of error of ±{_points(result.margin)} needs {rows}."
    if given:
        yield _resolution(given)


def _resolution(given: Resolution) -> str:
    found, gain = given.interval, given.detectable_gain
    score = estimate_text(found, share=True)
    shown = (
        f"The minimum detectable gain is {_points(gain)}"
        if gain
        else "No possible gain could be detected"
    )
    return (
        f"On {counted(given.rows, 'row')} the accuracy and its 95% confidence interval would be "
        f"{score}. {shown}."
    )


def _facts(result: Sizing) -> Iterator[tuple[str, str]]:
    design, given = result.design, result.resolution
    if design.disagreement is not None:
        yield (
            "Test",
            f"McNemar's test, with {exact_percent(design.disagreement)} of rows in disagreement",
        )
    elif design.paired:
        yield "Test", "paired, assuming independent errors, which is conservative"
    else:
        yield "Test", "two-proportion z-test, with separate rows for each model"
    if design.design_effect == 1:
        yield "Rows", "assumed independent; for grouped rows, pass --group-size and --correlation"
    else:
        yield (
            "Design effect",
            f"{number(design.design_effect)} (rows divided by effective sample size)",
        )
    needed = max(result.rows_needed or 0, result.rows_for_margin or 0)
    if design.group_size and needed:
        yield (
            "Groups",
            f"{math.ceil(needed / design.group_size):,}, each of {number(design.group_size)} rows",
        )
    if given:
        text = f"±{_points(given.margin)} by the normal approximation"
        if design.design_effect > 1:
            text += f", with an effective sample size of {number(given.effective_rows)}"
        yield "Margin of error", text


def _plots(result: Sizing) -> Iterator[Plot]:
    design, given = result.design, result.resolution
    named = (result.rows_needed, result.rows_for_margin, given.rows if given else None)
    marked = [float(size) for size in named if size]
    sizes = np.geomspace(max(min(marked) / 10, 1), 5 * max(marked), 60).tolist()
    across = Axis("test rows", log=True)
    if difference := result.difference:
        series = [
            Series("", sizes, [design.power_of(difference, size) for size in sizes]),
            Series("target", [sizes[0], sizes[-1]], [design.power] * 2, "guide"),
            Series(
                "",
                marked,
                [design.power_of(difference, size) for size in marked],
                "points",
                colour=0,
            ),
        ]
        caption = f"Power to detect a difference of {_points(abs(difference))}"
        yield Plot(series, across, Axis.of_shares("power"), caption)
    series = [
        Series("margin of error", sizes, [100 * design.margin_of(size) for size in sizes]),
        Series(
            "minimum detectable gain",
            sizes,
            [100 * (design.gain_shown_by(size) or np.nan) for size in sizes],
        ),
        Series("", marked, [100 * design.margin_of(size) for size in marked], "points", colour=0),
    ]
    yield Plot(series, across, Axis("percentage points", 0), "Precision by test set size")
