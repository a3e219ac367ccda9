"""Multivariate outliers: values that are ordinary in their column, but not in their row.

Columns that move together are fitted as one robust Gaussian. A cell's score is its residual given
the others, and the highest score in a row marks the one cell whose change would explain most.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tabwitness.checks.outlier.named_bounds import named_bounds
from tabwitness.dataset.screening.view import Column, View, by_column
from tabwitness.scan.plan import Watch
from tabwitness.scan.typed import TypedBatch, as_floats
from tabwitness.stats.arrays import Floats

# Bounds on the work: the columns searched, the rows fitted, and the columns in one fit.
_MOST_SEARCHED, _FIT_ROWS, _GROUP_COLUMNS = 60, 4000, 6
# The closest columns are scored until they have this many cells, but always one fit's worth.
_SCORED_CELLS = 5_000_000
# A fit needs this many complete rows, and columns that are quantities and mostly filled.
_FEWEST_ROWS, _FEWEST_VALUES, _FILLED = 60, 20, 0.7
# With a weaker correlation, no value in a column's own range can be far from what is expected.
_CORRELATION = 0.7
# A residual this small beside the column's spread is rounding: `inconsistent-columns` has those.
_EXACT = 0.01
# The fit leaves out this share of the rows, the furthest, and is made again so many times.
_TRIMMED, _REFITS = 0.03, 3
# A column is taken in logs if its upper tail is this many times as long as its lower.
_SKEWED = 2
# The highest scores that are kept for each column: the most wrong rows, and a tail below them.
KEPT_SCORES = 600


@dataclass(frozen=True)
class Axis:
    """How a column is put on the fit's scale."""

    column: int
    shift: float | None  # added before taking logs, or None for no logs
    flagged: tuple[Watch, ...]  # cells that another finding tells of

    def forward(self, values: Floats) -> Floats:
        for watch in self.flagged:
            values = np.where(watch.among(values), np.nan, values)
        return values if self.shift is None else np.log(values + self.shift)

    def back(self, values: Floats) -> Floats:
        return values if self.shift is None else np.exp(values) - self.shift


@dataclass(frozen=True)
class TopScores:
    by_axis: tuple[Floats, ...]  # each descending

    def merge(self, other: "TopScores") -> "TopScores":
        pairs = zip(self.by_axis, other.by_axis, strict=True)
        return TopScores(tuple(_highest(np.concatenate(pair)) for pair in pairs))


@dataclass(frozen=True)
class JointFit:
    """A probe that scores every complete row."""

    axes: tuple[Axis, ...]
    centre: Floats
    weights: Floats  # row j turns centred values into the residual of column j
    spreads: Floats  # of the residuals

    def scaled(self, batch: TypedBatch) -> Floats:
        with np.errstate(all="ignore"):
            return np.array([a.forward(as_floats(batch.columns[a.column])) for a in self.axes])

    def scores(self, scaled: Floats) -> Floats:
        """Residuals in standard deviations, with a row for each column."""
        with np.errstate(all="ignore"):
            centred, weights = scaled - self.centre[:, None], self.weights / self.spreads[:, None]
            # Not a matrix product, whose last digits depend on the size of the batch.
            return np.asarray(np.einsum("ij,jk->ik", weights, centred))

    def summarize(self, batch: TypedBatch) -> TopScores:
        scores = np.abs(self.scores(self.scaled(batch)))
        return TopScores(tuple(_highest(own[(own > 1) & (own < math.inf)]) for own in scores))


def _highest(scores: Floats) -> Floats:
    if len(scores) > KEPT_SCORES:
        scores = np.partition(scores, -KEPT_SCORES)[-KEPT_SCORES:]
    return np.sort(scores)[::-1]


def discover_joint_fits(view: View) -> Iterator[JointFit]:
    columns: list[Column] = []
    for column in view.measures():
        if len(columns) < _MOST_SEARCHED and _is_quantity(column, view.rows):
            columns.append(column)
    if len(columns) < 2:
        return
    flagged = by_column(suspect for suspect in view.suspects if not suspect.watch.texts)
    axes = [
        Axis(c.index, _log_shift(c), tuple(suspect.watch for suspect in flagged.get(c.index, ())))
        for c in columns
    ]
    stride = math.ceil(len(columns[0].sample) / _FIT_ROWS)
    scaled = np.array([a.forward(c.sample[::stride]) for a, c in zip(axes, columns, strict=True)])
    scaled[~np.isfinite(scaled)] = np.nan
    for group in _groups(scaled, max(_GROUP_COLUMNS, _SCORED_CELLS // view.rows)):
        if fit := _fit([axes[at] for at in group], scaled[group]):
            yield fit


def _is_quantity(column: Column, rows: int) -> bool:
    body = column.body
    if len(body) < _FEWEST_VALUES or body.total < max(_FEWEST_ROWS, _FILLED * rows):
        return False
    varies = body.quantile(0.25) < body.median < body.quantile(0.75)
    return varies and not named_bounds(column).is_label


def _log_shift(column: Column) -> float | None:
    body = column.body
    upper, lower = body.quantile(0.98) - body.median, body.median - body.quantile(0.02)
    if body.low < 0 or upper < _SKEWED * lower:
        return None
    # Without a shift, the difference between a count of 1 and one of 5 would look vast.
    return max(body.quantile(0.1), body.median / 10)


def _groups(scaled: Floats, room: int) -> Iterator[list[int]]:
    """The most correlated pair that is left, with the columns that are closest to it."""
    ordered, filled = np.sort(scaled), np.isfinite(scaled).sum(axis=1, keepdims=True)
    places = (filled * np.array([_TRIMMED, 0.5, 1 - _TRIMMED])).astype(int)
    low, middle, high = np.take_along_axis(ordered, places, axis=1).T[:, :, None]
    clipped = np.nan_to_num((np.clip(scaled, low, high) - middle) / (high - low))
    closeness = np.nan_to_num(np.abs(np.corrcoef(clipped)))
    np.fill_diagonal(closeness, 0)
    while room >= 2 and closeness.max() >= _CORRELATION:
        pair = np.unravel_index(closeness.argmax(), closeness.shape)
        to_pair = closeness[list(pair)].max(axis=0)
        closest = np.argsort(-to_pair, kind="stable")[: min(room, _GROUP_COLUMNS)]
        group = [int(at) for at in closest if to_pair[at] >= _CORRELATION]
        closeness[group], closeness[:, group] = 0, 0
        room -= len(group)
        yield sorted(group)


def _fit(axes: list[Axis], scaled: Floats) -> JointFit | None:
    complete = scaled[:, np.isfinite(scaled).all(axis=0)]
    if len(axes) < 2 or complete.shape[1] < _FEWEST_ROWS:
        return None
    kept, sds = complete, complete.std(axis=1)
    if not (np.isfinite(sds) & (sds > 0)).all():
        return None
    for _ in range(_REFITS + 1):
        centre = kept.mean(axis=1)
        # The ridge keeps a sum and its parts from making the matrix singular.
        precision = np.linalg.inv(np.cov(kept / sds[:, None]) + 1e-9 * np.eye(len(axes)))
        centred = (complete - centre[:, None]) / sds[:, None]
        pulls = precision @ centred
        distances = (pulls * centred).sum(axis=0)
        kept = complete[:, distances <= np.quantile(distances, 1 - _TRIMMED)]
    residuals = np.abs(pulls / np.diag(precision)[:, None])
    typical, wide = np.quantile(residuals, [0.5, 0.9], axis=1)
    if typical.min() < _EXACT:
        exact = int(typical.argmin())
        return _fit(axes[:exact] + axes[exact + 1 :], np.delete(scaled, exact, axis=0))
    weights = precision / np.diag(precision)[:, None] * sds[:, None] / sds
    return JointFit(tuple(axes), centre, weights, sds * wide / 1.645)  # as for a normal curve
