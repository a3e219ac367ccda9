"""One file of many: a first look at it, and its rows on each later pass."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.limits import UNQUESTIONED_BYTES
from tabwitness.io.options import ReadOptions
from tabwitness.io.packing import PACKINGS, Content
from tabwitness.io.parts.conventions import Habits, habits_of, total
from tabwitness.io.signatures import format_of
from tabwitness.io.source import Codebook, Dialect, Extent, Guess, RawBatch, Source
from tabwitness.io.stored import STORED

Opener = Callable[[Path, ReadOptions], Source]

# A part's habits are judged on this many cells, and on the rest only where those settle nothing.
_HEAD_CELLS = 20_000
_FEWEST_HEAD_ROWS = 20
# Opening a file this small costs more than its rows do, so they are kept between passes.
SMALL_BYTES = 100_000
# A packed file of nothing is its header, which may hold a long file name.
_BLANK_BYTES = 300
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class PartFile:
    """It holds no open source, since thousands of those would fill the memory."""

    name: str
    path: Path
    options: ReadOptions
    opener: Opener
    dialect: Dialect
    columns: tuple[str, ...]  # as the reader names them
    labels: tuple[str, ...]  # the same or, without a header, the other parts'
    unnamed: frozenset[int]
    dtypes: tuple[pl.DataType, ...]
    habits: dict[int, Habits]  # of the text columns
    has_rows: bool
    kept: tuple[RawBatch, ...] | None
    weight: int  # of `kept`, in bytes
    extent: Extent | None
    guesses: tuple[Guess, ...]
    meanings: Mapping[int, str]
    left_out: tuple[str, ...]
    codebooks: Mapping[int, Codebook]

    @property
    def partitions(self) -> dict[str, str | None]:
        """The values that its key=value folders give."""
        pairs = (step.partition("=") for step in self.name.split("/")[:-1])
        return {
            unquote(key): None if value == _NO_PARTITION else unquote(value)
            for key, equals, value in pairs
            if key and equals
        }

    def is_padding(self, at: int) -> bool:
        return at in self.unnamed and at in self.habits and not self.habits[at].filled

    def batches(self) -> Iterator[RawBatch]:
        if self.kept is not None:
            yield from self.kept
            return
        with _naming(self.name, self.path):
            source = self.opener(self.path, self.options)
            if source.names != self.columns:
                raise InputError(f"{self.path.name} changed while it was being read. Try again.")
            yield from source.batches()


def is_blank(path: Path) -> bool:
    """Whether a part holds nothing at all, as Spark's do for an empty partition."""
    if not path.is_file() or path.stat().st_size > _BLANK_BYTES:
        return False
    content = path.read_bytes()
    with suppress(InputError):  # opening it will name any damage
        if (packing := format_of(content, path.name)) in PACKINGS and packing != "zip":
            with Content(path, packing, None, UNQUESTIONED_BYTES).open() as (data, _):
                content = data.read()
    return not content.removeprefix(b"\xef\xbb\xbf").strip()


def look_at(name: str, path: Path, options: ReadOptions, opener: Opener, keep: bool) -> PartFile:
    with _naming(name, path):
        source = opener(path, options)
        small = keep and path.stat().st_size <= SMALL_BYTES
        kept = tuple(source.batches()) if small else None
        frames = (batch.frame for batch in (source.batches() if kept is None else kept))
        frames = (frame for frame in frames if frame.height)
        first = next(frames, pl.DataFrame())
        columns = first.get_columns()
        texts = [at for at, column in enumerate(columns) if column.dtype in (pl.String, STORED)]
        rows = max(_FEWEST_HEAD_ROWS, _HEAD_CELLS // len(source.names))
        habits = dict(zip(texts, habits_of([columns[at].head(rows) for at in texts]), strict=True))
        doubtful = [at for at in texts if _is_open(habits[at])] if first.height > rows else []
        for frame in chain([first.slice(rows)], frames) if doubtful else ():
            for at in doubtful:
                habits[at] = total([habits[at], *habits_of([frame.to_series(at)])])
            if not (doubtful := [at for at in doubtful if _is_open(habits[at])]):
                break
    # Polars spends some hundreds of bytes on a column, and 16 on a cell, beyond their content.
    weight = sum(
        int(batch.frame.estimated_size()) + batch.frame.width * (500 + 16 * batch.frame.height)
        for batch in kept or ()
    )
    if source.dialect.encoding:  # detection reads the whole file, so once is enough
        options = replace(options, encoding=source.dialect.encoding)
    return PartFile(
        name, path, options, opener, source.dialect, source.names, source.names,
        source.unnamed, tuple(first.dtypes), habits, bool(first.height), kept, weight,
        source.extents[0] if source.extents else None, source.guesses, source.meanings,
        source.left_out, source.codebooks,
    )  # fmt: skip


def _is_open(habits: Habits) -> bool:
    return habits.has_doubtful_numbers or habits.has_doubtful_dates


@contextmanager
def _naming(name: str, path: Path) -> Iterator[None]:
    """Every partition has a part-0, so an error gives the path below the table's folder."""
    try:
        yield
    except InputError as error:
        text = str(error)
        if text.startswith(path.name):
            raise InputError(name + text.removeprefix(path.name)) from None
        raise InputError(text if name in text else f"{name}: {text}") from None
