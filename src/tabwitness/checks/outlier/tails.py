"""One end of a column, on a scale on which an honest tail is at most exponential."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwitness.stats.arrays import Floats
from tabwitness.stats.distribution import Distribution
from tabwitness.stats.surprise import spacing_surprise

# The rows below a gap that show how the tail falls off.
_TAIL_ROWS, FEWEST_TAIL_ROWS = 50, 7
# Fewer rows cannot show that a tail is light: one that ends within so many standard deviations.
_BELL_ROWS, _BELL_SDS = 80, 4
# The tail is extrapolated from between these shares of outer rows, where slips cannot reach,
_SHOULDER, _FOOT, _TOE = 0.15, 0.02, 0.002
# given at least this many rows beyond.
_FOOT_ROWS = 10
# The lowest values of a column that is clear of zero are at least this share of its median.
_CLEAR = 0.4
_TINY = 1e-300


def is_clear_of_zero(body: Distribution) -> bool:
    """As heights and pressures are, and amounts and counts are not."""
    return body.quantile(_FOOT) >= _CLEAR * body.median > 0


@dataclass(frozen=True)
class Tail:
    """`body` faces the end, so its last values are the outer ones.

    Sizes are measured from the far side of the bulk, or, `by_ratio`, from zero. Their logs turn a
    power law into an exponential. Only by ratio is a weight of 7 as far from 70 as one of 700.
    """

    body: Distribution
    by_ratio: bool = False

    @cached_property
    def _origin(self) -> float:
        return self.body.quantile(0.1) - self.body.step

    def size(self, values: Floats) -> Floats:
        if not self.by_ratio:
            return np.maximum(values - self._origin, _TINY)
        if self.body.median > 0:
            return np.maximum(values, _TINY)
        # A zero has no ratio to anything, so it goes with the least value above it.
        least = -self.body.values[np.searchsorted(self.body.values, 0) - 1]
        return 1 / np.where(values < 0, -values, least)

    @cached_property
    def sizes(self) -> Floats:
        return self.size(self.body.values)

    def reach(self, cut: int) -> float:
        """How many times as far out the value at `cut` is as the one before it."""
        return float(self.sizes[cut] / self.sizes[cut - 1])

    def gap_chance(self, cut: int) -> float:
        """How often a power-law tail would leave such a gap somewhere among its outer rows."""
        body, outer = self.body, round(float(self.body.counts[cut:].sum()))
        rows = body.top_rows(int(np.clip(body.total / 4, 12, _TAIL_ROWS)) + 1, cut)
        middle = body.median + body.step / 2 if body.total > _TAIL_ROWS else self._origin
        tail = rows[rows > max(self._origin, middle)]
        if len(tail) <= FEWEST_TAIL_ROWS:
            few_values = body.select(body.values > body.median).total <= outer <= 2
            if len(rows) <= FEWEST_TAIL_ROWS or not few_values:
                return 1.0
            tail = rows
        logs = np.log(self.size(np.append(max(body.values[cut], tail[0]), tail)))
        # 1/(j(j+1)) sums to one over the numbers of outer rows that are tried.
        return outer * (outer + 1) * math.exp(-spacing_surprise(logs, outer))

    def bell_chance(self, cut: int) -> float:
        """The same for an exponential tail, where the rest is plainly bell-shaped."""
        body, outer = self.body, round(float(self.body.counts[cut:].sum()))
        sd = (body.quantile(0.84) - body.quantile(0.16)) / 2
        if body.total < _BELL_ROWS or body.values[cut - 1] - body.median > _BELL_SDS * sd:
            return 1.0
        rows = np.append(body.values[cut], body.top_rows(_TAIL_ROWS // 2, cut))
        return outer * math.exp(-spacing_surprise(rows, outer))

    def fence(self, chance: float, least_reach: float) -> int:
        """The first value that the tail, carried on as a power law, has only this chance to reach.

        It needs no gap, so it holds where a large table has enough wrong cells to fill one.
        """
        body, fence, slope = self.body, math.inf, 0.0
        for near, far in ((_SHOULDER, _FOOT), (_FOOT, _TOE)):
            if far * body.total < _FOOT_ROWS:
                break
            ends = np.array([body.quantile(1 - near), body.quantile(1 - far)])
            # Rounded values hide up to a step of the tail's spread.
            start, end = np.log(self.size(ends + np.array([0, body.step])))
            if end > fence or (near == _SHOULDER and ends[0] in (body.median, ends[1])):
                break
            slope = max(slope, (end - start) / math.log(near / far))
            fence = end + max(slope * math.log(far * body.total / chance), math.log(least_reach))
        beyond = int(np.searchsorted(self.sizes, np.exp(fence), side="right"))
        # On the short side of a skewed column, a value is far only beyond the long side's length.
        side = body.quantile(1 - _TOE) if self.by_ratio else body.quantile(_FOOT)
        length = abs(side - body.median) * (least_reach if self.by_ratio else 1)
        return max(beyond, int(np.searchsorted(body.values, body.median + length)))
