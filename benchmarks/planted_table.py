"""A real table as text, what it offers to plant a fault in, and the record of a planting."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, permutations

import numpy as np
import polars as pl

# A column with fewer values than this is a rating or a category, and not a measurement.
MEASURE_VALUES = 15
# A relation that fewer rows bear out could be chance.
RELATION_ROWS = 40
# A value in fewer rows than this has no settled spelling.
COMMON_ROWS = 8


class Unsuited(Exception):
    """The table has no place for this kind of fault."""


@dataclass(frozen=True)
class Planting:
    """Rows are counted from 0, in `faulty`."""

    base: pl.DataFrame  # before the fault, but with any derived column
    faulty: pl.DataFrame
    cells: set[tuple[int, str]]
    how: str
    inserted: set[int] = field(default_factory=set)  # rows that `base` does not have


class Table:
    """Every cell is text, as in the file. Planters draw from `random`."""

    def __init__(self, text: pl.DataFrame) -> None:
        self.text, self.rows = text, len(text)
        self.random = np.random.default_rng(0)
        parsed = {c.name: c.cast(pl.Float64, strict=False) for c in text if c.count() > len(c) / 2}
        self.numbers = {
            name: column.to_numpy()
            for name, column in parsed.items()
            if column.is_finite().sum() == text[name].count()
        }
        self.words = [name for name, column in parsed.items() if not column.count()]
        self.distinct = {name: text[name].drop_nulls().n_unique() for name in parsed}
        self.measures = [
            name
            for name in self.numbers
            if self.distinct[name] >= MEASURE_VALUES and not self._counts_rows(name)
        ]
        self.positive = [name for name in self.measures if np.nanmin(self.numbers[name]) >= 0]
        self.dates = self.matching(r"^\d{4}-\d\d-\d\d$")

    def _counts_rows(self, name: str) -> bool:
        """Whether it is a serial number or a time step: whole numbers that never fall."""
        steps = np.diff(self.numbers[name])
        return bool((steps >= 0).all() and (steps % 1 == 0).all())

    def matching(self, pattern: str) -> list[str]:
        return [name for name in self.words if self.text[name].str.contains(pattern).all()]

    def pick(self, choices: Sequence):
        if not len(choices):
            raise Unsuited
        return choices[self.random.integers(len(choices))]

    def some(self, among: np.ndarray | pl.Series, shares: Sequence[float]) -> np.ndarray:
        """One of `shares` of the table's rows, but one row at least, where `among` holds."""
        rows = np.flatnonzero(among)
        if not len(rows):
            raise Unsuited
        wanted = min(round(self.pick(shares) * self.rows), len(rows) // 4)
        return np.sort(self.random.choice(rows, max(wanted, 1), replace=False))

    def filled(self, *names: str) -> np.ndarray:
        return np.all([self.text[name].is_not_null().to_numpy() for name in names], axis=0)

    def decimals(self, name: str) -> int:
        return min(self.text[name].str.extract(r"\.(\d+)").str.len_chars().max() or 0, 10)

    def written(self, name: str, values: Iterable[float]) -> list[str | None]:
        return written(values, self.decimals(name))

    def common(self, pattern: str) -> tuple[str, np.ndarray]:
        """A column of text, and the rows of its common values that match."""
        value = pl.first()
        fits = value.str.contains(pattern) & (pl.len().over(value) >= COMMON_ROWS)
        places = [
            (name, self.text.select(name).select(fits.fill_null(False)).to_series().to_numpy())
            for name in self.words
        ]
        return self.pick([(name, rows) for name, rows in places if rows.sum() > self.rows / 4])

    def adding(self, **columns: Iterable) -> "Table":
        if set(columns) & set(self.text.columns):
            raise Unsuited
        added = (pl.Series(name, list(cells), pl.String) for name, cells in columns.items())
        table = Table(self.text.with_columns(added))
        table.random = self.random
        return table

    def replacing(self, rows: np.ndarray, how: str, columns: dict[str, Sequence]) -> Planting:
        """New text in these rows. A cell that it leaves as it was is not a planted one."""
        faulty = self.text.with_columns(
            self.text[name].clone().scatter(rows, pl.Series(list(cells), dtype=pl.String))
            for name, cells in columns.items()
        )
        cells = {
            (row, name)
            for name in columns
            for row in faulty[name].ne_missing(self.text[name]).arg_true()
        }
        if not cells:
            raise Unsuited
        return Planting(self.text, faulty, cells, how)

    def rewriting(self, name: str, rows: np.ndarray, how: str, edit: Callable) -> Planting:
        return self.replacing(rows, how, {name: [edit(c) for c in self.text[name].gather(rows)]})

    @cached_property
    def keys(self) -> list[str]:
        serial = [name for name in self.numbers if self._counts_rows(name)]
        return [name for name in self.words + serial if self.distinct[name] == self.rows]

    @cached_property
    def orders(self) -> list[tuple[str, str]]:
        """Pairs where the first is never above the second, although their ranges overlap."""
        days = {name: self.text[name].str.to_date(strict=False) for name in self.dates}
        days = {name: column.to_physical().to_numpy() for name, column in days.items()}
        found = []
        for values in ({name: self.numbers[name] for name in self.measures}, days):
            for (first, low), (second, high) in permutations(values.items(), 2):
                shuffled = np.random.default_rng(0).permutation(high)
                holds = (low < high).sum() >= RELATION_ROWS and not (low > high).any()
                if holds and (low > shuffled).mean() > 0.1:
                    found.append((first, second))
        return found

    @cached_property
    def sums(self) -> list[tuple[str, ...]]:
        """The parts, which are any two columns or a run of neighbours, and then their total."""
        names = list(self.numbers)
        runs = [tuple(names[at : at + n]) for n in range(3, 9) for at in range(len(names) - n + 1)]
        return self._results([*combinations(names, 2), *runs], np.sum)

    @cached_property
    def products(self) -> list[tuple[str, ...]]:
        return self._results(combinations(self.numbers, 2), np.prod)

    def _results(self, groups: Iterable[tuple[str, ...]], combine: Callable) -> list[tuple]:
        found, rounding = [], {name: 0.51 * 0.1 ** self.decimals(name) for name in self.measures}
        for parts in groups:
            values = np.array([self.numbers[name] for name in parts])
            result = combine(values, axis=0)
            for name in self.measures:
                total = self.numbers[name]
                if name in parts or (abs(result - total) > rounding[name]).any():
                    continue
                # Every part must matter, or a copy of a column would pass.
                rests = (combine(np.delete(values, at, 0), axis=0) for at in range(len(parts)))
                if all((abs(r - total) > rounding[name]).sum() >= RELATION_ROWS for r in rests):
                    found.append((*parts, name))
        return found

    @cached_property
    def dependencies(self) -> list[tuple[str, str]]:
        """Pairs where the first column, whose values repeat, determines the second."""
        return [
            (key, name)
            for key, name in permutations(self.distinct, 2)
            if 5 <= self.distinct[key] <= self.rows / 3
            and self.text[name].unique_counts().max() < 0.8 * self.rows
            and self.text.n_unique([key, name]) == self.text[key].n_unique()
        ]


def written(values: Iterable[float], decimals: int) -> list[str | None]:
    """Numbers as an export writes them, without trailing zeros."""
    return [
        None if np.isnan(value) else np.format_float_positional(round(value, decimals), trim="-")
        for value in map(float, values)
    ]
