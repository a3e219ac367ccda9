"""A stratified split in buckets.

The largest units are assigned together. What each set then lacks of each stratum is divided among
the buckets as quotas of whole rows, so the totals are those of a table that is assigned at once.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from tabwitness.scan.spilled import places_by
from tabwitness.scan.spread import Piece, Spread
from tabwitness.splitting.assignment import Places, random_shares, rounds_of
from tabwitness.splitting.buckets.shuffle import Bucket
from tabwitness.splitting.buckets.units import Largest
from tabwitness.splitting.design import Design
from tabwitness.splitting.merging import summed
from tabwitness.splitting.piecewise import Narrow
from tabwitness.splitting.strata import strata_of
from tabwitness.splitting.stratification import (
    MOST_EXCHANGED,
    apportion,
    exchange,
    fill_empty,
    loads_of,
    place_largest,
    pour,
    quota,
)
from tabwitness.stats.arrays import Floats, Ints

# With fewer units of a stratum in a bucket, whole units cannot follow the proportions there.
_FEWEST_UNITS = 50


def plan_at_random(
    buckets: Spread[Bucket],
    count: int,
    largest: Largest,
    edges: Floats,
    design: Design,
    random: Generator,
) -> Callable[[Bucket], list[Places]]:
    """`count` is the number of buckets, and `edges` divide the target into strata."""
    shares = random_shares(design)
    counts = summed(buckets.map(partial(_counts, edges, count, len(largest.keys))))
    totals = counts["small"].sum(axis=0) + counts["large"].sum(axis=0)
    order = np.argsort(totals, kind="stable")[np.count_nonzero(totals == 0) :]
    homes: Narrow = np.empty(0, np.int64)
    if len(largest.keys):
        loads = loads_of(counts["large"][:, order], totals[order])
        homes = place_largest(loads, shares, random)
        if largest.units == len(homes):
            homes = fill_empty(homes, largest.sizes, shares)
        if largest.units <= MOST_EXCHANGED:
            homes = exchange(loads, homes, shares)
    quotas = np.zeros((count, len(totals), len(shares)), np.int32)
    owed = np.zeros(len(shares))
    for stratum in order:
        held = np.bincount(homes, counts["large"][:, stratum], len(shares)).astype(np.int64)
        if held.sum() < totals[stratum]:
            lacking, sizes = quota(totals[stratum], held, owed, shares), counts["small"][:, stratum]
            if counts["units"][stratum] >= _FEWEST_UNITS * count:
                quotas[:, stratum] = _in_proportion(lacking, sizes, shares)
            else:
                quotas[:, stratum] = _in_turn(lacking, sizes, random)
            held += lacking
        owed += totals[stratum] * shares - held
    return partial(_assign, edges, order, homes, quotas, design)


def _strata(edges: Floats, piece: Piece) -> Ints:
    if "target" not in piece:
        return np.zeros(len(piece["rows"]), np.int64)
    return strata_of(piece["target"], edges)


def _counts(edges: Floats, buckets: int, large_units: int, bucket: Bucket) -> Piece:
    """For each stratum: the rows of each large unit, and the small units and their rows."""
    strata, width, is_small = _strata(edges, bucket.piece), len(edges) + 1, bucket.large < 0
    small = np.zeros((buckets, width), np.int64)
    small[bucket.number] = np.bincount(strata[is_small], minlength=width)
    cells = np.sort(bucket.small_units() * width + strata[is_small])
    large = (bucket.large * width + strata)[~is_small]
    return {
        "small": small,
        "units": np.bincount(cells[np.diff(cells, prepend=-1) > 0] % width, minlength=width),
        "large": np.bincount(large, minlength=large_units * width).reshape(-1, width),
    }


def _in_proportion(wanted: Ints, sizes: Ints, shares: Floats) -> Ints:
    """Every bucket gives each set the same proportion, and the rounding adds up exactly."""
    quotas, left = np.zeros((len(sizes), len(wanted)), np.int64), wanted.copy()
    for bucket in np.flatnonzero(sizes):
        exact = left * sizes[bucket] / left.sum()
        quotas[bucket] = apportion(exact, np.zeros(len(wanted)), wanted, shares)
        left -= quotas[bucket]
    return quotas


def _in_turn(wanted: Ints, sizes: Ints, random: Generator) -> Ints:
    """The buckets, in a random order, fill one set after another."""
    order, starts = random.permutation(len(sizes)), np.empty_like(sizes)
    starts[order] = np.cumsum(sizes[order]) - sizes[order]
    bounds = np.clip(np.cumsum([0, *wanted]), starts[:, None], (starts + sizes)[:, None])
    return np.asarray(np.diff(bounds))


def _assign(
    edges: Floats, order: Ints, large_homes: Narrow, quotas: Narrow, design: Design, bucket: Bucket
) -> list[Places]:
    is_small, units = bucket.large < 0, bucket.small_units()
    ranks = np.zeros(len(edges) + 1, np.int64)
    ranks[order] = np.arange(len(order))
    members = (units[rows] for rows in places_by(ranks[_strata(edges, bucket.piece)[is_small]]))
    shares = (own / own.sum() for own in quotas[bucket.number, order] if own.any())
    homes = np.full(len(units), -1, np.int8)
    pour(homes, np.zeros(len(units), np.int64), zip(members, shares, strict=True), bucket.random())
    assigned = np.empty(len(is_small), np.int8)
    assigned[is_small], assigned[~is_small] = homes[units], large_homes[bucket.large[~is_small]]
    return rounds_of(assigned, design)
