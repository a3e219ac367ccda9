"""The cluster-robust confidence interval of a mean, for rows tied by groups or by time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tabwitness.phrasing import counted, listing
from tabwitness.stats.arrays import Floats, Ints, Mask, labels_of, run_starts
from tabwitness.stats.ipw import Mean, effective_rows, hajek
from tabwitness.stats.resampling import Estimate, time_blocks, wilson
from tabwitness.stats.student import student_quantile, two_sided_p

# Enough to trace the slow waves from which an interval in time is made.
FINE_BLOCKS = 64
# More waves would narrow the interval, but would miss dependence that lasts longer.
_WAVES = 8
# From about this many rows to a run, summing runs is the faster way.
_LONG_RUN = 100


@dataclass(frozen=True)
class Dependence:
    """With neither groups nor times, rows are independent."""

    groups: Ints | None = None  # 0, 1, 2, ... for each row
    times: Floats | None = None
    group: tuple[str, ...] = ()  # the columns that these came from
    time: tuple[str, ...] = ()
    observed: Mask | None = None  # the rows that have a value, if some have none

    def take(self, rows: Ints | Mask) -> "Dependence":
        return replace(
            self,
            groups=None if self.groups is None else labels_of(self.groups[rows]),
            times=None if self.times is None else self.times[rows],
            observed=None if self.observed is None else self.observed[rows],
        )

    @cached_property
    def blocks(self) -> Ints | None:
        """Stretches of time with equal numbers of values, so that a long outage empties none."""
        if self.times is None:
            return None
        blocks = labels_of(time_blocks(self.times, FINE_BLOCKS, self.observed))
        return blocks if blocks.any() else None

    @cached_property
    def clusters(self) -> Ints | None:
        """Units for folds and resampling: the groups, or else long stretches of time."""
        if self.groups is not None or self.times is None:
            return self.groups
        return labels_of(time_blocks(self.times))

    @property
    def group_count(self) -> int | None:
        return None if self.groups is None else int(self.groups.max()) + 1

    def __str__(self) -> str:
        parts = []
        if self.group_count:
            parts.append(f"{counted(self.group_count, 'group')} of {listing(self.group)}")
        if self.blocks is not None:
            parts.append(f"time order in {listing(self.time)}")
        return f"account for {listing(parts)}" if parts else "treat rows as independent"

    def _is_one_unit(self, mean: Mean) -> bool:
        """Whether all the weight lies in one row, one group or one block of time."""
        weighed = mean.mass != 0
        return int(np.count_nonzero(weighed)) < 2 or any(
            not (weighed & (clusters != clusters[weighed.argmax()])).any()
            for clusters in (self.groups, self.blocks)
            if clusters is not None
        )

    def _variance(self, mean: Mean) -> tuple[float, int]:
        """The jackknife over groups and over blocks of time, with its degrees of freedom."""
        groups, blocks = self.groups, self.blocks
        if blocks is None:
            return _jackknife(mean, groups)
        variance, dof = _jackknife(mean, blocks, in_time=True)
        if groups is None:
            return variance, dof
        between, group_dof = _jackknife(mean, groups)
        # Rows of one group that are also near in time are counted twice.
        near = groups * _WAVES + blocks * _WAVES // (blocks.max() + 1)
        both = variance + between - _jackknife(mean, labels_of(near))[0]
        return max(variance, between, both), min(dof, group_dof)

    def error(self, mean: Mean) -> tuple[float, int]:
        """The standard error and its degrees of freedom. It is infinite for a single unit.

        When a few units make most of the variance, the variance is itself uncertain, and
        Satterthwaite's rule gives it fewer degrees of freedom.
        """
        if self._is_one_unit(mean):
            return np.inf, 1
        unit = float(np.abs(mean.influence).max()) or 1.0  # or fourth powers would overflow
        scaled = mean.influence / unit
        variance, dof = self._variance(replace(mean, influence=scaled))
        squares = np.square(scaled if self.groups is None else np.bincount(self.groups, scaled))
        if unevenness := len(squares) * squares.var():
            dof = min(dof, max(1, round(2 * squares.sum() ** 2 / unevenness)))
        return unit * float(np.sqrt(variance)), dof

    def moves(self, mean: Mean) -> Floats:
        """The influence of each group, stretch of time or row, as a share of the largest."""
        units = self.blocks if self.groups is None else self.groups
        moves = mean.influence if units is None else np.bincount(units, mean.influence)
        return np.asarray(moves / max(np.abs(moves).max(), 1e-300))

    def skewness(self, mean: Mean) -> float:
        """Of the estimate, from its groups, stretches of time or rows."""
        moves = self.moves(mean)
        squares = np.square(moves)
        return float(squares @ moves / max(squares.sum(), 1.0) ** 1.5)

    def interval(self, mean: Mean) -> Estimate:
        error, dof = self.error(mean)
        half = student_quantile(dof) * error
        return Estimate(mean.value, mean.value - half, mean.value + half)

    def p_value(self, mean: Mean) -> float:
        """Two-sided, against zero."""
        return float(two_sided_p(mean.value, *self.error(mean)))

    def share(self, mean: Mean, *, bursty: bool = False) -> Estimate:
        """Wilson's interval for a share of rows, at their effective sample size.

        Events that may be `bursty` in time are not ruled out by many rows without one.
        """
        value, rows = min(max(mean.value, 0.0), 1.0), effective_rows(mean.mass)
        counted_in, spread = np.compress(mean.mass > 0, mean.mass), value * (1 - value)
        even = counted_in.min() == counted_in.max()
        # Horvitz-Thompson counts every row alike, but its error is not that of a plain count.
        binomial = even and np.isclose(rows * np.square(mean.influence).sum(), spread, atol=1e-15)
        if self.groups is None and self.blocks is None and binomial:
            return replace(wilson(value * rows, rows), value=value)
        if self._is_one_unit(mean):
            return Estimate(value, 0.0, 1.0)
        variance, dof = self._variance(mean)
        if min(spread, variance) > 1e-20:
            rows = min(spread / variance, len(counted_in))
        elif self.groups is not None or bursty:
            rows = dof + 1  # nothing shows how alike a group's rows are, so count it once
        return replace(wilson(value * rows, rows, student_quantile(dof)), value=value)

    def mean(self, values: Floats, weights: Floats | None = None) -> Estimate:
        return self.interval(hajek(values, np.ones(len(values)) if weights is None else weights))


def _totals(values: Floats, clusters: Ints | None) -> Floats:
    """With no clusters, each row is its own."""
    if clusters is None:
        return values
    # Blocks of time mostly lie in long runs, which add up several times faster than single rows.
    starts = run_starts(clusters)
    if len(starts) * _LONG_RUN < len(clusters):
        clusters, values = clusters[starts], np.add.reduceat(values, starts)
    return np.asarray(np.bincount(clusters, values), np.float64)


def _jackknife(mean: Mean, clusters: Ints | None, *, in_time: bool = False) -> tuple[float, int]:
    """The variance, and degrees of freedom that shrink when a few clusters hold the weight."""
    mass = _totals(mean.mass, clusters) / mean.mass.sum()
    count = int(np.count_nonzero(mass))
    moves = _totals(mean.influence, clusters) / np.maximum(1 - mass, 1e-12)
    dof = max(1, round(effective_rows(mass)) - 1)
    if not in_time:
        return float(np.square(moves).sum()) * (count - 1) / count, dof
    # Neighbouring blocks are alike, so only the slowest waves show how far their mean may err.
    waves = min(_WAVES, count - 1)
    angles = np.pi * np.outer(np.arange(1, waves + 1), np.arange(count) + 0.5) / count
    power = 2 * np.square(np.cos(angles) @ moves[mass > 0]).mean()
    return float(power) * ((count - 1) / count) ** 2, min(dof, waves)
