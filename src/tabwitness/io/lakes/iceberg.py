"""Iceberg tables, found by their metadata files and not through a catalog."""

import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.extras import import_extra
from tabwitness.io.lakes.snapshot import LakeSnapshot, reading, title_of
from tabwitness.phrasing import listing

# v3.metadata.json, or 00003-<uuid>.metadata.json. Either may be gzipped.
METADATA = re.compile(r"(?:v(\d+)|(\d+)-[0-9a-f-]{36})(?:\.gz)?\.metadata\.json(?:\.gz)?")
_PROPERTIES = {"aws_endpoint_url": "s3.endpoint", "aws_region": "s3.region"}


def pin_iceberg(
    location: str, names: Iterable[str], settings: dict[str, str], version: str | None
) -> LakeSnapshot:
    """The current snapshot, unless one is given. `names` are files in its metadata folder."""
    tables = import_extra("pyiceberg.table", "iceberg", "Reading an Iceberg table")
    title, numbered = title_of("Iceberg", location), dict[int, list[str]]()
    properties = {_PROPERTIES[key]: value for key, value in settings.items() if key in _PROPERTIES}
    for name in sorted(names):
        if match := METADATA.fullmatch(name):
            numbered.setdefault(int(match[1] or match[2]), []).append(name)
    newest = numbered[max(numbered)]
    # A failed commit leaves a second file of one number, and so does a table that was made again.
    rivals = [name for same in numbered.values() if len(same) > 1 for name in same]
    with reading(title):
        loaded = {
            name: tables.StaticTable.from_metadata(f"{location}/metadata/{name}", properties)
            for name in dict.fromkeys([*newest, *rivals])
        }
        if len(newest) > 1 or len({table.metadata.table_uuid for table in loaded.values()}) > 1:
            raise InputError(
                f"{title} has competing metadata files ({listing(loaded, 3)}), so only its catalog "
                "knows which is current. Pass that file instead of the folder."
            )
        table = loaded[newest[0]]
        _require_in_place(title, location, table.location())
        current = table.current_snapshot()
        snapshot = current if version is None else table.snapshot_by_id(int(version))
        if snapshot is None:
            raise InputError(f"{title} has no snapshot {version or 'yet, so it has no rows'}.")
        # Without an id the columns are today's, which may have been renamed since the last write.
        older = None if snapshot == current else snapshot.snapshot_id
        scan = pl.scan_iceberg(table, snapshot_id=older, storage_options=properties or None)
        files = len(list(table.scan(snapshot_id=older).plan_files()))
    return LakeSnapshot(
        "Iceberg", location, str(table.metadata.table_uuid), str(snapshot.snapshot_id), scan, files
    )


def _require_in_place(title: str, location: str, recorded: str) -> None:
    """A local folder must not lead us to a store that nobody named."""
    folder = re.sub("^file:(//)?", "", recorded)
    if "://" not in location and ("://" in folder or not Path(folder).is_dir()):
        raise InputError(
            f"{title} was moved or copied from {recorded}, and its metadata names every file by "
            "that path. Read it there, or put it back."
        )
