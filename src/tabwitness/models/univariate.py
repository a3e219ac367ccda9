"""How well one column predicts by itself: each bin's mean outcome, taken from other rows."""

import numpy as np

from tabwitness.models.quick import HeldOut
from tabwitness.models.target import Target
from tabwitness.stats.arrays import Floats, Ints, labels_of

_ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS = 20, 3, 24


def bins_of(values: Floats, categorical: bool, most: int = _MOST_BINS) -> Ints:
    """Levels, or quantile bins in ascending order. Missing values get a last bin of their own."""
    known = ~np.isnan(values)
    ordered = np.sort(values[known])
    count = int(np.clip(len(ordered) // _ROWS_PER_BIN, _FEWEST_BINS, most))
    if categorical or np.count_nonzero(np.diff(ordered)) < count:
        return labels_of(values)
    # By each value's middle rank, so that a common value does not swallow its rare neighbours.
    edges = np.unique(ordered[np.arange(1, count) * len(ordered) // count])
    ties = np.searchsorted(ordered, edges, side="right") - np.searchsorted(ordered, edges)
    edges = np.union1d(edges, np.nextafter(edges[ties > len(ordered) / count], np.inf))
    return labels_of(np.where(known, np.searchsorted(edges, values, side="right"), len(edges) + 1))


def predict_alone(bins: Ints, target: Target, rows: Ints, folds: Ints, weights: Floats) -> HeldOut:
    """`bins` and `folds` have a label for each of `rows`."""
    outcomes, weight = target.outcomes(rows), weights[rows]
    shape = (int(folds.max()) + 1, int(bins.max()) + 1)
    cell = folds * shape[1] + bins

    def elsewhere(amounts: Floats) -> Floats:
        totals = np.bincount(cell, amounts, shape[0] * shape[1]).reshape(shape)
        others: Floats = (totals.sum(axis=0) - totals).ravel()[cell]
        return others

    prior, pull = np.average(outcomes, axis=0, weights=weight), weight.min()
    sums = np.column_stack([elsewhere(weight * outcome) for outcome in outcomes.T])
    predicted = (sums + pull * prior) / (elsewhere(weight)[:, None] + pull)
    return HeldOut(target, rows, predicted, weight)
