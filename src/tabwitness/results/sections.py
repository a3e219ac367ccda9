"""The parts that many reports share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tabwitness.findings import CheckOutcome, Finding, most_severe_first
from tabwitness.levels import Level
from tabwitness.phrasing import counted
from tabwitness.report.blocks import Block, Document, Facts, Item, Items, Paragraph, Section, Table

# Nobody reads more, and the page must stay small enough to mail.
MOST_ITEMS = 60


def notices_section(notices: Iterable[Finding]) -> Section:
    pairs = [(str(notice.level), notice.message) for notice in most_severe_first(notices)]
    return Section("What to keep in mind", [Facts(pairs)], in_terminal=True)


def item_of(finding: Finding, where: str = "") -> Item:
    return Item(
        finding.level, finding.check, finding.headline, finding.price, finding.evidence, where,
        finding.advice, finding.command, finding.exhibit.charts,
    )  # fmt: skip


def findings_section(
    items: Sequence[Item], total: int, unrun: Iterable[CheckOutcome], remarks: Iterable[str]
) -> Section:
    """The first `items` of `total`, then the checks that gave no answer."""
    more = f"The JSON output lists {counted(total - len(items), 'more finding')}."
    verbs = {"skipped": "was skipped", "crashed": "crashed"}
    blocks: tuple[Block, ...] = (
        Items(items),
        Paragraph(more if total > len(items) else "", quiet=True),
        *(Paragraph(f"The check {c.check} {verbs[c.outcome]}: {c.reason}") for c in unrun),
        Paragraph(" ".join(remarks), quiet=True),
    )
    return Section("Findings", blocks, in_terminal=True)


def with_findings(document: Document, findings: Iterable[Finding]) -> Document:
    """A summary that lists no findings gains those that could fail a gate."""
    shown = (block for part in document.sections if part.in_terminal for block in part.blocks)
    if any(isinstance(block, Items) for block in shown):
        return document
    items = [item_of(finding) for finding in findings if finding.level is not Level.NOTE]
    section = Section("Findings", [Items(items)], in_terminal=True)
    return replace(document, sections=[section, *document.sections])


def checks_section(checks: Iterable[CheckOutcome]) -> Section:
    rows = [(check.check, check.outcome.replace("-", " "), check.reason) for check in checks]
    return Section("Checks", [Table(("Check", "Outcome", "Reason"), rows)])


def dismissed_section(dismissed: Iterable[tuple[Finding, str]]) -> Section:
    rows = [(finding.headline, reason) for finding, reason in dismissed]
    return Section("Dismissed", [Table(("Finding", "Reason"), rows[:MOST_ITEMS], wraps=True)])
