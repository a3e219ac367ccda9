"""A `Spread` on the DataFrame API, which classic sessions and Spark Connect both have."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, groupby, islice
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from tabwitness.errors import InputError
from tabwitness.scan.spark import packing
from tabwitness.scan.spark.keeping import Folder, Kept, keep
from tabwitness.scan.spread import Piece, Spread, merge_run, offsets_from

_Item = TypeVar("_Item", covariant=True)
_Made = TypeVar("_Made")
_Note = TypeVar("_Note")
_Batch = TypeVar("_Batch", bound=Sized)
_Work = Callable[[int, Iterator[Any]], Iterable[Any]]

# So many summaries are merged in one task, which holds them all.
_FAN_IN = 8
_REFUSAL = re.compile(r"^\s*tabwitness\.errors\.InputError: (.*)", re.MULTILINE)
_NOT_INSTALLED = re.compile(r"^\s*ModuleNotFoundError: No module named '(\w+)", re.MULTILINE)


class _Extras(list[Any]):
    """What `beside` puts before a run's own items."""


def _unchanged(at: int, run: Iterator[Any]) -> Iterator[Any]:
    return run


@dataclass(frozen=True, eq=False)
class SparkSpread(Spread[_Item]):
    """Each run of `frame` lies whole and in order in one partition, which may hold others too.

    Steps pile up in `work`, so that an item is pickled only when it leaves its task.
    """

    frame: DataFrame  # of `packing.COLUMNS`
    runs: int  # their numbers are below this
    work: _Work = _unchanged
    in_order: bool = False  # the partitions follow the runs' order
    folders: tuple[Folder, ...] = ()  # that `frame` reads

    @classmethod
    def of(cls, session: SparkSession, runs: Sequence[Sequence[_Made]]) -> "SparkSpread[_Made]":
        """Every task gets all the items, so they must be small."""
        numbers = session.range(len(runs), numPartitions=max(len(runs), 1))
        blank = numbers.selectExpr("id", "id", "id", "X''", "false").toDF(*packing.Chunk._fields)
        return SparkSpread(blank, len(runs), lambda at, _: runs[at], in_order=True)

    @classmethod
    def over(cls, kept: Kept, runs: int, in_order: bool) -> "SparkSpread[Any]":
        if kept.folder:
            return SparkSpread(
                _in_order(kept.frame, runs), runs, in_order=True, folders=(kept.folder,)
            )
        return SparkSpread(kept.frame, runs, in_order=in_order)

    def through(self, work: Callable[[Iterator[_Item]], Iterable[_Made]]) -> "SparkSpread[_Made]":
        return self.numbered(lambda _, run: work(run))

    def map(self, work: Callable[[_Item], _Made]) -> "SparkSpread[_Made]":
        return self.through(partial(map, work))

    def numbered(
        self, work: Callable[[int, Iterator[_Item]], Iterable[_Made]]
    ) -> "SparkSpread[_Made]":
        """As `through`, with each run's number."""
        earlier = self.work
        spread: SparkSpread[Any] = self
        return replace(spread, work=lambda at, run: work(at, iter(earlier(at, run))))

    def as_rows(
        self, rows_of: Callable[[int, Iterator[_Item]], Iterable[pa.RecordBatch]], schema: Any
    ) -> DataFrame:
        """What `rows_of` makes of each run. It can be used only while this is."""
        work = self.numbered(rows_of).work

        def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for at, chunks in groupby(packing.from_arrow(batches), attrgetter("run")):
                yield from work(at, packing.items_of(chunks))

        return self.frame.mapInArrow(task, schema)

    def __iter__(self) -> Iterator[_Item]:
        with plain_errors():
            ordered = self.ordered()
            rows = ordered._packed().toLocalIterator()
            yield from packing.items_of(packing.Chunk(*row) for row in rows)

    def ordered(self) -> "SparkSpread[_Item]":
        """With partitions that follow the runs' order."""
        if self.in_order:
            return self
        held = self.kept()
        return replace(held, frame=_in_order(held.frame, self.runs), in_order=True)

    def gathered(self) -> list[_Item]:
        with plain_errors():
            rows = self._packed().collect()
        return list(packing.items_of(sorted(packing.Chunk(*row) for row in rows)))

    def first(self) -> _Item | None:
        """Each run's first item is made, until a run has one."""
        for at in range(self.runs):
            own = replace(self, frame=self.frame.where(f"run = {at}"))
            for item in own.through(lambda run: islice(run, 1)).gathered():
                return item
        return None

    def merged(self: "SparkSpread[_Made]", merge: Callable[[_Made, _Made], _Made]) -> _Made | None:
        """In a tree on the executors. Spark's own reductions merge in no fixed order."""
        level = self.through(partial(merge_run, merge))
        while level.runs > 1:
            placed = level.numbered(lambda at, run: ((at // _FAN_IN, item) for item in run))
            level = placed.shuffled(-(-level.runs // _FAN_IN)).through(partial(merge_run, merge))
        return next(iter(level.gathered()), None)

    def hosting(self, other: Spread[_Made]) -> "SparkSpread[_Made]":
        if isinstance(other, SparkSpread):
            return other
        session = self.frame.sparkSession
        if not (batches := [*packing.to_arrow(packing.chunks_of(0, enumerate(other)))]):
            return SparkSpread.of(session, [])
        frame = session.createDataFrame(pa.Table.from_batches(batches), packing.COLUMNS)
        return SparkSpread(_by_run(frame, len(batches)), len(batches))

    def followed_by(self, other: Spread[_Item]) -> "SparkSpread[_Item]":
        later = self.hosting(other)
        moved = _with(later._packed(), run=f"run + {self.runs}")
        folders = self.folders + later.folders
        return SparkSpread(self._packed().union(moved), self.runs + later.runs, folders=folders)

    def beside(self, extras: Spread[tuple[int, _Made]]) -> "SparkSpread[tuple[_Item, list[_Made]]]":
        """Each item with the extras that name its run. They meet before any work is done."""
        earlier = self.work
        sent = self.hosting(extras).shuffled(self.runs).through(lambda run: [_Extras(run)]).kept()

        def paired(at: int, run: Iterator[Any]) -> Iterator[tuple[_Item, list[_Made]]]:
            first = list(islice(run, 1))
            if first and isinstance(first[0], _Extras):
                own, items = first[0], run
            else:
                own, items = _Extras(), chain(first, run)
            return ((item, own) for item in earlier(at, items))

        both = _with(sent.frame, source="-1").union(self.frame)
        frame, folders = _in_order(both, self.runs), self.folders + sent.folders
        return SparkSpread(frame, self.runs, paired, in_order=True, folders=folders)

    def kept(self) -> "SparkSpread[Any]":
        with plain_errors():
            return self.over(keep(self._packed()), self.runs, self.in_order)

    def bucketed(self: "SparkSpread[tuple[int, Piece]]", buckets: int) -> Spread[list[Piece]]:
        return self.shuffled(buckets).kept().through(lambda run: [list(run)])

    def shuffled(self: "SparkSpread[tuple[int, _Made]]", runs: int) -> "SparkSpread[_Made]":
        """Each item goes to the run that it names, and those that meet there keep their order."""
        sent = self.as_rows(
            lambda at, run: packing.to_arrow(packing.chunks_of(at, run)), packing.COLUMNS
        )
        return SparkSpread(_by_run(sent, runs), runs, folders=self.folders)

    def with_offsets(self: "SparkSpread[_Batch]") -> "SparkSpread[tuple[int, _Batch]]":
        lengths = dict(self.numbered(lambda at, run: [(at, sum(map(len, run)))]).gathered())
        starts = dict(zip(lengths, accumulate(lengths.values(), initial=0), strict=False))
        return self.numbered(lambda at, run: offsets_from(starts[at], run))

    def noting(
        self: "SparkSpread[tuple[_Made, _Note]]", note: Callable[[_Note], object]
    ) -> Spread[_Made]:
        for second in self.map(itemgetter(1)).gathered():
            note(second)
        return self.map(itemgetter(0))

    def _packed(self) -> DataFrame:
        if self.work is _unchanged:
            return self.frame
        return self.as_rows(
            lambda at, run: packing.to_arrow(packing.chunks_of(at, ((at, item) for item in run))),
            packing.COLUMNS,
        )


def _with(frame: DataFrame, **changed: str) -> DataFrame:
    """In SQL, since `pyspark.sql.functions` serves only one kind of session in a process."""
    names = packing.Chunk._fields
    return frame.selectExpr(*(f"{changed.get(name, name)} as {name}" for name in names))


def _by_run(frame: DataFrame, runs: int) -> DataFrame:
    """Unlike `applyInArrow`, this lets a task read a run without holding all of it."""
    return frame.repartition(max(runs, 1), "run").sortWithinPartitions(*packing.ORDER)


def _in_order(frame: DataFrame, runs: int) -> DataFrame:
    """It reads `frame` twice, first for a sample, so that must be cheap."""
    return frame.repartitionByRange(max(runs, 1), "run").sortWithinPartitions(*packing.ORDER)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Bad input that an executor met is still one sentence."""
    try:
        yield
    except Exception as error:  # a classic session raises some of Py4J's, which Connect lacks
        if refusal := _REFUSAL.search(str(error)):
            raise InputError(refusal[1]) from None
        if absent := _NOT_INSTALLED.search(str(error)):
            raise InputError(
                f"Spark's executors cannot import {absent[1]}. Install tabwitness with its extra "
                '"spark" on them, and point PYSPARK_PYTHON at that Python.'
            ) from None
        raise
