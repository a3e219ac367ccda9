"""Several tables, one below the other, in one file or sheet."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabwitness.errors import InputError
from tabwitness.io.cell_kind import Look, look
from tabwitness.io.text.body import FEWEST_PAIRS, JUDGED_COLUMNS, Body, is_comment
from tabwitness.io.text.header_rows import is_upper
from tabwitness.io.text.name_signs import Sign, sign_of
from tabwitness.io.text.records import Record
from tabwitness.phrasing import listing, quoted

# Enough records after an empty line to hold a title, a header and some rows.
WINDOW_RECORDS = 20
# More runs of empty lines than this are spacing, and the last are enough to find another table.
MOST_WINDOWS = 50
_MOST_TITLES = 3
_MOST_NAMED = 6
# One row of units among five rows is still a table. Keys and values get half as much room.
_STRAY_SHARE = 0.2


class _Table(NamedTuple):
    titles: list[Record]
    header: Record  # or its first row
    rows: list[Record]
    header_line: int  # that of its upper names, if it has any

    @property
    def line(self) -> int:
        return self.titles[0].line if self.titles else self.header_line


def require_single_table(
    name: str,
    head: list[Record],
    later: Iterable[list[Record]],
    filled_lines: Callable[[], NDArray[np.intp]],
) -> None:
    """Refuse stacked tables, with the options that pick each.

    `head` holds the first records, and `later` up to WINDOW_RECORDS after each empty line below
    them. `filled_lines` gives the number, from 1, of every line that is not empty.
    """
    tables: list[_Table] = []
    blocks = [*_blocks([row for row in head if row.filled]), *later]
    for block in blocks if len(blocks) > 1 else ():
        table = _as_table([row for row in block if row.filled and not is_comment(row)])
        if table and (_is_another(table, tables[-1]) if tables else _is_first(table)):
            tables.append(table)
    if len(tables) > 1:
        raise InputError(_message(name, tables, filled_lines()))


def _blocks(rows: list[Record]) -> list[list[Record]]:
    """Runs of records. One ends at an empty line, or before a row that looks like a new header."""
    apart = [after.line > before.next_line for before, after in pairwise(rows)]
    double_spaced = sum(apart) > 0.9 * len(apart)
    blocks = [rows[:1]]
    for at, row in enumerate(rows[1:], 1):
        block = blocks[-1]
        if apart[at - 1] and not double_spaced and not _are_titles(block):
            blocks.append([])
        elif len(block) > _MOST_TITLES and not _has_a_number(row) and _breaks_in(row, block):
            titles = block[-1:] if _are_titles(block[-1:]) else []
            del block[len(block) - len(titles) :]
            blocks.append(titles)
        blocks[-1].append(row)
    return blocks


def _words(row: Record) -> list[str]:
    return [word for cell in row.cells[:JUDGED_COLUMNS] if (word := cell.strip())]


def _are_titles(rows: list[Record]) -> bool:
    return len(rows) <= _MOST_TITLES and all(len(set(_words(row))) == 1 for row in rows)


def _could_name(row: Record) -> bool:
    words = _words(row)
    return all(look(word) is Look.TEXT for word in words) and len(set(words)) > 1


def _breaks_in(row: Record, block: list[Record]) -> bool:
    """With no empty line to go by, it takes a title, some of the same names, or many new ones."""
    above = block[-3:-1] if _are_titles(block[-1:]) else block[-2:]
    numbers = min(map(_numbers, above))
    if not numbers or row.broken or not _could_name(row):
        return False
    words = set(_words(row))
    # Names stand in one row at the top. Words that also come further down are values.
    top, lower = block[: _MOST_TITLES + 1], block[1:][-WINDOW_RECORDS:]
    shared = max(
        (words & set(_words(record)) for record in top if _could_name(record)), key=len, default=()
    )
    if any(words & set(_words(record)) for record in lower if _numbers(record)):
        return False
    signed = _are_titles(block[-1:]) or len(shared) > 1 or len(row.cells) != len(above[0].cells)
    return len(words) == len(_words(row)) and (signed or numbers > 2)


def _has_a_number(row: Record) -> bool:
    """A quick way to pass over nearly every row."""
    return any(cell.strip(" -").replace(".", "", 1).isdecimal() for cell in row.cells)


def _numbers(row: Record) -> int:
    return sum(look(word) in (Look.NUMBER, Look.DATE) for word in _words(row) if word[-1].isdigit())


def _as_table(block: list[Record]) -> _Table | None:
    """Its header is the first record that is about as full as the last ones."""
    if len(block) < 2:
        return None
    usual = sorted(row.filled for row in block[-5:])[len(block[-5:]) // 2]
    for at, row in enumerate(block[:-1]):
        if len(set(_words(row))) > 1 and 2 * row.filled > usual > 1:
            upper = at > 0 and is_upper(block[at - 1], row)
            return _Table(block[: at - upper], row, block[at + 1 :], block[at - upper].line)
    return None


def _is_first(table: _Table) -> bool:
    """Whether it is more than a preamble of keys and values."""
    rows = table.rows[-WINDOW_RECORDS:]
    if len(rows) < 2:
        return False
    wide = median(row.filled for row in rows) > 2
    kinds = [
        _kinds(column, _STRAY_SHARE if wide else _STRAY_SHARE / 2) for column in _columns(rows)
    ]
    typed = [len(own) == 1 and own != {Look.TEXT} for own in kinds if own]
    keys = [_words(row)[0] for row in rows]
    if any(key.endswith((":", "=")) for key in keys):
        return False
    if wide and all(len(own) < 2 for own in kinds):
        return True
    many = len(rows) >= (FEWEST_PAIRS if any(typed) else WINDOW_RECORDS)
    mixed = len(typed) == 2 and any(len(own) > 1 for own in kinds)
    return any(typed[:1]) or (not mixed and (many or 2 * len(set(keys)) <= len(keys)))


def _kinds(column: list[str], strays: float) -> set[Look]:
    """What its cells look like, apart from a stray one such as a unit or a footnote."""
    looks = Counter(look(cell) for cell in column)
    del looks[Look.EMPTY]
    return {kind for kind, count in looks.items() if count > strays * looks.total()}


def _columns(rows: list[Record]) -> list[list[str]]:
    width = min(max(len(row.cells) for row in rows), JUDGED_COLUMNS)
    return [[row.cells[at] for row in rows if at < len(row.cells)] for at in range(width)]


def _is_another(table: _Table, above: _Table) -> bool:
    """Whether its header is neither the same header again nor a row of the table `above`."""
    header, rows = table.header, table.rows[:WINDOW_RECORDS]
    own, upper = Body([header, *rows]), Body([above.header, *above.rows[:WINDOW_RECORDS]])
    if _words(header) == _words(above.header):
        titles = [[_words(row) for row in each.titles] for each in (table, above)]
        retitled = bool(table.titles) and titles[0] != titles[1]
        values = {word for row in (*rows, *above.rows[:WINDOW_RECORDS]) for word in _words(row)}
        return retitled and own.is_header(header, rows) and not set(_words(header)) <= values
    if len(_words(header)) > len(set(_words(header))) + 1 and table.line == header.line:
        return False
    if own.typed:
        verdict = own.judge_header(header, rows)
        if not (verdict.is_header and verdict.sure and (len(rows) > 1 or header.filled > 2)):
            return False
    elif not _could_name(header) or len(rows) < 2:
        return False
    columns = _columns(above.rows)
    signs = [
        sign_of(cell, column) if at not in upper.typed else None
        for at, (cell, column) in enumerate(zip(header.cells, columns, strict=False))
        if cell.strip()
    ]
    if (own.width, own.typed) != (upper.width, upper.typed):
        return bool(own.typed) or own.width != upper.width or not upper.is_row(header)
    if Sign.VALUE in signs or Sign.ADDRESS in signs:
        return False
    words = {header.cells[at] for at in upper.typed if at < len(header.cells)}
    named = len(words) + signs.count(Sign.NAME) + bool(table.titles)
    named += len(set(_words(header)) & set(_words(above.header)))
    return named > 1 if own.typed else named > header.filled


def _message(name: str, tables: list[_Table], filled: NDArray[np.intp]) -> str:
    choices = []
    for table, following in zip(tables[:_MOST_NAMED], [*tables[1:], None], strict=False):
        options = f"--skip-lines {table.header_line - 1}"
        if following:
            options += f" --skip-footer {np.count_nonzero(filled >= following.line)}"
        title = f"{quoted(_words(table.titles[0])[0])} " if table.titles else ""
        columns = listing(map(quoted, _words(table.header)), 3)
        choices.append(f"For the table {title}on line {table.line:,} ({columns}), pass {options}.")
    return (
        f"{name} holds {len(tables)} tables, one below the other. {' '.join(choices)} "
        "If they are one table, pass --skip-footer 0."
    )
