"""Brings a row's target, time and hashes together, from the passes that read each of them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.scan import spilled
from tabwitness.scan.spread import Piece, Spread
from tabwitness.splitting.strata import Coding
from tabwitness.stats.arrays import Floats


def coded_target(batches: Spread[pl.Series]) -> tuple[tuple[str, ...], Spread[Floats]]:
    """The classes and values that an `Outcome` has."""
    coding = batches.map(Coding.of).merged(Coding.merge) or Coding()
    return coding.classes, batches.map(coding.values)


def side_by_side(columns: Mapping[str, Spread[NDArray[Any]]], rows: int) -> Spread[Piece]:
    """Blocks of consecutive rows, which do not depend on how the batches were cut."""
    size = spilled.PIECE_ROWS
    sent = (
        column.with_offsets().through(partial(_cut, name, size)) for name, column in columns.items()
    )
    together = reduce(lambda first, second: first.followed_by(second), sent)
    return together.bucketed(-(-rows // size)).map(_block)


def _cut(
    name: str, size: int, batches: Iterator[tuple[int, NDArray[Any]]]
) -> Iterator[tuple[int, Piece]]:
    for offset, values in batches:
        for block in range(offset // size, -(-(offset + len(values)) // size)):
            yield block, {name: values[max(block * size - offset, 0) : (block + 1) * size - offset]}


def _block(pieces: Sequence[Piece]) -> Piece:
    arrays: dict[str, list[NDArray[Any]]] = {}
    for piece in pieces:
        for name, values in piece.items():
            arrays.setdefault(name, []).append(values)
    return {name: np.concatenate(values) for name, values in arrays.items()}
