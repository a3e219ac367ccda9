"""The timed rows in order, a piece at a time, however many there are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tabwitness.scan.pieces import joined, regrouped, take
from tabwitness.scan.row_keys import RowKeys
from tabwitness.scan.sample import lottery
from tabwitness.scan.spilled import piece_count
from tabwitness.scan.spread import Piece, Spread
from tabwitness.stats.arrays import Ints, Mask, stable_order

# Rows drawn for each bucket of the sort, to make the buckets about equal.
_DRAWN = 200


def together(piece: Piece) -> Mask:
    """For each two neighbours, whether they are of one series."""
    return np.asarray(piece["series"][1:] == piece["series"][:-1])


@dataclass(frozen=True)
class Order:
    rows: int  # of the table
    pieces: Spread[Piece]  # of `rows`, `times`, `series` and `folded`

    @classmethod
    def of_file(cls, keys: RowKeys, has_series: bool) -> "Order":
        """Series by series, and each as the file has it."""

        def timed(pieces: Iterator[Piece]) -> Iterator[Piece]:
            for piece in pieces:
                if (known := np.isfinite(piece["times"])).any():
                    yield piece if known.all() else take(piece, known)

        whole = cls(keys.rows, keys.pieces("times", "series", "folded").through(timed))
        return whole._sorted("rows") if has_series else whole

    def by_time(self) -> "Order":
        """Series by series. Among rows of one time, duplicates come together."""
        return self._sorted("times", "folded")

    @cached_property
    def neighbours(self) -> Spread[Piece]:
        """Each piece after the first starts with the last row of the one before."""
        lasts = self.pieces.map(lambda piece: take(piece, np.array([-1]))).gathered()
        before = {int(own["rows"][0]): last for last, own in pairwise(lasts)}

        def extended(piece: Piece) -> Piece:
            last = before.get(int(piece["rows"][-1]))
            return dict(piece) if last is None else joined([last, piece])

        return self.pieces.map(extended)

    def _sorted(self, within: str, *ties: str) -> "Order":
        def in_order(piece: Piece) -> Piece:
            return take(piece, stable_order(*(piece[name] for name in (*ties, within, "series"))))

        buckets = piece_count(self.rows)
        dealt = regrouped(self.pieces, self._cutter(within, buckets), buckets)
        return Order(self.rows, dealt.map(in_order).kept())

    def _cutter(self, name: str, buckets: int) -> Callable[[Piece], Ints]:
        """Gives each row its bucket, by cuts at even steps through a sample of the rows."""
        share = _DRAWN * buckets / self.rows
        drawn = self.pieces.map(lambda piece: take(piece, lottery(piece["rows"]) < share))
        if not (parts := drawn.gathered() if buckets > 1 else []):
            return lambda piece: np.zeros(len(piece["rows"]), np.int64)
        sample = joined(parts)
        cuts = np.lexsort((sample[name], sample["series"]))[_DRAWN::_DRAWN][: buckets - 1]
        within, series = sample[name][cuts], sample["series"][cuts]
        names, firsts, counts = np.unique(series, return_index=True, return_counts=True)

        def bucket_of(piece: Piece) -> Ints:
            found = np.searchsorted(series, piece["series"])
            # Only a series that spans several cuts is too long for one bucket.
            for at in np.flatnonzero(counts > 1):
                rows = piece["series"] == names[at]
                found[rows] += np.searchsorted(
                    within[firsts[at] :][: counts[at]], piece[name][rows]
                )
            return np.asarray(found)

        return bucket_of
