"""`passport`: record what the bytes show, and keep what people declared."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_camel

from tabwitness.checks.loading import load_dataset
from tabwitness.checks.reading_findings import source_notices
from tabwitness.contracts.croissant import to_croissant
from tabwitness.contracts.croissant_check import require_plain
from tabwitness.contracts.options import PassportOptions
from tabwitness.contracts.report import describe_passport
from tabwitness.contracts.result import SavedPassport
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.options import TableOptions
from tabwitness.dataset.saving.destinations import require_outside
from tabwitness.dataset.saving.passport import record_passport
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.jobs import job
from tabwitness.levels import Level
from tabwitness.options import PathLike
from tabwitness.passports.files import path_from, require_folder_of, write_text
from tabwitness.passports.locking import replace_passport
from tabwitness.passports.model import Passport, Resource
from tabwitness.phrasing import listing


@job(PassportOptions)
def passport(table: Any, options: PassportOptions) -> SavedPassport:
    """Write the table's passport: its hash, dialect, types and proven missing-value codes.

    It goes beside a file or folder, or to `passport`, which a frame needs. Run again, it redoes
    what was inferred and keeps what was declared. Reading options are kept as declarations.
    `croissant` names a file for a copy of the description in that format. That is refused
    if Croissant loaders would get other values from the table than tabwitness does.

    >>> import polars as pl, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = f"{folder.name}/ages.csv"
    >>> pl.DataFrame({"age": [*range(20, 70), -999, -999, -999]}).write_csv(path)
    >>> passport(path).path.name
    'ages.csv.passport.json'
    >>> folder.cleanup()
    """
    reading = {to_camel(name): value for name, value in options.reading.items()}
    export = None if options.croissant is None else Path(options.croissant).expanduser()

    def recorded(source: TableSource, path: Path) -> tuple[Passport, Dataset]:
        old = source.passport
        told = old.table.model_copy(update={"reading": (old.table.reading or {}) | reading or None})
        dataset = load_dataset(
            replace(source, stored=old.with_table(told)), {}, progress=options.progress
        )
        if export:
            _require_exportable(dataset, export, source.file)
        return record_passport(old, told, dataset, source.file, path, source.each), dataset

    source, path, new, dataset = update_passport(table, options, recorded, export)
    if export and source.file:
        document = to_croissant(new.table, path_from(export.parent, source.file))
        write_text(export, json.dumps(document, indent=2, ensure_ascii=False) + "\n", source.files)
    notices = path_notices(new)
    if has_changed(source.passport, dataset):
        text = "The file has changed since the last passport. Its declarations were kept."
        notices.append(Finding("changed-file", Level.NOTE, text))
    wrote = listing(str(file) for file in (path, options.croissant) if file is not None)
    return SavedPassport(
        path,
        new,
        source.name,
        f"Wrote {wrote}",
        notices=(*notices, *source_notices(dataset, dataset.by_name)),
        describe=describe_passport,
    )


def update_passport(
    table: Any,
    options: TableOptions,
    revise: Callable[[TableSource, Path], tuple[Passport, Dataset]],
    export: Path | None = None,
    others: Sequence[TableSource] = (),
) -> tuple[TableSource, Path, Passport, Dataset]:
    """Saves what `revise` makes of the passport. If another run saved first, it starts again.

    `others` are further tables that the passport tells of, once `revise` has run.
    """
    spark = getattr(options, "spark", None)
    while True:
        source = TableSource.of(table, options.passport, must_exist=False, spark=spark)
        path = _destination(source, options.html, export)
        with source.watching():
            new, dataset = revise(source, path)
        files = [file for told in (source, *others) for file in told.files]
        if replace_passport(source.on_disk, new, path, files):
            return source, path, new, dataset


def keeping_hash(source: TableSource, told: Resource, dataset: Dataset, path: Path) -> Passport:
    """Declaring must not quietly bless other bytes, or `verify` would have nothing to catch."""
    if has_changed(source.passport, dataset):
        return source.passport.with_table(told)
    return record_passport(source.passport, told, dataset, source.file, path, source.each)


def has_changed(old: Passport, dataset: Dataset) -> bool:
    return old.table.digest not in (None, dataset.sha256 and f"sha256:{dataset.sha256}")


def path_notices(passport: Passport) -> list[Finding]:
    """The Data Package standard allows no path that leaves the passport's folder."""
    paths = [
        Path(resource.path) for resource in passport.resources if isinstance(resource.path, str)
    ]
    if not any(path.is_absolute() or ".." in path.parts for path in paths):
        return []
    text = (
        "The table is outside this passport's folder, so Frictionless opens it only with "
        "--trusted. For other tools, keep the passport beside the table or above it."
    )
    return [Finding("outside-folder", Level.NOTE, text)]


def _require_exportable(dataset: Dataset, out: Path, file: Path | None) -> None:
    if file is None:
        raise InputError("Croissant describes a file. Save the table first.")
    if dataset.source.parts:
        raise InputError(
            "The Croissant export describes one file. Join the parts first with: tabwitness clean"
        )
    if out.suffix not in (".json", ".jsonld") or out.name.endswith(".passport.json"):
        raise InputError("Give the Croissant file a name of its own, ending in .json or .jsonld.")
    if out.exists() and not (out.is_file() and b"mlcommons.org/croissant" in out.read_bytes()):
        raise InputError(
            f"{out} exists and is not a Croissant file, so it was not overwritten. Choose another "
            "file."
        )
    require_folder_of(out)
    require_plain(dataset, file)


def _destination(source: TableSource, *others: PathLike | None) -> Path:
    """Where the passport goes. `others` are the further files that are to be written."""
    if source.passport_path is None and source.remote:
        raise InputError(
            f"{source.name} has no default location for its passport. Pass a path with --passport."
        )
    if source.passport_path is None:
        raise InputError(
            "A table in memory has no default location for its passport. Pass a path as "
            "passport=, or keep the passport in memory with: data = "
            "tabwitness.load(table).declare(...)"
        )
    taken = [source.file.resolve()] if source.file else []
    for path in (source.passport_path, *(Path(file).expanduser() for file in others if file)):
        require_outside(path, source.file)
        if path.resolve() in taken:
            raise InputError(
                f"{path} is the table, its passport or another output, and is never overwritten. "
                "Give each file a name of its own."
            )
        taken.append(path.resolve())
    return source.passport_path
