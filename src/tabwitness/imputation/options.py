"""The options of `impute`."""

from typing import Annotated, Any

from tabwitness.dataset.options import Group, TableOptions, Time
from tabwitness.options import Option, PathLike


class ImputeOptions(TableOptions):
    """Fill missing values with the methods that best restore cells hidden from them."""

    command = "impute"

    out: Annotated[
        PathLike | None,
        Option("The filled table, or a folder for a split's parts.", "F", required=True),
    ] = None
    fit_on: Annotated[Any, Option("Learn from this table alone.", "TRAIN")] = None
    aim: Annotated[
        str | None,
        Option("The least error (the default), or the right spread.", "accuracy|distribution"),
    ] = None
    draws: Annotated[int, Option("Write this many imputations, and pool the means.", "M")] = 1
    mark: Annotated[bool, Option("Add a column that marks the fills of each column.")] = False
    use_target: Annotated[bool, Option("With --draws: let the target inform the fills.")] = False
    fill_sparse: Annotated[bool, Option("Also fill columns that are nearly empty.")] = False
    target: Annotated[
        str | None,
        Option(
            "The column to be predicted, kept out of the fills; or none.", "C", values=("none",)
        ),
    ] = None
    group: Group = None
    time: Time = None
    seed: Annotated[int, Option("For the hiding and the draws.", "N")] = 0
    fit_on_passport: Annotated[PathLike | None, Option("The same for TRAIN.", "F")] = None
