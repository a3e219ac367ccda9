"""All that a check may look at."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import polars as pl

from tabwitness.dataset.held_columns import HeldColumns
from tabwitness.dataset.roles.ids import names_row_labels, words_of
from tabwitness.dataset.roles.resolver import Roles, resolve_roles
from tabwitness.dataset.roles.timeline import Timeline, trace_timeline
from tabwitness.dataset.screening.plan import Screening
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column, by_column
from tabwitness.dataset.source import TableSource
from tabwitness.dataset.suggestions import Suggester
from tabwitness.io.source import RawBatch, Source
from tabwitness.passports.model import Resource
from tabwitness.phrasing import number, plain
from tabwitness.scan.column_count import ColumnCount, Hits
from tabwitness.scan.count import Count, clean_columns, merge_probed, run_probes, summarize
from tabwitness.scan.plan import ColumnPlan, Plan, Probe
from tabwitness.scan.row_keys import RowKeys
from tabwitness.scan.sample import Sample
from tabwitness.scan.spread import LocalSpread, Piece, Spread
from tabwitness.scan.survey import Reading, Survey, type_batch
from tabwitness.scan.typed import TypedBatch, as_floats
from tabwitness.stats.arrays import Floats
from tabwitness.stats.moments import Moments
from tabwitness.stats.sketches import Distinct

_Made = TypeVar("_Made")
_YEARS = (1800, 2200)  # numbers in this range could be calendar years
_EPOCH = datetime(1970, 1, 1)
_Dataset = TypeVar("_Dataset", bound="Dataset")


@dataclass(frozen=True)
class DatasetColumn:
    screened: Column
    plan: ColumnPlan
    count: ColumnCount
    distinct: Distinct
    fingerprint: int
    suspects: list[Suspect]  # only those that matched a cell

    @property
    def name(self) -> str:
        return self.screened.name

    @property
    def type(self) -> str:
        return self.screened.format.type

    @cached_property
    def with_codes(self) -> Moments:
        """The column as someone would get it who did not know of its codes."""
        moments = self.count.moments
        for watch in self.plan.missing:
            moments = moments.merge(self.count.hits[watch].inside)
        return moments

    def measure(self, value: float) -> str:
        """A statistic of this column in words, with its unit where one was declared."""
        if self.screened.is_temporal:
            return moment_text(value, self.type)
        return self.with_unit(number(value))

    @property
    def holds_values(self) -> bool:
        """Numbers, words or yes and no, as opposed to times and nested cells."""
        return not self.screened.is_temporal and self.type not in ("array", "object")

    def with_unit(self, text: str) -> str:
        """A written number with the declared unit or, for years, without a thousands separator."""
        body = self.screened.body
        named_years = not {"year", "yr"}.isdisjoint(words_of(self.name))
        if named_years and len(body) and _YEARS[0] <= body.median <= _YEARS[1]:
            text = text.replace(",", "")
        return f"{text} {self.screened.declared.unit or ''}".strip()


def number_or_year(value: float, digits: int = 3) -> str:
    """What could be a year has no separator.

    >>> number_or_year(1982.0), number_or_year(3500.0)
    ('1982', '3,500')
    """
    is_year = _YEARS[0] <= value <= _YEARS[1] and value % 1 == 0
    return f"{value:.0f}" if is_year else number(value, digits)


def moment_text(seconds: float, kind: str, *, iso: bool = False) -> str:
    """`kind` is a column type: date, datetime, time, or else a plain number."""
    if kind not in ("date", "datetime", "time"):
        return str(plain(seconds)) if iso else number_or_year(seconds, 6)
    limits = [
        (end - _EPOCH).total_seconds() for end in (datetime.min, datetime(9999, 12, 31, 23, 59, 59))
    ]
    moment = _EPOCH + timedelta(seconds=min(max(seconds, limits[0]), limits[1]))
    if kind == "date":
        return moment.date().isoformat()
    if iso:
        return (moment.time() if kind == "time" else moment).isoformat()
    clock = moment.time().isoformat("seconds").removesuffix(":00")
    return clock if kind == "time" else f"{moment.date().isoformat()} {clock}"


@dataclass(frozen=True)
class Dataset:
    name: str
    sha256: str | None  # None for a frame, and for a job that `needs` only some columns
    source: Source
    batches: Spread[RawBatch]  # the source's, where they lie
    reading: Reading
    survey: Survey
    screening: Screening
    count: Count
    row_keys: RowKeys
    has_passport: bool
    suggester: Suggester
    table_source: TableSource
    held: HeldColumns
    kept_typed: dict[int, TypedBatch]  # by offset, from the scan until the rows are written
    # Of all the columns, where `columns` lacks some because they were seen only in the sample.
    sampled: Screening | None = None

    @property
    def rows(self) -> int:
        return self.survey.rows

    @property
    def passport(self) -> Resource:
        return self.screening.view.passport

    @cached_property
    def columns(self) -> list[DatasetColumn]:
        suspects = by_column(self.screening.view.suspects)
        parts = zip(
            self.screening.view.columns,
            self.screening.plan.columns,
            self.count.columns,
            self.count.distinct,
            self.count.fingerprints.tolist(),
            strict=True,
        )
        return [
            DatasetColumn(
                column, plan, count, distinct, fingerprint,
                [s for s in suspects.get(column.index, []) if count.hits[s.watch].count],
            )
            for column, plan, count, distinct, fingerprint in parts
        ]  # fmt: skip

    @cached_property
    def by_name(self) -> dict[str, DatasetColumn]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> tuple[str, ...]:
        """Of all the table's columns, also those that the job did not need."""
        return tuple(column.name for column in self.surveyed)

    @property
    def surveyed(self) -> tuple[Column, ...]:
        """All the table's columns as screening saw them, of which some may be from the sample."""
        return (self.sampled or self.screening).view.columns

    @cached_property
    def exhibited(self) -> dict[str, pl.Series]:
        """The rows of `count.exhibits` in all the table's columns, which may take reading again."""
        if self.sampled is None:
            return self.cells_of(self.count.exhibits)
        with self.table_source.watching():
            raw = RawBatch(0, self.source.rows_at(self.count.exhibits.rows))
        cells = clean_columns(type_batch(raw, self.reading).columns, self.sampled.plan)
        return {column.name: cells[column.index] for column in self.surveyed}

    def with_sampled_columns(self) -> "Dataset":
        """For looking at every column in `studied`. The added ones are counted there alone."""
        if self.sampled is None:
            return self
        sample, plan = self.survey.sample, self.sampled.plan
        batch = TypedBatch(0, sample.frame.get_columns(), {}, 1.0)
        count = summarize(batch, Plan(batch.rows, plan.columns))[0]
        counts, distinct = list(count.columns), list(count.distinct)
        for at, name in enumerate(self.names):
            if exact := self.by_name.get(name):
                counts[at], distinct[at] = exact.count, exact.distinct
        count = replace(count, columns=counts, distinct=distinct, study=sample)
        wide = replace(self, screening=self.sampled, count=count, sampled=None)
        return self.sharing_timeline(wide)

    def sharing_timeline(self, other: _Dataset) -> _Dataset:
        """For another object on the same rows and times, so that they are not traced again."""
        if "timeline" in vars(self):
            vars(other)["timeline"] = self.timeline
        return other

    def name_at(self, index: int) -> str:
        """Of the column at this place in the source."""
        return self.screening.view.by_index[index].name

    @cached_property
    def timeline(self) -> Timeline | None:
        return trace_timeline(self.row_keys, self.screening.plan, self.passport.time_zone)

    @property
    def time_columns(self) -> tuple[str, ...]:
        clock = self.screening.plan.clock
        return tuple(self.source.names[index] for index in clock.columns) if clock else ()

    @property
    def time_zone(self) -> str | None:
        """Times that carry their own offset are read as UTC, whatever was declared."""
        zones = [self.by_name[name].screened.format.zone for name in self.time_columns]
        return next(filter(None, zones), self.passport.time_zone)

    @property
    def id_columns(self) -> tuple[str, ...]:
        return tuple(self.source.names[index] for index in self.screening.plan.ids)

    @property
    def row_labels(self) -> tuple[str, ...]:
        """The ids, if they are all such as an export adds. They tell no duplicates apart."""
        return self.id_columns if all(map(names_row_labels, self.id_columns)) else ()

    @property
    def entity_columns(self) -> tuple[str, ...]:
        entity = self.screening.plan.entity
        return tuple(self.source.names[index] for index in entity.columns) if entity else ()

    @property
    def series_columns(self) -> tuple[str, ...]:
        clock = self.screening.plan.clock
        return (self.source.names[clock.series],) if clock and clock.series is not None else ()

    @cached_property
    def roles(self) -> Roles:
        """Which rows belong together, and what the time column is."""
        return resolve_roles(self.screening, self.count, self.timeline)

    def moment(self, seconds: float, *, iso: bool = False) -> str:
        """A point on the table's own time axis."""
        return moment_text(seconds, self.timeline.kind if self.timeline else "number", iso=iso)

    def named(self, columns: list[pl.Series], *, with_codes: bool = False) -> dict[str, pl.Series]:
        """The source's columns by name, without padding and, unless asked, without codes."""
        columns = columns if with_codes else clean_columns(columns, self.screening.plan)
        return {column.name: columns[column.screened.index] for column in self.columns}

    def cells_of(self, sample: Sample, *, with_codes: bool = False) -> dict[str, pl.Series]:
        return self.named(sample.frame.get_columns(), with_codes=with_codes)

    @cached_property
    def studied(self) -> dict[str, pl.Series]:
        """The rows that models see, which are `count.study.rows`."""
        return self.cells_of(self.count.study)

    @cached_property
    def studied_keys(self) -> Piece:
        return self.row_keys.at(self.count.study.rows, "folded", "content", "times", "entities")

    def all_cells(self) -> Spread[tuple[int, dict[str, pl.Series]]]:
        """Every row again, in batches with their offsets, as `named` gives them."""
        return self.over_cells(lambda batch: batch)

    def over_cells(
        self, work: Callable[[tuple[int, dict[str, pl.Series]]], _Made]
    ) -> Spread[_Made]:
        """Maps heavy `work` over `all_cells`, in the workers that type them."""
        return self._over_values(lambda batch: work((batch.offset, self.named(batch.columns))))

    def _over_values(self, work: Callable[[TypedBatch], _Made]) -> Spread[_Made]:
        """The typed batches come from memory if all were kept, and may lack the `written` cells."""
        kept = list(self.kept_typed.values())
        if sum(batch.rows for batch in kept) == self.rows:
            return LocalSpread(lambda: kept).map_in_parallel(work)
        return self.batches.map_in_parallel(lambda raw: work(self.typed(raw)))

    def typed(self, raw: RawBatch) -> TypedBatch:
        """One of `batches`, with its codes still in."""
        kept = self.kept_typed.get(raw.offset)
        if kept is None or kept.rows != raw.frame.height:
            return type_batch(raw, self.reading)
        return replace(kept, written=raw.frame.get_columns())

    def times_in(self, cells: Mapping[str, pl.Series]) -> Floats:
        """Of some rows that `named` gave. NaN where there is no time column."""
        if (clock := self.screening.plan.clock) is None:
            return np.full(len(next(iter(cells.values()))), np.nan)
        names = {column.screened.index: column.name for column in self.columns}
        return clock.combine([as_floats(cells[names[index]]) for index in clock.columns])

    def __getstate__(self) -> dict[str, object]:
        """What goes to Spark's executors: no analysis made so far, and no way to the rows."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        source = replace(self.source, batches=partial(iter, ()), extents=None, batches_with=None)
        left_behind = dict.fromkeys(["batches", "row_keys", "table_source", "held"])
        return state | {"source": source} | left_behind

    def probed(self, check: str) -> Iterator[tuple[Any, Any]]:
        """Each probe that the check's `discover` gave, with its summary of all the rows."""
        for (name, probe), summary in zip(
            self.screening.view.probes, self.count.probed, strict=True
        ):
            if name == check:
                yield probe, summary

    def without_codes(self, batch: TypedBatch) -> TypedBatch:
        return replace(batch, columns=clean_columns(batch.columns, self.screening.plan))

    def typed_batches(self) -> Spread[TypedBatch]:
        """Every row again, as probes see them."""
        return self.batches.map_in_parallel(lambda raw: self.without_codes(self.typed(raw)))

    def probe_again(self, probes: Sequence[Probe], *, values_only: bool = False) -> list[Any]:
        """Each one's summary, for probes that only the second pass could set. It costs a pass.

        Probes that look at `values_only`, and not at how cells are written, may be spared reading.
        """
        if values_only:
            summaries = self._over_values(lambda own: run_probes(self.without_codes(own), probes))
        else:
            summaries = self.typed_batches().map(lambda batch: run_probes(batch, probes))
        return (summaries.merged(merge_probed) if probes else None) or []

    def flagged(self, check: str) -> Iterator[tuple[DatasetColumn, Suspect, Hits]]:
        for column in self.columns:
            for suspect in column.suspects:
                if suspect.check == check:
                    yield column, suspect, column.count.hits[suspect.watch]
