"""Rows that are the sum of the run of rows above them, or below them, as in a printed report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from tabwitness.checks.total_rows.measures import (
    MOST_LABEL_COLUMNS,
    Measures,
    is_labelled,
    is_plain_total,
)
from tabwitness.dataset.dataset import Dataset
from tabwitness.scan.count import clean_columns
from tabwitness.scan.typed import TypedBatch, as_floats
from tabwitness.stats.arrays import Floats, Ints, Mask

# Matching digits that rule out chance: where rows are marked as totals, and where they are not.
_DIGITS = {"label": 1.0, "blank": 3.0, "largest": 3.0, "sum": 6.0}
# Of the marked rows, this share must add up. Unmarked totals must cover this share of the table.
_ADDING_UP, _COVERED = 0.5, 0.8
# Marked rows are tried if they hold this share of what the others do, and this many times as much
# in the average row.
_WEIGHT, _LEAD = 0.3, 1.3
# With more than this share on each side of zero, a running sum meets some row by chance.
_ONE_SIDED = 0.15
# A total of subtotals is compared with so many of the runs before it.
_MOST_RUNS = 200
# A column's sum of squares is at most twice its total's square, or a little more with refunds.
_SQUARES = 3


@dataclass(frozen=True)
class Stops:
    """The marked rows, and the sums of the rows between. The end of a batch is a stop too."""

    rows: Ints  # counted from 0. A batch's end has the number of the row after it.
    is_marked: Mask
    is_plain: Mask  # its label names a total and nothing else
    amounts: Floats
    sums: Floats  # of the unmarked rows since the stop before
    parts: Floats  # how many of those are not zero

    def merge(self, other: "Stops") -> "Stops":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Stops(*map(np.concatenate, pairs))


@dataclass(frozen=True)
class Marked:
    """Rows that may be totals, by a mark in one column."""

    kind: str  # a key of _DIGITS
    column: int
    marks: Callable[[TypedBatch], Mask]
    measures: Measures

    def summarize(self, batch: TypedBatch) -> Stops:
        amounts = self.measures.read(batch)
        marked = self.marks(batch) & amounts.any(axis=1)
        rows, nothing = np.flatnonzero(marked), np.zeros((1, amounts.shape[1]))
        details = np.vstack([nothing, np.where(marked[:, None], 0, amounts)])
        stops = np.append(rows, batch.rows)
        sums, parts = (
            np.diff(np.cumsum(added, axis=0)[stops], axis=0, prepend=nothing)
            for added in (details, details != 0)
        )
        is_plain = np.zeros(len(stops), bool)
        if self.kind == "label":
            is_plain[:-1] = is_plain_total(batch.columns[self.column].gather(rows))
        amounts = np.vstack([amounts[rows], nothing])
        return Stops(stops + batch.offset, stops < batch.rows, is_plain, amounts, sums, parts)


@dataclass(frozen=True)
class Totals:
    marked: Marked
    rows: Ints  # ascending, counted from 0
    amounts: Floats
    adding_up: int
    measure: int  # the place of the one that bears them out best
    below: bool  # their parts are below them


def find_runs(dataset: Dataset) -> tuple[Totals | None, bool]:
    """The totals, and whether every row was searched. A large table's first rows show the way."""
    view, opening = dataset.screening.view, dataset.count.opening
    if not (measures := Measures.of(view)).indexes:
        return None, True
    batch = TypedBatch(0, clean_columns(opening.frame.get_columns(), dataset.screening.plan), {}, 1)
    is_whole = batch.rows == dataset.rows
    sizes = np.abs(measures.read(batch))
    marks = (m for m in _marks(dataset, batch, measures) if _outweighs(m.marks(batch), sizes))
    found = (_totals(marked, marked.summarize(batch)) for marked in marks)
    best = max(filter(None, found), key=lambda totals: totals.adding_up, default=None)
    if best is None and (best := _unmarked(batch, measures)):
        return best, is_whole
    if best is None or not is_whole:
        marked = best.marked if best else _grand_total(dataset, measures)
        if marked:
            (stops,) = [marked.summarize(batch)] if is_whole else dataset.probe_again([marked])
            best = _totals(marked, stops)
    return best, True


def _marks(dataset: Dataset, batch: TypedBatch, measures: Measures) -> Iterator[Marked]:
    columns = [column.screened for column in dataset.columns[:MOST_LABEL_COLUMNS]]
    texts = [column for column in columns if batch.columns[column.index].dtype == pl.String]
    labelled = tuple(c.index for c in texts if is_labelled(batch.columns[c.index].unique()).any())
    for index in labelled:
        yield Marked("label", index, partial(_has_label, (index,)), measures)
    if len(labelled) > 1:  # each level of a pivot table is labelled in its own column
        yield Marked("label", labelled[0], partial(_has_label, labelled), measures)
    for column in columns:
        is_measure = column.is_numeric and column.index in measures.indexes[:1]
        if not is_measure and 0 < batch.columns[column.index].null_count() <= batch.rows / 2:
            yield Marked("blank", column.index, partial(_is_blank, column.index), measures)


def _outweighs(marked: Mask, sizes: Floats) -> bool:
    """Whether the marked rows are large enough to be totals of a good part of the others."""
    own = marked @ sizes
    rest, share = sizes.sum(axis=0) - own, marked.mean()
    return bool(np.any((own >= _WEIGHT * rest) & (own * (1 - share) > _LEAD * rest * share)))


def _has_label(columns: tuple[int, ...], batch: TypedBatch) -> Mask:
    return np.asarray(np.any([is_labelled(batch.columns[index]) for index in columns], axis=0))


def _is_blank(column: int, batch: TypedBatch) -> Mask:
    return batch.columns[column].is_null().to_numpy()


def _reaches(column: int, value: float, batch: TypedBatch) -> Mask:
    return as_floats(batch.columns[column]) >= value


def _is_listed(rows: Ints, batch: TypedBatch) -> Mask:
    return np.isin(batch.numbers, rows)


def _grand_total(dataset: Dataset, measures: Measures) -> Marked | None:
    """A row that holds half of a column's sum, which the counts show without a further pass."""
    counts = {column.screened.index: column.count.moments for column in dataset.columns}
    for index, step in zip(measures.indexes, measures.steps, strict=True):
        own = counts[index]
        high, rows = own.high, own.count
        # Values on both sides of zero can add up to anything, but none of them towers.
        towers = rows and np.hypot(own.mean, own.rms) <= high * (_SQUARES / rows) ** 0.5
        if towers and abs(own.mean * rows - 2 * high) <= step * rows**0.5 + 1e-6 * high:
            return Marked("largest", index, partial(_reaches, index, high), measures)
    return None


def _totals(marked: Marked, stops: Stops) -> Totals | None:
    order = np.lexsort((stops.is_marked, stops.rows))
    own = order[stops.is_marked[order]]
    if not len(own):
        return None
    amounts, found = stops.amounts[own], []
    sums, parts = (np.cumsum(added[order], axis=0) for added in (stops.sums, stops.parts))
    above, parts_above = sums[stops.is_marked[order]], parts[stops.is_marked[order]]
    for below in (False, True):
        if below:
            rest = (sums[-1] - above)[::-1], (parts[-1] - parts_above)[::-1]
            digits, single = _matches(marked.measures, amounts[::-1], *rest)
            digits, single = digits[::-1], single[::-1]
        else:
            digits, single = _matches(marked.measures, amounts, above, parts_above)
        # A grand total may stand at the other end from the subtotals.
        digits = np.maximum(digits, marked.measures.digits(amounts, sums[-1], parts[-1]))
        matched = (digits > 0) | single
        holds = matched.mean(axis=0) >= _ADDING_UP
        # Among many marked rows some match by chance, so each must make up for a digit.
        evidence = np.where(holds, digits.sum(axis=0) - 0.5 * (~single).sum(axis=0), 0).clip(0)
        if evidence.sum() >= _DIGITS[marked.kind]:
            adding_up = matched[:, evidence > 0].any(axis=1)
            kept = adding_up | stops.is_plain[own]
            measure = int(np.argmax(evidence > evidence.max() / 2))
            rows = stops.rows[own][kept]
            found.append(Totals(marked, rows, amounts[kept], int(adding_up.sum()), measure, below))
    return max(found, key=lambda totals: totals.adding_up, default=None)


def _matches(
    measures: Measures, totals: Floats, sums: Floats, parts: Floats
) -> tuple[Floats, Mask]:
    """The digits of each total that a run gives, and whether it merely repeats its only part.

    `sums` and `parts` are cumulative. A run starts at the top, or after an earlier total.
    """
    nothing = np.zeros((1, totals.shape[1]))
    starts, parts_before = np.vstack([nothing, sums[:-1]]), np.vstack([nothing, parts[:-1]])
    run_parts = parts - parts_before
    digits = measures.digits(totals, sums - starts, run_parts)
    single = (digits > 0) & (run_parts == 1)
    carried = np.where(parts > 1, measures.digits(totals, sums, parts), 0)
    digits = np.maximum(np.where(single, 0, digits), carried)
    # A marked row that adds up to nothing is data, and so a part of the next total.
    data = np.flatnonzero(~((digits > 0) | single).any(axis=1)[:-1])
    joined = sums[data + 1] - starts[data] + totals[data], parts[data + 1] - parts_before[data] + 1
    with_it = np.where(joined[1] > 1, measures.digits(totals[data + 1], *joined), 0)
    digits[data + 1] = np.maximum(digits[data + 1], with_it)
    # A total of subtotals follows one, with no rows of its own.
    follows = ~run_parts.any(axis=1)
    adding_up = ((digits > 0) | single).sum(axis=0).max() >= _ADDING_UP * np.sum(~follows)
    for at in np.flatnonzero(follows & adding_up):
        earlier = slice(max(0, at - _MOST_RUNS), at + 1)
        runs = sums[at] - starts[earlier], parts[at] - parts_before[earlier]
        each = measures.digits(totals[at], *runs) - np.log10(len(runs[0]))
        digits[at] = np.maximum(digits[at], each.max(axis=0))
    return digits, single


def _unmarked(batch: TypedBatch, measures: Measures) -> Totals | None:
    amounts = measures.read(batch)
    for index, step, values in zip(measures.indexes, measures.steps, amounts.T, strict=True):
        if _ONE_SIDED < np.mean(values < 0) < 1 - _ONE_SIDED:
            continue
        for rows in (_chain(values, step), batch.rows - 1 - _chain(values[::-1], step)):
            marked = Marked("sum", index, partial(_is_listed, rows), measures)
            if len(rows) and (totals := _totals(marked, marked.summarize(batch))):
                return totals
    return None


def _chain(values: Floats, step: float) -> Ints:
    """Each row that is the sum of those since the last such row, if they run through the table."""
    rows, start, size = list[int](), 0, len(values)
    carried = [0.0]  # the sum of all the parts before each run
    while start < len(values):
        run = values[start : start + size]
        sums, parts = np.cumsum(run) - run, np.cumsum(run != 0) - 1
        tolerance = step * np.sqrt(parts.clip(1)) / 2 + 2e-7 * np.abs(run)
        matches = (np.abs(run - sums) <= tolerance) & (parts > 1) & (run != 0)
        of_subtotals = carried[-1] - np.array(carried[-_MOST_RUNS:-2] + carried[:1])
        if len(rows) > 1 and run[0] and np.abs(of_subtotals - run[0]).min() <= 2 * tolerance[0]:
            matches[0] = True
        if matches.any():
            at = int(matches.argmax())
            rows.append(start + at)
            carried.append(carried[-1] + sums[at])
            start, size = start + at + 1, 4 * at + 64
        elif start + size >= len(values):
            break
        else:
            size *= 4
    return np.array(rows if start >= _COVERED * len(values) else [], np.int64)
