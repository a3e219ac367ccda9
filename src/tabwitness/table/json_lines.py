"""JSON Lines: one object a line. Numbers stay text until they are typed, so no digit is lost."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from tabwitness.errors import InputError
from tabwitness.table.limits import require_width
from tabwitness.table.source import (
    Dialect,
    Line,
    RawBatch,
    SetAside,
    Source,
    batch_rows,
    slot,
    unique_names,
)
from tabwitness.table.text_file import TextFile

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


def open_json_lines(file: TextFile) -> Source:
    keys: dict[str, Any] = {}
    for _, text, _ in _lines(file):
        keys.update(_parse(text) or {})
        require_width(len(keys))
    if not keys:
        raise InputError(
            f"{file.path.name} has no line that is a JSON object. "
            'JSON Lines has one {"name": value} object on each line.'
        )

    def batch(offset: int, rows: list[dict[str, Any]], aside: SetAside, done: float) -> RawBatch:
        columns = [
            pl.Series(slot(at), [_as_text(row.get(key)) for row in rows], pl.String)
            for at, key in enumerate(keys)
        ]
        return RawBatch(offset, pl.DataFrame(columns), aside, done)

    def batches() -> Iterator[RawBatch]:
        # Rows wait as Python objects, which are ten times the size of a batch's cells.
        size = batch_rows(10 * len(keys))
        rows: list[dict[str, Any]] = []
        malformed: list[Line] = []
        offset = blank = 0
        for number, text, done in _lines(file):
            if not text.strip():
                blank += 1
            elif (row := _parse(text)) is None:
                malformed.append(Line(number, "not a JSON object", text))
            else:
                rows.append(row)
            if len(rows) + len(malformed) == size:
                yield batch(offset, rows, SetAside.of(malformed=malformed, blank=blank), done)
                offset, rows, malformed, blank = offset + len(rows), [], [], 0
        yield batch(offset, rows, SetAside.of(malformed=malformed, blank=blank), 1.0)

    dialect = Dialect("jsonl", encoding=file.encoding, gzipped=file.gzipped)
    return Source(unique_names([_encodable(key) for key in keys]), dialect, batches)


def _lines(file: TextFile) -> Iterator[tuple[int, str, float]]:
    number = 0
    for block in file.blocks():
        for text in block.text[:-1].split("\n"):
            number += 1
            yield number, text, block.done


def _parse(text: str) -> dict[str, Any] | None:
    try:
        # The comma lets an array that was written one object a line through as well.
        row = _DECODER.decode(text.rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _as_text(value: Any) -> str | None:
    if value is None:
        return None
    return _encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which no UTF-8 string can hold."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
