"""Changes of allocation while an experiment ran, such as a ramp-up, and the periods they make.

Arms whose shares changed met different mixes of days, so a pooled difference holds the days'
difference too (Simpson's paradox). Nothing here sees an outcome.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tabwitness.experiments.units import Metric
from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.resampling import time_blocks

# A steady allocation is taken for a changing one at most this often.
FALSE_ALARMS = 0.001
# A change is placed to within one of this many equal parts of the units.
_PLACES = 2000
# More periods follow a gradual ramp more closely, and each costs about one unit's information.
_MOST_PERIODS = 100
# The chi-square law needs this many units of an arm to be expected in a period.
_FEWEST_EXPECTED = 10
# Arms that share less than this part of their information, or fewer units, never ran together.
_LEAST_OVERLAP, _FEWEST_SHARED = 0.01, 5


@dataclass(frozen=True)
class AllocationChange:
    periods: Ints  # each unit's, numbered in time order
    at: float  # the time of the first unit after the sharpest change
    before: Floats  # each arm's share until then
    after: Floats
    p_value: float


def find_allocation_change(arms: Ints, times: Floats) -> AllocationChange | None:
    """Tests for a step at any time, and for any difference between periods, by the G statistic."""
    from scipy.special import chdtrc

    count = int(arms.max()) + 1
    places = labels_of(time_blocks(times, _PLACES))
    table = _by_arm(places, arms, count)
    if len(table) < 2:
        return None
    least = _FEWEST_EXPECTED * len(arms) / table.sum(axis=0).min()
    wanted = int(np.clip(len(arms) / least, 1, _MOST_PERIODS))
    even = labels_of((np.cumsum(table.sum(axis=1)) - table.sum(axis=1)) * wanted // len(arms))
    coarse = np.add.reduceat(table, np.flatnonzero(np.diff(even, prepend=-1)))
    spread = 2 * (_fit(coarse).sum() - _fit(table.sum(axis=0)))
    uneven = float(chdtrc((len(coarse) - 1) * (count - 1), spread)) if len(coarse) > 1 else 1.0
    cut, stepped = _sharpest_step(table)
    p_value = min(1.0, 2 * min(uneven, stepped))
    if p_value >= FALSE_ALARMS:
        return None
    starts = np.diff(even, prepend=0) > 0
    starts[_steps(table)] = True
    before, after = table[:cut].sum(axis=0), table[cut:].sum(axis=0)
    return AllocationChange(
        np.cumsum(starts.astype(np.int64))[places],
        float(times[places == cut].min()),
        before / before.sum(),
        after / after.sum(),
        p_value,
    )


def _by_arm(periods: Ints, arms: Ints, count: int) -> Ints:
    cells = np.bincount(periods * count + arms, minlength=(periods.max() + 1) * count)
    return cells.reshape(-1, count)


def _fit(counts: Ints) -> Floats:
    """The log-likelihood of each row of counts under its own shares."""
    from scipy.special import xlogy

    return np.asarray(xlogy(counts, counts / counts.sum(axis=-1, keepdims=True)).sum(axis=-1))


def _sharpest_step(table: Ints) -> tuple[int, float]:
    """The first row after it, and its p-value by Bonferroni's bound."""
    from scipy.special import chdtrc

    before, whole = np.cumsum(table, axis=0)[:-1], table.sum(axis=0)
    gains = 2 * (_fit(before) + _fit(whole - before) - _fit(whole))
    # Neighbouring cuts are nearly the same test, so more than this many count for no more.
    tries = min(len(gains), _MOST_PERIODS)
    return int(gains.argmax()) + 1, tries * float(chdtrc(len(whole) - 1, max(gains.max(), 0)))


def _steps(table: Ints) -> list[int]:
    """Every clear step, by binary segmentation."""
    found: list[int] = []
    open_ends = [(0, len(table))]
    while open_ends and len(found) < _MOST_PERIODS:
        start, end = open_ends.pop()
        if end - start > 1:
            cut, p_value = _sharpest_step(table[start:end])
            if p_value < FALSE_ALARMS:
                found.append(start + cut)
                open_ends += pairwise((start, start + cut, end))
    return found


def period_weights(control: Floats, treated: Floats) -> Floats:
    """Mantel and Haenszel's, from two arms' sizes in each period. One that lacks an arm gets 0."""
    return np.asarray(control * treated / np.maximum(control + treated, 1e-300))


def ran_together(metric: Metric, arms: Ints, periods: Ints, count: int) -> bool:
    """Whether each arm shares enough periods with the control to be compared within them."""
    if not (seen := metric.counts > 0).any():
        return False
    control, *others = _by_arm(periods[seen], arms[seen], count).T.astype(np.float64)
    return all(
        period_weights(control, treated).sum()
        >= max(_FEWEST_SHARED, _LEAST_OVERLAP * period_weights(control.sum(), treated.sum()))
        for treated in others
    )
