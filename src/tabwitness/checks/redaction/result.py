"""A redacted audit or comparison."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from operator import attrgetter
from typing import Any

from tabwitness.findings import CheckOutcome, Finding
from tabwitness.phrasing import listing
from tabwitness.report.blocks import Document, Item, Items, Paragraph, Section, Table
from tabwitness.results.base import CheckedResult
from tabwitness.results.sections import MOST_ITEMS

NOTICE = "This report is redacted: it shows names, counts and row numbers, but no cell values."


@dataclass(frozen=True, repr=False)
class Redacted(CheckedResult):
    """An audit or comparison with no cell values in it, as `redact=True` returns.

    It keeps no reference to the table, so the object itself is safe to share.

    Attributes
    ----------
    findings
        The findings, reworded from their checks, columns and counts alone.
    checks
        How each check ended.
    dismissed
        The findings that the passport dismisses.
    """

    found: tuple[Finding, ...]
    checks: tuple[CheckOutcome, ...]
    dismissed: tuple[Finding, ...]
    _facts: dict[str, Any]  # the rest of its JSON
    _document: Document
    describe: Callable[[Any], Document] = field(
        default=attrgetter("_document"), kw_only=True, compare=False
    )

    def content(self) -> dict[str, Any]:
        return {
            "redacted": True,
            **deepcopy(self._facts),
            "checks": [asdict(check) for check in self.checks],
            "dismissed": [finding.to_dict() | {"reason": None} for finding in self.dismissed],
        }


def findings_section(findings: Sequence[Finding], dismissed: Sequence[Finding]) -> Section:
    items = [_item(finding) for finding in findings[:MOST_ITEMS]]
    notices = [NOTICE]
    if more := len(findings) - len(items):
        notices.append(f"{more:,} more findings are left out here; --json has all.")
    if dismissed:
        notices.append(
            f"Dismissed: {listing(dict.fromkeys(finding.check for finding in dismissed))}."
        )
    return Section(
        "Findings", [Items(items), Paragraph(" ".join(notices), quiet=True)], in_terminal=True
    )


def checks_section(checks: Sequence[CheckOutcome]) -> Section:
    rows = [(outcome.check, outcome.outcome.replace("-", " ")) for outcome in checks]
    return Section("Checks", [Table(("Check", "Outcome"), rows)])


def _item(finding: Finding) -> Item:
    noun, places = ("lines", finding.lines) if finding.lines else ("rows", finding.rows)
    where = f"Example {noun}: {', '.join(map(str, places[:10]))}." if places else ""
    return Item(
        finding.level, finding.check, finding.headline, finding.price, (), where, finding.advice
    )
