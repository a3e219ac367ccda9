"""Size, power and effect: each from the other two, for Welch's test of an arm against control."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tabwitness.experiments.welch import SKEWED_EVENTS, Sums, welch
from tabwitness.planning.sample_size.baseline import Baseline
from tabwitness.stats.arrays import Floats
from tabwitness.stats.detection import Detector

# No experiment is larger, and an arm needs two units to have a spread.
MOST_UNITS, SMALLEST_ARM = 10**12, 2
# Counts further out than this many standard deviations have no chance worth adding.
_REACH = 5
# A larger arm's counts are taken in steps, to keep the sum over both arms short.
_MOST_COUNTS = 120


@dataclass(frozen=True)
class Design:
    allocation: tuple[float, ...]  # the control first
    metrics: int = 1
    alpha: float = 0.05
    sides: int = 2
    design_effect: float = 1.0

    @property
    def comparisons(self) -> int:
        return (len(self.allocation) - 1) * self.metrics

    @property
    def level(self) -> float:
        """Of one comparison. Holm's method asks this of an effect that is the only real one."""
        return self.alpha / self.comparisons

    @property
    def fewest_units(self) -> int:
        return math.ceil(round(SMALLEST_ARM * self.design_effect / min(self.allocation), 6))

    def arm_sizes(self, units: int) -> tuple[int, ...]:
        ends = np.round(np.cumsum(self.allocation) * units)
        return tuple(int(size) for size in np.diff(ends, prepend=0))


@dataclass(frozen=True)
class Comparison:
    """The control against the smallest other arm, which has the least power."""

    design: Design
    baseline: Baseline

    def detector(self, effect: float, units: float) -> Detector:
        error = math.sqrt(self._variances(effect, units).sum())
        return Detector(abs(effect) / error, self.design.sides)

    def is_exact(self, effect: float, units: float) -> bool:
        """Whether power comes from every possible pair of counts, and not from the formula."""
        baseline, share = self.baseline, self.baseline.share
        plain = (
            baseline.binomial and self.design.design_effect == 1 and not baseline.variance_removed
        )
        if share is None or not plain:
            return False
        shares = np.array([share, share + effect])
        return bool((self._sizes(units) * shares * (1 - shares)).min() < SKEWED_EVENTS)

    def power(self, effect: float, units: float) -> float:
        if self.is_exact(effect, units):
            return self._exact_power(effect, units)
        variances, sizes = self._variances(effect, units), self._sizes(units)
        dof = 1 / np.sum((variances / variances.sum()) ** 2 / np.maximum(sizes - 1, 1))
        return self.detector(effect, units).student_power(self.design.level, float(dof))

    def units_for(self, effect: float, power: float) -> int | None:
        """In all arms together. None if it is more than MOST_UNITS."""
        least = _least(
            lambda n: self.power(effect, n) >= power, self.design.fewest_units, MOST_UNITS
        )
        if least is None:
            return None
        while True:
            units = sum(math.ceil(round(least * share, 6)) for share in self.design.allocation)
            # Power over whole counts is a sawtooth, so rounding up can land just under it.
            if not self.is_exact(effect, units) or self.power(effect, units) >= power:
                return units
            least *= 1.002

    def detectable(self, units: float, power: float, sign: int = 1) -> float | None:
        """The smallest rise, or fall, with this power. None if a share has no room for it."""
        error, share = math.sqrt(self._variances(0, units).sum()), self.baseline.share
        room = 1e9 * error if share is None else 1 - share if sign > 0 else share
        start = min(error, room) / 100
        least = _least(lambda size: self.power(sign * size, units) >= power, start, room)
        return least and sign * least

    def _sizes(self, units: float) -> Floats:
        """In independent units."""
        control, *others = self.design.allocation
        return np.array([control, min(others)], np.float64) * (units / self.design.design_effect)

    def _variances(self, effect: float, units: float) -> Floats:
        spreads = np.array([self.baseline.sd, self.baseline.sd_after(effect)])
        return np.asarray(spreads**2 * (1 - self.baseline.variance_removed) / self._sizes(units))

    def _exact_power(self, effect: float, units: float) -> float:
        share, sizes = self.baseline.share or 0.0, np.maximum(self._sizes(units).round(), 1)
        first, probabilities = _counts(sizes[0], share)
        second, others = _counts(sizes[1], share + effect)
        test = welch(_binary(sizes[0], first[:, None]), _binary(sizes[1], second))
        found = test.p_value <= self.design.level * 2 / self.design.sides
        if self.design.sides == 1:
            found &= test.estimate * effect > 0
        return min(1.0, float(probabilities @ found @ others))


def _binary(size: float, successes: Floats) -> Sums:
    n = np.asarray(size)
    return Sums(n, successes, n, successes, successes, n)


def _counts(size: float, share: float) -> tuple[Floats, Floats]:
    """An arm's likely numbers of successes, and their chances."""
    from scipy.special import betaln, xlog1py, xlogy

    share = min(max(share, 0), 1)
    reach = _REACH * (math.sqrt(size * share * (1 - share)) + 1)
    low, high = max(0, math.floor(size * share - reach)), min(size, size * share + reach)
    counts = np.arange(low, high + 1e-3, math.ceil((high - low) / _MOST_COUNTS), dtype=np.float64)
    logs = xlogy(counts, share) + xlog1py(size - counts, -share)
    logs -= betaln(counts + 1, size - counts + 1)
    probabilities = np.exp(logs - logs.max())
    return counts, probabilities / probabilities.sum()


def _least(enough: Callable[[float], bool], low: float, high: float) -> float | None:
    """Bisection on the logarithm, since the answer may be of any size."""
    if not enough(high):
        return None
    if enough(low):
        return low
    while high > low * (1 + 1e-10):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
