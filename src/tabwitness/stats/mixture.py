"""A mixture of Gaussians for weighted points, which scikit-learn's does not take."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats, Ints, labels_of

# Added to every variance, as a share of the points' mean variance: a cluster may be one point.
RIDGE = 1e-3
# Fitting stops when the mean log-likelihood gains less than this, or after so many rounds.
GAIN, ROUNDS = 1e-3, 100


@dataclass(frozen=True)
class Mixture:
    shares: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def fit(cls, points: Floats, weights: Floats, start: Ints) -> Mixture:
        """Expectation-maximisation with full covariances, from the labels `start`."""
        weights = weights / weights.sum()
        variance = (weights @ (points - weights @ points) ** 2).mean()
        ridge = RIDGE * variance * np.eye(points.shape[1])
        labels = labels_of(start)
        belonging, before = np.eye(labels.max() + 1)[:, labels], -np.inf
        for _ in range(ROUNDS):
            masses = belonging * weights + 1e-300
            shares = masses.sum(axis=1)
            means = masses @ points / shares[:, None]
            scatters = [
                (points - mean).T * (mass / share) @ (points - mean)
                for mean, mass, share in zip(means, masses, shares, strict=True)
            ]
            mixture = cls(shares, means, np.array(scatters) + ridge)
            logs = mixture._log_densities(points)
            total = np.logaddexp.reduce(logs, axis=0)
            belonging = np.exp(logs - total)
            if abs(weights @ total - before) < GAIN:
                break
            before = weights @ total
        return mixture

    def likeliest(self, points: Floats) -> Ints:
        return np.asarray(self._log_densities(points).argmax(axis=0), np.int64)

    def _log_densities(self, points: Floats) -> Floats:
        """Components by points, up to a constant."""
        logs = np.empty((len(self.shares), len(points)))
        for at, root in enumerate(np.linalg.cholesky(self.covariances)):
            white = (points - self.means[at]) @ np.linalg.inv(root).T
            height = np.log(self.shares[at]) - np.log(root.diagonal()).sum()
            logs[at] = height - np.einsum("ij,ij->i", white, white) / 2
        return logs
