"""Times as whole steps of the table's schedule, and the length of its season."""

from dataclasses import dataclass

import numpy as np

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.schedule import DAY, WEEK, axis_of
from tabwitness.errors import InputError
from tabwitness.phrasing import listing
from tabwitness.stats.arrays import Floats, Ints

_WEEKS = 52
# A step's number must fit beside its series' number in one integer.
_MOST_STEPS = 2**31


@dataclass(frozen=True)
class Steps:
    numbers: Ints  # of each time, from 0
    season: int | None  # 1 if the calendar has none, and None if there is no calendar

    @classmethod
    def of(cls, dataset: Dataset, times: Floats) -> "Steps":
        """Nights and weekends that never have a row are not counted."""
        line = dataset.timeline
        if line is None or not len(times):
            raise InputError("A forecast needs a time column, and none was found. Pass --time.")
        axis, step = axis_of(times, line.in_months), line.step
        if step is None or np.ptp(axis) > _MOST_STEPS * step:
            raise InputError(
                f"The times in {listing(dataset.time_columns)} are not regularly spaced, so a "
                "horizon cannot be counted in time steps. Aggregate the rows by day, week or "
                "month, or pass another column to --time."
            )
        if line.kind == "number":
            # The schedule's step has three digits, which would drift over a century of months.
            step = np.ptp(axis) / max(np.round(np.diff(np.unique(axis)) / step).sum(), 1) or step
        numbers = np.round((axis - axis.min()) / step).astype(np.int64)
        if line.kind == "number":  # a fraction of a unit, as in decimal years
            return cls(numbers, round(1 / step) if step < 1 and _is_whole(1 / step) else None)
        if line.in_months:
            return cls(numbers, round(12 / step) if _is_whole(12 / step) else 1)
        cycle = DAY if step < DAY else WEEK if step < WEEK else _WEEKS * WEEK
        if not _is_whole(cycle / step):
            return cls(numbers, 1)
        if not line.has_breaks or not _is_whole(WEEK / step):
            return cls(numbers, round(cycle / step))
        weeks, slots = np.divmod(numbers, round(WEEK / step))
        open_slots = np.unique(slots)
        in_a_day = len(np.unique(open_slots % max(round(DAY / step), 1)))
        daily = step < DAY and len(open_slots) % in_a_day == 0
        numbers = weeks * len(open_slots) + np.searchsorted(open_slots, slots)
        return cls(numbers, in_a_day if daily else len(open_slots))


def _is_whole(count: float) -> bool:
    return count > 0.5 and abs(count - round(count)) < 0.002 * count


def require_steps(count: int | None, option: str) -> None:
    whole = isinstance(count, int | np.integer) and not isinstance(count, bool)
    if count is not None and not (whole and 1 <= count < _MOST_STEPS):
        raise InputError(
            f"{option} is a number of time steps, so it must be a whole number of 1 or more."
        )
