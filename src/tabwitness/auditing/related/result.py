"""The audit of several tables."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.auditing.result import Audit
from tabwitness.checks.redaction.result import Redacted
from tabwitness.findings import CheckOutcome, Finding
from tabwitness.levels import Level
from tabwitness.results.base import CheckedResult, attributes_frame


@dataclass(frozen=True)
class Link:
    """A foreign key. It holds names and counts, and no cell's value."""

    table: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    source: str  # "schema", "passport" or "proposed"
    evidence: tuple[str, ...] = ()  # for a proposed one
    command: str | None = None  # that records a proposed one
    rows: int = 0  # of its table
    orphans: int = 0  # those of them whose key the parent lacks in any spelling
    level: Level | None = None  # of its gravest finding


@dataclass(frozen=True, repr=False)
class RelatedAudit(CheckedResult):
    """Each of its findings names its `table`."""

    name: str
    tables: Mapping[str, Audit | Redacted]  # each one's own audit
    links: tuple[Link, ...]
    found: tuple[Finding, ...]
    checks: tuple[CheckOutcome, ...]  # each with its most telling outcome in any table
    redacted: bool
    saved_cells: tuple[Path, int] | None = None

    def links_to_polars(self) -> pl.DataFrame:
        """A row for each link."""
        return attributes_frame(
            self.links, table=str, columns=pl.List(str), parent=str, parent_columns=pl.List(str),
            source=str, rows=int, orphans=int, command=str,
        )  # fmt: skip

    def findings_to_polars(self) -> pl.DataFrame:
        """A row for each finding, gravest first, with its table."""
        tables = pl.Series("table", [finding.table for finding in self.findings], pl.String)
        return super().findings_to_polars().insert_column(0, tables)

    def content(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "redacted": self.redacted,
            "links": [asdict(link) for link in self.links],
            "checks": [asdict(check) for check in self.checks],
            "tables": {name: audit.to_dict() for name, audit in self.tables.items()},
        }
