"""Whether the arms got their planned shares (sample ratio mismatch), and kept them."""

from collections.abc import Iterator

import numpy as np

from tabwitness.experiments.context import CERTAIN, SUSPECT, ExperimentContext
from tabwitness.experiments.effects import plain_fits
from tabwitness.experiments.periods import ran_together
from tabwitness.experiments.sequential.analysis import is_sorted
from tabwitness.findings import Cost, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, counted, listing, p_text, percent, quoted


def find_sample_ratio(context: ExperimentContext) -> Iterator[Finding]:
    from scipy.special import chdtrc

    context.require_randomised()
    units, told = context.study.units, context.shares is not None
    if context.absent:
        yield _empty_arms(context)
    if units.periods is not None and not told:
        raise NotApplicable("The allocation changed, and no plan was given.")
    even = np.full(len(units.sizes), 1 / len(units.sizes))
    shares = even if context.shares is None else context.shares
    expected = len(units) * shares
    p_value = float(chdtrc(len(shares) - 1, (np.square(units.sizes - expected) / expected).sum()))
    if p_value >= SUSPECT:
        return
    titles = context.study.arm_titles
    sizes = listing(f"{name} has {n:,}" for n, name in zip(units.sizes, titles, strict=True))
    short = int((units.sizes / shares).argmin())
    lost = round(float((units.sizes / shares).max() * shares[short] - units.sizes[short]))
    price = (
        f"{lost:,} units are missing from {titles[short]}, and they may differ from the units "
        "that remain."
    )
    if told:
        price = f"About {price}"
    else:
        price = (
            "If this was planned, pass the split with --allocation. If not, it is a sample ratio "
            f"mismatch (SRM): about {price}"
        )
    yield Finding(
        "sample-ratio",
        Level.QUESTION if not told else Level.ERROR if p_value < CERTAIN else Level.WARNING,
        f"{'Sample ratio mismatch (SRM)' if told else 'The arm sizes are not equal'}: {sizes} "
        f"({p_text(p_value)}).",
        (context.study.arm,),
        "Find out how units were lost or misassigned before you trust any effect.",
        lost,
        price,
        Cost(f"share of {titles[short]}", units.sizes[short] / len(units), shares[short]),
    )


def _empty_arms(context: ExperimentContext) -> Finding:
    """The other arms are then held against the plan among themselves."""
    count, share = len(context.study.units), sum(context.absent.values())
    p_value = (1 - share) ** count
    names = listing(map(quoted, context.absent))
    lost = round(count * share / (1 - share))
    return Finding(
        "sample-ratio",
        Level.ERROR if p_value < CERTAIN else Level.WARNING,
        f"No unit is in {names}, which the allocation gives {percent(share)} ({p_text(p_value)}).",
        (context.study.arm,),
        "Check whether its units were lost or put in another arm before you trust any effect. If "
        "it never ran, leave it out of --allocation.",
        lost,
        f"About {counted(lost, 'unit')} would be expected in it.",
        Cost(f"share of {listing(context.absent)}", 0.0, share),
    )


def find_ramp(context: ExperimentContext) -> Iterator[Finding]:
    context.require_randomised()
    study, ramp = context.study, context.study.ramp
    if ramp is None or not ramp.together:
        return
    units, change = study.units, ramp.change
    count, periods = len(units.arm_names), change.periods
    pairs = [
        (metric, arm, pooled, within)
        for metric in units.metrics
        if ran_together(metric, units.arms, periods, count)
        # Rows that were sorted by the outcome are in no order of time.
        and (ramp.time_columns or not is_sorted(metric))
        for arm, pooled, within in zip(
            range(1, count),
            plain_fits(metric, units.arms, count),
            plain_fits(metric, units.arms, count, periods),
            strict=True,
        )
    ]
    if not ramp.is_arrival:
        pairs = [pair for pair in pairs if abs(pair[2].estimate - pair[3].estimate) > pair[2].error]
    if not pairs:
        return
    metric, arm, pooled, within = max(
        pairs, key=lambda pair: abs(pair[2].estimate - pair[3].estimate) / (pair[2].error or 1)
    )
    scale, unit = (100, " points") if metric.kind == "proportion" else (1, "")
    as_is, corrected = contrast(scale * pooled.estimate, scale * within.estimate)
    # Of two arms, the control's share moves as far as the other's.
    moved = 1 + int(np.abs(change.after - change.before)[1:].argmax())
    order = listing(ramp.time_columns) or "the order of the rows"
    shares = (round(100 * split[moved], 1) for split in (change.before, change.after))
    before, after = contrast(*shares)
    price = (
        f"The effect of {study.arm_titles[arm]} on {metric.name} is {corrected}{unit} within "
        f"periods, and {as_is}{unit} pooled. The pooled estimate can be biased by a trend over "
        "time (Simpson's paradox)."
    )
    if not ramp.is_arrival:
        price += (
            " The report shows the pooled estimate. If this is the order in which units were "
            "assigned, "
        )
        price += "pass the assignment time with --time."
    advice = "If the change was not planned, find its cause."
    if ramp.time_columns:
        advice += " If the treatment can change this date, declare it --known-at after."
    yield Finding(
        "allocation-change",
        Level.WARNING if ramp.is_arrival else Level.QUESTION,
        f"The allocation changes with {order}: {study.arm_titles[moved]} has {before}% of the "
        f"units before {ramp.when}, and {after}% from then on ({p_text(change.p_value)}).",
        (study.arm,),
        advice,
        len(units),
        price,
        Cost(f"effect on {metric.name}", pooled.estimate, within.estimate),
    )


def find_separate_times(context: ExperimentContext) -> Iterator[Finding]:
    context.require_randomised()
    study, ramp = context.study, context.study.ramp
    if ramp and ramp.is_arrival and not ramp.together:
        yield Finding(
            "concurrent-arms",
            Level.WARNING,
            f"According to {listing(ramp.time_columns)}, an arm hardly overlapped in time with "
            "the control.",
            (study.arm, *ramp.time_columns),
            "Run the arms at the same time. If whole days were randomised, pass the day column "
            "with --group.",
            len(study.units),
            "Its effect cannot be distinguished from any other change over time.",
        )
