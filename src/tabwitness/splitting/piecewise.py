"""Counts and selections over all the rows, made a piece at a time.

NumPy's own widen their input to 8 bytes a row, or copy it, and a split cannot afford that.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabwitness.scan.spilled import Spilled, spans
from tabwitness.stats.arrays import Floats, Hashes, Ints

# Whole numbers in the narrowest type that holds them. Widen them before any arithmetic.
Narrow = NDArray[np.integer[Any]]
# These are read only by slices, so they can stay on disk.
FloatColumn = Floats | Spilled[np.float64]
HashColumn = Hashes | Spilled[np.uint64]


def tally(labels: Iterable[Narrow], count: int, most: int) -> Narrow:
    """How often each of `count` labels occurs, given that none does more than `most` times."""
    counts: Narrow = np.zeros(count, np.min_scalar_type(most))
    for piece in labels:
        np.add.at(counts, piece, counts.dtype.type(1))
    return counts


def counts_of(labels: Narrow, count: int) -> Ints:
    """`np.bincount`, for a few labels."""
    return tally([labels], count, len(labels)).astype(np.int64)


def finite_values(column: FloatColumn) -> Floats:
    """A copy, which the caller may sort in place."""
    found, filled = np.empty(len(column)), 0
    for at in spans(len(column)):
        values = column[at]
        values = values[np.isfinite(values)]
        found[filled : filled + len(values)] = values
        filled += len(values)
    return found[:filled]
