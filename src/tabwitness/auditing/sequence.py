"""The studied rows in time order or, where there is no clock, in file order."""

from dataclasses import dataclass

import numpy as np

from tabwitness.auditing.evidence import Evidence
from tabwitness.report.blocks import Trace
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.spilled import spans
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, scramble, without_huge

_STRETCHES = 40


def times_of(evidence: Evidence, rows: slice | Ints) -> Floats:
    """Their numbers from 1, where there is no clock."""
    if evidence.follows_time:
        return evidence.row_keys.times[rows]
    numbers = np.arange(*rows.indices(evidence.rows)) if isinstance(rows, slice) else rows
    return (numbers + 1).astype(np.float64)


@dataclass(frozen=True)
class Sequence:
    evidence: Evidence
    order: Ints  # places among the studied rows
    times: Floats  # ascending; row numbers where there is no clock

    @classmethod
    def of(cls, evidence: Evidence) -> "Sequence":
        study = evidence.count.study
        times = times_of(evidence, study.rows)
        order = np.lexsort((scramble(study.rows.astype(np.uint64)), times))
        # Rows drawn for their rare class would look like a burst of it.
        order = order[np.isfinite(times[order]) & study.fair[order]]
        return cls(evidence, order, times[order])

    def values(self, name: str) -> Floats:
        values = as_floats(self.evidence.studied[name])[self.order]
        return without_huge(values)

    def when(self, at: int) -> str:
        time = float(self.times[min(at, len(self.times) - 1)])
        return self.evidence.moment(time) if self.evidence.follows_time else f"row {int(time):,}"

    def rows_from(self, at: int, name: str) -> tuple[int, tuple[int, ...]]:
        """How many of all the rows from that time on have the column filled, and the first few."""
        gaps = self.evidence.row_keys.gaps_in(self.evidence.by_name[name].screened.index)
        count, firsts = 0, list[int]()
        for span in spans(len(gaps)):
            rows = np.flatnonzero((times_of(self.evidence, span) >= self.times[at]) & ~gaps[span])
            count += len(rows)
            firsts += (rows[: EXAMPLE_ROWS - len(firsts)] + span.start + 1).tolist()
        return count, tuple(firsts)

    def trace(
        self, values: Floats, caption: str, at: int | None = None, *, shares: bool = False
    ) -> Trace:
        """The quartiles in each stretch of rows or, for indicators, the share."""
        levels: list[tuple[float, float, float] | None] = []
        for part in np.array_split(values, int(np.clip(len(values) // 10, 4, _STRETCHES))):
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
