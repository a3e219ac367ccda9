"""The few numbers about each row that decide where it may go."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.scan.spilled import Arrays, Spilled, piece_count, regroup, spans
from tabwitness.scan.spread import Spread
from tabwitness.splitting.duplicates import Duplicates, pairs_of
from tabwitness.splitting.piecewise import FloatColumn, HashColumn, Narrow, tally
from tabwitness.splitting.strata import Outcome
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask, repeats_in, scramble


@dataclass(frozen=True)
class Ties:
    rows: int
    outcome: Outcome | None = None
    groups: dict[str, HashColumn] = field(
        default_factory=dict
    )  # by name; MISSING_HASH is in no group
    duplicates: Ints = field(
        default_factory=lambda: np.empty((2, 0), np.int64)
    )  # over its original
    times: FloatColumn | None = None
    period: float | None = None  # split boundaries fall on a multiple of this, where one is near

    @cached_property
    def units(self) -> Narrow:
        """A label from 0 for each set of rows that groups and duplicates connect, by first row."""
        parents: Narrow = np.arange(self.rows, dtype=np.min_scalar_type(self.rows))
        for at in spans(self.duplicates.shape[1]):
            _join(parents, self.duplicates[0, at], self.duplicates[1, at])
        for hashes in self.groups.values():
            _join_groups(parents, hashes)
        return _numbered(parents)

    @cached_property
    def sizes(self) -> Narrow:
        """The rows of each unit."""
        sizes = tally([self.units], int(self.units.max()) + 1, self.rows)
        return sizes.astype(np.min_scalar_type(int(sizes.max())), copy=False)

    def sizes_among(self, rows: Mask) -> Narrow:
        """How many of these rows each unit has."""
        units = (self.units[at][rows[at]] for at in spans(self.rows))
        return tally(units, len(self.sizes), int(self.sizes.max()))


@dataclass(frozen=True)
class TieColumns:
    """What `Ties` is made of, still where the rows are."""

    rows: int
    target: tuple[str, Spread[pl.Series]] | None
    groups: dict[str, Spread[Hashes]]
    duplicates: Duplicates
    times: Spread[Floats] | None
    period: float | None

    def read(self) -> Ties:
        return Ties(
            self.rows,
            Outcome.of(*self.target) if self.target else None,
            {name: Spilled.of(hashes, np.uint64) for name, hashes in self.groups.items()},
            pairs_of(self.duplicates),
            Spilled.of(self.times, np.float64) if self.times else None,
            self.period,
        )


def connected(count: int, first: Ints, second: Ints) -> Narrow:
    """For each of `count` nodes, the least one that these edges connect it to."""
    parents = np.arange(count)
    _join(parents, first, second)
    return _roots(parents, np.arange(count))


def _by_group(pieces: Iterable[Arrays], rows: int) -> Iterator[Arrays]:
    """The first array holds the groups. Name each once a piece, or a large one fills a bucket."""
    count = piece_count(rows)
    return regroup(
        pieces, lambda piece: (scramble(piece[0]) % np.uint64(count)).astype(np.int64), count
    )


def _join_groups(parents: Narrow, hashes: HashColumn) -> None:
    """Within each piece, and then one row of each piece across them."""

    def delegates() -> Iterator[Arrays]:
        for at in spans(len(hashes)):
            groups = hashes[at]
            later, first = repeats_in(groups)
            named = groups != MISSING_HASH
            _join(parents, later[named[later]] + at.start, first[named[later]] + at.start)
            named[later] = False
            yield groups[named], np.flatnonzero(named) + at.start

    for groups, rows in _by_group(delegates(), len(hashes)):
        later, first = repeats_in(groups)
        _join(parents, rows[later], rows[first])


def _join(parents: Narrow, first: Narrow, second: Narrow) -> None:
    """A row's parent is never after it, so the root of a set is its first row."""
    while len(first):
        first, second = _roots(parents, first), _roots(parents, second)
        apart = first != second
        first, second = np.maximum(first, second)[apart], np.minimum(first, second)[apart]
        np.minimum.at(parents, first, second)


def _roots(parents: Narrow, rows: Narrow) -> Narrow:
    """Points the rows at their roots as it goes, which halves a chain of them in each step."""
    found = parents[rows]
    while not np.array_equal(above := parents[found], found):
        parents[rows] = found = above
    return found


def _numbered(parents: Narrow) -> Narrow:
    """In place, each row's root becomes that root's rank."""
    for at in spans(len(parents)):
        _roots(parents, np.arange(at.start, at.stop))
    count = 0
    for at in spans(len(parents)):
        roots = parents[at].copy()
        firsts = roots[roots == np.arange(at.start, at.stop)]
        parents[firsts] = np.arange(count, count + len(firsts))
        parents[at] = parents[roots]
        count += len(firsts)
    return parents
