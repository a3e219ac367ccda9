"""Propensity scores, for arms that nobody randomised, and how far the arms overlap."""

from typing import Any

import numpy as np

from tabwitness.models import quick
from tabwitness.models.features import Features
from tabwitness.models.folds import train_and_test
from tabwitness.models.target import Target
from tabwitness.report.blocks import Axis, Plot, Series
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.resampling import SEED

# Smaller chances are raised to this share of the arm's own, so that no one unit is the estimate.
LEAST_PROPENSITY = 0.02
_FEWEST_FOR_TREES, _MOST_ROWS, _BINS = 1000, 60_000, 20


def fit_propensities(
    features: Features, design: Floats, arms: Ints, folds: Ints, classifier: Any = None
) -> Floats:
    """Out of fold: logistic regression, mixed with the reference model where that is better."""
    from sklearn.base import clone
    from sklearn.linear_model import LogisticRegression

    count = int(arms.max()) + 1
    propensities, random = np.empty((len(arms), count)), np.random.default_rng(SEED)
    for train, test in train_and_test(folds):
        if classifier is not None:
            model = clone(classifier).fit(design[train], arms[train])
            propensities[test] = model.predict_proba(design[test])
            continue
        # A rare arm's units come first, so that the cap never leaves it out.
        tickets = random.random(len(train)) * np.bincount(arms)[arms[train]]
        rows = train[np.argsort(tickets)[:_MOST_ROWS]]
        weights = (np.bincount(arms[train]) / np.bincount(arms[rows]))[arms]
        # The prior shrinks as covariates multiply, or noise alone would seem to part the arms.
        # Lighter rows do that in every scikit-learn, whose name for the penalty changes in 1.10.
        lightened = weights[rows] / weights[rows].mean() * 2 / design.shape[1]
        line = LogisticRegression(max_iter=500).fit(design[rows], arms[rows], lightened)
        propensities[test] = line.predict_proba(design[test])
        if len(rows) >= _FEWEST_FOR_TREES:
            checking, growing = np.split(random.permutation(rows), [len(rows) // 4])
            kind = Target("multiclass", arms.astype(np.float64), ("",) * count)
            trees = quick.fit(features, kind, growing, weights)
            bent = trees.predict(features.matrix[np.ix_(checking, trees.used)])
            given = (np.arange(len(checking)), arms[checking])
            straight = line.predict_proba(design[checking])[given]
            trusts = np.array([0, 0.5, 0.9])
            mixes = np.outer(trusts, bent[given]) + np.outer(1 - trusts, straight)
            trust = trusts[(np.log(mixes + 1e-12) @ weights[checking]).argmax()]
            bent = trees.predict(features.matrix[np.ix_(test, trees.used)])
            propensities[test] += trust * (bent - propensities[test])
    return propensities


def floors_of(arms: Ints) -> Floats:
    return np.asarray(LEAST_PROPENSITY * np.bincount(arms) / len(arms))


def overlap_plot(propensities: Floats, arms: Ints, arm: int, names: list[str]) -> Plot:
    """One arm against the control, by the chance of that arm among the two."""
    chance = propensities[:, arm] / np.maximum(propensities[:, arm] + propensities[:, 0], 1e-300)
    edges, series = np.linspace(0, 1, _BINS + 1), []
    for side in (0, arm):
        shares = np.histogram(chance[arms == side], edges)[0] / np.sum(arms == side)
        steps = (np.repeat(edges, 2)[1:-1].tolist(), np.repeat(shares, 2).tolist())
        series.append(Series(names[side], *steps))
    x = Axis(f"Propensity score for {names[arm]}", 0, 1, percent=True)
    return Plot(series, x, Axis("Percentage of the arm", 0, percent=True), "Overlap")
