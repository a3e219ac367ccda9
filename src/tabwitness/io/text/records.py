"""Delimited text to cells, one record at a time, forgiving of stray quotes.

A fault stays on its own line: after a quote that is never closed, reading resumes on the next.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tabwitness.io.cell_kind import Look, look
from tabwitness.io.limits import MAX_LINE_CHARS

WHITESPACE = " "
# An address can have a comma on each of its lines, but not this many lines.
_SURELY_ROWS = 5
_EMPTY_LINES = re.compile(r"\s*\n")


class Quoted(str):
    """A cell that stood in quotes, so that its spaces are content."""

    __slots__ = ()


class Record(NamedTuple):
    line: int
    text: str
    cells: list[str]
    broken: bool = False  # its quotes do not pair up, so `cells` is only a guess

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))

    @property
    def next_line(self) -> int:
        return self.line + self.text.count("\n") + 1


class Splitter:
    """`escaped` says that a quote inside quotes has a backslash before it."""

    def __init__(self, separator: str, quote: str | None, *, escaped: bool = False) -> None:
        self.separator, self.quote, self.escaped = separator, quote, escaped
        q = re.escape(quote or '"')
        if separator == WHITESPACE:
            inner, before, after, end = r" \t", r"[ \t]*+", "", r"([ \t]*+\n|[ \t]++)"
        else:
            inner, before, after = re.escape(separator), "", " *+"
            end = rf"({inner}|\n)"
        bare = rf"(?! *{q})[^{inner}\n]*+"
        doubled, slashed = rf"(?:[^{q}]++|{q}{q})*+", rf"(?:[^{q}\\]++|\\[\s\S]|{q}{q})*+"
        self._doubled, self._slashed = (
            re.compile(rf"{before}(?: *+{q}({inside}){q}{after}|({bare})){end}")
            for inside in (doubled, slashed)
        )
        self._strict = self._slashed if escaped else self._doubled
        self._escape = re.compile(rf"\\([\\{q}])|{q}({q})")
        # For writers that do not double an inner quote: "a "big" one" and "Big" Joe.
        self._lenient = re.compile(
            rf"{before}(?: *+{q}([^\n]*?){q}{after}|({bare}|{q}[^{q}{inner}\n]*{q}[^{inner}\n]*+))"
            + end
        )
        self._still_open = re.compile(rf"[ \t]*+{q}{slashed if escaped else doubled}\Z")

    def records(
        self,
        text: str,
        line: int = 1,
        *,
        width: int | None = None,
        last: bool = True,
        skip_empty: bool = False,
    ) -> Iterator[Record]:
        """Split `text`, which ends with a newline.

        Unless it is the `last` text, stop before a quoted cell that runs past its end.
        """
        position = 0
        while position < len(text):
            if skip_empty and (empty := _EMPTY_LINES.match(text, position)):
                position, line = empty.end(), line + empty[0].count("\n")
                continue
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
                    cells = self._forgiving(own + "\n")
                    record = Record(line, own, cells or self._split(own), broken=cells is None)
            yield record
            position += len(record.text) + 1
            line = record.next_line

    def uses_backslashes(self, text: str) -> bool:
        """Whether more lines need a backslash to escape a quote than end a cell with one."""
        mark, votes = f"\\{self.quote}", 0
        if self.quote is None or mark not in text:
            return False
        for line in (line + "\n" for line in text.split("\n") if mark in line):
            votes += self._cells(self._slashed, line, 0)[0] is not None
            votes -= self._cells(self._doubled, line, 0)[0] is not None
        return votes > 0

    def _forgiving(self, line: str) -> list[str] | None:
        """The first escaped quote may come long after the lines that the file was judged on."""
        other = self._doubled if self.escaped else self._slashed
        cells = self._cells(other, line, 0)[0] if f"\\{self.quote}" in line else None
        return cells or self._cells(self._lenient, line, 0)[0]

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
            if inside is None:
                cells.append(bare)
            elif cell is self._slashed:
                cells.append(Quoted(self._escape.sub(r"\1\2", inside)))
            else:
                cells.append(Quoted(inside.replace(quote * 2, quote)))
            at = match.end()
            if end.endswith("\n"):
                return cells, at
        return None, at
