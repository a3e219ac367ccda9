"""What every kind of file or frame looks like once it is open."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from tabwitness.io.merging import merged
from tabwitness.levels import Level
from tabwitness.passports.parts import natural
from tabwitness.phrasing import shortened
from tabwitness.stats.arrays import Ints

if TYPE_CHECKING:
    from tabwitness.io.arrow import ArrowSchema

# Enough lines to repair a file by hand. The counts are exact beyond it.
KEPT_LINES = 1000
# Large enough to hide per-batch overhead, small enough that several fit in memory at once.
BATCH_CELLS = 2_000_000
MIN_BATCH_ROWS = 1000
# Rows of long text make a batch well before they reach that many cells.
BATCH_BYTES = 24_000_000
WORKBOOKS = ("xlsx", "xls", "ods")


class Line(NamedTuple):
    """A line of the file that is not a row of the table."""

    number: int
    reason: str
    text: str
    file: str | None = None  # if the table has several

    @property
    def place(self) -> str:
        return f"{self.number:,}" + (f" of {self.file}" if self.file else "")


@dataclass(frozen=True)
class SetAside:
    """The account of every line that was not read as a row."""

    blank: int = 0
    malformed: int = 0
    skipped: int = 0
    malformed_lines: tuple[Line, ...] = ()
    skipped_lines: tuple[Line, ...] = ()
    rows_by_part: Counter[str] = field(default_factory=Counter)  # the lines that were rows

    @classmethod
    def of(
        cls, *, malformed: Sequence[Line] = (), skipped: Sequence[Line] = (), blank: int = 0
    ) -> "SetAside":
        return cls(blank, len(malformed), len(skipped), _first(malformed), _first(skipped))

    def merge(self, other: "SetAside") -> "SetAside":
        malformed = _first(self.malformed_lines + other.malformed_lines)
        skipped = _first(self.skipped_lines + other.skipped_lines)
        return merged(self, other, malformed_lines=malformed, skipped_lines=skipped)


def in_order(lines: Iterable[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: (natural(line.file or ""), line))


def _first(lines: Iterable[Line]) -> tuple[Line, ...]:
    kept = in_order(lines)[:KEPT_LINES]
    return tuple(line._replace(text=shortened(line.text, 200)) for line in kept)


@dataclass(frozen=True)
class RawBatch:
    """Consecutive rows as the source holds them. Columns are named by `slot`."""

    offset: int
    frame: pl.DataFrame
    aside: SetAside = field(default_factory=SetAside)
    done: float = 1.0  # the share of the source read so far
    # Cells that the reader had to alter, by column and by a phrase that follows "N cells were".
    altered: Mapping[tuple[int, str], pl.Series] = field(default_factory=dict)

    def pieces(self) -> Iterator["RawBatch"]:
        """A whole table as batches. The first has the account of the lines."""
        size, rows = batch_rows(self.frame.width), max(self.frame.height, 1)
        for offset in range(0, rows, size):
            altered = {key: cells.slice(offset, size) for key, cells in self.altered.items()}
            aside, done = SetAside() if offset else self.aside, min(1.0, (offset + size) / rows)
            yield RawBatch(offset, self.frame.slice(offset, size), aside, done, altered)


@dataclass(frozen=True)
class Dialect:
    """How the rows lie in the file."""

    format: str
    encoding: str | None = None
    compression: str | None = None  # as a Data Package names it: gz, zip and so on
    separator: str | None = None  # " " stands for any run of spaces and tabs
    quote: str | None = None
    trimmed: bool = False  # spaces around fields are layout, not content
    ragged: bool = False  # the writer left out empty cells at the end of a row
    header: bool = True
    header_line: int | None = None
    sheet: str | None = None
    other_sheets: tuple[str, ...] = ()
    name_lines: tuple[int, ...] = ()  # the header rows that were joined into names, if several
    escape: str | None = None  # what stands before a quote inside quotes, if it is not doubled
    null: str | None = None  # the writer's own mark for a missing value, which is read as one
    member: str | None = None  # its name in a zip archive
    snapshot: str | None = None  # of a lake table, such as "Delta Lake version 3"

    @property
    def has_header_line(self) -> bool:
        """Whether the names were picked out from among the lines, as in text or a sheet."""
        return self.format == "csv" or self.format in WORKBOOKS

    @property
    def is_typed(self) -> bool:
        """Whether each column came with its name and one type."""
        return not self.has_header_line and self.format not in ("jsonl", "json")


@dataclass(frozen=True)
class Guess:
    """Something about the file that the reader assumed, or left out, and that could be wrong."""

    topic: str  # such as "encoding", "header" or "sheet"; a dismissal names it
    level: Level
    message: str  # what was seen, and how it was read
    advice: str  # how to read it the other way
    redacted: str  # the message with no text from the file in it
    confirm: Mapping[str, Any] = field(default_factory=dict)  # reading options that settle it
    columns: tuple[int, ...] = ()  # by position
    count: int = 1
    lines: tuple[int, ...] = ()


class PartColumn(NamedTuple):
    """A column as one of several files has it."""

    label: str
    kind: str | None  # what its first cells are, in words
    stored: str | None  # its type in a Parquet file
    mark: str | None  # the decimal mark, if the files differ in it
    day_first: bool | None  # likewise


@dataclass(frozen=True)
class Part:
    name: str  # its path below the table's folder
    dialect: Dialect
    columns: dict[int, PartColumn]  # in its own order, by their place in the table
    from_folders: tuple[int, ...]  # the columns that its key=value folders fill
    guessed_mark: bool


@dataclass(frozen=True)
class Parts:
    """The files of a folder or a pattern."""

    read: tuple[Part, ...]
    empty: tuple[str, ...]
    passed_over: tuple[str, ...]
    declared: tuple[str, ...]  # those with declarations in a passport of their own


class Codebook(NamedTuple):
    """What a Stata, SPSS or SAS file declares about a column's values, which are spelt as text."""

    missing: tuple[str, ...]
    labels: Mapping[str, str]


class Extent(NamedTuple):
    """A file that any process can read from any row on."""

    rows: int
    read: Callable[[int, int], Iterator[pl.DataFrame]]  # given the first row and how many
    part: str | None = None


@dataclass(frozen=True)
class Source:
    """An open table. `batches` can be called again for each pass."""

    names: tuple[str, ...]
    dialect: Dialect
    batches: Callable[[], Iterator[RawBatch]]
    unnamed: frozenset[int] = frozenset()  # columns whose names we made up
    parts: Parts | None = None
    extents: Sequence[Extent] | None = None  # of Parquet
    ordered: bool = True  # someone wrote the rows in this order, as is not so in Spark
    guesses: tuple[Guess, ...] = ()
    meanings: Mapping[int, str] = field(default_factory=dict)  # from further header rows
    labels: tuple[str, ...] = ()  # the names as the source spells them
    left_out: tuple[str, ...] = ()  # columns of the file that are not the table's
    arrow: "ArrowSchema | None" = None  # the types that it came with, if through Arrow
    has_unread_index: bool = False  # pandas' unnamed whole numbers, other than 0, 1, 2 ...
    key: tuple[str, ...] = ()  # the primary key that its database declares
    codebooks: Mapping[int, Codebook] = field(default_factory=dict)
    # `batches`, less any that it can pass over for holding none of these rows.
    batches_with: Callable[[Ints], Iterator[RawBatch]] | None = None

    def rows_at(self, rows: Ints) -> pl.DataFrame:
        """A few rows, which must be in order, after a whole pass."""
        frames = []
        for batch in self.batches_with(rows) if self.batches_with else self.batches():
            start, stop = np.searchsorted(rows, [batch.offset, batch.offset + batch.frame.height])
            frames.append(batch.frame[rows[start:stop] - batch.offset])
            if stop == len(rows):
                break
        return pl.concat(frames)

    def is_text(self, column: int) -> bool:
        """Whether the column's strings were typed by nobody, as in a CSV file or a folder name."""
        if self.parts is None:
            return self.dialect.format == "csv"
        return any(p.dialect.format == "csv" or column in p.from_folders for p in self.parts.read)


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
