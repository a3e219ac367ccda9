"""The tables that `impute` writes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.rows import Rows, cell_change, rows_for
from tabwitness.errors import InputError
from tabwitness.imputation.applying import Fills
from tabwitness.imputation.grid import LONG, OUTAGE, SHORT
from tabwitness.imputation.layout import Column
from tabwitness.imputation.reading import coded_or_blank
from tabwitness.imputation.search import Filler
from tabwitness.io.source import batch_rows, unique_names
from tabwitness.io.stored import is_stored
from tabwitness.phrasing import quoted
from tabwitness.results.changes import ChangeLog
from tabwitness.stats.arrays import Mask


@dataclass(frozen=True)
class Writer:
    dataset: Dataset
    columns: Sequence[Column]
    fillers: Sequence[Filler]
    fills: Fills
    log: ChangeLog

    def table(self, out: Path | None, draw: int, marked: Sequence[str]) -> Iterator[pl.DataFrame]:
        """`marked` are the columns that get an indicator."""
        dataset = self.dataset
        emptied = not any(column.screened.declared.not_applicable for column in dataset.columns)
        names = unique_names([*dataset.by_name, *(f"{name}_filled" for name in marked)])
        measures = (self.columns[filler.column] for filler in self.fillers)
        fractional = {
            column.name
            for column in measures
            if not column.whole and _stored_type(dataset.by_name[column.name]) == "integer"
        }
        filling = [self.columns[filler.column] for filler in self.fillers]
        levels = {column.name: list(map(str, column.levels)) for column in filling}
        for rows in rows_for(dataset, out, fractional=fractional, levels=levels, emptied=emptied):
            fills, where = self.fills.read(draw, rows.offset, len(rows)), {}
            for coded in dataset.columns:
                if coded.plan.missing:
                    spared = coded_or_blank(rows, coded)[1]
                    rows = rows.without_codes(coded.name, coded.plan.missing, spared)
            for at, column in enumerate(filling):
                filled = where[column.name] = ~np.isnan(fills[:, at])
                rows = _put(rows, column.name, filled, column.decode(fills[:, at]))
            if not draw:  # the other draws differ in the same cells
                self.log.add(rows.changes())
            marks = [where.get(name, np.zeros(len(rows), bool)) for name in marked]
            added = dict(zip(names[len(dataset.columns) :], marks, strict=True))
            yield pl.DataFrame(rows.written | added)

    def record(self) -> Iterator[pl.DataFrame]:
        """A row for each filled cell. Rows are counted from 1, without the header."""
        names = pl.Series(
            [self.columns[filler.column].name for filler in self.fillers], dtype=pl.String
        )
        winners = [
            won.candidate.name if (won := filler.chosen_methods.get(kind)) else None
            for filler in self.fillers
            for kind in (SHORT, LONG, OUTAGE)
        ]
        methods, step = pl.Series(winners, dtype=pl.String), batch_rows(len(names))
        for start in range(0, self.dataset.rows, step):
            count = min(step, self.dataset.rows - start)
            rows, at = np.nonzero(~np.isnan(self.fills.read(0, start, count)))
            kind = self.fills.kinds(start, count)[rows, at]
            yield pl.DataFrame(
                {
                    "filled_row": rows + start + 1,
                    "filled_column": names.gather(at),
                    "filled_by": methods.gather((OUTAGE + 1) * at + kind),
                }
            )


def _stored_type(column: DatasetColumn) -> str:
    native = column.screened.survey.tally.native
    return native.type if native else column.type


def _put(rows: Rows, name: str, where: Mask, values: pl.Series) -> Rows:
    old = rows.written[name]
    if old.dtype == pl.Null:  # it has no type of its own
        rows = replace(rows, written=rows.written | {name: old.cast(values.dtype)})
    elif not _holds(old, values):
        raise InputError(
            f"{quoted(name)} holds {old.dtype.base_type()} values, and the training table's would "
            "not fit among them. Give the column one type in both tables."
        )
    return rows.with_values(cell_change("impute", name, "filled", "asked"), where, values)


def _holds(old: pl.Series, values: pl.Series) -> bool:
    if is_stored(old.dtype) or old.dtype in (pl.Categorical, pl.Enum):
        return True
    if old.dtype == pl.Duration:
        return values.dtype.is_numeric()
    if old.dtype.is_nested() or old.dtype.is_temporal() or old.dtype == pl.Binary:
        return values.dtype == old.dtype.base_type()
    if old.dtype == pl.Boolean:
        return values.dtype == pl.Boolean or {*values.drop_nulls().unique()} <= {0, 1}
    return values.cast(old.dtype, strict=False).null_count() == values.null_count()
