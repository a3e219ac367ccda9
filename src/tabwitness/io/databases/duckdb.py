"""DuckDB's files, connections and relations."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from tabwitness.io.databases.database import Database, Rows, TableInfo, catalog_of
from tabwitness.io.databases.queries import not_a_select
from tabwitness.io.databases.values import mixed_column
from tabwitness.io.extras import import_extra
from tabwitness.io.source import batch_rows

# No other file, no network and no extension, and no query can change that.
_SEALED = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "lock_configuration": True,
}
_TABLES = """
SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables
WHERE table_catalog IN (current_database(), 'temp')"""
_KEYS = """
SELECT schema_name, table_name, constraint_index, unnest(constraint_column_names), schema_name,
    referenced_table, unnest(referenced_column_names)
FROM duckdb_constraints()
WHERE database_name = current_database() AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')"""
# Arrow would get these as bytes, without their zone, or in a type that Polars lacks.
_AS_TEXT = re.compile(r"INTERVAL|BIT|BIGNUM|VARINT|UHUGEINT|UUID|TIME WITH TIME ZONE|UNION\(.*")
# DuckDB's infinite dates and times are the ends of their type's range.
_INFINITE = {32: 2**31 - 1, 64: 2**63 - 1}


def _driver() -> Any:
    return import_extra("duckdb", "duckdb", "Reading DuckDB")


class DuckDB(Database):
    @classmethod
    def at(cls, file: Path) -> "DuckDB":
        path = str(file.resolve())
        return cls(
            lambda: closing(_driver().connect(path, read_only=True, config=_SEALED)),
            file.name,
            file,
        )

    def _list(self, connection: Any) -> list[TableInfo]:
        tables, keys = (connection.execute(sql).fetchall() for sql in (_TABLES, _KEYS))
        return catalog_of(tables, keys, "main")

    @contextmanager
    def _rows(self, connection: Any, sql: str, table: TableInfo | None) -> Iterator[Rows]:
        kinds = [statement.type for statement in connection.extract_statements(sql)]
        if kinds != [_driver().StatementType.SELECT]:
            raise not_a_select()
        yield _rows_of(connection.sql(sql))

    def _explain(self, error: Exception) -> str | None:
        if isinstance(error, _driver().PermissionException):
            return f"The query reaches outside {self.name}, so it was not run. Use its tables."
        # An error in the middle of the rows comes through Arrow.
        known = isinstance(error, _driver().Error | OSError | pa.ArrowInvalid)
        return self._refused(error) if known else None


class Relation(DuckDB):
    """What it connects to is the relation itself."""

    def _list(self, connection: Any) -> list[TableInfo]:
        return [TableInfo("table", ("table",))]

    @contextmanager
    def _rows(self, connection: Any, sql: str, table: TableInfo | None) -> Iterator[Rows]:
        yield _rows_of(connection)


def _rows_of(relation: Any) -> Rows:
    labels = relation.columns
    columns = (
        f"#{place}::VARCHAR" if _AS_TEXT.fullmatch(str(kind)) else f"#{place}"
        for place, kind in enumerate(relation.types, 1)
    )
    reader = relation.project(", ".join(columns)).to_arrow_reader(batch_rows(len(labels)))
    types = enumerate(reader.schema.types)
    declared = {at: kind for at, kind in types if pa.types.is_decimal(kind)}
    return Rows(labels, (list(map(_finite, batch.columns)) for batch in reader), declared)


def _finite(column: pa.Array) -> pa.Array:
    """Times with a zone are given in UTC, and infinite ones as the words that DuckDB has."""
    kind = column.type
    if pa.types.is_timestamp(kind) and kind.tz:
        column = column.cast(pa.timestamp(kind.unit, "UTC"))
    if not (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
        return column
    counts = pl.Series(column.view(pa.int32() if kind.bit_width == 32 else pa.int64()))
    infinite = counts.abs() == _INFINITE[kind.bit_width]
    if not infinite.any():
        return column
    finite = iter(column.filter((~infinite).fill_null(True).to_arrow()).to_pylist())
    return mixed_column(
        [
            ("infinity" if count > 0 else "-infinity") if is_infinite else next(finite)
            for count, is_infinite in zip(counts, infinite, strict=True)
        ]
    )
