"""k-nearest-neighbour imputation, in bounded memory."""

import numpy as np

from tabwitness.imputation.grid import sampled_rows
from tabwitness.imputation.predictors import Predictors, TrainingSet
from tabwitness.models.encoder import one_hot
from tabwitness.stats.arrays import Floats, Ints

_NEIGHBOURS = 10
_MOST_DONORS = 20_000
# Distances held at once: 8 MB of them.
_BLOCK_PAIRS = 2_000_000
# In squared standard scores. It keeps an exact duplicate's weight finite.
_NEAR = 0.01


class Neighbours:
    """Donors come from the row's own group and, in a forecast, never from a later time."""

    def __init__(self, training: TrainingSet) -> None:
        kept = sampled_rows(len(training.rows), _MOST_DONORS, False)
        grid, encoded = training.predictors.grid, training.encoded[kept]
        self.design, self.truth = training.design, training.truth[kept]
        self.times, self.groups = grid.times[training.rows[kept]], grid.groups[training.rows[kept]]
        known = ~np.isnan(encoded)
        counts = np.maximum(known.sum(axis=0), 1)
        mean = np.nansum(encoded, axis=0) / counts
        mean_square = np.nansum(np.square(encoded), axis=0) / counts
        # A donor's missing value adds the expected squared distance, so it never seems near.
        self.donors = np.vstack(
            [np.where(known, np.square(encoded), mean_square).T, np.where(known, encoded, mean).T]
        ).astype(np.float32)

    def predict(self, predictors: Predictors, rows: Ints) -> Floats:
        step = max(1, _BLOCK_PAIRS // len(self.truth))
        blocks = (rows[start : start + step] for start in range(0, len(rows), step))
        return np.concatenate([self._vote(predictors, block) for block in blocks])

    def _vote(self, predictors: Predictors, rows: Ints) -> Floats:
        grid, encoded = predictors.grid, self.design(predictors.others(rows))
        known, cells = ~np.isnan(encoded), np.nan_to_num(encoded)
        distances = np.hstack([known, -2 * cells]).astype(np.float32) @ self.donors
        if grid.shape.grouped:
            distances[grid.groups[rows, None] != self.groups] = np.inf
        if grid.shape.forecast:
            distances[~(self.times <= grid.times[rows, None])] = np.inf
        count = min(_NEIGHBOURS, len(self.truth))
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        squared = np.take_along_axis(distances, nearest, 1) + np.square(cells).sum(1, keepdims=True)
        weights = 1 / (np.maximum(squared, 0) + _NEAR)
        total = weights.sum(axis=1, keepdims=True)
        weights /= np.where((total > 0) & known.any(axis=1, keepdims=True), total, np.nan)
        if not predictors.levels:
            return np.asarray((weights * self.truth[nearest]).sum(axis=1))
        votes = one_hot(self.truth[nearest].ravel(), predictors.levels).reshape(*nearest.shape, -1)
        return np.asarray(np.einsum("nk,nkl->nl", weights, votes))
