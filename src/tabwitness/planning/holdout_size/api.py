"""`plan test-set`: how many rows does the test need?"""

import math
from dataclasses import replace

from tabwitness.errors import InputError
from tabwitness.jobs import job
from tabwitness.phrasing import number
from tabwitness.planning.bounds import (
    design_effect_from,
    require_counts,
    require_numbers,
    require_shares,
)
from tabwitness.planning.holdout_size.report import describe_sizing
from tabwitness.planning.holdout_size.result import Design, Pairing, Resolution, Sizing
from tabwitness.planning.options import HoldoutSizeOptions
from tabwitness.stats.power import critical_value, rows_for_margin
from tabwitness.stats.resampling import wilson

# Sums of typed shares are off in their last digits.
_ROUNDING = 1e-12


@job(HoldoutSizeOptions)
def plan_test_set(options: HoldoutSizeOptions) -> Sizing:
    if options.difference is None and options.margin is None and options.rows is None:
        raise InputError(
            "Pass --difference or --margin to calculate the rows needed, or --rows to see the "
            "precision of a given size."
        )
    require_numbers(difference=options.difference)
    require_shares(
        accuracy=options.accuracy, difference=options.difference and abs(options.difference),
        margin=options.margin, disagreement=options.disagreement, alpha=options.alpha,
        power=options.power,
    )  # fmt: skip
    require_counts(rows=options.rows)
    if options.power < 0.5 or options.alpha > 0.5:
        raise InputError("--power must be at least 0.5, and --alpha at most 0.5.")
    _require_possible(options.accuracy, options.difference or 0, options.disagreement)
    effect = design_effect_from(options.design_effect, options.group_size, options.correlation)
    if options.rows is not None and options.rows < effect:
        raise InputError(
            "--rows is less than the design effect, so the effective sample size is below 1."
        )
    paired = options.paired or options.disagreement is not None
    design = Design(
        options.accuracy,
        paired,
        options.disagreement,
        effect,
        options.group_size,
        options.alpha,
        options.power,
    )
    return _size_up(design, options)


def _require_possible(accuracy: float, difference: float, disagreement: float | None) -> None:
    other = accuracy + difference
    if not 0 <= other <= 1:
        raise InputError(
            f"--accuracy plus --difference is {number(other)}, which no model can score. Pass a "
            "smaller difference."
        )
    least, most = abs(difference), min(accuracy + other, 2 - accuracy - other)
    if disagreement is not None and not least <= disagreement <= most + _ROUNDING:
        raise InputError(
            f"Models that score {number(accuracy, 6)} and {number(other, 6)} disagree on "
            f"{number(least, 6)} to {number(most, 6)} of the rows. Pass a --disagreement in that "
            "range."
        )


def _size_up(design: Design, options: HoldoutSizeOptions) -> Sizing:
    difference, margin, rows = options.difference, options.margin, options.rows
    for_margin = None
    if margin is not None:
        independent = rows_for_margin(design.accuracy, margin, design.alpha)
        for_margin = math.ceil(design.design_effect * independent)
    return Sizing(
        design,
        difference,
        None if difference is None else design.rows_for(difference),
        _pairings(design, difference) if difference and design.disagreement is None else (),
        margin,
        for_margin,
        None if rows is None else _resolution(design, int(rows), difference),
        describe=describe_sizing,
    )


def _resolution(design: Design, rows: int, difference: float | None) -> Resolution:
    effective_rows = rows / design.design_effect
    return Resolution(
        rows,
        effective_rows,
        design.margin_of(rows),
        wilson(design.accuracy * effective_rows, effective_rows, critical_value(design.alpha)),
        design.gain_shown_by(rows),
        None if difference is None else design.power_of(difference, rows),
    )


def _pairings(design: Design, difference: float) -> tuple[Pairing, ...]:
    """From models that are nearly the same to those that share only some of their errors."""
    first, second, least = design.accuracy, design.accuracy + difference, abs(difference)
    independent = first * (1 - second) + second * (1 - first)
    shares = (float(f"{least + part * (independent - least):.2g}") for part in (0.1, 0.25, 0.5))
    return tuple(
        Pairing(share, replace(design, disagreement=share).rows_for(difference))
        for share in dict.fromkeys(shares)
        if least < share < independent
    )
