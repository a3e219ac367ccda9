"""`features`: which columns carry signal about the target?"""

from collections.abc import Iterator
from typing import Any, get_args

import numpy as np

from tabwitness.checks.context import AuditContext
from tabwitness.checks.loading import load_dataset
from tabwitness.checks.reading_findings import reading_notices
from tabwitness.dataset.columns import listed
from tabwitness.dataset.loading import require_column
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.findings import Finding, most_severe_first
from tabwitness.importance.aico import MaskName, Trial, rank_features
from tabwitness.importance.options import FeaturesOptions
from tabwitness.importance.own_model import OwnModel
from tabwitness.importance.problem import quick_rounds
from tabwitness.importance.reading import AFTERWARDS, AN_ID, Posed, leak_notices, pose, study_of
from tabwitness.importance.report import describe_relevance
from tabwitness.importance.result import Relevance
from tabwitness.importance.selection import clusters_of, judge_selection
from tabwitness.jobs import job
from tabwitness.levels import Level
from tabwitness.models.quick import MOST_FEATURES
from tabwitness.passports.lineage import part_of
from tabwitness.phrasing import counted, listing, quoted

# With fewer, p cannot reach 0.05. More would take many minutes.
_FEWEST_SUBSETS, _MOST_SUBSETS = 19, 9999


@job(FeaturesOptions)
def features(table: Any, options: FeaturesOptions) -> Relevance:
    """Test whether each column helps to predict `target`, given all the others.

    A small model is fitted, unless `model` is a fitted object with `predict_proba` or `predict`.
    Then the table must be rows that it has not seen, in the kind of frame that it was fitted on.
    `column` names the only features, and `ignore` those left out. `select` also judges a choice of
    that many columns against `subsets` random ones. Raises InputError on bad input.

    >>> import numpy as np, polars as pl
    >>> dose, noise, error = np.random.default_rng(0).normal(size=(3, 300))
    >>> trial = pl.DataFrame({"dose": dose, "noise": noise, "response": dose + error})
    >>> features(trial, target="response").significant
    ('dose',)
    """
    columns, ignore = list(dict.fromkeys(listed(options.column))), listed(options.ignore)
    _require_sense(options)
    source = TableSource.of(table, options.passport)
    target = source.passport.table.target if options.target is None else options.target
    if target is None:
        raise InputError("There is no target. Pass the column to predict as --target.")
    taken = target in (options.group, options.time, *columns, *ignore)
    if twice := {target} if taken else set(columns) & set(ignore):
        raise InputError(f"{quoted(min(twice))} is named twice. Give each column one role.")
    roles = {"target": target, "group": options.group, "time": options.time}
    context = AuditContext.of(load_dataset(source, options.reading, roles, options.progress))
    for option, names in (("--target", [target]), ("--column", columns), ("--ignore", ignore)):
        for name in names:
            require_column(name, tuple(context.by_name), option)
    study = study_of(context)
    own = None
    if options.model is not None:
        own = OwnModel(options.model, context, source.table if source.is_frame else None, columns)
    others = [name for name in context.by_name if name != target]
    unwanted = {n: "as asked" for n in others if n in ignore or (columns and n not in columns)}
    if own:
        unwanted |= {name: "not read by the model" for name in others if name not in own.columns}
    wanted = set(columns) - set(context.time_columns)
    posed = pose(context, own.target if own else study.target, unwanted, options.seed, wanted)
    problem, tested = posed.problem, list(posed.problem.features.places)
    if options.select is not None and options.select >= len(tested):
        raise InputError(f"--select must be less than the number of features, {len(tested):,}.")
    trial = Trial(problem, own.rounds(problem) if own else quick_rounds(problem), options.mask)
    held_out = trial.held_out
    if np.ptp(problem.target.values[held_out.rows]) == 0:
        raise InputError(
            f"{quoted(target)} has one value in all {len(held_out.rows):,} held-out rows, so no "
            "column can be tested. Its other values occur only in the earliest rows or a few "
            "groups."
        )
    ranked, stand_ins = rank_features(trial, options.progress)
    notices = [
        *reading_notices(context, [target, *tested]),
        *posed.notices,
        *leak_notices(context, tested),
        *(_own_notices(own, posed) if own else _quick_notices(trial, options.select)),
    ]
    if options.mask == "mean":
        message = (
            "The mean mask shows what the model relies on. A column of noise, or a duplicate of "
            "another column, can be significant with it."
        )
        notices.append(Finding("mean-mask", Level.WARNING, message))
    return Relevance(
        name=context.name,
        target=target,
        task=problem.target.kind,
        rows=context.rows,
        tested_rows=len(held_out.rows),
        model=type(options.model).__name__ if own else "quick",
        metric=problem.target.metric,
        score=held_out.estimate(clusters_of(problem, held_out.rows)),
        baseline=held_out.baseline,
        mask=options.mask,
        group=posed.group,
        time=posed.time,
        features=ranked,
        stand_ins=stand_ins,
        left_out=posed.left_out,
        selection=None
        if options.select is None
        else judge_selection(problem, options.select, options.subsets, options.progress),
        notices=most_severe_first(notices),
        describe=describe_relevance,
    )


def _require_sense(options: FeaturesOptions) -> None:
    if options.mask not in get_args(MaskName):
        raise InputError('--mask must be "draw" or "mean".')
    if options.select is not None and options.model is not None:
        raise InputError(
            "Selection fits many models, so it cannot use yours. Pass either --select or a model."
        )
    if options.select is not None and options.select < 1:
        raise InputError("--select must be at least 1.")
    if not _FEWEST_SUBSETS <= options.subsets <= _MOST_SUBSETS:
        raise InputError(f"--subsets must be from {_FEWEST_SUBSETS} to {_MOST_SUBSETS:,}.")


def _own_notices(own: OwnModel, posed: Posed) -> Iterator[Finding]:
    if part_of(own.context.passport) == "train":
        yield Finding(
            "training-rows",
            Level.WARNING,
            "The lineage shows that these are training rows. If the model was fitted on them, "
            "noise that it memorised looks significant. Use the validation or test set.",
        )
    read = [o for o in posed.left_out if o.name in own.columns and o.reason in (AFTERWARDS, AN_ID)]
    if unfit := [f"{out.name} ({out.reason})" for out in read]:
        yield Finding(
            "unfit-input",
            Level.WARNING,
            f"The model uses {listing(unfit)}, which should not be among its features. They were "
            "not tested. Fit the model again without them.",
        )
    coded = [n for n in own.columns if own.context.by_name[n].plan.missing]
    if coded:
        message = (
            f"Your model received {listing(coded)} with the missing-value codes still in place."
        )
        yield Finding("codes-kept", Level.NOTE, message)


def _quick_notices(trial: Trial, select: int | None) -> Iterator[Finding]:
    unread = len(trial.problem.features.places) - len(trial.columns)
    if unread and len(trial.problem.features.sources) > MOST_FEATURES and select is None:
        yield Finding(
            "wide",
            Level.NOTE,
            f"Each fold's model uses the {MOST_FEATURES} features that look best in its training "
            f"rows. {counted(unread, 'column')} entered no model, and got a p-value of 1. Try "
            "--select.",
        )
