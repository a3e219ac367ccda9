"""Bounded summaries of a column whose content does not depend on how they were merged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwitness.stats.arrays import Floats, Hashes, Ints, run_starts

# Codes, caps and strays live at the edges, and judging them takes the values next to them.
TAIL_VALUES = 1024


@dataclass(frozen=True)
class Tails:
    """The lowest and highest distinct values, with exact counts."""

    values: Floats
    counts: Ints
    total: int
    complete: bool  # nothing lies between the two tails

    @classmethod
    def of(cls, values: Floats) -> "Tails":
        ordered = np.sort(values)
        starts = run_starts(ordered)
        return cls._cut(ordered[starts], np.diff(starts, append=len(values)), len(values), True)

    def merge(self, other: "Tails") -> "Tails":
        values = np.concatenate([self.values, other.values])
        order = np.argsort(values, kind="stable")  # one sweep over two sorted runs
        starts = run_starts(values := values[order])
        counts = np.add.reduceat(np.concatenate([self.counts, other.counts])[order], starts)
        values = values[starts]
        return self._cut(values, counts, self.total + other.total, self.complete and other.complete)

    @classmethod
    def _cut(cls, values: Floats, counts: Ints, total: int, complete: bool) -> "Tails":
        if len(values) > 2 * TAIL_VALUES:
            ends = np.r_[:TAIL_VALUES, -TAIL_VALUES:0]
            values, counts, complete = values[ends], counts[ends], False
        return cls(values + 0.0, counts, total, complete)  # adding zero turns -0.0 into 0.0


@dataclass(frozen=True)
class Distinct:
    """The smallest hashes seen. Up to `size` distinct values are counted exactly."""

    settled: Hashes  # ascending
    size: int
    # Sorted in only once they outnumber `size`, so that a small batch costs no sweep of the rest.
    waiting: tuple[Hashes, ...] = ()

    @classmethod
    def of(cls, hashes: Hashes, size: int) -> "Distinct":
        return cls(np.empty(0, np.uint64), size, (hashes,))

    def merge(self, other: "Distinct") -> "Distinct":
        theirs = np.concatenate([other.settled, *other.waiting])
        if len(self.settled) > self.size:
            theirs = np.compress(theirs < self.settled[-1], theirs)
        both = Distinct(self.settled, self.size, (*self.waiting, theirs))
        return (
            both if sum(map(len, both.waiting)) <= self.size else Distinct(both.hashes, self.size)
        )

    @cached_property
    def hashes(self) -> Hashes:
        ordered = np.concatenate([self.settled, *self.waiting])
        ordered.sort()
        return ordered[run_starts(ordered)[: self.size + 1]]

    def __reduce__(self) -> tuple[object, ...]:
        return Distinct, (self.hashes, self.size)

    @property
    def exact(self) -> bool:
        return len(self.hashes) <= self.size

    @property
    def count(self) -> int:
        """Beyond `size`, an estimate with a relative standard error of 1/sqrt(size)."""
        if self.exact:
            return len(self.hashes)
        return round(self.size * 2.0**64 / float(self.hashes[-1]))
