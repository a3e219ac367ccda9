"""The options of `estimate`."""

from collections.abc import Sequence
from typing import Annotated, Any

from tabwitness.dataset.options import Group, TableOptions, Time
from tabwitness.options import Option


class EstimateOptions(TableOptions):
    """Estimate a column's mean, allowing for missing values, selection, groups and time."""

    command = "estimate"

    column: Annotated[
        str,
        Option(
            "The column whose mean to estimate: numbers, or yes and no for a proportion.", "COLUMN"
        ),
    ]
    group: Group = None
    time: Time = None
    probability: Annotated[
        str | None,
        Option(
            "The column with each row's known probability of having a value. By default it is "
            "modelled.",
            "COLUMN",
        ),
    ] = None
    population: Annotated[
        Any, Option("Post-stratify to this table of strata and their sizes.", "PATH")
    ] = None
    by: Annotated[
        str | Sequence[str], Option("A column that defines the strata. Can be repeated.", "COLUMN")
    ] = ()
    size: Annotated[
        str | None, Option("The population table's column of counts or proportions.", "COLUMN")
    ] = None
    threshold: Annotated[
        float | None,
        Option("The value of the mean at which your conclusion would change.", "NUMBER"),
    ] = None
    simulate: Annotated[
        bool, Option("Remove observed values at random, and show each estimator's error.")
    ] = False
    repeats: Annotated[
        int | None, Option("With --simulate: the number of simulations, 500 by default.", "N")
    ] = None
    keep: Annotated[
        float | None,
        Option("With --simulate: the proportion of values to keep, 0.64 by default.", "SHARE"),
    ] = None
    seed: Annotated[int, Option("The random seed for the folds and the simulation.", "N")] = 0
