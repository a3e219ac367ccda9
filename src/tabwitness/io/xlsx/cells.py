"""A sheet's cells as stored: the exact text, the kind and the number format of each."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import islice
from types import NoneType
from typing import Any

import polars as pl
from python_calamine import CalamineSheet, CellError

from tabwitness.io.slots import slot
from tabwitness.io.stored import Kind, stored_column
from tabwitness.io.text.header import HEAD_RECORDS
from tabwitness.io.xlsx.markup import Markup

# Cells pass through Python objects, this many at a time.
_PIECE_CELLS = 200_000
# From here on, a float cannot tell one whole number from the next.
_WHOLE_BELOW = 2**53
_DAY_MS = 86_400_000
_LAST_MOMENT = datetime(9999, 12, 31, 23, 59, 59, 999_000)
# A date in 1900 under a format that shows only the time is a sum of hours.
_MOST_CLOCK_DAYS = 366
_KINDS: dict[type, Kind] = {
    str: Kind.TEXT,
    float: Kind.NUMBER,
    int: Kind.NUMBER,
    bool: Kind.BOOLEAN,
    date: Kind.DATE,
    datetime: Kind.DATETIME,
    time: Kind.TIME,
    timedelta: Kind.DURATION,
    CellError: Kind.ERROR,
}
# Zeros, with separators between them if any: 00000, 000-00-0000, (000) 000\-0000.
_PADDING = re.compile(r'(?:[0() -]|\\[^\d]|"[^"\d]*")+')
_NOT_A_FIELD = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|am/pm|a/p')


def stored_cells(sheet: CalamineSheet, markup: Markup) -> pl.DataFrame:
    """From the sheet's first row, and from its first column that holds something."""
    if sheet.start is None:
        return pl.DataFrame()
    pieces = [list(map(_spelt, zip(*rows, strict=True))) for rows in _pieces(sheet)]
    styled = markup.cells.drop_nulls("style").partition_by("column", as_dict=True)
    columns = []
    for at, parts in enumerate(zip(*pieces, strict=True)):
        text, kinds = (pl.concat(chunks, rechunk=True) for chunks in zip(*parts, strict=True))
        styles = text.clear(len(text))
        if (marked := styled.get((at + sheet.start[1],))) is not None:
            marked = marked.filter(pl.col("row") < len(text))
            styles.scatter(marked["row"], marked["style"].cast(pl.String))
            for rows, shown in _formatted(text, kinds, marked, markup):
                text.scatter(rows, shown["text"])
                kinds.scatter(rows, shown["kind"].cast(pl.UInt8))
        columns.append(stored_column(text.alias(slot(at)), kinds, styles))
    return pl.DataFrame(columns)


def _pieces(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """The first is short, so that the header does not put long columns on the slow path."""
    rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
    size = HEAD_RECORDS
    while piece := list(islice(rows, size)):
        yield piece
        size = max(HEAD_RECORDS, _PIECE_CELLS // sheet.width)


def _spelt(cells: Sequence[Any]) -> tuple[pl.Series, pl.Series]:
    """The text and the kind of each."""
    types = set(map(type, cells)) - {NoneType}
    text = pl.Series(dtype=pl.String).clear(len(cells))
    kinds = pl.zeros(len(cells), pl.UInt8, eager=True)
    for own in types:
        values = cells if len(types) == 1 else [c if type(c) is own else None for c in cells]
        spelt = _text(values, own)
        text = spelt if len(types) == 1 else spelt.fill_null(text)
        kinds.scatter(spelt.is_not_null().arg_true(), _KINDS[own].value)
    return text, kinds


def _text(values: Sequence[Any], own: type) -> pl.Series:
    if own is float:
        return _number_text(pl.Series(values, dtype=pl.Float64))
    if own is timedelta:
        return _text([None if value is None else value.total_seconds() for value in values], float)
    if own is CellError:
        return _text([None if value is None else value.value for value in values], str)
    if own in (time, datetime):
        return _text([None if value is None else str(value) for value in values], str)
    return pl.Series(values).cast(pl.String)


def _number_text(numbers: pl.Series) -> pl.Series:
    text = numbers.cast(pl.String)
    return text.zip_with(numbers.abs() >= _WHOLE_BELOW, text.str.strip_suffix(".0"))


def _formatted(
    text: pl.Series, kinds: pl.Series, marked: pl.DataFrame, markup: Markup
) -> Iterator[tuple[pl.Series, pl.DataFrame]]:
    """The numbers that their format makes something else: their rows, and their text and kind."""
    telling = [s for s in marked["style"].unique() if s in markup.date_styles or _code_layout(s)]
    marked = marked.filter(pl.col("style").is_in(telling))
    marked = marked.with_columns(text=text.gather(marked["row"]), kind=kinds.gather(marked["row"]))
    marked = marked.filter(~pl.col("kind").is_in([Kind.TEXT, Kind.BOOLEAN, Kind.ERROR]))
    for (style,), cells in marked.partition_by("style", as_dict=True).items():
        if style in markup.date_styles:
            shown = _moments(cells, style, markup.from_1904)
        else:
            shown = _codes(cells, _code_layout(style))
            limit = re.match(r"\[<=?(9+)\]", style)
            if limit and (longer := _code_layout(style.partition(";")[2])):
                above = cells.filter(pl.col("text").str.len_bytes() > len(limit[1]))
                shown = pl.concat([shown, _codes(above, longer)]).unique("row", keep="last")
        yield shown["row"], shown


def _code_layout(style: str) -> str:
    """What a format that pads with zeros shows for 0. It is empty for any other format.

    Of a format with conditions, such as that for ZIP+4 codes, it is the first part.

    >>> _code_layout(r"000\\-00"), _code_layout('"No. "000;@'), _code_layout("0.00")
    ('000-00', 'No. 000', '')
    """
    positive = re.sub(r"^\[<=?9+\]", "", style.partition(";")[0])
    padded = positive.count("0") > 1 and _PADDING.fullmatch(positive)
    return re.sub(r'\\(.)|"', r"\1", positive) if padded else ""


def _codes(cells: pl.DataFrame, layout: str) -> pl.DataFrame:
    """Digits beyond the padding go where the first zero is, as in Excel."""
    before, *after = (text.replace("$", "$$") for text in layout.split("0"))
    digits = r"^(\d+)" + r"(\d)" * (len(after) - 1) + "$"
    template = before + "".join(f"${{{at}}}{text}" for at, text in enumerate(after, 1))
    shown = pl.col("text").str.zfill(len(after)).str.replace(digits, template)
    whole = cells.filter(pl.col("text").str.contains(r"^\d+$"))
    return whole.with_columns(text=shown, kind=Kind.CODE.value)


def _moments(cells: pl.DataFrame, style: str, from_1904: bool) -> pl.DataFrame:
    """From the saved number of days, since calamine reads any below 1 as a time of day."""
    days, ms, kind = pl.col("days"), pl.col("ms"), pl.col("kind")
    fields = _NOT_A_FIELD.sub("", style.lower())
    clock_only = not re.search("[dy]", fields) and bool(re.search("[hs]", fields))
    elapsed = bool(re.search(r"\[(h+|m+|s+)\]", style.lower()))
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
    cells = cells.with_columns(days=pl.col("saved").cast(pl.Float64, strict=False))
    cells = cells.with_columns(ms=(days * _DAY_MS).round().cast(pl.Int64, strict=False))
    first, last = (
        (end - epoch) // timedelta(milliseconds=1) for end in (datetime.min, _LAST_MOMENT)
    )
    cells = cells.drop_nulls("days").with_columns(ms=pl.when(ms.is_between(first, last)).then(ms))
    cells = cells.with_columns(
        kind=pl.when(ms.is_null())
        .then(Kind.NUMBER.value)
        .when(elapsed)
        .then(Kind.DURATION.value)
        .when(ms.is_between(0, _DAY_MS - 1))
        .then(Kind.TIME.value)
        .when((days < _MOST_CLOCK_DAYS) & clock_only)
        .then(Kind.DURATION.value)
        .when(ms % _DAY_MS == 0)
        .then(Kind.DATE.value)
        .otherwise(Kind.DATETIME.value)
    )
    # Excel has a 29 February 1900, so it counts the days before that from one day later.
    late = (days.is_between(1, 60, closed="left") & (not from_1904)).cast(pl.Int64) * _DAY_MS
    stamp = pl.lit(epoch) + pl.duration(milliseconds=ms + late)
    spelt = pl.col("stamp")
    return cells.with_columns(stamp=stamp.dt.to_string("%Y-%m-%d %H:%M:%S%.f")).with_columns(
        text=pl.when(kind == Kind.NUMBER)
        .then(_number_text(cells["days"]))
        .when(kind == Kind.DURATION)
        .then(_number_text(cells["ms"] / 1000))
        .when(kind == Kind.TIME)
        .then(spelt.str.slice(11))
        .when(kind == Kind.DATE)
        .then(spelt.str.head(10))
        .otherwise(spelt)
    )
