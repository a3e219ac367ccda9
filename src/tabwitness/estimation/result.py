"""A column's mean, by each estimator."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

import polars as pl

from tabwitness.estimation.sensitivity import Sensitivity
from tabwitness.estimation.simulation import Simulation
from tabwitness.results.base import INTERVAL, ends_of, frame_of
from tabwitness.results.second_reading import Claim, Claiming
from tabwitness.stats.resampling import Estimate


@dataclass(frozen=True)
class Weights:
    source: Literal["equal", "known", "modelled"]
    columns: tuple[str, ...]  # the column of probabilities, or those that the model could use
    studied: int | None  # the rows that the model learnt from
    largest: float
    effective_rows: float


@dataclass(frozen=True)
class Clusters:
    """What the intervals treat as units. The counts are of those that hold a value."""

    group: tuple[str, ...]
    groups: int | None
    time: tuple[str, ...]
    time_blocks: int | None


@dataclass(frozen=True)
class Region:
    """Rows, or cells of the population, whose chance of a value is near 0."""

    of: Literal["rows", "population"]
    share: float
    where: tuple[str, ...]
    left_out: bool  # the mean does not speak for them


@dataclass(frozen=True, repr=False)
class Estimation(Claiming):
    """A column's mean. Each estimate has a `value` and a 95% confidence interval, `low` to `high`.

    Attributes
    ----------
    mean
        The estimate to report: `population` if there is one, and otherwise `hajek`.
    complete_cases
        The unweighted mean of the observed values.
    hajek, horvitz_thompson
        The inverse probability weighted means. The second is None if unsampled rows are absent.
    population
        The post-stratified mean, or None.
    rows, filled
        The number of rows that the column applies to, and of those with a value.
    weights
        Their `source`, the `largest`, and the effective sample size as `effective_rows`.
    sensitivity
        How far the missing values would have to differ to change the conclusion, or None.
    simulation
        Each estimator's bias and error with `simulate=True`, or None.
    """

    name: str
    column: str
    unit: str | None
    rows: int  # without those that are not applicable
    filled: int
    not_applicable: int
    complete_cases: Estimate
    horvitz_thompson: Estimate | None  # None where the unselected rows are not in the table
    hajek: Estimate
    population: Estimate | None
    weights: Weights
    clusters: Clusters
    regions: tuple[Region, ...]
    threshold: float | None
    sensitivity: Sensitivity | None  # None where nothing is hidden
    simulation: Simulation | None

    @property
    def method(self) -> str:
        return "population" if self.population else "hajek"

    @property
    def mean(self) -> Estimate:
        """The estimate to report."""
        return self.population or self.hajek

    @property
    def estimates(self) -> dict[str, Estimate | None]:
        return self._attributes("complete_cases", "horvitz_thompson", "hajek", "population")

    def content(self) -> dict[str, Any]:
        figures = self._plain_fields()
        estimates = {name: figures.pop(name) for name in self.estimates}
        mean = asdict(self.mean) | {"method": self.method}
        return {"mean": mean, "estimates": estimates, **figures}

    def claims(self) -> Iterator[Claim]:
        mean, threshold = self.mean, self.threshold
        side = ""
        if threshold is not None:
            side = f"a confidence interval that {side_of(mean, threshold)} the threshold"
        text = mean_text(mean, decimals_of(mean))
        yield Claim(f"the mean of {self.column}", mean.value, mean.low, mean.high, text, side)

    def to_polars(self) -> pl.DataFrame:
        """A row for each estimator. `reported` marks the one that `mean` is."""
        rows = [
            (name, *ends_of(mean), name == self.method)
            for name, mean in self.estimates.items()
            if mean
        ]
        return frame_of(rows, estimator=str, **INTERVAL, reported=bool)


def decimals_of(estimate: Estimate) -> int:
    """Enough for two digits of the interval's reach."""
    reach = (estimate.high - estimate.low) / 2
    return min(12, max(0, 1 - math.floor(math.log10(reach)))) if reach > 1e-12 else 3


def mean_text(estimate: Estimate, decimals: int) -> str:
    return "{:z,.{n}f} ({:z,.{n}f} to {:z,.{n}f})".format(
        estimate.value, estimate.low, estimate.high, n=decimals
    )


def side_of(mean: Estimate, threshold: float) -> str:
    return (
        "is above" if mean.low > threshold else "is below" if mean.high < threshold else "includes"
    )
