"""One version of a Delta Lake or Iceberg table, read through Polars."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.frames import slotted
from tabwitness.io.lakes.secrets import cause_of
from tabwitness.io.limits import require_width
from tabwitness.io.scratch import Scratch
from tabwitness.io.source import Dialect, RawBatch, Source, batch_rows, unique_names

_NO_ANSWER = re.compile("error sending request|NETWORK_CONNECTION", re.IGNORECASE)


@dataclass(frozen=True)
class LakeSnapshot:
    """Later commits do not change what `scan` gives."""

    format: str  # "Delta Lake" or "Iceberg"
    location: str
    table_id: str  # a table that is dropped and made again has another, and counts from 0 again
    version: str
    scan: pl.LazyFrame
    files: int
    scratch: Scratch | None = None  # where `scan` reads a copy, which lasts as long as this

    @property
    def title(self) -> str:
        return title_of(self.format, self.location)

    def open(self) -> Source:
        with reading(self.title):
            labels = self.scan.collect_schema().names()
            rows = self.scan.select(pl.len()).collect().item()
        require_width(len(labels))

        def batches() -> Iterator[RawBatch]:
            offset = 0
            with reading(self.title):
                for frame in self.scan.collect_batches(chunk_size=batch_rows(len(labels))):
                    end = offset + frame.height
                    yield RawBatch(offset, slotted(frame.rechunk()), done=end / max(rows, end, 1))
                    offset = end

        dialect = Dialect("parquet", snapshot=f"{self.format} version {self.version}")
        # The log lists files in no order that anyone chose, and mostly the newest first.
        ordered = self.files <= 1
        return Source(unique_names(labels), dialect, batches, labels=tuple(labels), ordered=ordered)


def title_of(format: str, location: str, version: str | None = None) -> str:
    return f"The {format} table {location}" + (f" at version {version}" if version else "")


@contextmanager
def reading(title: str) -> Iterator[None]:
    """Three libraries read a table, and their errors have no common class."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        if _NO_ANSWER.search(str(error)):
            raise InputError(
                f"{title} cannot be read: the store stopped answering. Check the network."
            ) from None
        if isinstance(error, FileNotFoundError) or "not found" in str(error).lower():
            raise InputError(
                f"{title} lacks a file that its log names ({cause_of(error)}). It may have been "
                "vacuumed, or copied only in part."
            ) from None
        raise InputError(
            f"{title} cannot be read ({cause_of(error)}). If the program that wrote it can read "
            "it, export it from there as Parquet."
        ) from None
