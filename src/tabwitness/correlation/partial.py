"""What is left of two columns once the given ones have explained what they can."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabwitness.errors import InputError
from tabwitness.models.blend import predict_blended
from tabwitness.models.encoder import one_hot
from tabwitness.models.features import MAX_LEVELS, Features
from tabwitness.models.folds import assign_folds, train_and_test
from tabwitness.models.linear import design_of
from tabwitness.stats.arrays import Floats, Ints, Mask, labels_of, ranks_of
from tabwitness.stats.attention import Attention

# One category may have any number of levels. The others take a column for each.
MOST_TERMS = 300
_FOLDS, _KNOTS = 5, (0.1, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Variable:
    """A number for each row. With more than two `levels`, it is a level's place among them."""

    name: str
    values: Floats
    levels: int = 0

    @property
    def is_nominal(self) -> bool:
        return self.levels > 2

    def take(self, rows: Mask) -> "Variable":
        values = self.values[rows]
        return replace(
            self, values=labels_of(values).astype(np.float64) if self.is_nominal else values
        )

    def ranked(self) -> "Variable":
        return self if self.levels else replace(self, values=ranks_of(self.values))

    def terms(self) -> Floats:
        """Centred, and within -1 to 1."""
        terms = self.values[:, None]
        if self.is_nominal:
            terms = one_hot(self.values, int(max(terms.max(), 1)) + 1)[:, 1:]
        terms = terms - terms[0]  # so that a constant is exactly 0
        centred = terms - terms.mean(axis=0)
        return np.asarray(centred / (np.abs(centred).max() or 1))


def remove_linear(terms: Floats, given: Sequence[Variable]) -> tuple[Floats, int]:
    """The residuals of least squares, and how many terms the given columns took."""
    if not given:
        return terms, 0
    largest = max(given, key=lambda variable: variable.levels)
    others = [variable for variable in given if variable is not largest or not variable.is_nominal]
    if sum(max(variable.levels - 1, 1) for variable in others) > MOST_TERMS:
        raise InputError(
            f"The given columns and their categories make over {MOST_TERMS} model terms. Pass "
            "fewer columns."
        )
    both, spent = np.hstack([terms, *(other.terms() for other in others)]), 0
    if largest.is_nominal:
        levels = largest.values.astype(np.int64)
        sizes = np.bincount(levels)
        both -= np.column_stack([np.bincount(levels, column) / sizes for column in both.T])[levels]
        spent = len(sizes) - 1
    left, inputs = np.hsplit(both, [terms.shape[1]])
    inputs = inputs[:, np.abs(inputs).max(axis=0) > 1e-10]
    if not inputs.size:
        return left, spent
    keys = Attention.fit(inputs).keys
    return left - keys @ (keys.T @ left), spent + keys.shape[1]


def remove_bends(left: Floats, given: Sequence[Variable], clusters: Ints | None) -> Floats:
    """The linear residuals, less what curves and trees of the given columns predict out of fold."""
    columns = [
        np.minimum(variable.values, MAX_LEVELS) if variable.levels else variable.values
        for variable in given
    ]
    nominal = np.array([variable.is_nominal for variable in given])
    features = Features(
        tuple(variable.name for variable in given), np.column_stack(columns), nominal
    )
    curves = [_curves(variable.values) for variable in given if not variable.levels]
    design = design_of(features).matrix
    if curves:
        # The lines are gone from the residuals, so they must be gone from the curves too.
        bends = remove_linear(np.hstack(curves), given)[0]
        bends = bends[:, bends.std(axis=0) > 1e-9]
        design = Attention.fit(bends).keys if bends.size else design
    units = None if clusters is None or clusters.max() < 2 * _FOLDS else clusters
    predicted = np.empty_like(left)
    for train, test in train_and_test(assign_folds(np.zeros(len(left)), _FOLDS, units)):
        for at, outcome in enumerate(left.T):
            predicted[test, at] = predict_blended(
                features, design * len(left) ** 0.5, outcome, train, test
            )
    rest = left - predicted
    return np.asarray(rest - rest.mean(axis=0))


def _curves(values: Floats) -> Floats:
    """A square, and a natural cubic spline with knots at the quantiles."""
    scaled = (values - np.median(values)) / (np.ptp(values) or 1)
    knots = np.unique(np.quantile(scaled, _KNOTS))
    cubes = np.maximum(scaled[:, None] - knots, 0) ** 3
    steps = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    curves = np.column_stack([np.square(scaled), steps[:, :-1] - steps[:, -1:]])
    return np.asarray(curves - curves.mean(axis=0))
