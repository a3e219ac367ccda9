"""A finding told again from its check, columns and counts."""

import math
from collections.abc import Mapping

from tabwitness.checks.check import Check
from tabwitness.checks.honest_score.wording import score_text
from tabwitness.findings import CheckOutcome, Cost, Finding, Outcome
from tabwitness.models.target import METRIC_NAMES
from tabwitness.phrasing import listing, number, percent

# A mean, a slope or a reading can equal a cell, or give it away. These are counts and shares.
_COUNTS = frozenset({
    "rows", "columns", "effective rows", "unseen rows", "usable values", "distinct values",
    "time steps", "steps out of order", "values known exactly", "comparable values",
    "joined rows", "matched rows",
})  # fmt: skip
_SHARES = frozenset({"share", "share missing", "accuracy ceiling"})
_LABELS = {
    "share": "percentage",
    "share missing": "missing values",
    "effective rows": "effective sample size",
}
_REASONS = {
    Outcome.PASSED: "Nothing was found.",
    Outcome.NOT_APPLICABLE: "It does not apply to this table.",
    Outcome.SKIPPED: "It would not be reliable on this table.",
    Outcome.CRASHED: "It crashed. Without --redact the error is shown.",
    Outcome.FOUND: "See the findings.",
}


def redact_finding(finding: Finding, check: Check, spreads: Mapping[str, float]) -> Finding:
    """`spreads` holds the columns' standard deviations, in which a change of mean is told."""
    measure = finding.cost.measure if finding.cost else ""
    cases, usual = check.redacted_cases, (check.redacted, check.redacted_advice)
    what, advice = cases.get(measure) or cases.get(finding.level, usual)
    headline = what.replace("{count}", f"{finding.count:,}").removesuffix(".")
    if finding.columns:
        headline = f"{listing(finding.columns)}: {headline[:1].lower()}{headline[1:]}"
    shown = measure in _COUNTS or measure in _SHARES or measure in METRIC_NAMES
    spread = spreads.get(finding.columns[0]) if finding.columns else None
    return Finding(
        finding.check,
        finding.level,
        f"{headline}.",
        finding.columns,
        advice,
        finding.count,
        _price(finding.cost, spread) if finding.cost else "",
        finding.cost if shown else None,
        rows=finding.rows,
        lines=finding.lines,
    )


def _price(cost: Cost, spread: float | None) -> str:
    ends = cost.as_is, cost.corrected
    if not all(map(math.isfinite, ends)):
        return ""
    if cost.measure == "mean" and spread:
        moved = number(abs(ends[0] - ends[1]) / spread, 2)
        return f"That moves the mean by {moved} standard deviations."
    if cost.measure in METRIC_NAMES:
        as_is, corrected = map(score_text, ends)
        return f"The {METRIC_NAMES[cost.measure]} is {as_is} with this, and {corrected} without."
    if cost.measure in _SHARES:
        as_is, corrected = map(percent, ends)
    elif cost.measure in _COUNTS:
        as_is, corrected = (f"{end:,.0f}" for end in ends)
    else:
        return ""
    label = _LABELS.get(cost.measure, cost.measure)
    return f"{label.capitalize()}: {as_is} as it is, {corrected} once corrected."


def redact_outcome(check: CheckOutcome) -> CheckOutcome:
    return CheckOutcome(check.check, check.outcome, _REASONS[check.outcome])
