"""Which sheet of a workbook is the table, and which others might be."""

from itertools import islice
from typing import NamedTuple

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tabwitness.errors import InputError
from tabwitness.io.source import Guess
from tabwitness.io.text.header import HEAD_RECORDS
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, quoted, suggestion

# A sheet with a smaller share of another's cells is a cover or a legend beside it.
_RIVAL_SHARE = 0.25


class _Size(NamedTuple):
    cells: int
    rows: int
    visible: bool
    tabular: bool  # a header and a row at least, side by side


def choose_sheet(
    book: CalamineWorkbook, wanted: str | None, file: str
) -> tuple[CalamineSheet, list[Guess]]:
    """Unless told, the first visible sheet that is not a mere cover beside the largest."""
    names = book.sheet_names
    if wanted is not None and wanted not in names:
        if not (wanted.isdecimal() and 1 <= int(wanted) <= len(names)):
            raise InputError(f"{file} has no sheet {quoted(wanted)}. {suggestion(wanted, names)}")
        wanted = names[int(wanted) - 1]
    sheets = [
        metadata for metadata in book.sheets_metadata if metadata.typ == SheetTypeEnum.WorkSheet
    ]
    if wanted is not None or len(sheets) < 2:
        name = wanted or (sheets[0].name if sheets else names[0])
        return _load(book, name), []
    sizes, largest = {}, None
    for metadata in sheets:
        sheet = _load(book, metadata.name)
        sizes[metadata.name] = _size(sheet, metadata.visible == SheetVisibleEnum.Visible)
        if largest is None or sizes[metadata.name].cells > sizes[largest.name].cells:
            largest = sheet
    shown = {name: size.cells * size.visible for name, size in sizes.items()}
    name = next(name for name in shown if shown[name] >= _RIVAL_SHARE * max(shown.values()))
    if largest is None or largest.name != name:
        largest = _load(book, name)
    return largest, _other_tables(name, sizes)


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # ods
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _size(sheet: CalamineSheet, visible: bool) -> _Size:
    if sheet.start is None:
        return _Size(0, 0, visible, False)
    head = islice(
        sheet.iter_rows(empty_as_none=True), sheet.start[0], sheet.start[0] + HEAD_RECORDS
    )
    wide_rows = sum(len(row) - row.count(None) > 1 for row in head)
    # One column is more often prose than a table.
    cells = sheet.height * sheet.width // (2 if sheet.width == 1 else 1)
    return _Size(cells, sheet.height, visible, wide_rows > 1)


def _other_tables(chosen: str, sizes: dict[str, _Size]) -> list[Guess]:
    own = sizes[chosen]
    others = {
        name: size
        for name, size in sizes.items()
        if name != chosen and (size.tabular or (size.rows > 1 and not own.tabular))
    }
    if not others:
        return []
    rival = any(size.visible and size.cells >= _RIVAL_SHARE * own.cells for size in others.values())
    named = listing(
        f"{quoted(name)} ({counted(size.rows, 'row')}{'' if size.visible else ', hidden'})"
        for name, size in sorted(others.items(), key=lambda other: -other[1].cells)
    )
    also = counted(len(others), "other sheet holds", "other sheets hold") + " a table too"
    guess = Guess(
        "sheet",
        Level.QUESTION if rival else Level.NOTE,
        f"Only sheet {quoted(chosen)} was read. {also}: {named}.",
        "To read another sheet, pass --sheet.",
        f"Only one sheet was read. {also}.",
        confirm={"sheet": chosen},
        count=len(others),
    )
    return [guess]
