"""Replies on disk, one a line, each under a hash of what was asked."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from tabwitness.errors import InputError
from tabwitness.experiments.llm.parsing import Reply
from tabwitness.passports.permissions import restrict

_HEADER = b'{"tabwitness": "replies", "format": 1}\n'


def cache_beside(out: Path) -> Path:
    return out.with_name(f"{out.name}.replies.jsonl")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def load_replies(path: Path) -> dict[str, Reply]:
    """A line that was torn or damaged is passed over, so its prompt is asked again."""
    if not path.exists():
        return {}
    replies = {}
    with path.open("rb") as lines:
        if not _HEADER.startswith(lines.readline(len(_HEADER)).rstrip()):
            raise InputError(
                f"{path} is not a file of replies that this version can read, so it was not "
                "changed. Move it, or pass a different --out."
            )
        for line in lines:
            try:
                entry = json.loads(line)
            except ValueError:
                continue
            match entry:
                case {"key": str(key), "text": str(text), "end": str(end)}:
                    replies[key] = Reply(text, end)
    return replies


@contextmanager
def keeping(path: Path, sources: Iterable[Path]) -> Iterator[Callable[[str, Reply], None]]:
    """A function that any thread may call to add a reply at once.

    A prompt without an answer gets a line too, so that `replay` can leave the same cells empty.
    Replies may repeat cells, so the file is as private as the `sources`.
    """
    lock = Lock()
    try:
        file = path.open("a+b")
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Pass a different --out."
        ) from None
    with file:
        restrict(path, sources)
        if not file.tell():
            file.write(_HEADER)
        else:
            file.seek(-1, 2)
            if file.read(1) != b"\n":  # a torn line must not swallow the next one
                file.write(b"\n")

        def keep(key: str, reply: Reply) -> None:
            with lock:
                file.write(json.dumps({"key": key, **reply._asdict()}).encode() + b"\n")
                file.flush()

        yield keep
