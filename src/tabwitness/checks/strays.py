"""The strays of a typed column that are not told as typos, damaged text or broken formats."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from tabwitness.checks.text_cells import TextLocator, claimants, may_have_claimed
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.findings import NotApplicable
from tabwitness.io.merging import merged
from tabwitness.io.types.cells import counts_of
from tabwitness.scan.column_count import first_words
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Located, Locator


@dataclass(frozen=True)
class Strays:
    count: int
    rows: tuple[int, ...]
    words: Counter[str]
    locator: Locator | None = None  # None if they are all the column's strays


@dataclass(frozen=True)
class _Left:
    located: Located
    words: Counter[str]

    def merge(self, other: "_Left") -> "_Left":
        return merged(self, other, words=first_words(self.words + other.words))


@dataclass(frozen=True)
class _OtherStrays(TextLocator):
    def screen(self, text: pl.Series) -> pl.Series:
        return text.is_not_null()

    def judge(self, text: pl.Series) -> dict[str, None]:
        return dict.fromkeys(text)

    def summarize(self, batch: TypedBatch) -> _Left:
        found, words = list(self.locate(batch)), Counter[str]()
        for cells in found:
            words = counts_of(batch.strays[self.column].gather(cells.rows))
        return _Left(Located.of(found, batch), first_words(words))


def mistyped_strays(dataset: Dataset) -> dict[int, Locator]:
    """By column, what finds the strays that are typos. The sample has no strays to show them."""
    from tabwitness.checks.typos.check import find_typos

    names = {
        column.name: column.screened.index
        for column in dataset.columns
        if any(re.search("[0-9]", word) for word in column.count.stray_words)
    }
    # A job that does not search for typos and formats has no such probe.
    searched, found = any(dataset.probed("mixed-formats")), {}
    with suppress(NotApplicable):
        for finding in find_typos(dataset) if names and searched else ():
            if finding.columns[0] in names and finding.exhibit.locator:
                found[names[finding.columns[0]]] = finding.exhibit.locator
    return found


def untold_strays(dataset: Dataset, columns: Sequence[DatasetColumn]) -> dict[str, Strays]:
    """By name. Where another check shares a column's strays, this costs one further pass."""
    shared, earlier = may_have_claimed(dataset), claimants(dataset.screening.view)
    for index, locator in mistyped_strays(dataset).items():
        shared.add(index)
        earlier[index] = (*earlier.get(index, ()), locator)
    found, locators = {}, {}
    for column in columns:
        index, strays = column.screened.index, column.count.strays
        found[column.name] = Strays(strays.count, strays.rows, column.count.stray_words)
        # All the strays of a declared type break the passport.
        if strays.count and index in shared and not column.screened.declared.if_declared("type"):
            codes = frozenset(text for suspect in column.suspects for text in suspect.watch.texts)
            locators[column.name] = _OtherStrays(index, earlier=earlier[index], spared=codes)
    for name, left in zip(locators, dataset.probe_again(list(locators.values())), strict=True):
        found[name] = Strays(
            left.located.rows, left.located.example_rows, left.words, locators[name]
        )
    return found
