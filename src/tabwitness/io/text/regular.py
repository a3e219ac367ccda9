"""The fast road for delimited text: prove that a block is regular, then let Polars read it.

Polars pads short rows silently and leaves stray quotes undefined, so it sees only proven text.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.io.slots import text_schema
from tabwitness.io.text.line_ends import LineEnds

_NEWLINE = ord("\n")
# A block is searched in pieces that stay in the processor's cache.
_PIECE_BYTES = 262_144


class Regular(NamedTuple):
    frame: pl.DataFrame
    starts: NDArray[np.intp]  # each row's line, counted from 0
    lines: int
    rest: str  # a last record whose quoted cell goes on in the next block


def read_regular(
    text: str, separator: str, quote: str | None, width: int, line_ends: LineEnds, line: int
) -> Regular | None:
    """The rows of `text` if each is blank or has `width` well-quoted cells, else None.

    `text` starts on `line` of the file.
    """
    schema = text_schema(width)
    # A header of our own, or Polars would take a block that starts with "x^" for compressed data.
    header = (separator.join(schema) + "\n").encode()
    data = header + text.encode()
    octets = np.frombuffer(data, np.uint8)
    ends = newlines = _places(octets, _NEWLINE)
    if quote is not None and quote in text:
        quotes = _places(octets, ord(quote))
        ends = newlines[np.searchsorted(quotes, newlines) % 2 == 0]
        if ends[-1] < len(data) // 2:
            return None
        octets, quotes = octets[: ends[-1] + 1], quotes[quotes < ends[-1]]
        opening, closing = quotes[0::2], quotes[1::2]
        neighbours = np.concatenate([octets[opening - 1], octets[closing + 1]])
        if not np.isin(neighbours, [ord(separator), ord(quote), _NEWLINE]).all():
            return None
        marks = _places(octets, ord(separator))
        if len(ends) < len(newlines) and width > 1:
            # A cell whose lines each look like a whole row needs a closer look.
            odd = np.diff(np.searchsorted(marks, newlines), prepend=0) != width - 1
            odd &= np.diff(newlines, prepend=0) > 1
            last = np.searchsorted(newlines, ends)
            if ((np.diff(np.cumsum(odd)[last]) == 0) & (np.diff(last) > 1)).any():
                return None
        inside = np.searchsorted(marks, closing) - np.searchsorted(marks, opening)
        separators = len(marks) - int(inside.sum())
    else:
        separators = sum(int(np.count_nonzero(hits)) for _, hits in _hits(octets, ord(separator)))
    if separators != (width - 1) * (1 + np.count_nonzero(np.diff(ends) > 1)):
        return None
    starts, whole = np.searchsorted(newlines, ends), data[: len(octets)]
    if starts[-1] >= len(starts):
        inner = np.setdiff1d(np.arange(starts[-1]), starts, assume_unique=True)
        whole = line_ends.in_bytes(whole, newlines[inner], line - 1 + inner)
    try:
        frame = pl.read_csv(whole, separator=separator, quote_char=quote, schema=schema)
    except pl.exceptions.ComputeError:  # a long row, which a short one had balanced
        return None
    if frame.height != len(ends) - 1:
        return None
    return Regular(frame, starts[:-1], int(starts[-1]), data[len(octets) :].decode())


def _hits(octets: NDArray[np.uint8], byte: int) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    for start in range(0, len(octets), _PIECE_BYTES):
        yield start, octets[start : start + _PIECE_BYTES] == byte


def _places(octets: NDArray[np.uint8], byte: int) -> NDArray[np.intp]:
    return np.concatenate([start + np.flatnonzero(hits) for start, hits in _hits(octets, byte)])
