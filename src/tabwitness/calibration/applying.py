"""A calibrator's probabilities for a table's rows, and those rows with the new columns."""

from collections.abc import Sequence

import numpy as np

from tabwitness.calibration.methods import NONE
from tabwitness.calibration.stored import Stored
from tabwitness.checks.reading_findings import reading_notices
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.evaluation.scores import read_scores
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.classes import classes_of_columns
from tabwitness.models.predictions import Scores
from tabwitness.phrasing import counted, quoted
from tabwitness.stats.arrays import Floats, Mask


def require_probabilities(scores: Scores) -> None:
    if not scores.are_probabilities:
        state = "contains predicted classes" if scores.known.any() else "is empty"
        raise InputError(
            f"{quoted(scores.columns[0])} {state}. Pass the model's probabilities or logits, with "
            "one --score for each class if there are more than two."
        )


def score_columns(stored: Stored, given: Sequence[str]) -> Sequence[str]:
    """The columns for a saved calibrator, in the order of its classes."""
    if stored.columns and (not given or sorted(given) == sorted(stored.columns)):
        return stored.columns
    if len(given) != stored.width:
        raise InputError(
            f"The calibrator takes {counted(stored.width, 'score column')}. Pass "
            f"{'it' if stored.width == 1 else 'them'} to --score."
        )
    if stored.width == 1:
        return given
    classes = [str(label) for label in stored.classes]
    by_class = dict(zip(classes_of_columns(classes, given), given, strict=True))
    return [by_class[label] for label in classes]


def read_for(dataset: Dataset, names: Sequence[str], logits: bool) -> tuple[Scores, list[Finding]]:
    """Scores that have no truth beside them."""
    unnamed = [str(at) for at in range(max(len(names), 2))]
    try:
        scores = read_scores(dataset, names, unnamed, logits=logits)
        require_probabilities(scores)
    except InputError as error:
        raise InputError(f"In {dataset.name}: {error}") from None
    notices = reading_notices(dataset, names, verbatim=names)
    if missing := int(np.sum(~scores.known)):
        text = (
            f"The calibrated probability is missing for {counted(missing, 'row')} of "
            f"{dataset.name} with no score."
        )
        notices.append(Finding("no-score", Level.NOTE, text))
    return scores, notices


def calibrated_by(stored: Stored, scores: Scores, rows: Mask | None = None) -> Floats:
    """A column for each class, with missing values outside `rows`."""
    if stored.map.method == NONE:
        return scores.probabilities  # to the last digit
    return stored.apply(
        scores.values if rows is None else np.where(rows[:, None], scores.values, np.nan)
    )


def new_columns(
    dataset: Dataset, name: str, classes: Sequence[object], width: int
) -> dict[str, int]:
    """Each new column's name, and the place of its class."""
    if not name.strip():
        raise InputError("--name cannot be empty.")
    added = {name: 1} if width == 1 else {f"{name}_{label}": at for at, label in enumerate(classes)}
    if taken := next((column for column in added if column in dataset.by_name), None):
        raise InputError(
            f"{dataset.name} already has a column {quoted(taken)}. Choose another with --name."
        )
    return added
