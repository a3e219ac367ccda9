"""The table's clock: its span and step, and where it skips, repeats or runs backwards."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from tabwitness.phrasing import counted, duration, number
from tabwitness.provenance.declaring import zone_of
from tabwitness.scan.plan import Clock
from tabwitness.scan.row_keys import RowKeys
from tabwitness.stats.arrays import Floats, Ints, Mask, run_lengths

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


@dataclass(frozen=True)
class Timeline:
    """Arrays describe neighbours in time within a series. Rows are counted from 0."""

    kind: str  # "date", "datetime", "time" or "number"
    start: float
    end: float
    times: int  # distinct, within each series
    step: float | None  # in seconds, or in months; None if the times follow no schedule
    in_months: bool
    has_breaks: bool  # nights or weekends are always absent, and are not holes
    crowded: bool  # many rows to a time: events, and not one reading a step
    hole_rows: Ints  # the row after each hole
    hole_starts: Floats
    hole_ends: Floats
    hole_steps: Ints
    repeat_rows: Ints
    copied_repeats: int  # repeats whose whole row is a copy
    backward_rows: Ints  # rows that go against the file's direction
    moves: int

    @property
    def in_order(self) -> bool:
        return len(self.backward_rows) <= max(1, _SHUFFLED * self.moves)

    @property
    def cadence(self) -> str:
        if self.step is None:
            return "at irregular times"
        if self.kind == "number":
            return f"in steps of {number(self.step)}"
        if self.in_months:
            return _NAMED_MONTHS.get(self.step, f"every {counted(int(self.step), 'month')}")
        return _NAMED_STEPS.get(self.step, f"every {duration(self.step).removeprefix('1 ')}")


def trace_timeline(keys: RowKeys, clock: Clock, zone: str | None) -> Timeline | None:
    rows = np.flatnonzero(np.isfinite(keys.times))
    if not len(rows):
        return None
    series = np.zeros(len(keys.times), np.uint64) if clock.series is None else keys.series
    if clock.series is not None:
        rows = rows[np.argsort(series[rows], kind="stable")]
    together = series[rows[1:]] == series[rows[:-1]]
    direction = np.sign(np.diff(keys.times[rows])) * together
    backward = rows[1:][direction == (-1 if direction.sum() >= 0 else 1)]
    if (direction < 0).any():
        rows = rows[np.lexsort((keys.folded[rows], keys.times[rows], series[rows]))]
    times = keys.times[rows]
    kind = _kind(clock, times)
    axis, in_months = _axis(times, together, kind)
    gaps = np.where(together, np.diff(axis), np.nan)
    repeated = gaps == 0
    copied = repeated & (keys.folded[rows[1:]] == keys.folded[rows[:-1]])
    # A copy that lies out of place is one fault, and it is the copy.
    backward = np.setdiff1d(backward, np.concatenate([rows[1:][copied], rows[1:][copied] + 1]))
    step = _usual_step(gaps[gaps > 0])
    missing, has_breaks = np.zeros(len(gaps), np.int64), False
    if step:
        missing = np.where(
            gaps > 1.5 * step, np.round(np.minimum(gaps / step, 1e15)) - 1, 0
        ).astype(np.int64)
        if kind != "number" and not in_months and missing.any():
            in_hours = np.minimum(missing, _missing_in_open_hours(times, step))
            missing, has_breaks = in_hours, bool((in_hours < missing).any())
        if zone and kind == "datetime" and step <= 3600:
            changed = _at_clock_change(times, (missing > 0) | repeated, gaps, step, zone)
            missing[changed], repeated = 0, repeated & ~changed
    holes = np.flatnonzero(missing > 0)
    return Timeline(
        kind,
        float(times.min()),
        float(times.max()),
        len(rows) - int((gaps == 0).sum()),
        step,
        in_months,
        has_breaks,
        # A period that was delivered twice repeats many times too, but after one jump back.
        crowded=int((repeated & ~copied).sum()) > _CROWDED * len(rows)
        and not (len(backward) == 1 and run_lengths(times).max() == 2),
        hole_rows=rows[holes + 1],
        hole_starts=times[holes],
        hole_ends=times[holes + 1],
        hole_steps=missing[holes],
        repeat_rows=np.sort(np.maximum(rows[1:], rows[:-1])[repeated]),
        copied_repeats=int((copied & repeated).sum()),
        backward_rows=backward,
        moves=int(np.count_nonzero(direction)),
    )


def _kind(clock: Clock, times: Floats) -> str:
    if clock.kind in ("number", "time"):
        return clock.kind
    return "datetime" if (times[:100] % DAY).any() or (times % DAY).any() else "date"


def _axis(times: Floats, together: Mask, kind: str) -> tuple[Floats, bool]:
    """Months differ in length, so monthly data are measured in months."""
    gaps = np.diff(times)[together]
    gaps = gaps[gaps > 0]
    if kind in ("number", "time") or not len(gaps) or np.quantile(gaps, 0.05) < 26 * DAY:
        return times, False
    if not (gaps % WEEK).any():
        return times, False
    months = times.astype("datetime64[s]").astype("datetime64[M]").astype(np.float64)
    return months, True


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


def _missing_in_open_hours(times: Floats, step: float) -> Ints:
    """Missing steps, counting only the times of the week, or day, that ever have a row."""
    span = times.max() - times.min()
    period = WEEK if span >= 2.5 * WEEK else DAY if span >= 2.5 * DAY else 0
    ticks = np.round((times - times.min()) / step).astype(np.int64)
    if step >= 1 and period > step and period % step == 0:
        slots = int(period / step)
        is_open = np.bincount(ticks % slots, minlength=slots) > 0
        # One long hole leaves a few slots unseen by chance only if it recurs in every period.
        periods = len(np.unique(ticks // slots))
        if periods >= 3:
            ticks = ticks // slots * int(is_open.sum()) + np.cumsum(is_open)[ticks % slots]
    missing: Ints = np.maximum(np.diff(ticks) - 1, 0)
    return missing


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
