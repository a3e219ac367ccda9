"""A column's distribution as distinct values with counts."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwitness.stats.arrays import Floats, Mask
from tabwitness.stats.sketches import TAIL_VALUES, Tails


@dataclass(frozen=True)
class Distribution:
    """Exact at the edges. In the middle, `counts` may be scaled up from `seen` sampled rows."""

    values: Floats  # ascending
    counts: Floats
    seen: Floats

    @classmethod
    def of(cls, tails: Tails, sample: Floats) -> "Distribution":
        counts = tails.counts.astype(np.float64)
        if tails.complete:
            return cls(tails.values, counts, counts)
        low, high = tails.values[TAIL_VALUES - 1 : TAIL_VALUES + 1]
        middle, seen = np.unique(sample[(sample > low) & (sample < high)], return_counts=True)
        scale = (tails.total - counts.sum()) / max(seen.sum(), 1)
        return cls(
            np.insert(tails.values, TAIL_VALUES, middle),
            np.insert(counts, TAIL_VALUES, seen * scale),
            np.insert(counts, TAIL_VALUES, seen),
        )

    def __len__(self) -> int:
        return len(self.values)

    def select(self, which: Mask | slice) -> "Distribution":
        return Distribution(self.values[which], self.counts[which], self.seen[which])

    def without(self, low: float, high: float) -> "Distribution":
        start, end = self.values.searchsorted(low), self.values.searchsorted(high, side="right")
        arrays = self.values, self.counts, self.seen
        return Distribution(
            *(np.concatenate([own[:start], own[max(start, end) :]]) for own in arrays)
        )

    def facing(self, side: int) -> "Distribution":
        """Itself for side 1 and its mirror image for -1, so that one rule serves both edges."""
        if side > 0:
            return self
        return Distribution(-self.values[::-1], self.counts[::-1], self.seen[::-1])

    def count_of(self, value: float) -> float:
        at = int(np.searchsorted(self.values, value))
        return float(self.counts[at]) if at < len(self) and self.values[at] == value else 0.0

    @cached_property
    def _cumulative(self) -> Floats:
        return np.cumsum(self.counts)

    @cached_property
    def total(self) -> float:
        return float(self._cumulative[-1]) if len(self) else 0.0

    @property
    def low(self) -> float:
        return float(self.values[0])

    @property
    def high(self) -> float:
        return float(self.values[-1])

    def quantile(self, share: float) -> float:
        """The smallest value with at least this share of rows at or below it."""
        at = int(self._cumulative.searchsorted(share * self.total))
        return float(self.values[min(at, len(self) - 1)])

    @cached_property
    def median(self) -> float:
        return self.quantile(0.5)

    @cached_property
    def mean(self) -> float:
        return float(np.sum(self.values * (self.counts / self.total)))

    @cached_property
    def sd(self) -> float:
        return math.sqrt(np.sum(np.square(self.values - self.mean) * (self.counts / self.total)))

    @cached_property
    def step(self) -> float:
        """The resolution that the values were recorded at."""
        if len(self) < 2:
            return 1.0
        gaps = np.sort(np.diff(self.values))
        return float(gaps[len(gaps) // 10])  # not the smallest: one unrounded value would set it

    @cached_property
    def whole_share(self) -> float:
        return 1 - float(self.counts[self.values != np.round(self.values)].sum()) / self.total

    def top_rows(self, rows: int, before: int | None = None) -> Floats:
        """The largest `rows` rows among `values[:before]`, descending.

        Ties are spread evenly over one step.
        """
        values = self.values[:before][::-1][:rows]
        counts = np.maximum(1, np.round(self.counts[:before][::-1][:rows]))
        ends = np.cumsum(counts)
        rank = np.arange(min(rows, int(ends[-1])))
        at = np.searchsorted(ends, rank, side="right")
        within = (ends[at] - rank - 0.5) / counts[at] - 0.5
        spread: Floats = np.sort(values[at] + self.step * within)[::-1]
        return spread
