"""Totals and samples over pieces of rows, which need no process to hold all the rows."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tabwitness.scan.pieces import by_hash, coalesced, joined, take
from tabwitness.scan.spread import Piece, Spread
from tabwitness.stats.arrays import Floats, run_starts, scramble

# A quantile of this many values is off by about 0.05% of the rows.
SAMPLE_ROWS = 1_000_000


def summed(totals: Spread[Piece]) -> Piece:
    """Adds the arrays of each name. Of those named `least ...`, it keeps the minimum."""

    def merge(first: Piece, second: Piece) -> Piece:
        return {
            name: (np.minimum if name.startswith("least ") else np.add)(values, second[name])
            for name, values in first.items()
        }

    return totals.merged(merge) or {}


def per_key(pieces: Spread[Piece], rows: int, combine: np.ufunc = np.add) -> Spread[Piece]:
    """An entry for each `key`, with its number of `rows`, and its other values combined.

    Each piece is reduced before it is sent, so a very common key cannot fill a bucket.
    """

    def reduced(piece: Piece) -> Piece:
        order = np.argsort(piece["key"])
        starts = run_starts(piece["key"][order])
        ways = {"key": np.maximum, "rows": np.add}
        return {
            name: ways.get(name, combine).reduceat(values[order], starts)
            for name, values in piece.items()
        }

    def counted(run: Iterator[Piece]) -> Iterator[Piece]:
        return coalesced({**piece, "rows": np.ones(len(piece["key"]), np.int64)} for piece in run)

    sent = pieces.through(counted).map(reduced)
    return by_hash(sent, lambda piece: piece["key"], rows).map(reduced)


def sample_of(pieces: Spread[Piece], name: str) -> Floats:
    """The finite values of one array, sorted: all of them, or a sample if they are many.

    The rows' numbers alone decide which are drawn, so it is the same however they are divided.
    """

    def drawn(piece: Piece) -> Piece:
        finite = np.isfinite(piece[name])
        ranks = scramble(piece["rows"][finite].astype(np.uint64))
        return smallest({"rank": ranks, "value": piece[name][finite]})

    smallest = partial(_smallest, SAMPLE_ROWS)
    found = pieces.map(drawn).merged(lambda first, second: smallest(joined([first, second])))
    return np.sort(found["value"]) if found else np.empty(0)


def _smallest(count: int, piece: Piece) -> Piece:
    if len(piece["rank"]) <= count:
        return piece
    return take(piece, np.argpartition(piece["rank"], count)[:count])
