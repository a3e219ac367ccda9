"""Delimited text to cells, one record at a time, forgiving of stray quotes.

A fault stays on its own line: after a quote that is never closed, reading resumes on the next.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tabwitness.table.glance import Look, look
from tabwitness.table.limits import MAX_LINE_CHARS

WHITESPACE = " "
# An address can have a comma on each of its lines, but not this many lines.
_SURELY_ROWS = 5


class Record(NamedTuple):
    line: int
    text: str
    cells: list[str]
    broken: bool = False  # its quotes do not pair up, so `cells` is only a guess

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def next_line(self) -> int:
        return self.line + self.text.count("\n") + 1


class Splitter:
    def __init__(self, separator: str, quote: str | None) -> None:
        self.separator, self.quote = separator, quote
        q = re.escape(quote or '"')
        if separator == WHITESPACE:
            inner, before, after, end = r" \t", r"[ \t]*+", "", r"([ \t]*+\n|[ \t]++)"
        else:
            inner, before, after = re.escape(separator), "", " *+"
            end = rf"({inner}|\n)"
        bare = rf"(?! *{q})[^{inner}\n]*+"
        escaped = rf"(?:[^{q}]++|{q}{q})*+"
        self._strict = re.compile(rf"{before}(?: *+{q}({escaped}){q}{after}|({bare})){end}")
        # For writers that do not double an inner quote: "a "big" one" and "Big" Joe.
        self._lenient = re.compile(
            rf"{before}(?: *+{q}([^\n]*?){q}{after}|({bare}|{q}[^{q}{inner}\n]*{q}[^{inner}\n]*+))"
            + end
        )
        self._still_open = re.compile(rf"[ \t]*+{q}{escaped}\Z")

    def records(
        self, text: str, line: int = 1, *, width: int | None = None, last: bool = True
    ) -> Iterator[Record]:
        """Split `text`, which ends with a newline.

        Unless it is the `last` text, stop before a quoted cell that runs past its end.
        """
        position = 0
        while position < len(text):
            own = text[position : text.index("\n", position)]
            if self.quote is None or self.quote not in own:
                record = Record(line, own, self._split(own))
            else:
                cells, end = self._cells(self._strict, text, position)
                waiting = not last and len(text) - position < MAX_LINE_CHARS
                if cells is None and waiting and self._still_open.match(text, end):
                    return
                whole = text[position : end - 1]
                fits = cells is not None and width in (None, len(cells))
                if cells is not None and (
                    whole == own or (fits and not self._swallows(whole, len(cells)))
                ):
                    record = Record(line, whole, cells)
                else:
                    cells, _ = self._cells(self._lenient, own + "\n", 0)
                    record = Record(line, own, cells or self._split(own), broken=cells is None)
            yield record
            position += len(record.text) + 1
            line = record.next_line

    def _swallows(self, text: str, width: int) -> bool:
        """Whether two stray quotes have only paired up by chance, around whole rows."""
        rows = [self._split(line) for line in text.split("\n") if line]
        if width < 2 or any(len(row) != width for row in rows):
            return False
        starts = {look(row[0]) for row in rows}
        return starts in ({Look.NUMBER}, {Look.DATE}) or len(rows) >= _SURELY_ROWS

    def _split(self, line: str) -> list[str]:
        return line.split(None if self.separator == WHITESPACE else self.separator)

    def _cells(self, cell: re.Pattern[str], text: str, at: int) -> tuple[list[str] | None, int]:
        cells, quote = [], self.quote or '"'
        while match := cell.match(text, at):
            inside, bare, end = match.groups()
            cells.append(bare if inside is None else inside.replace(quote * 2, quote))
            at = match.end()
            if end.endswith("\n"):
                return cells, at
        return None, at
