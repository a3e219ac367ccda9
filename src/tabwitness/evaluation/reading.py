"""From a table's columns to predictions that can be judged."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import require_column
from tabwitness.errors import InputError
from tabwitness.evaluation.scores import (
    Cells,
    as_quantity,
    numbers_in,
    plain_cells,
    read_scores,
    require_scores,
)
from tabwitness.io.stored import Kind
from tabwitness.models.classes import (
    classes_in,
    classes_of_columns,
    implied_pair,
    likelier_order,
    named_class,
    places_among,
    positive_last,
    rarer_class,
)
from tabwitness.models.labels import (
    case_variants,
    cased_keys,
    label_keys,
    shared_keys,
)
from tabwitness.models.predictions import Predictions
from tabwitness.models.target import MOST_NUMBERED_CLASSES
from tabwitness.phrasing import listing, quoted
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, without_huge


@dataclass(frozen=True)
class Told:
    """What the user said of the truth and the scores."""

    logits: bool = False
    ranks: bool = False
    positive: str | None = None
    classes: Sequence[str] = ()  # of each score column
    by_rarity: bool = True  # or else the last class in sorted order is positive by default

    @property
    def about_classes(self) -> bool:
        return self.logits or self.ranks or self.positive is not None or bool(self.classes)


def require_roles(
    dataset: Dataset, truth: str, scores: Sequence[str], option: str = "--score"
) -> None:
    require_column(truth, dataset.names, "--truth")
    require_scores(dataset, scores, option)
    if truth in scores:
        raise InputError(
            f"{quoted(truth)} is passed as both --truth and {option}. Pass different columns."
        )


def is_regression(
    dataset: Dataset, cells: Cells, truth: str, models: Sequence[Sequence[str]], told: Told
) -> bool:
    """Many different numbers, in the truth or in any model's predictions, are a quantity."""
    if told.about_classes or any(len(scores) > 1 for scores in models):
        return False
    given = plain_cells(cells[truth])
    if not given.dtype.is_numeric():
        return False
    values = _distinct(as_quantity(dataset, truth, cells))
    return any(_is_quantity(values, cells[name]) for scores in models for name in scores)


def read_quantities(
    dataset: Dataset, cells: Cells, truth: str, scores: Sequence[str], told: Told
) -> Predictions:
    if told.about_classes or len(scores) > 1:
        raise InputError(
            "Regression takes a single --score, and no --positive, --class, --logits or --ranks."
        )
    values = numbers_in(as_quantity(dataset, truth, cells), truth, "Check --truth and --task.")
    found = read_scores(dataset, scores, (), cells=cells)
    return Predictions(truth, (), without_huge(values), found)


def read_classes(
    dataset: Dataset,
    cells: Cells,
    truth: str,
    scores: Sequence[str],
    told: Told,
    usual: str | None = None,
) -> Predictions:
    """Of two classes the positive one comes last, and the score columns follow that order too.

    `usual` is the positive class where neither the user nor the score's name tells.
    """
    given = plain_cells(cells[truth])
    if not given.count():
        raise InputError(f"{quoted(truth)} is empty, so there are no true values to compare with.")
    names = _classes(given, truth, scores, cells[scores[0]], told, _is_text(dataset, truth))
    if len(names) == 2:
        positive, source = _inherited(dataset, scores[0], told.positive)
        if positive is None:
            positive = (
                named_class(names, (source or scores[0]) if len(scores) == 1 else "") or usual
            )
        # A calibration that did not record its positive class took the last in sorted order.
        if positive is None and source is None and told.by_rarity:
            positive = rarer_class(names, places_among(given, names)[0])
        ordered = positive_last(names, positive)
        scores, names = scores if ordered == names else scores[::-1], ordered
    elif told.positive is not None:
        raise InputError(f"--positive needs exactly two classes, and there are {len(names)}.")
    places, unknown = places_among(given, names)
    if unknown:
        raise InputError(
            f"{quoted(truth)} contains {listing(map(quoted, unknown))} in addition to the classes "
            f"{listing(map(quoted, names))}. Pass every class with --class, or declare these "
            "values as missing."
        )
    found = read_scores(dataset, scores, names, logits=told.logits, ranks=told.ranks, cells=cells)
    predictions = Predictions(truth, names, places, found)
    if not told.classes and len(scores) > 2:
        _require_order(predictions)
    return predictions


def _is_text(dataset: Dataset, name: str) -> bool:
    """Whether the caller holds the column as strings, whatever they look like."""
    column = dataset.by_name[name].screened
    is_stored = not dataset.source.is_text(column.index) and not column.survey.tally.native
    return is_stored and column.survey.tally.kinds <= {Kind.TEXT}


def _require_order(predictions: Predictions) -> None:
    known = predictions.take(predictions.known)
    if order := likelier_order(known.labels, known.scores.values):
        pairs = zip(predictions.scores.columns, order, strict=True)
        guesses = listing(f"{name} for {quoted(predictions.classes[at])}" for name, at in pairs)
        raise InputError(
            "The score columns do not match the classes in sorted order. They would match with "
            f"{guesses}. Pass --class once for each column, in the order of --score."
        )


def _inherited(dataset: Dataset, score: str, positive: str | None) -> tuple[str | None, str | None]:
    """A calibrated score is for the same class as its source, whose name may tell which."""
    source = None
    for step in reversed(dataset.passport.lineage or []):
        told, sources = step.options, step.options.get("score")
        if positive is None and step.command == "calibrate" and told.get("name") == score:
            saved = told.get("calibrator")
            classes = saved.get("classes") if isinstance(saved, dict) else None
            named = classes[-1] if isinstance(classes, list) and classes else told.get("positive")
            positive = None if named is None else str(named)
            source = score = str(sources[0]) if isinstance(sources, list) and sources else score
    return positive, source


def _distinct(numbers: pl.Series) -> Floats:
    return np.unique(as_floats(plain_cells(numbers).drop_nulls()))


def _is_quantity(values: Floats, score: pl.Series) -> bool:
    if not score.dtype.is_numeric():
        return False
    if len(values) <= 2:
        return bool((values % 1).any())
    both = np.union1d(values, _distinct(score))
    return bool(len(both) > MOST_NUMBERED_CLASSES or (both % 1).any())


def _classes(
    truth: pl.Series, name: str, scores: Sequence[str], first: pl.Series, told: Told, is_text: bool
) -> tuple[str, ...]:
    named, positive = told.classes, told.positive
    if named:
        if len(set(label_keys(named, shared_keys(named)))) != max(len(named), 2) or len(
            scores
        ) not in (1, len(named)):
            raise InputError("Pass --class once for each class, in the order of --score.")
        return tuple(named)
    try:
        seen = classes_in(truth)
        variants = case_variants([truth, first])
        apart = cased_keys(variants, label_keys(seen))
        if variants and len(scores) > 1:
            with suppress(InputError):  # unless there is a score column for each spelling
                return classes_of_columns(seen, scores)
            apart = {variant.key for variant in variants}
        seen = classes_in(truth, apart) if apart else seen
    except InputError as error:
        raise InputError(f"{quoted(name)} cannot be used as class labels. {error}") from None
    if len(scores) > 1:  # scikit-learn sorts text as text, so "10" comes before "9"
        return classes_of_columns(sorted(seen) if is_text else seen, scores)
    if first.dtype == pl.String or (len(seen) > 2 and first.dtype.is_integer()):
        # A model may predict a class that these rows do not hold.
        both = classes_in(pl.concat([truth.cast(pl.String), first.cast(pl.String)]), apart)
        seen = both if len(both) < len(seen) + len(classes_in(first, apart)) else seen
    if len(seen) > 1:
        return seen
    if positive is not None and label_keys([positive]) != label_keys(seen):
        return (*seen, positive)
    if pair := implied_pair(seen):
        return pair
    raise InputError(
        f"{quoted(name)} contains only the class {quoted(seen[0])}. Pass --class twice to name "
        "both classes."
    )
