"""Whether a Croissant loader would get the values that we read.

Croissant has no place for a dialect, a date order or missing-value codes. Its loaders read a file
with pandas' defaults. So the file is read again in that plain way, and held against our reading.
"""

import csv
import gzip
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.passports.parts import stem_of
from tabwitness.phrasing import quoted
from tabwitness.shell import shell_command

# What pandas.read_csv takes for a missing value.
_MISSING = (
    "", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN",
    "<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null",
)  # fmt: skip
# The keys that pandas.read_json takes for dates, whatever they hold.
_DATE_KEY = re.compile(r"(?i).*_at|.*_time|timestamp.*|modified|date|datetime")
_ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?$"
# Past this many cells pandas types a CSV file in pieces, and any piece may hold only numbers.
_CELLS_TYPED_AT_ONCE = 2**19
# Loaders pass integers through floats, which are exact up to here.
_LARGEST_EXACT = 2**53
_AS_TEXT = "Store that column as text in a Parquet file, and export that."

_Take = Callable[[int], dict[str, pl.Series]]  # the next so many rows, by column


class _Misread(Exception):
    """Why a loader would get other values, and what to do if a cleaned copy would not help."""

    def __init__(self, reason: str, remedy: str | None = None) -> None:
        self.reason, self.remedy = reason, remedy


def require_plain(dataset: Dataset, file: Path) -> None:
    """Raises InputError unless every cell of the file loads as the value that we read."""
    try:
        _require_plain_dialect(dataset)
        with _plain_rows(file, dataset) as take:
            _compare(dataset, take)
    except _Misread as misread:
        cleaned = file.with_name(f"{stem_of(file)}.clean.parquet")
        command = shell_command(["tabwitness", "clean", str(file), "--out", str(cleaned)])
        remedy = (
            misread.remedy or f"Export a cleaned Parquet copy instead. Create it with: {command}"
        )
        raise InputError(
            f"Croissant loaders would misread {file.name}, so nothing was written: "
            f"{misread.reason}. {remedy}"
        ) from None


def _require_plain_dialect(dataset: Dataset) -> None:
    dialect = dataset.source.dialect
    if dialect.format not in ("csv", "jsonl", "parquet"):
        raise _Misread("they read only CSV, JSON Lines and Parquet")
    if dialect.compression and (dialect.compression != "gz" or dialect.format == "parquet"):
        raise _Misread("they unpack only gzipped text")
    if dialect.format == "csv" and dialect.separator not in (",", "\t", None):
        raise _Misread(f"its separator is {quoted(str(dialect.separator))}, not a comma or a tab")
    if dialect.format == "csv" and not dialect.header:
        raise _Misread("it has no header, so they would read its first row as column names")
    if dialect.format == "jsonl":
        for column in dataset.columns:
            if _DATE_KEY.fullmatch(column.name) and column.type not in ("date", "datetime"):
                raise _Misread(f"they parse {quoted(column.name)} as dates because of its name")


@contextmanager
def _plain_rows(file: Path, dataset: Dataset) -> Iterator[_Take]:
    dialect = dataset.source.dialect
    if dialect.format == "parquet":
        yield _parquet_rows(file)
        return
    opener: Any = gzip.open if dialect.compression else open
    try:
        with opener(file, "rt", encoding="utf-8-sig", newline="") as lines:
            if dialect.format == "csv":
                yield _csv_rows(csv.reader(lines, delimiter=dialect.separator or ","))
            else:
                yield _json_rows(map(json.loads, filter(str.strip, lines)), list(dataset.by_name))
    except UnicodeError:
        raise _Misread("its encoding is not UTF-8") from None
    except (csv.Error, json.JSONDecodeError):
        raise _Misread("it has lines that are not plain rows") from None


def _parquet_rows(file: Path) -> _Take:
    stored, taken = pl.scan_parquet(file, glob=False, hive_partitioning=False), 0

    def take(count: int) -> dict[str, pl.Series]:
        nonlocal taken
        taken += count
        return stored.slice(taken - count, count).collect().to_dict()

    return take


def _csv_rows(reader: Iterator[list[str]]) -> _Take:
    filled = filter(None, reader)
    names = next(filled, [])

    def take(count: int) -> dict[str, pl.Series]:
        columns = list(zip_longest(names, *islice(filled, count)))
        if len(columns) > len(names):
            raise _Misread("it has lines with more cells than its first line")
        texts = {name: pl.Series(cells, dtype=pl.String) for name, *cells in reversed(columns)}
        return {
            name: text.set(text.is_in(_MISSING).fill_null(False), None)
            for name, text in texts.items()
        }

    return take


def _json_rows(records: Iterator[Any], names: list[str]) -> _Take:
    def text(name: str, value: Any) -> str | None:
        if isinstance(value, dict | list):
            raise _Misread(f"{quoted(name)} holds lists or objects", _AS_TEXT)
        return value if value is None or isinstance(value, str) else json.dumps(value)

    def take(count: int) -> dict[str, pl.Series]:
        rows = list(islice(records, count))
        if not all(isinstance(row, dict) for row in rows):
            raise _Misread("it is not one object on each line")
        return {
            name: pl.Series([text(name, row.get(name)) for row in rows], dtype=pl.String)
            for name in names
        }

    return take


def _compare(dataset: Dataset, take: _Take) -> None:
    format = dataset.source.dialect.format
    in_pieces = format == "csv" and dataset.rows * len(dataset.columns) > _CELLS_TYPED_AT_ONCE
    retyped: dict[str, str] = {}  # a cell of each text column that looks like a number
    plainly_text: set[str] = set()
    for _, cells in dataset.all_cells():
        plain = take(len(next(iter(cells.values()))))
        for name, ours in cells.items():
            if name not in plain:
                raise _Misread(f"its first line does not name the column {quoted(name)}")
            if len(plain[name]) != len(ours):
                raise _Misread("they would find fewer rows")
            kind = dataset.by_name[name].type
            if format == "parquet" and kind != "string" and plain[name].dtype == pl.String:
                _require_fit(dataset, name, plain[name].filter(ours.is_null()).drop_nulls())
            _compare_column(name, kind, ours, plain[name])
            if kind == "string" and format != "parquet":
                texts = plain[name].drop_nulls()
                typed = _as_numbers(texts).is_not_null() | _is_boolean(texts)
                if typed.any():
                    retyped.setdefault(name, texts.filter(typed)[0])
                if not typed.all() and not in_pieces:
                    plainly_text.add(name)
    if any(map(len, take(1).values())):
        raise _Misread("it has lines that are not rows of the table")
    for name, example in retyped.items():
        if name not in plainly_text:
            raise _Misread(
                f"{quoted(name)} is text, and {quoted(example)} would not be read as text"
            )


def _require_fit(dataset: Dataset, name: str, unread: pl.Series) -> None:
    """Cleaning keeps a cell that does not fit its column, so a cleaned copy would not help."""
    if len(unread):
        raise _Misread(
            f"{quoted(unread[0])} in {quoted(name)} is not of type {dataset.by_name[name].type}",
            "Correct such cells, or declare the column as text with: "
            + dataset.suggester.declare([name], type="string"),
        )


def _compare_column(name: str, kind: str, ours: pl.Series, plain: pl.Series) -> None:
    def refuse(wrong: pl.Series, what: str, remedy: str | None = None) -> None:
        if wrong.any():
            cell = plain.filter(wrong)[0]
            cell = ours.filter(wrong)[0] if cell is None else cell
            raise _Misread(f"{quoted(str(cell))} in {quoted(name)} {what}", remedy)

    if plain.dtype.is_nested() or plain.dtype in (pl.Binary, pl.Duration, pl.Time):
        raise _Misread(f"{quoted(name)} holds {plain.dtype.base_type()} values", _AS_TEXT)
    plain = plain.fill_nan(None) if plain.dtype.is_float() else plain
    plain = plain.cast(pl.String) if plain.dtype in (pl.Categorical, pl.Enum) else plain
    refuse(plain.is_null() & ours.is_not_null(), "would be read as a missing value")
    lost = plain.is_not_null() & ours.is_null()
    if kind == "string" and plain.dtype == pl.String:
        lost &= plain.str.strip_chars() != ""  # an empty text misleads nobody
    refuse(lost, "is a missing value, but would be read as a real value")
    if kind == "integer":
        too_long = ours.cast(pl.Float64).abs() >= _LARGEST_EXACT
        refuse(too_long, "would be rounded", _AS_TEXT)
    if plain.dtype != pl.String:
        if kind == "string":
            refuse(plain.is_not_null(), "is declared as text, but is not stored as text", _AS_TEXT)
    elif kind in ("integer", "number"):
        refuse(_as_numbers(plain).ne_missing(ours.cast(pl.Float64)), "is not a plain number")
    elif kind in ("date", "datetime"):
        refuse(~plain.str.contains(_ISO_DATE), "is not an ISO date")
    elif kind == "boolean":
        refuse(~_is_boolean(plain), "is not spelt true or false")
    elif ours.dtype == pl.String:
        differs = plain.str.strip_chars() != ours.str.strip_chars()
        refuse(differs, "is quoted or encoded in a way that they do not support")


def _as_numbers(texts: pl.Series) -> pl.Series:
    return texts.str.strip_chars().cast(pl.Float64, strict=False)


def _is_boolean(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().is_in(["true", "false"])
