"""Intervals for metrics, each on the scale where its error is nearest to normal."""

from dataclasses import dataclass, replace

import numpy as np

from tabwitness.evaluation.metrics import KINDS, RANKED
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean, effective_rows
from tabwitness.stats.resampling import Estimate, wilson
from tabwitness.stats.student import NORMAL_95, student_quantile, two_sided_p
from tabwitness.stats.tails import pareto_shape

# An upper end this many e-folds above the value says only that nothing is known.
_LONGEST_REACH = 20.0
# The mean excess of a Pareto tail grows as 1 / (1 - shape). Squares of normal errors have a shape
# under the first of these, and past the second its estimate is too noisy to divide by.
_LIGHT_TAIL, _HEAVIEST_TAIL = 0.15, 0.75
# In standard errors. Set by simulation, so that the RMSE of 500 t(3) errors is covered.
_TAIL_REACH = 3.2


def interval_of(name: str, mean: Mean, dependence: Dependence) -> Estimate:
    scale = KINDS[name].scale
    if scale == "share":
        return dependence.share(mean)
    if name == "f1":
        # F1 counts each hit twice. Jaccard's index is the share of rows behind it.
        denominator = 2 - mean.value
        jaccard = Mean(mean.value / denominator, 2 * mean.influence / denominator**2, mean.mass)
        found = _within_unit(jaccard, dependence)
        low, high = (2 * end / (1 + end) for end in (found.low, found.high))
        return Estimate(mean.value, min(low, mean.value), max(high, mean.value))
    if scale == "unit":
        return _within_unit(mean, dependence)
    if scale == "free":
        return dependence.interval(mean)
    if scale == "loss":
        return above_zero(mean, dependence, tail_reach=_TAIL_REACH if name == "rmse" else 0)
    unexplained = Mean(1 - mean.value, -mean.influence, mean.mass)
    left = above_zero(unexplained, dependence, tail_reach=_TAIL_REACH)
    return Estimate(mean.value, 1 - left.high, 1 - left.low)


def above_zero(mean: Mean, dependence: Dependence, *, tail_reach: float = 0) -> Estimate:
    """On the logarithm, since a sample that misses the largest losses also looks more precise.

    Where a few units make most of the loss, Cornish and Fisher's term takes the upper end further.
    A sample of squared errors that holds none of the largest shows little skew, but the shape
    of its tail still tells of them. `tail_reach` is how far that takes the upper end again.
    """
    error, dof = dependence.error(mean)
    if mean.value <= 0 or not np.isfinite(error):
        return Estimate(mean.value, 0.0, mean.value if error == 0 else np.inf)
    reach, relative = student_quantile(dof), error / mean.value
    lean = max(
        0.0, dependence.skewness(mean) * (2 * NORMAL_95**2 + 1) / 6 - relative * reach**2 / 2
    )
    if tail_reach:
        shape = pareto_shape(dependence.moves(mean))
        lean += tail_reach * max(0.0, shape - _LIGHT_TAIL) / (1 - min(shape, _HEAVIEST_TAIL))
    down, up = np.exp(np.minimum(relative * np.array([reach, reach + lean]), _LONGEST_REACH))
    return Estimate(mean.value, mean.value / float(down), mean.value * float(up))


def _within_unit(mean: Mean, dependence: Dependence) -> Estimate:
    """Wilson's interval, on the rows that would give a share this error.

    One unseen row is added to the error, or a perfect score on few rows would look certain.
    """
    value = min(max(mean.value, 0.0), 1.0)
    error, dof = dependence.error(mean)
    if not np.isfinite(error):
        return Estimate(value, 0.0, 1.0)
    step = _one_unit(mean, dependence, error)
    rows = (value * (1 - value) + step) / (error**2 + step**2)
    return replace(wilson(value * rows, rows, student_quantile(dof)), value=value)


def _one_unit(mean: Mean, dependence: Dependence, error: float) -> float:
    """How far one independent row can move a score. A group of identical rows counts as one."""
    row = 1 / effective_rows(mean.mass)
    if dependence.groups is None:
        return row
    group = 1 / effective_rows(np.bincount(dependence.groups, mean.mass).astype(np.float64))
    apart = float(mean.influence @ mean.influence)
    return min(group, row * max(1, error**2 / apart)) if apart > 1e-24 else group


@dataclass(frozen=True)
class Difference(Estimate):
    error: float
    p_value: float


def difference_of(name: str, difference: Mean, dependence: Dependence) -> Difference:
    """Scores that count rows gain one unseen disagreement, as in Agresti and Min's interval."""

    error, dof = dependence.error(difference)
    if KINDS[name].scale in ("share", "unit") and (name not in RANKED or error < 1e-12):
        error = float(np.hypot(error, 1 / effective_rows(difference.mass)))
    half = student_quantile(dof) * error
    p_value = two_sided_p(difference.value, error, dof)
    return Difference(
        difference.value, difference.value - half, difference.value + half, error, float(p_value)
    )
