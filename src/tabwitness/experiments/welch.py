"""Welch's t-test of two arms with the delta method, from totals alone, in arrays of any shape."""

from dataclasses import dataclass

import numpy as np

from tabwitness.experiments.units import Metric
from tabwitness.stats.arrays import Floats
from tabwitness.stats.student import two_sided_p

# With fewer successes or failures than this, a share's own variance is too small too often.
_FEW_EVENTS = 10
# Past this skewness a difference's tails are uneven. A share has it below this many events.
_MOST_LEAN, SKEWED_EVENTS = 0.1, 100


@dataclass(frozen=True)
class Sums:
    """An arm's observed units: their number, and totals of sums (s), counts (c) and products."""

    n: Floats
    s: Floats
    c: Floats
    ss: Floats
    sc: Floats
    cc: Floats

    @classmethod
    def of(cls, metric: Metric, origin: float = 0.0) -> "Sums":
        """Values are measured from `origin`, since squares of large ones lose their spread."""
        s, c = metric.sums - origin * metric.counts, metric.counts
        totals = (metric.observed.sum(), s.sum(), c.sum(), s @ s, s @ c, c @ c)
        return cls(*(np.asarray(total, np.float64) for total in totals))

    @property
    def value(self) -> Floats:
        return self.s / self.c

    @property
    def effective_n(self) -> Floats:
        """The effective sample size of these uneven units."""
        return np.asarray(np.maximum(np.square(self.c) / self.cc, np.minimum(self.n, 2)))

    @property
    def variance(self) -> Floats:
        """Of `value`, by the delta method. For a rare share, at least Agresti and Caffo's."""
        value, effective_n = self.value, self.effective_n
        squares = np.maximum(self.ss - 2 * value * self.sc + np.square(value) * self.cc, 0)
        # Large units pull the value toward themselves, and so hide more of their error.
        hidden = 2 / effective_n - 1 / self.n
        variance = squares / np.square(self.c) / np.maximum(1 - hidden, 0.25)
        padded = (self.s + 1) * (self.n - self.s + 1) / (self.n + 2) ** 3
        return np.where(self.events < _FEW_EVENTS, np.maximum(variance, padded), variance)

    @property
    def events(self) -> Floats:
        """A share's successes or failures, whichever are fewer. Infinite for any other metric."""
        is_share = (self.ss == self.s) & (self.cc == self.n) & (self.c == self.n)
        return np.where(is_share, np.minimum(self.s, self.n - self.s), np.inf)


@dataclass(frozen=True)
class Welch:
    estimate: Floats  # the second arm less the first
    error: Floats
    dof: Floats
    p_value: Floats  # two-sided


def skewness_of(metric: Metric) -> float:
    """Of what each observed unit adds to the error."""
    moves = (metric.sums - metric.counts * metric.sums.sum() / metric.counts.sum())[metric.observed]
    moves = moves / (np.abs(moves).max() or 1)
    squares = np.square(moves)  # a product is many times faster than a third power
    return float(np.mean(squares * moves) / np.mean(squares) ** 1.5) if moves.any() else 0.0


def welch(first: Sums, second: Sums, skewness: float = 0.0) -> Welch:
    """Welch's test. It is NaN where an arm has no count.

    A small arm that has met none of the rare or large values looks both low and precise. Where
    the events or the outcome's `skewness` allow that, the variance is at least the pooled one.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate, variances = second.value - first.value, (first.variance, second.variance)
        total = variances[0] + variances[1]
        pairs = zip(variances, (first.effective_n, second.effective_n), strict=True)
        spread = sum(
            np.square(part / total) / np.maximum(effective_n - 1, 1) for part, effective_n in pairs
        )
        dof = np.where(total > 0, 1 / spread, first.n + second.n - 2)
        pooled = (first.s + second.s) / (first.n + second.n)
        fewer, more = np.minimum(first.events, second.events), first.events + second.events
        rare = (fewer < SKEWED_EVENTS) & np.isfinite(more)
        both, inverse = first.n + second.n, 1 / first.n + 1 / second.n
        lean = abs(skewness * (first.n - second.n)) / np.sqrt(first.n * second.n * both)
        shared = (first.n**2 * variances[0] + second.n**2 * variances[1]) / both
        floor = inverse * np.where(rare, pooled * (1 - pooled), shared * (lean > _MOST_LEAN))
    error = np.sqrt(np.maximum(total, floor))
    return Welch(estimate, error, dof, two_sided_p(estimate, error, dof))
