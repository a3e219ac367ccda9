"""Charts of a column, and of where in the table something lies."""

from collections.abc import Sequence

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.phrasing import literal, number, percent, shortened
from tabwitness.report.blocks import Bar, Bars, Chart, Histogram, Mark, Strip
from tabwitness.scan.plan import Watch

_MOST_BARS = 5
_MOST_MARKS = 4


def column_chart(
    column: DatasetColumn, focus: Watch | None = None, caption: str = ""
) -> Chart | None:
    """The distribution with flagged values set apart. With `focus`, only that one is marked."""
    if column.plan.bins and len(column.screened.body):
        return _histogram(column, focus, caption)
    return _level_bars(column, focus, caption)


def _histogram(column: DatasetColumn, focus: Watch | None, caption: str) -> Histogram:
    assert column.plan.bins
    start, width, bins = column.plan.bins
    below, *counts, above = column.count.histogram.tolist()
    outside = {-1: below, 1: above}
    body, marks = column.screened.body, []
    suspects = sorted(column.suspects, key=lambda suspect: suspect.watch != focus)
    for suspect in sorted(
        suspects[:_MOST_MARKS], key=lambda s: column.count.hits[s.watch].inside.mean
    ):
        hits = column.count.hits[suspect.watch]
        place = (hits.inside.mean - start) / width if hits.inside.count else -1
        side = -1 if place < 0 else 1 if place >= bins else 0
        if suspect.watch in column.plan.missing:
            side = side or -1
        elif side:
            outside[side] -= hits.count
        elif hits.inside.low == hits.inside.high and not body.low <= hits.inside.low <= body.high:
            counts[int(place)] -= hits.count  # a pile just past the edge, in the edge's own bin
            side = 1 if hits.inside.low > body.high else -1
        flagged = focus in (None, suspect.watch)
        marks.append(
            Mark(_label(column, suspect), hits.count, side, 0 if side else int(place), flagged)
        )
    if outside[-1] > 0:
        marks.append(Mark("lower", outside[-1], -1, flagged=False))
    if outside[1] > 0:
        marks.insert(0, Mark("higher", outside[1], 1, flagged=False))
    ends = (max(body.low, start), min(body.high, start + width * bins))
    low, high = (
        column.measure(end) if column.screened.is_temporal else number(end, 4) for end in ends
    )
    return Histogram(counts, low, high, marks, caption)


def _label(column: DatasetColumn, suspect: Suspect) -> str:
    if suspect.value is not None:
        return (
            shortened(suspect.value, 12)
            if isinstance(suspect.value, str)
            else literal(suspect.value)
        )
    inside = column.count.hits[suspect.watch].inside
    if not inside.count:
        return "infinite"
    show = column.measure if column.screened.is_temporal else number
    low, high = show(inside.low), show(inside.high)
    return low if low == high else f"{low} to {high}"


def _level_bars(column: DatasetColumn, focus: Watch | None, caption: str) -> Bars | None:
    levels = column.screened.levels
    if column.screened.survey.levels is None or not levels:
        return None
    watches = [focus] if focus else [suspect.watch for suspect in column.suspects]

    def is_flagged(level: str) -> bool:
        return any(
            ((level if w.exact_spelling else level.strip()) in w.texts) != w.inverted
            for w in watches
        )

    ranked = sorted(sorted(levels), key=levels.__getitem__, reverse=True)
    flagged = [level for level in ranked if is_flagged(level)][:3] if watches else []
    shown = [level for level in ranked[: _MOST_BARS + 3] if level not in flagged][
        : _MOST_BARS - len(flagged) + 1
    ]
    bars = [Bar(shortened(level), levels[level], level in flagged) for level in shown + flagged]
    if len(levels) > len(bars):
        caption = f"{caption or 'Values'}: {len(bars)} of {len(levels):,}"
    return Bars(bars, caption)


def strip_chart(
    dataset: Dataset, counts: Sequence[int], subject: str, *, of_rows: bool, flagged: bool = True
) -> Strip | None:
    """Counts for each block of the table; with `of_rows`, as a proportion of the rows there."""
    if not any(counts) or dataset.rows < 2 * len(counts):
        return None
    span = dataset.screening.plan.span
    start, end = map(dataset.moment, span) if span else ("first row", "last row")
    caption = f"{subject} {'over time' if span else 'in row order'}"
    if not of_rows:
        return Strip(counts, start, end, caption, flagged)
    rows = dataset.count.stretch_rows.tolist()
    shares = [count / max(size, 1) for count, size in zip(counts, rows, strict=True)]
    return Strip(
        shares, start, end, f"{caption}, peaking at {percent(max(shares))} of rows", flagged
    )
