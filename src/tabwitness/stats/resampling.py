"""The one bootstrap. Whole clusters are drawn, so that dependent rows do not narrow an interval."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from tabwitness.errors import InputError
from tabwitness.stats.arrays import Floats, Ints, Mask
from tabwitness.stats.student import NORMAL_95, student_quantile

SEED = 0
DRAWS = 300
# Few enough that each block outlasts ordinary autocorrelation, and enough to resample.
TIME_BLOCKS = 20


def require_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError("The seed must be a whole number, 0 or more.")


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    def within(self, least: float, most: float) -> "Estimate":
        """With the interval cut to what is possible."""
        return Estimate(self.value, max(self.low, least), min(self.high, most))


def bootstrap(
    statistic: Callable[[Floats], float],
    rows: int,
    clusters: Ints | None = None,
    *,
    draws: int = DRAWS,
    seed: int = SEED,
) -> Estimate:
    """`statistic` takes the number of times that each row was drawn, and may return NaN.

    The percentile interval is stretched by Student's factor, since it is too narrow for few
    clusters, and always holds the value.
    """
    members = np.arange(rows) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    count = int(members.max()) + 1
    value = statistic(np.ones(rows))
    values = np.array([statistic(times[members]) for times in resamples(count, draws, seed)])
    return percentile_interval(value, values, count)


def resamples(count: int, draws: int, seed: int = SEED) -> Iterator[Floats]:
    """For each resample, the number of times that each of `count` units was drawn."""
    random = np.random.default_rng(seed)
    for _ in range(draws):
        yield np.bincount(random.integers(0, count, count), minlength=count).astype(np.float64)


def percentile_interval(value: float, values: Floats, count: int) -> Estimate:
    """`values` are a statistic's on resamples of `count` units."""
    if count < 2 or not np.isfinite(values).any():
        return Estimate(value, -np.inf, np.inf)
    low, high = np.quantile(values[np.isfinite(values)], [0.025, 0.975])
    stretch = student_quantile(count - 1) / NORMAL_95 * np.sqrt(count / (count - 1))
    below, above = stretch * max(0, value - low), stretch * max(0, high - value)
    return Estimate(value, float(value - below), float(value + above))


def time_blocks(times: Floats, blocks: int = TIME_BLOCKS, counted: Mask | None = None) -> Ints:
    """Equal numbers of rows, or of `counted` rows, in time order. One time has one block."""
    in_order = counted is None and bool((times[1:] >= times[:-1]).all())
    ordered = times if in_order else np.sort(times if counted is None else times[counted])
    if not len(ordered):
        return np.zeros(len(times), np.int64)
    ends = ordered[(np.arange(1, blocks) * len(ordered) - 1) // blocks]
    if in_order:  # a search for each block, and not for each row
        stops = np.searchsorted(times, ends, "right")
        return np.repeat(np.arange(blocks), np.diff(stops, prepend=0, append=len(times)))
    return np.asarray(np.searchsorted(ends, np.fmin(times, ordered[-1])))


def wilson(hits: float, total: float, z: float = NORMAL_95) -> Estimate:
    """Wilson's interval for a share."""
    share, pull = hits / total, z * z / total
    centre = (share + pull / 2) / (1 + pull)
    half = z * np.sqrt(share * (1 - share) / total + pull / (4 * total)) / (1 + pull)
    low, high = min(share, float(centre - half)), max(share, float(centre + half))
    return Estimate(share, max(0.0, low), min(1.0, high))
