"""What the second pass is to count."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np
import polars as pl

from tabwitness.scan.hashing import fold, hash_rows
from tabwitness.scan.typed import TypedBatch, as_floats
from tabwitness.stats.arrays import Floats, Hashes, Mask, without_huge


@dataclass(frozen=True)
class Watch:
    """Cells to count exactly: values from `low` to `high`, or any of `texts`."""

    low: float = np.inf
    high: float = -np.inf
    texts: frozenset[str] = frozenset()
    exact_spelling: bool = False  # do not ignore the spaces around a text
    inverted: bool = False  # any text but `texts`
    allowed: frozenset[float] | None = None  # any number but these
    excluding: tuple["Watch", ...] = ()

    def among(self, values: Floats) -> Mask:
        if self.allowed is not None:
            return ~np.isin(values, list(self.allowed)) & ~np.isnan(values)
        matched = (values >= self.low) & (values <= self.high)
        for other in self.excluding:
            matched &= ~other.among(values)
        return matched

    def among_cells(self, column: pl.Series) -> Mask:
        return (
            self.among_text(column) if column.dtype == pl.String else self.among(as_floats(column))
        )

    def among_text(self, text: pl.Series) -> Mask:
        text = text if self.exact_spelling else text.str.strip_chars()
        return (text.is_in(list(self.texts)) != self.inverted).fill_null(False).to_numpy()


@dataclass(frozen=True)
class ColumnPlan:
    index: int
    missing: tuple[Watch, ...] = ()  # codes that every statistic leaves out
    watches: tuple[Watch, ...] = ()
    bins: tuple[float, float, int] | None = None  # the histogram's start, bin width and bins
    fold: bool = False  # its text can differ in case, spacing or Unicode form alone


@dataclass(frozen=True)
class Clock:
    """The columns that give each row's time."""

    columns: tuple[int, ...]
    kind: Literal[
        "stamp", "date+time", "date+hour", "parts", "compact", "epoch", "epoch-ms", "time", "number"
    ]
    series: int | None = None  # the column that tells parallel series apart

    def read(self, columns: Sequence[pl.Series]) -> Floats:
        return self.combine([as_floats(columns[index]) for index in self.columns])

    def combine(self, parts: list[Floats]) -> Floats:
        """Seconds since 1970, or the plain number for that kind; NaN where there is no time."""
        if self.kind == "compact":
            parts = [parts[0] // 10000, parts[0] // 100 % 100, parts[0] % 100]
        if self.kind in ("parts", "compact"):
            return _from_parts(*parts)
        if self.kind == "epoch-ms":
            return parts[0] / 1000
        if self.kind == "date+hour":
            return parts[0] + 3600 * parts[1]
        return parts[0] + parts[1] if self.kind == "date+time" else without_huge(parts[0])


def _from_parts(year: Floats, month: Floats, *rest: Floats) -> Floats:
    valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype("datetime64[M]")
    seconds = np.where(valid, months.astype("datetime64[s]").astype(np.float64), np.nan)
    if rest:
        seconds += (rest[0] - 1) * 86400
    for part, size in zip(rest[1:], (3600, 60, 1), strict=False):
        seconds += part * size
    return seconds


@dataclass(frozen=True)
class Grouping:
    """What tells one entity from another: whole columns, or a part of one column's text."""

    columns: tuple[int, ...]
    pattern: str | None = None  # its first group is the part
    folded: bool = False  # its names are spelt in several ways

    def values(self, columns: Sequence[pl.Series]) -> list[pl.Series]:
        own = [columns[index] for index in self.columns]
        own = [
            fold(column) if self.folded and column.dtype == pl.String else column for column in own
        ]
        return [own[0].str.extract(self.pattern)] if self.pattern else own

    def hashes(self, columns: Sequence[pl.Series]) -> Hashes:
        """MISSING_HASH where a row names no entity."""
        return hash_rows(self.values(columns))


class Probe(Protocol):
    """Work that a check has the second pass do on every row.

    It may run in another process, so it holds plain data and changes nothing.
    """

    def summarize(self, batch: TypedBatch) -> Any:
        """Something of bounded size with a `merge`. The batch's proven codes are null."""


@dataclass(frozen=True)
class Plan:
    rows: int
    columns: tuple[ColumnPlan, ...]
    clock: Clock | None = None
    span: tuple[float, float] | None = None  # of the time column, for charts
    keys: tuple[tuple[int, ...], ...] = field(default=())  # declared never to repeat
    entity: Grouping | None = None
    ids: tuple[int, ...] = ()  # columns that number the rows
    draw_by: Literal["row", "entity", "content"] = "row"  # what the models' sample keeps whole
    boosts: tuple[tuple[int, Watch, float], ...] = ()  # rare classes, drawn this much more often
    exhibits: tuple[tuple[int, Watch], ...] = ()  # cells whose whole rows are wanted
    probes: tuple[Probe, ...] = ()
    brief: bool = False  # no distinct values are counted, since only a passport is to be recorded
