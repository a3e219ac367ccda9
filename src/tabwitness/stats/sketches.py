"""Bounded summaries of a column whose content does not depend on how they were merged."""

from dataclasses import dataclass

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

    hashes: Hashes
    size: int

    @classmethod
    def of(cls, hashes: Hashes, size: int) -> "Distinct":
        return cls._cut(np.sort(hashes), size)

    def merge(self, other: "Distinct") -> "Distinct":
        theirs = other.hashes
        if not self.exact:
            theirs = theirs[: np.searchsorted(theirs, self.hashes[-1])]
        # A stable sort merges two sorted runs in one sweep.
        return self._cut(np.sort(np.concatenate([self.hashes, theirs]), kind="stable"), self.size)

    @classmethod
    def _cut(cls, ordered: Hashes, size: int) -> "Distinct":
        new = np.ones(len(ordered), bool)
        np.not_equal(ordered[1:], ordered[:-1], out=new[1:])
        distinct = ordered if new.all() else np.compress(new, ordered)
        return cls(distinct[: size + 1], size)

    @property
    def exact(self) -> bool:
        return len(self.hashes) <= self.size

    @property
    def count(self) -> int:
        """Beyond `size`, an estimate with a relative standard error of 1/sqrt(size)."""
        if self.exact:
            return len(self.hashes)
        return round(self.size * 2.0**64 / float(self.hashes[-1]))
