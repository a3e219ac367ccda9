"""Runs the two passes on this machine, a few batches at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tabwitness.io.source import RawBatch
from tabwitness.scan import count, survey
from tabwitness.scan.plan import Plan
from tabwitness.scan.row_keys import RowKeys
from tabwitness.scan.running import Scan
from tabwitness.scan.spread import LocalSpread, Piece, in_parallel
from tabwitness.scan.typed import TypedBatch

# Typed batches are kept for the second pass up to this many bytes; beyond, the source is reread.
KEEP_BYTES = 400_000_000
# glibc hands freed memory back to the system unless it has seen a larger block freed, of at most
# 32 MiB (see M_MMAP_THRESHOLD in mallopt(3)). Each batch's arrays would then be paged in anew.
_REUSED_BYTES = 32_000_000
# On shorter columns, which a wider table's batches have, threads wait for the interpreter for
# longer than they save.
_THREADED_ROWS, _THREADED_COLUMNS = 10_000, 200


class LocalScan(Scan):
    _kept: list[TypedBatch] | None = None

    def typed_batches(self) -> list[TypedBatch]:
        return self._kept or []

    def run_count(self, plan: Plan) -> tuple[count.Count, RowKeys]:
        def summarize(batch: RawBatch | TypedBatch) -> tuple[count.Count, Piece]:
            if isinstance(batch, RawBatch):
                batch = survey.type_batch(batch, self.reading)
            summary = count.summarize(batch, plan)
            self._progress("Counting", batch.done)
            return summary

        def keys() -> Iterator[Piece]:
            each = map if len(plan.columns) > _THREADED_COLUMNS else in_parallel
            for part, own in each(summarize, batches):
                total[:] = [total[0].merge(part) if total else part]
                yield own

        kept, self._kept, total = deque(self._kept or ()), None, list[count.Count]()
        # Each kept batch is let go once it is counted.
        batches: Iterable[RawBatch | TypedBatch] = (
            (kept.popleft() for _ in range(len(kept))) if kept else self._source.batches()
        )
        held = LocalSpread(keys).kept()
        return total[0], RowKeys(held, plan.rows)

    def _survey(self, stage: str) -> survey.Survey | None:
        np.empty(_REUSED_BYTES, np.uint8)  # never touched, and freed at once
        batches = self._source.batches()
        self._kept = None
        if (first := next(batches, None)) is None:
            return None
        total, typed = survey.summarize(first, self.reading, _over_columns(first))
        del first
        reading = replace(self.reading, formats=total.formats)

        def summarize(raw: RawBatch) -> tuple[survey.Survey, TypedBatch]:
            return survey.summarize(raw, reading, _over_columns(raw) if raw.done == 1 else map)

        kept, size = [typed], typed.size
        recent: survey.Survey | None = None
        at_once = 1 if len(total.columns) > _THREADED_COLUMNS else None
        for part, typed in in_parallel(summarize, batches, at_once):
            recent, size = recent.merge(part) if recent else part, size + typed.size
            # Merging copies a full sample, so it waits until many rows may enter.
            if 2 * len(recent.sample.rows) >= total.sample.size:
                total, recent = total.merge(recent), None
            # A table that will not fit is known early, from the share of it that has been read.
            fits = kept and size <= KEEP_BYTES * min(1, 2 * typed.done + 0.1)
            kept = [*kept, typed] if fits else []
            self._progress(stage, typed.done)
        self._kept = kept
        return total.merge(recent) if recent else total


def _over_columns(raw: RawBatch) -> survey.Each:
    """The first batch and the last have the cores to themselves, and share them among columns."""
    return in_parallel if raw.frame.height >= _THREADED_ROWS else map
