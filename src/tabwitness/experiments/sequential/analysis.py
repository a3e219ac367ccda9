"""Apply the rule to every comparison of an experiment."""

import math
from dataclasses import replace

import numpy as np

from tabwitness.errors import InputError
from tabwitness.experiments.sequential.findings import notices_of
from tabwitness.experiments.sequential.predictive_probability import resampled_chance
from tabwitness.experiments.sequential.result import Comparison, Look, Peeking
from tabwitness.experiments.sequential.rules import PREDICTIVE, Rule
from tabwitness.experiments.sequential.statistic import Sample, Stream
from tabwitness.experiments.units import Metric, Units
from tabwitness.phrasing import counted, quoted, suggestion
from tabwitness.stats import sequential
from tabwitness.stats.arrays import Floats
from tabwitness.stats.resampling import require_seed

TESTS = ("t", "proportion", "rank")
# Enough to show a path's shape. The verdict does not depend on them.
_PATH_POINTS = 24
# Random assignment puts an arm's mean place this many standard errors off once in 500 million.
_UNMIXED = 6.0
# A metric whose values have more than e^20 orders does not come sorted by chance.
_LOG_ORDERS = 20.0


def peek(
    units: Units,
    *,
    planned: int,
    shares: Floats,
    rule: str = "predictive",
    test: str | None = None,
    looks: int | None = None,
    seed: int = 0,
) -> Peeking:
    """Whether the experiment may stop, with a 5% chance of any false win however often it is asked.

    `units` are in order of arrival, `planned` is their final number over all arms, and `shares` is
    each arm's planned part of it.
    """
    shares = np.asarray(shares, np.float64)
    _require(units, shares, test, seed)
    arms = range(1, len(units.arm_names))
    plan = Rule(rule, planned, looks, len(arms) * len(units.metrics))
    # The first rows of a sorted table are no earlier look, so all of it is judged at once.
    in_order = _may_be_in_order(units)
    plan = plan if in_order else replace(plan, looks=None)
    judged = plan.judged(len(units)) if in_order else len(units)
    earlier = _earlier_looks(plan, judged) if in_order else []
    comparisons = tuple(
        compare(units, arm, metric, plan, shares, test, [*earlier, judged], seed)
        for metric in units.metrics
        for arm in arms
    )
    result = Peeking(plan, units.arm_names[0], len(units), judged, comparisons)
    return replace(result, notices=tuple(notices_of(result, in_order=in_order)))


def compare(
    units: Units,
    arm: int,
    metric: Metric,
    rule: Rule,
    shares: Floats,
    test: str | None,
    sizes: list[int],
    seed: int,
) -> Comparison:
    """One comparison at each of `sizes`. Only the last of them decides."""
    test = test or ("proportion" if metric.kind == "proportion" else "t")
    stream = Stream.of(units.arms, arm, metric, ranked=test == "rank", periods=units.periods)
    *earlier, judged = sizes
    sample = stream.after(judged)
    now = look_at(sample, judged, rule)
    path = (*(look_at(stream.after(size), size, rule) for size in earlier), now)
    decided, q, resampled = now.is_beyond, None, None
    if rule.name == PREDICTIVE and now.z is not None and judged < rule.planned:
        control, treated = np.rint((rule.planned - judged) * (shares / shares.sum())[[0, arm]])
        observed = len(sample.treated) / np.isin(units.arms[:judged], (0, arm)).sum()
        final = rule.bound(rule.planned)
        resampled = resampled_chance(sample, (int(control), int(treated)), observed, final, seed)
        # Pooling assumes that the arms vary alike, and the closed form that tails are light.
        closed = sequential.predictive_chance(now.z, judged / rule.planned, rule.final_level)
        q = min(resampled, closed)
        decided = decided and resampled >= sequential.CERTAIN
    name, share = units.arm_names[arm], sample.largest_share
    return Comparison(name, metric.name, test, now.z, q, resampled, decided, share, path)


def look_at(sample: Sample, units: int, rule: Rule) -> Look:
    usable = sample.events > 0 if units >= rule.planned else not sample.is_thin
    both_arms = 2 <= sample.treated.sum() <= len(sample.treated) - 2
    return Look(units, sample.z if usable and both_arms else None, rule.bound(units))


def _earlier_looks(rule: Rule, judged: int) -> list[int]:
    even = {judged * point // _PATH_POINTS for point in range(_PATH_POINTS)}
    return [size for size in rule.schedule or sorted(even) if 0 < size < judged]


def _may_be_in_order(units: Units) -> bool:
    """False for a table that is plainly sorted by arm or by a metric."""
    if units.periods is not None:
        return bool((np.diff(units.periods) >= 0).all())
    total, sizes = len(units), units.sizes
    places = np.bincount(units.arms, np.arange(total) - (total - 1) / 2, len(sizes))
    spread = np.sqrt(sizes * (total - sizes) * ((total + 1) / 12))
    return not ((np.abs(places) > _UNMIXED * spread).any() or any(map(is_sorted, units.metrics)))


def is_sorted(metric: Metric) -> bool:
    steps = np.diff(metric.sums[metric.observed])
    if (steps > 0).any() and (steps < 0).any():
        return False
    ties = np.unique(metric.sums[metric.observed], return_counts=True)[1]
    return math.lgamma(ties.sum() + 1) - sum(map(math.lgamma, ties + 1)) > _LOG_ORDERS


def _require(units: Units, shares: Floats, test: str | None, seed: int) -> None:
    arms = len(units.arm_names)
    if arms < 2 or not units.metrics:
        raise InputError("A stopping rule needs a control, another arm and a metric.")
    if shares.shape != (arms,) or not (np.isfinite(shares) & (shares > 0)).all():
        raise InputError(
            f"Pass a planned proportion above 0 for each of the {counted(arms, 'arm')}."
        )
    require_seed(seed)
    if test is not None and test not in TESTS:
        raise InputError(f"There is no test {quoted(test)}. {suggestion(test, TESTS)}")
    for metric in units.metrics:
        if test == "proportion" and metric.kind != "proportion":
            raise InputError(
                f"The proportion test needs a yes-or-no metric, and {quoted(metric.name)} is not "
                "one. Leave --test out, or choose t or rank."
            )
