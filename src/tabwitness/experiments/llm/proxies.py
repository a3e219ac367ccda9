"""Columns that give away the arm or the outcome under another name."""

import math
from enum import IntEnum

import numpy as np
import polars as pl

from tabwitness.stats.arrays import Floats, Mask, labels_of

# A recoding has few values. With more, a village's or a user's trait would count as one.
_FEW = 8
# A near copy errs on at most this share of the rarer side. Honest predictors err far more.
_SLIPS = 0.05
_RANK_CORRELATION = 0.99
# A match counts if luck would give it less often than once in this many tables.
_ODDS = 1000
# Fewer rows than this can share an order by luck.
_ORDERED_ROWS = 10
# An arm that should have this many rows of a value has next to none less than once in 10,000 times.
_MISSED = 12


class Association(IntEnum):
    NONE = 0
    NEAR = 1
    EXACT = 2


def association(column: pl.Series, secret: pl.Series) -> Association:
    """How well `column` reveals `secret`: by its labels, order, a threshold or missing values."""
    known = secret.is_not_null()
    column, secret = column.filter(known), secret.filter(known)
    x, y = _ranks(column), _ranks(secret)
    both = x > 0
    if len(np.unique(y)) < 2:
        return Association.NONE
    if len(np.unique(y[both])) > 1 and column.dtype == secret.dtype and (column == secret).all():
        return Association.EXACT
    return max(
        _by_order(x[both], y[both]),
        _by_classes(x, y),
        _by_classes(x[both], y[both]),
        # A flag or a band that was cut from the secret.
        _by_classes(y, x),
    )


def _ranks(cells: pl.Series) -> Floats:
    """From 1, with ties averaged. Missing values are 0."""
    cells = cells.cast(pl.Int8) if cells.dtype == pl.Boolean else cells
    return np.asarray(cells.rank().fill_null(0).to_numpy(), dtype=float)


def _by_order(x: Floats, y: Floats) -> Association:
    if len(x) < _ORDERED_ROWS or min(len(np.unique(x)), len(np.unique(y))) <= _FEW:
        return Association.NONE
    x, y = _ranks(pl.Series(x)), _ranks(pl.Series(y))
    if np.array_equal(x, y) or np.array_equal(x, len(y) + 1 - y):
        return Association.EXACT
    # Among few rows, a merely good predictor can reach the threshold.
    needed = max(_RANK_CORRELATION, 1 - 1 / len(x) ** 2) if len(x) < 30 else _RANK_CORRELATION
    return Association.NEAR if abs(np.corrcoef(x, y)[0, 1]) >= needed else Association.NONE


def _by_classes(x: Floats, y: Floats) -> Association:
    """Whether `x` picks out the rows of some class of `y`."""
    values, places = np.unique(x, return_inverse=True)
    classes = np.unique(y)
    if not 2 <= len(classes) <= 3 * _FEW or len(values) < 2:
        return Association.NONE
    few = len(values) <= max(_FEW, len(classes) + 1)
    sizes = np.bincount(places)
    return max(_picks_out(y == label, places, sizes, few) for label in classes)


def _picks_out(members: Mask, places: np.ndarray, sizes: np.ndarray, few: bool) -> Association:
    rows, count = len(members), int(members.sum())
    inside = np.bincount(places, members)
    outside = sizes - inside
    if few:
        slips, rules = np.minimum(inside, outside).sum(), 2 ** len(sizes)
    else:
        # The best threshold, with the lowest value, which may mean missing, on either side.
        lead = np.cumsum(outside[1:] - inside[1:])
        lead = np.append(lead, 0)
        rest = min(inside[1:].sum() + lead.min(), outside[1:].sum() - lead.max())
        slips, rules = rest + min(inside[0], outside[0]), 4
    ways = math.lgamma(rows + 1) - math.lgamma(count + 1) - math.lgamma(rows - count + 1)
    rarer = min(count, rows - count)
    if rarer < 2 or ways < math.log(_ODDS * rules) or slips > _SLIPS * rarer:
        # Two values that match two classes are refused even where luck could explain it.
        twin = len(sizes) == 2 and rarer >= 2 and not slips
        return Association.EXACT if twin else Association.NONE
    return Association.NEAR if slips else Association.EXACT


def is_one_sided(column: pl.Series, arms: pl.Series) -> bool:
    """Whether some common value is all but absent from an arm, as "redeemed" is from a control.

    Randomisation spreads whatever was known beforehand evenly.
    """
    known = arms.is_not_null()
    values, sides = (labels_of(_ranks(cells.filter(known))) for cells in (column, arms))
    sizes, counts = np.bincount(sides), np.bincount(values)
    for side in range(len(sizes)) if len(sizes) > 1 else ():
        own, share = (
            np.bincount(values[sides == side], minlength=len(counts)),
            sizes[side] / len(sides),
        )
        # Each value by itself, and all but the commonest together.
        seen = np.append(own, sizes[side] - own[counts.argmax()])
        expected = share * np.append(counts, len(sides) - counts.max())
        if ((expected >= _MISSED) & (seen <= _SLIPS * expected)).any():
            return True
    return False
