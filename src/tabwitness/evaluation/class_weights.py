"""The bias that weighting or resampling classes puts into probabilities, and its undoing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.errors import InputError
from tabwitness.evaluation.metrics import Trial
from tabwitness.models.predictions import Scores
from tabwitness.stats.arrays import Floats
from tabwitness.stats.resampling import Estimate


@dataclass(frozen=True)
class Correction:
    class_weights: tuple[float, ...]  # that the training gave each class, relative to the first
    brier_as_is: Estimate
    brier: Estimate


def trained_weights(
    trial: Trial, weights: Sequence[float], shares: Sequence[float]
) -> Floats | None:
    """Each class's weight, from the weights themselves or from its share of the training rows."""
    given, count = np.array(weights or shares, np.float64), len(trial.predictions.classes)
    if not len(given):
        return None
    option = "--trained-weight" if weights else "--trained-share"
    if not trial.predictions.scores.are_probabilities:
        raise InputError(f"{option} needs scores that are probabilities or logits.")
    if count == 2 and len(given) == 1:
        given = np.array([1.0 if weights else 1 - given[0], given[0]])
    elif count == 2 or len(given) != count:
        wanted = "once, for the positive class" if count == 2 else "for each class, in order"
        raise InputError(f"Pass {option} {wanted}.")
    if not (np.isfinite(given) & (given > 0)).all():
        raise InputError(f"{option} must be {'above 0' if weights else 'between 0 and 1'}.")
    if shares:
        if not trial.shares.all():
            raise InputError(f"{option} needs rows of every class. Pass --trained-weight instead.")
        given = given / trial.shares
    return np.asarray(given / given[0])


def without_weights(scores: Scores, weights: Floats) -> Scores:
    """Bayes' rule: each class's probability is divided by its weight."""
    if scores.form == "logits":
        shift = np.log(weights)
        shift = shift[1:] - shift[0] if scores.values.shape[1] == 1 else shift
        return Scores(scores.columns, "logits", scores.values - shift)
    odds = scores.probabilities / weights
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    return Scores(scores.columns, "probabilities", probabilities[:, -scores.values.shape[1] :])


def implied_weight(trial: Trial) -> float:
    """The weight on positives whose undoing would make the mean probability right."""
    probabilities, share = trial.predictions.scores.probabilities[:, 1], trial.shares[1]
    low, high = -14.0, 14.0
    against, weighted = 1 - probabilities, trial.weights * probabilities / trial.weights.sum()
    for _ in range(16):
        middle = (low + high) / 2
        divisors = np.exp(middle) * against
        divisors += probabilities
        above = np.divide(weighted, divisors, out=divisors).sum() > share
        low, high = (middle, high) if above else (low, middle)
    return float(np.exp((low + high) / 2))
