"""With no id, a subject still shows as the same age, height and town in each of its rows."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl

from tabwitness.dataset.roles.kinds import is_setting
from tabwitness.dataset.screening.view import Column
from tabwitness.scan.plan import Grouping
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Hashes, Ints, equal_pairs, ranks_of

_FEWEST_TRAITS, _MOST_COMBINED = 3, 12
_FEWEST_SUBJECTS = 20
# The variance, out of 1 a column, of a direction in which ranks hardly differ.
_NO_SPREAD = 0.04


def constant_together(
    free: list[Column],
    ids: tuple[int, ...],
    kept: Ints,
    columns: list[pl.Series],
    witnesses: dict[int, Floats],
    scale: float,
) -> Grouping | None:
    """`columns` and `witnesses` go by position in the source, and hold the sample's `kept` rows.

    Each stands for `scale` rows.
    """
    rows = len(columns[free[0].index]) if free else 0
    cells: dict[int, Hashes] = {}
    agreeing: dict[int, int] = {}
    for column in free[: 4 * _MOST_COMBINED]:
        if column.index not in ids and not column.is_temporal:
            cells[column.index] = column.hashes[kept]
            agreeing[column.index] = equal_pairs(cells[column.index])
    total = rows * (rows - 1) / 2
    fine = sorted(
        (i for i in cells if rows / scale / 2 <= agreeing[i] <= total / 8),
        key=lambda i: agreeing[i],
    )
    best, best_excess = None, 3.0
    for first, second in _unrelated_pairs(fine[:_MOST_COMBINED], witnesses):
        pairs = equal_pairs(cells[first] * np.uint64(3) + cells[second])
        excess = pairs / (agreeing[first] * agreeing[second] / total + 5)
        if excess > best_excess and pairs >= rows / scale / 2:
            best, best_excess = (first, second), excess
    if best is None:
        return None
    chosen, joint = list(best), cells[best[0]] * np.uint64(3) + cells[best[1]]
    for index in (index for index in cells if index not in best and agreeing[index] < 0.7 * total):
        widened = joint * np.uint64(5) + cells[index]
        share = agreeing[index] / total
        if equal_pairs(widened) >= (share + 0.7 * (1 - share)) * equal_pairs(joint):
            chosen, joint = [*chosen, index], widened
    if not _FEWEST_TRAITS <= len(chosen) < len(cells):
        return None
    firsts = np.unique(joint, return_index=True)[1]
    shared = [columns[index].gather(firsts) for index in chosen]
    own = [
        column
        for column in shared
        if not (column.dtype.is_numeric() and is_setting(as_floats(column)))
    ]
    traits = len(own) - _computed(own)
    return Grouping(tuple(sorted(chosen))) if traits >= _FEWEST_TRAITS else None


def _computed(columns: list[pl.Series]) -> int:
    """How many of these follow from the others, as humidity does from temperature and dew point.

    Such a column agrees wherever the others do, and is no sign that the rows are of one thing.
    """
    numbers = [ranks_of(as_floats(column)) for column in columns if column.dtype.is_numeric()]
    if len(numbers) < 3:
        return 0
    ranks = np.array(numbers)
    ranks = ranks[:, ~np.isnan(ranks).any(axis=0)]
    if ranks.shape[1] < _FEWEST_SUBJECTS or not ranks.std(axis=1).all():
        return 0
    return int(np.sum(np.linalg.eigvalsh(np.corrcoef(ranks)) < _NO_SPREAD))


def _unrelated_pairs(indices: list[int], witnesses: dict[int, Floats]) -> Iterator[tuple[int, int]]:
    """Leaves out pairs that agree only because one is computed from the other."""
    for first, second in combinations(indices, 2):
        if first in witnesses and second in witnesses:
            a, b = (np.nan_to_num(witnesses[index] - 0.5) for index in (first, second))
            if abs((a * b).sum()) > 0.9 * math.sqrt((a * a).sum() * (b * b).sum()):
                continue
        yield first, second
