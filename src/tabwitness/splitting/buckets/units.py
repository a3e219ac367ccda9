"""One hash for each unit: a set of rows that groups and duplicates connect.

A row starts from its first group, or failing that its duplicates' hash or its own number. Only the
hashes that something else connects are brought to one process, so memory there is proportional to
the groups that cross another column's groups, and not to the rows.
"""

from collections.abc import Sequence
from functools import reduce
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.scan.pieces import by_hash, joined, take
from tabwitness.scan.spread import Piece, Spread
from tabwitness.splitting.merging import per_key
from tabwitness.splitting.stratification import MOST_EXCHANGED, MOST_PLACED
from tabwitness.splitting.ties import connected
from tabwitness.stats.arrays import Hashes, Ints, first_places, repeats_in, scramble


class _Links(NamedTuple):
    """Hashes in order, each with the least hash that it is connected to."""

    keys: Hashes = np.empty(0, np.uint64)
    roots: Hashes = np.empty(0, np.uint64)

    @classmethod
    def of(cls, first: Hashes, second: Hashes) -> "_Links":
        differ = first != second
        keys, ends = np.unique(np.append(first[differ], second[differ]), return_inverse=True)
        return cls(keys, keys[connected(len(keys), *ends.reshape(2, -1))])

    def merge(self, other: "_Links") -> "_Links":
        return _Links.of(np.append(self.keys, other.keys), np.append(self.roots, other.roots))

    def resolved(self, keys: Hashes) -> Hashes:
        at, roots = positions_in(self.keys, keys), keys.copy()
        roots[at >= 0] = self.roots[at[at >= 0]]
        return roots


class Largest(NamedTuple):
    """The units that are assigned together in one process, ordered by their hashes."""

    keys: Hashes
    sizes: Ints
    units: int  # in the whole table


def with_units(
    pieces: Spread[Piece], names: Sequence[str], pairs: Ints, rows: int
) -> Spread[Piece]:
    """Adds each row's `unit`. Rows are connected by the hashes in `names`, and by `pairs`."""
    keyed = pieces.map(lambda piece: {**piece, "unit": _first_key(piece, names)})
    found = [_crossing(keyed, name, rows) for name in names[1:]]
    if pairs.size:
        found.append(_paired(keyed, pairs))
    links = reduce(_Links.merge, found, _Links())
    return keyed.map(lambda piece: {**piece, "unit": links.resolved(piece["unit"])})


def largest_units(pieces: Spread[Piece], rows: int) -> Largest:
    """Single rows are left to the buckets, unless the table has only a few units."""

    def top(keys: Hashes, sizes: Ints, units: int) -> Largest:
        several = np.flatnonzero(sizes > (1 if units > MOST_EXCHANGED else 0))
        chosen = several[np.lexsort((keys[several], -sizes[several]))[:MOST_PLACED]]
        chosen = chosen[np.argsort(keys[chosen])]
        return Largest(keys[chosen], sizes[chosen], units)

    def merge(first: Largest, second: Largest) -> Largest:
        keys, sizes = np.append(first.keys, second.keys), np.append(first.sizes, second.sizes)
        return top(keys, sizes, first.units + second.units)

    sizes = per_key(pieces.map(lambda piece: {"key": piece["unit"]}), rows)
    found = sizes.map(lambda own: top(own["key"], own["rows"], len(own["key"]))).merged(merge)
    assert found is not None, "the table has rows"
    return found


def positions_in(ordered: Hashes, keys: Hashes) -> Ints:
    """-1 for a key that is not there."""
    if not len(ordered):
        return np.full(len(keys), -1)
    at = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    return np.where(ordered[at] == keys, at, -1)


def _first_key(piece: Piece, names: Sequence[str]) -> Hashes:
    keys = scramble(piece["rows"].astype(np.uint64))
    for salt, name in reversed([*enumerate(names, 1)]):
        # One value in two columns names two different groups.
        salted = scramble(scramble(piece[name]) + np.uint64(salt))
        keys = np.where(piece[name] == MISSING_HASH, keys, salted)
    return keys


def _crossing(keyed: Spread[Piece], name: str, rows: int) -> _Links:
    """Within each piece, and then across them with one row for each of a piece's hashes."""

    def named(piece: Piece) -> Piece:
        return take(
            {key: piece[key] for key in ("rows", "unit", name)}, piece[name] != MISSING_HASH
        )

    def links(piece: Piece) -> _Links:
        later, first = repeats_in(piece[name])
        return _Links.of(piece["unit"][later], piece["unit"][first])

    pieces = keyed.map(named)
    firsts = pieces.map(lambda piece: take(piece, first_places(piece[name])))
    both = pieces.followed_by(by_hash(firsts, itemgetter(name), rows))
    return both.map(links).merged(_Links.merge) or _Links()


def _paired(keyed: Spread[Piece], pairs: Ints) -> _Links:
    wanted = np.unique(pairs)
    chosen = keyed.map(lambda piece: {"unit": piece["unit"][np.isin(piece["rows"], wanted)]})
    return _Links.of(*joined(chosen.gathered())["unit"][np.searchsorted(wanted, pairs)])
