"""From the evidence to a prediction problem: which rows and columns take part, and why not."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score.problem import Study
from tabwitness.dataset.roles.dependence import dependence_notices, read_dependence
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.errors import InputError
from tabwitness.findings import Finding, Skipped
from tabwitness.importance.problem import Problem
from tabwitness.importance.result import LeftOut
from tabwitness.levels import Level
from tabwitness.models.feature_columns import plain_ids
from tabwitness.models.features import encode
from tabwitness.models.target import Target
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.stats.arrays import Ints

# With fewer groups, or distinct times, no test that counts each as one could ever pass.
FEWEST_CLUSTERS = 12
# Fewer cannot give both the training rows and each step of the test one of them.
FEWEST_OF_A_CLASS = 5
AFTERWARDS, AN_ID = "known only afterwards", "an id"


@dataclass(frozen=True)
class Posed:
    problem: Problem
    group: tuple[str, ...]
    time: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    notices: tuple[Finding, ...]


def study_of(context: AuditContext) -> Study:
    try:
        context.study.require_rows()
    except Skipped as why:
        raise InputError(
            f"{quoted(str(context.passport.target))} cannot be used as the target. {why}"
        ) from None
    return context.study


def pose(
    context: AuditContext,
    target: Target,
    unwanted: dict[str, str],
    seed: int,
    wanted: Collection[str] = (),
) -> Posed:
    """`unwanted` gives a reason for each column that the caller leaves out.

    Those that are `wanted` are features even if they look like ids or groups.
    """
    study, notices = context.study, []
    rows = study.rows[~np.isnan(target.values[study.rows])]
    ties = read_dependence(
        context, without=[study.name, *(set(wanted) - {context.passport.group})]
    ).take(context.count.study.rows)
    groups, times = ties.groups, ties.times
    if times is not None and len(np.unique(times[rows])) < FEWEST_CLUSTERS:
        notices.append(_too_few("times", ties.time))
        times = None
    if groups is not None and len(np.unique(groups[rows])) < FEWEST_CLUSTERS:
        notices.append(_too_few("groups", ties.group))
        groups = None
    notices += dependence_notices(ties) if groups is not None else []
    notices += _rows_notice("no-target", int(np.isnan(target.values).sum()), "without a target")
    notices += _rows_notice(
        "copies", int(study.is_duplicate.sum()), "that duplicate an earlier row"
    )
    if len(study.weights) < context.rows:
        message = (
            f"The results come from a sample of {len(study.weights):,} of the {context.rows:,} "
            "rows."
        )
        notices.append(Finding("sample", Level.NOTE, message))
    if len(np.unique(target.values[rows])) < 2:
        raise InputError("The target has one value in all the rows that can be used.")
    _require_two_classes(study.name, target, rows)
    group = ties.group if groups is not None else ()
    found = _reasons(context, group, rows)
    reasons = {name: why for name, why in found if why != AN_ID or name not in wanted} | unwanted
    inputs = {name: source for name, source in study.inputs.items() if name not in reasons}
    features = encode(inputs, len(study.weights))
    reasons |= {name: "free text" for name in inputs if name not in features.places}
    left_out = tuple(LeftOut(name, reasons[name]) for name in context.by_name if name in reasons)
    if not features.sources:
        gone = listing(f"{out.name} ({out.reason})" for out in left_out)
        raise InputError(
            f"No column is left to test against {quoted(study.name)}. "
            + (f"These were left out: {gone}." if gone else "The table has no other column.")
        )
    problem = Problem(features, target, rows, study.weights, groups, times, seed)
    time = ties.time if times is not None else ()
    return Posed(problem, group, time, left_out, tuple(notices))


def _require_two_classes(name: str, target: Target, rows: Ints) -> None:
    if target.kind == "regression":
        return
    counts = np.bincount(target.values[rows].astype(np.int64))
    if (others := int(len(rows) - counts.max())) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"{quoted(name)} is {quoted(target.classes[counts.argmax()])} in all but {others} of "
            f"{len(rows):,} rows, which is too few to learn from and test on. At least "
            f"{FEWEST_OF_A_CLASS} rows of another class are needed."
        )


def _reasons(
    context: AuditContext, group: tuple[str, ...], rows: Ints
) -> Iterator[tuple[str, str]]:
    ids = plain_ids(context)
    for column in context.columns:
        name = column.name
        if name == context.study.name:
            continue
        if column.screened.declared.known_at == "after":
            yield name, AFTERWARDS
        elif name in ids or [name] == context.passport.key:
            yield name, AN_ID
        elif (name,) == group:
            yield name, "names the groups"
        elif name not in context.study.inputs:
            yield name, "nested values"
        elif context.study.inputs[name].gather(rows).n_unique() < 2:
            yield name, "constant"


def _rows_notice(kind: str, count: int, which: str) -> list[Finding]:
    text = f"Not used: {counted(count, 'row')} {which}."
    return [Finding(kind, Level.NOTE, text)] if count else []


def _too_few(kind: str, columns: tuple[str, ...]) -> Finding:
    return Finding(
        f"few-{kind}",
        Level.WARNING,
        f"{listing(columns)} has too few {kind} to hold some out, so it is treated like any other "
        f"column. The results may not hold for new {kind}.",
    )


def leak_notices(context: AuditContext, tested: Collection[str]) -> Iterator[Finding]:
    """A leak makes every honest column look idle. Only the owner can have it left out."""
    for leak in context.leaks:
        names = [name for name in leak.columns if name in tested]
        dismissed = dismissal_of(context.passport, leak.check, leak.columns, None)
        if names and leak.level.reaches(Level.WARNING) and not dismissed:
            yield Finding(
                "target-leak",
                Level.WARNING,
                f"{leak.headline} Target leakage hides the importance of the other columns. To "
                "leave it out: " + context.suggester.declare(names, known_at="after"),
            )
