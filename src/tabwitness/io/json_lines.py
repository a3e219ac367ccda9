"""JSON Lines: one object a line. Each value keeps its own type, and a number every digit."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.limits import require_width
from tabwitness.io.slots import slot
from tabwitness.io.source import Dialect, Line, RawBatch, SetAside, Source, batch_rows, unique_names
from tabwitness.io.stored import Kind, stored_column
from tabwitness.io.text.file import TextFile


class _Number(str):
    """As the file spells it."""


DECODER = json.JSONDecoder(
    parse_float=_Number, parse_int=_Number, parse_constant=_Number, strict=False
)
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_LINE = re.compile(r"(\s*+)([^\n]*+)\n?")
_ABSENT = ...
_KINDS = {
    str: Kind.TEXT, type(None): Kind.TEXT, _Number: Kind.NUMBER, bool: Kind.BOOLEAN,
    dict: Kind.NESTED, list: Kind.NESTED, type(_ABSENT): Kind.ABSENT,
}  # fmt: skip


class Entry(NamedTuple):
    """A line that is not empty, or an element of an array."""

    line: int
    text: str
    row: dict[str, Any] | None  # None if it is no object
    done: float
    blank: int = 0  # empty lines before it. Those at the file's end come with no text.


def open_json_lines(file: TextFile) -> Source:
    return open_entries(file, "jsonl", _lines)


def open_entries(
    file: TextFile, format: str, entries: Callable[[TextFile], Iterator[Entry]]
) -> Source:
    keys: dict[str, Any] = {}
    for entry in entries(file):
        keys.update(entry.row or {})
        require_width(len(keys))
    if not keys:
        unit = "line" if format == "jsonl" else "element"
        raise InputError(
            f"{file.path.name} has no {unit} that is a JSON object with a key. "
            f'A table has one {{"name": value}} object in each {unit}.'
        )

    def batch(offset: int, rows: list[dict[str, Any]], aside: SetAside, done: float) -> RawBatch:
        columns = {
            slot(at): _column([row.get(key, _ABSENT) for row in rows])
            for at, key in enumerate(keys)
        }
        return RawBatch(offset, pl.DataFrame(columns), aside, done)

    def batches() -> Iterator[RawBatch]:
        # Rows wait as Python objects, which are ten times the size of a batch's cells.
        size = batch_rows(10 * len(keys))
        rows: list[dict[str, Any]] = []
        malformed: list[Line] = []
        offset = blank = 0
        for number, text, row, done, empty in entries(file):
            blank += empty
            if not text:
                continue
            if row is None:
                malformed.append(Line(number, "not a JSON object", text))
            elif text.count('":') > len(row) and _repeats_a_key(text):
                malformed.append(Line(number, "a key is given twice", text))
            else:
                rows.append(row)
            if len(rows) + len(malformed) == size:
                yield batch(offset, rows, SetAside.of(malformed=malformed, blank=blank), done)
                offset, rows, malformed, blank = offset + len(rows), [], [], 0
        yield batch(offset, rows, SetAside.of(malformed=malformed, blank=blank), 1.0)

    dialect = Dialect(format, encoding=file.encoding)
    labels = tuple(map(_encodable, keys))
    return Source(unique_names(labels), dialect, batches, labels=labels)


def _lines(file: TextFile) -> Iterator[Entry]:
    number = 0
    for block in file.blocks():
        for match in _LINE.finditer(block.text):
            blank, text = match[1].count("\n"), match[2]
            number += blank + bool(text)
            yield Entry(number, text, _parse(text), block.done, blank)


def _parse(text: str) -> dict[str, Any] | None:
    try:
        # The comma lets an array that was written one object a line through as well.
        row = DECODER.decode(text.rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _repeats_a_key(text: str) -> bool:
    """One of its values would be lost."""
    repeats: list[bool] = []
    json.loads(
        text.rstrip().removesuffix(","),
        object_pairs_hook=lambda pairs: repeats.append(len(dict(pairs)) < len(pairs)),
        parse_int=str,
        strict=False,
    )
    return any(repeats)


def _column(values: list[Any]) -> pl.Series:
    types = set(map(type, values))
    if types == {_Number} or types <= {str, type(None)}:
        kinds = [_KINDS[types.pop()] if types else Kind.TEXT] * len(values)
        texts = values
    else:
        kinds = [_KINDS[type(value)] for value in values]
        texts = [value if isinstance(value, str) else _as_text(value) for value in values]
    try:
        text = pl.Series(texts, dtype=pl.String)
    except (UnicodeError, TypeError):  # such text stays JSON, in which it can be spelt
        for at, cell in enumerate(texts):
            if cell is not None and _encodable(cell) != cell:
                texts[at], kinds[at] = _encodable(_as_json(values[at])), Kind.NESTED
        text = pl.Series(texts, dtype=pl.String)
    return stored_column(text, pl.Series(np.array(kinds, np.uint8)))


def _as_text(value: Any) -> str | None:
    return None if value is None or value is _ABSENT else _as_json(value)


def _as_json(value: Any) -> str:
    """As `json.dumps`, which cannot write a number in its own spelling."""
    if isinstance(value, dict):
        members = (f"{_as_json(key)}: {_as_json(inner)}" for key, inner in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    return value if isinstance(value, _Number) else _ENCODER.encode(value)


def _encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which no UTF-8 string can hold."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
