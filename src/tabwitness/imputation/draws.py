"""Draws that keep a column's spread: predictive mean matching and chained equations (MICE)."""

from dataclasses import dataclass

import numpy as np

from tabwitness.imputation.grid import sampled_rows
from tabwitness.imputation.predictors import Predictors, TrainingSet
from tabwitness.models.encoder import centre_and_scale
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.resampling import SEED

# Predictive mean matching picks among this many cells with the nearest predictions.
_DONORS = 10
# Errors change slowly with the prediction, so a wider pool is safe, and less lumpy.
_ERROR_DONORS = 80
_SWEEPS = 3
_CHAINED_COLUMNS, _CHAINED_ROWS = 20, 5000


@dataclass(frozen=True)
class Donors:
    """Known values, in the order of what was predicted for them."""

    predicted: Floats
    truth: Floats

    @classmethod
    def of(cls, predicted: Floats, truth: Floats) -> "Donors":
        # Equal predictions are shuffled, or the first rows of the file would be the only donors.
        order = np.lexsort((np.random.default_rng(SEED).random(len(truth)), predicted))
        return cls(predicted[order], truth[order])

    def pick(self, predicted: Floats, luck: Floats, pool: int) -> Ints:
        pool = min(pool, len(self.truth))
        low = np.searchsorted(self.predicted, predicted)
        high = np.searchsorted(self.predicted, predicted, side="right")
        width = np.maximum(pool, high - low)
        start = np.clip((low + high - width) // 2, 0, len(self.truth) - width)
        return np.asarray(start + np.minimum((luck * width).astype(np.int64), width - 1))

    def start(self, luck: Floats) -> Floats:
        return np.asarray(self.truth[((luck * len(self.truth)) % len(self.truth)).astype(np.int64)])

    def with_error(self, predicted: Floats, luck: Floats, pool: int = _ERROR_DONORS) -> Floats:
        """Each prediction plus the error that was made on a cell with a like prediction."""
        errors = self.truth - self.predicted
        return np.asarray(predicted + errors[self.pick(predicted, luck, pool)] - errors.mean())


def draw_levels(shares: Floats, luck: Floats) -> Floats:
    passed = np.cumsum(shares, axis=1)
    return np.asarray((passed[:, :-1] <= luck[:, None] * passed[:, -1:]).sum(axis=1), np.float64)


class Chained:
    """Chained equations: each incomplete column in turn is regressed on the rest, and matched."""

    def __init__(self, training: TrainingSet) -> None:
        kept = sampled_rows(len(training.rows), _CHAINED_ROWS, False)
        self.design, self.width = training.design, min(_CHAINED_COLUMNS, len(kept) // 3)
        cells = np.column_stack([training.encoded[kept, : self.width], training.truth[kept]])
        self.centre, self.scale = centre_and_scale(cells)
        cells = (cells - self.centre) / self.scale
        missing, cells = np.isnan(cells), np.nan_to_num(cells)
        random = np.random.default_rng(SEED)
        self.donors: dict[int, Donors] = {}
        for _ in range(_SWEEPS):
            # One inverse holds the ridge regression of every column on the others.
            precision = np.linalg.inv(cells.T @ cells + np.eye(cells.shape[1]))
            self.slopes = np.eye(len(precision)) - precision / np.diag(precision)
            for at in np.flatnonzero(~missing.all(axis=0)).tolist():
                predicted, unknown = cells @ self.slopes[:, at], missing[:, at]
                donors = self.donors[at] = Donors.of(predicted[~unknown], cells[~unknown, at])
                picked = donors.pick(predicted[unknown], random.random(unknown.sum()), _DONORS)
                cells[unknown, at] = donors.truth[picked]

    def predict(self, predictors: Predictors, rows: Ints, draw: int = 0) -> Floats:
        others, shape = self.design(predictors.others(rows))[:, : self.width], predictors.grid.shape
        cells = (np.column_stack([others, np.full(len(rows), np.nan)]) - self.centre) / self.scale
        missing, cells = np.isnan(cells), np.nan_to_num(cells)
        # From the means, columns that vanish together would take many sweeps to spread out.
        for at, donors in self.donors.items():
            luck = predictors.grid.luck(
                rows[missing[:, at]], predictors.column, draw, _SWEEPS + 1, at
            )
            cells[missing[:, at], at] = donors.start(luck)
        for sweep in range(_SWEEPS):
            for at, donors in self.donors.items():
                if not (unknown := missing[:, at]).any():
                    continue
                predicted = cells[unknown] @ self.slopes[:, at]
                luck = predictors.grid.luck(rows[unknown], predictors.column, draw, sweep + 1, at)
                # A donor may be of another group or a later time. Then only its error is taken.
                cells[unknown, at] = (
                    donors.with_error(predicted, luck, _DONORS)
                    if shape.grouped or shape.forecast
                    else donors.truth[donors.pick(predicted, luck, _DONORS)]
                )
        return np.asarray(cells[:, -1] * self.scale[-1] + self.centre[-1])
