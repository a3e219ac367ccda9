"""One column of one batch: what its cells look like, and their values under a format."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import polars as pl

from tabwitness.table.dates import DateCells, DateTally
from tabwitness.table.formats import FEW_WORDS, NUMERIC, ColumnFormat, Tally
from tabwitness.table.numbers import LIMIT_SHAPE, NumberCells
from tabwitness.table.placeholders import BOOLEANS, GAP_WORDS, PLACEHOLDER_SHAPE


class Converted(NamedTuple):
    values: pl.Series
    strays: pl.Series | None  # the text of cells that do not fit the type, null elsewhere


def cells_of(column: pl.Series, codes: tuple[str, ...] = ()) -> "TextCells | NativeCells":
    """`codes` are declared missing codes, which must not count against a column's type."""
    dtype = column.dtype
    beyond_int64 = dtype in (pl.UInt64, pl.Int128, pl.UInt128)
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null, pl.Decimal) or beyond_int64:
        return TextCells(column.cast(pl.String), codes)
    if dtype == pl.Object:
        return TextCells(pl.Series([None if cell is None else str(cell) for cell in column]), codes)
    return NativeCells(column)


def counts_of(cells: pl.Series) -> Counter[str]:
    return Counter(dict(cells.drop_nulls().alias("cell").value_counts().iter_rows()))


class TextCells:
    def __init__(self, raw: pl.Series, codes: tuple[str, ...]) -> None:
        self._raw = self._text = raw
        self._codes = codes
        floats = raw.cast(pl.Float64, strict=False)
        self._plain = floats.null_count() == raw.null_count()
        if not self._plain:
            stripped = raw.str.strip_chars()
            self._text = stripped.set(stripped == "", None)
            if not self._text.equals(raw):
                floats = self._text.cast(pl.Float64, strict=False)
        nans = floats.is_nan()
        if nans.any():
            floats, self._plain = floats.set(nans, None), False
        self._numbers = NumberCells(self._text, floats)

    @cached_property
    def _dates(self) -> DateCells:
        return DateCells(self._text)

    def tally(self) -> Tally:
        numbers = self._numbers.tally()
        if self._plain:
            return Tally(numbers=numbers)
        rest, dates = self._text, DateTally()
        if rest.count() > numbers.count:
            dates = self._dates.tally()
            rest = rest.filter(~(self._numbers.found | self._dates.found)).drop_nulls()
        else:
            rest = rest.clear()
        is_placeholder = rest.str.contains(PLACEHOLDER_SHAPE) | rest.is_in(self._codes)
        is_boolean = rest.str.contains(f"(?i)^({'|'.join(BOOLEANS)})$") & ~is_placeholder
        is_limit = rest.str.contains(LIMIT_SHAPE) & ~is_placeholder
        words = rest.filter(~(is_placeholder | is_boolean | is_limit))
        return Tally(
            numbers=numbers,
            dates=dates,
            booleans=int(is_boolean.sum()),
            limits=int(is_limit.sum()),
            placeholders=counts_of(rest.filter(is_placeholder)),
            words=len(words),
            some_words=frozenset(words.unique().bottom_k(FEW_WORDS + 1)),
        )

    def convert(self, format: ColumnFormat) -> Converted:
        text = self._text
        if format.type == "string":
            blanked = text.null_count() > self._raw.null_count()
            return Converted(self._raw.set(text.is_null(), None) if blanked else self._raw, None)
        if format.type in NUMERIC:
            dtype = pl.Int64 if format.type == "integer" else pl.Float64
            values = self._numbers.convert(format.decimal, dtype)
        elif format.type == "boolean":
            lowered = text.str.to_lowercase()
            values = (lowered == "true").set(~lowered.is_in(BOOLEANS), None)
        elif format.type == "time":
            values = self._dates.times()
        elif format.type in ("date", "datetime"):
            values = self._dates.stamps(format.day_first)
            values = values.cast(pl.Date) if format.type == "date" else values
        else:
            values = text.clear(len(text))
        if values.null_count() == text.null_count():
            return Converted(values, None)
        strays = text.set(values.is_not_null(), None)
        strays = strays.set(strays.str.to_lowercase().is_in(GAP_WORDS), None)
        return Converted(values, strays if strays.count() else None)


class NativeCells:
    """A column that came with its own type."""

    def __init__(self, raw: pl.Series) -> None:
        dtype, zone = raw.dtype, None
        if dtype.is_integer():
            kind, values = "integer", raw.cast(pl.Int64)
        elif dtype.is_float():
            # Through text, so that a 32-bit -999.9 does not become -999.9000244140625.
            wide = raw if dtype == pl.Float64 else raw.cast(pl.String).cast(pl.Float64)
            kind, values = "number", wide.fill_nan(None)
        elif isinstance(dtype, pl.Datetime):
            zone = "UTC" if dtype.time_zone else None
            stamps = raw.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if zone else raw
            kind, values = "datetime", stamps.dt.cast_time_unit("us")
        elif dtype == pl.Duration:
            kind, values = "number", raw.dt.total_microseconds() / 1e6
        elif dtype in (pl.Date, pl.Time, pl.Boolean):
            kind, values = str(dtype).lower(), raw
        else:
            # Nothing is checked inside these, but their text tells rows apart.
            kind = "array" if dtype in (pl.List, pl.Array) else "object"
            texts = [None if cell is None else str(cell) for cell in raw.to_list()]
            values = pl.Series(texts, dtype=pl.String)
        self._values, self._format = values, ColumnFormat(kind, zone=zone)

    def tally(self) -> Tally:
        return Tally(native=self._format)

    def convert(self, format: ColumnFormat) -> Converted:
        if format.type == self._format.type:
            return Converted(self._values, None)
        return Converted(
            self._values.cast(pl.Float64 if format.type == "number" else pl.String), None
        )
