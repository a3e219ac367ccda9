"""The options of `audit` and `demo`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from tabwitness.dataset.options import (
    FILE,
    Group,
    Redact,
    Season,
    Spark,
    TableOptions,
    Target,
    Time,
)
from tabwitness.options import Argument, Option, Options, PathLike

DEMO_FOLDER = "tabwitness-demo"
# The modules of `auditing.examples`. The first is the default.
EXAMPLES = ("deliveries", "loans")


class AuditOptions(TableOptions):
    """Name what is wrong with a table, and write NAME.audit.html."""

    command = "audit"
    arguments = (
        FILE,
        Argument("[MORE]...", "Related tables, to check the keys between them.", list[Path] | None),
    )

    target: Target = None
    group: Group = None
    time: Time = None
    horizon: Annotated[
        int | None, Option("Backtest forecasts of the target, up to this many steps ahead.", "N")
    ] = None
    season: Season = None
    cells: Annotated[
        PathLike | None,
        Option("List every accused cell, with its suggested value, in this file.", "F"),
    ] = None
    spark: Spark = None
    redact: Redact = False
    checks: Annotated[Sequence[Any], Option("Your own checks, each a `Check`.", flags=())] = ()
    model: Annotated[
        Any, Option("A scikit-learn estimator or Pipeline, for the honest score.", flags=())
    ] = None


class DemoOptions(Options):
    """Make an example table with planted faults, and audit it."""

    command = "demo"

    out: Annotated[
        PathLike,
        Option("The folder for the table and its report.", "DIR"),
    ] = DEMO_FOLDER
    example: Annotated[str, Option(f"The example to write: {', '.join(EXAMPLES)}.", "NAME")] = (
        EXAMPLES[0]
    )
