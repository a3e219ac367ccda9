"""What `clean` did, and what it left."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing
from tabwitness.report.blocks import Block, Document, Paragraph, Section, Table
from tabwitness.report.result import Result

_SHOWN = 12


@dataclass(frozen=True)
class Changed:
    check: str
    columns: tuple[str, ...]
    action: str
    basis: str  # "proven", "declared" or "accepted"
    count: int
    unit: str  # "cell", "row" or "column"
    rows: tuple[int, ...] = ()  # examples, counted from 1 in the input


@dataclass(frozen=True)
class Left:
    check: str
    level: Level
    message: str
    accept: str | None  # what to give --accept, if clean can mend it


@dataclass(frozen=True, repr=False)
class Cleaning(Result):
    name: str
    out: Path
    removed: Path | None
    rows_in: int
    rows_out: int
    changes: tuple[Changed, ...]
    left: tuple[Left, ...]
    notices: tuple[str, ...]

    def content(self) -> dict[str, Any]:
        return {
            "out": str(self.out),
            "removed": self.removed and str(self.removed),
            "rows_in": self.rows_in,
            "rows_out": self.rows_out,
            "changes": [asdict(change) for change in self.changes],
            "left": [asdict(one) for one in self.left],
            "notices": list(self.notices),
        }

    def document(self) -> Document:
        grouped: dict[tuple[str, str, str], list[Changed]] = {}
        for change in self.changes:
            grouped.setdefault((change.action, change.basis, change.unit), []).append(change)
        done = [
            (
                counted(sum(one.count for one in group), unit),
                action,
                listing((name for one in group for name in one.columns), 3),
                basis,
            )
            for (action, basis, unit), group in grouped.items()
        ]
        changed: list[Block] = (
            [Table(("Changed", "How", "In", "Because it is"), done)]
            if done
            else [Paragraph("No value was changed.")]
        )
        changed += [Paragraph(notice) for notice in self.notices]
        left = [(one.level, one.message, one.accept or "") for one in self.left[:_SHOWN]]
        remaining: list[Block] = [Table(("Level", "Left as it was", "--accept"), left)] * bool(left)
        if len(self.left) > _SHOWN:
            remaining.append(
                Paragraph(f"{len(self.left) - _SHOWN:,} more are in --json.", quiet=True)
            )
        sections = [
            Section("What changed", changed, in_terminal=True),
            Section("What was left", remaining, in_terminal=True),
        ]
        summary = f"{counted(self.rows_in, 'row')} in, {self.rows_out:,} out"
        verdict = f"Wrote {self.out}" + (
            f", and the removed rows to {self.removed}" if self.removed else ""
        )
        return Document(
            "cleaning", self.name, summary, verdict, None, [one for one in sections if one.blocks]
        )
