"""The columns that a job will ask for, kept as the scan reads them, so that it reads them once."""

from collections.abc import Callable, Collection, Iterator

import polars as pl

from tabwitness.io.source import RawBatch
from tabwitness.scan.spread import LocalSpread, Spread
from tabwitness.scan.typed import bytes_of

# Past this many bytes the source is read again, so that memory does not grow with the table.
_MOST_BYTES = 150_000_000

Cells = dict[int, pl.Series]  # by position in the source


class HeldColumns:
    def __init__(self, positions: Collection[int] = ()) -> None:
        self._positions = set(positions)
        self._batches: list[Cells] | None = None

    def filled_from(self, batches: Callable[[], Iterator[RawBatch]]) -> Iterator[RawBatch]:
        """One pass over the source. Only one that reaches the end is kept."""
        held, size = list[Cells](), 0
        for batch in batches():
            if size <= _MOST_BYTES:
                held.append(cells_at(batch, self._positions))
                size += bytes_of(held[-1].values())
            if size > _MOST_BYTES:
                held.clear()
            yield batch
        self._batches = held or None

    def batches(self, positions: Collection[int]) -> Spread[Cells] | None:
        """None unless all of these columns are held."""
        held = self._batches
        return LocalSpread(lambda: held) if held and self._positions >= set(positions) else None


def cells_at(batch: RawBatch, positions: Collection[int]) -> Cells:
    return {at: batch.frame.to_series(at) for at in positions}
