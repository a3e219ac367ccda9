"""What the data alone cannot show, and the command that records each answer."""

import re
from collections.abc import Sequence
from pathlib import Path

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.suggestions import Suggester
from tabwitness.findings import Finding
from tabwitness.io.options import Reading
from tabwitness.levels import Level
from tabwitness.passports.dictionary import FACTS, cell_of
from tabwitness.phrasing import counted, listing, literal
from tabwitness.report.blocks import Question

# From this many columns on, one sheet is less work than a command for each.
_MANY_COLUMNS = 8
_KNOWN_AT = re.compile(r"--known-at after|known_at='after'")


def open_questions(dataset: Dataset, findings: Sequence[Finding]) -> list[Question]:
    at_once = []
    if len(dataset.columns) >= 2 * _MANY_COLUMNS or dictionary_hint(dataset, findings):
        known = "A data dictionary has a row for each column, which you fill in and import."
        command = dictionary_command(dataset.suggester, target=dataset.passport.target)
        at_once = [Question("Would you like to answer for all columns at once?", known, command)]
    return [
        *at_once,
        _row(dataset),
        _units(dataset),
        _codes(dataset, findings),
        _population(dataset),
        _groups(dataset),
        _timing(dataset),
        _origin(dataset),
    ]


def answer_cells(finding: Finding) -> dict[str, str]:
    """The cells of a data dictionary that would confirm the finding, if any would."""
    if finding.level is Level.NOTE:
        return {}
    if _KNOWN_AT.search(finding.command or ""):
        return {"known_at": "after"}
    return {fact: cell_of(value) for fact, value in finding.declaration.items() if fact in FACTS}


def dictionary_hint(dataset: Dataset, findings: Sequence[Finding]) -> list[str]:
    """A sentence for the summary, if the findings ask about many columns."""
    asked = {name for finding in findings if answer_cells(finding) for name in finding.columns}
    if len(asked) < _MANY_COLUMNS:
        return []
    command = dictionary_command(dataset.suggester, target=dataset.passport.target)
    return [f"To answer for {len(asked):,} columns at once, run: {command}"]


def dictionary_command(
    suggester: Suggester,
    path: Path | None = None,
    *,
    target: str | None = None,
    back: bool = False,
    reading: Reading | None = None,
) -> str:
    """The command or call that writes a dictionary or, with `back`, takes it back."""
    file = str(path or "dictionary.xlsx")
    in_python = suggester.loaded or suggester.file is None
    if back and path is None:
        return "data = tabwitness.load(table).declare(dictionary=edited_frame)"
    if back:
        return suggester.declare(
            (), **{"dictionary" if in_python else "from": file}, **reading or {}
        )
    options = {"out": file} | ({"target": target} if target else {})
    if not in_python:
        return suggester.declare((), **options).replace("declare", "dictionary", 1)
    options |= (
        {"passport": suggester.passport} if suggester.passport and not suggester.loaded else {}
    )
    keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return f"tabwitness.dictionary({'data' if suggester.loaded else 'table'}, {keywords})"


def _row(dataset: Dataset) -> Question:
    told = dataset.passport
    known = "Counting rows counts people, machines or days only if each has exactly one row."
    if told.row:
        known = f"A row is: {told.row}." + (
            f" The entity column is {told.entity}." if told.entity else ""
        )
    command = None if told.row else dataset.suggester.declare(row="DESCRIPTION", entity="COLUMN")
    return Question("What does one row represent?", known, command)


def _units(dataset: Dataset) -> Question:
    measured = [c for c in dataset.columns if c.screened.is_numeric and c.distinct.count > 2]
    unknown = [
        c.name
        for c in measured
        if not c.screened.declared.unit and c.name not in dataset.time_columns
    ]
    known, command = "Every measured column has a declared unit.", None
    if unknown:
        known = f"No unit is declared for {listing(unknown)}."
        command = dataset.suggester.declare(unknown[:1], unit="UNIT", meaning="HOW IT WAS MEASURED")
    elif not measured:
        known = "The table has no measured numbers."
    if dataset.timeline and dataset.timeline.kind == "datetime" and not dataset.time_zone:
        known += " The time zone is unknown; declare it with --time-zone."
        command = command or dataset.suggester.declare(time_zone="AREA/CITY")
    return Question("How was each number measured, and in what unit?", known, command)


def _codes(dataset: Dataset, findings: Sequence[Finding]) -> Question:
    coded = [f for f in findings if f.check in ("missing-code", "capped") and f.value is not None]
    undeclared = [finding for finding in coded if finding.level is not Level.NOTE]
    values = listing(
        dict.fromkeys(literal(f.value) for f in undeclared or coded if f.value is not None)
    )
    command: str | None = None
    if undeclared:
        known, command = (
            f"Found in the data, and not yet declared: {values}.",
            undeclared[0].command,
        )
    elif coded:
        known = f"Declared: {values}."
    else:
        known = "No code was found, but one that looks like an ordinary value cannot be detected."
        command = dataset.suggester.declare(["COLUMN"], missing=["VALUE"])
    return Question("How are missing values and measurement limits coded?", known, command)


def _population(dataset: Dataset) -> Question:
    population = dataset.passport.population
    known = (
        population
        or "Results apply only to the population that these rows were drawn from. More rows do "
        "not fix selection bias."
    )
    command = (
        None if population else dataset.suggester.declare(population="WHO OR WHAT IS INCLUDED")
    )
    return Question("How were the rows selected?", known, command)


def _groups(dataset: Dataset) -> Question:
    group = dataset.passport.group or dataset.passport.entity
    known = (
        "Rows from the same person, site or batch are not independent. They reduce the effective "
        "sample size, and must stay on one side of a split."
    )
    if group:
        known = f"Rows with the same {group} belong together."
    command = None if group else dataset.suggester.declare(group="COLUMN")
    return Question("Which rows belong together?", known, command)


def _timing(dataset: Dataset) -> Question:
    told = [c.screened.declared for c in dataset.columns if c.screened.declared.known_at]
    late = [field.name for field in told if field.known_at == "after"]
    known = "A column that is recorded after the moment of prediction causes target leakage."
    if told:
        known = (
            f"Declared for {counted(len(told), 'column')}. Known too late: "
            f"{listing(late) or 'none'}."
        )
    command = None if told else dataset.suggester.declare(["COLUMN"], known_at="after")
    return Question("When does each column become known?", known, command)


def _origin(dataset: Dataset) -> Question:
    sources = [source.title or source.path or "" for source in dataset.passport.sources or []]
    known = f"The file's SHA-256 starts with {dataset.sha256[:12]}. " if dataset.sha256 else ""
    known += f"Source: {listing(sources)}." if sources else "Its source is not recorded."
    command = None if sources else dataset.suggester.declare(source="WHERE IT CAME FROM")
    return Question("Where did this table come from?", known, command)
