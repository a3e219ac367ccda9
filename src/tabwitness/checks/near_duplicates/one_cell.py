"""Rows that repeat an earlier one in all but one cell, more often than chance allows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import chain

import numpy as np
import polars as pl

from tabwitness.checks.duplicate_rows.chance import (
    FEWEST,
    VOID,
    HashesOf,
    beyond_chance,
    hashes_by_name,
    log_agreement,
)
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.stats.arrays import Floats, Hashes, Ints, equal_pairs, repeats_in

# With fewer columns, one changed cell leaves too little to agree in.
_FEWEST_COLUMNS = 4
# The work grows with the square of the columns, so beyond this many several share one hash.
_MOST_HASHES = 60
# Beyond this share, rows that differ in one cell are the table's design: one subject, many tests.
_MOST_DUPLICATES = 0.3
# Columns that go together make rows agree more often than independence says.
_MARGIN = 10
# Related rows, such as one subject's, may share a value this many times as often as any two rows.
_RELATED = 100
# The share of rows that is judged again, without those whose values are the commonest.
_RARER = 0.8
# A few of the chance pairs will be among those rows, so a second look must find more.
_FEWEST_AGAIN = 10


@dataclass(frozen=True)
class OneCellSearch:
    """What a sample says of the columns. The search itself may then run on any rows."""

    pools: Sequence[Sequence[DatasetColumn]]  # the columns behind each hash; as a rule, one
    changeable: int  # a pool after these is the time column: a row at another time is no duplicate
    log_agreements: Floats  # of two rows, in each pool

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        content: list[DatasetColumn],
        distinct: Ints,
        hashes: HashesOf,
    ) -> "OneCellSearch | None":
        """`distinct` are places in the models' sample. None if the table is too narrow."""
        if len(content) < _FEWEST_COLUMNS:
            return None
        untimed = [column for column in content if column.name not in dataset.time_columns]
        pools = [untimed[at::_MOST_HASHES] for at in range(min(len(untimed), _MOST_HASHES))]
        clock = [column for column in content if column.name in dataset.time_columns]
        times = [clock] if clock else []
        agreements = [log_agreement(pool[distinct]) for pool in _pooled(pools + times, hashes)]
        return cls(pools + times, len(pools), np.array(agreements))

    def hashes(self, cells: Mapping[str, pl.Series], hashes: HashesOf | None = None) -> Hashes:
        """A line for each pool, which add up to the rows' hashes."""
        return _pooled(self.pools, hashes or hashes_by_name(chain(*self.pools), cells))

    def thirds(self, hashes: Hashes) -> list[Hashes]:
        """Rows that differ in one cell share two of these, and in two cells at least one."""
        order = np.argsort(self.log_agreements, kind="stable")  # so that each tells rows apart
        nothing = np.zeros_like(hashes[0])
        return [sum((hashes[at] for at in order[first::3]), nothing) for first in range(3)]

    def searchable(self, rows: int) -> list[int]:
        """The pools without which rows are still too varied to agree by chance."""
        most = _MOST_DUPLICATES * rows / _MARGIN
        return [at for at in range(self.changeable) if self._by_chance(rows, at) <= most]

    def pairs(self, hashes: Hashes, distinct: Ints) -> Ints | None:
        """Two arrays of positions: the duplicates among the `distinct` rows, and their originals.

        A row that repeats several others, each except for another cell, is listed with them all.
        """
        # Nearly empty rows agree in their missing values, which does not make them duplicates.
        filled = sum(pool[distinct] != MISSING_HASH for pool in hashes[: self.changeable])
        distinct = distinct[filled >= min(_FEWEST_COLUMNS - 1, self.changeable / 2)]
        if len(distinct) < 2:
            return None
        found, unsettled = self._refitted(hashes, distinct)._judge(hashes, distinct, FEWEST)
        if unsettled:
            # Rows of common values, such as zeros throughout, match by chance and hide duplicates.
            commonness = sum(_log_counts(hashed[distinct]) for hashed in hashes)
            rarer = distinct[commonness <= np.quantile(commonness, _RARER)]
            found += self._refitted(hashes, rarer)._judge(hashes, rarer, _FEWEST_AGAIN)[0]
        return np.hstack(found) if found else None

    def _refitted(self, hashes: Hashes, rows: Ints) -> "OneCellSearch":
        """A sample cannot show how seldom a fine column repeats, and these rows can."""
        return replace(
            self, log_agreements=np.array([log_agreement(hashed[rows]) for hashed in hashes])
        )

    def _judge(self, hashes: Hashes, distinct: Ints, fewest: int) -> tuple[list[Ints], bool]:
        """The pairs of each pool that has duplicates, and whether related rows may hide others."""
        rows, close = len(distinct), np.zeros(len(distinct), bool)
        for third in self.thirds(hashes):
            close[np.concatenate(repeats_in(third[distinct]))] = True
        places = distinct[close]
        whole = reduce(np.add, (hashed[places] for hashed in hashes))

        @cache
        def agreeing(*ignored: int) -> int:
            return equal_pairs(reduce(np.subtract, (hashes[at][places] for at in ignored), whole))

        alike = {
            at: np.array(repeats_in(whole - hashes[at][places]))
            for at in self.searchable(rows)
            if agreeing(at) > _MARGIN * self._by_chance(rows, at)
        }
        copied = [
            at
            for at, found in alike.items()
            if not self._are_related(at, found.shape[1], rows, agreeing)
        ]
        pairs = [places[alike[at]] for at in copied]
        expected = _MARGIN * sum(self._by_chance(rows, at) for at in copied)
        duplicates = len(np.unique(np.hstack(pairs)[0])) if pairs else 0
        telling = fewest <= duplicates <= _MOST_DUPLICATES * rows and beyond_chance(
            duplicates, expected
        )
        return pairs if telling else [], len(copied) < len(alike)

    def _are_related(
        self, at: int, duplicates: int, rows: int, agreeing: Callable[..., int]
    ) -> bool:
        """Whether so many rows differ here and in a second cell that these are only their like."""
        related = 0.0
        for other in (pool for pool in range(len(self.pools)) if pool != at):
            twos = agreeing(*sorted((at, other))) - agreeing(at) - agreeing(other)
            unexplained = max(0.0, twos - _MARGIN * self._by_chance(rows, at, other))
            related += unexplained * min(1, _RELATED * math.exp(self.log_agreements[other]))
            if VOID * related > duplicates:
                return True
        return False

    def _by_chance(self, rows: int, *ignored: int) -> float:
        """Pairs that would agree in all the other pools, were these independent."""
        log_share = np.delete(self.log_agreements, ignored).sum()
        return math.comb(rows, 2) * math.exp(log_share)


def _log_counts(hashes: Hashes) -> Floats:
    _, values, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    # A duplicate must not make its own values look common.
    return np.asarray(np.log(np.maximum(counts - 1, 1))[values])


def _pooled(pools: Sequence[Sequence[DatasetColumn]], hashes: HashesOf) -> Hashes:
    return np.array([reduce(np.add, (hashes(column.name) for column in pool)) for pool in pools])
