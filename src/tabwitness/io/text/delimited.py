"""CSV and its relatives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.options import SINGLE_COLUMN, ReadOptions
from tabwitness.io.slots import text_schema
from tabwitness.io.source import Dialect, Line, RawBatch, SetAside, Source
from tabwitness.io.text.body import is_comment
from tabwitness.io.text.file import TextFile
from tabwitness.io.text.footer import TAIL_RECORDS, find_footer
from tabwitness.io.text.header import HEAD_RECORDS, Layout, find_layout
from tabwitness.io.text.line_ends import LineEnds
from tabwitness.io.text.lines import (
    after_empty_lines,
    empty_stretches,
    filled_lines,
    footer_start,
    head_below,
    last_lines,
    left_out,
    marks_of,
    split_lines,
)
from tabwitness.io.text.records import WHITESPACE, Quoted, Record, Splitter
from tabwitness.io.text.regular import read_regular
from tabwitness.io.text.rows import find_filler, without_layout
from tabwitness.io.text.separators import HIVE, find_separator
from tabwitness.io.text.stacked import MOST_WINDOWS, WINDOW_RECORDS, require_single_table
from tabwitness.phrasing import counted
from tabwitness.stats.arrays import Ints

# The layout is judged on this much text, or on _HEAD_LINES lines if they are longer.
_HEAD_CHARS = 500_000
_HEAD_LINES = 12
# Each column of each batch has a fixed cost, so a wide table takes several blocks at a time.
_COLUMNS_A_BLOCK, _MOST_BLOCKS = 800, 4
_HIVE_NULL = "\\N"


def open_delimited(file: TextFile, start: str, options: ReadOptions) -> Source:
    """`start` is the head of `file`."""
    line = 1 + (options.skip_lines or 0)
    below, above = head_below(file, start, line - 1)
    shortest = len(split_lines(below, _HEAD_LINES)[0])
    head = below[: max(shortest, below.rfind("\n", 0, _HEAD_CHARS) + 1)]
    quote = None if options.quote == "none" else options.quote or '"'
    separator, guesses = find_separator(head, quote, options.separator)
    end = None
    if options.skip_footer:
        end = footer_start(file, Splitter(separator, quote), options.skip_footer)
        head = split_lines(head, max(0, end - line))[0]
        separator, guesses = find_separator(head, quote, options.separator)
    splitter = Splitter(separator, quote, escaped=Splitter(separator, quote).uses_backslashes(head))
    records = _head_records(splitter, head, line)
    if not any(record.filled for record in records):
        option = "--skip-footer" if end else "--skip-lines"
        cause = f"{option} leaves none" if end or above.skipped else "every line read is blank"
        raise InputError(f"{file.path.name} has no rows: {cause}.")
    if options.skip_footer is None:
        _require_single_table(file, splitter, records, ())
    layout = find_layout(
        records,
        options.header,
        search=options.skip_lines is None,
        header_rows=options.header_rows,
        row_names=options.row_names,
    )
    if not layout.labels:
        raise InputError(
            f"{file.path.name} has no complete row: a quote is never closed. Close it, or read the "
            "file with --quote none."
        )
    dialect = Dialect(
        "csv",
        encoding=file.encoding,
        separator=None if separator == SINGLE_COLUMN else separator,
        quote=quote,
        trimmed=_is_spaced_out(layout.body),
        ragged=layout.ragged,
        escape="\\" if splitter.escaped else None,
        null=_HIVE_NULL if separator == HIVE else None,
    )
    aside = above.merge(SetAside.of(skipped=layout.skipped))
    whole = options.skip_footer is not None
    reader = _Reader(file, splitter, layout, dialect, aside, end, None if whole else records)
    source = layout.source(dialect, reader.batches, (*guesses, *layout.guesses))
    return replace(source, batches_with=reader.batches)


def _head_records(splitter: Splitter, head: str, line: int) -> list[Record]:
    """The head may end inside a quoted cell, whose lines would pass for short rows."""
    for last in (False, True):
        found = splitter.records(head, line, last=last, skip_empty=True)
        records = list(islice(found, HEAD_RECORDS))
        read = sum(len(record.text) + 1 for record in records)
        if len(records) == HEAD_RECORDS or read > _HEAD_CHARS / 2:
            break
    return records


def _require_single_table(
    file: TextFile, splitter: Splitter, head: list[Record], later: Iterable[list[Record]]
) -> None:
    require_single_table(
        file.path.name, head, later, lambda: np.concatenate(list(filled_lines(file, splitter)))
    )


def _is_spaced_out(rows: list[Record]) -> bool:
    """Whether the writer put a space beside each separator, outside any quotes."""
    cells = [cell for row in rows[:50] for cell in row.cells[1:50] if cell]
    spaced = sum(cell[0] == " " and not isinstance(cell, Quoted) for cell in cells)
    quoted = sum(row.text.count(' "') for row in rows[:50])
    return spaced > 0 and spaced + quoted >= 0.9 * len(cells)


class _Rows(NamedTuple):
    frame: pl.DataFrame
    quoted: pl.DataFrame | None  # which cells stood in quotes, if that matters
    aside: SetAside
    next_line: int
    rest: str  # a last record whose quoted cell goes on in the next block


def _quoted_cells(rows: _Rows) -> pl.DataFrame:
    if rows.quoted is not None:
        return rows.quoted
    return pl.DataFrame(dict.fromkeys(rows.frame.columns, np.zeros(rows.frame.height, bool)))


@dataclass(frozen=True)
class _Reader:
    file: TextFile
    splitter: Splitter
    layout: Layout
    dialect: Dialect
    above: SetAside
    end: int | None  # the first line below the table, if it was given
    head: list[Record] | None  # None if the user said where the table ends
    after_block: dict[int, tuple[int, int, str, int]] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return len(self.layout.labels)

    def batches(self, wanted: Ints | None = None) -> Iterator[RawBatch]:
        """A block that was read before is passed over if it holds none of the `wanted` rows."""
        scale = min(1 + self.width // _COLUMNS_A_BLOCK, _MOST_BLOCKS)
        offset, line, rest, aside = 0, self.layout.first_line, "", self.above
        line_ends, block_line = LineEnds(), 1
        for at, block in enumerate(self.file.blocks(scale=scale)):
            line_ends.add(block_line, block.raw, line)
            after = self.after_block.get(at)
            if wanted is not None and after and not np.ptp(wanted.searchsorted([offset, after[0]])):
                offset, line, rest, block_line = after
                continue
            above, text = split_lines(block.text, max(0, line - block_line))
            if not text and not block.last:
                block_line += above.count("\n")
                continue
            text, below = self._cut_footer(rest + text, line, block.last)
            last = block.last or below != ""
            rows = self._read_between_stretches(text, line, last, line_ends)
            if rows.aside.blank and self.head:
                self._look_for_tables(text, line, self.head)
            frame, altered = without_layout(rows.frame, rows.quoted, self.dialect)
            footer = left_out(below, rows.next_line, "below the table", marks_of(self.splitter))
            aside = aside.merge(rows.aside).merge(footer)
            yield RawBatch(offset, frame, aside, block.done, altered)
            offset, aside, rest = offset + frame.height, SetAside(), rows.rest
            line = rows.next_line + below.count("\n")
            block_line = line + rest.count("\n")
            self.after_block[at] = offset, line, rest, block_line

    def _cut_footer(self, text: str, line: int, last: bool) -> tuple[str, str]:
        """The table's part of `text`, and the lines below it."""
        if self.end is not None:
            inside = self.end - line >= text.count("\n")
            return (text, "") if inside else split_lines(text, max(0, self.end - line))
        if not last or self.head is None:
            return text, ""
        start, lines = last_lines(text, TAIL_RECORDS)
        first = line + text.count("\n", 0, start)
        tail = [next(self.splitter.records(own + "\n", at)) for at, own in enumerate(lines, first)]
        footer = find_footer(tail, self.layout, None)
        if not footer:
            return text, ""
        cut = start + sum(len(own) + 1 for own in lines[: footer[0].number - first])
        return text[:cut], text[cut:]

    def _look_for_tables(self, text: str, line: int, head: list[Record]) -> None:
        """Another table may start after any empty line below the head."""
        places = [*after_empty_lines(text, self.splitter), (len(text), 0)][-MOST_WINDOWS:]
        windows = [
            list(islice(self.splitter.records(text[start:end], line + lines), WINDOW_RECORDS))
            for (start, lines), (end, _) in pairwise(places)
            if line + lines > head[-1].line - WINDOW_RECORDS
        ]
        if windows:
            _require_single_table(self.file, self.splitter, head, windows)

    def _read_between_stretches(self, text: str, line: int, last: bool, ends: LineEnds) -> _Rows:
        """Long runs of empty lines are counted and never parsed, unless a quoted cell is open."""
        parts, at = [], 0
        for start, end in empty_stretches(text, self.splitter.separator):
            rows = self._read(text[at:start], line, False, ends)
            if rows.rest:
                break
            blank = text.count("\n", start, end)
            parts.append(rows._replace(aside=rows.aside.merge(SetAside(blank=blank))))
            line, at = rows.next_line + blank, end
        rows = self._read(text[at:], line, last, ends)
        if not parts:
            return rows
        parts.append(rows)
        quoted = None
        if any(part.quoted is not None for part in parts):
            quoted = pl.concat(map(_quoted_cells, parts))
        frame = pl.concat([part.frame for part in parts], rechunk=True)
        aside = reduce(SetAside.merge, (part.aside for part in parts))
        return rows._replace(frame=frame, quoted=quoted, aside=aside)

    def _read(self, text: str, line: int, last: bool, line_ends: LineEnds) -> _Rows:
        separator, quote = self.splitter.separator, self.splitter.quote
        if self._suits_polars(text):
            regular = read_regular(text, separator, quote, self.width, line_ends, line)
            if regular and not (last and regular.rest):
                keep, aside = find_filler(regular.frame, line + regular.starts, self.layout)
                frame = regular.frame if keep.all() else regular.frame.filter(pl.Series(keep))
                return _Rows(frame, None, aside, line + regular.lines, regular.rest)
        rows, starts, malformed, comments, blank, used = [], [], [], [], 0, 0
        for record in self.splitter.records(text, line, width=self.width, last=last):
            line, used = record.next_line, used + len(record.text) + 1
            cells = record.cells
            if self._is_remark(record):
                comments.append(Line(record.line, "comment", record.text))
            elif self.layout.fewest_cells <= len(cells) <= self.width and not record.broken:
                rows.append(line_ends.in_cells(record) + [""] * (self.width - len(cells)))
                starts.append(record.line)
            elif not record.filled:
                blank += 1
            else:
                malformed.append(Line(record.line, self._fault(record), record.text))
        frame = pl.DataFrame(rows, schema=text_schema(self.width), orient="row")
        keep, aside = find_filler(frame, np.array(starts, np.intp), self.layout)
        quoted = None
        if self.dialect.trimmed:
            marks = [[isinstance(cell, Quoted) for cell in row] for row in rows]
            quoted = pl.DataFrame(marks, dict.fromkeys(frame.columns, bool), orient="row")
            quoted = quoted.filter(pl.Series(keep))
        aside = aside.merge(SetAside.of(malformed=malformed, skipped=comments, blank=blank))
        return _Rows(frame.filter(pl.Series(keep)), quoted, aside, line, text[used:])

    def _suits_polars(self, text: str) -> bool:
        splitter = self.splitter
        return not (
            splitter.separator == WHITESPACE
            or ("#" in text and (text.startswith("# ") or "\n# " in text))
            or (splitter.escaped and "\\" in text)
            or (self.dialect.trimmed and splitter.quote is not None and splitter.quote in text)
        )

    def _is_remark(self, record: Record) -> bool:
        """A "#" line that is not a row. "#12" or "#ff0000" may well start one."""
        if "#" not in record.text or not is_comment(record):
            return False
        if len(record.cells) != self.width:
            return True
        return record.text.startswith("# ") and record.filled == 1

    def _fault(self, record: Record) -> str:
        if record.broken:
            return "a quote is never closed"
        return f"{counted(len(record.cells), 'field')} instead of {self.width:,}"
