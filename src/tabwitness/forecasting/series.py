"""Which series each row is of, so that a series has one value a step."""

from functools import reduce
from itertools import combinations

import numpy as np
import polars as pl

from tabwitness.dataset.columns import read_rows
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.phrasing import counted, listing
from tabwitness.scan.hashing import hash_groups
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask, scramble

# Up to this share of rows may repeat a step with another value, as slips or corrections do.
_SLIPS = 0.05
# Real series have a row in at least this share of steps. A measure that happens to tell rows apart
# cuts them to bits, with about a tenth or less.
_FILLED = 0.3
_TRIED_STEPS, _MOST_CANDIDATES, _MOST_FURTHER = 24, 10, 3


def series_keys(dataset: Dataset, names: tuple[str, ...]) -> Hashes:
    """A hash for every row, the same in every file that has these columns."""
    keys = np.zeros(dataset.rows, np.uint64)
    for name in names:
        keys = scramble(keys) + _hashes(dataset, name)
    return keys


def _hashes(dataset: Dataset, name: str) -> Hashes:
    batches = read_rows(dataset, [name], verbatim=[name], as_text=[name])
    return np.concatenate(batches.map(lambda cells: hash_groups(cells[name])).gathered())


def find_series(dataset: Dataset, rows: Mask, steps: Ints, values: Floats) -> tuple[str, ...]:
    """The declared or found series, and any further column that it takes, as item does with shop.

    `steps` and `values` are of the `rows`. Raises InputError if steps still have several values.
    """
    names = tuple(dict.fromkeys((*dataset.roles.declared, *dataset.series_columns)))
    keys = series_keys(dataset, names)[rows]
    clashes = _clashes(keys, steps, values)
    if clashes and (further := _further_columns(dataset, names, rows, steps, values)):
        names += further
        clashes = _clashes(series_keys(dataset, names)[rows], steps, values)
    if clashes > _SLIPS * len(keys):
        within = f" and {listing(names)}" if names else ""
        raise InputError(
            f"Found {counted(clashes, 'row')} with the same time{within} as another row, but a "
            "forecast needs one value per time step. Pass the column that identifies each series "
            "to --group, or aggregate those rows first."
        )
    return names


def _further_columns(
    dataset: Dataset, names: tuple[str, ...], rows: Mask, steps: Ints, values: Floats
) -> tuple[str, ...]:
    """The fewest columns that tell the series apart in the latest steps, if any do."""
    late = steps >= np.unique(steps)[-_TRIED_STEPS:][0]
    keys, steps, values = series_keys(dataset, names)[rows][late], steps[late], values[late]
    allowed = min(_SLIPS * len(keys), _clashes(keys, steps, values) / 2)
    candidates = [
        column
        for column in dataset.columns
        if column.type in ("string", "integer", "boolean")
        and column.name not in (*names, *dataset.time_columns, dataset.passport.target)
        and 2 <= column.distinct.count <= dataset.rows / 4
    ]
    candidates.sort(key=lambda column: column.type != "string")
    hashes = {
        column.name: _hashes(dataset, column.name)[rows][late]
        for column in candidates[:_MOST_CANDIDATES]
    }
    most_series = len(keys) / (_FILLED * len(np.unique(steps)))
    for size in range(1, _MOST_FURTHER + 1):
        fitting = {}
        for chosen in combinations(hashes, size):
            finer = reduce(lambda key, name: scramble(key) + hashes[name], chosen, keys)
            series = pl.Series(finer).n_unique()
            if series <= most_series and _clashes(finer, steps, values) < allowed:
                fitting[chosen] = series
        if fitting:
            return min(fitting, key=fitting.__getitem__)
    return ()


def _clashes(keys: Hashes, steps: Ints, values: Floats) -> int:
    """The rows beyond the first, in the steps of a series whose values disagree."""
    value = pl.col("value")
    table = pl.DataFrame({"cell": scramble(keys) + steps.astype(np.uint64), "value": values})
    cells = table.group_by("cell").agg(extra=pl.len() - 1, differ=value.min() < value.max())
    return int(cells.filter("differ")["extra"].sum())
