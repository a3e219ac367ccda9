"""The foreign keys that a person declares."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabwitness.checks.broken_key.parents import is_itself, parent_source
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import scan_dataset
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.databases.table import DatabaseTable
from tabwitness.passports.addresses import is_address
from tabwitness.passports.declarations import mark
from tabwitness.passports.files import path_from
from tabwitness.passports.foreign_keys import MOST_KEY_COLUMNS, ForeignKey
from tabwitness.passports.model import Resource
from tabwitness.phrasing import counted, quoted, suggestion

_HOME = ("~/", "~\\")
_FORM = "--foreign-key takes OTHER:COLUMN, such as customers.csv:id."


def with_foreign_key(
    table: Resource, columns: Sequence[str], said: Any, child: Dataset
) -> Resource:
    """It replaces any on the same columns. A parent that cannot be read is refused."""
    if len(set(columns)) < len(columns) or len(columns) > MOST_KEY_COLUMNS:
        raise InputError(
            f"A foreign key has up to {MOST_KEY_COLUMNS} columns. List each column once."
        )
    place, names = _parsed(said, columns, child.table_source)
    if len(names) != len(columns):
        raise InputError(
            f"The key has {counted(len(columns), 'column')} here and {len(names)} in the parent. "
            "List the same number on both sides, in the same order, such as: day shop "
            "--foreign-key visits.csv:day,shop"
        )
    key = ForeignKey.model_validate({"fields": columns, "reference": {**place, "fields": names}})
    parent = child
    if not is_itself(key.reference, child):
        parent = scan_dataset(parent_source(key.reference, child.table_source), {}, rules=())
    elif names == list(columns):
        raise InputError(
            "A foreign key cannot refer to its own column. Pass the column that it refers to."
        )
    for name in names:
        if name not in parent.by_name:
            hint = suggestion(name, parent.by_name)
            raise InputError(f"{parent.name} has no column {quoted(name)}. {hint}")
    others = [old for old in table.foreign_keys if set(old.fields) != set(columns)]
    return mark(table.with_foreign_keys([*others, key]))


def holding_parent(
    source: TableSource, said: Any, snapshot: Callable[[Any], Any]
) -> tuple[TableSource, Any]:
    """A parent in memory is kept with the child under a name, which then stands for it."""
    if not isinstance(said, tuple) or len(said) != 2 or isinstance(said[0], str | os.PathLike):
        return source, said
    name = f"parent {len(source.parents) + 1}"
    parents = {**source.parents, name: TableSource.of(snapshot(said[0]), None)}
    return replace(source, parents=parents), (name, said[1])


def _parsed(
    said: Any, columns: Sequence[str], child: TableSource
) -> tuple[dict[str, str], list[str]]:
    """Paths and names may hold colons, so the one that ends a table's name divides them."""
    if isinstance(said, tuple) and len(said) == 2:
        other, names = said
        if not isinstance(other, str | os.PathLike):
            raise InputError(
                "A passport on disk cannot refer to a table in memory. Give the parent's path, or "
                "declare the key on a Dataset."
            )
        readings = [(os.fspath(other), [names] if isinstance(names, str) else [*map(str, names)])]
    elif isinstance(said, str):
        ends = [at for at, character in enumerate(said) if character == ":"]
        most_splits = -1 if len(columns) > 1 else 0
        readings = [(said[:at], said[at + 1 :].split(",", most_splits)) for at in reversed(ends)]
        readings.append((said, list(columns)))
    else:
        raise InputError(_FORM)
    if any(is_address(other) for other, _ in readings):
        raise InputError(
            "A foreign key cannot refer to an address, since a passport never makes tabwitness "
            "contact a host. Pass a file, or a table of the same database."
        )
    for other, names in readings:
        if other and (place := _place_of(other, child)) is not None:
            return place, names
    raise InputError(f"There is no file or table {quoted(readings[0][0], 200)}. {_FORM}")


def _place_of(other: str, child: TableSource) -> dict[str, str] | None:
    """A relative path is tried from the working folder, and then from the passport's."""
    if other in child.parents:
        return {"resource": other}
    if isinstance(own := child.remote, DatabaseTable):
        with suppress(InputError):
            found = own.database.find(other)
            return {} if found == own.info else {"table": found.name}
    file, _, table = other.rpartition("#")
    for name, inside in ((other, {}), (file, {"table": table})):
        for folder in (Path(), child.passport_folder) if name else ():
            if os.path.lexists(
                path := folder / (Path(name).expanduser() if name[:2] in _HOME else name)
            ):
                if child.file and path.resolve() == child.file.resolve() and not inside:
                    return {}
                if child.passport_path is None:  # it may be saved anywhere
                    return {"path": path.absolute().as_posix(), **inside}
                return {"path": path_from(child.passport_folder, path), **inside}
    return None
