"""What the checks of text share: locators that judge a cell by its text, and their findings."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.screening.view import Column, View
from tabwitness.findings import Cost, Exhibit, Finding
from tabwitness.io.stored import as_text
from tabwitness.levels import Level
from tabwitness.phrasing import listing, quoted, quoted_pair
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Located, Locator, WrongCells

# The checks that flag a cell for its own text, in the order in which they get to claim it.
_CLAIMING = ("damaged-text", "typos", "mixed-formats")
_SHOWN_VALUES = 2
# The names of most firms, products and jobs are shorter than this, and most sentences longer.
_LONGEST_LABEL = 50


class _Deferred:
    """Stands for the summary of a locator that the second pass cannot run."""

    def merge(self, other: "_Deferred") -> "_Deferred":
        return self


@dataclass(frozen=True)
class TextLocator(Locator):
    """Judges each distinct text of one column. In a typed column those are the strays."""

    column: int
    _: KW_ONLY
    earlier: tuple[Locator, ...] = ()  # the cells that these flag are left to them
    spared: frozenset[str] = frozenset()  # and so are these texts

    # It reads a typed column as the source wrote it, which only a further pass can give it.
    reads_written = False

    @abstractmethod
    def screen(self, text: pl.Series) -> pl.Series:
        """A fast test that every wrong cell passes."""

    @abstractmethod
    def judge(self, text: pl.Series) -> dict[str, Any]:
        """The wrong ones among distinct screened texts, each with its suggestion or None."""

    def text_in(self, batch: TypedBatch) -> pl.Series | None:
        if self.reads_written:
            return as_text(batch.written[self.column])
        values = batch.columns[self.column]
        return values if values.dtype == pl.String else batch.strays.get(self.column)

    def suspects(self, text: pl.Series) -> pl.Series:
        distinct = text.filter(self.screen(text)).unique()
        return distinct.filter(~distinct.str.strip_chars().is_in(list(self.spared)))

    def may_flag(self, column: Column) -> bool:
        """False where the first pass has shown that no cell is wrong."""
        if column.format.type != "string":
            tails = column.survey.tails
            return tails is not None and column.survey.filled > tails.total
        return column.survey.levels is None or len(self.suspects(texts_of(column))) > 0

    def locate(self, batch: TypedBatch) -> Iterable[WrongCells]:
        text = self.text_in(batch)
        if text is None or not len(suspects := self.suspects(text)):
            return
        if wrong := self.judge(suspects):
            rows = np.flatnonzero(text.is_in(list(wrong)).fill_null(False))
            rows = np.setdiff1d(rows, flagged_rows(self.earlier, batch, self.column))
            suggestions = pl.Series([wrong[cell] for cell in text.gather(rows)])
            yield WrongCells(self.column, rows, suggestions if suggestions.count() else None)

    def summarize(self, batch: TypedBatch) -> Any:
        involved = (self, *self.earlier)
        if not batch.written and any(getattr(each, "reads_written", False) for each in involved):
            return _Deferred()
        found = list(self.locate(batch))
        if found and self.reads_written:
            columns = list(batch.columns)
            columns[self.column] = as_text(batch.written[self.column])
            batch = replace(batch, columns=columns)
        return Located.of(found, batch)


def texts_of(column: Column) -> pl.Series:
    return pl.Series(list(column.levels), dtype=pl.String)


def flagged_rows(locators: Iterable[Locator], batch: TypedBatch, column: int) -> np.ndarray:
    found = (cells for locator in locators for cells in locator.locate(batch))
    rows = [cells.rows for cells in found if cells.column == column]
    return np.concatenate([np.empty(0, np.int64), *rows])


def claimants(view: View) -> dict[int, tuple[Locator, ...]]:
    """By column, the locators so far that flag cells for their text."""
    found: dict[int, tuple[Locator, ...]] = {}
    for check, probe in view.probes:
        column = getattr(probe, "column", None)
        if check in _CLAIMING and isinstance(probe, Locator) and column is not None:
            found[column] = (*found.get(column, ()), probe)
    return found


def told_texts(view: View, *checks: str) -> dict[int, frozenset[str]]:
    """By column, the texts that are already told as missing-value codes, or by these checks."""
    found: dict[int, frozenset[str]] = {}
    for suspect in view.suspects:
        if suspect.check in ("missing-code", *checks):
            found[suspect.column] = found.get(suspect.column, frozenset()) | suspect.watch.texts
    return found


def located_by(dataset: Dataset, check: str) -> Iterator[tuple[Any, Located]]:
    """The check's locators that found something. Those that read written text cost a pass."""
    probed = list(dataset.probed(check))
    later = [locator for locator, summary in probed if isinstance(summary, _Deferred)]
    for locator, located in [*probed, *zip(later, dataset.probe_again(later), strict=True)]:
        if isinstance(located, Located) and located.rows:
            yield locator, located


def may_have_claimed(dataset: Dataset) -> set[int]:
    """The columns in which the second pass found, or left open, a cell that is wrong as text."""
    return {
        locator.column
        for check in _CLAIMING
        for locator, summary in dataset.probed(check)
        if isinstance(summary, _Deferred) or (isinstance(summary, Located) and summary.rows)
    }


def is_free_text(column: Column) -> bool:
    """Sentences, as opposed to labels and names."""
    lengths = texts_of(column).str.len_chars().to_numpy()
    return bool(len(lengths) and np.median(lengths) > _LONGEST_LABEL)


def examples_of(located: Located) -> str:
    values = dict.fromkeys(str(example.value) for example in located.examples)
    return listing(map(quoted, list(values)[:_SHOWN_VALUES]))


def finding_on_cells(
    dataset: Dataset,
    check: str,
    level: Level,
    found: tuple[Any, Located],
    headline: str,
    price: str,
    advice: str,
) -> Finding:
    locator, located = found
    column = dataset.by_name[dataset.name_at(locator.column)]
    filled = max(column.screened.survey.filled, located.rows)
    changes = dict.fromkeys(
        "{} is probably {}.".format(*quoted_pair(str(example.value), str(example.suggestion)))
        for example in located.examples
        if example.suggestion is not None
    )
    return Finding(
        check,
        level,
        headline,
        (column.name,),
        advice,
        located.rows,
        price,
        Cost("usable values", filled - located.rows, filled),
        evidence=tuple(changes)[:5],
        rows=located.example_rows,
        exhibit=Exhibit(locator=locator),
    )
