"""What the bytes show, written into a passport around what people declared."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.dataset.codebooks import with_codebooks
from tabwitness.dataset.dataset import Dataset, DatasetColumn, moment_text
from tabwitness.dataset.roles.schedule import find_span
from tabwitness.dataset.roles.time_order import Order
from tabwitness.dataset.saving.standard_types import with_standard_types
from tabwitness.io.source import Dialect, Parts, RawBatch
from tabwitness.io.stored import as_text
from tabwitness.io.types.cells import convert_cells
from tabwitness.io.types.placeholders import NULL_WORDS
from tabwitness.passports.declarations import mark, mark_field
from tabwitness.passports.files import digests_of, path_from
from tabwitness.passports.model import Field, Observed, Passport, Resource, Whole, texts_of
from tabwitness.passports.parts import Each, list_parts, stem_of
from tabwitness.scan.typed import as_floats


def record_passport(
    old: Passport, table: Resource, dataset: Dataset, file: Path | None, home: Path, each: Each
) -> Passport:
    """`record_bytes`, and for a table of many files a resource for each."""
    table, parts = record_bytes(table, dataset, file, home), dataset.source.parts
    if parts is None or file is None:
        return with_standard_types(old.with_table(table), dataset)
    found, dialects = list_parts(file), {part.name: part.dialect for part in parts.read}
    digests = digests_of([found.root / name for name in found.names], each)
    files = [
        _part(f"{table.name}-part-{place}", found.root / name, digest, dialects.get(name), home)
        for place, (name, digest) in enumerate(zip(found.names, digests, strict=True), 1)
    ]
    paths = [found.root / part.name for part in parts.read]
    update: dict[str, Any] = {
        "parts": Whole(path=_relative(file, home), hash=f"sha256:{dataset.sha256}"),
        "hash": None,
        "bytes": None,
    }
    if _join_end_to_end(parts, paths, dataset):
        update["path"] = [_relative(path, home) for path in paths]
    else:
        update |= dict.fromkeys(["path", "format", "compression", "encoding", "dialect"])
        update["data"] = [list(dataset.by_name)]  # the header alone
    return with_standard_types(old.with_table(table.model_copy(update=update), files), dataset)


def _part(name: str, path: Path, digest: str, dialect: Dialect | None, home: Path) -> Resource:
    """Without a dialect it has no rows, and is listed as a plain file."""
    update = _layout(dialect, ()) if dialect else {"type": "file"}
    return Resource(name=name, path=_relative(path, home), hash=f"sha256:{digest}", **update)


def _layout(dialect: Dialect, skipped: Iterable[int]) -> dict[str, Any]:
    return {
        "format": dialect.format,
        "compression": dialect.compression,
        "encoding": dialect.encoding,
        "dialect": _dialect(dialect, skipped),
    }


def _join_end_to_end(parts: Parts, paths: list[Path], dataset: Dataset) -> bool:
    """The standard allows a list of paths only for files that can simply be concatenated."""
    dialect = dataset.source.dialect
    if dialect.format != "csv" or dialect.compression or dataset.survey.aside.skipped:
        return False
    alike = all(
        part.dialect == dialect
        and not part.from_folders
        and list(part.columns) == list(range(len(dataset.source.names)))
        and not any(column.mark or column.day_first is not None for column in part.columns.values())
        for part in parts.read
    )
    one_header = dialect.header_line in (None, 1) and not dialect.name_lines
    return alike and one_header and all(map(_ends_its_line, paths))


def _ends_its_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"


def _relative(path: Path, home: Path) -> str:
    return path_from(home.parent, path)


def record_bytes(table: Resource, dataset: Dataset, file: Path | None, home: Path) -> Resource:
    """`home` is the passport's own path, which the table's path is relative to."""
    table = with_codebooks(table, dataset.source)
    dialect = dataset.source.dialect
    old, spellings = table.fields_by_name(), _spellings_of_missing(dataset)
    fields = [
        _field(old.get(name) or Field(name=name), column, spellings[name], dataset)
        for name, column in dataset.by_name.items()
    ]
    absent = [f for name, f in old.items() if name not in dataset.by_name and _holds_knowledge(f)]
    start, end = _first_and_last(dataset)
    key = table.table_schema.primary_key or list(dataset.source.key) or None
    schema = table.table_schema.model_copy(update={"fields": fields, "primary_key": key})
    update: dict[str, Any] = {
        **_layout(dialect, (line.number for line in dataset.survey.aside.skipped_lines)),
        "path": file and _relative(file, home),
        "parts": None,
        "data": None if file else [],
        "format": dialect.format if file else None,
        "bytes": file.stat().st_size if file and file.is_file() else None,
        "hash": dataset.sha256 and f"sha256:{dataset.sha256}",
        "table_schema": schema,
        "observed": Observed(rows=dataset.rows, columns=len(fields), start=start, end=end),
        "absent_fields": absent or None,
    }
    if file and table.observed is None and table.name == "table":
        stem = stem_of(file) if dataset.source.parts else file.stem
        update["name"] = re.sub(r"[^a-z0-9._-]+", "-", stem.lower()).strip("-") or "table"
    return mark(table.model_copy(update=update))


def _first_and_last(dataset: Dataset) -> tuple[str | None, str | None]:
    """Of its times. The rest of the timeline, which needs them in order, is not traced."""
    clock = dataset.screening.plan.clock
    if not (span := clock and find_span(Order.of_file(dataset.row_keys, False), clock.kind)):
        return None, None
    kind, start, end = span
    return moment_text(start, kind, iso=True), moment_text(end, kind, iso=True)


def content_hash(dataset: Dataset) -> str:
    """Of the columns' names and their cells in order. Each cell enters through a 64-bit hash."""
    columns = [(column.name, column.fingerprint) for column in dataset.columns]
    return "sha256:" + hashlib.sha256(json.dumps([dataset.rows, columns]).encode()).hexdigest()


def _holds_knowledge(field: Field) -> bool:
    return bool(mark_field(field).declared or field.model_extra)


def _dialect(dialect: Dialect, skipped: Iterable[int]) -> dict[str, Any] | None:
    if not dialect.has_header_line:
        return None
    properties = {
        "delimiter": dialect.separator,
        "quoteChar": dialect.quote,
        "skipInitialSpace": (dialect.trimmed or dialect.separator == " ")
        if dialect.separator
        else None,
        "escapeChar": dialect.escape,
        "nullSequence": dialect.null,
        "sheetName": dialect.sheet,
        "header": dialect.header,
        "headerRows": list(dialect.name_lines) or (dialect.header_line and [dialect.header_line]),
        "commentRows": [line for line in skipped if line > (dialect.header_line or 0)] or None,
    }
    return {name: value for name, value in properties.items() if value is not None}


def _spellings_of_missing(dataset: Dataset) -> dict[str, set[str]]:
    """The standard matches codes as text, so -200 and -200,0 must both be listed."""
    found: dict[str, set[str]] = {}
    coded = []
    for column in dataset.columns:
        used = [watch for watch in column.plan.missing if column.count.hits[watch].count]
        found[column.name] = {text for watch in used for text in watch.texts}
        if column.type != "string":
            words = column.screened.survey.tally.placeholders
            found[column.name] |= {word for word in words if word.lower() in NULL_WORDS}
        if ranges := [watch for watch in used if not watch.texts]:
            coded.append((column, ranges))

    def spellings(batches: Iterator[RawBatch]) -> Iterator[tuple[str, set[str]]]:
        for batch, (column, ranges) in ((batch, pair) for batch in batches for pair in coded):
            cells = batch.frame.to_series(column.screened.index)
            values = as_floats(convert_cells(cells, column.screened.format).values)
            cells = pl.Series(values) if cells.dtype == pl.Duration else cells
            for watch in ranges:
                yield (
                    column.name,
                    set(as_text(cells.filter(pl.Series(watch.among(values))).unique())),
                )

    for name, texts in dataset.batches.through(spellings).gathered() if coded else ():
        found[name] |= texts
    return found


def _field(field: Field, column: DatasetColumn, missing: Iterable[str], dataset: Dataset) -> Field:
    format, numbers = column.screened.format, column.screened.survey.tally.numbers
    declared = field.declared_missing
    # A column's own list replaces the table's, so it must repeat that one.
    inferred = sorted({*missing, *dataset.passport.table_missing} - {"", *declared})
    kept = [value for value in field.missing_values or [] if texts_of([value])[0] in declared]
    numeric = column.screened.is_numeric
    grouped = numbers.of_other(format.decimal).either
    groups = numbers.groups | ({"," if format.decimal == "." else "."} if grouped else set())
    update = {
        "type": field.if_declared("type") or format.type,
        "meaning": field.meaning or dataset.source.meanings.get(column.screened.index),
        "format": _pattern(column, dataset),
        "decimal_char": field.if_declared("decimal_char")
        or ("," if (format.type, format.decimal) == ("number", ",") else None),
        "group_char": min(groups - {format.decimal}, default=None) if numeric else None,
        "bare_number": False if numeric and numbers.symbols else None,
        "missing_values": ["", *kept, *inferred] if kept or inferred else None,
        "inferred_missing_values": inferred or None,
    }
    return mark_field(field.model_copy(update=update))


def _pattern(column: DatasetColumn, dataset: Dataset) -> str | None:
    """The layout in Python's strptime codes, which the standard uses."""
    layout, dates = column.screened.format.layout, column.screened.survey.tally.dates
    if layout is None:
        return None
    if len(dates.times if column.type == "time" else dates.dates) > 1 or dates.translated:
        return "any"
    cells = (row[column.screened.index] for row in dataset.survey.first_rows.values())
    for cell, month, fraction in product(filter(None, cells), ("%b", "%B"), ("", ".%f")):
        pattern = layout.replace("%B", month).replace("%.f", fraction).replace("%#z", "%z")
        try:
            datetime.strptime(cell.strip(), pattern)
        except ValueError:
            continue
        return pattern
    return "any"
