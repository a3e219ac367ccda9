"""The options that jobs on a table share."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar, get_args

from tabwitness.io.options import Reading, ReadOptions
from tabwitness.options import Argument, Option, Options, PathLike, given_in

FILE = Argument(
    "FILE",
    "The table to read: a CSV, Parquet, Excel, JSON, Feather, Stata, SPSS or SAS file; a folder "
    "or a quoted pattern of such files; or a database file or URL.",
)

Target = Annotated[str | None, Option("The column that you want to predict.", "COLUMN")]
Columns = Annotated[
    str | Sequence[str], Option("Use only this column. Repeat it for more.", "COLUMN")
]
IgnoredColumns = Annotated[
    str | Sequence[str], Option("Do not use this column. Repeat it for more.", "COLUMN")
]
Group = Annotated[
    str | None,
    Option(
        "The column that identifies the customer, patient or other unit that each row belongs to.",
        "COLUMN",
    ),
]
Time = Annotated[str | None, Option("The column that holds each row's date or time.", "COLUMN")]
Season = Annotated[
    int | None,
    Option("The number of time steps in a season. By default it is inferred from the dates.", "N"),
]
GroupOrArray = Annotated[str | Any | None, get_args(Group)[1]]
TimeOrArray = Annotated[str | Any | None, get_args(Time)[1]]
Spark = Annotated[
    Any,
    Option(
        'Run on this Spark master or Connect server, such as "local[*]", yarn or sc://HOST:PORT. '
        "The table must be Parquet.",
        "MASTER",
        flag_type=str,
    ),
]
Redact = Annotated[
    bool,
    Option("Leave all cell values out of the output, so that you can share it.", recorded=False),
]


class PassportedOptions(Options):
    """For a job that reads a table as its passport says."""

    arguments: ClassVar[tuple[Argument, ...]] = (FILE,)

    passport: Annotated[
        PathLike | None,
        Option(
            "The table's passport, which records its types and what you have declared. By default "
            "FILE.passport.json is used if it exists.",
            "PATH",
        ),
    ] = None
    table_name: Annotated[
        str | None,
        Option(
            "Reading: The table to read from a database.",
            "NAME",
            flags=("--table",),
            recorded=False,
        ),
    ] = None
    query: Annotated[
        str | None,
        Option(
            "Reading: A SELECT query whose result to read from a database.", "SQL", recorded=False
        ),
    ] = None
    progress: Annotated[
        Callable[[str, float], None] | None,
        Option(
            "A function that is called with each stage's name and its progress from 0 to 1.",
            flags=(),
        ),
    ] = None


class TableOptions(PassportedOptions, ReadOptions):
    """For a job that can also be told how to read its table."""

    @property
    def reading(self) -> Reading:
        return given_in(self, ReadOptions)

    @property
    def roles(self) -> dict[str, Any]:
        """The columns named for those of the roles that this job has an option for."""
        return {
            role: getattr(self, role) for role in ("target", "group", "time") if hasattr(self, role)
        }
