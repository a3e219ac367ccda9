"""Items in order that are worked on where they are: on this machine, or on Spark's executors.

All work over every row is written against this, so it exists once and runs on both.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial, reduce
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.scan.spilled import Spool

# Arrays by name, as a rule with an entry for each of some rows.
Piece = Mapping[str, NDArray[Any]]
_Item = TypeVar("_Item", covariant=True)
_Made = TypeVar("_Made")
_Note = TypeVar("_Note")
_Batch = TypeVar("_Batch", bound=Sized)
_Given = TypeVar("_Given")
# Each worker holds a batch, so this bounds memory on machines with many cores.
_MOST_WORKERS = 4


class Spread(ABC, Generic[_Item]):
    """Work is done anew for each use of its result, unless that is `kept` or `bucketed`.

    The functions given may run in another process, so they must change nothing outside them.
    """

    @abstractmethod
    def through(self, work: Callable[[Iterator[_Item]], Iterable[_Made]]) -> "Spread[_Made]":
        """`work` is given runs of consecutive items."""

    @abstractmethod
    def __iter__(self) -> Iterator[_Item]:
        """Brings the items here, a run at a time."""

    @abstractmethod
    def followed_by(self, other: "Spread[_Item]") -> "Spread[_Item]": ...

    @abstractmethod
    def hosting(self, other: "Spread[_Made]") -> "Spread[_Made]":
        """The other's items, moved to the executors if these are there."""

    @abstractmethod
    def kept(self: "Spread[Piece]") -> "Spread[Piece]": ...

    @abstractmethod
    def bucketed(self: "Spread[tuple[int, Piece]]", buckets: int) -> "Spread[list[Piece]]":
        """The pieces of each bucket that has any, in the buckets' order and then in their own."""

    @abstractmethod
    def with_offsets(self: "Spread[_Batch]") -> "Spread[tuple[int, _Batch]]":
        """Each batch after the total length of those before it."""

    @abstractmethod
    def noting(
        self: "Spread[tuple[_Made, _Note]]", note: Callable[[_Note], object]
    ) -> "Spread[_Made]":
        """The first of each pair, for one use. By its end `note` has had each second one, here."""

    def map(self, work: Callable[[_Item], _Made]) -> "Spread[_Made]":
        return self.through(partial(map, work))

    def map_in_parallel(self, work: Callable[[_Item], _Made]) -> "Spread[_Made]":
        """`map`, for heavy work. Spark's executors have no core to spare for it."""
        return self.map(work)

    def gathered(self) -> list[_Item]:
        """All at once, so they must be small."""
        return list(self)

    def merged(self: "Spread[_Made]", merge: Callable[[_Made, _Made], _Made]) -> _Made | None:
        """In order. None if there is no item."""
        return next(merge_run(merge, iter(self)), None)


def merge_run(merge: Callable[[_Made, _Made], _Made], items: Iterator[_Made]) -> Iterator[_Made]:
    """One item, or none for none."""
    for first in items:
        yield reduce(merge, items, first)


def offsets_from(offset: int, batches: Iterator[_Batch]) -> Iterator[tuple[int, _Batch]]:
    for batch in batches:
        yield offset, batch
        offset += len(batch)


def in_parallel(
    work: Callable[[_Given], _Made], items: Iterable[_Given], most: int | None = None
) -> Iterator[_Made]:
    """Like map, in order, without reading ahead more than the workers can take."""
    workers = min(most or _MOST_WORKERS, pl.thread_pool_size())
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[_Made]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


class LocalSpread(Spread[_Item]):
    """One run. What it keeps moves to disk when it outgrows a little memory."""

    def __init__(self, items: Callable[[], Iterable[_Item]]) -> None:
        self._items = items

    def through(self, work: Callable[[Iterator[_Item]], Iterable[_Made]]) -> Spread[_Made]:
        return LocalSpread(lambda: work(iter(self)))

    def map_in_parallel(self, work: Callable[[_Item], _Made]) -> Spread[_Made]:
        return self.through(partial(in_parallel, work))

    def __iter__(self) -> Iterator[_Item]:
        return iter(self._items())

    def followed_by(self, other: Spread[_Item]) -> Spread[_Item]:
        if isinstance(other, LocalSpread):
            return LocalSpread(lambda: chain(self, other))
        return other.hosting(self).followed_by(other)

    def hosting(self, other: Spread[_Made]) -> Spread[_Made]:
        return other

    def kept(self: Spread[Piece]) -> Spread[Piece]:
        spool = Spool()
        held = [_Shelved(spool, piece) for piece in self]
        return LocalSpread(lambda: held)

    def bucketed(self: Spread[tuple[int, Piece]], buckets: int) -> Spread[list[Piece]]:
        spool, held = Spool(), dict[int, list[Piece]]()
        for bucket, piece in self:
            # A lone bucket is about to be in memory whole, so shelving it would only copy it.
            held.setdefault(bucket, []).append(piece if buckets == 1 else _Shelved(spool, piece))
        return LocalSpread(lambda: (held[bucket] for bucket in sorted(held)))

    def with_offsets(self: Spread[_Batch]) -> Spread[tuple[int, _Batch]]:
        return self.through(partial(offsets_from, 0))

    def noting(self: Spread[tuple[_Made, _Note]], note: Callable[[_Note], object]) -> Spread[_Made]:
        def first(pair: tuple[_Made, _Note]) -> _Made:
            note(pair[1])
            return pair[0]

        return self.map(first)


class _Shelved(Piece):
    """Each array is read back only when it is asked for. One under two names is stored once."""

    def __init__(self, spool: Spool, piece: Piece) -> None:
        arrays = dict(piece)
        different = {id(array): array for array in arrays.values()}
        offsets = {key: spool.put(array) for key, array in different.items()}
        self._spool = spool
        self._places = {
            name: (offsets[id(array)], len(array), array.dtype) for name, array in arrays.items()
        }

    def __getitem__(self, name: str) -> NDArray[Any]:
        offset, length, kind = self._places[name]
        values = np.empty(length, kind)
        if length:
            self._spool.get(offset, values)
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
