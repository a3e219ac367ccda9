"""A quick look at all pairs of columns, for those in which one may determine the other."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from tabwitness.checks.inconsistent_columns.dependencies.pair_counts import Pair
from tabwitness.dataset.roles.ids import looks_like_an_id
from tabwitness.dataset.screening.view import Column, View
from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.scan.sample import lottery
from tabwitness.stats.arrays import Floats, Hashes, Ints, stable_order

# The types that are looked at, likeliest first. Only the first two name things.
_TYPES = ("string", "integer", "date", "boolean", "datetime", "time", "number")
# The work is the product of these three, whatever the table's size.
_MOST_COLUMNS = 150
_MOST_DETERMINANTS = 60
_COMPARISONS = 1000
# Each pair that passes is counted in full, so there are at most this many,
_MOST_PAIRS = 150
# and this many for one dependent column: further witnesses add little.
_MOST_WITNESSES = 4
# Fewer pairs of rows with one key cannot show a rule.
_FEWEST_COMPARISONS = 15
# Agreement beyond chance. It is low because typos and disagreeing sources still count against it.
_PROMISING = 0.3
# Below this, it is worth counting only if chance agreement is rare, as with times and amounts.
_CLOSE = 0.7
RARE_AGREEMENT = 0.05
# In a column that is nearly constant, a few typos outweigh all the agreement beyond chance.
_NEARLY_CONSTANT = 0.6


def candidate_pairs(view: View) -> list[Pair]:
    """The most promising first."""
    usable = _usable(view)
    if len(usable) < 2 or not (keys := determinants(view)):
        return []
    shuffled = np.argsort(lottery(np.arange(view.batch.rows)))
    hashes = np.array([view.hashes(column.index)[shuffled] for column in usable])
    # In shuffled rows, neighbours agree by chance alone.
    chance, _ = _agreement(hashes[:, 1:], hashes[:, :-1])
    scored = sorted(_scored(keys, usable, hashes, chance), key=lambda entry: -entry[0])
    witnesses, pairs = Counter[int](), []
    for _, pair in scored:
        witnesses[pair.dependent] += 1
        if witnesses[pair.dependent] <= _MOST_WITNESSES:
            pairs.append(pair)
    return pairs[:_MOST_PAIRS]


def _type_of(column: Column) -> str:
    """In pandas, one missing value turns a column of ids into decimals."""
    is_id = column.is_numeric and looks_like_an_id(column.name)
    return "integer" if is_id else column.format.type


def _usable(view: View) -> list[Column]:
    usable = [column for column in view.columns if column.format.type in _TYPES]
    return sorted(usable, key=lambda column: _TYPES.index(_type_of(column)))[:_MOST_COLUMNS]


def determinants(view: View) -> list[Column]:
    """The columns whose values may name things."""
    first = _usable(view)[:_MOST_DETERMINANTS]
    return [column for column in first if _type_of(column) in _TYPES[:2]]


def _scored(
    keys: list[Column], columns: list[Column], hashes: Hashes, chance: Floats
) -> Iterator[tuple[float, Pair]]:
    """`keys` are the first of the `columns`."""
    is_text = np.array([column.format.type == "string" for column in columns])
    for at, determinant in enumerate(keys):
        rows, fellows = _fellow_rows(hashes[at])
        if len(rows) < _FEWEST_COMPARISONS:
            continue
        agreement, compared = _agreement(hashes[:, rows], hashes[:, fellows])
        kappa = (agreement - chance) / (1 - chance)
        lenient = (chance < RARE_AGREEMENT) | (is_text & (chance > _NEARLY_CONSTANT))
        promising = (kappa >= np.where(lenient, _PROMISING, _CLOSE)) & (chance < 1)
        for other in np.flatnonzero(promising & (compared >= _FEWEST_COMPARISONS)):
            if other != at:
                # Of two determinants that do as well, the one with larger groups says more.
                reach = len(rows) / min(_COMPARISONS, hashes.shape[1])
                yield kappa[other] + reach, Pair(determinant.index, columns[other].index)


def _fellow_rows(keys: Hashes) -> tuple[Ints, Ints]:
    """Some rows, and for each another with the same key."""
    order = stable_order(keys)
    ordered = keys[order]
    shared = np.flatnonzero((ordered[1:] == ordered[:-1]) & (ordered[1:] != MISSING_HASH))
    if len(shared) > _COMPARISONS:
        shared = shared[np.arange(_COMPARISONS) * len(shared) // _COMPARISONS]
    return order[shared], order[shared + 1]


def _agreement(first: Hashes, second: Hashes) -> tuple[Floats, Ints]:
    """For each column, the share of the filled pairs that are equal, and their number."""
    filled = (first != MISSING_HASH) & (second != MISSING_HASH)
    compared = filled.sum(axis=1)
    return ((first == second) & filled).sum(axis=1) / np.maximum(compared, 1), compared
