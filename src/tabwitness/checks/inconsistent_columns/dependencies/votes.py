"""Weighs the best evidence against a cell with the best for it, over all its determinants."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwitness.checks.inconsistent_columns.dependencies.evidence import (
    Dependency,
    correctable,
    level_of,
)
from tabwitness.checks.inconsistent_columns.dependencies.groups import Groups
from tabwitness.checks.inconsistent_columns.dependencies.pair_counts import hash_pairs, hash_written
from tabwitness.levels import Level
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Locator, WrongCells
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask

# A cell is cleared by evidence for it that is this share of the evidence against it.
_CLEARS = 0.5


@dataclass(frozen=True, eq=False)
class Ballot:
    """What one dependency says of pairs of a key and a value. Arrays follow `pairs`."""

    dependency: Dependency
    level: Level | None  # of the dissent that is not typos
    pairs: Hashes
    against: Floats
    favour: Floats
    dissent: Mask
    typos: Mask
    suggestions: pl.Series

    @classmethod
    def of(cls, dependency: Dependency, groups: Groups, doubted: Hashes) -> "Ballot":
        """It keeps what is needed to judge the `doubted` values."""
        counts, level = groups.counts, level_of(dependency, groups)
        size = np.maximum(groups.size, 1)
        ahead = groups.votes[groups.winner] / (size + groups.typos)
        against = np.where(flagged_in(groups, level), dependency.strength * ahead, 0)
        favour = np.where(groups.wins, dependency.strength * (groups.votes - 1) / size, 0)
        pairs = hash_pairs(counts.keys, counts.values)
        kept = np.flatnonzero(groups.dissent | np.isin(counts.values, doubted))
        kept = kept[np.argsort(pairs[kept])]
        sure = correctable(dependency, groups, level)
        suggestions = counts.cells["value"].gather(groups.winner[kept])
        return cls(
            dependency,
            level,
            pairs[kept],
            against[kept],
            np.where(against > 0, 0, favour)[kept],
            groups.dissent[kept],
            groups.typos[kept],
            suggestions.set(pl.Series(~sure[kept]), None),
        )

    def look_up(self, cells: "_Cells") -> tuple[Ints, Ints]:
        """The rows that it knows of, and their entries."""
        if not len(self.pairs):
            return np.empty(0, np.int64), np.empty(0, np.int64)
        pairs = hash_pairs(*map(cells.hashes, self.dependency.pair))
        entries = np.minimum(np.searchsorted(self.pairs, pairs), len(self.pairs) - 1)
        rows = np.flatnonzero(self.pairs[entries] == pairs)
        return rows, entries[rows]


def flagged_in(groups: Groups, level: Level | None) -> Mask:
    """Where no value has most of a group's rows, any of them may be the wrong one."""
    if level is None:
        return groups.typos
    return groups.typos | groups.dissent | (groups.conflicted & (2 * groups.votes <= groups.size))


@dataclass
class _Cells:
    """Some rows of a batch, whose columns are hashed when they are first needed."""

    batch: TypedBatch
    rows: Ints | slice
    known: dict[int, Hashes] = field(default_factory=dict)

    def hashes(self, index: int) -> Hashes:
        if index not in self.known:
            strays = self.batch.strays.get(index)
            self.known[index] = hash_written(
                self.batch.columns[index][self.rows], None if strays is None else strays[self.rows]
            )
        return self.known[index]


class _Verdict(NamedTuple):
    """For each row, of one column."""

    wrong: Mask
    typo: Mask
    objector: Ints  # the determinant with the best evidence against the cell
    ballot: Ints
    entry: Ints


@dataclass(frozen=True, eq=False)
class Votes:
    ballots: tuple[Ballot, ...]

    def on(self, column: int) -> list[Ballot]:
        return [ballot for ballot in self.ballots if ballot.dependency.dependent == column]

    def wrong_cells(self, batch: TypedBatch, column: int, *, typos: bool) -> WrongCells:
        everywhere = self._weigh(_Cells(batch, slice(None)), column)
        rows = np.flatnonzero(everywhere.wrong & (everywhere.typo == typos))
        if not len(rows):
            return WrongCells(column, rows)
        cells, verdict = _Cells(batch, rows), _Verdict._make(part[rows] for part in everywhere)
        blamed, sure = (
            np.ones((2, len(rows)), bool) if typos else self._blame(cells, column, verdict)
        )
        ballots = self.on(column)
        starts = np.cumsum([0, *(len(ballot.pairs) for ballot in ballots)])
        suggestions = pl.concat(ballot.suggestions for ballot in ballots)
        suggestions = suggestions.gather(starts[verdict.ballot] + verdict.entry)
        return WrongCells(
            column, rows[blamed], suggestions.set(pl.Series(~sure), None).filter(blamed)
        )

    def _weigh(self, cells: _Cells, column: int) -> _Verdict:
        size = len(cells.hashes(column))
        against, favour, typo = np.zeros(size), np.zeros(size), np.zeros(size, bool)
        objector, best, entry = (np.zeros(size, np.int64) for _ in range(3))
        for at, ballot in enumerate(self.on(column)):
            rows, entries = ballot.look_up(cells)
            favour[rows] = np.maximum(favour[rows], ballot.favour[entries])
            typo[rows] |= ballot.typos[entries]
            better = ballot.against[entries] > against[rows]
            rows, entries = rows[better], entries[better]
            against[rows], entry[rows] = ballot.against[entries], entries
            objector[rows], best[rows] = ballot.dependency.determinant, at
        return _Verdict(favour < _CLEARS * against, typo, objector, best, entry)

    def _blame(self, cells: _Cells, column: int, verdict: _Verdict) -> tuple[Mask, Mask]:
        """The rows in which this cell is likelier wrong than its key, and those where it is clear.

        Of two cells that flag each other, the wrong one also misleads about other columns. If
        that does not tell, an id is trusted above its label. A key that misleads about several
        columns of a row may itself be the wrong cell, though nothing flags it.
        """
        blamed, sure = np.ones((2, len(verdict.wrong)), bool)
        ids = {ballot.dependency.determinant for ballot in self.ballots if ballot.dependency.keyed}
        for key in np.unique(verdict.objector).tolist():
            of_key = self._weigh(cells, key)
            contested = (verdict.objector == key) & of_key.wrong
            misled = self._misleads(cells, key)
            lead = self._misleads(cells, column) - misled
            sure &= (verdict.objector != key) | (misled < 2) | (lead > 0)
            by_default = (key in ids, column) > (column in ids, key)
            worse = (of_key.objector == column) & ((lead > 0) | ((lead == 0) & by_default))
            blamed &= ~contested | worse
            if column in ids and key not in ids:  # it may be a namesake's, unless it is known
                blamed &= contested | (verdict.objector != key)
            sure &= ~contested | (lead > 0) | (key in ids and column not in ids)
        return blamed, sure

    def _misleads(self, cells: _Cells, column: int) -> Ints:
        """For each row, how many columns differ from what this one says they should be."""
        count = np.zeros(len(cells.hashes(column)), np.int64)
        for ballot in self.ballots:
            if ballot.dependency.determinant == column and ballot.dependency.source is None:
                rows, entries = ballot.look_up(cells)
                count[rows] += ballot.dissent[entries]
        return count


@dataclass(frozen=True, eq=False)
class Outvoted(Locator):
    """The cells, typos aside, that disagree with the other rows of their key."""

    votes: Votes
    ballots: tuple[Ballot, ...]  # for each of its columns, the one that makes the case

    def locate(self, batch: TypedBatch) -> Iterator[WrongCells]:
        for ballot in self.ballots:
            yield self.votes.wrong_cells(batch, ballot.dependency.dependent, typos=False)
