"""`replay`: rebuild a derived table from the raw bytes, by the steps in its passport."""

import inspect
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import ValidationError

from tabwitness.commands.loading import PathLike, Reading, Subject
from tabwitness.commands.predicting import rebuilding
from tabwitness.commands.saving import LIBRARIES, require_destination, save_copy
from tabwitness.errors import InputError
from tabwitness.experiments.predicting.cache import cache_beside
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.provenance.files import (
    is_at_hand,
    load_passport,
    passport_of,
    save_passport,
    sha256_of,
)
from tabwitness.provenance.lineage import maker_of
from tabwitness.provenance.model import Passport, Resource, Snapshot, Step
from tabwitness.provenance.parts import divide, is_many, list_parts
from tabwitness.report.blocks import Block, Document, Paragraph, Section, Table
from tabwitness.report.result import Result
from tabwitness.scan.local import Progress
from tabwitness.table.writing import EXTENSIONS

# A passport is data. It can name only these commands, and none of their options that is a path.
_SECOND_INPUT = {
    "clean": None,
    "split": None,
    "agreement": None,
    "impute": "fit_on",
    "embed": "fit_on",
    "cluster": None,
    "compare": "current",
    "calibrate": "apply_to",
    rebuilding.COMMAND: None,
}
_PATHS = (
    "out",
    "html",
    "passport",
    "weights",
    "novel",
    "removed",
    "fit_on",
    "table",
    "current",
    "reference",
    "apply_to",
    "save",
)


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
                _stage(
                    one,
                    _locate(one, steps[:at], built, subject.passport_path.parent),
                    home / f"input-{place}",
                )
                for place, one in enumerate(step.inputs)
            ]
            command = _command(step, subject.passport_path.parent)
            path, made = _run(command, step, inputs, home / "output", progress)
            built.append(path)
            results.append(
                Rebuilt(
                    step.command, step.output.path, made.rows, made.content == step.output.content
                )
            )
        if target and results[-1].same:
            save_copy(built[-1], subject, target)
    differing = next((step for step, one in zip(steps, results, strict=True) if not one.same), None)
    explanation = _explain(differing) if differing else _about_the_file(subject, steps[-1])
    return Replay(
        subject.file.name, tuple(results), explanation, target if results[-1].same else None
    )


def _extension(path: str | None) -> str:
    return next((one for one in EXTENSIONS if (path or "").lower().endswith(one)), ".csv")


def _destination(out: PathLike | None, subject: Subject, last: Step) -> Path | None:
    if out is None:
        return None
    path, ending = Path(out).expanduser(), _extension(last.output.path)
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


def _stage(wanted: Snapshot, source: Path, folder: Path) -> Path:
    """A copy, beside the declarations that were in force at the time."""
    folder.mkdir(parents=True)
    path = (
        _copy_parts(source, folder)
        if is_many(source)
        else shutil.copyfile(source, folder / source.name)
    )
    if wanted.declarations is not None:
        try:
            table = Resource.model_validate(wanted.declarations)
        except ValidationError:
            raise InputError("The declarations in the passport's lineage are damaged.") from None
        save_passport(
            Passport(resources=[table.model_copy(update={"lineage": None})]), passport_of(path)
        )
    return path


def _copy_parts(table: Path, folder: Path) -> Path:
    found = list_parts(table)
    for name in found.names:
        (folder / "parts" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(found.root / name, folder / "parts" / name)
    return folder.joinpath("parts", *divide(table)[1])


def _command(step: Step, folder: Path) -> Callable[..., object]:
    if step.command not in _SECOND_INPUT or not step.inputs:
        raise InputError(
            f"The lineage has a step {quoted(step.command)}, which this version cannot run."
        )
    if step.command == rebuilding.COMMAND:
        # Never the command itself: a passport must not be able to cause a network call.
        written = folder.absolute() / (step.output.path or "table")
        return partial(rebuilding.rebuild, cache_beside(written))
    module = import_module(f"tabwitness.commands.{step.command}")
    command: Callable[..., object] = getattr(module, step.command)
    return command


def _run(
    command: Callable[..., object],
    step: Step,
    inputs: list[Path],
    folder: Path,
    progress: Progress | None,
) -> tuple[Path, Snapshot]:
    allowed = {*inspect.signature(command).parameters, *Reading.__annotations__} - {
        "progress",
        "reading",
    }
    if refused := [
        name for name, value in step.options.items() if name not in allowed or _is_path(name, value)
    ]:
        raise InputError(
            f"The lineage gives {step.command} an option that it may not set: "
            f"{listing(map(quoted, refused))}."
        )
    folder.mkdir()
    output = folder if step.command == "split" else folder / f"table{_extension(step.output.path)}"
    options, second = dict(step.options), _SECOND_INPUT[step.command]
    if step.command == "compare":
        # The novel rows come from the current table, which is therefore their first input.
        inputs = inputs[::-1] if step.part == "novel" else inputs
        options["novel" if step.part == "novel" else "weights"] = output
    else:
        options["out"] = output
    if step.command == "calibrate":
        # With --apply-to, the table that it learns from is its argument, and its second input.
        inputs = inputs[::-1]
    if second and len(inputs) > 1:
        options[second] = inputs[1]
    try:
        command(inputs[0], progress=progress, **options)
    except (TypeError, AttributeError) as error:
        raise InputError(
            f"The options of {step.command} in the lineage are damaged ({error})."
        ) from None
    for file in sorted(folder.rglob("*.passport.json")):
        made = (load_passport(file).table.lineage or [])[-1]
        if made.part == step.part:
            return file.with_name(file.name.removesuffix(".passport.json")), made.output
    raise InputError(
        f"Run again, {step.command} wrote no {step.part or 'such'} table. {_explain(step)}"
    )


def _is_path(name: str, value: Any) -> bool:
    if name == "calibrator":  # the lineage holds the calibrator itself
        return not isinstance(value, dict)
    return name in _PATHS or name.endswith("passport")


def _explain(step: Step) -> str:
    then = {"tabwitness": step.version, **(step.libraries or {})}
    now = {name: version(name) for name in ("tabwitness", *LIBRARIES) if name in then}
    changed = [
        f"{name} was {then[name]} and is {now[name]}" for name in now if then[name] != now[name]
    ]
    if changed:
        return (
            f"The first difference is at {step.command}, and may come from versions: "
            f"{listing(changed)}."
        )
    return (
        f"The first difference is at {step.command}. No library's version has changed, so the "
        "passport may have been edited."
    )


def _about_the_file(subject: Subject, last: Step) -> str:
    if (
        subject.file
        and subject.file.is_file()
        and f"sha256:{sha256_of(subject.file)}" != last.output.hash
    ):
        return f"{subject.file.name} itself has been changed since it was written."
    return ""
