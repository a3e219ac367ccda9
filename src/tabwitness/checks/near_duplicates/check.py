"""Rows that almost duplicate an earlier one."""

from collections.abc import Iterator, Sequence

from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.checks.context import AuditContext
from tabwitness.checks.duplicate_rows.currencies import in_one_currency
from tabwitness.checks.near_duplicates.full_search import find_all_near_duplicates
from tabwitness.checks.pricing import rows_phrase
from tabwitness.dataset.repairs import Removal
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import listing
from tabwitness.scan.wrong_cells import ListedRows

# A smaller share cannot move a score by a point.
_NOTICEABLE = 0.005


def find_near_duplicates(context: AuditContext) -> Iterator[Finding]:
    if len(context.columns) < 3 or context.rows < 20:
        raise NotApplicable("At least 3 columns and 20 rows are needed to find near duplicates.")
    apart = {"id": listing(context.id_columns), "cell": "one cell", "noise": "tiny differences"}
    for near in context.near_duplicates:
        if near.kind == "id" and context.row_labels:
            continue  # they are duplicate rows
        tally = near.repeats.tally
        count = tally.duplicates.count
        among = context.rows if near.exact else len(context.count.study.rows)
        sampled = "" if near.exact else f" in a sample of {among:,}"
        # A sample shows a pair only if it drew both rows.
        in_all = count * (context.rows / among) ** 2
        yield Finding(
            "near-duplicates",
            Level.WARNING if in_all >= max(5, _NOTICEABLE * context.rows) else Level.NOTE,
            f"{rows_phrase(count, among)}{sampled} {'duplicates' if count == 1 else 'duplicate'} "
            f"an earlier row except for {apart[near.kind]}.",
            (),
            "Find out why. Keep the first of each, or keep them together on one side of any split.",
            count,
            "Dropping exact duplicates misses them, and a random split can put one in the training "
            "set and its original in the test set.",
            Cost("rows", among, among - count),
            evidence=(
                near.reason,
                f"Row {tally.duplicates.rows[0]:,} is a near duplicate of row {tally.original:,}.",
            ),
            rows=tally.duplicates.rows,
            exhibit=Exhibit(
                parts=(("other rows", among - count, False), ("near duplicates", count, True))
            ),
        )


def _locate(finding: Finding, context: AuditContext) -> ListedRows:
    kinds = (near.repeats for near in context.near_duplicates)
    return ListedRows(
        next(kind for kind in kinds if kind.tally.duplicates.rows == finding.rows).listed[0]
    )


def _remove(findings: Sequence[Finding], context: AuditContext) -> Iterator[Removal | str]:
    """The audit's sample may have shown none, so this search does not wait for a finding."""
    if dismissal_of(context.passport, "near-duplicates", (), None):
        return
    for near in find_all_near_duplicates(context):
        if near.exact:
            pairs = in_one_currency(context, *near.repeats.listed)
            yield Removal("near-duplicates", "nearly duplicates", "accepted", *pairs)
        else:
            yield (
                "Kept some rows that looked like near duplicates in a sample. In the whole table, "
                "rows come that close by chance."
            )


NEAR_DUPLICATES = Check(
    "near-duplicates",
    find_near_duplicates,
    "No near duplicates were found.",
    redacted="An earlier row is almost repeated by {count} of the rows examined",
    redacted_advice="Keep them together on one side of any split.",
    locate=_locate,
    repairer=Repairer(rows=_remove),
    gate=Gate.SIZE,
)
