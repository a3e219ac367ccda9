"""Arrays as a prediction problem. Unlike a table, they are taken as they are."""

from typing import Any

import numpy as np
import polars as pl

from tabwitness.commands.planning.material import Arrays, numbers_of
from tabwitness.commands.planning.problem import pose
from tabwitness.errors import InputError
from tabwitness.evaluation.planning.curve import Problem, in_random_order
from tabwitness.modelling.features import level_codes
from tabwitness.modelling.target import Target, UnusableTarget
from tabwitness.scan.sample import SAMPLE_ROWS
from tabwitness.stats.arrays import labels_of
from tabwitness.stats.dependence import Dependence


def pose_arrays(
    data: Any, target: Any, group: Any, time: Any, random: np.random.Generator
) -> tuple[Problem, Arrays]:
    numbers = numbers_of(data, "With an array as the target, the data")
    if numbers.ndim < 2 or not numbers.size:
        raise InputError("The data must have at least one row and two dimensions, rows first.")
    count = len(numbers)
    labels = _column(target, "target", count)
    groups = None if group is None else _column(group, "group", count)
    times = None if time is None else _column(time, "time", count)
    ties = Dependence(
        None if groups is None else level_codes(groups).astype(np.int64),
        None if times is None else labels_of(times.to_numpy()).astype(np.float64),
        ("group",) * (groups is not None),
        ("time",) * (times is not None),
    )
    rows = np.arange(count)
    if count > SAMPLE_ROWS:
        rows = np.sort(in_random_order(rows, ties, random)[:SAMPLE_ROWS])
    try:
        outcome = Target.of(labels.gather(rows))
    except UnusableTarget as why:
        raise InputError(str(why)) from None
    return pose(outcome, ties.take(rows), np.ones(len(rows))), Arrays(np.asarray(data)[rows])


def _column(values: Any, name: str, rows: int) -> pl.Series:
    array = np.asarray(values)
    if array.shape != (rows,):
        raise InputError(f"{name} must be an array with one value for each of the {rows:,} rows.")
    column = pl.Series(array.tolist() if array.dtype == object else array, strict=False)
    mixed = array.dtype == object and any(one != one for one in array)
    if mixed or column.null_count() or (column.dtype.is_float() and not column.is_finite().all()):
        raise InputError(f"{name} has missing values. Leave those rows out, or fill them.")
    return column
