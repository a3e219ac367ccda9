"""What more rows would buy, and how many would reach a given error."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import polars as pl

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted
from tabwitness.planning.learning_curve.curve import Metric, Point
from tabwitness.results.base import Result, ends_of, frame_of
from tabwitness.stats.power_law import PowerLaw
from tabwitness.stats.resampling import Estimate

Outlook = Literal[
    "reached", "probably-reached", "within-reach", "too-far", "unlikely", "out-of-reach"
]


@dataclass(frozen=True)
class Need:
    """The training rows that reach an error. None stands for more than can be forecast."""

    error: float
    outlook: Outlook
    rows: int | None
    low: int | None
    high: int | None


@dataclass(frozen=True, repr=False)
class LearningCurve(Result):
    """The result of `plan("learning-curve")`: the measured errors and their extrapolation.

    Attributes
    ----------
    metric : str
        "error-rate", "brier" or "rmse".
    points, forecasts : tuple
        The measured and the forecast `error` at each number of `rows`, with a 95% confidence
        interval.
    baseline : float
        The error of a constant prediction.
    floor : Estimate
        The error that the curve approaches with unlimited rows.
    horizon : int
        The largest size that is forecast.
    needed : Need or None
        With `error`, the `rows` needed to reach it (`low` to `high`) and the `outlook`.
    """

    name: str
    target: str
    metric: Metric
    rows: int  # of the table, that a model could learn from
    held_out: str
    baseline: float  # the error of always answering the same
    points: tuple[Point, ...]
    law: PowerLaw
    exponent: Estimate
    floor: Estimate
    horizon: int  # the most rows at which the forecast is trusted
    now: Point | None  # with all the table's rows; None if they lie past the horizon
    forecasts: tuple[Point, ...]
    band: tuple[Point, ...]  # the law with its interval, from the first point to the horizon
    needed: Need | None

    def _conclusions(self) -> Iterator[Finding]:
        if self.needed and self.needed.rows is None:
            text = (
                "The target error is not forecast to be reached within "
                f"{counted(self.horizon, 'row')}."
            )
            yield Finding("out-of-reach", Level.WARNING, text)

    def to_polars(self) -> pl.DataFrame:
        """A row for each size, measured and then forecast, with the error there."""
        points = [*self.points, *filter(None, [self.now]), *self.forecasts]
        rows = [(point.rows, *ends_of(point.error), point in self.points) for point in points]
        return frame_of(rows, rows=int, error=float, low=float, high=float, measured=bool)
