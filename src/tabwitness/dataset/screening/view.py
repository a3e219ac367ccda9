"""The survey as the screening rules see it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.io.types.cells import counts_of
from tabwitness.io.types.formats import NUMERIC, TEMPORAL, ColumnFormat
from tabwitness.levels import Level
from tabwitness.passports.model import Field, Resource
from tabwitness.scan.column_count import without_codes
from tabwitness.scan.hashing import hash_cells
from tabwitness.scan.plan import Probe
from tabwitness.scan.survey import ColumnSurvey, Survey
from tabwitness.scan.typed import TypedBatch, as_floats, finite
from tabwitness.stats.arrays import Floats, Hashes
from tabwitness.stats.distribution import Distribution

# A target with no more values than this is a class label, whatever its numbers look like.
_MOST_CLASSES = 10
_NOTHING = np.empty(0)

# With fewer expected, a sample may show no repeat by chance.
_TELLING_REPEATS = 10


@dataclass(frozen=True)
class Column:
    """`body` and `sample` leave out the suspects found so far, so each fault is told once."""

    index: int  # in the source, which may have padding columns
    name: str
    format: ColumnFormat
    survey: ColumnSurvey
    declared: Field
    sampled: pl.Series
    sample: Floats  # NaN for missing values and text
    body: Distribution
    is_label: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.format.type in NUMERIC

    @property
    def is_temporal(self) -> bool:
        return self.format.type in TEMPORAL

    @cached_property
    def levels(self) -> Counter[str]:
        """Exact, unless `survey.levels` is None; then they are the sample's."""
        if self.survey.levels is not None or self.format.type != "string":
            return self.survey.levels or Counter()
        return counts_of(self.sampled)

    @property
    def hashes(self) -> Hashes:
        """Of `sampled`. Numbers are hashed too quickly to be worth keeping."""
        return self._text_hashes if self.sampled.dtype == pl.String else hash_cells(self.sampled)

    @cached_property
    def _text_hashes(self) -> Hashes:
        return hash_cells(self.sampled)

    def without(self, suspects: Iterable[Suspect]) -> "Column":
        sample, body = self.sample, self.body
        for watch in (suspect.watch for suspect in suspects if not suspect.watch.texts):
            sample = np.where(watch.among(sample), np.nan, sample)
            body = body.select(~watch.among(body.values))
        return self if body is self.body else replace(self, sample=sample, body=body)


@dataclass(frozen=True)
class View:
    rows: int
    columns: tuple[Column, ...]
    passport: Resource  # with the roles given as options folded in
    suspects: tuple[Suspect, ...] = field(default=())
    probes: tuple[tuple[str, Probe], ...] = ()  # each with its check's name

    @classmethod
    def of(cls, survey: Survey, names: dict[int, str], passport: Resource) -> "View":
        declared, columns = passport.fields_by_name(), []
        for index, name in names.items():
            summary, sampled = survey.columns[index], survey.sample.column(index)
            if summary.tails:
                sample = as_floats(sampled)
                body = Distribution.of(summary.tails, finite(sample))
            else:
                sample = np.broadcast_to(np.nan, len(sampled))
                body = Distribution(_NOTHING, _NOTHING, _NOTHING)
            told = declared.get(name) or Field(name=name)
            is_label = name == passport.target and len(body) <= _MOST_CLASSES
            format = survey.formats[index]
            columns.append(
                Column(index, name, format, summary, told, sampled, sample, body, is_label)
            )
        return cls(survey.rows, tuple(columns), passport)

    @cached_property
    def batch(self) -> TypedBatch:
        """The sample, in file order, without the cells that are thought to be missing-value codes.

        A locator can be tried on it. It has no strays, and its rows are the table's own only if
        there are `rows` of them.
        """
        nothing = pl.Series(dtype=pl.Null).clear(len(self.columns[0].sampled))
        columns = [nothing] * (self.columns[-1].index + 1)
        grouped = by_column(s for s in self.suspects if s.check == "missing-code")
        for column in self.columns:
            codes = (
                s.watch for s in grouped.get(column.index, ()) if s.level.reaches(Level.WARNING)
            )
            columns[column.index] = without_codes(column.sampled, tuple(codes))
        return TypedBatch(0, columns, {}, 1.0)

    def hashes(self, index: int) -> Hashes:
        """Of a column of `batch`."""
        column, cells = self.by_index[index], self.batch.columns[index]
        return column.hashes if cells is column.sampled else hash_cells(cells)

    def measures(self) -> Iterator[Column]:
        """The number columns that rules may flag. Whole numbers beyond 2**53 are ids."""
        for column in self.columns:
            if column.is_numeric and len(column.body) and not column.is_label:
                huge = column.format.type == "integer" and abs(column.body.median) >= 2**53
                if not huge:
                    yield column

    @cached_property
    def by_index(self) -> dict[int, Column]:
        return {column.index: column for column in self.columns}

    def named(self, name: str | None) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    @cached_property
    def declared_groups(self) -> list[Column]:
        """The group, which is what an option sets, and then the entity."""
        names = dict.fromkeys([self.passport.group, self.passport.entity])
        return [column for name in names if (column := self.named(name))]

    @cached_property
    def groups(self) -> list[Column]:
        """The declared groups, less any that plainly ties no rows together.

        Someone who names a column of row names as the group must not lose the real entity by it.
        """
        return [column for column in self.declared_groups if self._may_repeat(column)]

    def _may_repeat(self, column: Column) -> bool:
        cells = column.sampled.drop_nulls()
        # Were the rows in twos, the sample would hold this many repeats.
        expected = len(cells) / 2 * len(column.sampled) / self.rows
        return expected < _TELLING_REPEATS or len(cells) - cells.n_unique() >= expected / 10

    def with_suspects(self, found: Iterable[Suspect]) -> "View":
        found = tuple(found)
        grouped = by_column(found)
        columns = tuple(column.without(grouped.get(column.index, ())) for column in self.columns)
        return replace(self, columns=columns, suspects=self.suspects + found)


def by_column(suspects: Iterable[Suspect]) -> dict[int, list[Suspect]]:
    grouped: dict[int, list[Suspect]] = {}
    for suspect in suspects:
        grouped.setdefault(suspect.column, []).append(suspect)
    return grouped
