"""Parquet files, read with the types that they were written with."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tabwitness.errors import InputError
from tabwitness.io.arrow import ArrowSchema, from_arrow
from tabwitness.io.frames import index_label, slotted
from tabwitness.io.limits import require_width
from tabwitness.io.source import Dialect, Extent, RawBatch, Source, batch_rows, unique_names

# A column is read in pieces of this many bytes, so a large row group is never held whole.
_BUFFER_BYTES = 262_144
_UNNAMED_INDEX = "__index_level_"


@dataclass(frozen=True)
class _Columns:
    """A file's columns as those of the pandas frame that it was saved from, if it was."""

    labels: list[str]
    read: list[int]  # their places in the file
    positions: tuple[str, ...] = ()  # an index of row positions, which is no column
    counter: tuple[int, int] | None = None  # start and step of a named index that was not stored


def open_parquet(path: Path) -> Source:
    with _reading(path):
        try:
            file = _open(path)
        except pa.ArrowNotImplementedError:  # 128-bit integers, which only Polars writes and reads
            return _open_with_polars(path)
        with file:
            require_width(len(file.schema_arrow))
            columns, rows = columns_of(file.schema_arrow), file.metadata.num_rows
            coded = any(map(pa.types.is_dictionary, file.schema_arrow.types))
            head = next(_tables(file, columns, 0, min(rows, 1)), None) if coded else None
            if head is None:
                # `empty_table` and `pa.table` would import pandas.
                head = arranged(pa.Table.from_batches([], file.schema_arrow), columns, 0)
    source = _source(columns.labels, Extent(rows, partial(_read, path, columns)))
    return replace(source, arrow=ArrowSchema.of(head), left_out=columns.positions)


def _source(labels: list[str], extent: Extent) -> Source:
    def batches() -> Iterator[RawBatch]:
        offset = 0
        for frame in extent.read(0, extent.rows):
            yield RawBatch(offset, frame, done=(offset + frame.height) / max(extent.rows, 1))
            offset += frame.height

    return Source(
        unique_names(labels), Dialect("parquet"), batches, extents=[extent], labels=tuple(labels)
    )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(
            f"{path} was not found. On Spark, every machine must have it under that path."
        ) from None
    except pa.ArrowNotImplementedError as error:
        raise InputError(
            f"{path.name} uses a Parquet feature that Arrow does not support: {error}"
        ) from None
    except (pl.exceptions.PolarsError, pa.ArrowException, OSError, UnicodeError):
        raise InputError(
            f"{path.name} is a damaged or incomplete Parquet file. Copy or download it again."
        ) from None


def _open(path: Path) -> pq.ParquetFile:
    # Spark's INT96 timestamps reach the years 1 and 9999, which nanoseconds do not.
    return pq.ParquetFile(
        path.resolve(),
        coerce_int96_timestamp_unit="us",
        buffer_size=_BUFFER_BYTES,
        pre_buffer=False,
    )


def columns_of(schema: pa.Schema) -> _Columns:
    labels, index = list(schema.names), []
    with suppress(ValueError, KeyError, TypeError):
        index = list(json.loads((schema.metadata or {})[b"pandas"])["index_columns"])
    # Other tools drop the metadata and keep the column.
    unnamed = [at for at, name in enumerate(labels) if name.startswith(_UNNAMED_INDEX)]
    positions = [at for at in unnamed if pa.types.is_integer(schema.types[at]) and len(labels) > 1]
    for level, at in enumerate(unnamed):
        labels[at] = index_label(level, max(len(index), len(unnamed)), labels)
    read = [at for at in range(len(labels)) if at not in positions]
    columns = _Columns(
        [labels[at] for at in read], read, tuple(schema.names[at] for at in positions)
    )
    match index:
        case [{"name": str(name), "start": int(start), "step": int(step)}] if name not in labels:
            return replace(columns, labels=[name, *columns.labels], counter=(start, step))
    return columns


def arranged(table: pa.Table, columns: _Columns, first_row: int) -> pa.Table:
    table = table.select(columns.read)
    if columns.counter is None:
        return table
    start, step = columns.counter
    counts = start + step * np.arange(first_row, first_row + table.num_rows)
    return table.add_column(0, columns.labels[0], pa.array(counts))


def _tables(file: pq.ParquetFile, columns: _Columns, start: int, rows: int) -> Iterator[pa.Table]:
    sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
    ends = np.cumsum(sizes, dtype=np.int64)
    groups = np.flatnonzero((ends > start) & (ends - sizes < start + rows)).tolist()
    if not rows or not groups:
        return
    row, size = int(ends[groups[0]]) - sizes[groups[0]], batch_rows(len(columns.labels))
    # The scan keeps the other cores busy, and each of Arrow's threads pages in memory of its own.
    for batch in file.iter_batches(min(size, start + rows - row), groups, use_threads=False):
        first, last = max(row, start), min(row + batch.num_rows, start + rows)
        if first < last:
            table = pa.Table.from_batches([batch.slice(first - row, last - first)])
            yield arranged(table, columns, first)
        if (row := row + batch.num_rows) >= start + rows:
            return


def _read(path: Path, columns: _Columns, start: int, rows: int) -> Iterator[pl.DataFrame]:
    with _reading(path), _open(path) as file:
        yield from map(from_arrow, _tables(file, columns, start, rows))


def _open_with_polars(path: Path) -> Source:
    lazy = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
    labels = lazy.collect_schema().names()
    require_width(len(labels))

    def read(start: int, rows: int) -> Iterator[pl.DataFrame]:
        size = batch_rows(len(labels))
        with _reading(path):
            for first in range(start, start + rows, size):
                yield slotted(lazy.slice(first, min(size, start + rows - first)).collect())

    return _source(labels, Extent(lazy.select(pl.len()).collect().item(), read))
