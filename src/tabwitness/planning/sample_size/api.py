"""`plan experiment`: size, power and minimum detectable effect, each from the other two."""

from dataclasses import replace
from typing import Any

from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.columns import listed
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.experiments.reading import needs_of
from tabwitness.jobs import job
from tabwitness.planning.bounds import (
    design_effect_from,
    require_counts,
    require_numbers,
    require_shares,
)
from tabwitness.planning.options import SampleSizeOptions
from tabwitness.planning.sample_size.analysis import plan_for
from tabwitness.planning.sample_size.baseline import Baseline
from tabwitness.planning.sample_size.design_options import (
    LARGEST,
    SMALLEST,
    allocation_of,
    question_of,
    require_enough,
)
from tabwitness.planning.sample_size.past_data import read_untreated
from tabwitness.planning.sample_size.power import Design
from tabwitness.planning.sample_size.result import ExperimentPlan

# More comparisons than anyone reads, and enough to push a level past what can be computed.
_MOST_METRICS = 10_000


@job(SampleSizeOptions)
def plan_experiment(table: Any = None, *, options: SampleSizeOptions) -> ExperimentPlan:
    question = question_of(
        options.effect, options.lift, options.units, options.power, options.alpha
    )
    given = (options.effect or options.lift) is not None, options.units is not None
    if not any(given) or (all(given) and options.power is not None):
        raise InputError(
            "Pass two of --effect (or --lift), --units and --power, and the third is calculated. "
            "--power is 0.8 if left out."
        )
    metrics, covariates = list(dict.fromkeys(listed(options.metric))), listed(options.covariate)
    if covariates and options.variance_removed:
        raise InputError(
            "Pass --covariate to measure the variance reduction, or --variance-removed to state "
            "it, but not both."
        )
    require_shares(prior=options.prior, **{"variance-removed": options.variance_removed or None})
    require_counts(metric_count=options.metric_count)
    if options.metric_count and not len(metrics) <= options.metric_count <= _MOST_METRICS:
        raise InputError(f"--metric-count must be from {len(metrics) or 1} to {_MOST_METRICS:,}.")
    if options.effect is not None and len(metrics) > 1:
        raise InputError("The metrics have different scales, so pass --lift instead of --effect.")
    design = Design(
        allocation_of(options.allocation, options.arms),
        int(options.metric_count or len(metrics) or 1), options.alpha,
        1 if options.one_sided else 2,
        design_effect_from(options.design_effect, options.group_size, options.correlation),
    )  # fmt: skip
    if options.units is not None:
        require_enough(options.units, design)
    source = TableSource.of(table, options.passport)
    if table is None:
        if metrics or covariates or options.group or options.arm or options.control:
            raise InputError(
                "--metric, --covariate, --group, --arm and --control need a FILE of past data."
            )
        stated = _stated(options.baseline, options.sd)
        stated = replace(stated, variance_removed=options.variance_removed)
        return plan_for(design, [stated], question, prior=options.prior)
    if options.baseline is not None or options.sd is not None:
        raise InputError("Pass a FILE of past data, or --baseline and --sd, but not both.")
    needs = needs_of(metrics, [options.arm, *covariates])
    dataset = load_dataset(source, options.reading, options.roles, options.progress, needs=needs)
    past = read_untreated(dataset, metrics, options.arm, options.control, covariates)
    repeats = any(baseline.past and baseline.past.design_effect for baseline in past.baselines)
    if repeats and design.design_effect > 1:
        raise InputError(
            "The table's repeated units are already accounted for. Leave out --design-effect, "
            "--group-size and --correlation."
        )
    baselines = [
        replace(baseline, variance_removed=options.variance_removed or baseline.variance_removed)
        for baseline in past.baselines
    ]
    return plan_for(
        design,
        baselines,
        question,
        prior=options.prior,
        name=dataset.name,
        notices=past.notices,
    )


def _stated(baseline: float | None, sd: float | None) -> Baseline:
    require_numbers(baseline=baseline, sd=sd)
    if sd is not None:
        if not SMALLEST < sd < LARGEST or not abs(baseline or 0) < LARGEST:
            raise InputError("--sd must be a number above 0, and --baseline a number.")
        return Baseline(None, "mean", baseline, sd)
    if baseline is None:
        raise InputError(
            "Describe the metric: --baseline for a rate, --sd for a mean, or a FILE of past data "
            "with --metric."
        )
    try:
        require_shares(baseline=baseline)
    except InputError as error:
        raise InputError(f"{error} For a mean, pass --sd too.") from None
    return Baseline.of_share(baseline)
