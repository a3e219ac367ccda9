"""The rows of a user's frame that a finding is about."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.frames import open_frame
from tabwitness.io.stored import as_text
from tabwitness.phrasing import counted
from tabwitness.scan.plan import Watch
from tabwitness.stats.arrays import Ints


def take_flagged(
    frame: Any, examples: Sequence[int], count: int, column: str | None, watch: Watch | None
) -> Any:
    """All `count` rows if `watch` finds that many in `column`, and otherwise the `examples`."""
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if not hasattr(frame, "shape"):
        raise InputError("Pass the pandas, Polars or Arrow table, or a Dataset's .frame.")
    rows = _watched(frame, column, watch) if column and watch else None
    if rows is None or len(rows) != count:
        if not examples:
            raise InputError("This finding is not about particular rows. See its .columns instead.")
        if max(examples) > len(frame):
            raise InputError(
                f"The finding names row {max(examples):,}, and this table has "
                f"{counted(len(frame), 'row')}. Pass the table that it was found in."
            )
        rows = np.array(examples) - 1
        if count > len(rows):
            kept = counted(len(rows), "example row")
            warnings.warn(
                f"This finding has a count of {count:,}, but stores only {kept}. An audit's .cells "
                "lists every flagged cell.",
                stacklevel=3,
            )
    return frame[rows] if isinstance(frame, pl.DataFrame) else frame.take(rows)


def _watched(frame: Any, column: str, watch: Watch) -> Ints | None:
    source = open_frame(frame)
    if column not in source.names or not len(frame):
        return None
    at = source.names.index(column)
    cells = pl.concat(batch.frame.to_series(at) for batch in source.batches())
    if not (cells.dtype.is_numeric() or cells.dtype.is_temporal()):
        cells = as_text(cells)
        if not watch.texts:  # numbers that are held as text
            cells = cells.str.strip_chars().cast(pl.Float64, strict=False)
    return np.flatnonzero(watch.among_cells(cells))
