"""The folder that a split is written to, and what may be in it already."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tabwitness.dataset.saving.destinations import require_destination, require_outside
from tabwitness.dataset.saving.siblings import lineage_of
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.passports.files import sha256_of
from tabwitness.passports.model import Origin
from tabwitness.phrasing import listing

_PART = re.compile(
    r"(train|validation|test|left_out)(_\d+)?\.((csv|tsv)(\.gz)?|parquet|xlsx|jsonl)", re.IGNORECASE
)


def earlier_parts(folder: Path, table_source: TableSource) -> list[Path]:
    """The untouched parts of an earlier split of this table. Any other such name is refused."""
    require_outside(folder / "train.csv", table_source.file)
    if not folder.exists():
        return []
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, and the sets need a folder. Pass another --out.")
    found = sorted(path for path in folder.iterdir() if _PART.fullmatch(path.name))
    remote = table_source.remote
    file, origin = (remote.file, remote.origin()) if remote else (table_source.file, None)
    source = file and file.resolve(), _unversioned(origin)
    for path in found:
        require_destination(path, [table_source], path.is_dir() and table_source.spark is not None)
    for path in found:
        step = next(reversed(lineage_of(path)), None)
        if step is None or step.command != "split":
            why = "was not written by a split"
        elif step.output.hash != f"sha256:{sha256_of(path, table_source.each)}":
            why = "was changed after it was split off"
        elif [source] != [
            (read.path and (folder / read.path).resolve(), _unversioned(read.origin))
            for read in step.inputs
        ]:
            why = "was split from another table"
        else:
            continue
        raise InputError(f"{path} {why}, so it is left alone. Move it, or pass another --out.")
    return found


def refuse_stale(earlier: Collection[Path], new: Collection[Path]) -> None:
    if stale := [path for path in earlier if path not in new]:
        raise InputError(
            f"{stale[0].parent} holds {listing(path.name for path in stale)} from an earlier "
            "split, which this one would not replace, so rows would be in both. Remove that "
            "split, or pass another --out."
        )


def outdated_tables(folder: Path, new: Collection[Path]) -> Iterator[Finding]:
    """Tables in the folder that were made from parts which have now been replaced."""
    hashes = {path.name: lineage_of(path)[-1].output.hash for path in new}
    names = [
        path.name
        for path in sorted(folder.iterdir())
        if any(
            step.command == "split"
            and hashes.get(step.output.path or "", step.output.hash) != step.output.hash
            for step in lineage_of(path)
        )
    ]
    if names:
        text = (
            f"{listing(names)} came from the split that this one replaced, and may share rows with "
            "any new set. Create these tables again."
        )
        yield Finding("stale", Level.WARNING, text)


def _unversioned(origin: Origin | None) -> Origin | None:
    return origin and origin.model_copy(update={"version": None})
