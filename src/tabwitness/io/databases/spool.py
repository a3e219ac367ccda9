"""Rows that were read once, kept in a temporary file that has no name and that only we can open."""

import hashlib
import os
import weakref
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from tempfile import TemporaryFile, gettempdir
from threading import Lock

import polars as pl
import pyarrow as pa

from tabwitness.errors import InputError
from tabwitness.io.arrow import ArrowSchema, from_arrow
from tabwitness.io.databases.database import Rows
from tabwitness.io.databases.values import mixed_column
from tabwitness.io.limits import require_width
from tabwitness.io.source import BATCH_BYTES, Dialect, RawBatch, Source, batch_rows, unique_names

_MIXED = mixed_column([]).type
_DECIMAL_DIGITS = 38
_INT64_AS_DECIMAL = pa.decimal128(19)
_DAY_MICROSECONDS = 86_400_000_000


class Spool:
    """A column's type is settled after its last row, since any cell may be of another."""

    def __init__(self, rows: Rows) -> None:
        require_width(len(rows.labels))
        self.labels, self.rows = tuple(rows.labels), 0
        self._file, self._lock = TemporaryFile(buffering=0), Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._chunks: list[tuple[int, int]] = []  # where each starts, and its size
        seen: list[set[pa.DataType]] = [set() for _ in self.labels]
        declared, unfit_for_floats = dict(rows.declared), set()
        for columns in rows.chunks:
            for at, column in enumerate(columns):
                seen[at].add(column.type)
                if at in declared and not _holds(declared[at], column):
                    del declared[at]
                if column.type == pa.int64() and not _holds(pa.float64(), column):
                    unfit_for_floats.add(at)
            self._append(pa.table(list(columns), self.labels))
        self._types = [
            declared.get(at) or _common(types, at not in unfit_for_floats)
            for at, types in enumerate(seen)
        ]
        pa.default_memory_pool().release_unused()

    def _append(self, table: pa.Table) -> None:
        sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4")
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table)
        left, start = memoryview(sink.getvalue()), self._file.seek(0, os.SEEK_END)
        self._chunks.append((start, len(left)))
        self.rows += table.num_rows
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            raise InputError(
                f"The rows cannot be stored in {gettempdir()}: {error.strerror}. Free space, or "
                "set TMPDIR to another folder."
            ) from None

    def _tables(self) -> Iterator[pa.Table]:
        for start, size in self._chunks:
            with self._lock:
                self._file.seek(start)
                content = self._file.read(size)
            columns = pa.ipc.open_stream(content).read_all().columns
            yield pa.table(list(map(_as_type, columns, self._types)), self.labels)

    def _frames(self) -> Iterator[pl.DataFrame]:
        size, held = batch_rows(len(self.labels)), None
        for table in self._tables():
            held = table if held is None else pa.concat_tables([held, table])
            while held.num_rows >= size or (held.num_rows and held.nbytes >= BATCH_BYTES):
                yield from_arrow(held.slice(0, size))
                held = held.slice(min(size, held.num_rows))
        if held is not None and held.num_rows:
            yield from_arrow(held)

    def _batches(self) -> Iterator[RawBatch]:
        offset = 0
        for frame in self._frames():
            yield RawBatch(offset, frame, done=(offset + frame.height) / self.rows)
            offset += frame.height

    @cached_property
    def source(self) -> Source:
        head = next(self._tables(), None)
        columns = [
            pa.nulls(0) if head is None or kind == _MIXED else head.column(at)
            for at, kind in enumerate(self._types)
        ]
        if head is not None:  # as for a frame, a mixed column has no Arrow type to go back to
            columns = [column if len(column) else pa.nulls(len(head)) for column in columns]
        arrow = ArrowSchema.of(pa.table(columns, self.labels))
        names = unique_names(self.labels)
        return Source(names, Dialect("database"), self._batches, labels=self.labels, arrow=arrow)

    @cached_property
    def sha256(self) -> str:
        """Of the names and the cells in order, however the rows were cut into chunks."""
        digests = [[hashlib.sha256() for _ in range(3)] for _ in self.labels]
        for frame in map(from_arrow, self._tables()):
            for column, (missing, lengths, values) in zip(frame, digests, strict=True):
                missing.update(column.is_null().to_numpy().tobytes())
                cells = column.drop_nulls()
                if cells.dtype.is_nested() or cells.dtype == pl.Binary:
                    cells = pl.Series(list(map(repr, cells.to_list())), dtype=pl.String)
                if cells.dtype.is_float() or cells.dtype.is_temporal() or cells.dtype == pl.Int64:
                    values.update(cells.to_physical().to_numpy().tobytes())
                elif len(cells):
                    text = cells.cast(pl.String)
                    lengths.update(text.str.len_bytes().to_numpy().tobytes())
                    values.update(text.str.join().cast(pl.Binary).item())
        parts = [[digest.hexdigest() for digest in column] for column in digests]
        return hashlib.sha256(ascii([self.labels, parts]).encode()).hexdigest()


def _common(types: set[pa.DataType], fits_floats: bool) -> pa.DataType:
    types = types - {pa.null()} or {pa.null()}
    if any(map(pa.types.is_decimal, types)):
        types = {_INT64_AS_DECIMAL if kind == pa.int64() else kind for kind in types}
    if all(map(pa.types.is_decimal, types)):
        scale = max(kind.scale for kind in types)
        whole = max(kind.precision - kind.scale for kind in types)
        fits = whole + scale <= _DECIMAL_DIGITS
        return pa.decimal128(_DECIMAL_DIGITS, scale) if fits else _MIXED
    if types == {pa.int64(), pa.float64()} and fits_floats:
        return pa.float64()
    return next(iter(types)) if len(types) == 1 else _MIXED


def _holds(kind: pa.DataType, column: pa.Array) -> bool:
    """Whether every value comes back from that type as it was."""
    if column.type in (kind, pa.null()):
        return True
    if pa.types.is_time(kind) and pa.types.is_duration(column.type):
        counts = column.cast(pa.int64()).drop_null().to_numpy()
        return bool(((counts >= 0) & (counts < _DAY_MICROSECONDS)).all())
    with suppress(pa.ArrowException):
        return bool(column.cast(kind).cast(column.type).equals(column))
    return False


def _as_type(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | pa.Array:
    if column.type == kind:
        return column
    if kind == _MIXED:
        return mixed_column(column.to_pylist())
    if pa.types.is_time(kind) and pa.types.is_duration(column.type):
        column = column.cast(pa.int64())
    return column.cast(kind)
