"""A multivariate normal, fitted by expectation-maximisation to rows with missing values."""

from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats

# Each row holds a square matrix while it is completed.
_BLOCK_ROWS = 2000
# Keeps copies and constants invertible. The columns are expected on a scale near 1.
_JITTER = 1e-6


@dataclass(frozen=True)
class Gaussian:
    mean: Floats
    covariance: Floats

    @classmethod
    def fit(cls, values: Floats, steps: int = 5, prior_rows: float = 1.0) -> "Gaussian":
        """NaN is missing. Correlations shrink as if `prior_rows` more rows had shown none."""
        rows, width = values.shape
        known = ~np.isnan(values)
        counts = np.maximum(known.sum(axis=0), 1)
        mean = np.nansum(values, axis=0) / counts
        centred = np.where(known, values - mean, 0)
        scatter = centred.T @ centred
        scatter[np.diag_indices(width)] *= rows / counts
        for step in range(steps + 1):
            shrunk = (scatter + prior_rows * np.diag(np.diag(scatter)) / rows) / (rows + prior_rows)
            model = cls(mean, shrunk + _JITTER * np.eye(width))
            if step == steps or known.all():
                break
            filled, doubt = model.complete(values)
            mean = filled.mean(axis=0)
            scatter = (filled - mean).T @ (filled - mean) + doubt
        return model

    def complete(self, values: Floats) -> tuple[Floats, Floats]:
        """Missing values as conditional means, and the sum of the conditional covariances."""
        precision = np.linalg.inv(self.covariance)
        filled, doubt = values.copy(), np.zeros_like(precision)
        missing = np.isnan(values)
        sizes = missing.sum(axis=1)
        # Rows with equally many missing values are solved together, each for those alone.
        for size in np.unique(sizes[sizes > 0]):
            alike = np.flatnonzero(sizes == size)
            for start in range(0, len(alike), _BLOCK_ROWS):
                rows = alike[start : start + _BLOCK_ROWS]
                at = np.nonzero(missing[rows])[1].reshape(len(rows), size)
                spread = np.linalg.inv(precision[at[:, :, None], at[:, None, :]])
                pull = np.where(missing[rows], 0, values[rows] - self.mean) @ precision
                shift = np.einsum("nij,nj->ni", spread, np.take_along_axis(pull, at, axis=1))
                filled[rows[:, None], at] = self.mean[at] - shift
                cells = (at[:, :, None] * len(doubt) + at[:, None, :]).ravel()
                doubt += np.bincount(cells, spread.ravel(), doubt.size).reshape(doubt.shape)
        return filled, doubt
