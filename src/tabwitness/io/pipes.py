"""Standard input and other pipes. They can be read only once, so their bytes are kept in a copy."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from tabwitness.errors import InputError
from tabwitness.io.opening import holding, open_table
from tabwitness.io.options import ReadOptions
from tabwitness.io.remote import Remote
from tabwitness.io.scratch import Copy
from tabwitness.io.source import Source
from tabwitness.passports.addresses import is_address
from tabwitness.passports.files import sha256_of
from tabwitness.passports.parts import STDIN, is_pipe


def pipe_of(table: Any) -> "Pipe | None":
    if not isinstance(table, str | os.PathLike) or is_address(table):
        return None
    path = Path(table).expanduser()
    return Pipe(path) if is_pipe(path) else None


class Pipe(Remote):
    """It has no passport of its own, since the next table through it may be any other."""

    word = STDIN

    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = "standard input" if str(path) == STDIN else f"pipe {path.name}"

    @cached_property
    def _copy(self) -> Copy:
        if str(self._path) != STDIN:
            with self._path.open("rb") as data:
                copy = Copy(data, self.name)
        elif sys.stdin is None or sys.stdin.isatty():
            raise InputError(
                "- stands for standard input, and nothing is piped into it. Pass a file, or pipe "
                "the table in, as in: cat table.csv | tabwitness audit -"
            )
        else:
            copy = Copy(sys.stdin.buffer, self.name)
        if not copy.path.stat().st_size:
            raise InputError(
                f"Nothing came through {self.name}. Check the command that feeds it. A pipe can "
                "stand for only one table."
            )
        return copy

    def open(self, options: ReadOptions) -> Source:
        return holding(self._copy, open_table(self._copy.path, options))

    def sha256(self) -> str:
        return sha256_of(self._copy.path)

    def origin(self) -> None:
        """The lineage has its hash alone, which a saved copy of the same bytes matches."""
