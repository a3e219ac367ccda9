"""`plan aa`: can the test be trusted on this metric, at this size?"""

from dataclasses import replace
from typing import Any

import numpy as np

from tabwitness.errors import InputError
from tabwitness.experiments.reading import needs_of
from tabwitness.experiments.welch import Sums
from tabwitness.findings import Finding
from tabwitness.jobs import job, load_table
from tabwitness.levels import Level
from tabwitness.phrasing import counted
from tabwitness.planning.aa_test.report import describe_aa
from tabwitness.planning.aa_test.result import AATest, Injection, Verdict
from tabwitness.planning.aa_test.simulation import Rehearsal, Splits
from tabwitness.planning.options import AATestOptions
from tabwitness.planning.sample_size.baseline import Baseline
from tabwitness.planning.sample_size.design_options import (
    allocation_of,
    question_of,
    require_enough,
)
from tabwitness.planning.sample_size.past_data import read_untreated
from tabwitness.planning.sample_size.power import Comparison, Design
from tabwitness.scan.running import Progress
from tabwitness.stats.power import POWER, critical_value
from tabwitness.stats.resampling import Estimate

# Fewer runs settle nothing. More of anything takes minutes, or gigabytes.
_FEWEST_RUNS, _MOST_RUNS, _MOST_LOOKS, _MOST_DRAWN = 100, 100_000, 100, 5_000_000
# As multiples of the promised rate. No test is exact, so a rate must be proven to be off by enough
# to matter: 6% for 5%, 3.75% for one direction's 2.5%, or as little as 3%.
_INFLATED, _LOPSIDED, _CAUTIOUS = 1.2, 1.5, 0.6
# A test is not called sound while the simulation leaves room for this multiple.
_UNCLEAR = 1.5
_BINS = 20


@job(AATestOptions)
def plan_aa(table: Any, options: AATestOptions) -> AATest:
    question = question_of(options.effect, options.lift, options.units, None, options.alpha)
    if not isinstance(options.metric, str):
        raise InputError("Pass one outcome with --metric.")
    if options.runs not in range(_FEWEST_RUNS, _MOST_RUNS + 1):
        raise InputError(f"--runs must be from {_FEWEST_RUNS} to {_MOST_RUNS:,}.")
    if options.looks not in range(1, _MOST_LOOKS + 1):
        raise InputError(f"--looks must be from 1 to {_MOST_LOOKS}.")
    design = Design(allocation_of(options.allocation, 2), alpha=options.alpha)
    dataset = load_table(table, options, needs=needs_of([options.metric], [options.arm]))
    random = np.random.default_rng(options.seed)
    past = read_untreated(dataset, [options.metric], options.arm, options.control)
    baseline, held, notices = past.baselines[0], len(past.metrics[0].sums), list(past.notices)
    units = question.units or held
    require_enough(units, design)
    if units > (most := max(held, _MOST_DRAWN)):
        raise InputError(f"--units must be at most {most:,} for this table.")
    if units > held:
        text = (
            f"The table has {counted(held, 'unit')}, so they are sampled with replacement. A real "
            "test of this size may include more extreme values than any in the table."
        )
        notices.append(Finding("resampled", Level.NOTE, text))
    effect = question.effect_on(baseline) or Comparison(design, baseline).detectable(units, POWER)
    rehearsal = Rehearsal(
        past.metrics[0],
        units,
        design.allocation[0],
        int(options.runs),
        int(options.looks),
        effect,
        options.lift is not None,
    )
    result = _simulate(dataset.name, rehearsal, baseline, design, random, options.progress)
    return replace(result, notices=tuple(notices))


def _simulate(
    name: str,
    rehearsal: Rehearsal,
    baseline: Baseline,
    design: Design,
    random: np.random.Generator,
    progress: Progress | None,
) -> AATest:
    splits, alpha, units = rehearsal.run(random, progress), design.alpha, rehearsal.units
    final = splits.p_values[:, -1]
    alarms = final <= alpha
    rate = splits.rate(alarms)
    rises, falls = (splits.rate(alarms & (way * splits.estimates > 0)) for way in (1, -1))
    verdict, equal, injected = _judge(rate, rises, falls, alpha), None, None
    if verdict in ("inflated", "lopsided") and rehearsal.control_share != 0.5:
        even = replace(rehearsal, control_share=0.5, looks=1, effect=None).run(random, progress)
        equal = even.rate(even.p_values[:, -1] <= alpha)
    if (effect := rehearsal.effect) is not None:
        power = splits.rate(splits.injected_p_values <= alpha)
        planned = Comparison(design, baseline).power(effect, units)
        injected = Injection(effect, baseline.lift_of(effect), power, planned)
    stopped = np.logical_or.accumulate(splits.p_values <= alpha, axis=1)
    return AATest(
        name, baseline, units, design.arm_sizes(units), rehearsal.runs, alpha, verdict, rate, rises,
        falls, tuple(np.histogram(final, _BINS, (0, 1))[0].tolist()), equal,
        _ignoring_units(rehearsal, baseline, splits, alpha), tuple(map(splits.rate, stopped.T)),
        injected, describe=describe_aa,
    )  # fmt: skip


def _judge(rate: Estimate, rises: Estimate, falls: Estimate, alpha: float) -> Verdict:
    if rate.low > _INFLATED * alpha:
        return "inflated"
    if max(rises.low, falls.low) > _LOPSIDED * alpha / 2:
        return "lopsided"
    if rate.high > _UNCLEAR * alpha:
        return "unclear"
    return "cautious" if rate.high < alpha and rate.value < _CAUTIOUS * alpha else "sound"


def _ignoring_units(
    rehearsal: Rehearsal, baseline: Baseline, splits: Splits, alpha: float
) -> Estimate | None:
    """A z-test of the same splits, with the variance that all the rows would have on their own."""
    if not baseline.past or not baseline.past.design_effect:
        return None
    whole = Sums.of(rehearsal.metric, baseline.value or 0)
    per_count = whole.variance * whole.c / baseline.past.design_effect
    errors = np.sqrt(per_count * splits.inverse_counts)
    return splits.rate(np.abs(splits.estimates) > critical_value(alpha) * errors)
