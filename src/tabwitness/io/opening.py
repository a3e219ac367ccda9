"""The one way to open a table."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from tabwitness.errors import InputError
from tabwitness.io.frames import open_frame
from tabwitness.io.json_documents import open_json_array, refuse_other_shapes
from tabwitness.io.json_lines import open_json_lines
from tabwitness.io.options import ReadOptions
from tabwitness.io.packing import PACKINGS, Content, most_unpacked, zip_content, zip_names
from tabwitness.io.scratch import Copy
from tabwitness.io.signatures import START_BYTES, format_of, workbook_format
from tabwitness.io.source import WORKBOOKS, RawBatch, Source
from tabwitness.io.text.delimited import open_delimited
from tabwitness.io.text.file import TextFile
from tabwitness.passports.parts import Each, is_many

# A workbook in a zip archive, or a gzipped file in one, is as deep as real files go.
_MOST_LAYERS = 2
# A suggestion is not worth a long wait in a huge folder, and should differ by a typing error only.
_MOST_NAMES, _SIMILAR_NAME = 5000, 0.85
_READSTAT = ("dta", "sav", "por", "sas7bdat", "xpt")
_JSON_ARRAY = re.compile(r'\s*\[\s*\{\s*("(?:[^"\\\n]|\\.)*+"\s*:|\})')
_JSON_START = re.compile(r'(?:(?:#|//|```).*\n)*+\s*(\[\s*)?\{\s*("(?:[^"\\\n]|\\.)*+"\s*:|\})')
_MARKUP_START = re.compile(r"\s*<(!doctype html|html|\?xml|(table|meta|head|style)[\s>])", re.I)


def open_table(table: Path | Any, options: ReadOptions, elsewhere: Each | None = None) -> Source:
    """Open a file, a folder, a pattern or a frame. Raises InputError if it is not a table.

    `elsewhere` maps like `map`, on the machines that are to read the parts.
    """
    if not isinstance(table, Path):
        return open_frame(table)
    if is_many(table):
        from tabwitness.io.parts.reader import open_parts

        return open_parts(table, options, _open_file, elsewhere)
    return _open_file(table, options)


def _open_file(path: Path, options: ReadOptions) -> Source:
    source = _open_layers(path, options, None, _MOST_LAYERS)
    if options.sheet is not None and source.dialect.format not in WORKBOOKS:
        raise InputError(f"{path.name} is not a workbook, so --sheet does not apply.")
    if options.member is not None and source.dialect.member is None:
        raise InputError(f"{path.name} is not a zip archive, so --member does not apply.")
    return source


def _open_layers(path: Path, options: ReadOptions, most_bytes: int | None, layers: int) -> Source:
    """All the layers of packing share one limit, `most_bytes`."""
    format = _format(_first_bytes(path), path, options)
    if format == "zip":
        format = workbook_format(zip_names(path), path.name) or format
    if format not in PACKINGS:
        return _open_format(path, format, options)
    if not layers:
        raise InputError(f"{path.name} is compressed more than two layers deep. Unpack it first.")
    most_bytes = most_bytes or most_unpacked(path)
    if format == "zip":
        content = zip_content(path, options.member, most_bytes)
    else:
        content = Content(path, format, None, most_bytes)
    with content.open() as (data, _):
        if not (start := data.read(START_BYTES)):
            raise InputError(f"{path.name} is empty: it decompresses to no bytes.")
        if _format(start, path, options) is None:
            source = _open_text(content, options)
        else:
            data.seek(0)
            copy = Copy(data, path.name)
            source = holding(copy, _open_layers(copy.path, options, most_bytes, layers - 1))
    member = content.member or source.dialect.member
    return replace(source, dialect=replace(source.dialect, compression=format, member=member))


def holding(copy: Copy, source: Source) -> Source:
    """The source keeps its temporary file alive. Other machines cannot read that."""
    return replace(source, batches=partial(_batches, copy, source.batches), extents=None)


def _batches(copy: Copy, batches: Callable[[], Iterator[RawBatch]]) -> Iterator[RawBatch]:
    yield from batches()


def _format(start: bytes, path: Path, options: ReadOptions) -> str | None:
    """None for text. --format outranks the bytes, unless they are those of a packing."""
    if options.format is None:
        return format_of(start, path.name)
    with suppress(InputError):
        if (found := format_of(start, path.name)) in (*PACKINGS, "xls"):
            return found
    return options.format if options.format in ("xlsx", "parquet") else None


def _open_format(path: Path, format: str | None, options: ReadOptions) -> Source:
    # These readers are slow to import.
    if format in WORKBOOKS:
        from tabwitness.io.xlsx.reader import open_workbook

        return open_workbook(path, format, options)
    if format == "parquet":
        from tabwitness.io.parquet import open_parquet

        return open_parquet(path)
    if format == "arrow":
        from tabwitness.io.ipc import open_ipc

        return open_ipc(path)
    if format in _READSTAT:
        from tabwitness.io.readstat import open_readstat

        return open_readstat(path, format, options.encoding)
    return _open_text(Content(path), options)


def _open_text(content: Content, options: ReadOptions) -> Source:
    file, format = TextFile.open(content, options.encoding), options.format
    start = next(file.pieces(), ("",))[0]
    if format == "json" or (format is None and _JSON_ARRAY.match(start)):
        source = open_json_array(file)
    else:
        if format is None:
            refuse_other_shapes(file, start)
        head = file.head()
        if format == "jsonl" or (format is None and _JSON_START.match(head)):
            source = open_json_lines(file)
        elif format is None and _MARKUP_START.match(head):
            raise InputError(
                f"{file.path.name} is a web page or XML, not a table. Download the raw file or, if "
                "Excel can open it, save it from there as xlsx."
            )
        else:
            source = open_delimited(file, head, options)
    return replace(source, guesses=(*file.guesses, *source.guesses))


def _nearest_file(path: Path) -> str:
    """A sentence that offers the file in the same folder that was most likely meant."""
    with suppress(OSError):
        names = {file.name.casefold(): file for file in islice(path.parent.iterdir(), _MOST_NAMES)}
        wanted = path.name.casefold()
        near = [name for name in sorted(names) if name.rpartition(".")[0] == wanted]
        near += get_close_matches(wanted, names, 1, _SIMILAR_NAME)
        if near and names[near[0]] != path:  # a broken link is listed, but does not exist
            return f"Did you mean {names[near[0]]}?"
    return "Check the path."


def _first_bytes(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file. Save the table to a file first.")
        with path.open("rb") as file:
            start = file.read(START_BYTES)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. {_nearest_file(path)}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from None
    if not start:
        raise InputError(f"{path.name} is empty: it has no bytes. Check how it was saved.")
    return start
