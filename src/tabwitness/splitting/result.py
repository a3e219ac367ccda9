"""The split."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabwitness.dataset.roles.resolver import Roles
from tabwitness.dataset.saving.addresses import Address
from tabwitness.errors import InputError
from tabwitness.phrasing import quoted, suggestion
from tabwitness.results.base import attributes_frame
from tabwitness.results.changes import Written
from tabwitness.splitting.parts import Part
from tabwitness.splitting.resolution import Resolution
from tabwitness.splitting.running import Rounds
from tabwitness.splitting.validation import Check
from tabwitness.stats.arrays import Ints


@dataclass(frozen=True)
class Method:
    target: str | None
    stratified: bool
    groups: tuple[str, ...]
    time: tuple[str, ...]
    gap: str | None
    copies: int
    folds: int | None
    seed: int


@dataclass(frozen=True, repr=False)
class Split(Written):
    """The result of `split`.

    Attributes
    ----------
    parts : tuple of Part
        Each set's `name`, `rows`, `classes`, `groups`, `start`, `end` and `file`.
    method : Method
        The target, groups, time columns, embargo, folds and seed that were used.
    checks : tuple of Check
        What was verified before anything was written.
    resolution : Resolution or None
        The test set's effective sample size and margins of error.
    frames : dict
        Each set's rows, by its name.
    files : dict
        Each set's file, by its name, if they were saved.
    """

    name: str
    rows: int
    sha256: str | None
    roles: Roles  # the table's; `method` says which of them the split went by
    method: Method
    parts: tuple[Part, ...]
    checks: tuple[Check, ...]
    resolution: Resolution | None  # None if no tested row has a target
    rounds: Rounds = field(compare=False)
    target: str | None = None  # the table's, even if the split ignored it
    missing_inputs: int = 0  # missing values outside the target, the groups and the time

    @property
    def files(self) -> dict[str, Path | Address]:
        return {part.name: part.file for part in self.parts if part.file}

    def rows_of(self, name: str) -> Ints:
        """The rows of a set such as "train" or "test_2", counted from 0."""
        parts = {part.name: part for part in self.parts}
        if name not in parts:
            raise InputError(f"The split has no set {quoted(name)}. {suggestion(name, parts)}")
        return np.flatnonzero(parts[name].among(self.rounds[(parts[name].fold or 1) - 1][:]))

    def content(self) -> dict[str, Any]:
        return {
            "table": {"name": self.name, "rows": self.rows, "sha256": self.sha256},
            "roles": self.roles.to_dict(),
            "method": asdict(self.method),
            "parts": [
                {"name": part.name} | asdict(part) | {"file": part.file and str(part.file)}
                for part in self.parts
            ],
            "checks": [asdict(check) for check in self.checks],
            "resolution": self.resolution and asdict(self.resolution),
        }

    def to_polars(self) -> pl.DataFrame:
        """A row for each set."""
        return attributes_frame(
            self.parts, name=str, role=str, fold=int, rows=int, mean=float, start=str, end=str
        )
