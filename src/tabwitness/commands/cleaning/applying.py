"""Streams the rows through the repairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.auditing.case import Case
from tabwitness.auditing.sequence import times_of
from tabwitness.commands.cleaning.cells import is_inapplicable
from tabwitness.commands.rows import Rows, rows_for
from tabwitness.preparation.cleaning.repairs import Cells, Repair
from tabwitness.preparation.cleaning.result import Changed
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.hashing import GAP, hash_rows
from tabwitness.scan.row_keys import find_repeats
from tabwitness.scan.spilled import Spilled, Spool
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

    def _repaired(self) -> Iterator[tuple[Rows, list[Ints]]]:
        """Each batch, and the rows in it that each repair changed."""
        case = self.case
        fractional = {repair.column for repair in self.repairs if repair.computes}
        keeps_words = any(
            s.watch.texts and is_inapplicable(s, c) for c in case.columns for s in c.suspects
        )
        for rows in rows_for(case, self.out, fractional=fractional, emptied=not keeps_words):
            touched, values, strays = [], dict(rows.typed), dict(rows.strays)
            when = times_of(case, slice(rows.offset, rows.offset + len(rows)))
            for repair in self.repairs:
                name = repair.column
                # New numbers come only from real ones, never from a code that is being kept.
                source = (
                    values[name].set(rows.cells[name].is_null(), None)
                    if repair.computes
                    else values[name]
                )
                where, new = repair.change(Cells(source, strays.get(name), when))
                touched.append(np.flatnonzero(where))
                if where.any():
                    mask = pl.Series(where)
                    rows = rows.with_values(name, mask, new)
                    values[name] = (
                        values[name].set(mask, None)
                        if new is None
                        else new.zip_with(mask, values[name])
                    )
                    if name in strays:
                        strays[name] = strays[name].set(mask, None)
            yield replace(rows, typed=values, strays=strays), touched

    def repeated_keys(self, key: Sequence[str]) -> tuple[Ints, Ints]:
        """Rows whose key, once repaired, an earlier row has. An incomplete key repeats nothing."""
        hashes = Spilled(Spool(), np.uint64)
        for rows, _ in self._repaired():
            cells = [rows.typed[name] for name in key]
            whole = np.all([one.is_not_null().to_numpy() for one in cells], axis=0)
            hashes.append(np.where(whole, hash_rows(cells), GAP))
        return find_repeats(hashes, gaps=False)

    def kept(self, gone: Ints, dropped: Sequence[str]) -> Iterator[pl.DataFrame]:
        gone = np.sort(gone)
        for rows, touched in self._repaired():
            start, end = np.searchsorted(gone, [rows.offset, rows.offset + len(rows)])
            keep = np.ones(len(rows), bool)
            keep[gone[start:end] - rows.offset] = False
            for at, (repair, places) in enumerate(zip(self.repairs, touched, strict=True)):
                places = places[keep[places]] + rows.offset + 1
                so_far = self.changed.get(at) or Changed(
                    repair.check, (repair.column,), repair.action, repair.basis, 0, "cell"
                )
                examples = (*so_far.rows, *places[:EXAMPLE_ROWS].tolist())[:EXAMPLE_ROWS]
                self.changed[at] = replace(so_far, count=so_far.count + len(places), rows=examples)
            columns = {name: one for name, one in rows.written.items() if name not in dropped}
            yield pl.DataFrame(columns).filter(pl.Series(keep))

    def removed(self, removals: Sequence[Removal]) -> Iterator[pl.DataFrame]:
        """The removed rows as they were, then the lines that never were rows."""
        case = self.case
        number, reason = unique_names([*case.by_name, "source_row", "removed_because"])[-2:]
        frame = pl.DataFrame()
        for rows in rows_for(case, self.out):
            reasons = pl.Series(dtype=pl.String).clear(len(rows))
            for one in removals:
                start, end = np.searchsorted(one.rows, [rows.offset, rows.offset + len(rows)])
                texts = [f"{one.reason} row {row + 1}" for row in one.originals[start:end].tolist()]
                reasons = (
                    reasons.scatter(one.rows[start:end] - rows.offset, texts) if texts else reasons
                )
            numbers = pl.Series(np.arange(len(rows)) + rows.offset + 1)
            frame = pl.DataFrame(rows.written | {number: numbers, reason: reasons}).filter(
                reasons.is_not_null()
            )
            yield frame
        if lines := in_order(case.survey.aside.malformed_lines + case.survey.aside.skipped_lines):
            texts = [
                f"line {line.place if line.file else line.number}, {line.reason}: {line.text}"
                for line in lines
            ]
            empty = {one.name: one for one in frame.clear(len(lines)).get_columns()}
            yield pl.DataFrame(empty | {reason: pl.Series(texts)})
