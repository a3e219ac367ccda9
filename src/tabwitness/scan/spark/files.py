"""Parquet files that the executors read and write themselves, on storage that all machines share.

Spark's own reader takes a folder's files largest first. Ours keeps their order, so that row
numbers, samples and findings are those of a run without Spark.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar
from uuid import uuid4

import polars as pl
from pyspark.sql import SparkSession

from tabwitness.errors import InputError
from tabwitness.io.arrow import ArrowSchema
from tabwitness.io.opening import open_table
from tabwitness.io.options import ReadOptions
from tabwitness.io.source import Extent, RawBatch, SetAside, Source, batch_rows
from tabwitness.io.writing import part_name, write_table
from tabwitness.passports.parts import name_of
from tabwitness.scan.spark.spread import SparkSpread

_In = TypeVar("_In")
_Out = TypeVar("_Out")

# A task reads at most this many batches, and writes one file of them.
_TASK_BATCHES = 10
# Spark Connect does not tell how many cores there are. A short table is still shared out.
_FEWEST_TASKS = 4
# Work on whole files is light, so a task takes many of them.
_MOST_FILE_TASKS = 64


class _Stretch(NamedTuple):
    extent: int
    start: int  # within the extent
    rows: int
    offset: int  # within the table


def on_executors(
    session: SparkSession, work: Callable[[_In], _Out], items: Iterable[_In]
) -> list[_Out]:
    """Like `map`."""
    waiting = list(items)
    size = max(1, -(-len(waiting) // _MOST_FILE_TASKS))
    runs = [waiting[at : at + size] for at in range(0, len(waiting), size)]
    return SparkSpread.of(session, runs).map(work).gathered()


def open_files(
    session: SparkSession, table: Path, options: ReadOptions
) -> tuple[Source, SparkSpread[RawBatch]]:
    """`table` must be absolute, since an executor starts in a folder of its own."""
    source = open_table(table, options, lambda work, items: on_executors(session, work, items))
    if (extents := source.extents) is None:
        raise InputError(
            f"{name_of(table)} is not all Parquet, and only that is read with --spark. Leave the "
            "option out, or give tabwitness a Spark DataFrame in Python."
        )
    rows, batch = sum(extent.rows for extent in extents), batch_rows(len(source.names))
    size = min(max(-(-rows // _FEWEST_TASKS), batch), _TASK_BATCHES * batch)

    def read(stretches: Iterator[_Stretch]) -> Iterator[RawBatch]:
        for stretch in stretches:
            extent, offset = extents[stretch.extent], stretch.offset
            for frame in extent.read(stretch.start, stretch.rows):
                counted = Counter({extent.part: frame.height} if extent.part else {})
                end = offset + frame.height
                yield RawBatch(offset, frame, SetAside(rows_by_part=counted), end / rows)
                offset = end
            if offset != stretch.offset + stretch.rows:
                raise InputError(f"{table.name} changed while it was being read. Try again.")

    return source, SparkSpread.of(session, _tasks(extents, size)).through(read)


def _tasks(extents: Sequence[Extent], size: int) -> list[list[_Stretch]]:
    """Consecutive rows, `size` to a task."""
    tasks: list[list[_Stretch]] = []
    offset = 0
    for at, extent in enumerate(extents):
        start = 0
        while start < extent.rows:
            tasks += [[]] if offset % size == 0 else []
            rows = min(extent.rows - start, size - offset % size)
            tasks[-1].append(_Stretch(at, start, rows, offset))
            start, offset = start + rows, offset + rows
    return tasks


def write_parts(
    frames: SparkSpread[pl.DataFrame], folder: Path, types: ArrowSchema | None
) -> tuple[int, list[str]]:
    """A file for each run with rows, in a new folder. Gives the rows and the columns."""
    attempts = folder.absolute().with_name("attempts")

    def write(at: int, run: Iterator[pl.DataFrame]) -> Iterator[tuple[Path, int, list[str]]]:
        if not attempts.is_dir():
            raise InputError(
                f"Spark's executors cannot reach {attempts.parents[1]}. Use a folder on storage "
                "that every machine has under that path."
            )
        for first in run:
            # Spark may try a task twice at once. And two parts must never be the same bytes, or
            # they would pass for one file that was copied.
            path = attempts / f"{uuid4().hex}.parquet"
            yield path, write_table(chain([first], run), path, part_name(at), types), first.columns

    attempts.mkdir()
    folder.mkdir()
    written = frames.numbered(write).gathered()
    for at, (path, _, _) in enumerate([part for part in written if part[1]] or written[:1]):
        path.rename(folder / part_name(at))
    return sum(rows for _, rows, _ in written), written[0][2]
