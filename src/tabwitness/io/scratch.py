"""Private copies of what cannot be read in place: a pipe, or a packed file that needs seeking."""

import shutil
import weakref
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import BinaryIO

from tabwitness.errors import InputError

_COPIES: "weakref.WeakSet[Copy]" = weakref.WeakSet()


class Copy:
    """A temporary file that lasts as long as this object does."""

    def __init__(self, data: BinaryIO, name: str) -> None:
        try:
            self.path = Path(mkdtemp(prefix=".tabwitness-")) / name
            weakref.finalize(self, shutil.rmtree, self.path.parent, ignore_errors=True)
            _COPIES.add(self)
            with self.path.open("wb") as file:
                shutil.copyfileobj(data, file)
        except OSError as error:
            raise InputError(
                f"{name} cannot be copied to {gettempdir()}: {error.strerror}. Set TMPDIR to a "
                "folder with room for it."
            ) from None


def remove_copies() -> None:
    """For the end of a command, since a signal ends Python without running its finalizers."""
    for copy in list(_COPIES):
        shutil.rmtree(copy.path.parent, ignore_errors=True)
