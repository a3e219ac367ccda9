"""A file that is one JSON document: an array of objects is a table, and other shapes are named."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tabwitness.errors import InputError
from tabwitness.io.json_lines import DECODER, Entry, open_entries
from tabwitness.io.limits import MAX_LINE_CHARS
from tabwitness.io.source import Source
from tabwitness.io.text.file import TextFile
from tabwitness.phrasing import quoted

_SPACE = re.compile(r"\s*")
_NESTED_ARRAY = re.compile(r'\s*\[\s*\[\s*(?:"[^"]*"|[-+.\w]+)\s*(?:,|\]\s*,\s*\[)')
_AS_RECORDS = 'Save it as an array of objects, as pandas does with to_json(orient="records").'


def open_json_array(file: TextFile) -> Source:
    return open_entries(file, "json", _elements)


def _elements(file: TextFile) -> Iterator[Entry]:
    """The standard decoder takes one element at a time, so the array is never held whole."""
    pieces, text, at, line, done = file.pieces(), "", 0, 1, 0.0
    expected, count = "[", 0  # marks, or none where an element is due

    def fault(reason: str, place: int) -> InputError:
        number = line + text.count("\n", at, place)
        return InputError(
            f"{file.path.name} is not a valid JSON array: {reason} on line {number:,}, after "
            f"element {count:,}. Fix it, or copy or download it again."
        )

    more: tuple[str, float] | None = ("", 0.0)
    while more:
        more = next(pieces, None)
        text, at, done = text[at:] + (more[0] if more else ""), 0, more[1] if more else 1.0
        while True:
            start = _SPACE.match(text, at).end()  # type: ignore[union-attr]
            line, at = line + text.count("\n", at, start), start
            if at == len(text):
                break
            if expected or text[at] == "]":
                if text[at] not in (expected or "]"):
                    raise fault(f"there is an unexpected {quoted(text[at])}", at)
                expected, at = "\n" if text[at] == "]" else "", at + 1
                continue
            try:
                element, end = DECODER.raw_decode(text, at)
            except RecursionError:
                raise fault("it is nested too deeply", at) from None
            except json.JSONDecodeError as error:
                if more and len(text) - at <= MAX_LINE_CHARS:
                    break
                long = f" (or an element has over {MAX_LINE_CHARS:,} characters)" if more else ""
                raise fault(f"it ends unexpectedly{long}", error.pos) from None
            if more and not isinstance(element, dict) and len(text) - end <= len("e+"):
                break  # a number may go on in the next piece
            yield Entry(line, text[at:end], element if isinstance(element, dict) else None, done)
            line, at, expected, count = line + text.count("\n", at, end), end, ",]", count + 1
    if expected != "\n":
        raise fault("the closing ] is missing", at)


def refuse_other_shapes(file: TextFile, start: str) -> None:
    """Read as JSON Lines or CSV, such a document would be one row, or rows of brackets."""
    name, text = file.path.name, start.strip()
    if not text.startswith(("{", "[")):
        return
    try:
        document, end = DECODER.raw_decode(text)
    except RecursionError:
        return
    except json.JSONDecodeError as error:
        # Valid for as far as was looked, and so far longer than any row.
        if _NESTED_ARRAY.match(text) and error.pos > len(text) / 2:
            document, end = [], len(text)
        elif re.match(r'\{\s*\n\s*"', text) and error.pos > len(text) / 2:
            document, end = {}, len(text)
        else:
            return
    if end < len(text):
        if isinstance(document, dict) and "\n" in text[:end]:
            raise InputError(
                f"{name} holds JSON objects that each span several lines. Put each on one line, "
                "as jq -c does, or put them in an array."
            )
        return
    if isinstance(document, list):
        raise InputError(f"{name} is a JSON array with no objects in it. {_AS_RECORDS}")
    if name.endswith(".passport.json"):
        raise InputError(
            f"{name} is a passport, not a table. Pass the table that it describes, and pass the "
            "passport with --passport if it is not beside that table."
        )
    if (shape := _shape(document)) or "\n" in text:
        raise InputError(f"{name} is one JSON object{shape}, not an array of rows. {_AS_RECORDS}")


def _shape(document: dict[str, Any]) -> str:
    """Empty for what could be one row."""
    values = list(document.values())
    if "data" in document and ("columns" in document or "schema" in document):
        return f' (pandas\' orient="{"split" if "columns" in document else "table"}")'
    for key, value in document.items():
        if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            return f" (with objects under {quoted(key)})"
    if values and all(isinstance(value, dict) for value in values):
        return ' (pandas\' orient="columns" or "index")'
    if values and all(isinstance(value, list) for value in values):
        return " (with a list for each column)"
    return ""
