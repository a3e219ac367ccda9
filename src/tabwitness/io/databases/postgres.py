"""PostgreSQL, through psycopg. Rows come by COPY, as text that Arrow parses."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tabwitness.io.databases.database import (
    CONNECT_SECONDS,
    Database,
    Rows,
    TableInfo,
    catalog_of,
    fetched,
    first_line,
)
from tabwitness.io.databases.queries import not_a_select, require_select
from tabwitness.io.databases.urls import Login
from tabwitness.io.databases.values import mixed_column
from tabwitness.io.extras import import_extra

_TABLES = r"""
SELECT nspname, relname, relkind IN ('v', 'm') OR relispartition
FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND nspname <> 'information_schema'
    AND (nspname NOT LIKE 'pg\_%' OR n.oid = pg_my_temp_schema())"""
_KEYS = """
SELECT n.nspname, t.relname, k.conname, a.attname, pn.nspname, p.relname, pa.attname
FROM pg_constraint k
CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY AS u(own, parent, place)
JOIN pg_class t ON t.oid = k.conrelid JOIN pg_namespace n ON n.oid = t.relnamespace
JOIN pg_attribute a ON (a.attrelid, a.attnum) = (t.oid, u.own)
LEFT JOIN pg_class p ON p.oid = k.confrelid LEFT JOIN pg_namespace pn ON pn.oid = p.relnamespace
LEFT JOIN pg_attribute pa ON (pa.attrelid, pa.attnum) = (p.oid, u.parent)
WHERE k.contype = 'p' OR (k.contype = 'f' AND k.conparentid = 0) ORDER BY 1, 2, 3, u.place"""
# One spelling of each value whatever the server's settings, and the same order of rows each time.
_SETTINGS = """
SET TRANSACTION READ ONLY; SET LOCAL client_encoding = 'UTF8'; SET LOCAL DateStyle = 'ISO';
SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3;
SET LOCAL bytea_output = 'hex'; SET LOCAL synchronize_seqscans = off;
SET LOCAL max_parallel_workers_per_gather = 0"""
# What a read-only transaction still allows a privileged user: the server's files, its other
# sessions and its replication, and functions that run text as SQL. U&" could spell any of them.
BARRED = (
    r"\b(pg_(read|ls|file|logdir|stat_file|stat_reset|stat_statements_reset|terminate|cancel|reload"
    r"|rotate|promote|switch|backup|start_backup|stop_backup|create|drop|copy|logical|wal_replay"
    r"|replication|hba|ident|show_all_file|import|log)\w*|lo_(im|ex)port|dblink\w*|set_config"
    r'|query_to_xml\w*|ts_stat|ts_rewrite|crosstab\d?|connectby|xpath_table)\b|\bU&"'
)
# An error in connecting has no SQLSTATE, and starts with one of these.
_UNREACHABLE = ("connection failed", "connection is bad", "connection timeout", "failed to resolve")
# Enough that Arrow's work outweighs each call, and little beside a batch.
_CHUNK_BYTES = 2_000_000
_DECIMAL_DIGITS = 38
_NUMERIC, _BOOLEAN, _BYTES, _TIME = 1700, 16, 17, 1083
# By the type's OID, Arrow's type and Python's parser. Any other type stays the text that it is.
_TYPES: dict[int, tuple[pa.DataType, Callable[[str], Any]]] = {
    20: (pa.int64(), int),
    21: (pa.int16(), int),
    23: (pa.int32(), int),
    700: (pa.float32(), float),
    701: (pa.float64(), float),
    1082: (pa.date32(), date.fromisoformat),
    1114: (pa.timestamp("us"), datetime.fromisoformat),
    1184: (pa.timestamp("us", "UTC"), datetime.fromisoformat),
    _TIME: (pa.time64("us"), lambda text: text if text[:2] == "24" else time.fromisoformat(text)),
    _NUMERIC: (pa.null(), lambda text: Decimal(text) if text[-1].isdigit() else text),
}


def _driver() -> Any:
    return import_extra("psycopg", "postgres", "Reading PostgreSQL")


class PostgreSQL(Database):
    @classmethod
    def at(cls, login: Login) -> "PostgreSQL":
        """libpq takes what the URL leaves out from PGPASSWORD, ~/.pgpass and the like."""
        usual = {"connect_timeout": CONNECT_SECONDS, "client_encoding": "UTF8"}

        def connect() -> Any:
            return closing(_driver().connect(**usual | login.keywords("dbname")))

        return cls(connect, login.address, address=login.address)

    def _vetted(self, query: str) -> str:
        return require_select(query, BARRED)

    def _list(self, connection: Any) -> list[TableInfo]:
        with connection.transaction(force_rollback=True):
            [(schema,)] = fetched(connection, "SELECT current_schema()")
            return catalog_of(fetched(connection, _TABLES), fetched(connection, _KEYS), schema)

    @contextmanager
    def _rows(self, connection: Any, sql: str, table: TableInfo | None) -> Iterator[Rows]:
        with connection.transaction(force_rollback=True):
            connection.execute(_SETTINGS, prepare=False)
            # A cursor takes one whole SELECT and nothing else, so it cannot break out of COPY.
            with connection.cursor("tabwitness") as described:
                columns = described.execute(sql).description or []
            declared = {
                at: pa.decimal128(column.precision, column.scale)
                for at, column in enumerate(columns)
                if column.type_code == _NUMERIC
                and column.precision
                and 0 <= column.scale <= column.precision <= _DECIMAL_DIGITS
            }
            statement = f"COPY ({sql}\n) TO STDOUT (FORMAT csv)"
            with connection.cursor() as cursor, cursor.copy(statement) as lines:
                chunks = _chunks(lines, [column.type_code for column in columns])
                yield Rows([column.name for column in columns], chunks, declared)

    def _explain(self, error: Exception) -> str | None:
        driver = _driver()
        if not isinstance(error, driver.Error):
            return None
        state, cause = error.sqlstate or "", first_line(error)
        if state == "25006" or "multiple commands" in cause or "data-modifying" in cause:
            return str(not_a_select())
        if "password authentication" in cause or "no password supplied" in cause:
            return self._denied("PGPASSWORD")
        if cause.startswith(_UNREACHABLE):
            return self._unreachable(cause.rpartition("failed: ")[2].removeprefix("FATAL:"))
        if isinstance(error, driver.OperationalError) and state[:3] in ("", "080", "57P"):
            return self._dropped()
        return self._refused(cause)


def _chunks(lines: Any, types: Sequence[int]) -> Iterator[list[pa.Array]]:
    """The server sends whole rows."""
    names = list(map(str, range(len(types))))
    header = ",".join(names).encode() + b"\n"
    parsing = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
    converting = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )

    def parsed(text: bytearray) -> list[pa.Array]:
        reading = csv.ReadOptions(block_size=len(text) + 1)
        table = csv.read_csv(pa.py_buffer(text), reading, parsing, converting)
        return list(map(_typed, (column.combine_chunks() for column in table.columns), types))

    text = bytearray(header)
    for line in lines:
        text += line
        if len(text) >= _CHUNK_BYTES:
            yield parsed(text)
            text = bytearray(header)
    if len(text) > len(header):
        yield parsed(text)


def _typed(text: pa.Array, oid: int) -> pa.Array:
    if oid == _BOOLEAN:
        return pc.equal(text, "t")
    if oid == _BYTES:
        return pl.Series(text).str.slice(2).str.decode("hex").to_arrow().cast(pa.binary())
    if oid not in _TYPES:
        return text
    kind, parse = _TYPES[oid]
    # Such as infinity, NaN in a decimal, 24:00:00 or a year BC, which stay as they are spelt.
    with suppress(ValueError, pl.exceptions.PolarsError):
        if oid == _TIME:
            return pl.Series(text).str.to_time("%H:%M:%S%.f").to_arrow().cast(kind)
        return text.cast(_decimal_for(text) if oid == _NUMERIC else kind)

    def value(cell: str | None) -> Any:
        with suppress(ValueError):
            return cell and parse(cell)
        return cell

    return mixed_column(list(map(value, text.to_pylist())))


def _decimal_for(text: pa.Array) -> pa.DataType:
    """The narrowest that holds them all."""
    sides = pl.Series(text).str.strip_chars_start("-0").str.split_exact(".", 1).struct.unnest()
    whole, scale = (side.str.len_bytes().fill_null(0).to_numpy().max().item() for side in sides)
    return pa.decimal128(max(whole + scale, 1), scale)
