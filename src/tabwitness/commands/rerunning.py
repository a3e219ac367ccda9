"""Runs one recorded step again, with only the commands and options that a passport may name."""

import inspect
import shutil
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tabwitness.commands.loading import Reading
from tabwitness.commands.predicting import rebuilding
from tabwitness.commands.saving import LIBRARIES
from tabwitness.errors import InputError
from tabwitness.experiments.predicting.cache import cache_beside
from tabwitness.phrasing import listing, quoted
from tabwitness.provenance.files import (
    load_passport,
    passport_of,
    save_passport,
)
from tabwitness.provenance.model import Passport, Resource, Snapshot, Step
from tabwitness.provenance.parts import divide, is_many, list_parts
from tabwitness.scan.running import Progress
from tabwitness.table.writing import EXTENSIONS

# A passport is data. It can name only these commands, and none of their options that is a path
# or a cluster.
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
    "spark",
)


def ending_of(path: str | None) -> str:
    return next((one for one in EXTENSIONS if (path or "").lower().endswith(one)), ".csv")


def stage_input(wanted: Snapshot, source: Path, folder: Path) -> Path:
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


def command_of(step: Step, folder: Path) -> Callable[..., object]:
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


def run_step(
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
    output = folder if step.command == "split" else folder / f"table{ending_of(step.output.path)}"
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
        f"Run again, {step.command} wrote no {step.part or 'such'} table. "
        f"{explain_difference(step)}"
    )


def _is_path(name: str, value: Any) -> bool:
    if name == "calibrator":  # the lineage holds the calibrator itself
        return not isinstance(value, dict)
    return name in _PATHS or name.endswith("passport")


def explain_difference(step: Step) -> str:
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
