"""Rows that are almost copies of an earlier one."""

from collections.abc import Iterator, Sequence

from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.checks.context import AuditContext
from tabwitness.checks.duplicate_rows.currencies import in_one_currency
from tabwitness.checks.near_duplicates.full_search import find_all_near_copies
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
        raise NotApplicable("It takes three columns and 20 rows to tell a near copy from chance.")
    but_for = {"id": listing(context.id_columns), "cell": "one cell", "noise": "tiny differences"}
    for near in context.near_copies:
        if near.kind == "id" and context.row_labels:
            continue  # they are duplicate rows
        tally = near.repeats.tally
        count = tally.copies.count
        among = context.rows if near.exact else len(context.count.study.rows)
        sampled = "" if near.exact else f" in a sample of {among:,}"
        # A sample shows a pair only if it drew both rows.
        in_all = count * (context.rows / among) ** 2
        yield Finding(
            "near-duplicates",
            Level.WARNING if in_all >= max(5, _NOTICEABLE * context.rows) else Level.NOTE,
            f"{rows_phrase(count, among)}{sampled} cop{'ies' if count == 1 else 'y'} an earlier "
            f"row but for {but_for[near.kind]}.",
            (),
            "Find out why. Keep the first of each, or keep them together on one side of any split.",
            count,
            "Dropping exact duplicates will miss them, and a random split puts them on both sides.",
            Cost("rows", among, among - count),
            evidence=(
                near.reason,
                f"Row {tally.copies.rows[0]:,} is almost row {tally.original:,}.",
            ),
            rows=tally.copies.rows,
            exhibit=Exhibit(
                parts=(("other rows", among - count, False), ("near copies", count, True))
            ),
        )


def _locate(finding: Finding, context: AuditContext) -> ListedRows:
    kinds = (near.repeats for near in context.near_copies)
    return ListedRows(
        next(kind for kind in kinds if kind.tally.copies.rows == finding.rows).listed[0]
    )


def _remove(findings: Sequence[Finding], context: AuditContext) -> Iterator[Removal | str]:
    """The audit's sample may have shown none, so this search does not wait for a finding."""
    if dismissal_of(context.passport, "near-duplicates", (), None):
        return
    for near in find_all_near_copies(context):
        if near.exact:
            pairs = in_one_currency(context, *near.repeats.listed)
            yield Removal("near-duplicates", "nearly copies", "accepted", *pairs)
        else:
            yield (
                "Kept some rows that looked like near copies in a sample: in the whole table, "
                "chance brings rows that close."
            )


NEAR_DUPLICATES = Check(
    "near-duplicates",
    find_near_duplicates,
    "No row is almost a copy of another.",
    redacted="An earlier row is almost repeated by {count} of the rows examined",
    redacted_advice="Keep them together on one side of any split.",
    locate=_locate,
    repairer=Repairer(rows=_remove),
    gate=Gate.SIZE,
)
