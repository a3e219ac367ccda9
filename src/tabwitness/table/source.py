"""What every kind of file or frame looks like once it is open."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from tabwitness.phrasing import shortened

# Enough lines to repair a file by hand. The counts are exact beyond it.
KEPT_LINES = 1000
# Large enough to hide per-batch overhead, small enough that several fit in memory at once.
BATCH_CELLS = 2_000_000
MIN_BATCH_ROWS = 1000


class Line(NamedTuple):
    """A line of the file that is not a row of the table."""

    number: int
    reason: str
    text: str


@dataclass(frozen=True)
class SetAside:
    """The account of every line that was not read as a row."""

    blank: int = 0
    malformed: int = 0
    skipped: int = 0
    malformed_lines: tuple[Line, ...] = ()
    skipped_lines: tuple[Line, ...] = ()

    @classmethod
    def of(
        cls, *, malformed: Sequence[Line] = (), skipped: Sequence[Line] = (), blank: int = 0
    ) -> "SetAside":
        return cls(blank, len(malformed), len(skipped), _first(malformed), _first(skipped))

    def merge(self, other: "SetAside") -> "SetAside":
        return SetAside(
            self.blank + other.blank,
            self.malformed + other.malformed,
            self.skipped + other.skipped,
            _first(self.malformed_lines + other.malformed_lines),
            _first(self.skipped_lines + other.skipped_lines),
        )


def _first(lines: Iterable[Line]) -> tuple[Line, ...]:
    kept = sorted(lines)[:KEPT_LINES]
    return tuple(line._replace(text=shortened(line.text, 200)) for line in kept)


@dataclass(frozen=True)
class RawBatch:
    """Consecutive rows as the source holds them. Columns are named by `slot`."""

    offset: int
    frame: pl.DataFrame
    aside: SetAside = field(default_factory=SetAside)
    done: float = 1.0  # the share of the source read so far


@dataclass(frozen=True)
class Dialect:
    """How the rows lie in the file."""

    format: str
    encoding: str | None = None
    gzipped: bool = False
    separator: str | None = None  # " " stands for any run of spaces and tabs
    quote: str | None = None
    trimmed: bool = False  # spaces around fields are layout, not content
    ragged: bool = False  # the writer left out empty cells at the end of a row
    header: bool = True
    header_line: int | None = None
    sheet: str | None = None
    other_sheets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Source:
    """An open table. `batches` can be called again for each pass."""

    names: tuple[str, ...]
    dialect: Dialect
    batches: Callable[[], Iterator[RawBatch]]
    unnamed: frozenset[int] = frozenset()  # columns whose names we made up


def slot(index: int) -> str:
    """A column's name inside frames. Polars would read a user's `^x$` or `*` as a pattern."""
    return f"c{index}"


def text_schema(width: int) -> dict[str, type[pl.DataType]]:
    return {slot(index): pl.String for index in range(width)}


def batch_rows(width: int) -> int:
    return max(MIN_BATCH_ROWS, BATCH_CELLS // max(width, 1))


def unique_names(labels: Sequence[str]) -> tuple[str, ...]:
    """Column names from header cells: none empty and none repeated.

    >>> unique_names(["a", "a", "", "a_2"])
    ('a', 'a_3', 'column_3', 'a_2')
    """
    given = [label.strip() for label in labels]
    reserved, used, names = set(given), set(), []
    next_suffix: dict[str, int] = {}
    for position, label in enumerate(given, 1):
        name = base = label or f"column_{position}"
        while name in used or (name != label and name in reserved):
            next_suffix[base] = next_suffix.get(base, 1) + 1
            name = f"{base}_{next_suffix[base]}"
        used.add(name)
        names.append(name)
    return tuple(names)
