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
from tabwitness.splitting.assignment import REASONS, Place, Places
from tabwitness.splitting.parts import LEFT_OUT, Part
from tabwitness.splitting.result import Split
from tabwitness.stats.arrays import Mask

# A batch's place in the table, which of its rows are at hand, and their columns.
_Batch = tuple[slice, Mask, list[pl.Series]]


@dataclass
class PartRows:
    """The table is read for the first part. The others' rows wait in `spare` until their turn."""

    context: AuditContext
    split: Split
    spare: IO[bytes]
    progress: Progress | None
    log: ChangeLog
    _waiting: list[tuple[slice, int]] = field(default_factory=list)  # each batch, and its bytes

    def frames(self, part: Part, path: Path) -> Iterator[pl.DataFrame]:
        """The parts must be taken whole, and in the split's order."""
        names = tuple(self.context.by_name)
        for at, held, cells in self._read(path) if part is self.split.parts[0] else self._recall():
            yield _frame_of(part, names, self._places(part, at), (at, held, cells))
            if self.progress:
                self.progress(f"Writing {part.name}", at.stop / self.context.rows)

    def where_they_lie(self, part: Part, path: Path) -> Spread[pl.DataFrame]:
        """The table is read for each part, so that no row leaves its executor."""
        rows = rows_for(self.context, path)
        first = part is self.split.parts[0]
        return frames_of(self.split, part, logged(rows, self.log) if first else rows)

    def _places(self, part: Part, at: slice) -> Places:
        return self.split.rounds[(part.fold or 1) - 1][at]

    def _wanted_later(self, at: slice) -> Mask:
        later = (part.among(self._places(part, at)) for part in self.split.parts[1:])
        return reduce(np.logical_or, later)

    def _read(self, path: Path) -> Iterator[_Batch]:
        seen = 0
        for rows in logged(rows_for(self.context, path), self.log):
            at = slice(seen, seen := seen + len(rows))
            if seen > self.context.rows:
                break
            cells = [*rows.written.values()]
            kept = _chosen(cells, self._wanted_later(at))
            kept.write_ipc(packed := BytesIO(), compression="lz4")
            self._waiting.append((at, self.spare.write(packed.getvalue())))
            self.spare.flush()  # a full disk must show now, and not when the file is closed
            yield at, np.ones(len(rows), bool), cells
        if seen != self.context.rows:
            raise InputError(
                f"{self.context.name} changed while it was being split. Split it again."
            )

    def _recall(self) -> Iterator[_Batch]:
        self.spare.seek(0)
        for at, size in self._waiting:
            yield at, self._wanted_later(at), pl.read_ipc(self.spare.read(size)).get_columns()


def frames_of(split: Split, part: Part, batches: Spread[Rows]) -> Spread[pl.DataFrame]:
    """One part's rows, from all the table's."""
    places = split.rounds[(part.fold or 1) - 1]

    def frame_of(rows: Rows) -> pl.DataFrame:
        at = slice(rows.offset, rows.offset + len(rows))
        batch = at, np.ones(len(rows), bool), [*rows.written.values()]
        return _frame_of(part, tuple(rows.written), places[at], batch)

    return batches.map(frame_of)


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
