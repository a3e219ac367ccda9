"""A second cluster of values that is the first one in another unit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tabwitness.checks.mixed_units.evidence import SHAPED_ROWS, SecondCluster
from tabwitness.dataset.screening.suspect import Conversion, Suspect
from tabwitness.dataset.screening.view import Column, View
from tabwitness.dataset.sentinels.meanings import are_infants
from tabwitness.dataset.sentinels.witnesses import Witnesses
from tabwitness.levels import Level
from tabwitness.phrasing import number
from tabwitness.scan.plan import Watch
from tabwitness.stats.arrays import Floats, run_starts

_ONE_WAY = (
    Conversion("inches", "centimetres", 2.54),
    Conversion("kilograms", "pounds", 2.20462),
    Conversion("feet", "inches", 12),
    Conversion("metres", "feet", 3.28084),
    Conversion("feet", "centimetres", 30.48),
    Conversion("°C", "°F", 1.8, 32),
    Conversion("°C", "kelvins", 1, 273.15),
    Conversion("", "", 10),
    Conversion("", "", 60),
    Conversion("", "", 100),
    Conversion("", "", 1000),
    Conversion("", "", 1e6),
)
CONVERSIONS = _ONE_WAY + tuple(conversion.reversed() for conversion in _ONE_WAY)
_FEWEST_ROWS, _FEWEST_VALUES, _FEWEST_OTHERS = 20, 10, 3
# In standard deviations of the main cluster: closer clusters have no valley between them. A cluster
# that is wide, in logs, fits more factors and needs more.
_SEPARATION, _WIDE, _WIDE_SEPARATION = 3.7, 0.3, 6
# An offset makes any two clusters fit some temperature, so it must be an everyday one.
_EVERYDAY_CELSIUS = (5, 45)
# In standard deviations: the rows that stand for the main cluster, those on which the second is
# judged, and those that are converted.
_USUAL_SDS, _CORE_SDS, _EDGE_SDS = 2.5, 4, 6
# At most this share of rows may lie in neither cluster.
_UNEXPLAINED = 0.05
_LARGEST_LOG = 600  # its exponential is still a float


@dataclass(frozen=True)
class _Match:
    column: Column
    conversion: Conversion
    watch: Watch
    usual: Watch
    centre: float
    other_centre: float
    evidence: SecondCluster
    level: Level


def suspect_mixed_units(view: View) -> Iterator[Suspect]:
    matches = [match for column in view.measures() for match in _matches(column)]
    matches = [match for match in matches if not are_infants(match.column, match.other_centre)]
    witnesses, mixed = Witnesses(view), {match.column.index for match in matches}
    for match in matches:
        sample = match.column.sample
        if witnesses.differ(match.watch.among(sample), match.usual.among(sample), mixed):
            continue
        conversion = match.conversion
        back = conversion.undo(match.other_centre)
        reasons = (
            f"Most values are near {number(match.centre)} and these are near "
            f"{number(match.other_centre)}, with few in between.",
            f"After conversion they are near {number(back)}, like the rest.",
        )
        yield Suspect(
            "mixed-units",
            match.level,
            match.column.index,
            match.watch,
            reasons,
            conversion=conversion,
        )


def _matches(column: Column) -> list[_Match]:
    if len(column.body) < _FEWEST_VALUES or column.body.quantile(0.02) < 0:
        return []
    logs = np.log(np.sort(column.sample[np.isfinite(column.sample) & (column.sample > 0)]))
    if len(logs) < _FEWEST_ROWS:
        return []
    centre, sd = _main_cluster(logs)
    if not sd or np.count_nonzero(np.abs(logs - centre) > 3 * sd) < _FEWEST_OTHERS:
        return []
    if len(run_starts(_between(logs, centre - 3 * sd, centre + 3 * sd))) < _FEWEST_VALUES:
        return []
    found = filter(
        None, (_match(column, logs, centre, sd, conversion) for conversion in CONVERSIONS)
    )
    kept: list[_Match] = []
    for match in sorted(found, key=lambda match: match.evidence.miss):
        if all(match.watch.low > k.watch.high or match.watch.high < k.watch.low for k in kept):
            kept.append(match)
    if not kept:
        return []
    # A column of many clusters, or one that wanders, will match some factor by chance.
    strays = np.abs(logs - centre) > 3.5 * sd
    for match in kept:
        strays &= ~match.watch.among(np.exp(logs))
    unexplained = strays.mean()
    return [match for match in kept if unexplained <= min(_UNEXPLAINED, match.evidence.share / 2)]


def _between(ordered: Floats, low: float, high: float) -> Floats:
    return ordered[ordered.searchsorted(low) : ordered.searchsorted(high, side="right")]


def _centre_and_sd(ordered: Floats) -> tuple[float, float]:
    places = ((len(ordered) - 1) * np.array([0.16, 0.5, 0.84])).round().astype(int)
    low, middle, high = ordered[places]
    return float(middle), float(high - low) / 2


def _main_cluster(logs: Floats) -> tuple[float, float]:
    """Grown from the tightest 40% of rows, which lie inside the larger of two clusters."""
    rows = int(0.4 * len(logs))
    widths = logs[rows:] - logs[:-rows]
    start = int(widths.argmin())
    centre, sd = float(logs[start + rows // 2]), 0.7 * float(widths[start])
    for _ in range(4):
        centre, sd = _centre_and_sd(_between(logs, centre - 2.8 * sd, centre + 2.8 * sd))
    return centre, sd


def _match(column: Column, logs: Floats, centre: float, sd: float, to: Conversion) -> _Match | None:
    def converted(sds: float) -> float:
        value = to.scale * math.exp(min(centre + sds * sd, _LARGEST_LOG)) + to.offset
        return math.log(value) if value > 0 else -math.inf

    target = converted(0)
    distance, middle = abs(target - centre), (centre + target) / 2

    def around(sds: float) -> tuple[float, float]:
        """The second cluster's ends, on its own side of the middle."""
        low, high = converted(-sds), converted(sds)
        return (max(low, middle), high) if target > centre else (low, min(high, middle))

    celsius = math.exp(min(centre if to.usual == "°C" else target, _LARGEST_LOG))
    possible = (
        logs[0] - sd <= target <= logs[-1] + sd
        and math.isfinite(converted(-2))
        and distance >= sd * (_WIDE_SEPARATION if sd > _WIDE else _SEPARATION)
        and (not to.offset or _EVERYDAY_CELSIUS[0] <= celsius <= _EVERYDAY_CELSIUS[1])
    )
    if not possible:
        return None
    others = _between(logs, *around(_CORE_SDS))
    if len(run_starts(others)) < min(max(len(others) / 3, _FEWEST_OTHERS), SHAPED_ROWS):
        return None
    back_centre, back_sd = _centre_and_sd(np.log(np.maximum(to.undo(np.exp(others)), 1e-300)))
    width = distance / 5 if to.offset else min(distance / 5, 2 * sd)
    valley, peak = (len(_between(logs, at - width, at + width)) for at in (middle, target))
    evidence = SecondCluster(
        len(others), len(others) / len(logs), sd, distance, abs(back_centre - centre),
        back_sd / sd, peak, valley,
    )  # fmt: skip
    if (level := evidence.level) is None:
        return None
    # The cluster is judged on its core, but its outermost rows need converting too.
    low, high = around(_EDGE_SDS)
    watch = Watch(math.exp(low) if math.isfinite(low) else math.ulp(0), math.exp(high))
    reach = _USUAL_SDS * sd
    usual = Watch(math.exp(centre - reach), math.exp(min(centre + reach, _LARGEST_LOG)))
    other_centre = math.exp(_centre_and_sd(others)[0])
    return _Match(column, to, watch, usual, math.exp(centre), other_centre, evidence, level)
