"""Hides known values in three ways, to see how far each estimator strays from their mean."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.phrasing import quoted
from tabwitness.scan.typed import as_floats
from tabwitness.stats import ipw
from tabwitness.stats.arrays import Floats, Mask, ranks_of

KEPT_SHARE = 0.64
REPEATS = 500
# No row is certain to stay or to go, so that every weight is finite and under 13.
LEAST_CHANCE, MOST_CHANCE = 0.08, 0.97
_FAVOURED, _OTHERS = 0.84, 0.34
_AT_LOWEST, _FALL = 0.93, 0.72
_FIRST_HOUR, _LAST_HOUR = 7, 21
_BISECTIONS = 50


@dataclass(frozen=True)
class Errors:
    """One estimator's errors under one mechanism. 95% of them lie from `low` to `high`."""

    mechanism: str
    estimator: str
    bias: float
    low: float
    high: float
    rmse: float


@dataclass(frozen=True)
class Simulation:
    rows: int
    mean: float
    repeats: int
    kept_share: float
    favoured: str  # the rows that MAR keeps more often
    errors: tuple[Errors, ...]


def probabilities_from(scores: Floats, share: float) -> Floats:
    """The scores, all moved by one amount and clipped, so that they average `share`."""
    low, high = -1 - scores.max(), 1 - scores.min()
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        propensities: Floats = np.clip(scores + middle, LEAST_CHANCE, MOST_CHANCE)
        low, high = (middle, high) if propensities.mean() < share else (low, middle)
    return propensities


def mechanisms(values: Floats, favoured: Mask, share: float = KEPT_SHARE) -> dict[str, Floats]:
    """Each row's chance of being kept."""
    height = (values - values.min()) / (np.ptp(values) or 1)
    scores = {
        "MCAR": np.zeros(len(values)),
        "MAR": np.where(favoured, _FAVOURED, _OTHERS),
        "MNAR": _AT_LOWEST - _FALL * height,
    }
    return {name: probabilities_from(score, share) for name, score in scores.items()}


def hide_once(values: Floats, propensities: Floats, uniforms: Floats) -> dict[str, float]:
    """Each estimator's mean from the rows whose uniform is below their chance."""
    left = np.where(uniforms < propensities, values, np.nan)
    weights = ipw.inverse_weights(left, propensities)
    return {
        "complete_cases": ipw.complete_cases(left).value,
        "horvitz_thompson": ipw.horvitz_thompson(left, weights).value,
        "hajek": ipw.hajek(left, weights).value,
    }


def by_day(seconds: Floats) -> Mask:
    hours = seconds // 3600 % 24
    return (hours >= _FIRST_HOUR) & (hours <= _LAST_HOUR)


def choose_favoured(
    values: Floats, seconds: Floats | None, cells: Mapping[str, pl.Series]
) -> tuple[Mask, str]:
    """Daytime if the times have hours, or else the split by another column that matters most."""
    if seconds is not None and 0 < (day := by_day(seconds)).sum() < len(day):
        return day, f"from {_FIRST_HOUR:02}:00 to {_LAST_HOUR}:59"
    splits = {"in the first half of the table": np.arange(len(values)) < len(values) / 2}
    for name, column in cells.items():
        if column.dtype != pl.String:
            splits[f"where {quoted(name)} is in its upper half"] = ranks_of(as_floats(column)) > 0.5
        elif column.count():
            level = column.drop_nulls().mode().sort()[0]
            matches = (column == level).fill_null(False).to_numpy()
            splits[f"where {quoted(name)} is {quoted(level)}"] = matches
    errors = values - values.mean()
    best = max(splits, key=lambda name: abs(errors[splits[name]].sum()))
    return splits[best], best


def simulate_missing(
    values: Floats, favoured: Mask, described: str, share: float, repeats: int, seed: int
) -> Simulation:
    """The mechanisms share each repeat's uniforms, drawn again if one would leave no value."""
    truth, propensities = float(values.mean()), mechanisms(values, favoured, share)
    found: dict[tuple[str, str], list[float]] = {}
    for repeat in range(repeats):
        random = np.random.default_rng([seed, repeat])
        uniforms = random.random(len(values))
        while not all((uniforms < chance).any() for chance in propensities.values()):
            uniforms = random.random(len(values))
        for mechanism, propensity in propensities.items():
            for estimator, value in hide_once(values, propensity, uniforms).items():
                found.setdefault((mechanism, estimator), []).append(value - truth)
    errors = []
    for names, misses in found.items():
        low, high = np.quantile(misses, [0.025, 0.975]).tolist()
        rmse = float(np.sqrt(np.square(misses).mean()))
        errors.append(Errors(*names, float(np.mean(misses)), low, high, rmse))
    return Simulation(len(values), truth, repeats, share, described, tuple(errors))
