"""Faults of values that the current table has and the reference did not.

A few broken cells can move a mean far, and hardly move the distance between distributions.
"""

from collections.abc import Iterator
from dataclasses import replace

from tabwitness.checks.check import Check
from tabwitness.checks.context import AuditContext
from tabwitness.checks.table_runner import check_table
from tabwitness.comparison.pair import Pair
from tabwitness.findings import Exhibit, Finding
from tabwitness.levels import Level


def find_new_faults(pair: Pair, check: Check) -> Iterator[Finding]:
    """Proven missing-value codes are left out, since they show as a change in missing values."""
    before, after = (check_table([check], AuditContext.of(side)).findings for side in pair.sides)
    known = {(finding.columns, finding.value) for finding in before}
    for finding in after:
        shared = all(name in pair.shared for name in finding.columns)
        is_new = (finding.columns, finding.value) not in known
        if finding.level is Level.WARNING and shared and is_new:
            others = pair.rows[1] - finding.count
            yield replace(
                finding,
                headline=f"New in the current table: {finding.headline}",
                exhibit=Exhibit(
                    parts=(("affected", finding.count, True), ("other rows", others, False))
                ),
            )
