"""Streams the rows through the repairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.auditing.case import Case
from tabwitness.auditing.sequence import places_of
from tabwitness.commands.doubts import is_inapplicable
from tabwitness.commands.rows import Rows, rows_for
from tabwitness.preparation.cleaning.repairs import Cells, Repair
from tabwitness.preparation.cleaning.result import Changed
from tabwitness.preparation.series import for_column
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.hashing import hash_rows
from tabwitness.scan.pieces import take
from tabwitness.scan.repeats import Repeats
from tabwitness.scan.spread import Piece, Spread
from tabwitness.stats.arrays import Ints
from tabwitness.table.source import in_order, unique_names


@dataclass(frozen=True)
class Removal:
    check: str
    reason: str
    basis: str
    rows: Ints  # ascending, counted from 0
    originals: Ints  # the row that each repeats


@dataclass
class Cleaner:
    case: Case
    repairs: Sequence[Repair]
    out: Path
    changed: dict[int, Changed] = field(default_factory=dict)  # by repair, in the rows written

    def _repaired(self) -> Spread[tuple[Rows, list[Ints]]]:
        """Each batch, and the rows in it that each repair changed."""
        case = self.case
        fractional = {repair.column for repair in self.repairs if repair.computes}
        keeps_words = any(
            s.watch.texts and is_inapplicable(s, c) for c in case.columns for s in c.suspects
        )
        batches = rows_for(case, self.out, fractional=fractional, emptied=not keeps_words)
        return batches.map(partial(_repair, case, case.follows_time, self.repairs))

    def repeated_keys(self, key: Sequence[str]) -> tuple[Ints, Ints]:
        """Rows whose key, once repaired, an earlier row has. An incomplete key repeats nothing."""

        def hashed(batch: tuple[Rows, list[Ints]]) -> Piece:
            rows, cells = batch[0], [batch[0].typed[name] for name in key]
            whole = np.all([one.is_not_null().to_numpy() for one in cells], axis=0)
            return take({"rows": rows.numbers, "key": hash_rows(cells)}, whole)

        return Repeats(self._repaired().map(hashed), "key", self.case.rows).listed

    def kept(self, gone: Ints, dropped: Sequence[str]) -> Spread[pl.DataFrame]:
        gone = np.sort(gone)

        def keep(batch: tuple[Rows, list[Ints]]) -> tuple[pl.DataFrame, list[tuple[int, Ints]]]:
            rows, touched = batch
            start, end = np.searchsorted(gone, [rows.offset, rows.offset + len(rows)])
            kept = np.ones(len(rows), bool)
            kept[gone[start:end] - rows.offset] = False
            changed = (places[kept[places]] + rows.offset + 1 for places in touched)
            columns = {name: one for name, one in rows.written.items() if name not in dropped}
            frame = pl.DataFrame(columns).filter(pl.Series(kept))
            return frame, [(len(one), one[:EXAMPLE_ROWS]) for one in changed]

        return self._repaired().map(keep).noting(self._count)

    def _count(self, touched: list[tuple[int, Ints]]) -> None:
        for at, (repair, (count, firsts)) in enumerate(zip(self.repairs, touched, strict=True)):
            so_far = self.changed.get(at) or Changed(
                repair.check, (repair.column,), repair.action, repair.basis, 0, "cell"
            )
            examples = (*so_far.rows, *firsts.tolist())[:EXAMPLE_ROWS]
            self.changed[at] = replace(so_far, count=so_far.count + count, rows=examples)

    def removed(self, removals: Sequence[Removal]) -> Spread[pl.DataFrame]:
        """The removed rows as they were, then the lines that never were rows."""
        case = self.case
        number, reason = unique_names([*case.by_name, "source_row", "removed_because"])[-2:]
        lines = [
            f"line {line.place if line.file else line.number}, {line.reason}: {line.text}"
            for line in in_order(
                case.survey.aside.malformed_lines + case.survey.aside.skipped_lines
            )
        ]

        def frames(batches: Iterator[Rows]) -> Iterator[pl.DataFrame]:
            frame = None
            for rows in batches:
                added = {number: pl.Series(rows.numbers + 1), reason: _reasons(rows, removals)}
                frame = pl.DataFrame(rows.written | added).filter(added[reason].is_not_null())
                yield frame
            if lines and frame is not None:  # only text has lines, and it is read in one run
                empty = {one.name: one for one in frame.clear(len(lines)).get_columns()}
                yield pl.DataFrame(empty | {reason: pl.Series(lines)})

        return rows_for(case, self.out).through(frames)


def _repair(
    case: Case, follows_time: bool, repairs: Sequence[Repair], rows: Rows
) -> tuple[Rows, list[Ints]]:
    touched, values, strays = [], dict(rows.typed), dict(rows.strays)
    when = places_of({"rows": rows.numbers, "times": case.times_in(rows.cells)}, follows_time)
    for repair in repairs:
        name = repair.column
        # New numbers come only from real ones, never from a code that is being kept.
        source = (
            values[name].set(rows.cells[name].is_null(), None) if repair.computes else values[name]
        )
        where, new = repair.change(Cells(source, strays.get(name), when))
        touched.append(np.flatnonzero(where))
        if where.any():
            mask = pl.Series(where)
            stored = None if new is None else for_column(new, rows.written[name])
            rows = rows.with_values(name, mask, stored)
            values[name] = (
                values[name].set(mask, None) if new is None else new.zip_with(mask, values[name])
            )
            if name in strays:
                strays[name] = strays[name].set(mask, None)
    return replace(rows, typed=values, strays=strays), touched


def _reasons(rows: Rows, removals: Sequence[Removal]) -> pl.Series:
    reasons = pl.Series(dtype=pl.String).clear(len(rows))
    for one in removals:
        start, end = np.searchsorted(one.rows, [rows.offset, rows.offset + len(rows)])
        if texts := [f"{one.reason} row {row + 1}" for row in one.originals[start:end].tolist()]:
            reasons = reasons.scatter(one.rows[start:end] - rows.offset, texts)
    return reasons
