"""A text file, gzipped or not, as blocks of whole lines."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import chardet

from tabwitness.errors import InputError
from tabwitness.table.limits import MAX_LINE_CHARS

# Smaller than the longest line allowed, so a line past the limit always spans blocks.
BLOCK_CHARS = 12_000_000
_HEAD_CHARS = 4_000_000
_EVIDENCE_BYTES = 200_000
# Terminal escapes and mangled punctuation turn up in cells, and would make a file look binary.
_HARMLESS = bytes.maketrans(b"\x07\x19\x1a\x1b", b"    ")
_NON_ASCII = re.compile(rb"[\x80-\xff]")
# Whatever lies between spaces, digits and punctuation. GB18030 has digits inside its characters.
_WORD = re.compile(rb"(?:[\x81-\xfe][0-9][\x81-\xfe][0-9]|[^\t-\r -?])+")


class Block(NamedTuple):
    text: str  # ends with "\n", whatever the file's line ending
    last: bool
    done: float


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    gzipped: bool

    @classmethod
    def open(cls, path: Path, encoding: str | None, gzipped: bool) -> "TextFile":
        return cls(path, encoding or _detect_encoding(path, gzipped), gzipped)

    def head(self) -> str:
        """Whole lines from the start: enough to find the table in."""
        return next(self.blocks(_HEAD_CHARS)).text

    def blocks(self, chars: int | None = None, scale: int = 1) -> Iterator[Block]:
        """The last block is never a short remainder, so it holds the whole of any footer."""
        size, chars = self.path.stat().st_size, chars or scale * BLOCK_CHARS
        with _bytes(self.path, self.gzipped) as (data, on_disk):
            stream = io.TextIOWrapper(data, self.encoding)
            try:
                # Spreadsheets and DOS tools leave a byte-order mark and an end-of-file mark.
                text = self._read(stream, chars).removeprefix("\ufeff")
                while len(following := self._read(stream, chars)) >= chars:
                    yield Block(text, False, on_disk.tell() / size)
                    text = following
                text = (text + following).removesuffix("\x1a")
                yield Block(text if text.endswith("\n") else text + "\n", True, 1.0)
            except UnicodeError:
                raise InputError(
                    f"{self.path.name} is not {self.encoding} throughout. "
                    "Name its encoding with --encoding."
                ) from None

    def _read(self, stream: io.TextIOWrapper, chars: int) -> str:
        text = stream.read(chars)
        room = MAX_LINE_CHARS - (len(text) - text.rfind("\n") - 1)
        rest = stream.readline(room + 1)
        if len(rest.removesuffix("\n")) > room:
            raise InputError(
                f"{self.path.name} has a line of more than {MAX_LINE_CHARS:,} characters, "
                "which is the limit. A table needs one row a line."
            )
        return text + rest


@contextmanager
def _bytes(path: Path, gzipped: bool) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    with path.open("rb") as on_disk:
        try:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=on_disk)) if gzipped else on_disk, on_disk
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(
                f"{path.name} is a damaged or unfinished gzip file. Copy or download it again."
            ) from None


def _detect_encoding(path: Path, gzipped: bool) -> str:
    evidence = _telling_bytes(path, gzipped)
    name = chardet.detect(
        evidence.translate(_HARMLESS),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=not evidence.isascii(),
        compat_names=False,
    )["encoding"]
    if name is None:
        raise InputError(
            f"{path.name} is a binary file, not a table. "
            "Give CSV or other delimited text, Parquet, xlsx or JSON Lines."
        )
    return "utf-8" if name == "ascii" else name


def _telling_bytes(path: Path, gzipped: bool) -> bytes:
    """The words of the first stretch that is not ASCII, which may lie far into the file.

    chardet's models are of prose. Digits, separators and a value that is repeated on every row
    would outvote the few letters that tell one code page from another.
    """
    with _bytes(path, gzipped) as (data, _):
        chunk = head = data.read(_EVIDENCE_BYTES)
        while chunk and b"\n" in chunk and b"\0" not in chunk:
            if not chunk.isascii() and (first := _NON_ASCII.search(chunk)):
                start = chunk.rfind(b"\n", 0, first.start()) + 1
                stretch = chunk[start:] + data.read(start) + data.readline(_EVIDENCE_BYTES)
                return b" ".join(dict.fromkeys(_WORD.findall(stretch))) + b" "
            chunk = data.read(_EVIDENCE_BYTES)
        return head
