"""An experiment as one entry for each unit that was randomised, in order of arrival."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabwitness.stats.arrays import Floats, Ints, Mask

Kind = Literal["mean", "proportion", "ratio", "quantile"]


@dataclass(frozen=True)
class Ranked:
    """The rows behind a quantile, in order of value."""

    level: float  # 0.95 for p95
    values: Floats
    units: Ints

    def renumbered(self, places: Ints) -> "Ranked":
        """`places` has each unit's new number, or -1 to leave it out."""
        units = places[self.units]
        return Ranked(self.level, self.values[units >= 0], units[units >= 0])


@dataclass(frozen=True)
class Metric:
    """An arm's value is the total of its `sums` over the total of its `counts`.

    `counts` are a ratio's denominators, or else each unit's rows that have the outcome. Both are 0
    for a unit that is not `observed`. A quantile's value comes from its `ranked` rows instead, and
    its `sums` count the rows above the quantile of all arms together.
    """

    name: str
    kind: Kind
    sums: Floats
    counts: Floats
    observed: Mask
    ranked: Ranked | None = None

    @classmethod
    def of(cls, name: str, values: Floats) -> "Metric":
        """From one value for each unit, with NaN for missing values."""
        observed = ~np.isnan(values)
        sums, counts = np.nan_to_num(values), observed.astype(np.float64)
        is_share = np.isin(values[observed], (0, 1)).all()
        return cls(name, "proportion" if is_share else "mean", sums, counts, observed)

    @property
    def is_plain(self) -> bool:
        """Whether each observed unit has just one value, which is then its sum."""
        return bool((self.counts[self.observed] == 1).all())

    def take(self, units: Ints | Mask) -> "Metric":
        units = np.flatnonzero(units) if units.dtype == bool else units  # faster, used thrice
        sums, ranked = self.sums[units], self.ranked
        if ranked:
            places = np.full(len(self.sums), -1)
            places[units] = np.arange(len(sums))
            ranked = ranked.renumbered(places)
        return Metric(self.name, self.kind, sums, self.counts[units], self.observed[units], ranked)

    def by_unit(self, of_rows: Ints) -> "Metric":
        """From an entry for each row, and each row's unit."""
        sums, counts, seen = (
            np.bincount(of_rows, part).astype(np.float64)
            for part in (self.sums, self.counts, self.observed)
        )
        ranked = self.ranked and self.ranked.renumbered(of_rows)
        return Metric(self.name, self.kind, sums, counts, seen > 0, ranked)


@dataclass(frozen=True)
class Units:
    arm_names: tuple[str, ...]  # the control first
    arms: Ints  # each unit's place in `arm_names`
    metrics: tuple[Metric, ...]
    periods: Ints | None = None  # within which the arms are compared, if their shares changed

    def __len__(self) -> int:
        return len(self.arms)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.arms, minlength=len(self.arm_names))

    def take(self, units: Ints | Mask) -> "Units":
        metrics = tuple(metric.take(units) for metric in self.metrics)
        periods = None if self.periods is None else self.periods[units]
        return Units(self.arm_names, self.arms[units], metrics, periods)
