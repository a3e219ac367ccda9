"""The tables that `impute` writes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.auditing.evidence import ColumnEvidence, Evidence
from tabwitness.commands.imputing.reading import coded_or_blank
from tabwitness.commands.rows import Rows, rows_for
from tabwitness.errors import InputError
from tabwitness.phrasing import quoted
from tabwitness.preparation.imputing.applying import Fills
from tabwitness.preparation.imputing.grid import LONG, OUTAGE, SHORT
from tabwitness.preparation.imputing.layout import Column
from tabwitness.preparation.imputing.tournament import Filler
from tabwitness.preparation.series import for_column
from tabwitness.table.source import batch_rows, unique_names


@dataclass(frozen=True)
class Writer:
    evidence: Evidence
    columns: Sequence[Column]
    fillers: Sequence[Filler]
    fills: Fills

    def table(self, out: Path, draw: int, marked: Sequence[str]) -> Iterator[pl.DataFrame]:
        """`marked` are the columns that get an indicator."""
        evidence = self.evidence
        emptied = not any(one.screened.declared.not_applicable for one in evidence.columns)
        names = unique_names([*evidence.by_name, *(f"{name}_filled" for name in marked)])
        measures = (self.columns[one.column] for one in self.fillers)
        fractional = {
            one.name
            for one in measures
            if not one.whole and _stored_type(evidence.by_name[one.name]) == "integer"
        }
        for rows in rows_for(evidence, out, fractional=fractional, emptied=emptied):
            fills, where = self.fills.read(draw, rows.offset, len(rows)), {}
            for one in evidence.columns:
                if one.plan.missing:
                    rows = rows.with_values(one.name, pl.Series(coded_or_blank(rows, one)[0]), None)
            for at, filler in enumerate(self.fillers):
                column = self.columns[filler.column]
                filled = where[column.name] = pl.Series(~np.isnan(fills[:, at]))
                rows = _put(rows, column.name, filled, column.decode(fills[:, at]))
            marks = [where.get(name, pl.Series(np.zeros(len(rows), bool))) for name in marked]
            added = dict(zip(names[len(evidence.columns) :], marks, strict=True))
            yield pl.DataFrame(rows.written | added)

    def record(self) -> Iterator[pl.DataFrame]:
        """A row for each filled cell. Rows are counted from 1, without the header."""
        names = pl.Series([self.columns[one.column].name for one in self.fillers], dtype=pl.String)
        winners = [
            won.entrant.name if (won := one.champions.get(kind)) else None
            for one in self.fillers
            for kind in (SHORT, LONG, OUTAGE)
        ]
        methods, step = pl.Series(winners, dtype=pl.String), batch_rows(len(names))
        for start in range(0, self.evidence.rows, step):
            count = min(step, self.evidence.rows - start)
            rows, at = np.nonzero(~np.isnan(self.fills.read(0, start, count)))
            kind = self.fills.kinds(start, count)[rows, at]
            yield pl.DataFrame(
                {
                    "filled_row": rows + start + 1,
                    "filled_column": names.gather(at),
                    "filled_by": methods.gather((OUTAGE + 1) * at + kind),
                }
            )


def _stored_type(column: ColumnEvidence) -> str:
    native = column.screened.survey.tally.native
    return native.type if native else column.type


def _put(rows: Rows, name: str, where: pl.Series, values: pl.Series) -> Rows:
    old = rows.written[name]
    values = for_column(values, old)
    if values.dtype == pl.Boolean and old.dtype == pl.String:  # in the file's own spelling
        typed = rows.typed[name]
        words = {truth: old.filter(typed == truth).first() or str(truth) for truth in (False, True)}
        values = values.replace_strict(words, default=None, return_dtype=pl.String)
    # A column with no type of its own, or a closed list of levels, may not hold the fills.
    if old.dtype in (pl.Null, pl.Enum):
        wider = old.cast(values.dtype)
        rows = Rows(rows.offset, rows.written | {name: wider}, rows.typed, rows.cells, rows.strays)
    elif not _holds(old, values):
        raise InputError(
            f"{quoted(name)} holds {old.dtype.base_type()} values, and the training table's would "
            "not fit among them. Give the column one type in both tables."
        )
    return rows.with_values(name, where, values)


def _holds(old: pl.Series, values: pl.Series) -> bool:
    if old.dtype.is_nested() or old.dtype.is_temporal() or old.dtype == pl.Binary:
        return values.dtype == old.dtype.base_type()
    if old.dtype == pl.Boolean:
        return values.dtype == pl.Boolean or {*values.drop_nulls().unique()} <= {0, 1}
    return values.cast(old.dtype, strict=False).null_count() == values.null_count()
