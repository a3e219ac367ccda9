"""The options of `baseline`."""

from pathlib import Path
from typing import Annotated

from tabwitness.dataset.options import FILE, Group, Redact, Spark, TableOptions, Target, Time
from tabwitness.options import Argument, Option


class BaselineOptions(TableOptions):
    """Learn from good deliveries, so that audit can check new ones."""

    command = "baseline"
    arguments = (
        FILE,
        Argument("[MORE]...", "More good deliveries of the same table.", list[Path] | None),
    )

    afresh: Annotated[
        bool,
        Option(
            "Discard the earlier deliveries, learnt rules and known findings. Declarations are "
            "kept."
        ),
    ] = False
    target: Target = None
    group: Group = None
    time: Time = None
    spark: Spark = None
    redact: Redact = False
