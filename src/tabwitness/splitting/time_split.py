"""Split boundaries in time, and the one period that each unit may keep its rows in."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter

import numpy as np
from numpy.random import Generator

from tabwitness.scan.spilled import Arrays, regroup, spans
from tabwitness.splitting.piecewise import Narrow
from tabwitness.stats.arrays import Floats, Ints

# A boundary moves by up to this share of the smallest set, to fall between two days.
_SNAP = 0.05
# How much more a set that is short of its share counts than the rows that are left out. With 3,
# a full panel asked for 70:15:15 comes out near 74:13:13.
_FAIRNESS = 3
# More units than this are moved in bundles of like ones.
_MOST_BUNDLES, _SWEEPS = 400, 12


def find_boundaries(ordered: Floats, shares: Floats, period: float | None) -> Floats:
    """The first time of every set but the first. Rows with one time stay together.

    `ordered` holds the known times, with at least as many different ones as there are sets.
    """
    # Each later boundary needs a time of its own.
    latest = [len(ordered)]
    for _ in shares[1:]:
        latest.append(_run(ordered, latest[-1] - 1)[0])
    starts, reach = [0], _SNAP * shares.min() * len(ordered)
    for wanted in np.cumsum(shares)[:-1] * len(ordered):
        first, last = _run(ordered, starts[-1])[1], latest.pop()
        nearest = min(max(int(wanted), first), last)
        free = [at for at in _run(ordered, nearest) if at <= last]
        on_period = _run(ordered, nearest, period) if period else ()
        near = [at for at in on_period if first <= at <= last and abs(at - wanted) <= reach]
        choices = np.array(near or free)
        starts.append(int(choices[np.abs(choices - wanted).argmin()]))
    return ordered[starts[1:]]


def _run(ordered: Floats, at: int, period: float | None = None) -> tuple[int, int]:
    """Where the times start and stop that equal this one, or that share its period."""

    def key(time: float) -> float:
        return time // period if period else time

    own = key(ordered[at])
    return bisect_left(ordered, own, key=key), bisect_right(ordered, own, key=key)


def shortfall(kept: Floats, shares: Floats) -> Floats:
    """Small where many rows are kept, in the wanted shares. The sets are on the last axis."""
    costs: Floats = (shares * (shares / (kept + 1e-3)) ** _FAIRNESS).sum(axis=-1)
    return costs


def choose_periods(counts: Narrow, shares: Floats, random: Generator, others: Ints | int) -> Narrow:
    """Each unit's set, from its rows in each set's period. The sets have `others` rows already."""
    homes = np.concatenate([counts[at].argmax(axis=1).astype(np.int8) for at in spans(len(counts))])
    if not len(torn := _torn(counts, random)):
        return homes
    count = min(len(torn), _MOST_BUNDLES)
    ends = [-(-at * len(torn) // count) for at in range(count + 1)]
    bundles = [torn[start:stop] for start, stop in pairwise(ends)]
    loads = np.array([counts[units].sum(axis=0) for units in bundles], np.float64)
    settled = counts.sum(axis=0) - loads.sum(axis=0) + others
    chosen, parts = loads.argmax(axis=1), np.eye(len(shares))
    kept = settled + (loads * parts[chosen]).sum(axis=0)
    for _ in range(_SWEEPS):
        before = chosen.copy()
        for bundle in random.permutation(len(loads)):
            options = kept - loads[bundle] * parts[chosen[bundle]] + loads[bundle] * parts
            chosen[bundle] = shortfall(options, shares).argmin()
            kept = options[chosen[bundle]]
        if np.array_equal(before, chosen):
            break
    # A unit does not follow its bundle to a period in which it has no row.
    for units, part in zip(bundles, chosen, strict=True):
        homes[units[counts[units, part] > 0]] = part
    return homes


def _torn(counts: Narrow, random: Generator) -> Narrow:
    """The units with rows in several periods. Like ones lie together, in a random order."""
    kind = np.min_scalar_type(len(counts))
    found = (
        (np.flatnonzero(np.count_nonzero(counts[at], axis=1) > 1) + at.start).astype(kind)
        for at in spans(len(counts))
    )
    torn = np.concatenate([*found])
    random.shuffle(torn)

    def spreads() -> Iterator[Arrays]:
        """A unit's tenths in each period, 0 to 10, as the digits of one number."""
        for at in spans(len(torn)):
            own = counts[torn[at]]
            tenths = np.rint(own / own.sum(axis=1, keepdims=True) * 10)
            yield torn[at], (tenths @ 11 ** np.arange(counts.shape[1])).astype(np.uint16)

    alike = regroup(spreads(), itemgetter(1), 11 ** counts.shape[1])
    return np.concatenate([torn[:0], *map(itemgetter(0), alike)])
