"""Derived tables, and the passports that say where they came from."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import polars as pl
from pydantic_core import to_jsonable_python

from tabwitness.auditing.evidence import Evidence
from tabwitness.commands.inheriting import inherit, own_declarations
from tabwitness.commands.loading import (
    PathLike,
    Reading,
    Subject,
    examine,
    read_options,
    require_outside,
)
from tabwitness.commands.recording import content_hash, record_bytes
from tabwitness.errors import InputError
from tabwitness.provenance.declaring import mark
from tabwitness.provenance.files import beside, load_passport, save_passport, sha256_of
from tabwitness.provenance.model import Observed, Passport, Resource, Snapshot, Step
from tabwitness.table.opening import open_table
from tabwitness.table.writing import extension_of, write_table

# Those whose versions can change a result.
LIBRARIES = ("polars", "numpy", "scipy", "scikit-learn")


@dataclass(frozen=True)
class Output:
    path: PathLike
    frames: Iterable[pl.DataFrame] | pl.DataFrame
    part: str | None = None  # which of a command's tables this is, if it writes several


def save_tables(
    outputs: Sequence[Output],
    *,
    inputs: Sequence[Subject],
    command: str,
    options: Mapping[str, Any],
    seed: int | None = None,
    like: Evidence | None = None,
    fitted_on: int | None = None,
) -> list[Path]:
    """Write all the tables with their passports, or none. The lineage is the inputs' and this step.

    `options` are the command's own keywords, reading options included and paths left out, so that
    the step can be run again. `like` is the first input's evidence, if the tables hold its rows.
    `fitted_on` is the place among `inputs` of the table that a model or statistic was learnt from.
    """
    paths = [require_destination(output.path, inputs) for output in outputs]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Two of the tables would be written to one file. Give each its own name.")
    given = {name: value for name, value in options.items() if value is not None}
    reading = cast(Reading, {name: given[name] for name in given.keys() & Reading.__annotations__})
    known = {0: like} if like else {}
    step = Step(
        command=command,
        options=to_jsonable_python(given),
        seed=seed,
        version=version("tabwitness"),
        libraries={name: version(name) for name in LIBRARIES},
        inputs=[_snapshot(one, reading, known.get(at)) for at, one in enumerate(inputs)],
        output=Snapshot(),
        fitted_on=fitted_on,
    )
    with _staging(paths) as drafts:
        for output, draft, path in zip(outputs, drafts, paths, strict=True):
            _draft(output, draft, path, inputs, step, like)
    return paths


def save_table(
    frames: Iterable[pl.DataFrame] | pl.DataFrame,
    out: PathLike,
    *,
    part: str | None = None,
    **step: Any,
) -> Path:
    """`save_tables` for one table."""
    return save_tables([Output(out, frames, part)], **step)[0]


def require_destination(out: PathLike, inputs: Sequence[Subject]) -> Path:
    """Raises InputError if `save_table` would refuse this name. Ask before any long work."""
    path = Path(out).expanduser()
    extension_of(path)
    for subject in inputs:
        for table in (subject.file, *_ancestors(subject)):
            require_outside(path, table)
    for written in (path, beside(path)):
        for kept in (one for subject in inputs for one in (subject.file, *_ancestors(subject))):
            if kept and kept.exists() and written.exists() and written.samefile(kept):
                raise InputError(
                    f"{written} is an input, and inputs are never overwritten. Name another file."
                )
    return path


def require_own_page(html: PathLike | None, tables: list[Path]) -> None:
    if html is not None and Path(html).expanduser().resolve() in {one.resolve() for one in tables}:
        raise InputError("--out and --html must name different files.")


def _ancestors(subject: Subject) -> Iterator[Path]:
    """The passport, and every file that the table was made from."""
    if home := subject.passport_path:
        yield home
        for step in subject.passport.table.lineage or []:
            yield from (home.parent / one.path for one in step.inputs if one.path)


@contextmanager
def _staging(paths: Sequence[Path]) -> Iterator[list[Path]]:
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
    if target.exists():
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


def _draft(
    output: Output,
    draft: Path,
    path: Path,
    inputs: Sequence[Subject],
    step: Step,
    like: Evidence | None,
) -> None:
    names: list[str] = []

    def watched() -> Iterator[pl.DataFrame]:
        for frame in [output.frames] if isinstance(output.frames, pl.DataFrame) else output.frames:
            names[:] = frame.columns
            yield frame

    rows = write_table(watched(), draft)
    earlier = load_passport(beside(path)) if beside(path).exists() else Passport.blank()
    parent = inputs[0].passport.table if inputs else Resource()
    told = earlier.with_table(
        inherit(own_declarations(earlier.table), parent, names, extension_of(path), like)
    )
    inherited = inherit(Resource(), parent, names, extension_of(path), like).declarations()
    evidence = _examined(draft, told) if rows else None
    table = (
        record_bytes(told.table, evidence, draft, beside(draft))
        if evidence
        else _record_empty(told.table, draft, len(names))
    )
    made = Snapshot(
        path=path.name,
        hash=table.hash,
        rows=rows,
        content=content_hash(evidence) if evidence else None,
        declarations=inherited,
    )
    sources = [_seen_from(path, one, Path()) for one in step.inputs]
    step = step.model_copy(update={"inputs": sources, "output": made, "part": output.part})
    lineage = [*_history(inputs, path), step]
    save_passport(told.with_table(table.model_copy(update={"lineage": lineage})), beside(draft))


def _examined(draft: Path, told: Passport) -> Evidence | None:
    """None for rows that are all gaps, which read back as no rows."""
    try:
        return examine(Subject(draft, beside(draft), told), {})
    except InputError:
        return None


def _snapshot(subject: Subject, reading: Reading, evidence: Evidence | None) -> Snapshot:
    told = subject.passport.table.declarations() if subject.stored else None
    if evidence:
        rows, digest = evidence.rows, evidence.sha256
    else:
        source = open_table(subject.table, read_options(subject.passport.table, reading))
        rows = sum(batch.frame.height for batch in source.batches())
        digest = sha256_of(subject.file) if subject.file else None
    path = str(subject.file) if subject.file else None
    return Snapshot(path=path, hash=digest and f"sha256:{digest}", rows=rows, declarations=told)


def _seen_from(out: Path, one: Snapshot, folder: Path) -> Snapshot:
    """`one`, whose path starts from `folder`, with its path starting from the new passport."""
    if one.path is None:
        return one
    relative = os.path.relpath((folder / one.path).absolute(), out.absolute().parent)
    return one.model_copy(update={"path": Path(relative).as_posix()})


def _history(inputs: Sequence[Subject], out: Path) -> list[Step]:
    steps: dict[tuple[str | None, str | None], Step] = {}
    for subject in inputs:
        folder = subject.passport_path.parent if subject.passport_path else Path()
        for step in subject.passport.table.lineage or []:
            made = _seen_from(out, step.output, folder)
            sources = [_seen_from(out, one, folder) for one in step.inputs]
            steps.setdefault(
                (made.path, made.hash), step.model_copy(update={"inputs": sources, "output": made})
            )
    return list(steps.values())


def _record_empty(table: Resource, path: Path, columns: int) -> Resource:
    """A table with no rows cannot be examined."""
    update = {
        "path": path.name,
        "bytes": path.stat().st_size,
        "hash": f"sha256:{sha256_of(path)}",
        "observed": Observed(rows=0, columns=columns),
    }
    return mark(table.model_copy(update=update))


def save_copy(rebuilt: Path, subject: Subject, out: Path) -> None:
    """A table that was rebuilt from its lineage, with that lineage."""
    table = subject.passport.table
    lineage = _history([subject], out)
    stamp = {"path": out.name, "hash": f"sha256:{sha256_of(rebuilt)}"}
    lineage[-1] = lineage[-1].model_copy(
        update={"output": lineage[-1].output.model_copy(update=stamp)}
    )
    table = table.model_copy(update=stamp | {"bytes": rebuilt.stat().st_size, "lineage": lineage})
    with _staging([out]) as (draft,):
        shutil.copyfile(rebuilt, draft)
        save_passport(subject.passport.with_table(table), beside(draft))
