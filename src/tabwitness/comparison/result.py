"""The comparison."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tabwitness.checks.runner import Dismissed
from tabwitness.comparison.joint import JointShift
from tabwitness.comparison.pair import Pair
from tabwitness.comparison.shifts import Shift
from tabwitness.dataset.roles.resolver import Roles
from tabwitness.findings import CheckOutcome, Finding
from tabwitness.results.base import CheckedResult
from tabwitness.results.changes import Written


@dataclass(frozen=True, repr=False)
class Comparison(CheckedResult, Written):
    """How two tables differ, and which rows, entities and periods they share.

    Attributes
    ----------
    findings
        The findings, most severe first. Their `rows` are rows of the current table.
    checks
        The outcome of each check.
    dismissed
        The findings that a passport dismisses, each with its reason.
    shifts
        One drift test for each column and aspect, with its `distance` and adjusted `p_value`.
    permuted
        What the permutation tests shuffled: "rows", "groups" or "time blocks".
    joint
        The drift of the joint distribution, from a density ratio, or None if it was not estimated.
    weights_file, novel_file
        The files that `weights` and `novel` wrote, or None.
    """

    found: tuple[Finding, ...]
    checks: tuple[CheckOutcome, ...]
    dismissed: tuple[Dismissed, ...]
    shifts: tuple[Shift, ...]
    permuted: str | None
    joint: JointShift | None = field(compare=False)
    pair: Pair = field(compare=False)
    weights_file: Path | None = None
    novel_file: Path | None = None

    @property
    def roles(self) -> Roles:
        return self.pair.roles

    def content(self) -> dict[str, Any]:
        tables = [
            {
                "name": dataset.name,
                "rows": dataset.rows,
                "sha256": dataset.sha256,
                "sample_rows": len(rows),
            }
            for dataset, rows in zip(self.pair.sides, self.pair.sampled_rows, strict=True)
        ]
        joint = self.joint and {
            "columns": list(self.joint.columns),
            "divergence": asdict(self.joint.divergence),
            "auc": self.joint.auc,
            "p_value": self.joint.p_value,
            "effective_rows": self.joint.effective_rows,
            "novel_share": self.joint.novel_share,
        }
        files = {"weights": self.weights_file, "novel": self.novel_file}
        return {
            "reference": tables[0],
            "current": tables[1],
            "roles": self.roles.to_dict(),
            "checks": [asdict(check) for check in self.checks],
            "dismissed": [
                dismissed.finding.to_dict() | {"reason": dismissed.reason}
                for dismissed in self.dismissed
            ],
            "shifts": [asdict(shift) for shift in self.shifts],
            "permuted": self.permuted,
            "joint": joint,
            "notices": [notice.message for notice in self.notices],
            "files": {name: path and str(path) for name, path in files.items()},
        }
