"""The few numbers kept for every row, because any row may repeat or follow any other.

By name: the hashes `exact`; `folded`, alike for rows that differ only in spelling; `content`, the
same without the id columns; `series` and `entities`; the `times`; the `stretch` of the table that a
row lies in; and those that `key_name` and `missing_mask_name` name.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.scan.pieces import joined, take
from tabwitness.scan.repeats import Repeats
from tabwitness.scan.spread import Piece, Spread
from tabwitness.stats.arrays import Ints

_MISSING_MASK = "missing in "


def key_name(place: int) -> str:
    """Of the hashes of one of the plan's declared keys."""
    return f"key {place}"


def missing_mask_name(index: int) -> str:
    """Of the mask of a column's missing values."""
    return f"{_MISSING_MASK}{index}"


@dataclass(frozen=True)
class RowKeys:
    """A batch holds its `span` of rows, missing values as bits, and only the planned arrays."""

    batches: Spread[Piece]
    rows: int

    def pieces(self, *names: str) -> Spread[Piece]:
        """These arrays and `rows`, in order. One not held is all MISSING_HASH, NaN or False."""
        return self.batches.through(partial(_chosen, names))

    def at(self, rows: Ints, *names: str) -> Piece:
        """For a few rows, which must be in order."""

        def own(piece: Piece) -> Piece:
            start, stop = np.searchsorted(rows, [piece["rows"][0], piece["rows"][-1] + 1])
            return take(piece, rows[start:stop] - piece["rows"][0])

        return joined(self.pieces(*names).map(own).gathered())

    def whole(self, name: str) -> NDArray[Any]:
        """In this machine's memory."""
        return np.concatenate(self.column(name).gathered())

    def column(self, name: str) -> Spread[NDArray[Any]]:
        return self.pieces(name).map(itemgetter(name))

    def repeats(self, name: str, *carried: str) -> Repeats:
        return Repeats(self.pieces("stretch", name, *carried), name, self.rows)

    def named_repeats(self, name: str) -> Repeats:
        """A row whose hash is MISSING_HASH repeats nothing."""
        named = self.pieces("stretch", name).map(
            lambda piece: take(piece, piece[name] != MISSING_HASH)
        )
        return Repeats(named, name, self.rows)

    @cached_property
    def exact(self) -> Repeats:
        return self.repeats("exact")

    @cached_property
    def folded(self) -> Repeats:
        differ = self.batches.map(lambda batch: "folded" in batch).gathered()
        return self.repeats("folded") if any(differ) else self.exact

    @cached_property
    def content(self) -> Repeats:
        return self.repeats("content")

    @cached_property
    def entities(self) -> Repeats:
        return self.named_repeats("entities")


def _chosen(names: tuple[str, ...], batches: Iterator[Piece]) -> Iterator[Piece]:
    for batch in batches:
        if len(rows := np.arange(*batch["span"])):
            yield {"rows": rows} | {name: _array(batch, name, len(rows)) for name in names}


def _array(batch: Piece, name: str, rows: int) -> NDArray[Any]:
    if name.startswith(_MISSING_MASK):
        bits = np.unpackbits(batch[name], count=rows) if name in batch else np.zeros(rows, np.uint8)
        return bits.view(np.bool_)
    if name in batch:
        return batch[name]
    if name == "folded":
        return batch["exact"]
    return np.full(rows, np.nan) if name == "times" else np.zeros(rows, np.uint64)
