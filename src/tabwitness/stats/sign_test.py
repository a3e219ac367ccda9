"""One-sided tests that count wins against losses."""

import numpy as np

from tabwitness.stats.arrays import Floats
from tabwitness.stats.resampling import Estimate


def sign_test(wins: int, trials: int) -> float:
    """The chance of so many heads, or more, from a fair coin.

    >>> round(sign_test(9, 10), 5)
    0.01074
    """
    from scipy.special import bdtrc

    return float(bdtrc(wins - 1, trials, 0.5)) if wins else 1.0


def median_interval(values: Floats) -> Estimate:
    """From order statistics, so it covers at least 95% whatever the distribution."""
    from scipy.special import bdtr

    ordered, count = np.sort(values), len(values)
    beyond = int(np.sum(bdtr(np.arange(count), count, 0.5) <= 0.025))
    low, high = (ordered[beyond - 1], ordered[-beyond]) if beyond else (-np.inf, np.inf)
    return Estimate(float(np.median(ordered)), float(low), float(high))


def first_choice_test(choices: Floats) -> float:
    """The chance that one whole number from each line, at random, sums to the first column or more.

    Short lines end in NaN. The tail is Barndorff-Nielsen's saddlepoint approximation, corrected
    for continuity: unlike the normal curve it holds when a few lopsided lines carry the sum.
    """
    from scipy.optimize import brentq
    from scipy.special import logsumexp, ndtr

    leads = choices - choices[:, :1]
    leads = leads[np.nansum(np.abs(leads), axis=1) > 0]
    if not len(leads):
        return 1.0
    offered = ~np.isnan(leads)
    leads = np.nan_to_num(leads)
    leads /= np.gcd.reduce(leads.astype(np.int64).ravel())
    if leads.min() == 0:
        return 1.0
    log_probabilities = np.where(offered, -np.log(offered.sum(axis=1, keepdims=True)), -np.inf)
    if leads.max() == 0:
        return float(np.exp(logsumexp(log_probabilities, axis=1, b=leads == 0).sum()))

    def cumulants(tilt: float) -> tuple[float, float, float]:
        """Of the lead plus a half, which is positive exactly when the lead is at least 0."""
        logs = log_probabilities + tilt * leads
        largest = logs.max(axis=1, keepdims=True)
        probabilities = np.exp(logs - largest)
        totals = probabilities.sum(axis=1, keepdims=True)
        means = (probabilities * leads).sum(axis=1, keepdims=True) / totals
        spread = (probabilities * np.square(leads - means) / totals).sum()
        return (largest + np.log(totals)).sum() + tilt / 2, means.sum() + 0.5, spread

    tilt = brentq(lambda trial: cumulants(trial)[1], -50, 50)
    height, _, spread = cumulants(tilt)
    root = np.sign(tilt) * np.sqrt(max(-2 * height, 0))
    if abs(root) > 0.01:  # the correction is 0/0 at the centre
        root += np.log(2 * np.sinh(tilt / 2) * np.sqrt(spread) / root) / root
    return float(ndtr(-root))
