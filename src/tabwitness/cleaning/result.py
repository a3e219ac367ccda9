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

    accept: str | None = None  # what to give --accept, if clean can fix it


@dataclass(frozen=True, repr=False)
class Cleaning(Written):
    """What `clean` changed, and what it did not fix.

    Attributes
    ----------
    frame, dataset
        The cleaned table, as your kind of frame or as a Dataset with its passport and lineage.
    records
        `records["removed"]` has the removed rows with their reasons, if there are any.
    changes
        Each kind of change, with its `columns`, `action`, `basis`, `count` and example `rows`.
    left
        The findings that were not fixed. Each has `accept`, the name that would fix it, or None.
    rows_in, rows_out
        The number of rows before and after.
    out, removed
        The files written for the table and for the removed rows, or None.
    """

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
