"""How a column's cells become numbers and back, and whether it may be filled."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tabwitness.imputation.grid import UNUSABLE
from tabwitness.models.encoder import decode_levels, level_codes
from tabwitness.stats.arrays import LARGEST, Floats

# With this missing rate, most of the column would be our invention.
SPARSE = 0.8
# Follows the missing rate, in the reason why such a column is left.
TOO_SPARSE = (
    "missing in the training rows, which is too much to impute reliably. Drop it, or pass "
    "--fill-sparse to impute it anyway."
)
# scikit-learn's trees take no more than 255.
MOST_LEVELS = 250
# Where the levels that repeat cover less than half the cells, these are names or free text.
_COVERAGE, _FEW_LEVELS = 0.5, 10


@dataclass(frozen=True)
class Column:
    name: str
    levels: tuple[Any, ...] = ()  # commonest first; none for numbers
    whole: bool = False
    informs: bool = True  # other columns may be filled from it
    left: str | None = None  # why it is not filled
    flagged: bool = False  # the reason deserves a warning

    def encode(self, cells: pl.Series) -> Floats:
        """NaN for missing values, and UNUSABLE for values that were not seen in training."""
        if self.levels and isinstance(self.levels[0], str):
            return level_codes(cells.cast(pl.String), self.levels, UNUSABLE)
        values = cells.cast(pl.Float64, strict=False).fill_nan(None)
        if self.levels:
            return level_codes(values, [float(level) for level in self.levels], UNUSABLE)
        return np.where(np.abs(values.to_numpy()) > LARGEST, UNUSABLE, values.to_numpy())

    def decode(self, values: Floats) -> pl.Series:
        """NaN becomes a missing value."""
        if self.levels:
            return decode_levels(values, self.levels)
        numbers = pl.Series(values, nan_to_null=True)
        return numbers.cast(pl.Int64, strict=False) if self.whole else numbers


def levels_of(counts: Counter[Any]) -> tuple[Any, ...]:
    """None at all for names and free text."""
    levels = sorted(counts, key=lambda level: (-counts[level], level))[:MOST_LEVELS]
    repeated = sum(counts[level] for level in levels if counts[level] > 1)
    free = len(counts) > _FEW_LEVELS and repeated < _COVERAGE * counts.total()
    return () if free else tuple(levels)
