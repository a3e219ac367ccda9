"""Gaps, repeats and disorder in the time column."""

from collections.abc import Iterator

import numpy as np

from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.timeline import Timeline, trace_pooled_timeline
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import counted, percent

# Too few times follow a schedule by chance too easily.
_FEWEST_TIMES = 12
# On random days, a day with this many rows is almost never followed by an empty one.
_BUSY = 10


def find_time_gaps(dataset: Dataset) -> Iterator[Finding]:
    line = dataset.timeline
    if line is None:
        raise NotApplicable("No time column was found. Pass --time to choose one.")
    whole = line
    if line.step is None and dataset.series_columns:
        # Entities that come at random can still make up a regular table, which can have an outage.
        plan, zone = dataset.screening.plan, dataset.passport.time_zone
        whole = trace_pooled_timeline(dataset.row_keys, plan, zone) or line
    in_order = line.in_order
    scheduled = whole.step is not None and not whole.crowded
    has_grid = scheduled or (whole.step is not None and dataset.rows >= _BUSY * whole.times)
    if not has_grid and not in_order:
        raise NotApplicable(
            f"{_name(dataset)} follows neither a schedule nor the order of the rows."
        )
    sure = scheduled and (whole.times >= _FEWEST_TIMES or dataset.passport.time is not None)
    level = Level.WARNING if sure else Level.NOTE
    if whole.holes.missing and has_grid:
        yield _holes(dataset, whole, level, _within(dataset) if whole is line else "")
    if line.repeats.count and scheduled and whole is line:
        yield _repeats(dataset, line, level)
    if line.backward.count and dataset.source.ordered:
        yield _disorder(dataset, line, level if in_order and whole is line else Level.NOTE)


def _name(dataset: Dataset) -> str:
    return " + ".join(dataset.time_columns)


def _within(dataset: Dataset) -> str:
    return "".join(f" within each {name}" for name in dataset.series_columns)


def _holes(dataset: Dataset, line: Timeline, level: Level, within: str) -> Finding:
    missing, holes = line.holes.missing, line.holes.after.count
    reasons = [
        f"{counted(steps, 'step')} missing between {dataset.moment(start)} and "
        f"{dataset.moment(end)}."
        for steps, start, end in dict.fromkeys(line.holes.longest)  # series may share an outage
    ]
    if line.has_breaks:
        reasons.append("Times of the day or week that never have a row are not counted.")
        # A business calendar has holidays too.
        short = line.kind == "date" and np.quantile(line.holes.steps, 0.9) <= 2
        if short and missing < 0.06 * line.times:
            level = Level.NOTE
    return Finding(
        "time-gaps",
        level,
        f"{_name(dataset)} runs {line.cadence}{within}, but has {counted(holes, 'gap')} "
        f"with {counted(missing, 'missing time step')}.",
        dataset.time_columns,
        "Reindex the table to a regular time grid before you compute lags, rolling windows or "
        "totals.",
        missing,
        f"{percent(missing / (missing + line.times))} of the period has no row, and a lag of one "
        "row is not always one step.",
        Cost("time steps", line.times, line.times + missing),
        evidence=tuple(reasons),
        rows=line.holes.after.rows,
        exhibit=Exhibit(
            parts=(("steps with a row", line.times, False), ("steps without", missing, True)),
            spread=tuple(np.ceil(np.diff(line.holes.before) - 1e-9).astype(int).tolist())
            if dataset.screening.plan.span
            else (),
        ),
    )


def _repeats(dataset: Dataset, line: Timeline, level: Level) -> Finding:
    count = line.repeats.count
    (first,) = dataset.row_keys.at(np.array(line.repeats.rows[:1]) - 1, "times")["times"]
    reasons = [f"The first is {dataset.moment(first)}."]
    if line.copied_repeats:
        reasons.append(f"In {line.copied_repeats:,} of them the whole row is a duplicate.")
    if line.kind == "datetime" and not dataset.time_zone:
        reasons.append(
            "Daylight saving time repeats one hour each year. If it applies, declare --time-zone."
        )
    return Finding(
        "time-gaps",
        Level.NOTE if line.copied_repeats == count else level,
        f"{_name(dataset)} repeats a time{_within(dataset)} in {counted(count, 'row')}.",
        dataset.time_columns,
        "Keep one row for each time or, if these are separate series, pass their column as "
        "--group.",
        count,
        "Those times count more than once in every mean, and multiply rows in a join.",
        Cost("rows", dataset.rows, dataset.rows - count),
        evidence=tuple(reasons),
        rows=line.repeats.rows,
        exhibit=Exhibit(spread=tuple(line.repeats.spread.tolist())),
    )


def _disorder(dataset: Dataset, line: Timeline, level: Level) -> Finding:
    count = line.backward.count
    return Finding(
        "time-gaps",
        level,
        f"{_name(dataset)} is out of order{_within(dataset)} in {counted(count, 'place')}.",
        dataset.time_columns,
        "Sort by time before taking lags or splitting, and check these rows for mistyped dates.",
        count,
        'A split into "first" and "last" rows is not a split into past and future.',
        Cost("steps out of order", count, 0),
        evidence=(f"The first is at row {line.backward.rows[0]:,}.",),
        rows=line.backward.rows,
        exhibit=Exhibit(spread=tuple(line.backward.spread.tolist())),
    )


TIME_GAPS = Check(
    "time-gaps",
    find_time_gaps,
    "The times are in order, and no schedule is broken.",
    redacted="A time is repeated in {count} of the rows",
    redacted_advice="Keep one row for each time.",
    redacted_cases={
        "time steps": (
            "There is no row for {count} of the time steps",
            "Reindex the table to a regular time grid before you compute lags.",
        ),
        "steps out of order": (
            "The times are out of order at {count} of the rows",
            "Sort by time before taking lags or splitting.",
        ),
    },
    repairer=Repairer(),
    gate=Gate.SIZE,
)
