"""What `clean` did, and what it left."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.dataset.saving.addresses import Address
from tabwitness.findings import Finding
from tabwitness.report.blocks import Document
from tabwitness.results.base import attributes_frame
from tabwitness.results.changes import Written


@dataclass(frozen=True)
class Left(Finding):
    """A finding that was not acted on."""

    accept: str | None = None  # what to give --accept, if clean can mend it


@dataclass(frozen=True, repr=False)
class Cleaning(Written):
    name: str
    out: Path | Address | None
    removed: Path | Address | None
    rows_in: int
    rows_out: int
    left: tuple[Left, ...]

    def content(self) -> dict[str, Any]:
        return {
            "out": self.out and str(self.out),
            "removed": self.removed and str(self.removed),
            "rows_in": self.rows_in,
            "rows_out": self.rows_out,
            "left": [
                {key: getattr(left, key) for key in ("check", "level", "message", "accept")}
                for left in self.left
            ],
            "notices": [notice.message for notice in self.notices],
        }

    def _conclusions(self) -> tuple[Left, ...]:
        return self.left

    def _report(self) -> Document:
        """The changes are its subject, so they are not added below."""
        return self.describe(self)

    def to_polars(self) -> pl.DataFrame:
        """A row for each kind of change in each column."""
        return attributes_frame(
            self.changes, check=str, columns=pl.List(str), action=str, basis=str, count=int,
            unit=str, rows=pl.List(int),
        )  # fmt: skip
