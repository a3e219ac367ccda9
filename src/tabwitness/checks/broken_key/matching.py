"""A parent table's keys, and how each row of a child table matches them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.io import stored
from tabwitness.io.types.placeholders import NULL_WORDS
from tabwitness.scan.column_count import without_codes
from tabwitness.scan.hashing import hash_rows
from tabwitness.scan.plan import Watch
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Locator, WrongCells
from tabwitness.stats.arrays import Hashes, Ints, Mask

# Each of these has many spellings that every tool reads as one value.
_BY_VALUE = ({"date", "datetime"}, {"time"}, {"boolean"}, {"number"})


class Match(IntEnum):
    ONE = 0
    MISSING = 1  # the row has no key, so it claims no parent
    ORPHAN = 2
    REPEATED = 3  # several parent rows have its key
    CASE = 4
    PADDING = 5
    TYPE = 6


class Keys(NamedTuple):
    """Of some rows."""

    texts: list[pl.Series]  # for each column of the key
    missing: Mask  # in any of them
    numbers: Ints  # a bit for each column whose cell is stored as a number


@dataclass(frozen=True)
class KeyColumn:
    index: int
    codes: tuple[Watch, ...]
    by_value: bool  # or else as the source spells it

    @classmethod
    def of(cls, column: DatasetColumn, other: DatasetColumn) -> "KeyColumn":
        by_value = any({column.type, other.type} <= types for types in _BY_VALUE)
        return cls(column.screened.index, column.plan.missing, by_value)

    def text(self, batch: TypedBatch) -> pl.Series:
        if not self.by_value:
            return stored.as_text(batch.written[self.index])
        typed, strays = batch.columns[self.index], batch.strays.get(self.index)
        is_moment = typed.dtype == pl.Datetime
        text = typed.dt.to_string("%F %T%.f") if is_moment else typed.cast(pl.String)
        return text if strays is None else text.fill_null(strays)

    def is_missing(self, batch: TypedBatch) -> Mask:
        missing = batch.columns[self.index].is_null()
        if (strays := batch.strays.get(self.index)) is not None:
            missing &= without_codes(strays, self.codes).is_null()
        return missing.to_numpy()

    def is_number(self, batch: TypedBatch) -> Mask:
        written = batch.written[self.index]
        if stored.is_stored(written.dtype):
            return (stored.kinds_of(written) == stored.Kind.NUMBER.value).to_numpy()
        return np.full(batch.rows, written.dtype.is_numeric())


def keys_of(columns: Sequence[KeyColumn], batch: TypedBatch) -> Keys:
    bits = [column.is_number(batch).astype(np.int64) << at for at, column in enumerate(columns)]
    return Keys(
        [column.text(batch) for column in columns],
        np.logical_or.reduce([column.is_missing(batch) for column in columns]),
        np.bitwise_or.reduce(bits),
    )


def _unpadded(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.replace(r"^0+([0-9]+(?:\.0+)?)$", "${1}")


def _caseless(text: pl.Series) -> pl.Series:
    return _unpadded(text).str.to_lowercase()


def _loose(text: pl.Series) -> pl.Series:
    """Without case, padding, the .0 of a whole number or the midnight of a date."""
    return _caseless(text).str.replace(r"^(-?[0-9]+)\.0+$|^([0-9-]{10}) 00:00:00$", "${1}${2}")


@dataclass(frozen=True, eq=False)
class Index:
    """Distinct hashes in order, so that a batch is looked up without a pass over the parent."""

    hashes: Hashes
    first: Ints  # where each first stands among those given
    counts: Ints

    @classmethod
    def of(cls, hashes: Hashes) -> "Index":
        return cls(*np.unique(hashes, return_index=True, return_counts=True))

    def find(self, hashes: Hashes) -> tuple[Ints, Ints]:
        """The positions in `hashes` of those that are here, and their places here."""
        places = np.searchsorted(self.hashes, hashes)
        inside = np.flatnonzero(places < len(self.hashes))
        found = inside[self.hashes[places[inside]] == hashes[inside]]
        return found, places[found]


@dataclass(frozen=True, eq=False)
class ParentKeys:
    """Each distinct key once, in the order of `exact`."""

    exact: Index
    loose: Index
    texts: list[pl.Series]
    parent_rows: Ints
    numbers: Ints

    @classmethod
    def of(cls, parent: Dataset, columns: Sequence[KeyColumn]) -> "ParentKeys":
        def read(batch: TypedBatch) -> tuple[Keys, Hashes, Hashes]:
            keys = keys_of(columns, batch)
            return keys, hash_rows(keys.texts), hash_rows([*map(_loose, keys.texts)])

        batches, hashes, loose = zip(*parent.typed_batches().map(read), strict=True)
        texts, missing, numbers = zip(*batches, strict=True)
        exact = Index.of(np.concatenate(hashes))
        return cls(
            exact,
            Index.of(np.concatenate(loose)[exact.first]),
            [pl.concat(column).gather(exact.first) for column in zip(*texts, strict=True)],
            # What reads as a missing-value code, such as NA, may be a key, but is no repeated one.
            np.where(np.concatenate(missing)[exact.first], 1, exact.counts),
            np.concatenate(numbers)[exact.first],
        )


class Matched(NamedTuple):
    """For each row of a batch."""

    keys: Keys
    match: Ints
    parent_rows: Ints  # how many rows an inner join makes of it
    parent: Ints  # the place of the one parent key that it means, or -1


@dataclass(frozen=True, eq=False)
class Matcher:
    columns: tuple[KeyColumn, ...]
    parent: ParentKeys
    both_typed: bool  # delimited text does not say whether 7 is a number

    @classmethod
    def of(
        cls, child: Dataset, columns: Sequence[str], parent: Dataset, parent_columns: Sequence[str]
    ) -> "Matcher":
        pairs = [
            (child.by_name[ours], parent.by_name[theirs])
            for ours, theirs in zip(columns, parent_columns, strict=True)
        ]
        return cls(
            tuple(KeyColumn.of(ours, theirs) for ours, theirs in pairs),
            ParentKeys.of(parent, [KeyColumn.of(theirs, ours) for ours, theirs in pairs]),
            all(table.source.dialect.format != "csv" for table in (child, parent)),
        )

    def match(self, batch: TypedBatch) -> Matched:
        keys, parent = keys_of(self.columns, batch), self.parent
        match = np.full(batch.rows, Match.ORPHAN, np.int64)
        parent_rows, meant = np.zeros(batch.rows, np.int64), np.full(batch.rows, -1)
        rows, places = parent.exact.find(hash_rows(keys.texts))
        parent_rows[rows], meant[rows] = parent.parent_rows[places], places
        match[rows] = np.where(parent_rows[rows] > 1, Match.REPEATED, Match.ONE)
        if self.both_typed:
            clash = (keys.numbers[rows] != parent.numbers[places]) & (parent_rows[rows] == 1)
            match[rows[clash]] = Match.TYPE
        match[keys.missing] = Match.MISSING
        if len(left := np.flatnonzero(match == Match.ORPHAN)):
            match[left], meant[left] = self._match_loosely([text[left] for text in keys.texts])
        parent_rows[~np.isin(match, [Match.ONE, Match.REPEATED])] = 0
        return Matched(keys, match, parent_rows, meant)

    def _match_loosely(self, texts: list[pl.Series]) -> tuple[Ints, Ints]:
        index, loose = self.parent.loose, [*map(_loose, texts)]
        blank = np.logical_or.reduce([text.is_in(["", *NULL_WORDS]).to_numpy() for text in loose])
        match, meant = np.where(blank, Match.MISSING, Match.ORPHAN), np.full(len(blank), -1)
        rows, places = index.find(hash_rows(loose))
        rows, places = rows[~blank[rows]], places[~blank[rows]]
        nearest = index.first[places]
        match[rows] = Match.TYPE
        for cause, form in ((Match.CASE, _caseless), (Match.PADDING, _unpadded)):
            same = [
                (form(ours.gather(rows)) == form(theirs.gather(nearest))).to_numpy()
                for ours, theirs in zip(texts, self.parent.texts, strict=True)
            ]
            match[rows[np.logical_and.reduce(same)]] = cause
        meant[rows] = np.where(index.counts[places] == 1, nearest, -1)
        return match, meant

    def cells(self, matched: Matched, match: Match) -> Iterator[WrongCells]:
        """Of a key that nearly matches, only the cells that differ from the parent's."""
        rows = np.flatnonzero(matched.match == match)
        meant = matched.parent[rows]
        for at, column in enumerate(self.columns):
            if match in (Match.ORPHAN, Match.REPEATED):
                yield WrongCells(column.index, rows)
                continue
            spelling = self.parent.texts[at].gather(meant).set(pl.Series(meant < 0), None)
            differs = spelling.ne_missing(matched.keys.texts[at].gather(rows)).to_numpy()
            if self.both_typed and match is Match.TYPE:
                clashes = matched.keys.numbers[rows] ^ self.parent.numbers[meant]
                differs = differs | (clashes >> at & 1).astype(bool)
            yield WrongCells(column.index, rows[differs], spelling.filter(differs))


@dataclass(frozen=True, eq=False)
class KeyCells(Locator):
    matcher: Matcher
    match: Match

    def locate(self, batch: TypedBatch) -> Iterator[WrongCells]:
        return self.matcher.cells(self.matcher.match(batch), self.match)
