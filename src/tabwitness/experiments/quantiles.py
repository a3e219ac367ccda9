"""Quantile metrics, such as p95(latency), with Woodruff's interval for rows that share a unit."""

import math
import re

import numpy as np

from tabwitness.errors import InputError
from tabwitness.experiments.periods import period_weights
from tabwitness.experiments.units import Metric, Ranked
from tabwitness.phrasing import quoted
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.student import student_quantile

_SPELLING = re.compile(r"(?is)\s*(?:p(\d+(?:\.\d+)?)|median)\s*\((.+)\)\s*")
# A sum of weights can fall this far short of a rank that it reaches exactly.
_ROUNDING = 1e-12


def parse_quantile(metric: str) -> tuple[str, float] | None:
    """The column and the level, if the metric is spelt as a quantile.

    >>> parse_quantile("p95(latency)"), parse_quantile("median(spend)"), parse_quantile("spend")
    (('latency', 0.95), ('spend', 0.5), None)
    """
    if not (match := _SPELLING.fullmatch(metric)):
        return None
    level = float(match[1] or 50) / 100
    if not 0 < level < 1:
        raise InputError(
            f"{quoted(metric)} needs a percentile above 0 and below 100, such as p95 or p99.9."
        )
    return match[2].strip(), level


def quantile_metric(name: str, values: Floats, level: float) -> Metric:
    """From one value for each row, with NaN where it is missing."""
    observed = ~np.isnan(values)
    order = np.argsort(values)[: observed.sum()]
    above = np.zeros(len(values))
    if len(order):
        above[order] = _above(values[order], np.ones(len(order)), level)
    ranked = Ranked(level, values[order], order)
    return Metric(name, "quantile", above, observed.astype(np.float64), observed, ranked)


def compare_quantiles(
    ranked: Ranked, arms: Ints, arm: int, periods: Ints | None
) -> tuple[float, float, float, float, float]:
    """The difference, its error and degrees of freedom, and the control's quantile and error.

    Each arm's interval is lopsided. They are combined by Zou and Donner's method (MOVER), and the
    error is that of the longer side, which keeps the coverage where values are tied.
    """
    of_rows, level = arms[ranked.units], ranked.level
    weights = np.ones(len(of_rows))
    if periods is not None:
        weights = _same_mix(periods[ranked.units], of_rows, arm)
    members = [(of_rows == side) & (weights > 0) for side in (0, arm)]
    variances, dofs = np.transpose(
        [_rank_variance(ranked.values[m], weights[m], ranked.units[m], level) for m in members]
    )
    dof = float(variances.sum() ** 2 / np.sum(variances**2 / dofs))
    reach, ends = student_quantile(dof), []
    for rows, half in zip(members, reach * np.sqrt(variances), strict=True):
        low, middle, high = _at(
            ranked.values[rows], weights[rows], [level - half, level, level + half]
        )
        ends.append((middle, middle - low, high - middle))
    (control, control_down, control_up), (treated, down, up) = ends
    longer = max(math.hypot(down, control_up), math.hypot(up, control_down))
    return treated - control, longer / reach, dof, control, max(control_down, control_up) / reach


def _at(values: Floats, weights: Floats, levels: list[float]) -> list[float]:
    """By nearest rank. A level beyond 0 or 1 lies outside all that was seen, and is unbounded."""
    shares = np.cumsum(weights)
    places = np.searchsorted(shares, (np.clip(levels, 0, 1) - _ROUNDING) * shares[-1])
    return [
        float(values[place]) if 0 < level < 1 else math.copysign(math.inf, level - 0.5)
        for level, place in zip(levels, places, strict=True)
    ]


def _above(values: Floats, weights: Floats, level: float) -> Floats:
    """1 above the quantile and 0 below. Its ties share what is left of the tail."""
    (quantile,) = _at(values, weights, [level])
    above, tied = values > quantile, values == quantile
    left = (1 - level) * weights.sum() - weights[above].sum()
    return np.where(tied, max(left, 0) / weights[tied].sum(), above)


def _rank_variance(
    values: Floats, weights: Floats, units: Ints, level: float
) -> tuple[float, float]:
    """Of the share of rows below the quantile, by the design effect; and its degrees of freedom."""
    shares = weights / weights.sum()
    moves = shares * (_above(values, weights, level) - (1 - level))
    sizes, totals = np.bincount(units, shares), np.bincount(units, moves)
    effective_n = max(1 / float(sizes @ sizes), 2)
    design_effect = (totals @ totals) / (moves @ moves) if moves.any() else 1.0
    variance = level * (1 - level) * (shares @ shares) * max(design_effect, 1)
    return float(variance * effective_n / (effective_n - 1)), effective_n - 1


def _same_mix(periods: Ints, arms: Ints, arm: int) -> Floats:
    """Each row's weight, so that this arm and the control have the same mix of periods."""
    control, treated = (np.bincount(periods, arms == side).astype(np.float64) for side in (0, arm))
    own = np.where(arms == arm, treated[periods], control[periods])
    return np.asarray(period_weights(control, treated)[periods] / np.maximum(own, 1))
