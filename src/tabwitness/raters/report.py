"""An agreement in blocks, for the terminal and the page."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabwitness.phrasing import counted, listing, number, percent, quoted, shortened
from tabwitness.raters.reliability import Rater
from tabwitness.raters.result import Agreement
from tabwitness.report.blocks import (
    Block,
    Document,
    Facts,
    Interval,
    Intervals,
    Paragraph,
    Section,
    Table,
)
from tabwitness.stats.resampling import Estimate

# A pair of labels is worth a line once it takes this many times its share by chance.
_CONFUSED = 1.25
_LABELS_IN_TERMINAL = 7
_LABELS_ON_PAGE = 20
_RATERS_ON_PAGE = 30


def describe_agreement(result: Agreement) -> Document:
    sizes = (result.ratings, "rating"), (result.items, "item"), (len(result.raters), "rater")
    summary = ", ".join(counted(*size) for size in (*sizes, (len(result.matrix.labels), "label")))
    notices = Facts([(notice.level, notice.message) for notice in result.notices])
    few = len(result.matrix.labels) <= _LABELS_IN_TERMINAL
    sections = [
        Section("Chance-corrected agreement", list(_coefficients(result)), in_terminal=True),
        Section("What stands out", [Facts(list(_highlights(result)))], in_terminal=True),
        Section("Confusion matrix", _matrix(result), in_terminal=few),
        Section("How the table was read", [notices], in_terminal=True),
        Section("Raters", _raters(result.raters)),
        Section("Where they disagree", list(_disagreement(result))),
    ]
    return Document("agreement", result.name, summary, _verdict(result), result.level, sections)


def _verdict(result: Agreement) -> str:
    if result.kappa is None:
        return "Every shared item got the same label, so kappa is undefined."
    scaled = ""
    if result.scale != "nominal" and result.alpha:
        scaled = f"On the {result.scale} scale, alpha is {_coefficient(result.alpha)}. "
    return (
        f"{scaled}Kappa is {_coefficient(result.kappa)}. Two ratings of one item agree "
        f"{percent(result.observed.value)} of the time, against {percent(result.chance)} expected "
        "by chance."
    )


def _coefficient(estimate: Estimate) -> str:
    return f"{estimate.value:z.2f} ({estimate.low:z.2f} to {estimate.high:z.2f})"


def _share(estimate: Estimate | None) -> str:
    return f"{estimate.value:.0%} ({estimate.low:.0%} to {estimate.high:.0%})" if estimate else ""


def _coefficients(result: Agreement) -> Iterator[Block]:
    named = {
        "Cohen's kappa": result.cohen,
        "Fleiss' kappa": result.fleiss,
        f"Krippendorff's alpha, {result.scale}": result.alpha,
    }
    intervals = [
        Interval.of(name, estimate, _coefficient(estimate), estimate is result.headline)
        for name, estimate in named.items()
        if estimate
    ]
    if intervals:
        caption = (
            "0 is chance and 1 is perfect. 95% confidence intervals, from "
            f"{result.paired_items:,} items."
        )
        yield Intervals(intervals, min(0, *(interval.low for interval in intervals)), 1, 0, caption)


def _highlights(result: Agreement) -> Iterator[tuple[str, str]]:
    found = result.disagreement
    text = f"The raters are unanimous on {found.unanimous:,} of {result.paired_items:,}."
    if found.half:
        text += f" Half of all disagreement is in {counted(found.half, 'item')}."
    yield "Items", text
    if pair := next((p for p in found.pairs if p.share >= _CONFUSED * p.by_chance), None):
        text = f"{' versus '.join(map(quoted, pair.labels))} makes up {percent(pair.share)} of all"
        yield (
            "Labels",
            f"{text} disagreement, against {percent(pair.by_chance)} expected by chance.",
        )
    if weak := [rater for rater in result.raters if rater.weak]:
        names = listing((quoted(rater.name) for rater in weak), 3)
        share = percent(sum(rater.ratings for rater in weak) / result.ratings)
        yield "Raters", f"Far less reliable than the rest: {names}, with {share} of the ratings."
    if len(result.raters) == 2 and found.half:
        yield (
            "Consensus",
            (
                "Where the two raters differ, the consensus is a guess. Ask a third rater to label "
                "those items."
            ),
        )
    elif result.overruled:
        items = counted(result.overruled, "item")
        yield (
            "Consensus",
            f"Weighting each rater by their reliability overrules the majority vote on {items}.",
        )


def _matrix(result: Agreement) -> list[Block]:
    matrix, counts = result.matrix, np.array(result.matrix.counts)
    used = counts.sum(axis=0) + counts.sum(axis=1)
    shown = np.sort(np.argsort(-used, kind="stable")[:_LABELS_ON_PAGE])
    names = [shortened(matrix.labels[at], 20) for at in shown]
    if matrix.raters:
        first, second = map(quoted, matrix.raters)
        caption = f"Items by label: {first} down the side, {second} across the top."
        cells = [[number(count) for count in row] for row in counts[np.ix_(shown, shown)]]
    else:
        caption = (
            "Given one rater's label (rows), the label that another rater gave the same item "
            "(columns)."
        )
        cells = [
            [percent(count / counts[at].sum()) if count else "0%" for count in counts[at, shown]]
            for at in shown
        ]
    if len(shown) < len(counts):
        caption += f" These are the {len(shown)} most common labels. The JSON lists all of them."
    rows = [(name, *row) for name, row in zip(names, cells, strict=True)]
    return [Paragraph(caption), Table(("", *names), rows, frozenset(range(1, len(names) + 1)))]


def _raters(raters: Sequence[Rater]) -> list[Block]:
    head = ["Rater", "Ratings", "Agrees with the others", "By chance", "Estimated accuracy"]
    width = len(head) - (len(raters) == 2)
    rows = [
        (
            shortened(rater.name) + (" (weak)" if rater.weak else ""),
            f"{rater.ratings:,}",
            _share(rater.agreement),
            "" if rater.chance is None else f"{rater.chance:.0%}",
            _share(rater.accuracy),
        )[:width]
        for rater in raters[:_RATERS_ON_PAGE]
    ]
    caption = "Each rater is compared with the consensus of the others, the least reliable first."
    if len(raters) > len(rows):
        caption += f" These are {len(rows)} of {len(raters):,}. The JSON lists all of them."
    return [Paragraph(caption), Table(head[:width], rows, frozenset(range(1, width)))]


def _disagreement(result: Agreement) -> Iterator[Block]:
    found = result.disagreement
    if found.pairs and len(result.matrix.labels) > 2:
        yield Paragraph(
            "Labels that are confused much more often than expected may need clearer guidelines."
        )
        pairs = [
            (" / ".join(map(shortened, pair.labels)), percent(pair.share), percent(pair.by_chance))
            for pair in found.pairs
        ]
        yield Table(("Labels", "Proportion of disagreement", "By chance"), pairs, frozenset({1, 2}))
    if found.items:
        yield Paragraph("The most evenly split items. A hard item is not a wrong label.")
        items = [
            (
                shortened(item.item),
                listing(f"{count:,} for {quoted(label)}" for label, count in item.votes.items()),
                shortened(item.consensus),
                percent(item.confidence),
            )
            for item in found.items
        ]
        yield Table(("Item", "Votes", "Consensus", "Confidence"), items, frozenset({3}))
