"""SQLite, where a column's declared type is only a wish and each cell has its own."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from tabwitness.io.databases.database import Database, ForeignKey, Rows, TableInfo, fetched
from tabwitness.io.databases.queries import not_a_select
from tabwitness.io.databases.values import chunks_of

_TABLES = r"""
SELECT name, type = 'view' FROM (SELECT * FROM sqlite_master UNION SELECT * FROM sqlite_temp_master)
WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"""
_KEY = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"
_FOREIGN_KEYS = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq'
_TYPES = "SELECT name, upper(type) FROM pragma_table_info(?)"
# SQLite has no such types, and holds these as 0 and 1 or as text.
_MEANT = {"BOOL": pa.bool_(), "BOOLEAN": pa.bool_()}


class SQLite(Database):
    @classmethod
    def at(cls, file: Path) -> "SQLite":
        uri = f"{file.resolve().as_uri()}?mode=ro"
        return cls(lambda: closing(sqlite3.connect(uri, uri=True)), file.name, file)

    def _list(self, connection: Any) -> list[TableInfo]:
        listed = dict(fetched(connection, _TABLES))
        spelt = {name.lower(): name for name in listed}
        tables = []
        for name, is_view in listed.items():
            links: dict[tuple[int, str], list[tuple[str, str | None]]] = {}
            for number, parent, *pair in _asked(connection, _FOREIGN_KEYS, name):
                links.setdefault((number, spelt.get(parent.lower(), parent)), []).append((*pair,))
            keys = []
            for (_, parent), pairs in links.items():
                columns, named = zip(*pairs, strict=True)
                parent_columns = named if all(named) else _key(connection, parent)
                keys.append(ForeignKey(columns, parent, parent_columns))
            key = () if is_view else _key(connection, name)
            tables.append(TableInfo(name, (name,), bool(is_view), key, tuple(keys)))
        return tables

    @contextmanager
    def _rows(self, connection: Any, sql: str, table: TableInfo | None) -> Iterator[Rows]:
        types = dict(_asked(connection, _TYPES, table.name)) if table else {}
        [(was_read_only,)] = fetched(connection, "PRAGMA query_only")
        connection.execute("PRAGMA query_only = 1")
        try:
            with closing(connection.cursor()) as cursor:
                cursor.row_factory = None
                if cursor.execute(sql).description is None:
                    raise not_a_select()
                labels = [column[0] for column in cursor.description]
                meant = (_MEANT.get(types.get(label, "")) for label in labels)
                declared = {at: kind for at, kind in enumerate(meant) if kind is not None}
                yield Rows(labels, chunks_of(cursor), declared)
        finally:
            connection.execute(f"PRAGMA query_only = {was_read_only:d}")

    def _explain(self, error: Exception) -> str | None:
        if not isinstance(error, sqlite3.Error):
            return None
        if "attempt to write" in str(error) or "one statement" in str(error):
            return str(not_a_select())
        # The driver would go on to show the cell.
        return self._refused(str(error).partition(" with text ")[0])


def _asked(connection: Any, sql: str, table: str) -> list[Any]:
    """No rows for a virtual table whose module is missing, so that the others can be read."""
    with closing(connection.cursor()) as cursor:
        cursor.row_factory = None
        try:
            return list(cursor.execute(sql, [table]))
        except sqlite3.OperationalError as error:
            if "no such module" not in str(error):
                raise
            return []


def _key(connection: Any, table: str) -> tuple[str, ...]:
    return tuple(name for (name,) in _asked(connection, _KEY, table))
