"""What the other columns say about a set of rows."""

import math
from functools import cached_property

import numpy as np

from tabwitness.dataset.screening.view import Column, View
from tabwitness.scan.hashing import hash_rows
from tabwitness.stats.arrays import Floats, Mask

_MOST_COLUMNS = 60
_MOST_LEVELS, _MOST_CATEGORIES = 6, 30
# Standard errors. Dozens of witnesses are asked, so a usual 2 or 3 would let chance speak.
_CLEAR = 4.0
_FEWEST_ROWS = 5
# A column's top is this share of its rows, but no fewer than these, which the rest must outnumber.
_TOP_SHARE, _FEWEST_TOP, _FEWEST_INSIDE = 0.05, 20, 50
# Rows resemble the top if they lie this far toward it from the average row, and 3 errors from that.
_TOWARD_THE_TOP = 0.6
# Fewer short scales than this, or fewer rows, can share their top answer by chance.
_FEWEST_TWINS, _FEWEST_SHARED, _LONGEST_SCALE = 3, 10, 10


class Witnesses:
    """Other columns as standardised ranks and level indicators, with missing values as NaN."""

    def __init__(self, view: View) -> None:
        self._view = view

    @cached_property
    def _features(self) -> list[tuple[Column, Floats]]:
        features = []
        for column in self._view.columns[:_MOST_COLUMNS]:
            if column.is_numeric and len(column.body) > 1:
                below = np.concatenate([[0], np.cumsum(column.body.counts)])
                left = np.searchsorted(column.body.values, column.sample)
                right = np.searchsorted(column.body.values, column.sample, side="right")
                ranks = np.where(np.isnan(column.sample), np.nan, below[left] + below[right])
                features.append((column, ranks))
            elif column.survey.levels and len(column.levels) <= _MOST_CATEGORIES:
                text = column.sampled.cast(str)
                levels = sorted(column.levels, key=lambda level: (-column.levels[level], level))
                for level in levels[:_MOST_LEVELS]:
                    features.append((column, (text == level).cast(float).to_numpy()))
        return features

    def resemble_the_top(self, column: Column, pile: Mask, inside: Mask) -> bool:
        """Whether the `pile` rows look like the top of the `inside` rows on the other columns."""
        values = column.sample[inside]
        if pile.sum() < _FEWEST_ROWS or len(values) < _FEWEST_INSIDE:
            return False
        top = inside.copy()
        top[inside] = values >= np.sort(values)[-max(_FEWEST_TOP, int(_TOP_SHARE * len(values)))]
        leans, piles = [], []
        for other, feature in self._features:
            if other.index != column.index:
                lean, error = _difference(feature, top, inside)
                shift, pile_error = _difference(feature, pile, inside)
                if abs(lean) > _CLEAR * error and math.isfinite(pile_error):
                    leans.append(lean)
                    piles.append(shift)
        if not leans:
            return False
        size = float(np.dot(leans, leans))
        position = float(np.dot(leans, piles)) / size  # 0 at the average row, 1 at the top rows
        # Witnesses overlap, so the error is that of the best one alone.
        error = 1 / (max(map(abs, leans)) * math.sqrt(pile.sum()))
        return position > max(_TOWARD_THE_TOP, 3 * error)

    def differ(self, some: Mask, other: Mask, apart_from: set[int]) -> bool:
        """Whether some measurement shows the two sets of rows to be different kinds of thing."""
        for column, feature in self._features:
            if (
                column.is_numeric
                and column.index not in apart_from
                and len(column.body) > _LONGEST_SCALE
            ):
                order = np.diff(column.sample[~np.isnan(column.sample)])
                if (order >= 0).all():  # a row number
                    continue
                shift, error = _difference(feature, some, some | other)
                share = some.sum() / (some | other).sum()
                if abs(shift) > _CLEAR * error * math.sqrt(1 - share) and abs(shift) > 1 - share:
                    return True
        return False


def _difference(feature: Floats, some: Mask, base: Mask) -> tuple[float, float]:
    """How far `some` rows lie from the `base` rows in standard deviations, and its error."""
    usable = ~np.isnan(feature)
    chosen, others = feature[some & usable], feature[base & usable]
    if len(chosen) < _FEWEST_ROWS or len(others) < _FEWEST_ROWS or not others.std():
        return 0.0, math.inf
    return float((chosen.mean() - others.mean()) / others.std()), 1 / math.sqrt(len(chosen))


def share_rows(some: Mask, other: Mask) -> bool:
    """Whether two sets of rows overlap far more than chance would have them."""
    both, smaller = np.count_nonzero(some & other), min(map(np.count_nonzero, (some, other)))
    if both < 3 or both < 0.5 * smaller:
        return False
    chance = max(some.mean(), other.mean())
    return bool(both - chance * smaller > _CLEAR * math.sqrt(smaller * chance * (1 - chance)) > 0)


def shared_tops(view: View) -> dict[int, list[str]]:
    """For a short scale, the others that have their top value on exactly the same rows.

    Scales that one of them settles are left out, as are bands that were cut from a grade.
    """
    by_rows: dict[bytes, list[Column]] = {}
    for column in view.measures():
        if 2 < len(column.body) <= _LONGEST_SCALE and column.body.counts[-1] >= _FEWEST_SHARED:
            top = np.packbits(column.sample == column.body.high).tobytes()
            by_rows.setdefault(top, []).append(column)
    twins: dict[int, list[str]] = {}
    for group in (group for group in by_rows.values() if len(group) >= _FEWEST_TWINS):
        cells = [column.sampled.filter(group[0].sample != group[0].body.high) for column in group]
        if len(np.unique(hash_rows(cells))) > max(cell.n_unique() for cell in cells):
            twins |= {c.index: [other.name for other in group if other is not c] for c in group}
    return twins
