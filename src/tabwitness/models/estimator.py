"""A user's scikit-learn estimator or Pipeline. Only seeded clones of it are ever fitted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from tabwitness.errors import InputError
from tabwitness.models.encoder import Standardiser
from tabwitness.models.features import Features
from tabwitness.models.target import Target, UnusableTarget
from tabwitness.phrasing import quoted
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.resampling import SEED

_LONGEST_ERROR = 400


@dataclass(frozen=True)
class Estimator:
    model: Any  # a seeded clone

    @classmethod
    def of(cls, model: Any) -> "Estimator":
        try:
            own = clone(model)
            usable = is_classifier(own) or is_regressor(own)
        except (TypeError, AttributeError, RuntimeError):
            usable = False
        if not usable:
            raise InputError(
                "model= takes a scikit-learn classifier or regressor, or a Pipeline that ends in "
                "one. Try LogisticRegression()."
            )
        parts = _parts(own)
        if any(isinstance(part, FrozenEstimator) and hasattr(part, "predict") for part in parts):
            raise InputError(
                "A FrozenEstimator cannot be refitted within each fold, so it could be scored on "
                "its own training rows. Give the estimator inside it, or use evaluate."
            )
        shared = {id(part) for part in _parts(model)}  # a frozen transformer is not copied
        for part in parts:  # estimators, and the splitters of searches
            if getattr(part, "random_state", 0) is None and id(part) not in shared:
                part.random_state = SEED
        return cls(own)

    @property
    def name(self) -> str:
        """Without parameters, which may hold a table's values."""
        steps = self.model.steps if isinstance(self.model, Pipeline) else []
        inner = ", ".join(type(step).__name__ for _, step in steps if hasattr(step, "fit"))
        return type(self.model).__name__ + (f"({inner})" if inner else "")

    @property
    def selects_columns(self) -> bool:
        return any(isinstance(part, ColumnTransformer) for part in _parts(self.model))

    @property
    def has_pipeline(self) -> bool:
        return any(isinstance(part, Pipeline) for part in _parts(self.model))

    @cached_property
    def _allows_nan(self) -> bool:
        return bool(get_tags(self.model).input_tags.allow_nan)

    def target_of(self, cells: pl.Series) -> Target:
        """The model says whether whole numbers, such as ratings, are classes or a quantity."""
        kind = "regressor" if is_regressor(self.model) else "classifier"
        try:
            return Target.of(cells, is_quantity=kind == "regressor")
        except UnusableTarget as why:
            raise InputError(f"{self.name} is a {kind}, and cannot be used here. {why}") from None

    def encode(self, features: Features, train: Ints, test: Ints) -> tuple[Floats, Floats]:
        """Standard scores, one-hot levels and missing indicators, learnt from `train` alone."""
        known = features.matrix[train]
        missing = np.isnan(known)
        usable = np.flatnonzero(~missing.all(axis=0)).tolist()
        standardise = Standardiser(known, {at: int(features.levels[at]) for at in usable})
        flagged = missing.any(axis=0) & ~missing.all(axis=0)

        def encoded(codes: Floats) -> Floats:
            if self._allows_nan:
                return standardise(codes)
            return np.hstack([np.nan_to_num(standardise(codes)), np.isnan(codes[:, flagged])])

        return encoded(known), encoded(features.matrix[test])

    def fit_and_predict(
        self, inputs: tuple[Any, Any], target: Target, train: Ints, labels: Any, weights: Floats
    ) -> Floats:
        """`inputs` are the training and the test rows, and `labels` the classes as the user's.

        The result has a column for each class, or one of quantities.
        """
        (known, new), truth, weights = inputs, target.values[train], weights[train]
        if not known.shape[1] or truth.min() == truth.max():
            return np.tile(np.average(target.outcomes(train), 0, weights), (len(new), 1))
        model, weighting = clone(self.model), {}
        if weights.min() < weights.max() and has_fit_parameter(model, "sample_weight"):
            weighting["sample_weight"] = weights / weights.mean()
        try:
            outcome = labels[truth.astype(np.int64)] if is_classifier(model) else truth
            model.fit(known, outcome, **weighting)
            predicted = _predict(model, new, target, labels)
        except Exception as error:
            form = f"a {type(known).__module__.split('.')[0]} {type(known).__name__}"
            said = quoted(" ".join(str(error).split()), _LONGEST_ERROR)
            advice = "Fix the model, or leave out model=."
            if self.selects_columns:
                advice = (
                    "To score the original table, the model gets every column except the target, "
                    "including leaking columns and missing values. Select its columns by name and "
                    "impute them in the Pipeline, or leave out model=."
                )
            raise InputError(
                f"{self.name} failed on a fold of {len(train):,} rows, given as {form} of "
                f"{known.shape[1]:,} columns. {type(error).__name__}: {said}. {advice}"
            ) from error
        if not np.isfinite(predicted).all():
            raise InputError(f"{self.name} predicted NaN or infinity, so it cannot be scored.")
        return predicted


def _parts(model: Any) -> list[Any]:
    return [model, *model.get_params().values()]


def _predict(model: Any, inputs: Any, target: Target, labels: Any) -> Floats:
    """With two classes, the second column need only rank the rows, since AUC is what is scored."""
    if is_regressor(model):
        values = np.asarray(model.predict(inputs), np.float64).reshape(len(inputs), 1)
        return np.hstack([1 - values, values]) if target.kind == "binary" else values
    if target.kind == "binary" and hasattr(model, "predict_proba"):
        scores = model.predict_proba(inputs)
    elif target.kind == "binary" and hasattr(model, "decision_function"):
        scores = np.outer(model.decision_function(inputs), [-1, 1])
    else:
        return np.asarray(np.reshape(model.predict(inputs), (len(inputs), 1)) == labels, np.float64)
    return np.asarray(
        scores[:, [list(model.classes_).index(label) for label in labels]], np.float64
    )
