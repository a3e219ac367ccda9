"""The columns that a relation can be about, each read as numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from tabwitness.dataset.roles.ids import has_id_word
from tabwitness.dataset.screening.view import Column, View, by_column
from tabwitness.levels import Level
from tabwitness.scan.plan import Clock, Watch
from tabwitness.scan.typed import TypedBatch, as_floats, finite
from tabwitness.stats.arrays import Floats, Ints, without_huge

# In fewer rows, a relation with an exception cannot be told from a coincidence.
FEWEST_ROWS = 20
# Relations are sought in this many rows, and only the promising ones are tried on the sample.
_SEARCHED_ROWS = 400
# Equations are fitted on at least this share of the rows: those with the fewest missing values.
_FULLEST_SHARE = 0.25
# A wider table is searched in its first and last columns, where totals stand.
_FIRST_COLUMNS, _LAST_COLUMNS = 70, 30
# Text with more values than there are months does not restate a date.
_MOST_LABELS = 12
# Fewer values than this may all end in a zero without having been rounded.
_FEWEST_ROUND = 10
_YEARS = 1700, 2100
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|%")


@dataclass(frozen=True)
class Operand:
    """Dates and times are read as seconds, and text as its place among `labels`."""

    index: int
    name: str
    kind: str  # number, year, date, datetime, time or text
    spelling: Literal["yyyymmdd", "hhmm"] | None = None  # of a date or time that is typed a number
    step: float = 0.0  # the power of ten that its numbers are rounded to
    labels: tuple[str, ...] = ()
    flagged: tuple[Watch, ...] = ()  # by an earlier check, so they are read as missing

    @property
    def is_number(self) -> bool:
        return self.kind in ("number", "year")

    @property
    def is_date(self) -> bool:
        return self.kind in ("date", "datetime")

    @property
    def words(self) -> list[str]:
        return [word.lower() for word in _WORD.findall(self.name)]

    def read(self, batch: TypedBatch, rows: Ints | None = None) -> Floats:
        cells = batch.columns[self.index]
        cells = cells if rows is None else cells.gather(rows)
        if self.labels:
            return as_floats(cells.cast(pl.Enum(self.labels), strict=False))
        values = as_floats(cells)
        for watch in self.flagged:
            values = np.where(watch.among(values), np.nan, values)
        if self.spelling == "yyyymmdd":
            return Clock((self.index,), "compact").combine([values])
        if self.spelling == "hhmm":
            return values // 100 * 3600 + values % 100 * 60
        return values


@dataclass(frozen=True)
class Operands:
    """The sample, as the searches see it."""

    sampled: dict[Operand, Floats]
    searched: dict[Operand, Floats]  # a few of its rows, evenly spread

    @classmethod
    def of(cls, view: View) -> "Operands":
        sampled = {}
        for operand in _operands(view):
            values = without_huge(operand.read(view.batch))
            if len(known := finite(values)) >= FEWEST_ROWS and known.min() < known.max():
                sampled[replace(operand, step=rounding_step(known))] = values
        spread = _spread(view.batch.rows)
        return cls(sampled, {operand: values[spread] for operand, values in sampled.items()})

    def fullest(self, chosen: Sequence[Operand]) -> Floats:
        """A row for each of `chosen`: its values in a few rows with the fewest missing values."""
        missing = sum(np.isnan(self.sampled[operand]).astype(np.int64) for operand in chosen)
        rows = np.flatnonzero(missing <= np.quantile(missing, _FULLEST_SHARE))
        if len(rows) < 2 * FEWEST_ROWS:
            rows = np.argsort(missing, kind="stable")[: 2 * FEWEST_ROWS]
        rows = rows[_spread(len(rows))]
        return np.array([self.sampled[operand][rows] for operand in chosen])


def _spread(rows: int) -> Ints:
    return np.linspace(0, rows - 1, min(rows, _SEARCHED_ROWS)).astype(np.int64)


def rounding_step(values: Floats) -> float:
    """The largest power of ten, up to 1,000, that all but a few of the values are multiples of.

    >>> rounding_step(np.array([1.25, 3.0, 0.1])), rounding_step(np.array([10.0, 30.0]))
    (0.01, 1.0)
    """
    values = values[values != 0]
    values = values[:: len(values) // _SEARCHED_ROWS + 1]
    for decimals in range(-3 if len(np.unique(values)) >= _FEWEST_ROUND else 0, 10):
        off = np.abs(values - values.round(decimals)) > 1e-12 * np.abs(values)
        if off.sum() <= len(values) // 100:
            return float(f"1e{-decimals}")
    return 0.0


def _operands(view: View) -> Iterator[Operand]:
    columns = [
        column
        for column in view.columns
        if column.is_temporal
        or (column.is_numeric and not has_id_word(column.name))
        or 1 < len(column.survey.levels or ()) <= _MOST_LABELS
    ]
    if len(columns) > _FIRST_COLUMNS + _LAST_COLUMNS:
        columns = columns[:_FIRST_COLUMNS] + columns[-_LAST_COLUMNS:]
    # An outlier that is only asked about stays in: a broken relation is the answer.
    flagged = by_column(
        suspect
        for suspect in view.suspects
        if suspect.level.reaches(Level.WARNING if suspect.check == "outlier" else Level.QUESTION)
        and not suspect.watch.texts
    )
    for column in columns:
        watches = tuple(suspect.watch for suspect in flagged.get(column.index, ()))
        operand = Operand(column.index, column.name, column.format.type, flagged=watches)
        if column.is_numeric:
            yield _number(operand, column)
        elif column.is_temporal:
            yield operand
        elif column.sampled.dtype == pl.String:
            yield replace(operand, kind="text", labels=tuple(sorted(column.levels)))


def _number(operand: Operand, column: Column) -> Operand:
    """Whole numbers may spell years, dates or times of day. Then a zero stands for none."""
    values = column.body.values[column.body.values != 0]
    if len(values) > 1 and column.body.whole_share == 1:
        low, high = values[len(values) // 100], values[-1 - len(values) // 100]
        dated = replace(operand, flagged=(*operand.flagged, Watch(0, 0)))
        if _YEARS[0] <= low and high <= _YEARS[1]:
            return replace(dated, kind="year")
        months, days = values // 100 % 100, values % 100
        in_calendar = np.mean((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31))
        if _YEARS[0] <= low // 10_000 and high // 10_000 <= _YEARS[1] and in_calendar > 0.95:
            return replace(dated, kind="date", spelling="yyyymmdd")
        if low > 0 and 1200 <= high <= 2400 and days.max() < 60 and len(np.unique(days)) > 10:
            return replace(operand, kind="time", spelling="hhmm")
    return replace(operand, kind="number")
