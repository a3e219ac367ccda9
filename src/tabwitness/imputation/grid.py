"""Rows as numbers, in the order of their series, and each cell's known neighbours in time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tabwitness.scan.sample import lottery
from tabwitness.stats.arrays import LARGEST, Floats, Hashes, Ints, Mask, labels_of
from tabwitness.stats.resampling import time_blocks

# A filled cell that nothing can be learnt from: not applicable, a stray word, a new
# level.
UNUSABLE = np.inf
# Up to this many rows, the two ends of a missing value still say much about its inside.
SHORT_RUN = 3
# Each missingness pattern has its own winner. An outage is a long run across most columns.
# Its errors are so large that they would otherwise decide the contest for every long run.
SHORT, LONG, OUTAGE = range(3)
# A sample of a series is taken in this many unbroken blocks, so that neighbours stay together.
_STRETCHES = 20
# Fewer groups than this cannot carry an interval.
_FEWEST_GROUPS = 8


@dataclass(frozen=True)
class Shape:
    """What is known of the table apart from its cells."""

    levels: tuple[int, ...]  # for each column, how many categories; 0 for numbers
    ordered: bool = False  # rows have neighbours, in time or in a group
    grouped: bool = False
    calendar: bool = False  # times are seconds since 1970
    forecast: bool = False

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of the missingness patterns that such a table can have."""
        return ("short", "long", "outage") if self.ordered else ("all",)


@dataclass(frozen=True)
class Anchors:
    """For some rows, the known row before and after each in its series, or -1."""

    before: Ints
    after: Ints
    share: Floats  # of the way from one to the other, in time

    def ends(self, values: Floats) -> tuple[Floats, Floats]:
        """Where there is one anchor, it stands for both."""
        first = np.where(self.before < 0, self.after, self.before)
        last = np.where(self.after < 0, self.before, self.after)
        return np.where(first < 0, np.nan, values[first]), np.where(last < 0, np.nan, values[last])

    def line(self, values: Floats) -> Floats:
        first, last = self.ends(values)
        return first + self.share * (last - first)


@dataclass(frozen=True)
class Grid:
    shape: Shape
    values: Floats  # categories as codes; NaN for missing and unusable cells
    missing: Mask
    times: Floats
    groups: Hashes
    places: Ints  # in the whole table, once it is sorted by group and time
    _lines: dict[int, Floats] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, shape: Shape, cells: Floats, times: Floats, groups: Hashes, places: Ints) -> "Grid":
        values = np.where(np.isfinite(cells), cells, np.nan)
        return cls(shape, values, np.isnan(cells), times, groups, places)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints) -> "Grid":
        parts = (self.values, self.missing, self.times, self.groups, self.places)
        return Grid(self.shape, *(part[rows] for part in parts))  # type: ignore[arg-type]

    def select(self, columns: list[int]) -> "Grid":
        shape = replace(self.shape, levels=tuple(self.shape.levels[at] for at in columns))
        return replace(
            self, shape=shape, values=self.values[:, columns], missing=self.missing[:, columns]
        )

    def hiding(self, cells: Mask) -> "Grid":
        return replace(
            self, values=np.where(cells, np.nan, self.values), missing=self.missing | cells
        )

    def known(self, column: int) -> Ints:
        return np.flatnonzero(~np.isnan(self.values[:, column]))

    def anchors(self, column: int, rows: Ints, back: Ints | int = 1, on: Ints | int = 1) -> Anchors:
        """At least `back` rows before and `on` rows after, so a cell is never its own anchor."""
        known = self.known(column)
        known = known[~np.isnan(self.times[known])]
        padded = np.append(known, -1)
        before = padded[np.searchsorted(known, rows - back, side="right") - 1]
        after = padded[np.searchsorted(known, rows + on)]
        timed = ~np.isnan(self.times[rows])
        before = np.where(timed & (self.groups[before] == self.groups[rows]), before, -1)
        ahead = timed & (self.groups[after] == self.groups[rows]) & (not self.shape.forecast)
        after = np.where(ahead, after, -1)
        span = self.times[after] - self.times[before]
        spanned = (before >= 0) & (after >= 0) & (span > 0)
        passed = self.times[rows] - self.times[before]
        return Anchors(
            before, after, np.divide(passed, span, np.full(len(rows), 0.5), where=spanned)
        )

    def line(self, column: int) -> Floats:
        """Each cell as interpolation would have it without the cell itself."""
        if column not in self._lines:
            anchors = self.anchors(column, np.arange(len(self)))
            self._lines[column] = anchors.line(self.values[:, column])
        return self._lines[column]

    def distances(self, anchors: Anchors, rows: Ints) -> tuple[Floats, Floats]:
        """In rows, to the anchor before and the one after."""
        back, on = (
            np.where(end < 0, np.nan, np.abs(self.places[end] - self.places[rows]))
            for end in (anchors.before, anchors.after)
        )
        return back, on

    def kinds(self, column: int, rows: Ints) -> Ints:
        """Of these rows' missing values. A run at either end of a series counts as long."""
        if not self.shape.ordered:
            return np.full(len(rows), SHORT)
        back, on = self.distances(self.anchors(column, rows), rows)
        short = (back if self.shape.forecast else back + on - 1) <= SHORT_RUN
        return np.where(short, SHORT, np.where(self._in_outage[rows], OUTAGE, LONG))

    @cached_property
    def _in_outage(self) -> Mask:
        gone, known = self.missing.sum(axis=1) - 1, np.isfinite(self.values).sum(axis=1)
        return np.asarray(gone > np.maximum(known, 1))

    def luck(self, rows: Ints, *salt: int) -> Floats:
        """A uniform number for each row, the same however the table was cut into pieces."""
        return lottery(self.places[rows] + np.random.default_rng(salt).integers(2**62))


def cells_at(values: Floats, rows: Ints, columns: Sequence[int]) -> Floats:
    """Taking the rows first would copy the whole width of the table, for each of its columns."""
    return values[rows[:, None], np.array(columns, np.int64)]


def usable_times(times: Floats) -> Floats:
    """A row whose time is infinite, or too large to subtract from, has no neighbours."""
    return np.where(np.abs(times) <= LARGEST, times, np.nan)


def sampled_rows(rows: int, most: int, ordered: bool) -> Ints:
    if rows <= most:
        return np.arange(rows)
    if not ordered:
        return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    length = most // _STRETCHES
    starts = np.linspace(0, rows - length, _STRETCHES).astype(np.int64)
    return np.unique(starts[:, None] + np.arange(length))


def clusters_of(shape: Shape, times: Floats, groups: Hashes) -> Ints | None:
    """What intervals treat as independent: groups, else blocks of time. None for rows."""
    if not shape.ordered:
        return None
    labels = labels_of(groups)
    return labels if labels.max() + 1 >= _FEWEST_GROUPS else time_blocks(np.nan_to_num(times))
