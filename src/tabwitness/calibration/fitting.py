"""From a table of predictions to a calibrator, and what it did to those rows out of fold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tabwitness.calibration.applying import calibrated_by, require_probabilities
from tabwitness.calibration.methods import NONE
from tabwitness.calibration.options import CalibrateOptions
from tabwitness.calibration.result import Outcome
from tabwitness.calibration.scores import as_logs, brier_losses
from tabwitness.calibration.selection import Selection, select_method
from tabwitness.calibration.stored import Origin, Stored
from tabwitness.checks.reading_findings import reading_notices
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.dependence import dependence_notices, read_dependence
from tabwitness.errors import InputError
from tabwitness.evaluation.input_findings import missing_notices
from tabwitness.evaluation.intervals import above_zero
from tabwitness.evaluation.reading import Told, is_regression, read_classes, require_roles
from tabwitness.evaluation.reliability import reliability_series
from tabwitness.evaluation.scores import read_cells
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.predictions import Predictions
from tabwitness.passports.lineage import part_of
from tabwitness.phrasing import listing, quoted
from tabwitness.report.blocks import Series
from tabwitness.stats.arrays import Floats, Ints, ranks_of
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek

# Standard errors below zero. Scores that know nothing get this far in one table of a hundred.
_REVERSED = 2.33
_PARTS = {
    "train": "The calibrator was fitted on the training set. If the model was trained on "
    "these rows, its "
    "scores on them are inflated, and the calibrator will make it overconfident. Use the "
    "validation set.",
    "test": "The calibrator was fitted on the test set, which is then no longer held out, so "
    "verify will "
    "fail. Fit on the validation set, and pass the test set to --apply-to.",
}
_CURVE_POINTS = 101
# A fall of less than a tenth of a point is no reversal that a user would see.
_VISIBLE_FALL = 0.001


class FittedCalibration(NamedTuple):
    stored: Stored
    outcome: Outcome
    calibrated: Floats  # a row for each of the table's, and a column for each class
    notices: tuple[Finding, ...]


def read_examples(dataset: Dataset, truth: str, scores: Sequence[str], told: Told) -> Predictions:
    """Several score columns stay in the order given, which a saved calibrator will expect."""
    require_roles(dataset, truth, scores)
    cells = read_cells(dataset, [truth, *scores])
    if is_regression(dataset, cells, truth, [scores], told):
        raise InputError(
            f"{quoted(truth)} does not have two classes. If it has more, pass --score once for "
            "each class. Regression predictions cannot be calibrated."
        )
    found = read_classes(dataset, cells, truth, scores, told)
    require_probabilities(found.scores)
    if found.scores.columns == tuple(scores):
        return found
    back = replace(found.scores, columns=tuple(scores), values=found.scores.values[:, ::-1])
    return Predictions(truth, found.classes[::-1], 1 - found.truth, back)


def learn(
    dataset: Dataset, predictions: Predictions, method: str, options: CalibrateOptions
) -> FittedCalibration:
    known, scores = predictions.known, predictions.scores
    names, logits = [predictions.truth_column, *scores.columns], scores.form == "logits"
    truth, logs = predictions.take(known).labels, as_logs(scores.values[known], logits)
    _require_forwards(predictions.take(known), logs)
    dependence = read_dependence(dataset, names)
    dependence = dependence.take(known) if known.any() else dependence
    selection = select_method(
        logs,
        truth,
        dependence,
        logits=logits,
        method=method,
        seed=options.seed,
        progress=options.progress,
    )
    origin = Origin(
        rows=len(truth), name=dataset.name, sha256=dataset.sha256, part=part_of(dataset.passport)
    )
    stored = Stored(
        selection.final, predictions.classes, logits, len(scores.columns), scores.columns, origin
    )
    held_out = selection.out_of_fold(logs)
    outcome = measure(selection, logs, held_out, truth, dependence)
    if selection.final.method == NONE:
        calibrated = scores.probabilities
    else:
        # No map has seen the truth of a row that has none.
        calibrated = calibrated_by(stored, scores, ~known)
        calibrated[known] = held_out.T
    notices = (
        *review(outcome, truth, predictions.classes),
        *missing_notices(predictions),
        *reading_notices(dataset, names, verbatim=names),
        *dependence_notices(dependence),
    )
    return FittedCalibration(stored, outcome, calibrated, notices)


def _require_forwards(known: Predictions, logs: Floats) -> None:
    """A map would turn such scores upside down, and the column would pass for the given one."""
    count, rows = logs.shape
    correlations = []
    for at in range(1 if count == 2 else 0, count):
        ranks, member = ranks_of(logs[at]), known.labels == at
        if 0 < member.sum() < rows and np.ptp(ranks):
            correlations.append(np.corrcoef(ranks, member)[0, 1])
    if (
        not correlations
        or np.sum(correlations) * np.sqrt((rows - 1) / len(correlations)) > -_REVERSED
    ):
        return
    columns, classes = known.scores.columns, known.classes
    if len(columns) > 1:
        raise InputError(
            "The scores are reversed: a higher score makes its class less likely. Pass --class "
            "once for each column, in the order of --score."
        )
    raise InputError(
        f"{quoted(columns[0])} is reversed for the positive class {quoted(classes[1])}: a higher "
        f"score makes that class less likely. If it is the score for {quoted(classes[0])}, pass "
        f"--positive {quoted(classes[0])}."
    )


def origin_notices(origin: Origin) -> Iterator[Finding]:
    if origin.part in _PARTS:
        yield Finding(f"{origin.part}-rows", Level.WARNING, _PARTS[origin.part])


def measure(
    selection: Selection, logs: Floats, calibrated: Floats, truth: Ints, dependence: Dependence
) -> Outcome:
    """`logs` and `calibrated` have a row for each class."""
    given, weights = np.exp(logs), np.ones(len(truth))
    before, after = brier_losses(given, truth), brier_losses(calibrated, truth)
    return Outcome(
        len(truth),
        above_zero(hajek(before, weights), dependence),
        above_zero(hajek(after, weights), dependence),
        dependence.mean(after - before),
        int(np.sum(given.argmax(axis=0) != calibrated.argmax(axis=0))),
        selection.standings,
        selection.rows,
        len(selection.held_out),
        str(dependence),
        (
            reliability_series("Original", given.T, truth, weights, dependence),
            reliability_series("Calibrated", calibrated.T, truth, weights, dependence),
        ),
        _curve(selection, logs) if len(logs) == 2 else None,
    )


def _curve(selection: Selection, logs: Floats) -> Series:
    """Drawn evenly over the scores' range, and more finely where they are many."""
    given, steps = np.exp(logs[1]), np.linspace(0, 1, _CURVE_POINTS)
    places = np.union1d(np.quantile(given, steps), given.min() + steps * np.ptp(given)).clip(0, 1)
    with np.errstate(divide="ignore"):
        mapped = selection.final.apply(np.log([1 - places, places]))[1]
    return Series(selection.final.method, places.tolist(), mapped.tolist())


def review(outcome: Outcome, truth: Ints, classes: Sequence[str]) -> Iterator[Finding]:
    counts = np.bincount(truth, minlength=len(classes))
    if absent := [quoted(name) for name, count in zip(classes, counts, strict=True) if not count]:
        text = (
            f"No row has the class {listing(absent)}, so calibration can only lower its "
            "probability."
        )
        yield Finding("absent-class", Level.WARNING, text)
    if outcome.curve is None:
        return
    mapped = np.array(outcome.curve.y)
    if np.max(np.maximum.accumulate(mapped) - mapped) > _VISIBLE_FALL:
        text = (
            "The calibration function is not monotonic, so it changes the ranking of some rows. "
            "To keep the ranking, pass --method centred-isotonic."
        )
        yield Finding("reordered", Level.NOTE, text)
