"""The passport as a Data Package v2. Our own properties start with `tabwitness:`.

Anything in it counts as declared by a person, except what the bytes give: the hash, size,
encoding, dialect, types that are not marked as declared, `inferredMissingValues` and the lineage.
A model's `draft` is no declaration either. Properties that we do not know are kept as they are.
"""

import os
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    FiniteFloat,
    SerializerFunctionWrapHandler,
    StrictInt,
    field_validator,
    model_serializer,
    model_validator,
)
from pydantic import Field as Property
from pydantic.alias_generators import to_camel

from tabwitness.passports.account import Account
from tabwitness.passports.base import Cell, Part
from tabwitness.passports.baseline import Baseline, LearntReading, Size
from tabwitness.passports.foreign_keys import ForeignKey
from tabwitness.passports.rules import MOST_RULES, Rule

FORMAT = 1
PROFILE = "https://datapackage.org/profiles/2.0/datapackage.json"
# What file systems allow, in bytes, less room for the folder that a path starts from.
_LONGEST_NAME, _LONGEST_PATH = 255, 3000
_READ_AS = "tabwitness:readAs"
_WIDENED = ("number", "integer")


def _require_path(text: str) -> str:
    path = os.fsencode(text)
    longest = max(map(len, path.split(b"/")))
    if not path or b"\0" in path or longest > _LONGEST_NAME or len(path) > _LONGEST_PATH:
        raise ValueError("no file can have this path")
    return text


Bound = StrictInt | FiniteFloat | Cell


def _ours(name: str, default: Any = None) -> Any:
    return Property(default=default, alias=f"tabwitness:{name}")


class LabelledValue(Part):
    value: Cell
    label: str | None = None


def texts_of(values: list[str | LabelledValue] | None) -> list[str]:
    return [value if isinstance(value, str) else value.value for value in values or []]


class Constraints(Part):
    minimum: Bound | None = None
    maximum: Bound | None = None
    enum: list[bool | Bound] | None = None
    required: bool | None = None
    unique: bool | None = None


class Guessed(Part):
    """How a column was read in the table that this one was made from, where that was in doubt."""

    about: Literal["decimal", "day-first", "label"]
    decimal: Literal[".", ","] = "."
    day_first: bool = True


class Draft(Part):
    """A language model's guesses about a column. They are never declarations."""

    model: str
    meaning: str | None = None
    unit: str | None = None
    known_at: Literal["before", "after"] | None = None
    target: str | None = None  # whose prediction `known_at` is about


class Field(Part):
    name: str
    type: str | None = None
    format: str | None = None
    decimal_char: str | None = None
    group_char: str | None = None
    bare_number: bool | None = None
    missing_values: list[Cell | LabelledValue] | None = None
    constraints: Constraints | None = None
    declared: list[str] | None = _ours("declared")
    inferred_missing_values: list[str] | None = _ours("inferredMissingValues")
    not_applicable: list[Cell] | None = _ours("notApplicable")
    caps: list[FiniteFloat] | None = _ours("caps")
    meaning: str | None = _ours("meaning")
    # Not the standard's `categories`, which would forbid the values that have no label.
    value_labels: list[LabelledValue] | None = _ours("valueLabels")
    unit: str | None = _ours("unit")
    known_at: Literal["before", "after"] | None = _ours("knownAt")
    reference: str | None = _ours("reference")
    day_first: bool | None = _ours("dayFirst")
    guessed: Guessed | None = _ours("guessed")
    draft: Draft | None = _ours("draft")
    learnt: LearntReading | None = _ours("learnt")  # by `baseline`
    parent_type: str | None = _ours("parentType")  # in the table that this one was made from
    # The type to show other tools, where by ours they would get other values.
    standard_type: str | None = Property(default=None, exclude=True)

    @model_serializer(mode="wrap")
    def _show_standard_type(self, dump: SerializerFunctionWrapHandler) -> Any:
        document = dump(self)
        if self.standard_type:
            hidden = ("type", "format", "constraints") if self.standard_type == "any" else ("type",)
            ours = {name: document.pop(name) for name in hidden if name in document}
            document |= {"type": self.standard_type, _READ_AS: ours}
        return document

    @model_validator(mode="before")
    @classmethod
    def _restore_own_type(cls, document: Any) -> Any:
        """A type or constraints that were since edited by hand outrank the hidden ones."""
        if not isinstance(document, dict) or not isinstance(document.get(_READ_AS), dict):
            return document
        shown = {name: value for name, value in document.items() if name != _READ_AS}
        ours = document[_READ_AS]
        if shown.get("type") == "any" or (shown.get("type"), ours.get("type")) == _WIDENED:
            shown["standard_type"] = shown.pop("type")
        return ours | shown

    @property
    def declared_missing(self) -> list[str]:
        inferred = {"", *(self.inferred_missing_values or [])}
        return [text for text in texts_of(self.missing_values) if text not in inferred]

    def if_declared(self, name: Literal["type", "decimal_char"]) -> str | None:
        value: str | None = getattr(self, name)
        return value if to_camel(name) in (self.declared or []) else None


class Schema(Part):
    fields: list[Field] = Property(default=[])
    missing_values: list[Cell | LabelledValue] | None = None
    primary_key: list[str] | str | None = None
    # What another tool wrote here is kept, even if it is no key that we can check.
    foreign_keys: list[Annotated[ForeignKey | Any, Property(union_mode="left_to_right")]] | None = (
        None
    )


class Dismissal(Part):
    check: str
    reason: str
    column: str | None = None  # None for every column
    value: Cell | None = None  # None for every value
    within: tuple[float, float] | None = None  # the column's range when outliers were dismissed
    size: Size | None = None  # of its finding at the time. None answers a finding of any size


class Claims(Part):
    """What the publisher says of the table, and the day that it was read."""

    rows: Annotated[int, Property(ge=0)] | None = None
    start: str | None = None
    end: str | None = None
    licence: str | None = None
    read_on: str | None = None


class Observed(Part):
    """What the bytes show."""

    rows: int
    columns: int
    start: str | None = None
    end: str | None = None


class Source(Part):
    title: str | None = None
    path: str | None = None


class Origin(Part):
    """Where a table lay that is not simply a file. No address is contacted unless a user asks."""

    address: str | None = None  # without its password. None if the snapshot has a path
    table: str | None = None
    query: str | None = None
    version: str | None = None  # of a table that has versions


class Snapshot(Part):
    """A table as a step found or left it. A frame has no path and no hash."""

    # Relative to the passport that holds the step.
    path: Annotated[str, AfterValidator(_require_path)] | None = None
    hash: str | None = None
    rows: int = 0
    content: str | None = None  # a hash of the values, whatever the format's bytes
    declarations: dict[str, Any] | None = None  # an input's at the time; an output's inherited
    origin: Origin | None = None


class Step(Part):
    """One command on the way from the original table to this one."""

    command: str
    options: dict[str, Any] = Property(default={})
    seed: int | None = None
    version: str
    inputs: list[Snapshot]
    output: Snapshot
    part: str | None = None  # which of the command's tables it is
    fitted_on: int | None = None  # the place among `inputs` of the table that it learnt from
    libraries: dict[str, str] | None = None
    account: Account | None = None  # for people to read. Replay does not use it

    @model_validator(mode="after")
    def _migrate(self) -> "Step":
        """Version 0.2 stored embed's `column` under another name."""
        if self.command == "embed" and "columns" in self.options:
            self.options["column"] = self.options.pop("columns")
        return self


class Whole(Part):
    """A table of many files. Each of them is a further resource of the package."""

    path: str  # the folder or pattern
    hash: str  # not the standard's `hash`, which would be of the files' bytes end to end


class Resource(Part):
    name: str = "table"
    type: str = "table"
    path: str | list[str] | None = None
    data: list[Any] | None = None
    format: str | None = None
    compression: str | None = None
    encoding: str | None = None
    bytes: int | None = None
    hash: str | None = None
    dialect: dict[str, Any] | None = None
    sources: list[Source] | None = None
    licenses: list[dict[str, Any]] | None = None
    table_schema: Schema = Property(default=Schema.model_construct(), alias="schema")
    declared: list[str] | None = _ours("declared")
    parts: Whole | None = _ours("parts")
    observed: Observed | None = _ours("observed")
    claims: Claims | None = _ours("claims")
    reading: dict[str, str | bool | int] | None = _ours("reading")
    row: str | None = _ours("row")
    population: str | None = _ours("population")
    entity: str | None = _ours("entity")
    group: str | None = _ours("group")
    time: str | None = _ours("time")
    target: str | None = _ours("target")
    task: Literal["forecast"] | None = _ours("task")
    time_zone: str | None = _ours("timeZone")
    versions: dict[str, str] | None = _ours("versions")
    dismissed: list[Dismissal] | None = _ours("dismissed")
    rules: Annotated[list[Rule], Property(max_length=MOST_RULES)] | None = _ours("rules")
    # The standard's `foreignKeys` can refer only to tables of the same package.
    outside_keys: list[ForeignKey] | None = _ours("foreignKeys")
    # Columns that the table no longer has, kept for what was declared about them.
    absent_fields: list[Field] | None = _ours("absentFields")
    # For each dictionary that was taken back, by column, the hashes of its cells at the time.
    dictionaries: dict[str, dict[str, dict[str, str]]] | None = _ours("dictionaries")
    baseline: Baseline | None = _ours("baseline")
    lineage: list[Step] | None = _ours("lineage")  # oldest first

    def declarations(self) -> dict[str, Any]:
        """All that bears on how the table is read and judged, as plain data."""
        bytes_only = {"lineage", "hash", "bytes", "path", "data", "dialect", "observed", "claims"}
        left_out = {*bytes_only, "parts", "dictionaries", "baseline"}
        rules = [rule for rule in self.rules or [] if not rule.learnt] or None
        declared = self.model_copy(update={"rules": rules})
        return declared.model_dump(mode="json", exclude_none=True, exclude=left_out)

    @property
    def digest(self) -> str | None:
        """The recorded hash, of one file or of many."""
        return self.parts.hash if self.parts else self.hash

    def fields_by_name(self) -> dict[str, Field]:
        return {
            field.name: field for field in [*(self.absent_fields or []), *self.table_schema.fields]
        }

    def learnt_codes(self, field: Field) -> list[str]:
        """The missing-value codes that good deliveries proved, unless a person has overruled."""
        overruled = {
            dismissal.value
            for dismissal in self.dismissed or []
            if dismissal.check == "missing-code" and dismissal.column in (None, field.name)
        }
        codes = field.learnt.codes or [] if field.learnt and None not in overruled else []
        return [code for code in codes if code not in overruled]

    @property
    def key(self) -> list[str]:
        key = self.table_schema.primary_key
        return [key] if isinstance(key, str) else key or []

    @property
    def foreign_keys(self) -> list[ForeignKey]:
        keys = [*(self.table_schema.foreign_keys or []), *(self.outside_keys or [])]
        return [key for key in keys if isinstance(key, ForeignKey)]

    def with_foreign_keys(self, keys: list[ForeignKey]) -> "Resource":
        stored = self.table_schema.foreign_keys or []
        inside = [key for key in stored if key in keys or not isinstance(key, ForeignKey)]
        inside += [key for key in keys if key not in inside and not key.reference.name]
        schema = self.table_schema.model_copy(update={"foreign_keys": inside or None})
        outside = [key for key in keys if key not in inside]
        return self.model_copy(update={"table_schema": schema, "outside_keys": outside or None})

    @property
    def table_missing(self) -> list[str]:
        return [text for text in texts_of(self.table_schema.missing_values) if text]


class Passport(Part):
    profile: str = Property(default=PROFILE, alias="$schema")
    format: int = _ours("format", FORMAT)
    resources: Annotated[list[Resource], Property(min_length=1)]

    @field_validator("resources")
    @classmethod
    def _describe_one_table(cls, resources: list[Resource]) -> list[Resource]:
        if len(resources) > 1 and resources[0].parts is None:
            raise ValueError("a passport describes one table, and this lists several")
        return resources

    @classmethod
    def blank(cls) -> "Passport":
        """Unvalidated, so that a table with no passport does not wait for the validators."""
        return cls.model_construct(resources=[Resource.model_construct()])

    @property
    def table(self) -> Resource:
        return self.resources[0]

    @property
    def files(self) -> list[Resource]:
        """The parts, if the table has several."""
        return self.resources[1:]

    def with_table(self, table: Resource, files: list[Resource] | None = None) -> "Passport":
        files = self.files if files is None else files
        return self.model_copy(update={"resources": [table, *(files if table.parts else [])]})

    def to_dict(self) -> dict[str, Any]:
        document = self.model_dump(mode="json", exclude_none=True)
        for file in document["resources"][1:]:
            if file["schema"] == {"fields": []}:  # other tools would read that as "no columns"
                del file["schema"]
        return document
