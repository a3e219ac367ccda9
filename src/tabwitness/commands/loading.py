"""From a user's table and options to the evidence about it."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import polars as pl
from pydantic.alias_generators import to_snake

from tabwitness.auditing.evidence import Evidence
from tabwitness.auditing.suggesting import Suggester
from tabwitness.errors import InputError
from tabwitness.phrasing import counted, quoted, suggestion
from tabwitness.provenance.files import load_passport, passport_of, sha256_of, write_text
from tabwitness.provenance.model import Field, Passport, Resource
from tabwitness.provenance.parts import is_many, name_of, would_hold
from tabwitness.report.result import Result
from tabwitness.scan.local import LocalScan, Progress
from tabwitness.scan.survey import Survey, type_batch
from tabwitness.screening.planning import screen
from tabwitness.screening.view import View
from tabwitness.table.formats import DECLARABLE, Known
from tabwitness.table.opening import open_table
from tabwitness.table.options import ReadOptions
from tabwitness.table.source import Source

PathLike = str | os.PathLike[str]


class Reading(TypedDict, total=False):
    """Keywords that override the reader's guesses."""

    format: str | None
    encoding: str | None
    separator: str | None
    quote: str | None
    header: bool | None
    skip_lines: int | None
    skip_footer: int | None
    decimal: str | None
    day_first: bool | None
    sheet: str | None


@dataclass(frozen=True)
class Subject:
    """A table and its passport, before either is examined."""

    table: Any  # a frame, or the Path of a file, a folder or a pattern
    passport_path: Path | None
    stored: Passport | None

    @classmethod
    def of(cls, table: Any, passport: PathLike | None, *, must_exist: bool = True) -> "Subject":
        """A passport that was named must exist, unless the command is about to write it."""
        if isinstance(table, str | os.PathLike):
            table = Path(table).expanduser()
        path = None if passport is None else Path(passport).expanduser()
        if path is not None and must_exist and not path.exists():
            raise InputError(
                f"The passport {path} does not exist. Make it with: tabwitness passport"
            )
        if path is None and isinstance(table, Path):
            path = passport_of(table)
        return cls(table, path, load_passport(path) if path and path.exists() else None)

    @property
    def file(self) -> Path | None:
        return self.table if isinstance(self.table, Path) else None

    @property
    def name(self) -> str:
        return name_of(self.file) if self.file else "table"

    @property
    def passport(self) -> Passport:
        return self.stored or Passport.blank()


def require_outside(output: Path, table: Path | None) -> None:
    """Refuses to write over a part of a folder or pattern, or to add one to it."""
    if table and is_many(table) and would_hold(table, output):
        raise InputError(
            f"{output} {'is' if output.exists() else 'would become'} a part of the input {table}, "
            "and inputs are never changed. Name a place outside it."
        )


def save_report(result: Result, path: PathLike, subject: Subject) -> None:
    output = Path(path).expanduser()
    require_outside(output, subject.file)
    for kept in (subject.file, subject.passport_path):
        if kept and kept.exists() and output.exists() and output.samefile(kept):
            raise InputError(
                f"{output} is an input, and inputs are never overwritten. Name another file."
            )
    if output.is_file() and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"{output} exists and is not a page, so it is left alone. Name another file."
        )
    write_text(output, result.to_html())


def examine(
    subject: Subject,
    reading: Reading,
    roles: dict[str, str | None] | None = None,
    progress: Progress | None = None,
) -> Evidence:
    """Scan the table. `reading` and `roles` outrank the passport."""
    given = {role: name for role, name in (roles or {}).items() if name is not None}
    passport = subject.passport.table.model_copy(update=given)
    options = read_options(passport, reading)
    source = open_table(subject.table, options)
    name = subject.name
    for role, column in given.items():
        require_column(column, source.names, f"--{role}")
    scan = LocalScan(source, known_of(source, passport, options, reading), progress)
    with ThreadPoolExecutor(1) as beside_the_scan:
        digest = beside_the_scan.submit(sha256_of, subject.file) if subject.file else None
        survey = scan.run_survey()
        if survey is None or not survey.rows:
            raise InputError(_no_rows(name, survey))
        screening = screen(View.of(survey, _without_padding(source, survey), passport))
        count, row_keys = scan.run_count(screening.plan)
    elsewhere = subject.passport_path != (passport_of(subject.file) if subject.file else None)
    suggester = Suggester(
        str(subject.file) if subject.file else None,
        str(subject.passport_path) if elsewhere else None,
    )
    sha256 = digest.result() if digest else None
    return Evidence(
        name,
        sha256,
        source,
        scan.reading,
        survey,
        screening,
        count,
        row_keys,
        subject.stored is not None,
        suggester,
    )


def read_rows(evidence: Evidence) -> Iterator[dict[str, pl.Series]]:
    """Every row again, in batches: typed, by name, and with proven and declared codes as gaps."""
    for raw in evidence.source.batches():
        yield evidence.named(type_batch(raw, evidence.reading).columns)


def read_options(passport: Resource, reading: Reading) -> ReadOptions:
    stored: dict[str, Any] = {
        to_snake(name): value for name, value in (passport.reading or {}).items()
    }
    try:
        return ReadOptions(**(stored | ReadOptions(**reading).given()))
    except (TypeError, AttributeError):
        ReadOptions(**reading)  # a wrong keyword is the caller's mistake, and stays a TypeError
        raise InputError(
            "The passport's tabwitness:reading is wrong. Remove it, and declare it again."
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
        known.append(
            Known(
                kind if kind in DECLARABLE else None,
                reading.get("decimal") or field.if_declared("decimal_char") or options.decimal,
                next((order for order in orders if order is not None), None),
                (*field.declared_missing, *passport.table_missing),
                name in passport.key,
            )
        )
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
            f"failed, first line {first.place} ({first.reason}). Try --separator or --skip-lines."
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
