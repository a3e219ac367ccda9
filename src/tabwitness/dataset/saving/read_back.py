"""What a reader will find in a frame that is being written, worked out without the file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from tabwitness.io.limits import MAX_LINE_CHARS
from tabwitness.io.slots import slot
from tabwitness.io.source import Dialect, Source
from tabwitness.io.text.rows import rows_equal_to
from tabwitness.io.types.formats import NUMERIC, Known
from tabwitness.io.writing import SEPARATORS

_NUMBER_TYPES = {"integer": pl.Int64(), "number": pl.Float64()}


@dataclass(frozen=True)
class ReadBack:
    """For delimited text and Parquet. Whatever it cannot vouch for is left to the real reader."""

    schema: pl.Schema
    separator: str | None  # None for Parquet
    numbers: Mapping[int, pl.DataType]  # columns of text whose spelling needs no survey

    @classmethod
    def of(
        cls, first: pl.DataFrame, extension: str, known: Sequence[Known], worded: set[str]
    ) -> "ReadBack | None":
        """`worded` names the columns that are likely to hold more than plain numbers."""
        separator = SEPARATORS.get(extension)
        unusual = any(
            dtype.is_nested()
            or dtype in (pl.Binary, pl.Object)
            or (separator and dtype == pl.Duration)
            for dtype in first.dtypes
        )
        if unusual or not first.width or not (separator or extension == ".parquet"):
            return None
        names = first.columns
        numbers = {
            at: _NUMBER_TYPES[told.type]
            for at, (cells, told) in enumerate(zip(_by_slot(first).values(), known, strict=True))
            if separator and told.type in NUMERIC and told.decimal == "." and not told.guess
            if names[at] not in worded and _plain(cells, _NUMBER_TYPES[told.type]) is not None
            # Under a name such as 2020, only a cell's text shows whether it repeats the header.
            if _plain(pl.Series([names[at]]), pl.Float64()) is None
        }
        return cls(first.schema, separator, numbers)

    def cells(self, frames: list[pl.DataFrame]) -> pl.DataFrame | None:
        """As the reader would give them, but with plain numbers typed. None if that is unsure."""
        if any(frame.schema != self.schema for frame in frames):
            return None
        frame = pl.concat(frames, rechunk=False)
        columns = _by_slot(frame)
        if self.separator is None:
            return pl.DataFrame(columns).rechunk()
        for at, dtype in self.numbers.items():
            if (values := _plain(columns[slot(at)], dtype)) is None:
                return None
            columns[slot(at)] = values
        numbers = [columns[slot(at)] for at in self.numbers]
        texts = {slot(at): columns[slot(at)] for at in range(frame.width) if at not in self.numbers}
        if typed := {name: cells for name, cells in texts.items() if cells.dtype != pl.String}:
            spelt = pl.DataFrame(typed).write_csv().encode()
            texts |= pl.read_csv(spelt, infer_schema=False).to_dict()
        words = pl.DataFrame(texts)
        if _has_filler(words, numbers, frame.columns):
            return None
        if _has_odd_lines(words, frame.width, self.separator):
            return None
        return pl.DataFrame(columns | texts).rechunk()

    def matches(self, source: Source) -> bool:
        """Whether the finished file opens as it was expected to."""
        if list(source.names) != self.schema.names() or source.unnamed:
            return False
        if self.separator:
            plain = Dialect("csv", "utf-8", separator=self.separator, quote='"', header_line=1)
            return source.dialect == plain
        stored = source.arrow.columns.values() if source.arrow else ()
        return [column.dtype for column in stored] == self.schema.dtypes()


def _by_slot(frame: pl.DataFrame) -> dict[str, pl.Series]:
    return {slot(at): cells.alias(slot(at)) for at, cells in enumerate(frame)}


def _plain(cells: pl.Series, dtype: pl.DataType) -> pl.Series | None:
    """The values, if every cell is a number as Polars spells and reads them."""
    if cells.dtype not in (pl.String, dtype):
        return None
    values = cells.cast(dtype, strict=False)
    has_nan = dtype == pl.Float64 and values.is_nan().any()
    return None if has_nan or values.null_count() > cells.null_count() else values


def _has_filler(texts: pl.DataFrame, numbers: list[pl.Series], names: list[str]) -> bool:
    """Whether a row could pass for a blank line or for the header."""
    if not numbers:
        return any(len(rows_equal_to(texts, row)) for row in (names, [""] * len(names)))
    if not all(cells.has_nulls() for cells in numbers):
        return False
    blank = pl.DataFrame(numbers).select(pl.all_horizontal(pl.all().is_null())).to_series()
    if not texts.width or not blank.any():
        return blank.any()
    return len(rows_equal_to(texts.filter(blank), [""] * texts.width)) > 0


def _has_odd_lines(texts: pl.DataFrame, width: int, separator: str) -> bool:
    """Whether a row could pass for a comment or for several rows, or be too long to read."""
    if not texts.width:
        return False
    if texts.columns[0] == slot(0) and texts.to_series().str.starts_with("# ").any():
        return True
    # Quotes can double a cell, and a number takes fewer than 100 characters.
    longest = texts.select(pl.all().str.len_bytes().max()).row(0)
    if 2 * sum(filter(None, longest)) + 100 * width > MAX_LINE_CHARS:
        return True
    broken = texts.filter(pl.any_horizontal(pl.all().str.contains(r"[\r\n]")))
    inside = pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True))
    return broken.select((inside >= width - 1).any()).item() is True
