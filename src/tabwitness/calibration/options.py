"""The options of `calibrate`."""

from collections.abc import Sequence
from typing import Annotated, Any

from tabwitness.dataset.options import GroupOrArray, TableOptions, TimeOrArray
from tabwitness.evaluation.options import Classes, Logits, Positive
from tabwitness.options import Option, PathLike


class CalibrateOptions(TableOptions):
    """Calibrate a model's probabilities, by the method that cross-validates best."""

    command = "calibrate"

    out: Annotated[
        PathLike | None,
        Option(
            "Where to write the table with its calibrated probabilities.", "PATH", required=True
        ),
    ] = None
    truth: Annotated[str | Any | None, Option("The column of true classes.", "COLUMN")] = None
    score: Annotated[
        str | Sequence[str] | Any,
        Option(
            "The column of scores. With more than two classes, repeat it for each class in sorted "
            "order.",
            "COLUMN",
        ),
    ] = ()
    apply_to: Annotated[
        Any,
        Option(
            "Fit on the first table, and calibrate this one instead. It needs no true classes.", "G"
        ),
    ] = None
    logits: Logits = False
    positive: Positive = None
    classes: Classes = ()
    method: Annotated[
        str,
        Option(
            "Use this method, such as platt or isotonic, instead of the best.",
            "NAME",
            values=("centred-isotonic",),
        ),
    ] = "auto"
    save: Annotated[PathLike | None, Option("Save the calibrator as JSON.", "PATH")] = None
    calibrator: Annotated[
        Any, Option("Apply this saved calibrator instead of fitting one.", "PATH", recorded_as=dict)
    ] = None
    name: Annotated[str, Option("The name of the new column.", "COLUMN")] = "calibrated"
    group: GroupOrArray = None
    time: TimeOrArray = None
    seed: Annotated[int, Option("The random seed for the cross-validation folds.", "N")] = 0
    apply_to_passport: Annotated[
        PathLike | None,
        Option("The passport of the --apply-to table, if it is not beside it.", "PATH"),
    ] = None
