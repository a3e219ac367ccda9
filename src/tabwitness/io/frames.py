"""Polars, pandas and Arrow tables in memory, with the types that they came with."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any

import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.limits import require_width
from tabwitness.io.slots import slot
from tabwitness.io.source import Dialect, RawBatch, Source, unique_names
from tabwitness.io.stored import from_objects
from tabwitness.phrasing import quoted

if TYPE_CHECKING:
    from tabwitness.io.arrow import ArrowSchema

_Opened = tuple[list[str], pl.DataFrame, "ArrowSchema | None"]


def open_frame(table: Any) -> Source:
    labels, frame, arrow = _to_polars(table)
    require_width(frame.width)

    batches = RawBatch(0, frame).pieces if frame.height else lambda: iter(())

    return Source(
        unique_names(labels), Dialect("frame"), batches, labels=tuple(labels), arrow=arrow,
        has_unread_index=hasattr(table, "iloc") and _has_unread_labels(table.index),
    )  # fmt: skip


def slotted(frame: pl.DataFrame) -> pl.DataFrame:
    columns = (from_objects(column) if column.dtype == pl.Object else column for column in frame)
    return pl.DataFrame([column.alias(slot(at)) for at, column in enumerate(columns)])


def index_label(level: int, levels: int, taken: Sequence[str]) -> str:
    """The name that pandas gives an unnamed level of an index when it becomes a column."""
    usual = "index" if levels == 1 else f"level_{level}"
    return "" if usual in taken else usual


def _to_polars(table: Any) -> _Opened:
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.DataFrame):
        return table.columns, slotted(table), None
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return _from_pandas(table)
    if hasattr(table, "column_names") and hasattr(table, "rename_columns"):
        return _from_arrow(table)
    raise InputError(
        f"Cannot read a {type(table).__name__}. Pass a path, or a Polars, pandas, Arrow or Spark "
        "table."
    )


def _from_arrow(table: Any) -> _Opened:
    import pyarrow as pa

    from tabwitness.io.arrow import ArrowSchema, from_arrow

    table = table if isinstance(table, pa.Table) else pa.table(table)
    return list(table.column_names), from_arrow(table), ArrowSchema.of(table)


def _from_pandas(table: Any) -> _Opened:
    """Column by column: pandas allows repeated names and columns of mixed objects."""
    import pyarrow as pa

    labels = [" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in table.columns]
    index = _index_columns(table.index, labels)
    labels = [*(label for label, _ in index), *labels]
    own = (table.iloc[:, at] for at in range(table.shape[1]))
    arrays, mixed = [], {}
    for at, column in enumerate(chain((column for _, column in index), own)):
        try:
            if (array := _as_arrow(column)) is None:
                mixed[at] = from_objects(_objects(column)).alias(slot(at))
        except UnicodeError:
            raise InputError(
                f"{quoted(labels[at])} holds text that is not valid Unicode. Decode it properly, "
                "or drop that column."
            ) from None
        arrays.append(pa.nulls(len(column)) if array is None else array)
    _, frame, arrow = _from_arrow(pa.Table.from_arrays(arrays, labels))
    for at, cells in mixed.items():
        frame.replace_column(at, cells)
    return labels, frame, arrow


def _objects(column: Any) -> list[Any]:
    cells = column.astype(object).tolist()
    return [None if missing else cell for cell, missing in zip(cells, column.isna(), strict=True)]


def _as_arrow(column: Any) -> Any:
    """None where no one Arrow type holds the cells as they are."""
    import pyarrow as pa

    if column.dtype == "category" and _as_arrow(column.cat.categories.to_series()) is None:
        column = column.cat.set_categories(column.cat.categories.astype(str), rename=True)
    with suppress(pa.ArrowException, OverflowError, TypeError):
        if column.dtype != object:
            array = pa.array(column, from_pandas=True)
            # Periods and intervals would arrive as the numbers that pandas keeps them in.
            return None if "pandas." in str(array.type) else array
        cells = _objects(column)
        if len(set(map(type, cells)) - {type(None)}) <= 1:
            array = pa.array(cells)
            # Arrow would give every record the keys of all the others, and every time one zone.
            joined = pa.types.is_nested(array.type) or pa.types.is_timestamp(array.type)
            same = not joined or [*map(str, array.to_pylist())] == [*map(str, cells)]
            return array if same or any(hasattr(cell, "dtype") for cell in cells) else None
    return None


def _index_columns(index: Any, taken: list[str]) -> list[tuple[str, Any]]:
    levels = index.set_names([*range(index.nlevels)]).to_frame(index=False)
    labels = [
        index_label(at, index.nlevels, taken) if name is None else str(name)
        for at, name in enumerate(index.names)
    ]
    return [(labels[at], levels.iloc[:, at]) for at in index_levels(index)]


def _has_unread_labels(index: Any) -> bool:
    import pandas as pd

    return len(index_levels(index)) < index.nlevels and not index.equals(pd.RangeIndex(len(index)))


def index_levels(index: Any) -> list[int]:
    """The levels of a pandas index that are read as columns.

    Unnamed whole numbers are left out: they are the positions that a filter or a shuffle leaves.
    """
    return [
        at
        for at, name in enumerate(index.names)
        if name is not None
        or index.set_names([*range(index.nlevels)]).get_level_values(at).infer_objects().dtype.kind
        not in "iu"
    ]
