"""A split as the input of `impute`: its parts, and the folder that they are written to."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tabwitness.dataset.saving.siblings import lineage_of
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.writing import EXTENSIONS
from tabwitness.options import PathLike
from tabwitness.passports.model import Step
from tabwitness.phrasing import listing
from tabwitness.results.changes import Written

_ROLES = ("train", "validation", "test")
_PART = re.compile(rf"({'|'.join(_ROLES)})(?:_(\d+))?")


def parts_of_split(table: Any) -> dict[str, TableSource]:
    """By name, with each training part before those it serves. Empty if `table` is no split."""
    found: Mapping[str, Any] = {}
    if isinstance(table, Written):
        found = {name: table.datasets[name] for name in table.datasets if _PART.fullmatch(name)}
    elif isinstance(table, str | Path) and Path(table).expanduser().is_dir():
        found = _saved_parts(Path(table).expanduser())
    for name in found:
        if training_part(name) not in found:
            raise InputError(
                f"The split has {name} but no {training_part(name)} to fit on. Restore that file, "
                "or split again."
            )
    return {name: TableSource.of(found[name], None) for name in sorted(found, key=_place)}


def training_part(name: str) -> str:
    _, underscore, fold = name.partition("_")
    return f"train{underscore}{fold}"


def _place(name: str) -> tuple[int, int]:
    role, _, fold = name.partition("_")
    return int(fold or 0), _ROLES.index(role)


def _namesakes(folder: Path) -> dict[Path, str]:
    """The tables that are named as parts are."""
    names = {path: path.name.partition(".") for path in sorted(folder.iterdir())}
    return {
        path: name
        for path, (name, _, ending) in names.items()
        if _PART.fullmatch(name) and f".{ending.lower()}" in EXTENSIONS
    }


def _saved_parts(folder: Path) -> dict[str, Path]:
    """Only a lineage makes a file a part, so any other folder stays one table."""
    names = _namesakes(folder)
    splits = {path: _split_behind(path, name) for path, name in names.items()}
    first = next((path for path, step in splits.items() if step), None)
    if first is None:
        return {}
    parts: dict[str, Path] = {}
    for path, name in names.items():
        if _recipe(splits[path]) != _recipe(splits[first]):
            raise InputError(
                f"{path} has no passport from the split that wrote {first.name}, so the two may "
                "share rows. Move it, or split again."
            )
        if parts.setdefault(name, path) != path:
            raise InputError(
                f"{parts[name]} and {path.name} are the same set of the split. Move one of them."
            )
    return parts


def _split_behind(path: Path, name: str) -> Step | None:
    steps = reversed(lineage_of(path))
    return next((step for step in steps if (step.command, step.part) == ("split", name)), None)


def _recipe(step: Step | None) -> object:
    return step and (step.options, [table.hash for table in step.inputs])


@contextmanager
def output_folder(out: PathLike, parts: Collection[str]) -> Iterator[Path]:
    """The folder for the files named `parts`. If it was made for work that fails, it goes again."""
    folder = Path(out).expanduser()
    if folder.is_file() or (
        folder.name.lower().endswith(tuple(EXTENSIONS)) and not folder.is_dir()
    ):
        raise InputError(
            "The input is a split, whose sets are written to separate files, so --out must be a "
            f"folder and not {folder.name}. To impute one set, pass its file and --fit-on."
        )
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be created: {error.strerror}. Choose another --out."
        ) from None
    if foreign := [
        path.name
        for path in _namesakes(folder)
        if path.name not in parts or [step.command for step in lineage_of(path)[-1:]] != ["impute"]
    ]:
        raise InputError(
            f"{folder} holds {listing(foreign)}, and only an earlier imputation of the same split "
            "is replaced. Choose another --out."
        )
    try:
        yield folder
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise
