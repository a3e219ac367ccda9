"""`experiment`: what did the treatment do, and should it ship?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tabwitness.checks.context import AuditContext
from tabwitness.checks.doubting import DOUBTING_NUMBERS
from tabwitness.checks.second_reading import other_reading
from tabwitness.checks.table_runner import check_table
from tabwitness.dataset.columns import listed
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.experiments.allocation import parse_allocation
from tabwitness.experiments.analysis import analyse, require_outcomes
from tabwitness.experiments.arrival import with_periods
from tabwitness.experiments.breakdown import with_breakdown
from tabwitness.experiments.decision.aims import margins_of
from tabwitness.experiments.effects import AIPW, CUPED, ESTIMATORS, HYBRID, PLAIN
from tabwitness.experiments.next_step import after_experiment
from tabwitness.experiments.options import ExperimentOptions
from tabwitness.experiments.reading import columns_of, needs_of, read_experiment
from tabwitness.experiments.recommendation import decision_findings
from tabwitness.experiments.result import Experiment
from tabwitness.experiments.sequential.analysis import peek
from tabwitness.experiments.sequential.rules import PREDICTIVE
from tabwitness.findings import Finding, most_severe_first
from tabwitness.jobs import job, load_table
from tabwitness.levels import Level
from tabwitness.phrasing import listing, quoted, suggestion

# A unit that is absurd in another column may be a robot or a test account, so a few are shown.
_MOST_ELSEWHERE = 3


@job(ExperimentOptions, then=after_experiment)
def experiment(table: Any, options: ExperimentOptions) -> Experiment:
    """Check an experiment, estimate each arm's effects, and decide whether to ship.

    A `metric` is a column, "A/B" for a ratio of two columns, or a quantile such as "p95(latency)".
    A `covariate` must be measured before assignment. If a unit has several rows, pass its id as
    `group`. With `planned`, the final sample size, the test is sequential and the result says
    whether it can stop. Raises InputError on bad input.

    >>> import polars as pl
    >>> rows = pl.DataFrame({"page": ["old", "new"] * 3, "spend": [1, 4, 2, 5, 3, 6]})
    >>> experiment(rows, arm="page", control="old", metric="spend").effects[0].estimate
    3.0
    """
    covariates, predictions = listed(options.covariate), listed(options.prediction)
    parts, headline = options.parts, _headline(options)
    stopping = (options.rule, options.test, options.looks)
    if options.planned is None and any(option is not None for option in stopping):
        raise InputError(
            "--rule, --test and --looks need the planned sample size. Pass it with --planned."
        )
    if options.observational and (options.planned is not None or parts):
        raise InputError(
            "--planned and --allocation apply to randomised experiments, and cannot be used with "
            "--observational."
        )
    metrics = list(dict.fromkeys([*listed(options.metric), *margins_of(options)]))
    needs = needs_of(metrics, [options.arm, *covariates, *listed(options.by)], predictions)
    needs = replace(needs, doubted=tuple(check.name for check in DOUBTING_NUMBERS))
    dataset = AuditContext.of(load_table(table, options, needs=needs))
    for guardrail in margins_of(options):
        columns_of(guardrail, dataset.names, "--guardrail")

    def answer(dataset: Dataset) -> Experiment:
        study = read_experiment(
            dataset, arm=options.arm, control=str(options.control), metrics=metrics,
            covariates=covariates, predictions=predictions, allocation=parts,
        )  # fmt: skip
        require_outcomes(study)
        if not options.observational:
            study = with_periods(study, dataset)
        names, peeking = study.units.arm_names, None
        shares = parse_allocation(parts, names) if parts else None
        if options.planned is not None:
            unordered = dataset.timeline and not dataset.roles.follows_time
            if unordered and len(study.units) > options.planned:
                raise InputError(
                    f"The test ends at its first {options.planned:,} units, but the file is not "
                    f"sorted by {listing(dataset.time_columns)}. Pass the column that holds the "
                    "assignment time with --time."
                )
            peeking = peek(
                study.units,
                planned=options.planned,
                shares=study.units.sizes / len(study.units) if shares is None else shares,
                rule=(options.rule or PREDICTIVE).lower(),
                test=options.test and options.test.lower(),
                looks=options.looks,
                seed=options.seed,
            )
            if options.planned <= peeking.judged < len(study.units):
                # The rule ended at the planned size, and promises nothing of later units.
                study = study.first(peeking.judged)
                if study.ramp:
                    study = with_periods(study, dataset)
                require_outcomes(study)
        result = analyse(study, options, headline, shares, dataset.passport, peeking)
        return with_breakdown(result, study, dataset, options)

    result, names = answer(dataset), dataset.names
    used = [name for metric in metrics for name in columns_of(metric, names)]
    # Only where nothing was randomised can a covariate's values bias an effect.
    deciding = [*used, *covariates] if options.observational else used
    result = replace(result, other_reading=other_reading(dataset, result, answer, deciding))
    design = {options.arm, options.group, options.time, *covariates, *listed(options.by)}
    about_values = _value_findings(dataset, set(used), design, result.found)
    findings = most_severe_first([*result.found, *decision_findings(result), *about_values])
    # The findings say the same as these notices, and with a price.
    priced = {"doubts", *(check.name for check in DOUBTING_NUMBERS)}
    notices = [
        finding
        for finding in result.notices
        if finding.check not in priced or finding.level is Level.NOTE
    ]
    return replace(result, found=findings, notices=tuple(notices))


def _headline(options: ExperimentOptions) -> str:
    """Fixed by the options alone, so that no outcome can choose its own estimator."""
    covariates, predictions = listed(options.covariate), listed(options.prediction)
    name = (options.estimator or (HYBRID if predictions else AIPW if covariates else PLAIN)).lower()
    if name not in ESTIMATORS:
        raise InputError(f"There is no estimator {quoted(name)}. {suggestion(name, ESTIMATORS)}")
    if options.observational and (predictions or name != AIPW):
        raise InputError(
            "--observational needs the aipw estimator. Pass every confounder with --covariate, "
            "and leave out --prediction."
        )
    if (name in (CUPED, AIPW) and not covariates) or (name == HYBRID and not predictions):
        needed = "--prediction" if name == HYBRID else "--covariate"
        raise InputError(f"The {name} estimator needs {needed}.")
    return name


def _value_findings(
    dataset: AuditContext, used: set[str], design: set[str | None], own: Sequence[Finding]
) -> list[Finding]:
    """The audit's findings about the metrics' values, and its severe ones about other columns.

    A missing-value code says nothing about a unit, so it matters only in the `design`'s columns.
    """
    named = {(finding.columns, finding.rows) for finding in own}
    found = [
        finding
        for finding in check_table(DOUBTING_NUMBERS, dataset).findings
        if (
            finding.level is not Level.NOTE or finding.check == "capped"
        )  # declared, it still binds
        and (finding.check, finding.level) != ("missing-code", Level.ERROR)
        and (finding.columns, finding.rows) not in named
    ]
    elsewhere = [
        finding
        for finding in found
        if finding.level.reaches(Level.WARNING)
        and not used & set(finding.columns)
        and (finding.check != "missing-code" or not design.isdisjoint(finding.columns))
    ]
    return [finding for finding in found if used & set(finding.columns)] + elsewhere[
        :_MOST_ELSEWHERE
    ]
