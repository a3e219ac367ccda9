"""How far each column has moved, with one test over the whole table.

When the two tables are dealt out afresh, the rows of one unit move together.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from tabwitness.comparison.overlap import Census
from tabwitness.comparison.pair import Pair
from tabwitness.models.encoder import level_codes
from tabwitness.models.features import MAX_LEVELS
from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.scan.typed import as_floats, finite
from tabwitness.stats.arrays import Floats, Ints, Mask, labels_of
from tabwitness.stats.icc import design_effect, intraclass_correlation
from tabwitness.stats.resampling import TIME_BLOCKS, time_blocks
from tabwitness.stats.two_sample import Binned, Difference, cohens_h, ks_distance, permutation_test

# Where more rows than this belong to groups on both sides, it was not groups that were dealt out.
_MOSTLY_SHARED = 0.5
# With fewer blocks in a table no difference could ever be significant.
_FEWEST_BLOCKS = 5
# Half of the 2% of clean pairs that may draw a warning. The other checks share the rest.
ALARM_RATE = 0.01
# A tenth of the rows would have to change: a shift of a quarter of a standard deviation.
LARGE_DISTANCE = 0.1
# Cohen's small effect, for shares that are rare; but never for less than two points.
_LARGE_H, _LEAST_POINTS = 0.2, 0.02
_BINS = 64
# Below this design effect, rows of one group or time block count as independent.
_INDEPENDENT = 1.4
_FEWEST_UNITS = 10
# Neighbouring blocks are much alike once a column remembers this share of a block.
_SLOW = 0.15
Aspect = Literal["numbers", "categories", "missing"]


@dataclass(frozen=True)
class Units:
    kind: Literal["rows", "groups", "time blocks"]
    labels: Ints  # for each sampled row; no unit spans both tables
    order: Ints | None = None  # for time blocks, the rows of each table in time order


def units_of(pair: Pair) -> Units:
    keys, current = pair.sample_keys, pair.is_current
    rows = np.arange(len(current))
    if pair.entities:
        entities = keys["entities"]
        named = entities != MISSING_HASH
        groups = labels_of(np.where(named, entities, rows.astype(np.uint64)))
        shared = (
            Census.of(pair.keys, "entities", entities).in_reference(entities[current & named]).sum()
        )
        labels = labels_of(2 * groups + current)
        if shared <= _MOSTLY_SHARED * current.sum() and labels.max() < 0.9 * len(rows):
            return Units("groups", labels)
    if pair.clock and not is_shuffled(keys["times"], current):
        blocks = np.empty(len(rows), np.int64)
        for side in (~current, current):
            count = max(_FEWEST_BLOCKS, round(TIME_BLOCKS * float(side.mean())))
            times = np.nan_to_num(keys["times"][side], nan=np.inf)
            # Ranks, so that a table of one date still has blocks.
            blocks[side] = time_blocks(
                np.argsort(np.argsort(times, kind="stable")).astype(np.float64), count
            )
        return Units(
            "time blocks", labels_of(2 * blocks + current), np.lexsort((keys["times"], current))
        )
    return Units("rows", rows)


def is_shuffled(times: Floats, current: Mask) -> bool:
    """Whether the tables alternate in time about as often as a random split makes them."""
    known = np.flatnonzero(np.isfinite(times))
    known = np.random.default_rng(0).permutation(known)  # so that ties fall at random
    order = current[known[np.argsort(times[known], kind="stable")]]
    expected = 2 * order.sum() * (~order).sum() / max(len(order), 1)
    return bool(np.count_nonzero(order[1:] != order[:-1]) >= 0.6 * expected)


@dataclass(frozen=True)
class Shift:
    """`distance` is Kolmogorov-Smirnov's, the total variation, or the change in share missing."""

    column: str
    aspect: Aspect
    distance: float
    p_value: float  # adjusted over the table
    large: bool
    p_value_by_row: float  # had the rows been independent
    permuted: str  # rows, groups or time blocks

    @property
    def drifted(self) -> bool:
        return self.large and self.p_value <= ALARM_RATE


def measure_shifts(pair: Pair, units: Units) -> list[Shift]:
    tested: list[tuple[str, Aspect, Binned]] = []
    for name, cells in pair.sample.items():
        if 0 < cells.null_count() < len(cells):
            missing = cells.is_null().to_numpy().astype(np.int64)
            tested.append((name, "missing", Binned(missing, False)))
        if name not in pair.labels and (binned := _binned(cells, pair)):
            tested.append((name, "numbers" if binned.ordered else "categories", binned))
    variables = [binned for *_, binned in tested]
    found = by_row = permutation_test(variables, pair.is_current)
    if units.kind != "rows":
        found = _allow_for(units, variables, by_row, pair.is_current)
    shifts = []
    for (name, aspect, binned), difference, naive in zip(tested, found, by_row, strict=True):
        # Many categories always differ a little, and that much does not count.
        many = aspect == "categories" and binned.bins.max() > 1
        large = difference.distance - many * naive.by_chance >= LARGE_DISTANCE
        if binned.bins.max() == 1 and difference.distance >= _LEAST_POINTS:
            used = binned.bins >= 0
            shares = (
                binned.bins[used & rows].mean() for rows in (~pair.is_current, pair.is_current)
            )
            large = large or cohens_h(*shares) >= _LARGE_H
        permuted = "rows" if difference is naive else units.kind
        shift = Shift(
            name,
            aspect,
            difference.distance,
            difference.p_value,
            bool(large),
            naive.p_value,
            permuted,
        )
        if aspect == "numbers":
            shift = replace(shift, distance=ks_distance(*numbers_of(pair, name)))
        shifts.append(shift)
    return shifts


def _allow_for(
    units: Units, variables: list[Binned], by_row: list[Difference], current: Mask
) -> list[Difference]:
    """A few large units cost much power, and a variable that ignores them need not pay it."""
    memory = [_memory(binned, units, current) for binned in variables]
    tied = [
        at
        for at, binned in enumerate(variables)
        if memory[at] >= _INDEPENDENT or _follows(binned, units, current)
    ]
    found = list(by_row)
    by_unit = permutation_test([variables[at] for at in tied], current, units.labels)
    for at, difference in zip(tied, by_unit, strict=True):
        # Blocks that a column's memory spans are not exchangeable, so its effective rows count.
        worth = current.sum() * (~current).sum() / len(current) / memory[at]
        limit = min(1.0, 2 * len(tied) * math.exp(-2 * worth * difference.distance**2))
        slow = variables[at].ordered and memory[at] > _SLOW * len(current) / (
            units.labels.max() + 1
        )
        found[at] = (
            replace(difference, p_value=max(difference.p_value, limit)) if slow else difference
        )
    return found


def _memory(variable: Binned, units: Units, current: Mask) -> float:
    """How many successive rows are worth one, if each depends only on the one before it."""
    if units.order is None:
        return 1.0
    rows = units.order[variable.bins[units.order] >= 0]
    values = _centred(
        variable.bins[rows] if variable.ordered else variable.bins[rows] == 0, current[rows]
    )
    lag = float(np.clip(values[1:] @ values[:-1] / max(float(values @ values), 1e-9), 0, 0.999))
    return (1 + lag) / (1 - lag)


def _centred(values: Ints | Mask, current: Mask) -> Floats:
    side = current.astype(np.int64)
    centred: Floats = values - (np.bincount(side, values) / np.bincount(side))[side]
    return centred


def _follows(variable: Binned, units: Units, current: Mask) -> bool:
    """Whether rows of one unit may be alike in this variable, within each table."""
    used = variable.bins >= 0
    bins, labels = variable.bins[used], units.labels[used]
    sizes = np.bincount(labels)
    if np.count_nonzero(sizes) < _FEWEST_UNITS:
        return True
    views = [bins, np.abs(bins - bins.mean())] if variable.ordered else [bins == 0, bins == 1]
    for centred in (_centred(view, current[used]) for view in views):
        if design_effect(sizes, intraclass_correlation(centred, labels)) >= _INDEPENDENT:
            return True
    return False


def numbers_of(pair: Pair, name: str) -> tuple[Floats, Floats]:
    """Each side's sampled values, without missing values."""
    values = as_floats(pair.sample[name])
    before, after = (
        finite(values[rows]).clip(-1e150, 1e150) for rows in (~pair.is_current, pair.is_current)
    )
    return before, after


def _binned(cells: pl.Series, pair: Pair) -> Binned | None:
    """None for a column that is constant, free text, or empty on one side."""
    ordered = cells.dtype not in (pl.String, pl.Boolean)
    if not cells.count():
        return None
    values = level_codes(cells) if cells.dtype == pl.String else as_floats(cells)
    known = np.isfinite(values)
    if not known[pair.is_current].any() or not known[~pair.is_current].any():
        return None
    bins = np.full(len(cells), -1)
    if ordered:
        distinct, bins[known] = np.unique(values[known], return_inverse=True)
        if len(distinct) > _BINS:
            # By rank, with ties kept together, so that the bins hold about as many rows each.
            ranks = np.searchsorted(np.sort(values[known]), values[known], side="right") - 1
            bins[known] = ranks * _BINS // known.sum()
    else:
        codes = values[known].astype(np.int64)
        repeated = int(np.sum(np.bincount(codes) > 1)) if cells.dtype == pl.String else 2
        bins[known] = np.minimum(codes, min(MAX_LEVELS, repeated))
    return Binned(bins, ordered) if bins[known].min() < bins[known].max() else None
