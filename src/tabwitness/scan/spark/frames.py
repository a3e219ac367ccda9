"""A Spark DataFrame as batches that stay on the executors."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import accumulate
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark import TaskContext
from pyspark.errors import PySparkTypeError
from pyspark.sql import DataFrame

from tabwitness.errors import InputError
from tabwitness.io.limits import require_width
from tabwitness.io.slots import slot
from tabwitness.io.source import BATCH_BYTES, Dialect, RawBatch, Source, batch_rows, unique_names
from tabwitness.scan.spark import packing
from tabwitness.scan.spark.keeping import Kept, keep
from tabwitness.scan.spark.spread import SparkSpread, plain_errors


@dataclass(frozen=True)
class HeldFrame:
    source: Source
    batches: SparkSpread[RawBatch]


def hold_frame(frame: DataFrame) -> HeldFrame:
    """Computes it once. Run again, a query may give other rows, or the same in another order."""
    if frame.isStreaming:
        raise InputError(
            "A streaming DataFrame cannot be read. Pass one batch of it, as in foreachBatch."
        )
    if not frame.columns:
        raise InputError("The DataFrame has no columns.")
    names = unique_names(frame.columns)
    require_width(len(names))
    slotted = frame.toDF(*map(slot, range(len(names))))
    try:
        schema = slotted.limit(0).toArrow().schema
    except PySparkTypeError:
        raise InputError(
            "The DataFrame has a type that Arrow lacks, such as an interval of months. Cast that "
            "column to a number or a string."
        ) from None

    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        task = TaskContext.get()
        assert task, "this runs on an executor"
        at = task.partitionId()
        packs = ((at, _compressed(table)) for table in _full_tables(batches, schema))
        return packing.to_arrow(packing.chunks_of(at, packs))

    with plain_errors():
        packs, folder = keep(slotted.mapInArrow(pack, packing.COLUMNS))
    runs = (packs.selectExpr("max(run)").collect()[0][0] or 0) + 1
    held = SparkSpread.over(Kept(packs, folder), runs, in_order=True)
    sizes = dict(held.numbered(lambda at, run: [(at, sum(rows for rows, _ in run))]).gathered())
    starts = [0, *accumulate(sizes.get(at, 0) for at in range(runs))]

    def unpack(at: int, run: Iterator[tuple[int, bytes]]) -> Iterator[RawBatch]:
        offset = starts[at]
        for rows, cells in run:
            yield RawBatch(offset, pl.read_ipc(BytesIO(cells)), done=(offset + rows) / starts[-1])
            offset += rows

    batches = held.numbered(unpack)
    return HeldFrame(Source(names, Dialect("frame"), batches.__iter__, ordered=False), batches)


def _compressed(table: pa.Table) -> tuple[int, bytes]:
    pl.DataFrame(table).write_ipc(packed := BytesIO(), compression="lz4")
    return table.num_rows, packed.getvalue()


def _full_tables(batches: Iterable[pa.RecordBatch], schema: Any) -> Iterator[pa.Table]:
    """Spark's small batches joined to our size, and all of the one schema."""
    waiting, rows, size = [], 0, 0
    for batch in batches:
        waiting.append(batch.cast(schema))
        rows, size = rows + batch.num_rows, size + batch.nbytes
        if rows >= batch_rows(len(schema)) or size >= BATCH_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, rows, size = [], 0, 0
    if rows:
        yield pa.Table.from_batches(waiting)
