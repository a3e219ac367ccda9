"""The training rows that made each prediction of a linear model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from tabwitness.results.base import Result
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.attention import Attention
from tabwitness.stats.resampling import Estimate
from tabwitness.stats.student import student_quantile

# Explaining a prediction takes a pass over the training rows, so a report explains only a few.
_EXPLAINED = 10


@dataclass(frozen=True)
class Contribution:
    row: int  # of the training table, counted from 1
    weight: float
    outcome: float
    pull: float  # the prediction with this row less the prediction without it


@dataclass(frozen=True)
class Explanation:
    prediction: Estimate  # the interval is for the fitted mean, and takes rows as independent
    effective_rows: float  # the equally weighted rows that would be as precise
    negative_weight: float  # the total of those below 0, which grows with extrapolation
    outside: bool  # the row is further from the centre than every training row
    heaviest: tuple[Contribution, ...]


@dataclass(frozen=True, repr=False)
class Attended(Result):
    """The result of `attention`: linear predictions as weighted sums of the training outcomes.

    Attributes
    ----------
    predictions
        One for each new row, equal to scikit-learn's `LinearRegression` or `Ridge`.
    rows
        The training rows that have a target, counted from 1.
    """

    name: str
    target: str
    columns: tuple[str, ...]
    ridge: float
    rows: Ints  # the training rows that have a target, counted from 1
    outcomes: Floats
    model: Attention = field(compare=False)
    queries: Floats = field(compare=False)

    @property
    def predictions(self) -> Floats:
        return self.model.predict(self.queries, self.outcomes)

    @property
    def leverage(self) -> Floats:
        """The weight of each of `rows` in its own prediction."""
        return self.model.leverage

    def weights(self, at: int) -> Floats:
        """The weight of each of `rows` in the prediction at this place, counted from 0."""
        return self.model.weights(self.queries[at])

    def explain(self, at: int, top: int = 5) -> Explanation:
        """The prediction at this place, counted from 0, with its `top` most influential rows."""
        weights = self.weights(at)
        pulls, value = weights * self.model.surprises(self.outcomes), float(weights @ self.outcomes)
        dof = max(1, round(len(weights) - self.leverage.sum()))
        half = student_quantile(dof) * float(np.linalg.norm(pulls))
        heaviest = (
            Contribution(int(self.rows[i]), *map(float, (weights[i], self.outcomes[i], pulls[i])))
            for i in np.argsort(-np.abs(weights), kind="stable")[:top]
        )
        reach = float(np.square(self.queries[at]).sum()) + 1 / len(weights)
        return Explanation(
            Estimate(value, value - half, value + half),
            1 / float(weights @ weights),
            float(weights[weights < 0].sum()),
            bool(reach > self.leverage.max() * (1 + 1e-9)),
            tuple(heaviest),
        )

    def explanations(self) -> list[Explanation]:
        return [self.explain(at) for at in range(min(len(self.queries), _EXPLAINED))]

    def content(self) -> dict[str, Any]:
        return {
            **self._attributes("target", "columns", "ridge"),
            "predictions": self.predictions.tolist(),
            "explanations": self.explanations(),
        }

    def to_polars(self) -> pl.DataFrame:
        """A row for each prediction."""
        return pl.DataFrame({"prediction": self.predictions}).with_row_index("place")
