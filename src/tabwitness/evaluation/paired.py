"""Two models on the same rows."""

import math
from dataclasses import dataclass

from tabwitness.evaluation.intervals import Difference, difference_of, interval_of
from tabwitness.evaluation.metrics import KINDS
from tabwitness.evaluation.panel import BySeries
from tabwitness.evaluation.saving import Policy
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean
from tabwitness.stats.resampling import Estimate
from tabwitness.stats.student import NORMAL_95

# The standard errors that a true difference must span to be found four times in five.
_DETECTABLE = NORMAL_95 + 0.841621


@dataclass(frozen=True)
class Comparison:
    columns: tuple[str, ...]  # of the second model
    metric: str  # the one that decides, which is fixed by the task and not by the result
    metrics: dict[str, Estimate]  # the second model's
    differences: dict[str, Difference]  # the first model less the second
    resolution: float  # the least true difference that these rows would usually find
    rows_needed: int | None  # to find a difference as large as the one seen
    by_series: BySeries | None = None
    policy: Policy | None = None  # the second model's, if costs were given
    cost_difference: Estimate | None = None

    @property
    def better(self) -> str | None:
        """The first or the second, or None if the test set cannot tell them apart."""
        return self.by_series.better if self.by_series else self.better_pooled

    @property
    def better_pooled(self) -> str | None:
        found = self.differences[self.metric]
        if found.low <= 0 <= found.high:
            return None
        return "first" if found.value * KINDS[self.metric].sign > 0 else "second"


def compare_models(
    first: dict[str, Mean],
    second: dict[str, Mean],
    columns: tuple[str, ...],
    metric: str,
    dependence: Dependence,
) -> Comparison:
    differences = {
        name: difference_of(name, mean.minus(second[name]), dependence)
        for name, mean in first.items()
        if name in second
    }
    found, rows = differences[metric], len(first[metric].mass)
    resolution = _DETECTABLE * found.error
    ratio = resolution / abs(found.value) if found.value else math.inf
    return Comparison(
        columns,
        metric,
        {name: interval_of(name, mean, dependence) for name, mean in second.items()},
        differences,
        resolution,
        math.ceil(rows * ratio**2) if ratio < 1e4 else None,
    )
