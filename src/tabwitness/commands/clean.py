"""`clean`: apply the fixes that are proven, declared or accepted, and change nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from tabwitness.auditing.case import Case
from tabwitness.auditing.copies import repeats_in
from tabwitness.auditing.finding import Finding, Outcome
from tabwitness.auditing.running import run_checks
from tabwitness.commands.cleaning.accepting import MENDABLE, Accepted, name_of
from tabwitness.commands.cleaning.applying import Cleaner, Removal
from tabwitness.commands.cleaning.cells import code_repairs, repairs_for
from tabwitness.commands.loading import PathLike, Reading, Subject, examine, save_report
from tabwitness.commands.saving import Output, require_destination, save_tables
from tabwitness.errors import InputError
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.preparation.cleaning.repairs import Recalibrate, Repair
from tabwitness.preparation.cleaning.result import Changed, Cleaning, Left
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.local import Progress
from tabwitness.table.writing import extension_of

_ALSO_REPORTED = ("capped", "time-gaps", "passport-mismatch")


@dataclass
class _Plan:
    repairs: list[Repair]
    dropped: list[Changed] = field(default_factory=list)
    copies: set[str] = field(default_factory=set)  # the checks whose rows are to go
    left: list[Left] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def clean(
    table: Any,
    *,
    out: PathLike,
    accept: str | Sequence[str] = (),
    target: str | None = None,
    time: str | None = None,
    passport: PathLike | None = None,
    html: PathLike | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Cleaning:
    """Write `out` with proven and declared faults mended, and those that `accept` names.

    A name is `CHECK`, `CHECK:COLUMN` or `CHECK:COLUMN=VALUE`. Every other value is left as it was.
    Removed rows go, with their reasons, to a table beside `out`. The result lists what changed and
    what was left. Raises InputError, and writes nothing, if a name matches no finding.
    """
    accepted = Accepted([accept] if isinstance(accept, str) else list(accept))
    subject = Subject.of(table, passport)
    path = require_destination(out, [subject])
    ending = extension_of(path)
    aside = require_destination(
        path.with_name(f"{path.name[: -len(ending)]}.removed{ending}"), [subject]
    )
    case = Case.of(examine(subject, reading, {"target": target, "time": time}, progress))
    plan = _plan(case, accepted)
    cleaner = Cleaner(case, plan.repairs, path)
    removals = list(_removals(case, plan, cleaner))
    gone = np.concatenate([np.empty(0, np.int64), *(one.rows for one in removals)])
    dropped = [name for one in plan.dropped for name in one.columns]
    if set(dropped) >= set(case.by_name):
        raise InputError("That would drop every column. Accept fewer findings.")
    outputs = [Output(path, cleaner.kept(gone, dropped))]
    lines = case.survey.aside
    ours = aside.exists() and _wrote(aside)
    # An earlier run's removed rows must not be left to pass for this one's.
    if len(gone) or lines.malformed or lines.skipped or ours:
        if aside.exists() and not ours:
            raise InputError(f"{aside} is where removed rows go, and clean did not write it. Move it, or choose another --out.")
        outputs.append(Output(aside, cleaner.removed(removals), "removed"))
    for count, kind in ((lines.malformed, "malformed line"), (lines.skipped, "title, comment or footnote line")):
        plan.notices += [f"Left out {counted(count, kind)}, listed with the removed rows."] * bool(count)
    options = {"accept": list(accepted.names) or None, "target": target, "time": time, **reading}
    fitted = any(isinstance(repair.change, Recalibrate) for repair in plan.repairs)
    paths = save_tables(
        outputs,
        inputs=[subject],
        command="clean",
        options=options,
        like=case,
        fitted_on=0 if fitted else None,
    )
    if fitted:
        plan.notices.append(
            "The correction was fitted on these rows, so a later split of them will fail verify."
        )
    changes = [one for one in cleaner.changed.values() if one.count] + plan.dropped
    changes += [
        Changed(
            one.check,
            (),
            f"removed: {one.reason} an earlier row",
            one.basis,
            len(one.rows),
            "row",
            tuple((one.rows[:EXAMPLE_ROWS] + 1).tolist()),
        )
        for one in removals
    ]
    removed = paths[1] if len(paths) > 1 else None
    result = Cleaning(
        case.name,
        path,
        removed,
        case.rows,
        case.rows - len(gone),
        tuple(changes),
        tuple(plan.left),
        tuple(plan.notices),
    )
    if html is not None:
        save_report(result, html, subject)
    return result


def _wrote(aside: Path) -> bool:
    steps = Subject.of(aside, None).passport.table.lineage
    return bool(steps and (steps[-1].command, steps[-1].part) == ("clean", "removed"))


def _plan(case: Case, accepted: Accepted) -> _Plan:
    # Leaks need a model, and the other drift has no repair, so those are sought only when named.
    sought = {*MENDABLE, *_ALSO_REPORTED} - ({"target-leak", "drift"} - accepted.checks)
    if any(column.screened.declared.reference for column in case.columns):
        sought.add("drift")
    findings, _, outcomes = run_checks(case, sought)
    plan, used = _Plan(list(code_repairs(case))), set()
    for outcome in outcomes:
        if outcome.outcome is Outcome.CRASHED:
            plan.notices.append(
                f"The check {outcome.check} crashed, so it mended nothing: {outcome.reason}"
            )
    for finding in findings:
        if finding.check == "missing-code" and finding.level in (Level.ERROR, Level.NOTE):
            used |= accepted.matching(finding)  # already among the repairs
            continue
        if (
            finding.check == "passport-mismatch"
            and finding.columns == tuple(case.passport.key)
            and finding.exhibit.parts
        ):
            continue  # the repeated key, whose rows go
        names = accepted.matching(finding)
        declared = finding.level is Level.ERROR and finding.check in (
            "impossible-value",
            "mixed-types",
        )
        if (names or declared) and _take(
            finding, case, plan, "declared" if declared else "accepted"
        ):
            used |= names
        elif finding.level is not Level.NOTE:
            mendable = finding.check in MENDABLE and _could_mend(finding, case)
            plan.left.append(
                Left(
                    finding.check,
                    finding.level,
                    finding.headline,
                    name_of(finding) if mendable else None,
                )
            )
    # A bare check that found nothing is harmless, and lets one command serve every delivery.
    if unused := [name for name in accepted.names if name not in used and ":" in name]:
        choices = [one.accept for one in plan.left if one.accept]
        raise InputError(
            f"No finding that clean can mend is called {quoted(unused[0], 80)}."
            + f" There are: {listing(choices, 6)}." * bool(choices)
        )
    if idle := [name for name in accepted.names if name not in used]:
        asked = any(one.check in idle and one.accept for one in plan.left)
        plan.notices.append(f"There was nothing to mend for {listing(idle)}." + " A question needs its column's name too." * asked)
    # Faults are emptied before any value is converted. Declared bounds judge the converted values.
    plan.repairs.sort(key=lambda one: 2 if (one.check, one.basis) == ("impossible-value", "declared") else one.computes)
    return plan


def _could_mend(finding: Finding, case: Case) -> bool:
    try:
        return _take(finding, case, _Plan([]), "")
    except InputError:
        return False


def _take(finding: Finding, case: Case, plan: _Plan, basis: str) -> bool:
    """Adds the finding's repair to the plan. False if it has none."""
    if finding.check in ("duplicate-rows", "near-duplicates"):
        if any(len(c.screened.survey.tally.numbers.symbols) > 1 for c in case.columns):
            plan.notices.append("No copies were removed, as rows that differ only in currency would pass for them.")
            return False
        plan.copies.add(finding.check)
        if finding.check == "duplicate-rows" and finding.level is Level.NOTE:
            plan.notices.append(
                "These copies may be chance. Removing chance copies biases every rate."
            )
        return True
    if finding.check == "constant-column" and 0 < case.by_name[finding.columns[0]].count.gaps.count < case.rows:
        return False  # a tick box: being filled is what it says
    if finding.check in ("duplicate-columns", "constant-column", "target-leak"):
        spared = case.passport.target
        if finding.check == "duplicate-columns" and spared not in finding.columns:
            spared = finding.columns[0]
        names = tuple(name for name in finding.columns if name != spared)
        plan.dropped += [
            Changed(finding.check, names, f"dropped ({finding.check})", basis, len(names), "column")
        ] * bool(names)
        return bool(names)
    repairs = list(repairs_for(finding, case, basis))
    plan.repairs += repairs
    return bool(repairs)


def _removals(case: Case, plan: _Plan, cleaner: Cleaner) -> Iterator[Removal]:
    found = []
    if "duplicate-rows" in plan.copies:
        found.append(
            Removal("duplicate-rows", "copies", "accepted", *repeats_in(case.row_keys.folded))
        )
    for near in case.near_copies if "near-duplicates" in plan.copies else ():
        found.append(
            Removal("near-duplicates", "nearly copies", "accepted", near.copies, near.originals)
        )
        if not near.exact:
            plan.notices.append("Some near copies were sought only in a sample, so others remain.")
    key = case.passport.key
    if key and all(name in case.by_name for name in key):
        copies, originals = cleaner.repeated_keys(key)
        found.append(Removal("passport-mismatch", "has the key of", "declared", copies, originals))
        if differing := int(
            np.sum(case.row_keys.folded[copies] != case.row_keys.folded[originals])
        ):
            plan.notices.append(
                f"{counted(differing, 'removed row')} had the key of an earlier row but other "
                "values. The first was kept: check that it is the right one."
            )
    gone = np.empty(0, np.int64)
    for one in found:
        new = ~np.isin(one.rows, gone)
        gone = np.concatenate([gone, one.rows[new]])
        if new.any():
            yield Removal(one.check, one.reason, one.basis, one.rows[new], one.originals[new])
