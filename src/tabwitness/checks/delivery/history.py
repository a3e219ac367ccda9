"""A new delivery beside the good ones, and how much those vary."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.findings import Cost, Finding
from tabwitness.levels import Level
from tabwitness.passports.deliveries import ColumnProfile, Delivery

# A year of monthly deliveries. Older ones say little of today's.
RECENT = 12
# A season turns back after half a year, so a longer wait widens no tolerance further.
_LONGEST_WAIT = 6
# A random walk spreads with the square root of the wait, and a trend with the wait itself.
_GROWTH = 0.75
ADVICE = (
    "Check with whoever supplies the data. If the change is real, accept this delivery with: "
    "tabwitness baseline"
)


@dataclass(frozen=True)
class History:
    new: Delivery
    good: Sequence[Delivery]  # oldest first, and at least one
    scattered: Mapping[str, set[str]]  # the labels that are spread evenly along the new delivery

    @property
    def slack(self) -> float:
        """The factor by which variation has grown since the last good one."""
        old, new = self.good[-1].period, self.new.period
        if not old or not new or old.end == old.start:
            return 1
        waited = (new.end - old.end) / (old.end - old.start)
        return float(np.clip(waited, 1, _LONGEST_WAIT) ** _GROWTH)

    def of(self, name: str) -> list[tuple[Delivery, ColumnProfile]]:
        """The recent good deliveries that describe a column."""
        return [(old, old.columns[name]) for old in self.good if name in old.columns][-RECENT:]


def root_mean_square(values: Iterable[float]) -> float:
    values = list(values)
    return float(np.sqrt(np.mean(np.square(values)))) if values else 0.0


def filled(delivery: Delivery, column: ColumnProfile) -> float:
    """The values that are not missing."""
    return delivery.rows * (1 - column.missing)


def level_of(sure: bool) -> Level:
    return Level.WARNING if sure else Level.QUESTION


def delivery_finding(
    kind: str,
    level: Level,
    headline: str,
    price: str,
    cost: Cost,
    count: float,
    columns: Sequence[str] = (),
    evidence: Sequence[str] = (),
) -> Finding:
    """`kind` becomes the finding's value, by which it can be dismissed."""
    return Finding(
        "delivery", level, headline, tuple(columns), ADVICE, round(count), price, cost, kind,
        tuple(evidence),
    )  # fmt: skip
