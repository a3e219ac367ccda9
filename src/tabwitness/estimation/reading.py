"""From a table's rows to the arrays that `estimate` works on: a column, and what ties its rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from tabwitness.dataset.columns import ColumnBatch, numbers_of, read_batches, read_rows
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.roles.dependence import read_dependence
from tabwitness.dataset.screening.declared import value_of
from tabwitness.errors import InputError
from tabwitness.io.stored import as_text
from tabwitness.phrasing import counted, number, quoted
from tabwitness.scan.row_keys import missing_mask_name
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import LARGEST, Floats, Ints, Mask
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean
from tabwitness.stats.resampling import Estimate

Cells = Mapping[str, pl.Series]
# The models predict about this many cells at a time, 64 MB as numbers.
CHUNK_CELLS = 8_000_000
# Another column shares this one's outages if they hold this part of its missing values, and ten.
_TOGETHER, _FEWEST_SHARED = 0.95, 10


@dataclass(frozen=True)
class Study:
    """The rows that the models learn from."""

    rows: Ints  # places among the observations, ascending
    cells: Cells
    weights: Floats


@dataclass(frozen=True)
class Observations:
    """Each array has an entry for every row to which the column applies."""

    values: Floats  # NaN where missing
    groups: Ints | None = None
    times: Floats | None = None

    @cached_property
    def filled(self) -> Mask:
        return ~np.isnan(self.values)

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence(self.groups, self.times, observed=self.filled)

    @cached_property
    def is_share(self) -> bool:
        return bool(np.isin(self.values[self.filled], (0, 1)).all())

    def clusters_with_values(self, clusters: Ints | None) -> int | None:
        return None if clusters is None else len(np.unique(clusters[self.filled]))

    def interval(self, mean: Mean) -> Estimate:
        if self.is_share:  # Horvitz-Thompson may pass 1, and is reported as it is
            return replace(self.dependence.share(mean, bursty=True), value=mean.value)
        return self.dependence.interval(mean)


@dataclass(frozen=True)
class Scope:
    """The rows to which the column applies."""

    dataset: Dataset
    column: DatasetColumn
    inside: Mask  # for every row of the table
    seen: Observations
    group: tuple[str, ...]
    time: tuple[str, ...]
    extras: dict[str, pl.Series]

    @cached_property
    def times(self) -> Floats:
        """For every row of the table."""
        return self.dataset.row_keys.whole("times")

    def predictors(self, without: Sequence[str | None] = ()) -> list[str]:
        """A column that fails whenever this one does would only show that it is missing."""
        dataset = self.dataset
        skipped = {self.column.name, *without, *dataset.id_columns, *dataset.time_columns}
        return [
            column.name
            for column in dataset.columns
            if column.name not in skipped
            and column.type not in ("array", "object")
            and not self._shares_outages(column)
        ]

    def _shares_outages(self, other: DatasetColumn) -> bool:
        missing = self.dataset.row_keys.whole(missing_mask_name(other.screened.index))[self.inside]
        shared, own = np.sum(missing & ~self.seen.filled), np.sum(~self.seen.filled)
        return bool(shared >= max(_FEWEST_SHARED, _TOGETHER * missing.sum(), own / 2))

    def clock_cells(self, rows: slice | Ints) -> dict[str, pl.Series]:
        """The time column as predictors, under names that no column has."""
        line = self.dataset.timeline
        if line is None:
            return {}
        times = self.times[rows]
        parts = {"the time": times}
        if line.kind in ("datetime", "time"):
            parts["the hour"] = times // 3600 % 24
        if line.kind in ("datetime", "date"):
            parts["the weekday (Monday is 1)"] = (times // 86400 + 3) % 7 + 1
        return {
            (f"{name} of the time column" if name in self.dataset.by_name else name): pl.Series(
                part
            ).fill_nan(None)
            for name, part in parts.items()
        }

    def study(self, names: Sequence[str]) -> Study:
        sample = self.dataset.count.study
        kept = self.inside[sample.rows]
        cells = {name: self.dataset.studied[name].filter(kept) for name in names}
        places = np.cumsum(self.inside)[sample.rows[kept]] - 1
        return Study(places, cells | self.clock_cells(sample.rows[kept]), sample.weights[kept])

    def chunks(self, names: Sequence[str]) -> Iterator[Cells]:
        """Every row's predictors, cut at the same rows however the file's batches fall."""
        size, start = max(1, CHUNK_CELLS // (len(names) + 3)), 0
        held: dict[str, pl.Series] = {}
        for batch in read_rows(self.dataset, [self.column.name, *names]):
            rows = slice(start, start + len(batch[self.column.name]))
            start = rows.stop
            for name, column in ({n: batch[n] for n in names} | self.clock_cells(rows)).items():
                part = column.filter(self.inside[rows])
                held[name] = pl.concat([held[name], part], rechunk=False) if name in held else part
            while (waiting := len(next(iter(held.values())))) >= size or (
                waiting and start == len(self.inside)
            ):
                yield {name: cells.head(size) for name, cells in held.items()}
                held = {name: cells.slice(min(size, waiting)) for name, cells in held.items()}


def read_scope(dataset: Dataset, name: str, extras: Sequence[str]) -> Scope:
    """`extras` are further columns to keep whole."""
    column = dataset.by_name[name]
    for needed in (name, *extras):
        if dataset.by_name[needed].type in ("array", "object"):
            raise InputError(f"{quoted(needed)} holds nested values. Choose another column.")
    values, inside = [], []
    kept: dict[str, list[pl.Series]] = {extra: [] for extra in extras}
    for batch in read_batches(dataset, [name, *extras]):
        values.append(numbers_of(batch[name].values(), name))
        inside.append(~_not_applicable(batch[name]))
        for extra, parts in kept.items():
            parts.append(batch[extra].values().filter(inside[-1]))
    applies = np.concatenate(inside)
    numbers = np.concatenate(values)[applies]
    numbers[np.isinf(numbers)] = np.nan
    _require_values(name, numbers)
    ties = read_dependence(dataset, without=[name]).take(applies)
    seen, group, time = Observations(numbers, ties.groups, ties.times), ties.group, ties.time
    for names, clusters, kind in (
        (group, seen.groups, "group"),
        (time, seen.dependence.blocks, "time"),
    ):
        if seen.clusters_with_values(clusters) == 1:
            raise InputError(
                f"Nearly all values of {quoted(name)} share one {quoted(names[0])}, so no "
                f"confidence interval can be computed. Pass another column as --{kind}."
            )
    whole = {extra: pl.concat(parts) for extra, parts in kept.items()}
    return Scope(dataset, column, applies, seen, group, time, whole)


def _not_applicable(cells: ColumnBatch) -> Mask:
    column, raw = cells.column, cells.raw
    texts = column.screened.declared.not_applicable or []
    if not texts:
        return np.zeros(len(raw), bool)
    codes = [code for text in texts if (code := value_of(text, column.screened)) is not None]
    words = as_text(raw).fill_null("").str.strip_chars().str.to_lowercase()
    written = words.is_in([text.strip().lower() for text in texts]).to_numpy()
    return np.asarray(written | np.isin(as_floats(cells.typed), codes))


def _require_values(name: str, values: Floats) -> None:
    known = values[~np.isnan(values)]
    if len(known) < 2:
        raise InputError(
            f"{quoted(name)} has {counted(len(known), 'value')}, and a confidence interval needs "
            "at least two. Choose another column."
        )
    if np.abs(known).max() > LARGEST:
        raise InputError(
            f"{quoted(name)} holds values beyond {number(LARGEST)}. If they are missing-value "
            "codes, declare them. Otherwise rescale the column."
        )


def read_propensities(scope: Scope, name: str) -> Floats:
    """A row with a missing value may leave its probability empty, or give 0."""
    cells, filled = scope.extras[name], scope.seen.filled
    remedy = "It must hold each row's probability of having a value, above 0 and at most 1."
    if not cells.dtype.is_numeric():
        raise InputError(f"{quoted(name)} does not hold probabilities. {remedy}")
    in_per_cent = set(scope.dataset.by_name[name].screened.survey.tally.numbers.symbols) == {"%"}
    propensities = as_floats(cells) / (100 if in_per_cent else 1)
    wrong = (propensities < 0) | (propensities > 1) | (filled & ~(propensities > 1 / LARGEST))
    if wrong.any():
        first = propensities[wrong][0]
        raise InputError(
            f"{quoted(name)} is not a valid probability in {counted(int(wrong.sum()), 'row')}, "
            f"first in row {np.flatnonzero(scope.inside)[wrong][0] + 1:,}, where it is "
            f"{'empty' if np.isnan(first) else number(first, 6)}. {remedy}"
        )
    return propensities
