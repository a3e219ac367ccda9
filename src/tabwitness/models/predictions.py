"""A model's predictions beside the truth, whatever framework made them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from tabwitness.errors import InputError
from tabwitness.stats.arrays import Floats, Ints, Mask

Form = Literal["probabilities", "logits", "ranks", "labels", "quantities"]


@dataclass(frozen=True)
class Scores:
    """What one model said of each row, as it was given. A row without an answer is NaN.

    `values` has a column for each class, or a single one: the positive class's score, the place
    of the predicted label among the classes, or the predicted quantity.
    """

    columns: tuple[str, ...]
    form: Form
    values: Floats

    @property
    def known(self) -> Mask:
        return np.asarray(~np.isnan(self.values).any(axis=1))

    @property
    def are_probabilities(self) -> bool:
        return self.form in ("probabilities", "logits")

    @cached_property
    def are_hard(self) -> bool:
        """Probabilities that are all 0 or 1, and so only predicted classes."""
        return self.form == "probabilities" and not (self.values % 1).any()

    @cached_property
    def probabilities(self) -> Floats:
        """A column for each class. Of two, the second is the positive one."""
        values, single = self.values, self.values.shape[1] == 1
        if self.form != "logits":
            return np.hstack([1 - values, values]) if single else values
        logits = np.hstack([np.zeros_like(values), values]) if single else values
        logits = np.clip(logits, -1e300, 1e300)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def take(self, rows: Ints | Mask) -> "Scores":
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Predictions:
    """Each array has an entry for every row of the table, until `take` picks some."""

    truth_column: str
    classes: tuple[str, ...]  # none for a quantity; of two, the positive one is last
    truth: Floats  # a place in `classes`, or the quantity; NaN where it is empty
    scores: Scores

    @property
    def task(self) -> Literal["binary", "multiclass", "regression"]:
        if not self.classes:
            return "regression"
        return "binary" if len(self.classes) == 2 else "multiclass"

    @property
    def known(self) -> Mask:
        """The rows with both a truth and a prediction."""
        return ~np.isnan(self.truth) & self.scores.known

    @property
    def labels(self) -> Ints:
        """For known rows only."""
        return self.truth.astype(np.int64)

    def take(self, rows: Ints | Mask) -> "Predictions":
        return replace(self, truth=self.truth[rows], scores=self.scores.take(rows))

    def in_order_of(self, classes: tuple[str, ...]) -> "Predictions":
        """The same predictions with the classes of another model, in its order."""
        if classes == self.classes:
            return self
        if not set(self.classes) <= set(classes) or (
            self.scores.form != "labels" and len(classes) > len(self.classes)
        ):
            raise InputError("The two models have different classes. Pass --class once for each.")
        moved = np.array([*(classes.index(label) for label in self.classes), np.nan])

        def renumbered(places: Floats) -> Floats:
            return np.asarray(moved[np.nan_to_num(places, nan=-1).astype(np.int64)])

        values = self.scores.values
        if self.scores.form == "labels":
            values = renumbered(values)
        elif values.shape[1] == 1:  # it is for the other of two classes
            values = 1 - values if self.scores.form == "probabilities" else -values
        else:
            values = values[:, np.argsort(moved[:-1])]
        scores = replace(self.scores, values=values)
        return replace(self, classes=classes, truth=renumbered(self.truth), scores=scores)
