"""The effect over time, and a test for a trend in it, which shows a novelty effect wearing off."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from tabwitness.dataset.dataset import Dataset
from tabwitness.experiments.heterogeneity import (
    Interaction,
    Part,
    fit_part,
    floored_errors,
    take_periods,
)
from tabwitness.experiments.study import Records, Study
from tabwitness.experiments.units import Metric, Units
from tabwitness.phrasing import number
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.multiple_testing import holm
from tabwitness.stats.student import two_sided_p

ARRIVAL, EXPOSURE = "time of arrival", "time since first exposure"
# Nobody asked for this test, so it may raise a false alarm only as often as the other checks do.
_FALSE_ALARMS = 0.01
# Enough windows to show a shape, each with enough units in the smallest arm to say something.
_MOST_WINDOWS, _UNITS_PER_WINDOW = 8, 50
# Units are followed over time if a tenth of the rows come this share of the test after their first.
_FOLLOWED = 0.25
# Times are rounded down to the longest of these that the test lasted four of.
_STEPS, _FEWEST_STEPS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}, 4


def trends_of(study: Study, dataset: Dataset, widening: float) -> tuple[Interaction, ...]:
    """Along each unit's own time if units return, and else along the calendar."""
    records, units = study.records, study.units
    count = min(_MOST_WINDOWS, int(units.sizes.min()) // _UNITS_PER_WINDOW)
    if study.times is None or dataset.timeline is None or count < 2:
        return ()
    times, arrivals = dataset.row_keys.whole("times")[records.rows], study.times[records.units]
    dated = ~np.isnan(times)
    span = float(np.ptp(times[dated])) if dated.any() else 0.0
    if not span:
        return ()
    followed = np.mean((times - arrivals)[dated] >= _FOLLOWED * span) >= 0.1
    elapsed, noun = times - arrivals if followed else arrivals, ""
    step = 1
    if dataset.timeline.kind != "number":
        fitting = (name for name, size in _STEPS.items() if span >= _FEWEST_STEPS * size)
        noun = "day" if dataset.timeline.kind == "date" else next(fitting, "second")
        step = _STEPS[noun]
        elapsed = np.floor(elapsed / step)

    def name_of(first: float, last: float) -> str:
        ends = dict.fromkeys(
            number(end, 6) if followed else dataset.moment(end * step).removesuffix(" 00:00")
            for end in (first, last)
        )
        return f"{noun if followed else ''} {' to '.join(ends)}".strip()

    starts = np.unique(np.nanquantile(elapsed, np.arange(count) / count, method="higher"))
    members = [
        np.flatnonzero((elapsed >= start) & (elapsed < end))
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
    ]
    windows = [(name_of(elapsed[rows].min(), elapsed[rows].max()), rows) for rows in members]
    return trends_along(EXPOSURE if followed else ARRIVAL, windows, records, units, widening)


def trends_along(
    by: str,
    windows: Sequence[tuple[str, Ints]],
    records: Records,
    units: Units,
    widening: float = 1.0,
) -> tuple[Interaction, ...]:
    """`windows` are in order, each with its name and its places in `records`."""
    repeated = len(records.units) > len(units)
    present = [
        np.unique(records.units[rows], return_inverse=True) if repeated else (rows, None)
        for _, rows in windows
    ]
    fitted = []
    for metric, arm in product(records.metrics, range(1, len(units.arm_names))):
        parts, moves = [], []
        for (name, rows), (own, of_rows) in zip(windows, present, strict=True):
            outcome, arms = metric.take(rows), units.arms[own]
            if of_rows is not None:
                outcome = outcome.by_unit(of_rows)
            periods = take_periods(units.periods, own)
            part = fit_part(name, outcome, arms, arm, periods, widening)
            if part and np.isfinite(part.fit.error):
                parts.append(part)
                if by == EXPOSURE:
                    moves.append(np.bincount(own, _influence(outcome, arms, arm), len(units)))
        if len(parts) > 1:
            shared = np.inner(moves, moves) if moves else np.eye(len(parts))
            np.fill_diagonal(shared, 1)
            names = (by, units.arm_names[arm], metric.name)
            fitted.append((names, parts, _trend_p(parts, shared)))
    among = sum(len(parts) for _, parts, _ in fitted)
    return tuple(
        Interaction(
            *names,
            p_value,
            p_value <= _FALSE_ALARMS,
            None,
            tuple(part.segment(*names, among) for part in parts),
        )
        for (names, parts, _), p_value in zip(
            fitted, holm([p_value for *_, p_value in fitted]).tolist(), strict=True
        )
    )


def _influence(metric: Metric, arms: Ints, arm: int) -> Floats:
    """What each unit adds to the effect's error, scaled to length 1."""
    moves = np.zeros(len(arms))
    for side, sign in ((0, -1), (arm, 1)):
        sums, counts = metric.sums[arms == side], metric.counts[arms == side]
        moves[arms == side] = sign * (sums - counts * sums.sum() / counts.sum()) / counts.sum()
    return moves / (float(np.linalg.norm(moves)) or 1)


def _trend_p(parts: Sequence[Part], correlations: Floats) -> float:
    """Of the weighted slope of the effects on their order. They correlate by the units shared."""
    fits = [part.fit for part in parts]
    errors, order = floored_errors(fits), np.arange(len(fits))
    weights = np.square(errors.min() / errors)
    contrast = weights * (order - np.average(order, weights=weights))
    slope = contrast @ [fit.estimate - fits[0].estimate for fit in fits]
    error = np.sqrt(max(0, (contrast * errors) @ correlations @ (contrast * errors)))
    return float(two_sided_p(slope, error, min(fit.dof for fit in fits)))
