"""Runs one recorded step again, with only the commands and options that a passport may name."""

import shutil
from collections.abc import Callable
from copy import copy
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from tabwitness.calibration.api import LAST_IN_ORDER, calibrate
from tabwitness.calibration.options import CalibrateOptions
from tabwitness.cleaning.api import clean
from tabwitness.cleaning.options import CleanOptions
from tabwitness.clustering.api import cluster
from tabwitness.clustering.options import ClusterOptions
from tabwitness.comparison.api import compare
from tabwitness.comparison.options import CompareOptions
from tabwitness.dataset.saving.tables import LIBRARIES
from tabwitness.embedding.api import embed
from tabwitness.embedding.options import EmbedOptions
from tabwitness.errors import InputError
from tabwitness.experiments.llm import rebuild
from tabwitness.experiments.llm.cache import cache_beside
from tabwitness.experiments.llm.options import RebuildOptions
from tabwitness.imputation.api import impute
from tabwitness.imputation.options import ImputeOptions
from tabwitness.io.remote import Remote
from tabwitness.io.writing import EXTENSIONS
from tabwitness.lineage.fixes import fixes_since
from tabwitness.options import Options, keywords_of
from tabwitness.passports.files import load_passport, passport_of, save_passport
from tabwitness.passports.model import Passport, Resource, Snapshot, Step
from tabwitness.passports.parts import divide, is_many, list_parts
from tabwitness.phrasing import listing, quoted
from tabwitness.raters.api import agreement
from tabwitness.raters.options import AgreementOptions
from tabwitness.scan.running import Progress
from tabwitness.splitting.api import split
from tabwitness.splitting.options import SplitOptions


class _Replayed(NamedTuple):
    function: Callable[..., object]
    options: type[Options]
    second_input: str | None = None  # the keyword that takes a second table


# A passport is data, so it can name only these commands.
_REPLAYED = {
    "clean": _Replayed(clean, CleanOptions),
    "split": _Replayed(split, SplitOptions),
    "agreement": _Replayed(agreement, AgreementOptions),
    "impute": _Replayed(impute, ImputeOptions, "fit_on"),
    "embed": _Replayed(embed, EmbedOptions, "fit_on"),
    "cluster": _Replayed(cluster, ClusterOptions),
    "compare": _Replayed(compare, CompareOptions, "current"),
    "calibrate": _Replayed(calibrate, CalibrateOptions, "apply_to"),
    # Never the command itself: a passport must not be able to cause a network call.
    rebuild.COMMAND: _Replayed(rebuild.rebuild, RebuildOptions),
}
_REMEDY = "Undo the edit to the passport, or make the table again."


def ending_of(path: str | None) -> str:
    return next(
        (extension for extension in EXTENSIONS if (path or "").lower().endswith(extension)), ".csv"
    )


def stage_input(wanted: Snapshot, source: Path | Remote, folder: Path) -> Path | Remote:
    """A copy, beside the declarations that were in force at the time."""
    folder.mkdir(parents=True)
    staged: Path | Remote
    if isinstance(source, Remote):  # whose rows stay as they were read
        staged = copy(source)
        staged.passport = home = folder / "table.passport.json"
    else:
        staged = (
            _copy_parts(source, folder)
            if is_many(source)
            else shutil.copyfile(source, folder / source.name)
        )
        home = passport_of(staged)
    if wanted.declarations is not None:
        try:
            table = Resource.model_validate(wanted.declarations)
        except ValidationError:
            raise InputError(f"The declarations in the lineage are damaged. {_REMEDY}") from None
        save_passport(Passport(resources=[table.model_copy(update={"lineage": None})]), home)
    return staged


def _copy_parts(table: Path, folder: Path) -> Path:
    found = list_parts(table)
    for name in found.names:
        (folder / "parts" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(found.root / name, folder / "parts" / name)
    return folder.joinpath("parts", *divide(table)[1])


def command_of(step: Step, folder: Path) -> Callable[..., object]:
    if step.command not in _REPLAYED or not step.inputs:
        raise InputError(
            f"The lineage has a step {quoted(step.command)}, which this version cannot run."
        )
    _require_options(step)
    function = _REPLAYED[step.command].function
    if step.command == rebuild.COMMAND:
        return partial(function, cache_beside(folder.absolute() / (step.output.path or "table")))
    return function


def _require_options(step: Step) -> None:
    """Each must be a plain value of the type that the command asks for."""
    keywords = keywords_of(_REPLAYED[step.command].options)
    hints = {keyword.name: keyword.recorded_type for keyword in keywords}
    for name, value in step.options.items():
        about = f"The lineage gives {step.command} the option {quoted(name)}"
        if hints.get(name) is None:
            raise InputError(f"{about}, which it may not set. {_REMEDY}")
        try:
            TypeAdapter(hints[name]).validate_python(value)
        except ValidationError:
            raise InputError(f"{about} with a value of the wrong kind. {_REMEDY}") from None


def run_step(
    command: Callable[..., object],
    step: Step,
    inputs: list[Path | Remote],
    folder: Path,
    progress: Progress | None,
) -> tuple[Path, Snapshot]:
    folder.mkdir()
    output = folder if step.command == "split" else folder / f"table{ending_of(step.output.path)}"
    options, second = dict(step.options), _REPLAYED[step.command].second_input
    if step.command == "compare":
        # The novel rows come from the current table, which is therefore their first input.
        inputs = inputs[::-1] if step.part == "novel" else inputs
        options["novel" if step.part == "novel" else "weights"] = output
    else:
        options["out"] = output
    if step.command == "split":
        options["ending"] = ending_of(step.output.path)
    if step.command in ("impute", "embed"):
        options.setdefault("target", "none")  # it only answers the question
    if step.command == "calibrate":
        # With --apply-to, the table that it learns from is its argument, and its second input.
        inputs = inputs[::-1]
        if "calibrator" not in options:  # a step that names no class meant this one
            options.setdefault("positive", LAST_IN_ORDER)
    if second and len(inputs) > 1:
        options[second] = inputs[1]
    try:
        command(inputs[0], progress=progress, **options)
    except (TypeError, AttributeError):  # an option or an input is lacking, or spelt as text
        raise InputError(
            f"The options of {step.command} in the lineage are damaged. {_REMEDY}"
        ) from None
    except InputError as error:
        raise InputError(f"{error} {fixes_since(step)}".strip()) from None
    for file in sorted(folder.rglob("*.passport.json")):
        made = (load_passport(file).table.lineage or [])[-1]
        if made.part == step.part:
            return file.with_name(file.name.removesuffix(".passport.json")), made.output
    raise InputError(
        f"When run again, {step.command} wrote no {quoted(step.part) if step.part else 'such'} "
        f"table. {explain_difference(step)}"
    )


def explain_difference(step: Step) -> str:
    if fixes := fixes_since(step):
        return (
            f"The first difference is at {step.command}. {fixes} That is the likely cause, so make "
            "the table again."
        )
    then = {"tabwitness": step.version, **(step.libraries or {})}
    now = {name: version(name) for name in ("tabwitness", *LIBRARIES) if name in then}
    changed = [
        f"{name} was {then[name]} and is {now[name]}" for name in now if then[name] != now[name]
    ]
    if changed:
        return (
            f"The first difference is at {step.command}, and may be caused by different library "
            f"versions: {listing(changed)}."
        )
    return (
        f"The first difference is at {step.command}. No library's version has changed, so the "
        "passport may have been edited."
    )
