"""What a job found and changed, cut down to what a lineage keeps."""

import math
from collections.abc import Iterable, Sequence

from tabwitness.findings import Finding
from tabwitness.passports.account import Account, Change, Fault
from tabwitness.results.changes import Changed

# Every later table's passport repeats the account, and a page lists no more than this.
_MOST = 40
# Only a leak's cost is a score. Another fault's may be a cell's value, such as a maximum.
_SCORED = "target-leak"


def account_of(
    changes: Iterable[Changed], fixed: Sequence[Finding] = (), left: Sequence[Finding] = ()
) -> Account:
    alike: dict[tuple[str, str, str], list[Changed]] = {}
    for change in changes:
        alike.setdefault((change.action, change.unit, change.basis), []).append(change)
    made = [
        Change(
            action=action, unit=unit, basis=basis, count=sum(change.count for change in group),
            columns=tuple(dict.fromkeys(name for change in group for name in change.columns)),
        )
        for (action, unit, basis), group in alike.items()
    ]  # fmt: skip
    faults = [_fault(finding, True) for finding in fixed]
    faults += [_fault(finding, False) for finding in left]
    omitted = len(faults[_MOST:]) + len(made[_MOST:])
    return Account(faults=faults[:_MOST], changes=made[:_MOST], omitted=omitted or None)


def _fault(finding: Finding, fixed: bool) -> Fault:
    cost, scores = finding.cost, None
    if finding.check == _SCORED and cost and math.isfinite(cost.as_is + cost.corrected):
        scores = cost.measure, round(cost.as_is, 3), round(cost.corrected, 3)
    return Fault(
        check=finding.check, level=str(finding.level), columns=finding.columns,
        count=int(finding.count), fixed=fixed, cost=scores,
    )  # fmt: skip
