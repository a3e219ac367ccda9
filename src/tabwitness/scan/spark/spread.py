"""A `Spread` whose runs are the partitions of an RDD."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

from py4j.protocol import Py4JJavaError
from pyspark import RDD, SparkContext, StorageLevel
from pyspark.errors import PySparkException

from tabwitness.errors import InputError
from tabwitness.scan.spread import Piece, Spread, merge_run

_Item = TypeVar("_Item", covariant=True)
_Made = TypeVar("_Made")
_Note = TypeVar("_Note")

# So many summaries are merged in one task, which holds them all.
_FAN_IN = 8
_REFUSAL = re.compile(r"^tabwitness\.errors\.InputError: (.*)", re.MULTILINE)
_NOT_INSTALLED = re.compile(r"^ModuleNotFoundError: No module named '(\w+)", re.MULTILINE)


class SparkSpread(Spread[_Item]):
    """Spark frees what it kept for one of these once nothing refers to it."""

    def __init__(self, rdd: RDD[Any]) -> None:
        self._rdd = rdd

    @classmethod
    def of(cls, context: SparkContext, runs: Sequence[Sequence[_Made]]) -> "SparkSpread[_Made]":
        return SparkSpread(context.parallelize(runs, max(len(runs), 1)).flatMap(iter))

    def through(self, work: Callable[[Iterator[_Item]], Iterable[_Made]]) -> "SparkSpread[_Made]":
        return self.numbered(lambda _, run: work(run))

    def numbered(
        self, work: Callable[[int, Iterator[_Item]], Iterable[_Made]]
    ) -> "SparkSpread[_Made]":
        """As `through`, with each run's number."""
        return SparkSpread(self._rdd.mapPartitionsWithIndex(lambda at, run: work(at, iter(run))))

    def __iter__(self) -> Iterator[_Item]:
        with plain_errors():
            yield from self._rdd.toLocalIterator(prefetchPartitions=True)

    def gathered(self) -> list[_Item]:
        with plain_errors():
            return self._rdd.collect()

    def first(self) -> _Item | None:
        with plain_errors():
            return next(iter(self._rdd.take(1)), None)

    def merged(self: "SparkSpread[_Made]", merge: Callable[[_Made, _Made], _Made]) -> _Made | None:
        """In a tree on the executors. Spark's own reductions merge in no fixed order."""
        level = self.through(partial(merge_run, merge))
        while (runs := level._rdd.getNumPartitions()) > 1:
            placed = level.numbered(lambda at, run: ((at // _FAN_IN, one) for one in run))
            groups = placed._shuffled(-(-runs // _FAN_IN))
            level = groups.through(lambda run: merge_run(merge, map(itemgetter(1), run)))
        return next(iter(level.gathered()), None)

    def hosting(self, other: Spread[_Made]) -> "SparkSpread[_Made]":
        if isinstance(other, SparkSpread):
            return other
        return SparkSpread.of(self._rdd.context, [[item] for item in other])

    def followed_by(self, other: Spread[_Item]) -> "SparkSpread[_Item]":
        return SparkSpread(self._rdd.union(self.hosting(other)._rdd))

    def kept(self) -> "SparkSpread[Any]":
        return SparkSpread(self._rdd.persist(StorageLevel.DISK_ONLY))

    def release(self) -> None:
        self._rdd.unpersist()

    def dealt(self: "SparkSpread[tuple[int, Piece]]", buckets: int) -> Spread[list[Piece]]:
        def together(run: Iterator[tuple[int, Piece]]) -> Iterator[list[Piece]]:
            return ([piece for _, piece in own] for _, own in groupby(run, itemgetter(0)))

        return self._shuffled(buckets).through(together)

    def _shuffled(
        self: "SparkSpread[tuple[int, _Made]]", buckets: int
    ) -> "SparkSpread[tuple[int, _Made]]":
        """A run for each bucket. Spark delivers in any order, so each item carries its place."""

        def place(at: int, run: Iterator[tuple[int, _Made]]) -> Iterator[tuple[int, Any]]:
            return ((bucket, ((at, step), item)) for step, (bucket, item) in enumerate(run))

        def restore(run: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, _Made]]:
            return ((bucket, item) for bucket, (_, item) in sorted(run, key=lambda one: one[1][0]))

        shuffled = self.numbered(place)._rdd.partitionBy(buckets, int)
        return SparkSpread[Any](shuffled).through(restore)

    def noting(
        self: "SparkSpread[tuple[_Made, _Note]]", note: Callable[[_Note], object]
    ) -> Spread[_Made]:
        for one in self.map(itemgetter(1)).gathered():
            note(one)
        return self.map(itemgetter(0))


@contextmanager
def plain_errors() -> Iterator[None]:
    """Bad input that an executor met is still one sentence."""
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        if refusal := _REFUSAL.search(str(error)):
            raise InputError(refusal[1]) from None
        if absent := _NOT_INSTALLED.search(str(error)):
            raise InputError(
                f"Spark's executors cannot import {absent[1]}. Install tabwitness with its extra "
                '"spark" on them, and point PYSPARK_PYTHON at that Python.'
            ) from None
        raise
