"""All that is known of an experiment's units."""

from dataclasses import dataclass

from tabwitness.experiments.units import Units
from tabwitness.modelling.features import Features
from tabwitness.report.notice import Notice
from tabwitness.stats.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Study:
    """Each array has an entry for every unit."""

    name: str
    arm: str  # the column
    units: Units
    unit_columns: tuple[str, ...]  # none if each row is a unit
    rows: int
    first_rows: Ints  # counted from 1
    mixed: Mask  # seen in several arms, and counted in the first
    metric_columns: dict[str, tuple[str, ...]]
    covariates: Features
    predictions: dict[str, Floats]  # a column for each arm, with NaN for gaps
    late: tuple[str, ...]  # predictors that are declared to be known after assignment, and unused
    notices: tuple[Notice, ...]
