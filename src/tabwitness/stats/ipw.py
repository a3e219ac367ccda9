"""Inverse probability weighting: Horvitz-Thompson, Hájek and post-stratified means."""

from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Mean:
    """An estimate, with each row's part in its error and in its weight."""

    value: float
    influence: Floats
    mass: Floats

    def minus(self, other: "Mean") -> "Mean":
        """The difference from an estimate on the same rows."""
        mass = self.mass / self.mass.sum() + other.mass / other.mass.sum()
        return Mean(self.value - other.value, self.influence - other.influence, mass)


def effective_rows(weights: Floats) -> float:
    """How many equally weighted rows would be as precise.

    >>> effective_rows(np.array([1.0, 1.0, 4.0]))
    2.0
    """
    return float(weights.sum() ** 2 / np.square(weights).sum())


def inverse_weights(values: Floats, propensities: Floats) -> Floats:
    """One over the chance where there is a value, and 0 at the missing values, which are NaN."""
    return 1 / np.where(np.isnan(values), np.inf, propensities)


def complete_cases(values: Floats) -> Mean:
    return hajek(values, 1.0 * ~np.isnan(values))


def horvitz_thompson(values: Floats, weights: Floats, counted: Mask | None = None) -> Mean:
    """Only `counted` rows are among the n; by default all are."""
    terms = weights * np.nan_to_num(values)
    mass = np.ones(len(terms)) if counted is None else counted.astype(np.float64)
    value = float(terms.sum() / mass.sum())
    return Mean(value, (terms - value * mass) / mass.sum(), mass)


def hajek(values: Floats, weights: Floats) -> Mean:
    # Measured from one of the values, so that a constant's mean is exactly that constant.
    origin = values[np.argmax(weights)]
    total = weights.sum()
    moves = np.subtract(values, origin, dtype=np.float64)
    # Looking first, and working in one array, is several times faster on a million rows.
    is_finite = np.isfinite(moves).all()
    value = float(origin + weights @ (moves if is_finite else np.nan_to_num(moves)) / total)
    np.subtract(values, value, out=moves)
    moves = moves if is_finite else np.nan_to_num(moves)
    moves *= weights
    moves /= total
    return Mean(value, moves, weights)


def post_stratified(values: Floats, weights: Floats, cells: Ints, sizes: Floats) -> Mean:
    """Each cell's weights are scaled to its size in the population. Empty cells drop out."""
    totals = np.maximum(np.bincount(cells, weights, len(sizes)), 1e-300)
    within = weights / totals[cells]
    scaled = within * sizes[cells]
    value = hajek(values, scaled).value
    means = np.bincount(cells, within * np.nan_to_num(values), len(sizes))
    # A row is too near a mean that it is part of, and a cell's only row is the mean.
    alone = within > 1 - 1e-9
    errors = (values - means[cells]) / np.sqrt(np.where(alone, 1, 1 - within))
    errors = np.nan_to_num(np.where(alone, values - value, errors))
    return Mean(value, scaled * errors / scaled.sum(), scaled)
