"""Arrays, lists and Series in place of the names of columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tabwitness.dataset.rows import extension_for
from tabwitness.dataset.saving.inheritance import inherit
from tabwitness.dataset.saving.tables import history_of
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.in_memory.frames import is_pandas, snapshot, with_columns
from tabwitness.io.frames import open_frame
from tabwitness.io.source import unique_names
from tabwitness.models.series import columns_of, series_of
from tabwitness.passports.model import Passport, Resource
from tabwitness.phrasing import counted

# These may hold several columns.
_SEVERAL = ("score", "versus", "by", "apply_to")


def is_array(value: Any) -> bool:
    """As opposed to a table, or the path of one."""
    return _is_series(value) or isinstance(value, np.ndarray | list | tuple)


def _is_series(value: Any) -> bool:
    return isinstance(value, pl.Series) or (is_pandas(value) and value.ndim == 1)


def with_arrays(
    source: TableSource, given: Mapping[str, Any], reading: Any, labels: Sequence[str] = ()
) -> tuple[TableSource, dict[str, Any]]:
    """The table with a column for each array in `given`, and those keywords' column names.

    The source's table may be None, and is then made of the arrays. `labels` replace their own.
    """
    alone = source.table is None
    # A pandas frame's labels may be numbers.
    numbered = {key: str(value) for key, value in given.items() if isinstance(value, int)}
    given = {**given, **numbered}
    arrays = {key: value for key, value in given.items() if _holds_cells(key, value, alone)}
    if not arrays and alone:
        raise InputError("No table was given. Pass one, or pass truth= and score= as arrays.")
    if not arrays:
        return source, numbered
    source = source if alone else _as_frame(source, reading)
    columns = [(key, *column) for key, value in arrays.items() for column in _columns(key, value)]
    lined_up = [(key, cells) for key, _, cells in columns]
    index = _common_index(lined_up if alone else [("the table", source.table), *lined_up])
    frame = source.table
    if alone:
        frame = pl.DataFrame() if index is None else index.to_frame().iloc[:, :0]
    taken = open_frame(frame).names if not alone or index is not None else ()
    if labels and len(labels) != len(columns):
        raise InputError(
            f"{lined_up[0][0]} has {counted(len(columns), 'column')}, and score has "
            f"{len(labels)}. Pass the same model's scores in both."
        )
    wanted = [*taken]
    for key, label, _ in columns:  # a score that was computed from the truth may have its name
        wanted.append(key if label in wanted else label)
    names = unique_names([*taken, *labels] if labels else wanted)[len(taken) :]
    named: dict[str, list[str]] = {key: [] for key in arrays}
    for (key, _, _), name in zip(columns, names, strict=True):
        named[key].append(name)
    added = [_series(cells).alias(name) for (*_, cells), name in zip(columns, names, strict=True)]
    source = replace(source, table=with_columns(frame, added), scans=source.scans and [])
    return source, numbered | {
        key: own if key in _SEVERAL else own[0] for key, own in named.items()
    }


def _holds_cells(key: str, value: Any, alone: bool) -> bool:
    if value is None or (isinstance(value, list | tuple) and not value):
        return False
    if isinstance(value, str) and alone:
        raise InputError(
            f"{key}={value!r} is a column name, but no table was given. Pass the table as the "
            "first argument."
        )
    if isinstance(value, str):
        return False
    if alone or key not in _SEVERAL or isinstance(value, Mapping) or hasattr(value, "columns"):
        return True
    # Beside a table, a plain list of texts names its columns.
    is_typed = _is_series(value) or isinstance(value, np.ndarray)
    is_plain = isinstance(value, Iterable) and not is_typed
    return not (is_plain and all(isinstance(name, str) for name in value))


def _columns(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each with its label."""
    if not hasattr(value, "__len__"):
        raise InputError(f"{key}= takes a column's name or an array, and not {value!r}.")
    if key in _SEVERAL and (isinstance(value, Mapping) or (is_pandas(value) and value.ndim == 2)):
        yield from ((str(label), cells) for label, cells in value.items())
    elif key in _SEVERAL and hasattr(value, "columns"):
        yield from zip(pl.DataFrame(value).columns, columns_of(value), strict=True)
    elif key == "by" and isinstance(value, list | tuple) and all(map(is_array, value)):
        yield from (column for cells in value for column in _columns(key, cells))
    elif len(shape := _shape(key, value)) == 1 or shape[1:] == (1,):
        name = getattr(value, "name", None)
        yield name if isinstance(name, str) and name.strip() else key, value
    elif key in _SEVERAL and len(shape) == 2:
        # A plain number in the label would be taken for the name of a class.
        cells = np.asarray(value)
        yield from ((f"{key}[:, {at}:{at + 1}]", cells[:, at]) for at in range(shape[1]))
    else:
        raise InputError(f"{key}= has the shape {shape}. Pass one value for each row.")


def _shape(key: str, value: Any) -> tuple[int, ...]:
    try:
        return tuple(np.shape(value))
    except ValueError:
        raise InputError(
            f"The rows of {key}= differ in length. Each must have the same number of values."
        ) from None


def _series(cells: Any) -> pl.Series:
    if isinstance(cells, pl.DataFrame):
        return cells.to_series()
    return cells if isinstance(cells, pl.Series) else series_of(cells)


def _common_index(arrays: list[tuple[str, Any]]) -> Any:
    """Of those that pandas labels, if any. Rows are paired by position, so all must agree."""
    (first, rows), labelled = arrays[0], [pair for pair in arrays if is_pandas(pair[1])]
    for key, cells in arrays:
        if len(cells) != len(rows):
            raise InputError(
                f"{key} has {counted(len(cells), 'row')}, and {first} has {len(rows):,}. Pass one "
                "value for each row, in the same order."
            )
    for key, cells in labelled:
        if not cells.index.equals(labelled[0][1].index):
            raise InputError(
                f"{key} and {labelled[0][0]} have different pandas indexes, so their rows may not "
                "be the same ones. Align them with .reindex or, if they are in the same order, "
                f"give {key} with .to_numpy()."
            )
    return labelled[0][1].index if labelled else None


def _as_frame(source: TableSource, reading: Any) -> TableSource:
    """A file's rows are brought into memory, and keep its declarations and lineage."""
    if source.is_frame:
        return replace(source, table=snapshot(source.table))
    from tabwitness.in_memory.dataset import hold

    data = hold(source, reading)
    table = inherit(Resource(), data.passport, [*data.by_name], extension_for(data, None), data)
    table = table.model_copy(update={"lineage": history_of([source], None) or None})
    return TableSource(
        data.frame, None, Passport(resources=[table]), identity=f"sha256:{data.sha256}",
        label=source.name, made_from=source.files,
    )  # fmt: skip
