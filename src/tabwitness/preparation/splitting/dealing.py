"""Deals whole units to parts, so that each part has its share of every stratum."""

import numpy as np
from numpy.random import Generator

from tabwitness.stats.arrays import Floats, Ints, labels_of, run_starts

# So many of the largest units are placed one by one. The rest are small enough to even out.
_MOST_PLACED = 2000
# With no more units than this, every exchange of two can be tried.
_MOST_EXCHANGED, _SWEEPS = 200, 6
# Sizes are blurred by about this share before they are ranked, so that the seed matters.
_BLUR = 0.25
# A part without some stratum costs as much as a stratum that is far out of proportion.
_ABSENCE = 0.5


def deal(units: Ints, strata: Ints, shares: Floats, random: Generator) -> Ints:
    """Each row's part. No part is empty, given as many units as parts.

    Where every row is its own unit, a part has its share of each stratum to within one row.
    """
    strata = labels_of(strata)
    # From here on stratum 0 is the rarest.
    strata = np.argsort(np.argsort(np.bincount(strata), kind="stable"))[strata]
    sizes, totals = np.bincount(units), np.bincount(strata)
    homes = np.full(len(sizes), -1)
    few = len(sizes) <= _MOST_EXCHANGED and sizes.max() > 1
    large = np.arange(len(sizes)) if few else np.flatnonzero(sizes > 1)
    large = large[np.argsort(-sizes[large], kind="stable")[:_MOST_PLACED]]
    if len(large):
        loads = _loads(units, strata, large, totals)
        homes[large] = _place(loads, shares, random)
        if few:
            homes = _exchange(loads[np.argsort(large)], _filled(homes, sizes, shares), shares)
    _pour(homes, units, strata, totals, shares, random)
    return _filled(homes, sizes, shares)[units]


def _loads(units: Ints, strata: Ints, chosen: Ints, totals: Ints) -> Floats:
    """Each chosen unit's share of every stratum and, last, of all the rows."""
    line = np.full(units.max() + 1, len(chosen))
    line[chosen] = np.arange(len(chosen))
    width = len(totals)
    counts = np.bincount(line[units] * width + strata, minlength=(len(chosen) + 1) * width)
    table = counts.reshape(-1, width)[:-1]
    # The size counts for as much as all the strata together.
    return np.column_stack([table / totals, table.sum(axis=1) / totals.sum() * np.sqrt(width)])


def _place(loads: Floats, shares: Floats, random: Generator) -> Ints:
    """Heaviest first, each to the part where it adds least to the chi-square distance."""
    weights = np.linalg.norm(loads, axis=1) * random.lognormal(0, _BLUR, len(loads))
    held, homes = np.zeros((len(shares), loads.shape[1])), np.empty(len(loads), np.int64)
    parts = random.permutation(len(shares))  # breaks ties
    for unit in np.argsort(-weights):
        added = (2 * held + loads[unit]) @ loads[unit] / shares
        homes[unit] = parts[added[parts].argmin()]
        held[homes[unit]] += loads[unit]
    return homes


def _exchange(loads: Floats, homes: Ints, shares: Floats) -> Ints:
    """Moves and swaps units while that brings the parts nearer their shares. Empties no part."""

    def cost(held: Floats, parts: Ints) -> Floats:
        absent = held < 1e-12
        uneven = np.square(held).sum(axis=1) / shares[parts] + _ABSENCE * absent.sum(axis=1)
        return np.where(absent[:, -1], np.inf, uneven)

    count, parts = len(loads), np.arange(len(shares))
    # A swap with a part's empty stand-in is a move.
    loads = np.vstack([loads, np.zeros((len(parts), loads.shape[1]))])
    homes = np.concatenate([homes, parts])
    held = np.array([loads[homes == part].sum(axis=0) for part in parts])
    for _ in range(_SWEEPS):
        before = homes.copy()
        for unit in range(count):
            home, change, now = homes[unit], loads - loads[unit], cost(held, parts)
            after = cost(held[home] + change, homes[[unit]]) + cost(held[homes] - change, homes)
            gains = np.where(homes == home, 0, now[home] + now[homes] - after)
            other = int(gains.argmax())
            if gains[other] > 1e-12:
                held[home] += change[other]
                held[homes[other]] -= change[other]
                homes[unit] = homes[other]
                if other < count:
                    homes[other] = home
        if np.array_equal(before, homes):
            break
    return homes[:count]


def _pour(
    homes: Ints, units: Ints, strata: Ints, totals: Ints, shares: Floats, random: Generator
) -> None:
    """Places the units that have no home yet, stratum by stratum, where a part lacks rows."""
    order = np.argsort(strata, kind="stable")
    owed = np.zeros(len(shares))  # rows that rounding has cost each part so far
    for total, rows in zip(totals, np.split(order, run_starts(strata[order])[1:]), strict=True):
        members = units[rows]
        placed = homes[members]
        held = np.bincount(placed[placed >= 0], minlength=len(shares))
        waiting, weights = np.unique(members[placed < 0], return_counts=True)
        if len(waiting):
            lacking = np.maximum(total * shares - held, 0)
            counts = _apportion(lacking * weights.sum() / lacking.sum(), owed, held, shares)
            shuffled = random.permutation(len(waiting))
            middles = np.cumsum(weights[shuffled]) - weights[shuffled] / 2
            homes[waiting[shuffled]] = np.searchsorted(np.cumsum(counts), middles)
        owed += total * shares - np.bincount(homes[members], minlength=len(shares))


def _apportion(quotas: Floats, owed: Floats, held: Ints, shares: Floats) -> Ints:
    """Rounds each quota up or down. A part that would have none of the stratum comes first."""
    counts = np.floor(quotas + 1e-9).astype(np.int64)
    left = quotas - counts
    # Most of all the largest part, since what is not in training cannot be learnt.
    claim = left + owed + (counts + held == 0) * np.where(shares == shares.max(), 3, 1)
    ranked = np.argsort(np.where(left > 1e-9, -claim, np.inf), kind="stable")
    counts[ranked[: round(quotas.sum()) - counts.sum()]] += 1
    return counts


def _filled(homes: Ints, sizes: Ints, shares: Floats) -> Ints:
    """Gives each empty part the smallest unit of the part that has most."""
    for part in np.flatnonzero(np.bincount(homes, minlength=len(shares)) == 0):
        spare = np.flatnonzero(homes == np.bincount(homes).argmax())
        homes[spare[sizes[spare].argmin()]] = part
    return homes
