"""Values far beyond the reach of their column's own tail, or at odds with their row."""

from collections.abc import Iterator

from tabwitness.checks.check import Changes, Check, Gate, Repairer
from tabwitness.checks.context import AuditContext
from tabwitness.checks.outlier.causes import explain_outlier
from tabwitness.checks.outlier.combinations import discover_joint_fits
from tabwitness.checks.outlier.odd_rows import EXPECTED, find_odd_rows
from tabwitness.checks.outlier.rule import FEWEST_ROWS, suspect_far_values
from tabwitness.checks.outlier.slips import correct_or_empty
from tabwitness.checks.pricing import finding_of, price_of_change
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.findings import Finding, NotApplicable, Skipped
from tabwitness.phrasing import counted, number


def find_outliers(dataset: AuditContext) -> Iterator[Finding]:
    if not any(
        column.screened.is_numeric or column.screened.is_temporal for column in dataset.columns
    ):
        raise NotApplicable("The table has no numbers or dates.")
    if dataset.rows < FEWEST_ROWS:
        raise Skipped(
            f"At least {FEWEST_ROWS} rows are needed to distinguish an outlier from a long tail."
        )
    for column, suspect, hits in dataset.flagged("outlier"):
        ends = (hits.inside.low, hits.inside.high)
        low, high = (
            column.measure(end) if column.screened.is_temporal else number(end, 6) for end in ends
        )
        values = column.with_unit(low if low == high else f"{low} to {high}")
        where = f"row {hits.rows[0]:,}" if hits.count == 1 else counted(hits.count, "row")
        sides = (
            ("long before", "long after")
            if column.screened.is_temporal
            else ("far below", "far above")
        )
        side = sides[1] if hits.inside.mean > hits.outside.mean else sides[0]
        wording = ("with it" if hits.count == 1 else "with them", "without")
        cost, price = price_of_change(column, column.count.moments, hits.outside, wording)
        kind, why = explain_outlier(dataset, column, suspect, hits)
        yield finding_of(
            dataset,
            suspect,
            f"{column.name}: {values} in {where} is {side} the other values, and may be {kind}.",
            "Check the values against the source. Correct any that are wrong, and dismiss the "
            "finding if they are real.",
            price,
            cost,
            {"dismiss": "outlier", "reason": "checked: the values are real"},
            evidence=(*suspect.reasons, why),
            span=ends,
        )
    yield from find_odd_rows(dataset)


def _repair(finding: Finding, column: DatasetColumn, dataset: Dataset) -> Changes:
    # Of an odd combination, any cell may be the wrong one.
    if finding.exhibit.watch:
        yield from correct_or_empty(finding.exhibit.watch, column, "outliers")


OUTLIER = Check(
    "outlier",
    find_outliers,
    "No value is further out than its column's distribution explains.",
    redacted="There is an outlier in {count} of the rows",
    redacted_advice="Check them against their source.",
    redacted_cases={
        EXPECTED: (
            "The rest of the row does not fit {count} of the values",
            "Check these rows against their source.",
        )
    },
    gathered=(4, "{} have outliers"),
    doubt="is an outlier",
    rule=suspect_far_values,
    rule_last=True,
    discover=discover_joint_fits,
    repairer=Repairer(cells=_repair),
    gate=Gate.SIZE,
)
