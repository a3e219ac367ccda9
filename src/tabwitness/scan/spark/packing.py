"""Python objects as the rows of a DataFrame: a `run`, a `step` within it, and pickled bytes."""

import pickle
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import cloudpickle

COLUMNS = "run long, source long, step long, bytes binary, last boolean"
ORDER = ("run", "source", "step")
# Spark Connect refuses a message of 128 MB, so a large item takes several rows.
_CHUNK_BYTES = 16_000_000


class Chunk(NamedTuple):
    run: int
    source: int  # the run that sent it
    step: int
    bytes: bytes
    last: bool  # of its item


def chunks_of(source: int, sent: Iterable[tuple[int, Any]]) -> Iterator[Chunk]:
    """Each item comes with the run that it is for."""
    steps = count()
    for run, item in sent:
        whole = cloudpickle.dumps(item)
        for start in range(0, len(whole), _CHUNK_BYTES):
            stop = start + _CHUNK_BYTES
            yield Chunk(run, source, next(steps), whole[start:stop], stop >= len(whole))


def items_of(chunks: Iterable[Chunk]) -> Iterator[Any]:
    waiting = []
    for chunk in chunks:
        waiting.append(chunk.bytes)
        if chunk.last:
            item, waiting = pickle.loads(b"".join(waiting)), []
            yield item


def to_arrow(chunks: Iterable[Chunk]) -> Iterator[pa.RecordBatch]:
    return (pa.RecordBatch.from_pylist([chunk._asdict()]) for chunk in chunks)


def from_arrow(batches: Iterable[pa.RecordBatch]) -> Iterator[Chunk]:
    for batch in batches:
        for at in range(batch.num_rows):
            yield Chunk(*(column[at].as_py() for column in batch.columns))
