"""The options that jobs on a table share."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, get_args

from tabwitness.io.options import Reading, ReadOptions
from tabwitness.options import Argument, Option, Options, PathLike, given_in

FILE = Argument(
    "FILE",
    "CSV or other delimited text, Parquet, xlsx or JSON Lines; or a folder of parts, or a pattern "
    "in quotes; or a database's file or URL.",
)

Target = Annotated[str | None, Option("The column to be predicted.", "C")]
Group = Annotated[str | None, Option("The column whose rows belong together.", "C")]
Time = Annotated[str | None, Option("The column that gives each row's time.", "C")]
Season = Annotated[int | None, Option("The steps in a season, if the calendar does not tell.", "N")]
GroupOrArray = Annotated[str | Any | None, get_args(Group)[1]]
TimeOrArray = Annotated[str | Any | None, get_args(Time)[1]]
Spark = Annotated[
    Any,
    Option('Read Parquet on Spark: "local[*]", yarn or sc://HOST:PORT.', "MASTER", flag_type=str),
]
Redact = Annotated[bool, Option("Show no cell's value, so that it can be shared.", recorded=False)]


class PassportedOptions(Options):
    """For a job that reads a table as its passport says."""

    arguments: ClassVar[tuple[Argument, ...]] = (FILE,)

    passport: Annotated[
        PathLike | None, Option("The passport, if it is not beside the file.", "F")
    ] = None
    table_name: Annotated[
        str | None,
        Option("Reading: the table of a database.", "NAME", flags=("--table",), recorded=False),
    ] = None
    query: Annotated[
        str | None, Option("Reading: a SELECT to run on a database.", "SQL", recorded=False)
    ] = None
    progress: Annotated[
        Callable[[str, float], None] | None,
        Option("Called with the name of each stage and the share of it that is done.", flags=()),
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
