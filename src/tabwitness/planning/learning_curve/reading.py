"""A table as a prediction problem, split and pruned as the audit's honest score is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
import polars as pl

from tabwitness.checks.context import AuditContext
from tabwitness.checks.reading_findings import reading_notices
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.dependence import dependence_notices, read_dependence
from tabwitness.errors import InputError
from tabwitness.findings import Finding, NotApplicable, Skipped
from tabwitness.levels import Level
from tabwitness.models.feature_columns import plain_ids
from tabwitness.models.features import Features
from tabwitness.models.folds import cross_folds, future_folds
from tabwitness.models.quick import fit_and_predict
from tabwitness.models.target import Target
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.planning.learning_curve.curve import Learner, Metric, Problem
from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.stats.arrays import Floats
from tabwitness.stats.cluster_robust import Dependence

# The reference model sums its errors in single precision, which overflows not far above this.
_LARGEST_TARGET = 1e30


def quick_learner(features: Features, target: Target) -> Learner:
    return partial(fit_and_predict, features, target, weights=np.ones(len(target.values)))


def pose(target: Target, ties: Dependence, weights: Floats, metric: str | None = None) -> Problem:
    """Every row must have a target."""
    allowed = ("rmse",) if target.kind == "regression" else ("error-rate", "brier")
    if metric is not None and metric.lower() not in allowed:
        kind = "is numeric" if target.kind == "regression" else "is categorical"
        raise InputError(f"The target {kind}, so --metric must be {' or '.join(allowed)}.")
    if np.abs(target.values).max() > _LARGEST_TARGET:
        raise InputError(
            f"The target has values beyond {_LARGEST_TARGET:g}. Rescale or remove them."
        )
    rows = np.arange(len(weights))
    if ties.times is None:
        folds = cross_folds(target, rows, ties.groups)
    else:
        folds = future_folds(target, rows, ties.times, ties.groups)
    return Problem(target, cast(Metric, (metric or allowed[0]).lower()), folds, ties, weights)


@dataclass(frozen=True)
class Posed:
    target: str
    problem: Problem
    cells: dict[str, pl.Series]  # every column but the target
    usable: tuple[str, ...]  # those that a model may read
    rows: int  # of the whole table, that the problem's rows stand for
    notices: list[Finding]


def pose_table(dataset: Dataset, metric: str | None = None) -> Posed:
    context, told = AuditContext.of(dataset), dataset.passport
    if told.target is not None and told.target in (told.group, told.time):
        raise InputError(f"{quoted(told.target)} is named twice. Give each column one role.")
    try:
        study, setup = context.study, context.ladder.honest
    except (NotApplicable, Skipped) as why:
        raise InputError(f"No learning curve can be measured. {why}") from None
    rows, ties = study.rows, read_dependence(dataset, [study.name])
    if not (setup.by_entity or dataset.roles.is_certain):
        ties = replace(ties, groups=None, group=())
    if not (setup.by_time or told.time):
        ties = replace(ties, times=None, time=())
    if ties.group:
        # A row with no name may belong to any group, so it would leak.
        named = dataset.studied_keys["entities"][rows] != MISSING_HASH
        rows = rows[named] if named.mean() >= 0.5 else rows
    names = {*plain_ids(dataset), *(ties.group if len(ties.group) == 1 else ())}
    leaks = context.ladder.leak_free.dropped
    usable = tuple(source for source in study.inputs if source not in names | setup.dropped)
    if not set(usable) & set(study.features.sources):
        raise InputError(
            "No column is left to learn from, once ids, leaking columns and constant columns are "
            "excluded. Run tabwitness audit for details."
        )
    target = replace(study.target, values=study.target.values[rows])
    ties = ties.take(dataset.count.study.rows[rows])
    notices = [
        *_left_out(
            context, [source for source in study.inputs if source in names - leaks], len(rows)
        ),
        *dependence_notices(ties),
        *reading_notices(dataset, [study.name, *usable]),
    ]
    return Posed(
        study.name,
        pose(target, ties, study.weights[rows], metric),
        {name: source.gather(rows) for name, source in study.inputs.items()},
        usable,
        round(study.weights[rows].sum()),
        notices,
    )


def _left_out(context: AuditContext, ids: list[str], used: int) -> Iterator[Finding]:
    study, ladder = context.study, context.ladder
    if leaks := [source for source in study.inputs if source in ladder.leak_free.dropped]:
        text = f"These columns were excluded for target leakage: {listing(leaks)}."
        yield Finding("target-leak", Level.NOTE, text)
    if asked := [name for leak in ladder.questions for name in leak.columns]:
        text = (
            f"The model relies heavily on {listing(asked)}. If that is not known at prediction "
            "time, the curve is too optimistic (target leakage). Run tabwitness audit for "
            "details."
        )
        yield Finding("target-leak", Level.QUESTION, text)
    if ids:
        yield Finding("ids", Level.NOTE, f"These id columns were excluded: {listing(ids)}.")
    if unused := len(study.weights) - used:
        text = (
            f"The curve excludes {counted(unused, 'row')}: duplicates, or rows with a missing "
            "target or group."
        )
        yield Finding("rows", Level.NOTE, text)
    if len(study.weights) < context.rows:
        text = f"The models used a sample of {len(study.weights):,} of the {context.rows:,} rows."
        yield Finding("sample", Level.NOTE, text)
