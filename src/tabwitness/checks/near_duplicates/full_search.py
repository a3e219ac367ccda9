"""Near duplicates in all the rows, for the commands that must miss none.

In a sample, a copy seldom meets its original. So one pass, which runs where the rows lie, looks for
any sign of each kind. Only if there is one do the rows' hashes or measures come to this machine.
"""

from collections.abc import Collection, Mapping
from functools import partial, reduce
from itertools import combinations
from operator import itemgetter
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.checks.context import AuditContext
from tabwitness.checks.duplicate_rows.chance import FEWEST, hashes_by_name
from tabwitness.checks.near_duplicates.noisy import NoiseSearch, is_filled
from tabwitness.checks.near_duplicates.one_cell import OneCellSearch
from tabwitness.checks.near_duplicates.sample_search import (
    ONE_CELL_REASON,
    NearDuplicates,
    Searches,
)
from tabwitness.dataset.dataset import DatasetColumn
from tabwitness.scan.pieces import by_hash, take
from tabwitness.scan.spread import Piece, Spread
from tabwitness.stats.arrays import (
    Floats,
    Ints,
    equal_pairs,
    first_places,
    repeats_in,
    scramble,
    stable_order,
)

# A grid this coarse, in standard deviations and over this many measures, keeps most duplicates in
# their original's cell. Its walls are shifted off the middle, where values often pile up.
_CELL, _SHIFT, _GRID_MEASURES = 0.5, 0.37, 6
# No search takes a wider distance for a duplicate, or for part of the void around the duplicates.
_WIDEST = 0.3


def find_all_near_duplicates(context: AuditContext) -> list[NearDuplicates]:
    """As `case.near_duplicates`, but from the whole table instead of its sample."""
    if context.count.study.whole:
        return context.near_duplicates
    searches, found = Searches(context), {near.kind: near for near in context.near_duplicates}
    noise, one_cell = searches.noise, searches.one_cell
    if one_cell and not one_cell.searchable(context.rows):
        one_cell = None
    if not noise and not one_cell:
        return context.near_duplicates
    sketch = partial(_sketch, noise, one_cell, searches.content)
    sketches = context.over_cells(sketch).kept()
    if noise and "noise" not in found and not _shows_noise(noise, sketches, context.rows):
        noise = None
    if one_cell and not _shows_one_cell(sketches, context.rows):
        one_cell = None
    if noise or one_cell:
        distinct = first_places(context.row_keys.whole(searches.key))
        if noise and (close := _noisy_pairs(context, noise, distinct)):
            found["noise"] = NearDuplicates.of("noise", *close, True)
        if one_cell and (pairs := _one_cell_pairs(context, one_cell, distinct)) is not None:
            found["cell"] = NearDuplicates.of("cell", pairs, ONE_CELL_REASON, True)
    return list(found.values())


def _sketch(
    noise: NoiseSearch | None,
    one_cell: OneCellSearch | None,
    content: list[DatasetColumn],
    batch: tuple[int, Mapping[str, pl.Series]],
) -> Piece:
    offset, cells = batch
    rows = len(next(iter(cells.values())))
    hashes = hashes_by_name(content, cells) if one_cell else None
    piece: dict[str, NDArray[Any]] = {"span": np.array([offset, offset + rows])}
    if one_cell:
        thirds = one_cell.thirds(one_cell.hashes(cells, hashes))
        piece |= {f"third {at}": third for at, third in enumerate(thirds)}
    if noise:
        points, cell = noise.locate(cells, hashes)
        for at, measure in enumerate(points.T[:_GRID_MEASURES]):
            square = np.floor(measure / _CELL + _SHIFT).astype(np.int64)
            cell = scramble(cell + square.view(np.uint64))
            piece[f"measure {at}"] = measure.astype(np.float32)
        piece |= {"cell": cell, "sum": points.sum(axis=1), "filled": is_filled(points)}
    return piece


def _shows_one_cell(sketches: Spread[Piece], rows: int) -> bool:
    """Whether a few rows agree in two thirds of their columns, and not in the rest."""

    def equal_in(thirds: Collection[int]) -> int:
        def keys(piece: Piece) -> Piece:
            key = reduce(np.add, (piece[f"third {at}"] for at in thirds))
            return {"rows": np.arange(*piece["span"]), "key": key}

        buckets = by_hash(sketches.map(keys), itemgetter("key"), rows)
        return sum(buckets.map(lambda bucket: equal_pairs(bucket["key"])).gathered())

    pairs = [equal_in(two) for two in combinations(range(3), 2)]
    return sum(pairs) >= FEWEST and sum(pairs) - len(pairs) * equal_in(range(3)) >= FEWEST


def _shows_noise(noise: NoiseSearch, sketches: Spread[Piece], rows: int) -> bool:
    """Whether rows that follow one another in a cell of the grid form a clump."""
    names = [f"measure {at}" for at in range(min(len(noise.scales), _GRID_MEASURES))]

    def chosen(piece: Piece) -> Piece:
        own = {name: piece[name] for name in ("cell", "sum", *names)}
        own["rows"], filled = np.arange(*piece["span"]), piece["filled"]
        return own if filled.all() else take(own, filled)

    def distances(bucket: Piece) -> Floats:
        cells, sums = bucket["cell"], bucket["sum"]
        shares_a_cell = np.zeros(len(cells), bool)
        shares_a_cell[np.concatenate(repeats_in(cells))] = True
        order = np.flatnonzero(shares_a_cell)
        for key in (sums, cells):
            order = order[stable_order(key[order])]
        earlier, later = order[:-1], order[1:]
        paired = (cells[earlier] == cells[later]) & (sums[earlier] != sums[later])
        earlier, later = earlier[paired], later[paired]
        steps = [bucket[name][earlier] - bucket[name][later] for name in names]
        found = np.sqrt(np.square(steps).mean(axis=0))
        return np.asarray(found[found <= _WIDEST])

    buckets = by_hash(sketches.map(chosen), itemgetter("cell"), rows)
    found = np.concatenate([np.empty(0, np.float32), *buckets.map(distances).gathered()])
    return noise.clump(found, rows) is not None


def _noisy_pairs(
    context: AuditContext, noise: NoiseSearch, distinct: Ints
) -> tuple[Ints, str] | None:
    points, labels = np.empty((context.rows, len(noise.scales))), np.empty(context.rows, np.uint64)
    for offset, own in context.over_cells(lambda batch: (batch[0], noise.locate(batch[1]))):
        rows = slice(offset, offset + len(own[1]))
        points[rows], labels[rows] = own
    points, labels = points[distinct], labels[distinct]
    return noise.pairs(points, labels, distinct)


def _one_cell_pairs(context: AuditContext, one_cell: OneCellSearch, distinct: Ints) -> Ints | None:
    """The cells' hashes wait on disk, so that few columns' are in memory at a time."""
    batches = context.over_cells(lambda batch: (batch[0], one_cell.hashes(batch[1])))
    with TemporaryFile() as file:
        hashes = np.memmap(file, np.uint64, "w+", shape=(len(one_cell.pools), context.rows))
        for offset, own in batches:
            hashes[:, offset : offset + own.shape[1]] = own
        return one_cell.pairs(hashes, distinct)
