"""The format that a split's sets are written in."""

import polars as pl

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.stored import Kind, is_stored
from tabwitness.io.writing import EXTENSIONS
from tabwitness.phrasing import listing

# A column of one of these comes back from a CSV file as it went in.
_PLAIN_KINDS = {Kind.NUMBER, Kind.BOOLEAN, Kind.DATE, Kind.DATETIME, Kind.TIME}
_PLAIN_TYPES = (pl.Int64, pl.Float64, pl.Boolean, pl.Date, pl.Time, pl.Null, pl.Datetime("us"))


def require_ending(ending: str | None, source: TableSource) -> str | None:
    if ending is None:
        return None
    ending = ending.lower().removeprefix(".")
    if f".{ending}" not in EXTENSIONS:
        known = listing((extension[1:] for extension in EXTENSIONS), 10)
        raise InputError(f"--ending must be one of {known}.")
    if source.spark and ending != "parquet":
        raise InputError("On Spark the sets are written as Parquet, so leave out --ending.")
    return ending


def lossless_ending(dataset: Dataset) -> str:
    """CSV, unless the table is Parquet or text would lose the type of one of its cells."""
    source = dataset.source
    if source.dialect.format in ("csv", "parquet"):
        return source.dialect.format
    dtypes = next(iter(dataset.batches)).frame.dtypes
    if all(_survives_as_text(column, dtypes[column.screened.index]) for column in dataset.columns):
        return "csv"
    if source.dialect.is_typed:
        return "parquet"
    return "xlsx" if source.dialect.has_header_line else "jsonl"


def _survives_as_text(column: DatasetColumn, dtype: pl.DataType) -> bool:
    tally = column.screened.survey.tally
    if dtype == pl.String or (is_stored(dtype) and tally.kinds == {Kind.TEXT}):
        looks_typed = tally.numbers.count or tally.booleans or column.type != "string"
        return not (looks_typed or tally.blanks)
    if is_stored(dtype):
        return len(tally.kinds) <= 1 and tally.kinds <= _PLAIN_KINDS
    return dtype in _PLAIN_TYPES
