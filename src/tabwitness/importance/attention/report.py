"""The weights of training rows, in words and plots."""

import numpy as np

from tabwitness.importance.attention.result import Attended, Explanation
from tabwitness.phrasing import counted, estimate_text, listing, number, percent
from tabwitness.report.blocks import (
    Axis,
    Block,
    Document,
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
from tabwitness.stats.resampling import SEED

# Enough to see the pattern, and few enough for a small page.
_DRAWN, _DOTS = 3, 1000


def describe_attention(result: Attended) -> Document:
    explained = result.explanations()
    first, heaviest = explained[0], explained[0].heaviest[0]
    verdict = (
        f"The first prediction of {result.target}, {number(first.prediction.value)}, has an "
        f"effective sample size of {number(first.effective_rows, 2)} rows. Row {heaviest.row:,} "
        "has the largest weight, "
        f"{'-' if heaviest.weight < 0 else ''}{percent(abs(heaviest.weight))}."
    )
    rows = [
        (
            f"{at} (extrapolated)" if explanation.outside else str(at),
            estimate_text(explanation.prediction),
            number(explanation.effective_rows, 2),
            listing(f"{part.row} ({part.weight:.2g})" for part in explanation.heaviest[:3]),
        )
        for at, explanation in enumerate(explained)
    ]
    head = ("Place", "Prediction", "Effective rows", "Most influential rows (weight)")
    blocks: list[Block] = [Table(head, rows, frozenset([1, 2]))]
    if rest := len(result.queries) - len(explained):
        blocks.append(Paragraph(f"For the other {rest:,}, call explain(place).", quiet=True))
    plots = [_plot(result, at, explanation) for at, explanation in enumerate(explained[:_DRAWN])]
    sections = [
        Section("Predictions", blocks, in_terminal=True),
        notices_section(result.notices),
        Section("Weights", [Plots(plots)]),
    ]
    model = f"ridge {number(result.ridge)}" if result.ridge else "least squares"
    summary = (
        f"{model}, {counted(len(result.rows), 'row')}, {counted(len(result.columns), 'column')}"
    )
    return Document("attention", result.name, summary, verdict, result.level, sections)


def _plot(result: Attended, at: int, explained: Explanation) -> Plot:
    shown = np.random.default_rng(SEED).permutation(len(result.rows))[:_DOTS]
    dots = Series("", result.outcomes[shown].tolist(), result.weights(at)[shown].tolist(), "cloud")
    top = explained.heaviest
    heavy = Series(
        "Heaviest",
        [contribution.outcome for contribution in top],
        [contribution.weight for contribution in top],
        "points",
    )
    return Plot([dots, heavy], Axis(result.target), Axis("Weight"), f"Prediction at place {at}")
