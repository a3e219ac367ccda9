"""A source's rows on their way into a derived table, with no value changed or lost."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.auditing.evidence import ColumnEvidence, Evidence
from tabwitness.scan.spread import Spread
from tabwitness.scan.survey import type_batch
from tabwitness.stats.arrays import Ints
from tabwitness.table.formats import NUMERIC
from tabwitness.table.numbers import plain_spelling
from tabwitness.table.placeholders import GAP_WORDS
from tabwitness.table.source import RawBatch
from tabwitness.table.writing import SEPARATORS, extension_of

_ISO = {"date": "%Y-%m-%d", "datetime": "%Y-%m-%dT%H:%M:%S%.f", "time": "%H:%M:%S%.f"}


@dataclass(frozen=True)
class Rows:
    """One batch. Each mapping has every column by name, in file order."""

    offset: int
    written: dict[str, pl.Series]  # as they should be saved; codes are still in
    typed: dict[str, pl.Series]  # for computing, with codes still in
    cells: dict[str, pl.Series]  # for computing, with proven and declared codes as gaps
    strays: dict[str, pl.Series]  # the text of cells that do not fit their column's type

    def __len__(self) -> int:
        return len(next(iter(self.written.values())))

    @property
    def numbers(self) -> Ints:
        """Each row's place in the table, counted from 0."""
        return np.arange(self.offset, self.offset + len(self))

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(self.written)

    def with_values(self, name: str, where: pl.Series, values: pl.Series | None) -> "Rows":
        """Put `values`, or gaps, where `where` is true. All other cells stay as they were."""
        old = self.written[name]
        new = old.clear(len(old)) if values is None else values.cast(old.dtype)
        written = self.written | {name: new.zip_with(where, old)}
        return Rows(self.offset, written, self.typed, self.cells, self.strays)


def rows_for(
    evidence: Evidence, out: Path, *, fractional: Collection[str] = (), emptied: bool = False
) -> Spread[Rows]:
    """Every row, in batches, ready for a file like `out`.

    Text keeps its digits, in the standard spelling: a decimal point and ISO dates. In a typed
    format, a column with stray words is written as text, since its type cannot hold them, unless
    they are all codes and the caller has them `emptied`. `fractional` names whole-number columns
    that are to receive fractions.
    """
    convert = partial(_rows_of, evidence, extension_of(out), fractional, emptied)
    return evidence.batches.map(convert)


def _rows_of(
    evidence: Evidence, extension: str, fractional: Collection[str], emptied: bool, raw: RawBatch
) -> Rows:
    as_text = extension in SEPARATORS
    batch = type_batch(raw, evidence.reading)
    written, strays = {}, {}
    for column in evidence.columns:
        index = column.screened.index
        source, values = raw.frame.to_series(index), batch.columns[index]
        words = _with_meant_gaps(column, source, batch.strays.get(index))
        if words is not None:
            strays[column.name] = words
        if column.screened.survey.tally.native:
            values = source.fill_nan(None) if as_text and source.dtype.is_float() else source
        elif column.type != "string" and _needs_text(column, extension, emptied):
            values = _as_text(column, source.cast(pl.String), values, words)
        elif source.dtype == pl.Decimal:
            values = source
        elif column.screened.format.zone:
            values = values.dt.replace_time_zone("UTC")
        if column.name in fractional and values.dtype.is_numeric():
            values = values.cast(pl.Float64)
        written[column.name] = values
    typed = evidence.named(batch.columns, with_codes=True)
    return Rows(raw.offset, written, typed, evidence.named(batch.columns), strays)


def with_added(
    evidence: Evidence, out: Path, added: Mapping[str, pl.Series]
) -> Iterator[pl.DataFrame]:
    """Every row, followed by its cells of the `added` columns."""
    start = 0
    for rows in rows_for(evidence, out):
        new = {name: cells.slice(start, len(rows)) for name, cells in added.items()}
        start += len(rows)
        yield pl.DataFrame(rows.written | new)


def _meant_gaps(column: ColumnEvidence) -> list[str]:
    """Words such as NA that would read as plain gaps, but are declared not applicable."""
    if column.type == "string" or column.screened.survey.tally.native:
        return []
    return [
        word for word in column.screened.declared.not_applicable or [] if word.lower() in GAP_WORDS
    ]


def _with_meant_gaps(
    column: ColumnEvidence, source: pl.Series, strays: pl.Series | None
) -> pl.Series | None:
    if not (words := _meant_gaps(column)):
        return strays
    text = source.cast(pl.String).str.strip_chars()
    meant = text.set(~text.is_in(words).fill_null(False), None)
    return meant if strays is None else meant.fill_null(strays)


def is_guessed(column: ColumnEvidence) -> bool:
    """Whether reading it took a guess that writing must not make permanent."""
    format = column.screened.format
    return bool(format.doubt) or ("%y" in (format.layout or "") and not format.year_first)


def _needs_text(column: ColumnEvidence, extension: str, emptied: bool) -> bool:
    """Whether the format's own type would lose something that the text shows."""
    tally = column.screened.survey.tally
    coded = any(word.lower() not in GAP_WORDS for word in tally.placeholders)
    signs = tally.numbers.symbols
    signed_unevenly = len(signs) > 1 or 0 < signs.total() < tally.numbers.count
    special = column.count.infinite.count or column.screened.format.zone
    if extension in SEPARATORS or (special and extension != ".parquet") or is_guessed(column):
        return True
    return (
        bool(column.count.strays.count or _meant_gaps(column))
        or signed_unevenly
        or (coded and not emptied)
    )


def _as_text(
    column: ColumnEvidence, source: pl.Series, values: pl.Series, strays: pl.Series | None
) -> pl.Series:
    format = column.screened.format
    if is_guessed(column):
        text = source
    elif column.type in NUMERIC:
        text = plain_spelling(source, format.decimal, column.screened.survey.tally.numbers)
    elif column.type in _ISO and not format.zone and not _is_iso(column):
        text = values.dt.to_string(_ISO[column.type])
    elif format.zone and not _is_iso(column):
        text = values.dt.to_string(_ISO["datetime"] + "Z")
    else:
        text = source
    text = text.set(values.is_null(), None)
    return text if strays is None else text.fill_null(strays)


def _is_iso(column: ColumnEvidence) -> bool:
    """Any other order of day and month could be misread in a part of the table."""
    dates = column.screened.survey.tally.dates
    layouts = dates.times if column.type == "time" else dates.dates
    return all(layout.startswith(("%Y-%m", "%H:")) for layout in layouts)
