"""The rows of every part, from one reading of the table."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from io import BytesIO
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from tabwitness.checks.context import AuditContext
from tabwitness.dataset.rows import Rows, logged, rows_for
from tabwitness.errors import InputError
from tabwitness.io.slots import slot
from tabwitness.io.source import unique_names
from tabwitness.results.changes import ChangeLog
from tabwitness.scan.running import Progress
from tabwitness.scan.spread import Spread
from tabwitness.scan.typed import bytes_of
from tabwitness.splitting.assignment import REASONS, Place, Places
from tabwitness.splitting.on_spark import RoundsOnSpark
from tabwitness.splitting.parts import LEFT_OUT, Part
from tabwitness.splitting.result import Split
from tabwitness.stats.arrays import Mask

# A batch's place in the table, which of its rows are at hand, and their columns.
_Batch = tuple[slice, Mask, list[pl.Series]]


@dataclass
class PartRows:
    """The table is read for the first part. The others' rows wait in `spare` until their turn.

    They wait in memory instead where they fit in the room that the scan's typed batches leave.
    """

    context: AuditContext
    split: Split
    spare: IO[bytes]
    progress: Progress | None
    log: ChangeLog
    # Each batch, with its rows or their bytes in `spare`.
    _waiting: list[tuple[slice, pl.DataFrame | int]] = field(default_factory=list)

    def frames(self, part: Part, path: Path) -> Iterator[pl.DataFrame]:
        """The parts must be taken whole, and in the split's order."""
        for at, frame in self._read(path) if part is self.split.parts[0] else self._recall(part):
            yield frame
            if self.progress:
                self.progress(f"Writing {part.name}", at.stop / self.context.rows)

    def _places(self, part: Part, at: slice) -> Places:
        return self.split.rounds[(part.fold or 1) - 1][at]

    def _wanted_later(self, at: slice) -> Mask:
        later = (part.among(self._places(part, at)) for part in self.split.parts[1:])
        return reduce(np.logical_or, later)

    def _frame(self, part: Part, batch: _Batch) -> pl.DataFrame:
        return _frame_of(part, tuple(self.context.by_name), self._places(part, batch[0]), batch)

    def _read(self, path: Path) -> Iterator[tuple[slice, pl.DataFrame]]:
        context, seen = self.context, 0
        room = {offset: batch.size for offset, batch in context.kept_typed.items()}
        changed = InputError(f"{context.name} changed while it was being split. Split it again.")

        def divided(rows: Rows) -> tuple[slice, pl.DataFrame, pl.DataFrame | BytesIO]:
            at, cells = slice(rows.offset, rows.offset + len(rows)), [*rows.written.values()]
            if at.stop > context.rows:
                raise changed
            first = self._frame(self.split.parts[0], (at, np.ones(len(rows), bool), cells))
            later = _chosen(cells, self._wanted_later(at))
            if bytes_of(later) <= room.get(at.start, 0):
                return at, first, later
            later.write_ipc(packed := BytesIO(), compression="lz4")
            return at, first, packed

        for at, first, later in logged(rows_for(context, path, computed=()), self.log).map(divided):
            if isinstance(later, BytesIO):
                self._waiting.append((at, self.spare.write(later.getbuffer())))
                self.spare.flush()  # a full disk must show now, and not when the file is closed
            else:
                self._waiting.append((at, later))
            seen = at.stop
            yield at, first
        if seen != context.rows:
            raise changed

    def _recall(self, part: Part) -> Iterator[tuple[slice, pl.DataFrame]]:
        self.spare.seek(0)
        for at, rows in self._waiting:
            frame = pl.read_ipc(self.spare.read(rows)) if isinstance(rows, int) else rows
            yield at, self._frame(part, (at, self._wanted_later(at), frame.get_columns()))


def frames_on_spark(
    context: AuditContext, split: Split, log: ChangeLog, part: Part, path: Path
) -> Spread[pl.DataFrame]:
    """For Spark's executors to write. They read the table for each part."""
    rows = rows_for(context, path, computed=())
    return frames_of(split, part, logged(rows, log) if part is split.parts[0] else rows)


def frames_of(split: Split, part: Part, batches: Spread[Rows]) -> Spread[pl.DataFrame]:
    """One part's rows, from all the table's."""
    rounds, fold = split.rounds, (part.fold or 1) - 1

    def frame_of(placed: tuple[Rows, Places]) -> pl.DataFrame:
        rows, places = placed
        at = slice(rows.offset, rows.offset + len(rows))
        batch = at, np.ones(len(rows), bool), [*rows.written.values()]
        return _frame_of(part, tuple(rows.written), places, batch)

    if isinstance(rounds, RoundsOnSpark):
        return rounds.beside(fold, batches).map(frame_of)
    places = rounds[fold]
    return batches.map(lambda rows: frame_of((rows, places[rows.offset : rows.offset + len(rows)])))


def _chosen(cells: list[pl.Series], rows: Mask) -> pl.DataFrame:
    columns = {slot(index): column for index, column in enumerate(cells)}
    return pl.DataFrame(columns).filter(pl.Series(rows))


def _frame_of(part: Part, names: tuple[str, ...], places: Places, batch: _Batch) -> pl.DataFrame:
    (at, held, cells), own = batch, part.among(places)
    columns = dict(zip(names, _chosen(cells, own[held]).get_columns(), strict=True))
    if part.role == LEFT_OUT:
        number, reason = unique_names([*names, "source_row", "left_out_because"])[-2:]
        columns[number] = pl.Series(np.flatnonzero(own) + at.start + 1)
        words = pl.Series([REASONS.get(place) for place in Place])
        columns[reason] = words.gather(places[own].astype(np.int64))
    return pl.DataFrame(columns)
