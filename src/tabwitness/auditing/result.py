"""The audit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.auditing.cells import ExampleRow
from tabwitness.auditing.error_budgets import Budget
from tabwitness.auditing.profile import TableProfile
from tabwitness.checks.accused_cells import accused_cells
from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score.ladder import Step
from tabwitness.checks.runner import Dismissed
from tabwitness.dataset.roles.resolver import Roles
from tabwitness.findings import CheckOutcome, Finding
from tabwitness.forecasting.result import Backtest
from tabwitness.results.base import CheckedResult


@dataclass(frozen=True, repr=False)
class Audit(CheckedResult):
    table: TableProfile
    found: tuple[Finding, ...]
    checks: tuple[CheckOutcome, ...]
    dismissed: tuple[Dismissed, ...]
    ladder: tuple[Step, ...]  # the first is as is, the last honest; empty with no target
    branches: tuple[Step, ...]
    budgets: tuple[Budget, ...]
    no_ladder: str  # why it is empty, if it is
    dataset: AuditContext = field(compare=False)
    model: str | None  # the name of the user's own, if the ladder is its
    forecast: Backtest | None = None  # only with a horizon
    # Of the findings that the report shows, by their places in `found`.
    examples: Mapping[int, Sequence[ExampleRow]] = field(default_factory=dict, compare=False)
    saved_cells: tuple[Path, int] | None = None  # the file of accused cells, and how many it has
    known: tuple[Finding, ...] = ()  # to the baseline, and no larger than usual. They do not count

    @property
    def good_deliveries(self) -> int:
        """How many the baseline holds, or 0 without one."""
        baseline = self.dataset.passport.baseline
        return len(baseline.deliveries) if baseline else 0

    @cached_property
    def cells(self) -> pl.DataFrame:
        """Every accused cell: row (from 1), column, value, check, level and suggestion.

        The table is read again for it. `column` is null where a whole row is accused.
        """
        return pl.concat(accused_cells(self.dataset, self.findings))

    @property
    def roles(self) -> Roles:
        return self.dataset.roles

    @property
    def too_good(self) -> tuple[str, ...]:
        """The columns that the last score rests on, if it is near perfect and unexplained."""
        return self.dataset.ladder.too_good if self.ladder else ()

    def content(self) -> dict[str, Any]:
        table = asdict(self.table)
        table["reading"]["dialect"]["gzipped"] = self.table.reading.dialect.compression == "gz"
        table["reading"]["skipped_lines"] = [
            line._asdict() for line in self.table.reading.skipped_lines
        ]
        return {
            "table": table,
            "roles": self.roles.to_dict(),
            "checks": [asdict(check) for check in self.checks],
            "dismissed": [
                dismissed.finding.to_dict() | {"reason": dismissed.reason}
                for dismissed in self.dismissed
            ],
            "known": [finding.to_dict() for finding in self.known],
            "good_deliveries": self.good_deliveries,
            "model": self.model,
            "ladder": [asdict(step) for step in self.ladder],
            "branches": [asdict(step) for step in self.branches],
            "too_good": list(self.too_good),
            "budgets": [asdict(budget) for budget in self.budgets],
            "no_ladder": self.no_ladder or None,
            "forecast": self.forecast.to_dict() if self.forecast else None,
        }
