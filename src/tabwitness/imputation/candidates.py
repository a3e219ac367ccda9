"""The candidate methods for a column, simplest first, and how a prediction becomes a cell."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from tabwitness.imputation.boosting import Boosting, ResidualBoosting
from tabwitness.imputation.knn import Neighbours
from tabwitness.imputation.methods import (
    Average,
    GaussianEM,
    Interpolation,
    Median,
    Regression,
)
from tabwitness.imputation.nominal import is_closed_set
from tabwitness.imputation.predictors import Method, Predictors, TrainingSet
from tabwitness.stats.arrays import Floats, Ints

Learner = Callable[[TrainingSet], Method]
CHAINED = "chained draws with matching"
TREES = ("boosting", "residual boosting")
# Trees cannot beat a line on fewer known cells, and cost a tree a level in every round.
_FEWEST_FOR_TREES, _MOST_LEVELS_FOR_TREES = 100, 30
# A column with no more values than this is a scale, and draws land on its points.
_SCALE_POINTS = 50
_MOST_DECIMALS = 12


@dataclass(frozen=True)
class Candidate:
    members: tuple[str, ...]  # methods whose predictions are averaged
    drawn: bool = False

    @property
    def name(self) -> str:
        name = self.members[0] if len(self.members) == 1 else f"blend of {' + '.join(self.members)}"
        if not self.drawn or name == CHAINED:
            return name
        return {
            "mean": "draw from the column",
            "mode": "draw from the column",
            "mode given the others": "draw given the others",
        }.get(name, f"draw from {name}")


def learners(predictors: Predictors, known: int, run: int) -> dict[str, Learner]:
    """`run` is the length of the missing values to be filled."""
    ordered, trees = predictors.grid.shape.ordered, known >= _FEWEST_FOR_TREES
    informed = bool(predictors.inputs)
    trees_can_split = trees and (informed or predictors.grid.shape.calendar)
    listed: list[tuple[str, Learner, bool]] = [
        ("mode" if predictors.levels else "mean", Average, True),
        ("median", Median, not predictors.levels),
        ("nearest in time" if predictors.levels else "interpolation", Interpolation, ordered),
        (fallback(predictors), Regression, informed),
        ("Gaussian EM", GaussianEM, informed and not predictors.levels),
        ("neighbours", Neighbours, informed),
        ("boosting", Boosting, trees_can_split and predictors.levels <= _MOST_LEVELS_FOR_TREES),
        (
            "residual boosting",
            partial(ResidualBoosting, run=run),
            trees and ordered and not predictors.levels,
        ),
    ]
    return {name: learner for name, learner, eligible in listed if eligible}


def fallback(predictors: Predictors) -> str:
    """The method for cells that another has no answer for, as in a series with no known cell."""
    return "mode given the others" if predictors.levels else "regression"


@dataclass(frozen=True)
class Finish:
    """Keeps numbers within what the column has shown, and to sensible digits."""

    low: float
    high: float
    decimals: int | None
    points: Floats | None
    closed: bool  # every fill lands on a point, and not only draws

    @classmethod
    def of(cls, known: Floats, whole: bool) -> "Finish":
        points = np.unique(known)
        shown = (d for d in range(_MOST_DECIMALS + 1) if (points.round(d) == points).all())
        decimals = next(shown, None)
        if decimals is not None and not whole:
            decimals = max(decimals, 3 - int(np.floor(np.log10(known.std() or 1))))
        is_scale = len(points) <= min(_SCALE_POINTS, len(known) / 5)
        closed = is_closed_set(known)
        return cls(points[0], points[-1], decimals, points if is_scale or closed else None, closed)

    def __call__(self, values: Floats, predictors: Predictors, rows: Ints, drawn: bool) -> Floats:
        low, high = np.full(len(rows), self.low), np.full(len(rows), self.high)
        if predictors.grid.shape.ordered:  # a trend may have left the range that was learnt
            for end in predictors.grid.anchors(predictors.column, rows).ends(predictors.own):
                low, high = np.fmin(low, end), np.fmax(high, end)
        values = np.clip(values, low, high)
        if (drawn or self.closed) and self.points is not None:
            nearest = np.searchsorted((self.points[1:] + self.points[:-1]) / 2, values)
            inside = (values >= self.low) & (values <= self.high)
            values = np.where(inside, self.points[nearest], values)
        return (values if self.decimals is None else values.round(self.decimals)) + 0.0  # not -0
