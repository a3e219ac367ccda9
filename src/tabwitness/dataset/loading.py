"""From a user's table and options to the evidence about it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, cast

from pydantic.alias_generators import to_snake

from tabwitness.dataset.codebooks import with_codebooks
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.held_columns import HeldColumns
from tabwitness.dataset.partial_scan import (
    Batches,
    Needs,
    survey_needed,
    with_whole_rows,
    without_columns,
)
from tabwitness.dataset.screening.plan import Rules, Screening, screen, without_searches
from tabwitness.dataset.screening.view import View
from tabwitness.dataset.source import TableSource
from tabwitness.dataset.suggestions import Suggester
from tabwitness.errors import InputError, NoRows
from tabwitness.io.options import Reading, ReadOptions
from tabwitness.io.source import Source
from tabwitness.io.types.formats import DECLARABLE, ColumnFormat, Known
from tabwitness.options import given_in
from tabwitness.passports.baseline import LearntReading
from tabwitness.passports.files import passport_of
from tabwitness.passports.model import Field, Resource
from tabwitness.phrasing import counted, quoted, suggestion
from tabwitness.scan.local import LocalScan
from tabwitness.scan.running import Progress, Scan
from tabwitness.scan.survey import Survey

# Whether a job will read all the rows of the column with this name.
Uses = Callable[[str], bool]


def scan_dataset(
    table_source: TableSource,
    reading: Reading,
    roles: dict[str, str | None] | None = None,
    progress: Progress | None = None,
    *,
    rules: Rules,
    uses: Uses | None = None,
    needs: Needs | None = None,
    brief: bool = False,
    keep_typed: bool = False,
) -> Dataset:
    """`reading` and `roles` outrank the passport. `rules` run after those for missing codes.

    A `brief` scan serves only to record a passport. `keep_typed` is for a job that writes the rows.
    With `needs`, a large table's other columns may be left out, and no file's hash is taken.
    """
    given = {role: name for role, name in (roles or {}).items() if name is not None}
    passport = table_source.passport.table.model_copy(update=given)
    file, home = table_source.file, table_source.passport_path
    word, usual = (str(file), passport_of(file)) if file else (None, None)
    if remote := table_source.remote:
        word, usual = remote.word, remote.passport
    elsewhere = home != usual
    suggester = Suggester(
        word,
        str(home) if elsewhere else None,
        loaded=table_source.scans is not None,
        choice=tuple(remote.choice.items()) if remote else (),
    )
    has_passport = table_source.stored is not None
    scans, key = table_source.scans, None
    if scans is not None:
        key = passport.model_dump_json(), dict(reading)
        for scanned_for, dataset in scans:
            ran = cast(Dataset, dataset).screening.rules
            if scanned_for == key and rules in (ran, without_searches(ran)):
                return replace(cast(Dataset, dataset), has_passport=has_passport)
    options = read_options(passport, reading)
    source, batches, start_scan = table_source.open(options)
    passport = with_codebooks(passport, source)
    if source.key and not passport.key:
        schema = passport.table_schema.model_copy(update={"primary_key": list(source.key)})
        passport = passport.model_copy(update={"table_schema": schema})
    name = table_source.name
    for role, column in given.items():
        require_column(column, source.names, f"--{role}")
    uses = needs.named if needs else uses
    held = HeldColumns([at for at, column in enumerate(source.names) if uses and uses(column)])
    known, is_local = known_of(source, passport, options, reading), table_source.spark is None

    def local_scan(given: Batches) -> Scan:
        return LocalScan(replace(source, batches=partial(held.filled_from, given)), known, progress)

    def screened(survey: Survey) -> Screening:
        return screen(View.of(survey, _without_padding(source, survey), passport), rules, brief)

    with table_source.watching(), ThreadPoolExecutor(1) as beside_the_scan:
        # A loaded table's scan is kept for other jobs, so it is always whole.
        needs = needs if scans is None else None
        if needs and is_local:
            scan, survey, sampled, unread = survey_needed(source, needs, local_scan, screened)
        else:
            scan = local_scan(source.batches) if uses and is_local else start_scan(known, progress)
            survey, sampled, unread = scan.run_survey(), None, set()
        if survey is None or not survey.rows:
            error = InputError if survey and survey.aside.malformed else NoRows
            raise error(_no_rows(name, survey))
        # Screening leaves a core idle, as the passes do not.
        digest = None if needs else beside_the_scan.submit(table_source.sha256)
        screening = without_columns(sampled, unread) if sampled else screened(survey)
        # A loaded table would hold them for good, and a server may send its rows in a new order.
        keep_typed = keep_typed and scans is None and not remote
        typed = {batch.offset: batch for batch in scan.typed_batches()} if keep_typed else {}
        count, row_keys = scan.run_count(screening.plan)
    dataset = Dataset(
        name,
        digest.result() if digest else None,
        source,
        batches,
        replace(scan.reading, formats=survey.formats),
        survey,
        screening,
        count,
        row_keys,
        has_passport,
        suggester,
        replace(table_source, scans=None),
        held,
        typed,
        sampled,
    )
    if unread and dataset.timeline and dataset.timeline.rests_on_copies:
        dataset = replace(dataset, row_keys=with_whole_rows(row_keys, batches, unread))
    if scans is not None:  # the scan that loaded it stays, and the latest other one
        scans[1:] = [(key, dataset)]
    return dataset


def read_options(passport: Resource, reading: Reading) -> ReadOptions:
    stored: dict[str, Any] = {
        to_snake(name): value for name, value in (passport.reading or {}).items()
    }
    try:
        return ReadOptions(**(stored | given_in(ReadOptions(**reading))))
    except (TypeError, AttributeError):
        ReadOptions(**reading)  # a wrong keyword is the caller's mistake, and stays a TypeError
        raise InputError(
            "The passport's tabwitness:reading is not valid. Remove it, and declare it again."
        ) from None


def known_of(
    source: Source, passport: Resource, options: ReadOptions, reading: Reading
) -> list[Known]:
    """An option given now outranks a column's declaration, which outranks the table's."""
    fields, known = passport.fields_by_name(), []
    for name in source.names:
        field = fields.get(name) or Field(name=name)
        kind = field.if_declared("type") or field.parent_type
        orders = (reading.get("day_first"), field.day_first, options.day_first)
        day_first = next((order for order in orders if order is not None), None)
        decimal = reading.get("decimal") or field.if_declared("decimal_char")
        # A written table's own mark is a point, which says nothing of text that was kept as it was.
        decimal = decimal or (None if field.guessed and options.decimal == "." else options.decimal)
        answers = {"decimal": decimal, "day-first": day_first, "label": field.if_declared("type")}
        guess = None
        if (guessed := field.guessed) and answers[guessed.about] is None:
            guess = ColumnFormat("any", guessed.decimal, guessed.day_first, doubt=guessed.about)
        codes = (*field.declared_missing, *passport.table_missing, *passport.learnt_codes(field))
        kind = kind if kind in DECLARABLE else None
        learnt = field.learnt or LearntReading()
        usual = bool(learnt.text), learnt.decimal, learnt.day_first
        known.append(Known(kind, decimal, day_first, codes, name in passport.key, guess, *usual))
    return known


def require_column(name: str, names: tuple[str, ...], option: str = "") -> None:
    if name not in names:
        asked = f" for {option}" if option else ""
        raise InputError(
            f"The table has no column {quoted(name)}{asked}. {suggestion(name, names)}"
        )


def _no_rows(name: str, survey: Survey | None) -> str:
    if survey and survey.aside.malformed:
        first = survey.aside.malformed_lines[0]
        return (
            f"{name} has no row that fits its header: {counted(survey.aside.malformed, 'line')} "
            f"failed, starting with line {first.place} ({first.reason}). Try --separator or "
            "--skip-lines."
        )
    return f"{name} has a header but no rows. Check how it was exported."


def _without_padding(source: Source, survey: Survey) -> dict[int, str]:
    """Column names by position, less the unnamed and empty columns at either edge."""
    real = [
        at
        for at, column in enumerate(survey.columns)
        if column.filled or at not in source.unnamed or column.tally.placeholders
    ]
    kept = range(real[0], real[-1] + 1)
    names = {at: source.names[at] for at in kept}
    if not source.dialect.header:
        made_up = (at for at in kept if at in source.unnamed)  # not those of key=value folders
        names |= {at: f"column_{place}" for place, at in enumerate(made_up, 1)}
    return names
