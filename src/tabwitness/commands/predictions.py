"""From a table's columns to predictions that can be judged."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tabwitness.auditing.evidence import Evidence
from tabwitness.commands.columns import is_labelled, read_columns
from tabwitness.commands.loading import require_column
from tabwitness.commands.scores import Cells, numbers_in, plain_cells, read_scores, require_scores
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
from tabwitness.evaluation.predictions import Predictions
from tabwitness.levels import Level
from tabwitness.modelling.target import MOST_NUMBERED_CLASSES
from tabwitness.phrasing import counted, listing, percent, quoted
from tabwitness.report.notice import Notice
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import without_huge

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
    given = plain_cells(cells[truth])
    if not given.count():
        raise InputError(f"{quoted(truth)} is empty, so nothing can be judged against it.")
    classed = logits or ranks or positive is not None or bool(classes) or len(scores) > 1
    if regression is None:
        regression = not classed and _is_quantity(given, cells[scores[0]])
    if regression:
        if classed:
            raise InputError("A quantity takes one --score, and no option about classes.")
        values = without_huge(numbers_in(given, truth, "Leave out --task."))
        return Predictions(truth, (), values, read_scores(evidence, scores, (), cells=cells))
    if given.dtype.is_numeric() and evidence.by_name[truth].plan.missing:
        given = plain_cells(read_columns(evidence, [truth], verbatim=[truth])[truth])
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


def _is_quantity(truth: pl.Series, score: pl.Series) -> bool:
    if not truth.dtype.is_numeric() or not score.dtype.is_numeric():
        return False
    values, predicted = (
        np.unique(as_floats(plain_cells(one).drop_nulls())) for one in (truth, score)
    )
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
