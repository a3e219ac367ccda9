"""One analysis of an experiment: its checks, then its effects."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from tabwitness.checks.runner import run_checks
from tabwitness.errors import InputError
from tabwitness.experiments.aipw import folds_by_arm
from tabwitness.experiments.allocation import absent_arms
from tabwitness.experiments.balance import measure_balance
from tabwitness.experiments.checks import CHECKS
from tabwitness.experiments.context import ExperimentContext
from tabwitness.experiments.decision.aims import aims_of
from tabwitness.experiments.decision.criteria import judge
from tabwitness.experiments.decision.rule import decide
from tabwitness.experiments.decision.validity import failing, invalidating
from tabwitness.experiments.effects import (
    AIPW,
    CUPED,
    HYBRID,
    PLAIN,
    Adjustment,
    Fit,
    fit_metric,
    fit_within_periods,
)
from tabwitness.experiments.hybrid import UNITS_PER_MODEL
from tabwitness.experiments.options import ExperimentOptions
from tabwitness.experiments.propensity import fit_propensities, floors_of, overlap_plot
from tabwitness.experiments.report import describe_experiment
from tabwitness.experiments.result import Answer, Effect, Experiment
from tabwitness.experiments.sequential.result import Peeking
from tabwitness.experiments.study import Study
from tabwitness.experiments.units import Metric
from tabwitness.findings import Finding, most_severe_first
from tabwitness.levels import Level
from tabwitness.models.features import Features
from tabwitness.models.linear import design_of
from tabwitness.passports.model import Resource
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.stats.arrays import Floats
from tabwitness.stats.multiple_testing import holm
from tabwitness.stats.student import NORMAL_95

# A wider design would take gigabytes on a million units, and add little.
MOST_COVARIATES = 500
# The coverage of the intervals was measured from this many units in an arm up.
_FEW_UNITS = 20
_FALLBACKS = {HYBRID: (AIPW, PLAIN), AIPW: (PLAIN,), CUPED: (PLAIN,), PLAIN: ()}


def require_outcomes(study: Study) -> None:
    units = study.units
    for metric in units.metrics:
        counts = np.bincount(units.arms, metric.counts > 0, len(units.arm_names))
        if counts.min() < 2:
            arm = units.arm_names[counts.argmin()]
            raise InputError(
                f"The arm {quoted(arm)} has {counted(int(counts.min()), 'unit')} with a value of "
                f"{quoted(metric.name)}, and a confidence interval needs at least two. If this is "
                "not a real arm, declare it as a missing-value code."
            )


def analyse(
    study: Study,
    options: ExperimentOptions,
    headline: str,
    shares: Floats | None,
    passport: Resource,
    peeking: Peeking | None,
) -> Experiment:
    units, count = study.units, len(study.units.arm_names)
    aims = aims_of(options, study.metric_columns, {m.name: m.kind for m in units.metrics})
    design = design_of(study.covariates)
    fits_models = design.sources or study.predictions
    folds = folds_by_arm(units.arms, options.seed) if fits_models else np.zeros_like(units.arms)
    if len(design.sources) > MOST_COVARIATES:
        raise InputError(
            f"The covariates expand to {len(design.sources):,} columns after one-hot encoding, "
            f"and the limit is {MOST_COVARIATES}. Pass fewer covariates."
        )
    study, leaks = _without_leaks(study)
    propensities = floored = None
    if options.observational:
        if any(metric.ranked for metric in units.metrics):
            raise InputError(
                "A quantile metric cannot be adjusted for covariates, so it cannot be used with "
                "--observational."
            )
        if not design.sources:
            raise InputError("--observational needs a usable --covariate to adjust for.")
        propensities = fit_propensities(
            study.covariates, design.matrix, units.arms, folds, options.propensity
        )
        floored = np.maximum(propensities, floors_of(units.arms))
    balance = measure_balance(design, units.arms, floored, study.vouched, units.periods)
    absent = absent_arms(options.parts, units.arm_names)
    context = ExperimentContext(study, shares, design, balance, propensities, leaks, absent)
    checked = run_checks(CHECKS, context, [passport])
    if moved := [covariate.column for covariate in balance if not covariate.used]:
        study = replace(study, covariates=study.covariates.without(moved))
        design = design_of(study.covariates)
    adjustment = Adjustment(
        study.covariates, design.matrix, study.predictions, folds, floored, options.learner
    )
    fitted = []
    for at, metric in enumerate(units.metrics):
        if options.progress:
            options.progress(f"Estimating {metric.name}", at / len(units.metrics))
        if units.periods is None:
            fits = fit_metric(metric, units.arms, count, adjustment)
        else:
            fits = fit_within_periods(metric, units.arms, count, units.periods, adjustment)
        fitted += [(metric, arm, fit) for arm, fit in enumerate(fits, 1)]
    order = (headline, *_FALLBACKS[headline])
    if units.periods is not None and headline != PLAIN:
        order = (CUPED, PLAIN)
    leads = [next(name for name in order if name in fits) for _, _, fits in fitted]
    if options.observational and PLAIN in leads:
        raise InputError("An arm has too few outcomes to fit the outcome model. Add more units.")
    p_values = np.array(
        [fits[lead].p_value for (*_, fits), lead in zip(fitted, leads, strict=True)]
    )
    # Guardrails are a family of their own, so that watching more of them costs the goals no power.
    guarded = np.array([aims[metric.name].margin is not None for metric, *_ in fitted])
    for family in (guarded, ~guarded):
        p_values[family] = holm(p_values[family])
    effects = tuple(
        _effect(study, *entry, lead, float(p_value), len(fitted), peeking, options.observational)
        for entry, lead, p_value in zip(fitted, leads, p_values, strict=True)
    )
    criteria = [
        judge(
            effect.arm, effect.metric, aims[effect.metric], fits[effect.estimator], float(p_value),
            arms=count - 1, family=int(np.sum(guarded == is_guardrail)), peeking=peeking,
        )
        for effect, (*_, fits), p_value, is_guardrail in zip(
            effects, fitted, p_values, guarded, strict=True
        )
    ]  # fmt: skip
    failed = invalidating(checked.findings, context)
    ruling = decide(
        criteria, len(units), failed=failed, observational=options.observational, peeking=peeking
    )
    if peeking and guarded.any():
        peeking = replace(peeking, settled=ruling.lacks != "units")
    notices = [*study.notices, *_notices(study, headline, leads, options.observational)]
    if peeking:
        stops = peeking.verdict == "stop"
        notices += [notice for notice in peeking.notices if stops or notice.check != "early-stop"]
    plots = []
    if propensities is not None:
        titles = study.arm_titles
        plots = [overlap_plot(propensities, units.arms, arm, titles) for arm in range(1, count)]
    return Experiment(
        name=study.name,
        arm=study.arm,
        arms=dict(zip(units.arm_names, units.sizes.tolist(), strict=True)),
        unit=study.unit_columns,
        roles=study.roles,
        rows=study.rows,
        observational=options.observational,
        periods=None if units.periods is None else len(np.unique(units.periods)),
        effects=effects,
        ruling=ruling,
        has_allocation=context.shares is not None,
        found=tuple(failing(f) if f in failed else f for f in checked.findings),
        checks=tuple(checked.outcomes),
        balance=balance,
        peeking=peeking,
        plots=tuple(plots),
        notices=most_severe_first(notices),
        describe=describe_experiment,
    )


def _without_leaks(study: Study) -> tuple[Study, tuple[str, ...]]:
    """A valid prediction cannot know which arm a unit is in, so it is alike in all of them."""
    leaks = []
    for name, columns in study.predictions.items():
        width = columns.shape[1]
        design = design_of(Features((name,) * width, columns, np.zeros(width, bool)))
        balance = measure_balance(design, study.units.arms, periods=study.units.periods)
        if not all(column.used for column in balance):
            leaks.append(name)
    honest = {
        name: prediction for name, prediction in study.predictions.items() if name not in leaks
    }
    return replace(study, predictions=honest), tuple(leaks)


def _effect(
    study: Study,
    metric: Metric,
    arm: int,
    fits: dict[str, Fit],
    lead: str,
    p_value: float,
    effects: int,
    peeking: Peeking | None,
    observational: bool,
) -> Effect:
    def reach(fit: Fit, together: bool = False) -> float:
        if peeking:
            return max(peeking.critical * fit.reach() / NORMAL_95, fit.reach(0.05 / effects))
        return fit.reach(0.05 / (effects if together else 1))

    answers = []
    for name, candidate in fits.items():
        found, comparable = (
            candidate.interval(reach(candidate)),
            candidate.error and not observational,
        )
        worth = (
            (fits[PLAIN].error / candidate.error) ** 2 - 1 if comparable and name != PLAIN else None
        )
        answers.append(
            Answer(
                name, found.value, found.low, found.high, candidate.error, worth, candidate.weights
            )
        )
    fit = fits[lead]
    found = fit.interval(reach(fit))
    return Effect(
        arm=study.units.arm_names[arm],
        metric=metric.name,
        kind=metric.kind,
        estimator=lead,
        estimate=found.value,
        low=found.low,
        high=found.high,
        standard_error=fit.error,
        p_value=None if peeking else p_value,
        simultaneous=fit.interval(reach(fit, together=True)),
        relative=fit.relative(reach(fit)),
        control_level=fit.control,
        units=int(np.sum(metric.observed & np.isin(study.units.arms, (0, arm)))),
        answers=tuple(answers),
    )


def _notices(
    study: Study, headline: str, leads: list[str], observational: bool
) -> Iterator[Finding]:
    units = study.units
    quantiles = np.repeat([bool(m.ranked) for m in units.metrics], len(units.arm_names) - 1)
    if headline != PLAIN and quantiles.any():
        yield Finding("fallback", Level.NOTE, "Quantile metrics are not adjusted for covariates.")
    if fallen := [lead for lead in compress(leads, ~quantiles) if lead != headline]:
        cause = "there are too few units" if study.covariates.sources else "no covariate is usable"
        if units.periods is not None and CUPED in fallen:
            cause = "the arms are compared within periods"
        elif headline == HYBRID and not study.predictions:
            cause = "no prediction is usable"
        elif headline == HYBRID:
            cause = f"hybrid needs {UNITS_PER_MODEL} units for each external model"
        text = f"The {fallen[0]} estimator was used instead of {headline}, because {cause}."
        yield Finding("fallback", Level.NOTE, text)
    if missing := [
        f"{metric.name} ({n:,})" for metric in units.metrics if (n := int((~metric.observed).sum()))
    ]:
        text = f"Units with a missing value are excluded from that metric: {listing(missing)}."
        yield Finding("no-outcome", Level.NOTE, text)
    if units.sizes.min() < _FEW_UNITS:
        text = (
            f"With only {units.sizes.min()} units in an arm, the confidence intervals are "
            "approximate."
        )
        yield Finding("few-units", Level.NOTE, text)
    if observational:
        text = (
            "The arms were not randomised. These estimates are causal effects only if the "
            "covariates include every confounder, which cannot be checked from the data."
        )
        yield Finding("observational", Level.QUESTION, text)
