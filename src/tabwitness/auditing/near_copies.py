"""Rows that are copies in all but an id, one cell, or a little noise."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from tabwitness.auditing.copies import judge_chance, weighted_hashes
from tabwitness.auditing.evidence import ColumnEvidence, Evidence
from tabwitness.scan.repeats import FewRepeats, Repeats
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Hashes, Ints, equal_pairs, repeats_in
from tabwitness.stats.neighbours import close_pairs

# Root mean square distances, in standard deviations, at which a gap is looked for.
_RADII = (0.1, 0.03, 0.01, 0.003)
# Copies sit in a tight clump with a void around it. Slow sensors and crowds have no void.
_VOID = 3
_FEWEST = 3
_GAP = 2e6  # stands for a gap, further out than any value
_FEWEST_MEASURES, _FEWEST_FOR_ONE_CELL, _MOST_COLUMNS = 3, 4, 60
# Beyond this share, rows that differ in one cell are the table's design: one subject, many tests.
_MOST_ONE_CELL = 0.3


@dataclass(frozen=True)
class NearCopies:
    kind: Literal["id", "cell", "noise"]
    repeats: Repeats | FewRepeats
    reason: str
    exact: bool  # counted over all rows, and not over the sample


def find_near_copies(evidence: Evidence) -> list[NearCopies]:
    rows = evidence.count.study.rows
    content = [column for column in evidence.columns if column.name not in evidence.id_columns]
    found = [_but_for_ids(evidence, content)] if evidence.id_columns else []
    hashes = evidence.studied_keys["content" if evidence.id_columns else "folded"]
    distinct = np.sort(np.unique(hashes, return_index=True)[1])
    if len(distinct) >= 20:
        content = content[:_MOST_COLUMNS]
        noisy = _but_for_noise(evidence, content, distinct)
        if noisy:
            distinct = distinct[~np.isin(rows[distinct], noisy.repeats.listed[0])]
        found += [noisy, _but_for_one_cell(evidence, content, distinct)]
    return [one for one in found if one]


def _but_for_ids(evidence: Evidence, content: list[ColumnEvidence]) -> NearCopies | None:
    keys = evidence.row_keys
    if keys.content.tally.copies.count == keys.folded.tally.copies.count:
        return None
    by_chance, reason = judge_chance(evidence, content, keys.content.tally.pairs)
    if by_chance:
        return None
    return NearCopies("id", keys.repeats("folded", "content").then("content"), reason, True)


def _hashes(evidence: Evidence, column: ColumnEvidence, kept: Ints) -> Hashes:
    return weighted_hashes(column, evidence.studied[column.name])[kept]


def _log_agreement(hashes: Hashes) -> float:
    return math.log(max(equal_pairs(hashes), 1) / math.comb(len(hashes), 2))


def _but_for_noise(
    evidence: Evidence, content: list[ColumnEvidence], kept: Ints
) -> NearCopies | None:
    untimed = [column for column in content if column.name not in evidence.time_columns]
    measures = [c for c in untimed if c.screened.is_numeric and c.distinct.count >= 15]
    if len(measures) < _FEWEST_MEASURES:
        return None
    coarse = [_hashes(evidence, c, kept) for c in untimed if not any(c is m for m in measures)]
    points = np.array(
        [_standardised(as_floats(evidence.studied[c.name])[kept]) for c in measures]
    ).T
    first, second, distance = close_pairs(
        points, reduce(np.add, coarse, np.zeros(len(kept), np.uint64))
    )
    filled = (points[first] < _GAP).mean(axis=1) > 0.7  # rows of gaps are alike for want of cells
    first, second, distance = first[filled], second[filled], distance[filled]
    rows = evidence.count.study.rows[kept]
    if evidence.follows_time:  # a sensor's next reading is close to its last one by nature
        apart = np.abs(rows[second] - rows[first]) > 60
        if np.sum(~apart & (distance <= _VOID * _RADII[0])) > 0.1 * len(kept):
            return None
    for radius in _RADII:
        close = distance <= radius
        shell = np.count_nonzero(distance <= _VOID * radius) - np.count_nonzero(close)
        if (
            close.sum() < max(_FEWEST, _VOID * shell + 2)
            or _expected(points, coarse, radius) > close.sum() / 20
        ):
            continue
        copies, at = np.unique(second[close], return_index=True)
        reason = (
            f"{int(close.sum()):,} pairs lie within {radius:g} standard deviations of each other, "
            f"and only {shell:,} more within {_VOID} times that."
        )
        found = FewRepeats((rows[copies], rows[first[close][at]]))
        return NearCopies("noise", found, reason, evidence.count.study.whole)
    return None


def _standardised(values: Floats) -> Floats:
    """By the bulk's spread, so that one far value does not make all the rest look close."""
    known = np.isfinite(values)
    if not known.any():
        return np.zeros(len(values))
    low, middle, high = np.quantile(values[known], [0.16, 0.5, 0.84])
    spread = (high - low) / 2 or float(values[known].std()) or 1.0
    return np.where(known, np.clip((values - middle) / spread, -1e6, 1e6), _GAP)


def _expected(points: Floats, coarse: list[Hashes], radius: float) -> float:
    """Close pairs, were the columns independent."""
    pairs = math.comb(len(points), 2)
    log_pairs = math.log(pairs) + sum(map(_log_agreement, coarse))
    for column in points.T:
        ordered = np.sort(column)
        near = np.searchsorted(ordered, ordered + 2 * radius, side="right") - np.arange(
            1, len(ordered) + 1
        )
        log_pairs += math.log(max(int(near.sum()), 1) / pairs)
    return math.exp(log_pairs)


def _but_for_one_cell(
    evidence: Evidence, content: list[ColumnEvidence], kept: Ints
) -> NearCopies | None:
    if len(content) < _FEWEST_FOR_ONE_CELL or len(kept) < 20:
        return None
    cells = [_hashes(evidence, column, kept) for column in content]
    whole = reduce(np.add, cells)
    originals: dict[int, int] = {}
    changed = []
    for column, own in zip(content, cells, strict=True):
        later, earlier = repeats_in(whole - own)
        if len(later) and column.name not in evidence.time_columns:
            changed.append((column, equal_pairs(whole - own)))
            originals |= dict(zip(later.tolist(), earlier.tolist(), strict=True))
    if not _FEWEST <= len(originals) <= _MOST_ONE_CELL * len(kept):
        return None
    # Rows that differ in two cells show how often rows come this close without being copies.
    for column, _ in sorted(changed, key=lambda pair: -pair[1])[:3]:
        own = next(one for other, one in zip(content, cells, strict=True) if other is column)
        ones = equal_pairs(whole - own)
        twos = sum(
            equal_pairs(whole - own - one) - ones - equal_pairs(whole - one)
            for one in cells
            if one is not own
        )
        if _VOID * twos > ones:
            return None
    rows, copies = evidence.count.study.rows[kept], np.array(sorted(originals))
    reason = "Hardly any rows differ in two cells, so these did not come so close by chance."
    firsts = rows[[originals[copy] for copy in copies.tolist()]]
    return NearCopies(
        "cell", FewRepeats((rows[copies], firsts)), reason, evidence.count.study.whole
    )
