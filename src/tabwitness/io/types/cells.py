"""One column of one batch: what its cells look like, and their values under a format."""

import math
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import polars as pl

from tabwitness.io.stored import Kind, as_stored, is_stored, kinds_of, text_of
from tabwitness.io.types.dates import (
    MONTH_SHAPE,
    NO_DATES,
    DateCells,
    may_hold_dates,
    nulls,
    uniform_layout,
)
from tabwitness.io.types.formats import FEW_WORDS, NUMERIC, TEMPORAL, ColumnFormat, Tally
from tabwitness.io.types.identifiers import Digits
from tabwitness.io.types.numbers import (
    LIMIT_SHAPE,
    NUMBER_SHAPE,
    NumberCells,
    NumberTally,
    plain_numbers,
)
from tabwitness.io.types.placeholders import BOOLEANS, NULL_WORDS, PLACEHOLDER_SHAPE

# How every number and date begins. One cheap test spares a column of words all the others.
_OPENING = rf"^(?:[^A-Za-z]|(?i:{MONTH_SHAPE})[ -]|\p{{L}}+\.?(?: de)?[ -][0-9]{{4}}$)"
_LIST_SHAPE = "^[0-9]+(?:,[0-9]+){2,}$"
_BOOLEAN_SHAPE = f"(?i)^({'|'.join(BOOLEANS)})$"
# Blanks, limits, lists and what has a space before it begin as numbers do.
_ODD_SHAPE = "|".join(
    f"(?:{shape})" for shape in ("^$", _OPENING, PLACEHOLDER_SHAPE, _BOOLEAN_SHAPE)
)
_WIDE_START = "^[０-９－＋]"
# A column with more levels than this is free text or an id, and is judged from the sample.
MAX_LEVELS = 20_000
# So many cells of such a column are enough to show it, and then its values are not counted.
_MANY_CELLS = 24_000


class Converted(NamedTuple):
    values: pl.Series
    strays: pl.Series | None  # the text of cells that do not fit the type, null elsewhere
    counts: pl.DataFrame | None = None  # of the values, if needed anyway; see `_Words.all`


def cells_of(column: pl.Series, codes: tuple[str, ...] = ()) -> "Cells":
    """`codes` are declared missing codes, which must not count against a column's type."""
    dtype = column.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return TextCells(column.cast(pl.String), codes)
    if is_stored(dtype):
        return StoredCells(column, codes)
    # Whether these fit 64 bits, or are ids that must keep every digit, only their values show.
    if dtype in (pl.Decimal, pl.UInt64, pl.Int128, pl.UInt128):
        return StoredCells(as_stored(column), codes)
    return NativeCells(column)


def counts_of(cells: pl.Series) -> Counter[str]:
    return Counter(dict(counts_frame(cells).iter_rows()))


def counts_frame(cells: pl.Series) -> pl.DataFrame:
    return cells.drop_nulls().alias("cell").value_counts()


def _is_untidy(cells: pl.Series) -> bool:
    """Lengths and an ordering cost half of what a pattern does."""
    sizes = cells.str.len_bytes()
    if sizes.min() == 0 or not sizes.equals(cells.str.strip_chars().str.len_bytes()):
        return True
    return str(cells.max()) >= "＋" and bool(cells.str.contains(_WIDE_START).any())


def _tidied(raw: pl.Series) -> pl.Series:
    """Without surrounding spaces or full-width digits, and with blanks as missing values."""
    if not _is_untidy(raw):
        return raw
    stripped = raw.str.strip_chars()
    wide = stripped.str.contains("^[０-９，．－＋％：／,.]+$")  # East Asian keyboards
    if wide.any():
        stripped = stripped.str.normalize("NFKC").zip_with(wide, stripped)
    return stripped.set(stripped == "", None)


def convert_cells(column: pl.Series, format: ColumnFormat) -> Converted:
    """As `cells_of(column).convert(format)`, without looking for what the format rules out."""
    if column.dtype == pl.String and format.type == "string":
        blank = column.str.contains(r"^\s*$")
        return Converted(column.set(blank.fill_null(False), None) if blank.any() else column, None)
    if column.dtype == pl.String and format.type in TEMPORAL:
        uniform = uniform_layout(column)
        text = column if uniform else _tidied(column)
        return _with_strays(text, _moments(DateCells(text, uniform), format))
    return cells_of(column).convert(format)


def _moments(cells: DateCells, format: ColumnFormat) -> pl.Series:
    if format.type == "time":
        return cells.times()
    stamps = cells.stamps(format.day_first, format.year_first)
    return stamps.cast(pl.Date) if format.type == "date" else stamps


def _with_strays(text: pl.Series, values: pl.Series) -> Converted:
    if values.null_count() == text.null_count():
        return Converted(values, None)
    strays = text.set(values.is_not_null(), None)
    strays = strays.set(strays.str.to_lowercase().is_in(NULL_WORDS), None)
    return Converted(values, strays if strays.count() else None)


def _without_nan(numbers: pl.Series) -> pl.Series:
    return numbers.fill_nan(None) if math.isnan(numbers.sum()) else numbers


class _Words(NamedTuple):
    """The cells that are no numbers or dates, as rows of a value and its count."""

    all: pl.DataFrame  # past MAX_LEVELS rows, a value may have several
    is_odd: pl.Series  # whether it needs a closer look, as few words do

    @classmethod
    def of(cls, cells: pl.Series) -> "_Words":
        if len(cells) > _MANY_CELLS and cells.slice(0, _MANY_CELLS).n_unique() > MAX_LEVELS + 1:
            counts = cells.drop_nulls().to_frame("cell").with_columns(count=pl.lit(1, pl.UInt32))
        else:
            counts = counts_frame(cells)
        return cls(counts, counts.to_series().str.contains(_ODD_SHAPE))

    @property
    def odd(self) -> pl.Series:
        return self.all.to_series().filter(self.is_odd)

    def are_untidy(self) -> bool:
        trailing = self.all.to_series().str.contains(r"\s$").any()
        return bool(trailing) or (bool(self.is_odd.any()) and _is_untidy(self.odd))


def _numbers_and_others(text: pl.Series) -> tuple[pl.Series, _Words | None]:
    """The plain numbers, and the other cells if there are any."""
    plain = _without_nan(plain_numbers(text))
    if plain.null_count() == text.null_count():
        return plain, None
    return plain, _Words.of(text.filter(plain.is_null()) if plain.count() else text)


def _with_words(tally: Tally, others: _Words, codes: tuple[str, ...]) -> Tally:
    is_odd = others.is_odd | others.all.to_series().is_in(codes) if codes else others.is_odd
    plain, plain_counts = (column.filter(~is_odd) for column in others.all)
    tally = replace(tally, words=int(plain_counts.sum()), some_words=_first_words(plain))
    if len(plain) == len(is_odd):
        return tally
    words, counts = (column.filter(is_odd) for column in others.all)
    is_placeholder = words.str.contains(PLACEHOLDER_SHAPE) | words.is_in(codes)
    is_boolean = words.str.contains(_BOOLEAN_SHAPE) & ~is_placeholder
    is_limit = words.str.contains(LIMIT_SHAPE) & ~is_placeholder
    is_word = ~(is_placeholder | is_boolean | is_limit)
    placeholders = Counter[str]()
    for word, count in zip(
        words.filter(is_placeholder), counts.filter(is_placeholder), strict=True
    ):
        placeholders[word] += count
    odd = Tally(
        booleans=int(counts.filter(is_boolean).sum()),
        limits=int(counts.filter(is_limit).sum()),
        placeholders=placeholders,
        words=int(counts.filter(is_word).sum()),
        some_words=_first_words(words.filter(is_word)),
        lists=int(counts.filter(words.str.contains(_LIST_SHAPE)).sum()),
    )
    return tally.merge(odd)


def _first_words(words: pl.Series) -> frozenset[str]:
    if len(words) <= FEW_WORDS + 1:
        return frozenset(words)
    first = frozenset(words.bottom_k(FEW_WORDS + 1))
    return first if len(first) > FEW_WORDS else frozenset(words.unique().bottom_k(FEW_WORDS + 1))


class TextCells:
    """Cells that are not plain numbers are searched once for each distinct value."""

    def __init__(self, raw: pl.Series, codes: tuple[str, ...]) -> None:
        self._raw = self._text = raw
        self._codes = codes
        self._uniform = uniform_layout(raw)
        self._others: _Words | None = None
        self._may_be_dressed, self._may_be_dates = False, self._uniform is not None
        if self._uniform:
            plain = nulls(len(raw), pl.Float64())
        else:
            plain, self._others = _numbers_and_others(raw)
        if self._others is not None and self._others.are_untidy():
            self._text = _tidied(raw)
            plain, self._others = _numbers_and_others(self._text)
        if self._others and len(odd := self._others.odd) and odd.str.contains(_OPENING).any():
            self._may_be_dressed = bool(odd.str.contains(NUMBER_SHAPE).any())
            self._may_be_dates = may_hold_dates(self._others.all.to_series())
        self._has_plain = plain.count() > 0
        self._numbers = NumberCells(self._text, plain, self._may_be_dressed)

    @cached_property
    def _dates(self) -> DateCells:
        return DateCells(self._text, self._uniform)

    def tally(self) -> Tally:
        numbers, dates, others = self._numbers.tally(), NO_DATES, self._others
        if self._may_be_dressed or self._may_be_dates:
            found = self._numbers.found
            if self._may_be_dates and numbers.count < self._text.count():
                dates, found = self._dates.tally(), found | self._dates.found
            others = None if found.all() else _Words.of(self._text.filter(~found))
        blanks = self._text.null_count() - self._raw.null_count()
        tally = Tally(numbers=numbers, dates=dates, blanks=blanks)
        return _with_words(tally, others, self._codes) if others else tally

    def convert(self, format: ColumnFormat) -> Converted:
        text = self._text
        if format.type == "string":
            blanked = text.null_count() > self._raw.null_count()
            values = self._raw.set(text.is_null(), None) if blanked else self._raw
            all_counted = self._others if text is self._raw and not self._has_plain else None
            return Converted(values, None, all_counted.all if all_counted else None)
        if format.type in NUMERIC:
            dtype = pl.Int64 if format.type == "integer" else pl.Float64
            values = self._numbers.convert(format.decimal, dtype, format.grouped)
        elif format.type == "boolean":
            lowered = text.str.to_lowercase()
            values = (lowered == "true").set(~lowered.is_in(BOOLEANS), None)
        elif format.type in TEMPORAL:
            values = _moments(self._dates, format)
        else:
            values = text.clear(len(text))
        return _with_strays(text, values)


class StoredCells:
    """Cells that each have their own type. Only those stored as text are read by the format."""

    def __init__(self, column: pl.Series, codes: tuple[str, ...]) -> None:
        self._text, self._kinds = text_of(column), kinds_of(column)
        is_number = self._kinds.is_in([Kind.NUMBER.value, Kind.DURATION.value])
        self._numbers = self._text.set(~is_number, None)
        self._others = TextCells(self._text.set(is_number, None), codes)

    def tally(self) -> Tally:
        occurring = self._kinds.filter(self._text.is_not_null() | (self._kinds == Kind.ABSENT))
        tally = replace(self._others.tally(), kinds=frozenset(map(Kind, occurring.unique())))
        floats = self._numbers.cast(pl.Float64, strict=False).fill_nan(None)
        if not floats.count():
            return tally
        spelt = self._numbers.filter(floats.is_not_null())
        whole = spelt.filter(~spelt.str.contains("[^-0-9]"))
        numbers = NumberTally(
            len(spelt),
            float(floats.min()),  # type: ignore[arg-type]
            float(floats.max()),  # type: ignore[arg-type]
            fractions=len(spelt) - len(whole),
            digits=Digits(
                widths=frozenset(whole.str.len_bytes().unique()),
                too_long=whole.cast(pl.Int64, strict=False).null_count(),
            ),
        )
        return tally.merge(Tally(numbers=numbers))

    def convert(self, format: ColumnFormat) -> Converted:
        others = self._others.convert(format)
        if not self._numbers.count():
            return others
        if format.type == "string":
            return Converted(others.values.fill_null(self._numbers), None)
        values = others.values
        strays: pl.Series | None = self._numbers
        if format.type in NUMERIC:
            numbers = self._numbers.cast(values.dtype, strict=False)
            numbers = numbers.fill_nan(None) if numbers.dtype.is_float() else numbers
            values, strays = values.fill_null(numbers), _with_strays(self._numbers, numbers).strays
        if strays is None or others.strays is None:
            return Converted(values, others.strays if strays is None else strays)
        return Converted(values, strays.fill_null(others.strays))


class NativeCells:
    """A column that came with its own type."""

    def __init__(self, raw: pl.Series) -> None:
        dtype, zone = raw.dtype, None
        if dtype.is_integer():
            kind, values = "integer", raw.cast(pl.Int64)
        elif dtype.is_float():
            # Through text, so that a 32-bit -999.9 does not become -999.9000244140625.
            wide = raw if dtype == pl.Float64 else raw.cast(pl.String).cast(pl.Float64)
            kind, values = "number", _without_nan(wide)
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
        wider = pl.Float64 if format.type == "number" else pl.String
        return Converted(self._values.cast(wider), None)


Cells = TextCells | StoredCells | NativeCells
