"""Work that needs all the items of some spreads in one process, done on an executor."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from io import BytesIO
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
from pyspark import cloudpickle
from pyspark.sql import SparkSession

from tabwitness.scan.spark.spread import SparkSpread
from tabwitness.scan.spread import LocalSpread, Piece, Spread

_Made = TypeVar("_Made")


def in_one_task(session: SparkSession, work: Callable[[], Iterable[_Made]]) -> SparkSpread[_Made]:
    """Runs `work` once. Each spread that it refers to is local there, on the executor's disk."""
    spreads: list[SparkSpread[Any]] = []

    class Sender(cloudpickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            if not isinstance(value, SparkSpread):
                return None
            spreads.append(value)
            return len(spreads)

    Sender(sent := BytesIO()).dump(work)  # type: ignore[no-untyped-call]
    # The work itself is the first item, so the task runs even if there is no other.
    first = SparkSpread.of(session, [[(0, sent.getvalue())]])
    tagged = (spread.map(partial(_tagged, at)) for at, spread in enumerate(spreads, 1))
    together = reduce(SparkSpread.followed_by, tagged, first)
    return together.map(lambda item: (0, item)).shuffled(1).through(_run).kept()


def _tagged(number: int, item: object) -> tuple[int, bytes]:
    return number, cloudpickle.dumps(item)


def _run(items: Iterator[tuple[int, bytes]]) -> Any:
    _, work = next(items)
    spreads = {number: _spooled(own) for number, own in groupby(items, itemgetter(0))}

    class Receiver(pickle.Unpickler):
        def persistent_load(self, number: int) -> Spread[Any]:
            return spreads.get(number, LocalSpread(tuple))

    return Receiver(BytesIO(work)).load()()


def _spooled(items: Iterator[tuple[int, bytes]]) -> Spread[Any]:
    pieces = LocalSpread[Piece](
        lambda: ({"bytes": np.frombuffer(item, np.uint8)} for _, item in items)
    )
    return pieces.kept().map(lambda piece: pickle.loads(piece["bytes"].data))
