"""The scan of a table that is being written, made from its frames on their way to the file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import known_of, read_options
from tabwitness.dataset.saving.read_back import ReadBack
from tabwitness.dataset.source import Opened, TableSource
from tabwitness.io.options import ReadOptions
from tabwitness.io.slots import slot
from tabwitness.io.source import BATCH_BYTES, Dialect, RawBatch, Source, batch_rows
from tabwitness.io.types.formats import Known
from tabwitness.io.types.placeholders import NULL_WORDS
from tabwitness.io.writing import SEPARATORS, extension_of
from tabwitness.scan import count, survey
from tabwitness.scan.hashing import fingerprint_weights, hash_cells
from tabwitness.scan.local import LocalScan
from tabwitness.scan.plan import Plan
from tabwitness.scan.row_keys import RowKeys
from tabwitness.scan.running import Progress
from tabwitness.scan.spread import LocalSpread, in_parallel
from tabwitness.scan.typed import TypedBatch, bytes_of
from tabwitness.stats.arrays import Hashes

# The columns that the second pass is expected to count are held up to this many bytes.
_HELD_BYTES = 50_000_000


@dataclass(frozen=True)
class _Summary:
    survey: survey.Survey
    fingerprints: Hashes
    no_rows: TypedBatch
    held: tuple[RawBatch, ...]  # none once they have outgrown their room
    held_bytes: int

    def merge(self, later: "_Summary") -> "_Summary | None":
        """None if the two were typed differently, as each is typed by its own cells."""
        if later.survey.formats != self.survey.formats:
            return None
        size = self.held_bytes + later.held_bytes
        return _Summary(
            self.survey.merge(later.survey),
            self.fingerprints + later.fingerprints,
            self.no_rows,
            self.held + later.held if size <= _HELD_BYTES else (),
            size,
        )


class Description:
    """The survey and the content hash of `written`, which has the passport that it inherits."""

    def __init__(self, written: TableSource, first: pl.DataFrame, like: Dataset | None) -> None:
        extension, table = extension_of(written.table), written.passport.table
        source = Source(tuple(first.columns), Dialect(extension), partial(iter, ()))
        known = known_of(source, table, read_options(table, {}), {})
        counted = set(map(like.name_at, _counted(like.screening.plan))) if like else set()
        self._written = written
        self._holds = [at for at, name in enumerate(first.columns) if name in counted]
        self._read_back = ReadBack.of(first, extension, known, _worded(like))
        self._reading = survey.Reading(known, SEPARATORS.get(extension))
        self._total: _Summary | None = None

    def watching(self, frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """The same frames, for the writer. One run that is in doubt ends the describing."""

        def summarized(run: _Run) -> tuple[list[pl.DataFrame], _Summary | None]:
            return run[1], self._summarize(*run)

        for run, summary in in_parallel(summarized, _runs(frames)):
            if self._read_back and any(frame.height for frame in run):
                self._total = self._total.merge(summary) if summary and self._total else summary
                self._read_back = self._read_back if self._total else None
            yield from run

    def finished(self) -> TableSource:
        """The written file. A scan of it does only what could not be done on the way."""
        if not (total := self._total) or not self._read_back:
            return self._written
        tallies = [column.tally for column in total.survey.columns]
        # Commas are read in the light of the other columns' spelling, which was not all tallied.
        settled = all(
            (told.type and not told.guess) or tally.numbers.is_plain(".")
            for told, tally in zip(self._reading.known, tallies, strict=True)
        )
        if not settled or self._reading.decide(tallies) != list(total.survey.formats):
            return self._written
        return Described(**vars(self._written), read_back=self._read_back, total=total)

    def _summarize(self, offset: int, run: list[pl.DataFrame]) -> _Summary | None:
        read_back = self._read_back
        if (cells := read_back.cells(run) if read_back else None) is None:
            return None
        surveyed, typed = survey.summarize(RawBatch(offset, cells), self._reading)
        weights, fingerprints = fingerprint_weights(typed.numbers), []
        for at, values in enumerate(typed.columns):
            hashes = hash_cells(values)
            if at in typed.strays:
                hashes = hashes + hash_cells(typed.strays[at])
            fingerprints.append(np.dot(hashes, weights))
        no_rows = TypedBatch(0, [values.clear() for values in typed.columns], {}, 1.0)
        columns = {
            slot(at): cells.to_series(at) if at in typed.strays else typed.columns[at]
            for at in self._holds
        }
        held = RawBatch(offset, pl.DataFrame(columns))
        size = bytes_of(held.frame)
        return _Summary(surveyed, np.array(fingerprints, np.uint64), no_rows, (held,), size)


@dataclass(frozen=True, kw_only=True)
class Described(TableSource):
    """A file whose first pass was made while it was written."""

    read_back: ReadBack
    total: _Summary

    def open(self, options: ReadOptions) -> Opened:
        opened = super().open(options)
        if not self.read_back.matches(opened.source):
            return opened
        return opened._replace(scan=partial(_DescribedScan, self.total, opened.source))


class _DescribedScan(LocalScan):
    """Its second pass counts the time column and the columns with missing codes, and no others."""

    def __init__(
        self, total: _Summary, source: Source, known: Sequence[Known], progress: Progress | None
    ) -> None:
        super().__init__(source, known, progress)
        self._total = total

    def _survey(self, stage: str) -> survey.Survey:
        return self._total.survey

    def run_count(self, plan: Plan) -> tuple[count.Count, RowKeys]:
        counts = count.summarize(self._total.no_rows, plan)[0]
        counts = replace(counts, fingerprints=self._total.fingerprints)
        if not (places := _counted(plan)):
            return counts, RowKeys(LocalSpread(tuple), plan.rows)
        held = [raw for raw in self._total.held if set(map(slot, places)) <= set(raw.frame.columns)]

        def batches() -> Iterator[RawBatch]:
            for raw in held or self._source.batches():
                chosen = {slot(new): raw.frame[slot(old)] for new, old in enumerate(places)}
                yield RawBatch(raw.offset, pl.DataFrame(chosen))

        narrow = LocalScan(replace(self._source, batches=batches), (), None)
        narrow.reading = replace(
            self.reading, formats=[self._total.survey.formats[at] for at in places]
        )
        counted, keys = narrow.run_count(_narrowed(plan, places))
        own = dict(zip(places, counted.columns, strict=True))
        columns = [own.get(at, nothing) for at, nothing in enumerate(counts.columns)]
        return replace(counts, columns=columns), keys


_Run = tuple[int, list[pl.DataFrame]]


def _runs(frames: Iterable[pl.DataFrame]) -> Iterator[_Run]:
    """Each with its first row. Small frames go together, since each summary has a fixed cost."""
    offset, rows, size, run = 0, 0, 0.0, []
    for frame in frames:
        run.append(frame)
        rows, size = rows + frame.height, size + frame.estimated_size()
        if 2 * rows >= batch_rows(frame.width) or 2 * size >= BATCH_BYTES:
            yield offset, run
            offset, rows, size, run = offset + rows, 0, 0.0, []
    if run:
        yield offset, run


def _worded(like: Dataset | None) -> set[str]:
    """The columns in which some cell is written as a word."""
    return {
        column.name
        for column in (like.columns if like else ())
        if column.count.strays.count
        or any(word.lower() not in NULL_WORDS for word in column.screened.survey.tally.placeholders)
    }


def _counted(plan: Plan) -> list[int]:
    places = {column.index for column in plan.columns if column.missing}
    if clock := plan.clock:
        places.update(clock.columns)
    return sorted(places)


def _narrowed(plan: Plan, places: list[int]) -> Plan:
    """For batches that have only the columns at these places. A passport tells no series."""
    moved = {old: new for new, old in enumerate(places)}
    columns = tuple(replace(c, index=moved[c.index]) for c in plan.columns if c.index in moved)
    if clock := plan.clock:
        clock = replace(clock, columns=tuple(moved[at] for at in clock.columns), series=None)
    return replace(plan, columns=columns, clock=clock)
