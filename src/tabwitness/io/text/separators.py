"""Which character separates the fields."""

import re
from collections import Counter
from itertools import islice

from tabwitness.io.cell_kind import Look, look
from tabwitness.io.options import SINGLE_COLUMN
from tabwitness.io.source import Guess
from tabwitness.io.text.records import WHITESPACE, Splitter
from tabwitness.levels import Level

HIVE = "\x01"
# Ties go to the earlier one: "1,5;2,5" splits evenly on both the semicolon and the comma.
_CANDIDATES = (HIVE, "\t", ";", "|", ",", WHITESPACE)
# Too common inside cells to be tried automatically.
_RARE = ":~^"
_NAMES = {SINGLE_COLUMN: "none", "\t": "tab", WHITESPACE: "space", HIVE: "\\x01"}
_JUDGED_RECORDS = 100
_JUDGED_CELLS = 40
# Prose has a space after nearly every comma; "1,000" and slips of the hand are the rest.
_MOSTLY = 0.8
# Signs that a cell is really several: another separator, or numbers aligned by spaces.
_UNSPLIT = re.compile(r'[\x01\t;|]|,(?! )|\d\.? {2,}-?[\d.]|^"|"$')
_UNSPLIT_NUMBERS = re.compile(r"\d\.? {2,}-?[\d.]")
_ANNOUNCED = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)


def find_separator(
    head: str, quote: str | None, given: str | None
) -> tuple[str, tuple[Guess, ...]]:
    """The separator, and the doubt about it if another would do as well."""
    if given:
        return given, _doubt_about_given(head, quote, given)
    if (announced := _ANNOUNCED.match(head)) and announced[1].isascii():
        return announced[1], ()
    lines = [line for line in head.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    if _is_one_column(lines[:_JUDGED_RECORDS]):
        return SINGLE_COLUMN, ()
    text = "\n".join(lines) + "\n"
    scores = {mark: _score(text, mark, quote) for mark in _CANDIDATES if mark in text}
    best = max(scores, key=lambda mark: scores[mark], default=SINGLE_COLUMN)
    best = best if scores.get(best, 0) > 0 else SINGLE_COLUMN
    rows = _rows(text, best, quote)
    if best in ",;" and _is_prose(rows):
        even = len({len(row) for row in rows[1:]}) == 1
        return SINGLE_COLUMN, (_unsure(SINGLE_COLUMN, best),) if even else ()
    rival = _rival(text, best, rows)
    return best, (_unsure(best, rival),) if rival else ()


def _doubt_about_given(head: str, quote: str | None, given: str) -> tuple[Guess, ...]:
    """A wrong separator leaves one column of text, in which the checks would find nothing."""
    rows = _rows(head, given, quote)
    if given == SINGLE_COLUMN or 2 * sum(len(row) > 1 for row in rows) >= len(rows):
        return ()
    found, doubts = find_separator(head, quote, None)
    if doubts or found in (given, SINGLE_COLUMN, WHITESPACE):
        return ()
    what = (
        f"The separator {_shown(given)} does not split most lines, which seem to be separated by "
        f"{_shown(found)}."
    )
    advice = f'Pass --separator {_shown(found)}, or --separator "none" if it is a single column.'
    return (Guess("separator", Level.WARNING, what, advice, what),)


def _shown(mark: str) -> str:
    return _NAMES.get(mark, f'"{mark}"')


def _rows(text: str, separator: str, quote: str | None) -> list[list[str]]:
    return [row.cells for row in islice(Splitter(separator, quote).records(text), _JUDGED_RECORDS)]


def _is_prose(rows: list[list[str]]) -> bool:
    """One name above lines whose marks are punctuation, not a title above a spaced-out table."""
    if len(rows) < 2 or len(rows[0]) > 1:
        return False
    pieces = [cell for row in rows[1:] for cell in row[1:]]
    if sum(cell.startswith(" ") for cell in pieces) < _MOSTLY * len(pieces):
        return False
    width = Counter(len(row) for row in rows if len(row) > 1).most_common(1)[0][0]
    even = [row for row in rows if len(row) == width]
    typed = any(
        2 * sum(look(cell) is Look.TEXT for cell in column) < len(column)
        for column in zip(*even, strict=True)
    )
    return not typed or 2 * len(even) < len(rows) - 1


def _rival(text: str, best: str, rows: list[list[str]]) -> str | None:
    """Another way to split the lines that nothing in them speaks against."""
    if len(rows) < 3:
        return None
    if best == WHITESPACE:
        numbers = max(sum(look(cell) is Look.NUMBER for cell in row) for row in rows[1:])
        return SINGLE_COLUMN if numbers < 2 and not re.search('  |\t|"', text) else None
    for mark in ";|," + (_RARE if best == SINGLE_COLUMN else ""):
        if mark != best and '"' not in text:
            counts = {sum(cell.count(mark) for cell in row) for row in rows}
            holders = (cell for row in rows[1:] for cell in row if mark in cell)
            if len(counts) == 1 and counts != {0} and all(_is_joined(c, mark) for c in holders):
                named = all(look(cell) is Look.TEXT and mark in cell for cell in rows[0][:1])
                return mark if named and "://" not in text else None
    return None


def _is_joined(cell: str, mark: str) -> bool:
    return look(cell) is Look.TEXT and f"{mark} " not in cell


def _unsure(chosen: str, rival: str) -> Guess:
    def way(mark: str) -> str:
        return "as one column" if mark == SINGLE_COLUMN else f"with the separator {_shown(mark)}"

    what = f"The file was read {way(chosen)}, but could also be read {way(rival)}."
    advice = f"To read it that way, pass --separator {_shown(rival)}."
    confirm = {"separator": _NAMES.get(chosen, chosen)}
    return Guess("separator", Level.QUESTION, what, advice, what, confirm)


def _is_one_column(lines: list[str]) -> bool:
    """One name above values such as "1 234,5" or "May 1, 2024", whose marks are their own."""
    looks = [look(line) for line in lines]
    if len(lines) < 2 or "\t" in lines[0].strip() or Look.TEXT in looks[1:]:
        return False
    return Look.DATE in looks or not re.search("[\x01\t;|, ]", lines[0].strip())


def _score(text: str, separator: str, quote: str | None) -> float:
    rows = _rows(text, separator, quote)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or (widths.total() < len(rows) / 3 and len(rows[0]) == 1):
        return 0
    width, agreeing = widths.most_common(1)[0]
    even = [row[:_JUDGED_CELLS] for row in rows if len(row) == width]
    if separator == WHITESPACE and not _is_aligned(even, len(rows), len(rows[0]) == width):
        return 0
    cells = [cell.strip() for row in even for cell in row]
    unsplit = sum(
        bool(_UNSPLIT.search(cell.replace(separator, "_"))) and look(cell) is Look.TEXT
        for cell in cells
    )
    # Commas are common inside cells. Another mark that splits every line alike is no accident.
    throughout = (
        agreeing == len(rows) > 1 and separator in "\x01\t;|" and not _UNSPLIT_NUMBERS.search(text)
    )
    return (
        (widths.total() + agreeing) / (2 * len(rows)) - 0.5 * unsplit / len(cells) + throughout / 3
    )


def _is_aligned(even: list[list[str]], rows: int, from_the_top: bool) -> bool:
    """Spaces also separate words, so they need even rows and some sign that this is not prose."""
    body = even[1:] or even
    numeric = sum(
        sum(look(cell) is Look.NUMBER for cell in column) > len(body) / 2
        for column in zip(*body, strict=True)
    )
    if len(even) < 0.6 * rows:
        return False
    return numeric >= 2 or (
        from_the_top and (numeric == 1 or (len(even) == rows > 2 and len(even[0]) > 2))
    )
