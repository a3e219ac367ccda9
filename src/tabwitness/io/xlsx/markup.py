"""What a sheet's XML says beside its values: number formats, formulas and hidden rows.

calamine reads the values but reports none of this, and openpyxl is several times slower. So the
few tags that matter are picked out of the XML with patterns.
"""

import io
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl

_PIECE_CHARACTERS = 4_000_000
_TRUE = ["1", "true"]
# ECMA-376 18.8.30 gives these numbers to East Asian dates and times, spelt as the locale likes.
_LOCAL_FORMATS = {
    **dict.fromkeys([27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58], "yyyy-mm-dd"),
    **dict.fromkeys([32, 33], "h:mm:ss"),
}
_LETTERS = re.compile("[A-Z]+")


class Markup(NamedTuple):
    """Rows and columns count from 0, at cell A1."""

    # The cells with a number format or a formula: row, column, style, formula, and `saved`, the
    # value as the file spells it. That is given for formulas and for dates only.
    cells: pl.DataFrame
    hidden_rows: list[int]
    hidden_columns: list[range]
    date_styles: list[str]
    from_1904: bool
    recalculates: bool  # the writer asked for every formula to be worked out on opening


def read_markup(archive: ZipFile, sheet: str) -> Markup:
    from openpyxl.styles.numbers import is_date_format

    main = _related(archive, "") if "_rels/.rels" in archive.namelist() else ()
    book_part = next((part for _, kind, part in main if kind == "officeDocument"), "")
    if not book_part.lower().endswith(".xml"):
        return no_markup()
    book, related = _parsed(archive, book_part), list(_related(archive, book_part))
    entry = {element.get("name"): element for element in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    sheet_part = {name: part for name, _, part in related}[link]
    styles_part = next((part for _, kind, part in related if kind == "styles"), None)
    styles = _number_formats(_parsed(archive, styles_part)) if styles_part else {}
    dates = [at for at, style in styles.items() if is_date_format(style)]
    tags, hidden_columns = _sheet_tags(archive, sheet_part, list(styles), dates)
    rows, cells = tags.filter("is_row"), tags.filter(~pl.col("is_row"))
    spellings = pl.Enum(sorted(set(styles.values())))
    style = pl.col("style").replace_strict(styles, default=None, return_dtype=spellings)
    return Markup(
        cells.select("row", "column", style, "formula", "saved"),
        rows.filter("hidden")["row"].to_list(),
        hidden_columns,
        sorted({styles[at] for at in dates}),
        any(element.get("date1904") in _TRUE for element in book.iterfind("{*}workbookPr")),
        any(element.get("fullCalcOnLoad") in _TRUE for element in book.iterfind("{*}calcPr")),
    )


def no_markup() -> Markup:
    """For xls, xlsb and ods, of which only the values are read."""
    return Markup(_placed(pl.Series("tag", [], pl.String), "", 0), [], [], [], False, False)


def column_number(letters: str) -> int:
    """From 1.

    >>> column_number("A"), column_number("AB")
    (1, 28)
    """
    return sum((ord(letter) - 64) * int(26**at) for at, letter in enumerate(letters[::-1]))


def _spelt_as_in(archive: ZipFile, part: str) -> str:
    """Letter case does not count in a part's name."""
    names = (name for name in archive.namelist() if name.replace("\\", "/").lower() == part.lower())
    return next(names, part)


def _parsed(archive: ZipFile, part: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(_spelt_as_in(archive, part)))


def _related(archive: ZipFile, part: str) -> Iterator[tuple[str, str, str]]:
    """The id, the kind and the name of each part that this one refers to."""
    folder, name = posixpath.split(part)
    for link in _parsed(archive, posixpath.join(folder, "_rels", f"{name}.rels")):
        target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", "")))
        yield link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target.lstrip("/")


def _number_formats(styles: ElementTree.Element) -> dict[int, str]:
    """By the number that a cell refers to it with. General is left out."""
    from openpyxl.styles.numbers import BUILTIN_FORMATS

    codes = {str(at): code for at, code in (_LOCAL_FORMATS | BUILTIN_FORMATS).items()}
    for element in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[element.get("numFmtId", "")] = element.get("formatCode", "")
    used = (
        codes.get(element.get("numFmtId", "0")) for element in styles.iterfind("{*}cellXfs/{*}xf")
    )
    return {at: code for at, code in enumerate(used) if code and code.lower() != "general"}


def _sheet_tags(
    archive: ZipFile, part: str, styled: list[int], dates: list[int]
) -> tuple[pl.DataFrame, list[range]]:
    """The rows, the cells that have one of those styles or a formula, and the hidden columns."""
    found: list[pl.DataFrame] = []
    hidden: list[range] = []
    with archive.open(_spelt_as_in(archive, part)) as packed:
        file = io.TextIOWrapper(packed, "utf-8", errors="replace", newline="")
        waiting, last_row = file.read(_PIECE_CHARACTERS), 0
        root = re.search(r"<(\w+:)?worksheet", waiting)
        prefix = (root and root[1]) or ""
        for tag in re.findall(rf"<{prefix}col\s[^>]*>", waiting.partition("sheetData")[0]):
            said = dict(re.findall(r"""(\w+)=["'](\w*)""", tag))
            if said.get("hidden") in _TRUE:
                hidden.append(range(int(said["min"]) - 1, int(said["max"])))
        while waiting:
            more = file.read(_PIECE_CHARACTERS)
            end = f"</{prefix}row>"
            whole_rows, _, rest = waiting.rpartition(end) if more else (waiting, "", "")
            waiting = rest + more
            found.append(_placed(_tags(whole_rows, prefix, styled, dates), prefix, last_row))
            last_row = found[-1]["row"][-1] + 1 if found[-1].height else last_row
    return pl.concat(found), hidden


def _tags(xml: str, prefix: str, styled: list[int], dates: list[int]) -> pl.Series:
    rest = r"(?:\s[^>]*)?/?>"
    cell, value = f"<{prefix}c{rest}", rf"(?:\s*<{prefix}v{rest}[^<]*)?"
    formula = rf"\s*<{prefix}f{rest}(?:[^<]*</{prefix}f>)?"
    patterns = [f"<{prefix}row{rest}", cell + formula + value]
    for styles, tail in ((dates, value), (styled, "")):
        if styles:
            style = rf"""s=["'](?:{"|".join(map(str, styles))})["']"""
            patterns.append(rf"<{prefix}c\s(?:[^>]*\s)?{style}[^>]*>{tail}")
    text = pl.Series("tag", [xml])
    # A cell need not say where it is, or name style 0. Then every cell has to be counted.
    if 0 in styled or text.str.contains(rf"<{prefix}c(?:/?>|\s[^r])").item():
        patterns.append(cell + value)
    return text.str.extract_all("|".join(patterns)).explode().drop_nulls()


def _attribute(name: str) -> pl.Expr:
    return pl.col("opening").str.extract(rf"""\s{name}=["'](\w*)""")


def _placed(tags: pl.Series, prefix: str, last_row: int) -> pl.DataFrame:
    """A row or cell with no address follows the one before it."""
    tag, is_row, address = pl.col("tag"), pl.col("is_row"), pl.col("address")
    frame = (
        tags.to_frame()
        .with_columns(opening=tag.str.splitn(">", 2).struct[0])
        .with_columns(
            is_row=tag.str.starts_with(f"<{prefix}row"),
            address=_attribute("r"),
            style=_attribute("s").cast(pl.Int32, strict=False).fill_null(0),
            formula=tag.str.contains(f"<{prefix}f", literal=True),
            saved=tag.str.extract(f"<{prefix}v[^>]*>([^<]*)"),
        )
    )
    frame = frame.with_columns(letters=address.str.strip_chars_end("0123456789"))
    numbers = {
        letters: column_number(letters)
        for letters in frame["letters"].drop_nulls().unique()
        if _LETTERS.fullmatch(letters)
    }
    row = pl.when(is_row).then(address.cast(pl.Int64, strict=False))
    column = pl.col("letters").replace_strict(numbers, default=None, return_dtype=pl.Int64)
    column = pl.when(is_row).then(0).otherwise(column)
    rows_seen, tags_seen = is_row.cast(pl.Int64).cum_sum(), pl.int_range(pl.len())
    # Only a formula that gives text can have an empty value.
    unsaved = (pl.col("saved") == "") & ~pl.col("opening").str.contains(r"""\st=["']str""")
    return frame.select(
        "is_row",
        "style",
        "formula",
        saved=pl.when(~unsaved).then("saved"),
        hidden=tag.str.contains(r"""\shidden=["'](?:1|true)"""),
        row=(row - rows_seen).forward_fill().fill_null(last_row) + rows_seen - 1,
        column=(column - tags_seen).forward_fill() + tags_seen - 1,
    ).cast({"row": pl.Int32, "column": pl.Int32})
