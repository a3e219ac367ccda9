"""The user's fitted model, fed rows of the table in the form that the user gave them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score.own_model import studied_frame
from tabwitness.errors import InputError
from tabwitness.importance.problem import Donors, Problem, Round
from tabwitness.models.folds import cross_folds
from tabwitness.models.target import Target
from tabwitness.phrasing import counted, listing, literal, quoted
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, without_huge

# Every column is masked in turn and guessed from all the others, so time grows with the square.
MOST_COLUMNS = 1000
_AS_NUMBERS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class OwnModel:
    model: Any
    context: AuditContext
    table: Any  # the user's frame, or None for a file
    asked: Sequence[str]  # the columns that the user said it reads

    def __post_init__(self) -> None:
        if not hasattr(self.model, "predict_proba") and not hasattr(self.model, "predict"):
            raise InputError("The model must be a fitted object with predict_proba or predict.")

    @cached_property
    def _fitted_names(self) -> list[str]:
        return [str(name) for name in getattr(self.model, "feature_names_in_", ())]

    @cached_property
    def columns(self) -> list[str]:
        """What the model reads, in its order."""
        context, target = self.context, self.context.study.name
        own = self._frame.columns if self._is_pandas else context.by_name
        others = [name for name in map(str, own) if name != target]
        names = self._fitted_names or list(self.asked) or others
        if absent := [name for name in names if name not in context.by_name or name == target]:
            raise InputError(
                f"The model uses {listing(map(quoted, absent))}, which must be in the table and "
                "must not be the target. Give the table as the model was fitted on it."
            )
        if (count := getattr(self.model, "n_features_in_", len(names))) != len(names):
            raise InputError(
                f"The model uses {counted(count, 'column')}, not {len(names):,}. Name them in its "
                "order with column=[...]."
            )
        if len(names) > MOST_COLUMNS:
            raise InputError(
                f"The model uses {len(names):,} columns, and at most {MOST_COLUMNS:,} can be "
                "tested. Leave out model= and use select= on a table this wide."
            )
        return names

    @property
    def _is_pandas(self) -> bool:
        return hasattr(self.table, "iloc")

    @cached_property
    def _frame(self) -> Any:
        """The sample's rows. Missing codes stay, since the model may have learnt them."""
        return studied_frame(self.context, self.table)

    def _inputs(self, rows: Ints, donors: Donors) -> Any:
        if self._is_pandas:
            labels = {str(label): label for label in self._frame.columns}
            inputs = self._frame[[labels[name] for name in self.columns]].iloc[rows]
            inputs = inputs.reset_index(drop=True)
            for name, given in donors.items():
                inputs[labels[name]] = self._frame[labels[name]].iloc[given].reset_index(drop=True)
        else:
            inputs = pl.DataFrame(
                [self._frame.get_column(n).gather(donors.get(n, rows)) for n in self.columns]
            )
        # scikit-learn notes how many columns it saw, and their names only if they had any.
        if hasattr(self.model, "n_features_in_") and not self._fitted_names:
            try:
                return inputs.to_numpy()
            except TypeError:
                raise InputError(
                    "The model was fitted on an array, and these columns' types do not fit in "
                    "one array. Give the table as the model was fitted on it."
                ) from None
        return inputs.to_arrow() if hasattr(self.table, "column_names") else inputs

    @cached_property
    def target(self) -> Target:
        """With the model's classes in the model's order, or a quantity if it predicts one."""
        study = self.context.study
        truth = study.dataset.studied[study.name]
        classes = getattr(self.model, "classes_", None)
        classifies = classes is not None or hasattr(self.model, "predict_proba")
        if not classifies and truth.dtype.is_numeric():
            return Target("regression", without_huge(as_floats(truth)))
        given = self._frame[study.name] if study.name in self._frame.columns else truth
        labels = [
            None if np.isnan(value) else label
            for label, value in zip(given.to_list(), study.target.values, strict=True)
        ]
        if classes is None:
            classes = sorted({label for label in labels if label is not None})
        keys = list(map(_key, classes))
        values = _places(labels, keys)
        names = tuple(map(literal, keys))
        return Target("binary" if len(keys) == 2 else "multiclass", values, names)

    def predict(self, rows: Ints, donors: Donors) -> Floats:
        probabilities = self.target.kind != "regression" and hasattr(self.model, "predict_proba")
        inputs = self._inputs(rows, donors)
        try:
            answer = np.asarray(
                (self.model.predict_proba if probabilities else self.model.predict)(inputs)
            )
        except Exception as error:
            raise InputError(
                f"The model failed on these rows, given as a {type(inputs).__name__}: {error}. Fit "
                "it first, and pass the same kind of table that it was fitted on."
            ) from error
        width = max(1, len(self.target.classes))
        if self.target.classes and not probabilities:
            names = [literal(_key(label)) for label in answer.ravel().tolist()]
            if set(names).isdisjoint(self.target.classes):
                raise InputError(
                    f"The model predicts {names[0]}, which is not one of the target's classes. "
                    "Encode the target as it was when the model was fitted."
                )
            answer = 1.0 * (np.array(names)[:, None] == np.array(self.target.classes))
        elif width == 2 and answer.size == len(rows):
            answer = np.column_stack([1 - answer.ravel(), answer.ravel()])
        if answer.size != len(rows) * width or answer.dtype.kind not in "biuf":
            raise InputError(
                f"The model must return {counted(width, 'number')} for each row, but returned an "
                f"array of shape {answer.shape} for {counted(len(rows), 'row')}."
            )
        if np.isnan(without_huge(answer)).any():
            raise InputError(
                "The model returned NaN or infinity. It must give a finite prediction for every "
                "row."
            )
        return answer.reshape(len(rows), width).astype(np.float64)

    def rounds(self, problem: Problem) -> list[Round]:
        """Every row is tested. The folds only keep a mask from being learnt on its own row."""
        folds = cross_folds(problem.target, problem.rows, problem.groups, problem.seed)
        columns = tuple(problem.features.places)
        return [Round(train, test, columns, self.predict) for train, test in folds]


def _key(label: Any) -> float | str:
    """The same for 1, 1.0, "1" and True, since files and frames spell a class differently."""
    text = str(label)
    try:
        number = _AS_NUMBERS[text.lower()] if text.lower() in _AS_NUMBERS else float(text)
    except ValueError:
        return text
    return number if np.isfinite(number) else text


def _places(labels: list[Any], keys: list[float | str]) -> Floats:
    places = {key: at for at, key in enumerate(keys)}
    found = [None if label is None else _key(label) for label in labels]
    if strange := [key for key in dict.fromkeys(found) if key is not None and key not in places]:
        raise InputError(
            f"The target holds {listing(map(literal, strange))}, but the model's classes are "
            f"{listing(map(literal, keys))}. Encode the target as it was when the model was "
            "fitted."
        )
    return np.array([np.nan if key is None else places[key] for key in found], np.float64)
