"""Cells as 64-bit hashes, for counting distinct values, copies and twin columns.

Text is hashed by Polars, whose hashes change between versions, so none is ever stored.
"""

import numpy as np
import polars as pl

from tabwitness.stats.arrays import Hashes, scramble

GAP = np.uint64(0)
_ZERO_WIDTH = "[\u00ad\u200b\u2060\ufeff]"


def hash_cells(column: pl.Series) -> Hashes:
    """Equal values hash alike, 2 and 2.0 included. Gaps hash to GAP."""
    if column.dtype == pl.String:
        bits = column.hash().to_numpy()
    else:
        numbers = column.cast(pl.Int8) if column.dtype == pl.Boolean else column.to_physical()
        if numbers.dtype == pl.Int64 and _beyond_floats(numbers):
            whole = numbers.fill_null(0).to_numpy()
            rounded = whole.astype(np.float64)
            bits = np.where(np.abs(rounded) < 2.0**53, rounded.view(np.int64), whole).view(
                np.uint64
            )
        else:
            bits = (numbers.to_numpy().astype(np.float64, copy=False) + 0.0).view(
                np.uint64
            )  # -0.0 is 0.0
    hashes = scramble(bits)
    if column.has_nulls():
        hashes[column.is_null().to_numpy()] = GAP
    return hashes


def _beyond_floats(whole: pl.Series) -> bool:
    return any(isinstance(end, int) and abs(end) >= 2**53 for end in (whole.min(), whole.max()))


def place_weight(position: int) -> np.uint64:
    """A row's hash is the sum of its cells' hashes times these, so a column can be taken out."""
    return np.uint64(scramble(np.array([position], np.uint64))[0] | np.uint64(1))


def fold(text: pl.Series) -> pl.Series:
    """Text without differences of case, spacing, Unicode form or a closing full stop."""
    if text.str.contains(r"[^!-~ ]|  ").any():
        text = text.str.normalize("NFKC").str.replace_all(_ZERO_WIDTH, "")
        text = text.str.replace_all(r"\s+", " ")
    return text.str.strip_chars().str.strip_suffix(".").str.to_lowercase()
