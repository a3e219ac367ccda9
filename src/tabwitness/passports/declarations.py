"""Recording what a person knows in a passport."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from pydantic.alias_generators import to_camel

from tabwitness.errors import InputError
from tabwitness.options import given_in
from tabwitness.passports.model import (
    Claims,
    Constraints,
    Dismissal,
    Field,
    Resource,
    Source,
    texts_of,
)
from tabwitness.passports.options import Declaration
from tabwitness.passports.rules import Rule
from tabwitness.phrasing import listing, plain, quoted, suggestion

_PLAIN_COLUMN = ("meaning", "unit", "known_at", "reference")
_PLAIN_TABLE = ("row", "population", "entity", "group", "time", "target", "task", "time_zone")
_CONSTRAINTS = {"min": "minimum", "max": "maximum", "allowed": "enum"}
_CLAIMS = ("rows", "start", "end", "licence")
_NEEDS_COLUMN = (
    *_PLAIN_COLUMN,
    *_CONSTRAINTS,
    "type",
    "not_applicable",
    "cap",
    "pattern",
    "foreign_key",
)
_NEEDS_NO_COLUMN = (*_PLAIN_TABLE, *_CLAIMS, "key", "source", "version", "rule")
ROLES = ("entity", "group", "time", "target")


def record(
    table: Resource, columns: Sequence[str], said: Declaration, reading: Mapping[str, Any]
) -> Resource:
    """`reading` holds the reader's options, which are declarations too."""
    given = given_in(said)
    _require_sense(given, columns, reading)
    forgotten = [name.lstrip("-").replace("-", "_") for name in said.forget]
    reading = dict(reading)
    if columns:
        spelling = {name: reading.pop(name) for name in ("decimal", "day_first") if name in reading}
        for name in columns:
            field = table.fields_by_name().get(name, Field(name=name))
            field = _on_field(_forget_field(field, forgotten), given | spelling)
            table = with_fields(table, [field])
    else:
        table = _on_table(_forget_table(table, forgotten), given)
    if said.dismiss == "delivery" and not columns and said.value is None:
        raise InputError(
            "That would switch off the comparison for every later delivery. To accept this one, "
            "run: tabwitness baseline. To dismiss one case permanently, pass a column or a "
            "--value, such as --value volume."
        )
    scope: Sequence[str | None] = columns or [None]
    dismissed = table.dismissed or []
    if "dismiss" in forgotten or "all" in forgotten:
        dismissed = [
            dismissal for dismissal in dismissed if columns and dismissal.column not in columns
        ]
    for column in scope if said.dismiss and said.reason else ():
        value = None if said.value is None else _text(said.value)
        same = (said.dismiss, column, value)
        dismissed = [
            dismissal
            for dismissal in dismissed
            if (dismissal.check, dismissal.column, dismissal.value) != same
        ]
        dismissed.append(
            Dismissal(check=str(said.dismiss), column=column, value=value, reason=str(said.reason))
        )
    rules = [rule for rule in table.rules or [] if not _is_forgotten(rule, columns, forgotten)]
    table = table.model_copy(update={"rules": rules or None})
    if {"foreign_key", "all"} & {*forgotten}:
        keys = [key for key in table.foreign_keys if not {*key.fields} & {*columns}]
        table = table.with_foreign_keys(keys)
    reading = {**(table.reading or {}), **{to_camel(name): v for name, v in reading.items()}}
    return mark(
        table.model_copy(update={"dismissed": dismissed or None, "reading": reading or None})
    )


def _is_forgotten(rule: Rule, columns: Sequence[str], forgotten: Sequence[str]) -> bool:
    if rule.learnt:
        return False
    if rule.kind == "pattern":
        return rule.columns[0] in columns and bool({"pattern", "all"} & {*forgotten})
    return "rule" in forgotten


def mark(table: Resource) -> Resource:
    """List what was declared, for whoever reads the file."""
    names = (*_PLAIN_TABLE, "claims", "reading", "versions", "dismissed", "sources", "licenses")
    marks = [to_camel(name) for name in names if getattr(table, name)]
    if table.key:
        marks.append("primaryKey")
    if table.table_missing:
        marks.append("missingValues")
    if any(not rule.learnt for rule in table.rules or []):
        marks.append("rules")
    if table.foreign_keys:
        marks.append("foreignKeys")
    return table.model_copy(update={"declared": marks or None})


def mark_field(field: Field) -> Field:
    names = (*_PLAIN_COLUMN, "constraints", "not_applicable", "caps", "day_first", "value_labels")
    marks = [name for name in field.declared or [] if name in ("type", "decimalChar")]
    marks += [to_camel(name) for name in names if getattr(field, name) is not None]
    if field.declared_missing:
        marks.append("missingValues")
    return field.model_copy(update={"declared": sorted(set(marks)) or None})


def _require_sense(
    given: dict[str, Any], columns: Sequence[str], reading: Mapping[str, Any]
) -> None:
    if not given and not reading:
        raise InputError("Nothing to declare. See the options with: tabwitness declare --help")
    for name in given:
        option = "--" + name.replace("_", "-")
        if name in _NEEDS_COLUMN and not columns:
            raise InputError(f"{option} applies to a column. Put the column's name after the file.")
        if name in _NEEDS_NO_COLUMN and columns:
            raise InputError(
                f"{option} applies to the whole table. Leave out the column after the file."
            )
    if "dismiss" in given and not given.get("reason", "").strip():
        raise InputError("--dismiss needs a --reason, for whoever reads the passport next.")
    if "dismiss" not in given and given.keys() & {"reason", "value"}:
        raise InputError("--reason and --value require --dismiss CHECK.")
    if "mostly" in given and not given.keys() & {"rule", "pattern"}:
        raise InputError("--mostly requires --rule or --pattern.")
    if not 0 < given.get("mostly", 1) <= 1:
        raise InputError("--mostly must be a proportion above 0 and up to 1, such as 0.99.")
    if given.get("known_at") not in (None, "before", "after"):
        raise InputError('--known-at must be "before" or "after" the moment of prediction.')
    if given.get("task") not in (None, "forecast"):
        raise InputError('--task can only be "forecast". For any other task, leave it out.')
    if given.get("rows", 0) < 0:
        raise InputError("--rows cannot be negative.")
    if any("=" not in pair for pair in given.get("version", ())):
        raise InputError("--version takes NAME=VERSION, such as sensor=2.1.")
    for name in given.keys() & {"start", "end"}:
        moment_of(given[name])
    if "time_zone" in given:
        zone_of(given["time_zone"])


def moment_of(text: str) -> datetime:
    """An ISO date or time as written, whatever its zone."""
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        raise InputError(
            f"{quoted(text)} is not a date. Write it as 2024-03-31 or 2024-03-31T18:00."
        ) from None


def zone_of(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise InputError(
            f"{quoted(name)} is not a time zone. Use a name such as Europe/Rome or UTC."
        ) from None


def _text(value: str | float) -> str:
    return str(plain(value) if isinstance(value, float) else value).strip()


def _union(old: Sequence[Any] | None, new: Sequence[Any]) -> list[Any]:
    return [*(old or []), *(value for value in dict.fromkeys(new) if value not in (old or []))]


def with_fields(table: Resource, fields: Iterable[Field]) -> Resource:
    absent = {field.name: field for field in table.absent_fields or []}
    present = {field.name: field for field in table.table_schema.fields}
    for field in fields:
        if field.name not in absent:
            present[field.name] = field
        elif field.declared:
            absent[field.name] = field
        else:
            del absent[field.name]
    schema = table.table_schema.model_copy(update={"fields": list(present.values())})
    update = {"table_schema": schema, "absent_fields": list(absent.values()) or None}
    return table.model_copy(update=update)


def record_field(field: Field, said: Declaration) -> Field:
    """`record` for one column's own facts."""
    return _on_field(_forget_field(field, said.forget), given_in(said))


def _on_field(field: Field, given: dict[str, Any]) -> Field:
    update = {name: given[name] for name in (*_PLAIN_COLUMN, "day_first") if name in given}
    for option, name in (("type", "type"), ("decimal", "decimal_char")):
        if option in given:
            update[name] = given[option]
            update["declared"] = [*update.get("declared", field.declared or []), to_camel(name)]
    inapplicable = [_text(value) for value in given.get("not_applicable", ())]
    if codes := [_text(value) for value in given.get("missing", ())] + inapplicable:
        new = [text for text in ["", *codes] if text not in texts_of(field.missing_values)]
        update["missing_values"] = _union(field.missing_values, new)
        inferred = [text for text in field.inferred_missing_values or [] if text not in codes]
        update["inferred_missing_values"] = inferred or None
    if inapplicable:
        update["not_applicable"] = _union(field.not_applicable, inapplicable)
    if "cap" in given:
        update["caps"] = _union(field.caps, given["cap"])
    if limits := {name: given[option] for option, name in _CONSTRAINTS.items() if option in given}:
        update["constraints"] = (field.constraints or Constraints()).model_copy(update=limits)
    return mark_field(field.model_copy(update=update))


def _on_table(table: Resource, given: dict[str, Any]) -> Resource:
    update = {name: given[name] for name in _PLAIN_TABLE if name in given}
    if claims := {name: given[name] for name in _CLAIMS if name in given}:
        claims["read_on"] = date.today().isoformat()
        update["claims"] = (table.claims or Claims()).model_copy(update=claims)
    if "licence" in given:
        update["licenses"] = [_licence(given["licence"])]
    if "source" in given and all(source.title != given["source"] for source in table.sources or []):
        update["sources"] = [*(table.sources or []), Source(title=given["source"])]
    if "version" in given:
        update["versions"] = (table.versions or {}) | dict(
            p.split("=", 1) for p in given["version"]
        )
    schema: dict[str, Any] = {}
    if "key" in given:
        schema["primary_key"] = list(given["key"])
    if "missing" in given:
        codes = ["", *map(_text, given["missing"])]
        schema["missing_values"] = _union(table.table_schema.missing_values, codes)
    update["table_schema"] = table.table_schema.model_copy(update=schema)
    return table.model_copy(update=update)


def _licence(text: str) -> dict[str, str]:
    """The standard wants an identifier or an address, and allows a title beside either."""
    if "://" in text:
        return {"path": text}
    name = "-".join(
        "".join(c if (c.isascii() and c.isalnum()) or c in "._-" else " " for c in text).split()
    )
    return {"name": name or "other", "title": text}


def _require_forgettable(names: Sequence[str], choices: Sequence[str], subject: str) -> None:
    for name in names:
        if name not in choices:
            options = [choice.replace("_", "-") for choice in choices]
            hint = suggestion(name, options)
            hint = hint if hint.startswith("Did") else f"Choose from {listing(options, 40)}."
            raise InputError(f"There is no {quoted(name)} to forget about {subject}. {hint}")


def _forget_field(field: Field, names: Sequence[str]) -> Field:
    choices = (*_NEEDS_COLUMN, "missing", "decimal", "day_first", "dismiss", "all")
    _require_forgettable(names, choices, "a column")
    names = choices if "all" in names else names
    update: dict[str, Any] = {name: None for name in (*_PLAIN_COLUMN, "day_first") if name in names}
    marks = {"type": "type", "decimalChar": "decimal"}
    update["declared"] = [name for name in field.declared or [] if marks.get(name) not in names]
    if "cap" in names:
        update["caps"] = None
    if "missing" in names or "not_applicable" in names:
        gone = field.declared_missing if "missing" in names else field.not_applicable or []
        kept = [value for value in field.missing_values or [] if texts_of([value])[0] not in gone]
        update |= {"missing_values": kept or None, "not_applicable": None}
    if field.constraints:
        left = field.constraints.model_copy(
            update={name: None for option, name in _CONSTRAINTS.items() if option in names}
        )
        update["constraints"] = left if left.model_dump(exclude_none=True) else None
    return field.model_copy(update=update)


def _forget_table(table: Resource, names: Sequence[str]) -> Resource:
    _require_forgettable(names, (*_NEEDS_NO_COLUMN, "missing", "reading", "dismiss"), "the table")
    places = {"source": "sources", "version": "versions", "licence": "licenses"}
    places |= {name: name for name in (*_PLAIN_TABLE, "reading")}
    update: dict[str, Any] = {places[name]: None for name in names if name in places}
    if table.claims:
        left = table.claims.model_copy(update={name: None for name in _CLAIMS if name in names})
        update["claims"] = left if any(getattr(left, c) is not None for c in _CLAIMS) else None
    places = {"key": "primary_key", "missing": "missing_values"}
    gone = {places[name]: None for name in names if name in places}
    update["table_schema"] = table.table_schema.model_copy(update=gone)
    return table.model_copy(update=update)
