"""The audit."""

from dataclasses import asdict, dataclass, field
from typing import Any

from tabwitness.auditing.describing.document import describe_audit
from tabwitness.auditing.evidence import Evidence
from tabwitness.auditing.finding import CheckOutcome, Finding, Outcome
from tabwitness.auditing.profile import TableProfile, profile_table
from tabwitness.auditing.running import Dismissed, run_checks
from tabwitness.levels import Level
from tabwitness.report.blocks import Document
from tabwitness.report.result import Result


@dataclass(frozen=True, repr=False)
class Audit(Result):
    table: TableProfile
    findings: tuple[Finding, ...]  # gravest first
    checks: tuple[CheckOutcome, ...]
    dismissed: tuple[Dismissed, ...]
    evidence: Evidence = field(compare=False)

    @classmethod
    def of(cls, evidence: Evidence) -> "Audit":
        findings, dismissed, checks = run_checks(evidence)
        return cls(
            profile_table(evidence), tuple(findings), tuple(checks), tuple(dismissed), evidence
        )

    def fails(self, level: Level | str) -> bool:
        """Whether any finding is at this level or graver."""
        return any(finding.level.reaches(Level(level)) for finding in self.findings)

    @property
    def crashed(self) -> bool:
        return any(check.outcome is Outcome.CRASHED for check in self.checks)

    def document(self) -> Document:
        return describe_audit(self.evidence, self.findings, self.dismissed, self.checks)

    def content(self) -> dict[str, Any]:
        table = asdict(self.table)
        table["columns"] = list(table["columns"])
        table["reading"]["skipped_lines"] = [
            line._asdict() for line in self.table.reading.skipped_lines
        ]
        return {
            "table": table,
            "findings": [finding.to_dict() for finding in self.findings],
            "checks": [asdict(check) for check in self.checks],
            "dismissed": [one.finding.to_dict() | {"reason": one.reason} for one in self.dismissed],
            "ladder": [],
            "branches": [],
        }
