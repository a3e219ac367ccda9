"""The second pass: follow the plan over every row."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from tabwitness.scan.column_count import STRETCHES, ColumnCount, Place, count_column, without_codes
from tabwitness.scan.hashing import GAP, fold, hash_cells, place_weight
from tabwitness.scan.plan import Plan
from tabwitness.scan.typed import TypedBatch
from tabwitness.stats.arrays import Floats, Hashes, Ints, scramble
from tabwitness.stats.sketches import Distinct

# Distinct values are counted exactly up to this many, and within about 0.3% beyond.
_EXACT_DISTINCT = 131_072
# Very wide tables share this many hashes (128 MB) among their columns.
_ALL_DISTINCT = 16_000_000


@dataclass(frozen=True)
class RowKeys:
    """The few numbers kept for every row, because any row may repeat any other."""

    offset: int
    exact: Hashes
    folded: Hashes
    keys: tuple[Hashes, ...]
    times: Floats
    series: Hashes


@dataclass(frozen=True)
class Count:
    columns: list[ColumnCount]
    distinct: list[Distinct]
    fingerprints: Hashes  # equal for columns that hold the same cells in the same rows
    stretch_rows: Ints
    pieces: tuple[RowKeys, ...]

    def merge(self, other: "Count") -> "Count":
        return Count(
            [a.merge(b) for a, b in zip(self.columns, other.columns, strict=True)],
            [a.merge(b) for a, b in zip(self.distinct, other.distinct, strict=True)],
            self.fingerprints + other.fingerprints,
            self.stretch_rows + other.stretch_rows,
            self.pieces + other.pieces,
        )

    def row_keys(self) -> RowKeys:
        """All the pieces as one, in file order."""
        pieces = sorted(self.pieces, key=lambda piece: piece.offset)
        return RowKeys(
            0,
            np.concatenate([piece.exact for piece in pieces]),
            np.concatenate([piece.folded for piece in pieces]),
            tuple(map(np.concatenate, zip(*(piece.keys for piece in pieces), strict=True))),
            np.concatenate([piece.times for piece in pieces]),
            np.concatenate([piece.series for piece in pieces]),
        )


def summarize(batch: TypedBatch, plan: Plan) -> Count:
    clean = list(batch.columns)
    for column in plan.columns:
        clean[column.index] = without_codes(clean[column.index], column.missing)
    rows = np.arange(batch.offset, batch.offset + batch.rows)
    times = plan.clock.read(clean) if plan.clock else np.empty(0)
    place = Place(batch.offset, stretch_of(rows, times, plan))
    row_weights = scramble(rows.astype(np.uint64)) | np.uint64(1)
    size = min(_EXACT_DISTINCT, max(1024, _ALL_DISTINCT // len(plan.columns)))
    exact, folding = np.zeros(batch.rows, np.uint64), np.zeros(batch.rows, np.uint64)
    counts, distinct, fingerprints = [], [], []
    for column in plan.columns:
        raw, kept = batch.columns[column.index], clean[column.index]
        strays = batch.strays.get(column.index)
        counts.append(count_column(raw, kept, strays, column, place))
        hashes = written = folded = hash_cells(kept)
        distinct.append(Distinct.of(hashes[hashes != GAP] if kept.has_nulls() else hashes, size))
        if column.missing:
            written = hash_cells(raw)
        if column.fold:
            folded = hash_cells(fold(kept))
        if strays is not None:
            written = written + hash_cells(strays)
            folded = folded + hash_cells(fold(without_codes(strays, column.missing)))
        weight = place_weight(column.index)
        exact += written * weight
        if folded is not written:
            folding += (folded - written) * weight
        fingerprints.append(np.dot(written, row_weights))
    series = plan.clock.series if plan.clock else None
    keys = RowKeys(
        batch.offset,
        exact,
        exact + folding if folding.any() else exact,
        tuple(_key_hashes(clean, key) for key in plan.keys),
        times,
        np.empty(0, np.uint64) if series is None else hash_cells(clean[series]),
    )
    stretch_rows = np.bincount(place.stretch, minlength=STRETCHES)
    return Count(counts, distinct, np.array(fingerprints, np.uint64), stretch_rows, (keys,))


def _key_hashes(columns: list[pl.Series], key: tuple[int, ...]) -> Hashes:
    return reduce(np.add, (hash_cells(columns[index]) * place_weight(index) for index in key))


def stretch_of(rows: Ints, times: Floats, plan: Plan) -> Ints:
    if plan.span is None:
        return rows * STRETCHES // max(plan.rows, 1)
    start, end = plan.span
    share = np.nan_to_num((np.clip(times, start, end) - start) / (end - start))
    return np.minimum((share * STRETCHES).astype(np.int64), STRETCHES - 1)
