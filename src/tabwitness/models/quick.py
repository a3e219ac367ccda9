"""The reference model: small gradient-boosted trees, scored on rows that they did not see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from tabwitness.models.features import MAX_LEVELS, Features
from tabwitness.models.folds import Fold
from tabwitness.models.target import Target
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.metrics import Weighted
from tabwitness.stats.resampling import SEED, Estimate, bootstrap

# A wider table is cut to this many features, chosen inside each fold.
MOST_FEATURES = 60
_ROUNDS, _TREE_BUDGET, _FEWEST_ROUNDS = 30, 120, 8
_LEAF_ROWS = 20


@dataclass(frozen=True)
class HeldOut:
    """Predictions for rows that the model had not seen."""

    target: Target
    rows: Ints  # ascending
    predicted: Floats
    weights: Floats  # how many rows of the table each stands for

    @classmethod
    def of(
        cls, target: Target, folds: Sequence[Fold], predicted: Sequence[Floats], weights: Floats
    ) -> "HeldOut":
        """From each fold's predictions for its test rows."""
        rows = np.concatenate([test for _, test in folds])
        order = np.argsort(rows)
        return cls(target, rows[order], np.concatenate(predicted)[order], weights[rows[order]])

    def _scorer(self) -> Weighted:
        score = self.target.scorer(self.rows, self.predicted)
        return lambda drawn: score(drawn * self.weights)

    @property
    def score(self) -> float:
        return self._scorer()(np.ones(len(self.rows)))

    @property
    def baseline(self) -> float:
        return self.target.baseline(self.rows, self.weights)

    @property
    def skill(self) -> float:
        """0 at the baseline and 1 when perfect."""
        return (self.score - self.baseline) / max(1 - self.baseline, 1e-9)

    def estimate(self, clusters: Ints | None = None) -> Estimate:
        """`clusters` has a label for every row of the sample."""
        labels = None if clusters is None else clusters[self.rows]
        found = bootstrap(self._scorer(), len(self.rows), labels)
        floor = -np.inf if self.target.kind == "regression" else 0.0
        return Estimate(found.value, max(found.low, floor), min(found.high, 1.0))

    def on(self, rows: Ints) -> "HeldOut":
        kept = np.isin(self.rows, rows)
        return HeldOut(self.target, self.rows[kept], self.predicted[kept], self.weights[kept])

    def lead_over(self, other: "HeldOut", clusters: Ints | None = None) -> Estimate:
        """How much higher it scores than `other`, on the rows that both predicted."""
        mine, theirs = self.on(other.rows), other.on(self.rows)
        my_score, their_score = mine._scorer(), theirs._scorer()
        labels = None if clusters is None else clusters[mine.rows]
        return bootstrap(lambda drawn: my_score(drawn) - their_score(drawn), len(mine.rows), labels)


def hold_out(features: Features, target: Target, folds: Sequence[Fold], weights: Floats) -> HeldOut:
    predicted = [fit_and_predict(features, target, *fold, weights) for fold in folds]
    return HeldOut.of(target, folds, predicted, weights)


@dataclass(frozen=True)
class Fitted:
    """A reference model that can predict again."""

    target: Target
    used: Ints  # the features that it reads
    model: Any  # None where there was nothing to learn
    average: Floats  # of the training outcomes
    unit: float = 1.0  # that a quantity was learnt in
    edges: dict[int, Floats] = field(default_factory=dict)  # of the features binned beforehand

    def predict(self, inputs: Floats) -> Floats:
        """Class probabilities, or one column of quantities. `inputs` has the `used` features."""
        if self.model is None:
            return np.tile(self.average, (len(inputs), 1))
        inputs = _binned(inputs, self.edges)
        with _one_thread():
            if self.target.kind == "regression":
                return np.asarray(self.unit * self.model.predict(inputs))[:, None]
            predicted = np.zeros((len(inputs), len(self.target.classes)))
            predicted[:, self.model.classes_.astype(np.int64)] = self.model.predict_proba(inputs)
        return predicted


def fit_and_predict(
    features: Features, target: Target, train: Ints, test: Ints, weights: Floats
) -> Floats:
    """Class probabilities, or one column of quantities, for the `test` rows."""
    fitted = fit(features, target, train, weights)
    return fitted.predict(features.matrix[np.ix_(test, fitted.used)])


def fit(
    features: Features,
    target: Target,
    train: Ints,
    weights: Floats,
    *,
    most: int = MOST_FEATURES,
    leaf: int = _LEAF_ROWS,
) -> Fitted:
    """It reads at `most` so many features, and can single out as few as `leaf` rows."""
    ensemble = load_ensemble()
    outcomes, truth = target.outcomes(train), target.values[train]
    average = np.average(outcomes, axis=0, weights=weights[train])
    used = _choose_features(features, train, outcomes, most)
    if not len(used) or truth.min() == truth.max():
        return Fitted(target, used[:0], None, average)
    trees = len(target.classes) if target.kind == "multiclass" else 1
    rounds = int(np.clip(_TREE_BUDGET // trees, _FEWEST_ROUNDS, _ROUNDS))
    kind = (
        ensemble.HistGradientBoostingRegressor
        if target.kind == "regression"
        else ensemble.HistGradientBoostingClassifier
    )
    matrix = features.matrix[np.ix_(train, used)]
    # scikit-learn mispredicts a category of one value beside missing ones, such as a tick box.
    categorical = features.categorical[used] & (np.fmin.reduce(matrix) < np.fmax.reduce(matrix))
    bins = MAX_LEVELS + 3 if len(train) < 2000 else 255
    model = kind(
        max_iter=rounds,
        learning_rate=min(0.4, 6 / rounds) * (0.75 if len(train) < 1000 else 1),
        max_leaf_nodes=int(np.clip(len(train) // 100, 6, 20)),
        min_samples_leaf=int(np.clip(len(train) // (12 * trees), 2, leaf)),
        l2_regularization=1.0,
        max_bins=bins,
        categorical_features=categorical,
        early_stopping=False,
        random_state=SEED,
    )
    even = weights[train].min() == weights[train].max()
    # With weights, scikit-learn sorts a column once for each edge, which slows a fit tenfold.
    edges = {} if even else dict(_bin_edges(matrix, bins))
    # The trees sum errors in single precision. A power of two fits them in, and changes no digit.
    unit = 2.0 ** int(np.frexp(np.ptp(truth))[1]) if target.kind == "regression" else 1.0
    with _one_thread():
        model.fit(
            _binned(matrix, edges),
            truth / unit,
            None if even else weights[train] / weights[train].mean(),
        )
    return Fitted(target, used, model, average, unit, edges)


def _bin_edges(matrix: Floats, bins: int) -> Iterator[tuple[int, Floats]]:
    """The place and the quantiles of each column that has more values than `bins`."""
    for at, values in enumerate(matrix.T):
        ordered = np.sort(values[~np.isnan(values)])
        if np.count_nonzero(np.diff(ordered)) >= bins:
            above = np.arange(1, bins) * len(ordered) // bins
            yield at, np.unique((ordered[above - 1] + ordered[above]) / 2)


def _binned(matrix: Floats, edges: dict[int, Floats]) -> Floats:
    if edges:
        matrix = matrix.copy(order="F")
    for at, cuts in edges.items():
        values = matrix[:, at]
        matrix[:, at] = np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values))
    return matrix


def load_ensemble() -> Any:
    """scikit-learn's. It takes over a second, and only a target needs it."""
    return import_module("sklearn.ensemble")


def _one_thread() -> Any:
    """On samples this small, handing work to a second thread costs more than it saves."""
    return thread_pools().limit(limits=1, user_api="openmp")


@cache
def thread_pools() -> Any:
    """Looked up once, since that costs as much as a small fit."""
    from threadpoolctl import ThreadpoolController

    load_ensemble()  # its thread pools must be loaded before they are limited
    return ThreadpoolController()


def _choose_features(features: Features, train: Ints, outcomes: Floats, most: int) -> Ints:
    matrix = features.matrix[train]
    known = ~np.isnan(matrix)
    usable = np.flatnonzero(known.any(axis=0))
    if len(usable) <= most:
        return usable
    matrix, known = matrix[:, usable], known[:, usable]
    centred = outcomes - outcomes.mean(axis=0)
    strength = np.zeros(len(usable))
    for values in (
        np.where(known, matrix - np.nanmean(matrix, axis=0), 0),
        known - known.mean(axis=0),
    ):
        explained = np.square(values.T @ centred).sum(axis=1)
        strength += explained / np.maximum(np.square(values).sum(axis=0), 1e-300)
    return np.sort(usable[np.argsort(-strength, kind="stable")[:most]])
