"""Fills a stored table piece by piece, and measures what that did to each column."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from tabwitness.imputation.fitting import fill_grid
from tabwitness.imputation.grid import LONG, OUTAGE, SHORT, clusters_of
from tabwitness.imputation.search import Filler, Settings
from tabwitness.imputation.store import Store
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.moments import Moments
from tabwitness.stats.rubins_rules import Pooled, pool


class Tally:
    """One column before it was filled, and in each imputation."""

    def __init__(self, levels: int, draws: int, clusters: int) -> None:
        self.levels, self.filled = levels, dict.fromkeys((SHORT, LONG, OUTAGE), 0)
        self.moments = [Moments() for _ in range(draws + 1)]
        self.counts = np.zeros((draws + 1, levels))
        self.sums, self.sizes = np.zeros((2, draws + 1, 0 if levels else clusters))

    def add(self, version: int, values: Floats, clusters: Ints | None) -> None:
        """Version 0 is the column as it came."""
        known = ~np.isnan(values)
        values = values[known]
        if self.levels:
            self.counts[version] += np.bincount(values.astype(np.int64), minlength=self.levels)
            return
        self.moments[version] = self.moments[version].merge(Moments.of(values))
        if clusters is not None:
            self.sums[version] += np.bincount(clusters[known], values, self.sums.shape[1])
            self.sizes[version] += np.bincount(clusters[known], minlength=self.sums.shape[1])

    def spread(self, version: int) -> float | None:
        """The standard deviation, or the chance that two cells differ."""
        if self.levels:
            total = self.counts[version].sum()
            return float(1 - np.square(self.counts[version] / total).sum()) if total else None
        return self.moments[version].sd if self.moments[version].count > 1 else None

    def pooled_mean(self) -> Pooled | None:
        moments, clusters = self.moments[1:], np.count_nonzero(self.sizes[-1])
        if self.levels or len(moments) < 2 or moments[0].count < 2:
            return None
        means, rows = np.array([moment.mean for moment in moments]), moments[0].count
        if clusters < 2:
            return pool(means.tolist(), [moment.sd**2 / rows for moment in moments], rows - 1)
        misses = self.sums[1:] - means[:, None] * self.sizes[1:]
        variances = np.square(misses).sum(axis=1) / rows**2 * clusters / (clusters - 1)
        return pool(means.tolist(), variances.tolist(), int(clusters) - 1)


class Fills:
    """In file order, at `path` if any: each imputation's fills, and last each cell's pattern."""

    def __init__(
        self,
        store: Store,
        fillers: Sequence[Filler],
        settings: Settings,
        path: Path | None,
        progress: Callable[[str, float], None] | None = None,
    ) -> None:
        self.path, self.shape = path, (settings.draws + 1, store.rows, len(fillers))
        clusters = (
            clusters_of(store.shape, store.times, store.groups) if settings.draws > 1 else None
        )
        count = 0 if clusters is None else int(clusters.max()) + 1
        self.tallies = [
            Tally(store.shape.levels[filler.column], settings.draws, count) for filler in fillers
        ]
        self._held = np.zeros(0 if path else self.shape)
        if path:  # written out now, since a full disk under a memory map would kill the process
            with path.open("wb") as file:
                for _ in range(self.shape[0] * self.shape[2]):
                    file.write(bytes(8 * store.rows))
        columns = [filler.column for filler in fillers]
        for grid, asked in store.pieces() if fillers else ():
            rows, missing = store.order[grid.places[asked]], grid.missing[asked][:, columns]
            disk = np.memmap(path, np.float64, "r+", shape=self.shape) if path else self._held
            labels = None if clusters is None else clusters[rows]
            kinds = np.column_stack([grid.kinds(at, np.flatnonzero(asked)) for at in columns])
            disk[-1, rows] = kinds
            for version in range(settings.draws + 1):
                whole = (
                    fill_grid(grid, fillers, asked, settings, version - 1)
                    if version
                    else grid.values
                )
                values = whole[asked][:, columns]
                if version:
                    disk[version - 1, rows] = np.where(missing, values, np.nan)
                for at, tally in enumerate(self.tallies):
                    tally.add(version, values[:, at], labels)
            for at, tally in enumerate(self.tallies):
                for kind in tally.filled:
                    tally.filled[kind] += int((missing[:, at] & (kinds[:, at] == kind)).sum())
            if progress:
                progress("Filling", (grid.places[asked][-1] + 1) / store.rows)

    def read(self, draw: int, start: int, rows: int) -> Floats:
        """A column for each filler, with NaN where nothing was filled."""
        if self.path is None:
            return self._held[draw, start : start + rows]
        width = self.shape[2]
        offset = 8 * width * (draw * self.shape[1] + start)
        return np.fromfile(self.path, count=rows * width, offset=offset).reshape(rows, width)

    def kinds(self, start: int, rows: int) -> Ints:
        return self.read(self.shape[0] - 1, start, rows).astype(np.int64)
