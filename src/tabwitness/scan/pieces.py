"""Pieces whose arrays all have an entry for each of their `rows`, and how they are rearranged."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tabwitness.scan import spilled
from tabwitness.scan.spilled import piece_count, places_by
from tabwitness.scan.spread import Piece, Spread
from tabwitness.stats.arrays import Hashes, Ints, Mask, scramble


def take(piece: Piece, places: Ints | Mask | slice) -> Piece:
    return {name: values[places] for name, values in piece.items()}


def joined(pieces: Sequence[Piece]) -> Piece:
    if len(pieces) == 1:
        return dict(pieces[0])
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def coalesced(pieces: Iterator[Piece]) -> Iterator[Piece]:
    """The same rows in as few pieces as memory allows, and none empty."""
    waiting, rows = list[Piece](), 0
    for piece in pieces:
        if rows and rows + len(piece["rows"]) > spilled.PIECE_ROWS:
            whole, waiting, rows = joined(waiting), [], 0
            yield whole
        if len(piece["rows"]):
            waiting.append(piece)
            rows += len(piece["rows"])
    if waiting:
        yield joined(waiting)


def regrouped(
    pieces: Spread[Piece], bucket_of: Callable[[Piece], Ints], buckets: int
) -> Spread[Piece]:
    """A piece for each bucket that has rows. Within one they keep their order."""

    def send(run: Iterator[Piece]) -> Iterator[tuple[int, Piece]]:
        for piece in coalesced(run):
            if buckets == 1:
                yield 0, piece
                continue
            labels = bucket_of(piece)
            yield from ((int(labels[own[0]]), take(piece, own)) for own in places_by(labels))

    return pieces.through(send).bucketed(buckets).map(joined)


def by_hash(
    pieces: Spread[Piece], hashes_of: Callable[[Piece], Hashes], rows: int
) -> Spread[Piece]:
    """Rows with equal hashes come to one piece. `rows` is how many there are at most."""
    buckets = piece_count(rows)
    return regrouped(
        pieces,
        lambda piece: (scramble(hashes_of(piece)) % np.uint64(buckets)).astype(np.int64),
        buckets,
    )
