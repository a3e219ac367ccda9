"""Each row's loss, beside the loss to expect of it, so that a hard slice is not called weak."""

from dataclasses import dataclass, replace

import numpy as np

from tabwitness.evaluation.metrics import Trial
from tabwitness.stats.arrays import Floats, Ints, Mask, ranks_of
from tabwitness.stats.ipw import Mean, hajek
from tabwitness.stats.logistic import fit_logistic, sigmoid

# No row is expected to be surer than this, so that a ratio to the expected loss stays finite.
_LEAST_CHANCE = 1e-4
# A prediction beyond this share of the true values is no sign that the row's value is large.
_TAIL = 0.005


@dataclass(frozen=True)
class Losses:
    measure: str  # brier, error_rate or mae
    observed: Floats
    expected: Floats  # at this prediction, as fitted over all the rows
    claimed: Floats | None  # by the model's own probabilities, if it gives any
    truth: Floats
    weights: Floats

    def take(self, rows: Ints | Mask) -> "Losses":
        return replace(
            self,
            observed=self.observed[rows],
            expected=self.expected[rows],
            claimed=None if self.claimed is None else self.claimed[rows],
            truth=self.truth[rows],
            weights=self.weights[rows],
        )

    def excesses(self, inside: Mask) -> list[tuple[Mean, float]]:
        """By each reference, how far the slice's mean loss is above the expected one, and that.

        The expected loss is the reference's loss there, scaled by how the model compares
        with the same reference elsewhere.
        """
        second = self._baseline(inside) if self.claimed is None else self.claimed
        excesses = [self._excess(inside, reference) for reference in (self.expected, second)]
        if self.claimed is None and self.measure == "error_rate":
            # Classes alone cannot tell a poor guess from a toss-up, unless a constant beats them.
            within = self.weights * inside
            excesses.append((hajek(self.observed - second, within), hajek(second, within).value))
        return excesses

    def _excess(self, inside: Mask, reference: Floats) -> tuple[Mean, float]:
        within, outside = self.weights * inside, self.weights * ~inside
        elsewhere = float(outside @ reference) or np.inf
        ratio, level = outside @ self.observed / elsewhere, within @ reference / within.sum()
        residuals = self.observed - ratio * reference
        excess = hajek(residuals, within)
        influence = excess.influence - level * outside * residuals / elsewhere
        mass = within / within.sum() + outside / outside.sum()
        return Mean(excess.value, influence, mass), float(ratio * level)

    def _baseline(self, inside: Mask) -> Floats:
        """The loss of one constant for the slice, and another for the other rows."""
        losses = np.empty(len(inside))
        for side in (inside, ~inside):
            truth, weights = self.truth[side], self.weights[side]
            if self.measure == "mae":
                losses[side] = np.abs(truth - np.average(truth, weights=weights))
            else:
                losses[side] = truth != np.bincount(truth.astype(np.int64), weights).argmax()
        return losses


def losses_of(trial: Trial) -> Losses:
    predictions, weights = trial.predictions, trial.weights
    scores, truth = predictions.scores, predictions.truth
    if predictions.task == "regression":
        errors = np.abs(scores.values[:, 0] - truth)
        sizes = np.clip(scores.values[:, 0], *np.quantile(truth, [_TAIL, 1 - _TAIL]))
        return Losses("mae", errors, _by_size(errors, sizes, weights), None, truth, weights)
    graded = scores.form != "labels" and not scores.are_hard
    if graded and predictions.task == "binary":
        if scores.are_probabilities:
            said = scores.probabilities[:, 1]
            chances = _recalibrated(said, truth, weights)
        else:  # ranks have no scale, so their curve needs more freedom
            said = chances = _recalibrated(ranks_of(trial.ordering(1)), truth, weights, degree=3)
        expected = chances * np.square(1 - said) + (1 - chances) * np.square(said)
        claimed = np.maximum(said * (1 - said), _LEAST_CHANCE)
        return Losses("brier", np.square(truth - said), expected, claimed, truth, weights)
    decisions = np.asarray(trial.decisions)
    wrong = (decisions != trial.labels).astype(np.float64)
    if graded and scores.are_probabilities:
        claimed = np.maximum(1 - scores.probabilities.max(axis=1), _LEAST_CHANCE)
        expected = _recalibrated(claimed, wrong, weights)
        return Losses("error_rate", wrong, expected, claimed, truth, weights)
    return Losses("error_rate", wrong, np.ones(len(wrong)), None, truth, weights)


def _recalibrated(chances: Floats, happened: Floats, weights: Floats, degree: int = 1) -> Floats:
    """Platt scaling. A freer curve would explain away a slice whose scores are all its own."""
    chances = np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    powers = np.vander(np.log(chances / (1 - chances)), degree + 1).T
    fitted = sigmoid(fit_logistic(powers, happened, weights) @ powers)
    return np.clip(fitted, _LEAST_CHANCE, 1 - _LEAST_CHANCE)


def _by_size(errors: Floats, sizes: Floats, weights: Floats) -> Floats:
    """The error as a constant, plus parts that grow with the prediction and with its root."""
    sizes = np.abs(sizes) / (np.abs(sizes).max() or 1.0)
    terms = np.column_stack([np.ones(len(sizes)), np.sqrt(sizes), sizes])
    # Errors scatter more where they are larger, so large rows must not decide the fit.
    trust = np.sqrt(weights) / (sizes + (np.median(sizes) or 1.0))
    while True:
        slopes = np.linalg.lstsq(terms * trust[:, None], errors * trust)[0]
        if slopes.min() >= 0 or len(slopes) == 1:
            return np.asarray(terms @ slopes)
        terms = np.delete(terms, slopes.argmin(), axis=1)
