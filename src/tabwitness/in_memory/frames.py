"""A job's rows in the caller's kind of frame.

They are taken from the caller's own frame, and only the cells that the job changed are put in. So
an index, a label or a dtype never has to survive a round trip through Polars.
"""

from collections.abc import Callable, Collection, Mapping
from datetime import date, datetime, time, timedelta
from json import loads
from typing import TYPE_CHECKING, Any

import polars as pl

from tabwitness.io.frames import index_levels
from tabwitness.io.source import Source
from tabwitness.io.stored import Kind, as_text, is_stored, kinds_of
from tabwitness.stats.arrays import Ints

if TYPE_CHECKING:
    from tabwitness.io.arrow import ArrowSchema

# A column's new cells, and which of them differ from the caller's.
_Change = tuple[pl.Series, pl.Series]
_PYTHON_VALUE: dict[int, Callable[[str], Any]] = {
    Kind.NUMBER: lambda text: int(text) if text.lstrip("-").isdecimal() else float(text),
    Kind.BOOLEAN: loads,
    Kind.DATE: date.fromisoformat,
    Kind.DATETIME: datetime.fromisoformat,
    Kind.TIME: time.fromisoformat,
    Kind.DURATION: lambda text: timedelta(seconds=float(text)),
}


def is_pandas(table: Any) -> bool:
    return hasattr(type(table), "iloc")  # to Spark Connect, any name is a column


def snapshot(frame: Any) -> Any:
    """The frame as it is now, whatever is later done to it. Its cells are shared where possible."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.collect() if isinstance(frame, pl.LazyFrame) else frame.clone()
    if is_pandas(frame):
        import pandas as pd

        return frame.copy(deep=int(pd.__version__.split(".")[0]) < 3)  # 3 copies on write
    return frame


def take_rows(frame: Any, rows: Ints | None) -> Any:
    """A new frame with these rows, or with all."""
    if rows is None:
        return snapshot(frame)
    return frame[rows] if isinstance(frame, pl.DataFrame) else frame.take(rows)


def in_kind_of(frame: Any, cells: pl.DataFrame) -> Any:
    """For a table whose rows are not the frame's."""
    if isinstance(frame, pl.DataFrame):
        return cells
    return cells.to_pandas() if is_pandas(frame) else cells.to_arrow()


def restore(
    frame: Any, source: Source, read: Collection[str], cells: pl.DataFrame, rows: Ints | None
) -> Any:
    """`cells` were made from these `rows` of `frame`, of whose columns `source` gave `read`."""
    before = take_rows(pl.concat(batch.frame for batch in source.batches()), rows)
    after = {column.name: column for column in cells}
    changes, dropped = {}, set()
    for at, name in enumerate(source.names):
        if name not in read:
            continue
        if name not in after:
            dropped.add(at)
        elif (differs := _differs(before.to_series(at), after[name])).any():
            changes[at] = after[name], differs
    added = [column for name, column in after.items() if name not in read]
    taken = take_rows(frame, rows)
    if is_pandas(frame):
        return _as_pandas(taken, changes, dropped, added)
    if isinstance(frame, pl.DataFrame):
        return _as_polars(taken, changes, dropped, added)
    return _as_arrow(taken, source.arrow, changes, dropped, added)


def with_cells(frame: Any, changes: Mapping[int, _Change]) -> Any:
    """A pandas or Polars frame with new cells in the columns at these places."""
    if is_pandas(frame):
        first = len(index_levels(frame.index))
        return _as_pandas(snapshot(frame), {first + at: changes[at] for at in changes}, set(), [])
    whole = {}
    for at, (cells, differs) in changes.items():
        old = frame.to_series(at)
        if isinstance(old.dtype, pl.Enum):
            old = old.cast(pl.Enum([*dict.fromkeys([*old.dtype.categories, *cells.drop_nulls()])]))
        elif old.dtype == pl.Null or (old.dtype.is_integer() and cells.dtype.is_float()):
            old = old.cast(cells.dtype)
        new = cells if old.dtype == pl.Object else cells.cast(old.dtype).zip_with(differs, old)
        whole[at] = new, differs
    return _as_polars(frame, whole, set(), [])


def with_columns(frame: Any, added: list[pl.Series]) -> Any:
    if is_pandas(frame):
        return _as_pandas(frame, {}, set(), added)
    if isinstance(frame, pl.DataFrame):
        return _as_polars(frame, {}, set(), added)
    return _as_arrow(frame, None, {}, set(), added)


def _differs(old: pl.Series, new: pl.Series) -> pl.Series:
    if is_stored(old.dtype) or old.dtype == pl.Enum:
        return as_text(old).ne_missing(as_text(new))
    return old.cast(new.dtype).ne_missing(new)


def _values(change: _Change) -> list[Any]:
    """The changed cells as Python values."""
    cells = change[0].filter(change[1])
    if not is_stored(cells.dtype):
        return cells.to_list()
    return [
        None if text is None else _PYTHON_VALUE.get(kind, str)(text)
        for text, kind in zip(as_text(cells), kinds_of(cells), strict=True)
    ]


def _as_polars(
    frame: pl.DataFrame, changes: Mapping[int, _Change], dropped: set[int], added: list[pl.Series]
) -> pl.DataFrame:
    columns = frame.get_columns()
    for at, (cells, differs) in changes.items():
        if columns[at].dtype == pl.Object:
            new, pairs = iter(_values((cells, differs))), zip(columns[at], differs, strict=True)
            cells = pl.Series([next(new) if put else old for old, put in pairs], dtype=pl.Object)
        columns[at] = cells.alias(columns[at].name)
    kept = [column for at, column in enumerate(columns) if at not in dropped]
    return pl.DataFrame({column.name: column for column in [*kept, *added]})


def _as_arrow(
    table: Any,
    types: "ArrowSchema | None",
    changes: Mapping[int, _Change],
    dropped: set[int],
    added: list[pl.Series],
) -> Any:
    import pyarrow as pa

    table = pa.table(table)
    for at, (cells, _) in changes.items():
        own = types and types.columns[at]
        array = own.restored(cells) if own and own.dtype == cells.dtype else cells.to_arrow()
        field = table.field(at).with_type(array.type).with_nullable(True)
        table = table.set_column(at, field, array)
    table = table.select([at for at in range(table.num_columns) if at not in dropped])
    for column in added:
        table = table.append_column(column.name, column.to_arrow())
    return table


def _as_pandas(
    frame: Any, changes: Mapping[int, _Change], dropped: set[int], added: list[pl.Series]
) -> Any:
    """The source's first columns are levels of the index. A dropped level is left in the index."""
    import pandas as pd

    levels = index_levels(frame.index)
    for at, change in changes.items():
        if at >= len(levels):
            place = at - len(levels)
            frame.isetitem(place, _patched(frame.iloc[:, place], change).set_axis(frame.index))
            continue
        index = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
        index[levels[at]] = pd.Index(_patched(index[levels[at]].to_series(), change))
        frame.index = pd.MultiIndex.from_arrays(index) if len(index) > 1 else index[0]
    if dropped:
        kept = [at for at in range(frame.shape[1]) if at + len(levels) not in dropped]
        frame = frame.take(kept, axis=1)
    if not added:
        return frame
    new = pl.DataFrame({column.name: column for column in added}).to_pandas()
    if blanks := [""] * (frame.columns.nlevels - 1):
        new.columns = pd.MultiIndex.from_tuples([(name, *blanks) for name in new.columns])
    new.columns.names, new.index, new.attrs = frame.columns.names, frame.index, frame.attrs
    return pd.concat([frame, new], axis=1)


def _patched(column: Any, change: _Change) -> Any:
    """A pandas Series with the changed cells, in its own dtype if that can hold them."""
    import pandas as pd

    values = _values(change)
    if isinstance(column.dtype, pd.SparseDtype):  # which takes no new cells
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        # Mixed categories are read as their text.
        known = {str(level): level for level in column.cat.categories}
        values = [None if value is None else known.get(str(value), value) for value in values]
        new = {value for value in values if value is not None} - set(known.values())
        column = column.cat.add_categories(sorted(new)) if new else column
    else:
        column = column.astype(_holding(column.dtype, change[0].filter(change[1]), None in values))
    cells = column.array.copy()
    cells[change[1].to_numpy()] = pd.array(values, dtype=column.dtype)
    return pd.Series(cells, name=column.name, dtype=column.dtype)


def _holding(dtype: Any, cells: pl.Series, has_nulls: bool) -> Any:
    """The nearest pandas dtype that holds these cells. Integers never turn float for a null."""
    import numpy as np
    import pandas as pd

    of_numpy, of_arrow = isinstance(dtype, np.dtype), isinstance(dtype, pd.ArrowDtype)
    if dtype.kind in "iu" and cells.dtype.is_float():
        return "float64" if of_numpy else "double[pyarrow]" if of_arrow else "Float64"
    if dtype.kind in "iufb" and cells.dtype == pl.String:  # a column with no value has any dtype
        return object
    if of_numpy and dtype.kind in "iub" and has_nulls:
        return pd.array(np.empty(0, dtype)).dtype
    return pd.ArrowDtype(cells.to_arrow().type) if str(dtype) == "null[pyarrow]" else dtype
