"""Imputation by mean, median, mode, interpolation, regression and Gaussian EM."""

import numpy as np

from tabwitness.imputation.predictors import Predictors, TrainingSet, ridge
from tabwitness.models.encoder import one_hot
from tabwitness.stats.arrays import Floats, Ints


class Average:
    """The mean, or the levels' shares, whose largest is the mode."""

    def __init__(self, training: TrainingSet) -> None:
        levels, truth = training.predictors.levels, training.truth
        self.value = (
            np.bincount(truth.astype(np.int64), minlength=levels) / len(truth)
            if levels
            else truth.mean()
        )

    def predict(self, predictors: Predictors, rows: Ints) -> Floats:
        return np.full((len(rows), *np.shape(self.value)), self.value)


class Median:
    def __init__(self, training: TrainingSet) -> None:
        self.value = np.median(training.truth)

    def predict(self, predictors: Predictors, rows: Ints) -> Floats:
        return np.full(len(rows), self.value)


class Interpolation:
    """A line between the known cells on either side. Of two categories, the nearer is likelier."""

    def __init__(self, training: TrainingSet) -> None:
        pass

    def predict(self, predictors: Predictors, rows: Ints) -> Floats:
        anchors = predictors.grid.anchors(predictors.column, rows)
        if not predictors.levels:
            return anchors.line(predictors.own)
        first, last = (one_hot(end, predictors.levels) for end in anchors.ends(predictors.own))
        return first + anchors.share[:, None] * (last - first)


class Regression:
    """Ridge regression, or for categories logistic regression. A missing value is an input too."""

    def __init__(self, training: TrainingSet) -> None:
        self.design, self.average = training.design, Average(training)
        self.firsts = np.unique(self.design.owners, return_index=True)[1]
        self.centre = np.nansum(training.encoded, axis=0) / np.maximum(
            (~np.isnan(training.encoded)).sum(axis=0), 1
        )
        inputs, self.classifier = self._inputs(training.encoded), None
        if not training.predictors.levels:
            self.weights = ridge(inputs, training.truth)
        elif inputs.size and 1 < len(np.unique(training.truth)) <= len(inputs) / 2:
            from sklearn.linear_model import LogisticRegression

            self.classifier = LogisticRegression(max_iter=1000, tol=1e-3)
            self.classifier.fit(inputs, training.truth.astype(np.int64))

    def _inputs(self, encoded: Floats) -> Floats:
        missing = np.isnan(encoded)
        return np.column_stack(
            [np.where(missing, 0, encoded - self.centre), missing[:, self.firsts]]
        )

    def predict(self, predictors: Predictors, rows: Ints) -> Floats:
        inputs = self._inputs(self.design(predictors.others(rows)))
        if not predictors.levels:
            fitted: Floats = inputs @ self.weights[:-1] + self.weights[-1]
            return fitted
        if self.classifier is None:
            return self.average.predict(predictors, rows)
        shares = np.zeros((len(rows), predictors.levels))
        shares[:, self.classifier.classes_] = self.classifier.predict_proba(inputs)
        return shares


class GaussianEM:
    def __init__(self, training: TrainingSet) -> None:
        self.design, self.expectation = training.design, training.expectation

    def predict(self, predictors: Predictors, rows: Ints) -> Floats:
        return self.expectation(self.design(predictors.others(rows)))
