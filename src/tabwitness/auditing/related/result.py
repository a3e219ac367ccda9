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
    """A foreign key between two tables. It holds names and counts, but no cell values.

    Attributes
    ----------
    table, columns
        The child table and its key columns.
    parent, parent_columns
        The table and columns that they refer to.
    source
        "schema" or "passport" if the key is declared there, and otherwise "proposed".
    evidence, command
        For a proposed key, the reasons for it and the command that declares it.
    rows
        The number of rows in the child table.
    orphans
        The number of those rows whose key is not in the parent in any spelling.
    level
        The level of its most severe finding, or None.
    near_matches
        The number of rows whose key differs from the parent's only by case, padding or type.
    """

    table: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    source: str
    evidence: tuple[str, ...] = ()
    command: str | None = None
    rows: int = 0
    orphans: int = 0
    level: Level | None = None
    near_matches: int = 0


@dataclass(frozen=True, repr=False)
class RelatedAudit(CheckedResult):
    """The audit of several related tables.

    Attributes
    ----------
    findings
        The findings of all tables, most severe first. Each names its `table`.
    tables
        Each table's own audit, by name.
    links
        The declared and proposed foreign keys.
    checks
        Each check, with its most informative outcome in any table.
    redacted
        Whether cell values were removed from the result.
    """

    name: str
    tables: Mapping[str, Audit | Redacted]
    links: tuple[Link, ...]
    found: tuple[Finding, ...]
    checks: tuple[CheckOutcome, ...]
    redacted: bool
    saved_cells: tuple[Path, int] | None = None

    def links_to_polars(self) -> pl.DataFrame:
        """A row for each link."""
        return attributes_frame(
            self.links, table=str, columns=pl.List(str), parent=str, parent_columns=pl.List(str),
            source=str, rows=int, orphans=int, near_matches=int, command=str,
        )  # fmt: skip

    def findings_to_polars(self) -> pl.DataFrame:
        """A row for each finding, most severe first, with its table."""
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
