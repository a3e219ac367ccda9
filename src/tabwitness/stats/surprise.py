"""How unlikely an observation is, as minus the natural logarithm of its probability."""

import math

import numpy as np

from tabwitness.stats.arrays import Floats
from tabwitness.stats.distribution import Distribution


def poisson_surprise(count: float, log_expected: float) -> float:
    """Of `count` or more events. A lower bound, and a tight one once it is large."""
    expected = math.exp(min(log_expected, 700))
    if count <= expected:
        return 0.0
    log_mass = count * log_expected - expected - math.lgamma(count + 1)
    # Each later term is at most expected / (count + 1) times the one before it.
    return max(0.0, math.log1p(-expected / (count + 1)) - log_mass)


def spike_surprise(count: float, neighbours: float, places: int) -> float:
    """Of `count` or more rows on one value, when `places` like values hold `neighbours` rows.

    It is binomial, so the neighbours' own noise is allowed for. Also a tight lower bound.
    """
    total, fair = count + neighbours, 1 / (places + 1)
    if count <= fair * total:
        return 0.0
    ways = math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(neighbours + 1)
    log_mass = ways + count * math.log(fair) + neighbours * math.log1p(-fair)
    return max(0.0, math.log1p(-neighbours / (places * (count + 1))) - log_mass)


def spacing_surprise(descending: Floats, outer: int) -> float:
    """Of the gap below the `outer` largest values, if the tail is exponential.

    `descending` starts at the least of them. In such a tail, the i-th spacing from the top times i
    is exponential with one mean for all i, so the gap over the mean of k later ones exceeds r with
    probability (1 + r/k)^-k.
    """
    scaled = -np.diff(descending) * np.arange(outer, outer + len(descending) - 1)
    later = scaled[1:]
    return len(later) * math.log1p(scaled[0] / max(float(later.sum()), 1e-300))


def tail_expectation(inside: Distribution, value: float, step: float) -> tuple[float, float]:
    """Logs of the rows expected beyond `value` and exactly on it, under a power-law tail.

    The tail is Hill's estimate from its top rows. Few real tails are heavier.
    """
    top = inside.top_rows(int(np.clip(inside.total / 10, 5, 50)) + 1)
    origin = min(inside.quantile(0.02), top[-1]) - inside.step
    logs = np.log(np.maximum(top - origin, 1e-300))
    rows = len(top) - 1
    scale = max(float((logs[:-1] - logs[-1]).mean()), 1e-12)
    distance = max(0.0, math.log(value - origin) - logs[-1]) / scale
    log_beyond = math.log(rows) - rows * math.log1p(distance / rows)
    log_share = math.log(step) - math.log(scale) - math.log(value - origin)
    return log_beyond, log_beyond + min(0.0, log_share)
