"""Where the sign, the point and the letters lie in plain numbers, from one look at their bytes.

A pattern or a search in Polars costs as much for each cell as all of this together.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.stats.arrays import Ints, Mask

ZERO, PLUS, MINUS = b"0+-"
_POINT, _NINE = b".9"
# So many bytes of a cell are searched at once, as one 64-bit word.
_WORD = 8
# One query, since in a wide table planning it costs more than running it.
_CELL = pl.col("cell").str
_JOINED_AND_LENGTHS = (_CELL.join("").cast(pl.Binary).alias("joined"), _CELL.len_bytes().implode())


class Spelling(NamedTuple):
    """The arrays after `octets` have an entry for each cell."""

    octets: NDArray[np.uint8]  # all cells, end to end
    starts: Ints
    widths: NDArray[np.int32]
    first: NDArray[np.uint8]
    has_point: Mask
    places: NDArray[np.int32]  # characters after the point
    has_letter: Mask  # 1e6 and inf


def spelling_of(cells: pl.Series) -> Spelling:
    """Of numbers that Polars reads, none of them missing.

    >>> spelling_of(pl.Series(["7", "-1.25", "123456789.5"])).places.tolist()
    [0, 2, 1]
    """
    joined, lengths = cells.to_frame("cell").select(_JOINED_AND_LENGTHS).get_columns()
    data = joined[0] + bytes(_WORD)
    octets = np.frombuffer(data, np.uint8)
    widths = lengths[0].to_numpy().astype(np.int32)
    starts = np.zeros(len(cells), np.int64)
    starts[1:] = widths[:-1]
    np.cumsum(starts, out=starts)
    has_point, has_letter = np.zeros((2, len(cells)), bool)
    places = np.zeros_like(widths)
    if _POINT in data:
        points = _points(cells, data, starts, widths)
        has_point = points < widths
        places = (widths - points - 1) * has_point
    if octets.max() > _NINE:
        has_letter[np.searchsorted(starts, np.flatnonzero(octets > _NINE), "right") - 1] = True
    return Spelling(octets, starts, widths, octets.take(starts), has_point, places, has_letter)


def _points(
    cells: pl.Series, data: bytes, starts: Ints, widths: NDArray[np.int32]
) -> NDArray[np.int32]:
    """Each cell's point, or a place beyond its end."""
    words = np.ndarray(len(data) - _WORD + 1, "<u8", data, strides=(1,))[starts]
    hits = (words.view(np.uint8) == _POINT).view("<u8")
    # The bits below the lowest hit count the bytes before it.
    points: NDArray[np.int32] = (np.bitwise_count((hits - 1) & ~hits) >> 3).astype(np.int32)
    if (further := (points == _WORD) & (widths > _WORD)).any():
        found = cells.filter(pl.Series(further)).str.find(".", literal=True)
        points[further] = found.fill_null(int(widths.max())).to_numpy()
    return points
