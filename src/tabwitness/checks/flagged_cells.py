"""Every cell that the findings flag, with its suggested value."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from tabwitness.checks.catalog import BY_NAME
from tabwitness.checks.context import AuditContext
from tabwitness.checks.sequence import places_of
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.repairs import Cells, Change, Empty, Recalibrate
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.io.source import RawBatch
from tabwitness.io.stored import as_text
from tabwitness.scan.spread import Spread
from tabwitness.scan.survey import type_batch
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import ListedRows, Locator, WrongCells
from tabwitness.stats.arrays import Floats, Ints

SCHEMA = pl.Schema(
    {"row": pl.Int64}
    | dict.fromkeys(["column", "value", "check", "level", "suggestion"], pl.String)
)


@dataclass(frozen=True)
class _Values:
    """The cells of one column that a watch matches or, with none, that its repairs would change."""

    column: int
    watched: Empty | None
    with_codes: bool
    repairs: tuple[Change, ...]

    def among(self, cells: Cells) -> WrongCells:
        changed, new = np.zeros(len(cells.values), bool), pl.Series(dtype=pl.String)
        new = new.clear(len(changed))
        for repair in self.repairs:
            where, values = repair(cells)
            changed |= where
            if values is not None:
                new = values.cast(pl.String).zip_with(pl.Series(where), new)
        rows = np.flatnonzero(self.watched(cells)[0] if self.watched else changed)
        return WrongCells(self.column, rows, new.gather(rows))


@dataclass(frozen=True)
class Flagging:
    """What it takes to find one finding's cells in any batch."""

    check: str
    level: str
    finder: Locator | _Values

    @property
    def is_broad(self) -> bool:
        """It names no values, as "cells of another type" does, so it yields a cell to any other."""
        return isinstance(self.finder, _Values) and self.finder.watched is None


def flagging_of(
    finding: Finding, context: AuditContext, *, examples_only: bool = False
) -> Flagging | None:
    """None for a finding that is about no particular cells or rows.

    `examples_only` spares the work and the memory of listing every duplicate.
    """
    check, locator = BY_NAME.get(finding.check), finding.exhibit.locator
    if locator is None and check and check.locate:
        if examples_only:
            columns = tuple(context.by_name[name].screened.index for name in finding.columns)
            locator = ListedRows(np.sort(finding.rows) - 1, columns or (None,))
        else:
            locator = check.locate(finding, context)
    finder = locator or _values_of(finding, context)
    return Flagging(finding.check, str(finding.level), finder) if finder else None


def _values_of(finding: Finding, context: AuditContext) -> _Values | None:
    if finding.check not in BY_NAME or not finding.columns:
        return None
    column, watch = context.by_name.get(finding.columns[0]), finding.exhibit.watch
    if column is None:
        return None
    repairer, repairs = BY_NAME[finding.check].repairer, list[Change]()
    try:
        if repairer and repairer.cells:
            repairs = [change for _, change in repairer.cells(finding, column, context)]
    except InputError:  # a repair that needs the user's word suggests nothing
        repairs = []
    # A drifting sensor is corrected as a whole, and no cell of it is wrong by itself.
    repairs = [change for change in repairs if not isinstance(change, Recalibrate)]
    if not (watch or repairs):
        return None
    with_codes = watch in column.plan.missing
    return _Values(
        column.screened.index, Empty(watch) if watch else None, with_codes, tuple(repairs)
    )


def flagged_cells(context: AuditContext, findings: Iterable[Finding]) -> Spread[pl.DataFrame]:
    """A frame of `SCHEMA` for each batch, in the order of the rows."""
    flaggings = [found for finding in findings if (found := flagging_of(finding, context))]
    return context.batches.map(partial(_listed, context, context.roles.follows_time, flaggings))


def locate_all(
    dataset: Dataset, follows_time: bool, flaggings: Sequence[Flagging], raw: RawBatch
) -> Iterator[list[WrongCells]]:
    """Each flagging's cells in the batch."""
    typed = type_batch(raw, dataset.reading)
    clean = dataset.without_codes(typed)
    times = dataset.times_in(dataset.named(clean.columns, with_codes=True))
    when = places_of({"rows": typed.numbers, "times": times}, follows_time)
    with np.errstate(all="ignore"):
        located = [_located(flagging.finder, typed, clean, when) for flagging in flaggings]
    taken: dict[int | None, list[Ints]] = {}
    for flagging, found in zip(flaggings, located, strict=True):
        for cells in () if flagging.is_broad else found:
            taken.setdefault(cells.column, []).append(cells.rows)
    for flagging, found in zip(flaggings, located, strict=True):
        if flagging.is_broad:
            found = [cells.without(taken.get(cells.column, [])) for cells in found]
        yield [cells for cells in found if len(cells.rows)]


def _located(
    finder: Locator | _Values, typed: TypedBatch, clean: TypedBatch, when: Floats
) -> list[WrongCells]:
    if isinstance(finder, Locator):
        return list(finder.locate(clean))
    values = (typed if finder.with_codes else clean).columns[finder.column]
    return [finder.among(Cells(values, typed.strays.get(finder.column), when))]


def _listed(
    dataset: Dataset, follows_time: bool, flaggings: Sequence[Flagging], raw: RawBatch
) -> pl.DataFrame:
    parts = [SCHEMA.to_frame()]
    located = locate_all(dataset, follows_time, flaggings, raw) if flaggings else ()
    for flagging, found in zip(flaggings, located, strict=True):
        for cells in found:
            name = value = None
            if cells.column is not None:
                name = dataset.name_at(cells.column)
                value = as_text(raw.frame.to_series(cells.column).gather(cells.rows))
            fields = [cells.rows + raw.offset + 1, name, value, flagging.check, flagging.level]
            fields.append(suggested_text(cells))
            parts.append(pl.DataFrame(dict(zip(SCHEMA, fields, strict=True))).cast(SCHEMA))
    return pl.concat(parts).sort("row", maintain_order=True)


def suggested_text(cells: WrongCells) -> pl.Series:
    if cells.suggestions is None:
        return pl.Series(dtype=pl.String).clear(len(cells.rows))
    text = cells.suggestions.cast(pl.String)
    if cells.suggestions.dtype in (pl.Datetime, pl.Time):
        return text.str.replace(r"\.0+$", "")
    return text
