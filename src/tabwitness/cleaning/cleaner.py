"""Streams the rows through the repairs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.checks.context import AuditContext
from tabwitness.checks.sequence import places_of
from tabwitness.cleaning.suggestions import Offered, Suggestions
from tabwitness.dataset.doubts import is_inapplicable
from tabwitness.dataset.repairs import Cells, Removal, Repair, Respell
from tabwitness.dataset.rows import Rows, cell_change, rows_for
from tabwitness.io.source import in_order, unique_names
from tabwitness.results.changes import Changed, ChangeLog
from tabwitness.scan.hashing import hash_rows
from tabwitness.scan.pieces import take
from tabwitness.scan.repeats import Repeats
from tabwitness.scan.spread import Piece, Spread
from tabwitness.stats.arrays import Ints, Mask


@dataclass
class Cleaner:
    context: AuditContext
    repairs: Sequence[Repair]
    offers: Mapping[Suggestions, Offered]
    out: Path | None
    log: ChangeLog  # of the rows that are written

    def _repaired(self, key: Sequence[str] = ()) -> Spread[Rows]:
        context = self.context
        fractional = {repair.column for repair in self.repairs if repair.computes}
        levels = {
            repair.column: list(repair.change.usual.values())
            for repair in self.repairs
            if isinstance(repair.change, Respell)
        }
        textual = set[str]()
        for suggestions, offered in self.offers.items():
            fractional |= set(map(context.name_at, offered.fractional))
            for column, word in sorted(offered.words):
                levels.setdefault(context.name_at(column), []).append(word)
            if suggestions.locator.writes_text:
                textual |= set(map(context.name_at, offered.columns))
        keeps_words = any(
            s.watch.texts and is_inapplicable(s, c) for c in context.columns for s in c.suspects
        )
        computed = {*key, *(repair.column for repair in self.repairs)}
        if self.repairs:
            computed.update(context.time_columns)
        batches = rows_for(
            context,
            self.out,
            fractional=fractional,
            levels=levels,
            textual=textual,
            emptied=not keeps_words,
            computed=None if self.offers else computed,  # a locator may read any column
        )
        batches = batches.map(partial(_apply_suggestions, context, list(self.offers)))
        return batches.map(partial(_repair, context, context.roles.follows_time, self.repairs))

    def repeated_keys(self, key: Sequence[str]) -> tuple[Ints, Ints]:
        """Rows whose key, once repaired, an earlier row has. An incomplete key repeats nothing."""

        def hashed(rows: Rows) -> Piece:
            cells = [rows.typed[name] for name in key]
            whole = np.all([cell.is_not_null().to_numpy() for cell in cells], axis=0)
            return take({"rows": rows.numbers, "key": hash_rows(cells)}, whole)

        return Repeats(self._repaired(key).map(hashed), "key", self.context.rows).listed

    def kept(self, gone: Ints, dropped: Collection[str]) -> Spread[pl.DataFrame]:
        gone = np.sort(gone)

        def keep(rows: Rows) -> tuple[pl.DataFrame, list[Changed]]:
            start, end = np.searchsorted(gone, [rows.offset, rows.offset + len(rows)])
            kept = np.ones(len(rows), bool)
            kept[gone[start:end] - rows.offset] = False
            columns = {name: column for name, column in rows.written.items() if name not in dropped}
            return pl.DataFrame(columns).filter(pl.Series(kept)), rows.changes(kept, dropped)

        return self._repaired().map(keep).noting(self.log.add)

    def removed(self, removals: Sequence[Removal]) -> Spread[pl.DataFrame]:
        """The removed rows as they were, then the lines that never were rows."""
        context = self.context
        number, reason = unique_names([*context.by_name, "source_row", "removed_because"])[-2:]
        aside = context.survey.aside
        lines = [
            f"line {line.place if line.file else line.number}, {line.reason}: {line.text}"
            for line in in_order(aside.malformed_lines + aside.skipped_lines)
        ]

        def frames(batches: Iterator[Rows]) -> Iterator[pl.DataFrame]:
            frame = None
            for rows in batches:
                added = {number: pl.Series(rows.numbers + 1), reason: _reasons(rows, removals)}
                frame = pl.DataFrame(rows.written | added).filter(added[reason].is_not_null())
                yield frame
            if lines and frame is not None:  # only text has lines, and it is read in one run
                empty = {column.name: column for column in frame.clear(len(lines)).get_columns()}
                yield pl.DataFrame(empty | {reason: pl.Series(lines)})

        return rows_for(context, self.out, computed=()).through(frames)


def _apply_suggestions(context: AuditContext, accepted: Sequence[Suggestions], rows: Rows) -> Rows:
    """Each locator sees the cells as they were read. A cell takes the first suggestion for it."""
    if not accepted or rows.batch is None:
        return rows
    batch, typed, strays = context.without_codes(rows.batch), dict(rows.typed), dict(rows.strays)
    taken: dict[str, Mask] = {}
    for suggestions in accepted:
        for column, where, values in suggestions.changes(batch):
            name = context.name_at(column)
            earlier = taken.get(name, np.zeros_like(where))
            where, taken[name] = where & ~earlier, where | earlier
            change = cell_change(suggestions.check, name, suggestions.action, suggestions.basis)
            rows, mask = rows.with_values(change, where, values), pl.Series(where)
            # Later repairs must see the new value, or nothing if it is in another type.
            same = values.dtype == typed[name].dtype
            typed[name] = (
                values.zip_with(mask, typed[name]) if same else typed[name].set(mask, None)
            )
            if name in strays:
                strays[name] = strays[name].set(mask, None)
    return replace(rows, typed=typed, strays=strays)


def _repair(
    context: AuditContext, follows_time: bool, repairs: Sequence[Repair], rows: Rows
) -> Rows:
    if not repairs:
        return rows
    values, strays = dict(rows.typed), dict(rows.strays)
    when = places_of({"rows": rows.numbers, "times": context.times_in(rows.cells)}, follows_time)
    for repair in repairs:
        name, old = repair.column, values[repair.column]
        # New numbers come only from real ones, never from a code that is being kept.
        source = old.set(rows.cells[name].is_null(), None) if repair.computes else old
        where, new = repair.change(Cells(source, strays.get(name), when))
        change = cell_change(repair.check, name, repair.action, repair.basis)
        rows = rows.with_values(change, where, new)
        if where.any():
            mask = pl.Series(where)
            values[name] = old.set(mask, None) if new is None else new.zip_with(mask, old)
            if name in strays:
                strays[name] = strays[name].set(mask, None)
    return replace(rows, typed=values, strays=strays)


def _reasons(rows: Rows, removals: Sequence[Removal]) -> pl.Series:
    reasons = pl.Series(dtype=pl.String).clear(len(rows))
    for removal in removals:
        start, end = np.searchsorted(removal.rows, [rows.offset, rows.offset + len(rows)])
        texts = [removal.reason] * (end - start)
        if removal.originals is not None:
            texts = [
                f"{removal.reason} row {row + 1}" for row in removal.originals[start:end].tolist()
            ]
        if texts:
            reasons = reasons.scatter(removal.rows[start:end] - rows.offset, texts)
    return reasons
