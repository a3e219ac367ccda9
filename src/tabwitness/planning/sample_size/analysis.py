"""Solving for an experiment's units, power or effect."""

import math
from collections.abc import Iterator, Sequence

from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, percent
from tabwitness.planning.sample_size.baseline import Baseline
from tabwitness.planning.sample_size.design_options import Question
from tabwitness.planning.sample_size.power import MOST_UNITS, Comparison, Design
from tabwitness.planning.sample_size.report import describe_plan
from tabwitness.planning.sample_size.result import Answer, ExperimentPlan, Wins
from tabwitness.stats.detection import precision
from tabwitness.stats.power import POWER
from tabwitness.stats.resampling import Estimate

# Shown when the share of ideas that work is not given: a mature product, a usual one, a coin toss.
_PRIORS = (0.1, 0.3, 0.5)
# An arm's mean is near enough to normal once its own skewness is under this.
_MOST_SKEW = 0.1
# By this logarithm of a factor the data say nothing, and wider bounds could overflow.
_WIDEST = 5.0
# What was known beforehand seldom explains more of an outcome.
_TOO_GOOD = 0.9


def plan_for(
    design: Design,
    baselines: Sequence[Baseline],
    question: Question,
    *,
    prior: float | None = None,
    name: str = "experiment",
    notices: Sequence[Finding] = (),
) -> ExperimentPlan:
    answers = [_answer(Comparison(design, baseline), question) for baseline in baselines]
    answers.sort(key=lambda answer: (-answer.units, answer.power, -abs(answer.lift or 0)))
    hardest, level = answers[0], design.level
    comparison = Comparison(design, hardest.baseline)
    detector = comparison.detector(hardest.effect, hardest.units)
    right = hardest.power * (1 - detector.wrong_sign(level))
    wins = tuple(
        Wins(
            rate,
            precision(rate, hardest.power, level),
            precision(rate, right, level / design.sides),
        )
        for rate in (_PRIORS if prior is None else (prior,))
    )
    return ExperimentPlan(
        name, design, question.unknown, hardest.units, design.arm_sizes(hardest.units),
        hardest.power, hardest.effect, hardest.lift, detector.signal, detector.auc,
        detector.exaggeration(level), detector.wrong_sign(level), wins, tuple(answers),
        notices=(*notices, *_caveats(design, baselines, hardest.units)), describe=describe_plan,
    )  # fmt: skip


def _answer(comparison: Comparison, question: Question) -> Answer:
    baseline, power = comparison.baseline, question.power or POWER
    effect, units = question.effect_on(baseline), question.units
    if units is None:
        units = comparison.units_for(effect or 0, power)
        if units is None:
            raise InputError(f"That needs over {MOST_UNITS:,} units. Plan for a larger effect.")
    elif effect is not None:
        power = comparison.power(effect, units)
    if effect is None:
        effect = comparison.detectable(units, power) or comparison.detectable(units, power, -1)
        if effect is None:
            raise InputError(
                f"With {counted(units, 'unit')}, no possible effect can be detected with "
                f"{percent(power)} power. Increase --units."
            )
    interval = None
    if past := baseline.past:
        span = past.sd_range if question.lift is None else past.relative_sd_range
        least, most = max(span[0], math.exp(-_WIDEST)), min(span[1], math.exp(_WIDEST))
        if question.unknown == "units":
            interval = Estimate(units, units * least**2, units * most**2)
        elif question.unknown == "effect":
            interval = Estimate(effect, *sorted((effect * least, effect * most)))
        else:
            ends = [comparison.power(effect, units / factor**2) for factor in (least, most)]
            interval = Estimate(power, min(power, *ends), max(power, *ends))
    return Answer(baseline, units, power, effect, baseline.lift_of(effect), interval)


def _caveats(design: Design, baselines: Sequence[Baseline], units: int) -> Iterator[Finding]:
    smallest = min(design.arm_sizes(units))
    for baseline in baselines:
        if baseline.past and baseline.variance_removed > _TOO_GOOD:
            text = (
                f"The covariates remove {percent(baseline.variance_removed)} of the variance of "
                f"{baseline.name}. Check that each is known before assignment."
            )
            yield Finding("target-leak", Level.WARNING, text)
        if (
            baseline.past
            and not baseline.binomial
            and abs(baseline.past.skewness) > _MOST_SKEW * smallest**0.5
        ):
            text = (
                f"{baseline.name} is heavily skewed for this sample size: one unit accounts for "
                f"{percent(baseline.past.largest_share)} of its variance. The plan and its "
                "confidence interval are approximate. Check them with tabwitness plan aa --units "
                f"{units}."
            )
            yield Finding("long-tail", Level.WARNING, text)
