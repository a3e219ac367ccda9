"""The timed rows in order, a piece at a time, however many there are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tabwitness.scan.row_keys import RowKeys
from tabwitness.scan.spilled import Arrays, Spilled, Spool, piece_count, regroup, spans
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask
from tabwitness.stats.resampling import SEED

# Rows drawn for each bucket of the sort, to make the buckets about equal.
_DRAWN = 200


class Piece(NamedTuple):
    rows: Ints
    times: Floats
    series: Hashes
    folded: Hashes

    @property
    def together(self) -> Mask:
        """For each two neighbours, whether they are of one series."""
        return np.asarray(self.series[1:] == self.series[:-1])

    def take(self, places: Ints | slice) -> "Piece":
        return Piece(*(one[places] for one in self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Order:
    rows: int  # of the table
    pieces: Callable[[], Iterator[Piece]]

    @classmethod
    def of_file(cls, keys: RowKeys) -> "Order":
        """Series by series, and each as the file has it."""

        def pieces() -> Iterator[Piece]:
            for span in spans(len(keys.times)):
                rows, times = np.arange(span.start, span.stop), keys.times[span]
                series = keys.series[span] if len(keys.series) else np.zeros(len(rows), np.uint64)
                piece, timed = Piece(rows, times, series, keys.folded[span]), np.isfinite(times)
                if timed.any():
                    yield piece if timed.all() else piece.take(np.flatnonzero(timed))

        whole = cls(len(keys.times), pieces)
        return whole._sorted(lambda one: (one.rows, one.series)) if len(keys.series) else whole

    def by_time(self) -> "Order":
        """Series by series. Among rows of one time, copies come together."""
        return self._sorted(lambda one: (one.folded, one.times, one.series))

    def neighbours(self) -> Iterator[Piece]:
        """Each piece after the first starts with the last row of the one before."""
        last = None
        for piece in self.pieces():
            yield piece if last is None else _joined([last, piece])
            last = piece.take(np.array([-1]))

    def _sorted(self, keys_of: Callable[[Piece], Arrays]) -> "Order":
        """The keys are np.lexsort's, and the last is the series."""
        buckets, spool = piece_count(self.rows), Spool()
        bucket_of = self._cutter(keys_of, buckets)
        kinds = (np.int64, np.float64, np.uint64, np.uint64)
        held: list[Spilled[Any]] = [Spilled(spool, kind) for kind in kinds]
        for arrays in regroup(self.pieces(), bucket_of, buckets):
            order = np.lexsort(keys_of(Piece(*arrays)))
            for spilled, one in zip(held, arrays, strict=True):
                spilled.append(one[order])

        def pieces() -> Iterator[Piece]:
            return (Piece(*(one[span] for one in held)) for span in spans(len(held[0])))

        return Order(self.rows, pieces)

    def _cutter(self, keys_of: Callable[[Piece], Arrays], buckets: int) -> Callable[[Arrays], Ints]:
        """Gives each row its bucket, by cuts at even steps through a sample of the rows."""
        random = np.random.default_rng(SEED)
        pieces = self.pieces() if buckets > 1 else ()
        drawn = [one.take(random.integers(0, len(one.rows), _DRAWN)) for one in pieces]
        if not drawn:
            return lambda arrays: np.zeros(len(arrays[0]), np.int64)
        *_, within, series = keys_of(_joined(drawn))
        cuts = np.lexsort((within, series))[_DRAWN::_DRAWN]
        within, series = within[cuts], series[cuts]
        names, firsts, counts = np.unique(series, return_index=True, return_counts=True)

        def bucket_of(arrays: Arrays) -> Ints:
            *_, own, own_series = keys_of(Piece(*arrays))
            found = np.searchsorted(series, own_series)
            # Only a series that spans several cuts is too long for one bucket.
            for at in np.flatnonzero(counts > 1):
                rows = own_series == names[at]
                found[rows] += np.searchsorted(within[firsts[at] :][: counts[at]], own[rows])
            return found

        return bucket_of


def _joined(pieces: list[Piece]) -> Piece:
    return Piece(*map(np.concatenate, zip(*pieces, strict=True)))
