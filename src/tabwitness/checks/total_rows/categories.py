"""A category whose rows are the sums of the other categories' rows, wherever they stand."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tabwitness.checks.total_rows.measures import (
    MOST_LABEL_COLUMNS,
    Measures,
    is_labelled,
    is_plain_total,
)
from tabwitness.dataset.screening.view import Column, View
from tabwitness.levels import Level
from tabwitness.scan.hashing import hash_rows
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Located, Locator, WrongCells
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask, distinct_of, labels_of, scramble

# The groups with the lowest hashes are compared, which keeps the summary small.
_GROUPS = 1000
_MOST_CANDIDATES = 6
# Whole numbers with more values than this are amounts, and not codes.
_MOST_CODES = 300
# An unlabelled total holds half of a column's sum, or less beside other levels of totals.
_SHARES = 0.2, 0.6
# In a sample of a larger table, where each candidate costs a pass of hashing, it must be plainer.
_SAMPLED_SHARES, _SAMPLED_LEAD = (0.4, 0.6), 1.8
_LEAD = 1.5  # its mean is at least this many times that of the other rows
# The other rows add up to a total twice or three times over if they include subtotals.
_LAYERS = (1, 2, 3)
# Matching digits that rule out chance, without a label and with one.
_DIGITS = {False: 5, True: 1.5}
# The share of the groups that must add up. In a long table, the others may hold rates.
_AGREEING = {False: 0.6, True: 0.25}
# Parts that were rounded or suppressed miss their total by no more than these shares.
_OVER, _SHORT = 0.005, 0.04
# Among this many parts, one that rivals all the rest is worth a question on looser sums too.
_MANY_PARTS, _FAR_SHORT = 10, 0.2
_FEWEST_GROUPS = 8  # for a verdict that rests on near sums alone
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Groups:
    """For each group of rows that agree on the key, a row of each array."""

    keys: Hashes
    # The last axis is the measure. The middle one has the category's sum, that of the other rows,
    # how many rows each has, and how many of the others are not zero.
    sums: Floats
    largest: Floats  # of the other rows

    @classmethod
    def of(cls, keys: Hashes, sums: Floats, largest: Floats) -> "Groups":
        kept, groups = np.unique(keys, return_inverse=True)
        added, most = np.zeros((len(kept), *sums.shape[1:])), np.zeros((len(kept), sums.shape[2]))
        np.add.at(added, groups, sums)
        np.maximum.at(most, groups, largest)
        return cls(kept[:_GROUPS], added[:_GROUPS], most[:_GROUPS])

    def merge(self, other: "Groups") -> "Groups":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Groups.of(*map(np.concatenate, pairs))


@dataclass(frozen=True)
class Compared:
    located: Located
    groups: Groups
    sums: Floats  # of each measure over the category's rows
    filled: Floats  # and how many of them have a value

    def merge(self, other: "Compared") -> "Compared":
        return Compared(
            self.located.merge(other.located),
            self.groups.merge(other.groups),
            self.sums + other.sums,
            self.filled + other.filled,
        )


@dataclass(frozen=True)
class Verdict:
    level: Level
    kind: str  # "sum", "near", "more" or "label"
    measure: int  # its place among the measures
    agreeing: int
    groups: int
    layers: int = 1


@dataclass(frozen=True)
class Category(Locator):
    column: int
    values: tuple[Any, ...]  # None for a blank
    key: tuple[int, ...]  # the columns that tell its rows apart
    measures: Measures
    labelled: bool

    def locate(self, batch: TypedBatch) -> Iterator[WrongCells]:
        yield WrongCells(None, np.flatnonzero(_among(batch.columns[self.column], self.values)))

    def summarize(self, batch: TypedBatch) -> Compared:
        own, amounts = _among(batch.columns[self.column], self.values), self.measures.read(batch)
        keys = np.zeros(batch.rows, np.uint64)
        if self.key:
            keys = scramble(hash_rows([batch.columns[index] for index in self.key]))
        rows = np.flatnonzero(keys <= distinct_of(keys)[:_GROUPS].max(initial=0))
        kept, groups = np.unique(keys[rows], return_inverse=True)
        sums = np.zeros((len(kept), 5, amounts.shape[1]))
        largest, is_own = np.zeros_like(sums[:, 0]), own[rows]
        for at, values in enumerate(amounts[rows].T):
            others = np.where(is_own, 0, values)
            for place, added in enumerate((values - others, others, is_own, ~is_own, others != 0)):
                sums[:, place, at] = np.bincount(groups, added, len(kept))
            np.maximum.at(largest[:, at], groups, np.abs(others))
        filled = [batch.columns[index].filter(own).count() for index in self.measures.indexes]
        return Compared(
            Located.of([WrongCells(None, np.flatnonzero(own))], batch),
            Groups(kept, sums, largest),
            amounts[own].sum(axis=0),
            np.array(filled, np.float64),
        )

    def judge(self, compared: Compared) -> Verdict | None:
        # A value can be missing for other reasons, so a second blank in a group spoils the case.
        if self.values == (None,) and compared.groups.sums[:, 2].max() > 1:
            return None
        verdicts = list(self._verdicts(compared.groups))
        kinds = ("sum", "near", "more", "label")
        steps = self.measures.steps  # a count is a better witness than a rate beside it
        return min(
            verdicts,
            key=lambda v: (v.level.rank, kinds.index(v.kind), -steps[v.measure]),
            default=None,
        )

    def _verdicts(self, groups: Groups) -> Iterator[Verdict]:
        totals, sums, own_rows, other_rows, parts = groups.sums.transpose(1, 0, 2)
        usable = (totals != 0) & (parts > 1)
        usable[:, np.isin(self.measures.indexes, (self.column, *self.key))] = False
        counts = usable.sum(axis=0)
        # Rows that all hold one value add up too, so a total must stand above its parts.
        leads = np.abs(totals) > groups.largest
        leads &= np.abs(totals) * other_rows >= _LEAD * np.abs(sums) * own_rows
        # The same numbers in another group, as a calendar has for each place, prove nothing more.
        novel = np.zeros(totals.shape, bool)
        for at, pairs in enumerate((totals + 1j * sums).T):
            novel[np.unique(pairs, return_index=True)[1], at] = True
        for layers in _LAYERS:
            digits = self.measures.digits(layers * totals, sums, parts) * (usable & leads)
            # One digit matches by chance too often to count.
            agreeing = (digits > 1).sum(axis=0)
            holds = (agreeing > 0) & (agreeing >= counts * _AGREEING[self.labelled])
            if (digits * novel - 0.5).clip(0)[:, holds].sum() >= _DIGITS[self.labelled] * layers:
                at = int(holds.argmax())
                exact = int(np.count_nonzero(digits[:, at]))
                yield Verdict(Level.WARNING, "sum", at, exact, int(counts[at]), layers)
        texts = pl.Series([str(value) for value in self.values])
        is_plain = self.labelled and is_plain_total(texts).all()
        # A total has one row in each group. A category that is merely called "All" has any number.
        present = own_rows[:, 0] > 0
        is_margin = np.mean(own_rows[present, 0] == 1) >= _NEARLY_ALL if present.any() else False
        for at, count in enumerate(counts.tolist()):
            total, added = totals[usable[:, at], at], sums[usable[:, at], at]
            reaches = (total >= added * (1 - _OVER)) & leads[usable[:, at], at]
            near = int(np.sum(reaches & (total <= added * (1 + _SHORT)) & (added > 0)))
            short = _FAR_SHORT if count >= _FEWEST_GROUPS else _OVER
            close = int(np.sum(reaches & (total <= added * (1 + short)) & (added > 0)))
            many_parts = count and np.median(parts[usable[:, at], at]) >= _MANY_PARTS
            more = int(np.sum(reaches & (added > 0)))
            top = int(np.sum((leads & usable)[:, at]))
            if count >= (1 if is_plain else _FEWEST_GROUPS) and near >= _NEARLY_ALL * count:
                yield Verdict(Level.WARNING, "near", at, near, count)
            elif self.labelled and is_margin and count and more >= _NEARLY_ALL * count:
                sure = is_plain or count >= _FEWEST_GROUPS
                yield Verdict(Level.WARNING if sure else Level.QUESTION, "more", at, more, count)
            elif is_plain and is_margin and count and top >= _NEARLY_ALL * count:
                yield Verdict(Level.QUESTION, "label", at, top, count)
            elif is_margin and many_parts and close >= _NEARLY_ALL * count:
                yield Verdict(Level.QUESTION, "near", at, close, count)
        beside = int(np.sum(present & (other_rows[:, 0] > 1)))
        if is_plain and is_margin and beside >= max(_FEWEST_GROUPS, len(present) / 2):
            yield Verdict(Level.QUESTION, "label", 0, 0, beside)


def _among(cells: pl.Series, values: tuple[Any, ...]) -> Mask:
    listed = [value for value in values if value is not None]
    return cells.is_in(listed).fill_null(None in values).to_numpy()


def discover_categories(view: View) -> Iterator[Category]:
    if not (measures := Measures.of(view)).indexes:
        return
    is_whole = view.batch.rows == view.rows
    dimensions = [column for column in view.columns if _is_dimension(column)][:MOST_LABEL_COLUMNS]
    codes = {c.index: _codes(view.batch.columns[c.index], view.hashes(c.index)) for c in dimensions}
    amounts = dict(zip(measures.indexes, np.abs(measures.read(view.batch)).T, strict=True))
    found = list[Category]()
    candidates = [
        (column, *candidate)
        for column in dimensions
        for candidate in _candidates(column, view, codes[column.index], amounts)
    ]
    candidates.sort(key=lambda candidate: not candidate[2])
    for column, values, labelled in candidates[: 2 * _MOST_CANDIDATES]:
        own = _among(view.batch.columns[column.index], values)
        if own.any() and own.mean() < 0.5:
            key = _key(own, [c for c in dimensions if c is not column], codes)
            category = Category(column.index, values, key, measures, labelled)
            groups = (compared := category.summarize(view.batch)).groups
            # A sample lacks most parts of each total, so it can only rule a category out.
            is_large = any(x[own].mean() > _LEAD * x[~own].mean() for x in amounts.values())
            is_margin = groups.sums[:, 2, 0].max() <= 1
            if category.judge(compared) if is_whole else is_large or is_margin:
                found.append(category)
    yield from found[:_MOST_CANDIDATES]


def _is_dimension(column: Column) -> bool:
    if column.is_numeric:
        return 1 < len(column.body) <= _MOST_CODES and column.body.whole_share == 1
    return column.format.type in ("string", "date", "datetime", "boolean")


def _codes(cells: pl.Series, hashes: Hashes) -> Ints:
    """0 for a blank, and 1 and up for the values. One cell of each is ranked."""
    labels = labels_of(hashes)
    places = np.empty(labels.max() + 1, np.int64)
    places[labels] = np.arange(len(labels))
    ranks = cells.gather(places).to_physical().rank("dense").fill_null(0)
    return ranks.to_numpy().astype(np.int64)[labels]


def _candidates(
    column: Column, view: View, codes: Ints, amounts: dict[int, Floats]
) -> Iterator[tuple[tuple[Any, ...], bool]]:
    """The values that may stand for a total, and whether they are labelled as one."""
    cells, rows, labelled = view.batch.columns[column.index], np.bincount(codes), list[str]()
    if np.count_nonzero(rows) < 3:
        return
    if cells.dtype == pl.String:
        levels = pl.Series(list(column.levels), dtype=pl.String)
        labelled = levels.filter(is_labelled(levels)).to_list()
        labelled.sort(key=lambda level: (len(level), level))
        if len(labelled) > 1:
            yield tuple(labelled), True
        yield from (((level,), True) for level in labelled[:2])
    is_whole = view.batch.rows == view.rows
    (least, most), lead = (_SHARES, _LEAD) if is_whole else (_SAMPLED_SHARES, _SAMPLED_LEAD)
    leaders = set[int]()
    for values in (values for index, values in amounts.items() if index != column.index):
        sums = np.bincount(codes, values)
        top = int(sums.argmax())
        share, of_rows = sums[top] / sums.sum(), rows[top] / len(codes)
        if least <= share <= most and share / of_rows >= lead * (1 - share) / (1 - of_rows):
            leaders.add(top)
    for top in sorted(leaders):
        value = cells[int(np.argmax(codes == top))]
        # A number that stands for "all" is the lowest or highest code, as 0 and 99 are.
        is_code = not column.is_numeric or top in (0, 1, len(rows) - 1)
        if is_code and not column.is_temporal and value not in labelled:
            yield (value,), False


def _key(own: Mask, columns: list[Column], codes: dict[int, Ints]) -> tuple[int, ...]:
    """The fewest columns that tell the category's rows apart, and that the other rows share.

    Any coarser grouping adds up too, but a footnote in the key would part a total from its parts.
    """
    own_codes = {c.index: np.compress(own, codes[c.index]) for c in columns}
    elsewhere = {c.index: np.bincount(codes[c.index], ~own) > 0 for c in columns}
    shared = [c for c in columns if elsewhere[c.index][own_codes[c.index]].mean() > 0.8]
    shared = [c for c in shared if not c.is_numeric or _is_balanced(codes[c.index], own)]
    groups, key = np.zeros(own.sum(), np.int64), list[int]()
    while shared and groups.max() + 1 < len(groups):
        splits = [groups * (len(own) + 1) + own_codes[c.index] for c in shared]
        sizes = [len(distinct_of(split)) for split in splits]
        best = int(np.argmax(sizes))
        if sizes[best] == groups.max() + 1:
            break
        groups = labels_of(splits[best])
        key.append(shared.pop(best).index)
    return tuple(key)


def _is_balanced(codes: Ints, own: Mask) -> bool:
    """A year is spread alike over totals and parts. A small count is larger in the totals."""
    return bool(abs(codes[own].mean() - codes[~own].mean()) < codes[~own].std() / 2)
