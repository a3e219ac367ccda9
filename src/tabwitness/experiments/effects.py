"""Each arm's effect on each metric, by every estimator that the options allow."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tabwitness.experiments.aipw import Learner, aipw_scores, cross_fit
from tabwitness.experiments.cuped import cuped
from tabwitness.experiments.hybrid import UNITS_PER_MODEL, Scores, from_outside, hybrid
from tabwitness.experiments.quantiles import compare_quantiles
from tabwitness.experiments.stratified import rare_error, within_periods, without_covariates
from tabwitness.experiments.units import Metric, Ranked
from tabwitness.experiments.welch import Sums, Welch, skewness_of, welch
from tabwitness.models.blend import predict_blended
from tabwitness.models.features import Features
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.resampling import Estimate
from tabwitness.stats.student import student_quantile, two_sided_p

PLAIN, CUPED, AIPW, HYBRID = ESTIMATORS = ("plain", "cuped", "aipw", "hybrid")
# CUPED needs this many units for each slope. With fewer, it loses more than it can gain.
_UNITS_PER_SLOPE = 4


@dataclass(frozen=True)
class Adjustment:
    """What may reduce the variance, for every unit."""

    features: Features
    design: Floats
    predictions: dict[str, Floats]
    folds: Ints
    propensities: Floats | None = None  # of each arm, if the units were not randomised
    learner: Any = None  # a scikit-learn regressor, in place of our own


@dataclass(frozen=True)
class Fit:
    """One estimator's answer for one arm."""

    estimate: float
    error: float
    dof: float
    control: float  # the control's level
    control_error: float
    correlation: float  # of the two estimates
    weights: dict[str, float] | None = None  # the hybrid's

    @property
    def p_value(self) -> float:
        return float(two_sided_p(self.estimate, self.error, self.dof))

    def reach(self, alpha: float = 0.05) -> float:
        """In standard errors."""
        return student_quantile(self.dof, alpha)

    def interval(self, reach: float) -> Estimate:
        half = reach * self.error if self.error else 0.0
        return Estimate(self.estimate, self.estimate - half, self.estimate + half)

    def relative(self, reach: float) -> Estimate | None:
        """As a share of the control's level, by Fieller's method. None if that may be 0."""
        if not abs(self.control) > reach * self.control_error:
            return None
        value = self.estimate / abs(self.control)
        own, base = (
            reach * error / abs(self.control) for error in (self.error, self.control_error)
        )
        middle = value - np.sign(self.control) * self.correlation * own * base
        half = np.sqrt(max(0.0, middle**2 - (1 - base**2) * (value**2 - own**2)))
        low, high = ((middle + sign * half) / (1 - base**2) for sign in (-1, 1))
        return Estimate(value, float(min(low, value)), float(max(high, value)))


def plain_fits(metric: Metric, arms: Ints, count: int, periods: Ints | None = None) -> list[Fit]:
    """For each arm after the control."""
    if metric.ranked:
        return [_quantile_fit(metric.ranked, arms, arm, periods) for arm in range(1, count)]
    if periods is not None:
        return [_stratified_fit(metric, arms, arm, periods) for arm in range(1, count)]
    origin = 0.0 if metric.kind == "proportion" else float(metric.sums.sum() / metric.counts.sum())
    control, *others = (Sums.of(metric.take(arms == arm), origin) for arm in range(count))
    spread, skewness = float(np.sqrt(control.variance)), skewness_of(metric)

    def fit_of(test: Welch) -> Fit:
        error = float(test.error)
        level, correlation = origin + float(control.value), -spread / error if error else 0.0
        return Fit(float(test.estimate), error, float(test.dof), level, spread, correlation)

    return [fit_of(welch(control, sums, skewness)) for sums in others]


def _quantile_fit(ranked: Ranked, arms: Ints, arm: int, periods: Ints | None) -> Fit:
    estimate, error, dof, control, spread = compare_quantiles(ranked, arms, arm, periods)
    correlation = -min(1.0, spread / error) if 0 < error < np.inf else 0.0
    return Fit(estimate, error, dof, control, spread, correlation)


def _stratified_fit(metric: Metric, arms: Ints, arm: int, periods: Ints) -> Fit:
    pair = (arms == 0) | (arms == arm)
    metric_of_pair, treated, periods = metric.take(pair), arms[pair] == arm, periods[pair]
    weighted = within_periods(metric_of_pair, treated, periods)
    (fit,) = plain_fits(weighted, treated.astype(np.int64), 2)
    if metric.kind == "proportion" and metric.is_plain:
        fit = replace(fit, error=max(fit.error, rare_error(metric_of_pair, treated, periods)))
    # Each period's level was estimated too, which makes the residuals look smaller.
    units = int(weighted.observed.sum())
    spent = len(np.unique(periods[weighted.observed])) - 1
    return _spending(fit, spent, units)


def _spending(fit: Fit, parameters: int, units: int) -> Fit:
    widening = float(np.sqrt(units / max(units - parameters, 1)))
    return replace(fit, error=widening * fit.error, control_error=widening * fit.control_error)


def fit_within_periods(
    metric: Metric, arms: Ints, count: int, periods: Ints, adjustment: Adjustment
) -> list[dict[str, Fit]]:
    """As `fit_metric`, where the arms' shares changed. Predictions serve as covariates."""
    fits = [{PLAIN: plain} for plain in plain_fits(metric, arms, count, periods)]
    outside = (column for columns in adjustment.predictions.values() for column in columns.T)
    predicted = [column for column in outside if not np.isnan(column).all()]
    filled = [
        np.nan_to_num((column - np.nanmean(column)) / (np.nanstd(column) or 1))
        for column in predicted
    ]
    design, units = np.column_stack([adjustment.design, *filled]), int(metric.observed.sum())
    if not metric.ranked and 0 < design.shape[1] <= units / UNITS_PER_MODEL:
        adjusted = without_covariates(metric, periods * count + arms, design)
        for found, fit in zip(fits, plain_fits(adjusted, arms, count, periods), strict=True):
            found[CUPED] = _spending(fit, 2 * design.shape[1], units)
    return fits


def _linearised(metric: Metric, arms: Ints) -> Floats:
    """One outcome for each unit, whose mean in an arm is the arm's ratio and has its variance."""
    if metric.is_plain:
        return metric.sums
    counts = np.bincount(arms, metric.counts)
    levels = (np.bincount(arms, metric.sums) / counts)[arms]
    usual = (counts / np.bincount(arms))[arms]
    return levels + (metric.sums - levels * metric.counts) / usual


def fit_metric(
    metric: Metric, arms: Ints, count: int, adjustment: Adjustment
) -> list[dict[str, Fit]]:
    """For each arm after the control, the fits by estimator. One that lacks units is absent."""
    fits = [{PLAIN: fit} for fit in plain_fits(metric, arms, count)]
    if metric.ranked or not (adjustment.design.shape[1] or adjustment.predictions):
        return fits
    seen, propensities = metric.observed, adjustment.propensities
    arms, folds, design = arms[seen], adjustment.folds[seen], adjustment.design[seen]
    outcome = _linearised(metric.take(seen), arms)
    members = [np.flatnonzero(arms == arm) for arm in range(count)]
    levels = [np.full(len(arms), outcome[own].mean()) for own in members]
    bare = [
        aipw_scores(outcome, own, level, None) for own, level in zip(members, levels, strict=True)
    ]
    by_name, spent = {PLAIN: bare}, 0
    if design.shape[1] and min(len(np.unique(folds[own])) for own in members) > 1:
        features = replace(adjustment.features, matrix=adjustment.features.matrix[seen])
        learner = _learner(features, design, outcome, adjustment.learner)
        by_name[AIPW] = []
        for arm, own in enumerate(members):
            chances = None if propensities is None else propensities[seen, arm]
            by_name[AIPW].append(aipw_scores(outcome, own, cross_fit(learner, own, folds), chances))
    if propensities is None and 0 < design.shape[1] <= len(arms) / _UNITS_PER_SLOPE:
        by_name[CUPED], spent = cuped(outcome, arms, design)
    outside = {
        name: [from_outside(outcome, own, prediction[seen, arm]) for arm, own in enumerate(members)]
        for name, prediction in adjustment.predictions.items()
    }
    for arm, found in enumerate(fits, 1):
        plain, pair = found[PLAIN], (members[0], members[arm])
        scores = {
            name: Scores(by_arm[0], by_arm[arm] - by_arm[0]) for name, by_arm in by_name.items()
        }
        if CUPED in scores:
            textbook = np.sqrt(sum(outcome[own].var(ddof=1) / len(own) for own in pair))
            fit = _fit(scores[CUPED], plain, float(textbook))
            found[CUPED] = replace(fit, dof=plain.dof * (1 - spent / (len(arms) - count)))
        unaided = float(np.sqrt(scores[PLAIN].covariance[1, 1]))
        if AIPW in scores:
            found[AIPW] = _fit(scores[AIPW], plain, unaided)
        if 0 < len(outside) <= sum(map(len, pair)) / UNITS_PER_MODEL:
            ours = [name for name in (AIPW, PLAIN) if name in scores]
            others = [Scores(by_arm[0], by_arm[arm] - by_arm[0]) for by_arm in outside.values()]
            mixed, weights = hybrid([*(scores[name] for name in ours), *others], folds)
            labels = [*ours, *(f"{name} (column)" if name in ours else name for name in outside)]
            named = dict(zip(labels, weights.tolist(), strict=True))
            found[HYBRID] = replace(_fit(mixed, plain, unaided), weights=named)
    return fits


def linear_effects(metric: Metric, arms: Ints, design: Floats) -> Floats | None:
    """CUPED's estimate for each arm after the control. None for a quantile or too few units."""
    seen = metric.observed
    if metric.ranked or design.shape[1] > seen.sum() / _UNITS_PER_SLOPE:
        return None
    outcome = _linearised(metric.take(seen), arms[seen])
    levels = np.mean(cuped(outcome, arms[seen], design[seen])[0], axis=1)
    return np.asarray(levels[1:] - levels[0])


def _learner(features: Features, design: Floats, outcome: Floats, own: Any) -> Learner:
    if own is None:
        return lambda train, test: predict_blended(features, design, outcome, train, test)
    from sklearn.base import clone

    return lambda train, test: clone(own).fit(design[train], outcome[train]).predict(design[test])


def _fit(scores: Scores, plain: Fit, unaided: float) -> Fit:
    """The plain test's allowance for few, uneven or eventless units carries over.

    `unaided` is what these scores' error would be with nothing to predict from.
    """
    if not unaided > 1e-12 * abs(plain.control):
        return plain
    covariance = scores.covariance
    base, own = np.sqrt(np.diag(covariance)).tolist()
    allowance = plain.error / unaided
    correlation = float(covariance[0, 1] / base / own) if base and own else 0.0
    estimate, control = float(scores.difference.mean()), float(scores.control.mean())
    return Fit(estimate, allowance * own, plain.dof, control, allowance * base, correlation)
