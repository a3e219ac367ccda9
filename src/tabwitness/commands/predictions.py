"""From a table's columns to predictions that can be judged."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from tabwitness.auditing.evidence import Evidence
from tabwitness.commands.columns import is_labelled, read_columns
from tabwitness.commands.loading import require_column
from tabwitness.errors import InputError
from tabwitness.evaluation.classes import (
    classes_in,
    classes_of_columns,
    implied_pair,
    likelier_order,
    places_among,
    positive_last,
)
from tabwitness.evaluation.labels import label_keys
from tabwitness.evaluation.predictions import Form, Predictions, Scores
from tabwitness.levels import Level
from tabwitness.modelling.target import MOST_NUMBERED_CLASSES
from tabwitness.phrasing import counted, listing, number, percent, quoted
from tabwitness.report.notice import Notice
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, without_huge

Cells = Mapping[str, pl.Series]
# Single precision leaves probabilities this far out, and two decimals move each by half a per cent.
_NOISE, _ROUNDING = 1e-6, 0.005
# Predictions of a quantity are seldom exactly right this often.
_EXACT = 0.25


def read_predictions(
    evidence: Evidence,
    truth: str,
    scores: Sequence[str],
    *,
    logits: bool = False,
    positive: str | None = None,
    classes: Sequence[str] = (),
    ranks: bool = False,
    regression: bool | None = None,
    cells: Cells | None = None,
) -> Predictions:
    """Every row's truth and prediction. `cells` are the columns, if they were read already.

    `classes` names the class of each score column. With `regression` unset, the truth decides:
    many different numbers are a quantity. Of two classes the positive one comes last, and then the
    score columns follow that order too.
    """
    require_column(truth, tuple(evidence.by_name), "--truth")
    require_scores(evidence, scores)
    if truth in scores:
        raise InputError(f"{quoted(truth)} is both the truth and a score. Give it one role.")
    cells = dict(cells or read_columns(evidence, [truth, *scores], verbatim=scores))
    worded = [name for name in (truth, *scores) if is_labelled(evidence.by_name[name])]
    if worded and not regression:
        cells |= read_columns(evidence, worded, verbatim=worded, as_text=worded)
    given = _finite(cells[truth])
    if not given.count():
        raise InputError(f"{quoted(truth)} is empty, so nothing can be judged against it.")
    classed = logits or ranks or positive is not None or bool(classes) or len(scores) > 1
    if regression is None:
        regression = not classed and _is_quantity(given, cells[scores[0]])
    if regression:
        if classed:
            raise InputError("A quantity takes one --score, and no option about classes.")
        values = without_huge(_numbers(given, truth, "Leave out --task."))
        return Predictions(truth, (), values, read_scores(evidence, scores, (), cells=cells))
    if given.dtype.is_numeric() and evidence.by_name[truth].plan.missing:
        given = _finite(read_columns(evidence, [truth], verbatim=[truth])[truth])
    names = _classes(given, scores, cells[scores[0]], classes, positive)
    if len(names) == 2:
        positive, hint = _inherited(evidence, scores[0], positive)
        ordered = positive_last(names, positive, hint if len(scores) == 1 else "")
        scores, names = scores if ordered == names else scores[::-1], ordered
    elif positive is not None:
        raise InputError(f"--positive is for two classes, and there are {len(names)}.")
    places, strangers = places_among(given, names)
    if strangers:
        raise InputError(
            f"{quoted(truth)} holds {listing(map(quoted, strangers))}, beside the classes "
            f"{listing(map(quoted, names))}. Name every class, or declare such values missing."
        )
    found = read_scores(evidence, scores, names, logits=logits, ranks=ranks, cells=cells)
    predictions = Predictions(truth, names, places, found)
    if not classes and len(scores) > 2:
        _require_order(predictions)
    return predictions


def _require_order(predictions: Predictions) -> None:
    known = predictions.take(predictions.known)
    if order := likelier_order(known.labels, known.scores.values):
        pairs = zip(predictions.scores.columns, order, strict=True)
        guesses = listing(f"{name} for {quoted(predictions.classes[at])}" for name, at in pairs)
        raise InputError(
            f"The scores do not fit the classes in sorted order, but would with {guesses}. Repeat "
            "--class to name each column's class, in the order of --score."
        )


def _inherited(evidence: Evidence, score: str, positive: str | None) -> tuple[str | None, str]:
    """A calibrated score is for the same class as its source, whose name may tell which."""
    for step in reversed(evidence.passport.lineage or []):
        told, sources = step.options, step.options.get("score")
        if positive is None and step.command == "calibrate" and told.get("name") == score:
            saved = told.get("calibrator")
            classes = saved.get("classes") if isinstance(saved, dict) else None
            named = classes[-1] if isinstance(classes, list) and classes else told.get("positive")
            positive = None if named is None else str(named)
            score = str(sources[0]) if isinstance(sources, list) and sources else score
    return positive, score


def require_scores(evidence: Evidence, scores: Sequence[str], option: str = "--score") -> None:
    if not scores:
        raise InputError(f"Name the column of predictions with {option}.")
    if len(set(scores)) < len(scores):
        raise InputError(f"{option} names a column twice. Give one for each class.")
    for name in scores:
        require_column(name, tuple(evidence.by_name), option)


def _finite(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested():
        raise InputError("A column of lists or records can be neither a truth nor a score.")
    return cells.set(~cells.is_finite().fill_null(True), None) if cells.dtype.is_float() else cells


def _is_quantity(truth: pl.Series, score: pl.Series) -> bool:
    if not truth.dtype.is_numeric() or not score.dtype.is_numeric():
        return False
    values, predicted = (np.unique(as_floats(_finite(one).drop_nulls())) for one in (truth, score))
    if len(values) <= 2:
        return bool((values % 1).any())
    both = np.union1d(values, predicted)
    return bool(len(both) > MOST_NUMBERED_CLASSES or (both % 1).any())


def _classes(
    truth: pl.Series,
    scores: Sequence[str],
    first: pl.Series,
    told: Sequence[str],
    positive: str | None,
) -> tuple[str, ...]:
    if told:
        if len(set(label_keys(told))) != max(len(told), 2) or len(scores) not in (1, len(told)):
            raise InputError("Repeat --class once for each class, in the order of the scores.")
        return tuple(told)
    seen = classes_in(truth)
    if len(scores) > 1:
        return classes_of_columns(seen, scores)
    if first.dtype == pl.String or (len(seen) > 2 and first.dtype.is_integer()):
        # A model may predict a class that these rows do not hold.
        both = classes_in(pl.concat([truth.cast(pl.String), first.cast(pl.String)]))
        seen = both if len(both) < len(seen) + len(classes_in(first)) else seen
    if len(seen) > 1:
        return seen
    if positive is not None and label_keys([positive]) != label_keys(seen):
        return (*seen, positive)
    if pair := implied_pair(seen):
        return pair
    raise InputError(
        f"The truth holds only {quoted(seen[0])}. Name both classes by repeating --class."
    )


def read_scores(
    evidence: Evidence,
    scores: Sequence[str],
    classes: Sequence[str],
    *,
    logits: bool = False,
    ranks: bool = False,
    cells: Cells | None = None,
) -> Scores:
    """One model's columns, checked. `classes` is empty for a quantity."""
    require_scores(evidence, scores)
    cells = cells or read_columns(evidence, scores, verbatim=scores)
    names, first = tuple(scores), cells[scores[0]]
    if logits and ranks:
        raise InputError("Scores are logits or ranks, and not both. Leave out one option.")
    if classes and len(names) == 1 and not (logits or ranks) and _holds_labels(first, classes):
        places, strangers = places_among(_finite(first), classes)
        if strangers:
            raise InputError(
                f"{quoted(names[0])} holds {quoted(strangers[0])}, which is no class of the truth "
                f"({listing(map(quoted, classes))}). Give predicted classes, or a score column for "
                "each class."
            )
        return Scores(names, "labels", places[:, None])
    if len(names) != max(len(classes), 1) and (len(names), len(classes)) != (1, 2):
        raise InputError(
            f"There are {counted(len(names), 'score column')} for "
            f"{counted(len(classes), 'class', 'classes')}. Give one for each, in sorted order."
        )
    values = np.column_stack([_numbers(cells[name], name, "Name the scores.") for name in names])
    if not classes:
        return Scores(names, "quantities", without_huge(values))
    form: Form = "logits" if logits else "ranks" if ranks else "probabilities"
    if form == "probabilities":
        signs = [evidence.by_name[name].screened.survey.tally.numbers.symbols for name in names]
        values = _as_probabilities(values / [100 if "%" in one else 1 for one in signs], names)
    return Scores(names, form, np.clip(values, -1e300, 1e300))


def _holds_labels(cells: pl.Series, classes: Sequence[str]) -> bool:
    if not cells.count():
        return False
    if not cells.dtype.is_numeric():
        return cells.dtype != pl.Boolean or not places_among(cells, classes)[1]
    if len(classes) > 2:
        return True
    if tuple(classes) == ("0", "1"):
        return False  # read as probabilities, the same two values mean the same
    return cells.n_unique() <= 3 and not places_among(_finite(cells), classes)[1]


def _numbers(cells: pl.Series, name: str, remedy: str) -> Floats:
    if not cells.count():
        raise InputError(f"{quoted(name)} is empty. {remedy}")
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        example = quoted(str(cells.drop_nulls()[0]))
        raise InputError(f"{quoted(name)} holds {example}, which is no number. {remedy}")
    return as_floats(cells)


def _as_probabilities(values: Floats, names: Sequence[str]) -> Floats:
    outside = (values < -_NOISE) | (values > 1 + _NOISE)
    if outside.any():
        row, at = np.argwhere(outside)[0]
        raise InputError(
            f"{quoted(names[at])} is {number(values[row, at], 6)} in row {row + 1:,}, which is no "
            "probability. Add --logits if the scores are logits, or divide per cents by 100."
        )
    values = np.clip(values, 0, 1)
    if len(names) == 1:
        return values
    sums = values.sum(axis=1, keepdims=True)
    wrong = np.abs(sums[:, 0] - 1) > min(0.1, _NOISE + _ROUNDING * len(names))
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"The scores add up to {number(sums[row, 0])} in row {row + 1:,}, and probabilities "
            "add up to 1. Give every class's column, or add --logits if they are logits."
        )
    return np.asarray(np.where(np.abs(sums - 1) > _NOISE, values / sums, values))


def gap_notices(predictions: Predictions) -> list[Notice]:
    """Of the rows that cannot be judged, and of a task that is in doubt."""
    unlabelled = np.isnan(predictions.truth)
    notices = []
    if predictions.task == "regression":
        said = predictions.scores.values[predictions.known, 0]
        hits = said == predictions.truth[predictions.known]
        if len(said) and not (said % 1).any() and hits[said != 0].sum() > _EXACT * len(said):
            text = (
                f"These numbers were judged as quantities, but {percent(hits.mean())} of the "
                "predictions are exactly right. If they are classes, add --task classification."
            )
            notices.append(Notice("maybe-classes", Level.QUESTION, text))
    if count := int(unlabelled.sum()):
        text = f"Not judged: {counted(count, 'row')} with no {predictions.truth_column}."
        notices.append(Notice("no-truth", Level.NOTE, text))
    if count := int(np.sum(~unlabelled & ~predictions.scores.known)):
        text = (
            f"Not judged: {counted(count, 'row')} with no prediction. If the model fails on its "
            "hardest rows, the rest flatter it."
        )
        notices.append(Notice("no-score", Level.WARNING, text))
    return notices
