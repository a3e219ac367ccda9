"""`split`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from tabwitness.checks.context import AuditContext
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.columns import listed
from tabwitness.dataset.dataset import Dataset, moment_text
from tabwitness.dataset.derived_columns import cluster_columns
from tabwitness.dataset.roles.forecast import SERIES_ROLES, forecasts_same_series
from tabwitness.dataset.rows import log_for, rows_for
from tabwitness.dataset.saving.addresses import Address, address_of
from tabwitness.dataset.saving.destinations import require_own_page
from tabwitness.dataset.saving.tables import Output, save_tables
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.findings import Finding, most_severe_first
from tabwitness.in_memory.derived import deliver, kept, on_demand
from tabwitness.jobs import job
from tabwitness.levels import Level
from tabwitness.passports.account import Account
from tabwitness.passports.declarations import ROLES
from tabwitness.phrasing import counted, duration, number, quoted, suggestion
from tabwitness.scan.spread import LocalSpread
from tabwitness.splitting.design import HELD_OUT, Design, embargo_text
from tabwitness.splitting.ending import lossless_ending, require_ending
from tabwitness.splitting.folder import earlier_parts, outdated_tables, refuse_stale
from tabwitness.splitting.next_step import after_split
from tabwitness.splitting.options import SplitOptions
from tabwitness.splitting.parts import LEFT_OUT, Part
from tabwitness.splitting.report import describe_split, method_text
from tabwitness.splitting.result import Method, Split
from tabwitness.splitting.roles import read_ties
from tabwitness.splitting.rows import PartRows, frames_of, frames_on_spark
from tabwitness.splitting.running import assign_table
from tabwitness.splitting.summary import summarize

# Every fold is a whole copy of the table on disk.
MOST_FOLDS = 50


@job(SplitOptions, then=after_split)
def split(table: Any, options: SplitOptions) -> Split:
    """Split into training, validation and test sets, or folds, that share no group or duplicate.

    `table` is a path, or a Polars, pandas, Arrow or Spark table. `spark` is a session or a master
    to read Parquet with. Roles that are not given come from the passport, unless `ignore` lists
    them. The sets are the result's `frames` and `datasets`.
    They are saved in the folder `out`, if there is one, as CSV unless that would lose
    a type; `ending` chooses another format, such as "parquet". Raises InputError on bad input,
    and where a set would be empty.

    >>> import polars as pl
    >>> sales = pl.DataFrame({"week": range(20), "sold": range(40, 80, 2)})
    >>> split(sales, time="week").rows_of("test").tolist()
    [17, 18, 19]
    """
    roles = options.roles
    validation = options.validation
    design = _design(validation, options.test, options.folds, options.seed)
    gap = embargo_text(options.gap) if isinstance(options.gap, timedelta) else options.gap
    source = TableSource.of(table, options.passport, spark=options.spark)
    # In a forecast a group only names the series, so it can be both given and ignored.
    ruling = roles | {"group": None} if source.passport.table.task == "forecast" else roles
    ignored = _ignored(listed(options.ignore), ruling)
    ending = require_ending(options.ending, source)
    if gap is not None and "time" in ignored:
        raise InputError(
            "An embargo needs a split by time, so --gap cannot be used with --ignore time."
        )
    by_time = "time" not in ignored and bool(
        gap is not None or options.time or source.passport.table.time
    )
    address = address_of(options.out, source)
    folder = None if options.out is None or address else Path(options.out).expanduser()
    earlier = earlier_parts(folder, source) if folder else []
    scanned = _as_forecast(source) if by_time else source
    named = {roles.get(role) or getattr(source.passport.table, role) for role in ROLES}
    context = AuditContext.of(
        load_dataset(
            scanned,
            options.reading,
            roles,
            options.progress,
            uses=named.__contains__,
            keep_typed=True,
        )
    )
    context.same_series = "time" not in ignored and forecasts_same_series(
        source.passport.table, context.timeline
    )
    if context.same_series:
        ignored = sorted({*ignored, *SERIES_ROLES})
    # Two clusters were asked for on purpose, where two groups of another kind are likely a mistake.
    in_two = validation is None and options.folds is None and _by_two_clusters(context, ignored)
    result = _plan(context, replace(design, validation=0) if in_two else design, gap, ignored)
    if in_two:
        validation = 0  # for the lineage, since a replayed step does not see those before it
        text = "Two clusters can fill only two sets, so there is no validation set."
        result = replace(result, notices=(Finding("parts", Level.WARNING, text), *result.notices))
    if folder or address:
        ending = "parquet" if source.spark else ending or lossless_ending(context)
    record = options.record(validation=validation, gap=gap, ignore=ignored, ending=ending)
    step: dict[str, Any] = {"command": "split", "options": record, "seed": options.seed}
    sizes = {part.name: part.rows for part in result.parts}
    step["account"] = partial(Account, summary=method_text(result.method), parts=sizes)
    if address:
        return _at_address(address, result, context, source, step)
    if folder:
        files = {folder / f"{part.name}.{ending}": part for part in result.parts}
        refuse_stale(earlier, files)
        require_own_page(options.html, [*files])
        with _spare_file(folder) as spare:
            rows = PartRows(context, result, spare, options.progress, log_for(context, folder))
            frames = (
                partial(frames_on_spark, context, result, rows.log) if source.spark else rows.frames
            )
            outputs = [Output(path, frames(part, path), part.name) for path, part in files.items()]
            save_tables(outputs, inputs=[source], like=context, **step)
        result = replace(
            result,
            parts=tuple(replace(part, file=path) for path, part in files.items()),
            changes=rows.log.changes,
            notices=(*outdated_tables(folder, files), *result.notices),
        )
    # The scan is not kept, since most who split in memory want only the rows' places.
    source = kept(source)
    scanned = replace(source, stored=scanned.stored)
    like = cache(partial(load_dataset, scanned, options.reading, roles))
    parts = [_output(result, part, like) for part in result.parts]
    return replace(result, made=on_demand(parts, inputs=[source], like=like, **step))


def _at_address(
    folder: Address, result: Split, context: AuditContext, source: TableSource, step: dict[str, Any]
) -> Split:
    log, parts, outputs = log_for(context, folder), [], []
    for part in result.parts:
        file = folder / f"{part.name}.parquet"
        parts.append(replace(part, file=file))
        frames = frames_on_spark(context, result, log, part, Path(file.name))
        outputs.append(Output(file, frames, part.name))
    made = deliver(outputs, inputs=[source], like=context, **step)
    return replace(result, parts=tuple(parts), changes=log.changes, made=made)


def _output(split: Split, part: Part, like: Callable[[], Dataset]) -> Output:
    frames = LocalSpread(lambda: frames_of(split, part, rows_for(like(), None, computed=())))
    rows = partial(split.rows_of, part.name)
    return Output(part.file, frames, part.name, rows, verbatim=part.role != LEFT_OUT)


def _as_forecast(source: TableSource) -> TableSource:
    """The parts inherit this, so that no later step fills a row from the rows after it."""
    table = source.passport.table.model_copy(update={"task": "forecast"})
    return replace(source, stored=source.passport.with_table(table))


def _ignored(ignore: Sequence[str], given: dict[str, str | None]) -> list[str]:
    roles = sorted({role.strip().lower() for role in ignore})
    for role in roles:
        if role not in ROLES:
            raise InputError(f"{quoted(role)} is not a role to ignore. {suggestion(role, ROLES)}")
        if given.get(role):
            raise InputError(f"--{role} and --ignore {role} contradict each other. Remove one.")
    return roles


def _design(validation: float | None, test: float | None, folds: int | None, seed: int) -> Design:
    if folds is not None and (validation is not None or test is not None):
        raise InputError(
            "Folds have equal sizes, so --folds cannot be used with --test or --validation. To "
            "keep a test set too, split it off first, and then make folds of the training file."
        )
    if folds is not None and folds > MOST_FOLDS:
        raise InputError(
            f"Each fold is a copy of the table, so at most {MOST_FOLDS} are made. For more, use "
            "tabwitness.Splitter in Python."
        )
    shares = (HELD_OUT if share is None else share for share in (validation, test))
    return Design(next(shares), next(shares), folds, seed=seed)


def _by_two_clusters(context: AuditContext, ignored: list[str]) -> bool:
    column = context.by_name.get(context.passport.group or "")
    if column is None or "group" in ignored:
        return False
    return column.name in cluster_columns(context.passport) and column.distinct.count == 2


def _plan(
    context: AuditContext, design: Design, gap: str | float | None, ignored: list[str]
) -> Split:
    clock = context.screening.plan.clock
    has_dates = clock is not None and clock.kind != "number"
    if clock:
        design = design.with_embargo(gap, has_dates=has_dates)
    ties, about_ties = read_ties(context, ignored)
    timed, target_name = ties.times is not None, ties.target[0] if ties.target else None
    icc = context.entity.correlation if ties.groups and context.entity else 1.0
    kind = context.timeline.kind if timed and context.timeline else "number"
    describe = partial(summarize, design, icc, partial(moment_text, kind=kind, iso=True))
    summary, rounds = assign_table(context, ties, design, describe)
    method = Method(
        target=target_name,
        stratified=target_name is not None and not timed,
        groups=tuple(ties.groups),
        time=context.time_columns if timed else (),
        gap=_embargo_in_words(design, has_dates) if design.gap else None,
        copies=summary.duplicates,
        folds=design.folds,
        seed=design.seed,
    )
    notices = most_severe_first([*about_ties, *summary.notices])
    target = context.passport.target
    no_inputs = {target, *method.groups, *method.time}
    missing = sum(c.count.missing.count for c in context.columns if c.name not in no_inputs)
    return Split(
        context.name, context.rows, context.sha256, context.roles, method, summary.parts,
        summary.checks, summary.resolution, rounds, target, missing, notices=notices,
        describe=describe_split,
    )  # fmt: skip


def _embargo_in_words(design: Design, has_dates: bool) -> str:
    if design.gap_in_months:
        return counted(int(design.gap), "month")
    return duration(design.gap) if has_dates else number(design.gap)


def _spare_file(folder: Path) -> IO[bytes]:
    """Makes the folder too. The file has no name, so it goes even if the process is killed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return TemporaryFile(dir=folder)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be {'written' if folder.is_dir() else 'made'}: {error.strerror}. "
            "Pass another --out."
        ) from None
