"""One version of a Delta Lake or Iceberg table, read through Polars."""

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


@dataclass(frozen=True)
class LakeSnapshot:
    """Later commits do not change what `scan` gives."""

    title: str  # such as "The Delta Lake table sales"
    table_id: str  # a table that is dropped and made again has another, and counts from 0 again
    version: str
    scan: pl.LazyFrame
    files: int
    scratch: Scratch | None = None  # where `scan` reads a copy, which lasts as long as this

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

        # The log lists files in no order that anyone chose, and mostly the newest first.
        return Source(
            unique_names(labels), Dialect("parquet"), batches, labels=tuple(labels),
            ordered=self.files <= 1,
        )  # fmt: skip


@contextmanager
def reading(title: str) -> Iterator[None]:
    """Three libraries read a table, and their errors have no common class."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except FileNotFoundError as error:
        raise InputError(
            f"{title} lacks a file that its log names ({cause_of(error)}). Copy the whole table "
            "again, or run this again if it was being vacuumed."
        ) from None
    except BaseException as error:  # a panic in Rust is no Exception
        raise InputError(
            f"{title} cannot be read ({cause_of(error)}). If the program that wrote it can read "
            "it, export it from there as Parquet."
        ) from None
