"""The foreign keys that a table has, and the parent tables that they name."""

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import scan_dataset
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError, NoRows
from tabwitness.io.databases.table import DatabaseTable
from tabwitness.passports.foreign_keys import ForeignKey, Reference
from tabwitness.phrasing import printable
from tabwitness.shell import shell_word


def declared_keys(dataset: Dataset) -> list[ForeignKey]:
    """The passport's and, on other columns, those of a database's schema."""
    keys, remote = dataset.passport.foreign_keys, dataset.table_source.remote
    if not isinstance(remote, DatabaseTable) or remote.info is None:
        return keys
    taken = [set(key.fields) for key in keys]
    for columns, parent, parent_columns in remote.info.foreign_keys:
        if set(columns) not in taken:
            table = None if parent == remote.info.name else parent
            # SQLite accepts a reference to a table that has no such key, or does not exist.
            named = parent_columns if len(parent_columns) == len(columns) else columns
            reference = Reference(table=table, fields=list(named))
            keys.append(ForeignKey(fields=list(columns), reference=reference))
    return keys


def is_itself(reference: Reference, child: Dataset) -> bool:
    return not reference.name or reference.resource == child.passport.name


def parent_source(reference: Reference, child: TableSource) -> TableSource:
    """A passport can name only what lies on this machine, or in a database that is open already."""
    if reference.path is not None:
        return TableSource.of(_location(reference, child), None)
    if reference.table and isinstance(child.remote, DatabaseTable):
        return TableSource.of(DatabaseTable(child.remote.database, reference.table), None)
    if reference.resource in child.parents:
        return child.parents[reference.resource]
    raise InputError("The passport does not give the location of the parent table.")


def _location(reference: Reference, child: TableSource) -> str:
    if reference.is_on_network:
        raise InputError(
            "The parent table is on another host, and a passport may only refer to local files."
        )
    if (path := reference.file_from(child.passport_folder)) is None:
        sought = child.passport_folder / str(reference.path)
        raise InputError(f"There is no file or folder {printable(str(sought))}.")
    return f"{path}#{reference.table}" if reference.table else str(path)


def read_parent(reference: Reference, child: Dataset) -> Dataset:
    """Raises InputError, in words that quote nothing from the parent."""
    if is_itself(reference, child):
        return child
    own = child.table_source
    place = _location(reference, own) if reference.path is not None else None
    try:
        return scan_dataset(parent_source(reference, own), {}, rules=())
    except InputError as error:
        if place is None:
            raise
        if isinstance(error, NoRows):
            raise NoRows("It has no rows, so a join would keep none.") from None
        raise InputError(
            f"It cannot be read as a table with rows. To see why, run: tabwitness audit "
            f"{printable(shell_word(place))}"
        ) from None
