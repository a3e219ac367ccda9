"""Scores of predictions, each as a function of row weights so that it can be resampled."""

from collections.abc import Callable

import numpy as np

from tabwitness.stats.arrays import Floats, Mask

Weighted = Callable[[Floats], float]


def roc_auc(positive: Mask, scores: Floats) -> Weighted:
    """The chance that a positive outscores a negative, with ties as half."""
    levels, at = np.unique(scores, return_inverse=True)
    cell = 2 * at + positive

    def score(weights: Floats) -> float:
        negatives, positives = np.bincount(cell, weights, 2 * len(levels)).reshape(-1, 2).T
        pairs = negatives.sum() * positives.sum()
        wins = (positives * (np.cumsum(negatives) - negatives / 2)).sum()
        return float(wins / pairs) if pairs else np.nan

    return score


def accuracy(right: Mask) -> Weighted:
    return lambda weights: (
        float((weights * right).sum() / weights.sum()) if weights.any() else np.nan
    )


def r_squared(truth: Floats, predicted: Floats) -> Weighted:
    centred = truth - truth.mean()
    errors, squares = np.square(truth - predicted), np.square(centred)

    def score(weights: Floats) -> float:
        if not weights.any():
            return np.nan
        spread = (weights * squares).sum() - (weights * centred).sum() ** 2 / weights.sum()
        return float(1 - (weights * errors).sum() / spread) if spread > 0 else np.nan

    return score
