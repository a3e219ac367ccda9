"""How much higher a model scores on the current table for having met part of it already."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwitness.comparison.overlap import Census
from tabwitness.comparison.pair import Pair
from tabwitness.findings import Cost
from tabwitness.models.features import Features, encode
from tabwitness.models.folds import Fold, future_folds
from tabwitness.models.quick import HeldOut, hold_out
from tabwitness.models.target import METRIC_NAMES, Target, UnusableTarget
from tabwitness.report.blocks import Interval, Intervals
from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.stats.arrays import Floats, Hashes, Ints, labels_of
from tabwitness.stats.resampling import Estimate, time_blocks

_FEWEST_ROWS = 20
# With fewer unseen rows than this, their score is mostly noise.
_FEWEST_UNSEEN, _LEAST_UNSEEN_SHARE = 30, 0.2
_REFITS = 5
# A smaller lead would not change what anyone does with the model.
_MATERIAL = 0.02


def inflated(score: float, seen: float) -> float:
    """What an accuracy reads as when a share of the test rows is answered from memory.

    >>> round(inflated(0.81, 18 / 60), 3)
    0.867
    """
    return seen + (1 - seen) * score


@dataclass(frozen=True)
class Inflation:
    metric: str
    as_is: Estimate
    honest: Estimate
    how: str  # the honest score was got
    inflates: bool = False  # significantly, on the same rows
    accuracy: float | None = None  # the honest one, for classes

    @property
    def cost(self) -> Cost:
        return Cost(self.metric, self.as_is.value, self.honest.value)

    @property
    def price(self) -> str:
        return (
            f"The reference model's {METRIC_NAMES[self.metric]} is {self.as_is.value:.2f} as "
            f"split, and {self.honest.value:.2f} {self.how}."
        )

    @property
    def chart(self) -> Intervals:
        scores = {"as split": self.as_is, self.how: self.honest}
        intervals = [
            Interval.of(name, s, f"{s.value:.2f} ({s.low:.2f} to {s.high:.2f})")
            for name, s in scores.items()
        ]
        start = max(-1.0, min(0.5, self.as_is.low, self.honest.low))
        return Intervals(
            intervals, start, 1, caption=f"Reference model's {METRIC_NAMES[self.metric]}"
        )


@dataclass(frozen=True)
class Trial:
    """The reference model, fitted on the first table's sample and scored on the second's."""

    pair: Pair
    target: Target
    train: Ints
    test: Ints

    @classmethod
    def of(cls, pair: Pair) -> "Trial | None":
        if pair.target is None or not pair.sample[pair.target].count():
            return None
        try:
            target = Target.of(pair.sample[pair.target])
        except UnusableTarget:
            return None
        known = ~np.isnan(target.values)
        train, test = (np.flatnonzero(known & rows) for rows in (~pair.is_current, pair.is_current))
        return (
            cls(pair, target, train, test) if min(len(train), len(test)) >= _FEWEST_ROWS else None
        )

    @cached_property
    def _features(self) -> Features:
        left_out = {self.pair.target, *self.pair.ids}
        cells = {name: column for name, column in self.pair.sample.items() if name not in left_out}
        return encode(cells, len(self.pair.is_current))

    def _score(self, folds: list[Fold]) -> HeldOut:
        return hold_out(self._features, self.target, folds, np.ones(len(self.pair.is_current)))

    @cached_property
    def _as_is(self) -> HeldOut:
        return self._score([(self.train, self.test)])

    def of_sharing(self, keys: Hashes, census: Census, noun: str) -> Inflation | None:
        """`keys` marks the sampled rows' duplicates or entities."""
        own = keys[self.test]
        seen = census.in_reference(own) & (own != MISSING_HASH)
        learnt = seen & np.isin(own, keys[self.train])
        if not learnt.any() or learnt.sum() < min(seen.sum(), _FEWEST_ROWS):
            return None
        # A row whose duplicate is not in the sample shows nothing, so those seen stand in.
        weights = np.where(seen, learnt * seen.sum() / learnt.sum(), 1.0)
        as_is = HeldOut(self.target, self.test, self._as_is.predicted, weights)
        clusters = labels_of(
            np.where(keys == MISSING_HASH, np.arange(len(keys), dtype=np.uint64), keys)
        )
        if (~seen).sum() >= max(_FEWEST_UNSEEN, _LEAST_UNSEEN_SHARE * len(seen)):
            return self._weigh(as_is, as_is.on(self.test[~seen]), "on the unseen rows", clusters)
        part = clusters % _REFITS
        folds = [
            (self.train[part[self.train] != fold], self.test[part[self.test] == fold])
            for fold in np.unique(part[self.test])
        ]
        if min(len(train) for train, _ in folds) < _FEWEST_ROWS // 2:
            return None
        how = f"with each row's {noun} kept out of training"
        return self._weigh(as_is, self._score(folds), how, clusters)

    def of_overlap(self, times: Floats) -> Inflation | None:
        """The latest current rows, predicted with and without the reference rows of their time."""
        folds = future_folds(self.target, self.test, times)
        if not folds:
            return None
        late = folds[0][1]
        past = self.train[times[self.train] < times[late].min()]
        if min(len(past), len(late)) < _FEWEST_ROWS:
            return None
        blocks = np.zeros(len(times), np.int64)
        blocks[late] = time_blocks(times[late])
        as_is, honest = self._as_is.on(late), self._score([(past, late)])
        return self._weigh(
            as_is, honest, "on the latest rows when trained only on earlier ones", blocks
        )

    def _weigh(self, as_is: HeldOut, honest: HeldOut, how: str, clusters: Ints) -> Inflation | None:
        scores = as_is.estimate(clusters), honest.estimate(clusters)
        if not np.isfinite(
            [(estimate.value, estimate.low, estimate.high) for estimate in scores]
        ).all():
            return None
        lead, accuracy = as_is.lead_over(honest, clusters), None
        if self.target.kind != "regression":
            right = honest.predicted.argmax(axis=1) == self.target.values[honest.rows]
            accuracy = float(right.mean())
        inflates = lead.low > 0 and lead.value >= _MATERIAL
        return Inflation(self.target.metric, *scores, how, inflates, accuracy)
