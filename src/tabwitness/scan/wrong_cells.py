"""Wrong cells that no single value gives away, such as those that break a relation."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tabwitness.io.merging import merged
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.typed import TypedBatch
from tabwitness.stats.arrays import Ints


@dataclass(frozen=True)
class WrongCells:
    """Cells of one column of one batch."""

    column: int | None  # None for whole rows
    rows: Ints  # in the batch, ascending
    # One for each of `rows`, as text or in the column's type. Null where there is none.
    suggestions: pl.Series | None = None

    def without(self, others: Sequence[Ints]) -> "WrongCells":
        kept = np.flatnonzero(~np.isin(self.rows, np.concatenate([self.rows[:0], *others])))
        suggestions = None if self.suggestions is None else self.suggestions.gather(kept)
        return WrongCells(self.column, self.rows[kept], suggestions)


class Example(NamedTuple):
    row: int  # counted from 1
    column: int | None
    value: Any
    suggestion: Any


@dataclass(frozen=True)
class Located:
    """What a locator found."""

    rows: int  # with at least one wrong cell
    cells: Counter[int | None]  # by column
    suggested: int  # cells with a suggestion
    examples: tuple[Example, ...]  # the first few of each column

    @classmethod
    def of(cls, found: Iterable[WrongCells], batch: TypedBatch) -> "Located":
        wrong, cells = np.zeros(batch.rows, bool), Counter[int | None]()
        suggested, examples = 0, list[Example]()
        for part in found:
            if len(part.rows):
                wrong[part.rows] = True
                cells[part.column] += len(part.rows)
                suggested += 0 if part.suggestions is None else part.suggestions.count()
                examples += _examples(part, batch)
        return cls(int(wrong.sum()), cells, suggested, _earliest(examples))

    def merge(self, other: "Located") -> "Located":
        return merged(self, other, examples=_earliest(self.examples + other.examples))

    @property
    def example_rows(self) -> tuple[int, ...]:
        return tuple(sorted({example.row for example in self.examples})[:EXAMPLE_ROWS])


class Locator(ABC):
    """A probe that finds wrong cells from their own batch alone.

    A finding that carries one is listed by `audit --cells`, and its suggestions are what
    `clean --accept` writes.
    """

    # Its suggestions are text that their column's type would lose, as leading zeros are.
    writes_text = False

    @abstractmethod
    def locate(self, batch: TypedBatch) -> Iterable[WrongCells]: ...

    def summarize(self, batch: TypedBatch) -> Any:
        return Located.of(self.locate(batch), batch)


@dataclass(frozen=True, eq=False)
class ListedRows(Locator):
    """Rows whose numbers are known."""

    rows: Ints  # ascending, counted from 0
    columns: tuple[int | None, ...] = (None,)  # the flagged cells of each; None is the whole row

    def locate(self, batch: TypedBatch) -> Iterable[WrongCells]:
        start, end = np.searchsorted(self.rows, [batch.offset, batch.offset + batch.rows])
        return [WrongCells(column, self.rows[start:end] - batch.offset) for column in self.columns]


@dataclass(frozen=True)
class MissingValues(Locator):
    column: int

    def locate(self, batch: TypedBatch) -> Iterable[WrongCells]:
        yield WrongCells(self.column, np.flatnonzero(batch.columns[self.column].is_null()))


def _examples(part: WrongCells, batch: TypedBatch) -> Iterable[Example]:
    for at, row in enumerate(part.rows[:EXAMPLE_ROWS].tolist()):
        value = None if part.column is None else batch.columns[part.column][row]
        if value is None and part.column in batch.strays:
            value = batch.strays[part.column][row]
        suggestion = None if part.suggestions is None else part.suggestions[at]
        yield Example(batch.offset + row + 1, part.column, value, suggestion)


def _earliest(examples: Iterable[Example]) -> tuple[Example, ...]:
    kept, seen = [], Counter[int | None]()
    for example in sorted(examples, key=lambda example: (example.row, example.column or 0)):
        seen[example.column] += 1
        if seen[example.column] <= EXAMPLE_ROWS:
            kept.append(example)
    return tuple(kept)
