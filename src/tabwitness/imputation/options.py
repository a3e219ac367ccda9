"""The options of `impute`."""

from typing import Annotated, Any

from tabwitness.dataset.options import Group, TableOptions, Time
from tabwitness.options import Option, PathLike


class ImputeOptions(TableOptions):
    """Impute missing values with the methods that score best on held-out cells."""

    command = "impute"

    out: Annotated[
        PathLike | None,
        Option("The file to write or, for a split, the folder.", "PATH", required=True),
    ] = None
    fit_on: Annotated[
        Any, Option("Fit the imputation models on this training table only.", "TRAIN")
    ] = None
    aim: Annotated[
        str | None,
        Option(
            "accuracy (the default) minimises the error. distribution draws values that preserve "
            "the variance and correlations.",
            "accuracy|distribution",
        ),
    ] = None
    draws: Annotated[
        int,
        Option(
            "Multiple imputation: write this many tables, and pool the means by Rubin's rules.", "M"
        ),
    ] = 1
    mark: Annotated[
        bool, Option("Add an indicator column, COLUMN_filled, for each imputed column.")
    ] = False
    use_target: Annotated[
        bool,
        Option(
            "With --draws: use the target as a predictor. For inference only, never for scoring a "
            "model."
        ),
    ] = False
    fill_sparse: Annotated[bool, Option("Also impute columns that are at least 80% missing.")] = (
        False
    )
    target: Annotated[
        str | None,
        Option(
            "The column to be predicted, which is neither imputed nor used to impute; or none.",
            "COLUMN",
            values=("none",),
        ),
    ] = None
    group: Group = None
    time: Time = None
    seed: Annotated[
        int, Option("The random seed for holding out cells and for the draws.", "N")
    ] = 0
    fit_on_passport: Annotated[
        PathLike | None,
        Option("The passport of the --fit-on table, if it is not beside that file.", "PATH"),
    ] = None
