"""Which files a folder or a pattern stands for, and in what order. Names alone decide it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any

from tabwitness.errors import InputError

# Ten years of hourly files. Every part is opened, so more would take hours.
MAX_FILES = 100_000
STDIN = "-"
WILDCARD = re.compile(r"[*?\[]")
_TABLE = re.compile(
    r"\.(csv|tsv|tab|psv|parquet|parq|pq|xlsx|jsonl|ndjson)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE
)
# These hold notes and settings or another copy as often as rows, so they count only alone.
_PERHAPS = re.compile(
    r"(\.(txt|dat|data|json|gz|bz2|xz|zst|zip|feather|arrow|xls|ods|dta|sav|sas7bdat|xpt)"
    r"|^[^.]*)$",
    re.IGNORECASE,
)
_NEVER = re.compile(
    r"(\.passport\.json|\.replies\.jsonl|\.html?|\.crc|\.md|\$folder\$)$|^~\$"
    r"|^(readme|licen[cs]e|manifest|(md5|sha\d+)sums)(\.txt)?$|^(thumbs\.db|desktop\.ini)$",
    re.IGNORECASE,
)
# Like `map`, for work on files that may be done on other machines.
Each = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Listing:
    """Names are relative to `root`, with forward slashes, in natural order."""

    root: Path
    names: tuple[str, ...]
    passed_over: tuple[str, ...]  # other files, less the hidden ones and our own


def is_pattern(path: Path) -> bool:
    """A real file called `a[1].csv` is that file, even if only its passport is left."""
    if not WILDCARD.search(str(path)) or os.path.lexists(path):
        return False
    return not Path(f"{path}.passport.json").exists() and any(map(WILDCARD.search, divide(path)[1]))


def is_pipe(path: Path) -> bool:
    """Such as `<(...)`. /dev/stdin is one even where the shell has joined it to a file."""
    return str(path) in (STDIN, "/dev/stdin") or path.is_fifo()


def is_many(path: Path) -> bool:
    return path.is_dir() or is_pattern(path)


def divide(path: Path) -> tuple[Path, tuple[str, ...]]:
    """The deepest folder that really exists, and the steps of the pattern below it."""
    root = next((folder for folder in (path, *path.parents) if folder.is_dir()), Path())
    return root, path.parts[len(root.parts) :]


def named(folder: Path) -> Path:
    """The same folder, by a path that does not end in . or .."""
    return folder.resolve() if folder.name in ("", "..") else folder


def name_of(path: Path) -> str:
    """What a table is called in messages."""
    if not is_many(path):
        return path.name
    root, steps = divide(path)
    return "/".join([named(root).name, *steps])


def stem_of(path: Path) -> str:
    """What files about a table are named after: no ending and no wildcard."""
    if is_pipe(path):
        return "stdin"
    if not is_many(path):
        return Path(re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", path.name) or "table").stem
    name = without_ending(name_of(path))
    words = (word.strip("-_.= ") for word in re.split(r"\[.*?\]|[*?/]", name))
    return "-".join(filter(None, words)) or "table"


def without_ending(name: str) -> str:
    return _TABLE.sub("", name)


@lru_cache(maxsize=4096)
def natural(name: str) -> tuple[object, ...]:
    """A sort key that puts part-2 before part-10."""
    steps = [
        [int(run) if at % 2 else run for at, run in enumerate(re.split(r"([0-9]+)", step))]
        for step in re.sub(r"\.[a-z.]*$", "", name.casefold()).split("/")
    ]
    return steps, name


def list_parts(table: Path) -> Listing:
    root, steps = divide(table)
    found = sorted(_walk(root, steps), key=natural)
    names = _tables_among(found, steps)
    taken = set(names)
    return Listing(root, tuple(names), tuple(name for name in found if name not in taken))


def files_of(table: Path) -> list[Path]:
    """A folder's or a pattern's parts, or else the file itself."""
    if not is_many(table):
        return [table]
    found = list_parts(table)
    return [found.root / name for name in found.names]


def would_hold(table: Path, file: Path) -> bool:
    """Whether `file` is one of a folder's or pattern's parts, or would be once it is written."""
    root, steps = divide(table)
    found = list(_walk(root, steps))
    if file.exists():  # a part may be a link to it
        parts = (root / name for name in _tables_among(found, steps))
        if any(part.exists() and part.samefile(file) for part in parts):
            return True
    places = (
        (Path(os.path.normpath(file.absolute())), Path(os.path.normpath(root.absolute()))),
        (file.resolve(), root.resolve()),
    )
    for place, base in places:
        trail = place.relative_to(base).parts if place.is_relative_to(base) else ()
        if trail and not any(map(_is_hidden, trail)) and _is_wanted(trail, steps):
            name = "/".join(trail)
            if name in _tables_among([*found, name], steps):
                return True
    return False


def _tables_among(names: Sequence[str], steps: Sequence[str]) -> list[str]:
    def spelt_out(name: str) -> bool:
        return bool(steps) and steps[-1][-1] != "*" and fnmatchcase(_last(name), steps[-1])

    names = [name for name in names if not _is_hidden(_last(name))]
    sure = [name for name in names if _TABLE.search(name) or spelt_out(name)]
    return sure or [name for name in names if _PERHAPS.search(_last(name))]


def _last(name: str) -> str:
    return name.rpartition("/")[2]


def _is_hidden(name: str) -> bool:
    """As Spark and Arrow have it: _SUCCESS, _metadata, _temporary and dot files."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _is_wanted(trail: Sequence[str], steps: Sequence[str]) -> bool:
    return not _NEVER.search(trail[-1]) and _matches(trail, steps, on_the_way=False)


def _matches(trail: Sequence[str], steps: Sequence[str], *, on_the_way: bool) -> bool:
    """A pattern that names a folder takes all that is in it."""
    if not steps or not trail:
        return not steps or on_the_way
    if steps[0] == "**":
        rests = (trail[at:] for at in range(len(trail) + 1))
        return any(_matches(rest, steps[1:], on_the_way=on_the_way) for rest in rests)
    fits = trail[0] == steps[0] or fnmatchcase(trail[0], steps[0])
    return fits and _matches(trail[1:], steps[1:], on_the_way=on_the_way)


def _walk(root: Path, steps: Sequence[str]) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be opened: {error.strerror}.")

    visited, seen = set(), 0
    for folder, below, files in os.walk(root, onerror=refuse, followlinks=True):
        trail = Path(folder).relative_to(root).parts
        if (real := os.path.realpath(folder)) in visited:  # a link such as "latest", or a loop
            below.clear()
            continue
        visited.add(real)
        below[:] = sorted(
            (
                name
                for name in below
                if not _is_hidden(name) and _matches((*trail, name), steps, on_the_way=True)
            ),
            key=lambda name: (Path(folder, name).is_symlink(), name),
        )
        present = set(files)
        for name in files:
            removed = ".removed." in name and f"{name}.passport.json" in present  # by `clean`
            # _2024.csv is no part either, but someone may have meant it as one.
            hidden = _is_hidden(name) and not (name[0] == "_" and _TABLE.search(name))
            if hidden or removed or not _is_wanted((*trail, name), steps):
                continue
            if (seen := seen + 1) > MAX_FILES:
                raise InputError(
                    f"The folder {root} has more than {MAX_FILES:,} files, which is the limit. "
                    "Select fewer with a pattern, or join them into larger ones."
                )
            yield "/".join((*trail, name))
