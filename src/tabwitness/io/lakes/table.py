"""A Delta Lake or Iceberg table, on disk or in a store."""

import hashlib
import json
import os
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from tabwitness.errors import InputError
from tabwitness.io.lakes.delta import LOG, pin_delta
from tabwitness.io.lakes.iceberg import METADATA, pin_iceberg
from tabwitness.io.lakes.snapshot import LakeSnapshot, reading
from tabwitness.io.options import ReadOptions
from tabwitness.io.remote import Remote
from tabwitness.io.source import Source
from tabwitness.passports.files import passport_of
from tabwitness.passports.model import Origin
from tabwitness.passports.parts import name_of

# Given the settings of the table's store, and a version or None for the current one.
Pin = Callable[[dict[str, str], str | None], LakeSnapshot]


def pin_of(location: str, names_in: Callable[[str], list[str]]) -> Pin | None:
    """How to read the table at `location`, or None if there is none. `names_in` lists a folder."""
    folder, _, name = location.rpartition("/")
    if METADATA.fullmatch(name) and folder.endswith("/metadata"):
        return partial(pin_iceberg, folder.removesuffix("/metadata"), [name])
    if names_in(LOG):
        return partial(pin_delta, location)
    if names := list(filter(METADATA.fullmatch, names_in("metadata"))):
        return partial(pin_iceberg, location, names)
    return None


def local_pin(path: Path) -> Pin | None:
    def names_in(folder: str) -> list[str]:
        try:
            return [file.name for file in (path / folder).iterdir()]
        except OSError:  # mostly there is no such folder
            return []

    return pin_of(Path(os.path.realpath(path)).as_posix(), names_in)


class LakeTable(Remote):
    """It stays at the version that it had when it was first read."""

    def __init__(self, pin: Callable[[], LakeSnapshot], word: str, file: Path | None) -> None:
        self._pin, self.word, self.file = pin, word, file
        self.name = name_of(file) if file else word
        self.passport = file and passport_of(file)

    @cached_property
    def _snapshot(self) -> LakeSnapshot:
        return self._pin()

    def open(self, options: ReadOptions) -> Source:
        if options.sheet is not None or options.format not in (None, "parquet"):
            raise InputError(
                f"{self._snapshot.title} has its own format. Leave out --sheet or --format."
            )
        return self._snapshot.open()

    def sha256(self) -> str:
        """A version's files never change, so none has to be read for this."""
        snapshot = self._snapshot
        with reading(snapshot.title):
            facts = [snapshot.table_id, snapshot.version, snapshot.scan.collect_schema().names()]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def origin(self) -> Origin:
        return Origin(address=None if self.file else self.word, version=self._snapshot.version)


def local_lake(path: Path, version: str | None = None) -> LakeTable | None:
    """None unless `path` is such a table's own folder, or a metadata file of Iceberg's."""
    pin = local_pin(path)
    return LakeTable(partial(pin, {}, version), str(path), path) if pin else None


def part_of_lake(named: object, table: object) -> InputError:
    return InputError(
        f"{named} holds files of the Delta Lake or Iceberg table {table}. They include deleted "
        f"and replaced rows, so they are not read. For the current snapshot, pass {table} itself."
    )
