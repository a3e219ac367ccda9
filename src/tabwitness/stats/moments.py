"""Count, mean, spread and range, in a form that merges without losing precision."""

import math
from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats


@dataclass(frozen=True)
class Moments:
    count: int = 0
    mean: float = 0.0
    rms: float = 0.0  # root mean square deviation; its square could overflow
    low: float = math.inf
    high: float = -math.inf

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        """`values` must be finite."""
        if not len(values):
            return cls()
        low, high = float(values.min()), float(values.max())
        if low == high:
            return cls(len(values), low, 0.0, low, high)
        scale = max(abs(low), abs(high))
        scale, scaled = (scale, values / scale) if scale > 1e100 else (1.0, values)
        mean = float(scaled.mean())
        rms = math.sqrt(np.square(scaled - mean).mean())
        return cls(len(values), mean * scale, rms * scale, low, high)

    def merge(self, other: "Moments") -> "Moments":
        if not self.count or not other.count:
            return self if self.count else other
        count = self.count + other.count
        mine, theirs = self.count / count, other.count / count
        between = math.sqrt(mine * theirs)
        rms = math.hypot(
            math.sqrt(mine) * self.rms,
            math.sqrt(theirs) * other.rms,
            between * self.mean - between * other.mean,
        )
        mean = self.mean if self.mean == other.mean else mine * self.mean + theirs * other.mean
        return Moments(count, mean, rms, min(self.low, other.low), max(self.high, other.high))

    @property
    def sd(self) -> float:
        return self.rms * math.sqrt(self.count / (self.count - 1)) if self.count > 1 else 0.0
