"""The options of `correlate`."""

from collections.abc import Sequence
from typing import Annotated

from tabwitness.dataset.options import FILE, Group, TableOptions, Time
from tabwitness.options import Argument, Option


class CorrelateOptions(TableOptions):
    """Correlate two columns, controlling for confounders."""

    command = "correlate"
    arguments = (
        FILE,
        Argument("X", "The first column.", str),
        Argument("Y", "The second column.", str),
    )

    given: Annotated[
        str | Sequence[str],
        Option("Control for this column, which may have any type. Repeat it for more.", "COLUMN"),
    ] = ()
    method: Annotated[
        str,
        Option(
            "The coefficient to report first: pearson, rank or nonlinear.",
            "NAME",
            values=("nonlinear",),
        ),
    ] = "pearson"
    group: Group = None
    time: Time = None
