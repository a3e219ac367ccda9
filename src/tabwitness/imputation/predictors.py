"""One column's view of the others, and the encodings that its methods share."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tabwitness.imputation.grid import Grid, cells_at, sampled_rows
from tabwitness.models.encoder import MOST_LEVELS, Standardiser, centre_and_scale
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.gaussian import Gaussian

# In standard deviations. One wild cell must not throw a linear fill far away.
_FURTHEST = 12.0
# The normal's cost grows with the cube of its columns, and its accuracy hardly with more rows.
_GAUSSIAN_COLUMNS, _GAUSSIAN_ROWS = 40, 4000
_DAY = 86400


@dataclass(frozen=True)
class Predictors:
    grid: Grid
    column: int
    inputs: tuple[int, ...]  # the columns that it may be filled from, most related first
    values: Floats  # the grid's, with any draws that earlier columns have received

    @property
    def own(self) -> Floats:
        return self.grid.values[:, self.column]

    @property
    def levels(self) -> int:
        return self.grid.shape.levels[self.column]

    @property
    def measures(self) -> list[int]:
        return [at for at in self.inputs if not self.grid.shape.levels[at]]

    def others(self, rows: Ints) -> Floats:
        return cells_at(self.values, rows, self.inputs)

    def departures(self, rows: Ints) -> Floats:
        """How far the other numbers lie from their own leave-one-out interpolation."""
        parts = [self.values[rows, at] - self.grid.line(at)[rows] for at in self.measures]
        return np.column_stack([np.empty((len(rows), 0)), *parts])

    def calendar(self, rows: Ints) -> list[Floats]:
        """The time of day and the day of the week."""
        times = self.grid.times[rows]
        return [times % _DAY, (times // _DAY + 3) % 7] if self.grid.shape.calendar else []


def ridge(inputs: Floats, outcome: Floats, penalty: float = 1.0) -> Floats:
    """The slopes, and last the intercept."""
    centre = inputs.mean(axis=0)
    centred = inputs - centre
    gram = centred.T @ centred + penalty * np.eye(len(centre))
    slopes = np.linalg.solve(gram, centred.T @ outcome)
    return np.append(slopes, outcome.mean() - centre @ slopes)


def standardiser_of(grid: Grid, columns: tuple[int, ...]) -> Standardiser:
    """It takes the cells of these columns alone."""
    levels = [min(grid.shape.levels[at], MOST_LEVELS) for at in columns]
    return Standardiser(grid.values[:, list(columns)], dict(enumerate(levels)), _FURTHEST)


class Expectation:
    """The mean of one quantity given others, under a normal fitted to them all."""

    def __init__(self, others: Floats, own: Floats) -> None:
        both = np.column_stack([others[:, : min(_GAUSSIAN_COLUMNS, len(own) // 3)], own])
        self.centre, self.scale = centre_and_scale(both)
        both = both[sampled_rows(len(both), _GAUSSIAN_ROWS, False)]
        self.normal = Gaussian.fit((both - self.centre) / self.scale)

    def __call__(self, others: Floats) -> Floats:
        both = np.column_stack([others[:, : len(self.centre) - 1], np.full(len(others), np.nan)])
        filled, _ = self.normal.complete((both - self.centre) / self.scale)
        expected: Floats = filled[:, -1] * self.scale[-1] + self.centre[-1]
        return expected


class TrainingSet:
    """The known rows of a column, and what every method learns from them first."""

    def __init__(
        self, predictors: Predictors, rows: Ints, *, thorough: bool, wide: bool = False
    ) -> None:
        self.wide = wide  # the table has so many columns that each must cost less
        self.predictors, self.rows, self.thorough = predictors, rows, thorough
        self.truth = predictors.own[rows]
        self.design = standardiser_of(predictors.grid, predictors.inputs)
        self.encoded = self.design(predictors.others(rows))
        self._expectation: Expectation | None = None

    @property
    def expectation(self) -> Expectation:
        self._expectation = self._expectation or Expectation(self.encoded, self.truth)
        return self._expectation


class Method(Protocol):
    def predict(self, predictors: Predictors, rows: Ints) -> Floats:
        """A number for each row, or a row of the levels' probabilities. NaN where it cannot say."""
