"""A comparison as a report."""

from collections import Counter
from collections.abc import Sequence

from tabwitness.comparison.joint import FEWEST_ROWS
from tabwitness.comparison.pair import Pair
from tabwitness.comparison.result import Comparison
from tabwitness.comparison.shifts import Shift
from tabwitness.findings import Finding, Outcome
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, number, percent, shortened
from tabwitness.report.blocks import Block, Document, Facts, Item, Paragraph, Section, Table
from tabwitness.results.sections import (
    MOST_ITEMS,
    checks_section,
    dismissed_section,
    findings_section,
    item_of,
)

_MOST_SHIFTS = 100
NO_JOINT = (
    f"A density ratio needs {FEWEST_ROWS} rows in each table, and a shared column that varies and "
    "is not an id, a time or the target."
)


def describe_comparison(result: Comparison) -> Document:
    items = [_item(finding) for finding in result.findings[:MOST_ITEMS]]
    unrun = [
        check for check in result.checks if check.outcome in (Outcome.CRASHED, Outcome.SKIPPED)
    ]
    sections = [
        findings_section(items, len(result.findings), unrun, (n.message for n in result.notices)),
        Section("Columns", _columns(result)),
        Section("Joint distribution", _joint(result)),
        checks_section(result.checks),
        dismissed_section((answer.finding, answer.reason) for answer in result.dismissed),
    ]
    level, verdict = verdict_of(result)
    return Document("compare", *heading_of(result.pair), verdict, level, sections)


def heading_of(pair: Pair) -> tuple[str, str]:
    """The title and the summary."""
    reference, current = pair.sides
    return (
        f"{reference.name if reference.sha256 else 'reference'} against "
        f"{current.name if current.sha256 else 'current'}",
        f"{reference.rows:,} and {counted(current.rows, 'row')}, "
        f"{counted(len(pair.matches), 'shared column')}",
    )


def _item(finding: Finding) -> Item:
    rows = ", ".join(map(str, finding.rows))
    return item_of(finding, rows and f"Example rows of the current table: {rows}.")


def verdict_of(result: Comparison) -> tuple[Level | None, str]:
    counts = Counter(
        finding.level for finding in result.findings if finding.level is not Level.NOTE
    )
    if counts:
        tally = listing(counted(count, str(level)) for level, count in counts.items())
        return next(iter(counts)), f"Review these before you use the tables together: {tally}."
    if any(outcome.outcome in (Outcome.CRASHED, Outcome.SKIPPED) for outcome in result.checks):
        return Level.WARNING, "The comparison is incomplete."
    return None, "No material drift or contamination was found."


def _columns(result: Comparison) -> list[Block]:
    if not result.shifts:
        return []
    pair, shifts = result.pair, result.shifts
    sizes = [len(rows) for rows in pair.sampled_rows]
    units = " or ".join(sorted({shift.permuted for shift in shifts}))
    how = f"Measured on {sizes[0]:,} and {sizes[1]:,} rows. The p-values come from permuting "
    how += f"{units}, and are adjusted for all {counted(len(shifts), 'test')}."
    how += " Size is the Kolmogorov-Smirnov distance for numbers, the total variation distance "
    how += "for categories, and the change in proportion for missing values."
    valued = {shift.column for shift in shifts if shift.aspect != "missing"}
    if passed := [name for name in pair.shared if name not in valued]:
        why = (f"{n} ({pair.labels.get(n, 'constant, empty or free text')})" for n in passed)
        how += f" Values not compared: {listing(why, 12)}."
    return [shifts_table(shifts), Paragraph(how, quiet=True)]


def shifts_table(shifts: Sequence[Shift]) -> Table:
    verdict = {True: "drift", False: ""}
    ranked = sorted(shifts, key=lambda shift: (not shift.drifted, -shift.distance))
    rows = [
        (shortened(s.column), s.aspect, f"{s.distance:.3f}", f"{s.p_value:.3f}", verdict[s.drifted])
        for s in ranked[:_MOST_SHIFTS]
    ]
    return Table(("Column", "Compared", "Size", "p", "Verdict"), rows, frozenset([2, 3]))


def _joint(result: Comparison) -> list[Block]:
    joint = result.joint
    if joint is None:
        return [Paragraph(NO_JOINT, quiet=True)]
    found = joint.divergence
    facts = [
        ("Columns", listing(joint.columns, 12)),
        ("Divergence", f"{found.value:.2f} (95% CI {found.low:.2f} to {found.high:.2f})"),
        ("Distinguishing the tables", f"AUC {joint.auc:.2f}, p = {number(joint.p_value, 2)}"),
        (
            "Effective sample size of the reference",
            f"{joint.effective_rows:,.0f} of {result.pair.rows[0]:,}",
        ),
        ("Novel current rows", percent(joint.novel_share)),
    ]
    return [Facts(facts)]
