"""`verify`: is this still the table that the passport describes?"""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.locating import rehash
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.jobs import job
from tabwitness.lineage.options import VerifyOptions
from tabwitness.lineage.report import describe_verification
from tabwitness.lineage.result import Verification
from tabwitness.passports.files import is_at_hand, sha256_of
from tabwitness.passports.lineage import Comparison, check_lineage
from tabwitness.passports.model import Passport, Resource
from tabwitness.passports.parts import list_parts
from tabwitness.phrasing import counted, listing


@job(VerifyOptions)
def verify(table: Any, options: VerifyOptions) -> Verification:
    """Check that a table's hash, rows, columns and types match its passport.

    For a derived table it also checks each file in the lineage, and that nothing was fitted on
    rows that were later, or had been, set aside for testing.
    A frame has no bytes, so only its rows, columns and types are compared. `complete` says
    whether everything could be checked, and with `strict`, `ok` requires that.

    >>> import polars as pl, tabwitness, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = f"{folder.name}/ages.csv"
    >>> pl.DataFrame({"age": [*range(20, 70), -999, -999, -999]}).write_csv(path)
    >>> saved = tabwitness.passport(path)
    >>> verify(path).ok
    True
    >>> folder.cleanup()
    """
    source = TableSource.of(table, options.passport)
    if source.file and not is_at_hand(source.file):
        raise InputError(
            f"{source.file} is not a file, nor a folder or pattern with tables in it. Check the "
            "path."
        )
    if source.stored is None:
        raise InputError(
            "The table has no passport to verify it against. Make one with: tabwitness passport"
        )
    recorded = source.stored.table
    digest = source.sha256()
    comparisons = [_hash(recorded, digest)] if digest else []
    if source.file and recorded.parts and not comparisons[0].same and not source.file.is_file():
        comparisons.append(_files(source.stored, source.file))
    try:
        if recorded.observed or source.on_disk:  # a passport in memory records no schema
            comparisons += _schema(recorded, load_dataset(source, {}, progress=options.progress))
    except InputError as error:
        if not all(comparison.same for comparison in comparisons):
            comparisons.append(Comparison("schema", False, str(error)))
        elif not (comparisons and recorded.observed and recorded.observed.rows == 0):
            raise  # but a derived table may be empty, and then its hash says all
    if not digest:
        comparisons.append(
            Comparison("values", True, "not checked: an in-memory table has no file hash", False)
        )
    elif comparisons[0].same:
        comparisons = [
            comparison if comparison.same else _reread(comparison) for comparison in comparisons
        ]
    comparisons += check_lineage(recorded, (source.passport_path or Path()).parent, rehash)
    return Verification(
        source.name, tuple(comparisons), options.strict, describe=describe_verification
    )


def _hash(recorded: Resource, sha256: str) -> Comparison:
    if not (recorded.digest or "").startswith("sha256:"):
        return Comparison("hash", False, "The passport records no SHA-256.")
    was = str(recorded.digest).removeprefix("sha256:").lower()
    detail = sha256 if was == sha256 else f"{was[:16]}… on record, {sha256[:16]}… now"
    return Comparison("hash", was == sha256, detail)


def _reread(comparison: Comparison) -> Comparison:
    cause = (
        "The bytes are the same, so the passport was edited, or this version reads them "
        "differently. To accept this reading, run: tabwitness passport"
    )
    return replace(comparison, detail=f"{comparison.detail}. {cause}")


def _files(passport: Passport, table: Path) -> Comparison:
    """Which parts make the hash differ. Names are compared below the table's own folder."""
    found, whole = list_parts(table), passport.table.parts
    now = {name: f"sha256:{sha256_of(found.root / name)}" for name in found.names}
    paths = [str(resource.path).split("/") for resource in passport.files]
    folders = zip(whole.path.split("/") if whole else [], *paths, strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    hashes = (resource.hash for resource in passport.files)
    was = dict(zip(("/".join(path[depth:]) for path in paths), hashes, strict=True))
    changes = {
        "changed": [name for name in now if was.get(name, now[name]) != now[name]],
        "lost": [name for name in was if name not in now],
        "gained": [name for name in now if name not in was],
    }
    detail = "; ".join(f"{verb} {listing(names)}" for verb, names in changes.items() if names)
    return Comparison("files", not detail, detail or "each as recorded")


def _schema(recorded: Resource, dataset: Dataset) -> list[Comparison]:
    comparisons = []
    if seen := recorded.observed:
        same = seen.rows == dataset.rows
        detail = f"{seen.rows:,}" if same else f"{seen.rows:,} on record, {dataset.rows:,} now"
        comparisons.append(Comparison("rows", same, detail))
    was = {field.name: field.type for field in recorded.table_schema.fields}
    now = {column.name: column.type for column in dataset.columns}
    lost, new = [n for n in was if n not in now], [n for n in now if n not in was]
    changes = [f"lost {listing(lost)}"] * bool(lost) + [f"gained {listing(new)}"] * bool(new)
    if not changes and list(was) != list(now):
        changes = ["in another order"]
    comparisons.append(
        Comparison("columns", not changes, "; ".join(changes) or counted(len(now), "column"))
    )
    retyped = [f"{n} from {was[n]} to {now[n]}" for n in now if was.get(n) not in (None, now[n])]
    return [*comparisons, Comparison("types", not retyped, listing(retyped) or "as recorded")]
