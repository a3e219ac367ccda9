"""Which character separates the fields."""

import re
from collections import Counter
from itertools import islice

from tabwitness.table.glance import Look, look
from tabwitness.table.records import WHITESPACE, Splitter

# No separator at all: the file is one column. The ASCII unit separator stands in.
SINGLE_COLUMN = "\x1f"
# Ties go to the earlier one: "1,5;2,5" splits evenly on both the semicolon and the comma.
_CANDIDATES = ("\t", ";", "|", ",", WHITESPACE)
_JUDGED_RECORDS = 100
_JUDGED_CELLS = 40
# Signs that a cell is really several: another separator, or numbers aligned by spaces.
_UNSPLIT = re.compile(r'[\t;|]|,(?! )|\d\.? {2,}-?[\d.]|^"|"$')
_UNSPLIT_NUMBERS = re.compile(r"\d\.? {2,}-?[\d.]")
_ANNOUNCED = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)


def find_separator(head: str, quote: str | None) -> str:
    if (announced := _ANNOUNCED.match(head)) and announced[1].isascii():
        return announced[1]
    lines = [line for line in head.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    if _is_one_column(lines[:_JUDGED_RECORDS]):
        return SINGLE_COLUMN
    text = "\n".join(lines) + "\n"
    scores = {mark: _score(text, mark, quote) for mark in _CANDIDATES if mark in text}
    best = max(scores, key=lambda mark: scores[mark], default=SINGLE_COLUMN)
    return best if scores.get(best, 0) > 0 else SINGLE_COLUMN


def _is_one_column(lines: list[str]) -> bool:
    """One name above values such as "1 234,5" or "May 1, 2024", whose marks are their own."""
    looks = [look(line) for line in lines]
    if len(lines) < 2 or any(kind is Look.TEXT for kind in looks[1:]):
        return False
    return Look.DATE in looks or not re.search("[\t;|, ]", lines[0].strip())


def _score(text: str, separator: str, quote: str | None) -> float:
    records = islice(Splitter(separator, quote).records(text), _JUDGED_RECORDS)
    rows = [record.cells for record in records]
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
        agreeing == len(rows) > 1 and separator in "\t;|" and not _UNSPLIT_NUMBERS.search(text)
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
