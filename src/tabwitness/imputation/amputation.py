"""Hides known cells of a column in the patterns that its real missing values have."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from tabwitness.imputation.grid import SHORT, SHORT_RUN, Grid
from tabwitness.imputation.predictors import ridge, standardiser_of
from tabwitness.models.folds import FUTURE_SHARE
from tabwitness.stats.arrays import Floats, Mask, run_starts

# Of the known cells, in one round. Hiding more would leave the methods too little to learn from.
HIDDEN_SHARE = 0.2
# The run that stands in for long runs where the training rows have none.
_USUAL_LONG_RUN = 12
# A hidden run is cut to this share of the known cells, so that a round holds several.
_LONGEST_SHARE = 0.02
# A row's probability of being missing is at least this times the average, and never 1.
_LEAST_CHANCE, _MOST_CHANCE = 0.2, 0.9
_TRIES_PER_CELL = 3
# With fewer known cells among the latest rows, a forecast's methods are tried on all its rows.
_FEWEST_LATE = 30


@dataclass(frozen=True)
class Run:
    start: int | None  # None for one that is made up
    length: int
    opens: bool = False  # it lies at the start of its series
    closes: bool = False


class Amputer:
    def __init__(self, grid: Grid, column: int, inputs: tuple[int, ...]) -> None:
        self.grid, self.column, self.late = grid, column, _latest_rows(grid, column)
        self.known = grid.known(column)  # the cells that may be hidden
        if self.late is not None:
            self.known = self.known[self.late[self.known]]
        self.odds = _odds_of_missing(grid, column, inputs)[self.known]
        self.odds /= self.odds.sum()
        self.firsts = run_starts(grid.groups)
        self.lasts = np.append(self.firsts[1:], len(grid)) - 1
        self.series = np.repeat(np.arange(len(self.firsts)), self.lasts - self.firsts + 1)
        self.runs = self._real_runs() if grid.shape.ordered else {}

    def _real_runs(self) -> dict[bool, list[Run]]:
        """By whether they are long."""
        missing = self.grid.missing[:, self.column]
        starts = np.union1d(run_starts(missing), self.firsts)
        ends = np.append(starts[1:], len(missing))
        longest = max(SHORT_RUN + 1, int(_LONGEST_SHARE * len(self.grid.known(self.column))))
        runs: dict[bool, list[Run]] = {False: [], True: []}
        for start, end in zip(
            starts[missing[starts]].tolist(), ends[missing[starts]].tolist(), strict=True
        ):
            series = self.series[start]
            opens, closes = start == self.firsts[series], end - 1 == self.lasts[series]
            long = end - start > SHORT_RUN or opens or (closes and not self.grid.shape.forecast)
            runs[bool(long)].append(Run(start, min(end - start, longest), opens, closes))
        runs[False] = runs[False] or [Run(None, 1)]
        runs[True] = runs[True] or [Run(None, min(_USUAL_LONG_RUN, longest))]
        return runs

    @property
    def long_run(self) -> int:
        """The length of the run that the average cell of a long run lies in."""
        lengths = np.array([run.length for run in self.runs.get(True, [Run(None, 1)])])
        return round(float(np.average(lengths, weights=lengths)))

    def hide(self, kinds: Collection[int], random: np.random.Generator) -> Mask:
        """The cells to hide: the column's own, and those that vanish with them."""
        grid, wanted = self.grid, max(1, int(HIDDEN_SHARE * len(self.known)))
        hidden = np.zeros(grid.missing.shape, bool)
        if grid.shape.ordered:
            lengths = {kind != SHORT for kind in kinds}
            budget = max(1, wanted // len(lengths))
            for long in sorted(lengths, reverse=True):
                self._place(self.runs[long], budget, hidden, random)
        if not 0 < hidden[self.known, self.column].sum() <= len(self.known) - 2:
            hidden[:] = False
            rows = random.choice(self.known, wanted, replace=False, p=self.odds)
            if len(real := np.flatnonzero(grid.missing[:, self.column])):
                hidden[rows] = grid.missing[random.choice(real, wanted)]
            hidden[rows, self.column] = True
        return hidden & ~np.isnan(grid.values)

    def _place(
        self, runs: list[Run], budget: int, hidden: Mask, random: np.random.Generator
    ) -> None:
        own, unknown = hidden[:, self.column], np.isnan(self.grid.values[:, self.column])
        tries = _TRIES_PER_CELL * budget + 20
        picks = random.integers(len(runs), size=tries).tolist()
        for pick, spot in zip(
            picks, random.choice(self.known, tries, p=self.odds).tolist(), strict=True
        ):
            run, series = runs[pick], self.series[spot]
            first, last = int(self.firsts[series]), int(self.lasts[series])
            start = self._start(run, spot, first, last)
            end = min(start + run.length, last + 1)
            beside = [row for row in (start - 1, end) if first <= row <= last]
            # Touching other missing values would make a longer run than the real one.
            touches = not (run.opens or run.closes) and (len(beside) < 2 or unknown[beside].any())
            if touches or own[start:end].any() or own[beside].any():
                continue
            if run.start is not None:
                hidden[start:end] = self.grid.missing[run.start : run.start + end - start]
            own[start:end] = True
            budget -= int((~unknown[start:end]).sum())
            if budget <= 0:
                return

    def _start(self, run: Run, spot: int, first: int, last: int) -> int:
        """A run at an edge of its series hides the first or last known cells of the spot's."""
        if run.opens:
            return int(self.known[np.searchsorted(self.known, first)])
        if run.closes:
            final = int(self.known[np.searchsorted(self.known, last, side="right") - 1])
            return max(first, final + 1 - run.length)
        return spot


def _latest_rows(grid: Grid, column: int) -> Mask | None:
    """A forecast's methods will fill later rows, so they are tried on the latest ones."""
    times = grid.times[grid.known(column)]
    times = times[~np.isnan(times)]
    if not grid.shape.forecast or not len(times):
        return None
    cut = np.quantile(times, 1 - FUTURE_SHARE, method="lower")
    return grid.times > cut if np.sum(times > cut) >= _FEWEST_LATE else None


def _odds_of_missing(grid: Grid, column: int, inputs: tuple[int, ...]) -> Floats:
    """Known rows drawn with these odds resemble the incomplete rows, on the other columns."""
    missing = grid.missing[:, column].astype(np.float64)
    encoded = standardiser_of(grid, inputs)(grid.values[:, list(inputs)])
    if not missing.any() or not encoded.size:
        return np.ones(len(grid))
    encoded = np.nan_to_num(
        encoded - np.nansum(encoded, 0) / np.maximum((~np.isnan(encoded)).sum(0), 1)
    )
    lift = encoded @ ridge(encoded, missing)[:-1]
    # So many inputs explain this much by chance, and only the rest is believed.
    chance = encoded.shape[1] * missing.var()
    believed = max(0.0, 1 - chance / max(float(lift @ lift), 1e-12))
    share = np.clip(missing.mean() + believed * lift, _LEAST_CHANCE * missing.mean(), _MOST_CHANCE)
    return np.asarray(share / (1 - share))
