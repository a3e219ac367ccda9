"""What every kind of database can do: list its tables, and stream the rows of a query."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tabwitness.errors import InputError
from tabwitness.io.databases.queries import require_select
from tabwitness.phrasing import counted, listing, printable, quoted, shortened, suggestion

if TYPE_CHECKING:
    import pyarrow as pa

Connect = Callable[[], AbstractContextManager[Any]]
# Long enough for a server that is waking up, and short enough not to look like a hang.
CONNECT_SECONDS = 15


class ForeignKey(NamedTuple):
    columns: tuple[str, ...]
    parent: str  # the `name` of its table
    parent_columns: tuple[str, ...]


class TableInfo(NamedTuple):
    name: str  # with its schema, unless that is the default one
    parts: tuple[str, ...]  # its schema and its own name
    is_view: bool = False  # or a partition: its rows are those of other tables
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()


@dataclass(frozen=True)
class Rows:
    """A column's type may differ from chunk to chunk."""

    labels: Sequence[str]
    chunks: Iterable[Sequence["pa.Array"]]
    # By position, the type that the schema means. It is used only if it holds every value.
    declared: Mapping[int, "pa.DataType"] = field(default_factory=dict)


class Database(ABC):
    """A password is known only to `connect`."""

    quote_mark = '"'

    def __init__(
        self, connect: Connect, name: str, file: Path | None = None, address: str | None = None
    ) -> None:
        self._connect, self.name, self.file, self.address = connect, name, file, address
        self._tables: list[TableInfo] | None = None

    @abstractmethod
    def _list(self, connection: Any) -> list[TableInfo]: ...

    @abstractmethod
    def _rows(
        self, connection: Any, sql: str, table: TableInfo | None
    ) -> AbstractContextManager[Rows]: ...

    @abstractmethod
    def _explain(self, error: Exception) -> str | None:
        """A sentence for one of the driver's errors, and None for any other."""

    def _vetted(self, query: str) -> str:
        return require_select(query)

    def tables(self) -> list[TableInfo]:
        """With the keys that the schema declares."""
        if self._tables is None:
            with self._session() as connection:
                self._tables = sorted(self._list(connection))
        return self._tables

    def find(self, name: str | None) -> TableInfo:
        """The table of that name or, without one, the only table."""
        tables = self.tables()
        if not tables:
            raise InputError(f"{self.name} has no tables that can be read. Check its name.")
        if name is None:
            own = [table for table in tables if not table.is_view] or tables
            if len(own) == 1:
                return own[0]
            names = listing([quoted(table.name) for table in own], 10)
            raise InputError(
                f"{self.name} has {counted(len(own), 'table')}: {names}. Choose one with --table, "
                "or pass --query."
            )
        bare = ".".join(part.strip('"`') for part in name.split("."))
        for fits in (
            lambda table: table.name == name,
            lambda table: bare in (".".join(table.parts), table.name, table.parts[-1]),
            lambda table: bare.lower() in (".".join(table.parts).lower(), table.parts[-1].lower()),
        ):
            if len(found := list(filter(fits, tables))) == 1:
                return found[0]
            if found:
                names = listing([quoted(".".join(table.parts)) for table in found])
                raise InputError(
                    f"{self.name} has several such tables: {names}. Pass the full name."
                )
        advice = suggestion(name, [table.name for table in tables])
        raise InputError(f"{self.name} has no table {quoted(name)}. {advice}")

    @contextmanager
    def read(self, chosen: TableInfo | str) -> Iterator[Rows]:
        """A table's rows or a query's. One statement reads them, so they are one snapshot."""
        if isinstance(chosen, str):
            sql, table = self._vetted(chosen), None
        else:
            mark = self.quote_mark
            parts = (mark + part.replace(mark, 2 * mark) + mark for part in chosen.parts)
            sql, table = f"SELECT * FROM {'.'.join(parts)}", chosen
        with self._session() as connection, self._rows(connection, sql, table) as rows:
            yield rows

    @contextmanager
    def _session(self) -> Iterator[Any]:
        try:
            with self._connect() as connection:
                yield connection
        except InputError:
            raise
        except Exception as error:
            if (sentence := self._explain(error)) is None:
                raise
            raise InputError(sentence) from None

    def _refused(self, cause: object) -> str:
        return f"{self.name} could not be read: {first_line(cause)}."

    def _dropped(self) -> str:
        return f"The connection to {self.name} was lost, so nothing was written. Run this again."

    def _unreachable(self, cause: object) -> str:
        return f"{self.name} cannot be opened: {first_line(cause)}. Check the address."

    def _denied(self, variable: str) -> str:
        return (
            f"{self.name} did not accept the user name and password. Check them, and give the "
            f"password in {variable} or in the URL."
        )


def first_line(cause: object) -> str:
    return printable(shortened(str(cause).strip().partition("\n")[0].rstrip(".!"), 300))


def fetched(connection: Any, sql: str) -> list[Any]:
    with closing(connection.cursor()) as cursor:
        cursor.execute(sql)
        return [tuple(row.values() if isinstance(row, dict) else row) for row in cursor.fetchall()]


def catalog_of(
    tables: Iterable[Sequence[Any]], keys: Iterable[Sequence[Any]], default_schema: str | None
) -> list[TableInfo]:
    """`tables` are (schema, name, is a view). `keys` has a row for each column of a key, in order:
    (schema, table, key, column, parent's schema, parent, parent's column). A primary key has no
    parent.
    """

    def name_of(schema: str, name: str) -> str:
        return name if schema == default_schema else f"{schema}.{name}"

    found = {
        (schema, name): TableInfo(name_of(schema, name), (schema, name), bool(is_view))
        for schema, name, is_view in tables
    }
    for (schema, name, _), rows in groupby(keys, lambda row: tuple(row[:3])):
        if (table := found.get((schema, name))) is None:
            continue
        *_, columns, schemas, parents, parent_columns = zip(*rows, strict=True)
        if parents[0] is None:
            found[schema, name] = table._replace(primary_key=columns)
        else:
            key = ForeignKey(columns, name_of(schemas[0], parents[0]), parent_columns)
            found[schema, name] = table._replace(foreign_keys=(*table.foreign_keys, key))
    return list(found.values())
