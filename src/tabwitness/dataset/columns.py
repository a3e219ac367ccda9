"""The column reader: every row of the columns that a job asks for, and of no others."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import polars as pl

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.held_columns import Cells, cells_at
from tabwitness.dataset.loading import require_column
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.errors import InputError
from tabwitness.io import stored
from tabwitness.io.types.cells import Converted, convert_cells
from tabwitness.phrasing import quoted
from tabwitness.scan.column_count import without_codes
from tabwitness.scan.hashing import fold
from tabwitness.scan.spread import Spread
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats

# With more values than this, whole numbers beside a word are a measure with a stray cell.
_MOST_LABELS = 25
_ANSWERS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
_Item = TypeVar("_Item", str, float)


@dataclass(frozen=True)
class ColumnBatch:
    """One column's cells in one batch of rows. They are typed when first asked for."""

    column: DatasetColumn
    raw: pl.Series  # as the source holds them

    @cached_property
    def _converted(self) -> Converted:
        return convert_cells(self.raw, self.column.screened.format)

    @property
    def typed(self) -> pl.Series:
        """With the missing-value codes still in."""
        return self._converted.values

    @property
    def strays(self) -> pl.Series | None:
        """The text of the cells that do not fit the column's type."""
        return self._converted.strays

    def values(self, verbatim: Collection[str] = (), as_text: Collection[str] = ()) -> pl.Series:
        """As `read_columns` gives them."""
        codes = tuple(dict.fromkeys(code.watch for code in removed_codes(self.column, verbatim)))
        cells = without_codes(self.typed, codes)
        if self.column.name not in as_text:
            return cells
        text = stored.as_text(self.raw).set(cells.is_null(), None)
        return text if self.strays is None else text.fill_null(without_codes(self.strays, codes))


def read_batches(dataset: Dataset, names: Collection[str]) -> Spread[dict[str, ColumnBatch]]:
    """These columns, a batch of rows at a time, where the rows lie."""
    for name in names:
        if name not in dataset.by_name:
            require_column(name, dataset.names)
    columns = [dataset.by_name[name] for name in names]
    positions = [column.screened.index for column in columns]

    def chosen(raw: Cells) -> dict[str, ColumnBatch]:
        return {column.name: ColumnBatch(column, raw[column.screened.index]) for column in columns}

    batches = dataset.held.batches(positions)
    return (batches or dataset.batches.map(lambda raw: cells_at(raw, positions))).map(chosen)


def read_rows(
    dataset: Dataset,
    names: Collection[str],
    verbatim: Collection[str] = (),
    as_text: Collection[str] = (),
) -> Spread[dict[str, pl.Series]]:
    """What `read_columns` gives, a batch of rows at a time."""
    return read_batches(dataset, names).map(
        lambda batch: {name: cells.values(verbatim, as_text) for name, cells in batch.items()}
    )


def read_columns(
    dataset: Dataset,
    names: Collection[str],
    verbatim: Collection[str] = (),
    as_text: Collection[str] = (),
) -> dict[str, pl.Series]:
    """Every row of these columns, typed, with proven and declared codes as missing values.

    In `verbatim` columns, such as arms, labels and scores, a number is a code only if declared.
    Those `as_text` are spelt as in the file, with any words that lie among their numbers.
    """
    batches = list(read_rows(dataset, names, verbatim, as_text))
    return {name: pl.concat([batch[name] for batch in batches], rechunk=True) for name in names}


def read_with_arm(dataset: Dataset, arm: str, others: Sequence[str] = ()) -> dict[str, pl.Series]:
    """An arm is a name, so one such as 10% stays as the file spells it."""
    column = dataset.by_name[arm].screened
    as_text = [arm] if column.is_numeric and not column.survey.tally.native else []
    return read_columns(dataset, [*others, arm], verbatim=[arm], as_text=as_text)


def removed_codes(column: DatasetColumn, verbatim: Collection[str]) -> list[Suspect]:
    codes = [suspect for suspect in column.suspects if suspect.watch in column.plan.missing]
    if column.name not in verbatim:
        return codes
    return [suspect for suspect in codes if suspect.declared or isinstance(suspect.value, str)]


def is_labelled(column: DatasetColumn) -> bool:
    """Whether a column that was typed as numbers holds labels such as 10, 20 and "other"."""
    worded = column.count.strays.count and column.type == "integer"
    few = column.distinct.count + len(column.count.stray_words) <= _MOST_LABELS
    return bool(column.screened.is_numeric and few and worded)


def numbers_of(cells: pl.Series, name: str) -> Floats:
    """Yes counts as 1 and no as 0, so that their mean is a share."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return as_floats(cells)
    words = fold(cells.cast(pl.String))
    others = words.filter(~words.is_in(list(_ANSWERS))).drop_nulls()
    if len(others):
        raise InputError(
            f"{quoted(name)} holds {quoted(others[0])}, which is not a number, so the column has "
            "no mean. Choose a numeric or yes/no column, or declare that value as missing."
        )
    return as_floats(words.replace_strict(_ANSWERS, return_dtype=pl.Float64))


def listed(given: _Item | Sequence[_Item]) -> list[_Item]:
    """A repeatable option, which Python callers may also give as one value."""
    return [given] if isinstance(given, str | int | float) else list(given)
