"""A table in an object store. Its files are copied once, so that every pass sees the same bytes."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from hashlib import sha256
from itertools import takewhile
from pathlib import Path, PurePosixPath
from shutil import copyfileobj, disk_usage
from urllib.parse import quote

from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType

from tabwitness.errors import InputError
from tabwitness.io.lakes.table import LakeTable, Pin, part_of_lake, pin_of
from tabwitness.io.opening import open_table
from tabwitness.io.options import ReadOptions
from tabwitness.io.remote import Remote
from tabwitness.io.scratch import Scratch
from tabwitness.io.source import RawBatch, Source
from tabwitness.io.stores.buckets import Bucket, DeniedError, is_in_store, missing
from tabwitness.passports.addresses import is_address
from tabwitness.passports.files import beside, sha256_of
from tabwitness.passports.model import Origin
from tabwitness.passports.parts import MAX_FILES, WILDCARD, files_of

# Each piece is a request, so it is large; and several at once hide the wait for each.
_PIECE_BYTES = 16_000_000
_DOWNLOADS = 8
# File systems allow 255 bytes, and the passport and its lock add their endings.
_LONGEST_NAME = 200


def passport_at(address: str) -> Path:
    """In the working folder, and the same for each spelling of a store's address."""
    if is_address(address) and is_in_store(address):
        bucket, key = Bucket.of(address)
        address = f"{bucket.address}/{key}".rstrip("/")
    place = quote(re.sub("://?", "-", address, count=1), safe="= ", errors="surrogateescape")
    return beside(
        Path(place if len(place) <= _LONGEST_NAME else sha256(place.encode()).hexdigest())
    )


class StoredTable(Remote):
    """One object, a prefix, a pattern or a lake table. Nothing is asked until it is needed."""

    def __init__(self, address: str, version: str | None = None) -> None:
        self._bucket, self._key = Bucket.of(address)
        self._version = version
        self.name = self.word = self._address(self._key)
        self.passport = passport_at(address)

    def open(self, options: ReadOptions) -> Source:
        if self._lake:
            return self._lake.open(options)
        with self._by_address():
            source = open_table(self._copy, options)

        def batches() -> Iterator[RawBatch]:  # through `self`, it keeps the copy from being removed
            with self._by_address():
                yield from source.batches()

        return replace(source, batches=batches)

    def sha256(self) -> str:
        return self._lake.sha256() if self._lake else sha256_of(self._copy)

    def origin(self) -> Origin:
        return self._lake.origin() if self._lake else Origin(address=self.word)

    @cached_property
    def _store(self) -> FileSystem:
        with self._bucket.asking(self.name):
            return self._bucket.connect()

    @cached_property
    def _scratch(self) -> Scratch:
        with self._writing():
            return Scratch()

    @cached_property
    def _lake(self) -> LakeTable | None:
        if not (pin := self._pin_at(self._key)):
            return None
        with self._bucket.asking(self.name):
            return LakeTable(partial(pin, self._bucket.settings(), self._version), self.name, None)

    @cached_property
    def _copy(self) -> Path:
        """The store's folders are mirrored as empty files, of which the parts are then filled."""
        table, objects = self._local(self._path(self._key)), self._objects()
        with self._writing():
            for file in objects:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
        parts = [file for file in files_of(table) if file in objects]
        self._refuse_lakes(parts if table not in objects else [])
        wanted = {file: objects[file] for file in (*parts, *map(beside, parts)) if file in objects}
        size = sum(info.size for info in wanted.values())
        if size > disk_usage(self._scratch.folder).free:
            raise InputError(
                f"{self.name} has {size / 1e6:,.0f} MB, and is read from a copy for which the "
                "temporary folder has no room. Set TMPDIR to a larger disk."
            )
        pool = ThreadPoolExecutor(_DOWNLOADS)
        try:
            list(pool.map(self._download, wanted, wanted.values()))
        finally:
            pool.shutdown(cancel_futures=True)
        return table

    def _objects(self) -> dict[Path, FileInfo]:
        """The object, or all below the prefix, by where their copies go."""
        with self._bucket.asking(self.name):
            found = [self._store.get_file_info(self._path(self._key))]
        if not found[0].is_file:
            steps = self._key.split("/")
            if found[0].type == FileType.NotFound:
                steps = list(takewhile(lambda step: not WILDCARD.search(step), steps))
            found = self._list("/".join(steps), recursive=True)
        files = [info for info in found if info.is_file and ".." not in info.path.split("/")]
        if not files:
            raise missing(self.name)
        if len(files) > MAX_FILES:
            raise InputError(
                f"{self.name} is among more than {MAX_FILES:,} objects, which is the limit. "
                "Pass a narrower prefix."
            )
        # Hadoop marks a folder with an empty object of the same name.
        folders = {os.fspath(up) for info in files for up in PurePosixPath(info.path).parents}
        return {self._local(i.path): i for i in files if i.size or i.path not in folders}

    def _download(self, file: Path, listed: FileInfo) -> None:
        with self._bucket.asking(self.name):
            stream = self._store.open_input_stream(listed.path, compression=None)
            with stream, file.open("wb") as copy:
                copyfileobj(stream, copy, _PIECE_BYTES)
            now = self._store.get_file_info(listed.path)
        # A listing has fractions of a second, which one object's header lacks.
        if now.size != listed.size or abs(now.mtime_ns - listed.mtime_ns) >= 1e9:
            raise InputError(
                f"{self.name} changed while it was being read, so nothing was written. Run this "
                "again when nothing is writing to it."
            )

    def _refuse_lakes(self, parts: list[Path]) -> None:
        """A log above the prefix is not in the mirror, where the reader of parts would find it."""
        if not any(part.suffix == ".parquet" for part in parts):
            return
        steps = list(takewhile(lambda step: not WILDCARD.search(step), self._key.split("/")))
        for above in ("/".join(steps[:depth]) for depth in range(len(steps) + 1)):
            if self._pin_at(above, may_be_denied=True):
                raise part_of_lake(self.name, self._address(above))

    def _pin_at(self, key: str, may_be_denied: bool = False) -> Pin | None:
        """A user may be allowed one prefix or object, and nothing around it."""
        if not may_be_denied:
            with self._bucket.asking(self.name):
                if self._store.get_file_info(self._path(key)).type != FileType.Directory:
                    return pin_of(self._address(key), lambda folder: [])

        def names_in(folder: str) -> list[str]:
            try:
                return [info.base_name for info in self._list(f"{key}/{folder}".lstrip("/"))]
            except DeniedError:
                if may_be_denied:
                    return []
                raise

        return pin_of(self._address(key), names_in)

    def _list(self, key: str, recursive: bool = False) -> list[FileInfo]:
        selector = FileSelector(self._path(key), allow_not_found=True, recursive=recursive)
        with self._bucket.asking(self.name):
            return list(self._store.get_file_info(selector))

    def _address(self, key: str) -> str:
        return f"{self._bucket.address}/{key}".rstrip("/")

    def _path(self, key: str) -> str:
        return f"{self._bucket.name}/{key}".rstrip("/")

    def _local(self, path: str) -> Path:
        return self._scratch.folder / path

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self.name} cannot be copied to the temporary folder: {error.strerror}. Name a "
                "narrower prefix, or set TMPDIR to another disk."
            ) from None

    @contextmanager
    def _by_address(self) -> Iterator[None]:
        """Errors name the table as the user did, and not its copy."""
        try:
            yield
        except InputError as error:
            copy = str(self._local(self._bucket.name))
            raise InputError(str(error).replace(copy, self._bucket.address)) from None
