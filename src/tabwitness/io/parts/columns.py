"""Matching the parts' columns to the table's, and giving each column one stored type."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.limits import require_width
from tabwitness.io.parts.file import PartFile, look_at
from tabwitness.io.parts.refusals import PICK, require_related
from tabwitness.io.source import unique_names
from tabwitness.io.stored import STORED, as_stored, is_stored

_TEXT = (pl.String, pl.Categorical, pl.Enum)
_MOST_DIGITS = 38  # of a Polars decimal


@dataclass(frozen=True)
class Matching:
    names: tuple[str, ...]
    dtypes: tuple[pl.DataType, ...]
    unnamed: frozenset[int]
    places: list[list[int]]  # for each part, where each of its columns goes
    from_folders: list[dict[int, str | None]]  # for each part, its partition values


def with_headers_checked(table: Path, files: Sequence[PartFile]) -> list[PartFile]:
    """A few rows can mislead the reader, so an odd part is tried again the way of the others."""
    headed = [part for part in files if part.dialect.header]
    usual = _usual([part for part in headed if part.has_rows] or files)
    checked = [_retried(part, usual) for part in files]
    bare = [part for part in checked if not part.dialect.header]
    for file in checked:
        if file.dialect.header and usual.dialect.header:
            mine, theirs = _labels(usual), _labels(file)
            shared = len(set(_keys(mine)) & set(_keys(theirs)))
            if mine != theirs:
                require_related(table, (usual.name, mine), (file.name, theirs), shared)
        elif file.dialect.header or len(file.columns) != len(usual.columns):
            raise InputError(
                f"{table} holds {usual.name} and {file.name}, whose columns cannot be matched "
                f"without a header in each. {PICK}"
            )
    # One header among many files is real in the first, as when a file was cut into pieces.
    if bare and usual.dialect.header:
        layouts = {tuple(_keys(part.columns)) for part in checked if part.dialect.header}
        if len(layouts) > 1 or (checked[0] is bare[0] and 2 * len(bare) > len(checked)):
            raise InputError(
                f"{usual.name} seems to have a header and {bare[0].name} none, so their columns "
                "cannot be matched. Add a header to every file, or pass --header or --no-header."
            )
    return [
        part if part.dialect.header else replace(part, labels=usual.labels, unnamed=usual.unnamed)
        for part in checked
    ]


def _usual(files: Sequence[PartFile]) -> PartFile:
    columns = Counter(file.columns for file in files).most_common(1)[0][0]
    return next(file for file in files if file.columns == columns)


def _retried(file: PartFile, usual: PartFile) -> PartFile:
    alike = file.dialect.format == usual.dialect.format == "csv"
    if not alike or set(_keys(file.columns)) & set(_keys(_labels(usual))):
        return file
    told = file.options
    header = usual.dialect.header if told.header is None else told.header
    for separator in dict.fromkeys([file.dialect.separator, usual.dialect.separator]):
        try:
            options = replace(told, header=header, separator=told.separator or separator)
            again = look_at(file.name, file.path, options, file.opener, file.kept is not None)
        except InputError:
            continue
        if set(_keys(again.columns)) == set(_keys(usual.columns)):
            return again
    return file


def _labels(file: PartFile) -> list[str]:
    return [name for at, name in enumerate(file.columns) if at not in file.unnamed] or [
        *file.columns
    ]


def _key(name: str) -> str:
    return re.sub(r"(?<=\w)[\s_-]+(?=[^\W\d])", "", name.casefold())


def _keys(names: Sequence[str]) -> list[str]:
    return [_key(name) for name in names]


def match_columns(files: Sequence[PartFile]) -> Matching:
    """By name, whatever its case and spacing, unless some part has both spellings."""
    layouts = dict.fromkeys(part.labels for part in files)
    clashing = {key for names in layouts for key, n in Counter(_keys(names)).items() if n > 1}

    def key(name: str) -> tuple[str, bool]:
        return (name, True) if _key(name) in clashing else (_key(name), False)

    keys = {names: [key(name) for name in names] for names in layouts}
    spelt: dict[tuple[str, bool], str] = {}
    named, used = set(), set()
    for file in files:
        for at, (own, name) in enumerate(zip(keys[file.labels], file.labels, strict=True)):
            spelt.setdefault(own, name)
            named.update([own] * (at not in file.unnamed))
            used.update([own] * (not at or not file.is_padding(at)))
        require_width(len(spelt))
    for name in dict.fromkeys(name for part in files for name in part.partitions):
        spelt.setdefault(key(name), name)
        named.add(key(name))
        used.add(key(name))
    # Padding is dropped only at an edge, so it must stay last.
    place = {own: at for at, own in enumerate(sorted(spelt, key=lambda own: own not in used))}
    by_layout = {names: [place[own] for own in keys[names]] for names in layouts}
    places = [by_layout[part.labels] for part in files]
    from_folders = [
        {
            at: value
            for name, value in part.partitions.items()
            if (at := place[key(name)]) not in own
        }
        for part, own in zip(files, places, strict=True)
    ]
    stored: list[set[pl.DataType]] = [set() for _ in place]
    for file, taken, values in zip(files, places, from_folders, strict=True):
        for at, dtype in zip(taken, file.dtypes, strict=False):  # a part without rows has no types
            stored[at].add(dtype)
        for at in values:
            stored[at].add(pl.String())
    return Matching(
        unique_names([spelt[own] for own in place]),
        tuple(map(_common_type, stored)),
        frozenset(at for own, at in place.items() if own not in named),
        places,
        from_folders,
    )


def _common_type(dtypes: set[pl.DataType]) -> pl.DataType:
    """Where no one type holds every part's values, each cell keeps its own."""
    dtypes = dtypes - {pl.Null()}
    if len(dtypes) == 1:
        return next(iter(dtypes))
    too_wide = (pl.UInt64, pl.Int128, pl.UInt128)
    if dtypes and all(dtype.is_integer() and dtype not in too_wide for dtype in dtypes):
        return pl.Int64()
    if dtypes and all(dtype.is_float() for dtype in dtypes):
        return pl.Float64()
    if decimals := [dtype for dtype in dtypes if isinstance(dtype, pl.Decimal)]:
        scale = max(decimal.scale for decimal in decimals)
        digits = scale + max(
            (decimal.precision or _MOST_DIGITS) - decimal.scale for decimal in decimals
        )
        if len(decimals) == len(dtypes) and digits <= _MOST_DIGITS:
            return pl.Decimal(digits, scale)
    zoned = {bool(dtype.time_zone) if isinstance(dtype, pl.Datetime) else None for dtype in dtypes}
    if zoned in ({True}, {False}):
        return pl.Datetime("us", "UTC" if True in zoned else None)
    return pl.String() if all(dtype in _TEXT for dtype in dtypes) else STORED


def as_type(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    if column.dtype == dtype:
        return column
    if is_stored(dtype):
        return as_stored(column)
    if column.dtype.is_float():  # through text, so that a 32-bit 0.1 stays 0.1
        column = column.cast(pl.String)
    return column.cast(dtype)
