"""Whether a delivery has about as many rows as the good ones."""

import math
from collections.abc import Iterator

import numpy as np

from tabwitness.checks.delivery.coverage import Coverage
from tabwitness.checks.delivery.history import (
    RECENT,
    History,
    delivery_finding,
    level_of,
    root_mean_square,
)
from tabwitness.findings import Cost, Finding
from tabwitness.phrasing import counted, number, percent

# A change by less than this factor is always let through, and one by more than the second never.
_LEAST, _MOST = 1.4, 5
# One delivery with no clock shows nothing of how they vary. Halving or doubling must still fail.
_UNKNOWN = 1.7
# In standard deviations of the usual change.
_FAR = 3
# So many deliveries give the usual size, and show that a table grows.
_LATEST = 3
# A table that only grows may lose this share of its rows to corrections.
_DELETED = 0.05


def find_volume(history: History, coverage: Coverage | None) -> Iterator[Finding]:
    rows, good = history.new.rows, history.good[-RECENT:]
    sizes = np.array([max(old.rows, 1) for old in good], float)
    if coverage:
        dated = [(old.rows, old.period) for old in good if old.period in coverage.good]
        sizes = np.array([max(count, 1) / coverage.length(span) for count, span in dated if span])
        grows = coverage.is_snapshot and coverage.period.start <= coverage.good[-1].start
        units = _units_with_rows(coverage)
        swing = root_mean_square(old.swing for old in coverage.good)
    else:
        grows = len(sizes) >= _LATEST and bool((np.diff(np.log(sizes)) > _DELETED / 2).all())
        units, swing = 1, math.log(_UNKNOWN) / _FAR if len(sizes) == 1 else 0
    expected, changes = float(np.median(sizes[-_LATEST:])) * units, np.diff(np.log(sizes))
    if grows and not coverage:
        expected, changes = 2 * sizes[-1] - sizes[-2], np.diff(sizes, 2) / sizes[2:]
    usual = max(swing, root_mean_square(changes), 1 / math.sqrt(expected)) * history.slack
    tolerated = float(np.exp(np.clip(_FAR * usual, math.log(_LEAST), math.log(_MOST))))
    change = max(rows, 1) / expected
    if grows and rows < (1 - _DELETED) * good[-1].rows and change * tolerated >= 1:
        expected, reason = good[-1].rows, "The table has only grown until now."
    elif 1 / tolerated <= change <= tolerated:
        return
    else:
        bounds = f"{expected / tolerated:,.0f} to {expected * tolerated:,.0f}"
        reason = f"The normal range, based on the good deliveries, is {bounds} rows."
    during = f" for its {counted(units, coverage.period.unit)}" if coverage else ""
    yield delivery_finding(
        "volume",
        level_of(not (coverage and _is_unseen_weekday(coverage))),
        f"The delivery has {counted(rows, 'row')}, but about {expected:,.0f} were "
        f"expected{during}.",
        f"Totals are about {percent(1 - rows / expected)} too low."
        if rows < expected
        else f"Totals are about {number(rows / expected, 2)} times too high.",
        Cost("rows", rows, round(expected)),
        abs(rows - expected),
        evidence=[reason],
    )


def _units_with_rows(coverage: Coverage) -> int:
    """Without its longest hole, which is told by itself."""
    first, stop = coverage.ends(coverage.period)
    inner = (coverage.between(*hole) for hole in coverage.holes if first < hole[0] < stop)
    return max(1, coverage.length(coverage.period) - max(inner, default=0))


def _is_unseen_weekday(coverage: Coverage) -> bool:
    """Whether it is the first daily delivery of a weekend, or of a working day."""
    periods = [*coverage.good, coverage.period]
    *seen, weekend = (period.start.isoweekday() > 5 for period in periods)
    daily = all(period.start.date() == period.end.date() for period in periods)
    return daily and coverage.period.unit != "month" and weekend not in seen
