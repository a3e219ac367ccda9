"""The step that a table's times follow, and the times of the week at which it has rows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tabwitness.dataset.roles.time_order import Order, together
from tabwitness.scan.sample import lottery
from tabwitness.scan.spread import Piece
from tabwitness.stats.arrays import Floats, Ints, run_starts

DAY, WEEK = 86400.0, 604800.0
_SHORTEST_MONTH = 26 * DAY  # February, with a reading that is a day early or late
_FEWEST_STEPS = 4
# A schedule: this share of steps are the usual one. Random arrivals seldom get half so far
# without also landing on one another, which `Timeline.crowded` tells.
_REGULAR_SHARE = 0.6
_JITTER = 0.1
# It is judged on about this many steps.
_MOST_STEPS = 1_000_000
# One long hole leaves a few slots unseen by chance, unless it recurs in this many periods.
_FEWEST_PERIODS = 3


@dataclass(frozen=True)
class Schedule:
    kind: str
    start: float
    end: float
    step: float | None
    in_months: bool
    open_so_far: Ints | None = None  # for each slot of a week or day, those up to it with rows

    def ticks_of(self, times: Floats) -> Ints:
        """Numbers each step, counting only the times of the week, or day, that ever have a row."""
        ticks = np.round((times - self.start) / (self.step or 1.0)).astype(np.int64)
        if (places := self.open_so_far) is None:
            return ticks
        return np.asarray(ticks // len(places) * places[-1] + places[ticks % len(places)])


def find_span(order: Order, clock: str) -> tuple[str, float, float] | None:
    """The kind of the times, the first and the last. None if no row has one."""

    def ends(piece: Piece) -> tuple[float, float, bool]:
        times = piece["times"]
        has_hours = bool((times[:100] % DAY).any() or (times % DAY).any())
        return float(times.min()), float(times.max()), has_hours

    if not (found := order.pieces.map(ends).gathered()):
        return None
    starts, lasts, has_hours = zip(*found, strict=True)
    kind = clock if clock in ("number", "time") else "datetime" if any(has_hours) else "date"
    return kind, min(starts), max(lasts)


def find_schedule(order: Order, span: tuple[str, float, float], rows: int) -> Schedule:
    def draw(in_months: bool, piece: Piece) -> Floats:
        gaps = np.diff(axis_of(piece["times"], in_months))
        drawn = together(piece) & (gaps > 0)
        if rows > _MOST_STEPS:
            drawn &= lottery(piece["rows"][:-1]) < _MOST_STEPS / rows
        return gaps if drawn.all() else gaps[drawn]

    def sorted_gaps(in_months: bool) -> Floats:
        return np.sort(np.concatenate(order.neighbours.map(partial(draw, in_months)).gathered()))

    kind, gaps = span[0], sorted_gaps(False)
    long = kind not in ("number", "time") and gaps.max(initial=0) >= _SHORTEST_MONTH
    in_months = bool(long and np.quantile(gaps, 0.05) >= _SHORTEST_MONTH and (gaps % WEEK).any())
    found = Schedule(*span, _usual_step(sorted_gaps(True) if in_months else gaps), in_months)
    if found.step is None or kind == "number" or in_months:
        return found
    return replace(found, open_so_far=_open_slots(order, found, found.step))


def axis_of(times: Floats, in_months: bool) -> Floats:
    """Months differ in length, so monthly data are measured in months."""
    if not in_months:
        return times
    return times.astype("datetime64[s]").astype("datetime64[M]").astype(np.float64)


def _usual_step(gaps: Floats) -> float | None:
    """The `gaps` are in ascending order."""
    if len(gaps) < _FEWEST_STEPS:
        return None
    middle = float(gaps[int(0.4 * (len(gaps) - 1))])
    reach = _JITTER * middle
    near = gaps[gaps.searchsorted(middle - reach) : gaps.searchsorted(middle + reach, "right")]
    short = gaps.searchsorted(middle / 2) / len(gaps)
    if len(near) < _REGULAR_SHARE * len(gaps) or short > _JITTER:
        return None
    # A logger that is a second early or late still means every minute.
    mean = float(near.mean())
    whole = (round(mean / unit) * unit for unit in (DAY, 3600.0, 60.0, 1.0))
    return next((step for step in whole if abs(step - mean) <= 0.005 * mean), float(f"{mean:.3g}"))


def _open_slots(order: Order, schedule: Schedule, step: float) -> Ints | None:
    span = schedule.end - schedule.start
    period = WEEK if span >= 2.5 * WEEK else DAY if span >= 2.5 * DAY else 0
    if not (step >= 1 and period > step and period % step == 0):
        return None
    slots = int(period / step)

    def used(piece: Piece) -> tuple[Ints, Ints]:
        periods, own = np.divmod(schedule.ticks_of(piece["times"]), slots)
        earliest = np.unique(periods[run_starts(periods)])[:_FEWEST_PERIODS]
        return np.flatnonzero(np.bincount(own)), earliest

    found = order.pieces.map(used).merged(
        lambda left, right: (np.union1d(left[0], right[0]), np.union1d(left[1], right[1]))
    )
    if found is None or len(found[1]) < _FEWEST_PERIODS:
        return None
    return np.cumsum(np.bincount(found[0], minlength=slots))
