"""The rows that cannot be evaluated, and signs that the task or the table was mistaken."""

from collections.abc import Iterator

import numpy as np

from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.predictions import Predictions
from tabwitness.models.target import MOST_NUMBERED_CLASSES
from tabwitness.passports.lineage import part_of
from tabwitness.phrasing import counted, percent

# Predictions of a quantity are seldom exactly right this often.
_EXACT = 0.25


def missing_notices(predictions: Predictions) -> Iterator[Finding]:
    unlabelled = np.isnan(predictions.truth)
    if count := int(unlabelled.sum()):
        text = (
            f"Excluded {counted(count, 'row')} with a missing value in {predictions.truth_column}."
        )
        yield Finding("no-truth", Level.NOTE, text)
    if count := int(np.sum(~unlabelled & ~predictions.scores.known)):
        text = (
            f"Excluded {counted(count, 'row')} with no prediction. If these are the hardest rows "
            "to predict, the metrics are inflated."
        )
        yield Finding("no-score", Level.WARNING, text)


def task_notices(known: Predictions) -> Iterator[Finding]:
    """For known rows, where the task was not stated."""
    if known.task != "regression":
        return
    truth, said = known.truth, known.scores.values[:, 0]
    hits, values = said == truth, np.unique(truth)
    numbered = len(values) <= MOST_NUMBERED_CLASSES and not (values % 1).any()
    if not (said % 1).any() and hits[said != 0].sum() > _EXACT * len(said):
        text = (
            f"{percent(hits.mean())} of the predictions are exactly right. If they are classes, "
            "pass --task classification."
        )
    # A rare event's expected count is below 1 too, but then so is the truth's mean.
    elif numbered and 0 <= said.min() <= said.max() <= 1 < truth.mean():
        text = (
            "the predictions look like the probabilities of one class. If they are, pass --score "
            "once for each class."
        )
    else:
        return
    text = f"The task was treated as regression, but {text}"
    yield Finding("maybe-classes", Level.QUESTION, text)


def lineage_notices(dataset: Dataset, weight: str | None) -> Iterator[Finding]:
    part, steps = part_of(dataset.passport), dataset.passport.lineage or []
    if part == "train":
        text = (
            "The lineage shows that these rows are the training set. Unless the predictions were "
            "made out of fold, every metric here is inflated. Evaluate the test set instead."
        )
        yield Finding("training-rows", Level.WARNING, text)
    elif part == "validation":
        text = (
            "These rows are the validation set. If it was used to choose the model, report the "
            "score on the test set instead."
        )
        yield Finding("validation-rows", Level.NOTE, text)
    if weight is None and steps and (steps[-1].command, steps[-1].part) == ("compare", "weights"):
        text = (
            "This file has weights from compare, which were not used. Pass their column to "
            "--weight."
        )
        yield Finding("unused-weights", Level.WARNING, text)
