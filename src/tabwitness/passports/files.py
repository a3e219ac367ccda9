"""The passport's file, and the hash of the table beside it."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from pydantic import ValidationError

from tabwitness.errors import InputError
from tabwitness.passports.model import FORMAT, Passport
from tabwitness.passports.parts import Each, divide, is_many, list_parts, named
from tabwitness.passports.permissions import restrict
from tabwitness.phrasing import printable, shortened
from tabwitness.signals import unwinding_on_signals

_TYPE_NAME = re.compile(r"str|int|bool|float|LabelledValue|.*\[.*\]")


def beside(table: Path) -> Path:
    return table.with_name(table.name + ".passport.json")


def passport_of(table: Path) -> Path:
    """Where a table's passport lies unless another is named.

    A folder's lies outside it, where Spark neither reads it as a part nor deletes it on a re-run.
    """
    if not is_many(table):
        return beside(table)
    root, steps = divide(table)
    if steps:  # Windows allows no wildcard in a name
        return beside(root / quote("/".join(steps), safe="= ", errors="surrogateescape"))
    return named(root).parent / f"{named(root).name}.passport.json"


def sha256_of(table: Path, each: Each = map) -> str:
    """Of a file's bytes. For many files, of the list that `sha256sum` would print for them."""
    if not is_many(table):
        return digests_of([table], each)[0]
    found = list_parts(table)
    digests = digests_of([found.root / name for name in found.names], each)
    return sha256_of_parts(dict(zip(found.names, digests, strict=True)))


def sha256_of_parts(digests: Mapping[str, str]) -> str:
    """From each part's digest, by its name and in order."""
    lines = (f"{digest}  {name}\n" for name, digest in digests.items())
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def digests_of(files: list[Path], each: Each) -> list[str]:
    return list(each(_digest, [file.absolute() for file in files]))


def is_at_hand(table: Path) -> bool:
    return bool(list_parts(table).names) if is_many(table) else table.is_file()


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from None


def load_passport(path: Path) -> Passport:
    remedy = "Fix it, or move it away and start again."
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"The passport {path} cannot be opened: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The passport {path} is not valid JSON ({error}). {remedy}") from None
    version = document.get("tabwitness:format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"The passport {path} has format {version} and this version reads up to {FORMAT}. "
            "Upgrade tabwitness."
        )
    try:
        return Passport.model_validate(document)
    except ValidationError as error:
        place, fault = first_fault(error)
        if "deliveries" in place and "categories" in place:  # a label is a cell's value
            place = place[: place.index("categories") + 2]
        where = "/".join(map(str, place)) or "the top"
        raise InputError(
            f"The passport {path} is invalid at {printable(shortened(where, 200))}: {fault}. "
            f"{remedy}"
        ) from None


def first_fault(error: ValidationError) -> tuple[tuple[int | str, ...], str]:
    """Its place and its cause, without the names of our classes and types."""
    faults = error.errors()
    # A value that may have several types fails once for each, and our own reason says the most.
    first = next((fault for fault in faults if fault["type"] == "value_error"), faults[0])
    place = takewhile(lambda key: not _TYPE_NAME.fullmatch(str(key)), first["loc"])
    return tuple(place), re.sub(r"^Value error, | or instance of \w+$", "", first["msg"])


def save_passport(passport: Passport, path: Path, sources: Iterable[Path] = ()) -> None:
    write_text(path, as_text(passport), sources)


def as_text(passport: Passport) -> str:
    return json.dumps(passport.to_dict(), indent=2, ensure_ascii=False) + "\n"


def require_folder_of(path: Path) -> None:
    if not path.resolve().parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or choose another.")


def require_file(path: Path) -> None:
    """A folder, a device or a pipe is never written over."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file. Pass the name of a file to write.")


def write_text(path: Path, text: str, sources: Iterable[Path] = ()) -> None:
    write_bytes(path, text.replace("\n", os.linesep).encode(errors="backslashreplace"), sources)


def write_bytes(path: Path, content: bytes, sources: Iterable[Path] = ()) -> None:
    """Write whole or not at all, so that a failure leaves the old file as it was.

    The file is open to no more people than the tables that it tells of, its `sources`.
    """
    target = path.resolve()
    try:
        with scratch_folder(target.parent) as folder:
            draft = folder / "draft"
            draft.write_bytes(content)
            require_file(path)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            restrict(draft, sources)
            draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose another path."
        ) from None


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A hidden, private folder that goes with the block, even on SIGTERM or SIGHUP."""
    with unwinding_on_signals(), TemporaryDirectory(prefix=".tabwitness-", dir=parent) as folder:
        yield Path(folder)


def path_from(folder: Path, path: Path) -> str:
    """How a file in `folder` refers to `path`, with forward slashes."""
    try:
        return Path(os.path.relpath(path.absolute(), folder.absolute())).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return path.absolute().as_posix()
