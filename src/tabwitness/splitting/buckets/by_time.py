"""A split by time in buckets.

The boundaries are those of a sample of the times. Each bucket chooses a period for its small units,
and the largest units are then chosen together, to make up what each set lacks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from tabwitness.scan.spread import Piece, Spread
from tabwitness.splitting.assignment import Cut, Places, leave_out
from tabwitness.splitting.buckets.shuffle import Bucket
from tabwitness.splitting.design import Design
from tabwitness.splitting.merging import sample_of, summed
from tabwitness.splitting.piecewise import Narrow
from tabwitness.stats.arrays import Floats, Ints


def sampled_times(pieces: Spread[Piece], periods: int) -> Floats:
    """Sorted. They include as many different times as there are periods, if the table does."""

    def earliest(times: Floats) -> Floats:
        return np.unique(times[np.isfinite(times)])[:periods]

    sample = sample_of(pieces, "time")
    if len(earliest(sample)) == periods:
        return sample
    each = pieces.map(lambda piece: earliest(piece["time"])).gathered()
    return np.sort(np.append(sample, np.setdiff1d(earliest(np.concatenate(each)), sample)))


@dataclass(frozen=True)
class _Attempt:
    number: int
    cut: Cut
    design: Design
    by_group: bool

    def small_homes(self, bucket: Bucket, places: Places) -> tuple[Ints, Ints]:
        """The set of each row of a small unit, and how many rows each set keeps."""
        units = bucket.small_units()
        counts = self.counts(units, places[bucket.large < 0], units.max(initial=0) + 1)
        homes = self.cut.homes(counts, self.by_group, bucket.random(self.number))
        return homes[units].astype(np.int64), _kept(counts, homes)

    def counts(self, units: Ints, places: Places, count: int) -> Ints:
        """Each unit's rows in each set's period."""
        return np.column_stack(
            [np.bincount(units[places == part], minlength=count) for part in self.cut.parts]
        )

    def places(self, bucket: Bucket, large_homes: Ints) -> Places:
        places, is_small = self.cut.periods(bucket.piece["time"], self.design), bucket.large < 0
        homes = np.empty(len(places), np.int64)
        homes[is_small] = self.small_homes(bucket, places)[0]
        homes[~is_small] = large_homes[bucket.large[~is_small]]
        leave_out(places, self.cut, homes, self.by_group)
        return places


def plan_by_time(
    buckets: Spread[Bucket],
    large_units: int,
    cuts: Sequence[Cut],
    design: Design,
    by_group: bool,
    random: Generator,
) -> Callable[[Bucket], list[Places]]:
    attempts = [_Attempt(at, cut, design, by_group) for at, cut in enumerate(cuts)]
    totals = summed(buckets.map(partial(_totals, attempts, large_units)))
    chosen, costs = [], []
    for attempt, small, large in zip(attempts, totals["small"], totals["large"], strict=True):
        homes = attempt.cut.homes(large, by_group, random, small).astype(np.int64)
        chosen.append((attempt, homes))
        costs.append(attempt.cut.cost(small + _kept(large, homes)))
    if not design.folds:
        chosen = [chosen[int(np.argmin(costs))]]
    return lambda bucket: [attempt.places(bucket, homes) for attempt, homes in chosen]


def _totals(attempts: Sequence[_Attempt], large_units: int, bucket: Bucket) -> Piece:
    small, large, is_large = [], [], bucket.large >= 0
    for attempt in attempts:
        places = attempt.cut.periods(bucket.piece["time"], attempt.design)
        small.append(attempt.small_homes(bucket, places)[1])
        large.append(attempt.counts(bucket.large[is_large], places[is_large], max(large_units, 1)))
    return {"small": np.array(small), "large": np.array(large)}


def _kept(counts: Ints, homes: Narrow) -> Ints:
    return np.array([counts[homes == part, part].sum() for part in range(counts.shape[1])])
