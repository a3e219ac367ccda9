"""The first pass: what each column's cells look like, its edges and levels, and a sample."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tabwitness.io.merging import merged
from tabwitness.io.source import RawBatch, SetAside
from tabwitness.io.stored import is_stored, text_of
from tabwitness.io.types.cells import (
    MAX_LEVELS,
    Cells,
    Converted,
    cells_of,
    convert_cells,
    counts_frame,
)
from tabwitness.io.types.formats import (
    NUMERIC,
    TEMPORAL,
    ColumnFormat,
    Known,
    Tally,
    decide_formats,
)
from tabwitness.scan.sample import Sample
from tabwitness.scan.typed import TypedBatch, as_floats, finite
from tabwitness.stats.sketches import Tails

SHOWN_ROWS = 5

Each = Callable[[Callable[[int], Any], Iterable[int]], Iterable[Any]]  # such as `map`


@dataclass(frozen=True)
class Reading:
    """How cells become values. Without `formats`, a batch decides them from its own cells."""

    known: Sequence[Known]
    separator: str | None
    formats: Sequence[ColumnFormat] | None = None

    def decide(self, tallies: Sequence[Tally]) -> list[ColumnFormat]:
        return decide_formats(tallies, self.known, self.separator)


@dataclass(frozen=True)
class ColumnSurvey:
    tally: Tally
    filled: int  # cells that are neither blank nor ordinary missing values
    tails: Tails | None  # of numbers, dates and times
    levels: Counter[str] | None  # of text, unless there are too many

    def merge(self, other: "ColumnSurvey") -> "ColumnSurvey":
        levels = None
        if self.levels is not None and other.levels is not None:
            levels = self.levels + other.levels
            levels = levels if len(levels) <= MAX_LEVELS else None
        tails = self.tails.merge(other.tails) if self.tails and other.tails else None
        return merged(self, other, tails=tails, levels=levels)


@dataclass(frozen=True)
class Survey:
    rows: int
    formats: Sequence[ColumnFormat]
    columns: list[ColumnSurvey]
    sample: Sample
    aside: SetAside
    first_rows: dict[int, tuple[str | None, ...]]  # as the source holds them

    def merge(self, other: "Survey") -> "Survey":
        columns = [a.merge(b) for a, b in zip(self.columns, other.columns, strict=True)]
        first_rows = self.first_rows | other.first_rows
        return merged(self, other, formats=self.formats, columns=columns, first_rows=first_rows)


def summarize(raw: RawBatch, reading: Reading, each: Each = map) -> tuple[Survey, TypedBatch]:
    """The batch's survey, and the typed batch, which the second pass may reuse.

    `each` maps over the columns.
    """

    def look_at(at: int) -> tuple[Cells, Tally]:
        cells = cells_of(raw.frame.to_series(at).rechunk(), reading.known[at].codes)
        return cells, cells.tally()

    def survey_column(at: int) -> tuple[ColumnSurvey, Converted]:
        cells, tally = seen[at] if seen else look_at(at)
        converted = cells.convert(formats[at])
        return _column_survey(tally, converted, formats[at]), converted

    # With the formats known, each column is finished while it is still in the processor's cache.
    positions = range(raw.frame.width)
    seen = [] if reading.formats else list(each(look_at, positions))
    formats = reading.formats or reading.decide([tally for _, tally in seen])
    surveyed = list(each(survey_column, positions))
    columns = [column for column, _ in surveyed]
    typed = _typed(raw, [converted for _, converted in surveyed])
    head = _first_rows(raw.frame.head(SHOWN_ROWS - raw.offset)) if raw.offset < SHOWN_ROWS else []
    first_rows = dict(enumerate(head, raw.offset))
    sample = Sample.by_lottery(typed.numbers, typed.columns)
    return Survey(typed.rows, formats, columns, sample, raw.aside, first_rows), typed


def _column_survey(tally: Tally, converted: Converted, format: ColumnFormat) -> ColumnSurvey:
    values, strays, counts = converted
    tails = levels = None
    if format.type in NUMERIC + TEMPORAL:
        tails = Tails.of(finite(as_floats(values)))
    elif format.type in ("string", "boolean"):
        counts = counts_frame(values.cast(pl.String)) if counts is None else counts
        if counts.height <= MAX_LEVELS:
            levels = Counter(dict(zip(*(column.to_list() for column in counts), strict=True)))
    filled = values.count() + (0 if strays is None else strays.count())
    return ColumnSurvey(tally, filled, tails, levels)


def _first_rows(frame: pl.DataFrame) -> list[tuple[str | None, ...]]:
    columns = (
        text_of(column) if is_stored(column.dtype) else column for column in frame.iter_columns()
    )
    texts = (
        [None if cell is None else str(cell) for cell in column.to_list()] for column in columns
    )
    return list(zip(*texts, strict=True))


def type_batch(raw: RawBatch, reading: Reading) -> TypedBatch:
    """The formats must have been decided."""
    pairs = zip(raw.frame.iter_columns(), reading.formats or (), strict=True)
    typed = _typed(raw, [convert_cells(column, format) for column, format in pairs])
    return replace(typed, written=raw.frame.get_columns())


def _typed(raw: RawBatch, converted: list[Converted]) -> TypedBatch:
    strays = {at: cells.strays for at, cells in enumerate(converted) if cells.strays is not None}
    return TypedBatch(raw.offset, [cells.values for cells in converted], strays, raw.done)
