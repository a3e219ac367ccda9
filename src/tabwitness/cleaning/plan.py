"""Which repairs to make, which rows and columns to drop, and what to leave."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from tabwitness.checks.catalog import BY_NAME, CHECKS
from tabwitness.checks.check import Repairer
from tabwitness.checks.context import AuditContext
from tabwitness.checks.table_runner import check_table
from tabwitness.cleaning.accepted import Accepted, columns_in, name_of
from tabwitness.cleaning.cleaner import Cleaner
from tabwitness.cleaning.result import Left
from tabwitness.cleaning.suggestions import Suggestions, may_suggest
from tabwitness.dataset.doubts import is_inapplicable
from tabwitness.dataset.repairs import Empty, Removal, Repair
from tabwitness.errors import InputError
from tabwitness.findings import Finding, Outcome
from tabwitness.levels import Level
from tabwitness.passports.account import DROPPED_AS_LATE
from tabwitness.passports.declarations import ROLES
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.results.changes import Changed

_LEAK = "target-leak"


@dataclass
class Plan:
    repairs: list[Repair]
    suggestions: list[Suggestions] = field(default_factory=list)
    dropped: list[Changed] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def dropped_columns(self) -> set[str]:
        return {name for change in self.dropped for name in change.columns}


def plan_repairs(context: AuditContext, accepted: Accepted) -> Plan:
    repairers = {
        check.name: check.repairer
        for check in CHECKS
        if check.repairer and (check.name in accepted.checks or check.repairer.sought(context))
    }
    findings, _, outcomes = check_table([BY_NAME[name] for name in repairers], context)
    plan, used = Plan(list(_code_repairs(context))), set[str]()
    _drop_late_columns(context, plan)
    late = plan.dropped_columns
    for outcome in outcomes:
        if outcome.outcome is Outcome.CRASHED:
            plan.notices.append(
                f"The check {outcome.check} crashed, so it fixed nothing: {outcome.reason}"
            )
    for finding in findings:
        repairer, names = repairers[finding.check], accepted.matching(finding)
        if repairer.by_column and names and finding.check not in names:
            used |= _take_named(finding, names, repairer, context, plan)
            continue
        goes = bool(finding.columns) and late.issuperset(finding.columns)
        declared = repairer.errors_are_declared and finding.level is Level.ERROR
        basis = "declared" if declared else "accepted"
        if (
            goes
            or repairer.settled(finding, context, late)
            or ((names or declared) and _take(finding, repairer, context, plan, basis))
        ):
            used |= names
            if finding.level is not Level.NOTE:
                plan.fixed.append(finding)
        elif finding.level is not Level.NOTE:
            plan.left.append(_left(finding, repairer, context))
    for name, repairer in repairers.items():
        own = [finding for finding in findings if finding.check == name]
        if repairer.rows_by_finding:
            own = list(filter(accepted.matching, own))
        if repairer.rows and (own if repairer.rows_by_finding else name in accepted.names):
            for step in repairer.rows(own, context):
                used.add(name)
                if isinstance(step, str):
                    plan.notices.append(step)
                else:
                    plan.removals.append(step)
    # A bare check that found nothing is harmless, and lets one command serve every delivery.
    if unused := [name for name in accepted.names if name not in used and ":" in name]:
        choices = [left.accept for left in plan.left if left.accept]
        hint = f" You can accept {listing(choices, 6)}." if choices else ""
        raise InputError(f"No finding that clean can fix is called {quoted(unused[0], 80)}.{hint}")
    if idle := [name for name in accepted.names if name not in used]:
        asked = any(left.check in idle and left.accept for left in plan.left)
        hint = " To accept a question, add its column: CHECK:COLUMN." if asked else ""
        plan.notices.append(f"There was nothing to fix for {listing(idle)}.{hint}")
    if context.passport.target and _LEAK not in repairers:
        plan.notices.append("clean did not check for target leakage. The audit does.")
    plan.repairs = [repair for repair in plan.repairs if repair.column not in late]
    # Faults are emptied before any value is converted. Declared bounds judge the converted values.
    plan.repairs.sort(key=lambda repair: 2 if _is_bound(repair) else repair.computes)
    return plan


def _take_named(
    finding: Finding, names: set[str], repairer: Repairer, context: AuditContext, plan: Plan
) -> set[str]:
    """Drops only the columns that the `names` list, and returns the names if that fixes any."""
    wanted = {column for name in names for column in columns_in(name, finding)}
    chosen = tuple(column for column in finding.columns if column in wanted)
    if not _take(replace(finding, columns=chosen), repairer, context, plan, "accepted"):
        names = set()
    if rest := tuple(column for column in finding.columns if column not in plan.dropped_columns):
        plan.left.append(_left(replace(finding, columns=rest), repairer, context))
        plan.notices.append(
            f"Kept {listing(rest)}, which the same finding lists with {listing(chosen)}. Audit the "
            "cleaned table to see whether the problem remains."
        )
    else:
        plan.fixed.append(finding)
    return names


def _is_bound(repair: Repair) -> bool:
    """Whether it empties the values that the passport rules out, other than codes."""
    repairer = BY_NAME[repair.check].repairer
    declared = repairer and repairer.errors_are_declared and repair.basis == "declared"
    return bool(declared and isinstance(repair.change, Empty))


def _code_repairs(context: AuditContext) -> Iterator[Repair]:
    """Proven and declared codes. One that means "not applicable" says more than null, and stays."""
    for column in context.columns:
        for suspect in column.suspects:
            if suspect.watch in column.plan.missing and not is_inapplicable(suspect, column):
                basis = "declared" if suspect.declared else "proven"
                action = f"{suspect.shown} set to missing"
                yield Repair("missing-code", column.name, action, basis, Empty(suspect.watch))


def _drop_late_columns(context: AuditContext, plan: Plan) -> None:
    names, needed = _late_columns(context)
    plan.notices += [
        f"{name} is declared to be known only after the outcome, but it was kept because it is "
        f"the {role} column. Do not use it as a feature."
        for name, role in needed.items()
    ]
    if not names:
        return
    if len(names) == len(context.columns):
        raise InputError(
            "Every column is declared --known-at after, so all would be dropped. Pass the column "
            "to be predicted as --target, and declare the features --known-at before."
        )
    plan.dropped.append(
        Changed(_LEAK, tuple(names), DROPPED_AS_LATE, "declared", len(names), "column")
    )
    if not context.passport.target:
        plan.notices.append(
            f"No target was given. If you want to predict or measure {listing(names)}, pass it as "
            "--target, and it will be kept."
        )


def _left(finding: Finding, repairer: Repairer, context: AuditContext) -> Left:
    try:
        repairable = _take(finding, repairer, context, Plan([]), "")
    except InputError:
        repairable = False
    told = finding if repairer.shows_price else replace(finding, price="")
    accept = name_of(finding, repairer) if repairable else None
    return Left(**vars(told), accept=accept)


def _take(
    finding: Finding, repairer: Repairer, context: AuditContext, plan: Plan, basis: str
) -> bool:
    """Adds the finding's repair of cells or columns to the plan. False if it has no repair."""
    check = finding.check
    if repairer.columns:
        remaining = [name for name in finding.columns if name not in plan.dropped_columns]
        chosen = repairer.columns(remaining, context)
        if names := tuple(name for name in chosen if name != context.passport.target):
            action = f"dropped ({check})"
            plan.dropped.append(Changed(check, names, action, basis, len(names), "column"))
        return bool(names) or not remaining
    if repairer.suggestions and (locator := finding.exhibit.locator):
        if suggests := may_suggest(finding, context):
            plan.suggestions.append(Suggestions(check, repairer.suggestions, basis, locator))
        return suggests
    if repairer.cells and finding.columns:
        repairs = [
            Repair(check, name, action, basis, change)
            for name in (finding.columns if finding.exhibit.locator else finding.columns[:1])
            for action, change in repairer.cells(finding, context.by_name[name], context)
        ]
        plan.repairs += repairs
        return bool(repairs)
    return repairer.rows is not None


def plan_removals(context: AuditContext, plan: Plan, cleaner: Cleaner) -> Iterator[Removal]:
    found = list(plan.removals)
    key = context.passport.key
    if key and all(name in context.by_name for name in key):
        duplicates, originals = cleaner.repeated_keys(key)
        found.append(
            Removal("passport-mismatch", "has the key of", "declared", duplicates, originals)
        )
        involved = np.union1d(duplicates, originals)
        hashes = context.row_keys.at(involved, "folded")["folded"]
        later, first = hashes[np.searchsorted(involved, [duplicates, originals])]
        if differing := int(np.sum(later != first)):
            plan.notices.append(
                f"{counted(differing, 'removed row')} had the same key as an earlier row but "
                "different values. The first row was kept, so check that it is the right one."
            )
    gone = np.empty(0, np.int64)
    for removal in found:
        new = ~np.isin(removal.rows, gone)
        gone = np.concatenate([gone, removal.rows[new]])
        if new.any():
            repeated = None if removal.originals is None else removal.originals[new]
            yield replace(removal, rows=removal.rows[new], originals=repeated)


def _late_columns(context: AuditContext) -> tuple[list[str], dict[str, str]]:
    """Of the columns known only after the moment of prediction, those to drop.

    Also those that later steps need, with what each is needed as.
    """
    passport = context.passport
    needed = {
        reference: "reference"
        for column in context.columns
        if (reference := column.screened.declared.reference)
        and column.screened.declared.known_at != "after"
    }
    needed |= dict.fromkeys(passport.key, "key")
    if passport.time or passport.task == "forecast":  # the time may take several columns
        needed |= dict.fromkeys(context.time_columns, "time")
    needed |= {name: role for role in ROLES if (name := getattr(passport, role))}
    late = [
        column.name
        for column in context.columns
        if column.screened.declared.known_at == "after" and column.name != passport.target
    ]
    return (
        [name for name in late if name not in needed],
        {name: needed[name] for name in late if name in needed},
    )
