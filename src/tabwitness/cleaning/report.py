"""A cleaning in blocks."""

from collections import Counter

from tabwitness.cleaning.result import Cleaning
from tabwitness.phrasing import counted, listing
from tabwitness.report.blocks import Block, Document, Paragraph, Section, Table
from tabwitness.results.changes import FORMAT, by_action, by_column

_SHOWN = 12
_DONE = {
    "cell": ("changed", "cell"),
    FORMAT: ("reformatted", "cell"),
    "row": ("removed", "row"),
    "column": ("dropped", "column"),
    "name": ("renamed", "column"),
}


def describe_cleaning(result: Cleaning) -> Document:
    wrote = f"Wrote {result.out}"
    wrote += f", and the removed rows to {result.removed}." if result.removed else "."
    if result.out is None:
        wrote = "The cleaned table is in .frame and .dataset."
        if "removed" in result.records:
            wrote += ' The removed rows are in .records["removed"].'
    notices = [Paragraph(notice.message) for notice in result.notices]
    sections = [
        Section("What changed", [*by_action(result.changes), *notices], in_terminal=True),
        Section("What was not fixed", _left(result), in_terminal=True),
        Section("Result", [Paragraph(wrote, quiet=True)], in_terminal=True),
        Section("Every change", by_column(result.changes)),
    ]
    summary = f"{counted(result.rows_in, 'row')} in, {result.rows_out:,} out"
    return Document("clean", result.name, summary, _verdict(result), result.level, sections)


def _verdict(result: Cleaning) -> str:
    totals: Counter[str] = Counter()
    for change in result.changes:
        totals[FORMAT if (change.basis, change.unit) == (FORMAT, "cell") else change.unit] += (
            change.count
        )
    done = [
        f"{verb} {counted(totals[key], noun)}" for key, (verb, noun) in _DONE.items() if totals[key]
    ]
    text = f"{listing(done).capitalize()}." if done else "No value was changed."
    return f"{text} Did not fix {counted(len(result.left), 'finding')}." if result.left else text


def _left(result: Cleaning) -> list[Block]:
    rows = [(left.level, left.message, left.accept or "") for left in result.left[:_SHOWN]]
    blocks: list[Block] = [Table(("Level", "Not fixed", "Name to accept"), rows)]
    if len(result.left) > _SHOWN:
        blocks.append(
            Paragraph(
                f"{len(result.left) - _SHOWN:,} more findings are listed by --json.", quiet=True
            )
        )
    if any(left.accept for left in result.left):
        blocks.append(
            Paragraph(
                "To fix a finding, run clean again with --accept and the name in the last column.",
                quiet=True,
            )
        )
    return blocks
