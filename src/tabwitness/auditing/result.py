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
from tabwitness.checks.context import AuditContext
from tabwitness.checks.flagged_cells import flagged_cells
from tabwitness.checks.honest_score.ladder import Step
from tabwitness.checks.runner import Dismissed
from tabwitness.dataset.roles.resolver import Roles
from tabwitness.findings import CheckOutcome, Finding
from tabwitness.forecasting.result import Backtest
from tabwitness.results.base import CheckedResult


@dataclass(frozen=True, repr=False)
class Audit(CheckedResult):
    """The result of `audit`: the findings, and with a target the score after each fix.

    Attributes
    ----------
    findings
        Every `Finding`, the most severe first.
    checks
        How each check ended (found, passed, not-applicable, skipped or crashed), and why.
    table
        The table's profile: its rows, each column's type and statistics, and how it was read.
    roles
        The entity column and the time column, declared or detected.
    ladder
        The score table. Each step has `label`, `score`, `low`, `high` and `baseline`. The first is
        the original table and the last is the honest score. It is empty without a target.
    branches
        Scores that depend on an open question, such as the score without a column that may leak.
    too_good
        The columns behind a near-perfect score, until you declare them known in time.
    no_ladder
        Why there is no score, if there is none.
    budgets
        Four sources of error, and whether more rows would reduce each.
    model
        The name of the estimator that was passed as `model`, or None for the reference model.
    forecast
        The backtest, if `horizon` was given.
    cells
        A Polars frame of every flagged cell, with its suggested value.
    dismissed
        The findings that the passport dismisses, each with the reason.
    known
        The findings that the baseline of deliveries already has. They do not fail a gate.
    """

    table: TableProfile
    found: tuple[Finding, ...]
    checks: tuple[CheckOutcome, ...]
    dismissed: tuple[Dismissed, ...]
    ladder: tuple[Step, ...]
    branches: tuple[Step, ...]
    budgets: tuple[Budget, ...]
    no_ladder: str
    dataset: AuditContext = field(compare=False)
    model: str | None
    forecast: Backtest | None = None
    # Of the findings that the report shows, by their places in `found`.
    examples: Mapping[int, Sequence[ExampleRow]] = field(default_factory=dict, compare=False)
    saved_cells: tuple[Path, int] | None = None  # the file of flagged cells, and how many it has
    known: tuple[Finding, ...] = ()

    @property
    def good_deliveries(self) -> int:
        """How many the baseline holds, or 0 without one."""
        baseline = self.dataset.passport.baseline
        return len(baseline.deliveries) if baseline else 0

    @cached_property
    def cells(self) -> pl.DataFrame:
        """Every flagged cell: row (from 1), column, value, check, level and suggestion.

        The table is read again for it. `column` is null where a whole row is flagged.
        """
        return pl.concat(flagged_cells(self.dataset, self.findings))

    @property
    def roles(self) -> Roles:
        return self.dataset.roles

    @property
    def too_good(self) -> tuple[str, ...]:
        """The columns that the last score depends on, if it is near perfect and unexplained."""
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
