"""Whether coincidence explains the rows that two tables share."""

import math
from functools import reduce

import numpy as np

from tabwitness.comparison.overlap import Meeting, Sums
from tabwitness.comparison.pair import Pair
from tabwitness.scan.hashing import hash_cells, place_weight
from tabwitness.scan.spread import Piece
from tabwitness.stats.arrays import Hashes, Mask
from tabwitness.stats.surprise import poisson_surprise

# Columns that go together make rows agree far more often than independence says.
_INDEPENDENT_MARGIN, _NEAR_MARGIN = 10, 6
_SURPRISE = 7


def _matching_pairs(first: Hashes, second: Hashes) -> int:
    """How many pairs, one from each, are equal."""
    ordered, wanted = np.sort(first), np.sort(second)
    return int((np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)).sum())


def explains_with_ids(pair: Pair, whole: Sums) -> bool:
    """Row numbers may start again in each table, and then coarse rows agree now and then."""

    def with_ids(keys: Piece) -> Piece:
        return {**keys, "ids": keys["whole"] - keys["content"]}

    keys, sampled = pair.keys.map(with_ids), with_ids(pair.sample_keys)
    same_id, same_content = (
        Meeting.of(keys, name, sampled[name], sum(pair.rows)).sums.pairs
        for name in ("ids", "content")
    )
    rate = same_content / math.prod(pair.rows)
    margin = min(2, 1 / math.sqrt(rate))
    return poisson_surprise(whole.pairs, math.log(margin * same_id * rate)) < _SURPRISE


def judge_chance(pair: Pair, sums: Sums, names: list[str], settled: Mask) -> tuple[bool, str]:
    """The verdict and why. `sums` are of each row's hash over the columns `names`.

    Current rows already settled as duplicates are left out, to implicate no others. `settled`
    marks them in the sample.
    """
    kept = ~settled
    current, pairs, rows = pair.is_current[kept], sums.open_pairs, (pair.rows[0], sums.open)
    cells = [
        hash_cells(pair.sample[name])[kept] * place_weight(at) for at, name in enumerate(names)
    ]
    whole = reduce(np.add, cells)

    def across(sampled: Hashes) -> int:
        return _matching_pairs(sampled[~current], sampled[current])

    possible, drawn = math.prod(rows), max(1, int(current.sum()) * int((~current).sum()))
    agreement = [max(across(cell), 0.1) / drawn for cell in cells]
    independent = math.log(possible) + sum(map(math.log, agreement))
    repeats = (sums.reference_repeated / rows[0], sums.open_repeated / rows[1])
    if all(repeats) or poisson_surprise(pairs, independent + math.log(2)) >= _SURPRISE:
        # Had the tables been drawn apart, a row would find its like no more often in the other
        # than in its own. Drift towards common rows raises only one of the two shares.
        excess = (
            sums.open_found / rows[1] - repeats[0],
            sums.reference_found / rows[0] - repeats[1],
        )
        if excess[0] > _noise(repeats[0], excess[0], *rows) and excess[1] > 0:
            return False, "Rows are duplicated between the tables far more often than within them."
    if poisson_surprise(pairs, independent + math.log(_INDEPENDENT_MARGIN)) < _SURPRISE:
        return True, "The columns have so few values that rows often match by coincidence."
    same = across(whole)
    near = max(
        (across(whole - cell) - same) * possible / drawn * share / (1 - share) if share < 1 else 0
        for cell, share in zip(cells, agreement, strict=True)
    )
    if near and poisson_surprise(pairs, math.log(_NEAR_MARGIN * near)) < _SURPRISE:
        return (
            True,
            "Many more rows differ in just one column, as expected if the matches are coincidence.",
        )
    return (
        False,
        "Rows are unlikely to match in so many columns by coincidence, and few other rows "
        "come close.",
    )


def _noise(within: float, excess: float, first: int, second: int) -> float:
    """About four standard errors of the excess. Repeats come in twos, which doubles a variance."""
    share = min(max(within + excess / 2, 0), 1)
    return 4 * math.sqrt(2 * share * (1 - share) * (1 / first + 1 / second))
