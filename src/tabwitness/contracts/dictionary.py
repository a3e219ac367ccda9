"""`dictionary`: one row for each column, with what we know and what we ask."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabwitness.auditing.report.questions import answer_cells, dictionary_command
from tabwitness.checks.catalog import CHECKS
from tabwitness.checks.context import AuditContext
from tabwitness.checks.loading import load_dataset
from tabwitness.checks.reading_findings import source_notices
from tabwitness.checks.table_runner import check_table
from tabwitness.contracts.drafting import draft_columns, endpoint_of, prompts_for
from tabwitness.contracts.options import DictionaryOptions
from tabwitness.contracts.passport import keeping_hash, update_passport
from tabwitness.contracts.report import describe_dictionary
from tabwitness.contracts.result import Dictionary
from tabwitness.dataset.dataset import Dataset, DatasetColumn, moment_text
from tabwitness.dataset.saving.destinations import require_destination
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.findings import Finding, Outcome
from tabwitness.in_memory.frames import snapshot
from tabwitness.io.dictionary_file import Grid, is_unedited, seal_of, to_bytes
from tabwitness.jobs import job
from tabwitness.levels import Level
from tabwitness.passports.declarations import ROLES, with_fields
from tabwitness.passports.dictionary import FACTS, NAME, STAMP, cell_of, cells_of, stamp_of
from tabwitness.passports.files import write_bytes
from tabwitness.passports.model import Draft, Field, Passport
from tabwitness.phrasing import counted, listing, literal, percent, printable, quoted

# As many as a person takes in at a glance.
_SHOWN_LEVELS = 5
# With more it is free text or an id, of which examples say little and may be private.
_MOST_LEVELS = 60


@job(DictionaryOptions)
def dictionary(table: Any, options: DictionaryOptions) -> Dictionary:
    """Make a data dictionary to fill in and then record with `declare(table, dictionary=...)`.

    `out` names a CSV file or a workbook. Without it nothing is written, and the result's `frame`
    has the rows. With `endpoint`, a language model drafts it from names, types and your own
    descriptions. Its answers are kept apart in the passport, where the audit asks about them.

    >>> import polars as pl
    >>> ages = pl.DataFrame({"age": [*range(20, 70), -999, -999, -999]})
    >>> dictionary(ages).frame["found"][0]
    'integer; 20 to 69; 5.7% missing; missing-value codes: -999'
    """
    server, source = endpoint_of(options), TableSource.of(snapshot(table), options.passport)
    path = None if options.out is None else _destination(Path(options.out).expanduser(), source)
    dataset = load_dataset(source, options.reading, options.roles, options.progress)
    prompts = prompts_for(dataset, options) if server else {}
    notices, saved = [], None
    if server and not options.dry_run:
        drafts = draft_columns(server, prompts, dataset.passport.target, options)
        if left := [name for name in dataset.by_name if name not in drafts]:
            text = f"The model gave no readable answer for {counted(len(left), 'column')}"
            notices.append(Finding("no-draft", Level.WARNING, f"{text}: {listing(left)}."))
        if drafts:
            source, saved = _keep_drafts(table, source, dataset, drafts, options)
            dataset = load_dataset(source, options.reading, options.roles, options.progress)
    findings, _, outcomes = check_table(CHECKS, AuditContext.of(dataset))
    for outcome in outcomes:
        about_leaks = outcome.check == "target-leak" and outcome.outcome is Outcome.SKIPPED
        if about_leaks or outcome.outcome is Outcome.CRASHED:
            text = (
                f"The check {outcome.check} did not finish, so the dictionary has no "
                f"questions from it: {outcome.reason}"
            )
            notices.append(Finding("unchecked", Level.WARNING, text))
    asked = tuple(finding for finding in findings if answer_cells(finding))
    grid = _grid(dataset, asked)
    if options.dry_run:
        path = None
    elif path:  # asked again, since someone may have saved it meanwhile
        write_bytes(_destination(path, source), to_bytes(grid, path), source.files)
    return Dictionary(
        dataset.name,
        path,
        grid,
        asked,
        tuple(prompts),
        server.origin if server and not options.dry_run else None,
        saved,
        dictionary_command(dataset.suggester, path, back=True, reading=options.reading),
        source,
        options.reading,
        notices=(*notices, *source_notices(dataset)),
        describe=describe_dictionary,
    )


def _destination(path: Path, source: TableSource) -> Path:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError("A dictionary is a workbook or a CSV file. End --out with .xlsx or .csv.")
    require_destination(path, [source])
    if path.exists() and not is_unedited(path):
        raise InputError(
            f"{path} has been edited or is not a dictionary, so it was not overwritten. Choose "
            "another file. To record its edits first, run: tabwitness declare FILE --from PATH"
        )
    return path


def _keep_drafts(
    table: Any,
    source: TableSource,
    dataset: Dataset,
    drafts: dict[str, Draft],
    options: DictionaryOptions,
) -> tuple[TableSource, Path | None]:
    """A file's go to its passport. A frame's or a Dataset's stay in memory."""

    def drafted(passport: Passport) -> Passport:
        known = passport.table.fields_by_name()
        fields = (
            (known.get(name) or Field(name=name)).model_copy(update={"draft": draft})
            for name, draft in drafts.items()
        )
        return passport.with_table(with_fields(passport.table, fields))

    if source.passport_path is None or source.scans is not None:
        return replace(source, stored=drafted(source.passport)), None

    def recorded(now: TableSource, path: Path) -> tuple[Passport, Dataset]:
        return keeping_hash(now, drafted(now.passport).table, dataset, path), dataset

    source, path, passport, _ = update_passport(table, options, recorded)
    return replace(source, stored=passport, on_disk=passport), path


def _grid(dataset: Dataset, asked: Sequence[Finding]) -> Grid:
    questions = defaultdict(list)
    for finding in asked:
        cells = answer_cells(finding)
        answers = listing(f"{text} under {fact}" for fact, text in cells.items())
        advice = f"To confirm it, write {answers}."
        if "known_at" in cells:
            advice = "When is it known? Write before or after under known_at."
            if len(finding.columns) > 1:
                advice = f"This column is one of them. {advice}"
        for name in finding.columns:
            questions[name].append(printable(f"{finding.message} {advice}"))
    has_drafts = any(column.screened.declared.draft for column in dataset.columns)
    rows = []
    for column in dataset.columns:
        row = {NAME: column.name, "found": printable("; ".join(_found(column, dataset)))}
        row["questions"] = "\n".join(questions[column.name])
        if has_drafts:
            draft = column.screened.declared.draft or Draft(model="")
            timing = draft.known_at if draft.target == dataset.passport.target else None
            guesses = {"meaning": draft.meaning, "unit": draft.unit, "known_at": timing}
            row |= {f"model_{fact}": cell_of(guess) for fact, guess in guesses.items()}
        rows.append(row | cells_of(column.screened.declared))
    grid = [list(rows[0]), *(list(row.values()) for row in rows)]
    seal = seal_of(grid)
    stamps = [STAMP, *(stamp_of(row[NAME], {f: row[f] for f in FACTS}, seal) for row in rows)]
    return [[*cells, stamp] for cells, stamp in zip(grid, stamps, strict=True)]


def _found(column: DatasetColumn, dataset: Dataset) -> Iterator[str]:
    screened, count = column.screened, column.count
    yield from (f"the {role}" for role in ROLES if getattr(dataset.passport, role) == column.name)
    if count.missing.count == dataset.rows:
        yield "empty"
    else:
        yield column.type
    if count.moments.count and (screened.is_numeric or screened.is_temporal):
        ends = dict.fromkeys(count.extremes or (count.moments.low, count.moments.high))
        shown = (moment_text(e, column.type) if screened.is_temporal else literal(e) for e in ends)
        yield " to ".join(shown)
    elif column.type == "string" and screened.levels:
        levels = [quoted(level, 24) for level, _ in screened.levels.most_common(_SHOWN_LEVELS)]
        if len(screened.levels) > _MOST_LEVELS:
            yield f"over {_MOST_LEVELS} different values"
        elif len(screened.levels) > _SHOWN_LEVELS:
            yield f"{len(screened.levels)} values, such as {listing(levels[:3])}"
        else:
            yield listing(levels)
    if 0 < count.missing.count < dataset.rows:
        yield f"{percent(count.missing.count / dataset.rows)} missing"
    if codes := [
        suspect.shown for suspect in column.suspects if suspect.watch in column.plan.missing
    ]:
        yield f"missing-value codes: {listing(codes)}"
    meaning = dataset.source.meanings.get(screened.index)
    if meaning and not screened.declared.meaning:
        yield f"labelled in the file as {quoted(meaning, 200)}"
