"""A repair finds its cells in a batch, and gives their new values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import DatasetColumn
from tabwitness.dataset.screening.suspect import Conversion
from tabwitness.scan.plan import Watch
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Cells:
    """One column of one batch."""

    values: pl.Series
    strays: pl.Series | None
    times: Floats  # or row numbers, where the table has no time column


class Change(Protocol):
    def __call__(self, cells: Cells) -> tuple[Mask, pl.Series | None]:
        """Which cells change, and a column that holds their new values; None empties them."""


@dataclass(frozen=True)
class Repair:
    check: str
    column: str
    action: str
    basis: str  # "proven", "declared" or "accepted"
    change: Change

    @property
    def computes(self) -> bool:
        """Whether its values are new numbers, which may be fractions."""
        return isinstance(self.change, Convert | Recalibrate)


@dataclass(frozen=True)
class Empty:
    watch: Watch

    def __call__(self, cells: Cells) -> tuple[Mask, None]:
        if not self.watch.texts or cells.values.dtype == pl.String:
            return self.watch.among_cells(cells.values), None
        if cells.strays is None:
            return np.zeros(len(cells.values), bool), None
        return self.watch.among_text(cells.strays), None


@dataclass(frozen=True)
class EmptyStrays:
    keep: frozenset[str]

    def __call__(self, cells: Cells) -> tuple[Mask, None]:
        if cells.strays is None:
            return np.zeros(len(cells.values), bool), None
        return (~cells.strays.is_in(list(self.keep))).fill_null(False).to_numpy(), None


@dataclass(frozen=True)
class Respell:
    usual: Mapping[str, str]

    def __call__(self, cells: Cells) -> tuple[Mask, pl.Series]:
        changed = cells.values.is_in(list(self.usual)).fill_null(False)
        return changed.to_numpy(), cells.values.replace(dict(self.usual))


@dataclass(frozen=True)
class Convert:
    """Back to the usual unit: the cells that `watch` matches, or else all from `since` on."""

    conversion: Conversion
    decimals: int
    watch: Watch | None = None
    since: float = -np.inf
    # The change may fall among rows of one time, so these times go by which unit is nearer `level`.
    around: tuple[float, ...] = ()
    level: float = 0.0

    def __call__(self, cells: Cells) -> tuple[Mask, pl.Series]:
        values = as_floats(cells.values)
        later = (cells.times >= self.since) & np.isfinite(values)
        changed = self.watch.among(values) if self.watch else later
        converted = self.conversion.undo(values)
        nearer = np.abs(converted * values) > self.level**2  # past their geometric middle
        nearer = nearer if abs(self.conversion.scale) > 1 else ~nearer
        if self.conversion.offset:
            nearer = np.abs(converted - self.level) < np.abs(values - self.level)
        changed = np.where(np.isin(cells.times, self.around), nearer & np.isfinite(values), changed)
        return changed, pl.Series(converted.round(self.decimals))


@dataclass(frozen=True)
class Recalibrate:
    """(S - c) / a, with a and c moving in a straight line from one window's middle to the next."""

    middles: Floats
    slopes: Floats
    intercepts: Floats
    decimals: int

    def __call__(self, cells: Cells) -> tuple[Mask, pl.Series]:
        slope, intercept = (
            np.interp(cells.times, self.middles, fitted)
            for fitted in (self.slopes, self.intercepts)
        )
        corrected = (as_floats(cells.values) - intercept) / slope
        return np.isfinite(corrected), pl.Series(corrected.round(self.decimals))


@dataclass(frozen=True)
class Removal:
    check: str
    reason: str
    basis: str
    rows: Ints  # ascending, counted from 0
    originals: Ints | None = None  # the row that each repeats, if that is why it goes


def decimals_for(column: DatasetColumn, scale: float = 1) -> int:
    """Two more than the cells had, so that converting loses nothing that was measured."""
    step = column.screened.body.step / max(scale, 1)
    return int(np.clip(2 - math.floor(math.log10(step)), 0, 12))
