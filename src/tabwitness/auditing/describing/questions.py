"""What the bytes cannot say, and the command that records each answer."""

from collections.abc import Sequence

from tabwitness.auditing.evidence import Evidence
from tabwitness.auditing.finding import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, literal
from tabwitness.report.blocks import Question


def open_questions(evidence: Evidence, findings: Sequence[Finding]) -> list[Question]:
    return [
        _row(evidence),
        _units(evidence),
        _codes(evidence, findings),
        _population(evidence),
        _groups(evidence),
        _timing(evidence),
        _origin(evidence),
    ]


def _row(evidence: Evidence) -> Question:
    told = evidence.passport
    known = "A count of rows is a count of people, machines or days only if each has one row."
    if told.row:
        known = f"A row is: {told.row}." + (
            f" One object is one {told.entity}." if told.entity else ""
        )
    command = None if told.row else evidence.suggester.declare(row="DESCRIPTION", entity="COLUMN")
    return Question("What is a row, and what is one object?", known, command)


def _units(evidence: Evidence) -> Question:
    measured = [c for c in evidence.columns if c.screened.is_numeric and c.distinct.count > 2]
    unknown = [
        c.name
        for c in measured
        if not c.screened.declared.unit and c.name not in evidence.time_columns
    ]
    known, command = "Every measured column has a declared unit.", None
    if unknown:
        known = f"No unit is declared for {listing(unknown)}."
        command = evidence.suggester.declare(
            unknown[:1], unit="UNIT", meaning="HOW IT WAS MEASURED"
        )
    elif not measured:
        known = "The table has no measured numbers."
    if evidence.timeline and evidence.timeline.kind == "datetime" and not evidence.time_zone:
        known += " The time zone is unknown; declare it with --time-zone."
        command = command or evidence.suggester.declare(time_zone="AREA/CITY")
    return Question("How was each number measured, and in what unit?", known, command)


def _codes(evidence: Evidence, findings: Sequence[Finding]) -> Question:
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
        known = "None was found, but a code that looks like an ordinary value cannot be."
        command = evidence.suggester.declare(["COLUMN"], missing=["VALUE"])
    return Question("How are failures and limits coded?", known, command)


def _population(evidence: Evidence) -> Question:
    population = evidence.passport.population
    known = (
        population
        or "Figures hold only for whatever these rows were drawn from. More rows do not mend a "
        "biased selection."
    )
    command = (
        None if population else evidence.suggester.declare(population="WHO OR WHAT IS INCLUDED")
    )
    return Question("What decides which rows got in?", known, command)


def _groups(evidence: Evidence) -> Question:
    group = evidence.passport.group or evidence.passport.entity
    known = (
        "Rows from one person, site or batch are worth fewer independent rows, and must stay on "
        "one side of a split."
    )
    if group:
        known = f"Rows with the same {group} belong together."
    command = None if group else evidence.suggester.declare(group="COLUMN")
    return Question("Which rows belong together?", known, command)


def _timing(evidence: Evidence) -> Question:
    told = [c.screened.declared for c in evidence.columns if c.screened.declared.known_at]
    late = [field.name for field in told if field.known_at == "after"]
    known = "A column that is written after the moment of prediction flatters any model."
    if told:
        known = (
            f"Declared for {counted(len(told), 'column')}. Known too late: "
            f"{listing(late) or 'none'}."
        )
    command = None if told else evidence.suggester.declare(["COLUMN"], known_at="after")
    return Question("When does each column become known?", known, command)


def _origin(evidence: Evidence) -> Question:
    sources = [source.title or source.path or "" for source in evidence.passport.sources or []]
    known = f"The file's SHA-256 starts with {evidence.sha256[:12]}. " if evidence.sha256 else ""
    known += f"Source: {listing(sources)}." if sources else "Its source is not on record."
    command = None if sources else evidence.suggester.declare(source="WHERE IT CAME FROM")
    return Question("Which bytes and steps made this table?", known, command)
