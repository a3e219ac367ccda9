"""Accepted suggestions: the values that a finding's locator gives its wrong cells."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Finding
from tabwitness.io.merging import merged
from tabwitness.phrasing import counted
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Located, Locator, WrongCells
from tabwitness.stats.arrays import Mask

# More different words than this make no set of categories.
_MOST_WORDS = 20_000


@dataclass(frozen=True)
class Offered:
    """What a locator suggests, over all rows."""

    suggested: int
    unsuggested: int
    columns: frozenset[int]
    fractional: frozenset[int]  # the columns that get a number that is not whole
    words: frozenset[tuple[int, str]]  # each with its column

    def merge(self, other: "Offered") -> "Offered":
        return merged(self, other, words=frozenset(sorted(self.words | other.words)[:_MOST_WORDS]))


@dataclass(frozen=True, eq=False)
class Suggestions:
    check: str
    action: str
    basis: str
    locator: Locator

    def summarize(self, batch: TypedBatch) -> Offered:
        suggested, columns, fractional = 0, set[int](), set[int]()
        words = set[tuple[int, str]]()
        found = list(self.locator.locate(batch))
        for column, where, values in _changes(found, batch.rows):
            suggested += int(where.sum())
            columns.add(column)
            if values.dtype == pl.String:
                words |= {(column, word) for word in values.drop_nulls().unique()}
            elif values.dtype.is_float() and (values % 1 != 0).any():
                fractional.add(column)
        flagged = sum(len(cells.rows) for cells in found)
        sets = frozenset(columns), frozenset(fractional), frozenset(words)
        return Offered(suggested, flagged - suggested, *sets)

    def changes(self, batch: TypedBatch) -> Iterator[tuple[int, Mask, pl.Series]]:
        """Each column with the cells that change, and a whole column that has their new values."""
        with np.errstate(all="ignore"):
            return _changes(list(self.locator.locate(batch)), batch.rows)


def _changes(found: list[WrongCells], rows: int) -> Iterator[tuple[int, Mask, pl.Series]]:
    for cells in found:
        if cells.column is not None and cells.suggestions is not None:
            values = cells.suggestions.clear(rows).scatter(cells.rows, cells.suggestions)
            if values.count():
                yield cells.column, values.is_not_null().to_numpy(), values


def may_suggest(finding: Finding, dataset: Dataset) -> bool:
    """False if the second pass has shown that the finding's locator suggests nothing."""
    locator = finding.exhibit.locator
    return locator is not None and all(
        summary.suggested
        for probe, summary in dataset.probed(finding.check)
        if probe is locator and isinstance(summary, Located)
    )


def unsuggested_notices(offers: Mapping[Suggestions, Offered]) -> list[str]:
    left = Counter[str]()
    for suggestions, offered in offers.items():
        left[suggestions.check] += offered.unsuggested
    return [
        f"{check}: left {counted(count, 'flagged cell')} unchanged, because no value could be "
        "suggested. tabwitness audit --cells lists them."
        for check, count in (+left).items()
    ]
