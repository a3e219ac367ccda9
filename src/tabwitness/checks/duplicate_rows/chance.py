"""Rows that repeat one another, and whether chance explains them."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, reduce

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.scan.hashing import fold, hash_cells, place_weight
from tabwitness.scan.typed import as_floats, finite
from tabwitness.stats.arrays import Floats, Hashes, Ints, equal_pairs, run_lengths
from tabwitness.stats.surprise import poisson_surprise

# Correlated columns make duplicates likelier than independence says, so ask for a wide margin.
_INDEPENDENT_MARGIN, _NEAR_MARGIN = 10, 6
_SURPRISE = 7
_FEWEST_IDS = 20
# Duplicates sit in a tight clump with a void around it. Slow sensors and crowds have no void.
VOID = 3
# Fewer near duplicates than this cannot be told from a coincidence.
FEWEST = 3
# A column that changes between so few neighbouring values of another follows from that one.
_FOLLOWING = 0.1
# Ids are handed out once each, so even copied ones repeat less than random draws would.
_LEAST_OF_CHANCE = 0.8
# A larger sample's hashes are made again, which keeps them to 64 MB.
_KEPT_CELLS = 8_000_000

HashesOf = Callable[[str], Hashes]


def judge_chance(dataset: Dataset, columns: list[DatasetColumn], pairs: int) -> tuple[bool, str]:
    """Whether chance explains so many pairs of rows that agree in `columns`, and why."""
    cells = [weighted_hashes(column, column.screened.sampled) for column in columns]
    whole = reduce(np.add, cells)
    # Duplicates inflate each column's own agreement, unless there is little else in the table.
    _, kept = np.unique(whole, return_index=True)
    if len(kept) < max(20, len(whole) / 10) or len(cells) == 1:
        kept = np.arange(len(whole))
    if len(kept) < len(whole) and _is_one_drawn_column(dataset, columns, cells, kept, pairs):
        return True, "Only one column distinguishes the rows, and it repeats as random values do."
    agreement = [max(equal_pairs(hashed[kept]), 0.1) / math.comb(len(kept), 2) for hashed in cells]
    for column, cell in zip(columns, cells, strict=True):
        if len(kept) >= _FEWEST_IDS and _could_be_an_id(column) and not equal_pairs(cell[kept]):
            return False, f"{column.name} is unique in all other rows, like an id."
    independent = math.log(math.comb(dataset.rows, 2)) + sum(map(math.log, agreement))
    if poisson_surprise(pairs, independent + math.log(_INDEPENDENT_MARGIN)) < _SURPRISE:
        return True, "The columns have so few values that chance alone makes rows agree."
    # Of the pairs that agree in all other columns, chance makes some agree in the last one too.
    same, scale = equal_pairs(whole), (dataset.rows / len(whole)) ** 2
    expected = max(
        (equal_pairs(whole - hashed) - same) * scale * share / (1 - share) if share < 1 else 0
        for hashed, share in zip(cells, agreement, strict=True)
    )
    if expected and poisson_surprise(pairs, math.log(_NEAR_MARGIN * expected)) < _SURPRISE:
        return True, "Many more rows differ in just one column, which indicates chance."
    return False, "This many columns would not match by chance: few other rows come close."


def beyond_chance(count: int, expected: float) -> bool:
    return poisson_surprise(count, math.log(max(expected, 1e-300))) >= _SURPRISE


def log_agreement(hashes: Hashes) -> float:
    """The logarithm of the chance that two rows agree."""
    return math.log(max(equal_pairs(hashes), 1) / math.comb(len(hashes), 2))


def _is_one_drawn_column(
    dataset: Dataset, columns: list[DatasetColumn], cells: list[Hashes], kept: Ints, pairs: int
) -> bool:
    """Whether the other columns follow from one, whose repeats are the birthday problem's.

    Such a column never repeats among the distinct rows, `kept`, so those cannot show its chances.
    """
    finest = int(np.argmin([equal_pairs(cell[kept]) for cell in cells]))
    values = _as_numbers(columns[finest].screened.sampled)
    order = kept[np.argsort(values[kept])]
    others = (cell[order] for at, cell in enumerate(cells) if at != finest)
    if any(np.mean(hashed[1:] != hashed[:-1]) > _FOLLOWING for hashed in others):
        return False
    numbers, counts = np.unique(finite(values), return_counts=True)
    if len(numbers) < len(kept) / 2:
        # Words have no neighbours. Random ones also come in threes, which duplicates seldom do.
        sizes = run_lengths(np.sort(cells[finest]))
        triples = int((sizes * (sizes - 1) * (sizes - 2) // 6).sum())
        return triples >= max(FEWEST, equal_pairs(cells[finest]) ** 2 / len(values) / 3)
    # Random values are one step apart twice as often as they are equal.
    steps = np.diff(numbers)
    adjacent = int((counts[1:] * counts[:-1])[steps < 1.5 * steps.min()].sum())
    expected = adjacent / 2 * (dataset.rows / len(values)) ** 2
    least = _LEAST_OF_CHANCE * expected * (1 - 3 * math.sqrt(3 / adjacent))
    return pairs >= least and not beyond_chance(pairs, _INDEPENDENT_MARGIN * expected)


def _as_numbers(cells: pl.Series) -> Floats:
    """Of text, the digits."""
    if cells.dtype == pl.String:
        cells = cells.str.replace_all("[^0-9]", "").cast(pl.Float64, strict=False)
    return as_floats(cells)


def _could_be_an_id(column: DatasetColumn) -> bool:
    """Text, or whole numbers packed so closely that random ones would often collide."""
    moments = column.count.moments
    packed = column.type == "integer" and moments.high - moments.low < moments.count**2 / 20
    return packed or column.type == "string"


def hashes_by_name(columns: Iterable[DatasetColumn], cells: Mapping[str, pl.Series]) -> HashesOf:
    """Their `weighted_hashes`, each made when it is first asked for."""
    named = {column.name: column for column in columns}
    kept = _KEPT_CELLS // max(1, *map(len, cells.values()))
    return lru_cache(kept)(lambda name: weighted_hashes(named[name], cells[name]))


def weighted_hashes(column: DatasetColumn, cells: pl.Series) -> Hashes:
    """These add up to a row's hash, in which spelling makes no difference."""
    return hash_cells(fold(cells) if column.plan.fold else cells) * place_weight(
        column.screened.index
    )
