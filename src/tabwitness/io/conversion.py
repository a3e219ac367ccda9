"""A source's column as a written table holds it, and the cells that this changes.

A cell that came with a type passes through. A cell that came as text is respelt, or given a type,
only where its column's reading is certain.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tabwitness.io import json_writing
from tabwitness.io.stored import Kind, as_stored, as_text, is_stored, kinds_of, text_of, with_cells
from tabwitness.io.types.formats import NUMERIC, TEMPORAL, ColumnFormat, Tally
from tabwitness.io.types.numbers import plain_spelling, unmistakable
from tabwitness.io.writing import SEPARATORS
from tabwitness.io.xlsx import writer

# In place of an extension, for rows that go back into the frame that they came from.
FRAME = "frame"
# What was done to which cells. Each phrase follows "N cells were".
Changes = Iterator[tuple[str, pl.Series]]
_Log = list[tuple[str, pl.Series]]
_ISO = {"date": "%Y-%m-%d", "datetime": "%Y-%m-%dT%H:%M:%S%.f", "time": "%H:%M:%S%.f"}
# A float gives back this many digits of any decimal number, and all 17 of one that was a float.
_FLOAT_DIGITS = 15
_AS_NUMBERS = "rewritten with a decimal point and no thousands separators"
_AS_DATES = "rewritten as ISO dates or times"
_EMPTIED = "set to missing (blank, or a word such as NA)"
_IN_TEXT = {
    Kind.NESTED: "written as JSON text",
    Kind.DURATION: "written as seconds",
    Kind.CODE: "written as the sheet shows them, with their leading zeros",
}


@dataclass(frozen=True)
class Conversion:
    format: ColumnFormat
    tally: Tally
    extension: str
    from_text: bool  # a string was typed by nobody, as in a CSV file
    has_words: bool = False  # that its type cannot hold, and that will not be emptied
    has_infinities: bool = False
    has_offset: bool = False  # a fixed one, such as +05:30, which only Parquet keeps
    has_arrow_type: bool = False  # which Parquet holds, whatever the column travels as

    @cached_property
    def _kinds(self) -> frozenset[Kind]:
        return self.tally.kinds - {Kind.ABSENT}

    @cached_property
    def _is_mixed(self) -> bool:
        """Text beside other kinds of cell, for a format that has one type a column."""
        return Kind.TEXT in self._kinds and len(self._kinds) > 1 and not self._holds_kinds

    @property
    def _holds_kinds(self) -> bool:
        return self.extension in (".xlsx", ".jsonl", FRAME)

    @property
    def keeps_spelling(self) -> bool:
        """Whether its text cells are written as they were, and so must be read as they were."""
        if self.tally.native or (self._kinds and Kind.TEXT not in self._kinds):
            return False
        return self.format.is_guessed or not (self.from_text or self._is_mixed)

    @cached_property
    def _stays_text(self) -> bool:
        """Whether the format's own type would lose something that the text shows."""
        numbers = self.tally.numbers
        signs = numbers.symbols
        signed_unevenly = len(signs) > 1 or 0 < signs.total() < numbers.count
        special = (self.has_infinities or self.format.zone) and self.extension != ".parquet"
        padded = self.format.type == "integer" and numbers.digits.padded
        lossy = self.has_words or signed_unevenly or special or padded or self.format.is_guessed
        return self.extension in SEPARATORS or self.format.type == "string" or bool(lossy)

    @property
    def needs_values(self) -> bool:
        """Whether `convert` looks at the cells' values, or only passes the cells on."""
        tally = self.tally
        if tally.kinds or not self.from_text or self.format.type == "string":
            return bool(tally.kinds)
        all_fit = not (self.has_words or tally.blanks or tally.placeholders)
        return self._is_respelt or not (self._stays_text and all_fit)

    def convert(
        self, raw: pl.Series, values: pl.Series, words: pl.Series | None
    ) -> tuple[pl.Series, _Log]:
        """`values` are the cells as they were read, and `words` those that did not fit the type."""
        changes: _Log = []
        if is_stored(raw.dtype):
            written = self._from_stored(raw, values, words, changes)
        elif self.from_text and raw.dtype == pl.String:
            written = self._from_text(raw, values, words, changes)
        else:
            written = raw
        if self.has_offset and self.extension != ".parquet":
            changes.append(("converted to UTC", raw.is_not_null()))
        if self.extension == ".xlsx" and (is_stored(raw.dtype) or not raw.dtype.is_nested()):
            changes += writer.unheld(written)
        elif self.extension == ".jsonl":
            changes += json_writing.unheld(written)
        return written, [
            (action, cells.fill_null(False)) for action, cells in changes if cells.any()
        ]

    def _from_text(
        self, raw: pl.Series, values: pl.Series, words: pl.Series | None, changes: _Log
    ) -> pl.Series:
        if self.tally.blanks:
            raw = raw.set((raw == "").fill_null(False), None)
        if self.format.type == "string":
            return raw
        if self._stays_text:
            written = self._respelt(raw, values)
            if written is not raw:
                changes.append((self._respelling, (written != raw) & values.is_not_null()))
            if values.null_count() > raw.null_count():
                kept = raw.clear(len(raw)) if words is None else raw.set(words.is_null(), None)
                written = kept.zip_with(values.is_null(), written)
        else:
            written = values.dt.replace_time_zone("UTC") if self.format.zone else values
            changes += self._lost_in_typing(raw, values)
        if written.null_count() > raw.null_count():
            changes.append((_EMPTIED, written.is_null() & raw.is_not_null()))
        return written

    @property
    def _respelling(self) -> str:
        if self.format.type in NUMERIC:
            return _AS_NUMBERS
        return f"{_AS_DATES} in UTC" if self.format.zone else _AS_DATES

    @property
    def _is_respelt(self) -> bool:
        format = self.format
        if format.type in NUMERIC:
            return not (format.is_guessed or self.tally.numbers.is_plain(format.decimal))
        return format.type in TEMPORAL and not (format.is_guessed or self._is_iso)

    def _respelt(self, raw: pl.Series, values: pl.Series) -> pl.Series:
        format = self.format
        if not self._is_respelt:
            return raw
        if format.type in NUMERIC:
            return plain_spelling(raw, format.decimal)
        return values.dt.to_string(_ISO["datetime"] + "Z" if format.zone else _ISO[format.type])

    @cached_property
    def _is_iso(self) -> bool:
        """Any other order of day and month could be misread in a part of the table."""
        dates = self.tally.dates
        layouts = dates.times if self.format.type == "time" else dates.dates
        return all(layout.startswith(("%Y-%m", "%H:")) for layout in layouts)

    def _lost_in_typing(self, raw: pl.Series, values: pl.Series) -> Changes:
        """The cells whose text says more than their value, or says it in another way."""
        text = raw.set(values.is_null(), None).str.strip_chars()
        if self.format.type in NUMERIC:
            other = text.cast(pl.Float64, strict=False).ne_missing(values.cast(pl.Float64))
            signs = "".join(self.tally.numbers.symbols)
            yield f"stored as numbers, without the {signs}" if signs else _AS_NUMBERS, other
            if self.tally.numbers.digits.padded:
                yield "stored without their leading zeros", text.str.contains(r"^(-?0[0-9]|\+)")
            if len(self.tally.numbers.digits.places - {0}) > 1:  # 1.1 and 1.10 become one value
                yield "stored without their trailing zeros", text.str.contains(r"\.[0-9]+0$")
            yield from _rounded(text.set(other, None), values)
        elif self.format.type in TEMPORAL:
            whole = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}" if self.format.type != "time" else "^"
            iso = text.str.contains(whole + r"($|[ T]?[0-9]{2}:[0-9]{2}[0-9:.]*([-+Z].*)?$)")
            yield "stored as dates or times", ~iso
            yield "converted to UTC", iso & text.str.contains(r":[0-9.]+[-+][0-9:]*[1-9][0-9:]*$")
            if self.format.type == "datetime":
                yield "truncated to microseconds", iso & text.str.contains(r"\.[0-9]{6}0*[1-9]")

    def _from_stored(
        self, raw: pl.Series, values: pl.Series, words: pl.Series | None, changes: _Log
    ) -> pl.Series:
        if self._holds_kinds or (self.has_arrow_type and self.extension == ".parquet"):
            return raw
        text, kinds = text_of(raw), kinds_of(raw)
        if self.extension == ".parquet" and (typed := self._as_one_type(text)) is not None:
            changes += _rounded(text, typed)
            return typed
        changes += [(_IN_TEXT[k], kinds == k.value) for k in sorted(self._kinds & _IN_TEXT.keys())]
        is_text, written = kinds == Kind.TEXT.value, text
        if self._is_mixed and self.format.type != "string":
            own = text.set(~is_text, None)
            written = self._from_text(own, values.set(~is_text, None), words, changes)
            if written.dtype != pl.String:
                return self._with_one_type(text, is_text, values, changes).cast(written.dtype)
            if self.format.is_guessed and self.format.type in NUMERIC:
                text = unmistakable(text)
            written = written.zip_with(is_text, text)
        if self.extension == ".parquet":
            spelt = [Kind.TEXT.value, Kind.ERROR.value, *(kind.value for kind in _IN_TEXT)]
            others = ~kinds.is_in(spelt) & text.is_not_null()
            changes.append(("written as text, since the column mixes types", others))
        return written

    def _with_one_type(
        self, text: pl.Series, is_text: pl.Series, values: pl.Series, changes: _Log
    ) -> pl.Series:
        """Text cells join the type of the cells around them."""
        changes[:] = [change for change in changes if change[0] == _IN_TEXT[Kind.DURATION]]
        changes.append(("stored with the type of their column", is_text & values.is_not_null()))
        changes.append((_EMPTIED, text.is_not_null() & values.is_null()))
        changes += _rounded(text.set(is_text, None), values)
        return values

    def _as_one_type(self, text: pl.Series) -> pl.Series | None:
        """None unless every cell of the column has one type that Parquet has."""
        kinds, numbers = self._kinds, self.tally.numbers
        if kinds == {Kind.NUMBER} and not (
            numbers.digits.too_long and self.format.type == "string"
        ):
            whole = numbers.count and not (numbers.fractions or numbers.digits.too_long)
            return text.cast(pl.Int64 if whole and not self.tally.placeholders else pl.Float64)
        if kinds == {Kind.BOOLEAN}:
            return text == "true"
        if kinds == {Kind.DURATION}:
            return (text.cast(pl.Float64) * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
        if kinds == {Kind.TIME}:
            return text.str.to_time("%H:%M:%S%.f")
        if kinds == {Kind.DATE}:
            return text.str.to_date("%Y-%m-%d")
        if kinds and kinds <= {Kind.DATE, Kind.DATETIME}:
            stamps = text.str.replace("^([-0-9]+)$", "${1} 00:00:00")
            return stamps.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us")
        return None

    def with_values(self, old: pl.Series, where: pl.Series, values: pl.Series | None) -> pl.Series:
        """Put `values`, or nulls, into a written column, in the type and spelling that it has."""
        if values is None:
            values = pl.Series(dtype=pl.Null).clear(len(old))
        elif old.dtype == pl.Duration and values.dtype.is_numeric():  # computed on in seconds
            values = (values * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
        elif self._is_spelt(old) and values.dtype != pl.String:
            values = self._spelt(values, old)
        if not is_stored(old.dtype):
            return values.cast(old.dtype).zip_with(where, old).alias(old.name)
        new = as_stored(values)
        if self._kinds == {Kind.DURATION}:
            new = with_cells(new, kinds=pl.repeat(Kind.DURATION.value, len(new), eager=True))
        return with_cells(old, text_of(new), kinds_of(new)).zip_with(where, old)

    def _is_spelt(self, old: pl.Series) -> bool:
        if is_stored(old.dtype):
            return self._kinds == {Kind.TEXT}
        return old.dtype in (pl.String, pl.Categorical, pl.Enum)

    def _spelt(self, values: pl.Series, old: pl.Series) -> pl.Series:
        text = values.cast(pl.String)
        cells = as_text(old).drop_nulls()
        if values.dtype == pl.Boolean:
            own = {cell.strip().lower(): cell for cell in cells.unique().sort()}
            return text.replace({word: own.get(word, word.title()) for word in ("true", "false")})
        if self.keeps_spelling and self.format.decimal == ",":
            text = text.str.replace(".", ",", literal=True)
        signs = self.tally.numbers.symbols
        if len(signs) == 1 and signs.total() == self.tally.numbers.count:
            (sign,) = signs
            text = sign + text if cells.str.starts_with(sign).any() else text + sign
        return text


def _rounded(text: pl.Series, values: pl.Series) -> Changes:
    """Numbers with more digits than a float holds."""
    if values.dtype != pl.Float64:
        return
    long = (text.str.len_bytes() > _FLOAT_DIGITS).fill_null(False) & values.is_finite()
    if not long.any():
        return
    digits = _significant(text)
    lost = long & (digits != _significant(values.cast(pl.String)))
    # A writer may have spelt out more digits of the very float that it had.
    rows = lost.fill_null(False).arg_true()
    pairs = zip(values.gather(rows), digits.gather(rows), strict=True)
    spelt = pl.Series([f"{value:.{len(own) - 1}e}" for value, own in pairs], dtype=pl.String)
    exact = rows.filter(_significant(spelt) == digits.gather(rows))
    whole = ~text.str.contains("[.eE]")
    rounded = lost.clone().scatter(exact, False) | (lost & whole)
    yield "rounded to floating-point precision", rounded


def _significant(numbers: pl.Series) -> pl.Series:
    return numbers.str.replace_all("[eE].*|[^0-9]", "").str.strip_chars("0")
