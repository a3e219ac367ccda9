"""Response propensities: each row's probability of having a value, cross-fitted."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tabwitness.estimation.reading import Cells, Observations, Study
from tabwitness.models.features import encode, encode_like
from tabwitness.models.folds import assign_folds, assign_time_folds
from tabwitness.models.quick import fit
from tabwitness.models.target import Target
from tabwitness.stats.arrays import Floats, Ints, Mask
from tabwitness.stats.entropy_balancing import balanced_mean
from tabwitness.stats.icc import intraclass_correlation
from tabwitness.stats.ipw import Mean
from tabwitness.stats.resampling import SEED

_FOLDS = 3
# Short enough that every season is in every fold, and long enough to hold most outages whole.
_FOLD_BLOCKS = 60
# Above this intraclass correlation, it is groups that go missing and not rows.
_WHOLE_GROUPS = 0.8
# A group's own level counts for half once it rests on this many rows.
_SHRINKAGE = 2
# One value would have to stand for over fifty rows.
_NEAR_ZERO = 0.02
# A smaller share of rows near zero is the model's noise, and is weighted like its neighbours.
_LEAST_REGION = 0.01


@dataclass(frozen=True)
class Modelled:
    mean: Mean  # its mass is each row's weight
    unreached: Mask  # rows of a kind that next to never has a value


def near_zero(filled_share: float) -> float:
    """In a column that is rarely filled anywhere, only a far lower chance marks a region."""
    return min(_NEAR_ZERO, filled_share / 10)


def model_propensities(
    seen: Observations, study: Study, chunks: Iterable[Cells] = (), seed: int = SEED
) -> Modelled:
    """`chunks` holds every row's predictors in order. It is not read if `study` has them all.

    Trees alone shrink the propensities toward their mean, which leaves some bias in. So their
    log odds are tilted until the weights balance both those odds and the predicted value.
    """
    folds = _folds(seen, seed)
    propensities, expected = _cross_fit(seen, study, chunks, folds)
    floor = near_zero(float(seen.filled.mean()))
    unreached = propensities < floor
    if unreached.mean() < _LEAST_REGION or seen.filled[unreached].mean() > 2 * floor:
        unreached[:] = False
    propensities = np.clip(propensities, floor, 1 - _NEAR_ZERO / 10)
    scores = [np.log(propensities / (1 - propensities)), expected]
    if seen.groups is not None:
        errors = (seen.filled - propensities, seen.values - expected)
        scores += [_group_level(error, seen.groups, folds) for error in errors]
    return Modelled(balanced_mean(seen.values, np.column_stack(scores), ~unreached), unreached)


def _folds(seen: Observations, seed: int) -> Ints:
    """Rows that go missing together are held out together."""
    groups, filled = seen.groups, seen.filled.astype(np.float64)
    if groups is not None and intraclass_correlation(filled, groups) > _WHOLE_GROUPS:
        return assign_folds(filled, _FOLDS, groups, seed)
    if seen.times is not None:
        return assign_time_folds(seen.times, _FOLDS, _FOLD_BLOCKS)
    return assign_folds(filled, _FOLDS, seed=seed)


def _cross_fit(seen: Observations, study: Study, chunks: Iterable[Cells], folds: Ints) -> Floats:
    """Two lines: each row's chance of a value, and the value to expect."""
    features = encode(study.cells, len(study.rows))
    # The trees work in single precision, which a large level with a small spread would defeat.
    known = seen.values[seen.filled]
    centre, scale = known.mean(), known.std() or 1.0
    filled, studied = seen.filled[study.rows], folds[study.rows]
    presence = Target("binary", filled.astype(np.float64), ("empty", "filled"))
    amount = Target("regression", (seen.values[study.rows] - centre) / scale)
    models = {}
    for fold in np.unique(folds):
        others = np.flatnonzero(studied != fold)
        if len(donors := others[filled[others]]):
            models[fold] = (
                fit(features, presence, others, study.weights),
                fit(features, amount, donors, study.weights),
            )
    matrices: Iterable[Floats] = (encode_like(study.cells, chunk) for chunk in chunks)
    if not study.cells:
        matrices = [np.empty((len(folds), 0))]
    elif len(study.rows) == len(folds):
        matrices = [features.matrix]
    found, start = np.tile([[seen.filled.mean()], [0.0]], len(folds)), 0
    for matrix in matrices:
        for fold, both in models.items():
            test = np.flatnonzero(folds[start : start + len(matrix)] == fold)
            for line, model in enumerate(both if len(test) else ()):
                found[line, start + test] = model.predict(matrix[np.ix_(test, model.used)])[:, -1]
        start += len(matrix)
    found[1] = centre + scale * found[1]
    return found


def _group_level(errors: Floats, groups: Ints, folds: Ints) -> Floats:
    """The mean error in each row's group, from other folds: trees cannot learn many groups."""
    cells = groups * _FOLDS + folds
    total, count = (
        np.bincount(groups, addend)[groups] - np.bincount(cells, addend)[cells]
        for addend in (np.nan_to_num(errors), 1.0 * ~np.isnan(errors))
    )
    return np.asarray(total / (count + _SHRINKAGE), np.float64)
