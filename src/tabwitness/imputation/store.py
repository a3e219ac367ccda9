"""A table of any size, on disk as numbers, read back in the order of its series."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path

import numpy as np

from tabwitness.imputation.grid import Grid, Shape, sampled_rows
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask

# The winners learn from no more than this.
FIT_ROWS, _FIT_CELLS = 50_000, 10_000_000
PIECE_ROWS, _PIECE_CELLS = 50_000, 2_000_000


class Store:
    """With a `path`, only each row's time, group and place stay in memory."""

    def __init__(
        self, shape: Shape, batches: Iterable[tuple[Floats, Floats, Hashes]], path: Path | None
    ) -> None:
        self.shape, self.width = shape, len(shape.levels)
        times, groups = [], []
        self.missing, self.known = np.zeros((2, self.width), np.int64)
        self._held = BytesIO()
        with path.open("wb") if path else nullcontext(self._held) as file:
            for cells, own_times, own_groups in batches:
                file.write(cells.tobytes())
                times.append(own_times)
                groups.append(own_groups)
                self.missing += np.isnan(cells).sum(axis=0)
                self.known += np.isfinite(cells).sum(axis=0)
        self.times, self.groups = np.concatenate(times), np.concatenate(groups)
        self.rows, self.path = len(self.times), path
        self.order = np.lexsort((self.times, self.groups))

    def cells(self, rows: Ints) -> Floats:
        """Mapped afresh each time, so that pages once read do not stay with the process."""
        if self.path is None:
            return np.frombuffer(self._held.getbuffer()).reshape(self.rows, self.width)[rows]
        return np.asarray(
            np.memmap(self.path, np.float64, "r", shape=(self.rows, self.width))[rows]
        )

    def grid(self, places: Ints) -> Grid:
        rows = self.order[places]
        return Grid.of(self.shape, self.cells(rows), self.times[rows], self.groups[rows], places)

    def sample(self) -> Grid:
        most = min(FIT_ROWS, _FIT_CELLS // self.width)
        return self.grid(sampled_rows(self.rows, most, self.shape.ordered))

    def pieces(self) -> Iterator[tuple[Grid, Mask]]:
        """Every row once, marked in the mask. The others are there to be interpolated from.

        They are each column's last known row before the piece and its first after, however far
        away, so a fill does not depend on where the table was cut.
        """
        size = max(1, min(PIECE_ROWS, _PIECE_CELLS // self.width))
        starts = range(0, self.rows, size)
        lasts = np.full((len(starts) + 1, self.width), -1)
        firsts = np.full((len(starts) + 1, self.width), self.rows)
        for at, start in enumerate(starts if self.shape.ordered else ()):
            rows = self.order[start : start + size]
            known = np.isfinite(self.cells(rows)) & ~np.isnan(self.times[rows, None])
            some = known.any(axis=0)
            firsts[at, some] = start + known.argmax(axis=0)[some]
            lasts[at + 1, some] = start + len(rows) - 1 - known[::-1].argmax(axis=0)[some]
        lasts = np.maximum.accumulate(lasts)
        firsts = np.minimum.accumulate(firsts[::-1])[::-1]
        for at, start in enumerate(starts):
            own = np.arange(start, min(start + size, self.rows))
            places = np.unique(np.concatenate([lasts[at], own, firsts[at + 1]]))
            places = places[(places >= 0) & (places < self.rows)]
            yield self.grid(places), (places >= own[0]) & (places <= own[-1])

    def missing_kinds(self, columns: Iterable[int]) -> dict[int, set[int]]:
        """For each column, the missingness patterns that it has."""
        kinds: dict[int, set[int]] = {at: set() for at in columns}
        for grid, asked in self.pieces():
            for at, found in kinds.items():
                rows = np.flatnonzero(grid.missing[:, at] & asked)
                found.update(np.unique(grid.kinds(at, rows)).tolist())
        return kinds
