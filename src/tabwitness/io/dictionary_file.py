"""A data dictionary as a CSV file or a workbook. Every cell is text, going out and coming back."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, NamedTuple

from tabwitness.errors import InputError
from tabwitness.io.packing import Content
from tabwitness.io.text.file import TextFile
from tabwitness.passports.dictionary import (
    FACTS,
    NAME,
    REMARKS,
    STAMP,
    cell_of,
    read_stamp,
    short_hash,
)
from tabwitness.phrasing import listing, quoted

Grid = list[list[str]]

# Far more than a row for each column needs, so a larger file is some other file.
_MOST_BYTES = 50_000_000
# Excel's limit. A longer text would be cut short without a word.
_LONGEST_CELL = 32_767
# Room for a title and some instructions above the headings.
_TITLE_ROWS = 30
# Headings that people give a dictionary of their own.
_OTHER_HEADINGS = {
    "column_name": NAME, "name": NAME, "variable": NAME, "field": NAME, "description": "meaning",
    "units": "unit", "known": "known_at", "minimum": "min", "maximum": "max",
    "missing_values": "missing", "allowed_values": "allowed",
}  # fmt: skip
# What a spreadsheet would run as a formula, or retype as a number, a date or a truth value.
_RETYPED = re.compile(
    r"(?is)(?!(0|-?[1-9]\d{0,10})\Z)"
    r"([\s'=+\-@#＝＋－＠]|[$€£(.,]*\d|(true|false)\Z|[^\W\d]{3,9}[-/. ]*\d[-/., \d]*\Z)"
)
_MONTH = re.compile(r"(?i)jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz]|true|false")
# In characters. The first cells to fill in are then on a laptop's screen, beside the questions.
_WIDTHS = {NAME: 24, "found": 30, "questions": 48, "meaning": 32, "model_meaning": 32}
_NARROW = 15


class Row(NamedTuple):
    number: int  # as a spreadsheet counts them
    cells: dict[str, str]  # by heading, for the headings that the dictionary has
    overflows: bool  # it has more cells than there are headings


@dataclass(frozen=True)
class Sheet:
    name: str
    path: Path | None
    rows: list[Row]
    unread: list[str]  # the headings that are not ours
    semicolons: bool  # as spreadsheets save CSV where a comma is the decimal mark


def to_bytes(grid: Grid, path: Path) -> bytes:
    """The first row holds the headings. The ending of `path` gives the format."""
    if path.suffix.lower() == ".xlsx":
        return _workbook(grid)
    text = io.StringIO()
    # All is quoted, or a spreadsheet that splits on semicolons could find a formula within a cell.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_guarded, row) for row in grid)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")  # Excel needs the mark


def _needs_guard(text: str) -> bool:
    return bool(_RETYPED.match(text) and (not text[0].isalpha() or _MONTH.match(text)))


def _guarded(text: str) -> str:
    return "'" + text if _needs_guard(text) else text


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _needs_guard(text[1:]) else text


def _workbook(grid: Grid) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        # With no date of its own, the same cells always give the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        text = {"num_format": "@", "text_wrap": True, "valign": "top"}
        text |= {"border": 1, "border_color": "#D0D0D0"}
        theirs, ours = book.add_format(text), book.add_format(text | {"bg_color": "#F2F2F2"})
        bold = book.add_format(text | {"bold": True, "bg_color": "#DDE6F0"})
        sheet = book.add_worksheet("Dictionary")
        for place, heading in enumerate(grid[0]):
            width = _WIDTHS.get(heading, _NARROW)
            sheet.set_column(place, place, width, None, {"hidden": heading == STAMP})
            sheet.write_string(0, place, heading, bold)
            # The stamp is not wrapped, since that would make its row tall.
            style = theirs if heading in FACTS else None if heading == STAMP else ours
            for number, row in enumerate(grid[1:], 1):
                if len(row[place]) > _LONGEST_CELL:
                    raise InputError(
                        f"The cell {heading} of {quoted(row[0])} is too long for a workbook. "
                        "Write a CSV file."
                    )
                if row[place]:
                    sheet.write_string(number, place, row[place], style)
                else:
                    sheet.write_blank(number, place, None, style)
            if heading == "known_at":
                choice = {"validate": "list", "source": ["before", "after"]}
                sheet.data_validation(1, place, len(grid) - 1, place, choice)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(grid) - 1, len(grid[0]) - 1)
        guide = book.add_worksheet("How to fill it in")
        guide.set_column(0, 0, _NARROW + 2)
        guide.set_column(1, 1, 90)
        about = {
            "White cells": "Fill in what you know. Clear a cell to remove that declaration.",
            "Grey cells": "These are for information only. Changes to them are ignored.",
        } | {name: words for name, words in (FACTS | REMARKS).items() if name in grid[0]}
        for number, (name, words) in enumerate(about.items()):
            guide.write_string(number, 0, name, bold)
            guide.write_string(number, 1, words, theirs)
    return content.getvalue()


def seal_of(grid: Grid) -> str:
    """Of a grid without its stamps."""
    return short_hash([[cell.splitlines() for cell in row] for row in grid])


def is_unedited(path: Path) -> bool:
    """Whether the file is a dictionary just as we wrote it, with not even a colour added."""
    try:
        grid, _ = next(_grids(path))
    except (InputError, StopIteration):
        return False
    if len(grid) < 2 or not all(len(row) == len(grid[0]) > 1 for row in grid):
        return False
    seal = seal_of([row[:-1] for row in grid])
    sealed = all(read_stamp(row[-1]).get("seal") == seal for row in grid[1:])
    return sealed and (path.suffix.lower() == ".csv" or to_bytes(grid, path) == path.read_bytes())


def read_sheet(path: Path) -> Sheet:
    for grid, separator in _grids(path):
        if sheet := sheet_of(grid, path.name, path, semicolons=separator == ";"):
            return sheet
    raise not_a_dictionary(path.name)


def not_a_dictionary(name: str) -> InputError:
    return InputError(
        f'{name} is not a data dictionary: no row has the heading "{NAME}" beside one such as '
        f"{listing(map(quoted, list(FACTS)[:3]))}. Write one with: tabwitness dictionary"
    )


def sheet_of(
    grid: Grid, name: str, path: Path | None = None, *, semicolons: bool = False
) -> Sheet | None:
    """None if no row near the top holds a dictionary's headings."""
    for top, headings in enumerate(grid[:_TITLE_ROWS]):
        keys = [re.sub(r"[\W_]+", "_", heading.casefold()).strip("_") for heading in headings]
        if STAMP not in keys or NAME not in keys:  # beside ours, "description" is someone's notes
            for place, key in enumerate(keys):
                if key in _OTHER_HEADINGS and _OTHER_HEADINGS[key] not in keys:
                    keys[place] = _OTHER_HEADINGS[key]
        if NAME not in keys or not FACTS.keys() & keys:
            continue
        places = {key: place for place, key in enumerate(keys) if key in (NAME, STAMP, *FACTS)}
        if twice := [key for key in places if keys.count(key) > 1]:
            raise InputError(
                f"Row {top + 1} of {name} has the heading {quoted(twice[0])} twice, so nothing "
                "was declared. Rename one."
            )
        rows = [
            Row(
                number,
                {key: row[place] for key, place in places.items() if place < len(row)},
                any(cell.strip() for cell in row[len(keys) :]),
            )
            for number, row in enumerate(grid[top + 1 :], top + 2)
            if row != headings
        ]
        known = {"", *places, *REMARKS}
        unread = [heading for heading, key in zip(headings, keys, strict=True) if key not in known]
        return Sheet(name, path, rows, unread, semicolons)
    return None


def text_of(cell: Any) -> str:
    """A cell that a spreadsheet or a frame has typed."""
    if isinstance(cell, datetime) and cell.time() == time.min:
        cell = cell.date()
    return cell.isoformat() if isinstance(cell, date | time) else cell_of(cell)


def _grids(path: Path) -> Iterator[tuple[Grid, str | None]]:
    """Each sheet of a workbook, or a text file under each separator."""
    if not path.is_file():
        raise InputError(f"The dictionary {path} does not exist. Check the path.")
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path.name} is over a dictionary's limit of 50 MB. Check the path.")
    content = path.read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            for name in sorted(book.sheet_names, key=lambda name: name != "Dictionary"):
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False)
                yield [list(map(text_of, row)) for row in rows], None
        except CalamineError:
            raise InputError(
                f"{path.name} is a damaged or locked workbook. Save it again."
            ) from None
    elif content:
        text = "".join(block.raw for block in TextFile.open(Content(path), None).blocks())
        failure = None
        for separator in ",;\t|":
            # Strictly, or an unclosed quote would swallow the rows below it.
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
            grid: Grid = []
            try:
                grid.extend(list(map(_unguarded, row)) for row in reader)
            except csv.Error:
                failure = len(grid) + 1 if sheet_of(grid, path.name) else failure
            else:
                yield grid, separator
        if failure:
            raise InputError(
                f"Row {failure:,} of {path.name} has a stray or unclosed quote, so nothing was "
                "declared. Fix it there."
            )
