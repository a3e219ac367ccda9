"""Gaps that are not scattered at random."""

from collections.abc import Iterator

from tabwitness.checks.check import Check, Gate
from tabwitness.checks.missing_pattern.mechanism import Cause, Pattern, find_patterns
from tabwitness.checks.pricing import rows_phrase
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, counted, listing, percent
from tabwitness.report.blocks import Chart, Interval, Intervals, Strip

# It is a warning when the mean moves by this many standard deviations, or whole hours are hit.
_SHIFT, _HOUR_GAP = 0.05, 0.25
_SLIGHT, _NEVER_FILLED = 0.02, 0.98
_LIMIT = (
    "Whether gaps also depend on the hidden values themselves can be neither shown nor ruled out "
    "from the table."
)


def find_missing_patterns(dataset: Dataset) -> Iterator[Finding]:
    if not any(0 < column.count.gaps.count < dataset.rows for column in dataset.columns):
        raise NotApplicable("No column is partly empty.")
    for pattern in find_patterns(dataset):
        if pattern.causes or pattern.clumped or len(pattern.columns) > 1:
            yield _finding(pattern, dataset)


def _finding(pattern: Pattern, dataset: Dataset) -> Finding:
    column, names = pattern.columns[0], tuple(column.name for column in pattern.columns)
    subject = f"{listing(names, 3)} {'is missing' if len(names) == 1 else 'are missing together'}"
    runs = f"{counted(pattern.runs, 'run')}, the longest of {counted(pattern.longest, 'row')}"
    runs = "one run" if pattern.runs == 1 else runs
    reasons = [f"The gaps come in {runs}."] * pattern.clumped
    reasons += [f"It is missing in {cause.sentence()}." for cause in pattern.causes[1:]]
    headline = f"{subject} in {rows_phrase(pattern.count, dataset.rows)}"
    if pattern.clumped:
        headline += f", in {runs}"
    level, cost = Level.NOTE, None
    price = "Dropping those rows drops whole stretches of the table." if pattern.clumped else ""
    if pattern.causes:
        cause = pattern.causes[0]
        headline = f"{subject} in {cause.sentence()}"
        price = "Dropping incomplete rows changes what the table is a sample of."
        if cause.share > _NEVER_FILLED:
            price = (
                "Those rows are never filled, so no weighting can speak for them. It may not "
                "apply there."
            )
        elif cause.name == "the hour" and cause.share - cause.other_share >= _HOUR_GAP:
            level = Level.WARNING
    if pattern.shift is not None:
        moments = column.count.moments
        cost = Cost("mean", moments.mean, moments.mean + pattern.shift)
        plain, weighted = contrast(cost.as_is, cost.corrected)
        direction = "down" if pattern.shift > 0 else "up"
        whose = "its mean" if len(names) == 1 else f"the mean of {column.name}"
        cause = pattern.causes[0]
        if abs(pattern.shift) >= _SLIGHT * moments.sd:
            price = (
                f"That pushes {whose} {direction}: {plain} as is, {weighted} weighted by "
                f"{cause.name}."
            )
        elif cause.share <= _NEVER_FILLED:
            price = f"Weighting by {cause.name} hardly moves {whose}."
        level = Level.WARNING if abs(pattern.shift) >= _SHIFT * moments.sd > 0 else level
    return Finding(
        "missing-pattern",
        level,
        headline + ".",
        names,
        "Do not just drop these rows. Weight the rest, or fill the gaps from what predicts them.",
        pattern.count,
        price,
        cost,
        evidence=(*reasons, _LIMIT),
        rows=column.count.gaps.rows,
        exhibit=Exhibit(
            spread=tuple(column.count.gaps.spread.tolist()),
            charts=tuple(map(_chart, pattern.causes[:1])),
        ),
    )


def _chart(cause: Cause) -> Chart:
    shares = [share for _, share in cause.rates]
    caption = f"Share missing, by {cause.name}"
    if cause.name == "the hour":
        return Strip(shares, "00:00", "23:00", f"{caption}, peaking at {percent(max(shares))}")
    rows = [
        Interval(label, share, 0, share, percent(share), share == cause.share)
        for label, share in cause.rates
    ]
    return Intervals(rows, 0, max(shares), caption=caption)


MISSING_PATTERN = Check(
    "missing-pattern",
    find_missing_patterns,
    "Nothing in the table predicts its gaps.",
    redacted="The {count} gaps are not spread at random",
    redacted_advice="Weight the other rows or fill the gaps, and do not just drop these.",
    gathered=(3, "{} have gaps that are not scattered at random"),
    gate=Gate.TRAIT,
)
