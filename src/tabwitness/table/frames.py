"""Tables that already have types: Parquet files, and Polars, pandas and Arrow tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.phrasing import quoted
from tabwitness.table.limits import require_width
from tabwitness.table.source import (
    Dialect,
    Extent,
    RawBatch,
    Source,
    batch_rows,
    slot,
    unique_names,
)


def open_parquet(path: Path) -> Source:
    with _as_parquet(path) as lazy:
        names = lazy.collect_schema().names()
        require_width(len(names))
        rows = lazy.select(pl.len()).collect().item()

    def batches() -> Iterator[RawBatch]:
        offset = 0
        for frame in _read_parquet(path, len(names), 0, rows):
            yield RawBatch(offset, frame, done=(offset + frame.height) / max(rows, 1))
            offset += frame.height

    extent = Extent(rows, partial(_read_parquet, path, len(names)))
    return Source(unique_names(names), Dialect("parquet"), batches, extents=[extent])


@contextmanager
def _as_parquet(path: Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
    except FileNotFoundError:
        raise InputError(
            f"{path} is gone. On Spark, every machine must have it under that path."
        ) from None
    except (pl.exceptions.PolarsError, OSError):
        raise InputError(
            f"{path.name} is a damaged or unfinished Parquet file. Copy or download it again."
        ) from None


def _read_parquet(path: Path, width: int, start: int, rows: int) -> Iterator[pl.DataFrame]:
    with _as_parquet(path) as lazy:
        yield from map(
            _slotted, lazy.slice(start, rows).collect_batches(chunk_size=batch_rows(width))
        )


def open_frame(table: Any) -> Source:
    labels, frame = _to_polars(table)
    require_width(frame.width)

    def batches() -> Iterator[RawBatch]:
        size = batch_rows(frame.width)
        for offset in range(0, frame.height, size):
            done = min(1.0, (offset + size) / frame.height)
            yield RawBatch(offset, frame.slice(offset, size), done=done)

    return Source(unique_names(labels), Dialect("frame"), batches)


def _slotted(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column.alias(slot(at)) for at, column in enumerate(frame.iter_columns())])


def _to_polars(table: Any) -> tuple[list[str], pl.DataFrame]:
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.DataFrame):
        return table.columns, _slotted(table)
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return _from_pandas(table)
    if hasattr(table, "column_names") and hasattr(table, "rename_columns"):
        labels = list(table.column_names)
        return labels, pl.DataFrame(table.rename_columns([slot(at) for at in range(len(labels))]))
    raise InputError(
        f"Cannot read a {type(table).__name__}. Give a path, or a Polars, pandas, Arrow or Spark "
        "table."
    )


def _from_pandas(table: Any) -> tuple[list[str], pl.DataFrame]:
    """Column by column: pandas allows repeated names and columns of mixed objects."""
    labels = [" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in table.columns]
    index = _index_columns(table.index, labels)
    labels = [*(label for label, _ in index), *labels]
    own = (table.iloc[:, at] for at in range(table.shape[1]))
    columns = []
    for at, column in enumerate(chain((column for _, column in index), own)):
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            columns.append(pl.Series(slot(at), column.to_numpy()))
        elif isinstance(column.dtype, np.dtype) and column.dtype.kind in "mM":
            columns.append(pl.Series(slot(at), column.dt.as_unit("us").to_numpy()))
        else:
            columns.append(_as_text(column, labels[at]).alias(slot(at)))
    return labels, pl.DataFrame(columns)


def _as_text(column: Any, label: str) -> pl.Series:
    try:
        cells = column.astype("string").to_numpy(dtype=object, na_value=None).tolist()
        return pl.Series(cells, dtype=pl.String)
    except UnicodeError:
        raise InputError(
            f"{quoted(label)} holds bytes that are not text. Decode or drop that column."
        ) from None


def _index_columns(index: Any, taken: list[str]) -> list[tuple[str, Any]]:
    """The levels of a pandas index, with their names.

    Unnamed whole numbers are left out: they are the positions that a filter or a shuffle leaves.
    """
    levels, columns = index.set_names([*range(index.nlevels)]).to_frame(index=False), []
    for at, name in enumerate(index.names):
        level = levels.iloc[:, at]
        if name is not None:
            columns.append((str(name), level))
        elif level.infer_objects().dtype.kind not in "iu":
            usual = "index" if index.nlevels == 1 else f"level_{at}"
            columns.append(("" if usual in taken else usual, level))
    return columns
