"""One table or query of a database, as a table that any job can take."""

import hashlib
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from tabwitness.errors import InputError, NoRows
from tabwitness.io.databases.database import Database
from tabwitness.io.options import ReadOptions
from tabwitness.io.remote import Remote
from tabwitness.io.source import Source
from tabwitness.passports.model import Origin

if TYPE_CHECKING:
    from tabwitness.io.databases.spool import Spool


def in_file_name(table: str) -> str:
    """Letters of any script stay as they are, and no two tables get the same."""
    return re.sub(r"[^\w. -]", lambda match: quote(match[0], safe=""), table)


class DatabaseTable(Remote):
    def __init__(
        self, database: Database, table: str | None = None, query: str | None = None
    ) -> None:
        if table is not None and query is not None:
            raise InputError("--table and --query both say what to read. Pass only one of them.")
        self.database, self.query = database, query
        self.info = database.find(table) if query is None else None
        if self.info:
            own, self.choice = self.info.name, {"table": self.info.name}
        else:
            digest = hashlib.sha256(" ".join(str(query).split()).encode(errors="replace"))
            own, self.choice = f"query-{digest.hexdigest()[:8]}", {"query": str(query)}
        self.name, safe = own, in_file_name(own)
        if file := database.file:
            self.name = f"{file.name}#{own}"
            self.word, self.file = str(file), file.absolute()
            self.passport = file.with_name(f"{file.name}.{safe}.passport.json")
        elif database.address:
            server = re.sub(r"[^\w-]", "", urlsplit(database.address).path) or "database"
            self.name = f"{server}#{own}"
            self.word, self.passport = database.address, Path(f"{server}.{safe}.passport.json")

    @cached_property
    def _spool(self) -> "Spool":
        from tabwitness.io.databases.spool import Spool

        with self.database.read(self.info or str(self.query)) as rows:
            return Spool(rows)

    def open(self, options: ReadOptions) -> Source:
        if options.sheet is not None:
            raise InputError(f"{self.name} is not a workbook, so --sheet does not apply.")
        if not self._spool.rows:
            raise NoRows(f"{self.name} has no rows. Check the table or the query.")
        source = self._spool.source
        names = dict(zip(source.labels, source.names, strict=True))
        key = self.info.primary_key if self.info else ()
        return replace(source, key=tuple(names[label] for label in key))

    def sha256(self) -> str:
        return self._spool.sha256

    def origin(self) -> Origin:
        table = self.info.name if self.info else None
        return Origin(address=self.database.address, table=table, query=self.query)
