"""Sends rows to buckets by the hash of their unit."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tabwitness.scan.pieces import regrouped, take
from tabwitness.scan.spread import Piece, Spread
from tabwitness.splitting.buckets.units import Largest, positions_in
from tabwitness.stats.arrays import Ints, labels_of, scramble

# A bucket takes about 150 bytes a row. Changing it changes which sets stored lineages replay to.
BUCKET_ROWS = 2_000_000


@dataclass(frozen=True)
class Bucket:
    """It has whole small units, and its share of the rows of each of the largest units."""

    number: int
    piece: Piece
    large: Ints  # each row's position among the largest units, or -1
    seed: int

    def small_units(self) -> Ints:
        """A label from 0 for each row that is in none of the largest units."""
        if "unit" not in self.piece:
            return np.arange(len(self.large))
        return labels_of(self.piece["unit"][self.large < 0])

    def random(self, attempt: int = 0) -> Generator:
        return np.random.default_rng([self.seed, self.number, attempt])


def bucket_count(rows: int) -> int:
    return -(-rows // BUCKET_ROWS)


def into_buckets(
    pieces: Spread[Piece], largest: Largest, rows: int, random: Generator
) -> Spread[Bucket]:
    count, seed = bucket_count(rows), int(random.integers(2**63))

    def large(piece: Piece) -> Ints:
        return positions_in(largest.keys, piece.get("unit", piece["rows"]))

    def numbers(piece: Piece) -> Ints:
        keys = piece["rows"].astype(np.uint64)
        if "unit" in piece:
            keys = np.where(large(piece) < 0, piece["unit"], keys)
        return (scramble(keys + np.uint64(seed)) % np.uint64(count)).astype(np.int64)

    return regrouped(pieces, numbers, count).map(
        lambda piece: Bucket(int(numbers(take(piece, slice(1)))[0]), piece, large(piece), seed)
    )
