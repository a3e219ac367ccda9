"""Rows that repeat one another, and whether chance explains them."""

import math
from functools import reduce

import numpy as np
import polars as pl

from tabwitness.auditing.evidence import ColumnEvidence, Evidence
from tabwitness.scan.hashing import fold, hash_cells, place_weight
from tabwitness.stats.arrays import Hashes, equal_pairs
from tabwitness.stats.surprise import poisson_surprise

# Columns that go together make copies likelier than independence says, so ask for a wide margin.
_INDEPENDENT_MARGIN, _NEAR_MARGIN = 10, 6
_SURPRISE = 7
_FEWEST_IDS = 20


def judge_chance(evidence: Evidence, columns: list[ColumnEvidence], pairs: int) -> tuple[bool, str]:
    """Whether chance explains so many pairs of rows that agree in `columns`, and why."""
    cells = [weighted_hashes(column, column.screened.sampled) for column in columns]
    whole = reduce(np.add, cells)
    # Copies inflate each column's own agreement, unless there is little else in the table.
    _, kept = np.unique(whole, return_index=True)
    if len(kept) < max(20, len(whole) / 10) or len(cells) == 1:
        kept = np.arange(len(whole))
    agreement = [max(equal_pairs(one[kept]), 0.1) / math.comb(len(kept), 2) for one in cells]
    for column, one in zip(columns, cells, strict=True):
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


def weighted_hashes(column: ColumnEvidence, cells: pl.Series) -> Hashes:
    """These add up to a row's hash, in which spelling makes no difference."""
    return hash_cells(fold(cells) if column.plan.fold else cells) * place_weight(
        column.screened.index
    )
