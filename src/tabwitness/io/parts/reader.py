"""A folder or a pattern of files, read as one table."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.options import ReadOptions
from tabwitness.io.parts.columns import Matching, as_type, match_columns, with_headers_checked
from tabwitness.io.parts.conventions import (
    Style,
    in_iso_order,
    settle_marks,
    settle_orders,
    with_points,
)
from tabwitness.io.parts.file import Opener, PartFile, is_blank, look_at
from tabwitness.io.parts.refusals import own_passports, require_one_table
from tabwitness.io.slots import slot
from tabwitness.io.source import (
    BATCH_BYTES,
    KEPT_LINES,
    Codebook,
    Dialect,
    Extent,
    Guess,
    Line,
    Part,
    PartColumn,
    Parts,
    RawBatch,
    SetAside,
    Source,
    batch_rows,
)
from tabwitness.io.stored import Kind, is_stored, kinds_of, text_of, with_cells
from tabwitness.passports.parts import Each, list_parts
from tabwitness.phrasing import counted, quoted

if TYPE_CHECKING:
    from tabwitness.io.arrow import ArrowSchema

# Small parts' rows are kept between passes up to this many bytes; beyond, they are opened again.
_KEEP_BYTES = 50_000_000
# Waiting frames are joined at this many, since a tiny frame is mostly overhead.
_LOOSE_FRAMES = 200
_RESPELT = "rewritten, since the files use different formats"


def open_parts(table: Path, options: ReadOptions, opener: Opener, elsewhere: Each | None) -> Source:
    found = list_parts(table)
    passports = own_passports(found)
    require_one_table(table, found, passports)
    root, names = found.root, [name for name in found.names if not is_blank(found.root / name)]
    files, room = list[PartFile](), _KEEP_BYTES
    if elsewhere:
        files += elsewhere(lambda name: look_at(name, root / name, options, opener, False), names)
    else:
        for name in names:
            files.append(look_at(name, root / name, options, opener, room > 0))
            room -= files[-1].weight
    if not files:
        raise InputError(f"Every file of {table} is empty. Check how they were saved.")
    files = with_headers_checked(table, files)
    # A part without rows has no say in the columns, unless its lines are malformed rows.
    files = [
        file for file in files if file.has_rows or any(b.aside.malformed for b in file.batches())
    ] or files[:1]
    matching = match_columns(files)
    styles = [_style(*pair) for pair in zip(files, matching.places, strict=True)]
    marks, guessed = settle_marks(styles, options.decimal)
    orders, unsettled = settle_orders(styles, options.day_first)
    for place, at in unsettled:
        raise InputError(
            f"The dates of {quoted(matching.names[at])} in {files[place].name} could be day first "
            "or month first, and the other files do not show which. Pass --day-first or "
            "--month-first, which then applies only to the ambiguous files."
        )
    read = {file.name for file in files}
    reader, guesses = _Reader(files, matching, marks, orders), set(guessed)
    parts = Parts(
        tuple(reader.part(place, place in guesses) for place in range(len(files))),
        empty=tuple(name for name in found.names if name not in read),
        passed_over=found.passed_over,
        declared=tuple(
            name
            for name, own in passports.items()
            if any(column.declared for column in own.table_schema.fields)
        ),
    )
    return Source(
        matching.names,
        _dialect(files),
        reader.batches,
        matching.unnamed,
        parts,
        reader.extents(),
        guesses=_guesses(files, matching.places),
        meanings={matching.places[0][at]: text for at, text in files[0].meanings.items()},
        left_out=tuple(dict.fromkeys(name for file in files for name in file.left_out)),
        arrow=_arrow_schema(files[0], matching.places[0]),
        codebooks=_codebooks(files, matching.places),
    )


def _codebooks(files: Sequence[PartFile], places: Sequence[Sequence[int]]) -> dict[int, Codebook]:
    """A code that any part declares is one in the whole column. A value keeps its first label."""
    joined: dict[int, Codebook] = {}
    for file, own in zip(files, places, strict=True):
        for at, (codes, labels) in file.codebooks.items():
            known = joined.get(own[at], Codebook((), {}))
            missing = tuple(dict.fromkeys([*known.missing, *codes]))
            joined[own[at]] = Codebook(missing, {**labels, **known.labels})
    return joined


def _style(file: PartFile, places: Sequence[int]) -> Style:
    return Style(file.dialect.separator, {places[at]: own for at, own in file.habits.items()})


def _guesses(files: Sequence[PartFile], places: Sequence[Sequence[int]]) -> tuple[Guess, ...]:
    """The most severe on each topic."""
    found: dict[str, list[Guess]] = {}
    for file, own in zip(files, places, strict=True):
        for guess in file.guesses:
            named = replace(
                guess,
                message=f"In {file.name}: {guess.message}",
                columns=tuple(own[at] for at in guess.columns),
            )
            found.setdefault(guess.topic, []).append(named)
    most_severe = []
    for alike in found.values():
        first = min(alike, key=lambda guess: guess.level.rank)
        if len(alike) > 1:
            more = f" The same applies to {counted(len(alike) - 1, 'other file')}."
            first = replace(first, message=first.message + more)
        most_severe.append(first)
    return tuple(most_severe)


def _arrow_schema(first: PartFile, places: Sequence[int]) -> "ArrowSchema | None":
    """The first part's. A column that has another type in the whole table is written with that."""
    if first.dialect.format not in ("parquet", "arrow"):
        return None
    own = first.opener(first.path, first.options).arrow
    return own and own.named(places)


def _dialect(files: Sequence[PartFile]) -> Dialect:
    """The commonest, but one with lines and a header if any part has those."""
    counts = Counter(file.dialect for file in files)
    return max(
        counts, key=lambda dialect: (dialect.header, dialect.encoding is not None, counts[dialect])
    )


def _kind(dtype: pl.DataType) -> str | None:
    if dtype.is_numeric():
        return "numbers"
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return "times with a time zone"
    if dtype in (pl.Date, pl.Datetime):
        return "dates"
    if dtype in (pl.Null, pl.Categorical, pl.Enum):
        return None
    return "nested values" if dtype.is_nested() else f"{dtype.base_type()} values".lower()


@dataclass
class _Waiting:
    """Rows and lines of consecutive parts, until they make a batch."""

    joined: list[pl.DataFrame] = field(default_factory=list)
    loose: list[pl.DataFrame] = field(default_factory=list)
    rows: Counter[str] = field(default_factory=Counter)
    height: int = 0
    size: float = 0
    counts: Counter[str] = field(default_factory=Counter)
    malformed: list[Line] = field(default_factory=list)
    skipped: list[Line] = field(default_factory=list)
    altered: dict[tuple[int, str], list[pl.Series]] = field(default_factory=dict)  # their rows

    def has_room(self, frame: pl.DataFrame, rows: int) -> bool:
        if not self.height or not frame.height:
            return True
        fits = self.size + frame.estimated_size() <= BATCH_BYTES
        return fits and self.height + frame.height <= rows

    def add(self, name: str, raw: RawBatch) -> None:
        frame, aside = raw.frame, raw.aside
        for key, cells in raw.altered.items():
            self.altered.setdefault(key, []).append(cells.arg_true() + self.height)
        self.loose.append(frame)
        if len(self.loose) == _LOOSE_FRAMES:
            self.joined.append(pl.concat(self.loose, rechunk=True))
            self.loose = []
        self.rows[name] += frame.height
        self.height += frame.height
        self.size += frame.estimated_size()
        self.counts.update(blank=aside.blank, malformed=aside.malformed, skipped=aside.skipped)
        pairs = ((self.malformed, aside.malformed_lines), (self.skipped, aside.skipped_lines))
        for kept, lines in pairs:
            kept += [line._replace(file=name) for line in lines[: KEPT_LINES - len(kept)]]

    def batch(self, offset: int, done: float) -> RawBatch:
        counts = self.counts["blank"], self.counts["malformed"], self.counts["skipped"]
        aside = SetAside(*counts, tuple(self.malformed), tuple(self.skipped), self.rows)
        altered = {
            key: pl.repeat(False, self.height, eager=True).scatter(pl.concat(rows), True)
            for key, rows in self.altered.items()
        }
        frame = pl.concat(self.joined + self.loose, rechunk=True)
        return RawBatch(offset, frame, aside, done, altered)


@dataclass(frozen=True)
class _Reader:
    files: Sequence[PartFile]
    matching: Matching
    marks: Sequence[dict[int, str]]
    orders: Sequence[dict[int, bool]]

    def batches(self) -> Iterator[RawBatch]:
        size = batch_rows(len(self.matching.names))
        waiting, offset = _Waiting(), 0
        for place, file in enumerate(self.files):
            for raw in file.batches():
                if not waiting.has_room(raw.frame, size):
                    yield waiting.batch(offset, (place + raw.done) / len(self.files))
                    waiting, offset = _Waiting(), offset + waiting.height
                waiting.add(file.name, self._aligned(raw, place))
        if waiting.rows:
            yield waiting.batch(offset, 1.0)

    def part(self, place: int, guessed: bool) -> Part:
        file, marks, orders = self.files[place], self.marks[place], self.orders[place]
        columns = {}
        for own, at in enumerate(self.matching.places[place]):
            if file.is_padding(own):
                continue
            dtype = file.dtypes[own] if file.dtypes else pl.Null()
            kind = file.habits[own].kind if own in file.habits else _kind(dtype)
            stored = str(dtype) if file.dialect.format == "parquet" and dtype != pl.Null else None
            columns[at] = PartColumn(file.labels[own], kind, stored, marks.get(at), orders.get(at))
        from_folders = tuple(self.matching.from_folders[place])
        return Part(file.name, file.dialect, columns, from_folders, guessed)

    def extents(self) -> list[Extent] | None:
        found = [
            Extent(file.extent.rows, partial(self._read, place, file.extent), file.name)
            for place, file in enumerate(self.files)
            if file.extent
        ]
        return found if len(found) == len(self.files) else None

    def _read(self, place: int, own: Extent, start: int, rows: int) -> Iterator[pl.DataFrame]:
        return (self._aligned(RawBatch(0, frame), place).frame for frame in own.read(start, rows))

    def _aligned(self, raw: RawBatch, place: int) -> RawBatch:
        places = self.matching.places[place]
        own = dict(zip(places, raw.frame.get_columns(), strict=True))
        altered = {(places[at], action): cells for (at, action), cells in raw.altered.items()}
        for at, mark in self.marks[place].items():
            own[at], altered[at, _RESPELT] = _respelt(own[at], partial(with_points, mark=mark))
        for at, day_first in self.orders[place].items():
            spell = partial(in_iso_order, day_first=day_first)
            own[at], altered[at, _RESPELT] = _respelt(own[at], spell)
        values, columns = self.matching.from_folders[place], {}
        for at, dtype in enumerate(self.matching.dtypes):
            if at not in own:
                value = pl.Series([values.get(at)], dtype=pl.String if at in values else pl.Null)
                own[at] = as_type(value, dtype).new_from_index(0, raw.frame.height)
            columns[slot(at)] = as_type(own[at], dtype)
            if own[at].dtype == pl.Datetime and dtype == pl.Datetime and own[at].dtype != dtype:
                altered[at, "truncated to microseconds"] = own[at].dt.nanosecond() % 1000 != 0
        return replace(raw, frame=pl.DataFrame(columns), altered=altered)


def _respelt(
    column: pl.Series, spell: Callable[[pl.Series], pl.Series]
) -> tuple[pl.Series, pl.Series]:
    """The column with its text respelt, and the cells that differ."""
    if not is_stored(column.dtype):
        return (new := spell(column)), new != column
    old = text_of(column)
    new = spell(old).zip_with(kinds_of(column) == Kind.TEXT.value, old)
    return with_cells(column, new), new != old
