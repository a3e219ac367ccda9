"""Arrays with an entry for every row, which move to disk when they outgrow a little memory."""

import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from io import BufferedRandom
from tempfile import TemporaryFile, gettempdir
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tabwitness.errors import InputError
from tabwitness.stats.arrays import Ints

# Work on a piece takes about 150 bytes a row.
PIECE_ROWS = 1_000_000
MEMORY_BYTES = 64_000_000
_Kind = TypeVar("_Kind", bound=np.generic)
Arrays = tuple[NDArray[Any], ...]


class Spool:
    """Room for many arrays. Its file has no name, so it goes even if the process is killed."""

    def __init__(self) -> None:
        self._memory = np.empty(MEMORY_BYTES, np.uint8)  # takes no room until it is written to
        self._file: BufferedRandom | None = None  # for the bytes that follow those
        self._size, self._lock = 0, threading.Lock()

    def put(self, values: NDArray[Any]) -> int:
        octets = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        with self._lock:
            offset, self._size = self._size, self._size + len(octets)
            room = self._memory[offset : self._size]
            room[:] = octets[: len(room)]
            if len(room) < len(octets):
                self._spill(octets[len(room) :])
        return offset

    def get(self, offset: int, into: NDArray[Any]) -> None:
        octets = into.view(np.uint8)
        held = self._memory[offset : offset + len(octets)]
        octets[: len(held)] = held
        if self._file and len(held) < len(octets):
            with self._lock:
                self._file.seek(offset + len(held) - len(self._memory))
                self._file.readinto(octets[len(held) :].data)

    def _spill(self, octets: NDArray[np.uint8]) -> None:
        try:
            if self._file is None:
                self._file = TemporaryFile()  # noqa: SIM115 - it lives as long as self
                weakref.finalize(self, self._file.close)
            self._file.seek(0, 2)
            self._file.write(octets.data)
        except OSError as error:
            raise InputError(
                f"A table this long needs space in {gettempdir()}, which cannot be written: "
                f"{error.strerror}. Free some space, or set TMPDIR to another folder."
            ) from None


class _Chunk(NamedTuple):
    start: int
    rows: int
    offset: int


class Spilled(Generic[_Kind]):
    """It can be read by a slice, a piece at a time, or whole."""

    def __init__(self, spool: Spool, kind: type[_Kind]) -> None:
        self._spool, self._kind = spool, kind
        self._chunks: list[_Chunk] = []

    @classmethod
    def of(cls, pieces: Iterable[NDArray[_Kind]], kind: type[_Kind]) -> "Spilled[_Kind]":
        spilled = cls(Spool(), kind)
        for values in pieces:
            spilled.append(values)
        return spilled

    def __len__(self) -> int:
        return self._chunks[-1].start + self._chunks[-1].rows if self._chunks else 0

    def append(self, values: NDArray[_Kind]) -> None:
        if len(values):
            self._chunks.append(_Chunk(len(self), len(values), self._spool.put(values)))

    def __getitem__(self, rows: slice) -> NDArray[_Kind]:
        start, stop, _ = rows.indices(len(self))
        found = np.zeros(max(stop - start, 0), self._kind)
        at = bisect_right(self._chunks, start, key=lambda chunk: chunk.start) - 1
        while start < stop and at < len(self._chunks) and self._chunks[at].start < stop:
            chunk, at = self._chunks[at], at + 1
            first, last = max(start - chunk.start, 0), min(stop - chunk.start, chunk.rows)
            into = found[chunk.start + first - start : chunk.start + last - start]
            self._spool.get(chunk.offset + first * found.itemsize, into)
        return found

    def whole(self) -> NDArray[_Kind]:
        return self[:]

    def pieces(self) -> Iterator[tuple[int, NDArray[_Kind]]]:
        """Each with its first row. They do not depend on how the array was appended."""
        return ((span.start, self[span]) for span in spans(len(self)))


def spans(rows: int) -> Iterator[slice]:
    return (slice(at, min(at + PIECE_ROWS, rows)) for at in range(0, rows, PIECE_ROWS))


def piece_count(rows: int) -> int:
    return max(1, -(-rows // PIECE_ROWS))


def places_by(labels: Ints) -> list[Ints]:
    """For each label that occurs, in order, the places that have it."""
    order = np.argsort(
        labels.astype(np.uint16) if labels.max(initial=0) < 2**16 else labels, kind="stable"
    )
    return [
        group for group in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(group)
    ]


def regroup(
    pieces: Iterable[Arrays], bucket_of: Callable[[Arrays], Ints], buckets: int
) -> Iterator[Arrays]:
    """The same rows, a bucket at a time in the buckets' order. Within one they keep theirs."""
    if buckets == 1:
        if parts := list(pieces):
            yield tuple(map(np.concatenate, zip(*parts, strict=True)))
        return
    spool, held = Spool(), dict[int, list[Spilled[Any]]]()
    for piece in pieces:
        labels = bucket_of(piece)
        for places in places_by(labels):
            empty = [Spilled(spool, array.dtype.type) for array in piece]
            bucket = held.setdefault(int(labels[places[0]]), empty)
            for spilled, array in zip(bucket, piece, strict=True):
                spilled.append(array[places])
    for label in sorted(held):
        yield tuple(spilled.whole() for spilled in held[label])
