"""Which kind of place a table lies in."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tabwitness.errors import InputError
from tabwitness.io.databases.opening import database_of, database_table, split_table
from tabwitness.io.lakes.table import local_lake
from tabwitness.io.pipes import pipe_of
from tabwitness.io.remote import Remote
from tabwitness.io.stores.buckets import is_in_store
from tabwitness.passports.addresses import is_address
from tabwitness.passports.model import Origin


def remote_of(table: Any, version: str | None = None) -> Remote | None:
    """None for a plain file, folder, pattern or frame. `version` is a lake table's."""
    if isinstance(table, Remote):
        return table
    if pipe := pipe_of(table):
        return pipe
    if found := database_table(table):
        return found
    if is_address(table) and is_in_store(table):
        from tabwitness.io.stores.table import StoredTable  # Arrow is slow to import

        return StoredTable(table, version)
    if is_address(table):
        raise InputError(
            f"{table.partition('://')[0]}:// addresses cannot be read. Download the table first."
        )
    if isinstance(table, str | os.PathLike):
        return local_lake(Path(table).expanduser(), version)
    return None


def chosen(places: Sequence[Any], table: str | None, query: str | None) -> list[Any]:
    """A job's inputs, with each database among them narrowed to that table or query."""
    if table is None and query is None:
        return [database_table(place) if split_table(place)[1] else place for place in places]
    if not any(map(database_of, places)):
        if missing := [place for place in places if isinstance(place, Path) and not place.exists()]:
            database, named = split_table(missing[0])
            if not named:
                raise InputError(f"{database} does not exist. Check the path.")
        flag = "--query" if table is None else "--table"
        advice = "Leave it out." if table is None else "To choose a worksheet, pass --sheet."
        raise InputError(f"None of the inputs is a database, so {flag} does not apply. {advice}")
    return [database_table(place, table, query) or place for place in places]


def reopened(origin: Origin, place: Any) -> Remote:
    """The table that a lineage tells of. `place` is its local path, or what the user named.

    The lineage's own address is never used, since anyone may have written it.
    """
    place = place.absolute() if isinstance(place, Path) else place
    if remote := database_table(place, origin.table, origin.query) or remote_of(
        place, origin.version
    ):
        return remote
    raise InputError(
        f"{place} is not the kind of source that the lineage records. Restore the original source."
    )


def rehash(origin: Origin, path: Path) -> tuple[str, str | None]:
    """The hash and version that a table in a local database or lake has now."""
    now = reopened(origin.model_copy(update={"version": None}), path)
    return now.sha256(), (now.origin() or Origin()).version
