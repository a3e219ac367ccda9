"""Whether the experiment itself is sound."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabwitness.checks.check import Check
from tabwitness.experiments.balance import MOVED, Balance
from tabwitness.experiments.context import SUSPECT, ExperimentContext
from tabwitness.experiments.effects import linear_effects
from tabwitness.experiments.propensity import floors_of
from tabwitness.experiments.srm import find_ramp, find_sample_ratio, find_separate_times
from tabwitness.experiments.units import Metric
from tabwitness.findings import Cost, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, counted, listing, number, p_text, percent
from tabwitness.stats.arrays import Mask
from tabwitness.stats.multiple_testing import holm
from tabwitness.stats.student import NORMAL_95

# A smaller difference in a covariate, in standard deviations, is ignored unless p is below MOVED.
_SLIGHT = 0.02
# One unit is named if it is half the variance, or a fifth of it and turns the verdict.
_DOMINANT, _HEAVY, _FEWEST_UNITS = 0.5, 0.2, 30
# Overlap is poor if this share of the units could hardly have been in some arm.
_STRANDED = 0.02
_EXAMPLES = 5


def find_mixed_units(context: ExperimentContext) -> Iterator[Finding]:
    study = context.study
    if not study.unit_columns:
        raise NotApplicable("Each row is a separate unit.")
    if not study.mixed.any():
        return
    metric, count = study.units.metrics[0], int(study.mixed.sum())
    cost, price = None, "Each is counted in the first arm it appears in."
    if without := context.without(metric, study.mixed):
        as_is = context.plain(metric)[0].estimate
        cost = Cost(f"effect on {metric.name}", as_is, without[0].estimate)
        price += " The unadjusted effect of {} on {} is {} with them, and {} without.".format(
            study.arm_titles[1], metric.name, *contrast(cost.as_is, cost.corrected)
        )
    yield Finding(
        "contamination",
        Level.WARNING,
        f"{counted(count, 'unit')} of {listing(study.unit_columns)} "
        f"{'is' if count == 1 else 'are'} in more than one arm.",
        (*study.unit_columns, study.arm),
        "Find out why units changed arm. Units that saw both arms dilute the effect.",
        count,
        price,
        cost,
        rows=tuple(study.first_rows[study.mixed][:_EXAMPLES].tolist()),
    )


def find_late_covariates(context: ExperimentContext) -> Iterator[Finding]:
    study = context.study
    if not (study.late or context.leaks or study.covariates.sources or study.predictions):
        raise NotApplicable("No covariate was given.")
    if context.leaks:
        yield Finding(
            "post-assignment",
            Level.WARNING,
            f"The predictions {listing(context.leaks)} differ by assigned arm, so they were not "
            "used.",
            context.leaks,
            "Recompute them from columns that were measured before the units were assigned.",
            len(context.leaks),
            "They depend on the arm or on something it changed, and would bias the effect.",
        )
    if study.late:
        yield Finding(
            "post-assignment",
            Level.ERROR,
            "These columns are declared as known only after assignment, so they were not used: "
            f"{listing(study.late)}.",
            study.late,
            "Use only columns that were measured before the units were assigned.",
            len(study.late),
            "Adjusting for a post-treatment variable would bias the effect.",
        )


def find_imbalance(context: ExperimentContext) -> Iterator[Finding]:
    context.require_randomised()
    if not context.balance:
        raise NotApplicable("No covariate was given.")
    if moved := [balance for balance in context.balance if not balance.used]:
        them = "it" if len(moved) == 1 else "them"
        yield _imbalance(
            context,
            moved,
            f"If the arms were randomised, the treatment changed {them}, so the effects are not "
            f"adjusted for {them}. If they were not randomised, add --observational.",
            "To adjust for a column that was measured before assignment, declare it --known-at "
            "before.",
        )
    off = [
        balance
        for balance in context.balance
        if balance.used and balance.p_value < SUSPECT and _matters(balance)
    ]
    if fixed := [balance for balance in off if balance.column in context.study.vouched]:
        yield _imbalance(
            context,
            fixed,
            "This imbalance existed before assignment, so the randomisation may have failed.",
            "Check how the units were assigned. If assignment was not random, add --observational.",
        )
    if undeclared := [balance for balance in off if balance.column not in context.study.vouched]:
        yield _imbalance(
            context,
            undeclared,
            "An imbalance of this size can occur by chance, so the effects are still adjusted "
            "for it.",
            "If the covariate was measured after assignment, leave it out. If the arms were not "
            "randomised, add --observational.",
        )


def _matters(balance: Balance) -> bool:
    return balance.difference > _SLIGHT or balance.p_value < MOVED


def _imbalance(
    context: ExperimentContext, off: Sequence[Balance], meaning: str, advice: str
) -> Finding:
    names, units = tuple(balance.column for balance in off), context.study.units
    metric, sources = units.metrics[0], np.array(context.design.sources)
    others = [
        balance.column
        for balance in context.balance
        if balance.used and balance.column not in names
    ]
    adjusted, unadjusted = (
        linear_effects(metric, units.arms, context.design.matrix[:, np.isin(sources, columns)])
        for columns in ([*others, *names], others)
    )
    cost = None
    if adjusted is not None and unadjusted is not None and units.periods is None:
        arm = int(np.abs(adjusted - unadjusted).argmax())
        cost = Cost(f"effect on {metric.name}", float(adjusted[arm]), float(unadjusted[arm]))
        meaning += (
            " By least squares, the effect of {} on {} is {} with the adjustment and {} without it."
        ).format(
            context.study.arm_titles[arm + 1], metric.name, *contrast(cost.as_is, cost.corrected)
        )
    worst = max(off, key=lambda balance: balance.difference)
    up_to = "up to " if len(off) > 1 else ""
    return Finding(
        "covariate-balance",
        Level.WARNING,
        f"The arms differ in {listing(names)}, by {up_to}{number(worst.difference, 2)} standard "
        f"deviations ({p_text(worst.p_value)}).",
        names,
        advice,
        len(off),
        meaning,
        cost,
    )


def find_differential_attrition(context: ExperimentContext) -> Iterator[Finding]:
    from scipy.special import chdtrc

    units = context.study.units
    incomplete = [metric for metric in units.metrics if not metric.observed.all()]
    rates = [np.bincount(units.arms, ~metric.observed) / units.sizes for metric in incomplete]
    p_values = []
    for metric, own in zip(incomplete, rates, strict=True):
        usual = 1 - metric.observed.mean()
        excess = units.sizes @ np.square(own - usual) / (usual * (1 - usual))
        p_values.append(chdtrc(len(own) - 1, excess))
    for metric, own, p_value in zip(incomplete, rates, holm(p_values), strict=True):
        if p_value >= SUSPECT:
            continue
        arm = 1 + int(np.abs(own[1:] - own[0]).argmax())
        shares = (f"{number(100 * own[at])}% of {context.study.arm_titles[at]}" for at in (arm, 0))
        scale, unit = (100, " points") if metric.kind == "proportion" else (1, "")
        ends = _trimming_bounds(metric, units.arms == 0, units.arms == arm)
        low, high = contrast(*(scale * end for end in ends))
        bounds = (
            f"The effect could be anywhere from {low} to {high}{unit}, before sampling error (Lee "
            "bounds)."
        )
        yield Finding(
            "missing-pattern",
            Level.WARNING,
            f"{metric.name} is missing for {' and '.join(shares)} ({p_text(p_value)}).",
            context.study.metric_columns[metric.name],
            "The remaining units are no longer comparable (differential attrition). Recover the "
            "missing outcomes, or fill in 0 if a missing value means that nothing happened.",
            int((~metric.observed).sum()),
            "" if metric.ranked else bounds,
        )


def _trimming_bounds(metric: Metric, control: Mask, arm: Mask) -> tuple[float, float]:
    """Lee's: the fuller arm's surplus may be its highest outcomes, or its lowest."""
    rate = min(metric.observed[control].mean(), metric.observed[arm].mean())
    ends = []
    for members in (control, arm):
        own = metric.take(members & metric.observed)
        order = np.argsort(own.sums / np.maximum(own.counts, 1e-200))
        kept = max(1, round(rate * members.sum()))
        parts = (order[:kept], order[-kept:])
        ends.append([own.sums[part].sum() / own.counts[part].sum() for part in parts])
    return float(ends[1][0] - ends[0][1]), float(ends[1][1] - ends[0][0])


def find_deciding_units(context: ExperimentContext) -> Iterator[Finding]:
    study, units = context.study, context.study.units
    for metric in units.metrics:
        bounded = metric.ranked or (metric.kind == "proportion" and metric.is_plain)
        if bounded or len(units) < _FEWEST_UNITS:
            continue
        counts = np.bincount(units.arms, metric.counts)[units.arms]
        levels = np.bincount(units.arms, metric.sums)[units.arms] / counts
        squares = np.square((metric.sums - levels * metric.counts) / counts)
        found = []
        for arm, fit in enumerate(context.plain(metric), 1):
            own = squares * np.isin(units.arms, (0, arm))
            unit = int(own.argmax())
            share = float(own[unit] / own.sum()) if own.any() else 0.0
            if share >= _HEAVY and (rest := context.without(metric, np.arange(len(own)) == unit)):
                other = rest[arm - 1]
                if share >= _DOMINANT or (fit.p_value < 0.05) != (other.p_value < 0.05):
                    found.append((share, unit, arm, fit, other))
        if not found:
            continue
        share, unit, arm, fit, other = max(found, key=lambda candidate: candidate[0])
        row, (as_is, without) = int(study.first_rows[unit]), contrast(fit.estimate, other.estimate)
        yield Finding(
            "influential-row",
            Level.WARNING,
            f"One unit, in row {row:,} with a total of {number(metric.sums[unit], 6)}, accounts "
            f"for {percent(share)} of the variance of the effect on {metric.name}.",
            study.metric_columns[metric.name],
            "Check this value against the source. For future tests, choose a cap (winsorisation) "
            "before the test starts.",
            1,
            f"The unadjusted effect of {study.arm_titles[arm]} is {as_is} ± "
            f"{number(NORMAL_95 * fit.error, 2)} with it, and {without} ± "
            f"{number(NORMAL_95 * other.error, 2)} without.",
            Cost(f"effect on {metric.name}", fit.estimate, other.estimate),
            rows=(row,),
        )


def find_poor_overlap(context: ExperimentContext) -> Iterator[Finding]:
    if context.propensities is None:
        raise NotApplicable("Randomised arms overlap by design.")
    stranded = (context.propensities < floors_of(context.study.units.arms)).any(axis=1)
    if stranded.mean() >= _STRANDED:
        yield Finding(
            "overlap",
            Level.WARNING,
            f"{percent(float(stranded.mean()))} of the units have almost no comparable units in "
            "another arm (poor propensity score overlap).",
            tuple(dict.fromkeys(context.study.covariates.sources)),
            "Restrict the table to the kinds of unit that occur in every arm.",
            int(stranded.sum()),
            "Their effect is extrapolated by a model, and the confidence interval does not "
            "include that uncertainty.",
            rows=tuple(context.study.first_rows[stranded][:_EXAMPLES].tolist()),
        )


CHECKS = (
    Check("sample-ratio", find_sample_ratio, "There is no sample ratio mismatch (SRM)."),
    Check("allocation-change", find_ramp, "No change of allocation affects the estimates."),
    Check(
        "concurrent-arms",
        find_separate_times,
        "No date shows that the arms ran at different times.",
    ),
    Check("contamination", find_mixed_units, "Each unit is in one arm."),
    Check("post-assignment", find_late_covariates, "No covariate is declared as post-treatment."),
    Check("covariate-balance", find_imbalance, "The covariates are balanced between the arms."),
    Check(
        "missing-pattern",
        find_differential_attrition,
        "The rate of missing outcomes does not differ significantly by arm.",
    ),
    Check("influential-row", find_deciding_units, "No single unit determines a result."),
    Check("overlap", find_poor_overlap, "Nearly every unit could have been in any arm."),
)
