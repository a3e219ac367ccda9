"""Every metric of a set of predictions, with each row's part in its error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tabwitness.models.predictions import Predictions
from tabwitness.stats.arrays import Floats, Ints, Mask
from tabwitness.stats.ipw import Mean, hajek
from tabwitness.stats.ranking import Ranking

# A probability of 0 for what happened would make the log loss infinite. scikit-learn does the same.
_LEAST_CHANCE = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Kind:
    title: str
    # A share of rows; another score from 0 to 1; a loss above 0; 1 less such a loss; any number.
    scale: Literal["share", "unit", "loss", "skill", "free"]

    @property
    def sign(self) -> int:
        """1 where more is better, -1 where less is, and 0 where neither is."""
        return {"loss": -1, "free": 0}.get(self.scale, 1)


KINDS = {
    "roc_auc": Kind("AUC", "unit"),
    "average_precision": Kind("Average precision", "unit"),
    "accuracy": Kind("Accuracy", "share"),
    "balanced_accuracy": Kind("Balanced accuracy", "unit"),
    "precision": Kind("Precision", "share"),
    "recall": Kind("Recall", "share"),
    "specificity": Kind("Specificity", "share"),
    "f1": Kind("F1", "unit"),
    "brier": Kind("Brier score", "loss"),
    "log_loss": Kind("Log loss", "loss"),
    "rmse": Kind("RMSE", "loss"),
    "mae": Kind("MAE", "loss"),
    "r2": Kind("R²", "skill"),
    "mean_error": Kind("Mean error", "free"),
}
RANKED = frozenset({"roc_auc", "average_precision"})  # no threshold bears on these


@dataclass(frozen=True)
class Trial:
    """Known rows with weights above 0. A score above `threshold` flags the positive class."""

    predictions: Predictions
    weights: Floats
    threshold: float = 0.5

    def take(self, rows: Ints | Mask) -> "Trial":
        return Trial(self.predictions.take(rows), self.weights[rows], self.threshold)

    @cached_property
    def labels(self) -> Ints:
        return self.predictions.labels

    @cached_property
    def shares(self) -> Floats:
        totals = np.bincount(self.labels, self.weights, len(self.predictions.classes))
        return np.asarray(totals / totals.sum())

    def ordering(self, place: int) -> Floats:
        """One class's scores. A lone logit is kept, since large ones would round to a tie."""
        scores = self.predictions.scores
        if scores.values.shape[1] == 1:
            return scores.values[:, 0]
        return (scores.probabilities if scores.are_probabilities else scores.values)[:, place]

    @cached_property
    def decisions(self) -> Ints | None:
        """None for ranks that were given no threshold."""
        scores = self.predictions.scores
        if scores.form == "labels":
            return scores.values[:, 0].astype(np.int64)
        if self.predictions.task == "multiclass":
            return np.asarray(scores.values.argmax(axis=1))
        if np.isnan(self.threshold):
            return None
        return (self.flagged_by > self.threshold).astype(np.int64)

    @property
    def flagged_by(self) -> Floats:
        """What a threshold applies to."""
        scores = self.predictions.scores
        return scores.probabilities[:, 1] if scores.are_probabilities else self.ordering(1)

    def ranking(self, place: int) -> Ranking | None:
        """Of one class against the rest. None unless both are present."""
        if self.predictions.scores.form == "labels" or not 0 < self.shares[place] < 1:
            return None
        return Ranking.of(self.labels == place, self.ordering(place), self.weights)

    @cached_property
    def binary_ranking(self) -> Ranking | None:
        return self.ranking(1) if self.predictions.task == "binary" else None

    def mean(self, values: Floats | Mask, among: Mask | None = None) -> Mean | None:
        weights = self.weights if among is None else self.weights * among
        return hajek(np.asarray(values, np.float64), weights) if weights.any() else None


class Average:
    """The plain mean of several estimates on the same rows, which it does not keep."""

    def __init__(self) -> None:
        self._count = 0
        self._total: Mean | None = None

    def add(self, mean: Mean | None) -> None:
        if mean is None:
            return
        value, influence, mass = mean.value, mean.influence, mean.mass / mean.mass.sum()
        if total := self._total:
            value, influence = total.value + value, total.influence + influence
            mass += total.mass
        self._count, self._total = self._count + 1, Mean(value, influence, mass)

    def result(self) -> Mean | None:
        total, count = self._total, self._count
        if total is None or count == 1:
            return total
        return Mean(total.value / count, total.influence / count, total.mass)


def measure(
    trial: Trial,
    only: Sequence[str] = (),
    watch: Callable[[int, Ranking], None] = lambda place, ranking: None,
) -> dict[str, Mean]:
    """The metrics that these rows define. `watch` sees each class's ranking as it is made."""
    if trial.predictions.task == "regression":
        found = _errors(trial)
    else:
        found = {}
        if not only or RANKED & set(only):
            found |= _rankings(trial, watch)
        if not only or set(only) - set(found):
            found |= _decisions(trial) | _probabilities(trial)
    return {name: mean for name in only or KINDS if (mean := found.get(name)) is not None}


def _rankings(trial: Trial, watch: Callable[[int, Ranking], None]) -> dict[str, Mean | None]:
    auc, precision, binary = Average(), Average(), trial.predictions.task == "binary"
    for place in [1] if binary else range(len(trial.shares)):
        if ranking := trial.binary_ranking if binary else trial.ranking(place):
            watch(place, ranking)
            auc.add(ranking.auc())
            precision.add(ranking.average_precision())
    return {"roc_auc": auc.result(), "average_precision": precision.result()}


def _decisions(trial: Trial) -> dict[str, Mean | None]:
    labels, said = trial.labels, trial.decisions
    if said is None:
        return {}
    right, recall, f1 = (said == labels).astype(np.float64), Average(), Average()
    found, is_binary = {"accuracy": trial.mean(right)}, trial.predictions.task == "binary"
    for place in range(len(trial.shares)):
        own = labels == place
        recall.add(recalled := trial.mean(right, own))
        if is_binary:
            found[("specificity", "recall")[place]] = recalled
        if place == 1 or not is_binary:
            # A hit is counted twice, as a row of the class and as a row flagged.
            mass = trial.weights * (own.astype(np.int8) + (said == place))
            f1.add(hajek(right, mass) if mass.any() else None)
    if is_binary:
        found["precision"] = trial.mean(right, said == 1)
    return found | {"balanced_accuracy": recall.result(), "f1": f1.result()}


def _probabilities(trial: Trial) -> dict[str, Mean | None]:
    if not trial.predictions.scores.are_probabilities:
        return {}
    probabilities = trial.predictions.scores.probabilities
    given = probabilities[np.arange(len(probabilities)), trial.labels]
    squares = np.square(1 - given)
    if trial.predictions.task == "multiclass":
        squares += np.einsum("ij,ij->i", probabilities, probabilities) - np.square(given)
    surprise = -np.log(np.clip(given, _LEAST_CHANCE, 1 - _LEAST_CHANCE))
    return {"brier": trial.mean(squares), "log_loss": trial.mean(surprise)}


def root_of(squared: Mean) -> Mean:
    root = float(np.sqrt(squared.value))
    return Mean(root, squared.influence / (2 * root or 1), squared.mass)


def _errors(trial: Trial) -> dict[str, Mean | None]:
    truth, weights = trial.predictions.truth, trial.weights
    errors = trial.predictions.scores.values[:, 0] - truth
    squared = hajek(np.square(errors), weights)
    found = {
        "rmse": root_of(squared),
        "mae": trial.mean(np.abs(errors)),
        "mean_error": trial.mean(errors),
    }
    spread = hajek(np.square(truth - hajek(truth, weights).value), weights)
    if spread.value:
        left = squared.value / spread.value
        moves = (left * spread.influence - squared.influence) / spread.value
        found["r2"] = Mean(1 - left, moves, weights)
    return found
