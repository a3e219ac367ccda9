"""The strays of a typed column that are not told as typos, damaged text or broken formats."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from tabwitness.checks.text_cells import TextLocator, claimants, may_have_claimed
from tabwitness.dataset.dataset import Dataset, DatasetColumn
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


def untold_strays(dataset: Dataset, columns: Sequence[DatasetColumn]) -> dict[str, Strays]:
    """By name. Where another check shares a column's strays, this costs one further pass."""
    shared, earlier = may_have_claimed(dataset), claimants(dataset.screening.view)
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
