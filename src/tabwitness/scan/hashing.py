"""Cells as 64-bit hashes, for counting distinct values, duplicate rows and duplicate columns.

They are the same in every version and on every machine, since they also draw samples.
"""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.scan.typed import physical
from tabwitness.stats.arrays import Hashes, Ints, labels_of, scramble

MISSING_HASH = np.uint64(0)
LAST_HASH = int(np.iinfo(np.uint64).max)
# So many words of text stay in the processor's cache while they are mixed.
_WORDS_AT_ONCE = 40_000
_ZERO_WIDTH = "[\u00ad\u200b\u2060\ufeff]"
_ODD_SPACE = r"\s{2,}|[^\S ]"


def hash_cells(column: pl.Series) -> Hashes:
    """Equal values hash alike, 2 and 2.0 included. Missing values hash to MISSING_HASH."""
    bits: NDArray[Any]
    if column.dtype == pl.String:
        bits = _hash_text(column)
    else:
        numbers = column.cast(pl.Int8) if column.dtype == pl.Boolean else physical(column)
        if numbers.dtype == pl.Int64 and _beyond_floats(numbers):
            whole = numbers.fill_null(0).to_numpy()
            rounded = whole.astype(np.float64)
            bits = np.where(np.abs(rounded) < 2.0**53, rounded.view(np.int64), whole)
        else:
            bits = numbers.to_numpy().astype(np.float64, copy=False) + 0.0  # -0.0 is 0.0
    hashes = scramble(bits.view(np.uint64))
    if column.has_nulls():
        hashes[column.is_null().to_numpy()] = MISSING_HASH
    return hashes


def _hash_text(text: pl.Series) -> Hashes:
    """Polars' own hash changes between versions, so this one reads the bytes eight at a time."""
    text = text.fill_null("")
    lengths = text.str.len_bytes().to_numpy().astype(np.int64)
    hashes = lengths.astype(np.uint64)
    if not lengths.any():
        return hashes
    data = joined_bytes(text) + bytes(8)
    starts, counts = np.cumsum(lengths) - lengths, (lengths + 7) >> 3
    widths = np.flatnonzero(np.bincount(counts))
    salts = scramble(np.arange(widths[-1], dtype=np.uint64))
    # Cells with the same number of words are copied out whole, as the rows of a matrix.
    for width in widths[widths > 0].tolist():
        windows = np.ndarray((len(data) - 8 * width + 1,), f"V{8 * width}", data, strides=(1,))
        alike, step = np.flatnonzero(counts == width), max(1, _WORDS_AT_ONCE // width)
        for first in range(0, len(alike), step):
            rows = alike[first : first + step]
            words = windows[starts[rows]].view("<u8").reshape(-1, width)
            words[:, -1] <<= (64 * width - 8 * lengths[rows]).view(np.uint64)
            salted = np.bitwise_xor(words.T, salts[:width, None], order="C")
            hashes[rows] += scramble(salted).sum(axis=0)
    return hashes


def joined_bytes(text: pl.Series, separator: str = "") -> bytes:
    return bytes(text.str.join(separator).cast(pl.Binary).item())


def _beyond_floats(whole: pl.Series) -> bool:
    return any(isinstance(end, int) and abs(end) >= 2**53 for end in (whole.min(), whole.max()))


@cache
def place_weight(position: int) -> np.uint64:
    """A row's hash is the sum of its cells' hashes times these, so a column can be taken out."""
    return np.uint64(scramble(np.array([position], np.uint64))[0] | np.uint64(1))


def fingerprint_weights(rows: Ints) -> Hashes:
    """A column's fingerprint is the sum of its cells' hashes times these."""
    return scramble(rows.astype(np.uint64)) | np.uint64(1)


def hash_rows(columns: Sequence[pl.Series]) -> Hashes:
    """MISSING_HASH where all the cells are missing values."""
    return row_hashes(map(hash_cells, columns))


def row_hashes(columns: Iterable[Hashes]) -> Hashes:
    return reduce(np.add, (hashes * place_weight(at) for at, hashes in enumerate(columns)))


def fold(text: pl.Series) -> pl.Series:
    """Text without differences of case, spacing, Unicode form or a closing full stop.

    A glance at all the bytes together spares most of the steps. With none to take, it is `text`.
    """
    codes = np.frombuffer(
        b" %b " % joined_bytes(text, " "), np.int8
    )  # beyond ASCII they are negative
    before_space = codes[1:] == ord(" ")
    if codes.min() < ord(" ") or (before_space & (codes[:-1] == ord(" "))).any():
        text = _normalised(text)
    elif not (
        ((codes >= ord("A")) & (codes <= ord("Z"))).any()
        or (before_space & (codes[:-1] == ord("."))).any()
    ):
        return text
    return text.str.strip_suffix(".").str.to_lowercase()


def _normalised(text: pl.Series) -> pl.Series:
    # Normalising is slow, so only the cells that may need it go through.
    unusual = (text.str.len_bytes() != text.str.len_chars()).arg_true()
    if len(unusual):
        normal = text.gather(unusual).str.normalize("NFKC").str.replace_all(_ZERO_WIDTH, "")
        text = normal if len(unusual) == len(text) else text.clone().scatter(unusual, normal)
    if text.str.contains(_ODD_SPACE).any():
        text = text.str.replace_all(_ODD_SPACE, " ")
    return text.str.strip_chars()


def hash_groups(cells: pl.Series) -> Hashes:
    """Case and spacing make no new group."""
    return hash_cells(fold(cells) if cells.dtype == pl.String else cells)


def number_groups(keys: Hashes) -> Ints:
    """A row that names no group is a group of its own."""
    labels, nameless = labels_of(keys), keys == MISSING_HASH
    labels[nameless] = labels.max() + 1 + np.arange(nameless.sum())
    return labels_of(labels)
