"""A cleaning in blocks."""

from collections import Counter
from typing import TYPE_CHECKING

from tabwitness.phrasing import counted, listing
from tabwitness.report.blocks import Block, Document, Paragraph, Section, Table

if TYPE_CHECKING:
    from tabwitness.preparation.cleaning.result import Changed, Cleaning

_SHOWN = 12
_VERBS = {"cell": "changed", "row": "removed", "column": "dropped"}


def describe_cleaning(result: "Cleaning") -> Document:
    wrote = f"Wrote {result.out}"
    wrote += f", and the removed rows to {result.removed}." if result.removed else "."
    notices = map(Paragraph, result.notices)
    sections = [
        Section("What changed", [*_by_action(result), *notices], in_terminal=True),
        Section("What was left", _left(result), in_terminal=True),
        Section("Result", [Paragraph(wrote, quiet=True)], in_terminal=True),
        Section("Every change", _by_column(result)),
    ]
    return Document(
        "clean",
        result.name,
        f"{counted(result.rows_in, 'row')} in, {result.rows_out:,} out",
        _verdict(result),
        min((one.level for one in result.left), key=lambda level: level.rank, default=None),
        [one for one in sections if one.blocks],
    )


def _verdict(result: "Cleaning") -> str:
    totals: Counter[str] = Counter()
    for one in result.changes:
        totals[one.unit] += one.count
    done = [
        f"{verb} {counted(totals[unit], unit)}" for unit, verb in _VERBS.items() if totals[unit]
    ]
    text = f"{listing(done).capitalize()}." if done else "No value was changed."
    return text + f" Left {counted(len(result.left), 'finding')} open." * bool(result.left)


def _by_action(result: "Cleaning") -> list[Block]:
    grouped: dict[tuple[str, str, str], list[Changed]] = {}
    for change in result.changes:
        grouped.setdefault((change.action, change.basis, change.unit), []).append(change)
    rows = [
        (
            counted(sum(one.count for one in group), unit),
            action,
            listing(dict.fromkeys(name for one in group for name in one.columns), 3),
            basis,
        )
        for (action, basis, unit), group in grouped.items()
    ]
    return [Table(("Changed", "How", "In", "Because it is"), rows)] if rows else []


def _by_column(result: "Cleaning") -> list[Block]:
    rows = [
        (
            ", ".join(one.columns),
            one.action,
            counted(one.count, one.unit),
            ", ".join(map(str, one.rows)),
        )
        for one in result.changes
    ]
    return [Table(("Column", "How", "Changed", "First rows"), rows, frozenset({2}))] if rows else []


def _left(result: "Cleaning") -> list[Block]:
    rows = [(one.level, one.message, one.accept or "") for one in result.left[:_SHOWN]]
    blocks: list[Block] = [Table(("Level", "Left as it was", "--accept"), rows)] if rows else []
    if len(result.left) > _SHOWN:
        blocks.append(Paragraph(f"{len(result.left) - _SHOWN:,} more are in --json.", quiet=True))
    if any(one.accept for one in result.left):
        blocks.append(Paragraph("To mend one, run again with --accept and its name.", quiet=True))
    return blocks
