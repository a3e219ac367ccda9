"""A driver's Python values as Arrow columns, with none of them changed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

from tabwitness.io.source import BATCH_BYTES, batch_rows
from tabwitness.io.stored import from_objects

_PLAIN = {str, int, float, bool, bytes, Decimal, date, datetime, time, timedelta}
# The first rows show how large a row is.
_FIRST_ROWS = 100
# As Python objects, cells take about this many times the room that they take in Arrow.
_OBJECT_OVERHEAD = 8


def chunks_of(cursor: Any) -> Iterator[list[pa.Array]]:
    size = _FIRST_ROWS
    while rows := cursor.fetchmany(size):
        if isinstance(rows[0], dict):
            rows = [row.values() for row in rows]
        columns = [column_of(cells) for cells in zip(*rows, strict=True)]
        yield columns
        held = _OBJECT_OVERHEAD * sum(column.nbytes for column in columns)
        size = min(batch_rows(len(columns)), 1 + BATCH_BYTES * len(rows) // max(held, 1))


def column_of(cells: Sequence[Any]) -> pa.Array:
    """Where no one type holds them all, each cell keeps its own."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int}:
        with suppress(OverflowError):
            return pa.array(cells, pa.int64())
        cells = [cell if cell is None else Decimal(cell) for cell in cells]
    if kinds == {int, float} or (len(kinds) <= 1 and kinds <= _PLAIN):
        # Arrow refuses a whole number that a float would round, and a decimal that is not finite.
        with suppress(pa.ArrowException, OverflowError, TypeError):
            column = pa.array(cells)
            if pa.types.is_timestamp(column.type) and column.type.tz:
                return column.cast(pa.timestamp("us", str(UTC)))
            return column
    return mixed_column(cells)


def mixed_column(cells: Sequence[Any]) -> pa.Array:
    """Bytes among other values are spelt in hexadecimal, as PostgreSQL spells them."""
    return from_objects(
        f"\\x{cell.hex()}" if isinstance(cell, bytes | memoryview) else cell for cell in cells
    ).to_arrow()
