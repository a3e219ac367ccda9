"""Fit an embedding, and score it on rows that it was not fitted on.

The score is how much of each column comes back when rows are embedded and then decoded.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tabwitness.embedding.forest import TREES
from tabwitness.embedding.model import FIT_ROWS, Cells, Method, Model, take, usual
from tabwitness.models.encoder import REACH, ColumnEncoder, Encoder
from tabwitness.stats.arrays import Floats, Ints, Mask, labels_of
from tabwitness.stats.resampling import DRAWS, Estimate, bootstrap

HELD_OUT = 0.2
# A score's interval is then within about 0.05, and more rows would only take longer.
MOST_SCORED = 2_000
# Past this many columns, their intervals would take longer than the fit, so they get fewer draws.
_WIDE = 200


@dataclass(frozen=True)
class ColumnQuality:
    name: str
    kind: str  # "category", "number" or "time"
    # The share of the baseline's error that is removed. None if the baseline made none.
    recovered: Estimate | None
    error: float  # the share of wrong levels, or the root mean square in the column's unit
    baseline: float  # the same, for always guessing the commonest level or the mean


@dataclass(frozen=True)
class Quality:
    rows: int
    recovered: Estimate | None  # the mean over columns, in which a loss counts as 0
    columns: tuple[ColumnQuality, ...]


@dataclass(frozen=True)
class Losses:
    """For each cell. Both are 0 at a missing value."""

    decoded: Floats
    guessed: Floats

    @classmethod
    def of(cls, coding: Encoder, truth: Floats, decoded: Floats) -> "Losses":
        def losses(answers: Floats) -> Floats:
            return np.column_stack(list(map(_loss, coding.columns, truth.T, answers.T)))

        guesses = np.broadcast_to([usual(encoder) for encoder in coding.columns], truth.shape)
        return cls(losses(decoded), losses(guesses))

    def recovered(self, weights: Floats | None = None) -> float:
        weights = np.ones(len(self.decoded)) if weights is None else weights
        left, before = weights @ self.decoded, weights @ self.guessed
        shares = 1 - left[before > 0] / before[before > 0]
        return float(np.maximum(shares, 0).mean()) if len(shares) else np.nan


def _loss(column: ColumnEncoder, truth: Floats, answers: Floats) -> Floats:
    """Numbers are compared in the coding's space, where one absurd value cannot decide a score."""
    if column.categorical:
        loss = (truth != answers).astype(np.float64)
    else:
        real, guessed = (
            column.space(cells)[:, 0].clip(-REACH, REACH) for cells in (truth, answers)
        )
        loss = np.square(real - guessed)
    return np.where(np.isnan(truth), 0, loss)


def hold_out(units: Ints, seed: int) -> Mask:
    """Whole units, a fifth of them."""
    labels = labels_of(units)
    count = int(labels.max()) + 1
    chosen = np.random.default_rng(seed).permutation(count) < max(1, round(HELD_OUT * count))
    return chosen[labels]


def measure(model: Model, cells: Cells, units: Ints | None = None, seed: int = 0) -> Quality:
    """The intervals resample `units`, or rows, and take the model as given."""
    truth = model.coding.codes(cells)
    losses = Losses.of(model.coding, truth, model.decoder.decode(model.encode(cells)))
    interval = partial(bootstrap, rows=len(truth), clusters=units, seed=seed)
    columns, draws = [], DRAWS // 3 if truth.shape[1] > _WIDE else DRAWS
    for at, column in enumerate(model.coding.columns):
        left, before = losses.decoded[:, at].copy(), losses.guessed[:, at].copy()
        known = np.count_nonzero(~np.isnan(truth[:, at])) or np.nan
        errors = [float(losses.sum() / known) for losses in (left, before)]
        if not column.categorical:
            errors = [column.spread * error**0.5 for error in errors]
        recovered = interval(partial(_removed, left, before), draws=draws) if before.any() else None
        columns.append(ColumnQuality(column.name, _kind(column), _capped(recovered), *errors))
    overall = interval(losses.recovered) if losses.guessed.any() else None
    return Quality(len(truth), _capped(overall), tuple(columns))


def _removed(left: Floats, before: Floats, weights: Floats) -> float:
    total = float(weights @ before)
    return 1 - float(weights @ left) / total if total else np.nan


def _capped(share: Estimate | None) -> Estimate | None:
    return share and Estimate(share.value, share.low, min(1.0, share.high))


def _kind(column: ColumnEncoder) -> str:
    return "category" if column.categorical else "time" if column.dtype.is_temporal() else "number"


@dataclass(frozen=True)
class Learnt:
    model: Model
    quality: Quality


def learn(
    cells: Cells, units: Ints, method: Method, dimensions: int, seed: int, trees: int = TREES
) -> Learnt:
    """Rows of one unit are held out together. A small table is then fitted again, on all rows."""
    held = hold_out(units, seed)
    model = Model.fit(take(cells, np.flatnonzero(~held)), method, dimensions, seed, trees)
    scored = np.random.default_rng(seed).permutation(np.flatnonzero(held))[:MOST_SCORED]
    quality = measure(model, take(cells, scored), units[scored], seed)
    if model.rows < FIT_ROWS:
        model = Model.fit(cells, method, dimensions, seed, trees)
    return Learnt(model, quality)
