"""Isotonic regression, histogram binning and other maps of one logit that assume no formula.

Each fit takes the logits, the outcomes as 0 and 1, and the weights.
"""

from typing import NamedTuple

import numpy as np

from tabwitness.calibration.platt import natural_basis
from tabwitness.calibration.scores import Parameters
from tabwitness.stats.arrays import Floats, Ints, run_starts
from tabwitness.stats.logistic import sigmoid

_CDF_KNOTS = 6
# Enough points to draw any smooth curve to three digits.
_POINTS = 256
_BOOSTING_BINS = 64
_ROUNDS = 100
_LEARNING_RATE = 0.2


class _Pools(NamedTuple):
    """Stretches of the score, in rising order."""

    place: Floats
    rate: Floats
    weight: Floats

    @classmethod
    def of(cls, scores: Floats, outcomes: Floats, weights: Floats) -> "_Pools":
        places, at = np.unique(scores, return_inverse=True)
        weight = np.bincount(at, weights).astype(np.float64)
        return cls(places, np.bincount(at, weights * outcomes) / weight, weight)

    def ranks(self) -> Floats:
        return np.asarray((np.cumsum(self.weight) - self.weight / 2) / self.weight.sum())

    def bins(self, count: int) -> Ints:
        """Where each of about `count` bins of equal weight starts."""
        return run_starts((self.ranks() * count).astype(np.int64))

    def merged(self, starts: Ints) -> "_Pools":
        weight = np.add.reduceat(self.weight, starts)
        place, rate = (
            np.add.reduceat(values * self.weight, starts) / weight for values in self[:2]
        )
        return _Pools(place, rate, weight)

    def plateaus(self) -> Ints:
        """Where each flat segment of the best rising fit starts."""
        from scipy.optimize import isotonic_regression

        return run_starts(isotonic_regression(self.rate, weights=self.weight).x)


def _unsure(rates: Floats, weights: Floats) -> Floats:
    """No number of rows proves that something never happens."""
    least = 0.5 / (weights.sum() + 1)
    return np.asarray(np.clip(rates, least, 1 - least))


def apply_points(fitted: Parameters, logits: Floats) -> Floats:
    return np.interp(sigmoid(logits), fitted["scores"], fitted["rates"])


def apply_steps(fitted: Parameters, logits: Floats) -> Floats:
    return fitted["rates"][np.searchsorted(fitted["edges"], logits)]


def fit_isotonic(logits: Floats, outcomes: Floats, weights: Floats) -> Parameters:
    pools = _Pools.of(sigmoid(logits), outcomes, weights)
    starts = pools.plateaus()
    ends = np.append(starts[1:], len(pools.place)) - 1
    return {
        "scores": pools.place[np.column_stack([starts, ends]).ravel()],
        "rates": np.repeat(_unsure(pools.merged(starts).rate, weights), 2),
    }


def fit_centred_isotonic(logits: Floats, outcomes: Floats, weights: Floats) -> Parameters:
    pools = _Pools.of(sigmoid(logits), outcomes, weights)
    plateaus = pools.merged(pools.plateaus())
    return {"scores": np.sort(plateaus.place), "rates": _unsure(plateaus.rate, weights)}


def fit_cdf_spline(logits: Floats, outcomes: Floats, weights: Floats) -> Parameters:
    """The slope of the running total of errors is the error at that rank."""
    pools = _Pools.of(sigmoid(logits), outcomes, weights)
    shares = pools.weight / pools.weight.sum()
    grid, knots = np.linspace(0, 1, _POINTS), np.linspace(0, 1, _CDF_KNOTS)
    running = np.cumsum(np.append(0, shares * (pools.rate - pools.place)))
    totals = np.interp(grid, np.cumsum(np.append(0, shares)), running)
    heights = np.linalg.lstsq(natural_basis(knots, grid).T, totals)[0]
    scores = np.unique(np.interp(grid, pools.ranks(), pools.place))
    slopes = heights @ natural_basis(knots, np.interp(scores, pools.place, pools.ranks()), 1)
    return {"scores": scores, "rates": _unsure(scores + slopes, weights)}


def _steps(pools: _Pools, starts: Ints, rates: Floats) -> Parameters:
    edges = (pools.place[starts[1:] - 1] + pools.place[starts[1:]]) / 2
    return {"edges": edges, "rates": _unsure(rates, pools.weight)}


def fit_histogram(logits: Floats, outcomes: Floats, weights: Floats) -> Parameters:
    pools = _Pools.of(logits, outcomes, weights)
    # The cube root balances a bin's noise against its width.
    starts = pools.bins(max(2, round(len(logits) ** (1 / 3))))
    return _steps(pools, starts, pools.merged(starts).rate)


def fit_boosting(logits: Floats, outcomes: Floats, weights: Floats) -> Parameters:
    """Gradient boosting of the log loss, with stumps that may only step up."""
    pools = _Pools.of(logits, outcomes, weights)
    starts = pools.bins(_BOOSTING_BINS)
    _, rate, weight = pools.merged(starts)
    hits = weight @ rate
    fit = np.full(len(rate), np.log((hits + 1) / (weight.sum() - hits + 1)))
    for _ in range(_ROUNDS):
        probabilities = sigmoid(fit)
        pull, firmness = np.cumsum(
            weight * [rate - probabilities, probabilities * (1 - probabilities)], axis=1
        )
        # The 1 is a ridge, which keeps a small pure leaf from leaping.
        left, right = pull / (firmness + 1), (pull[-1] - pull) / (firmness[-1] - firmness + 1)
        gains = np.where(left <= right, left * pull + right * (pull[-1] - pull), -1)
        if gains[cut := int(gains.argmax())] <= 0:
            break
        fit += _LEARNING_RATE * np.where(np.arange(len(fit)) <= cut, left[cut], right[cut])
    return _steps(pools, starts, sigmoid(fit))
