"""The few numbers kept for every row, because any row may repeat or follow any other."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabwitness.scan.hashing import GAP
from tabwitness.scan.spilled import Spilled, Spool, piece_count, regroup
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask, repeats_in, run_lengths, scramble


@dataclass(frozen=True)
class BatchKeys:
    """An array is empty where the plan has no use for it."""

    exact: Hashes
    folded: Hashes  # alike for rows that differ only in spelling
    content: Hashes  # the same, without the id columns
    keys: tuple[Hashes, ...]
    times: Floats
    series: Hashes
    entities: Hashes
    gaps: dict[int, Mask]  # by column, for those that have any


class RowKeys:
    """Every batch's keys, in file order."""

    def __init__(self, declared_keys: int) -> None:
        self._spool = Spool()
        self.exact, self.folded, self.content, self.series, self.entities = (
            Spilled(self._spool, np.uint64) for _ in range(5)
        )
        self.keys = tuple(Spilled(self._spool, np.uint64) for _ in range(declared_keys))
        self.times = Spilled(self._spool, np.float64)
        self._gaps: dict[int, Spilled[np.bool_]] = {}
        self._repeats: dict[str, tuple[Ints, Ints]] = {}

    def append(self, batch: BatchKeys) -> None:
        for index, gaps in batch.gaps.items():
            self.gaps_in(index).append(gaps)
        self.exact.append(batch.exact)
        if batch.folded is batch.exact:
            self.folded.append_last_of(self.exact)
        else:
            self.folded.append(batch.folded)
        self.content.append(batch.content)
        self.times.append(batch.times)
        self.series.append(batch.series)
        self.entities.append(batch.entities)
        for spilled, hashes in zip(self.keys, batch.keys, strict=True):
            spilled.append(hashes)

    def gaps_in(self, index: int) -> Spilled[np.bool_]:
        gaps = self._gaps.setdefault(index, Spilled(self._spool, np.bool_))
        gaps.pad(len(self.exact))
        return gaps

    def repeats(self, name: Literal["exact", "folded", "content"]) -> tuple[Ints, Ints]:
        """The rows that repeat an earlier one, in order, and the first row that each repeats."""
        name = "exact" if name == "folded" and self.folded.shares_all_with(self.exact) else name
        if name not in self._repeats:
            self._repeats[name] = find_repeats(getattr(self, name))
        return self._repeats[name]


def _buckets(hashes: Spilled[np.uint64], *, gaps: bool) -> Iterator[tuple[Ints, Hashes]]:
    """Rows and their hashes, with all that are equal in one bucket."""
    count = piece_count(len(hashes))

    def pieces() -> Iterator[tuple[Ints, Hashes]]:
        for start, own in hashes.pieces():
            kept = np.arange(len(own)) if gaps else np.flatnonzero(own != GAP)
            yield kept + start, own if gaps else own[kept]

    dealt = regroup(
        pieces(), lambda one: (scramble(one[1]) % np.uint64(count)).astype(np.int64), count
    )
    return ((rows, own) for rows, own in dealt)


def find_repeats(hashes: Spilled[np.uint64], *, gaps: bool = True) -> tuple[Ints, Ints]:
    """Exactly, in memory that grows only with the repeats. Without `gaps`, GAP repeats nothing."""
    found = [np.empty((2, 0), np.int64)]
    found += [rows[np.array(repeats_in(own))] for rows, own in _buckets(hashes, gaps=gaps)]
    copies, originals = np.hstack(found)
    del found
    order = np.argsort(copies, kind="stable")
    return copies[order], originals[order]


def pairs_among(originals: Ints) -> int:
    """How many pairs of rows are equal, given the original of every repeat."""
    copies = run_lengths(np.sort(originals))
    return int((copies * (copies + 1) // 2).sum())


def group_sizes(hashes: Spilled[np.uint64]) -> Ints:
    """The rows of each value but GAP."""
    sizes = [run_lengths(np.sort(own)) for _, own in _buckets(hashes, gaps=False)]
    return np.concatenate([np.empty(0, np.int64), *sizes])


def first_group(hashes: Spilled[np.uint64], most: int) -> list[int]:
    """The first rows of the value, other than GAP, that is the earliest to repeat."""
    groups = []
    for rows, own in _buckets(hashes, gaps=False):
        if len(copies := repeats_in(own)[0]):
            groups.append(rows[own == own[copies[0]]][: max(most, 2)].tolist())
    return list(min(groups, key=lambda one: one[1], default=[])[:most])
