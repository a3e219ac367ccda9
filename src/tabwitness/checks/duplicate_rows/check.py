"""Rows that repeat an earlier row, and whether chance explains them."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabwitness.checks.check import Check, Repairer
from tabwitness.checks.duplicate_rows.chance import judge_chance
from tabwitness.checks.duplicate_rows.currencies import in_one_currency
from tabwitness.checks.pricing import rows_phrase
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.repairs import Removal
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import counted
from tabwitness.scan.repeats import Tally
from tabwitness.scan.wrong_cells import ListedRows


def find_duplicate_rows(dataset: Dataset) -> Iterator[Finding]:
    if dataset.rows < 2:
        raise NotApplicable("The table has one row.")
    keys = dataset.row_keys
    exact, loose = keys.exact.tally, keys.folded.tally
    if not loose.copies.count:
        return
    by_chance, reason = judge_chance(dataset, dataset.columns, loose.pairs)
    if exact.copies.count:
        headline = f"{rows_phrase(exact.copies.count, dataset.rows)} copy an earlier row exactly"
        yield _finding(exact, headline, by_chance, reason, dataset.rows)
    if loose.copies.count > exact.copies.count:
        more = keys.repeats("exact", "folded").then("folded").tally
        headline = (
            f"{rows_phrase(more.copies.count, dataset.rows)} copy an earlier row but for case, "
            "spacing or the way a gap is written"
        )
        yield _finding(more, headline, by_chance, reason, dataset.rows - exact.copies.count)


def _finding(tally: Tally, headline: str, by_chance: bool, reason: str, rows: int) -> Finding:
    copies = tally.copies
    left = rows - copies.count
    example = f"Row {copies.rows[0]:,} repeats row {tally.original:,}."
    if copies.count == 1:
        headline = headline.replace(" copy ", " copies ", 1)
    return Finding(
        "duplicate-rows",
        Level.NOTE if by_chance else Level.WARNING,
        headline + (", as chance could explain." if by_chance else "."),
        (),
        "Keep them unless a key shows them to be one record: dropping chance copies biases every "
        "rate."
        if by_chance
        else "Find out why they repeat. If each is one record entered twice, keep the first.",
        copies.count,
        ""
        if by_chance
        else f"The table has {left:,} different rows and not {rows:,}; a random split puts copies "
        "on both sides.",
        Cost("rows", rows, left),
        evidence=(reason, example),
        rows=copies.rows,
        exhibit=Exhibit(
            parts=(("different rows", left, False), ("copies", copies.count, True)),
            spread=tuple(copies.spread.tolist()),
        ),
    )


def _locate(finding: Finding, dataset: Dataset) -> ListedRows:
    keys = dataset.row_keys
    exact = keys.exact.listed[0]
    if finding.rows == keys.exact.tally.copies.rows:
        return ListedRows(exact)
    return ListedRows(np.setdiff1d(keys.folded.listed[0], exact))


def _remove(findings: Sequence[Finding], dataset: Dataset) -> Iterator[Removal | str]:
    if not findings:
        return
    if any(finding.level is Level.NOTE for finding in findings):
        yield "These copies may be chance. Removing chance copies biases every rate."
    copies, originals = in_one_currency(dataset, *dataset.row_keys.folded.listed)
    yield Removal("duplicate-rows", "copies", "accepted", copies, originals)
    if spared := dataset.row_keys.folded.tally.copies.count - len(copies):
        yield f"Kept {counted(spared, 'row')} with an earlier row's numbers in another currency."


DUPLICATE_ROWS = Check(
    "duplicate-rows",
    find_duplicate_rows,
    "No row repeats another.",
    redacted="An earlier row is repeated by {count} of the rows",
    redacted_advice="Find out why. Copies that chance explains should stay.",
    locate=_locate,
    repairer=Repairer(rows=_remove),
)
