"""What a derived table's passport takes over from its parent's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.rows import conversion_of
from tabwitness.io.types.formats import DECLARABLE
from tabwitness.io.writing import SEPARATORS
from tabwitness.passports.base import Part
from tabwitness.passports.declarations import ROLES
from tabwitness.passports.files import path_from
from tabwitness.passports.foreign_keys import ForeignKey, Reference
from tabwitness.passports.model import Field, Guessed, Resource, texts_of
from tabwitness.phrasing import plain

# These stay true however the rows are picked or summed up. Keys, claims and bounds may not.
_OF_THE_TABLE = ("sources", "licenses", "population", "time_zone", "versions", "task")
_OF_A_COLUMN = ("meaning", "unit", "known_at", "caps", "not_applicable", "draft", "value_labels")
# These stay true as long as a row is still a row of the parent.
_OF_ITS_ROWS = ("row", "dismissed")
_OF_ITS_CELLS = ("constraints", "reference")


def inherit(
    own: Resource,
    parent: Resource,
    names: list[str],
    extension: str,
    like: Dataset | None,
    folder: Path | None = None,
) -> Resource:
    """The parent's declarations, under those made of an earlier output of the same name.

    `like` is the parent's evidence, if the rows are its rows. Its types and codes then bind too,
    since a part of a table may be too small to show them. `folder` is where the new passport will
    lie, if that is known.
    """
    parent = like.passport if like else parent
    taken = _OF_THE_TABLE + _OF_ITS_ROWS * bool(like)
    update = {name: getattr(own, name) or getattr(parent, name) for name in taken}
    for role in ROLES:
        if getattr(own, role) is None and getattr(parent, role) in names:
            update[role] = getattr(parent, role)
    if like:  # a rule stays even if its column went, so that the next audit says so
        declared = [rule for rule in parent.rules or [] if not rule.learnt]
        rules = {rule.name: rule for rule in [*declared, *(own.rules or [])]}
        update["rules"] = list(rules.values()) or None
        keys = [*_keys_to_files(like, names, folder), *own.foreign_keys]
        own = own.with_foreign_keys(list({frozenset(key.fields): key for key in keys}.values()))
    # We know how we wrote it, so no later command has to guess.
    reading: dict[str, Any] = {}
    if extension in (*SEPARATORS, ".xlsx"):
        reading = {"header": True, "skipLines": 0, "skipFooter": 0}
    if extension in SEPARATORS:
        reading |= {"encoding": "utf-8", "separator": SEPARATORS[extension], "decimal": "."}
    fields, theirs = own.fields_by_name(), parent.fields_by_name()
    for name in names:
        field = fields.get(name) or Field(name=name)
        column = like.by_name.get(name) if like else None
        field = _from_field(field, theirs.get(name) or Field(name=name), bool(like))
        kept = bool(like and column and conversion_of(like, column, extension).keeps_spelling)
        if like and column and not field.meaning:
            meaning = like.source.meanings.get(column.screened.index)
            field = field.model_copy(update={"meaning": meaning})
        fields[name] = _from_bytes(field, column, kept) if column else field
    key = parent.key if like and set(parent.key) <= set(names) else None
    schema = {
        "fields": [fields[name] for name in dict.fromkeys([*names, *fields])],
        "missing_values": own.table_schema.missing_values or parent.table_schema.missing_values,
        "primary_key": own.key or key or None,
    }
    update["table_schema"] = own.table_schema.model_copy(update=schema)
    return own.model_copy(update=update | {"reading": reading or None, "absent_fields": None})


def _keys_to_files(like: Dataset, names: list[str], folder: Path | None) -> Iterator[ForeignKey]:
    """A key within the table is left behind, since the rows that it refers to may be."""
    source = like.table_source
    for key in like.passport.foreign_keys:
        reference, file = key.reference, None
        if reference.path and not reference.is_on_network:
            file = source.passport_folder.absolute() / reference.path
        elif reference.table and not reference.path and source.remote:
            file = source.remote.file
        elif reference.resource in source.parents:
            file = source.parents[reference.resource].file
        if file and set(key.fields) <= set(names):
            path = path_from(folder, file) if folder else file.as_posix()
            moved = Reference(path=path, table=reference.table, fields=reference.fields)
            yield ForeignKey(fields=key.fields, reference=moved)


def own_declarations(table: Resource) -> Resource:
    """An earlier output's passport, less what it only inherited, which may since have changed."""
    if not table.lineage or table.lineage[-1].output.declarations is None:
        return table
    try:
        inherited = Resource.model_validate(table.lineage[-1].output.declarations)
    except ValidationError:
        return table
    theirs, fields = inherited.fields_by_name(), []
    for field in table.table_schema.fields:
        old = theirs.get(field.name) or Field(name=field.name)
        codes = [code for code in field.declared_missing if code not in old.declared_missing]
        update = _cleared(
            field, old, (*_OF_A_COLUMN, *_OF_ITS_CELLS, "parent_type", "day_first", "guessed")
        )
        update |= {"missing_values": ["", *codes] if codes else None}
        same = {
            "type": old.type == field.type,
            "decimalChar": old.decimal_char == field.decimal_char,
        }
        update["declared"] = [
            name
            for name in field.declared or []
            if not (same.get(name) and name in (old.declared or []))
        ]
        fields.append(field.model_copy(update=update))
    schema = _cleared(table.table_schema, inherited.table_schema, ("missing_values", "primary_key"))
    update = _cleared(table, inherited, (*_OF_THE_TABLE, *_OF_ITS_ROWS, *ROLES))
    handed_down = inherited.rules or []
    update["rules"] = [rule for rule in table.rules or [] if rule not in handed_down] or None
    update["table_schema"] = table.table_schema.model_copy(update=schema | {"fields": fields})
    keys = [key for key in table.foreign_keys if key not in inherited.foreign_keys]
    return table.model_copy(update=update).with_foreign_keys(keys)


def _cleared(now: Part, then: Part, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: None for name in names if getattr(now, name) == getattr(then, name)}


def _from_field(own: Field, parent: Field, same_rows: bool) -> Field:
    taken = _OF_A_COLUMN + _OF_ITS_CELLS * same_rows
    update = {name: getattr(own, name) or getattr(parent, name) for name in taken}
    codes = ["", *dict.fromkeys([*own.declared_missing, *parent.declared_missing])]
    update |= {"missing_values": codes if len(codes) > 1 else None, "inferred_missing_values": None}
    if parent.if_declared("type") and not own.if_declared("type"):
        update |= {"type": parent.type, "declared": [*(own.declared or []), "type"]}
    return own.model_copy(update=update)


def proven_codes(column: DatasetColumn) -> list[str]:
    """The proven or declared missing-value codes that occur in it."""
    return [
        suspect.value if isinstance(suspect.value, str) else str(plain(suspect.value))
        for suspect in column.suspects
        if suspect.watch in column.plan.missing and suspect.value is not None
    ]


def _from_bytes(field: Field, column: DatasetColumn, keeps_spelling: bool) -> Field:
    """Codes that were proven in the parent, its type, and how text that was kept is to be read."""
    listed = texts_of(field.missing_values) or [""]
    listed += [code for code in proven_codes(column) if code not in listed]
    format, numbers = column.screened.format, column.screened.survey.tally.numbers
    if format.doubt:  # it stays one until the table's owner settles it
        guessed = {"about": format.doubt, "decimal": format.decimal, "dayFirst": format.day_first}
        field = field.model_copy(update={"guessed": Guessed.model_validate(guessed)})
    elif keeps_spelling and column.screened.is_numeric and not numbers.is_plain(format.decimal):
        marks = [*(field.declared or []), "decimalChar"]
        field = field.model_copy(update={"decimal_char": format.decimal, "declared": marks})
    elif keeps_spelling and (format.layout or "").startswith(("%d", "%m")):
        field = field.model_copy(update={"day_first": format.day_first})
    kind = column.type if column.type in DECLARABLE else None
    return field.model_copy(
        update={"missing_values": listed if len(listed) > 1 else None, "parent_type": kind}
    )
