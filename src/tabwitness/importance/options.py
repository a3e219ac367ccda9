"""The options of `features` and `attention`."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from tabwitness.dataset.options import FILE, Group, TableOptions, Target, Time
from tabwitness.options import Argument, Option


class FeaturesOptions(TableOptions):
    """Measure feature importance, with p-values and confidence intervals."""

    command = "features"

    target: Target = None
    model: Annotated[
        Any, Option("A fitted model to test, in place of the reference model.", flags=())
    ] = None
    column: Annotated[
        str | Sequence[str],
        Option("Use only this column as a feature. Repeat it for more.", "COLUMN"),
    ] = ()
    ignore: Annotated[
        str | Sequence[str], Option("Leave this column out. Repeat it for more.", "COLUMN")
    ] = ()
    group: Group = None
    time: Time = None
    mask: Annotated[
        Literal["draw", "mean"],
        Option(
            "What replaces a column's values: draw tests whether the column adds information, "
            "and mean whether the model relies on it.",
            "NAME",
        ),
    ] = "draw"
    select: Annotated[
        int | None,
        Option("Also test whether selecting K columns beats K random ones, and all of them.", "K"),
    ] = None
    # p can go down to 1/60, and a table of a few dozen rows takes well under a minute.
    subsets: Annotated[
        int, Option("The number of random subsets that --select is compared with.", "N")
    ] = 59
    seed: Annotated[int, Option("The random seed for the folds and masks.", "N")] = 0


class AttentionOptions(TableOptions):
    """For `attention`, which has no command."""

    arguments = (FILE, Argument("NEW", "The rows to predict, if not the table's own."))

    target: Annotated[str | None, Option("The column to be predicted.", flags=())] = None
    column: Annotated[str | Sequence[str], Option("Use only these columns.", flags=())] = ()
    ignore: Annotated[str | Sequence[str], Option("Leave these columns out.", flags=())] = ()
    ridge: Annotated[
        float, Option("The ridge penalty: scikit-learn's alpha, on the unscaled columns.", flags=())
    ] = 0.0
