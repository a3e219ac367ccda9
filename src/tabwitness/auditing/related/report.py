"""One report on several tables: their links, then what is wrong with any of them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tabwitness.auditing.related.result import Link, RelatedAudit
from tabwitness.auditing.report.document import verdict_of
from tabwitness.checks.redaction.result import NOTICE
from tabwitness.findings import Finding, Outcome
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, percent
from tabwitness.report.blocks import (
    Arrow,
    Diagram,
    Document,
    Item,
    Items,
    Node,
    Paragraph,
    Question,
    Questions,
    Section,
    Table,
)
from tabwitness.results.sections import MOST_ITEMS, checks_section, findings_section, item_of

# With these many links and findings, the summary fits a screen.
_LINKS_IN_TERMINAL, _FINDINGS_IN_TERMINAL = 5, 3
_CAPTION = (
    "Each arrow runs from a column to the table that it refers to. Dashed arrows are proposed "
    "foreign keys, and solid arrows are declared ones. A table's dot has the colour of its most "
    "severe finding."
)


def describe_related(
    result: RelatedAudit,
    shapes: Mapping[str, tuple[int, int]],
    remarks: Sequence[Finding],
    views: Sequence[str],
) -> Document:
    """`shapes` has each table's rows and columns. No table's own audit has the `remarks`."""
    documents = {name: audit.document() for name, audit in result.tables.items()}
    items = list(map(item_of, remarks))
    items += [item for name, document in documents.items() for item in _items(name, document)]
    items.sort(key=lambda item: (item.level.rank, item.tag != "broken-key"))
    level, verdict = verdict_of([item.level for item in items], result.crashed, several=True)
    links = sorted(result.links, key=lambda link: (link.level or Level.NOTE).rank)
    crashed = [check for check in result.checks if check.outcome is Outcome.CRASHED]
    notices = [NOTICE] if result.redacted else []
    if views:
        notices.append(f"Views were not checked: {listing(views)}. Pass --table to check one.")
    if result.saved_cells:
        path, count = result.saved_cells
        notices.append(f"Listed {counted(count, 'flagged cell')} in {path}.")
    findings = findings_section(items[:MOST_ITEMS], len(items), crashed, notices)
    none = Paragraph("" if links else "No foreign key between the tables was found.")
    advice = "Audit a single table to see its columns, how it was read and its open questions."
    sections = [
        Section("How the tables are related", [_diagram(result, shapes)]),
        Section("Links", [_links(links), none], True, terminal_rows=_LINKS_IN_TERMINAL),
        replace(findings, terminal_rows=_FINDINGS_IN_TERMINAL),
        Section("Tables", [_tables(result, shapes), Paragraph(advice, quiet=True)]),
        _proposals(links),
        checks_section(result.checks),
    ]
    rows = sum(rows for rows, _ in shapes.values())
    counts = counted(len(shapes), "table"), counted(rows, "row"), counted(len(links), "link")
    return Document("audit", result.name, ", ".join(counts), verdict, level, sections)


def in_table(table: str, headline: str) -> str:
    """Most headlines open with a column's name and a colon.

    >>> in_table("orders", "total: 3 values are negative."), in_table("orders", "2 rows repeat.")
    ('orders.total: 3 values are negative.', 'orders: 2 rows repeat.')
    """
    return f"{table}.{headline}" if re.match(r"\w+: ", headline) else f"{table}: {headline}"


def _items(table: str, document: Document) -> Iterator[Item]:
    for block in (block for section in document.sections for block in section.blocks):
        for item in block.items if isinstance(block, Items) else ():
            yield replace(item, headline=in_table(table, item.headline))


def _columns(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def _start(link: Link) -> str:
    return f"{link.table}.{_columns(link.columns)}"


def _end(link: Link) -> str:
    return f"{link.parent}.{_columns(link.parent_columns)}"


def _unmatched(link: Link) -> str:
    """Near matches count too, since a join loses them as it does orphans."""
    count = link.orphans + link.near_matches
    return f"{count:,} ({percent(count / link.rows)})" if count else "0"


def _arrow_label(link: Link) -> str:
    count = link.orphans + link.near_matches
    return f"{percent(count / link.rows)} unmatched" if count else link.level or ""


def _links(links: Sequence[Link]) -> Table:
    rows = [(_start(link), _end(link), _unmatched(link), link.source) for link in links]
    return Table(("Column", "Refers to", "Unmatched", "Source"), rows, frozenset({2}))


def _highest_level(result: RelatedAudit, table: str) -> Level | None:
    levels = (finding.level for finding in result.findings if finding.table == table)
    return next((level for level in levels if level is not Level.NOTE), None)


def _diagram(result: RelatedAudit, shapes: Mapping[str, tuple[int, int]]) -> Diagram:
    nodes = [
        Node(name, counted(rows, "row"), _highest_level(result, name))
        for name, (rows, _) in shapes.items()
    ]
    arrows = [
        Arrow(
            link.table,
            link.parent,
            f"{_columns(link.columns)} → {_end(link)}",
            _arrow_label(link),
            link.level,
            dashed=link.source == "proposed",
        )
        for link in result.links
    ]
    return Diagram(nodes, arrows, _CAPTION)


def _tables(result: RelatedAudit, shapes: Mapping[str, tuple[int, int]]) -> Table:
    lines = []
    for name, (rows, columns) in shapes.items():
        tally = Counter(finding.level for finding in result.findings if finding.table == name)
        found = (
            listing(counted(count, level) for level, count in tally.items()) if tally else "none"
        )
        lines.append((name, f"{rows:,}", f"{columns:,}", found))
    return Table(("Table", "Rows", "Columns", "Findings"), lines, frozenset({1, 2}))


def _proposals(links: Sequence[Link]) -> Section:
    questions = [
        Question(
            f"Does {_start(link)} refer to {_end(link)}?",
            f"Evidence: {'; '.join(link.evidence)}.",
            link.command,
        )
        for link in links
        if link.source == "proposed"
    ]
    return Section("Links to confirm", [Questions(questions)] if questions else [])
