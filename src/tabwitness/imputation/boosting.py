"""Boosted trees: on the column itself, and on its residual from interpolation.

The quick model of `modelling/` has one small size, made to tell whether there is a signal. These
trees are small in a trial and large in the winner, whose fills are the product, and take 250 levels
where it takes 60. With the quick model in their place, `benchmarks/imputation.py` gives 0.5% to 2%
more error on the numbers of the wine, housing and air tables.
"""

from typing import Any

import numpy as np

from tabwitness.imputation.grid import Anchors, cells_at
from tabwitness.imputation.predictors import Expectation, Predictors, TrainingSet, ridge
from tabwitness.models.encoder import centre_and_scale
from tabwitness.models.quick import load_ensemble
from tabwitness.stats.arrays import Floats, Ints, Mask
from tabwitness.stats.resampling import SEED

# A trial only has to rank the methods. The winner is then grown more slowly, for longer.
_TRIAL_TREES, _FINAL_TREES = 28, 100
# The learning rate times the number of trees.
_TRIAL_PACE, _FINAL_PACE = 7.0, 12.0
# Below this many rows, trees are fewer and go half as far.
_SMALL = 2000
# The most related columns are also measured against both ends of the run of missing values.
_ACROSS = 6
# Trees start from this share of the linear estimate. All of it is hard to undo where it is wrong.
_HEAD_START = 0.5
# Trees know nothing of rows that are emptier than all but this many of those they grew on.
_FAMILIAR_ROWS = 20


class _Trees:
    def __init__(
        self, training: TrainingSet, inputs: Floats, outcome: Floats, light: bool = False
    ) -> None:
        """`light` is for short runs, where the linear stage leaves the trees little to find."""
        ensemble = load_ensemble()
        predictors, rows = training.predictors, len(inputs)
        self.used = np.flatnonzero((~np.isnan(inputs)).any(axis=0))
        self.width = len(predictors.inputs)
        self.most_missing = np.sort(self._count_missing(inputs))[-min(rows, _FAMILIAR_ROWS)]
        self.scale = 1.0 if predictors.levels else float(outcome.std()) or 1.0
        levels = np.zeros(inputs.shape[1], np.int64)
        levels[: len(predictors.inputs)] = [
            predictors.grid.shape.levels[at] for at in predictors.inputs
        ]
        trees, pace = (
            (_FINAL_TREES, _FINAL_PACE) if training.thorough else (_TRIAL_TREES, _TRIAL_PACE)
        )
        fine = training.thorough and not light
        bins = 255 if fine else 63
        if training.wide and rows < _SMALL:  # with so few rows, trying the bins is most of the work
            bins = 63 if fine else 31
        if rows < _SMALL or predictors.levels:
            trees, pace = trees * 2 // 3, pace / 2
        elif light:
            trees, pace = trees // 2, pace * 2 / 3
        if predictors.levels > 2:  # each round grows a tree for every level
            trees, pace = (
                max(10, trees * 3 // predictors.levels),
                pace * max(0.4, 3 / predictors.levels),
            )
        self.model: Any = (
            ensemble.HistGradientBoostingClassifier
            if predictors.levels
            else ensemble.HistGradientBoostingRegressor
        )(
            max_iter=trees,
            learning_rate=min(0.25, pace / trees),
            max_leaf_nodes=int(np.clip(rows // 60, 6, 34 if fine else 20)),
            min_samples_leaf=int(np.clip(rows // 100, 5, 15)),
            l2_regularization=1.0,
            max_features=0.5,
            max_bins=max(bins, levels.max()),
            categorical_features=levels[self.used] > 2,
            early_stopping=False,
            random_state=SEED,
        )
        self.model.fit(inputs[:, self.used], outcome / self.scale)

    def _count_missing(self, inputs: Floats) -> Ints:
        return np.asarray(np.isnan(inputs[:, : self.width]).sum(axis=1))

    def familiar(self, inputs: Floats) -> Mask:
        """False in an outage that takes many columns at once. Then a linear estimate is safer."""
        return np.asarray(self._count_missing(inputs) <= self.most_missing + 1)

    def predict(self, inputs: Floats, levels: int) -> Floats:
        if not levels:
            return np.asarray(self.model.predict(inputs[:, self.used]) * self.scale)
        shares, seen = np.zeros((len(inputs), levels)), self.model.classes_.astype(np.int64)
        shares[:, seen] = self.model.predict_proba(inputs[:, self.used])[:, : len(seen)]
        return shares


def _surroundings(predictors: Predictors, rows: Ints) -> list[Floats]:
    """The other columns come first, where `_Trees` looks for the categories."""
    parts = [predictors.others(rows), *predictors.calendar(rows)]
    if predictors.grid.shape.ordered:
        parts.append(predictors.departures(rows))
        # Trees on the time itself smooth over both sides of a missing value, and over every group.
        if not predictors.grid.shape.forecast and not predictors.grid.shape.grouped:
            parts.append(predictors.grid.times[rows])
    return parts


class Boosting:
    """The normal's estimate is an input, since trees are slow to learn a straight line."""

    def __init__(self, training: TrainingSet) -> None:
        self.design = training.design
        self.expectation = None if training.predictors.levels else training.expectation
        inputs, start = self._inputs(training.predictors, training.rows)
        self.trees = _Trees(training, inputs, training.truth - start)

    def _inputs(self, predictors: Predictors, rows: Ints) -> tuple[Floats, Floats]:
        parts, start = _surroundings(predictors, rows), np.zeros(len(rows))
        if self.expectation:
            parts.append(self.expectation(self.design(predictors.others(rows))))
            start = parts[-1] * _HEAD_START
        return np.column_stack([*parts, np.zeros(len(rows))]), start

    def predict(self, predictors: Predictors, rows: Ints) -> Floats:
        inputs, start = self._inputs(predictors, rows)
        predicted = self.trees.predict(inputs, predictors.levels)
        if predictors.levels:
            return predicted
        return np.where(self.trees.familiar(inputs), predicted + start, start / _HEAD_START)


class ResidualBoosting:
    """Learns what interpolation misses, on known cells treated as if `run` rows were missing."""

    def __init__(self, training: TrainingSet, run: int = 1) -> None:
        predictors, rows = training.predictors, training.rows
        back = np.random.default_rng(SEED).integers(1, run + 1, len(rows))
        anchors = predictors.grid.anchors(predictors.column, rows, back, run + 1 - back)
        missed = training.truth - anchors.line(predictors.own)
        usable = ~np.isnan(missed)
        self.design, self.expectation, self.trees = training.design, training.expectation, None
        if usable.sum() < 2:
            return
        self.departure = Expectation(predictors.departures(rows), missed)
        inputs, hints = (part[usable] for part in self._inputs(predictors, rows, anchors))
        self.scale = centre_and_scale(hints)[1]
        self.weights = ridge(hints / self.scale, missed[usable])
        self.trees = _Trees(training, inputs, missed[usable] - self._linear(hints), light=run == 1)

    def _linear(self, hints: Floats) -> Floats:
        return np.asarray(hints / self.scale @ self.weights[:-1] + self.weights[-1])

    def _inputs(
        self, predictors: Predictors, rows: Ints, anchors: Anchors
    ) -> tuple[Floats, Floats]:
        grid, line = predictors.grid, anchors.line(predictors.own)
        ends = np.unique(np.concatenate([anchors.before, anchors.after]))
        at_ends = np.full(len(grid), np.nan)
        at_ends[ends] = self.expectation(
            self.design(cells_at(grid.values, ends, predictors.inputs))
        )
        expected = self.expectation(self.design(predictors.others(rows)))
        hints = [expected - line, expected - anchors.line(at_ends)]
        hints.append(self.departure(predictors.departures(rows)))
        across = [
            predictors.values[rows, at] - anchors.line(grid.values[:, at])
            for at in predictors.measures[:_ACROSS]
        ]
        first, last = anchors.ends(predictors.own)
        own = [line, last - first, *grid.distances(anchors, rows)]
        inputs = np.column_stack([*_surroundings(predictors, rows), *hints, *across, *own])
        return inputs, np.nan_to_num(np.column_stack(hints))

    def predict(self, predictors: Predictors, rows: Ints) -> Floats:
        anchors = predictors.grid.anchors(predictors.column, rows)
        line = anchors.line(predictors.own)
        if self.trees is None:
            return line
        inputs, hints = self._inputs(predictors, rows, anchors)
        return (
            line + self._linear(hints) + self.trees.familiar(inputs) * self.trees.predict(inputs, 0)
        )
