"""Rows that repeat an earlier row, and whether chance explains them."""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from tabwitness.auditing.evidence import ColumnEvidence, Evidence
from tabwitness.auditing.finding import Cost, Exhibit, Finding, NotApplicable
from tabwitness.auditing.pricing import rows_phrase
from tabwitness.levels import Level
from tabwitness.scan.column_count import EXAMPLE_ROWS, STRETCHES
from tabwitness.scan.count import stretch_of
from tabwitness.scan.hashing import fold, hash_cells, place_weight
from tabwitness.stats.arrays import Hashes, Ints, equal_pairs, run_starts
from tabwitness.stats.surprise import poisson_surprise

# Columns that go together make copies likelier than independence says, so ask for a wide margin.
_INDEPENDENT_MARGIN, _NEAR_MARGIN = 10, 6
_SURPRISE = 7
_FEWEST_IDS = 20


def find_duplicate_rows(evidence: Evidence) -> Iterator[Finding]:
    if evidence.rows < 2:
        raise NotApplicable("The table has one row.")
    keys = evidence.row_keys
    copies, originals = repeats_in(keys.exact)
    loose, loose_originals = (copies, originals)
    if not np.array_equal(keys.exact, keys.folded):
        loose, loose_originals = repeats_in(keys.folded)
    if not len(loose):
        return
    by_chance, reason = _judge_chance(evidence, equal_pairs(keys.folded))
    if len(copies):
        headline = f"{rows_phrase(len(copies), evidence.rows)} copy an earlier row exactly"
        yield _finding(evidence, copies, originals, headline, by_chance, reason, evidence.rows)
    more = ~np.isin(loose, copies)
    if more.any():
        headline = (
            f"{rows_phrase(int(more.sum()), evidence.rows)} copy an earlier row but for case, "
            "spacing or the way a gap is written"
        )
        rows = evidence.rows - len(copies)
        yield _finding(
            evidence, loose[more], loose_originals[more], headline, by_chance, reason, rows
        )


def repeats_in(hashes: Hashes) -> tuple[Ints, Ints]:
    """The rows that repeat an earlier one, in order, and the first row that each repeats."""
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    nearest = np.minimum(np.searchsorted(repeated, hashes), len(repeated) - 1)
    rows = np.flatnonzero(repeated[nearest] == hashes)
    rows = rows[np.argsort(hashes[rows], kind="stable")]
    starts = run_starts(hashes[rows])
    firsts = np.repeat(rows[starts], np.diff(starts, append=len(rows)))
    later = np.flatnonzero(rows != firsts)
    later = later[np.argsort(rows[later])]
    return rows[later], firsts[later]


def _judge_chance(evidence: Evidence, pairs: int) -> tuple[bool, str]:
    """Holds the pairs of equal rows against two estimates of how many chance would make."""
    cells = []
    for column in evidence.columns:
        sampled = column.screened.sampled
        hashes = hash_cells(fold(sampled) if column.plan.fold else sampled)
        cells.append(hashes * place_weight(column.screened.index))
    whole = reduce(np.add, cells)
    # Copies inflate each column's own agreement, unless there is little else in the table.
    _, kept = np.unique(whole, return_index=True)
    if len(kept) < max(20, len(whole) / 10) or len(cells) == 1:
        kept = np.arange(len(whole))
    agreement = [max(equal_pairs(one[kept]), 0.1) / math.comb(len(kept), 2) for one in cells]
    for column, one in zip(evidence.columns, cells, strict=True):
        if len(kept) >= _FEWEST_IDS and _could_be_an_id(column) and not equal_pairs(one[kept]):
            return False, f"{column.name} is different in every other row, like an id."
    independent = math.log(math.comb(evidence.rows, 2)) + sum(map(math.log, agreement))
    if poisson_surprise(pairs, independent + math.log(_INDEPENDENT_MARGIN)) < _SURPRISE:
        return True, "The columns have so few values that chance alone makes rows agree."
    # Of the pairs that agree in all other columns, chance makes some agree in the last one too.
    same, scale = equal_pairs(whole), (evidence.rows / len(whole)) ** 2
    expected = max(
        (equal_pairs(whole - one) - same) * scale * share / (1 - share) if share < 1 else 0
        for one, share in zip(cells, agreement, strict=True)
    )
    if expected and poisson_surprise(pairs, math.log(_NEAR_MARGIN * expected)) < _SURPRISE:
        return True, "Many more rows differ in just one column, as chance has it. Copying does not."
    return False, "So many columns would not agree by chance: few rows even come close."


def _could_be_an_id(column: ColumnEvidence) -> bool:
    """Text, or whole numbers packed so closely that random ones would often collide."""
    moments = column.count.moments
    packed = column.type == "integer" and moments.high - moments.low < moments.count**2 / 20
    return packed or column.type == "string"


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
        copies, keys.times[copies] if len(keys.times) else keys.times, evidence.screening.plan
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
