"""A table as a prediction problem, and models that can be asked "what if?" about its rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwitness.errors import InputError
from tabwitness.models.features import Features
from tabwitness.models.folds import Fold, growing_folds
from tabwitness.models.quick import fit
from tabwitness.models.target import Target
from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.resampling import SEED

# For each masked column, the rows whose values are used in place of the predicted rows' own.
Donors = Mapping[str, Ints]
Predict = Callable[[Ints, Donors], Floats]

# A leaf must be small enough to hold the few training rows that have a rare trait.
_LEAF_ROWS = 5
# Fewer held-out rows cannot make a column significant.
FEWEST_TESTED = 16


@dataclass(frozen=True)
class Problem:
    """Arrays have an entry for every row of the sample, and `rows` are those that take part."""

    features: Features
    target: Target
    rows: Ints
    weights: Floats  # how many rows of the table each stands for
    groups: Ints | None = None
    times: Floats | None = None
    seed: int = SEED

    def dependence(self, rows: Ints) -> Dependence:
        return Dependence(
            None if self.groups is None else labels_of(self.groups[rows]),
            None if self.times is None else self.times[rows],
        )

    @cached_property
    def variance(self) -> float:
        """The squared error of always answering the average."""
        outcomes, weights = self.target.outcomes(self.rows), self.weights[self.rows]
        errors = np.square(outcomes - np.average(outcomes, axis=0, weights=weights)).sum(axis=1)
        return float(np.average(errors, weights=weights))

    def score(self, rows: Ints, predicted: Floats) -> Floats:
        """Minus each row's squared error, on the scale of R²."""
        errors: Floats = np.square(self.target.outcomes(rows) - predicted).sum(axis=1)
        return -errors / self.variance


@dataclass(frozen=True)
class Round:
    """A model, and rows that it has not seen."""

    train: Ints  # what the mean mask is learnt from
    test: Ints
    columns: tuple[str, ...]  # that the model reads
    predict: Predict


def quick_rounds(problem: Problem) -> list[Round]:
    folds = growing_folds(problem.target, problem.rows, problem.groups, problem.times, problem.seed)
    require_tested(folds)
    return [quick_round(problem, *fold) for fold in folds]


def require_tested(folds: list[Fold]) -> None:
    tested = sum(len(test) for _, test in folds)
    if tested < FEWEST_TESTED:
        raise InputError(
            f"Keeping groups and times apart leaves {tested} rows to test on, and at least "
            f"{FEWEST_TESTED} are needed. Use more rows, or a finer --group or --time."
        )


def quick_round(problem: Problem, train: Ints, test: Ints) -> Round:
    features = problem.features
    fitted = fit(features, problem.target, train, problem.weights, leaf=_LEAF_ROWS)
    sources = [features.sources[at] for at in fitted.used]
    matrix = features.matrix[:, fitted.used]

    def predict(rows: Ints, donors: Donors) -> Floats:
        inputs = matrix[rows]
        for at, source in enumerate(sources):
            if source in donors:
                inputs[:, at] = matrix[donors[source], at]
        return fitted.predict(inputs)

    return Round(train, test, tuple(dict.fromkeys(sources)), predict)
