"""Feather and Arrow IPC files and streams, read with the types that they were written with."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from pyarrow import feather

from tabwitness.errors import InputError
from tabwitness.io.arrow import ArrowSchema, from_arrow
from tabwitness.io.limits import require_width
from tabwitness.io.parquet import arranged, columns_of
from tabwitness.io.source import Dialect, RawBatch, Source, batch_rows, unique_names


def open_ipc(path: Path) -> Source:
    with _reading(path) as (schema, pieces, _):
        require_width(len(schema))
        head = pa.Table.from_batches([next(pieces, None) or _no_rows(schema)]).slice(0, 1)
        columns = columns_of(schema)
        arrow = ArrowSchema.of(arranged(head, columns, 0))

    def batches() -> Iterator[RawBatch]:
        offset = 0
        with _reading(path) as (_, pieces, file):
            for table in _evened(pieces, batch_rows(len(schema))):
                frame = from_arrow(arranged(table, columns, offset))
                yield RawBatch(offset, frame, done=file.tell() / file.size())
                offset += frame.height

    labels = tuple(columns.labels)
    return Source(
        unique_names(labels), Dialect("arrow"), batches, labels=labels, arrow=arrow,
        left_out=columns.positions,
    )  # fmt: skip


def _no_rows(schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([], schema)


def _evened(pieces: Iterator[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    """A writer's batches may hold one row each, or the whole table."""
    waiting, rows = [], 0
    for piece in pieces:
        for start in range(0, piece.num_rows, size):
            waiting.append(piece.slice(start, size))
            if (rows := rows + waiting[-1].num_rows) >= size:
                yield pa.Table.from_batches(waiting).combine_chunks()
                waiting, rows = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting).combine_chunks()


@contextmanager
def _reading(path: Path) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch], pa.NativeFile]]:
    try:
        with pa.OSFile(str(path)) as file:
            start = file.read(4)
            file.seek(0)
            if start == b"FEA1":
                table = feather.read_table(file)
                schema, pieces = table.schema, iter(table.to_batches())
            elif start == b"ARRO":
                reader = pa.ipc.open_file(file)
                schema = reader.schema
                pieces = map(reader.get_batch, range(reader.num_record_batches))
            else:
                pieces = pa.ipc.open_stream(file)
                schema = pieces.schema
            yield schema, map(_validated, pieces), file
    except pa.ArrowNotImplementedError as error:
        raise InputError(
            f"{path.name} uses a type that PyArrow does not support: {error}"
        ) from None
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError(
            f"{path.name} is a damaged or incomplete Arrow file. Copy or download it again."
        ) from None


def _validated(piece: pa.RecordBatch) -> pa.RecordBatch:
    """The file's bytes are used as they lie, so a wrong offset would read past them."""
    piece.validate(full=True)
    return piece
