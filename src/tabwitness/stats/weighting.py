"""Means of values that were seen with unequal chances, with intervals for dependent rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.resampling import Estimate, student_quantile, wilson


@dataclass(frozen=True)
class Mean:
    """An estimate, with each row's part in its error and in its weight."""

    value: float
    influence: Floats
    mass: Floats

    def interval(self, clusterings: Sequence[Ints] = (), *, share: bool = False) -> Estimate:
        """The jackknife over whole clusters, of up to two kinds. A `share` stays within 0 to 1."""
        parts = [self._spread(one) for one in clusterings or [np.arange(len(self.mass))]]
        variance, freedom = max(part[0] for part in parts), min(part[1] for part in parts)
        if len(parts) == 2:
            # Rows that share both clusters were counted twice.
            first, second = clusterings
            both = self._spread(labels_of(first * (second.max() + 1) + second))[0]
            variance = max(variance, parts[0][0] + parts[1][0] - both)
        reach = student_quantile(freedom)
        if share:
            value = min(max(self.value, 0.0), 1.0)
            spread = value * (1 - value)
            rows = spread / variance if min(spread, variance) > 1e-20 else freedom + 1
            found = wilson(value * rows, rows, reach)
            return Estimate(self.value, min(found.low, value), max(found.high, value))
        half = reach * float(np.sqrt(variance))
        return Estimate(self.value, self.value - half, self.value + half)

    def _spread(self, clusters: Ints) -> tuple[float, int]:
        """The variance, and degrees of freedom that shrink when a few clusters hold the weight."""
        mass = np.bincount(clusters, self.mass) / self.mass.sum()
        count = int(np.count_nonzero(mass))
        moves = np.bincount(clusters, self.influence) / np.maximum(1 - mass, 1e-12)
        variance = float(np.square(moves).sum()) * (count - 1) / count
        return variance, max(1, round(effective_rows(mass)) - 1)


def effective_rows(weights: Floats) -> float:
    """How many equally weighted rows would be as precise.

    >>> effective_rows(np.array([1.0, 1.0, 4.0]))
    2.0
    """
    return float(weights.sum() ** 2 / np.square(weights).sum())


def inverse_weights(values: Floats, chances: Floats) -> Floats:
    """One over the chance where there is a value, and 0 at the gaps, which are NaN."""
    return 1 / np.where(np.isnan(values), np.inf, chances)


def complete_cases(values: Floats) -> Mean:
    return hajek(values, 1.0 * ~np.isnan(values))


def horvitz_thompson(values: Floats, weights: Floats) -> Mean:
    terms = weights * np.nan_to_num(values)
    value = float(terms.mean())
    return Mean(value, (terms - value) / len(terms), np.ones(len(terms)))


def hajek(values: Floats, weights: Floats) -> Mean:
    value = float(weights @ np.nan_to_num(values) / weights.sum())
    return Mean(value, weights * np.nan_to_num(values - value) / weights.sum(), weights)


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
