"""xlsx sheets, turned into text cells so that they are read like their CSV twins."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.phrasing import quoted, suggestion
from tabwitness.table.footer import TAIL_RECORDS, find_footer
from tabwitness.table.header import HEAD_RECORDS, find_layout
from tabwitness.table.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, require_width
from tabwitness.table.options import ReadOptions
from tabwitness.table.records import Record
from tabwitness.table.source import (
    Dialect,
    Line,
    RawBatch,
    SetAside,
    Source,
    batch_rows,
    slot,
    unique_names,
)
from tabwitness.table.text_rows import drop_filler, rows_equal_to

# fastexcel writes a number cell with at most nine decimals and no padding.
_RENDERED_NUMBER = r"^-?(0|[1-9]\d*)(\.\d{0,8}[1-9])?$"
# It spells 6e23 out. An id with this many digits is never a float's exact value by chance.
_SPELT_OUT = r"^-?[1-9]\d{22,}$"
_ERRORS = {
    "Div0": "#DIV/0!",
    "NA": "#N/A",
    "Name": "#NAME?",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
}
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


def open_workbook(path: Path, options: ReadOptions) -> Source:
    try:
        _require_size(path)
        book = fastexcel.read_excel(path.read_bytes())
        sheet = _choose_sheet(book, options.sheet, path)
        grid = _text_grid(book, sheet)
    except (zipfile.BadZipFile, fastexcel.FastExcelError):
        raise InputError(
            f"{path.name} is a damaged workbook or some other zip archive. "
            "Unpack it, or save it again as xlsx."
        ) from None
    filled = np.setdiff1d(np.arange(grid.height), rows_equal_to(grid, [""] * grid.width))
    above = filled[filled < (options.skip_lines or 0)].tolist()
    filled = filled[len(above) :]
    if not len(filled):
        raise InputError(f"Sheet {quoted(sheet)} of {path.name} has no rows. Try --sheet.")
    head = _records(grid, filled[:HEAD_RECORDS].tolist())
    layout = find_layout(head, options.header, search=options.skip_lines is None)
    body = filled[filled >= layout.first_line - 1]
    tail = _records(grid, body[-TAIL_RECORDS - (options.skip_footer or 0) :].tolist())
    footer = find_footer(tail, layout, options.skip_footer)
    end = footer[0].number - 1 if footer else grid.height
    rows, aside = drop_filler(
        grid[layout.first_line - 1 : end], np.arange(layout.first_line, end + 1), layout
    )
    titles = [Line(r.line, "above the table", r.text) for r in _records(grid, above)]
    aside = aside.merge(SetAside.of(skipped=[*titles, *layout.skipped, *footer]))
    rows = pl.DataFrame([_without_clock_padding(column) for column in rows.iter_columns()])

    def batches() -> Iterator[RawBatch]:
        size = batch_rows(rows.width)
        for offset in range(0, max(rows.height, 1), size):
            done = min(1.0, (offset + size) / max(rows.height, 1))
            yield RawBatch(offset, rows.slice(offset, size), SetAside() if offset else aside, done)

    dialect = Dialect(
        "xlsx",
        header=layout.header is not None,
        header_line=layout.header.line if layout.header else None,
        sheet=sheet,
        other_sheets=tuple(name for name in book.sheet_names if name != sheet),
    )
    labels = [label.removesuffix(" 00:00:00") for label in layout.labels]
    unnamed = frozenset(at for at, label in enumerate(labels) if not label.strip())
    return Source(unique_names(labels), dialect, batches, unnamed)


def _require_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        if unpacked > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{path.name} unpacks to {unpacked:,} bytes and the limit is "
                f"{MAX_WORKBOOK_BYTES:,}. Save the sheet as CSV."
            )
        # The grid is dense, so one cell in a far corner costs as much as a full sheet.
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            with archive.open(name) as sheet:
                corner = _DIMENSION.search(sheet.read(4096))
            letters, rows = corner.groups() if corner else (b"", b"0")
            columns = sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))
            if columns * int(rows) > MAX_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {path.name} reaches cell {letters.decode()}{rows.decode()} and "
                    f"the limit is {MAX_SHEET_CELLS:,} cells. Clear the stray cells, or save as "
                    "CSV."
                )


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | None, path: Path) -> str:
    """Unless told, the first visible sheet that is not a mere cover beside the largest."""
    names = book.sheet_names
    if wanted is not None:
        if wanted in names:
            return wanted
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        raise InputError(f"{path.name} has no sheet {quoted(wanted)}. {suggestion(wanted, names)}")
    if len(names) == 1:
        return names[0]
    cells = {}
    for name in names:
        sheet = book.load_sheet(name, header_row=None, dtypes="string")
        cells[name] = sheet.total_height * sheet.width * (sheet.visible == "visible")
        if sheet.width == 1:
            cells[name] //= 2
    return next(name for name in names if cells[name] >= max(cells.values()) / 4)


def _text_grid(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """Every cell as text. The sheet is loaded twice because fastexcel's own text is rounded."""
    cells, failures = book.load_sheet(
        sheet, header_row=None, skip_rows=0, dtypes="string"
    ).to_arrow_with_errors()
    texts = pl.DataFrame(cells)
    errors: dict[int, dict[int, str]] = {}
    for failure in failures.errors if failures else ():
        row, column = failure.offset_position
        errors.setdefault(column, {})[row] = _ERRORS.get(
            failure.detail.rpartition("(")[2][:-2], "#VALUE!"
        )
    require_width(texts.width)
    numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = {}
    for at, (text, exact) in enumerate(zip(texts, numbers, strict=True)):
        rounded = text.str.contains(_RENDERED_NUMBER) & (text.cast(float, strict=False) != exact)
        for row in text.str.contains(_SPELT_OUT).arg_true():
            if exact[row] is not None and f"{exact[row]:.0f}" == text[row]:
                rounded[row] = True
        columns[slot(at)] = exact.cast(pl.String).zip_with(rounded.fill_null(False), text)
        if at in errors:
            columns[slot(at)].scatter(list(errors[at]), list(errors[at].values()))
    return pl.DataFrame(columns)


def _records(grid: pl.DataFrame, rows: list[int]) -> list[Record]:
    cells = [[cell or "" for cell in row] for row in grid[rows].rows()] if rows else []
    return [
        Record(at + 1, " ".join(" ".join(row).split()), row)
        for at, row in zip(rows, cells, strict=True)
    ]


def _without_clock_padding(column: pl.Series) -> pl.Series:
    """A workbook gives a time of day a date in 1899, and gives a date a time of midnight."""
    column = column.str.strip_prefix("1899-12-31 ")
    stamped = column.filter(column.str.contains(r"^\d{4}-\d\d-\d\d \d\d:"))
    if len(stamped) and stamped.str.ends_with(" 00:00:00").all():
        return column.str.strip_suffix(" 00:00:00")
    return column
