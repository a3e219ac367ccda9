"""The options of `compare`."""

from typing import Annotated

from tabwitness.dataset.options import Group, Redact, Spark, TableOptions, Target, Time
from tabwitness.options import Argument, Option, PathLike


class CompareOptions(TableOptions):
    """Find drift between two tables, and what they share that would inflate a score."""

    command = "compare"
    arguments = (
        Argument("REFERENCE", "The training rows, or the earlier table."),
        Argument("CURRENT", "The test rows, or the later table."),
    )

    target: Target = None
    group: Group = None
    time: Time = None
    weights: Annotated[
        PathLike | None,
        Option("Save the reference with importance weights that make it resemble CURRENT.", "PATH"),
    ] = None
    novel: Annotated[
        PathLike | None, Option("Save the current rows that are unlike the reference.", "PATH")
    ] = None
    passport: Annotated[
        PathLike | None, Option("The reference's passport, if it is not next to the file.", "PATH")
    ] = None
    current_passport: Annotated[
        PathLike | None,
        Option("The current table's passport, if it is not next to the file.", "PATH"),
    ] = None
    spark: Spark = None
    redact: Redact = False
