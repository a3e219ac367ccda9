"""A table that is not simply a local file: one in a database, a lake or an object store."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

from tabwitness.io.options import ReadOptions
from tabwitness.io.source import Source
from tabwitness.passports.model import Origin


class Remote(ABC):
    """Every `open` of one instance gives the same rows. No attribute holds a password."""

    name: str  # in messages
    word: str | None = None  # that names it in a command; None if only Python can
    choice: Mapping[str, str] = {}  # the options that go with that word
    passport: Path | None = None  # where its passport lies unless another is named
    file: Path | None = None  # the local file or folder that holds it, which is never written over

    @abstractmethod
    def open(self, options: ReadOptions) -> Source: ...

    @abstractmethod
    def sha256(self) -> str:
        """The same for the same rows, and another if any has changed."""

    @abstractmethod
    def origin(self) -> Origin | None:
        """For the lineage."""
