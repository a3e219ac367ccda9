"""Private copies of what cannot be read in place: a pipe, or a packed file that needs seeking."""

import shutil
import weakref
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import BinaryIO

from tabwitness.errors import InputError

_FOLDERS: "weakref.WeakSet[Scratch]" = weakref.WeakSet()


class Scratch:
    """A private temporary folder that lasts as long as this object does."""

    def __init__(self) -> None:
        self.folder = Path(mkdtemp(prefix=".tabwitness-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        _FOLDERS.add(self)


class Copy(Scratch):
    """A temporary file that lasts as long as this object does."""

    def __init__(self, data: BinaryIO, name: str) -> None:
        try:
            super().__init__()
            self.path = self.folder / name
            with self.path.open("wb") as file:
                shutil.copyfileobj(data, file)
        except OSError as error:
            raise InputError(
                f"{name} cannot be copied to {gettempdir()}: {error.strerror}. Set TMPDIR to a "
                "folder with room for it."
            ) from None


def remove_copies() -> None:
    """For the end of a command, since a signal ends Python without running its finalizers."""
    for scratch in list(_FOLDERS):
        shutil.rmtree(scratch.folder, ignore_errors=True)
