"""Two arms compared within periods: the stratified difference, and the same with covariates."""

from dataclasses import replace

import numpy as np

from tabwitness.experiments.periods import period_weights
from tabwitness.experiments.units import Metric
from tabwitness.experiments.welch import SKEWED_EVENTS
from tabwitness.stats.arrays import Floats, Ints, Mask


def within_periods(metric: Metric, treated: Mask, periods: Ints) -> Metric:
    """For the units of two arms, weighted so that both arms have the same mix of periods.

    The arms' plain difference is then the weighted mean of their differences in each period.
    Each period's level is taken out, which leaves that as it is and keeps the trend out of its
    variance.
    """
    cells, size = 2 * periods + treated, 2 * (int(periods.max()) + 1)
    counts = np.bincount(cells, metric.counts, size).reshape(-1, 2)
    sums = np.bincount(cells, metric.sums, size).reshape(-1, 2)
    shares = period_weights(*counts.T)
    weights = (shares[:, None] / np.maximum(counts, 1e-300)).ravel()[cells]
    levels = sums.sum(axis=1) / np.maximum(counts.sum(axis=1), 1e-300)
    trend = levels - np.average(levels, weights=shares)
    return replace(
        metric,
        kind="mean",
        sums=weights * (metric.sums - trend[periods] * metric.counts),
        counts=weights * metric.counts,
        observed=metric.observed & (weights > 0),
    )


def rare_error(share: Metric, treated: Mask, periods: Ints) -> float:
    """The pooled standard error, where an arm has too few events to show its own; else 0."""
    size = int(periods.max()) + 1
    units, events = (
        np.array([np.bincount(periods[own], totals[own], size) for own in (~treated, treated)])
        for totals in (share.counts, share.sums)
    )
    weights = period_weights(*units)
    events, units = events[:, weights > 0], units[:, weights > 0]
    if np.minimum(events.sum(axis=1), (units - events).sum(axis=1)).min() >= SKEWED_EVENTS:
        return 0.0
    rate = np.average(events.sum(axis=0) / units.sum(axis=0), weights=weights[weights > 0])
    # One success and one failure more, or no events at all would look certain.
    rate = (rate * units.sum() + 1) / (units.sum() + 2)
    return float(np.sqrt(rate * (1 - rate) / weights.sum()))


def without_covariates(metric: Metric, cells: Ints, design: Floats) -> Metric:
    """Less what the covariates explain, by one least-squares slope within `cells`.

    A cell is an arm in a period, so that neither the effect nor the trend enters the slope.
    """
    counts = metric.counts
    totals = np.maximum(np.bincount(cells, counts), 1e-300)
    means = np.column_stack([np.bincount(cells, counts * column) / totals for column in design.T])
    within = design - means[cells]
    residuals = metric.sums - counts * (np.bincount(cells, metric.sums) / totals)[cells]
    moments = within.T @ (within * counts[:, None])
    slopes = np.linalg.pinv(moments, 1e-10, hermitian=True) @ (within.T @ residuals)
    explained = design @ slopes
    explained -= np.average(explained, weights=counts)
    return replace(metric, kind="mean", sums=metric.sums - counts * explained)
