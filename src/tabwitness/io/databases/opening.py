"""Which database a path, a URL or a connection stands for. No driver loads until one is met."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from tabwitness.errors import InputError
from tabwitness.io.databases.database import Connect, Database
from tabwitness.io.databases.table import DatabaseTable
from tabwitness.io.databases.urls import Login
from tabwitness.passports.addresses import is_address, split_password

# SQLAlchemy's URLs name a driver after a plus.
_URL = re.compile(
    r"(?:jdbc:)?(postgres(?:ql)?|mysql|mariadb|sqlite|duckdb)(?:\+\w+)?://(.*)", re.I | re.DOTALL
)
# A URL that went through Path, or a list of settings. "No such file" would show its password.
_MISSPELT = re.compile(r"^[\w+]{2,}:/.*(@|pass\w*=)|[\s;](password|pwd)\s*=|^password=", re.I)
_SQLITE, _DUCKDB = re.compile(rb"SQLite format 3\0"), re.compile(rb".{8}DUCK", re.DOTALL)


def database_table(
    place: Any, table: str | None = None, query: str | None = None
) -> DatabaseTable | None:
    """None if it is no database. A name after a # in its path or URL outranks the other two."""
    place, named = split_table(place)
    if (database := database_of(place)) is None:
        return None
    return DatabaseTable(database, *((named, None) if named else (table, query)))


def split_table(place: Any) -> tuple[Any, str | None]:
    """`shop.db#orders` as the database and the table."""
    if not isinstance(place, str | os.PathLike) or "#" not in (text := os.fspath(place)):
        return place, None
    if is_address(text):
        # A # may also be part of a password.
        ending = re.search(r"(?:^[^?]*|[?&](?!pass)\w+=[^&]*)#([^@&]+)$", split_password(text)[0])
        return (text.removesuffix(f"#{ending[1]}"), ending[1]) if ending else (text, None)
    if not os.path.lexists(text):
        for mark in re.finditer("#", text):
            if _file_database(Path(text[: mark.start()]).expanduser()):
                return text[: mark.start()], text[mark.end() :]
    return place, None


def database_of(place: Any) -> Database | None:
    """None for anything but a whole database. Nothing is contacted yet."""
    if not isinstance(place, str | os.PathLike):
        return _connected(place)
    if split_table(place)[1]:
        return None
    if not (url := _URL.fullmatch(os.fspath(place))):
        if is_address(place):
            return None
        if _MISSPELT.search(os.fspath(place)) and not os.path.lexists(place):
            raise InputError(
                "That looks like a database's address. Pass it as a string, in the form "
                "postgresql://USER@HOST:PORT/DATABASE."
            )
        return _file_database(Path(place).expanduser())
    scheme = url[1].lower()
    if scheme in ("sqlite", "duckdb"):
        file = Path(url[2].removeprefix("/")).expanduser()
        if database := _file_database(file):
            return database
        raise InputError(f"{file} is not a database file. Check the path.")
    login = Login.of(f"{scheme}://{url[2]}")
    if scheme.startswith("postgres"):
        from tabwitness.io.databases.postgres import PostgreSQL

        return PostgreSQL.at(login)
    from tabwitness.io.databases.mysql import MySQL

    return MySQL.at(login)


def _file_database(path: Path) -> Database | None:
    start = b""
    with suppress(OSError, ValueError):  # the reader of files says what is wrong with it
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(16)
    if _SQLITE.match(start):
        from tabwitness.io.databases.sqlite import SQLite

        return SQLite.at(path)
    if _DUCKDB.match(start) and b"\0" in start:
        from tabwitness.io.databases.duckdb import DuckDB

        return DuckDB.at(path)
    return None


def _connected(place: Any) -> Database | None:
    """It is left open. Its class is asked, since a frame's columns are attributes too."""
    kind, name = type(place), "The database"
    if kind.__name__ == "DuckDBPyRelation":
        from tabwitness.io.databases.duckdb import Relation

        return Relation(lambda: nullcontext(place), "The relation")
    if hasattr(kind, "raw_connection") or hasattr(kind, "exec_driver_sql"):  # SQLAlchemy's
        return _of_driver(place.dialect.loaded_dbapi.__name__, lambda: _underlying(place), name)
    if hasattr(kind, "cursor"):
        modules = " ".join(base.__module__ for base in kind.__mro__)
        return _of_driver(modules, lambda: nullcontext(place), name)
    return None


@contextmanager
def _underlying(place: Any) -> Iterator[Any]:
    """The driver's connection within SQLAlchemy's engine or connection."""
    with place.connect() if hasattr(place, "raw_connection") else nullcontext(place) as connection:
        yield connection.connection.driver_connection


def _of_driver(modules: str, connect: Connect, name: str) -> Database:
    from tabwitness.io.databases import dbapi, duckdb, mysql, postgres, sqlite

    drivers = {module.partition(".")[0].lstrip("_") for module in modules.split()}
    kinds: dict[str, type[Database]] = {
        "sqlite3": sqlite.SQLite,
        "duckdb": duckdb.DuckDB,
        "psycopg": postgres.PostgreSQL,
        "pymysql": mysql.MySQL,
    }
    for driver in drivers & kinds.keys():
        return kinds[driver](connect, name)
    database = dbapi.OtherDatabase(connect, name)
    if re.search("mysql|mariadb", modules, re.IGNORECASE):
        database.quote_mark = mysql.MySQL.quote_mark
    return database
