"""The table in a sheet. Each cell keeps the kind and the number format that it has there."""

import re
import zipfile
import zlib
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
import polars as pl
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from tabwitness.errors import InputError
from tabwitness.io.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES
from tabwitness.io.options import ReadOptions
from tabwitness.io.source import (
    Dialect,
    Line,
    RawBatch,
    SetAside,
    Source,
    unique_names,
)
from tabwitness.io.stored import Kind, kinds_of, stored_column, styles_of, text_of
from tabwitness.io.text.footer import TAIL_RECORDS, find_footer
from tabwitness.io.text.header import HEAD_RECORDS, Layout, find_layout
from tabwitness.io.text.records import Record
from tabwitness.io.text.rows import find_filler, rows_equal_to
from tabwitness.io.text.stacked import MOST_WINDOWS, WINDOW_RECORDS, require_single_table
from tabwitness.io.xlsx.cells import stored_cells
from tabwitness.io.xlsx.guesses import Placement, altered_cells, sheet_guesses
from tabwitness.io.xlsx.markup import column_number, no_markup, read_markup
from tabwitness.io.xlsx.merges import fill_merged
from tabwitness.io.xlsx.sheets import choose_sheet
from tabwitness.phrasing import quoted

_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


def open_workbook(path: Path, format: str, options: ReadOptions) -> Source:
    try:
        with path.open("rb") as file, ExitStack() as opened:
            archive = None if format == "xls" else opened.enter_context(zipfile.ZipFile(path))
            if archive:
                _require_size(archive, path)
            book = CalamineWorkbook.from_filelike(file)
            sheet, guesses = choose_sheet(book, options.sheet, path.name)
            markup = read_markup(archive, sheet.name) if archive else no_markup()
            cells = stored_cells(sheet, markup)
    except PasswordError:
        raise InputError(
            f"{path.name} is protected by a password. Save it as xlsx or CSV without one."
        ) from None
    except (zipfile.BadZipFile, zlib.error, LookupError, ParseError, CalamineError):
        # calamine has the same limit on an ods file's cells, and does not say when that was why.
        large = f"has over {MAX_SHEET_CELLS:,} cells, " if format == "ods" else ""
        raise InputError(
            f"{path.name} {large}is a damaged workbook, or is some other office document. Open "
            "it, and save its table as xlsx or CSV."
        ) from None
    except OverflowError:
        raise InputError(
            f"{path.name} has a duration of over a billion days. Give its column a number format."
        ) from None
    merged = fill_merged(cells, sheet)
    grid = _text_grid(merged.cells)
    filled = np.setdiff1d(np.arange(grid.height), rows_equal_to(grid, [""] * grid.width))
    above = filled[filled < (options.skip_lines or 0)].tolist()
    filled = filled[len(above) :]
    if len(filled) <= (options.skip_footer or 0) or sheet.start is None:
        advice = "Skip fewer lines." if len(filled) or above else "Try --sheet."
        raise InputError(f"Sheet {quoted(sheet.name)} of {path.name} has no rows. {advice}")
    layout = _layout(grid, filled, options, path.name)
    first = layout.first_line - 1
    last_rows = filled[filled >= first][-TAIL_RECORDS - (options.skip_footer or 0) :].tolist()
    # A merged footnote or "Total" is known by its being one cell.
    footer = find_footer(_records(_text_grid(cells), last_rows), layout, options.skip_footer)
    end = footer[0].number - 1 if footer else grid.height
    keep, aside = find_filler(grid[first:end], np.arange(first + 1, end + 1), layout)
    titles = [Line(r.line, "above the table", r.text) for r in _records(grid, above)]
    aside = aside.merge(SetAside.of(skipped=[*titles, *layout.skipped, *footer]))
    body = merged.cells[first:end].filter(pl.Series(keep))
    rows = pl.DataFrame([_of_one_kind(column) for column in body.iter_columns()])
    names = unique_names(layout.labels)
    table = Placement(first + np.flatnonzero(keep), first, sheet.start[1], names)
    whole = RawBatch(0, rows, aside, altered=altered_cells(merged, markup, table))
    others = tuple(name for name in book.sheet_names if name != sheet.name)
    dialect = Dialect(format, sheet=sheet.name, other_sheets=others)
    guesses += [*layout.guesses, *sheet_guesses(merged, markup, table)]
    return layout.source(dialect, whole.pieces, guesses)


def _layout(
    grid: pl.DataFrame, filled: NDArray[np.intp], options: ReadOptions, file: str
) -> Layout:
    """`filled` holds the rows that are not empty."""
    inside = filled[: len(filled) - (options.skip_footer or 0)]
    head = _records(grid, inside[:HEAD_RECORDS].tolist())
    if options.skip_footer is None:
        starts = np.flatnonzero(np.diff(filled) > 1) + 1
        starts = starts[starts > HEAD_RECORDS - WINDOW_RECORDS][-MOST_WINDOWS:]
        later = (
            _records(grid, filled[start:end][:WINDOW_RECORDS].tolist())
            for start, end in pairwise([*starts, len(filled)])
        )
        require_single_table(file, head, later, lambda: filled + 1)
    search = options.skip_lines is None
    return find_layout(head, options.header, search=search, header_rows=options.header_rows)


def _require_size(archive: zipfile.ZipFile, path: Path) -> None:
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
        letters, rows = map(bytes.decode, corner.groups()) if corner else ("", "0")
        if column_number(letters) * int(rows) > MAX_SHEET_CELLS:
            raise InputError(
                f"A sheet of {path.name} reaches cell {letters}{rows} and the limit is "
                f"{MAX_SHEET_CELLS:,} cells. Clear the unused cells, or save as CSV."
            )


def _text_grid(cells: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([text_of(column) for column in cells.iter_columns()])


def _records(grid: pl.DataFrame, rows: list[int]) -> list[Record]:
    cells = [[cell or "" for cell in row] for row in grid[rows].rows()] if rows else []
    return [
        Record(at + 1, " ".join(" ".join(row).split()), row)
        for at, row in zip(rows, cells, strict=True)
    ]


def _of_one_kind(column: pl.Series) -> pl.Series:
    """A sheet stores midnight as it does a date, and a few hours as it does a time of day."""
    text, kinds = text_of(column), kinds_of(column)
    present = set(kinds.unique())
    if {Kind.DATE, Kind.DATETIME} <= present:
        text = (text + " 00:00:00").zip_with(kinds == Kind.DATE, text)
        kinds = kinds.replace(Kind.DATE.value, Kind.DATETIME.value)
    if {Kind.TIME, Kind.DURATION} <= present:
        seconds = text.str.to_time("%H:%M:%S%.f", strict=False).to_physical()
        seconds = (seconds / 1e9).round(6)
        text = seconds.cast(pl.String).str.strip_suffix(".0").zip_with(kinds == Kind.TIME, text)
        kinds = kinds.replace(Kind.TIME.value, Kind.DURATION.value)
    return stored_column(text, kinds, styles_of(column))
