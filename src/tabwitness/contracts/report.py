"""A saved passport or a dictionary, in the words of the options that declare its facts."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic.alias_generators import to_snake

from tabwitness.contracts.result import Dictionary, SavedPassport
from tabwitness.passports.dictionary import FACTS, NAME, REMARKS
from tabwitness.passports.model import Constraints, Dismissal, Field, Resource, texts_of
from tabwitness.passports.rules import Rule
from tabwitness.phrasing import counted, listing, percent, plain, quoted
from tabwitness.report.blocks import Block, Document, Facts, Paragraph, Section, Table
from tabwitness.results.sections import (
    notices_section,
)

_SHOWN_COLUMNS = 25
_SHOWN_VALUES = 8
_SHOWN_QUESTIONS = 8


def describe_passport(result: SavedPassport) -> Document:
    table, seen = result.passport.table, result.passport.table.observed
    fields = [
        field
        for field in table.table_schema.fields
        if result.columns is None or field.name in result.columns
    ]
    said = [] if result.columns else _of_the_table(table)
    said += [
        ("dismissed", _dismissal(dismissal))
        for dismissal in table.dismissed or []
        if not result.columns or dismissal.column in result.columns
    ]
    said += [
        (rule.name, _rule(rule))
        for rule in table.rules or []
        if not result.columns or {*rule.columns} & {*result.columns}
    ]
    said += [
        ("foreign key", f"{', '.join(key.fields)} refers to {key.target}")
        for key in table.foreign_keys
        if not result.columns or {*key.fields} & {*result.columns}
    ]
    blocks: list[Block] = [Facts(said)] if said else []
    if fields:
        rows = [_row(field) for field in fields[:_SHOWN_COLUMNS]]
        blocks.append(Table(("Column", "Type", "Missing-value codes", "Declared"), rows))
    if (more := len(fields) - _SHOWN_COLUMNS) > 0:
        blocks.append(Paragraph(f"The file has {counted(more, 'more column')}.", quiet=True))
    summary = f"{counted(seen.rows, 'row')} x {counted(seen.columns, 'column')}" if seen else ""
    section = Section(
        "Recorded facts", blocks or [Paragraph("Nothing is declared.")], in_terminal=True
    )
    if result.edits is not None:
        changes = [(*edit[:2], edit.new or "(withdrawn)", edit.old) for edit in result.edits]
        section = _long_section("Changes", ("Column", "Fact", "Now", "Before"), changes)
    sections = [section, notices_section(result.notices)]
    return Document("passport", result.name, summary, result.verdict, result.level, sections)


def _long_section(title: str, headings: tuple[str, ...], rows: Sequence[Sequence[str]]) -> Section:
    blocks: list[Block] = [Table(headings, rows[:_SHOWN_COLUMNS], wraps=True)]
    if (more := len(rows) - _SHOWN_COLUMNS) > 0:
        blocks.append(
            Paragraph(f"{more:,} more are not shown. Pass --json to see them all.", quiet=True)
        )
    return Section(title, blocks, in_terminal=True)


def describe_dictionary(result: Dictionary) -> Document:
    rows = result.to_polars().fill_null("").to_dicts()
    asked = sum(bool(row["questions"]) for row in rows)
    summary = f"{counted(len(rows), 'column')}, {asked:,} with questions"
    verdict = f"Wrote {result.out}" if result.out else "Nothing was written"
    steps = [("Fill it in, then run", result.next_command)]
    if result.endpoint:
        calls = counted(len(result.prompts), "prompt")
        kept = result.passport_path or "the result's dataset"
        sent = f"{calls} without cell values went to {result.endpoint}. The answers are in {kept}."
        steps.insert(0, ("model", sent))
    unsent = [] if result.endpoint else [Paragraph(prompt) for prompt in result.prompts]
    questions = [(str(finding.level), finding.message) for finding in result.questions]
    if (more := len(questions) - _SHOWN_QUESTIONS) > 0:
        questions[_SHOWN_QUESTIONS:] = [("", f"The dictionary has {more:,} more.")]
    table = [
        (
            row[NAME],
            row["found"],
            _in_line({fact: row[fact] for fact in FACTS}),
            _in_line({name: row.get(name) for name in REMARKS if name.startswith("model_")}),
            row["questions"],
        )
        for row in rows
    ]
    headings = ("Column", "Found", "Declared", "Model's suggestion", "Questions")
    used = [place for place in range(len(headings)) if any(row[place] for row in table)]
    shown, *cells = (tuple(row[place] for place in used) for row in (headings, *table))
    sections = [
        Section("What would be sent", unsent, in_terminal=True),
        Section("Questions", [Facts(questions)], in_terminal=True),
        Section("Fill it in", [] if unsent else [Facts(steps)], in_terminal=True),
        notices_section(result.notices),
        Section("Columns", [Table(shown, cells, wraps=True)]),
    ]
    return Document("dictionary", result.name, summary, verdict, result.level, sections)


def _values(values: Iterable[object] | None) -> str:
    words = (quoted(value) if isinstance(value, str) else str(value) for value in values or [])
    return listing(words, _SHOWN_VALUES)


def _given(facts: dict[str, object]) -> list[tuple[str, str]]:
    return [(name, str(value)) for name, value in facts.items() if value not in (None, "")]


def _in_line(facts: dict[str, Any]) -> str:
    return "; ".join(map(" ".join, _given(facts)))


def _of_the_table(table: Resource) -> list[tuple[str, str]]:
    claims = table.claims.model_dump(by_alias=False) if table.claims else {}
    reading = {
        to_snake(name).replace("_", "-"): _values([value])
        for name, value in (table.reading or {}).items()
    }
    return _given(
        {
            "row": table.row,
            "population": table.population,
            "source": "; ".join(
                source.title or source.path or "" for source in table.sources or []
            ),
            "licence": "; ".join(
                str(licence.get("title") or licence.get("name") or licence.get("path") or "")
                for licence in table.licenses or []
            ),
            "entity": table.entity,
            "group": table.group,
            "time": table.time,
            "target": table.target,
            "task": table.task,
            "key": listing(table.key, _SHOWN_VALUES),
            "time zone": table.time_zone,
            "missing": _values(table.table_missing),
            "version": _in_line(table.versions or {}),
            "claimed": _in_line({name.replace("_", " "): claim for name, claim in claims.items()}),
            "reading": _in_line(reading),
        }
    )


def _dismissal(dismissal: Dismissal) -> str:
    value = f" of {quoted(dismissal.value)}" if dismissal.value is not None else ""
    return f"{dismissal.check}{value} in {dismissal.column or 'every column'}: {dismissal.reason}"


def _rule(rule: Rule) -> str:
    remarks = [word for word in ("learnt", "struck") if getattr(rule, word)]
    if rule.mostly < 1:
        remarks.append(f"{percent(1 - rule.mostly)} tolerated")
    return f"{rule.sentence} ({', '.join(remarks)})" if remarks else rule.sentence


def _row(field: Field) -> tuple[str, ...]:
    limits, inapplicable = field.constraints or Constraints(), field.not_applicable or []
    mark = field.if_declared("decimal_char")
    said = {
        "type": field.if_declared("type"),
        "unit": field.unit,
        "meaning": field.meaning,
        "missing": _values(code for code in field.declared_missing if code not in inapplicable),
        "not applicable": _values(inapplicable),
        "min": limits.minimum,
        "max": limits.maximum,
        "allowed": _values(limits.enum),
        "cap": _values(map(plain, field.caps or [])),
        "known": field.known_at and f"{field.known_at} the prediction",
        "reference": field.reference,
        "decimal": mark and quoted(mark),
        "day" if field.day_first else "month": None if field.day_first is None else "first",
    }
    codes = _values(filter(None, texts_of(field.missing_values)))
    return field.name, field.type or "", codes, _in_line(said)
