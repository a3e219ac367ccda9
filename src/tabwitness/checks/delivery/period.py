"""The period that a delivery covers, counted in hours, days or months."""

from datetime import datetime
from typing import Literal, cast, get_args

import numpy as np

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.schedule import DAY
from tabwitness.passports.deliveries import ClockKind, Period
from tabwitness.scan.plan import Clock
from tabwitness.stats.arrays import Floats, Ints

Unit = Literal["hour", "day", "month"]

# Variation within a delivery is measured between this many periods of it.
SLICES = 6
_CODES: dict[Unit, Literal["h", "D", "M"]] = {"hour": "h", "day": "D", "month": "M"}
_HOUR = 3600
# The years 1000 to 9000, in seconds. What lies beyond is a code.
_EARLIEST, _LATEST = -3.06e10, 2.2e11
# A delivery of fewer days is counted in hours, if it has them.
_FEWEST_DAYS = 3
# At most this share of the rows, at either end, can come from another period.
_STRAYS = 0.01
# At the ends, a unit with less than this share of the usual rows holds only early or late arrivals.
_THIN = 0.1
# A weekday is closed if it came this often and never had a row.
_TELLING_WEEKS = 2
_FEWEST_PARTS = {"date+time": 2, "date+hour": 2, "parts": 2}


def tick_of(moment: datetime, unit: Unit) -> int:
    """Whole units since 1970."""
    return int(np.datetime64(moment, _CODES[unit]).astype(np.int64))


def moment_of(tick: int, unit: Unit) -> datetime:
    return cast(datetime, np.datetime64(int(tick), _CODES[unit]).astype("datetime64[s]").item())


def open_between(first: Ints | int, stop: Ints | int, closed: str) -> Ints:
    """The units from `first` up to but not including `stop`, without the closed weekdays."""
    if not closed:
        return np.asarray(np.subtract(stop, first))
    days = (np.asarray(end).astype("datetime64[D]") for end in (first, stop))
    week = [str(weekday) not in closed for weekday in range(1, 8)]
    return np.asarray(np.busday_count(next(days), next(days), weekmask=week))


def clock_of(dataset: Dataset, usual: Period | None) -> Clock | None:
    """The good deliveries' clock if the table still has it, since a fault can hide a clock."""
    own = dataset.screening.plan.clock
    if usual and dataset.passport.time in (None, *usual.columns):
        columns = [
            dataset.by_name[name].screened for name in usual.columns if name in dataset.by_name
        ]
        readable = sum(column.is_numeric or column.is_temporal for column in columns)
        if readable == len(usual.columns) >= _FEWEST_PARTS.get(usual.clock, 1):
            return Clock(tuple(column.index for column in columns), usual.clock)
    if own:
        return own if own.kind in get_args(ClockKind) else None
    # One day's delivery has one date, which is too few for the table's own clock.
    for column in dataset.columns:
        if column.type in ("date", "datetime") and column.distinct.count == 1:
            return Clock((column.screened.index,), "stamp")
    return None


def rows_by_hour(dataset: Dataset, clock: Clock) -> tuple[Ints, Ints]:
    """Each hour since 1970 that has rows, and how many, over the whole table."""
    own = dataset.screening.plan.clock
    if own and (own.columns, own.kind) == (clock.columns, clock.kind):
        times = dataset.row_keys.pieces("times").map(lambda piece: piece["times"])
    else:
        times = dataset.typed_batches().map(lambda batch: clock.read(batch.columns))
    return times.map(_count_hours).merged(_merge_counts) or _count_hours(np.empty(0))


def _count_hours(times: Floats) -> tuple[Ints, Ints]:
    known = times[(times > _EARLIEST) & (times < _LATEST)]
    hours, counts = np.unique(np.floor(known / _HOUR).astype(np.int64), return_counts=True)
    return hours, counts


def _merge_counts(first: tuple[Ints, Ints], second: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    return _summed(np.append(first[0], second[0]), np.append(first[1], second[1]))


def _summed(ticks: Ints, counts: Ints) -> tuple[Ints, Ints]:
    distinct, where = np.unique(ticks, return_inverse=True)
    return distinct, np.bincount(where, counts).astype(np.int64)


def trace_period(
    dataset: Dataset, clock: Clock, usual: Period | None
) -> tuple[Period | None, Ints]:
    """The period, in the unit of the usual one, and its units that have rows."""
    hours, counts = rows_by_hour(dataset, clock)
    if not len(hours):
        return None, hours
    unit = usual.unit if usual else _unit_of(hours)
    ticks = hours.astype("datetime64[h]").astype(f"datetime64[{_CODES[unit]}]").astype(np.int64)
    ticks, counts = _without_strays(*_summed(ticks, counts))
    closed = _closed_weekdays(ticks) if unit == "day" else ""
    slices = np.array_split(counts, min(SLICES, len(counts)))
    period = Period(
        columns=[dataset.name_at(index) for index in clock.columns],
        clock=cast(ClockKind, clock.kind),
        unit=unit,
        start=moment_of(ticks[0], unit),
        end=moment_of(ticks[-1], unit),
        filled=len(ticks),
        longest_hole=int(open_between(ticks[:-1] + 1, ticks[1:], closed).max(initial=0)),
        closed=closed,
        swing=round(float(np.std(np.log([part.mean() for part in slices]))), 3),
        ordered=bool(dataset.timeline and dataset.timeline.in_order),
    )
    return period, ticks


def _unit_of(hours: Ints) -> Unit:
    days = np.unique(hours * _HOUR // int(DAY))
    if len(days) < _FEWEST_DAYS and len(hours) > len(days):
        return "hour"
    months = np.unique(days.astype("datetime64[D]").astype("datetime64[M]"))
    return "month" if len(months) == len(days) > 1 else "day"


def _without_strays(ticks: Ints, counts: Ints) -> tuple[Ints, Ints]:
    low, high = np.searchsorted(np.cumsum(counts) / counts.sum(), [_STRAYS, 1 - _STRAYS])
    reach = (ticks[high] - ticks[low]) / 4 + 1
    solid = (ticks >= ticks[low] - reach) & (ticks <= ticks[high] + reach)
    solid &= counts >= _THIN * np.median(counts[low : high + 1])
    solid[low : high + 1] = True
    first, last = np.flatnonzero(solid)[[0, -1]]
    return ticks[first : last + 1], counts[first : last + 1]


def _closed_weekdays(days: Ints) -> str:
    if days[-1] - days[0] + 1 < 7 * _TELLING_WEEKS:
        return ""
    seen = set(((days + 3) % 7 + 1).tolist())  # 1970 began on a Thursday
    return "".join(str(weekday) for weekday in range(1, 8) if weekday not in seen)
