"""Each kind of rule as work for a pass over the rows, and what that pass shows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwitness.checks.broken_rule.condition import (
    POLARS_FAULTS,
    Condition,
    cause_of,
    condition_of,
    family_of,
    require_pattern,
)
from tabwitness.checks.inconsistent_columns.dependencies.pair_counts import (
    Pair,
    PairCounter,
    PairCounts,
    hash_pairs,
    hash_written,
)
from tabwitness.checks.inconsistent_columns.near_keys import (
    MOST_IDS,
    IdCollector,
    Ids,
    differing_repeats,
)
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import require_column
from tabwitness.dataset.screening.view import View
from tabwitness.errors import InputError
from tabwitness.io.stored import as_text
from tabwitness.passports.rules import Family, Rule
from tabwitness.phrasing import quoted
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.hashing import LAST_HASH, hash_cells
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import ListedRows, Locator, WrongCells
from tabwitness.stats.arrays import Hashes, Ints

# The distinct pairs of values that one dependency may keep, at about 100 bytes each.
_MOST_PAIRS = 1_000_000
# What a column with no value is taken for.
_BLANKS: dict[Family, pl.DataType] = {
    "number": pl.Float64(), "text": pl.String(), "boolean": pl.Boolean(), "date": pl.Datetime(),
    "time": pl.Time(),
}  # fmt: skip


@dataclass(frozen=True)
class Tally:
    tested: int = 0  # rows of which the rule is true or false
    broken: int = 0
    examples: tuple[int, ...] = ()  # counted from 1
    fault: str = ""  # why it could not be checked

    def merge(self, other: "Tally") -> "Tally":
        examples = tuple(sorted(self.examples + other.examples)[:EXAMPLE_ROWS])
        fault = min(filter(None, (self.fault, other.fault)), default="")
        return Tally(self.tested + other.tested, self.broken + other.broken, examples, fault)


class Trial(NamedTuple):
    """How a rule fared on a table."""

    rule: Rule
    tally: Tally
    locator: Locator | None = None
    share: float = 1.0  # of a key's values that were compared, in a very long table


def _examples(rows: Ints) -> tuple[int, ...]:
    return tuple((np.sort(rows)[:EXAMPLE_ROWS].astype(np.int64) + 1).tolist())


@dataclass(frozen=True)
class _RowProbe(Locator):
    """For a rule that each row keeps or breaks by itself."""

    rule: Rule
    columns: tuple[int, ...]

    def holds(self, batch: TypedBatch) -> pl.Series:
        raise NotImplementedError

    def locate(self, batch: TypedBatch) -> Iterable[WrongCells]:
        rows = (~self.holds(batch)).arg_true().to_numpy().astype(np.int64)
        return [WrongCells(column, rows) for column in self.columns]

    def summarize(self, batch: TypedBatch) -> Tally:
        try:
            holds = self.holds(batch)
        except POLARS_FAULTS as error:
            return Tally(fault=f"It cannot be evaluated: {cause_of(error)}.")
        rows = (~holds).arg_true().to_numpy().astype(np.int64)
        return Tally(holds.count(), len(rows), _examples(rows[:EXAMPLE_ROWS] + batch.offset))

    def trial(self, tally: Tally, dataset: Dataset) -> Trial:
        return Trial(self.rule, tally, None if tally.fault else self)


@dataclass(frozen=True)
class _SqlProbe(_RowProbe):
    condition: Condition
    dtypes: tuple[pl.DataType, ...]

    def holds(self, batch: TypedBatch) -> pl.Series:
        typed = zip(self.columns, self.dtypes, strict=True)
        return self.condition.holds([batch.columns[index].cast(dtype) for index, dtype in typed])


@dataclass(frozen=True)
class _TextProbe(_RowProbe):
    """Numbers and dates are matched as the source wrote them, which takes a further pass."""

    def holds(self, batch: TypedBatch) -> pl.Series:
        index = self.columns[0]
        text = batch.columns[index]
        if text.dtype != pl.String:
            text = as_text(batch.written[index]).set(text.is_null(), None)
            text = text.fill_null(batch.strays[index]) if index in batch.strays else text
        if self.rule.values is not None:
            return text.is_in(self.rule.values)
        return text.str.contains(f"^(?:{self.rule.pattern})$")

    def summarize(self, batch: TypedBatch) -> Tally:
        is_text = batch.columns[self.columns[0]].dtype == pl.String
        return super().summarize(batch) if is_text or batch.written else Tally()

    def trial(self, tally: Tally, dataset: Dataset) -> Trial:
        if dataset.screening.view.by_index[self.columns[0]].sampled.dtype != pl.String:
            (tally,) = dataset.probe_again([self])
        return super().trial(tally, dataset)


@dataclass(frozen=True)
class _KeyProbe:
    rule: Rule
    collector: IdCollector

    def summarize(self, batch: TypedBatch) -> Ids:
        return self.collector.summarize(batch)

    def trial(self, ids: Ids, dataset: Dataset) -> Trial:
        rows = np.union1d(*differing_repeats(ids, dataset))
        tally = Tally(len(ids.rows), len(rows), _examples(rows))
        locator = ListedRows(rows, (self.collector.column,))
        return Trial(self.rule, tally, locator, self.collector.limit / LAST_HASH)


@dataclass(frozen=True, eq=False)
class _Dissenters(Locator):
    pair: Pair
    hashes: Hashes  # of a key and a value that is not its usual one

    def locate(self, batch: TypedBatch) -> Iterable[WrongCells]:
        key, dependent = self.pair
        values = hash_written(batch.columns[dependent], batch.strays.get(dependent))
        pairs = hash_pairs(hash_cells(batch.columns[key]), values)
        yield WrongCells(dependent, np.flatnonzero(np.isin(pairs, self.hashes)))


@dataclass(frozen=True)
class _DependencyProbe:
    rule: Rule
    pair: Pair

    def summarize(self, batch: TypedBatch) -> PairCounts:
        return PairCounter({self.pair: _MOST_PAIRS}, {}, None).count(batch)[self.pair]

    def trial(self, counts: PairCounts, dataset: Dataset) -> Trial:
        """All but a key's commonest value break the rule, and in a tie all do."""
        entries = pl.DataFrame({"key": counts.keys, "rows": counts.rows})
        rank = pl.col("rows").rank("max", descending=True).over("key")
        odd = entries.select(rank > 1).to_series().to_numpy()
        broken, examples = int(counts.rows[odd].sum()), _examples(counts.first[odd, 0])
        locator = _Dissenters(self.pair, hash_pairs(counts.keys[odd], counts.values[odd]))
        tally = Tally(int(counts.rows.sum()), broken, examples)
        return Trial(self.rule, tally, locator, counts.share)


@dataclass(frozen=True)
class _Uncheckable:
    rule: Rule
    fault: str

    def summarize(self, batch: TypedBatch) -> Tally:
        return Tally(fault=self.fault)

    def trial(self, tally: Tally, dataset: Dataset) -> Trial:
        return Trial(self.rule, tally)


RuleProbe = _RowProbe | _KeyProbe | _DependencyProbe | _Uncheckable


def probe_of(rule: Rule, view: View) -> RuleProbe:
    try:
        return _probe_of(rule, view)
    except InputError as fault:
        return _Uncheckable(rule, str(fault))


def _probe_of(rule: Rule, view: View) -> RuleProbe:
    places = {column.name: column.index for column in view.columns}
    for name in rule.columns:
        require_column(name, tuple(places))
    if rule.sql is not None:
        dtypes = _dtypes(rule, view)
        condition = condition_of(rule.sql, dtypes)
        columns = tuple(places[name] for name in condition.columns)
        return _SqlProbe(
            rule, columns, condition, tuple(map(dtypes.__getitem__, condition.columns))
        )
    columns = tuple(places[name] for name in rule.columns)
    if rule.kind == "key":
        limit = LAST_HASH * min(MOST_IDS, view.rows) // view.rows
        return _KeyProbe(rule, IdCollector(columns[0], (), limit))
    if rule.kind == "dependency":
        return _DependencyProbe(rule, Pair(*columns))
    if rule.pattern is not None:
        require_pattern(rule.pattern)
    return _TextProbe(rule, columns)


def _dtypes(rule: Rule, view: View) -> dict[str, pl.DataType]:
    """Two columns of numbers that turned into text could still be compared, but not rightly."""
    families, dtypes = dict(zip(rule.columns, rule.types or (), strict=False)), {}
    for column in view.columns:
        dtype, then = column.sampled.dtype, families.get(column.name)
        if then and not column.survey.filled:
            dtype = _BLANKS.get(then, dtype)
        if then and then != family_of(dtype):
            raise InputError(
                f"{quoted(column.name)} was of type {then}, and is now {family_of(dtype)}."
            )
        dtypes[column.name] = dtype
    return dtypes


def with_columns(rule: Rule, view: View) -> Rule:
    """An SQL rule with the columns that it names in this table, and their types."""
    if rule.sql is None:
        return rule
    dtypes = {column.name: column.sampled.dtype for column in view.columns}
    names = list(condition_of(rule.sql, dtypes).columns)
    return rule.model_copy(
        update={"columns": names, "types": [family_of(dtypes[n]) for n in names]}
    )


def try_rules(rules: Sequence[Rule], dataset: Dataset) -> list[Trial]:
    """On every row, in a further pass."""
    probes = [probe_of(rule, dataset.screening.view) for rule in rules]
    summaries = dataset.probe_again(probes)
    return [probe.trial(summary, dataset) for probe, summary in zip(probes, summaries, strict=True)]
