"""The facts that a person can declare."""

from collections.abc import Sequence
from typing import Annotated, Any

from tabwitness.options import Option, OptionGroup

Value = str | int | float


class Declaration(OptionGroup):
    """What one `declare` call says."""

    missing: Annotated[
        Sequence[Value],
        Option(
            "Column: a missing-value code, left out of every statistic. With no column, it "
            "applies to all columns.",
            "VALUE",
        ),
    ] = ()
    not_applicable: Annotated[
        Sequence[Value],
        Option(
            'Column: a code for "does not apply". It is treated as missing, but never imputed.',
            "VALUE",
        ),
    ] = ()
    cap: Annotated[
        Sequence[float],
        Option(
            'Column: a value at which the column is capped, such as 90 for "90 or more".', "NUMBER"
        ),
    ] = ()
    min: Annotated[
        Value | None,
        Option("Column: the lowest possible number, or date such as 2024-03-31.", "VALUE"),
    ] = None
    max: Annotated[
        Value | None, Option("Column: the highest possible number or date.", "VALUE")
    ] = None
    allowed: Annotated[
        Sequence[Value],
        Option("Column: an allowed value. Repeat the option for each one.", "VALUE"),
    ] = ()
    pattern: Annotated[
        str | None,
        Option("Column: a regular expression that every value must match in full.", "REGEX"),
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
            'Column: whether its value is known "before" or "after" the moment of prediction. '
            "clean drops a column that is known after.",
            "WHEN",
            values=("before", "after"),
        ),
    ] = None
    reference: Annotated[
        str | None, Option("Column: the trusted column that measures the same thing.", "COLUMN")
    ] = None
    foreign_key: Annotated[
        str | tuple[Any, Any] | None,
        Option(
            "Column: the parent table and column that it refers to, such as customers.csv:id.",
            "OTHER:COLUMN",
            flag_type=str,
        ),
    ] = None
    row: Annotated[str | None, Option("Table: what one row represents.", "TEXT")] = None
    population: Annotated[str | None, Option("Table: how the rows were selected.", "TEXT")] = None
    entity: Annotated[
        str | None,
        Option(
            "Table: the column that identifies the customer, patient or device that rows belong "
            "to.",
            "COLUMN",
        ),
    ] = None
    group: Annotated[
        str | None, Option("Table: the column whose rows belong together.", "COLUMN")
    ] = None
    time: Annotated[
        str | None, Option("Table: the column that gives each row's time.", "COLUMN")
    ] = None
    target: Annotated[str | None, Option("Table: the column to be predicted.", "COLUMN")] = None
    task: Annotated[
        str | None,
        Option(
            'Table: "forecast", so that impute never uses later rows to fill earlier ones.', "TASK"
        ),
    ] = None
    key: Annotated[
        Sequence[str],
        Option(
            "Table: a column of the primary key, which must be unique and never missing. "
            "Repeat the option for each one.",
            "COLUMN",
        ),
    ] = ()
    rule: Annotated[
        Sequence[str],
        Option('Table: a SQL condition that each row must satisfy, such as "paid <= due".', "SQL"),
    ] = ()
    mostly: Annotated[
        float | None,
        Option(
            "Table: the proportion of rows that must satisfy the rule or pattern. The "
            "default is all.",
            "SHARE",
        ),
    ] = None
    time_zone: Annotated[
        str | None, Option("Table: the time zone of its times, such as Europe/Rome.", "ZONE")
    ] = None
    version: Annotated[
        Sequence[str],
        Option("Table: the version of an instrument or labelling rule.", "NAME=VERSION"),
    ] = ()
    rows: Annotated[int | None, Option("Publisher's claim: the number of rows.", "N")] = None
    start: Annotated[str | None, Option("Publisher's claim: the first day covered.", "DATE")] = None
    end: Annotated[str | None, Option("Publisher's claim: the last day covered.", "DATE")] = None
    licence: Annotated[
        str | None,
        Option(
            "Publisher's claim: the licence, such as CC-BY-4.0.",
            "NAME",
            flags=("--licence", "--license"),
        ),
    ] = None
    source: Annotated[str | None, Option("Table: where the table came from.", "TEXT")] = None
    dismiss: Annotated[
        str | None,
        Option(
            "Dismiss this check's findings in the given columns, or in all columns. Requires "
            "--reason.",
            "CHECK",
        ),
    ] = None
    value: Annotated[
        Value | None, Option("Dismiss only the finding about this value.", "VALUE")
    ] = None
    reason: Annotated[str | None, Option("Why the finding is dismissed.", "TEXT")] = None
    strike: Annotated[
        Sequence[str], Option("Remove the declared or learnt rule with this name.", "NAME")
    ] = ()
    forget: Annotated[
        Sequence[str],
        Option(
            "Withdraw what an option declared, such as unit. Also takes dismiss, reading, or "
            "all for a column.",
            "OPTION",
            values=("all",),
        ),
    ] = ()


class FromDictionary(OptionGroup):
    """In place of a `Declaration`."""

    dictionary: Annotated[
        Any,
        Option("Take every column's facts from this data dictionary.", "PATH", flags=("--from",)),
    ] = None
