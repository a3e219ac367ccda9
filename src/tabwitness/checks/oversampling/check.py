"""Classes that were oversampled before the split, with synthetic rows or with duplicates."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabwitness.checks.check import Check
from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score.problem import FEWEST_ROWS, Setup
from tabwitness.checks.honest_score.wording import score_change, score_chart
from tabwitness.checks.oversampling.smote import discover_scouts
from tabwitness.checks.pricing import rows_phrase
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import listing
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.wrong_cells import ListedRows
from tabwitness.stats.arrays import Ints

# An oversampled class has this share of duplicates, and so many times the largest class's share.
_REPEATED, _CONTRAST = 0.2, 10
# Unless it is about as large as the largest class, it must have been doubled.
_BALANCED, _DOUBLED = 0.95, 0.5
_FEWEST_DUPLICATES = 10
_ADVICE = (
    "Split the original rows first, and oversample only the training set, or use class weights. "
    "If this file is the training set, do not cross-validate on it."
)


def find_oversampling(context: AuditContext) -> Iterator[Finding]:
    study = context.study
    if study.target.kind == "regression":
        raise NotApplicable("The target is continuous, so it has no classes to balance.")
    for finding in filter(None, (_interpolated(context), _duplicated(context))):
        yield _priced(context, finding) if len(study.rows) >= FEWEST_ROWS else finding


def oversampling_notices(context: AuditContext) -> Iterator[Finding]:
    """For a split. Synthetic rows chain a whole class together, so they cannot be kept apart."""
    finding = _interpolated(context)
    if finding and not dismissal_of(context.passport, finding.check, finding.columns, None):
        text = (
            f"{finding.headline} They end up on both sides of the split, so the test score will "
            "be inflated. Split the original rows, and oversample only the training set."
        )
        yield Finding("oversampling", Level.WARNING, text)


def _interpolated(context: AuditContext) -> Finding | None:
    if (synthetic := context.synthetic) is None:
        return None
    how = "lie on a straight line between two other rows of their class, as SMOTE places them"
    return _finding(context, synthetic.classes, synthetic.rows, synthetic.searched, how)


def _duplicated(context: AuditContext) -> Finding | None:
    target, rows = context.study.target, context.count.study.rows
    known = ~np.isnan(target.values)
    rows, labels = rows[known], target.values[known].astype(np.int64)
    is_duplicate = context.study.is_duplicate[known]
    if context.synthetic:
        is_duplicate = is_duplicate & ~np.isin(rows, context.synthetic.rows)
    sizes, duplicates = np.bincount(labels), np.bincount(labels, is_duplicate)
    shares = duplicates / sizes
    usual = shares[np.argmax(sizes - duplicates)]
    least = np.where(sizes >= _BALANCED * sizes.max(), _REPEATED, _DOUBLED)
    filled = (shares >= np.maximum(least, _CONTRAST * usual)) & (duplicates >= _FEWEST_DUPLICATES)
    if not filled.any():
        return None
    classes = tuple(target.classes[at] for at in np.flatnonzero(filled))
    how = "duplicate another row, which few rows of the largest class do"
    return _finding(context, classes, rows[is_duplicate & filled[labels]], len(known), how)


def _finding(
    context: AuditContext, classes: tuple[str, ...], rows: Ints, among: int, how: str
) -> Finding:
    name = str(context.passport.target)
    sampled = f" in a sample of {among:,}" if among < context.rows else ""
    return Finding(
        "oversampling",
        Level.WARNING,
        f"{name} = {listing(classes)} looks oversampled: "
        f"{rows_phrase(len(rows), among)}{sampled} {how}.",
        (name,),
        _ADVICE,
        len(rows),
        rows=tuple((rows[:EXAMPLE_ROWS] + 1).tolist()),
        exhibit=Exhibit(
            locator=ListedRows(np.sort(rows)),
            parts=(("original rows", among - len(rows), False), ("added rows", len(rows), True)),
        ),
    )


def _priced(context: AuditContext, finding: Finding) -> Finding:
    ladder = context.ladder
    before = ladder.step("with them", Setup(with_codes=ladder.cleaned.with_codes))
    after = ladder.step("without", ladder.cleaned)
    if before is None or after is None:
        return finding
    metric = ladder.metric_name
    return replace(
        finding,
        price=score_change(metric, before, after, "them"),
        cost=Cost(before.metric, before.score, after.score),
        exhibit=replace(finding.exhibit, charts=(score_chart([before, after], metric),)),
    )


OVERSAMPLING = Check(
    "oversampling",
    find_oversampling,
    "No class was oversampled with synthetic or duplicate rows.",
    discover=discover_scouts,
    redacted="Oversampling seems to have added {count} of the rows",
    redacted_advice="Split the original rows first, and oversample only the training set.",
)
