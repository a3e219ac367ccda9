"""Frames as one sheet of a workbook. What a cell cannot hold exactly is written as text."""

from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import Decimal
from math import isinf, isnan
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.errors import InputError

# Excel's own limits.
MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
_EXACT_BELOW = 10**15
# Excel's calendar has nothing before 1900, and takes that year for a leap year.
_FIRST_YEAR = 1901
_LAYOUTS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
_REMEDY = "Write .csv or .parquet instead."


def write_workbook(frames: Iterable[pl.DataFrame], draft: Path, names: list[str]) -> None:
    """Scratch files go into the draft's folder."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError, FileSizeError

    if len(names) > _MOST_COLUMNS:
        raise InputError(f"A sheet holds at most {_MOST_COLUMNS:,} columns. {_REMEDY}")
    try:
        with Workbook(draft, {"constant_memory": True, "tmpdir": str(draft.parent)}) as book:
            book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on every run
            sheet, row = book.add_worksheet(), 0
            styles = {kind: book.add_format({"num_format": s}) for kind, s in _LAYOUTS.items()}
            for at, name in enumerate(names):
                _write_text(sheet, 0, at, name)
            for frame in frames:
                if row + frame.height > MOST_ROWS:
                    raise InputError(f"A sheet holds at most {MOST_ROWS:,} rows. {_REMEDY}")
                for cells in pl.DataFrame(list(map(_widened, frame.iter_columns()))).iter_rows():
                    row += 1
                    for at, cell in enumerate(cells):
                        _write_cell(sheet, row, at, cell, styles)
    except FileCreateError as error:
        raise error.args[0] from None
    except FileSizeError:
        raise InputError(f"The table is too large for a workbook. {_REMEDY}") from None


def _widened(column: pl.Series) -> pl.Series:
    """Through text, so that a 32-bit 0.1 does not become 0.1000000014901161."""
    narrow = column.dtype.is_float() and column.dtype != pl.Float64
    return column.cast(pl.String).cast(pl.Float64) if narrow else column


def _write_cell(sheet: Any, row: int, at: int, cell: Any, styles: dict[Any, Any]) -> None:
    if cell is None or (isinstance(cell, float) and isnan(cell)):
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, at, cell)
    elif _fits_a_number(cell):
        sheet.write_number(row, at, cell)
    elif type(cell) in styles and _fits_a_date(cell):
        sheet.write_datetime(row, at, cell, styles[type(cell)])
    else:
        _write_text(sheet, row, at, str(cell))


def _fits_a_number(cell: Any) -> bool:
    if isinstance(cell, Decimal):
        return int("".join(map(str, cell.as_tuple().digits))) < _EXACT_BELOW
    if isinstance(cell, int):
        return abs(cell) < _EXACT_BELOW
    return isinstance(cell, float) and not isinf(cell)


def _fits_a_date(cell: date | time) -> bool:
    zoned = isinstance(cell, datetime) and cell.tzinfo is not None
    return isinstance(cell, time) or (cell.year >= _FIRST_YEAR and not zoned)


def _write_text(sheet: Any, row: int, at: int, text: str) -> None:
    if len(text) > _MOST_CHARACTERS:
        raise InputError(
            f"Row {row:,} has a text of {len(text):,} characters, and a sheet's cell holds "
            f"{_MOST_CHARACTERS:,}. {_REMEDY}"
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as markup. In pieces, it is escaped.
        sheet.write_rich_string(row, at, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, at, text)
