"""Least squares and ridge regression as attention: a prediction is a weighted sum of outcomes.

With X'X = UΛU' and W = U(Λ + λ)^-½, the keys are XW and a new row's query is xW. Their products
are the training rows' weights. The intercept is not penalised, and gives each row 1 / n more.
"""

from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats

# Directions this much thinner than the widest are rounding, as between a category's dummies.
_THINNEST = 1e-10


@dataclass(frozen=True)
class Attention:
    centre: Floats
    transform: Floats  # W
    keys: Floats

    @classmethod
    def fit(cls, inputs: Floats, ridge: float = 0.0) -> "Attention":
        centre = inputs.mean(axis=0)
        centred = inputs - centre
        # Least squares does not depend on the columns' units, but its rounding does.
        units = np.ones(len(centre)) if ridge else np.abs(centred).max(axis=0)
        units = np.where(units > 0, units, np.inf)
        _, sizes, axes = np.linalg.svd(centred / units, full_matrices=False)
        kept = sizes > (0 if ridge else _THINNEST * sizes[0])
        transform = axes[kept].T / np.hypot(sizes[kept], np.sqrt(ridge)) / units[:, None]
        return cls(centre, transform, centred @ transform)

    def queries(self, inputs: Floats) -> Floats:
        return (inputs - self.centre) @ self.transform

    def weights(self, queries: Floats) -> Floats:
        """Each training row's weight in each prediction. A prediction's weights add up to 1."""
        return queries @ self.keys.T + 1 / len(self.keys)

    def predict(self, queries: Floats, outcome: Floats) -> Floats:
        """The weights times the outcomes, without the matrix of weights."""
        return np.asarray(outcome.mean() + queries @ (self.keys.T @ (outcome - outcome.mean())))

    @property
    def leverage(self) -> Floats:
        """Each training row's weight in its own prediction."""
        return np.asarray(np.square(self.keys).sum(axis=1) + 1 / len(self.keys))

    def surprises(self, outcome: Floats) -> Floats:
        """Each outcome less its prediction by all the other rows.

        Times a row's weight in a prediction or a slope, this is what leaving it out would change.
        """
        return (outcome - self.predict(self.keys, outcome)) / np.maximum(1 - self.leverage, 1e-15)

    def slope_pulls(self, outcome: Floats) -> Floats:
        """For each row and column, the slope with the row less the slope without it."""
        return self.surprises(outcome)[:, None] * (self.keys @ self.transform.T)
