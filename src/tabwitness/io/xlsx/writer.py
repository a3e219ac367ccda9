"""Frames as one sheet of a workbook, and what a sheet cannot hold exactly."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.stored import Kind, is_stored, kinds_of, styles_of, text_of

# Excel's own limits.
MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
_SHOWN_DIGITS = 15
_LAST_DAY = 2_958_465  # 9999-12-31
# This many digits name any floating-point number.
_FLOAT_DIGITS = 17
_DAY_MS = 86_400_000
# Excel counts days from here, but it has a 29 February 1900, so those before March are one less.
_EPOCH, _MARCH_1900 = datetime(1899, 12, 30), 61
_STYLES = {
    Kind.DATE: "yyyy-mm-dd",
    Kind.DATETIME: "yyyy-mm-dd hh:mm:ss",
    Kind.TIME: "hh:mm:ss",
    Kind.DURATION: "[h]:mm:ss",
}
# Newer errors, such as #SPILL!, have no spelling in the file format.
_ERRORS = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#GETTING_DATA"]
_ESCAPED = r"[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]|_x[0-9a-fA-F]{4}_"
_REMEDY = "Write .csv or .parquet instead."

_Changes = list[tuple[str, pl.Series]]


class _Cells(NamedTuple):
    """A column as the file spells it."""

    text: pl.Series  # null for an empty cell
    kinds: pl.Series  # TEXT, NUMBER, BOOLEAN or ERROR: to a sheet, a date is a number with a style
    styles: pl.Series
    changes: _Changes


class _Digits(float):
    """A number that is written as it is spelt. XlsxWriter rounds a plain float to 16 digits."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __format__(self, _: str) -> str:
        return self._text


def unheld(column: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    """Each way in which a sheet changes this column's values or their type, and the cells it does.

    >>> [(how, cells.to_list()) for how, cells in unheld(pl.Series([7, 2**60]))]
    [('written as text, since a sheet keeps 15 digits', [False, True])]
    """
    for phrase, mask in _sheet_cells(column).changes:
        if mask.any():
            yield phrase, mask.fill_null(False).alias(column.name)


def write_workbook(frames: Iterable[pl.DataFrame], draft: Path, names: list[str]) -> None:
    """Scratch files go into the draft's folder."""
    from openpyxl.styles.numbers import builtin_format_id
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError, FileSizeError

    if len(names) > _MOST_COLUMNS:
        raise InputError(f"A sheet holds at most {_MOST_COLUMNS:,} columns. {_REMEDY}")
    try:
        with Workbook(draft, {"constant_memory": True, "tmpdir": str(draft.parent)}) as book:
            book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on every run
            sheet, row = book.add_worksheet(), 0

            @cache
            def format_of(style: str | None) -> Any:
                """A built-in format goes by its number, so that it follows the reader's locale."""
                return style and book.add_format({"num_format": builtin_format_id(style) or style})

            writers = {
                Kind.TEXT: partial(_write_text, sheet),
                Kind.NUMBER: lambda r, c, text, f: sheet.write_number(r, c, _Digits(text), f),
                Kind.BOOLEAN: lambda r, c, text, f: sheet.write_boolean(r, c, text == "true", f),
                Kind.ERROR: sheet.write_error,
            }
            for at, name in enumerate(names):
                _write_text(sheet, 0, at, name, None)
            for frame in frames:
                if row + frame.height > MOST_ROWS:
                    raise InputError(f"A sheet holds at most {MOST_ROWS:,} rows. {_REMEDY}")
                columns = [
                    zip(
                        cells.text.to_list(),
                        cells.kinds.to_list(),
                        cells.styles.to_list(),
                        strict=True,
                    )
                    for cells in map(_sheet_cells, frame.iter_columns())
                ]
                for cells in zip(*columns, strict=True):
                    row += 1
                    for at, (text, kind, style) in enumerate(cells):
                        if text is not None:
                            writers[kind](row, at, text, format_of(style))
    except FileCreateError as error:
        raise error.args[0] from None
    except FileSizeError:
        raise InputError(f"The table is too large for a workbook. {_REMEDY}") from None


def _write_text(sheet: Any, row: int, at: int, text: str, format: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as markup. In pieces, it is escaped.
        failed = sheet.write_rich_string(row, at, text[0], text[1], text[2:])
    else:
        failed = sheet.write_string(row, at, text, format)
    if failed:
        raise InputError(
            f"Row {row:,} has a text of {len(text.encode('utf-16-le')) // 2:,} characters, and a "
            f"sheet's cell holds {_MOST_CHARACTERS:,}. {_REMEDY}"
        )


def _sheet_cells(column: pl.Series) -> _Cells:
    """A cell that a sheet cannot hold as its own kind stays text."""
    column = column.alias("")  # Polars would read a name such as * as a pattern
    if is_stored(column.dtype):
        text, kinds, styles = text_of(column), kinds_of(column), styles_of(column)
    else:
        text, own = _spelt(column)
        kinds, styles = _repeated(own, len(text)), text.clear(len(text))
    written, changes = _repeated(Kind.TEXT, len(text)), _Changes()
    for kind in map(Kind, kinds.unique().sort()):
        cells = text.set(kinds != kind, None)
        if kind is Kind.NUMBER:
            held = _numbers(cells, column, changes)
            text = text.set(cells.cast(pl.Float64, strict=False).is_nan().fill_null(False), None)
        elif kind in _STYLES:
            held = _serials(cells, kind, changes)
            styles = styles.set(held.is_not_null() & styles.is_null(), _STYLES[kind])
        elif kind is Kind.CODE:
            held = cells.str.replace_all(r"\D", "").cast(pl.Int64, strict=False).cast(pl.String)
            styles = styles.fill_null(cells.str.replace_all(r"\d", "0"))
        elif kind is Kind.ERROR:
            held = cells.set(~cells.is_in(_ERRORS).fill_null(False), None)
            changes.append(("written as text, since xlsx has no such error", _lost(cells, held)))
        elif kind is Kind.BOOLEAN:
            held = cells
        else:
            changes += _text_changes(cells, kind)
            continue
        text = held.fill_null(text)
        as_kind = kind if kind in (Kind.ERROR, Kind.BOOLEAN) else Kind.NUMBER
        written = written.set(held.is_not_null(), as_kind.value)
    return _Cells(text, written, styles, changes)


def _repeated(kind: Kind, length: int) -> pl.Series:
    return pl.repeat(kind.value, length, dtype=pl.UInt8, eager=True)


def _spelt(column: pl.Series) -> tuple[pl.Series, Kind]:
    """A typed column, in the spelling of stored cells."""
    dtype = column.dtype
    if isinstance(dtype, pl.Duration):
        per_second = {"ms": 10**3, "us": 10**6, "ns": 10**9}[dtype.time_unit]
        seconds = column.to_physical().cast(pl.Decimal(38, 9)) / per_second
        return seconds.cast(pl.String), Kind.DURATION
    if isinstance(dtype, pl.Datetime):
        zone = "%:z" if dtype.time_zone else ""
        return column.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}"), Kind.DATETIME
    if dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f"), Kind.TIME
    others = {pl.Date: Kind.DATE, pl.Boolean: Kind.BOOLEAN}
    kind = next((kind for known, kind in others.items() if dtype == known), Kind.TEXT)
    return column.cast(pl.String), Kind.NUMBER if dtype.is_numeric() else kind


def _lost(cells: pl.Series, held: pl.Series) -> pl.Series:
    return cells.is_not_null() & held.is_null()


def _numbers(cells: pl.Series, column: pl.Series, changes: _Changes) -> pl.Series:
    """The cells that can be written as numbers."""
    dtype, values = column.dtype, cells.cast(pl.Float64, strict=False)
    digits = cells.str.replace_all(r"[eE].*|\D", "")
    # Zeros at the end count in a column of integers, so that ids of one length share one type.
    digits = digits if dtype.is_integer() else digits.str.strip_chars("0")
    exact = ~cells.str.contains("[.eE]") | dtype.is_decimal()
    length = digits.str.len_bytes()
    long = (length > _FLOAT_DIGITS) | (exact & (length > _SHOWN_DIGITS))
    beyond = values.is_infinite() | ((values == 0) & digits.str.contains("[1-9]"))
    held = cells.set((long | beyond | ~values.is_finite()).fill_null(True), None)
    changes += [
        (f"written as text, since a sheet keeps {_SHOWN_DIGITS} digits", long),
        ("written as text, since no number in a sheet is so large or so small", beyond & ~long),
        ("left empty, since a sheet has no NaN", values.is_nan()),
    ]
    if dtype.is_decimal():
        phrase = "written as floating-point numbers, since a sheet has no decimal type"
        changes.append((phrase, held.is_not_null()))
    elif dtype.is_float() and dtype != pl.Float64:
        # So that a 32-bit 0.1 is not shown as 0.100000001490116.
        phrase = "widened to 64 bits by their shortest decimal spelling"
        changes.append((phrase, held.is_not_null() & (values != column.cast(pl.Float64))))
    return held


def _serials(cells: pl.Series, kind: Kind, changes: _Changes) -> pl.Series:
    """Dates, times and durations as numbers of days, where a sheet can hold them."""
    zoned = cells.str.contains(r":\d\d(\.\d+)?(Z|[+-][\d:]+)$")
    if kind is Kind.DURATION:
        days = (cells.cast(pl.Float64, strict=False) * 1000).round() / _DAY_MS
        inside = days.abs() <= _LAST_DAY
    elif kind is Kind.TIME:
        nanoseconds = cells.str.to_time("%H:%M:%S%.f", strict=False).to_physical()
        days = nanoseconds // 10**6 / _DAY_MS
        inside = days.is_not_null()
    else:
        layout = "%Y-%m-%d" if kind is Kind.DATE else "%Y-%m-%d %H:%M:%S%.f"
        stamps = cells.str.to_datetime(layout, time_unit="ms", strict=False)
        days = (stamps - _EPOCH).dt.total_milliseconds() / _DAY_MS
        days = days - (days < _MARCH_1900).cast(pl.Float64)
        inside = (days >= 1) & (days < _LAST_DAY + 1)
    held = days.cast(pl.String).set(~(inside & ~zoned).fill_null(False), None)
    finer = cells.str.contains(r"\.\d{3}\d*[1-9]|e-") & held.is_not_null()
    changes += [
        ("written as text, since a sheet has no time zones", zoned),
        ("written as text, since a sheet's years are 1900 to 9999", _lost(cells, held) & ~zoned),
        ("kept only to the millisecond", finer),
    ]
    return held


def _text_changes(cells: pl.Series, kind: Kind) -> _Changes:
    if kind is Kind.NESTED:
        return [("written as JSON text, since a sheet has no nested values", cells.is_not_null())]
    escaped = "written with escapes such as _x000D_, which Excel undoes and some readers do not"
    return [(escaped, cells.str.contains(_ESCAPED))]
