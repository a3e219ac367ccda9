"""A Python caller's lists, arrays and frames as Polars series."""

from typing import Any

import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.stats.arrays import labels_of
from tabwitness.stats.cluster_robust import Dependence


def series_of(values: Any) -> pl.Series:
    """From a list, an array or any library's series. NaN, NaT and pandas' NA become missing values.

    >>> series_of([1.5, float("nan")]).to_list(), series_of(["a", float("nan")]).to_list()
    ([1.5, None], ['a', None])
    """
    # Polars would read a name such as ^x$ as a pattern.
    cells = values.alias("") if isinstance(values, pl.Series) else _from_array(values)
    if isinstance(cells.dtype, pl.Datetime | pl.Duration):
        return cells.dt.cast_time_unit("us")
    if cells.dtype.is_float() or cells.dtype == pl.Decimal:
        return cells.cast(pl.Float64).fill_nan(None)
    return cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum, pl.Null) else cells


def columns_of(frame: Any) -> list[pl.Series]:
    """Of a Polars, pandas or Arrow table. An index is no column."""
    if hasattr(frame, "iloc"):
        return [series_of(frame.iloc[:, at]) for at in range(frame.shape[1])]
    return [series_of(column) for column in pl.DataFrame(frame).get_columns()]


def filled_column(values: Any, name: str, rows: int) -> pl.Series:
    """Raises InputError unless each of the `rows` has one plain value."""
    if np.shape(values) != (rows,):
        raise InputError(f"{name} must be an array with one value for each of the {rows:,} rows.")
    cells = series_of(values)
    infinite = cells.dtype.is_float() and cells.is_infinite().any()
    if cells.has_nulls() or cells.dtype.is_nested() or infinite:
        raise InputError(
            f"{name} has missing values, or lists. Leave those rows out, or give each a value."
        )
    return cells


def dependence_of(rows: int, **named: Any) -> Dependence:
    """From the groups and then the times, each under the caller's name for it, or None."""
    groups, times = (
        None if values is None else labels_of(filled_column(values, name, rows).to_numpy())
        for name, values in named.items()
    )
    return Dependence(
        groups,
        None if times is None else times.astype(np.float64),
        ("group",) * (groups is not None),
        ("time",) * (times is not None),
    )


def _from_array(values: Any) -> pl.Series:
    array = np.asarray(values).ravel()
    # NumPy writes a missing value among texts as "nan", and pandas' nullable integers as floats.
    if array.dtype.kind == "U" or not isinstance(getattr(values, "dtype", array.dtype), np.dtype):
        objects = values.astype(object) if hasattr(values, "iloc") else values
        array = np.asarray(objects, dtype=object).ravel()
    if array.dtype.kind in "mM":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    if array.dtype != object:
        return pl.Series(array)
    known = [_plain(item) for item in array]
    cells = pl.Series(known, strict=False)
    if cells.dtype == pl.Object or cells.null_count() > sum(item is None for item in known):
        return pl.Series([None if item is None else str(item) for item in known], dtype=pl.String)
    return cells


def _plain(value: Any) -> Any:
    """NaN, NaT and pandas' NA are the values that do not plainly equal themselves."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    same = value == value
    return value if isinstance(same, bool | np.bool_) and same else None
