"""A seeded sample of rows that is the same however the table was cut into batches."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.scan.typed import TypedBatch
from tabwitness.stats.arrays import Ints, scramble
from tabwitness.table.source import slot

SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Sample:
    """The rows whose numbers hash lowest, in file order."""

    rows: Ints  # counted from 0
    frame: pl.DataFrame

    @classmethod
    def of(cls, batch: TypedBatch) -> "Sample":
        frame = pl.DataFrame([column.alias(slot(at)) for at, column in enumerate(batch.columns)])
        return cls(np.arange(batch.offset, batch.offset + batch.rows), frame)._thinned()

    def merge(self, other: "Sample") -> "Sample":
        rows = np.concatenate([self.rows, other.rows])
        return Sample(rows, self.frame.vstack(other.frame))._thinned()

    def _thinned(self) -> "Sample":
        kept = np.arange(len(self.rows))
        if len(kept) > SAMPLE_ROWS:
            kept = np.argpartition(scramble(self.rows.astype(np.uint64)), SAMPLE_ROWS)[:SAMPLE_ROWS]
        kept = kept[np.argsort(self.rows[kept])]
        if np.array_equal(kept, np.arange(len(self.rows))):
            return self
        return Sample(self.rows[kept], self.frame[kept])

    def column(self, index: int) -> pl.Series:
        return self.frame.to_series(index)
