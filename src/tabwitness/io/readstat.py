"""Stata, SPSS and SAS files, with the labels and missing-value codes that they declare."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
import pyreadstat

from tabwitness.errors import InputError
from tabwitness.io.limits import require_width
from tabwitness.io.slots import slot
from tabwitness.io.source import Codebook, Dialect, RawBatch, Source, unique_names
from tabwitness.io.stored import Kind, stored_column

_READERS: dict[str, tuple[str, Any]] = {
    "dta": ("Stata", pyreadstat.read_dta),
    "sav": ("SPSS", pyreadstat.read_sav),
    "por": ("SPSS portable", pyreadstat.read_por),
    "sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    "xpt": ("SAS transport", pyreadstat.read_xport),
}
# Cells arrive as Python objects, at least this many at a time.
_PIECE_CELLS = 2_000_000
# A compressed file is read from its start for each piece, so their number is bounded.
_MOST_PIECES = 8
# From here on, a float cannot tell one whole number from the next.
_WHOLE_BELOW = 2**53
# A missing range with more values in use holds measurements, which are no list of codes.
_MOST_CODES = 100
# A transport file does not say how many rows it has, but it is made of records of this size.
_CARD_BYTES = 80
_IN_RANGE = "in a range that the file declares missing, and are now missing"


def open_readstat(path: Path, format: str, encoding: str | None) -> Source:
    program, reader = _READERS[format]
    options: dict[str, Any] = {"output_format": "dict"}
    if format != "por":
        options["encoding"] = encoding
    if format not in ("por", "xpt"):
        options["user_missing"] = True

    def read(**which: Any) -> Any:
        try:
            with path.open("rb") as file:
                return reader(file, **options, **which)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
            advice = "Copy or download it again."
            if isinstance(error, UnicodeError) or "encoding" in str(error):
                advice = "Pass the encoding of its text, as in --encoding cp1252."
            raise InputError(
                f"{path.name} cannot be read as a {program} file ({error}). {advice}"
            ) from None
        except OverflowError:
            raise InputError(
                f"{path.name} has a date outside the years 1 to 9999. Fix it in {program}, or give "
                "its column a number format."
            ) from None

    if format == "xpt" and path.stat().st_size % _CARD_BYTES:
        raise InputError(
            f"{path.name} is a damaged or incomplete {program} file. Copy or download it again."
        )
    about = read(metadataonly=True)[1]
    labels = tuple(about.column_names)
    require_width(len(labels))
    pieces = list(_pieces(read, labels, about.number_rows))
    columns, codebooks, altered = [], {}, {}
    for at, label in enumerate(labels):
        cells = _narrowed(_joined([piece[at][0] for piece in pieces]), about, label)
        letters = pl.concat([piece[at][1] for piece in pieces])
        named = {
            _code(value, cells): text
            for value, text in about.variable_value_labels.get(label, {}).items()
        }
        coded = _is_declared_missing(cells, about.missing_ranges.get(label, ()))
        codes = [_code(value, cells) for value in cells.filter(coded).unique().sort()]
        if len(codes) > _MOST_CODES:
            cells, codes, altered[at, _IN_RANGE] = cells.set(coded, None), [], coded
        ends = about.missing_ranges.get(label, ())
        codes += [_code(end["lo"], cells) for end in ends if end["lo"] == end["hi"]]
        codes += letters.drop_nulls().unique().sort().to_list()
        if named or codes:
            codebooks[at] = Codebook(tuple(dict.fromkeys(filter(None, codes))), named)
        columns.append(_with_letters(cells, letters).alias(slot(at)))
    meanings = {
        at: meaning
        for at, meaning in enumerate(about.column_labels)
        if meaning and meaning != labels[at]
    }
    whole = RawBatch(0, pl.DataFrame(columns), altered=altered)
    return Source(
        unique_names(labels), Dialect(format), whole.pieces, meanings=meanings, labels=labels,
        codebooks=codebooks,
    )  # fmt: skip


def _pieces(
    read: Any, labels: tuple[str, ...], rows: int | None
) -> Iterator[list[tuple[pl.Series, pl.Series]]]:
    """Not every format says how many rows it has."""
    offset, fewest = 0, _PIECE_CELLS // max(len(labels), 1)
    while True:
        size = max(fewest, (rows or 0) // _MOST_PIECES + 1 if rows else offset)
        cells, about = read(row_offset=offset, row_limit=size)
        piece = [_split(list(cells.pop(label)), about, label) for label in labels]
        yield piece
        count = len(piece[0][0]) if piece else 0
        offset += count
        if count < size or offset == rows:
            return


def _split(cells: list[Any], about: Any, label: str) -> tuple[pl.Series, pl.Series]:
    """A column's values, and its extended missing values: .a to .z, which arrive as letters."""
    letters = pl.Series(dtype=pl.String).clear(len(cells))
    if about.readstat_variable_types[label] == "string":
        return pl.Series(cells, dtype=pl.String).replace("", None), letters
    if about.missing_user_values.get(label):
        letters = "." + pl.Series(
            [c if isinstance(c, str) else None for c in cells], dtype=pl.String
        )
        cells = [None if isinstance(cell, str) else cell for cell in cells]
    return pl.Series(cells), letters


def _narrowed(cells: pl.Series, about: Any, label: str) -> pl.Series:
    """SPSS and SAS have no type for whole numbers, and Stata's default is a 32-bit float."""
    if not cells.dtype.is_float():
        return cells
    cells = cells.fill_nan(None)
    if ((cells == cells.round()) & (cells.abs() < _WHOLE_BELOW)).all():
        return cells.cast(pl.Int64)
    return cells.cast(pl.Float32) if about.readstat_variable_types[label] == "float" else cells


def _code(value: Any, cells: pl.Series) -> str:
    if isinstance(value, str):
        return value if cells.dtype == pl.String else f".{value}"
    return str(value).removesuffix(".0")


def _is_declared_missing(cells: pl.Series, ranges: Any) -> pl.Series:
    """SPSS declares up to three values, or a range and a value. A value is a range of one."""
    coded = pl.repeat(False, len(cells), eager=True)
    if cells.dtype.is_numeric():
        for ends in ranges:
            coded |= cells.cast(pl.Float64).is_between(ends["lo"], ends["hi"]).fill_null(False)
    return coded


def _with_letters(cells: pl.Series, letters: pl.Series) -> pl.Series:
    if letters.null_count() == len(letters):
        return cells
    kinds = {pl.Date: Kind.DATE, pl.Datetime: Kind.DATETIME, pl.Time: Kind.TIME}
    kind = kinds.get(cells.dtype.base_type(), Kind.NUMBER)
    text = letters.fill_null(cells.cast(pl.String))
    return stored_column(text, cells.is_not_null().cast(pl.UInt8) * kind.value)


def _joined(pieces: list[pl.Series]) -> pl.Series:
    """A piece of nothing but missing values has no type of its own."""
    return pl.concat([piece.to_frame() for piece in pieces], how="vertical_relaxed").to_series()
