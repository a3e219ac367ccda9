"""Refusals of files that lie together and are not one table."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tabwitness.errors import InputError
from tabwitness.io.lakes.table import local_pin, part_of_lake
from tabwitness.passports.files import beside, load_passport, sha256_of
from tabwitness.passports.model import Resource
from tabwitness.passports.parts import WILDCARD, Listing, divide, without_ending
from tabwitness.phrasing import listing, quoted
from tabwitness.shell import shell_word

PICK = "Pass one file, or a quoted pattern that matches only the parts of one table."
_ROLES = {
    "train": "train", "training": "train", "test": "test", "testing": "test", "holdout": "test",
    "validation": "validation", "valid": "validation", "val": "validation", "dev": "validation",
}  # fmt: skip
# Smaller files may be alike for being empty, or for holding a row or two.
_LEAST_TWIN_BYTES = 4000


def require_one_table(table: Path, found: Listing, passports: dict[str, Resource]) -> None:
    """What can be told from the files' names and passports, before any is opened."""
    is_folder = not divide(table)[1]
    if not found.names:
        others = f" It has only {listing(found.passed_over, 3)}." if found.passed_over else ""
        raise InputError(
            f"The folder {table} holds no CSV, Parquet, xlsx or JSON Lines file.{others} "
            "Check the path."
            if is_folder
            else f"{table} does not exist, and as a pattern it matches no table. Check the path."
        )
    _refuse_lakehouse(table, found)
    _refuse_split(table, found.names, passports)
    _refuse_twins(table, found, passports)
    depths = {name.count("/"): name for name in reversed(found.names)}
    if is_folder and len(depths) > 1:
        top, deep = depths[min(depths)], depths[max(depths)]
        level = shell_word(str(table / ("*/" * min(depths) + "*" + Path(top).suffix)))
        raise InputError(
            f"The folder {table} holds tables at different depths, such as {top} and {deep}. "
            f"Choose one level with a pattern such as {level}, or all with "
            f"{shell_word(str(table / '**'))}."
        )


def own_passports(found: Listing) -> dict[str, Resource]:
    paths = {name: beside(found.root / name) for name in found.names}
    return {name: load_passport(path).table for name, path in paths.items() if path.is_file()}


def _refuse_split(table: Path, names: Sequence[str], passports: dict[str, Resource]) -> None:
    by_name: dict[frozenset[str], str] = {}
    for name in names:
        # A split=train folder becomes a column, so its rows can still be told apart.
        words = re.findall("[a-z]+", re.sub(r"[^/]*=[^/]*/", "", name).lower())
        if roles := frozenset(_ROLES[word] for word in words if word in _ROLES):
            by_name.setdefault(roles, name)
    by_lineage: dict[str | None, str] = {}
    for name, passport in passports.items():
        if splits := [step for step in passport.lineage or [] if step.command == "split"]:
            by_lineage.setdefault(splits[0].part, name)
    for sides in (list(by_name.values()), list(by_lineage.values())):
        if len(sides) > 1:
            raise InputError(
                f"{table} holds {listing(sides, 3)}, which are the sets of a split and are never "
                "combined. Pass one of them, or compare two of them with: tabwitness compare"
            )


def _refuse_twins(table: Path, found: Listing, passports: dict[str, Resource]) -> None:
    stems: dict[str, str] = {}
    for name in found.names:
        if (earlier := stems.setdefault(without_ending(name), name)) != name:
            raise InputError(
                f"{table} holds both {earlier} and {name}, which may contain the same rows. {PICK}"
            )
    by_size: dict[tuple[str, int], list[str]] = {}
    for name in found.names:
        if (size := (found.root / name).stat().st_size) >= _LEAST_TWIN_BYTES:
            by_size.setdefault((Path(name).parent.as_posix(), size), []).append(name)
    for alike in (group for group in by_size.values() if len(group) > 1):
        digests: dict[str, str] = {}
        for name in alike:
            if (earlier := digests.setdefault(sha256_of(found.root / name), name)) != name:
                raise InputError(
                    f"{table} holds {earlier} and {name}, which are identical files. {PICK}"
                )
    names = set(found.names)
    for name, passport in passports.items():
        for step in passport.lineage or []:
            if not step.inputs or not step.inputs[0].path:
                continue
            source = Path(os.path.normpath(Path(name).parent / step.inputs[0].path)).as_posix()
            many = WILDCARD.search(source) and any(fnmatchcase(name, source) for name in names)
            if many or (source in names and source != name):
                raise InputError(
                    f"{table} holds {name} and also {source}, which it was made from, so rows "
                    f"would count twice. {PICK}"
                )


def require_related(
    table: Path, first: tuple[str, Sequence[str]], other: tuple[str, Sequence[str]], shared: int
) -> None:
    """Parts share most of the narrower one's columns, and at least half of the wider one's."""
    narrow, wide = sorted((len(first[1]), len(other[1])))
    if 2 * shared > narrow and 2 * shared >= wide:
        return
    mine, theirs = (listing(map(quoted, columns), 3) for _, columns in (first, other))
    hint = " If the files have no header, add --no-header." if narrow == wide and not shared else ""
    raise InputError(
        f"{table} holds different tables: {first[0]} has the columns {mine}, and {other[0]} has "
        f"{theirs}. {PICK}{hint}"
    )


def _refuse_lakehouse(table: Path, found: Listing) -> None:
    """Delta Lake, Iceberg and Hudi tables, whose files also hold deleted and replaced rows.

    Only such a table's log says which rows are current, and it may lie above the parts.
    Its data files are Parquet, so a CSV export that was saved among them is still read.
    """
    parts = [found.root / name for name in found.names]
    data = [path for path in parts if path.suffix == ".parquet" or path.parent.name == "metadata"]
    homes = {part.parent for part in data} | {
        path.resolve().parent for path in data if path.is_symlink()
    }
    above = {folder for home in map(Path.resolve, homes) for folder in (home, *home.parents)}
    for folder in sorted(above, reverse=True):
        if local_pin(folder):
            raise part_of_lake(table, folder)
        # Unlike Path.is_dir, os.path.isdir takes a folder that we may not enter for none.
        if os.path.isdir(folder / ".hoodie"):  # noqa: PTH112
            raise InputError(
                f"{table} holds files of the Hudi table {folder}. They include deleted and "
                "replaced rows, so they are not read. Get the current snapshot with "
                f"spark.read.format('hudi').load({str(folder)!r}). Pass that frame to tabwitness "
                "in Python, or save it as Parquet in another folder."
            )
