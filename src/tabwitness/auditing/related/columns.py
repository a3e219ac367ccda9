"""The columns of a table that could be keys, or could refer to one, with their values."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from tabwitness.auditing.related.names import Likeness, is_generic, is_key_name, likeness_to_table
from tabwitness.dataset.columns import read_rows
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.roles.ids import names_row_labels
from tabwitness.scan.hashing import fold
from tabwitness.stats.arrays import Hashes, Ints

# A key may repeat, which is a fault to report. With fewer distinct values it is no key.
_NEARLY_UNIQUE = 0.8
# With more, a column is as good as unique: a count of distinct values may be an estimate.
UNIQUE = 0.98
# In fewer rows, a column such as a city may be unique by accident.
_MANY_ROWS = 100
# These bound the search: keys and referring columns for each table, and values for each of those.
_MOST_KEYS, _MOST_REFERRING, _MOST_VALUES = 4, 100, 1000
# Longer text is prose. A UUID has 36 characters, and a SHA-256 has 64.
_LONGEST_KEY = 80
_WHOLE_NUMBER = r"^0*(\d+)(?:\.0+)?$"


@dataclass(frozen=True, eq=False)
class KeyColumn:
    table: str
    name: str
    texts: pl.Series  # distinct values, without differences of case, padding or type
    hashes: Hashes  # of `texts`, ascending
    counts: Ints  # the rows that hold each
    rows: int  # of its table
    unique_share: float  # distinct values for each filled row
    is_main: bool = False  # the key that the table's own name stands for
    has_root: bool = False  # some row refers to no other, as the top of a hierarchy does

    @cached_property
    def numbers(self) -> Ints | None:
        """In ascending order, if nearly all of the values are whole numbers."""
        numbers = self.texts.cast(pl.Int64, strict=False).drop_nulls()
        return numbers.sort().to_numpy() if len(numbers) >= 0.9 * len(self.texts) else None

    @cached_property
    def shapes(self) -> dict[str, int]:
        """How many values have each shape."""
        return dict(shapes_of(self.texts).rename("shape").value_counts().iter_rows())

    def holds(self, other: "KeyColumn") -> np.ndarray:
        """For each value of the other column, whether it is among these."""
        places = np.minimum(np.searchsorted(self.hashes, other.hashes), len(self.hashes) - 1)
        return np.asarray(self.hashes[places] == other.hashes)


def shapes_of(texts: pl.Series) -> pl.Series:
    """Each letter as a, and each digit as 9."""
    return texts.str.replace_all(r"\p{L}", "a").str.replace_all(r"\d", "9")


def referring_columns(table: str, dataset: Dataset) -> list[KeyColumn]:
    """From the audit's sample of the rows, so it costs no pass."""
    columns = sorted(_eligible(dataset), key=lambda column: not is_key_name(column.name))
    first = dataset.studied[dataset.columns[0].name]
    found = []
    for column in columns[:_MOST_REFERRING]:
        cells = dataset.studied[column.name]
        has_root = column.count.missing.count > 0 or cells[0] in (0, -1, first[0])
        sampled = _key_column(table, column.name, cells, dataset.rows, _MOST_VALUES)
        found.append(replace(sampled, has_root=has_root))
    return found


def key_columns(
    table: str, noun: str, dataset: Dataset, primary: Collection[str]
) -> list[KeyColumn]:
    """With all their values. `noun` is the table's name without a file's ending."""
    first = next((c.name for c in dataset.columns if not names_row_labels(c.name)), None)

    def signs(column: DatasetColumn) -> tuple[bool, ...]:
        """That it is the table's main key, the firmest first."""
        name = column.name
        return (
            [name] == list(primary),
            is_key_name(name) and is_generic(name) and name == first,
            likeness_to_table(name, noun) >= Likeness.PART,
            name == first,
        )

    def is_key(column: DatasetColumn) -> bool:
        share = column.distinct.count / dataset.rows
        if any(signs(column)):
            return share >= _NEARLY_UNIQUE
        marks = column.type == "string", is_key_name(column.name), dataset.rows >= _MANY_ROWS
        return share >= UNIQUE and sum(marks) >= 2

    keys = sorted(filter(is_key, _eligible(dataset)), key=signs, reverse=True)[:_MOST_KEYS]
    names = [column.name for column in keys]
    cells = dataset.studied
    if names and len(cells[names[0]]) < dataset.rows:
        batches = list(read_rows(dataset, names))
        cells = {name: pl.concat([batch[name] for batch in batches]) for name in names}
    return [
        _key_column(table, name, cells[name], dataset.rows, is_main=name == names[0])
        for name in names
    ]


def _eligible(dataset: Dataset) -> list[DatasetColumn]:
    """Whole numbers and short text."""

    def could_be_key(column: DatasetColumn) -> bool:
        if column.type not in ("string", "integer", "number"):
            return False
        cells = dataset.studied[column.name].drop_nulls()
        if column.type == "string":
            return len(cells) > 0 and bool((cells.str.len_chars() <= _LONGEST_KEY).mean() > 0.5)  # type: ignore[operator]
        return len(cells) > 0 and bool((cells % 1 == 0).all())

    return list(filter(could_be_key, dataset.columns))


def _key_column(
    table: str,
    name: str,
    cells: pl.Series,
    rows: int,
    most: int | None = None,
    is_main: bool = False,
) -> KeyColumn:
    """The `most` values that hash lowest are a fair sample of them."""
    texts = cells.drop_nulls().cast(pl.String).rename("text")
    if not cells.dtype.is_integer():
        texts = fold(texts).str.replace(_WHOLE_NUMBER, "${1}")
    counts = texts.value_counts().with_columns(hash=pl.col("text").hash()).sort("hash")
    kept = counts[:most]
    hashes, repeats = kept["hash"].to_numpy(), kept["count"].to_numpy().astype(np.int64)
    return KeyColumn(
        table, name, kept["text"], hashes, repeats, rows, len(counts) / len(texts), is_main
    )
