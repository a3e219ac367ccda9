"""Entropy balancing: weights under which the observed rows look like all rows, on a few scores."""

import numpy as np

from tabwitness.stats.arrays import Floats, Mask
from tabwitness.stats.ipw import Mean, hajek

# Worth one row. It keeps the slopes finite where no weights could match the missing values.
_RIDGE = 1.0
_MOST_STEPS = 60


def balanced_mean(values: Floats, scores: Floats, reached: Mask) -> Mean:
    """The Hájek mean under p = logistic(a + b·scores), with the weights 1/p as its `mass`.

    a and b are those at which the weighted rows have the count and the mean scores of all the
    `reached` rows. Any other row with a value stands only for itself.
    """
    filled = ~np.isnan(values)
    donors, missing = filled & reached, ~filled & reached
    weights = 1.0 * filled
    if not missing.any():
        return hajek(values, weights)
    spread = scores[reached].std(axis=0)
    varies = spread > 1e-9 * np.abs(scores).max(axis=0)
    scores = (scores - scores[missing].mean(axis=0))[:, varies] / spread[varies]
    ridge = _RIDGE / missing.sum()
    shares = _tilt(scores[donors], ridge)
    weights[donors] += missing.sum() * shares
    # Weights that were fitted cancel the part of the error that the scores explain.
    centre, level = shares @ scores[donors], shares @ values[donors]
    centred = scores[donors] - centre
    weighted = centred.T * shares
    slopes = np.linalg.solve(
        weighted @ centred + ridge * np.eye(len(centre)), weighted @ (values[donors] - level)
    )
    fitted = level + (scores - centre) @ slopes
    mean = hajek(values, weights)
    explained = np.where(reached, (1 - weights) * (fitted - mean.value), 0)
    return Mean(mean.value, mean.influence + explained / weights.sum(), weights)


def _tilt(scores: Floats, ridge: float) -> Floats:
    """Shares in proportion to exp(b·scores) under which the scores average 0, by Newton steps."""

    def at(slopes: Floats) -> tuple[float, Floats]:
        logs = scores @ slopes
        odds = np.exp(logs - logs.max())
        return logs.max() + np.log(odds.sum()) + ridge * slopes @ slopes / 2, odds / odds.sum()

    slopes = np.zeros(scores.shape[1])
    loss, shares = at(slopes)
    for _ in range(_MOST_STEPS):
        centre = shares @ scores
        curvature = (scores.T * shares) @ scores - np.outer(centre, centre)
        step = np.linalg.solve(curvature + ridge * np.eye(len(slopes)), centre + ridge * slopes)
        while np.abs(step).sum() > 1e-7 and (tried := at(slopes - step))[0] > loss:
            step /= 2
        if np.abs(step).sum() <= 1e-7:
            break
        slopes, (loss, shares) = slopes - step, tried
    return shares
