"""The tables that `impute` writes, and what it says about the cells that it read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.auditing.evidence import ColumnEvidence, Evidence
from tabwitness.commands.imputing.reading import coded_or_blank
from tabwitness.commands.rows import Rows, rows_for
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing
from tabwitness.preparation.imputing.applying import Fills
from tabwitness.preparation.imputing.grid import LONG, OUTAGE, SHORT
from tabwitness.preparation.imputing.layout import Column
from tabwitness.preparation.imputing.tournament import Filler
from tabwitness.screening.planning import dismissal_of
from tabwitness.table.source import batch_rows, unique_names
from tabwitness.table.writing import extension_of

_DOUBTS = {
    "missing-code": "may be a missing-value code",
    "impossible-value": "cannot be right",
    "mixed-units": "may be in other units",
    "capped": "may be a cap",
    "outlier": "lies far from the rest",
    "spelling-variants": "may be another spelling",
}


def sibling(out: Path, part: str) -> Path:
    cut = len(out.name) - len(extension_of(out))
    return out.with_name(f"{out.name[:cut]}.{part}{out.name[cut:]}")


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
    if values.dtype == pl.Boolean and old.dtype == pl.String:  # in the file's own spelling
        typed = rows.typed[name]
        words = {truth: old.filter(typed == truth).first() or str(truth) for truth in (False, True)}
        values = values.replace_strict(words, default=None, return_dtype=pl.String)
    # A column with no type of its own, or a closed list of levels, may not hold the fills.
    if old.dtype in (pl.Null, pl.Enum):
        wider = old.cast(values.dtype)
        rows = Rows(rows.offset, rows.written | {name: wider}, rows.typed, rows.cells, rows.strays)
    return rows.with_values(name, where, values)


def code_notices(evidence: Evidence) -> list[str]:
    coded, kept = defaultdict(list), []
    for column, suspect, hits in evidence.accused("missing-code"):
        told = column.screened.declared.not_applicable or []
        if str(suspect.value) in told:
            kept.append(f"{suspect.shown} in {column.name}")
        elif suspect.watch in column.plan.missing:
            coded[suspect.shown].append((column.name, hits.count))
    notices = [
        f"{code or 'A code'} was treated as missing, in "
        f"{counted(sum(count for _, count in found), 'cell')} of "
        f"{listing((name for name, _ in found), 3)}."
        for code, found in coded.items()
    ]
    return notices + [f"Not applicable, and so left as it is: {listing(kept)}."] * bool(kept)


def value_warnings(evidence: Evidence) -> list[str]:
    """The audit's doubts about values, which were learnt from as they stand."""
    warnings = []
    for check, doubt in _DOUBTS.items():
        found = [
            f"{suspect.shown or counted(hits.count, 'cell')} in {column.name}"
            for column, suspect, hits in evidence.accused(check)
            if suspect.level.reaches(Level.WARNING)
            and suspect.watch not in column.plan.missing
            and not dismissal_of(evidence.passport, check, [column.name], suspect.value)
        ]
        if found:
            warnings.append(
                f"{evidence.name} has what {doubt}, and it was kept: {listing(found)}. "
                "See: tabwitness audit"
            )
    return warnings
