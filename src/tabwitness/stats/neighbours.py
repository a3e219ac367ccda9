"""Rows that lie very close together, found without comparing all pairs."""

import numpy as np

from tabwitness.stats.arrays import (
    Floats,
    Hashes,
    Ints,
    distinct_of,
    repeats_in,
    scramble,
    stable_order,
)
from tabwitness.stats.resampling import SEED

# Grid cells, in standard deviations. Fine ones split a crowd and coarse ones keep a loose pair.
_CELLS = (0.25, 0.5, 1.0, 1.0, 2.0, 2.0)
_GRID_COLUMNS = 8
_WINDOW = 3


def close_pairs(points: Floats, labels: Hashes) -> tuple[Ints, Ints, Floats]:
    """Candidate pairs with equal labels, earlier row first, and their root mean square distance.

    Rows are sorted by their cell in a randomly shifted grid, and within it along a random
    direction. Each is compared with the next few, so the cost is that of a few sorts.
    """
    rows, width = points.shape
    random = np.random.default_rng(SEED)
    found = []
    for cell in _CELLS:
        bucket = labels
        for column in random.permutation(width)[:_GRID_COLUMNS]:
            square = np.floor(points[:, column] / cell + random.random()).astype(np.int64)
            bucket = scramble(bucket + square.view(np.uint64))
        direction = random.normal(size=width)
        # A row that is alone in its cell has no pair.
        order = distinct_of(np.concatenate(repeats_in(bucket)))
        order = order[stable_order((points * direction).sum(axis=1)[order], bucket[order])]
        for gap in range(1, _WINDOW + 1):
            same = bucket[order[gap:]] == bucket[order[:-gap]]
            earlier, other = order[:-gap][same], order[gap:][same]
            found.append(np.minimum(earlier, other) * rows + np.maximum(earlier, other))
    first, second = np.divmod(distinct_of(np.concatenate(found)), rows)
    squares = sum(np.square(column[first] - column[second]) for column in points.T)
    return first, second, np.sqrt(squares / width)
