"""The studied rows in time order or, where there is no time column, in file order."""

from dataclasses import dataclass

import numpy as np

from tabwitness.dataset.dataset import Dataset
from tabwitness.report.blocks import Trace
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.row_keys import missing_mask_name
from tabwitness.scan.spread import Piece
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, scramble, stable_order, without_huge

_BLOCKS = 40


def places_of(keys: Piece, follows_time: bool) -> Floats:
    """The rows' times or, if they follow no time column, their numbers from 1."""
    return keys["times"] if follows_time else (keys["rows"] + 1).astype(np.float64)


@dataclass(frozen=True)
class Sequence:
    dataset: Dataset
    order: Ints  # places among the studied rows
    times: Floats  # ascending; row numbers where there is no time column

    @classmethod
    def of(cls, dataset: Dataset) -> "Sequence":
        study = dataset.count.study
        times = places_of(dataset.studied_keys, dataset.roles.follows_time)
        order = stable_order(scramble(study.rows.astype(np.uint64)), times)
        # Rows drawn for their rare class would look like a burst of it.
        order = order[np.isfinite(times[order]) & study.fair[order]]
        return cls(dataset, order, times[order])

    def values(self, name: str) -> Floats:
        values = as_floats(self.dataset.studied[name])[self.order]
        return without_huge(values)

    def when(self, at: int) -> str:
        time = float(self.times[min(at, len(self.times) - 1)])
        timed = self.dataset.roles.follows_time
        return self.dataset.moment(time) if timed else f"row {int(time):,}"

    def rows_from(self, at: int, name: str) -> tuple[int, tuple[int, ...]]:
        """How many of all the rows from that time on have the column filled, and the first few."""
        missing = missing_mask_name(self.dataset.by_name[name].screened.index)
        start, timed = self.times[at], self.dataset.roles.follows_time

        def filled(piece: Piece) -> tuple[int, tuple[int, ...]]:
            rows = piece["rows"][(places_of(piece, timed) >= start) & ~piece[missing]]
            return len(rows), tuple((rows[:EXAMPLE_ROWS] + 1).tolist())

        found = self.dataset.row_keys.pieces("times", missing).map(filled).gathered()
        firsts = tuple(row for _, rows in found for row in rows)
        return sum(count for count, _ in found), firsts[:EXAMPLE_ROWS]

    def trace(
        self, values: Floats, caption: str, at: int | None = None, *, shares: bool = False
    ) -> Trace:
        """The quartiles in each block of rows or, for indicators, the proportion."""
        levels: list[tuple[float, float, float] | None] = []
        for part in np.array_split(values, int(np.clip(len(values) // 10, 4, _BLOCKS))):
            known = part[~np.isnan(part)]
            if not len(known):
                levels.append(None)
                continue
            low, middle, high = (
                [known.mean()] * 3 if shares else np.quantile(known, [0.25, 0.5, 0.75])
            )
            levels.append((float(low), float(middle), float(high)))
        change = None if at is None else at / len(values)
        return Trace(levels, self.when(0), self.when(len(values)), caption, change)
