"""MySQL and MariaDB, through PyMySQL."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pyarrow as pa

from tabwitness.errors import InputError
from tabwitness.io.databases.database import (
    CONNECT_SECONDS,
    Database,
    Rows,
    TableInfo,
    catalog_of,
    fetched,
)
from tabwitness.io.databases.queries import not_a_select, require_select
from tabwitness.io.databases.urls import Login
from tabwitness.io.databases.values import chunks_of
from tabwitness.io.extras import import_extra
from tabwitness.phrasing import listing, quoted

_WITHIN = """table_schema = coalesce(database(), table_schema)
AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"""
_TABLES = f"""
SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables
WHERE {_WITHIN}"""
_KEYS = f"""
SELECT table_schema, table_name, constraint_name, column_name, referenced_table_schema,
    referenced_table_name, referenced_column_name
FROM information_schema.key_column_usage
WHERE {_WITHIN} AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)
ORDER BY 1, 2, 3, ordinal_position"""
# A read-only transaction still allows the server's files. A number may touch the word before it.
BARRED = r"load_file|outfile|dumpfile"
_SETTINGS = ("user", "password", "host", "port", "database", "unix_socket")
_TLS_SETTINGS = ("ssl_ca", "ssl_cert", "ssl_key")
_TINY, _TIME, _BIT = 1, 11, 16  # types of columns
_IN_TRANSACTION = 1  # a bit of the server's status
_DENIED, _READ_ONLY = (1045, 1698), 1792  # numbers of errors
_UNREACHABLE, _DROPPED = (1044, 1049, 2002, 2003), (1053, 1927, 2006, 2013)


def _driver() -> Any:
    return import_extra("pymysql", "mysql", "Reading MySQL or MariaDB")


class MySQL(Database):
    quote_mark = "`"

    @classmethod
    def at(cls, login: Login) -> "MySQL":
        def connect() -> Any:
            given = {"password": os.environ.get("MYSQL_PWD", "")} | login.keywords("database")
            given.pop("charset", None)  # the default holds every character
            if unknown := given.keys() - {*_SETTINGS, *_TLS_SETTINGS}:
                raise InputError(
                    f"A MySQL URL has no setting {listing(map(quoted, sorted(unknown)))}. It takes "
                    f"{listing(('unix_socket', *_TLS_SETTINGS))}."
                )
            given |= {"port": int(given.get("port", 0)), "password": given["password"].encode()}
            verified = "ssl_ca" in given or None
            driver = _driver()
            conversions = driver.converters.conversions | {_BIT: int.from_bytes}
            return closing(
                driver.connect(
                    **given,
                    connect_timeout=CONNECT_SECONDS,
                    conv=conversions,
                    ssl_verify_cert=verified,
                    ssl_verify_identity=verified,
                )
            )

        return cls(connect, login.address, address=login.address)

    def _vetted(self, query: str) -> str:
        return require_select(query, BARRED)

    def _list(self, connection: Any) -> list[TableInfo]:
        [(schema,)] = fetched(connection, "SELECT database()")
        return catalog_of(fetched(connection, _TABLES), fetched(connection, _KEYS), schema)

    @contextmanager
    def _rows(self, connection: Any, sql: str, table: TableInfo | None) -> Iterator[Rows]:
        """PyMySQL leaves a zero date as its text, so such a cell keeps its value."""
        # A caller's open transaction cannot be made read-only, and a new one would commit it.
        is_open = connection.server_status & _IN_TRANSACTION
        fetched(connection, "SAVEPOINT tabwitness" if is_open else "START TRANSACTION READ ONLY")
        cursor = connection.cursor(_driver().cursors.SSCursor)
        try:
            cursor.execute(sql)
            if cursor.description is None:
                raise not_a_select()
            # BOOLEAN is another name for TINYINT(1), and TIME is a time of day or a duration.
            declared = {
                at: pa.time64("us") if kind == _TIME else pa.bool_()
                for at, (_, kind, _, width, *_) in enumerate(cursor.description)
                if kind == _TIME or (kind in (_TINY, _BIT) and width == 1)
            }
            yield Rows([column[0] for column in cursor.description], chunks_of(cursor), declared)
        finally:
            if connection.open and self.address is None:  # our own is about to be closed
                cursor.close()
                fetched(connection, "ROLLBACK TO tabwitness" if is_open else "ROLLBACK")
            elif result := getattr(cursor, "_result", None):
                # PyMySQL has no public way to give up on the rest of the rows. It would try to read
                # them from the closed socket when it is collected, and print a traceback.
                result.unbuffered_active = False

    def _explain(self, error: Exception) -> str | None:
        if not isinstance(error, _driver().MySQLError):
            return None
        number, cause = error.args[0], error.args[-1]
        if number in _DENIED:
            return self._denied("MYSQL_PWD")
        if number == _READ_ONLY:
            return str(not_a_select())
        if number in _UNREACHABLE:
            return self._unreachable(cause)
        return self._dropped() if number in _DROPPED else self._refused(cause)
