"""How the rows of two tables meet in one hash, counted exactly over any number of rows.

Equal hashes are dealt to one bucket and counted there. A hash common enough to fill a bucket is
sure to be in the sample, so the sample's hashes are counted beforehand and their rows go anywhere.
"""

from dataclasses import dataclass, fields, replace
from functools import partial, reduce

import numpy as np

from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.scan.pieces import by_hash
from tabwitness.scan.spread import Piece, Spread
from tabwitness.stats.arrays import Hashes, Ints, Mask

# A table of this many first bits takes a megabyte, and a sample's hashes mark few of its places.
_PREFIX_BITS = 20
_SHIFT = np.uint64(64 - _PREFIX_BITS)


@dataclass(frozen=True)
class Census:
    """How many rows have each of the sample's hashes."""

    hashes: Hashes  # in order
    counts: Ints  # three lines: reference rows, current rows, and current rows not settled

    @classmethod
    def of(cls, pieces: Spread[Piece], name: str, sampled: Hashes) -> "Census":
        hashes = np.unique(sampled)

        def count(piece: Piece) -> Ints:
            places, found = _look_up(hashes, piece[name])
            return _counts(piece, np.where(found, places, len(hashes)), len(hashes) + 1)[:, :-1]

        counts = pieces.map(count).merged(np.add)
        return cls(hashes, np.zeros((3, len(hashes)), np.int64) if counts is None else counts)

    def in_reference(self, sampled: Hashes) -> Mask:
        return np.asarray(self.counts[0][np.searchsorted(self.hashes, sampled)] > 0)


@dataclass(frozen=True)
class Sums:
    """A current row is seen if its hash, other than MISSING_HASH, is in the reference.

    It is open unless it is `settled`, as a copy already.
    """

    seen: int
    seen_open: int
    found: int  # as `seen`, but with MISSING_HASH too
    open: int
    pairs: int  # of equal rows, one from each table
    open_pairs: int
    open_found: int
    reference_found: int  # among the open rows
    open_repeated: int  # rows with their like on their own side
    reference_repeated: int
    hashes: float  # different ones in the current table, other than MISSING_HASH
    seen_hashes: float
    examples: tuple[int, ...]  # the first seen rows, counted from 1

    def merge(self, other: "Sums") -> "Sums":
        sums = {
            member.name: getattr(self, member.name) + getattr(other, member.name)
            for member in fields(self)
        }
        return replace(Sums(**sums), examples=tuple(sorted(sums["examples"])[:EXAMPLE_ROWS]))


@dataclass(frozen=True)
class Meeting:
    census: Census
    sums: Sums
    settled: Spread[Piece]  # the same rows, with the seen ones settled

    @classmethod
    def of(cls, pieces: Spread[Piece], name: str, sampled: Hashes, rows: int) -> "Meeting":
        """The pieces hold `name`, both tables' `rows`, and which are `current` and `settled`."""
        census = Census.of(pieces, name, sampled)

        def key(piece: Piece) -> Hashes:
            counted = _look_up(census.hashes, piece[name])[1]
            return np.where(counted, piece["rows"].astype(np.uint64), piece[name])

        def settle(piece: Piece) -> Piece:
            return {**piece, "settled": _seen(piece, name, _likes(census, name, piece)[0])}

        buckets = by_hash(pieces, key, rows)
        sums = reduce(Sums.merge, buckets.map(partial(_sums, census, name)).gathered())
        return cls(census, sums, buckets.map(settle))


def _look_up(ordered: Hashes, wanted: Hashes) -> tuple[Ints, Mask]:
    """Where each is, if it is there. Few are, and their first bits rule most others out."""
    possible = np.zeros(1 << _PREFIX_BITS, bool)
    possible[ordered >> _SHIFT] = True
    asked, places = np.flatnonzero(possible[wanted >> _SHIFT]), np.zeros(len(wanted), np.int64)
    places[asked] = np.minimum(np.searchsorted(ordered, wanted[asked]), len(ordered) - 1)
    return places, ordered[places] == wanted


def _counts(piece: Piece, labels: Ints, count: int) -> Ints:
    current = piece["current"]
    kinds = (~current, current, current & ~piece["settled"])
    return np.array([np.bincount(labels[rows], minlength=count) for rows in kinds])


def _likes(census: Census, name: str, piece: Piece) -> Ints:
    """For each row of a bucket, the three counts of its hash."""
    hashes, labels = np.unique(piece[name], return_inverse=True)
    places, counted = _look_up(census.hashes, hashes)
    counts = _counts(piece, labels, len(hashes))
    counts[:, counted] = census.counts[:, places[counted]]
    return counts[:, labels]


def _seen(piece: Piece, name: str, in_reference: Ints) -> Mask:
    return np.asarray(piece["current"] & (in_reference > 0) & (piece[name] != MISSING_HASH))


def _sums(census: Census, name: str, piece: Piece) -> Sums:
    in_reference, in_current, in_open = _likes(census, name, piece)
    current, seen = piece["current"], _seen(piece, name, in_reference)
    is_open = current & ~piece["settled"]
    return Sums(
        seen=int(seen.sum()),
        seen_open=int(np.sum(seen & is_open)),
        found=int(np.sum(in_reference[current] > 0)),
        open=int(is_open.sum()),
        pairs=int(in_reference[current].sum()),
        open_pairs=int(in_reference[is_open].sum()),
        open_found=int(np.sum(in_reference[is_open] > 0)),
        reference_found=int(np.sum(in_open[~current] > 0)),
        open_repeated=int(np.sum(in_open[is_open] > 1)),
        reference_repeated=int(np.sum(in_reference[~current] > 1)),
        hashes=float(np.sum(1 / in_current[current & (piece[name] != MISSING_HASH)])),
        seen_hashes=float(np.sum(1 / in_current[seen])),
        examples=first_rows(piece["rows"][seen]),
    )


def first_rows(rows: Ints) -> tuple[int, ...]:
    return tuple((np.sort(rows)[:EXAMPLE_ROWS] + 1).tolist())
