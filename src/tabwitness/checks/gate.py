"""With a baseline, only what is new or worse counts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from tabwitness.checks.check import Check, Gate
from tabwitness.checks.sizes import distorts, growth, size_of
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.passports.baseline import KnownFinding, Size


class Gated(NamedTuple):
    findings: list[Finding]  # most severe first
    known: list[Finding]


def as_known(finding: Finding, check: Check, dataset: Dataset) -> KnownFinding | None:
    """What a baseline keeps of a finding. None if it is never to be taken as known."""
    if check.gate in (Gate.CHANGE, Gate.RULE) or (check.gate is Gate.CONTRACT and not finding.rows):
        return None
    by_value = check.gate in (Gate.NEW, Gate.CONTRACT) and finding.value is not None
    return KnownFinding(
        check=check.name,
        columns=sorted(finding.columns),
        value=str(finding.value) if by_value else None,
        measure=finding.cost.measure if finding.cost and not by_value else None,
        proven=True if check.gate is Gate.SIZE and finding.level is Level.ERROR else None,
        size=size_of(finding, dataset),
    )


def gate_findings(findings: list[Finding], checks: Iterable[Check], dataset: Dataset) -> Gated:
    """Sets known findings apart, and makes notes of new ones that good deliveries also have."""
    if (baseline := dataset.passport.baseline) is None:
        return Gated(findings, [])
    by_name = {check.name: check for check in checks}
    sizes = {known.identity: known.size for known in baseline.findings}
    gated = Gated([], [])
    for finding in findings:
        check = by_name.get(finding.check)
        now = as_known(finding, check, dataset) if check else None
        if check is None or now is None:
            gated.findings.append(finding)
        elif (usual := sizes.get(now.identity)) is None:
            gated.findings.append(_new(finding, check, now, Size(count=0, rows=baseline.rows)))
        elif check.gate is not Gate.TRAIT and (grown := growth(usual, now.size)):
            finding = _raised(finding, usual, now.size)
            gated.findings.append(
                remarked(finding, f"This finding is in the baseline, but {grown}.")
            )
        else:
            gated.known.append(finding)
    gated.findings.sort(key=lambda finding: finding.level.rank)
    return gated


def _new(finding: Finding, check: Check, now: KnownFinding, never: Size) -> Finding:
    if finding.level is Level.NOTE:
        return finding
    if check.gate is Gate.CONTRACT:  # it may have been declared or proposed since
        return remarked(finding, "This finding is not in the baseline.")
    if finding.level is Level.ERROR or check.gate is Gate.NEW:
        return remarked(finding, "This finding is new since the baseline.")
    if check.gate is Gate.TRAIT:
        why = (
            "This finding is new, but does not fail the gate, because findings of this kind "
            "vary between good deliveries."
        )
    elif growth(never, now.size):
        return remarked(
            _raised(finding, never, now.size), "This finding is new since the baseline."
        )
    else:
        why = "This finding is new, but too small to fail the gate."
    return replace(remarked(finding, why), level=Level.NOTE)


def _raised(finding: Finding, usual: Size, now: Size) -> Finding:
    """The good deliveries answer the question whether values that far out are ordinary."""
    if finding.level is Level.QUESTION and distorts(usual, now):
        return replace(finding, level=Level.WARNING)
    return finding


def remarked(finding: Finding, remark: str) -> Finding:
    return replace(finding, price=f"{finding.price} {remark}".strip())
