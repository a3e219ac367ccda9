"""A verification and a replay in blocks."""

from tabwitness.lineage.result import Replay, Verification
from tabwitness.passports.lineage import Comparison
from tabwitness.phrasing import counted, listing
from tabwitness.report.blocks import Document, Paragraph, Section, Table


def describe_verification(result: Verification) -> Document:
    changed = listing(
        comparison.subject for comparison in result.comparisons if not comparison.same
    )
    unchecked = listing(
        comparison.subject for comparison in result.comparisons if not comparison.checked
    )
    verdict = "The table matches its passport."
    if changed:
        verdict = f"Verification failed for: {changed}."
    elif unchecked:
        verdict = f"Only partly verified. Not checked: {unchecked}. Everything else matches."
    rows = [
        (comparison.subject, _result(comparison), comparison.detail)
        for comparison in result.comparisons
    ]
    section = Section("Comparison", [Table(("What", "Result", "Detail"), rows)], in_terminal=True)
    return Document("verification", result.name, "", verdict, result.level, [section])


def describe_replay(result: Replay) -> Document:
    rows = [
        (step.command, step.path or "", f"{step.rows:,}", "same" if step.same else "DIFFERS")
        for step in result.steps
    ]
    table = Table(("Step", "Table", "Rows", "Content"), rows, frozenset([2]))
    wrote = Paragraph(f"Wrote {result.out}" if result.out else "")
    verdict = "The rebuilt table differs."
    if result.ok:
        verdict = "The table was rebuilt from its original inputs, and the content is the same."
    section = Section("Steps", [table, Paragraph(result.explanation), wrote], in_terminal=True)
    summary = counted(len(rows), "step")
    return Document("replay", result.name, summary, verdict, result.level, [section])


def _result(comparison: Comparison) -> str:
    return "FAILS" if not comparison.same else "ok" if comparison.checked else "-"
