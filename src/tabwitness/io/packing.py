"""A file's bytes as a stream, out of gzip, bzip2, xz, Zstandard or a zip archive."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

from tabwitness.errors import InputError
from tabwitness.io.limits import MAX_PACKING_RATIO, UNQUESTIONED_BYTES
from tabwitness.phrasing import counted, listing, quoted, suggestion

# By the names that a Data Package gives them.
PACKINGS = {"gz": "gzip", "bz2": "bzip2", "xz": "xz", "zst": "Zstandard", "zip": "zip"}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_BUFFER_BYTES = 262_144
# What systems and publishers put in an archive beside its tables.
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.[^./]|thumbs\.db$|desktop\.ini$)|/$", re.IGNORECASE)
_DOCUMENT = re.compile(
    r"(^|/)(read_?me|licen[cs]e)(\.\w+)?$|\.(md|pdf|html?|docx?|png|jpe?g|passport\.json)$",
    re.IGNORECASE,
)
_ENCRYPTED = 1  # a bit of a member's flags


@dataclass(frozen=True)
class Content:
    """What a file holds, which is the file itself if it is not packed."""

    path: Path
    packing: str | None = None
    member: str | None = None  # of a zip archive
    most_bytes: int | None = None  # that it may unpack to

    @contextmanager
    def open(self) -> Iterator[tuple[BinaryIO, BinaryIO]]:
        """The content, which can be rewound; and the file, which tells how far reading has got."""
        with self.path.open("rb", buffering=0 if self.packing else -1) as on_disk:
            if self.packing is None:
                yield on_disk, on_disk
                return
            with io.BufferedReader(_Unpacking(self, on_disk), _BUFFER_BYTES) as data:
                yield cast(BinaryIO, data), on_disk

    def require_size(self, unpacked: int) -> None:
        if self.most_bytes is not None and unpacked > self.most_bytes:
            raise InputError(
                f"{self.path.name} unpacks to more than {self.most_bytes:,} bytes, which is the "
                "limit for a file of its size. If it really is a table, unpack it first."
            )


def most_unpacked(path: Path) -> int:
    return max(UNQUESTIONED_BYTES, MAX_PACKING_RATIO * path.stat().st_size)


def zip_content(path: Path, wanted: str | None, most_bytes: int) -> Content:
    """The archive's one table, or the member that is `wanted`."""
    with _naming_damage(path, "zip"), zipfile.ZipFile(path) as archive:
        files = [entry for entry in archive.infolist() if not _CLUTTER.search(entry.filename)]
    names = [entry.filename for entry in files]
    if wanted is None:
        tables = [entry for entry in files if not _DOCUMENT.search(entry.filename)]
    else:
        tables = [entry for entry in files if entry.filename == wanted]
        tables = tables or [entry for entry in files if entry.filename.endswith(f"/{wanted}")]
        if not tables:
            raise InputError(
                f"{path.name} has no file {quoted(wanted)}. {suggestion(wanted, names)}"
            )
    if not tables:
        held = f"only {listing(map(quoted, names))}" if names else "no files"
        raise InputError(f"{path.name} is a zip archive with no table in it: it holds {held}.")
    if len(tables) > 1:
        raise InputError(
            f"{path.name} holds {counted(len(tables), 'file')}: "
            f"{listing((quoted(entry.filename) for entry in tables), 20)}. Pick one with "
            "--member. To read them as one table, unpack them into a folder."
        )
    if tables[0].flag_bits & _ENCRYPTED:
        raise InputError(f"{path.name} is protected by a password. Unpack it first.")
    content = Content(path, "zip", tables[0].filename, most_bytes)
    content.require_size(tables[0].file_size)
    return content


def zip_names(path: Path) -> list[str]:
    with _naming_damage(path, "zip"), zipfile.ZipFile(path) as archive:
        return archive.namelist()


@contextmanager
def _naming_damage(path: Path, packing: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, UnicodeDecodeError):
        what = "zip archive or workbook" if packing == "zip" else f"{PACKINGS[packing]} file"
        raise InputError(
            f"{path.name} is a damaged or incomplete {what}. Copy or download it again."
        ) from None
    except NotImplementedError:
        raise InputError(
            f"{path.name} is compressed by a method that Python cannot read, such as Deflate64. "
            "Unpack it first."
        ) from None


class _Unpacking(io.RawIOBase):
    """Counts the bytes as they come out, since a packed file can lie about their number."""

    def __init__(self, content: Content, on_disk: BinaryIO) -> None:
        self._content, self._on_disk = content, on_disk
        self._opened, self._position = ExitStack(), 0
        self._data: Any = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (offset, whence) != (0, io.SEEK_SET):
            raise io.UnsupportedOperation("packed bytes can only be rewound")
        self._opened.close()
        self._data, self._position = None, 0
        return 0

    def readinto(self, buffer: Any) -> int:
        with _naming_damage(self._content.path, str(self._content.packing)):
            if self._data is None:
                self._data = self._opened.enter_context(self._from_the_start())
            piece = self._data.read(len(buffer))
        buffer[: len(piece)] = piece
        self._position += len(piece)
        self._content.require_size(self._position)
        return len(piece)

    def close(self) -> None:
        self._opened.close()
        super().close()

    def _from_the_start(self) -> Any:
        file = self._on_disk
        file.seek(0)
        match self._content.packing:
            case "gz":
                return gzip.GzipFile(fileobj=file)
            case "bz2":
                return bz2.BZ2File(file)
            case "xz":
                return lzma.LZMAFile(file)
            case "zip":
                archive = self._opened.enter_context(zipfile.ZipFile(file))
                return archive.open(str(self._content.member))
        import pyarrow as pa

        # Arrow closes the file that it is given, so it gets another on the same descriptor.
        return pa.CompressedInputStream(io.FileIO(file.fileno(), closefd=False), "zstd")
