"""Wrong values whose right value is plain: a moved decimal point, a sign, or a wrong century."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.checks.check import Changes
from tabwitness.dataset.dataset import DatasetColumn
from tabwitness.dataset.repairs import Cells, Empty
from tabwitness.dataset.sentinels.shapes import Shape, shape_of
from tabwitness.scan.plan import Watch
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Mask
from tabwitness.stats.distribution import Distribution

_FACTORS = np.array([-1, 1e-3, 1e-2, 1e-1, 1e1, 1e2, 1e3])
# The usual values are all but this share at either end.
_UNUSUAL = 0.005
# In a column whose usual values span a greater ratio, most numbers fit some power of ten. Rounded
# values allow a wider one, because their digits must fit too.
_NARROW, _NARROW_ROUNDED = 2.5, 5
_MOST_DECIMALS = 6
# Years that turn 2119, 3019 and 0019 into 2019, and 0085 into 1985.
_YEAR_SHIFTS = (-100, 100, -1000, 1000, 1900, 2000)


def corrections(values: Floats, rest: Distribution) -> Floats:
    """For each value, the usual one that it is a slip of, or NaN."""
    right = np.full(len(values), np.nan)
    if not len(rest):
        return right
    low, high = rest.quantile(_UNUSUAL), rest.quantile(1 - _UNUSUAL)
    # A slip keeps the digits, so the right value has no more decimals than the others.
    decimals = next(_exact_decimals(rest.values), None)
    narrow = _NARROW if decimals is None else _NARROW_ROUNDED
    if low * high <= 0 or not 1 / narrow <= high / low <= narrow:
        return right
    for factor in _FACTORS:
        moved = values * factor
        rounded = moved if decimals is None else moved.round(decimals)
        fits = (low <= moved) & (moved <= high) & np.isclose(moved, rounded, rtol=1e-12, atol=0)
        right[fits] = [float(f"{value:.15g}") for value in rounded[fits]]
    right[[shape_of(value) is Shape.STRONG for value in values]] = np.nan
    return right


def _exact_decimals(values: Floats) -> Iterator[int]:
    return (places for places in range(_MOST_DECIMALS) if (values.round(places) == values).all())


@dataclass(frozen=True)
class CorrectSlips:
    watch: Watch
    rest: Distribution

    def __call__(self, cells: Cells) -> tuple[Mask, pl.Series]:
        values = as_floats(cells.values)
        flagged, right = self.watch.among(values), np.full(len(values), np.nan)
        right[flagged] = corrections(values[flagged], self.rest)
        return ~np.isnan(right), pl.Series(right, nan_to_null=True).cast(cells.values.dtype)


@dataclass(frozen=True)
class CorrectCentury:
    watch: Watch
    rest: Distribution

    def __call__(self, cells: Cells) -> tuple[Mask, pl.Series]:
        flagged = self.watch.among_cells(cells.values)
        dates = cells.values.set(pl.Series(~flagged), None)
        right, fitting = dates, np.zeros(len(dates), int)
        for years in _YEAR_SHIFTS if flagged.any() else ():
            moved = dates.dt.offset_by(f"{years}y")
            fits = Watch(self.rest.low, self.rest.high).among_cells(moved)
            right, fitting = moved.zip_with(pl.Series(fits), right), fitting + fits
        return fitting == 1, right


def correct_or_empty(watch: Watch, column: DatasetColumn, noun: str) -> Changes:
    if column.screened.is_numeric:
        yield "sign or decimal point errors corrected", CorrectSlips(watch, column.screened.body)
    elif column.type != "time" and not column.screened.format.zone:  # a zone's rules change
        yield "centuries corrected", CorrectCentury(watch, column.screened.body)
    yield f"{noun} set to missing", Empty(watch)
