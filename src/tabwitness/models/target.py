"""What is to be predicted, and how a prediction is scored."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from tabwitness.models.encoder import level_codes
from tabwitness.phrasing import literal
from tabwitness.scan.typed import as_floats
from tabwitness.stats import metrics
from tabwitness.stats.arrays import LARGEST, Floats, Ints

# Whole numbers with no more values than this are class labels, and not a quantity.
MOST_NUMBERED_CLASSES = 10
MOST_CLASSES = 50
METRIC_NAMES = {"roc_auc": "AUC", "accuracy": "accuracy", "r2": "R²"}


class UnusableTarget(Exception):
    """The message says why no model can be fitted."""


@dataclass(frozen=True)
class Target:
    kind: Literal["binary", "multiclass", "regression"]
    values: Floats  # a class's place in `classes`, or the quantity; NaN where it is empty
    classes: tuple[str, ...] = ()  # as a person would write them, commonest first

    @classmethod
    def of(cls, column: pl.Series, is_quantity: bool | None = None) -> "Target":
        """Over two whole numbers are classes or not by their count, unless `is_quantity` says."""
        if column.dtype.is_temporal():
            raise UnusableTarget("The target holds dates or times. Turn it into a duration first.")
        if column.dtype.is_float():
            column = column.set(~column.is_finite().fill_null(False), None)
        distinct = column.drop_nulls().n_unique()
        if distinct < 2:
            raise UnusableTarget("The target has fewer than two different values.")
        if column.dtype.is_numeric() and distinct > 2:
            values = as_floats(column)
            fractions = np.nanmax(values % 1) > 0
            if is_quantity is False and (fractions or distinct > MOST_CLASSES):
                raise UnusableTarget("The target is continuous, so it needs a regressor.")
            if (
                is_quantity
                or fractions
                or (is_quantity is None and distinct > MOST_NUMBERED_CLASSES)
            ):
                return cls("regression", np.clip(values, -LARGEST, LARGEST))
        if is_quantity and distinct > 2:
            raise UnusableTarget("The target holds classes, so it needs a classifier.")
        if distinct > MOST_CLASSES:
            raise UnusableTarget(
                f"The target is text with more than {MOST_CLASSES} different values."
            )
        if distinct > max(MOST_NUMBERED_CLASSES, column.count() / 3):
            raise UnusableTarget("The target has too few rows for each of its values.")
        codes = level_codes(column)
        firsts = np.unique(np.nan_to_num(codes, nan=distinct), return_index=True)[1][:distinct]
        names = (
            str(cell).lower() if isinstance(cell, bool) else literal(cell)
            for cell in column.gather(firsts)
        )
        return cls("binary" if distinct == 2 else "multiclass", codes, tuple(names))

    @property
    def metric(self) -> str:
        return {"binary": "roc_auc", "multiclass": "accuracy", "regression": "r2"}[self.kind]

    def scorer(self, rows: Ints, predicted: Floats) -> metrics.Weighted:
        """`predicted` has a line for each of `rows`: class probabilities, or the one quantity."""
        truth = self.values[rows]
        if self.kind == "binary":
            return metrics.roc_auc(truth == 1, predicted[:, 1])
        if self.kind == "multiclass":
            return metrics.accuracy(predicted.argmax(axis=1) == truth)
        return metrics.r_squared(truth, predicted[:, 0])

    def baseline(self, rows: Ints, weights: Floats) -> float:
        """The score of always answering the commonest class, or the mean."""
        if self.kind == "multiclass":
            return float(
                np.bincount(self.values[rows].astype(np.int64), weights).max() / weights.sum()
            )
        return 0.5 if self.kind == "binary" else 0.0

    def outcomes(self, rows: Ints) -> Floats:
        """What a perfect prediction of `rows` would be."""
        truth = self.values[rows, None]
        return truth if self.kind == "regression" else 1.0 * (truth == np.arange(len(self.classes)))
