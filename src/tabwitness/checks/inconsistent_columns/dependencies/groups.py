"""The rows of each key as a vote on the dependent column, and the evidence that the votes give."""

from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwitness.checks.inconsistent_columns.dependencies.pair_counts import PairCounts
from tabwitness.checks.near_spellings import is_garbled
from tabwitness.stats.arrays import Floats, Ints, Mask, labels_of, run_starts

# If more of the rows hold values that no group agrees on, they are the data and not typos.
_MOST_TYPOS = 0.15
# Any two codes of fewer letters are near each other, so the rest must be many and of one mind.
_SHORT_TEXT = 5
_FAR_AHEAD = 5
# Chance seldom makes one slip more often than this, unless the group is large.
_SLIP_ROWS = 2
# A short code with more rows, and more than this share of the winner's, is real.
_SHORT_SLIP = 0.02
# A slip has one row or this share of its group's, against at least so many. More is a split.
_SLIP = 0.05
_OUTVOTING = 3
# A key with this many other values may stand for "miscellaneous".
_MANY_OTHERS = 4
# A value is taken for right if it has this many times the rows of those against it.
_DECISIVE = 2
# Values succeed each other if this share of them do, and that is so far beyond chance.
_MOSTLY = 0.6
_STANDARD_ERRORS = 2.5


class Succession(NamedTuple):
    """Whether a key's second value comes wholly before or after its first, as in a real change."""

    in_file: bool
    in_time: bool
    possibly: bool  # in time, though chance could have done that


@dataclass(frozen=True)
class Groups:
    """Arrays have an entry for each of the `counts`, unless they say otherwise."""

    counts: PairCounts
    excused: tuple[int, ...] = ()  # hashes of values that only look like typos

    @cached_property
    def group(self) -> Ints:
        return labels_of(self.counts.keys)

    @cached_property
    def value(self) -> Ints:
        return labels_of(self.counts.values)

    @cached_property
    def typed(self) -> Mask:
        return self.counts.cells["stray"].is_null().to_numpy()

    @cached_property
    def winner(self) -> Ints:
        """The entry with the most rows in this one's group. Of equals, the first in the file."""
        rows = np.where(self.typed, self.counts.rows, 0)
        order = np.lexsort((self.counts.first[:, 0], -rows, self.group))
        return order[run_starts(self.group[order])][self.group]

    @cached_property
    def wins(self) -> Mask:
        wins: Mask = (self.winner == np.arange(len(self.group))) & self.typed
        return wins

    @cached_property
    def typos(self) -> Mask:
        return self.near & ~np.isin(self.counts.values, np.array(self.excused, np.uint64))

    @cached_property
    def near(self) -> Mask:
        """Near-spellings of their group's value that are no group's own value."""
        rows, cells = self.counts.rows, self.counts.cells
        agreed = np.bincount(self.value, self.wins & (rows > 1)) > 0
        orphans = ~agreed[self.value] & (rows * _DECISIVE <= rows[self.winner]) & ~self.wins
        orphans &= self.typed[self.winner]
        is_text = cells["value"].dtype == pl.String
        if not is_text:
            orphans &= ~self.typed
        if rows[orphans].sum() > _MOST_TYPOS * rows.sum():
            return np.zeros(len(rows), bool)
        if len(at := np.flatnonzero(orphans)):
            written = cells["value" if is_text else "stray"].gather(at)
            meant = cells["value"].gather(self.winner[at]).cast(pl.String)
            orphans[at] = list(map(is_garbled, written, meant))
            split = self.in_group(~orphans & ~self.wins & self.typed) > 0
            habit = rows > np.maximum(_SLIP_ROWS, _SHORT_SLIP * rows[self.winner])
            unsure = split | habit | (rows * _FAR_AHEAD > rows[self.winner])
            short = meant.str.count_matches(r"\p{L}").to_numpy() < _SHORT_TEXT
            orphans[at] &= ~(unsure[at] & short & is_text)
        return orphans

    @cached_property
    def votes(self) -> Ints:
        """A near-spelling or a cell of no type has none."""
        return np.where(self.typed & ~self.near, self.counts.rows, 0)

    def in_group(self, amounts: Floats | Ints | Mask) -> Floats:
        """The total of each entry's group."""
        return np.bincount(self.group, amounts).astype(np.float64)[self.group]

    @cached_property
    def size(self) -> Floats:
        return self.in_group(self.votes)

    @cached_property
    def shared(self) -> Ints:
        """The votes in groups of more than one row: only they can agree or disagree."""
        return np.where(self.size > 1, self.votes, 0)

    @cached_property
    def dissent(self) -> Mask:
        return (self.votes > 0) & ~self.wins

    @cached_property
    def conflicted(self) -> Mask:
        """The winners that have dissent."""
        return self.wins & (self.size > self.votes)

    @cached_property
    def decided(self) -> Mask:
        """The group's winner is far ahead."""
        ahead = self.votes[self.winner]
        return ahead >= _DECISIVE * (self.size - ahead)

    @cached_property
    def chance(self) -> float:
        """That two rows agree whatever their keys."""
        totals = np.bincount(self.value, self.shared)
        return float(totals @ (totals - 1) / max(totals.sum() * (totals.sum() - 1), 1))

    @cached_property
    def strength(self) -> float:
        """Cohen's kappa: how far beyond chance a row agrees with another of its key."""
        if not self.shared.any() or self.chance == 1:
            return 0.0
        agreeing = self.shared @ ((self.votes - 1) / np.maximum(self.size - 1, 1))
        return float((agreeing / self.shared.sum() - self.chance) / (1 - self.chance))

    @cached_property
    def support(self) -> int:
        """Rows that repeat their key's value where guessing the commonest value would fail."""
        commonest = np.bincount(self.value, self.shared).argmax()
        return int((self.votes - 1)[self.wins & (self.value != commonest)].sum())

    @cached_property
    def keys(self) -> int:
        """With more than one row."""
        return int((self.wins & (self.size > 1)).sum())

    @property
    def dissent_share(self) -> float:
        return float(self.votes[self.dissent].sum() / max(self.shared.sum(), 1))

    @property
    def conflict_share(self) -> float:
        return float(self.conflicted.sum() / max(self.keys, 1))

    def slips(self, most: float = 1) -> Mask:
        """The dissenting entries that are few against many, and within `most` of them."""
        few = self.votes <= np.maximum(1, _SLIP * self.size)
        few &= self.votes <= np.maximum(_SLIP_ROWS, most * self.size)
        return self.dissent & few & (self.votes[self.winner] >= _OUTVOTING)

    def slip_share(self, most: float = 1) -> float:
        return float(self.slips(most).sum() / max(self.dissent.sum(), 1))

    @cached_property
    def catch_all(self) -> Mask:
        """The group has many other values, far more than its size accounts for. Slips scatter."""
        others, share = self.in_group(self.dissent), self.size / max(self.votes.sum(), 1)
        many: Mask = others >= np.maximum(_MANY_OTHERS, _FAR_AHEAD * share * self.dissent.sum())
        return many

    @cached_property
    def echo_share(self) -> float:
        """Of the keys, those whose value is the key itself, as a room given is the room booked."""
        cells = self.counts.cells.filter(self.wins).select("key", "value").cast(pl.String)
        return float((cells["key"] == cells["value"]).sum() / max(len(cells), 1))

    @cached_property
    def exclusive_share(self) -> float:
        """Of the keys, those whose value is no other key's: near 1 for an id and its name."""
        winners = self.value[self.wins]
        return float((np.bincount(winners)[winners] == 1).mean())

    @cached_property
    def succession(self) -> Succession:
        if not len(at := np.flatnonzero(self.dissent)):
            return Succession(False, False, False)
        first, last, winner = self.counts.first, self.counts.last, self.winner[at]
        apart = ((first[at] > last[winner]) | (last[at] < first[winner])).sum(axis=0)
        sizes = np.minimum(np.column_stack([self.votes[at], self.votes[winner]]), 100).tolist()
        chances = np.array([2 / comb(own + other, own) for own, other in sizes])
        beyond = apart - chances.sum() > _STANDARD_ERRORS * np.sqrt(chances @ (1 - chances))
        mostly = apart >= _MOSTLY * len(at)
        in_file, in_time = (mostly & beyond).tolist()
        return Succession(in_file, in_time, bool(mostly[1]))
