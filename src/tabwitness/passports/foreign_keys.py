"""A foreign key, as a passport stores it."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import Field as Property
from pydantic import field_validator, model_validator

from tabwitness.passports.addresses import is_address
from tabwitness.passports.base import Cell, Part

# More than any database allows in a key.
MOST_KEY_COLUMNS = 32


class _Columns(Part):
    fields: list[Cell] = Property(min_length=1, max_length=MOST_KEY_COLUMNS)

    @field_validator("fields", mode="before")
    @classmethod
    def _listed(cls, fields: object) -> object:
        """Version 1 of the standard allows one bare name."""
        return [fields] if isinstance(fields, str) else fields


class Reference(_Columns):
    """The parent. With only `fields`, it is the table itself."""

    path: Cell | None = None  # relative to the passport
    table: Cell | None = None  # in the database at `path`, or else in the child's own
    resource: Cell | None = None  # the name of a table in memory

    @property
    def name(self) -> str:
        return "#".join(filter(None, (self.path, self.table))) or self.resource or ""

    @property
    def is_on_network(self) -> bool:
        """Windows contacts the host of a share as soon as its path is looked at."""
        path = (self.path or "").replace("\\", "/")
        return is_address(path) or path.startswith(("//", "/??"))

    def fields_as_in(self, columns: Collection[str]) -> list[str]:
        """As the parent spells them: SQL ignores case, and a schema keeps each name as typed."""
        spelt = {name.lower(): name for name in columns}
        return [name if name in columns else spelt.get(name.lower(), name) for name in self.fields]

    def file_from(self, folder: Path) -> Path | None:
        """The local file or folder, if it exists. A pipe or a device might never end."""
        if self.path and not self.is_on_network:
            path = Path(os.path.normpath(folder.absolute() / self.path))
            with suppress(OSError):
                return path if path.is_file() or path.is_dir() else None
        return None


class ForeignKey(_Columns):
    reference: Reference

    @model_validator(mode="after")
    def _require_pairs(self) -> Self:
        if len(self.fields) != len(self.reference.fields):
            raise ValueError("a foreign key names as many fields as its reference")
        return self

    @property
    def target(self) -> str:
        return f"{self.reference.name or 'this table'} ({', '.join(self.reference.fields)})"
