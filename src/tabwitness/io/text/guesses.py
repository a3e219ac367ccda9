"""The words for each guess about where a table starts and what its columns are called."""

from dataclasses import replace
from typing import Any

from tabwitness.io.source import Guess
from tabwitness.io.text.records import Record
from tabwitness.levels import Level
from tabwitness.phrasing import counted, quoted


def _about_line(row: Record, rest: str, advice: str, **confirm: Any) -> Guess:
    """`rest` ends a sentence that starts with the line's number."""
    line = f"Line {row.line:,}"
    message, redacted = f"{line}, {quoted(row.text)}, {rest}", f"{line} {rest}"
    return Guess("header", Level.QUESTION, message, advice, redacted, confirm, lines=(row.line,))


def header_or_row(row: Record, is_header: bool) -> Guess:
    taken, other = ("the header", "--no-header") if is_header else ("a row", "--header")
    rest = f"could be the column names or the first row. It was read as {taken}."
    return _about_line(row, rest, f"If that is wrong, pass {other}.", header=is_header)


def title_or_header(title: Record, header: Record) -> Guess:
    rest = f"was skipped as a title, and the column names were taken from line {header.line:,}."
    advice = f"If line {title.line:,} holds the column names, pass --skip-lines {title.line - 1}."
    return _about_line(title, rest, advice, skip_lines=header.line - 1)


def further_header_rows(rows: list[Record]) -> Guess:
    second = rows[1]
    rest = f"was read as part of the header that starts on line {rows[0].line:,}, not as a row."
    advice = (
        "If it is a row, pass --header-rows 1. If it holds the column names, pass "
        f"--skip-lines {second.line - 1}."
    )
    guess = _about_line(second, rest, advice, header_rows=len(rows))
    return replace(guess, count=len(rows) - 1, lines=tuple(row.line for row in rows[1:]))


def rows_left_out(rows: list[Record], start: Record) -> Guess:
    lines = counted(len(rows), "line")
    what = f"The table was read from line {start.line:,}, without {lines} above it that may be data"
    return Guess(
        "skipped-lines",
        Level.QUESTION,
        f"{what}, such as {quoted(rows[0].text)}.",
        "If the table starts higher up, pass --skip-lines with the number of lines above it.",
        f"{what}.",
        {"skip_lines": start.line - 1},
        count=len(rows),
        lines=tuple(row.line for row in rows),
    )


def short_header(header: Record, names: int, width: int, row_names: bool) -> Guess:
    what = f"The header has {counted(names, 'name')} and the rows have {width:,} fields. "
    if row_names:
        what += "The first field was read as a row name, so each name moved one column right."
        advice = "If it is the last name that is missing, pass --no-row-names."
    else:
        what += "The names were assigned from the left, so the last column has none."
        advice = "If the first field is a row name, pass --row-names."
    return Guess(
        "short-header",
        Level.QUESTION,
        what,
        f"{advice} If a cell holds an unquoted separator, export the file again with quotes.",
        what,
        {"row_names": row_names},
        lines=(header.line,),
    )


def table_beside(columns: range) -> Guess:
    what = (
        "A second, shorter table seems to stand to the right of the main one, beyond an empty "
        "column. Its cells were read as extra columns of the main table."
    )
    advice = "If it is a separate table, delete it or move it to another sheet or file."
    return Guess("side-table", Level.QUESTION, what, advice, what, columns=tuple(columns))


def ragged_rows(short: list[Record], rows: int, width: int) -> Guess:
    what = (
        f"{len(short):,} of the first {counted(rows, 'row')} have fewer than {width:,} fields. "
        "Their last cells were read as missing."
    )
    advice = "If a field is missing from the middle of a row, its values are in the wrong columns."
    if len(short) == rows:
        what = f"The header has {width:,} names, but no row has that many fields."
        advice = "If a name contains the separator, the names are above the wrong columns."
    return Guess(
        "ragged-rows",
        Level.QUESTION,
        what,
        f"{advice} In that case, export the file again as CSV.",
        what,
        count=len(short),
        lines=tuple(row.line for row in short[:10]),
    )
