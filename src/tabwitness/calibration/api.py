"""`calibrate`: probability calibration, by the method that cross-validates best."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.calibration import applying
from tabwitness.calibration import fitting as learning
from tabwitness.calibration.methods import AUTO, method_named
from tabwitness.calibration.next_step import after_calibration
from tabwitness.calibration.options import CalibrateOptions
from tabwitness.calibration.report import describe_calibration
from tabwitness.calibration.result import Calibration
from tabwitness.calibration.stored import Stored, require_replaceable
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.columns import listed
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.rows import log_for, with_added
from tabwitness.dataset.saving.destinations import optional_destination, require_outside
from tabwitness.dataset.saving.tables import Output
from tabwitness.dataset.source import TableSource
from tabwitness.dataset.training import read_like
from tabwitness.errors import InputError
from tabwitness.evaluation.reading import Told
from tabwitness.findings import Finding, most_severe_first
from tabwitness.in_memory.arrays import is_array, with_arrays
from tabwitness.in_memory.derived import deliver
from tabwitness.jobs import job
from tabwitness.levels import Level
from tabwitness.models.labels import spelt
from tabwitness.options import PathLike
from tabwitness.passports.files import beside
from tabwitness.phrasing import listing

# The `positive` of a lineage step that records none, which took the last class in sorted order.
LAST_IN_ORDER = ""


@job(CalibrateOptions, then=after_calibration)
def calibrate(table: Any = None, *, options: CalibrateOptions) -> Calibration:
    """Add calibrated probabilities to a table, by the method that cross-validates best.

    The calibrator is fitted on `table`, which the model must not have been trained on. It is
    applied to `apply_to`, or else to `table` itself, out of fold. With `calibrator`, a saved file
    or a fitted `Calibrator`, nothing is fitted. An array, a list or a Series can be passed in place
    of any column and of `apply_to`, and then no table is needed. Raises InputError on bad input.

    >>> result = calibrate(truth=[0, 1, 0, 1, 0, 1, 1, 0] * 25, score=[0.01, 0.99] * 100)
    >>> result.method, round(result.outcome.change.value, 2)
    ('temperature', -0.06)
    """
    arrays = {name: getattr(options, name) for name in ("truth", "score", "group", "time")}
    source, names = with_arrays(TableSource.of(table, options.passport), arrays, options.reading)
    options = replace(options, **names)
    scores, method = listed(options.score), method_named(options.method)
    inputs = [source]  # the table whose rows are written comes first
    if is_array(options.apply_to):
        nothing = TableSource.of(None, options.apply_to_passport)
        inputs.insert(0, with_arrays(nothing, {"apply_to": options.apply_to}, {}, scores)[0])
    elif options.apply_to is not None:
        inputs.insert(0, TableSource.of(options.apply_to, options.apply_to_passport))
    if options.apply_to is None and options.apply_to_passport is not None:
        raise InputError("--apply-to-passport needs --apply-to. Pass both.")
    path = optional_destination(options.out, inputs)
    saved = None if options.save is None else Path(options.save).expanduser()
    _check_files(path, saved, options.html, inputs)
    named = None if options.positive in (None, LAST_IN_ORDER) else str(options.positive)
    told = Told(
        options.logits,
        False,
        named,
        spelt(options.classes),
        by_rarity=options.positive != LAST_IN_ORDER,
    )
    settled: dict[str, Any] = {"score": scores}
    fitting: dict[str, Any] = {
        "truth": options.truth,
        "positive": told.positive,
        "classes": told.classes or None,
        "method": None if method == AUTO else method,
        "group": options.group,
        "time": options.time,
    }
    outcome, notices = None, list[Finding]()
    if options.calibrator is not None:
        stored = _saved(options, fitting)
        # The whole calibrator goes into the lineage, so that replay needs no other file.
        settled |= fitting | {"calibrator": stored.to_dict(), "logits": None, "seed": None}
        written = load_dataset(source, options.reading, None, options.progress)
        added = applying.new_columns(written, options.name, stored.classes, stored.width)
        columns = applying.score_columns(stored, scores)
        given, notices = applying.read_for(written, columns, stored.logits)
        calibrated = applying.calibrated_by(stored, given)
        if written.sha256 and written.sha256 == stored.origin.sha256:
            text = (
                "The calibrator was fitted on these same rows, so scores on them will be inflated."
            )
            notices.append(Finding("own-rows", Level.WARNING, text))
    elif options.truth is None:
        raise InputError(
            "Pass the column of true classes to --truth, or a saved calibrator to --calibrator."
        )
    else:
        settled |= fitting
        uses = {options.truth, *scores}.__contains__
        dataset = load_dataset(source, options.reading, options.roles, options.progress, uses=uses)
        written = dataset
        examples = learning.read_examples(dataset, options.truth, scores, told)
        if len(scores) == 1:
            # Which class is rarer may differ in the rows that are written.
            settled["positive"] = examples.classes[1]
        if options.apply_to is not None:
            written = _examine_like(inputs[0], dataset, scores, options)
            given, notices = applying.read_for(written, scores, options.logits)
        added = applying.new_columns(written, options.name, examples.classes, len(scores))
        stored, outcome, calibrated, remarks = learning.learn(dataset, examples, method, options)
        notices = [*remarks, *notices]
        if options.apply_to is not None:
            calibrated = applying.calibrated_by(stored, given)
    notices = [*learning.origin_notices(stored.origin), *notices]
    result = Calibration(
        written.name, written.rows, stored, outcome, method != AUTO,
        outcome is not None and options.apply_to is None, path, tuple(added), saved,
        options.truth if options.truth in written.by_name else None,
        notices=most_severe_first(dict.fromkeys(notices)),
        describe=describe_calibration,
    )  # fmt: skip
    new = {name: pl.Series(calibrated[:, at], nan_to_null=True) for name, at in added.items()}
    log = log_for(written, path)
    made = deliver(
        [Output(path, with_added(written, path, new, log))], inputs=inputs,
        command="calibrate", options=options.record(**settled),
        seed=options.seed if outcome else None, like=written,
        fitted_on=len(inputs) - 1 if outcome else None,
    )  # fmt: skip
    if saved:
        stored.save(saved, source.files)
    return replace(result, changes=log.changes, made=made)


def _check_files(
    out: Path | None, saved: Path | None, html: PathLike | None, inputs: Sequence[TableSource]
) -> None:
    others = [Path(path).expanduser() for path in (saved, html) if path]
    paths = [out, beside(out), *others] if out else others
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("--out, its passport, --save and --html must all be different files.")
    for path, source in product(others, inputs):
        require_outside(path, source.file)
        if path.resolve() in {file.resolve() for file in source.files}:
            raise InputError(
                f"{path} is an input, and inputs are never overwritten. Choose another file."
            )
    if saved:
        require_replaceable(saved)


def _saved(options: CalibrateOptions, fitting: dict[str, Any]) -> Stored:
    calibrator = options.calibrator
    fitting = fitting | {"apply_to": options.apply_to, "save": options.save}
    if idle := [
        f"--{key.replace('_', '-')}" for key, value in fitting.items() if value is not None
    ]:
        flags = listing(idle).replace("--classes", "--class")
        raise InputError(
            f"A saved calibrator is applied without being fitted again. Remove {flags}."
        )
    if isinstance(calibrator, str | os.PathLike):
        stored = Stored.load(Path(calibrator).expanduser())
    elif isinstance(calibrator, dict):
        stored = Stored.from_dict(calibrator)
    elif hasattr(calibrator, "stored_"):
        stored = calibrator.stored_
    else:
        raise InputError(
            "`calibrator` must be the path of a saved calibrator, or a fitted Calibrator."
        )
    if options.logits and not stored.logits:
        raise InputError(
            "The calibrator was fitted on probabilities, so it cannot be used with --logits."
        )
    return stored


def _examine_like(
    source: TableSource, dataset: Dataset, scores: Sequence[str], options: CalibrateOptions
) -> Dataset:
    """The other table, whose scores share their codes with those that were learnt from."""
    alike = read_like(source, dataset, tuple(scores))
    other = load_dataset(alike, options.reading, None, options.progress)
    if other.sha256 and dataset.sha256:
        same = other.sha256 == dataset.sha256
    else:  # a table in memory is known by its scores
        same = all(
            name in other.by_name
            and other.by_name[name].fingerprint == dataset.by_name[name].fingerprint
            for name in scores
        )
    if same:
        raise InputError(
            "--apply-to is the table that the calibrator is fitted on, so scores on it would be "
            "inflated. Remove --apply-to to get out-of-fold probabilities for these rows."
        )
    return replace(other, has_passport=source.stored is not None)
