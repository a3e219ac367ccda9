"""A text file, packed or not, as blocks of whole lines."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tabwitness.errors import InputError
from tabwitness.io.limits import MAX_LINE_CHARS
from tabwitness.io.packing import Content
from tabwitness.io.source import Guess
from tabwitness.io.text.encoding import find_encoding, undecodable

# Smaller than the longest line allowed, so a line past the limit always spans blocks.
BLOCK_CHARS = 12_000_000
_HEAD_CHARS = 4_000_000


class Block(NamedTuple):
    text: str  # ends with "\n", whatever the file's line ending
    last: bool
    done: float
    raw: str  # the same lines with the file's own endings

    @classmethod
    def of(cls, raw: str, last: bool, done: float) -> "Block":
        text = io.IncrementalNewlineDecoder(None, translate=True).decode(raw, final=True)
        return cls(text, last, done, raw)


@dataclass(frozen=True)
class TextFile:
    content: Content
    encoding: str
    guesses: tuple[Guess, ...] = ()  # about the encoding

    @classmethod
    def open(cls, content: Content, encoding: str | None) -> "TextFile":
        if encoding:
            return cls(content, encoding)
        with content.open() as (data, _):
            return cls(content, *find_encoding(data, content.path.name))

    @property
    def path(self) -> Path:
        return self.content.path

    def head(self) -> str:
        """Whole lines from the start: enough to find the table in."""
        return next(self.blocks(_HEAD_CHARS)).text

    def blocks(self, chars: int | None = None, scale: int = 1) -> Iterator[Block]:
        """The last block is never a short remainder, so it holds the whole of any footer."""
        chars = chars or scale * BLOCK_CHARS
        with self._decoding() as (stream, done):
            # Spreadsheets and DOS tools leave a byte-order mark and an end-of-file mark.
            text = self._read(stream, chars).removeprefix("\ufeff")
            while len(following := self._read(stream, chars)) >= chars:
                yield Block.of(text, False, done())
                text = following
            text = (text + following).removesuffix("\x1a")
            yield Block.of(text if text.endswith(("\n", "\r")) else text + "\n", True, 1.0)

    def pieces(self) -> Iterator[tuple[str, float]]:
        """The text with no regard to lines, and the share that has been read."""
        with self._decoding() as (stream, done):
            text = stream.read(_HEAD_CHARS).removeprefix("\ufeff")
            while text:
                yield text, done()
                text = stream.read(_HEAD_CHARS)

    @contextmanager
    def _decoding(self) -> Iterator[tuple[io.TextIOWrapper, Callable[[], float]]]:
        size = self.path.stat().st_size
        with self.content.open() as (data, on_disk):
            stream = io.TextIOWrapper(data, self.encoding, newline="")
            try:
                yield stream, lambda: on_disk.tell() / size
            except UnicodeError:
                data.seek(0)
                raise undecodable(data, self.path.name, self.encoding) from None

    def _read(self, stream: io.TextIOWrapper, chars: int) -> str:
        text = stream.read(chars)
        room = MAX_LINE_CHARS - (len(text) - 1 - _last_line_end(text))
        rest = stream.readline(room + 2)
        if len(rest.rstrip("\r\n")) > room:
            raise InputError(
                f"{self.path.name} has a line of more than {MAX_LINE_CHARS:,} characters, "
                "which is the limit. A table needs one row per line."
            )
        return text + rest


def _last_line_end(text: str) -> int:
    feed = text.rfind("\n")
    return max(feed, text.rfind("\r", feed + 1))
