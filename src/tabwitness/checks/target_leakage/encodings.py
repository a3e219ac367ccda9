"""Target encodings that were fitted on these rows: leave-one-out, out-of-fold or smoothed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.checks.honest_score.problem import Study
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.dataset.columns import read_columns
from tabwitness.levels import Level
from tabwitness.models.target import Target
from tabwitness.phrasing import counted
from tabwitness.scan.hashing import hash_cells
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, labels_of, without_huge
from tabwitness.stats.icc import intraclass_correlation
from tabwitness.stats.resampling import SEED

_FEWEST_VALUES, _MOST_CLASSES, _MOST_KEYS = 4, 10, 60
# How near the target's mean, in standard deviations, any encoding's is, and a leave-one-out's.
_NEAR_MEAN, _SAME_MEAN = 0.15, 0.02
# An encoding is a fair forecast of the target, but for the sampling error of groups of 7 or more.
_MOST_ERROR = 0.15
# Its category explains at least this share of its variance.
_KEYED = 0.2
# Other data misses a group's mean by its sampling variance or more, and a running mean by half.
_TOO_CLOSE = 0.1
_SIGNIFICANT = 1e-6
# Within a group, an out-of-fold mean varies by up to the sampling variance. A lag varies far more.
_MOST_WITHIN = 2
# Nor does an encoding rise with a row's own outcome there, as a second measurement of it does.
_FOLLOWS = 0.05
# The weights of the prior, in rows, that smoothing may have used.
_PRIOR_ROWS = (0, *np.geomspace(0.5, 1000, 45))
_CLEAR = 6  # standard errors
# The correlation of neighbours' residuals, below which the column gives little away.
_TELLING = 0.15
# A longer table is not held in memory, and is searched only in its sample.
_MOST_ROWS = 2_000_000
_REMEDY = "Fit the encoder inside each training fold, on that fold's rows alone."


@dataclass(frozen=True)
class _Pair:
    """A column beside what it may encode, in the rows that have both."""

    rows: Ints
    encoded: Floats
    outcome: Floats

    @classmethod
    def of(cls, encoded: Floats, outcome: Floats) -> "_Pair":
        rows = np.flatnonzero(~np.isnan(encoded + outcome))
        return cls(rows, encoded[rows], outcome[rows])

    @property
    def distance(self) -> float:
        return float(abs(self.encoded.mean() - self.outcome.mean()) / self.outcome.std())

    @property
    def error(self) -> float:
        """The variance that the outcome does not bear out, as a share of the outcome's."""
        (own, shared), (_, total) = np.cov(self.encoded, self.outcome)
        return float((own - shared) / total)


def find_encodings(study: Study, gone: set[str]) -> Iterator[Leak]:
    """The sample picks the suspects. A group's exact mean takes all of its rows."""
    suspects = list(_suspects(study, gone))
    if not suspects:
        return
    dataset, cells, target = study.dataset, study.cells, study.target
    keys = {name: _keys_of(study, name, pair) for name, pair in suspects}
    keyless = {name for name, pair in suspects if _left_one_out(pair)}
    names = [name for name in keys if keys[name] or name in keyless]
    if names and len(study.weights) < dataset.rows <= _MOST_ROWS:
        wanted = {study.name, *names, *(key for name in names for key in keys[name])}
        cells = read_columns(dataset, wanted)
        target = Target.of(cells[study.name], is_quantity=target.kind == "regression")
    outcomes = _outcomes(target, cells[study.name]) if names else []
    for name in names:
        encoded = without_huge(as_floats(cells[name]))
        pairs = (_Pair.of(encoded, outcome) for outcome in outcomes)
        found = (
            _leak(name, study.name, pair, {key: cells[key] for key in keys[name]})
            for pair in pairs
            if pair.distance < _NEAR_MEAN
        )
        if leak := next(filter(None, found), None):
            yield leak


def _outcomes(target: Target, cells: pl.Series) -> list[Floats]:
    """What an encoder may have averaged: the number, or whether a row is of one class."""
    found = [
        np.where(np.isnan(target.values), np.nan, target.values == at)
        for at in range(min(len(target.classes), _MOST_CLASSES))
    ]
    return [*found, without_huge(as_floats(cells))] if cells.dtype.is_numeric() else found


def _suspects(study: Study, gone: set[str]) -> Iterator[tuple[str, _Pair]]:
    """Columns of numbers with the target's mean and a smaller spread."""
    outcomes = _outcomes(study.target, study.cells[study.name])
    known = ~np.isnan(study.target.values)
    means = [
        np.average(np.nan_to_num(outcome[known]), weights=study.weights[known])
        for outcome in outcomes
    ]
    spreads = [np.nanstd(outcome) for outcome in outcomes]
    for column in study.dataset.columns:
        if column.name in (study.name, *gone) or not column.screened.is_numeric:
            continue
        moments = column.count.moments
        if column.distinct.count < _FEWEST_VALUES or moments.count < len(study.rows) / 2:
            continue
        for outcome, mean, spread in zip(outcomes, means, spreads, strict=True):
            if abs(moments.mean - mean) < _NEAR_MEAN * spread and moments.sd < spread:
                pair = _Pair.of(without_huge(as_floats(study.cells[column.name])), outcome)
                if len(pair.rows) >= len(study.rows) / 2:
                    yield column.name, pair
                    break


def _keys_of(study: Study, name: str, pair: _Pair) -> list[str]:
    """The columns that it may encode. Its own values are groups too, if it has one for each."""
    columns = [
        column.name
        for column in study.dataset.columns
        if (column.type in ("string", "integer") or column.name == name)
        and column.name != study.name
        and _FEWEST_VALUES <= column.distinct.count <= study.dataset.rows / 2
    ]
    keys = [
        key
        for key in columns[:_MOST_KEYS]
        if intraclass_correlation(pair.encoded, _groups(study.cells[key], pair)) > _KEYED
    ]
    return sorted(keys, key=lambda key: key == name)


def _groups(key: pl.Series, pair: _Pair) -> Ints:
    return labels_of(hash_cells(key)[pair.rows])


def _leak(name: str, target: str, pair: _Pair, keys: dict[str, pl.Series]) -> Leak | None:
    for key, cells in keys.items():
        if groups := _matched_groups(pair, _groups(cells, pair)):
            encodes = "some category" if key == name else key
            headline = f"{name} is a target encoding of {encodes}, fitted on these rows' {target}."
            reason = (
                f"It matches the mean of {target} in {counted(groups, 'group')} more closely than "
                "an encoding fitted on other rows could."
            )
            return Leak(Level.WARNING, (name,), headline, (reason, _REMEDY), len(pair.rows))
    if pair.distance < _SAME_MEAN and _left_one_out(pair):
        headline = f"{name} looks like a leave-one-out target encoding of {target}."
        reason = (
            f"It has the same mean as {target}, and small differences between its values reveal "
            "each row's own target, although its overall trend does not."
        )
        return Leak(Level.WARNING, (name,), headline, (reason, _REMEDY), len(pair.rows))
    return None


def _matched_groups(pair: _Pair, groups: Ints) -> int:
    """How many groups there are, if the column knows their mean outcome too well, or else 0.

    Over a group, each kind of encoding averages to the group's own mean, shrunk to the prior.
    """
    from scipy.special import chdtr

    sizes = np.bincount(groups)
    kept = sizes >= 3
    count, rows = int(kept.sum()), kept[groups]
    if count < _FEWEST_VALUES:
        return 0
    encoded, outcome = (
        np.bincount(groups, values) / sizes for values in (pair.encoded, pair.outcome)
    )
    own, theirs = (pair.encoded - encoded[groups])[rows], (pair.outcome - outcome[groups])[rows]
    noise = theirs @ theirs / (rows.sum() - count)
    if not own @ own / count < _MOST_WITHIN * noise or own @ theirs > _FOLLOWS * (theirs @ theirs):
        return 0
    prior = pair.outcome.mean()
    sizes, encoded, outcome = sizes[kept], encoded[kept] - prior, outcome[kept] - prior
    miss = min(sizes @ np.square(encoded * (1 + rows / sizes) - outcome) for rows in _PRIOR_ROWS)
    # A design can balance the groups, so that their means vary less than chance would have it.
    noise = min(noise, sizes @ np.square(outcome) / count)
    too_close = miss < _TOO_CLOSE * noise * count and chdtr(count - 2, miss / noise) < _SIGNIFICANT
    return count if too_close else 0


def _left_one_out(pair: _Pair) -> bool:
    """Whether the outcome is a sawtooth in the column. This needs no category.

    Leaving a row out moves its group's mean away from it. So in the column's order, a quantity
    falls from one row to the next, and classes come in runs that no trend explains.
    """
    if not abs(pair.error) < _MOST_ERROR or np.corrcoef(pair.encoded, pair.outcome)[0, 1] < -0.5:
        return False
    ties = np.random.default_rng(SEED).random(len(pair.rows))
    order = np.lexsort((ties, pair.encoded))
    encoded, outcome = pair.encoded[order], pair.outcome[order]
    if len(np.unique(outcome)) > _MOST_CLASSES:
        steps = np.sign(np.diff(outcome))[np.diff(encoded) > 0]
        falling = -steps.sum() / max(len(steps), 1)
        return bool(falling > max(_TELLING / 2, _CLEAR / np.sqrt(max(len(steps), 1))))
    residuals = np.concatenate(
        [block - block.mean() for block in np.array_split(outcome - encoded, 5)]
    )
    alike = np.mean(residuals[1:] * residuals[:-1]) / outcome.var()
    return bool(alike > max(_TELLING, _CLEAR / np.sqrt(len(residuals))))
