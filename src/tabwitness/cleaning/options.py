"""The options of `clean`."""

from collections.abc import Sequence
from typing import Annotated

from tabwitness.dataset.options import Spark, TableOptions, Target, Time
from tabwitness.options import Option, PathLike


class CleanOptions(TableOptions):
    """Fix what is proven, declared or accepted, and change nothing else."""

    command = "clean"

    out: Annotated[
        PathLike | None,
        Option(
            "The file to write. Its extension sets the format.",
            "PATH",
            required=True,
            on_spark=True,
        ),
    ] = None
    accept: Annotated[
        str | Sequence[str],
        Option(
            "Also fix this finding: CHECK, CHECK:COLUMN or CHECK:COLUMN=VALUE. Can be repeated.",
            "NAME",
            values=("drift",),
        ),
    ] = ()
    target: Target = None
    time: Time = None
    spark: Spark = None
