"""The options of `evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from tabwitness.dataset.options import GroupOrArray, Season, TableOptions, TimeOrArray
from tabwitness.options import Option

Logits = Annotated[bool, Option("The scores are logits, not probabilities.")]
Positive = Annotated[
    str | float | None, Option("The positive class, which the score is for.", "VALUE")
]
Classes = Annotated[
    str | Sequence[str | float],
    Option(
        "The class of each --score column, in order. Can be repeated.", "VALUE", flags=("--class",)
    ),
]


class EvaluateOptions(TableOptions):
    """Score a model's predictions, with confidence intervals and a baseline."""

    command = "evaluate"

    truth: Annotated[str | Any, Option("The column of true values.", "COLUMN")]
    score: Annotated[
        str | Sequence[str] | Any,
        Option(
            "The column of predictions. With more than two classes, repeat it for each class in "
            "sorted order.",
            "COLUMN",
        ),
    ]
    versus: Annotated[
        str | Sequence[str] | Any,
        Option("A second model's predictions, for a paired comparison.", "COLUMN"),
    ] = ()
    logits: Logits = False
    ranks: Annotated[bool, Option("The scores only rank the rows, and are not probabilities.")] = (
        False
    )
    positive: Positive = None
    classes: Classes = ()
    task: Annotated[
        str | None,
        Option(
            "classification or regression. Inferred by default.",
            "NAME",
            values=("classification", "regression"),
        ),
    ] = None
    group: GroupOrArray = None
    time: TimeOrArray = None
    horizon: Annotated[
        int | None,
        Option("For a forecast: how many time steps ahead it was made. The default is 1.", "N"),
    ] = None
    history: Annotated[
        str | Sequence[str] | Any,
        Option(
            "For a forecast: a table of earlier true values, such as the training set. Can be "
            "repeated.",
            "PATH",
        ),
    ] = ()
    season: Season = None
    weight: Annotated[
        str | Any | None, Option("A column of sample weights, such as compare writes.", "COLUMN")
    ] = None
    by: Annotated[
        str | Sequence[str] | Any,
        Option("Also score each value of this column. Can be repeated.", "COLUMN"),
    ] = ()
    threshold: Annotated[
        float | None, Option("Flag rows that score above this. The default is 0.5.", "P")
    ] = None
    recall: Annotated[
        float | None, Option("Use the highest threshold that reaches this recall.", "SHARE")
    ] = None
    capacity: Annotated[
        float | None,
        Option(
            "Set the threshold to flag this many rows, or this proportion if it is below 1.", "N"
        ),
    ] = None
    cost_fp: Annotated[
        float | None,
        Option(
            "The cost of a false positive. Costs set the threshold; the default is 1.", "NUMBER"
        ),
    ] = None
    cost_fn: Annotated[
        float | None, Option("The cost of a false negative. The default is 1.", "NUMBER")
    ] = None
    prevalence: Annotated[
        float | None, Option("Also report precision at this proportion of positives.", "SHARE")
    ] = None
    trained_weight: Annotated[
        float | Sequence[float],
        Option(
            "Correct for this class weight on positives in training. With more classes, "
            "repeat it for "
            "each.",
            "NUMBER",
        ),
    ] = ()
    trained_share: Annotated[
        float | Sequence[float],
        Option("Correct for training data resampled to this proportion of positives.", "SHARE"),
    ] = ()
    label_noise: Annotated[
        float | None,
        Option(
            "The proportion of wrong labels, or for regression the standard deviation of "
            "their error.",
            "NUMBER",
        ),
    ] = None
    checked: Annotated[
        str | Any | None,
        Option(
            "A column of verified true values for a random sample of rows, to estimate "
            "label noise.",
            "COLUMN",
        ),
    ] = None
    made_from: Annotated[
        Any,
        Option(
            "The table that was predicted, such as a split's test set. The report then "
            "covers every "
            "step from the raw file.",
            "PART",
            flag_type=Path,
        ),
    ] = None
