"""The list of checks, and running them so that one's crash does not hide the others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tabwitness.auditing.checks.capped import find_caps
from tabwitness.auditing.checks.constant_column import find_constant_columns
from tabwitness.auditing.checks.duplicate_columns import find_duplicate_columns
from tabwitness.auditing.checks.duplicate_rows import find_duplicate_rows
from tabwitness.auditing.checks.impossible_value import find_impossible_values
from tabwitness.auditing.checks.malformed_rows import find_malformed_rows
from tabwitness.auditing.checks.missing_code import find_missing_codes
from tabwitness.auditing.checks.mixed_types import find_mixed_types
from tabwitness.auditing.checks.mixed_units import find_mixed_units
from tabwitness.auditing.checks.outlier import find_outliers
from tabwitness.auditing.checks.passport_mismatch import find_passport_mismatches
from tabwitness.auditing.checks.spelling_variants import find_spelling_variants
from tabwitness.auditing.checks.time_gaps import find_time_gaps
from tabwitness.auditing.evidence import Evidence
from tabwitness.auditing.finding import CheckOutcome, Finding, NotApplicable, Outcome, Skipped
from tabwitness.errors import InputError
from tabwitness.phrasing import counted
from tabwitness.screening.planning import dismissal_of


@dataclass(frozen=True)
class Check:
    name: str
    find: Callable[[Evidence], Iterable[Finding]]
    passed: str  # what a pass means


# Within a level, findings are ranked in this order: those that bend a result most come first.
CHECKS = (
    Check("malformed-rows", find_malformed_rows, "Every line of the table was read as a row."),
    Check("missing-code", find_missing_codes, "No number, word or date stands in for a gap."),
    Check("mixed-units", find_mixed_units, "No column holds a second cluster in another unit."),
    Check("impossible-value", find_impossible_values, "No value breaks a bound or is infinite."),
    Check("passport-mismatch", find_passport_mismatches, "The table agrees with its passport."),
    Check("mixed-types", find_mixed_types, "Every cell fits its column's type."),
    Check("outlier", find_outliers, "No value lies beyond the reach of its column's tail."),
    Check("duplicate-rows", find_duplicate_rows, "No row repeats another."),
    Check("capped", find_caps, "No values pile up at a column's edge."),
    Check("spelling-variants", find_spelling_variants, "Each category has one spelling."),
    Check("time-gaps", find_time_gaps, "The times are in order, and no schedule is broken."),
    Check("duplicate-columns", find_duplicate_columns, "No two columns are the same."),
    Check("constant-column", find_constant_columns, "Every column varies."),
)


@dataclass(frozen=True)
class Dismissed:
    finding: Finding
    reason: str


def run_checks(evidence: Evidence) -> tuple[list[Finding], list[Dismissed], list[CheckOutcome]]:
    """The findings, ranked; those that the passport dismisses; and how each check ended."""
    findings: list[Finding] = []
    dismissed: list[Dismissed] = []
    outcomes = []
    for check in CHECKS:
        found, outcome = _run(check, evidence)
        outcomes.append(outcome)
        for finding in found:
            answer = dismissal_of(
                evidence.passport, check.name, finding.columns, finding.value, finding.span
            )
            if answer:
                dismissed.append(Dismissed(finding, answer.reason))
            else:
                findings.append(finding)
    order = {check.name: at for at, check in enumerate(CHECKS)}
    target = evidence.passport.target
    findings.sort(key=lambda f: (f.level.rank, order[f.check], target not in f.columns, -f.count))
    return findings, dismissed, outcomes


def _run(check: Check, evidence: Evidence) -> tuple[list[Finding], CheckOutcome]:
    found: list[Finding] = []
    try:
        found.extend(check.find(evidence))
        outcome = Outcome.FOUND if found else Outcome.PASSED
        reason = f"{counted(len(found), 'finding')}." if found else check.passed
    except NotApplicable as why:
        outcome, reason = Outcome.NOT_APPLICABLE, str(why)
    except Skipped as why:
        outcome, reason = Outcome.SKIPPED, str(why)
    except InputError:
        raise
    except Exception as error:
        outcome, reason = Outcome.CRASHED, f"{type(error).__name__}: {error}"
    if crash := evidence.screening.crashes.get(check.name):
        outcome, reason = Outcome.CRASHED, crash
    return found, CheckOutcome(check.name, outcome, reason)
