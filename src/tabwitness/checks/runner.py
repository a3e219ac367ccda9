"""Running checks, so that one's crash does not hide the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabwitness.checks.check import Check
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.errors import InputError
from tabwitness.findings import (
    CheckedInPart,
    CheckOutcome,
    Finding,
    NotApplicable,
    Outcome,
    Skipped,
)
from tabwitness.passports.baseline import Size
from tabwitness.passports.model import Resource
from tabwitness.phrasing import counted


@dataclass(frozen=True)
class Dismissed:
    finding: Finding
    reason: str
    size: Size | None = None  # that the dismissal remembers


class CheckRun(NamedTuple):
    findings: list[Finding]  # most severe first, and then in the checks' order
    dismissed: list[Dismissed]
    outcomes: list[CheckOutcome]


def run_checks(checks: Iterable[Check], context: object, passports: Sequence[Resource]) -> CheckRun:
    """Each check is given `context`. Any of the passports may dismiss a finding."""
    run = CheckRun([], [], [])
    for check in checks:
        found, outcome = _attempt(check, context)
        run.outcomes.append(outcome)
        for finding in found:
            about = check.name, finding.columns, finding.value, finding.span
            answers = (dismissal_of(passport, *about) for passport in passports)
            if answer := next(filter(None, answers), None):
                run.dismissed.append(Dismissed(finding, answer.reason, answer.size))
            else:
                run.findings.append(finding)
    run.findings.sort(key=lambda finding: finding.level.rank)
    return run


def _attempt(check: Check, context: object) -> tuple[list[Finding], CheckOutcome]:
    found: list[Finding] = []
    try:
        with np.errstate(all="ignore"):  # a column may hold 1e308, whose square overflows
            found.extend(check.find(context))
        outcome, reason = Outcome.PASSED, check.passed
    except CheckedInPart as limit:
        outcome, reason = Outcome.PASSED, f"{check.passed} {limit}"
    except NotApplicable as why:
        outcome, reason = Outcome.NOT_APPLICABLE, str(why)
    except Skipped as why:
        outcome, reason = Outcome.SKIPPED, str(why)
    except InputError:
        raise
    except Exception as error:
        return found, CheckOutcome(check.name, Outcome.CRASHED, f"{type(error).__name__}: {error}")
    if found:
        outcome, reason = Outcome.FOUND, f"{counted(len(found), 'finding')}."
    return found, CheckOutcome(check.name, outcome, reason)
