"""The checks of one table, run together and ranked."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from tabwitness.checks.check import Check
from tabwitness.checks.context import AuditContext
from tabwitness.checks.gate import remarked
from tabwitness.checks.runner import CheckRun, Dismissed, run_checks
from tabwitness.checks.sizes import growth, size_of
from tabwitness.findings import (
    CheckOutcome,
    Finding,
    Outcome,
)
from tabwitness.levels import Level


def check_table(checks: Sequence[Check], context: AuditContext) -> CheckRun:
    """As `run_checks`, with the rules' crashes, and a check's findings on the target first."""
    findings, dismissed, outcomes = run_checks(checks, context, [context.passport])
    findings, dismissed = _with_outgrown(findings, dismissed, context)
    for at, check in enumerate(checks):
        if crash := context.screening.crashes.get(check.name):
            outcomes[at] = CheckOutcome(check.name, Outcome.CRASHED, crash)
    order = {check.name: at for at, check in enumerate(checks)}
    target = context.passport.target

    def rank(finding: Finding) -> tuple[int, int, bool, int]:
        elsewhere = target not in finding.columns
        return finding.level.rank, order[finding.check], elsewhere, -finding.count

    return CheckRun(sorted(_beside_totals(findings, context), key=rank), dismissed, outcomes)


def _with_outgrown(
    findings: list[Finding], dismissed: list[Dismissed], context: AuditContext
) -> tuple[list[Finding], list[Dismissed]]:
    """A finding that has outgrown its dismissal returns."""
    returned, standing = [], []
    for answer in dismissed:
        if answer.size and (grown := growth(answer.size, size_of(answer.finding, context))):
            returned.append(remarked(answer.finding, f"It was dismissed, but {grown}."))
        else:
            standing.append(answer)
    return [*findings, *returned], standing


def _beside_totals(findings: list[Finding], context: AuditContext) -> list[Finding]:
    """Far values that all lie in total rows have one cause with them, and become a note."""
    sure = (finding for finding in findings if finding.level is Level.WARNING)
    totals = [finding for finding in sure if finding.check == "total-rows"]
    if not totals or not any(finding.check == "outlier" for finding in findings):
        return findings

    from tabwitness.checks.flagged_cells import flagged_cells

    def rows_of(*found: Finding) -> pl.Series:
        return pl.concat(cells["row"] for cells in flagged_cells(context, found))

    explained = rows_of(*totals).implode()

    def told(finding: Finding) -> Finding:
        if finding.check != "outlier" or not rows_of(finding).is_in(explained).all():
            return finding
        headline = f"{finding.columns[0]} has outliers, all of them in total rows."
        return replace(finding, level=Level.NOTE, headline=headline, evidence=(), command=None)

    return list(map(told, findings))
