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
EXAMPLES = ("deliveries", "loans", "orders", "checkout", "credit", "sales")


class AuditOptions(TableOptions):
    """Check a table for data quality problems and target leakage."""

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
        Option("Write every flagged cell, with its suggested value, to this file.", "PATH"),
    ] = None
    redact: Redact = False
    spark: Spark = None
    checks: Annotated[Sequence[Any], Option("Your own checks, each a `Check`.", flags=())] = ()
    model: Annotated[
        Any,
        Option(
            "A scikit-learn estimator or Pipeline to score in place of the reference model.",
            flags=(),
        ),
    ] = None


class DemoOptions(Options):
    """Write an example table with known problems, and audit it."""

    command = "demo"

    out: Annotated[
        PathLike,
        Option("The folder for the table and its report.", "DIR"),
    ] = DEMO_FOLDER
    example: Annotated[str, Option(f"The example to write: {', '.join(EXAMPLES)}.", "NAME")] = (
        EXAMPLES[0]
    )
