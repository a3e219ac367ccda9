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
        PathLike | None, Option("The folder for the sets.", "DIR", required=True, on_spark=True)
    ] = None
    target: Annotated[str | None, Option("Stratify by this column.", "COLUMN")] = None
    group: Annotated[str | None, Option("Keep each group of this column in one set.", "COLUMN")] = (
        None
    )
    time: Annotated[str | None, Option("Train on the past and test on the future.", "COLUMN")] = (
        None
    )
    validation: Annotated[
        float | None,
        Option("The validation set's proportion: 0.15 by default, 0 for none.", "SHARE"),
    ] = None
    test: Annotated[
        float | None, Option("The test set's proportion: 0.15 by default.", "SHARE")
    ] = None
    folds: Annotated[
        int | None, Option("Write K cross-validation folds instead, at most 50.", "K")
    ] = None
    gap: Annotated[
        str | float | timedelta | None,
        Option(
            "The embargo: time to leave out before each later set, such as 30min, 12h, 7d, 2w, "
            "3mo, 1q or 1y, or a plain number if the times are numbers.",
            "LENGTH",
        ),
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
        Option("The sets' format. By default csv, unless that would lose a type.", "EXT"),
    ] = None
    seed: Annotated[int, Option("The random seed.", "N")] = 0
    spark: Spark = None
