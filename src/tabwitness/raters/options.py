"""The options of `agreement`."""

from collections.abc import Sequence
from typing import Annotated

from tabwitness.dataset.options import TableOptions
from tabwitness.options import Option, PathLike


class AgreementOptions(TableOptions):
    """Measure inter-rater agreement, and find each item's consensus label."""

    command = "agreement"

    item: Annotated[str | None, Option("The column that identifies the rated item.", "COLUMN")] = (
        None
    )
    rater: Annotated[
        str | Sequence[str],
        Option(
            "The column that identifies the rater. If each rater has a column of labels, repeat "
            "it for each.",
            "COLUMN",
        ),
    ]
    label: Annotated[
        str | None,
        Option("The column of labels. Leave it out if each rater has a column.", "COLUMN"),
    ] = None
    scale: Annotated[
        str,
        Option(
            "The scale for Krippendorff's alpha: nominal, ordinal or interval.",
            "NAME",
            values=("ordinal", "interval"),
        ),
    ] = "nominal"
    order: Annotated[
        str | Sequence[str | float],
        Option(
            "The order of the labels. Repeat it for each label, from lowest to highest.", "LABEL"
        ),
    ] = ()
    out: Annotated[
        PathLike | None,
        Option("Write each item's consensus and soft labels to this table.", "PATH"),
    ] = None
