"""A source's rows on their way into a derived table, with an account of every changed cell."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.repairs import Cells, Empty
from tabwitness.io.conversion import FRAME, Conversion
from tabwitness.io.source import RawBatch
from tabwitness.io.stored import as_text, is_stored
from tabwitness.io.types.cells import convert_cells
from tabwitness.io.types.placeholders import NULL_WORDS
from tabwitness.io.writing import extension_of
from tabwitness.options import PathLike
from tabwitness.phrasing import quoted
from tabwitness.results.changes import EXAMPLE_ROWS, FORMAT, Changed, ChangeLog
from tabwitness.scan.column_count import without_codes
from tabwitness.scan.plan import Watch
from tabwitness.scan.spread import Spread
from tabwitness.scan.typed import TypedBatch
from tabwitness.stats.arrays import Ints, Mask

# With a smaller share of the columns to type, doing it again costs less than holding them all.
_WORTH_KEEPING = 0.25


@dataclass(frozen=True)
class Rows:
    """One batch. Columns are by name and in file order. Only `written` always has them all."""

    offset: int
    typed: dict[str, pl.Series]  # for computing, with codes still in
    cells: dict[str, pl.Series]  # for computing, with proven and declared codes as missing values
    strays: dict[str, pl.Series]  # the text of cells that do not fit their column's type
    written: dict[str, pl.Series] = field(default_factory=dict)  # to be saved; codes are still in
    conversions: Mapping[str, Conversion] = field(default_factory=dict)
    changed: Mapping[Changed, Mask] = field(default_factory=dict)  # written cells that differ
    batch: TypedBatch | None = None  # as it was read, if every column was typed

    def __len__(self) -> int:
        return len(next(iter((self.written or self.typed).values())))

    @property
    def numbers(self) -> Ints:
        """Each row's place in the table, counted from 0."""
        return np.arange(self.offset, self.offset + len(self))

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(self.written)

    def with_values(self, change: Changed, where: Mask, values: pl.Series | None) -> "Rows":
        """Put `values`, or nulls, where `where` is true. A cell counts under its last change."""
        (name,) = change.columns
        changed = {
            earlier: cells & ~where if earlier.columns == change.columns else cells
            for earlier, cells in self.changed.items()
        }
        changed[change] = where | changed.get(change, False)
        if not where.any():
            return replace(self, changed=changed)
        column = self.conversions[name].with_values(self.written[name], pl.Series(where), values)
        return replace(self, written=self.written | {name: column}, changed=changed)

    def without_codes(
        self, name: str, codes: Iterable[Watch], spared: Mask | None = None
    ) -> "Rows":
        cells = Cells(self.typed[name], self.strays.get(name), np.empty(0))
        where = np.any([np.zeros(len(self), bool), *(Empty(code)(cells)[0] for code in codes)], 0)
        change = cell_change("missing-code", name, "missing-value codes set to missing", "proven")
        return self.with_values(change, where if spared is None else where & ~spared, None)

    def changes(self, kept: Mask | None = None, dropped: Collection[str] = ()) -> list[Changed]:
        """Of the rows and columns that are written."""
        counted = []
        for change, cells in self.changed.items():
            rows = np.flatnonzero(cells if kept is None else cells & kept)
            if change.columns[0] not in dropped:
                examples = tuple((rows[:EXAMPLE_ROWS] + self.offset + 1).tolist())
                counted.append(replace(change, count=len(rows), rows=examples))
        return counted


def cell_change(check: str, column: str, action: str, basis: str) -> Changed:
    return Changed(check, (column,), action, basis, 0, "cell")


def log_for(dataset: Dataset, out: PathLike | None) -> ChangeLog:
    """A new log, with the changes to the table's names and columns that reading it made."""
    source, log = dataset.source, ChangeLog()
    if out is None and source.dialect.format == FRAME:  # which keeps its labels
        return log
    for column in dataset.columns if source.labels else ():
        label = source.labels[column.screened.index]
        if label != column.name:
            action = f"renamed from {quoted(label)}" if label else "given a name, since it had none"
            log.add([Changed(FORMAT, (column.name,), action, FORMAT, 1, "name")])
    if source.has_unread_index:
        action = "dropped (an unnamed index; name it to keep it)"
        log.add([Changed(FORMAT, ("index",), action, FORMAT, 1, "column")])
    for name in source.left_out:
        log.add([Changed(FORMAT, (name,), "dropped (row numbers)", FORMAT, 1, "column")])
    return log


def typed_rows(dataset: Dataset) -> Spread[Rows]:
    """Every row, in batches, for computing only."""
    return dataset.batches.map(partial(_typed, dataset, dataset.columns))


def rows_for(
    dataset: Dataset,
    out: Path | None,
    *,
    fractional: Collection[str] = (),
    levels: Mapping[str, Collection[str]] | None = None,
    textual: Collection[str] = (),
    emptied: bool = False,
    computed: Collection[str] | None = None,
) -> Spread[Rows]:
    """Every row, in batches, ready for a file like `out` or, with none, for a frame.

    In a typed format, text with stray words stays text, since its type cannot hold them, unless
    they are all codes and the caller has them `emptied`. `fractional` names whole-number columns
    that are to receive fractions, and `levels` the words that columns of categories may receive.
    Those in `textual` are to receive text that their type would lose. A caller that reads
    the values of only some columns names them as `computed`, and the others may stay untyped.
    """
    conversions = {
        column.name: conversion_of(dataset, column, extension_for(dataset, out), emptied)
        for column in dataset.columns
    }
    conversions |= {name: replace(conversions[name], has_words=True) for name in textual}
    to_type = [
        column
        for column in dataset.columns
        if computed is None or column.name in computed or conversions[column.name].needs_values
    ]
    write = partial(_written, dataset, conversions, fractional, levels or {}, textual, to_type)
    return dataset.batches.map_in_parallel(write) if to_type else dataset.batches.map(write)


def extension_for(dataset: Dataset, out: Path | None) -> str:
    """In memory, a file's text gets the types that it would get in Parquet."""
    if out is not None:
        return extension_of(out)
    return FRAME if dataset.source.dialect.format == FRAME else ".parquet"


def logged(batches: Spread[Rows], log: ChangeLog) -> Spread[Rows]:
    """For one use, by the end of which `log` has their changes."""
    return batches.map(lambda rows: (rows, rows.changes())).noting(log.add)


def with_added(
    dataset: Dataset, out: Path | None, added: Mapping[str, pl.Series], log: ChangeLog
) -> Iterator[pl.DataFrame]:
    """Every row, followed by its cells of the `added` columns."""
    for rows in logged(rows_for(dataset, out, computed=()), log):
        new = {name: cells.slice(rows.offset, len(rows)) for name, cells in added.items()}
        yield pl.DataFrame(rows.written | new)


def conversion_of(
    dataset: Dataset, column: DatasetColumn, extension: str, emptied: bool = False
) -> Conversion:
    tally = column.screened.survey.tally
    coded = any(word.lower() not in NULL_WORDS for word in tally.placeholders)
    arrow = dataset.source.arrow and dataset.source.arrow.columns.get(column.screened.index)
    return Conversion(
        column.screened.format,
        tally,
        extension,
        dataset.source.is_text(column.screened.index),
        has_words=bool(
            column.count.strays.count or _not_applicable_nulls(column) or (coded and not emptied)
        ),
        has_infinities=bool(column.count.infinite.count),
        has_offset=bool(arrow and arrow.has_offset),
        has_arrow_type=bool(arrow and is_stored(arrow.dtype) and not dataset.source.parts),
    )


def _typed(dataset: Dataset, columns: Sequence[DatasetColumn], raw: RawBatch) -> Rows:
    is_whole = len(columns) == len(dataset.columns)
    batch = dataset.typed(raw) if is_whole or raw.offset in dataset.kept_typed else None
    typed, cells, strays = {}, {}, {}
    for column in columns:
        index = column.screened.index
        if batch:
            values, words = batch.columns[index], batch.strays.get(index)
        else:
            values, words, _ = convert_cells(raw.frame.to_series(index), column.screened.format)
        typed[column.name], cells[column.name] = values, without_codes(values, column.plan.missing)
        if meant := _not_applicable_nulls(column):
            text = as_text(raw.frame.to_series(index)).str.strip_chars()
            text = text.set(~text.is_in(meant).fill_null(False), None)
            words = text if words is None else text.fill_null(words)
        if words is not None:
            strays[column.name] = words
    return Rows(raw.offset, typed, cells, strays, batch=batch)


def _written(
    dataset: Dataset,
    conversions: Mapping[str, Conversion],
    fractional: Collection[str],
    levels: Mapping[str, Collection[str]],
    textual: Collection[str],
    to_type: Sequence[DatasetColumn],
    raw: RawBatch,
) -> Rows:
    if len(to_type) < _WORTH_KEEPING * len(dataset.columns):
        dataset.kept_typed.clear()
    rows, written, changed = _typed(dataset, to_type, raw), {}, {}
    dataset.kept_typed.pop(raw.offset, None)
    altered: dict[int, list[tuple[str, pl.Series]]] = {}
    for (index, action), cells in raw.altered.items():
        altered.setdefault(index, []).append((action, cells))
    for column in dataset.columns:
        name, index = column.name, column.screened.index
        cells = raw.frame.to_series(index)
        cells, changes = conversions[name].convert(
            cells, rows.typed.get(name, cells), rows.strays.get(name)
        )
        whole = cells.dtype.is_integer() or getattr(cells.dtype, "scale", None) == 0
        if name in fractional and whole:
            cells = cells.cast(pl.Float64)
        if name in levels and isinstance(cells.dtype, pl.Enum):
            cells = cells.cast(pl.Enum([*dict.fromkeys([*cells.dtype.categories, *levels[name]])]))
        if name in textual and cells.dtype.is_numeric():
            changes.append(("stored as text", cells.is_not_null()))
            cells = cells.cast(pl.String)
        written[name], taken = cells, np.zeros(len(cells), bool)
        for action, where in [*changes, *altered.get(index, ())]:
            own = where.fill_null(False).to_numpy() & ~taken
            changed[cell_change(FORMAT, name, action, FORMAT)], taken = own, taken | own
    return replace(rows, written=written, conversions=conversions, changed=changed)


def _not_applicable_nulls(column: DatasetColumn) -> list[str]:
    """Words such as NA that would read as plain missing values, but are declared not applicable."""
    if column.type == "string" or column.screened.survey.tally.native:
        return []
    return [
        word for word in column.screened.declared.not_applicable or [] if word.lower() in NULL_WORDS
    ]
