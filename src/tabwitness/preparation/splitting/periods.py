"""Walls in time, and the one period that each unit may keep its rows in."""

import numpy as np
from numpy.random import Generator

from tabwitness.stats.arrays import Floats, Ints, run_starts

# A wall moves by up to this share of the smallest part, to fall between two days.
_SNAP = 0.05
# How much more a part that is short of its share counts than the rows that are left out. With 3,
# a full panel asked for 70:15:15 comes out near 74:13:13.
_FAIRNESS = 3
# More units than this are moved in bundles of like ones.
_MOST_BUNDLES, _SWEEPS = 400, 12


def find_walls(ordered: Floats, shares: Floats, period: float | None) -> Floats:
    """The first time of every part but the first. Rows with one time stay together.

    `ordered` holds the known times, with at least as many different ones as there are parts.
    """
    starts = run_starts(ordered)[1:]
    on_period = run_starts(ordered // period)[1:] if period else starts[:0]
    walls, lowest = [], 0
    for at, wanted in enumerate(np.cumsum(shares)[:-1] * len(ordered)):
        # Each later wall needs a time of its own.
        free = starts[lowest : len(starts) - (len(shares) - 2 - at)]
        near = np.abs(on_period - wanted) <= _SNAP * shares.min() * len(ordered)
        near &= (on_period >= free[0]) & (on_period <= free[-1])
        choices = on_period[near] if near.any() else free
        walls.append(choices[np.abs(choices - wanted).argmin()])
        lowest = int(np.searchsorted(starts, walls[-1])) + 1
    return ordered[walls]


def shortfall(kept: Floats, shares: Floats) -> Floats:
    """Small where many rows are kept, in the wanted shares. The parts are on the last axis."""
    costs: Floats = (shares * (shares / (kept + 1e-3)) ** _FAIRNESS).sum(axis=-1)
    return costs


def choose_periods(counts: Ints, shares: Floats, random: Generator) -> Ints:
    """Each unit's part, from its number of rows in each part's period."""
    homes: Ints = counts.argmax(axis=1)
    torn = random.permutation(np.flatnonzero(np.count_nonzero(counts, axis=1) > 1))
    if not len(torn):
        return homes
    settled = counts.sum(axis=0) - counts[torn].sum(axis=0)
    spread = np.round(counts[torn] / counts[torn].sum(axis=1, keepdims=True), 1)
    torn = torn[np.lexsort(spread.T)]
    bundles = np.arange(len(torn)) * min(len(torn), _MOST_BUNDLES) // len(torn)
    loads = np.add.reduceat(counts[torn], run_starts(bundles)).astype(np.float64)
    chosen, parts = loads.argmax(axis=1), np.eye(len(shares))
    kept = settled + (loads * parts[chosen]).sum(axis=0)
    for _ in range(_SWEEPS):
        before = chosen.copy()
        for one in random.permutation(len(loads)):
            options = kept - loads[one] * parts[chosen[one]] + loads[one] * parts
            chosen[one] = shortfall(options, shares).argmin()
            kept = options[chosen[one]]
        if np.array_equal(before, chosen):
            break
    # A unit does not follow its bundle to a period in which it has no row.
    homes[torn] = np.where(counts[torn, chosen[bundles]] > 0, chosen[bundles], homes[torn])
    return homes
