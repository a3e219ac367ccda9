"""MASE and WAPE, with confidence intervals that allow for series and time."""

from dataclasses import dataclass

import numpy as np

from tabwitness.forecasting.history import History
from tabwitness.phrasing import number, with_interval
from tabwitness.report.blocks import Interval, Intervals
from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean, hajek
from tabwitness.stats.resampling import Estimate

# Fewer series than this say too little of how series differ, and are taken as all there are.
_FEWEST_SERIES = 8
# Errors come in spells, so steps are merged into blocks at least this long, if they make so many.
_SHORTEST_BLOCK, _FEWEST_BLOCKS = 8, 4


@dataclass(frozen=True)
class Score:
    model: str
    mase: float
    low: float
    high: float
    wape: Estimate | None  # None if every true value is zero

    def __str__(self) -> str:
        bounded = np.isfinite(self.high)
        return with_interval(self.mase, self.low, self.high) if bounded else number(self.mase)


@dataclass(frozen=True)
class Lead:
    """How much lower a model's MASE is than the better baseline's, on the same forecasts."""

    model: str
    over: str
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if self.low > 0:
            ahead = with_interval(self.value, self.low, self.high)
            return f"{self.model} beats {self.over} by {ahead} in MASE"
        if self.high < 0:
            behind = with_interval(-self.value, -self.high, -self.low)
            return f"{self.model} is worse than {self.over} by {behind} in MASE"
        return f"{self.model} is not significantly different from {self.over}"


@dataclass(frozen=True)
class Scorer:
    """One line for each forecast. Those with no scale count in WAPE alone."""

    truth: Floats
    scales: Floats
    weights: Floats
    dependence: Dependence

    @classmethod
    def of(
        cls,
        history: History,
        places: Ints,
        scales: Floats,
        horizon: int,
        weights: Floats | None = None,
    ) -> "Scorer":
        """Forecasts less than a `horizon` apart share their surprises, so they share a block."""
        groups, steps = labels_of(history.series[places]), history.steps[places]
        span = int(np.ptp(steps)) + 1
        count = max(span // max(horizon, _SHORTEST_BLOCK), _FEWEST_BLOCKS)
        blocks = (steps - steps.min()) * count // span
        many = groups.max() + 1 >= _FEWEST_SERIES
        dependence = Dependence(groups if many else None, blocks.astype(np.float64))
        weights = np.ones(len(places)) if weights is None else weights
        return cls(history.values[places], scales, weights, dependence)

    def _mase(self, forecasts: Floats) -> Mean:
        scaled = np.abs(self.truth - forecasts) / self.scales
        return hajek(scaled, self.weights * ~np.isnan(self.scales))

    def _wape(self, forecasts: Floats) -> Estimate | None:
        if not (total := self.weights @ np.abs(self.truth)):
            return None
        errors = self.weights * np.abs(self.truth - forecasts) / total
        influence = errors - errors.sum() * self.weights * np.abs(self.truth) / total
        return self._above_zero(Mean(float(errors.sum()), influence, self.weights))

    def _above_zero(self, mean: Mean) -> Estimate:
        """Errors are skewed, so the interval is made for the logarithm."""
        half = self.dependence.interval(mean).high - mean.value
        with np.errstate(over="ignore"):
            factor = float(np.exp(half / mean.value)) if mean.value else 1.0
        return Estimate(mean.value, mean.value / factor, mean.value * factor)

    def score(self, model: str, forecasts: Floats) -> Score:
        mase = self._above_zero(self._mase(forecasts))
        return Score(model, mase.value, mase.low, mase.high, self._wape(forecasts))

    def lead(self, model: str, forecasts: Floats, baselines: dict[str, Floats]) -> Lead:
        best = min(baselines, key=lambda name: self._mase(baselines[name]).value)
        found = self.dependence.interval(self._mase(baselines[best]).minus(self._mase(forecasts)))
        return Lead(model, best, found.value, found.low, found.high)


def mase_chart(scores: tuple[Score, ...], caption: str) -> Intervals:
    best = min(scores, key=lambda score: score.mase)
    lines = [
        Interval(score.model, score.mase, score.low, score.high, str(score), score is best)
        for score in scores
    ]
    return Intervals.around(lines, 1.0, caption)


def scale_text(season: int) -> str:
    over = "one step" if season == 1 else f"a season of {season:,} steps"
    return f"MASE divides each error by its series' mean absolute change over {over}"
