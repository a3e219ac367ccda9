"""Where the table starts among a file's first records, and what its columns are called."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from tabwitness.errors import InputError
from tabwitness.io.limits import require_width
from tabwitness.io.source import Dialect, Guess, Line, RawBatch, Source, unique_names
from tabwitness.io.text import guesses as layout_guesses
from tabwitness.io.text.body import Body, is_comment
from tabwitness.io.text.header_rows import HeaderRows, find_header_rows, join_names
from tabwitness.io.text.records import Record

HEAD_RECORDS = 1000
SECOND_HEADER = "second header row"
# A preamble of keys and values seldom has this many lines that hold a number or a third cell.
_TABLE_LIKE_LINES = 4
# Only the first few unnamed columns are tried as the space between two tables, to bound the time.
_MOST_SPACERS = 5


@dataclass(frozen=True)
class Layout:
    labels: list[str]  # one a column, empty where the header gives none
    header: Record | None  # its first row
    first_line: int  # where the rows start
    skipped: list[Line]
    fewest_cells: int  # a row with fewer is malformed
    ragged: bool
    body: list[Record]  # the first rows
    name_lines: tuple[int, ...] = ()  # the rows that were joined into names, if several
    meanings: dict[int, str] = field(default_factory=dict)  # from further header rows
    guesses: tuple[Guess, ...] = ()
    header_rows: tuple[Record, ...] = ()

    def source(
        self, dialect: Dialect, batches: Callable[[], Iterator[RawBatch]], guesses: Sequence[Guess]
    ) -> Source:
        """The table that has this layout. `dialect` need not tell of the header."""
        line = self.header.line if self.header else None
        return Source(
            unique_names(self.labels),
            replace(dialect, header=line is not None, header_line=line, name_lines=self.name_lines),
            batches,
            frozenset(at for at, label in enumerate(self.labels) if not label.strip()),
            guesses=tuple(guesses),
            meanings=self.meanings,
            labels=tuple(self.labels) if self.header else (),
        )


def find_layout(
    records: list[Record],
    header: bool | None,
    *,
    search: bool,
    header_rows: int | None = None,
    row_names: bool | None = None,
) -> Layout:
    """Without `search` the table starts at the first record. The rest override a guess each."""
    rows = [record for record in records if record.filled]
    require_width(max(len(row.cells) for row in rows))
    body, guesses = Body(rows), []
    start = body.find_start(rows) if search else 0
    if header is None and header_rows is None:
        header, sure = body.judge_header(rows[start], rows[start + 1 :])
        if not sure:
            guesses.append(layout_guesses.header_or_row(rows[start], header))
    if header is False:
        while start and not body.is_remark(rows[start - 1]):
            start -= 1
        end = start
    else:
        found = find_header_rows(rows, start, body, search=search)
        if header_rows is not None:
            found = _of_height(found, start, header_rows, len(rows))
        elif not found.sure and found.start > start:
            guesses.append(layout_guesses.title_or_header(rows[found.start - 1], rows[found.start]))
        elif not found.sure:
            guesses.append(layout_guesses.further_header_rows(rows[found.start : found.end]))
        start, end = found.start, found.end
    if not guesses and (doubtful := _may_be_data(rows[:start], rows[start], body, end > start)):
        guesses.append(layout_guesses.rows_left_out(doubtful, rows[start]))
    layout = _layout(rows[start:end], rows[end:], row_names)
    return replace(
        layout,
        skipped=[*map(_skip, rows[:start]), *layout.skipped],
        guesses=(*guesses, *layout.guesses),
    )


def _of_height(found: HeaderRows, fullest: int, height: int, records: int) -> HeaderRows:
    start = max(found.start, fullest - height + 1)
    if start + height > min(records, HEAD_RECORDS - 1):
        raise InputError(f"--header-rows {height} leaves no rows. Pass a smaller number.")
    return HeaderRows(start, start + height, sure=True)


def _skip(row: Record) -> Line:
    return Line(row.line, "comment" if is_comment(row) else "above the table", row.text)


def _may_be_data(above: list[Record], top: Record, body: Body, headed: bool) -> list[Record]:
    """The lines above the table that might be its rows, its header, or another table."""
    whole = [r for r in above if r.filled >= max(body.filled, 2) and len(r.cells) == body.width]
    # A key beside a number or a date passes for a row of two columns, so it takes more of those.
    rows = [row for row in whole if body.is_row(row)]
    if headed and body.width == 2 and 2 * len(rows) <= len(above) + 1 and rows != above[1:]:
        rows = []
    plain = [row for row in above if not is_comment(row)]
    if rows or not plain:
        return rows
    if not headed and plain[-1].next_line == top.line and len(plain[-1].text.split()) == 1:
        return plain[-1:]
    widths = Counter(row.filled for row in plain if len(set(row.cells) - {""}) > 2)
    return [row for row in plain if widths[row.filled] >= _TABLE_LIKE_LINES]


def _layout(header: list[Record], body: list[Record], row_names: bool | None) -> Layout:
    labels, joined, meanings = join_names(header) if header else ([], 0, {})
    if labels and labels[0].startswith("# "):
        labels[0] = labels[0][2:]
    records = [row for row in body if not row.broken and not is_comment(row)]
    rows, guesses = [row.cells for row in records], []
    widths = Counter(map(len, rows))
    usual = max(widths, key=lambda w: (widths[w], w == len(labels)), default=len(labels))
    moved = 0
    if labels[:1] == ["#"] and usual == len(labels) - 1:
        labels, moved = labels[1:], -1
    # One long row is a fault. Many that end in empty cells, or nearly all rows, are the layout.
    width = len(labels) or usual
    for longer in sorted(w for w in widths if w > width):
        share = widths[longer] / len(rows)
        long = [row for row in records if len(row.cells) == longer]
        padded = not any("".join(row.cells[width:]).strip() for row in long)
        if padded and share >= 0.1 and (widths[longer] >= 3 or share == 1) and not row_names:
            labels += [""] * (longer - len(labels))
        elif share >= 0.9:
            first, sure = _has_row_names(long) if longer == width + 1 else (False, False)
            if header and row_names is None and not sure:
                guesses.append(layout_guesses.short_header(header[0], width, longer, first))
            if header and (first if row_names is None else row_names):
                labels, moved = ["row_name", *labels], 1
            labels += [""] * (longer - len(labels))
    labels += [""] * (width - len(labels))
    named = max((at + 1 for at, label in enumerate(labels) if label.strip()), default=usual)
    short = [row for row in records if 1 < len(row.cells) < named]
    ends_empty = any(not row[-1].strip() for row in rows if len(row) <= named)
    ragged = len(short) >= max(3, 0.02 * len(rows)) and not ends_empty
    if ragged:
        guesses.append(layout_guesses.ragged_rows(short, len(rows), named))
    if beside := _table_beside(labels, records):
        guesses.append(layout_guesses.table_beside(beside))
    return Layout(
        labels,
        header[0] if header else None,
        header[-1].next_line if header else body[0].line,
        [Line(row.line, SECOND_HEADER, row.text) for row in header[joined:]],
        1 if ragged else named,
        ragged,
        body,
        tuple(row.line for row in header[:joined]) if joined > 1 else (),
        {at + moved: meaning for at, meaning in meanings.items() if at + moved >= 0},
        tuple(guesses),
        tuple(header),
    )


def _table_beside(labels: list[str], rows: list[Record]) -> range | None:
    """The columns of a much shorter table to the right, beyond a column that is wholly empty."""
    named = [at for at, label in enumerate(labels) if label.strip()]
    unnamed = (at for at in range(named[0], len(labels)) if at not in named) if named else ()
    for spacer in islice(unnamed, _MOST_SPACERS):
        if not any("".join(row.cells[spacer : spacer + 1]).strip() for row in rows):
            used = [at for at, row in enumerate(rows) if "".join(row.cells[spacer:]).strip()]
            is_block = 1 < len(used) < len(rows) / 2 and used[-1] - used[0] == len(used) - 1
            cells = (sum(bool(cell.strip()) for cell in rows[at].cells[spacer:]) for at in used)
            if is_block and max(cells) > 1:  # a single column may be remarks on the rows
                return range(spacer + 1, len(labels))
    return None


def _has_row_names(rows: list[Record]) -> tuple[bool, bool]:
    """Whether the field without a name is the first, as R writes it, and whether that is sure.

    R's row names never repeat, it puts them in quotes even when they are numbers, and it writes
    NA where others leave a last cell empty.
    """
    firsts = [row.cells[0].strip() for row in rows]
    if len(set(firsts) - {""}) < len(rows) or not all(row.cells[-1].strip() for row in rows):
        return False, False
    counted = all(map(str.isdecimal, firsts))
    quoted = all(row.text[:1] == '"' for row in rows)
    return True, counted and quoted and any(r.text.count('"') < 2 * len(r.cells) for r in rows)
