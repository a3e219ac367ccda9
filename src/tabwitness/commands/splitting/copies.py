"""The audit's copies as pairs of rows, over the whole table."""

from collections.abc import Iterator
from tempfile import TemporaryFile

import numpy as np
import polars as pl

from tabwitness.auditing.case import Case
from tabwitness.auditing.copies import weighted_hashes
from tabwitness.auditing.evidence import ColumnEvidence
from tabwitness.auditing.near_copies import NearCopies
from tabwitness.commands.loading import read_rows
from tabwitness.scan.typed import as_floats
from tabwitness.screening.planning import dismissal_of
from tabwitness.stats.arrays import Floats, Hashes, Ints, repeats_in
from tabwitness.stats.neighbours import close_pairs

# The sample's widest pair is not the table's. The audit found a void out to three times as far.
_REACH = 2


def copy_pairs(case: Case) -> Ints:
    """Two lines: rows that are copies beyond chance, and under each the row that it copies."""
    pairs = [
        np.array(case.exact_copies.listed) if case.exact_copies else np.empty((2, 0), np.int64)
    ]
    dismissed = dismissal_of(case.passport, "near-duplicates", (), None)
    for near in [] if dismissed else case.near_copies:
        pairs.append(np.array(near.repeats.listed))
        if near.kind == "id":
            pairs.append(np.array(case.row_keys.content.listed))
        elif not near.exact:
            # The audit saw these in its sample, so the other rows hold more of their kind.
            pairs += _but_for_one_cell(case) if near.kind == "cell" else [_close(case, near)]
    return np.hstack(pairs)


def _content(case: Case) -> list[ColumnEvidence]:
    return [column for column in case.columns if column.name not in case.id_columns]


def _but_for_one_cell(case: Case) -> Iterator[Ints]:
    """The cells' hashes wait on disk, so that one column's are in memory at a time."""
    columns, start = _content(case), 0
    whole = np.zeros(case.rows, np.uint64)
    with TemporaryFile() as file:
        hashes = np.memmap(file, np.uint64, "w+", shape=(len(columns), case.rows))
        for batch in read_rows(case).map(
            lambda cells: np.array([weighted_hashes(one, cells[one.name]) for one in columns])
        ):
            end = start + batch.shape[1]
            hashes[:, start:end], whole[start:end], start = batch, batch.sum(axis=0), end
        # Rows that agree in every cell have been judged already.
        distinct = np.sort(np.unique(whole, return_index=True)[1])
        for column, own in zip(columns, hashes, strict=True):
            if column.name not in case.time_columns:
                yield distinct[np.array(repeats_in((whole - own)[distinct]))]


def _close(case: Case, near: NearCopies) -> Ints:
    """Rows as close as the sample's pairs are, in the columns in which those differ."""
    ends = np.searchsorted(case.count.study.rows, near.repeats.listed)
    untimed = [column for column in _content(case) if column.name not in case.time_columns]
    spreads: dict[str, float] = {}
    squares = np.zeros(ends.shape[1])
    for column in (one for one in untimed if one.screened.is_numeric):
        values = _finite(as_floats(case.studied[column.name]))
        differences = np.nan_to_num(values[ends[0]] - values[ends[1]])
        if differences.any():
            low, high = np.nanquantile(values, [0.16, 0.84])
            spreads[column.name] = float((high - low) / 2 or np.nanstd(values))
            squares += np.square(differences / spreads[column.name])
    if not spreads:
        return np.empty((2, 0), np.int64)
    points, labels = np.empty((case.rows, len(spreads))), np.zeros(case.rows, np.uint64)

    def locate(cells: dict[str, pl.Series]) -> tuple[Floats, Hashes]:
        scaled = [_finite(as_floats(cells[name]) / spread) for name, spread in spreads.items()]
        others = (weighted_hashes(c, cells[c.name]) for c in untimed if c.name not in spreads)
        own = sum(others, np.zeros(len(scaled[0]), np.uint64))
        return np.nan_to_num(np.column_stack(scaled), nan=2e15), own

    start = 0
    for own_points, own_labels in read_rows(case).map(locate):
        rows = slice(start, start := start + len(own_labels))
        points[rows], labels[rows] = own_points, own_labels
    first, second, distance = close_pairs(points, labels)
    close = distance <= _REACH * np.sqrt(squares.max() / len(spreads))
    return np.array([second[close], first[close]])


def _finite(values: Floats) -> Floats:
    """Small enough to square, and to number a grid's cells by."""
    return np.where(np.abs(values) < 1e15, values, np.nan)
