"""A user's table with its passport, and where its rows are to be worked on."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import polars as pl

from tabwitness.dataset.locating import remote_of
from tabwitness.errors import InputError
from tabwitness.io.opening import open_table
from tabwitness.io.options import ReadOptions
from tabwitness.io.remote import Remote
from tabwitness.io.source import RawBatch, Source
from tabwitness.io.types.formats import Known
from tabwitness.options import PathLike
from tabwitness.passports.files import load_passport, passport_of, sha256_of
from tabwitness.passports.model import Passport
from tabwitness.passports.parts import name_of
from tabwitness.passports.stamp import Stamp
from tabwitness.results.changes import Written
from tabwitness.scan.local import LocalScan
from tabwitness.scan.running import Progress, Scan
from tabwitness.scan.spark.session import is_spark_frame, session_of
from tabwitness.scan.spread import LocalSpread, Spread

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_In = TypeVar("_In")
_Out = TypeVar("_Out")
# Looking at this many files costs little beside reading a batch.
_FILES_PER_BATCH = 100


class Opened(NamedTuple):
    source: Source
    batches: Spread[RawBatch]
    scan: Callable[[Sequence[Known], Progress | None], Scan]


class Loaded:
    """What `tabwitness.load` returns, as far as opening a table needs to know."""

    origin: "TableSource"


@dataclass(frozen=True)
class TableSource:
    """A table and its passport, before either is examined."""

    table: Any  # a frame, a Remote, or the Path of a file, a folder or a pattern
    passport_path: Path | None
    stored: Passport | None
    spark: "SparkSession | None" = None
    stamp: Stamp | None = None  # of its files, when the command began
    # What `passport_path` held. `stored` may since have gained more.
    on_disk: Passport | None = None
    identity: str | None = None  # of a table in memory, in place of a hash in lineages
    label: str | None = None  # a name for a table in memory
    made_from: tuple[Path, ...] = ()  # the files behind a table in memory
    # The tables in memory that its foreign keys refer to, by name.
    parents: dict[str, "TableSource"] = field(default_factory=dict, compare=False)
    # A loaded table's scans so far, each with what it depends on. None for any other table.
    scans: list[tuple[object, Any]] | None = field(default=None, compare=False)

    @classmethod
    def of(
        cls, table: Any, passport: PathLike | None, *, must_exist: bool = True, spark: Any = None
    ) -> "TableSource":
        """A passport that was named must exist, unless the command is about to write it.

        `spark` is a session or a master to read a path with. A Spark DataFrame brings its own.
        """
        if isinstance(table, Written):
            table = table.dataset
        if remote := remote_of(table):
            if spark is not None:
                raise InputError(
                    f"{remote.name} is not a path. Read it without --spark, or read it with Spark "
                    "and give tabwitness the DataFrame in Python."
                )
            table = remote
        elif isinstance(table, str | os.PathLike):
            table = Path(table).expanduser()
        path = None if passport is None else Path(passport).expanduser()
        if isinstance(table, Loaded):
            return table.origin.again(path, must_exist, spark)
        if path is not None and must_exist and not path.exists():
            raise InputError(
                f"The passport {path} does not exist. Check the path, or create it with "
                "tabwitness baseline (to gate deliveries) or tabwitness passport."
            )
        if path is None and isinstance(table, Path):
            path = passport_of(table)
        elif path is None and remote:
            path = remote.passport
        stored = load_passport(path) if path and path.exists() else None
        if isinstance(table, pl.LazyFrame):  # once, so that every pass sees the same rows
            table = table.collect()
        source = cls(table, path, stored, on_disk=stored)
        if is_spark_frame(table):
            from tabwitness.scan.spark.frames import hold_frame

            return replace(source, spark=session_of(table.sparkSession), table=hold_frame(table))
        if not isinstance(table, Path):
            return source
        if spark is None:
            return replace(source, stamp=Stamp.of(table))
        return replace(source, spark=session_of(spark), stamp=Stamp.of(table))

    def again(
        self, path: Path | None = None, reads_passport: bool = True, spark: Any = None
    ) -> "TableSource":
        """A loaded table, for one more job."""
        if (spark is not None and not self.spark) or (path and reads_passport):
            raise InputError(
                "A Dataset brings its own passport, and is read where it was loaded. Give "
                "passport= and spark= to tabwitness.load instead."
            )
        if self.stamp and self.stamp != Stamp.of(self.stamp.table):
            raise InputError(f"{self.file} has changed since it was loaded. Load it again.")
        if reads_passport or (path := path or self.passport_path) is None:
            return self
        on_disk = load_passport(path) if path.exists() else None
        loaded = self.on_disk or self.passport
        if on_disk and on_disk.model_dump_json() != loaded.model_dump_json():
            raise InputError(
                f"{path} has declarations that this Dataset was not loaded with, so it was not "
                "overwritten. Load the table again with that passport, or choose another path."
            )
        return replace(self, passport_path=path, on_disk=on_disk)

    def absolute(self) -> "TableSource":
        """For one that is kept, since the working folder may change."""
        source = replace(self, passport_path=self.passport_path and self.passport_path.absolute())
        if self.file is None or self.file.is_absolute():
            return source
        return replace(source, table=self.file.absolute(), stamp=Stamp.of(self.file.absolute()))

    @property
    def is_frame(self) -> bool:
        """Whether its rows are in this process's memory."""
        return not (self.file or self.spark or self.remote)

    @property
    def remote(self) -> Remote | None:
        return self.table if isinstance(self.table, Remote) else None

    @property
    def file(self) -> Path | None:
        return self.table if isinstance(self.table, Path) else None

    @property
    def files(self) -> tuple[Path, ...]:
        """All that it is read from, which must never be written over."""
        file = self.remote.file if self.remote else self.file
        keys = self.passport.table.foreign_keys
        parents = (key.reference.file_from(self.passport_folder) for key in keys)
        return tuple(path for path in (file, self.passport_path, *self.made_from, *parents) if path)

    @property
    def name(self) -> str:
        if self.remote:
            return self.remote.name
        return name_of(self.file) if self.file else self.label or "table"

    @property
    def passport(self) -> Passport:
        return self.stored or Passport.blank()

    @property
    def passport_folder(self) -> Path:
        """What the paths in its passport are relative to."""
        return self.passport_path.parent if self.passport_path else Path()

    def watching(self) -> AbstractContextManager[None]:
        """Raises InputError after the block if the table has changed since the command began."""
        return self.stamp.watching() if self.stamp else nullcontext()

    def open(self, options: ReadOptions) -> Opened:
        if self.spark is None:
            with self.watching():
                remote = self.remote
                source = remote.open(options) if remote else open_table(self.table, options)
            if self.stamp:
                source = replace(source, batches=partial(_unchanged, source.batches, self.stamp))
            return Opened(source, LocalSpread(source.batches), partial(LocalScan, source))
        from tabwitness.scan.spark.files import open_files
        from tabwitness.scan.spark.scanning import SparkScan

        if self.file:
            source, batches = open_files(self.spark, self.file.absolute(), options)
        else:
            source, batches = self.table.source, self.table.batches
        return Opened(source, batches, partial(SparkScan, source, batches))

    def each(self, work: Callable[[_In], _Out], items: Iterable[_In]) -> Iterable[_Out]:
        """Like `map`, for work on whole files, which is done where the rows are."""
        if self.spark is None:
            return map(work, items)
        from tabwitness.scan.spark.files import on_executors

        return on_executors(self.spark, work, items)

    def sha256(self) -> str | None:
        """None for a frame."""
        if self.remote:
            return self.remote.sha256()
        return sha256_of(self.file, self.each) if self.file else None


def _unchanged(batches: Callable[[], Iterator[RawBatch]], stamp: Stamp) -> Iterator[RawBatch]:
    """One pass, which stops if the files change, so that no two passes see different rows."""
    every = 1 + len(stamp.files) // _FILES_PER_BATCH
    with stamp.watching():
        for at, batch in enumerate(batches()):
            if at % every == 0:
                stamp.require_unchanged()
            yield batch
