"""Tables and their passports move into place together, or not at all."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tabwitness.errors import InputError
from tabwitness.provenance.files import beside


@contextmanager
def staging(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Hidden drafts beside `paths`. They and their passports move into place if all goes well."""
    try:
        with ExitStack() as stack:
            folders = (
                TemporaryDirectory(prefix=".tabwitness-", dir=path.resolve().parent)
                for path in paths
            )
            drafts = [
                Path(stack.enter_context(one)) / path.name
                for one, path in zip(folders, paths, strict=True)
            ]
            yield drafts
            with _uninterrupted():
                for draft, path in zip(drafts, paths, strict=True):
                    # The passport goes first, so that no table is ever without one.
                    _put(beside(draft), beside(path))
                    _put(draft, path)
    except OSError as error:
        raise InputError(
            f"{paths[0]} cannot be written: {error.strerror}. Name another place."
        ) from None


def _put(draft: Path, path: Path) -> None:
    target = path.resolve()
    if target.exists() and draft.is_dir():
        target.replace(draft.with_name("replaced"))  # it goes with the hidden folder
    elif target.exists():
        draft.chmod(target.stat().st_mode)
    draft.replace(target)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C back until the last file is in place."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed:
        raise KeyboardInterrupt
