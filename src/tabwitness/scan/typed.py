"""A batch after its cells have been given types."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.stats.arrays import Floats, Ints

TICKS_PER_SECOND = {pl.Date: 1 / 86400, pl.Datetime: 1e6, pl.Time: 1e9}
# Polars counts a string's bytes but not the view that points at them.
_VIEW_BYTES = 16


@dataclass(frozen=True)
class TypedBatch:
    offset: int
    columns: list[pl.Series]
    strays: dict[int, pl.Series]  # by column, the text of cells that did not fit its type
    done: float
    # The source's own columns. Only a batch that was read again has them, as in `probe_again`.
    written: Sequence[pl.Series] = ()

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    @property
    def numbers(self) -> Ints:
        """Each row's place in the table, counted from 0."""
        return np.arange(self.offset, self.offset + self.rows)

    @property
    def size(self) -> int:
        return bytes_of([*self.columns, *self.strays.values()])


def bytes_of(columns: Iterable[pl.Series]) -> int:
    size = 0
    for column in columns:
        size += int(column.estimated_size())
        if isinstance(column.dtype, pl.String | pl.Struct):  # stored cells are structs of text
            size += _VIEW_BYTES * len(column)
    return size


def physical(column: pl.Series) -> pl.Series:
    """Polars plans a query even where there is nothing to do, which adds up in a wide table."""
    return column if column.dtype in (pl.Float64, pl.Int64) else column.to_physical()


def as_floats(column: pl.Series) -> Floats:
    """Numbers as they are, dates and times in seconds, and missing values as NaN."""
    if column.dtype == pl.Float64:
        return column.to_numpy()
    values: Floats = physical(column).cast(pl.Float64).to_numpy()
    per_second = TICKS_PER_SECOND.get(column.dtype.base_type())
    if per_second is None:
        return values
    return values * 86400 if per_second < 1 else values / per_second


def finite(values: Floats) -> Floats:
    usable = np.isfinite(values)
    return values if usable.all() else np.compress(usable, values)
