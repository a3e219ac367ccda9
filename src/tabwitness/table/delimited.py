"""CSV and its relatives."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.phrasing import counted
from tabwitness.table.footer import TAIL_RECORDS, find_footer
from tabwitness.table.header import HEAD_RECORDS, Layout, find_layout, is_comment
from tabwitness.table.options import ReadOptions
from tabwitness.table.records import WHITESPACE, Record, Splitter
from tabwitness.table.regular_text import read_regular
from tabwitness.table.separators import SINGLE_COLUMN, find_separator
from tabwitness.table.source import (
    Dialect,
    Line,
    RawBatch,
    SetAside,
    Source,
    text_schema,
    unique_names,
)
from tabwitness.table.text_file import TextFile
from tabwitness.table.text_rows import drop_filler

# The layout is judged on this much text, or on _HEAD_LINES lines if they are longer.
_HEAD_CHARS = 500_000
_HEAD_LINES = 12
# Each column of each batch has a fixed cost, so a wide table takes several blocks at a time.
_COLUMNS_A_BLOCK, _MOST_BLOCKS = 1000, 4


def open_delimited(file: TextFile, start: str, options: ReadOptions) -> Source:
    """`start` is the head of `file`."""
    above, head = _split_lines(start, options.skip_lines or 0)
    shortest = len(_split_lines(head, _HEAD_LINES)[0])
    head = head[: max(shortest, head.rfind("\n", 0, _HEAD_CHARS) + 1)]
    quote = None if options.quote == "none" else options.quote or '"'
    splitter = Splitter(options.separator or find_separator(head, quote), quote)
    records = _head_records(splitter, head, 1 + above.count("\n"))
    if not any(record.filled for record in records):
        cause = "--skip-lines leaves none" if above.strip() else "every line read is blank"
        raise InputError(f"{file.path.name} has no rows: {cause}.")
    layout = find_layout(records, options.header, search=options.skip_lines is None)
    if not layout.labels:
        raise InputError(
            f"{file.path.name} has no whole row: a quote is never closed. Close it, or read the "
            "file with --quote none."
        )
    skipped = [
        Line(number, "above the table", text)
        for number, text in enumerate(above.split("\n"), 1)
        if text.strip()
    ]
    dialect = Dialect(
        "csv",
        encoding=file.encoding,
        gzipped=file.gzipped,
        separator=None if splitter.separator == SINGLE_COLUMN else splitter.separator,
        quote=quote,
        trimmed=_is_spaced_out(layout.body),
        ragged=layout.ragged,
        header=layout.header is not None,
        header_line=layout.header.line if layout.header else None,
    )
    aside = SetAside.of(skipped=skipped + layout.skipped)
    reader = _Reader(file, splitter, layout, dialect.trimmed, aside, options.skip_footer)
    unnamed = frozenset(at for at, label in enumerate(layout.labels) if not label.strip())
    return Source(unique_names(layout.labels), dialect, reader.batches, unnamed)


def _split_lines(text: str, lines: int) -> tuple[str, str]:
    """The first `lines` lines, and the rest."""
    end = 0
    for _ in range(lines):
        if end == len(text):
            break
        end = text.index("\n", end) + 1
    return text[:end], text[end:]


def _head_records(splitter: Splitter, head: str, line: int) -> list[Record]:
    records = (r for r in splitter.records(head, line) if r.text.strip())
    return list(islice(records, HEAD_RECORDS))


def _is_spaced_out(rows: list[Record]) -> bool:
    """Whether the writer put a space beside each separator."""
    cells = [cell for row in rows[:50] for cell in row.cells[1:50] if cell]
    spaced = sum(cell[0] == " " for cell in cells)
    quoted = sum(row.text.count(' "') for row in rows[:50])
    return spaced > 0 and spaced + quoted >= 0.9 * len(cells)


@dataclass(frozen=True)
class _Reader:
    file: TextFile
    splitter: Splitter
    layout: Layout
    trimmed: bool
    above: SetAside
    skip_footer: int | None

    @property
    def width(self) -> int:
        return len(self.layout.labels)

    def batches(self) -> Iterator[RawBatch]:
        scale = min(max(1, self.width // _COLUMNS_A_BLOCK), _MOST_BLOCKS)
        offset, line, rest, aside = 0, self.layout.first_line, "", self.above
        for at, block in enumerate(self.file.blocks(scale=scale)):
            text = rest + block.text if at else _split_lines(block.text, line - 1)[1]
            if block.last:
                text, below = self._cut_footer(text, line)
                aside = aside.merge(below)
            frame, left_out, line, rest = self._read(text, line, block.last)
            if self.trimmed:
                frame = frame.select(pl.all().str.strip_chars(" "))
            yield RawBatch(offset, frame, aside.merge(left_out), block.done)
            offset, aside = offset + frame.height, SetAside()

    def _cut_footer(self, text: str, line: int) -> tuple[str, SetAside]:
        lines = text.rstrip().rsplit("\n", TAIL_RECORDS + (self.skip_footer or 0))
        above = lines.pop(0) + "\n" if len(lines) > TAIL_RECORDS + (self.skip_footer or 0) else ""
        first = line + above.count("\n")
        tail = [next(self.splitter.records(own + "\n", at)) for at, own in enumerate(lines, first)]
        footer = find_footer(tail, self.layout, self.skip_footer)
        if not footer:
            return text, SetAside()
        kept = "".join(own + "\n" for own in lines[: footer[0].number - first])
        return above + kept, SetAside.of(skipped=footer)

    def _read(self, text: str, line: int, last: bool) -> tuple[pl.DataFrame, SetAside, int, str]:
        """The rows of `text`, what was left out, and the line and text at which reading stopped."""
        separator, quote = self.splitter.separator, self.splitter.quote
        if separator != WHITESPACE and not self._has_comments(text):
            regular = read_regular(text, separator, quote, self.width)
            if regular and not (last and regular.rest):
                frame, aside = drop_filler(regular.frame, line + regular.starts, self.layout)
                return frame, aside, line + regular.lines, regular.rest
        rows, starts, malformed, comments, blank, used = [], [], [], [], 0, 0
        for record in self.splitter.records(text, line, width=self.width, last=last):
            line, used = record.next_line, used + len(record.text) + 1
            cells = record.cells
            if self._is_remark(record):
                comments.append(Line(record.line, "comment", record.text))
            elif self.layout.fewest_cells <= len(cells) <= self.width and not record.broken:
                rows.append(cells + [""] * (self.width - len(cells)))
                starts.append(record.line)
            elif not record.filled:
                blank += 1
            else:
                malformed.append(Line(record.line, self._fault(record), record.text))
        frame = pl.DataFrame(rows, schema=text_schema(self.width), orient="row")
        frame, aside = drop_filler(frame, np.array(starts, np.intp), self.layout)
        aside = aside.merge(SetAside.of(malformed=malformed, skipped=comments, blank=blank))
        return frame, aside, line, text[used:]

    def _has_comments(self, text: str) -> bool:
        return "#" in text and (text.startswith("# ") or "\n# " in text)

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
