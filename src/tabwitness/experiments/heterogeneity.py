"""An effect in parts of an experiment, and tests of whether it differs between them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from tabwitness.experiments.effects import Fit, plain_fits
from tabwitness.experiments.periods import ran_together
from tabwitness.experiments.units import Metric
from tabwitness.stats.arrays import Floats, Ints, Mask
from tabwitness.stats.resampling import Estimate
from tabwitness.stats.student import two_sided_p

# With fewer units than this in an arm, a part's variance is too rough to weigh it by.
FEWEST_IN_ARM = 10


@dataclass(frozen=True)
class Segment:
    """An arm less the control, in one segment or one time window."""

    by: str
    value: str
    arm: str
    metric: str
    estimate: float
    low: float
    high: float
    standard_error: float
    simultaneous: Estimate  # all of these hold together
    control_level: float
    units: int  # with an outcome, in this arm and the control


@dataclass(frozen=True)
class Interaction:
    """Whether one arm's effect on one metric differs along `by`."""

    by: str
    arm: str
    metric: str
    p_value: float  # adjusted for the number of these tests
    significant: bool
    difference: Estimate | None  # the second less the first, if there are just two parts
    segments: tuple[Segment, ...]

    def content(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "segments"}


@dataclass(frozen=True)
class Breakdown:
    interactions: tuple[Interaction, ...] = ()  # with the columns of --by
    trends: tuple[Interaction, ...] = ()  # with time

    def content(self) -> dict[str, Any]:
        return {
            "segments": [asdict(part) for test in self.interactions for part in test.segments],
            "interactions": [test.content() for test in self.interactions],
            "over_time": [asdict(part) for test in self.trends for part in test.segments],
            "trends": [test.content() for test in self.trends],
        }


@dataclass(frozen=True)
class Part:
    """A `Segment` before the allowance for their number."""

    value: str
    fit: Fit
    units: int

    def segment(self, by: str, arm: str, metric: str, among: int) -> Segment:
        fit = self.fit
        alone, together = fit.interval(fit.reach()), fit.interval(fit.reach(0.05 / among))
        return Segment(
            by, self.value, arm, metric, fit.estimate, alone.low, alone.high, fit.error, together,
            fit.control, self.units,
        )  # fmt: skip


def fit_part(
    value: str, metric: Metric, arms: Ints, arm: int, periods: Ints | None, widening: float = 1.0
) -> Part | None:
    """From the part's own units. None if this arm or the control has too few of them."""
    pair = ((arms == 0) | (arms == arm)) & metric.observed
    if not pair.all():
        metric, arms, periods = metric.take(pair), arms[pair], take_periods(periods, pair)
    treated = (arms == arm).astype(np.int64)
    if np.bincount(treated, metric.counts > 0, 2).min() < FEWEST_IN_ARM:
        return None
    if periods is not None and not ran_together(metric, treated, periods, 2):
        return None
    (fit,) = plain_fits(metric, treated, 2, periods)
    return Part(value, replace(fit, error=widening * fit.error), len(treated))


def take_periods(periods: Ints | None, units: Ints | Mask) -> Ints | None:
    return None if periods is None else periods[units]


def floored_errors(fits: Sequence[Fit]) -> Floats:
    """A part in which nothing varied is not known exactly, so it has the others' least error."""
    errors = np.array([fit.error for fit in fits])
    return np.where(errors > 0, errors, errors[errors > 0].min() if errors.any() else 1e-100)


def cochran_q(fits: Sequence[Fit]) -> float:
    """The p-value of equal effects in independent parts. Each t is made a normal score first."""
    from scipy.special import chdtrc, chdtri

    fits = [fit for fit in fits if np.isfinite(fit.error)]
    if len(fits) < 2:
        return 1.0
    estimates, errors = np.array([fit.estimate for fit in fits]), floored_errors(fits)
    estimates -= estimates[0]
    common = np.average(estimates, weights=np.square(errors.min() / errors))
    p_values = two_sided_p(estimates - common, errors, np.array([fit.dof for fit in fits]))
    return float(chdtrc(len(fits) - 1, chdtri(1, p_values).sum()))
