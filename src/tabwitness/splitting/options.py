"""The options of `split`."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from tabwitness.dataset.options import Spark, TableOptions
from tabwitness.options import Option, PathLike


class SplitOptions(TableOptions):
    """Split into train, validation and test, or folds, with no group or duplicate on both sides."""

    command = "split"

    out: Annotated[
        PathLike | None, Option("The folder for the parts.", "DIR", required=True, on_spark=True)
    ] = None
    target: Annotated[str | None, Option("Keep this column's classes in proportion.", "C")] = None
    group: Annotated[str | None, Option("Keep each of this column's groups whole.", "C")] = None
    time: Annotated[str | None, Option("Train on the past and test on the future.", "C")] = None
    validation: Annotated[
        float | None, Option("The validation part's share: 0.15 unless given, 0 for none.", "SHARE")
    ] = None
    test: Annotated[float | None, Option("The test part's: 0.15 unless given.", "SHARE")] = None
    folds: Annotated[int | None, Option("Write K pairs of train and test instead.", "K")] = None
    gap: Annotated[
        str | float | timedelta | None,
        Option("Time to leave out before each later part, such as 7d or 3mo.", "LENGTH"),
    ] = None
    ignore: Annotated[
        str | Sequence[str],
        Option(
            "Do not split by the entity, group, time or target. Can be repeated.",
            "ROLE",
            values=("entity", "group", "time", "target"),
        ),
    ] = ()
    ending: Annotated[
        str | None,
        Option("The parts' format. By default csv, unless that would lose a type.", "EXT"),
    ] = None
    seed: Annotated[int, Option("Another number gives another draw.", "N")] = 0
    spark: Spark = None
