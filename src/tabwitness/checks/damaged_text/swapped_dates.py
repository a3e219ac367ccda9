"""Dates whose day and month were exchanged wherever the day is 12 or less.

A program that expects the other order misreads those dates, and only those.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.dataset.screening.view import Column
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Locator, WrongCells

# With fewer different dates of either sort, chance could arrange them so.
_FEWEST_DATES = 6
# The exchange must remove this share of the disorder, of which there must be this much.
_EXPLAINED, _FEWEST_FAULTS = 0.9, 6
# The days up to the 12th may rightly lie just outside the period of the other dates.
_MARGIN = np.timedelta64(13, "D")


@dataclass(frozen=True)
class SwappedDates(Locator):
    column: int
    reason: str

    def locate(self, batch: TypedBatch) -> Iterable[WrongCells]:
        dates = batch.columns[self.column]
        wrong = (dates.dt.day() <= 12) & (dates.dt.day() != dates.dt.month())
        rows = np.flatnonzero(wrong.fill_null(False))
        yield WrongCells(self.column, rows, _exchanged(dates.gather(rows)))


def _exchanged(dates: pl.Series) -> pl.Series:
    day, month = dates.dt.day(), dates.dt.month()
    either = day <= 12
    return dates.dt.replace(month=day.zip_with(either, month), day=month.zip_with(either, day))


def swapped_dates(column: Column) -> SwappedDates | None:
    if column.format.type not in ("date", "datetime"):
        return None
    dates = column.sampled.drop_nulls().cast(pl.Date)
    dates = dates.filter(dates.dt.year().is_between(1, 9999))
    either = (dates.dt.day() <= 12).to_numpy()
    as_is = dates.to_numpy()
    if min(len(np.unique(as_is[either])), len(np.unique(as_is[~either]))) < _FEWEST_DATES:
        return None
    exchanged = _exchanged(dates).to_numpy()
    first, last = as_is[~either].min() - _MARGIN, as_is[~either].max() + _MARGIN

    def outside(days: np.ndarray) -> int:
        return len(np.unique(days[(days < first) | (days > last)]))

    def disorder(days: np.ndarray) -> int:
        steps = np.diff(days).astype(np.int64)
        return int(min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)))

    if _splits_by_layout(column, float(either.mean())) and outside(exchanged) <= outside(as_is):
        reason = "The cells that could be read both ways are stored as dates, and the rest as text."
        return SwappedDates(column.index, reason)
    for faults, reason in (
        (disorder, "Swapping them back puts the rows in order."),
        (outside, "Swapping them back brings them into the period of the other dates."),
    ):
        before = faults(as_is)
        if before >= _FEWEST_FAULTS and faults(exchanged) <= (1 - _EXPLAINED) * before:
            return SwappedDates(column.index, reason)
    return None


def _splits_by_layout(column: Column, share_either: float) -> bool:
    """Whether the dates with a day up to 12 are just those that were rewritten year first."""
    tally = column.survey.tally.dates
    rewritten = sum(count for layout, count in tally.dates.items() if layout.startswith("%Y"))
    left = tally.day_first + tally.month_first
    if not (rewritten and left) or rewritten + left < tally.dates.total():
        return False
    is_whole = column.sampled.count() >= rewritten + left
    noise = 1e-9 if is_whole else 2 / np.sqrt(column.sampled.count())  # four standard errors
    return bool(abs(share_either - rewritten / (rewritten + left)) <= noise)
