"""The table's clock: its span and step, and where it skips, repeats or runs backwards."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial

import numpy as np

from tabwitness.auditing.time_order import Order
from tabwitness.phrasing import counted, duration, number
from tabwitness.provenance.declaring import zone_of
from tabwitness.scan.column_count import EXAMPLE_ROWS, STRETCHES, Hits
from tabwitness.scan.count import stretch_of
from tabwitness.scan.plan import Plan
from tabwitness.scan.row_keys import RowKeys
from tabwitness.stats.arrays import Floats, Ints, Mask
from tabwitness.stats.resampling import SEED

DAY, WEEK = 86400.0, 604800.0
_FEWEST_STEPS = 4
# A schedule: this share of steps are the usual one. Random arrivals seldom get half so far
# without also landing on one another, which `crowded` tells.
_REGULAR_SHARE = 0.6
_JITTER = 0.1
_CROWDED = 0.3
# With more steps against the flow than this, the file was never meant to be in time order.
_SHUFFLED = 0.1
_NAMED_STEPS = {3600.0: "hourly", DAY: "daily", WEEK: "weekly"}
_NAMED_MONTHS = {1.0: "monthly", 3.0: "quarterly", 12.0: "yearly"}
# The schedule is judged on about this many steps, and the usual hole on this many holes.
_MOST_STEPS, _MOST_HOLES = 1_000_000, 100_000
_LONGEST = 3
_NONE = Hits(0, (), np.zeros(STRETCHES, np.int64))


@dataclass(frozen=True)
class Holes:
    after: Hits  # the row that follows each
    missing: int  # steps, in all
    steps: Ints  # of the first holes
    longest: tuple[tuple[int, float, float], ...]  # steps, start and end
    before: Floats  # the steps missing before each edge of the table's stretches

    @classmethod
    def of(cls, after: Hits, steps: Ints, starts: Floats, ends: Floats, edges: Floats) -> "Holes":
        top = np.argsort(-steps, kind="stable")[:_LONGEST]
        longest = zip(steps[top].tolist(), starts[top].tolist(), ends[top].tolist(), strict=True)
        # Each hole's steps are shared out among the stretches that it covers.
        before = [np.clip((edge - starts) / (ends - starts), 0, 1) @ steps for edge in edges]
        return cls(after, int(steps.sum()), steps[:_MOST_HOLES], tuple(longest), np.array(before))

    def merge(self, later: "Holes") -> "Holes":
        return Holes(
            self.after.merge(later.after),
            self.missing + later.missing,
            np.concatenate([self.steps, later.steps])[:_MOST_HOLES],
            tuple(sorted(self.longest + later.longest, key=lambda one: -one[0])[:_LONGEST]),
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

    @property
    def in_order(self) -> bool:
        return self.backward.count <= max(1, _SHUFFLED * self.moves)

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
class _Schedule:
    kind: str
    start: float
    end: float
    step: float | None
    in_months: bool


def trace_timeline(keys: RowKeys, plan: Plan, zone: str | None) -> Timeline | None:
    if plan.clock is None:
        return None
    in_file, rows, ups, downs = Order.of_file(keys), 0, 0, 0
    for piece in in_file.neighbours():
        moves = np.diff(piece.times)[piece.together]
        rows += len(piece.rows) - bool(rows)
        ups, downs = ups + int(np.sum(moves > 0)), downs + int(np.sum(moves < 0))
    if not rows:
        return None
    order = in_file.by_time() if downs else in_file
    schedule = _find_schedule(order, plan.clock.kind, rows)
    kind, step = schedule.kind, schedule.step
    ticks_of = cache(partial(_open_hours, order, schedule))
    edges = np.linspace(schedule.start, schedule.end, STRETCHES + 1)
    holes, repeats, copies = Holes(_NONE, 0, np.empty(0, np.int64), (), 0 * edges), _NONE, []
    same_time = copied_repeats = 0
    has_breaks = thrice = False
    for piece in order.neighbours():
        times, later = piece.times, piece.rows[1:]
        gaps = np.where(piece.together, np.diff(_axis(times, schedule.in_months)), np.nan)
        repeated = gaps == 0
        copied = repeated & (piece.folded[1:] == piece.folded[:-1])
        same_time, missing = same_time + int(repeated.sum()), np.zeros(len(gaps), np.int64)
        if step:
            wide = gaps > 1.5 * step
            missing[wide] = np.round(np.minimum(gaps[wide] / step, 1e15)) - 1
            if kind != "number" and not schedule.in_months and wide.any():
                in_hours = np.minimum(missing, np.maximum(np.diff(ticks_of()(times)) - 1, 0))
                missing, has_breaks = in_hours, has_breaks or bool((in_hours < missing).any())
            if zone and kind == "datetime" and step <= 3600:
                changed = _at_clock_change(times, (missing > 0) | repeated, gaps, step, zone)
                missing[changed], repeated = 0, repeated & ~changed
        at = np.flatnonzero(missing)
        after = _marked(later[at], times[at + 1], plan)
        own = Holes.of(after, missing[at], times[at], times[at + 1], edges)
        holes = holes.merge(own)
        again = np.maximum(later, piece.rows[:-1])[repeated]
        repeats = repeats.merge(_marked(again, times[1:][repeated], plan))
        copied_repeats += int((copied & repeated).sum())
        copies.append(later[copied] if downs else later[:0])
        level = times[1:] == times[:-1]
        thrice = thrice or bool((level[1:] & level[:-1]).any())
    backward = _backward(in_file, ups >= downs, np.concatenate(copies), plan) if downs else _NONE
    # A period that was delivered twice repeats many times too, but after one jump back.
    crowded = repeats.count - copied_repeats > _CROWDED * rows and (thrice or backward.count != 1)
    return Timeline(
        kind, schedule.start, schedule.end, rows - same_time, step, schedule.in_months, has_breaks,
        crowded, holes, repeats, copied_repeats, backward, ups + downs,
    )  # fmt: skip


def _marked(rows: Ints, times: Floats, plan: Plan) -> Hits:
    few = rows if len(rows) <= EXAMPLE_ROWS else np.partition(rows, EXAMPLE_ROWS)[:EXAMPLE_ROWS]
    spread = np.bincount(stretch_of(rows, times, plan), minlength=STRETCHES)
    return Hits(len(rows), tuple((np.sort(few) + 1).tolist()), spread)


def _backward(in_file: Order, rising: bool, copies: Ints, plan: Plan) -> Hits:
    """A copy that lies out of place is one fault, and it is the copy."""
    excused = np.sort(np.concatenate([copies, copies + 1, [-1]]))
    found = _NONE
    for piece in in_file.neighbours():
        moves = np.diff(piece.times) * piece.together
        at = np.flatnonzero(moves < 0 if rising else moves > 0) + 1
        at = at[excused[np.searchsorted(excused, piece.rows[at], "right") - 1] != piece.rows[at]]
        found = found.merge(_marked(piece.rows[at], piece.times[at], plan))
    return found


def _find_schedule(order: Order, clock: str, rows: int) -> _Schedule:
    random, drawn = np.random.default_rng(SEED), []
    start, end, has_hours = np.inf, -np.inf, False
    for piece in order.neighbours():
        times = piece.times
        start, end = min(start, float(times.min())), max(end, float(times.max()))
        has_hours = has_hours or bool((times[:100] % DAY).any() or (times % DAY).any())
        at = np.flatnonzero(piece.together & (times[1:] > times[:-1]))
        if len(at) > (share := -(-len(times) * _MOST_STEPS // rows)):
            at = at[random.integers(0, len(at), share)]
        drawn.append(np.array([times[at], times[at + 1]]))
    kind = clock if clock in ("number", "time") else "datetime" if has_hours else "date"
    pairs = np.hstack(drawn)
    gaps = pairs[1] - pairs[0]
    long = kind not in ("number", "time") and len(gaps) > 0 and np.quantile(gaps, 0.05) >= 26 * DAY
    in_months = bool(long and (gaps % WEEK).any())
    gaps = np.diff(_axis(pairs, in_months), axis=0)[0]
    return _Schedule(kind, start, end, _usual_step(gaps[gaps > 0]), in_months)


def _axis(times: Floats, in_months: bool) -> Floats:
    """Months differ in length, so monthly data are measured in months."""
    if not in_months:
        return times
    return times.astype("datetime64[s]").astype("datetime64[M]").astype(np.float64)


def _usual_step(gaps: Floats) -> float | None:
    if len(gaps) < _FEWEST_STEPS:
        return None
    middle = float(np.quantile(gaps, 0.4, method="lower"))
    near = gaps[np.abs(gaps - middle) <= _JITTER * middle]
    if len(near) < _REGULAR_SHARE * len(gaps) or np.mean(gaps < middle / 2) > _JITTER:
        return None
    # A logger that is a second early or late still means every minute.
    mean = float(near.mean())
    whole = (round(mean / unit) * unit for unit in (DAY, 3600.0, 60.0, 1.0))
    return next((one for one in whole if abs(one - mean) <= 0.005 * mean), float(f"{mean:.3g}"))


def _open_hours(order: Order, schedule: _Schedule) -> Callable[[Floats], Ints]:
    """Numbers each step, counting only the times of the week, or day, that ever have a row."""
    step, span = schedule.step or 1.0, schedule.end - schedule.start
    period = WEEK if span >= 2.5 * WEEK else DAY if span >= 2.5 * DAY else 0

    def ticks_of(times: Floats) -> Ints:
        return np.round((times - schedule.start) / step).astype(np.int64)

    if not (step >= 1 and period > step and period % step == 0):
        return ticks_of
    slots = int(period / step)
    is_open, periods = np.zeros(slots, bool), set[int]()
    for piece in order.pieces():
        ticks = ticks_of(piece.times)
        is_open[ticks % slots] = True
        periods |= set(np.unique(ticks // slots)[:3].tolist()) if len(periods) < 3 else set()
    places = np.cumsum(is_open)

    def open_ticks_of(times: Floats) -> Ints:
        ticks = ticks_of(times)
        return np.asarray(ticks // slots * places[-1] + places[ticks % slots])

    # One long hole leaves a few slots unseen by chance only if it recurs in every period.
    return open_ticks_of if len(periods) >= 3 else ticks_of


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
