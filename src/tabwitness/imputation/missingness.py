"""Informative missingness: whether being missing itself predicts the target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tabwitness.imputation.grid import Grid
from tabwitness.imputation.reading import Plan
from tabwitness.stats.arrays import Floats, Mask, labels_of
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek
from tabwitness.stats.multiple_testing import holm
from tabwitness.stats.resampling import Estimate
from tabwitness.stats.student import student_quantile, two_sided_p

# The chance that a table with no such column draws a finding.
ALPHA = 0.05
# In standard deviations of the target: Cohen's small effect. A large table proves any trifle.
LEAST_EFFECT = 0.2
# With fewer rows, groups or blocks of time on a side, its standard error is guesswork.
FEWEST_UNITS = 10
# Each class is a test, and rare ones would only use up the allowance.
MOST_CLASSES = 10


@dataclass(frozen=True)
class InformativeColumn:
    column: str
    target: str
    target_class: str | None  # None where the target is a quantity
    missing: int  # training rows, among those that have a target
    when_missing: float  # the class's share, or the mean
    when_known: float
    difference: Estimate
    p_value: float  # after Holm's correction
    metric: str  # "AUC" or "R²"
    score: float  # of the indicator alone, on the training rows


def informative_columns(plan: Plan, grid: Grid, target: str | None) -> list[InformativeColumn]:
    """Strongest first. `grid` holds the training rows."""
    place = next((at for at, column in enumerate(plan.columns) if column.name == target), None)
    if target is None or place is None:
        return []
    rows = np.isfinite(grid.values[:, place]) & np.isfinite(grid.times)
    mask = grid.missing[rows]
    counts = mask.sum(axis=0)
    if not counts.any():
        return []
    dependence = Dependence(
        labels_of(grid.groups[rows]) if plan.group else None,
        grid.times[rows] if plan.clock else None,
    )
    # A column that is left keeps its missing values, and one that is known too late is no feature.
    tested = [
        at
        for at, column in enumerate(plan.columns)
        if column.informs and not column.left
        if counts[at] and _has_enough(mask[:, at], dependence)
    ]
    if not tested:
        return []
    outcomes = dict(_outcomes(grid.values[rows, place], plan.columns[place].levels))
    pairs = [(at, label) for at in tested for label in outcomes]
    tests = [mean_difference(outcomes[label], mask[:, at], dependence) for at, label in pairs]
    found: dict[int, InformativeColumn] = {}
    adjusted = holm([p_value for _, p_value in tests])
    for index in np.argsort(adjusted, kind="stable"):
        (at, label), (difference, _) = pairs[index], tests[index]
        outcome, missing = outcomes[label], mask[:, at]
        if label is not None:  # two shares differ by at most 1
            difference = replace(
                difference, low=max(difference.low, -1), high=min(difference.high, 1)
            )
        large = abs(difference.value) >= LEAST_EFFECT * outcome.std()
        if adjusted[index] < ALPHA and large and at not in found:
            found[at] = InformativeColumn(
                plan.columns[at].name, target, label, int(counts[at]),
                float(outcome[missing].mean()), float(outcome[~missing].mean()), difference,
                float(adjusted[index]), *_score(outcome, missing, is_class=label is not None),
            )  # fmt: skip
    return sorted(found.values(), key=lambda column: -column.score)


def mean_difference(
    outcome: Floats, missing: Mask, dependence: Dependence
) -> tuple[Estimate, float]:
    """The mean where `missing`, less the mean elsewhere, with its two-sided p-value."""
    inside = missing.astype(np.float64)
    difference = hajek(outcome, inside).minus(hajek(outcome, 1 - inside))
    value, (error, dof) = difference.value, dependence.error(difference)
    # A few rows that hold none of a rare class show no spread, so the error is at least the pooled.
    error = max(error, float(outcome.std() * np.sqrt(1 / missing.sum() + 1 / (~missing).sum())))
    half = student_quantile(dof) * error
    return Estimate(value, value - half, value + half), float(two_sided_p(value, error, dof))


def _has_enough(missing: Mask, dependence: Dependence) -> bool:
    return all(
        (side.sum() if units is None else len(np.unique(units[side]))) >= FEWEST_UNITS
        for side in (missing, ~missing)
        for units in (dependence.groups, dependence.blocks)
    )


def _outcomes(values: Floats, levels: tuple[object, ...]) -> Iterator[tuple[str | None, Floats]]:
    """The quantity itself, the rarer of two classes, or each of the commonest against the rest."""
    if values.min() == values.max():
        return
    if not levels:
        yield None, values
        return
    codes, counts = np.unique(values, return_counts=True)
    commonest = codes[np.argsort(-counts, kind="stable")]
    for code in commonest[1:] if len(codes) == 2 else commonest[:MOST_CLASSES]:
        yield str(levels[int(code)]), (values == code) * 1.0


def _score(outcome: Floats, missing: Mask, is_class: bool) -> tuple[str, float]:
    if is_class:
        return "AUC", 0.5 + float(
            abs(missing[outcome == 1].mean() - missing[outcome == 0].mean())
        ) / 2
    return "R²", float(np.corrcoef(outcome, missing)[0, 1] ** 2)
