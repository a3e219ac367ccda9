"""Holes, repeats and disorder in the table's clock."""

from collections.abc import Iterator

import numpy as np

from tabwitness.auditing.evidence import Evidence
from tabwitness.auditing.finding import Cost, Exhibit, Finding, NotApplicable
from tabwitness.auditing.timeline import Timeline
from tabwitness.levels import Level
from tabwitness.phrasing import counted, percent
from tabwitness.scan.column_count import EXAMPLE_ROWS, STRETCHES
from tabwitness.scan.count import stretch_of
from tabwitness.stats.arrays import Ints

# Too few times follow a schedule by chance too easily.
_FEWEST_TIMES = 12
# On random days, a day with this many rows is almost never followed by an empty one.
_BUSY = 10


def find_time_gaps(evidence: Evidence) -> Iterator[Finding]:
    line = evidence.timeline
    if line is None:
        raise NotApplicable("No time column was found. Name one with --time.")
    in_order = line.in_order
    scheduled = line.step is not None and not line.crowded
    if not scheduled and not in_order and (line.step is None or evidence.rows < _BUSY * line.times):
        raise NotApplicable(
            f"{_name(evidence)} follows neither a schedule nor the order of the rows."
        )
    sure = scheduled and (line.times >= _FEWEST_TIMES or evidence.passport.time is not None)
    level = Level.WARNING if sure else Level.NOTE
    if len(line.hole_rows) and (scheduled or evidence.rows >= _BUSY * line.times):
        yield _holes(evidence, line, level)
    if len(line.repeat_rows) and scheduled:
        yield _repeats(evidence, line, level)
    if len(line.backward_rows):
        yield _disorder(evidence, line, level if in_order else Level.NOTE)


def _name(evidence: Evidence) -> str:
    return " + ".join(evidence.time_columns)


def _within(evidence: Evidence) -> str:
    return "".join(f" within each {name}" for name in evidence.series_columns)


def _examples(rows: Ints) -> tuple[int, ...]:
    return tuple((np.sort(rows)[:EXAMPLE_ROWS] + 1).tolist())


def _spread(evidence: Evidence, rows: Ints) -> tuple[int, ...]:
    stretches = stretch_of(rows, evidence.row_keys.times[rows], evidence.screening.plan)
    return tuple(np.bincount(stretches, minlength=STRETCHES).tolist())


def _holes(evidence: Evidence, line: Timeline, level: Level) -> Finding:
    missing, holes = int(line.hole_steps.sum()), len(line.hole_rows)
    reasons = [
        f"{counted(int(line.hole_steps[at]), 'step')} missing between "
        f"{evidence.moment(line.hole_starts[at])} and {evidence.moment(line.hole_ends[at])}."
        for at in np.argsort(-line.hole_steps, kind="stable")[:3]
    ]
    if line.has_breaks:
        reasons.append("Times of the day or week that never have a row are not counted.")
        # A business calendar has holidays too.
        if (
            line.kind == "date"
            and np.quantile(line.hole_steps, 0.9) <= 2
            and missing < 0.06 * line.times
        ):
            level = Level.NOTE
    # Each hole's steps are shared out among the stretches that it covers.
    edges = np.linspace(line.start, line.end, STRETCHES + 1)
    length = line.hole_ends - line.hole_starts
    before = [
        (np.clip((e - line.hole_starts) / length, 0, 1) * line.hole_steps).sum() for e in edges
    ]
    return Finding(
        "time-gaps",
        level,
        evidence.time_columns,
        f"{_name(evidence)} runs {line.cadence}{_within(evidence)}, but skips "
        f"{counted(missing, 'step')} in {counted(holes, 'hole')}.",
        "Put the table on a full grid before taking lags, windows or totals.",
        missing,
        f"{percent(missing / (missing + line.times))} of the period has no row, and a lag of one "
        "row is not always one step.",
        Cost("time steps", line.times, line.times + missing),
        evidence=tuple(reasons),
        rows=_examples(line.hole_rows),
        exhibit=Exhibit(
            parts=(("steps with a row", line.times, False), ("steps without", missing, True)),
            spread=tuple(np.ceil(np.diff(before) - 1e-9).astype(int).tolist())
            if evidence.screening.plan.span
            else (),
        ),
    )


def _repeats(evidence: Evidence, line: Timeline, level: Level) -> Finding:
    count = len(line.repeat_rows)
    first = evidence.moment(evidence.row_keys.times[line.repeat_rows[0]])
    reasons = [f"The first is {first}."]
    if line.copied_repeats:
        reasons.append(f"In {line.copied_repeats:,} of them the whole row is a copy.")
    if line.kind == "datetime" and not evidence.time_zone:
        reasons.append(
            "If the clock keeps summer time, declare --time-zone: one hour repeats each year."
        )
    return Finding(
        "time-gaps",
        Level.NOTE if line.copied_repeats == count else level,
        evidence.time_columns,
        f"{_name(evidence)} repeats a time{_within(evidence)} in {counted(count, 'row')}.",
        "Keep one row for each time or, if these are separate series, name their column with "
        "--group.",
        count,
        "Those times weigh more in every mean, and multiply in a join.",
        Cost("rows", evidence.rows, evidence.rows - count),
        evidence=tuple(reasons),
        rows=_examples(line.repeat_rows),
        exhibit=Exhibit(spread=_spread(evidence, line.repeat_rows)),
    )


def _disorder(evidence: Evidence, line: Timeline, level: Level) -> Finding:
    count = len(line.backward_rows)
    return Finding(
        "time-gaps",
        level,
        evidence.time_columns,
        f"{_name(evidence)} is out of order{_within(evidence)} in {counted(count, 'place')}.",
        "Sort by time before taking lags or splitting, and check these rows for mistyped dates.",
        count,
        'A split into "first" and "last" rows is not a split into past and future.',
        Cost("steps out of order", count, 0),
        evidence=(f"The first is at row {line.backward_rows.min() + 1:,}.",),
        rows=_examples(line.backward_rows),
        exhibit=Exhibit(spread=_spread(evidence, line.backward_rows)),
    )
