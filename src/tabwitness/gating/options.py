"""The options of `baseline`."""

from pathlib import Path
from typing import Annotated

from tabwitness.dataset.options import FILE, Group, Redact, Spark, TableOptions, Target, Time
from tabwitness.options import Argument, Option


class BaselineOptions(TableOptions):
    """Learn from good deliveries, to gate the next."""

    command = "baseline"
    arguments = (FILE, Argument("[MORE]...", "Further good deliveries.", list[Path] | None))

    afresh: Annotated[bool, Option("Forget the deliveries that were accepted before.")] = False
    target: Target = None
    group: Group = None
    time: Time = None
    spark: Spark = None
    redact: Redact = False
