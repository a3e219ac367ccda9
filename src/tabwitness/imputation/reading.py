"""What `impute` learns from the training table's evidence, and how both tables become numbers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.rows import Rows, typed_rows
from tabwitness.dataset.screening.declared import value_of
from tabwitness.errors import InputError
from tabwitness.imputation.grid import UNUSABLE, Shape, usable_times
from tabwitness.imputation.layout import SPARSE, TOO_SPARSE, Column, levels_of
from tabwitness.imputation.nominal import is_nominal
from tabwitness.imputation.store import Store
from tabwitness.io.types.formats import NUMERIC
from tabwitness.levels import Level
from tabwitness.passports.model import Resource
from tabwitness.phrasing import percent, quoted
from tabwitness.scan.column_count import without_codes
from tabwitness.scan.hashing import hash_cells, hash_groups
from tabwitness.scan.plan import Clock
from tabwitness.scan.typed import as_floats, finite
from tabwitness.stats.arrays import Floats, Hashes, Mask

_EMPTY = "It has no observed value to learn from."


def coded_or_blank(rows: Rows, column: DatasetColumn) -> tuple[Mask, Mask]:
    """The missing and the not-applicable cells. A word among numbers is neither."""
    name, told = column.name, column.screened.declared.not_applicable or []
    typed, strays = rows.typed[name], rows.strays.get(name)
    empty, barred = rows.cells[name].is_null().to_numpy(), np.zeros(len(rows), bool)
    blank = typed.is_null().to_numpy()
    if strays is not None:
        blank = blank & strays.is_null().to_numpy()
        empty = empty & without_codes(strays, column.plan.missing).is_null().to_numpy()
    for text in told:
        if (value := value_of(text, column.screened)) is not None:
            barred |= as_floats(typed) == value
        for words in (strays, typed if typed.dtype == pl.String else None):
            if words is not None:
                barred |= (words.str.strip_chars() == text).fill_null(False).to_numpy()
        barred |= blank & (text == "")
    return empty & ~barred, barred


@dataclass(frozen=True)
class Plan:
    """Everything here comes from the training table, apart from the roles that were declared."""

    columns: list[Column]
    clock: Clock | None
    time_columns: tuple[str, ...]
    group: str | None
    forecast: bool
    cased: bool  # letter case may tell the groups apart, as in base-62 ids
    needed: tuple[str, ...]  # of the table to be filled: all that orders the rows but a found id

    @classmethod
    def of(cls, training: Dataset, filled: Resource, use_target: bool) -> "Plan":
        """`filled` is the passport of the table to be filled."""
        told, roles = training.passport, training.roles
        late = {
            name
            for passport in (told, filled)
            for name, field in passport.fields_by_name().items()
            if field.known_at == "after"
        }
        clock = training.screening.plan.clock if roles.follows_time else None
        series = training.series_columns if clock else ()
        subject = roles.entity if roles.basis == "name" and not roles.pattern else ()
        # Of a group and an entity within it, the entity's other rows are the nearer ones.
        group = next(iter((*roles.declared[::-1], *series, *subject)), None)
        times = training.time_columns if clock else ()
        columns = []
        for scanned in training.columns:
            stored = training.source.arrow and training.source.arrow.columns.get(
                scanned.screened.index
            )
            categorical = bool(stored and stored.categories is not None)
            column = _column(scanned, training.studied[scanned.name], categorical)
            if scanned.name == told.target:
                informs = column.informs and use_target
                column = replace(column, informs=informs, left="The target is never imputed.")
            elif scanned.name in (*training.id_columns, *told.key) and scanned.name not in (
                group,
                *times,
            ):
                column = replace(column, informs=False, left="It is an id or a key.")
            elif scanned.name in (group, *roles.declared, *times):
                column = replace(column, left="It is a group or time column.")
            if scanned.name in late and scanned.name != told.target:
                column = replace(column, informs=False)
            columns.append(column)
        cased = any(
            column.name == group and suspect.level is Level.QUESTION
            for column, suspect, _ in training.flagged("spelling-variants")
        )
        needed = (*times, *(roles.declared[-1:] or series))
        return cls(columns, clock, times, group, filled.task == "forecast", cased, needed)

    @property
    def shape(self) -> Shape:
        return Shape(
            tuple(len(column.levels) for column in self.columns),
            ordered=bool(self.clock or self.group),
            grouped=bool(self.group),
            calendar=self.clock is not None and self.clock.kind != "number",
            forecast=self.forecast,
        )

    def judged(self, store: Store, known: Mask, fill_sparse: bool) -> "Plan":
        """With the columns that have too few known cells set aside."""
        columns = []
        for at, column in enumerate(self.columns):
            share = store.missing[at] / max(1, store.missing[at] + store.known[at])
            if not column.left and not known[at]:
                column = replace(column, informs=False, left=_EMPTY, flagged=True)
            elif not column.left and share >= SPARSE and not fill_sparse:
                column = replace(
                    column,
                    left=f"It is {percent(share)} {TOO_SPARSE}",
                    flagged=True,
                )
            columns.append(column)
        return replace(self, columns=columns)

    def store(self, dataset: Dataset, path: Path | None) -> Store:
        for name in self.needed:
            if name not in dataset.by_name:
                raise InputError(
                    f"{dataset.name} has no column {quoted(name)}, which is the time or group "
                    "column of the training table. Both tables need the same columns."
                )
        return Store(self.shape, self._batches(dataset), path)

    def _batches(self, dataset: Dataset) -> Iterator[tuple[Floats, Floats, Hashes]]:
        for rows in typed_rows(dataset):
            cells = np.full((len(rows), len(self.columns)), UNUSABLE)
            for at, column in enumerate(self.columns):
                if (found := dataset.by_name.get(column.name)) is None:
                    continue
                if column.levels or found.type in NUMERIC:
                    values = column.encode(rows.cells[column.name])
                    cells[:, at] = np.where(np.isnan(values), UNUSABLE, values)
                cells[coded_or_blank(rows, found)[0], at] = np.nan
            times = np.arange(rows.offset, rows.offset + len(rows), dtype=np.float64)
            groups = np.zeros(len(rows), np.uint64)
            if self.clock:
                times = self.clock.combine([as_floats(rows.cells[n]) for n in self.time_columns])
            if self.group:
                names = rows.cells.get(self.group, pl.Series(dtype=pl.String).clear(len(rows)))
                groups = (hash_cells if self.cased else hash_groups)(names)
                times = np.where(names.is_null().to_numpy(), np.nan, times)
            yield cells, usable_times(times), groups


def _column(scanned: DatasetColumn, sampled: pl.Series, categorical: bool) -> Column:
    moments = scanned.count.moments
    if scanned.count.missing.count and not moments.count and not scanned.screened.survey.filled:
        return Column(scanned.name, informs=False, left=_EMPTY, flagged=True)
    if scanned.screened.format.doubt == "label":
        reason = "Its numbers may be labels. Declare its --type to impute it."
        return Column(scanned.name, informs=False, left=reason, flagged=True)
    if scanned.type in NUMERIC:
        whole = scanned.type == "integer"
        if whole and max(abs(moments.low), abs(moments.high)) >= 2**53 and moments.count:
            return Column(
                scanned.name,
                informs=False,
                left="Its numbers have too many digits to be measurements.",
            )
        # Nothing lies between the two values of a flag, nor outside a declared list.
        limits, values = scanned.screened.declared.constraints, scanned.screened.body.values
        is_flag = whole and moments.count and moments.high - moments.low == 1
        if is_flag:
            return Column(scanned.name, (int(moments.low), int(moments.high)), whole)
        kind = int if whole else float
        if limits and limits.enum and len(values):
            return Column(scanned.name, levels_of(Counter(list(map(kind, values)) * 2)), whole)
        known = finite(as_floats(sampled))
        if not categorical and not is_nominal(scanned.name, known):
            return Column(scanned.name, whole=whole)
        if codes := levels_of(Counter(map(kind, known))):
            return Column(scanned.name, codes, whole)
        return Column(scanned.name, informs=False, left="It holds codes that rarely repeat.")
    if scanned.type == "boolean":
        return Column(scanned.name, (False, True))
    if scanned.type != "string":
        return Column(scanned.name, informs=False, left="Only numbers and categories are imputed.")
    counts = scanned.screened.levels
    kept = without_codes(
        pl.Series(list(counts), dtype=pl.String), scanned.plan.missing
    ).drop_nulls()
    if levels := levels_of(Counter({level: counts[level] for level in kept})):
        return Column(scanned.name, levels)
    reason = "It holds names or free text." if len(kept) else _EMPTY
    return Column(scanned.name, informs=False, left=reason, flagged=not len(kept))
