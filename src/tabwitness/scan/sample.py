"""Seeded samples of rows that are the same however the table was cut into batches."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tabwitness.io.slots import slot
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask, scramble

SAMPLE_ROWS = 20_000
# In standard deviations. Never do so many fewer rows than expected draw a low priority.
_MARGIN = 20


@dataclass(frozen=True)
class Sample:
    """The rows of lowest priority, and all that tie with the last of them. In file order."""

    rows: Ints  # counted from 0
    priority: Floats
    boost: Floats  # how many times likelier than other rows each was to be drawn
    frame: pl.DataFrame
    size: int
    whole: bool = True  # no row has been left out

    @classmethod
    def of(
        cls,
        rows: Ints,
        priority: Floats,
        columns: list[pl.Series],
        size: int | None = None,
        boost: Floats | None = None,
    ) -> "Sample":
        frame = pl.DataFrame([column.alias(slot(at)) for at, column in enumerate(columns)])
        boost = np.ones(len(rows)) if boost is None else boost
        return cls(rows, priority / boost, boost, frame, size or SAMPLE_ROWS)._thinned()

    @classmethod
    def by_lottery(cls, rows: Ints, columns: list[pl.Series]) -> "Sample":
        """Of consecutive rows. It is for merging with the samples of all the rows above them,
        and so leaves out at once those that cannot win against these.
        """
        priority = lottery(rows)
        if not len(rows) or rows[0] <= (enough := SAMPLE_ROWS + _MARGIN * SAMPLE_ROWS**0.5):
            return cls.of(rows, priority, columns)
        hopeful = np.flatnonzero(priority <= enough / rows[0])
        frame = pl.DataFrame({slot(at): column for at, column in enumerate(columns)})
        gathered = frame[hopeful].get_columns()
        return replace(cls.of(rows[hopeful], priority[hopeful], gathered), whole=False)

    def merge(self, other: "Sample") -> "Sample":
        return Sample(
            np.concatenate([self.rows, other.rows]),
            np.concatenate([self.priority, other.priority]),
            np.concatenate([self.boost, other.boost]),
            self.frame.vstack(other.frame),
            self.size,
            self.whole and other.whole,
        )._thinned()

    def _thinned(self) -> "Sample":
        kept = np.arange(len(self.rows))
        if len(kept) > self.size:
            last = np.partition(self.priority, self.size - 1)[self.size - 1]
            kept = np.flatnonzero(self.priority <= last)
        kept = kept[np.argsort(self.rows[kept], kind="stable")]
        if np.array_equal(kept, np.arange(len(self.rows))):
            return self
        whole = self.whole and len(kept) == len(self.rows)
        return Sample(
            self.rows[kept],
            self.priority[kept],
            self.boost[kept],
            self.frame[kept],
            self.size,
            whole,
        )

    @property
    def weights(self) -> Floats:
        """One over each row's chance of being drawn, for priorities that are uniform on 0 to 1."""
        if self.whole:
            return np.ones(len(self.rows))
        chance: Floats = np.minimum(1, self.priority.max() * self.boost)
        return 1 / chance

    @property
    def fair(self) -> Mask:
        """The rows that would have been drawn without a boost."""
        unboosted: Mask = self.priority * self.boost <= self.priority.max()
        return unboosted | self.whole

    def column(self, index: int) -> pl.Series:
        return self.frame.to_series(index)


def lottery(keys: Hashes | Ints) -> Floats:
    """A fixed priority between 0 and 1 for each key."""
    return scramble(keys.astype(np.uint64)) / 2.0**64
