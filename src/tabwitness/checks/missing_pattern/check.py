"""Values that are not missing completely at random (MCAR)."""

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
_SHIFT, _HOUR_EXCESS = 0.05, 0.25
# A smaller move of the mean, in standard deviations, is not worth quoting.
_SLIGHT = 0.02
_WEIGHT = (
    "Instead of dropping these rows, weight the complete rows (tabwitness estimate) or impute the "
    "values (tabwitness impute)."
)
_DO_NOT_IMPUTE = (
    "If it does not apply there, do not impute it, and report it only for the rows that have it."
)
_FIND_THE_CAUSE = (
    "Before dropping these rows, look for a common cause, such as an outage or a failed join."
)
_LIMIT = (
    "The table cannot show whether missingness also depends on the missing values themselves "
    "(missing not at random, MNAR)."
)


def find_missing_patterns(dataset: Dataset) -> Iterator[Finding]:
    if not any(0 < column.count.missing.count < dataset.rows for column in dataset.columns):
        raise NotApplicable("No column is partly empty.")
    for pattern in find_patterns(dataset):
        if pattern.causes or pattern.clumped or len(pattern.columns) > 1:
            yield _finding(pattern, dataset)


def _finding(pattern: Pattern, dataset: Dataset) -> Finding:
    column, names = pattern.columns[0], tuple(column.name for column in pattern.columns)
    subject = f"{listing(names, 3)} {'is missing' if len(names) == 1 else 'are missing together'}"
    runs = f"{counted(pattern.runs, 'run')}, the longest of {counted(pattern.longest, 'row')}"
    runs = "one run" if pattern.runs == 1 else runs
    reasons = [f"The missing values come in {runs}."] if pattern.clumped else []
    reasons += [f"It is missing in {cause.sentence()}." for cause in pattern.causes[1:]]
    headline = f"{subject} in {rows_phrase(pattern.count, dataset.rows)}"
    level, cost, price, advice = Level.NOTE, None, "", _FIND_THE_CAUSE
    if pattern.causes:
        cause = pattern.causes[0]
        headline = f"{subject} in {cause.sentence()}"
        price, advice = "Dropping the incomplete rows would leave a biased sample.", _WEIGHT
        if cause.never_filled:
            price, advice = "The column may not apply to the rows that lack it.", _DO_NOT_IMPUTE
        elif cause.name == "the hour" and cause.share - cause.other_share >= _HOUR_EXCESS:
            level = Level.WARNING
    elif pattern.clumped:
        headline += f", in {runs}"
        price = "Dropping those rows removes whole blocks of the table."
    if pattern.shift is not None:
        moments = column.count.moments
        cost = Cost("mean", moments.mean, moments.mean + pattern.shift)
        plain, weighted = contrast(cost.as_is, cost.corrected)
        direction = "down" if pattern.shift > 0 else "up"
        whose = "its mean" if len(names) == 1 else f"the mean of {column.name}"
        cause = pattern.causes[0]
        if abs(pattern.shift) >= _SLIGHT * moments.sd:
            price = (
                f"That biases {whose} {direction}: it is {plain} as is and {weighted} when "
                f"weighted by {cause.name}."
            )
            advice = _WEIGHT
        elif not cause.never_filled:
            price = f"Weighting by {cause.name} barely changes {whose}."
            advice = f"Dropping these rows would under-represent some values of {cause.name}."
            advice += " If that matters, weight the complete rows or impute the values."
        level = Level.WARNING if abs(pattern.shift) >= _SHIFT * moments.sd > 0 else level
    return Finding(
        "missing-pattern",
        level,
        headline + ".",
        names,
        advice,
        pattern.count,
        price,
        cost,
        evidence=(*reasons, _LIMIT),
        rows=column.count.missing.rows,
        exhibit=Exhibit(
            spread=tuple(column.count.missing.spread.tolist()),
            charts=tuple(map(_chart, pattern.causes[:1])),
        ),
    )


def _chart(cause: Cause) -> Chart:
    shares = [share for _, share in cause.rates]
    caption = f"Percentage missing, by {cause.name}"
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
    "Nothing in the table predicts which values are missing.",
    redacted="The {count} missing values are not missing completely at random",
    redacted_advice="Weight the complete rows or impute the values, instead of dropping rows.",
    gathered=(3, "{} have values that are not missing completely at random"),
    gate=Gate.TRAIT,
)
