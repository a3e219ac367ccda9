"""What a metric is like before anything is changed."""

import math
from dataclasses import dataclass

import numpy as np

from tabwitness.errors import InputError
from tabwitness.evaluation.intervals import above_zero
from tabwitness.experiments.units import Kind, Metric
from tabwitness.experiments.welch import Sums
from tabwitness.phrasing import counted, number, quoted
from tabwitness.stats.arrays import Floats
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean

# Fewer units than this say next to nothing of a metric's spread, and have few ways to be split.
FEWEST_UNITS = 10
# A spread or a mean this small beside the other is only rounding.
_ROUNDING = 1e-12
# In standard errors. Set by simulation, so that the size for log-normal values is covered.
_TAIL_REACH = 0.3


@dataclass(frozen=True)
class Past:
    """What only data can tell of a metric."""

    units: int
    design_effect: float | None  # of repeated rows; it is already in the baseline's `sd`
    skewness: float
    largest_share: float  # of the variance, that comes from one unit
    sd_range: tuple[float, float]  # the ends of the 95% interval, as multiples of `sd`
    relative_sd_range: tuple[float, float]  # the same for `sd` over `value`


def _range_of(influence: Floats) -> tuple[float, float]:
    """With terms for skew and for the tail, since a sample understates a long tail."""
    moves = (influence - influence.mean()) / len(influence)
    found = above_zero(Mean(1.0, moves, np.ones(len(moves))), Dependence(), tail_reach=_TAIL_REACH)
    return found.low, found.high


@dataclass(frozen=True)
class Baseline:
    name: str | None
    kind: Kind
    value: float | None
    sd: float  # the standard error of an arm's value, times the root of its units
    binomial: bool = False  # whether each unit is one success or failure
    past: Past | None = None
    variance_removed: float = 0.0  # by covariates

    @classmethod
    def of_share(cls, share: float) -> "Baseline":
        return cls(None, "proportion", share, math.sqrt(share * (1 - share)), binomial=True)

    @classmethod
    def measure(cls, metric: Metric, rows: Metric | None = None) -> "Baseline":
        """`rows` is the same metric with an entry for each row, if units repeat."""
        counting = int((metric.counts > 0).sum())
        if counting < FEWEST_UNITS:
            raise InputError(
                f"{quoted(metric.name)} has a value for {counted(counting, 'unit')}, and a plan "
                f"needs {FEWEST_UNITS}. Use more data."
            )
        units, value = len(metric.sums), float(metric.sums.sum() / metric.counts.sum())
        weights = metric.counts / metric.counts.mean()
        pulls = (metric.sums - value * metric.counts) / metric.counts.mean()
        sd = float(pulls.std())
        if sd <= _ROUNDING * abs(value):
            raise InputError(
                f"{quoted(metric.name)} is {number(value)} for every unit, so its variance cannot "
                "be estimated. Use more data, or another metric."
            )
        value = value if abs(value) > _ROUNDING * sd else 0.0
        scores = pulls / sd
        # Each unit's influence on the logarithm of `sd`, by the delta method.
        on_sd = scores**2 / 2 - weights - scores * np.mean(scores * weights)
        on_relative = on_sd - pulls / value if value else on_sd
        binomial = metric.kind == "proportion" and metric.is_plain and bool(metric.observed.all())
        variance = float(Sums.of(metric, value).variance)
        past = Past(
            units,
            None if rows is None else variance / float(Sums.of(rows, value).variance),
            float(np.mean(scores**3)),
            float(np.max(scores**2) / units),
            _range_of(on_sd),
            _range_of(on_relative),
        )
        sd = sd if binomial else math.sqrt(variance * units)
        return cls(metric.name, metric.kind, value, sd, binomial, past)

    @property
    def share(self) -> float | None:
        return self.value if self.kind == "proportion" else None

    def sd_after(self, effect: float) -> float:
        """A share's spread follows from its value. Any other is taken to stay as it is."""
        if (share := self.share) is None:
            return self.sd
        moved = share + effect
        return self.sd * math.sqrt(max(moved * (1 - moved), 0) / (share * (1 - share)))

    def lift_of(self, effect: float | None) -> float | None:
        return effect / abs(self.value) if effect is not None and self.value else None

    def amount(self, effect: float) -> str:
        """An effect in words, with its relative size where there is one."""
        sign, lift = "+" if effect > 0 else "", self.lift_of(effect)
        text = number(effect if self.share is None else 100 * effect)
        if self.share is not None:
            text += " point" if text.lstrip("-") == "1" else " points"
        return sign + text + (f" ({sign}{number(100 * lift)}%)" if lift else "")
