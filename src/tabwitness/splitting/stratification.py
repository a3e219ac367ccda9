"""Assigns whole units to sets, so that each set has its share of every stratum."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

import numpy as np
from numpy.random import Generator

from tabwitness.scan.spilled import regroup, spans
from tabwitness.splitting.piecewise import Narrow, counts_of
from tabwitness.stats.arrays import Floats, Ints, run_starts

# So many of the largest units are placed one by one. The rest are small enough to even out.
MOST_PLACED = 2000
# With no more units than this, every exchange of two can be tried.
MOST_EXCHANGED, _SWEEPS = 200, 6
# Sizes are blurred by about this share before they are ranked, so that the seed matters.
_BLUR = 0.25
# A part without some stratum costs as much as a stratum that is far out of proportion.
_ABSENCE = 0.5


def assign_stratified(
    units: Narrow, sizes: Narrow, strata: Narrow, shares: Floats, random: Generator
) -> Narrow:
    """Each row's part. No part is empty, given as many units as parts. Renumbers `strata`.

    Where every row is its own unit, a part has its share of each stratum to within one row.
    """
    totals = _rarest_first(strata)
    homes: Narrow = np.full(len(sizes), -1, np.min_scalar_type(-len(shares)))
    few = len(sizes) <= MOST_EXCHANGED and sizes.max() > 1
    large = _largest(sizes, 1 if few else 2)
    if len(large):
        table = _table(units, strata, large, len(totals))
        homes[large] = place_largest(loads_of(table, totals), shares, random)
        if few:
            loads = loads_of(table[np.argsort(large)], totals)
            homes[:] = exchange(loads, fill_empty(homes, sizes, shares), shares)
    members = ((own, shares) for own in _members(units, strata, totals))
    pour(homes, np.zeros_like(sizes), members, random)
    return fill_empty(homes, sizes, shares)[units]


def _rarest_first(strata: Narrow) -> Ints:
    """Numbers the strata in place, from 0 for the rarest, and gives the rows of each."""
    counts = counts_of(strata, int(strata.max()) + 1)
    order = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
    ranks = np.zeros(len(counts), strata.dtype)
    ranks[order] = np.arange(len(order))
    strata[:] = ranks[strata]
    return counts[order]


def _largest(sizes: Narrow, least: int) -> Ints:
    """Largest first, and among equals the earliest."""
    large = np.empty(0, np.int64)
    for at in spans(len(sizes)):
        large = np.concatenate([large, np.flatnonzero(sizes[at] >= least) + at.start])
        large = large[np.argsort(-sizes[large].astype(np.int64), kind="stable")[:MOST_PLACED]]
    return large


def _table(units: Narrow, strata: Narrow, chosen: Ints, width: int) -> Ints:
    """Each chosen unit's rows in each stratum."""
    line = np.full(int(units.max()) + 1, len(chosen), np.min_scalar_type(len(chosen)))
    line[chosen] = np.arange(len(chosen))
    counts = np.zeros((len(chosen) + 1) * width, np.int64)
    for at in spans(len(units)):
        np.add.at(counts, line[units[at]].astype(np.int64) * width + strata[at], 1)
    return counts.reshape(-1, width)[:-1]


def loads_of(table: Ints, totals: Ints) -> Floats:
    """Each unit's share of every stratum and, last, of all the rows."""
    # The size counts for as much as all the strata together.
    sizes = table.sum(axis=1) / totals.sum() * np.sqrt(len(totals))
    return np.column_stack([table / totals, sizes])


def place_largest(loads: Floats, shares: Floats, random: Generator) -> Ints:
    """Heaviest first, each to the part where it adds least to the chi-square distance."""
    weights = np.linalg.norm(loads, axis=1) * random.lognormal(0, _BLUR, len(loads))
    held, homes = np.zeros((len(shares), loads.shape[1])), np.empty(len(loads), np.int64)
    parts = random.permutation(len(shares))  # breaks ties
    for unit in np.argsort(-weights):
        added = (2 * held + loads[unit]) @ loads[unit] / shares
        homes[unit] = parts[added[parts].argmin()]
        held[homes[unit]] += loads[unit]
    return homes


def exchange(loads: Floats, homes: Narrow, shares: Floats) -> Narrow:
    """Moves and swaps units while that brings the parts nearer their shares. Empties no part."""

    def cost(held: Floats, parts: Narrow) -> Floats:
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


def _members(units: Narrow, strata: Narrow, totals: Ints) -> Iterator[Narrow]:
    """For each stratum in turn, a copy of its rows' units."""
    pieces = ((units[at], strata[at]) for at in spans(len(units)))
    return map(itemgetter(0), regroup(pieces, itemgetter(1), len(totals)))


def pour(
    homes: Narrow, weights: Narrow, strata: Iterable[tuple[Narrow, Floats]], random: Generator
) -> None:
    """Places the units that have no home yet, stratum by stratum, where a set lacks rows.

    A stratum is its rows' units, and the share of it that each set should have.
    """
    owed = np.zeros(1)  # rows that rounding has cost each set so far
    for members, shares in strata:
        total = len(members)
        waiting, held = _waiting(members, homes, weights, len(shares))
        if len(waiting):
            counts = quota(total, held, owed, shares)
            random.shuffle(waiting)
            poured = 0
            for at in spans(len(waiting)):
                own = weights[waiting[at]].astype(np.int64)
                parts = np.searchsorted(np.cumsum(counts), poured + np.cumsum(own) - own / 2)
                homes[waiting[at]] = parts
                np.add.at(held, parts, own)
                poured += int(own.sum())
        owed = owed + (total * shares - held)


def quota(total: int, held: Ints, owed: Floats, shares: Floats) -> Ints:
    """How many of a stratum's remaining rows each set gets, given those that it holds."""
    lacking = np.maximum(total * shares - held, 0)
    return apportion(lacking * (total - held.sum()) / lacking.sum(), owed, held, shares)


def _waiting(members: Narrow, homes: Narrow, weights: Narrow, parts: int) -> tuple[Narrow, Ints]:
    """The units with no home, in order, and the rows that each part holds already.

    The units are written over `members`, and their rows are counted into `weights`.
    """
    members.sort()
    held, count = np.zeros(parts, np.int64), 0
    for at in spans(len(members)):
        placed = homes[members[at]]
        held += np.bincount(placed[placed >= 0], minlength=parts)
        loose = members[at][placed < 0]
        fresh = loose[run_starts(loose)]
        fresh = fresh[weights[fresh] == 0]  # the piece before may have had the first
        np.add.at(weights, loose, weights.dtype.type(1))
        members[count : count + len(fresh)] = fresh
        count += len(fresh)
    return members[:count], held


def apportion(quotas: Floats, owed: Floats, held: Ints, shares: Floats) -> Ints:
    """Rounds each quota up or down. A part that would have none of the stratum comes first."""
    counts = np.floor(quotas + 1e-9).astype(np.int64)
    left = quotas - counts
    # Most of all the largest part, since what is not in training cannot be learnt.
    claim = left + owed + (counts + held == 0) * np.where(shares == shares.max(), 3, 1)
    ranked = np.argsort(np.where(left > 1e-9, -claim, np.inf), kind="stable")
    counts[ranked[: round(quotas.sum()) - counts.sum()]] += 1
    return counts


def fill_empty(homes: Narrow, sizes: Narrow, shares: Floats) -> Narrow:
    """Gives each empty part the smallest unit of the part that has most."""
    for part in np.flatnonzero(counts_of(homes, len(shares)) == 0):
        spare = homes == counts_of(homes, len(shares)).argmax()
        spare &= sizes == sizes.min(where=spare, initial=sizes.max())
        homes[spare.argmax()] = part
    return homes
