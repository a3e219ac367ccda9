"""Derived tables, and the passports that say where they came from."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, cast

import polars as pl
from pydantic_core import to_jsonable_python

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import read_options, scan_dataset
from tabwitness.dataset.saving.describing import Described, Description
from tabwitness.dataset.saving.destinations import require_destination
from tabwitness.dataset.saving.inheritance import inherit, own_declarations
from tabwitness.dataset.saving.passport import content_hash, record_passport
from tabwitness.dataset.saving.staging import staging
from tabwitness.dataset.screening.plan import without_searches
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.options import Reading, ReadOptions
from tabwitness.io.writing import extension_of, write_table
from tabwitness.options import PathLike, keywords_of
from tabwitness.passports.account import Account
from tabwitness.passports.declarations import mark
from tabwitness.passports.files import beside, load_passport, path_from, save_passport, sha256_of
from tabwitness.passports.model import Observed, Passport, Resource, Snapshot, Step, Whole
from tabwitness.scan.spread import LocalSpread, Spread
from tabwitness.stats.arrays import Ints

# Those whose versions can change a result.
LIBRARIES = ("polars", "numpy", "scipy", "scikit-learn")
# The scan of so few cells leaves a core idle and takes little memory.
_SMALL_CELLS = 4_000_000


@dataclass(frozen=True)
class Output:
    path: PathLike | None  # None if it stays in memory
    frames: Iterable[pl.DataFrame]
    part: str | None = None  # which of a command's tables this is, if it writes several
    rows: Callable[[], Ints] | None = None  # their places in the input, unless it has them all
    verbatim: bool = False  # no cell or column differs from the input's
    aside: bool = False  # it accounts for the job's work; without `rows`, its rows are its own

    @property
    def in_parts(self) -> bool:
        """Its frames lie on Spark's executors, which write it as a folder."""
        return isinstance(self.frames, Spread) and not isinstance(self.frames, LocalSpread)


def save_tables(
    outputs: Sequence[Output],
    *,
    inputs: Sequence[TableSource],
    like: Dataset | None = None,
    drafts: Sequence[Path] = (),
    account: Callable[[], Account] | None = None,
    **step: Any,
) -> list[Path]:
    """Write all the tables with their passports, or none. The keywords are those of `step_of`.

    `drafts` come from the caller's own `staging`, if the tables of several steps move together.
    """
    paths = [require_destination(str(output.path), inputs, output.in_parts) for output in outputs]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Two of the tables would be written to one file. Give each its own name.")
    made_by = step_of(inputs=inputs, like=like, **step)
    with nullcontext(drafts) if drafts else staging(paths, inputs) as staged:
        beside_the_next = ThreadPoolExecutor(1)
        try:
            recording = []
            for output, draft, path in zip(outputs, staged, paths, strict=True):
                to_be = partial(_to_be, draft, path, inputs, like)
                written, rows, names = _write(output, draft, to_be, like)
                told = account() if account and not output.aside else None
                done = made_by.model_copy(update={"part": output.part, "account": told})
                record = partial(_record, written, path, rows, names, inputs, done, like)
                if output is outputs[-1] or not _is_light(written, rows * len(names)):
                    record()
                else:
                    recording.append(beside_the_next.submit(record))
            for future in recording:
                future.result()
        finally:
            beside_the_next.shutdown(cancel_futures=True)
    return paths


def step_of(
    *,
    inputs: Sequence[TableSource],
    command: str,
    options: Mapping[str, Any],
    seed: int | None = None,
    like: Dataset | None = None,
    fitted_on: int | None = None,
    account: Callable[[], Account] | None = None,
) -> Step:
    """A step of a lineage, still without its output.

    `options` are the command's own keywords, reading options included and paths left out, so that
    the step can be run again. `like` is the first input's evidence, if the tables hold its rows.
    `fitted_on` is the place among `inputs` of the table that a model or statistic was learnt from.
    `account` is called once the rows are made, since only then are the changes counted.
    """
    given = {name: value for name, value in options.items() if value is not None}
    reading = {name: given[name] for name, *_ in keywords_of(ReadOptions) if name in given}
    known = {0: like} if like else {}
    return Step(
        command=command,
        options=to_jsonable_python(given),
        seed=seed,
        version=version("tabwitness"),
        libraries={name: version(name) for name in LIBRARIES},
        inputs=[_snapshot(source, reading, known.get(at)) for at, source in enumerate(inputs)],
        output=Snapshot(),
        fitted_on=fitted_on,
        account=account() if account else None,
    )


def lineage_after(
    step: Step, made: Snapshot, inputs: Sequence[TableSource], out: Path | None
) -> list[Step]:
    """The inputs' lineage and then `step`, for a table at `out` or in memory."""
    sources = [_seen_from(out, table, Path()) for table in step.inputs]
    return [*history_of(inputs, out), step.model_copy(update={"inputs": sources, "output": made})]


def save_table(
    frames: Iterable[pl.DataFrame] | pl.DataFrame,
    out: PathLike,
    *,
    part: str | None = None,
    **step: Any,
) -> Path:
    """`save_tables` for one table."""
    batches = [frames] if isinstance(frames, pl.DataFrame) else frames
    return save_tables([Output(out, batches, part)], **step)[0]


def _to_be(
    draft: Path, path: Path, inputs: Sequence[TableSource], like: Dataset | None, names: list[str]
) -> TableSource:
    """A table that is written as `draft` and is to move to `path`, with what it inherits."""
    earlier = load_passport(beside(path)) if beside(path).exists() else Passport.blank()
    parent = inputs[0].passport.table if inputs else Resource()
    own = own_declarations(earlier.table)
    told = earlier.with_table(inherit(own, parent, names, extension_of(path), like, path.parent))
    return TableSource(draft, beside(draft), told, inputs[0].spark if draft.is_dir() else None)


def _is_light(written: TableSource, cells: int) -> bool:
    """Whether recording its passport takes so little memory that it can run beside other work."""
    return isinstance(written, Described) or (not written.spark and cells <= _SMALL_CELLS)


def _record(
    written: TableSource,
    path: Path,
    rows: int,
    names: list[str],
    inputs: Sequence[TableSource],
    step: Step,
    like: Dataset | None,
) -> None:
    """Saves the passport of a table that is to move to `path`."""
    draft, told = written.table, written.passport
    parent = inputs[0].passport.table if inputs else Resource()
    inherited = inherit(
        Resource(), parent, names, extension_of(path), like, path.parent
    ).declarations()
    dataset = _examined(written, like) if rows else None
    if dataset:
        recorded = record_passport(told, told.table, dataset, draft, beside(draft), written.each)
    else:
        recorded = told.with_table(_record_empty(told.table, draft, len(names)))
    table = recorded.table
    made = Snapshot(
        path=path.name,
        hash=table.digest,
        rows=rows,
        content=content_hash(dataset) if dataset else None,
        declarations=inherited,
    )
    lineage = lineage_after(step, made, inputs, path)
    save_passport(recorded.with_table(table.model_copy(update={"lineage": lineage})), beside(draft))


def _write(
    output: Output, draft: Path, to_be: Callable[[list[str]], TableSource], like: Dataset | None
) -> tuple[TableSource, int, list[str]]:
    """The written table, and its rows and columns."""
    arrow = like and like.source.arrow
    types = arrow.named(like.source.names) if like and arrow else None
    if output.in_parts:
        from tabwitness.scan.spark.files import write_parts

        rows, names = write_parts(cast(Any, output.frames), draft, types)
        return to_be(names), rows, names
    frames = iter(output.frames)
    first = next(frames, pl.DataFrame())
    description = Description(to_be(first.columns), first, like)
    rows = write_table(description.watching(chain([first], frames)), draft, types=types)
    return description.finished(), rows, first.columns


def _examined(written: TableSource, like: Dataset | None) -> Dataset | None:
    """None for rows that are all missing values, which read back as no rows."""
    try:
        rules = without_searches(like.screening.rules) if like else ()
        return scan_dataset(written, {}, rules=rules, brief=True)
    except InputError:
        return None


def _snapshot(table_source: TableSource, reading: Reading, dataset: Dataset | None) -> Snapshot:
    told = table_source.passport.table.declarations() if table_source.stored else None
    if dataset:
        source, rows, digest = dataset.source, dataset.rows, dataset.sha256
    else:
        source, batches, _ = table_source.open(read_options(table_source.passport.table, reading))
        rows = sum(batches.map(lambda raw: raw.frame.height).gathered())
        digest = table_source.sha256()
    for guess in source.guesses:
        if guess.topic == "encoding":
            raise InputError(
                f"Nothing was written, since text from {table_source.name} could come out garbled. "
                f"{guess.message} {guess.advice}"
            )
    remote = table_source.remote
    file, origin = (remote.file, remote.origin()) if remote else (table_source.file, None)
    path = str(file) if file else None
    identity = f"sha256:{digest}" if digest else table_source.identity
    return Snapshot(path=path, hash=identity, rows=rows, declarations=told, origin=origin)


def _seen_from(out: Path | None, table: Snapshot, folder: Path) -> Snapshot:
    """`table`, whose path starts from `folder`, with one from the new passport, or a full one."""
    if table.path is None:
        return table
    path = folder / table.path
    seen = path_from(out.parent, path) if out else str(path.absolute())
    return table.model_copy(update={"path": seen})


def history_of(inputs: Sequence[TableSource], out: Path | None) -> list[Step]:
    steps: dict[tuple[str, str | None, str | None], Step] = {}
    for source in inputs:
        folder = source.passport_path.parent if source.passport_path else Path()
        for step in source.passport.table.lineage or []:
            made = _seen_from(out, step.output, folder)
            sources = [_seen_from(out, snapshot, folder) for snapshot in step.inputs]
            seen = step.model_copy(update={"inputs": sources, "output": made})
            steps.setdefault((step.command, made.path, made.hash), seen)
    return list(steps.values())


def _record_empty(table: Resource, path: Path, columns: int) -> Resource:
    """A table with no rows cannot be examined."""
    digest, is_file = f"sha256:{sha256_of(path)}", path.is_file()
    update = {
        "path": path.name,
        "bytes": path.stat().st_size if is_file else None,
        "hash": digest if is_file else None,
        "parts": None if is_file else Whole(path=path.name, hash=digest),
        "observed": Observed(rows=0, columns=columns),
    }
    return mark(table.model_copy(update=update))


def save_copy(rebuilt: Path, source: TableSource, out: Path) -> None:
    """A table that was rebuilt from its lineage, with that lineage."""
    table = source.passport.table
    lineage = history_of([source], out)
    stamp = {"path": out.name, "hash": f"sha256:{sha256_of(rebuilt)}"}
    made = lineage[-1].output.model_copy(update=stamp)
    lineage[-1] = lineage[-1].model_copy(update={"output": made})
    if table.parts:  # Spark wrote it as a folder, and it is one file now
        table = table.model_copy(update={"parts": None, "data": None, "format": "parquet"})
    table = table.model_copy(update=stamp | {"bytes": rebuilt.stat().st_size, "lineage": lineage})
    with staging([out], [source]) as (draft,):
        shutil.copyfile(rebuilt, draft)
        save_passport(source.passport.with_table(table), beside(draft))
