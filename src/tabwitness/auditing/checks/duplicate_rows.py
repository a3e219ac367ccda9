"""Rows that repeat an earlier row, and whether chance explains them."""

from collections.abc import Iterator

import numpy as np

from tabwitness.auditing.copies import judge_chance
from tabwitness.auditing.evidence import Evidence
from tabwitness.auditing.finding import Cost, Exhibit, Finding, NotApplicable
from tabwitness.auditing.pricing import rows_phrase
from tabwitness.levels import Level
from tabwitness.scan.column_count import EXAMPLE_ROWS, STRETCHES
from tabwitness.scan.count import stretch_of
from tabwitness.scan.row_keys import pairs_among
from tabwitness.stats.arrays import Ints


def find_duplicate_rows(evidence: Evidence) -> Iterator[Finding]:
    if evidence.rows < 2:
        raise NotApplicable("The table has one row.")
    keys = evidence.row_keys
    (copies, originals), (loose, loose_originals) = keys.repeats("exact"), keys.repeats("folded")
    if not len(loose):
        return
    by_chance, reason = judge_chance(evidence, evidence.columns, pairs_among(loose_originals))
    if len(copies):
        headline = f"{rows_phrase(len(copies), evidence.rows)} copy an earlier row exactly"
        yield _finding(evidence, copies, originals, headline, by_chance, reason, evidence.rows)
    if len(loose) > len(copies):
        more = ~np.isin(loose, copies)
        headline = (
            f"{rows_phrase(int(more.sum()), evidence.rows)} copy an earlier row but for case, "
            "spacing or the way a gap is written"
        )
        rows = evidence.rows - len(copies)
        yield _finding(
            evidence, loose[more], loose_originals[more], headline, by_chance, reason, rows
        )


def _finding(
    evidence: Evidence,
    copies: Ints,
    originals: Ints,
    headline: str,
    by_chance: bool,
    reason: str,
    rows: int,
) -> Finding:
    keys = evidence.row_keys
    stretches = stretch_of(
        copies, keys.times[copies] if len(keys.times) else np.empty(0), evidence.screening.plan
    )
    left = rows - len(copies)
    example = f"Row {copies[0] + 1:,} repeats row {originals[0] + 1:,}."
    if len(copies) == 1:
        headline = headline.replace(" copy ", " copies ", 1)
    return Finding(
        "duplicate-rows",
        Level.NOTE if by_chance else Level.WARNING,
        (),
        headline + (", as chance could explain." if by_chance else "."),
        "Keep them unless a key shows them to be one record: dropping chance copies biases every "
        "rate."
        if by_chance
        else "Find out why they repeat. If each is one record entered twice, keep the first.",
        len(copies),
        ""
        if by_chance
        else f"The table has {left:,} different rows and not {rows:,}; a random split puts copies "
        "on both sides.",
        Cost("rows", rows, left),
        evidence=(reason, example),
        rows=tuple((copies[:EXAMPLE_ROWS] + 1).tolist()),
        exhibit=Exhibit(
            parts=(("different rows", left, False), ("copies", len(copies), True)),
            spread=tuple(np.bincount(stretches, minlength=STRETCHES).tolist()),
        ),
    )
