"""All that is known of an experiment's units."""

import re
from dataclasses import dataclass, replace

import numpy as np

from tabwitness.dataset.roles.resolver import Roles
from tabwitness.experiments.periods import AllocationChange
from tabwitness.experiments.units import Metric, Units
from tabwitness.findings import Finding
from tabwitness.models.features import Features
from tabwitness.stats.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Ramp:
    """A change in the arms' shares, and what it was seen along."""

    change: AllocationChange
    time_columns: tuple[str, ...]  # none if it is the order of the rows
    when: str
    is_arrival: bool  # the order is known to be that in which the units were assigned
    together: bool  # each arm ran beside the control for long enough


@dataclass(frozen=True)
class Records:
    """The rows behind the units, in order of arrival."""

    rows: Ints  # places in the table
    units: Ints
    metrics: tuple[Metric, ...]  # with an entry for each row

    def take(self, kept: Mask) -> "Records":
        metrics = tuple(metric.take(kept) for metric in self.metrics)
        return Records(self.rows[kept], self.units[kept], metrics)


@dataclass(frozen=True)
class Study:
    """Each array has an entry for every unit."""

    name: str
    arm: str  # the column
    units: Units
    unit_columns: tuple[str, ...]  # none if each row is a unit
    roles: Roles
    rows: int
    first_rows: Ints  # counted from 1
    mixed: Mask  # seen in several arms, and counted in the first
    metric_columns: dict[str, tuple[str, ...]]
    covariates: Features
    predictions: dict[str, Floats]  # a column for each arm, with NaN for missing values
    late: tuple[str, ...]  # predictors that are declared to be known after assignment, and unused
    vouched: tuple[str, ...]  # covariates that are declared to be known before it
    notices: tuple[Finding, ...]
    records: Records
    times: Floats | None = None  # each unit's earliest, if there is a time column
    ramp: Ramp | None = None

    def first(self, count: int) -> "Study":
        """The units that arrived first."""
        return replace(
            self,
            units=self.units.take(np.arange(count)),
            first_rows=self.first_rows[:count],
            times=None if self.times is None else self.times[:count],
            mixed=self.mixed[:count],
            records=self.records.take(self.records.units < count),
            covariates=replace(self.covariates, matrix=self.covariates.matrix[:count]),
            predictions={name: prediction[:count] for name, prediction in self.predictions.items()},
        )

    @property
    def arm_titles(self) -> list[str]:
        return [arm_title(self.arm, name) for name in self.units.arm_names]


def arm_title(column: str, name: str) -> str:
    """An arm in a sentence, where a bare 1 or "true" would read as something else."""
    bare = not re.search(r"[^\W\d_]", name) or name.lower() in ("true", "false", "yes", "no")
    return f"{column}={name}" if bare else name
