"""The table's clock: its span and step, and where it skips, repeats or runs backwards."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial, reduce

import numpy as np

from tabwitness.dataset.roles.schedule import DAY, WEEK, Schedule, axis_of, find_schedule, find_span
from tabwitness.dataset.roles.time_order import Order, together
from tabwitness.passports.declarations import zone_of
from tabwitness.phrasing import counted, duration, number
from tabwitness.scan.column_count import EXAMPLE_ROWS, NO_HITS, STRETCHES, Hits
from tabwitness.scan.count import stretch_of
from tabwitness.scan.pieces import by_hash
from tabwitness.scan.plan import Plan
from tabwitness.scan.row_keys import RowKeys
from tabwitness.scan.spread import Piece
from tabwitness.stats.arrays import Floats, Ints, Mask

# With more repeated times than this, the rows are events and not one reading a step.
_CROWDED = 0.3
# With more steps against the flow than this, the file was never meant to be in time order.
_SHUFFLED = 0.1
_NAMED_STEPS = {3600.0: "hourly", DAY: "daily", WEEK: "weekly"}
_NAMED_MONTHS = {1.0: "monthly", 3.0: "quarterly", 12.0: "yearly"}
# The usual hole is judged on this many.
_MOST_HOLES = 100_000
_LONGEST = 3


@dataclass(frozen=True)
class Holes:
    after: Hits  # the row that follows each
    missing: int  # steps, in all
    steps: Ints  # of the first holes
    longest: tuple[tuple[int, float, float], ...]  # steps, start and end
    before: Floats  # the steps missing before each edge of the table's blocks

    @classmethod
    def of(cls, after: Hits, steps: Ints, starts: Floats, ends: Floats, edges: Floats) -> "Holes":
        top = np.argsort(-steps, kind="stable")[:_LONGEST]
        longest = zip(steps[top].tolist(), starts[top].tolist(), ends[top].tolist(), strict=True)
        # Each hole's steps are shared out among the blocks that it covers.
        before = [np.clip((edge - starts) / (ends - starts), 0, 1) @ steps for edge in edges]
        return cls(after, int(steps.sum()), steps[:_MOST_HOLES], tuple(longest), np.array(before))

    def merge(self, later: "Holes") -> "Holes":
        return Holes(
            self.after.merge(later.after),
            self.missing + later.missing,
            np.concatenate([self.steps, later.steps])[:_MOST_HOLES],
            tuple(sorted(self.longest + later.longest, key=lambda hole: -hole[0])[:_LONGEST]),
            self.before + later.before,
        )


@dataclass(frozen=True)
class Timeline:
    """Holes and repeats are between neighbours in time within a series."""

    kind: str  # "date", "datetime", "time" or "number"
    start: float
    end: float
    times: int  # distinct, within each series
    step: float | None  # in seconds, or in months; None if the times follow no schedule
    in_months: bool
    has_breaks: bool  # nights or weekends are always absent, and are not holes
    crowded: bool  # many rows to a time: events, and not one reading a step
    holes: Holes
    repeats: Hits
    copied_repeats: int  # repeats whose whole row is a copy
    backward: Hits  # rows that go against the file's direction
    moves: int
    backward_with_copies: int  # `backward` leaves out a copy that lies out of place

    @property
    def in_order(self) -> bool:
        return self.backward.count <= max(1, _SHUFFLED * self.moves)

    @property
    def rests_on_copies(self) -> bool:
        """Whether `in_order`, or else `crowded`, could differ if fewer rows were duplicates."""
        return self.copied_repeats > 0 and self.backward_with_copies > _SHUFFLED * self.moves

    @property
    def cadence(self) -> str:
        if self.step is None:
            return "at irregular times"
        if self.kind == "number":
            return f"in steps of {number(self.step)}"
        if self.in_months:
            return _NAMED_MONTHS.get(self.step, f"every {counted(int(self.step), 'month')}")
        return _NAMED_STEPS.get(self.step, f"every {duration(self.step).removeprefix('1 ')}")


@dataclass(frozen=True)
class _Steps:
    """What lies between neighbours in time."""

    holes: Holes
    repeats: Hits
    same_time: int
    copied_repeats: int
    has_breaks: bool
    thrice: bool  # some time has three rows

    def merge(self, later: "_Steps") -> "_Steps":
        return _Steps(
            self.holes.merge(later.holes),
            self.repeats.merge(later.repeats),
            self.same_time + later.same_time,
            self.copied_repeats + later.copied_repeats,
            self.has_breaks or later.has_breaks,
            self.thrice or later.thrice,
        )


def trace_timeline(keys: RowKeys, plan: Plan, zone: str | None) -> Timeline | None:
    if plan.clock is None:
        return None
    in_file = Order.of_file(keys, plan.clock.series is not None)
    if not (span := find_span(in_file, plan.clock.kind)):
        return None
    pairs, ups, downs = np.sum(in_file.neighbours.map(_moves).gathered(), axis=0).tolist()
    rows, order = pairs + 1, in_file.by_time() if downs else in_file
    schedule = find_schedule(order, span, rows)
    found = order.neighbours.map(partial(_steps, schedule, plan, zone)).gathered()
    steps = reduce(_Steps.merge, found)
    backward = _backward(in_file, order, ups >= downs, plan) if downs else NO_HITS
    # A period that was delivered twice repeats many times too, but after one jump back.
    crowded = steps.repeats.count - steps.copied_repeats > _CROWDED * rows and (
        steps.thrice or backward.count != 1
    )
    return Timeline(
        schedule.kind, schedule.start, schedule.end, rows - steps.same_time, schedule.step,
        schedule.in_months, steps.has_breaks, crowded, steps.holes, steps.repeats,
        steps.copied_repeats, backward, ups + downs, min(ups, downs),
    )  # fmt: skip


def trace_pooled_timeline(keys: RowKeys, plan: Plan, zone: str | None) -> Timeline | None:
    """Of all the series taken as one."""
    pooled = keys.batches.map(lambda piece: {k: piece[k] for k in piece.keys() - {"series"}})
    clock = plan.clock and replace(plan.clock, series=None)
    return trace_timeline(replace(keys, batches=pooled), replace(plan, clock=clock), zone)


def _moves(piece: Piece) -> tuple[int, int, int]:
    """Neighbours, and those of one series whose time goes up and down."""
    moves = np.diff(piece["times"])[together(piece)]
    return len(piece["rows"]) - 1, int(np.sum(moves > 0)), int(np.sum(moves < 0))


def _gaps(piece: Piece, in_months: bool) -> Floats:
    return np.where(together(piece), np.diff(axis_of(piece["times"], in_months)), np.nan)


def _steps(schedule: Schedule, plan: Plan, zone: str | None, piece: Piece) -> _Steps:
    times, later, step = piece["times"], piece["rows"][1:], schedule.step
    gaps = _gaps(piece, schedule.in_months)
    repeated = gaps == 0
    same_time, missing, has_breaks = int(repeated.sum()), np.zeros(len(gaps), np.int64), False
    if step:
        wide = gaps > 1.5 * step
        missing[wide] = np.round(np.minimum(gaps[wide] / step, 1e15)) - 1
        if schedule.kind != "number" and not schedule.in_months and wide.any():
            in_hours = np.minimum(missing, np.maximum(np.diff(schedule.ticks_of(times)) - 1, 0))
            missing, has_breaks = in_hours, bool((in_hours < missing).any())
        if zone and schedule.kind == "datetime" and step <= 3600:
            changed = _at_clock_change(times, (missing > 0) | repeated, gaps, step, zone)
            missing[changed], repeated = 0, repeated & ~changed
    at = np.flatnonzero(missing)
    edges = np.linspace(schedule.start, schedule.end, STRETCHES + 1)
    after = _marked(later[at], times[at + 1], plan)
    again = np.maximum(later, piece["rows"][:-1])[repeated]
    level = times[1:] == times[:-1]
    return _Steps(
        Holes.of(after, missing[at], times[at], times[at + 1], edges),
        _marked(again, times[1:][repeated], plan),
        same_time,
        int((repeated & (piece["folded"][1:] == piece["folded"][:-1])).sum()),
        has_breaks,
        bool((level[1:] & level[:-1]).any()),
    )


def _marked(rows: Ints, times: Floats, plan: Plan) -> Hits:
    few = rows if len(rows) <= EXAMPLE_ROWS else np.partition(rows, EXAMPLE_ROWS)[:EXAMPLE_ROWS]
    spread = np.bincount(stretch_of(rows, times, plan), minlength=STRETCHES)
    return Hits(len(rows), tuple((np.sort(few) + 1).tolist()), spread)


def _backward(in_file: Order, by_time: Order, rising: bool, plan: Plan) -> Hits:
    """A copy that lies out of place is one fault, and it is the copy."""

    def against(piece: Piece) -> Piece:
        moves = np.diff(piece["times"]) * together(piece)
        at = np.flatnonzero(moves < 0 if rising else moves > 0) + 1
        return {"rows": piece["rows"][at], "times": piece["times"][at]}

    def excused(piece: Piece) -> Piece:
        same = (_gaps(piece, False) == 0) & (piece["folded"][1:] == piece["folded"][:-1])
        duplicates = piece["rows"][1:][same]
        return {
            "rows": np.append(duplicates, duplicates + 1),
            "times": np.full(2 * len(duplicates), np.nan),
        }

    def unexcused(piece: Piece) -> Hits:
        excuses = np.isnan(piece["times"])
        left = ~excuses & ~np.isin(piece["rows"], piece["rows"][excuses])
        return _marked(piece["rows"][left], piece["times"][left], plan)

    both = in_file.neighbours.map(against).followed_by(by_time.neighbours.map(excused))
    met = by_hash(both, lambda piece: piece["rows"].astype(np.uint64), in_file.rows)
    return met.map(unexcused).merged(Hits.merge) or NO_HITS


def _at_clock_change(times: Floats, faults: Mask, gaps: Floats, step: float, zone: str) -> Mask:
    """Which holes and repeats are only summer time beginning or ending in the declared zone."""
    place, changed = zone_of(zone), np.zeros(len(faults), bool)
    near = faults & (gaps <= step + 3600) & (np.abs(times[1:]) < 1e10)
    for at in np.flatnonzero(near).tolist():
        before, after = (
            datetime(1970, 1, 1, tzinfo=place) + timedelta(seconds=t) for t in times[at : at + 2]
        )
        changed[at] = before.utcoffset() != after.replace(fold=1).utcoffset()
    return changed
