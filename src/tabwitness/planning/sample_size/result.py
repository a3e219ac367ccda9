"""The plan of an experiment, and what its verdicts will be worth."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import polars as pl

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import percent
from tabwitness.planning.sample_size.baseline import Baseline
from tabwitness.planning.sample_size.power import Design
from tabwitness.results.base import Result, frame_of
from tabwitness.stats.resampling import Estimate

# Under this power, a significant estimate is too large by a fifth or more.
_LOW_POWER = 0.7


@dataclass(frozen=True)
class Answer:
    baseline: Baseline
    units: int  # in all arms together
    power: float
    effect: float
    lift: float | None
    interval: Estimate | None  # of what was solved for, from the sampling error of the past data


@dataclass(frozen=True)
class Wins:
    prior: float  # the share of ideas that have the effect; the others have none
    precision: float  # the share of significant results that are real
    real_wins: float  # the same, among those in the direction hoped for


@dataclass(frozen=True, repr=False)
class ExperimentPlan(Result):
    """The result of `plan("experiment")`, for the metric that needs the most units.

    Attributes
    ----------
    units : int
        The sample size over all arms. `arm_sizes` has each arm's, with the control first.
    power : float
        The probability of a significant result if the effect is real.
    effect, lift : float
        The absolute and the relative effect. `lift` is None if the baseline is unknown.
    solved_for : str
        Which of "units", "power" and "effect" was calculated.
    exaggeration, wrong_sign : float
        The mean ratio of a significant estimate to the true effect (type M error), and the
        proportion of significant estimates with the wrong sign (type S error).
    metrics : tuple
        The same figures for each metric, with a 95% confidence `interval` if past data was given.
    """

    name: str
    design: Design
    solved_for: Literal["units", "power", "effect"]
    units: int
    arm_sizes: tuple[int, ...]
    power: float
    effect: float
    lift: float | None
    signal: float  # the effect in standard errors
    auc: float
    exaggeration: float
    wrong_sign: float
    wins: tuple[Wins, ...]
    metrics: tuple[Answer, ...]

    def _conclusions(self) -> Iterator[Finding]:
        if self.power < _LOW_POWER:
            text = (
                f"The power is only {percent(self.power)}. Add units, or plan for a larger effect."
            )
            yield Finding("low-power", Level.WARNING, text)

    def to_polars(self) -> pl.DataFrame:
        """A row for each metric, the hardest first."""
        rows = [(m.baseline.name, m.units, m.power, m.effect, m.lift) for m in self.metrics]
        return frame_of(rows, metric=str, units=int, power=float, effect=float, lift=float)
