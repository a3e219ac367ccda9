"""The features' tests in blocks and charts, for the terminal and the page."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tabwitness.importance.aico import ALPHA, Feature
from tabwitness.importance.result import Relevance
from tabwitness.importance.selection import Selection
from tabwitness.models.target import METRIC_NAMES
from tabwitness.phrasing import (
    counted,
    estimate_text,
    listing,
    number,
    p_figure,
    p_text,
    shortened,
)
from tabwitness.report.blocks import (
    Axis,
    Block,
    Document,
    Facts,
    Interval,
    Intervals,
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
from tabwitness.stats.resampling import Estimate

# What fits a screen, and what a page can hold and stay quick.
_SHOWN, _SHOWN_INSIGNIFICANT, _MOST_SETS, _LISTED = 12, 3, 3, 200
# Smaller p-values are drawn at this one, so that those near 0.05 stay apart.
_LEAST_DRAWN = 1e-8


def describe_relevance(result: Relevance) -> Document:
    selection, metric = result.selection, METRIC_NAMES[result.metric]
    plots = Plots([evidence_plot(result.features[:_LISTED])])
    sections = [
        Section("Feature importance", [*_sizes(result), plots], in_terminal=not selection),
        Section("Correlated columns", list(_stand_ins(result)), not selection),
        Section("How it was tested", [Facts(list(_basis(result, metric)))], not selection),
        notices_section(result.notices),
        Section("Every column", list(_listed(result))),
    ]
    if selection:
        blocks = list(_selection(selection, metric))
        sections.insert(0, Section("Feature selection", blocks, True, terminal_blocks=3))
    summary = f"{counted(result.rows, 'row')}, {counted(len(result.features), 'feature')}"
    verdict = _selection_verdict(selection, metric) if selection else _verdict(result)
    return Document("features", result.name, summary, verdict, result.level, sections)


def _figures(estimate: Estimate) -> str:
    if estimate.low == estimate.high or not math.isfinite(estimate.high - estimate.low):
        return number(estimate.value) if math.isfinite(estimate.value) else "unknown"
    return estimate_text(estimate)


def _verdict(result: Relevance) -> str:
    found, total, hidden = result.significant, len(result.features), result.significant_sets
    if found:
        which = f"{len(found):,} of {counted(total, 'column')}"
        if result.mask == "mean":
            return f"The model relies on {which} to predict {result.target}: {listing(found)}."
        text = (
            f"{which} significantly {'improves' if len(found) == 1 else 'improve'} the prediction "
            f"of {result.target}, given all the others: {listing(found)}."
        )
        if hidden:
            text += f" The same holds for {counted(len(hidden), 'set')} of correlated columns."
        return text
    if hidden:
        return (
            f"No column is statistically significant alone, but {listing(hidden[0])} together "
            f"improve the prediction of {result.target}."
        )
    if result.score.low > result.baseline:
        return (
            f"The model predicts {result.target}, but no single column significantly improves the "
            "prediction given the others. The columns may be correlated, or there may be too few "
            "rows."
        )
    return f"No column significantly improves the prediction of {result.target}."


def _sizes(result: Relevance) -> Iterator[Block]:
    passed = len(result.significant)
    shown = result.features[: min(_SHOWN, passed + _SHOWN_INSIGNIFICANT)]
    intervals = [
        Interval(
            f"{shortened(feature.name)}, {p_text(feature.p_value)}",
            feature.size.value, feature.size.low, feature.size.high, _figures(feature.size),
            strong=feature.significant, aside=not feature.significant,
        )
        for feature in shown
    ]  # fmt: skip
    caption = (
        "R² lost when the column is masked, with its 95% confidence interval and adjusted p-value"
    )
    yield Intervals.around(intervals, 0.0, caption, margin=0.03)
    if rest := len(result.features) - len(shown):
        among = f"{passed - len(shown):,} of them" if passed > len(shown) else "not"
        yield Paragraph(f"{counted(rest, 'more column')}, {among} significant.", quiet=True)


def _stand_ins(result: Relevance) -> Iterator[Block]:
    sentences = [
        f"{listing(ins.columns)} are correlated, so "
        f"{'neither' if len(ins.columns) == 2 else 'none'} is significant alone. Masking them "
        f"together lowers R² by {_figures(ins.size)}, {p_text(ins.p_value)}, so keep at least one."
        for ins in result.stand_ins
        if ins.significant
    ]
    yield from map(Paragraph, sentences[:_MOST_SETS])
    if rest := result.significant_sets[_MOST_SETS:]:
        yield Paragraph(f"The same holds for {'; '.join(map(listing, rest))}.")
    passed = set(result.significant)
    echoes = [
        f"{feature.name} (correlated with {feature.overlaps})"
        for feature in result.features
        if not feature.significant and feature.overlaps in passed
    ]
    if echoes:
        yield Paragraph(
            "These add nothing significant to a column that is already in the model: "
            f"{listing(echoes)}."
        )


def _basis(result: Relevance, metric: str) -> Iterator[tuple[str, str]]:
    model = "Gradient-boosted trees" if result.model == "quick" else f"Your {result.model}"
    score = f"{metric} {_figures(result.score)} on {counted(result.tested_rows, 'held-out row')}"
    yield "Model", f"{model}: {score}; baseline {number(result.baseline, 2)}"
    masks = {
        "draw": "Values drawn conditionally on the other columns",
        "mean": "The mean, or the most common other category",
    }
    yield "Mask", masks[result.mask]
    if result.group:
        yield "Groups", f"Rows with the same {listing(result.group)} are treated as dependent"
    if result.time:
        yield "Time", f"Rows that are close in {listing(result.time)} are treated as dependent"
    by_reason: dict[str, list[str]] = {}
    for out in result.left_out:
        by_reason.setdefault(out.reason, []).append(out.name)
    if by_reason:
        yield "Left out", "; ".join(f"{listing(names)} ({why})" for why, names in by_reason.items())


def _listed(result: Relevance) -> Iterator[Block]:
    def cells(feature: Feature) -> Sequence[str]:
        median = [_figures(feature.median)] if feature.median else []
        return [
            feature.name, _figures(feature.size), *median, p_figure(feature.p_value),
            p_figure(feature.unadjusted_p_value), f"{feature.wins:,}", f"{feature.losses:,}",
            feature.overlaps or "",
        ]  # fmt: skip

    median = ["Median loss"] if result.mask == "mean" else []
    head = ["Column", "R² lost", *median, "Adjusted p", "p", "Wins", "Losses", "Correlated with"]
    rows = [cells(feature) for feature in result.features[:_LISTED]]
    yield Table(head, rows, figures=frozenset(range(1, len(head) - 1)))
    if len(result.features) > _LISTED:
        yield Paragraph(f"These are the first {_LISTED} columns. The JSON lists all of them.")
    yield Paragraph(
        "A win is a comparison in which the real value scored better than its mask. Holm's "
        "method adjusts the p-values for the number of columns. The confidence intervals are not "
        "adjusted. A column that is not significant may still matter, and one that is need not "
        "be a cause.",
        quiet=True,
    )


def _selection_verdict(selection: Selection, metric: str) -> str:
    score = f"{metric} {_figures(selection.selected)}"
    chosen = f"Selecting {counted(selection.count, 'column')}"
    if not selection.beats_chance:
        guess = number(selection.baseline, 2)
        return (
            f"{chosen} gives {score}, which is not significantly better than the baseline of "
            f"{guess}."
        )
    against = f"{selection.count:,} random columns ({p_text(selection.p_value)})"
    if selection.beats_random:
        return f"{chosen} gives {score}, which is significantly better than {against}."
    return f"{chosen} gives {score}, which is not significantly better than {against}."


def _selection(selection: Selection, metric: str) -> Iterator[Block]:
    subsets = len(selection.random_scores)
    at_random = f"{selection.count:,} at random, middle 95% of {subsets:,} subsets"
    contestants = {
        f"{selection.count:,} selected inside each fold": selection.selected,
        at_random: selection.random,
        "All the columns": selection.all_features,
        "The random subsets' predictions, averaged": selection.ensemble,
    }
    intervals = [
        Interval.of(label, estimate, _figures(estimate), strong=at == 0)
        for at, (label, estimate) in enumerate(contestants.items())
    ]
    yield Intervals.around(
        intervals,
        selection.baseline,
        f"Held-out {metric}, with 95% confidence intervals",
        margin=0.03,
    )
    steady = sum(times == selection.folds for times in selection.folds_chosen)
    facts = [
        ("Against all columns", _lead(selection.lead_over_all)),
        ("Against the averaged subsets", _lead(selection.lead_over_ensemble)),
        ("Selected", listing(selection.columns, 20)),
    ]
    yield Facts(facts)
    yield Paragraph(
        f"This selection was made on all the rows. Of its columns, {steady:,} "
        f"{'was' if steady == 1 else 'were'} also chosen in every fold.",
        quiet=True,
    )
    yield Plots([subsets_plot(selection, metric)])
    pairs = zip(selection.columns[:_LISTED], selection.folds_chosen, strict=False)
    rows = [[name, f"{times} of {selection.folds}"] for name, times in pairs]
    yield Table(["Selected column", "Folds that chose it"], rows, figures=frozenset({1}))


def _lead(lead: Estimate) -> str:
    word = "better" if lead.low > 0 else "worse" if lead.high < 0 else "not significantly different"
    return f"Selecting is {word}: {_figures(lead)}"


def evidence_plot(features: Sequence[Feature]) -> Plot:
    def points(label: str, significant: bool) -> Series:
        kept = [feature for feature in features if feature.significant == significant]
        heights = [-math.log10(max(feature.p_value, _LEAST_DRAWN)) for feature in kept]
        return Series(label, [feature.size.value for feature in kept], heights, "points")

    sizes = [0.0, *(feature.size.value for feature in features)]
    line = Series(f"p = {ALPHA}", [min(sizes), max(sizes)], [-math.log10(ALPHA)] * 2, "guide")
    ticks = [(0, "1"), (2, "0.01"), (4, "0.0001"), (6, "1e-6"), (8, "≤ 1e-8")]
    series = [points("Significant", True), points("Not significant", False), line]
    return Plot(
        [drawn for drawn in series if drawn.x],
        Axis("R² lost"),
        Axis("Adjusted p-value", -0.3, 8.3, ticks=ticks),
        "Effect size and significance of each column",
    )


def subsets_plot(selection: Selection, metric: str) -> Plot:
    scores = sorted(selection.random_scores)
    shares = (np.arange(1, len(scores) + 1) / len(scores)).tolist()
    marks = {
        "Selected": selection.selected,
        "All the columns": selection.all_features,
        "Subsets averaged": selection.ensemble,
    }
    series = [
        Series("Random subsets", scores, shares),
        *(Series(label, [estimate.value] * 2, [0, 1]) for label, estimate in marks.items()),
        Series("Baseline", [selection.baseline] * 2, [0, 1], "guide"),
    ]
    return Plot(
        series,
        Axis(f"Held-out {metric}"),
        Axis("Subsets at or below this score", 0, 1, percent=True),
        "The selected columns compared with random subsets",
    )
