"""Probability calibration as a scikit-learn estimator. Importing this loads scikit-learn."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from tabwitness.calibration.methods import AUTO, method_named
from tabwitness.calibration.scores import as_logs
from tabwitness.calibration.selection import select_method
from tabwitness.calibration.stored import Origin, Stored
from tabwitness.errors import InputError
from tabwitness.models.series import dependence_of, filled_column
from tabwitness.phrasing import counted, listing
from tabwitness.stats.arrays import Floats
from tabwitness.stats.resampling import SEED

# Single precision leaves a probability this far out, and rounding to two decimals their sum.
_NOISE, _ROUNDING = 1e-6, 0.05


class Calibrator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that calibrates another model's scores.

    `X` holds the scores of rows that the model was not trained on: a column for each class in
    sorted order, or only the second class's.

    Parameters
    ----------
    method
        A calibration method, or "auto" for the one with the best cross-validated Brier score.
    logits
        Whether the scores are logits.
    classes
        The class of each column, if they are not in sorted order or `y` lacks one.
    random_state
        The random seed for the cross-validation folds.

    Attributes
    ----------
    method_
        The method that was chosen.
    league_
        Each method's cross-validated Brier score, best first.
    classes_
        The classes, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> scores = np.repeat([0.01, 0.99], 100)
    >>> truth = np.repeat([0, 1, 0, 1], [80, 20, 20, 80])
    >>> calibrator = Calibrator().fit(scores, truth)
    >>> calibrator.method_, calibrator.predict_proba([0.99]).round(1).tolist()
    ('temperature', [[0.2, 0.8]])
    """

    def __init__(
        self,
        method: str = AUTO,
        *,
        logits: bool = False,
        classes: Sequence[Any] | None = None,
        random_state: int = SEED,
    ) -> None:
        self.method = method
        self.logits = logits
        self.classes = classes
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, times: Any = None) -> Self:
        """Choose a method and fit it. Folds keep `groups`, or periods of `times`, whole."""
        scores, labels = self._scores(X, reset=True), column_or_1d(y, warn=True)
        filled_column(labels, "y", len(scores))
        check_classification_targets(labels)
        if labels.dtype.kind in "mM":  # a saved calibrator could not name them
            raise InputError("y contains times or durations. Pass classes as numbers or strings.")
        seen, places = np.unique(labels, return_inverse=True)
        classes = (seen if self.classes is None else np.asarray(self.classes)).tolist()
        if unknown := [str(label) for label in seen.tolist() if label not in classes]:
            raise InputError(f"y contains {listing(unknown)}, which `classes` does not list.")
        if len(set(classes)) != len(classes) or len(classes) != max(scores.shape[1], 2):
            raise InputError(
                f"X has {counted(scores.shape[1], 'column')} for "
                f"{counted(len(set(classes)), 'class', 'classes')}. Pass a column for each class, "
                "and name any that y lacks in `classes`."
            )
        truth = np.array([classes.index(label) for label in seen.tolist()])[places]
        dependence = dependence_of(len(scores), groups=groups, times=times)
        selection = select_method(
            as_logs(scores, self.logits), truth, dependence,
            logits=self.logits, method=method_named(self.method), seed=self.random_state,
        )  # fmt: skip
        self.league_ = selection.standings
        names, origin = tuple(getattr(self, "feature_names_in_", ())), Origin(rows=len(truth))
        return self._holding(
            Stored(
                selection.final, tuple(classes), self.logits, scores.shape[1], names or None, origin
            )
        )

    def predict_proba(self, X: Any) -> Floats:
        """Calibrated probabilities, with a column for each of `classes_`."""
        check_is_fitted(self)
        return self.stored_.apply(self._scores(X, reset=False))

    def predict(self, X: Any) -> Any:
        """The class with the highest calibrated probability."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save it as JSON, which `load` and `tabwitness calibrate --calibrator` read."""
        check_is_fitted(self)
        self.stored_.save(Path(path).expanduser())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved calibrator, without `league_`. Raises InputError if the file was changed."""
        return cls.of(Stored.load(Path(path).expanduser()))

    @classmethod
    def of(cls, stored: Stored) -> Self:
        return cls(stored.map.method, logits=stored.logits, classes=stored.classes)._holding(stored)

    def _holding(self, stored: Stored) -> Self:
        self.stored_, self.method_ = stored, stored.map.method
        self.classes_, self.n_features_in_ = np.array(stored.classes), stored.width
        return self

    def _scores(self, X: Any, *, reset: bool) -> Floats:
        named = None if reset else self.stored_.columns
        if named and set(named) <= set(getattr(X, "columns", ())):
            X = X[list(named)]
        elif named and len(named) > 1 and hasattr(X, "columns"):
            raise InputError(f"X must have the columns {listing(named)}, or be a plain array.")
        if np.ndim(X) == 1 or (named and not hasattr(self, "feature_names_in_")):
            X = np.asarray(X).reshape(len(X), -1)
        try:
            scores = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        except TypeError as error:
            raise InputError(f"X must be a dense array of numbers: {error}") from error
        if np.isnan(scores).any():
            raise InputError("X contains NaN. Remove the rows that have no score.")
        if self.logits:
            return np.asarray(scores)
        unsummed = scores.shape[1] > 1 and np.abs(scores.sum(axis=1) - 1).max() > _ROUNDING
        if scores.min() < -_NOISE or scores.max() > 1 + _NOISE or unsummed:
            raise InputError(
                "X must contain probabilities from 0 to 1 that sum to 1 over the classes. For "
                "logits, set logits=True."
            )
        return np.asarray(np.clip(scores, 0, 1))
