"""`replay`: rebuild a derived table from the raw bytes, by the steps in its passport."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tabwitness.commands.destinations import require_destination
from tabwitness.commands.rerunning import (
    command_of,
    ending_of,
    explain_difference,
    run_step,
    stage_input,
)
from tabwitness.commands.saving import save_copy
from tabwitness.commands.subject import PathLike, Subject
from tabwitness.errors import InputError
from tabwitness.levels import Level
from tabwitness.phrasing import counted
from tabwitness.provenance.files import (
    is_at_hand,
    sha256_of,
)
from tabwitness.provenance.lineage import maker_of
from tabwitness.provenance.model import Snapshot, Step
from tabwitness.report.blocks import Block, Document, Paragraph, Section, Table
from tabwitness.report.result import Result
from tabwitness.scan.running import Progress


@dataclass(frozen=True)
class Rebuilt:
    command: str
    path: str | None
    rows: int
    same: bool


@dataclass(frozen=True, repr=False)
class Replay(Result):
    name: str
    steps: tuple[Rebuilt, ...]
    explanation: str  # of a difference
    out: Path | None = None

    @property
    def ok(self) -> bool:
        return self.steps[-1].same

    def content(self) -> dict[str, Any]:
        steps = [vars(step) for step in self.steps]
        return {
            "ok": self.ok,
            "steps": steps,
            "explanation": self.explanation or None,
            "out": self.out and str(self.out),
        }

    def document(self) -> Document:
        rows = [
            (one.command, one.path or "", f"{one.rows:,}", "same" if one.same else "DIFFERS")
            for one in self.steps
        ]
        blocks: list[Block] = [Table(("Step", "Table", "Rows", "Content"), rows, frozenset([2]))]
        blocks += [
            Paragraph(text) for text in (self.explanation, self.out and f"Wrote {self.out}") if text
        ]
        verdict = (
            "Rebuilt from the raw bytes, with the same content."
            if self.ok
            else "The rebuilt table differs."
        )
        section = Section("Steps", blocks, in_terminal=True)
        return Document(
            "replay",
            self.name,
            counted(len(rows), "step"),
            verdict,
            None if self.ok else Level.ERROR,
            [section],
        )


def replay(
    table: PathLike,
    *,
    out: PathLike | None = None,
    passport: PathLike | None = None,
    progress: Progress | None = None,
) -> Replay:
    """Run the steps in a table's lineage again, and compare the content. `ok` tells if it matches.

    The work is done in a temporary folder, and only the original inputs need exist. If it matches,
    `out` receives the rebuilt table. That may be the table's own name, if the table is lost.
    """
    subject = Subject.of(table, passport)
    steps = subject.passport.table.lineage
    if not steps or subject.file is None or subject.passport_path is None:
        raise InputError(
            "This table has no lineage to replay. Only tables that tabwitness wrote have one."
        )
    target = _destination(out, subject, steps[-1])
    with TemporaryDirectory(prefix="tabwitness-") as folder:
        built: list[Path] = []
        results = []
        for at, step in enumerate(steps):
            home = Path(folder) / str(at)
            inputs = [
                stage_input(
                    one,
                    _locate(one, steps[:at], built, subject.passport_path.parent),
                    home / f"input-{place}",
                )
                for place, one in enumerate(step.inputs)
            ]
            command = command_of(step, subject.passport_path.parent)
            path, made = run_step(command, step, inputs, home / "output", progress)
            built.append(path)
            results.append(
                Rebuilt(
                    step.command, step.output.path, made.rows, made.content == step.output.content
                )
            )
        if target and results[-1].same:
            save_copy(built[-1], subject, target)
    differing = next((step for step, one in zip(steps, results, strict=True) if not one.same), None)
    explanation = (
        explain_difference(differing) if differing else _about_the_file(subject, steps[-1])
    )
    return Replay(
        subject.file.name, tuple(results), explanation, target if results[-1].same else None
    )


def _destination(out: PathLike | None, subject: Subject, last: Step) -> Path | None:
    if out is None:
        return None
    path, ending = Path(out).expanduser(), ending_of(last.output.path)
    if not path.name.lower().endswith(ending):
        raise InputError(f"The table was written as {ending}, so --out must end with that too.")
    lost = subject.file and not subject.file.exists() and path.resolve() == subject.file.resolve()
    return path if lost else require_destination(path, [subject])


def _locate(wanted: Snapshot, earlier: list[Step], built: list[Path], folder: Path) -> Path:
    if maker := maker_of(wanted, earlier):
        return built[earlier.index(maker)]
    if wanted.path is None:
        raise InputError(
            "A step started from a table in memory, which cannot be found again. Save it as a "
            "file first."
        )
    path = folder / wanted.path
    if not is_at_hand(path):
        raise InputError(f"The lineage starts from {path}, which is not there. Put it back.")
    if f"sha256:{sha256_of(path)}" != wanted.hash:
        raise InputError(
            f"{path} has changed since the table was made from it. Put the original back."
        )
    return path


def _about_the_file(subject: Subject, last: Step) -> str:
    if (
        subject.file
        and is_at_hand(subject.file)
        and f"sha256:{sha256_of(subject.file)}" != last.output.hash
    ):
        return f"{subject.file.name} itself has been changed since it was written."
    return ""
