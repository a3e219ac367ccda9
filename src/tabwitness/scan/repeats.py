"""Rows whose hash an earlier row has, counted exactly over any number of rows.

Each piece first settles the repeats within itself and sends on one row for each hash. So a hash
that fills half the table cannot fill a bucket.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from tabwitness.scan.column_count import EXAMPLE_ROWS, NO_HITS, STRETCHES, Hits
from tabwitness.scan.pieces import by_hash, coalesced, take
from tabwitness.scan.spilled import piece_count
from tabwitness.scan.spread import Piece, Spread
from tabwitness.stats.arrays import Ints, repeats_in

_Note = TypeVar("_Note")


@dataclass(frozen=True)
class Tally:
    duplicates: Hits = NO_HITS
    original: int = 0  # the row that the first duplicate repeats, counted from 1
    sizes: Counter[int] = field(default_factory=Counter)  # how many hashes have so many rows

    @property
    def pairs(self) -> int:
        """Of rows that are equal."""
        return sum(size * (size - 1) // 2 * count for size, count in self.sizes.items())

    def merge(self, other: "Tally") -> "Tally":
        earlier = min(
            self, other, key=lambda tally: (not tally.duplicates.rows, tally.duplicates.rows)
        )
        return Tally(
            self.duplicates.merge(other.duplicates), earlier.original, self.sizes + other.sizes
        )


class _Settled(NamedTuple):
    piece: Piece  # in the rows' order
    later: Ints  # places in it
    first: Ints

    @classmethod
    def of(cls, name: str, piece: Piece) -> "_Settled":
        if (piece["rows"][1:] < piece["rows"][:-1]).any():
            piece = take(piece, np.argsort(piece["rows"]))
        return cls(piece, *repeats_in(piece[name]))

    def firsts(self) -> Piece:
        """One row of each hash, whose `weight` is the rows that it stands for."""
        weight = np.array(self.piece.get("weight", np.ones(len(self.piece["rows"]), np.int64)))
        if not len(self.later):
            return {**self.piece, "weight": weight}
        np.add.at(weight, self.first, weight[self.later])
        kept = np.ones(len(weight), bool)
        kept[self.later] = False
        return take({**self.piece, "weight": weight}, kept)

    def pairs(self) -> Ints:
        return np.asarray(self.piece["rows"][np.array([self.later, self.first])])

    def tally(self) -> Tally:
        if not len(self.later):
            return Tally()
        rows = self.piece["rows"]
        examples = tuple((rows[self.later[:EXAMPLE_ROWS]] + 1).tolist())
        spread = np.bincount(self.piece["stretch"][self.later], minlength=STRETCHES)
        return Tally(Hits(len(self.later), examples, spread), int(rows[self.first[0]]) + 1)

    def final_tally(self) -> Tally:
        if not len(self.later) and "weight" not in self.piece:
            return Tally(sizes=Counter({1: len(self.piece["rows"])}))
        sizes, counts = np.unique(self.firsts()["weight"], return_counts=True)
        own = Counter(dict(zip(sizes.tolist(), counts.tolist(), strict=True)))
        return self.tally().merge(Tally(sizes=own))


@dataclass(frozen=True)
class Repeats:
    """Each piece has `rows`, their `stretch` and the hashes called `name`."""

    pieces: Spread[Piece]
    name: str
    rows: int  # at most

    @cached_property
    def tally(self) -> Tally:
        return reduce(Tally.merge, self._notes(_Settled.tally, _Settled.final_tally), Tally())

    @cached_property
    def listed(self) -> tuple[Ints, Ints]:
        """The duplicates in order, and the first row that each repeats: 16 bytes a pair."""
        found = self._notes(_Settled.pairs, _Settled.pairs)
        pairs = np.hstack([np.empty((2, 0), np.int64), *found])
        del found
        duplicates, originals = pairs[:, np.argsort(pairs[0])]
        # The first within a piece may itself repeat a row of an earlier piece.
        at = np.minimum(np.searchsorted(duplicates, originals), len(duplicates) - 1)
        return duplicates, np.where(duplicates[at] == originals, originals[at], originals)

    def among(self, rows: Ints) -> Ints:
        """Those of a few rows that are duplicates."""

        def chosen(settled: _Settled) -> Ints:
            duplicates = settled.pairs()[0]
            return np.asarray(duplicates[np.isin(duplicates, rows)])

        return np.sort(np.concatenate([rows[:0], *self._notes(chosen, chosen)]))

    def then(self, looser: str) -> "Repeats":
        """The rows that repeat in another hash of the pieces, and not already in this one."""

        def firsts(piece: Piece) -> Piece:
            return {key: array for key, array in settle(piece).firsts().items() if key != name}

        name, settle = self.name, partial(_Settled.of, self.name)
        sent = self._within().map(_Settled.firsts)
        return Repeats(by_hash(sent, itemgetter(name), self.rows).map(firsts), looser, self.rows)

    def _within(self) -> Spread[_Settled]:
        return self.pieces.through(coalesced).map(partial(_Settled.of, self.name))

    def _notes(
        self, within: Callable[[_Settled], _Note], across: Callable[[_Settled], _Note]
    ) -> list[_Note]:
        if piece_count(self.rows) == 1:
            whole = coalesced(iter(self.pieces.gathered()))
            return [across(_Settled.of(self.name, piece)) for piece in whole]
        notes: list[_Note] = []
        sent = (
            self._within()
            .map(lambda settled: (settled.firsts(), within(settled)))
            .noting(notes.append)
        )
        buckets = by_hash(sent, itemgetter(self.name), self.rows)
        last = buckets.map(partial(_Settled.of, self.name)).map(across).gathered()
        return notes + last


@dataclass(frozen=True)
class FewRepeats:
    """Duplicates that were found in a sample. They read like `Repeats`."""

    listed: tuple[Ints, Ints]

    @property
    def tally(self) -> Tally:
        duplicates, originals = self.listed
        examples = tuple((duplicates[:EXAMPLE_ROWS] + 1).tolist())
        return Tally(Hits(len(duplicates), examples, NO_HITS.spread), int(originals[0]) + 1)

    def among(self, rows: Ints) -> Ints:
        return np.intersect1d(self.listed[0], rows)


def first_group(repeats: Repeats) -> list[int]:
    """The first rows, counted from 1, of the hash that is the earliest to repeat."""
    name, original = repeats.name, repeats.tally.original - 1
    found = repeats.pieces.map(lambda held: held[name][held["rows"] == original]).gathered()
    wanted = np.concatenate(found)

    def members(run: Iterator[Piece]) -> Iterator[int]:
        for piece in run:
            yield from piece["rows"][np.isin(piece[name], wanted)][:EXAMPLE_ROWS].tolist()

    return [row + 1 for row in repeats.pieces.through(members).gathered()[:EXAMPLE_ROWS]]
