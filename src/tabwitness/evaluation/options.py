"""The options of `evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from tabwitness.dataset.options import GroupOrArray, Season, TableOptions, TimeOrArray
from tabwitness.options import Option

Logits = Annotated[bool, Option("The scores are logits.")]
Positive = Annotated[str | float | None, Option("The class that the score is for.", "VALUE")]
Classes = Annotated[
    str | Sequence[str | float],
    Option("Repeat it to name each score's class.", "VALUE", flags=("--class",)),
]


class EvaluateOptions(TableOptions):
    """Judge a model's predictions, with intervals, a baseline and a ceiling."""

    command = "evaluate"

    truth: Annotated[str | Any, Option("The column with what really happened.", "C")]
    score: Annotated[
        str | Sequence[str] | Any,
        Option("The predictions. With several classes, one each in sorted order.", "C"),
    ]
    versus: Annotated[str | Sequence[str] | Any, Option("A second model's predictions.", "C")] = ()
    logits: Logits = False
    ranks: Annotated[bool, Option("The scores only rank the rows.")] = False
    positive: Positive = None
    classes: Classes = ()
    task: Annotated[
        str | None,
        Option("classification or regression.", "NAME", values=("classification", "regression")),
    ] = None
    group: GroupOrArray = None
    time: TimeOrArray = None
    horizon: Annotated[
        int | None, Option("For a forecast: how many steps ahead it was made. 1 by default.", "N")
    ] = None
    history: Annotated[
        str | Sequence[str] | Any,
        Option("For a forecast: a table of earlier true values. Can be repeated.", "F"),
    ] = ()
    season: Season = None
    weight: Annotated[str | Any | None, Option("Row weights, such as compare writes.", "C")] = None
    by: Annotated[
        str | Sequence[str] | Any, Option("Score each slice of this column too.", "C")
    ] = ()
    threshold: Annotated[float | None, Option("Flag rows above this: 0.5 by default.", "P")] = None
    recall: Annotated[float | None, Option("Set the threshold for this recall.", "SHARE")] = None
    capacity: Annotated[
        float | None, Option("Set the threshold to flag this many rows, or this share.", "N")
    ] = None
    cost_fp: Annotated[float | None, Option("The cost of a false positive.", "NUMBER")] = None
    cost_fn: Annotated[float | None, Option("The cost of a false negative.", "NUMBER")] = None
    prevalence: Annotated[
        float | None, Option("Give precision at this share of positives too.", "SHARE")
    ] = None
    trained_weight: Annotated[
        float | Sequence[float], Option("Undo this weight that training gave positives.", "NUMBER")
    ] = ()
    trained_share: Annotated[
        float | Sequence[float], Option("Undo resampling to this share of positives.", "SHARE")
    ] = ()
    label_noise: Annotated[
        float | None, Option("The share of wrong labels, or a quantity's error sd.", "NUMBER")
    ] = None
    checked: Annotated[
        str | Any | None,
        Option("A trusted truth for some random rows, to measure that noise.", "C"),
    ] = None
    made_from: Annotated[
        Any,
        Option(
            "The table that the predictions were made from, such as a split's part.",
            "PART",
            flag_type=Path,
        ),
    ] = None
