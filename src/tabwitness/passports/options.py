"""The facts that a person can declare."""

from collections.abc import Sequence
from typing import Annotated, Any

from tabwitness.options import Option, OptionGroup

Value = str | int | float


class Declaration(OptionGroup):
    """What one `declare` call says."""

    missing: Annotated[
        Sequence[Value],
        Option("Column: a value that means missing; with no column, in all of them.", "VALUE"),
    ] = ()
    not_applicable: Annotated[
        Sequence[Value], Option("Column: a value that means there is nothing to know.", "VALUE")
    ] = ()
    cap: Annotated[
        Sequence[float], Option('Column: a value that means "this or beyond".', "NUMBER")
    ] = ()
    min: Annotated[Value | None, Option("Column: the lowest possible number or date.", "VALUE")] = (
        None
    )
    max: Annotated[
        Value | None, Option("Column: the highest possible number or date.", "VALUE")
    ] = None
    allowed: Annotated[
        Sequence[Value], Option("Column: a permitted value; give each one.", "VALUE")
    ] = ()
    pattern: Annotated[
        str | None, Option("Column: a regular expression that each whole value matches.", "REGEX")
    ] = None
    unit: Annotated[str | None, Option("Column: the unit of measurement.", "UNIT")] = None
    meaning: Annotated[
        str | None, Option("Column: what it is, and how it was measured.", "TEXT")
    ] = None
    type: Annotated[
        str | None,
        Option(
            "Column: integer, number, string, boolean, date, datetime or time.",
            "TYPE",
            values=("string",),
        ),
    ] = None
    known_at: Annotated[
        str | None,
        Option(
            'Column: "before" or "after" the moment of prediction.',
            "WHEN",
            values=("before", "after"),
        ),
    ] = None
    reference: Annotated[
        str | None, Option("Column: the trusted column that measures the same thing.", "C")
    ] = None
    foreign_key: Annotated[
        str | tuple[Any, Any] | None,
        Option(
            "Column: the file or table, and its column, that holds each key.",
            "OTHER:COLUMN",
            flag_type=str,
        ),
    ] = None
    row: Annotated[str | None, Option("Table: what one row is.", "TEXT")] = None
    population: Annotated[str | None, Option("Table: what decided which rows got in.", "TEXT")] = (
        None
    )
    entity: Annotated[str | None, Option("Table: the column that names one object.", "C")] = None
    group: Annotated[str | None, Option("Table: the column whose rows belong together.", "C")] = (
        None
    )
    time: Annotated[str | None, Option("Table: the column that gives each row's time.", "C")] = None
    target: Annotated[str | None, Option("Table: the column to be predicted.", "C")] = None
    task: Annotated[
        str | None, Option('Table: "forecast", if later rows must not inform earlier ones.', "TASK")
    ] = None
    key: Annotated[
        Sequence[str], Option("Table: a column of the key that never repeats; give each one.", "C")
    ] = ()
    rule: Annotated[
        Sequence[str], Option('Table: what is true of each row, such as "paid <= due".', "SQL")
    ] = ()
    mostly: Annotated[
        float | None,
        Option("Table: the share of rows that must keep the rule or pattern.", "SHARE"),
    ] = None
    time_zone: Annotated[str | None, Option("Table: such as Europe/Rome.", "ZONE")] = None
    version: Annotated[
        Sequence[str], Option("Table: of an instrument or labelling rule.", "NAME=VERSION")
    ] = ()
    rows: Annotated[int | None, Option("Claim: the number of rows.", "N")] = None
    start: Annotated[str | None, Option("Claim: the first day covered.", "DATE")] = None
    end: Annotated[str | None, Option("Claim: the last day covered.", "DATE")] = None
    licence: Annotated[
        str | None, Option("Claim: such as CC-BY-4.0.", "NAME", flags=("--licence", "--license"))
    ] = None
    source: Annotated[str | None, Option("Table: where the table came from.", "TEXT")] = None
    dismiss: Annotated[
        str | None, Option("Answer: set aside this check's findings here.", "CHECK")
    ] = None
    value: Annotated[
        Value | None, Option("Answer: dismiss only the finding about this value.", "VALUE")
    ] = None
    reason: Annotated[str | None, Option("Answer: why it is dismissed.", "TEXT")] = None
    strike: Annotated[
        Sequence[str], Option("Answer: withdraw this rule, declared or learnt.", "NAME")
    ] = ()
    forget: Annotated[
        Sequence[str],
        Option("Answer: withdraw what an option declared.", "OPTION", values=("all",)),
    ] = ()


class FromDictionary(OptionGroup):
    """In place of a `Declaration`."""

    dictionary: Annotated[
        Any,
        Option("Take every column's facts from this data dictionary.", "F", flags=("--from",)),
    ] = None
