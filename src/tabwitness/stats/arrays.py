"""Array types, and a hash that stays the same across versions and machines."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]
_Whole = TypeVar("_Whole", np.int64, np.uint64)

# Squares of larger numbers overflow when they are summed.
LARGEST = 1e100


def without_huge(values: Floats) -> Floats:
    """NaN in place of infinities, and of numbers too large to do sums with."""
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def scramble(values: Hashes) -> Hashes:
    """SplitMix64's output function: one-to-one, and it spreads any input evenly."""
    mixed = values + np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(30)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(27)
    mixed *= np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def run_starts(ordered: NDArray[np.generic]) -> Ints:
    """Where each run of equal values starts."""
    changes = np.ones(len(ordered), bool)
    changes[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(changes)


def run_lengths(ordered: NDArray[np.generic]) -> Ints:
    return np.diff(run_starts(ordered), append=len(ordered))


def distinct_of(values: NDArray[_Whole]) -> NDArray[_Whole]:
    """Ascending. For whole numbers `np.unique` builds a hash table, which is 20 times slower."""
    ordered = np.sort(values, axis=None)
    return ordered[run_starts(ordered)]


def quantiles_of(values: Floats, shares: ArrayLike) -> Floats:
    """NumPy sorts three times faster than it selects."""
    return np.asarray(np.quantile(np.sort(values), np.asarray(shares), overwrite_input=True))


def stable_order(*keys: NDArray[Any]) -> Ints:
    """What `np.lexsort` gives, so the last key leads. Sorts that are not stable are far quicker."""
    rows = len(keys[0])
    order = np.arange(rows)
    for key in keys:
        values = key[order]
        if (values[1:] >= values[:-1]).all():
            continue
        places = np.argsort(values)
        ordered = values[places]
        # NaN comes last, and makes one run.
        starts = run_starts(ordered[: np.count_nonzero(ordered == ordered) + 1])
        if len(starts) < rows:
            runs = np.repeat(starts * rows, np.diff(starts, append=rows))
            places = np.sort(runs + places) - runs
        order = order[places]
    return order


def equal_pairs(values: NDArray[np.generic]) -> int:
    """How many pairs of positions hold the same value."""
    sizes = run_lengths(np.sort(values))
    return int((sizes * (sizes - 1) // 2).sum())


def repeats_in(hashes: Hashes) -> tuple[Ints, Ints]:
    """The rows that repeat an earlier one, in order, and the first row that each repeats."""
    ordered = np.sort(hashes)
    if (ordered[1:] != ordered[:-1]).all():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    order, starts, firsts = np.argsort(hashes), run_starts(ordered), np.empty(len(hashes), np.int64)
    firsts[order] = np.repeat(
        np.minimum.reduceat(order, starts), np.diff(starts, append=len(order))
    )
    later = np.flatnonzero(firsts != np.arange(len(hashes)))
    return later, firsts[later]


def first_places(hashes: Hashes) -> Ints:
    """The rows that repeat no earlier one."""
    return np.delete(np.arange(len(hashes)), repeats_in(hashes)[0])


def labels_of(values: NDArray[np.generic]) -> Ints:
    """0, 1, 2, ... for the distinct values in ascending order."""
    if values.dtype == np.int64 and values.ndim == 1 and len(values):
        whole = np.asarray(values, np.int64)
        if whole.min() >= 0 and whole.max() < 20 * len(whole):
            return (np.cumsum(np.bincount(whole) > 0) - 1)[whole]  # counting beats sorting
    return np.unique(values, return_inverse=True)[1]


def ranks_of(values: Floats) -> Floats:
    """Mid-ranks between 0 and 1. NaN stays NaN."""
    known = ~np.isnan(values)
    _, at, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks = np.full(len(values), np.nan)
    ranks[known] = (np.cumsum(counts) - counts / 2)[at] / max(len(at), 1)
    return ranks
