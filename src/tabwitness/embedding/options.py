"""The options of `embed`."""

from collections.abc import Sequence
from typing import Annotated, Any

from tabwitness.dataset.options import Columns, Group, IgnoredColumns, TableOptions
from tabwitness.options import Option, PathLike


class EmbedOptions(TableOptions):
    """Reduce the rows to a few dimensions, and measure how much of each column is kept."""

    command = "embed"

    out: Annotated[
        PathLike | None,
        Option(
            "Write the table here, with the coordinates z1, z2, ... added.", "PATH", required=True
        ),
    ] = None
    dimensions: Annotated[
        int,
        Option(
            "The number of coordinates: at most 100 for the forest, and 1,000 for a projection.",
            "N",
        ),
    ] = 2
    method: Annotated[
        str,
        Option(
            "forest for a forest autoencoder, or projection for a random projection.",
            "NAME",
            values=("forest", "projection"),
        ),
    ] = "forest"
    colour: Annotated[
        str | Sequence[str],
        Option(
            "Colour the report's map by this column. Repeat it for more.",
            "COLUMN",
            flags=("--colour", "--color"),
            recorded=False,
        ),
    ] = ()
    column: Columns = ()
    ignore: IgnoredColumns = ()
    fit_on: Annotated[
        Any, Option("Fit the embedding on this table only, such as the training set.", "TRAIN")
    ] = None
    target: Annotated[
        str | None,
        Option(
            "The column to be predicted, which is left out of the embedding; or none.",
            "COLUMN",
            values=("none",),
        ),
    ] = None
    group: Group = None
    seed: Annotated[int, Option("The random seed.", "N")] = 0
    fit_on_passport: Annotated[
        PathLike | None,
        Option("The passport of the --fit-on table, if it is not beside it.", "PATH"),
    ] = None
