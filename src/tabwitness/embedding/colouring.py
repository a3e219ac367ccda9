"""The column that a map tells apart best, by which it is coloured if none is named."""

import numpy as np
import polars as pl

from tabwitness.embedding.model import Cells
from tabwitness.stats.arrays import Floats, labels_of

# More colours than this cannot be told apart.
_MOST_LEVELS = 8


def separation(points: Floats, cells: pl.Series) -> float:
    """The share of the points' variance that lies between levels, less what chance would give."""
    known = cells.is_not_null().to_numpy()
    labels = labels_of(cells.drop_nulls().rank("dense").to_numpy().astype(np.int64))
    centred = points[known] - points[known].mean(axis=0)
    sizes, total = np.bincount(labels), np.square(centred).sum()
    if not total or len(sizes) == len(labels):
        return 0.0
    between = sum((np.bincount(labels, coordinate) ** 2 / sizes).sum() for coordinate in centred.T)
    within = (1 - between / total) * (len(labels) - 1) / (len(labels) - len(sizes))
    # A column that is mostly missing values would leave most of the map grey.
    return float((1 - within) * known.mean())


def best_separated(points: Floats, cells: Cells) -> str | None:
    """Among the columns of a few levels, if there are any."""
    scores = {
        name: separation(points, column)
        for name, column in cells.items()
        if not column.dtype.is_nested() and 2 <= column.drop_nulls().n_unique() <= _MOST_LEVELS
    }
    return max(scores, key=scores.__getitem__, default=None)
