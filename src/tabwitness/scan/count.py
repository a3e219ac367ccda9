"""The second pass: follow the plan over every row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.io.merging import merged
from tabwitness.io.slots import slot
from tabwitness.scan import sample
from tabwitness.scan.column_count import STRETCHES, ColumnCount, Place, count_column, without_codes
from tabwitness.scan.hashing import (
    MISSING_HASH,
    fingerprint_weights,
    fold,
    hash_cells,
    hash_rows,
    place_weight,
)
from tabwitness.scan.plan import Plan, Probe
from tabwitness.scan.row_keys import key_name, missing_mask_name
from tabwitness.scan.sample import Sample, lottery
from tabwitness.scan.spread import Piece
from tabwitness.scan.typed import TypedBatch
from tabwitness.stats.arrays import Floats, Hashes, Ints
from tabwitness.stats.sketches import Distinct

# Distinct values are counted exactly up to this many, and within about 0.3% beyond.
_EXACT_DISTINCT = 131_072
# Very wide tables share this many hashes (128 MB) among their columns.
_ALL_DISTINCT = 16_000_000
_EXHIBITS = 200


@dataclass(frozen=True)
class Count:
    columns: list[ColumnCount]
    distinct: list[Distinct]
    fingerprints: Hashes  # equal for columns that hold the same cells in the same rows
    stretch_rows: Ints
    # These three hold the cells with their codes still in.
    study: Sample  # for models
    opening: Sample  # the first rows, unbroken
    exhibits: Sample
    probed: list[Any]  # the summary of each of the plan's probes

    def merge(self, other: "Count") -> "Count":
        columns = [a.merge(b) for a, b in zip(self.columns, other.columns, strict=True)]
        distinct = [a.merge(b) for a, b in zip(self.distinct, other.distinct, strict=True)]
        probed = merge_probed(self.probed, other.probed)
        return merged(self, other, columns=columns, distinct=distinct, probed=probed)


def clean_columns(columns: list[pl.Series], plan: Plan) -> list[pl.Series]:
    """All the source's columns, with proven and declared codes turned into missing values."""
    clean = list(columns)
    for column in plan.columns:
        clean[column.index] = without_codes(clean[column.index], column.missing)
    return clean


def summarize(batch: TypedBatch, plan: Plan) -> tuple[Count, Piece]:
    """The batch's summary, and its part of the `RowKeys`."""
    clean, rows = clean_columns(batch.columns, plan), batch.numbers
    times = plan.clock.read(clean) if plan.clock else np.empty(0)
    place = Place(batch.offset, stretch_of(rows, times, plan))
    row_weights = fingerprint_weights(rows)
    size = min(_EXACT_DISTINCT, max(1024, _ALL_DISTINCT // len(plan.columns)))
    exact, folding, ids = (np.zeros(batch.rows, np.uint64) for _ in range(3))
    counts, distinct, fingerprints = [], [], []
    keys: dict[str, NDArray[Any]] = {
        "span": np.array([batch.offset, batch.offset + batch.rows]),
        "stretch": place.stretch.astype(np.uint8),
    }
    for column in plan.columns:
        raw, kept = batch.columns[column.index], clean[column.index]
        strays = batch.strays.get(column.index)
        counts.append(count_column(raw, kept, strays, column, place))
        hashes = written = folded = hash_cells(kept)
        if kept.has_nulls():
            keys[missing_mask_name(column.index)] = np.packbits(hashes == MISSING_HASH)
            hashes = np.compress(hashes != MISSING_HASH, hashes)
        distinct.append(Distinct.of(hashes[:0] if plan.brief else hashes, size))
        if column.missing:
            written = hash_cells(raw)
        if column.fold and (respelt := fold(kept)) is not kept:
            folded = hash_cells(respelt)
        if strays is not None:
            written = written + hash_cells(strays)
            folded = folded + hash_cells(fold(without_codes(strays, column.missing)))
        weight = place_weight(column.index)
        exact += written * weight
        if folded is not written:
            folding += (folded - written) * weight
        if column.index in plan.ids:
            ids += folded * weight
        fingerprints.append(np.dot(written, row_weights))
    keys["exact"] = exact
    if folding.any():
        keys["folded"] = exact + folding
    if plan.ids:
        keys["content"] = exact + folding - ids
    for at, key in enumerate(plan.keys):
        keys[key_name(at)] = hash_rows([clean[index] for index in key])
    if plan.clock:
        keys["times"] = times
    if plan.clock and plan.clock.series is not None:
        keys["series"] = hash_cells(clean[plan.clock.series])
    if plan.entity:
        keys["entities"] = plan.entity.hashes(clean)
    first = np.flatnonzero(rows < sample.SAMPLE_ROWS)
    wanted = np.zeros(batch.rows, bool)
    for index, watch in plan.exhibits:
        wanted |= watch.among_cells(clean[index])
    count = Count(
        counts,
        distinct,
        np.array(fingerprints, np.uint64),
        np.bincount(place.stretch, minlength=STRETCHES),
        _draw_study(batch, keys, plan),
        _earliest(batch, first, sample.SAMPLE_ROWS),
        _earliest(batch, np.flatnonzero(wanted)[:_EXHIBITS], _EXHIBITS),
        run_probes(replace(batch, columns=clean), plan.probes),
    )
    return count, keys


def run_probes(batch: TypedBatch, probes: Sequence[Probe]) -> list[Any]:
    with np.errstate(all="ignore"):
        return [probe.summarize(batch) for probe in probes]


def merge_probed(first: list[Any], second: list[Any]) -> list[Any]:
    return [a.merge(b) for a, b in zip(first, second, strict=True)]


def _earliest(batch: TypedBatch, chosen: Ints, size: int) -> Sample:
    rows = chosen + batch.offset
    return Sample.of(rows, rows.astype(np.float64), _rows_of(batch, chosen), size)


def _rows_of(batch: TypedBatch, chosen: Ints) -> list[pl.Series]:
    """One frame is gathered far faster than each of its columns."""
    if len(chosen) == batch.rows:
        return batch.columns
    frame = pl.DataFrame({slot(at): column for at, column in enumerate(batch.columns)})
    return (frame[chosen] if len(chosen) else frame.clear()).get_columns()


def _draw_study(batch: TypedBatch, keys: Piece, plan: Plan) -> Sample:
    tickets = batch.numbers.astype(np.uint64)
    if plan.draw_by == "entity":
        tickets = np.where(keys["entities"] == MISSING_HASH, tickets, keys["entities"])
    elif plan.draw_by == "content":
        tickets = keys["content"] if plan.ids else keys.get("folded", keys["exact"])
    boost = np.ones(batch.rows)
    for index, watch, factor in plan.boosts:
        boost[watch.among_cells(batch.columns[index])] = factor
    # Rows with no chance of making the final sample are left behind at once.
    priority = lottery(tickets)
    likely = np.flatnonzero(priority / boost <= 2 * sample.SAMPLE_ROWS / plan.rows)
    if len(likely) == batch.rows:
        return Sample.of(batch.numbers, priority, batch.columns, boost=boost)
    columns = _rows_of(batch, likely)
    drawn = Sample.of(likely + batch.offset, priority[likely], columns, boost=boost[likely])
    return replace(drawn, whole=False)


def stretch_of(rows: Ints, times: Floats, plan: Plan) -> Ints:
    if plan.span is None:
        return rows * STRETCHES // max(plan.rows, 1)
    start, end = plan.span
    share = np.nan_to_num((np.clip(times, start, end) - start) / (end - start))
    return np.minimum((share * STRETCHES).astype(np.int64), STRETCHES - 1)
