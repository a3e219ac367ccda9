"""Tables written by Spark's own writer, to any place that it has a file system for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField, StructType, TimestampNTZType

from tabwitness.errors import InputError
from tabwitness.io.arrow import ArrowSchema
from tabwitness.io.parquet_writing import as_arrow
from tabwitness.io.slots import slot
from tabwitness.phrasing import quoted, shortened
from tabwitness.scan.spark.spread import SparkSpread, plain_errors

_REMEDY = "Cast it, or write to a path that every machine has."


def holds_files(session: SparkSession, address: str) -> bool:
    with _at(address):
        try:
            return not _files(session, address).select("path").isEmpty()
        except PySparkException as error:
            if error.getCondition() != "PATH_NOT_FOUND":
                raise
            return False


def digests_at(session: SparkSession, address: str) -> dict[str, str]:
    """Each file's SHA-256, by its name."""
    files = _files(session, address)
    with _at(address):
        rows = files.selectExpr("substring_index(path, '/', -1)", "sha2(content, 256)").collect()
    return dict(sorted(rows))


def write_at(frames: SparkSpread[pl.DataFrame], address: str, types: ArrowSchema | None) -> None:
    """The files' names sort as the rows do."""
    session, first = frames.frame.sparkSession, frames.map(pl.DataFrame.clear).first()
    assert first is not None, "even a table with no rows has a frame"
    fields = enumerate(as_arrow(first, types).schema)
    schema = StructType([StructField(slot(at), _spark_type(session, own)) for at, own in fields])
    wanted = session.createDataFrame([], schema).toArrow().schema

    def batches(at: int, run: Iterator[pl.DataFrame]) -> Iterator[pa.RecordBatch]:
        for frame in run:
            columns = map(_cast, frame.columns, as_arrow(frame, types).columns, wanted.types)
            yield from pa.Table.from_arrays([*columns], schema=wanted).to_batches()

    ordered = frames.ordered()
    with _at(address):
        ordered.as_rows(batches, schema).toDF(*first.columns).write.parquet(address)


def _files(session: SparkSession, address: str) -> DataFrame:
    return session.read.format("binaryFile").load(address, recursiveFileLookup=True)


def _spark_type(session: SparkSession, field: pa.Field) -> Any:
    """Spark has no unsigned numbers, categories or column of only nulls."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if pa.types.is_timestamp(kind) and kind.tz is None:
        return TimestampNTZType()
    if pa.types.is_unsigned_integer(kind):
        kind = pa.decimal128(20) if kind == pa.uint64() else pa.int64()
    elif pa.types.is_null(kind):
        kind = pa.string()
    try:
        return session.createDataFrame(pa.table({"cells": pa.nulls(1, kind)})).schema[0].dataType
    except PySparkException:
        raise InputError(f"Spark has no type for {quoted(field.name)}. {_REMEDY}") from None


def _cast(name: str, cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    try:
        return cells.cast(kind)
    except pa.ArrowException:
        raise InputError(
            f"Spark's types would change values of {quoted(name)}, such as by dropping "
            f"nanoseconds. {_REMEDY}"
        ) from None


@contextmanager
def _at(address: str) -> Iterator[None]:
    try:
        with plain_errors():
            yield
    except InputError:
        raise
    except Exception as error:  # each file system has its own
        cause = getattr(error, "java_exception", error)
        said = shortened(str(cause).strip().partition("\n")[0].rstrip("."), 300)
        raise InputError(
            f"Spark cannot write to {address}: {said}. Pass another address."
        ) from error
