"""A ridge regression, plus as much of the reference model as held-out rows bear out."""

import numpy as np

from tabwitness.models import quick
from tabwitness.models.features import Features
from tabwitness.models.linear import Ridge
from tabwitness.models.target import Target
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.resampling import SEED

# On fewer rows trees rarely beat a line, and more would only take longer.
_FEWEST_FOR_TREES, _MOST_FOR_TREES = 300, 40_000
# The trees' gain must be this many standard errors, so that noise adds nothing.
_CLEAR = 2.0


def predict_blended(
    features: Features, design: Floats, outcome: Floats, train: Ints, test: Ints
) -> Floats:
    """Predictions for the `test` rows, which a wild input cannot carry far past known outcomes."""
    line = Ridge.fit(design[train], outcome[train])
    predicted = line.predict(design[test])
    if len(train) >= _FEWEST_FOR_TREES and design.shape[1]:
        rows = np.random.default_rng(SEED).permutation(train)[:_MOST_FOR_TREES]
        checking, growing = np.split(rows, [len(rows) // 4])
        rest = np.zeros(len(outcome))
        rest[rows] = outcome[rows] - line.predict(design[rows])
        trees = quick.fit(features, Target("regression", rest), growing, np.ones(len(rest)))
        guess = trees.predict(features.matrix[np.ix_(checking, trees.used)])[:, 0]
        products = guess * rest[checking]
        if products.sum() > _CLEAR * np.linalg.norm(products - products.mean()) and guess.any():
            trust = min(1.2, products.sum() / (guess @ guess))
            predicted += trust * trees.predict(features.matrix[np.ix_(test, trees.used)])[:, 0]
    low, high = outcome[train].min(), outcome[train].max()
    return np.asarray(np.clip(predicted, low - (high - low) / 2, high + (high - low) / 2))
