"""A derived table, and the passport that says where it came from."""

import os
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import polars as pl
from pydantic_core import to_jsonable_python

from tabwitness.commands.loading import PathLike, Reading, Subject, examine, read_options
from tabwitness.commands.recording import record_bytes
from tabwitness.errors import InputError
from tabwitness.provenance.declaring import ROLES, mark
from tabwitness.provenance.files import beside, save_passport, sha256_of
from tabwitness.provenance.model import Field, Observed, Resource, Snapshot, Step
from tabwitness.table.opening import open_table
from tabwitness.table.writing import SEPARATORS, extension_of, write_table

# These stay true however the rows are picked or summed up. Keys, claims and bounds may not.
_OF_THE_TABLE = ("sources", "licenses", "population", "time_zone", "versions")
_OF_A_COLUMN = ("meaning", "unit", "known_at", "caps", "not_applicable")


def save_table(
    frames: Iterable[pl.DataFrame] | pl.DataFrame,
    out: PathLike,
    *,
    inputs: Sequence[Subject],
    command: str,
    options: Mapping[str, Any],
    seed: int | None = None,
) -> Path:
    """Write the table and its passport, whose lineage is the first input's and then this step.

    `options` must include any reading options, with which the inputs' rows are counted.
    """
    path = require_destination(out, inputs)
    earlier = Subject.of(path, None).passport
    given = {name: value for name, value in options.items() if value is not None}
    reading = cast(Reading, {name: given[name] for name in given.keys() & Reading.__annotations__})
    found = [_snapshot(one, reading, path) for one in inputs]
    recorded = to_jsonable_python(given)
    names: list[str] = []

    def watched() -> Iterable[pl.DataFrame]:
        for frame in [frames] if isinstance(frames, pl.DataFrame) else frames:
            names[:] = frame.columns
            yield frame

    rows = write_table(watched(), path)
    parent = inputs[0].passport.table if inputs else Resource()
    told = earlier.with_table(_inherit(earlier.table, parent, names, extension_of(path)))
    if rows:
        evidence = examine(Subject(path, beside(path), told), {})
        table = record_bytes(told.table, evidence, path, beside(path))
    else:
        table = _record_empty(told.table, path, len(names))
    step = Step(
        command=command,
        options=recorded,
        seed=seed,
        version=version("tabwitness"),
        inputs=found,
        output=Snapshot(path=path.name, hash=table.hash, rows=rows),
    )
    lineage = [*(_history(inputs[0], path) if inputs else []), step]
    save_passport(told.with_table(table.model_copy(update={"lineage": lineage})), beside(path))
    return path


def require_destination(out: PathLike, inputs: Sequence[Subject]) -> Path:
    """Raises InputError if `save_table` would refuse this name. Ask before any long work."""
    path = Path(out).expanduser()
    extension_of(path)
    for written in (path, beside(path)):
        for kept in (one for subject in inputs for one in (subject.file, subject.passport_path)):
            if kept and kept.exists() and written.exists() and written.samefile(kept):
                raise InputError(
                    f"{written} is an input, and inputs are never overwritten. Name another file."
                )
    return path


def _relative(file: Path, out: Path) -> str:
    return Path(os.path.relpath(file.absolute(), out.absolute().parent)).as_posix()


def _snapshot(subject: Subject, reading: Reading, out: Path) -> Snapshot:
    source = open_table(subject.table, read_options(subject.passport.table, reading))
    rows = sum(batch.frame.height for batch in source.batches())
    if subject.file is None:
        return Snapshot(rows=rows)
    digest = f"sha256:{sha256_of(subject.file)}"
    return Snapshot(path=_relative(subject.file, out), hash=digest, rows=rows)


def _history(subject: Subject, out: Path) -> list[Step]:
    """The input's own steps, with their paths as seen from the new passport."""

    def moved(one: Snapshot) -> Snapshot:
        if one.path is None or subject.passport_path is None:
            return one
        return one.model_copy(
            update={"path": _relative(subject.passport_path.parent / one.path, out)}
        )

    return [
        step.model_copy(
            update={"inputs": [moved(one) for one in step.inputs], "output": moved(step.output)}
        )
        for step in subject.passport.table.lineage or []
    ]


def _inherit(own: Resource, parent: Resource, names: list[str], extension: str) -> Resource:
    """What was declared of the input, under what was declared of an earlier output of this name."""
    update = {name: getattr(own, name) or getattr(parent, name) for name in _OF_THE_TABLE}
    for role in ROLES:
        if getattr(own, role) is None and getattr(parent, role) in names:
            update[role] = getattr(parent, role)
    # We know how we wrote it, so no later command has to guess.
    reading: dict[str, Any] = {"header": True} if extension in (*SEPARATORS, ".xlsx") else {}
    if extension in SEPARATORS:
        reading |= {"encoding": "utf-8", "separator": SEPARATORS[extension]}
    fields, theirs = own.fields_by_name(), parent.fields_by_name()
    for name in names:
        if name in theirs:
            fields[name] = _inherit_field(fields.get(name) or Field(name=name), theirs[name])
    codes = own.table_schema.missing_values or parent.table_schema.missing_values
    schema = own.table_schema.model_copy(
        update={"fields": list(fields.values()), "missing_values": codes}
    )
    return own.model_copy(
        update=update | {"reading": reading or None, "table_schema": schema, "absent_fields": None}
    )


def _inherit_field(own: Field, parent: Field) -> Field:
    update = {name: getattr(own, name) or getattr(parent, name) for name in _OF_A_COLUMN}
    if parent.declared_missing and not own.declared_missing:
        update |= {"missing_values": ["", *parent.declared_missing]}
        update |= {"inferred_missing_values": None}
    if parent.if_declared("type") and not own.if_declared("type"):
        update |= {"type": parent.type, "declared": [*(own.declared or []), "type"]}
    return own.model_copy(update=update)


def _record_empty(table: Resource, path: Path, columns: int) -> Resource:
    """A table with no rows cannot be examined."""
    update = {
        "path": path.name,
        "bytes": path.stat().st_size,
        "hash": f"sha256:{sha256_of(path)}",
        "observed": Observed(rows=0, columns=columns),
    }
    return mark(table.model_copy(update=update))
