"""The few numbers kept for every row, because any row may repeat or follow any other."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tabwitness.stats.arrays import Floats, Hashes, Mask


@dataclass(frozen=True)
class RowKeys:
    """An array is empty where the plan has no use for it."""

    offset: int
    exact: Hashes
    folded: Hashes  # alike for rows that differ only in spelling
    content: Hashes  # the same, without the id columns
    keys: tuple[Hashes, ...]
    times: Floats
    series: Hashes
    entities: Hashes
    gaps: dict[int, NDArray[np.uint8]]  # by column, one bit a row

    @classmethod
    def joined(cls, pieces: Iterable["RowKeys"]) -> "RowKeys":
        """All the pieces as one, in file order."""
        ordered = sorted(pieces, key=lambda piece: piece.offset)
        exact = np.concatenate([piece.exact for piece in ordered])
        same = all(piece.folded is piece.exact for piece in ordered)
        gaps = {
            index: np.packbits(np.concatenate([piece.gaps_in(index) for piece in ordered]))
            for index in {index for piece in ordered for index in piece.gaps}
        }
        return cls(
            0,
            exact,
            exact if same else np.concatenate([piece.folded for piece in ordered]),
            np.concatenate([piece.content for piece in ordered]),
            tuple(map(np.concatenate, zip(*(piece.keys for piece in ordered), strict=True))),
            np.concatenate([piece.times for piece in ordered]),
            np.concatenate([piece.series for piece in ordered]),
            np.concatenate([piece.entities for piece in ordered]),
            gaps,
        )

    def gaps_in(self, index: int) -> Mask:
        if index not in self.gaps:
            return np.zeros(len(self.exact), bool)
        return np.unpackbits(self.gaps[index], count=len(self.exact)).view(bool)
