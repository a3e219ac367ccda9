"""A population table, and the cell of it to which each row belongs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.dataset.columns import read_batches
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import require_column
from tabwitness.errors import InputError
from tabwitness.estimation.ipw import Strata
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.scan.hashing import fold
from tabwitness.scan.typed import as_floats

_SIZE_WORD = re.compile(r"(?i)n|count|size|share|percent|proportion|total|pop|population|weight")


@dataclass(frozen=True)
class Population:
    by: tuple[str, ...]
    size: str | None  # None where each row is one member
    cells: pl.DataFrame  # the labels, by position, and "size"

    def strata(self, columns: Mapping[str, pl.Series]) -> Strata:
        """A row with an empty label goes to a last cell of size 0, unless the table lists it."""
        rows = _labels([columns[name] for name in self.by])
        numbered = self.cells.with_row_index("cell")
        matched = rows.join(
            numbered, on=rows.columns, how="left", nulls_equal=True, maintain_order="left"
        )
        unknown = matched.filter(pl.col("cell").is_null()).select(rows.columns).drop_nulls()
        if len(unknown):
            names = map(self._name, unknown.unique(maintain_order=True).iter_rows())
            raise InputError(
                f"The population table has no stratum for {counted(len(unknown), 'row')}: "
                f"{listing(names, 3)}. Use the same spelling in both tables, or add the stratum "
                "with size 0."
            )
        return Strata(
            matched["cell"].fill_null(len(numbered)).cast(pl.Int64).to_numpy(),
            np.append(self.cells["size"].to_numpy(), 0),
            (*map(self._name, self.cells.drop("size").iter_rows()), "no label"),
        )

    def _name(self, labels: Sequence[str | None]) -> str:
        return " and ".join(
            f"{name} is {'empty' if label is None else quoted(label)}"
            for name, label in zip(self.by, labels, strict=True)
        )


def read_population(
    population: Dataset, own: Sequence[str], column: str, by: Sequence[str], size: str | None
) -> Population:
    """`own` are the columns of the table to be weighted. Names match in any letter case."""
    theirs = {name.strip().casefold(): name for name in population.by_name}
    match = {name: theirs[key] for name in own if (key := name.strip().casefold()) in theirs}
    match |= {name: name for name in own if name in population.by_name}
    if size is not None and size not in population.by_name:
        raise InputError(f"The population table has no column {quoted(size)} for --size.")
    for name in by:
        require_column(name, tuple(own), "--by")
        if name not in match:
            raise InputError(f"The population table has no column {quoted(name)} for --by.")
    by = list(dict.fromkeys(by)) or [n for n in match if n != column and match[n] != size]
    if not by:
        raise InputError(
            "The population table shares no column with the table. It needs the columns to "
            "weight by, under the same names, and a column of sizes."
        )
    keys = [match[name] for name in by]
    numeric = [c.name for c in population.columns if c.screened.is_numeric and c.name not in keys]
    labels, sizes = [], []
    sized = [size] if size else numeric
    for batch in read_batches(population, [*keys, *sized]):
        labels.append(_labels([batch[key].values() for key in keys]))
        # A cell of 9,999 people is no missing-value code.
        sizes.append({name: batch[name].typed for name in sized})
    cells = pl.concat(labels)
    size = size or _size_column(numeric, cells)
    counts = (
        pl.concat([batch[size] for batch in sizes]) if size else pl.ones(len(cells), eager=True)
    )
    numbers = as_floats(counts) if counts.dtype.is_numeric() else np.array([np.nan])
    if not (np.isfinite(numbers).all() and numbers.min() >= 0 and numbers.max() > 0):
        raise InputError(
            f"{quoted(size or '')} must give every row of the population table a size of 0 or "
            "more, and not all 0. Fix it, or pass another column as --size."
        )
    summed = cells.with_columns(size=numbers).group_by(cells.columns, maintain_order=True).sum()
    return Population(tuple(by), size, summed)


def _size_column(numeric: list[str], cells: pl.DataFrame) -> str | None:
    repeats = cells.is_duplicated().any()
    named = [name for name in numeric if _SIZE_WORD.fullmatch(name)]
    if len(named) == 1 and (not repeats or named[0].lower() not in ("size", "weight", "total")):
        return named[0]
    if len(numeric) == 1 and not repeats:
        return numeric[0]
    if not numeric and repeats:
        return None
    raise InputError(
        "It is not clear which column of the population table holds the size of each stratum. "
        "Pass it as --size. If each row is one member, remove the numeric columns that you do "
        "not weight by."
    )


def _labels(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """As text in which 2 is 2.0, and "North " is "north"."""
    texts = (fold(column.cast(pl.String)).str.replace(r"^(-?\d+)\.0$", "$1") for column in columns)
    return pl.DataFrame({str(at): text for at, text in enumerate(texts)})
