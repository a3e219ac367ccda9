"""A header of several rows: upper names that span columns, and rows of units or descriptions."""

import re
from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

from tabwitness.io.cell_kind import Look, look
from tabwitness.io.text.body import JUDGED_COLUMNS, YEARS, Body, is_comment
from tabwitness.io.text.name_signs import Sign, is_reading, sign_of
from tabwitness.io.text.records import Record

# Data loggers write four, and pivot tables seldom more.
_MOST_ROWS = 5
# This many cells that no row would have leave no doubt. Two may be "absent" and "sick".
_CLEAR_SIGNS = 3
# Database shells underline the names, and a dash is also how "no unit" is written.
_RULE = re.compile(r":?[-=–—]+:?")
# Survey tools add a row of JSON for their own importer.
_JSON = '{"'
_CODED = re.compile(r"^[a-z]|[\d_]")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%°/²³µμ^$€£¥].*|[kcmdnuhMG]?(?:[mglLsJWVAKN]|Wh|Pa|Hz|B|mol|bar|cal)"
    r"|(?i:deg ?[cf]?|[cfht]|ha|ft|in|lbs?|oz|mi|mph|pp[mb]|psi|rpm|bpm|db|mmhg|pcs|usd|eur|gbp"
    r"|(?:sec|second|min|minute|hr|hour|day|week|month|yr|year|unit|count|tonne|degree)s?)"
)


class HeaderRows(NamedTuple):
    start: int  # the index of the first among the records
    end: int
    sure: bool


class Names(NamedTuple):
    labels: list[str]
    rows: int  # how many of the header's rows went into them
    meanings: dict[int, str]


def find_header_rows(rows: list[Record], at: int, body: Body, *, search: bool) -> HeaderRows:
    """The whole header, given that `rows[at]` is part of it or a title right above it."""
    start, end, sure = at, at + 1, True
    while search and 0 < start > at - _MOST_ROWS and is_upper(rows[start - 1], rows[start]):
        start -= 1
    while end < min(len(rows) - 1, start + _MOST_ROWS):
        above, row, below = rows[end - 1], rows[end], rows[end + 1 :]
        remark = is_comment(row) and row.filled < body.width
        if remark or row.cells == rows[at].cells or len(row.cells) < body.width - 1:
            break
        # A header may come again further down, but then all its rows do.
        if _copies(row, below) > _copies(rows[at], below):
            break
        ruled = body.width > 1 and all(map(_RULE.fullmatch, _distinct(row)))
        if ruled or _is_lower(above, row, body) or _names_the_index(rows[start:end], row):
            end += 1
            continue
        known = [row.cells for row in rows[start:end]]
        signs = _signs_of_a_header(
            row, [record for record in below if record.cells not in known], body
        )
        if not signs:
            break
        if search and end == start + 1 and _is_title(above, row, body.width, signs):
            start, sure = end, sure and not _could_be_names(above, body.width)
        elif not _spans(above.cells, row.cells):
            plain = end > start + 1 and (signs >= _CLEAR_SIGNS or _JSON in row.text)
            sure &= plain or _explains(row, rows[start])
        end += 1
    return HeaderRows(start, end, sure)


def join_names(rows: list[Record]) -> Names:
    """Rows go into the names for as long as they tell columns apart. The rest are meanings."""
    if len(rows) == 1:
        return Names(list(rows[0].cells), 1, {})
    if _names_the_index(rows[:-1], rows[-1]):
        upper = join_names(rows[:-1])
        index = zip_longest(rows[-1].cells, upper.labels, fillvalue="")
        labels = [name.strip() or label for name, label in index]
        return upper._replace(labels=labels)
    width = max(len(row.cells) for row in rows)
    grid = [[cell.strip() for cell in row.cells] + [""] * (width - len(row.cells)) for row in rows]
    paths: list[tuple[str, ...]] = [()] * width
    for used, cells in enumerate(grid, 1):
        lower = [next(filter(None, column), "") for column in zip(*grid[used:], strict=True)]
        parents = list(paths)
        for at, cell in enumerate(cells):
            if not cell and lower and at and lower[at] and parents[at] == parents[at - 1]:
                paths[at] = paths[at - 1]
            elif cell and cell not in paths[at][-1:]:
                paths[at] = (*paths[at], cell)
        if not lower or not _spans([" ".join(path) for path in paths], lower):
            break
    labels, meanings = [" ".join(path) for path in paths], {}
    for at, column in enumerate(zip(*grid[used:], strict=True)):
        words = [cell for cell in dict.fromkeys(column) if cell and not cell.startswith(_JSON)]
        words = [word for word in words if not _RULE.fullmatch(word)]
        if words and not labels[at]:
            labels[at] = words[0]
        if meaning := "; ".join(word for word in words if word != labels[at]):
            meanings[at] = meaning
    return Names(labels, used, meanings)


def _spans(upper: list[str], lower: list[str]) -> bool:
    """Whether one upper name stands over several lower ones, written once or above each."""
    under: dict[str, set[str]] = {}
    name = ""
    for above, below in zip(upper, lower, strict=False):
        name = above.strip() or name
        if name and below.strip():
            under.setdefault(name, set()).add(below.strip())
    return any(len(names) > 1 for names in under.values())


def _copies(row: Record, below: list[Record]) -> int:
    return sum(record.cells == row.cells for record in below)


def _distinct(row: Record) -> set[str]:
    return {cell.strip() for cell in row.cells} - {""}


def is_upper(row: Record, below: Record) -> bool:
    """Titles span columns too, but they start at the edge and tell no two columns apart."""
    if row.next_line != below.line or is_comment(row) or not _spans(row.cells, below.cells):
        return False
    names = [cell.strip() for cell in below.cells]
    first = next(at for at, name in enumerate(names) if name)
    upper = [cell.strip() for cell in row.cells]
    if len(_distinct(row)) == 1:
        return any(names[first : upper.index(next(iter(_distinct(row))))][:1]) and row.filled > 1
    joined = [label for label in join_names([row, below]).labels if label]
    tells_apart = len(set(joined)) > len(_distinct(below))
    side_by_side = "" not in upper[: row.filled] and len(_distinct(row)) == row.filled
    return tells_apart or not (side_by_side or any(upper[: first + 1]))


def _is_lower(above: Record, row: Record, body: Body) -> bool:
    """Years or dates that come round again under each upper name."""
    cells = [row.cells[at].strip() for at in body.typed if at < len(row.cells)]
    periods = Counter(cell for cell in cells[1:] if cell)
    return (
        _spans(above.cells, row.cells)
        and len(_distinct(above)) > 1
        and len(periods) > 1
        and all(_is_period(cell) for cell in periods)
        and not any(_is_period(cell) for record in body.rows[-3:] for cell in record.cells[1:])
    )


def _is_period(cell: str) -> bool:
    return look(cell) is Look.DATE or (len(cell) == 4 and cell.isdecimal() and int(cell) in YEARS)


def _names_the_index(header: list[Record], row: Record) -> bool:
    """Under names of several levels, pandas gives the index's name a row of its own."""
    if len(header) < 2 or not _spans(header[0].cells, header[1].cells):
        return False
    filled = [at for at, cell in enumerate(row.cells) if cell.strip()]
    unnamed = [at for at, name in enumerate(join_names(header).labels) if not name]
    # Above an index of several levels, one cell may hold the name of a level of the columns.
    leading = filled == list(range(len(unnamed) + 1)) and 2 * len(filled) <= len(row.cells)
    fits = filled == unnamed or (leading and set() < set(unnamed) < set(filled))
    return fits and all(look(row.cells[at]) is Look.TEXT for at in filled)


def _signs_of_a_header(row: Record, below: list[Record], body: Body) -> int:
    """How many of its cells no row would have, or 0 if it is better taken for a row."""
    words, signs, fitting = set(), Counter[Sign](), 0
    for at, cell in enumerate(row.cells[:JUDGED_COLUMNS]):
        if look(cell) is Look.EMPTY:
            continue
        column = [
            record.cells[at]
            for record in below
            if at < len(record.cells) and record.cells != row.cells
        ]
        if at not in body.typed:
            # The next few rows may be part of the header too, and unlike the column.
            judged = column if cell in column else column[_MOST_ROWS:] or column
            signs[sign_of(cell, judged)] += 1
        elif look(cell) is not Look.TEXT or is_reading(cell) or cell in column[_MOST_ROWS:]:
            fitting += 1
        else:
            words.add(cell.strip())
    fitting += signs[Sign.VALUE] + signs[Sign.ADDRESS]
    found = len(words) + signs[Sign.PROSE] + signs[Sign.NAME] * bool(words)
    unlike = signs[Sign.NAME] + signs[Sign.PROSE] == len(row.cells)
    if not body.typed and unlike and len(below) >= 2 * _MOST_ROWS:
        found = len(row.cells)
    if _CLEAR_SIGNS * fitting >= found:
        return 0
    if not body.typed:
        return found if found > max(1, signs.total() / 2) else 0
    if words and not signs and (row.filled > 1 or body.width > 2):
        return max(found, _CLEAR_SIGNS)  # nothing that a row would have: no name, date or number
    return found if words and found > 1 else 0


def _explains(row: Record, names: Record) -> bool:
    """Whether most of its cells are units, or say at more length what the names say."""
    pairs = [(a.strip(), b.strip()) for a, b in zip(names.cells, row.cells, strict=False)]
    pairs = [(name, cell) for name, cell in pairs if cell]
    telling = sum(
        bool(_UNIT.fullmatch(cell))
        or name.casefold() in cell.casefold()
        or len(cell.split()) > len(name.split()) + 1
        for name, cell in pairs
    )
    return 2 * telling >= len(pairs) or not row.cells[0].strip()


def _is_title(row: Record, below: Record, width: int, signs: int) -> bool:
    """A title as wide as the table or wider: one merged cell, or keys beside their values."""
    if len(row.cells) > width == below.filled and row.filled > width:
        return True
    if below.filled < row.filled or is_comment(below):
        return False
    if len(_distinct(row)) == 1 < row.filled:
        return True
    if _explains(below, row) or (_spans(row.cells, below.cells) and row.filled > 2):
        return False
    # Names such as q1 or net_pay are a program's, and the row below them holds their labels.
    coded = sum(bool(_CODED.search(name)) for name in _distinct(row))
    names = len(_distinct(below)) == below.filled and signs >= min(width - 1, _CLEAR_SIGNS)
    named = names and all(look(cell) is Look.TEXT for cell in _distinct(below))
    return _has_a_value(row) or (named and 2 * coded <= row.filled)


def _has_a_value(row: Record) -> bool:
    return any(cell.strip().endswith(":") or look(cell) is Look.DATE for cell in row.cells)


def _could_be_names(row: Record, width: int) -> bool:
    """Whether what was taken for a title could as well be the header."""
    words = all(look(cell) is Look.TEXT for cell in _distinct(row))
    return words and 1 < len(_distinct(row)) <= width and not _has_a_value(row)
