"""A correlation between two sets of residuals, with its interval and p-value."""

import math
from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats
from tabwitness.stats.attention import Attention
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean
from tabwitness.stats.student import NORMAL_95, student_quantile, two_sided_p

# Fisher's error assumes bell-shaped columns. The measured one is used if it is this much larger.
_HEAVY_TAILS = 1.15
# Residuals this small, beside terms that reach 1, are rounding.
_NOTHING = 1e-10
_NEARLY_ONE = 1 - 1e-15


@dataclass(frozen=True)
class Link:
    r: float
    low: float
    high: float
    p_value: float
    rows: int

    @property
    def is_clear(self) -> bool:
        return self.p_value < 0.05


def measure_link(
    x: Floats, y: Floats, spent: int, dependence: Dependence, ranked: bool = False
) -> Link | None:
    """`spent` terms were fitted to get these residuals. None if too little is left.

    A side with several terms is a category. Then r has no sign, and is the root of the share of
    variance in common: the correlation ratio against a number, and Cramér's V against a category.
    """
    x, y = (matrix[:, np.abs(matrix).max(axis=0) > _NOTHING] for matrix in (x, y))
    if not x.size or not y.size or len(x) - spent < x.shape[1] + y.shape[1] + 2:
        return None
    if x.shape[1] == y.shape[1] == 1:
        return _signed(x[:, 0], y[:, 0], len(x) - spent, dependence, ranked)
    return _unsigned(Attention.fit(x).keys, Attention.fit(y).keys, len(x) - spent, dependence)


def _correlation(x: Floats, y: Floats) -> Mean:
    x, y = x / np.linalg.norm(x), y / np.linalg.norm(y)
    r = float(np.clip(x @ y, -1, 1))
    return Mean(r, x * y - r * (x * x + y * y) / 2, np.ones(len(x)))


def _signed(x: Floats, y: Floats, free: int, dependence: Dependence, ranked: bool) -> Link:
    mean = _correlation(x, y)
    r = float(np.clip(mean.value, -_NEARLY_ONE, _NEARLY_ONE))
    # Ranks vary a little more, by the factors of Fieller and of Bonett and Wright.
    z, fisher = math.atanh(r), math.sqrt((1 + ranked * (0.06 + r * r / 2)) / (free - 3))
    measured, dof = dependence.error(mean)
    measured /= max(1 - r * r, 1e-9)
    half = NORMAL_95 * fisher
    p_value = two_sided_p(r, math.sqrt((1 - r * r) / (free - 2)), free - 2)
    tied = dependence.groups is not None or dependence.blocks is not None
    if tied or measured > _HEAVY_TAILS * fisher:
        half = max(half, student_quantile(dof) * measured)
        p_value = max(p_value, two_sided_p(z, measured, dof))
    low, high = min(math.tanh(z - half), mean.value), max(math.tanh(z + half), mean.value)
    return Link(mean.value, low, high, float(p_value), len(x))


def _unsigned(x: Floats, y: Floats, free: int, dependence: Dependence) -> Link:
    """Pillai's trace, whose interval comes from the noncentral F. `x` and `y` are orthonormal."""
    from scipy.optimize import brentq
    from scipy.special import fdtrc, ncfdtr

    left, canonical, right = np.linalg.svd(x.T @ y, full_matrices=False)
    share = min(float(np.mean(np.square(canonical))), _NEARLY_ONE)
    worth = float(free)
    if dependence.groups is not None or dependence.blocks is not None:
        # The design effect of the wider side's terms, or of the closest variates if that is more.
        variates = (x @ left[:, 0], y @ right[0])
        wide, other = (x, variates[1]) if x.shape[1] > y.shape[1] else (y, variates[0])
        sets = ([_correlation(term, other) for term in wide.T], [_correlation(*variates)])
        worth /= max(1.0, *(_design_effect(means, dependence) for means in sets))
    between = x.shape[1] * y.shape[1]
    within = len(canonical) * max(worth - 1 - max(x.shape[1], y.shape[1]), 1)
    ratio, total = share / (1 - share) * within / between, between + within + 1

    def bound(chance: float) -> float:
        def excess(r: float) -> float:
            # Levels are drawn at random too, which adds to the noncentral F's own spread.
            centre, size = total * r * r / (1 - r * r), max(within / (1 + r * r), 1)
            return float(np.nan_to_num(ncfdtr(between, size, centre, ratio))) - chance

        if excess(0) <= 0:
            return 0.0
        return 1.0 if excess(0.9999) > 0 else float(brentq(excess, 0, 0.9999, xtol=1e-7))

    r = math.sqrt(share)
    p_value = float(fdtrc(between, within, ratio))
    return Link(r, min(bound(0.975), r), max(bound(0.025), r), p_value, len(x))


def _design_effect(means: list[Mean], dependence: Dependence) -> float:
    """Stretched by Student's factor, since it is itself estimated."""
    tied = [dependence.error(mean) for mean in means]
    reach = sum((error * student_quantile(dof) / NORMAL_95) ** 2 for error, dof in tied)
    loose = sum(float(mean.influence @ mean.influence) for mean in means)
    return reach / loose if loose else 1.0
