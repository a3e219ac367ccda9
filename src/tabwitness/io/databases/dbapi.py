"""A caller's connection of any other DB-API driver, which has no standard list of its tables."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from tabwitness.errors import InputError
from tabwitness.io.databases import mysql, postgres
from tabwitness.io.databases.database import Database, Rows, TableInfo
from tabwitness.io.databases.queries import not_a_select, require_select
from tabwitness.io.databases.values import chunks_of

# The standard has no way to make a session read-only, so the query's words must show that it is.
_WRITES = r"\b(insert|update|delete|merge|into|drop|alter|create|truncate|exec)\b|;(?!\s*\Z)"


class OtherDatabase(Database):
    def _vetted(self, query: str) -> str:
        return require_select(query, "|".join([_WRITES, postgres.BARRED, mysql.BARRED]))

    def _list(self, connection: Any) -> list[TableInfo]:
        raise InputError("This connection cannot list its tables. Pass --table or --query.")

    def find(self, name: str | None) -> TableInfo:
        return TableInfo(name, tuple(name.split("."))) if name else super().find(name)

    @contextmanager
    def _rows(self, connection: Any, sql: str, table: TableInfo | None) -> Iterator[Rows]:
        with closing(connection.cursor()) as cursor:
            cursor.execute(sql)
            if cursor.description is None:
                raise not_a_select()
            yield Rows([column[0] for column in cursor.description], chunks_of(cursor))

    def _explain(self, error: Exception) -> str | None:
        """The standard names the base of a driver's errors."""
        is_drivers = any(base.__name__ == "Error" for base in type(error).__mro__)
        return self._refused(error) if is_drivers else None
