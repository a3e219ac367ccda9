"""A text file by line number: a range of its lines, and which of them are empty."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.io.source import KEPT_LINES, Line, SetAside
from tabwitness.io.text.file import TextFile
from tabwitness.io.text.records import Splitter

# Fewer empty lines than this cost less to read than to cut out.
_STRETCH_CHARS = 4096
# So long a run shows among characters that lie this far apart.
_STRIDE = 512


def split_lines(text: str, lines: int) -> tuple[str, str]:
    """The first `lines` lines, and the rest."""
    end = 0
    for _ in range(lines):
        if end == len(text):
            break
        end = text.index("\n", end) + 1
    return text[:end], text[end:]


def last_lines(text: str, lines: int) -> tuple[int, list[str]]:
    """Where the last `lines` lines start, and their text, less any white space at the end.

    >>> last_lines("a\\nb\\nc \\n\\n", 2)
    (2, ['b', 'c'])
    """
    end = len(text)
    while end and not (filled := text[max(0, end - _STRETCH_CHARS) : end].rstrip()):
        end = max(0, end - _STRETCH_CHARS)
    start = end = max(0, end - _STRETCH_CHARS) + len(filled) if end else 0
    for _ in range(lines):
        start = text.rfind("\n", 0, max(start, 0))
    return start + 1, text[start + 1 : end].split("\n")


def head_below(file: TextFile, start: str, lines: int) -> tuple[str, SetAside]:
    """The head of `file`, which is `start`, without `lines` lines; and the account of those."""
    above, head = split_lines(start, lines)
    if len(above) <= len(start) // 2:
        return head, left_out(above, 1, "above the table")
    aside, line, head = SetAside(), 1, ""
    for block in file.blocks():
        above, below = split_lines(block.text, max(0, lines + 1 - line))
        aside = aside.merge(left_out(above, line, "above the table"))
        line, head = line + above.count("\n"), head + below
        if len(head) >= len(start):
            break
    return head, aside


def left_out(text: str, line: int, reason: str, marks: str = "") -> SetAside:
    """The account of the lines of `text`. One of nothing but spaces and `marks` is empty."""
    empty = f"{marks} \t"
    lines = text[: text.find("\n", len(text.rstrip(f"{empty}\n"))) + 1 or None]
    filled = [(at, own) for at, own in enumerate(lines.split("\n"), line) if own.strip(empty)]
    kept = SetAside.of(skipped=[Line(at, reason, own) for at, own in filled[:KEPT_LINES]])
    return kept.merge(SetAside(skipped=len(filled) - kept.skipped))


def marks_of(splitter: Splitter) -> str:
    return splitter.separator + (splitter.quote or "")


def filled_lines(file: TextFile, splitter: Splitter) -> Iterator[NDArray[np.intp]]:
    """Block by block, the numbers of the lines that are not empty."""
    line = 1
    for block in file.blocks():
        at, size = 0, len(block.text)
        for start, end in (*empty_stretches(block.text, splitter.separator), (size, size)):
            lines = pl.Series(block.text[at:start].split("\n")[:-1], dtype=pl.String)
            filled = lines.str.strip_chars(f"{marks_of(splitter)} \t") != ""
            yield line + np.flatnonzero(filled.to_numpy())
            line, at = line + block.text.count("\n", at, end), end


def footer_start(file: TextFile, splitter: Splitter, lines: int) -> int:
    """The first of the last `lines` lines that are not empty."""
    last = np.empty(0, np.intp)
    for numbers in filled_lines(file, splitter):
        last = np.concatenate([last, numbers])[-lines:]
    return int(last[0]) if len(last) else 1


def empty_stretches(text: str, separator: str) -> Iterator[tuple[int, int]]:
    """Where long runs of empty lines start and end. Only a few places are looked at."""
    filler = rf"[{re.escape(separator)} \t\n]"
    if not re.search(f"{filler}{{{_STRETCH_CHARS // _STRIDE}}}", text[::_STRIDE]):
        return
    empty, at = re.compile(f"{filler}*"), 0
    while at < len(text) and (start := text.find("\n", at) + 1):
        end = text.rfind("\n", start, empty.match(text, start).end()) + 1  # type: ignore[union-attr]
        if end - start >= _STRETCH_CHARS:
            yield start, end
        at = max(start, end) + _STRETCH_CHARS


def after_empty_lines(text: str, splitter: Splitter) -> Iterator[tuple[int, int]]:
    """Where `text` goes on after each run of empty lines, and how many lines lie before that."""
    empty = re.compile(rf"\n[{re.escape(splitter.separator)} \t\n]*\n")
    before = lines = quotes = 0
    for match in empty.finditer(text):
        lines += text.count("\n", before, match.end())
        quotes += text.count(splitter.quote, before, match.end()) if splitter.quote else 0
        before = match.end()
        if quotes % 2 == 0:
            yield before, lines
