"""A few negatives in a column that otherwise never reaches below zero."""

import math
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from tabwitness.checks.outlier.evidence import (
    QUESTION_RATE,
    WARNING_RATE,
    Evidence,
    Verdicts,
    level_of,
)
from tabwitness.checks.outlier.named_bounds import named_bounds
from tabwitness.checks.outlier.slips import corrections
from tabwitness.checks.outlier.tails import Tail, is_clear_of_zero
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column
from tabwitness.levels import Level
from tabwitness.phrasing import number
from tabwitness.scan.plan import Watch

NEGATIVE = Watch(-sys.float_info.max, -math.ulp(0))
# Amounts that reach down to zero can have refunds. Ages and heights cannot.
_VERDICTS: Verdicts = (
    (Evidence.CLEAR_OF_ZERO | Evidence.SURE_GAP | Evidence.VARIED, Level.WARNING),
    (Evidence.CLEAR_OF_ZERO | Evidence.GAP | Evidence.SLIPS, Level.WARNING),
    (Evidence.SIGNED, None),
    (Evidence.CLEAR_OF_ZERO | Evidence.RULED_OUT, Level.WARNING),
    (Evidence.RULED_OUT, Level.QUESTION),
    (Evidence.APART | Evidence.GAP | Evidence.VARIED, Level.QUESTION),
    (Evidence.FAR | Evidence.MIRRORED | Evidence.VARIED, Level.QUESTION),
    (Evidence.FLOOR | Evidence.VARIED | Evidence.HANDFUL, Level.QUESTION),
    (Evidence.SHARED, Level.QUESTION),
)
# More negatives than this share, or than two in a small table, are part of the column.
_MOST_SHARE = 0.02
_FEWEST_ROWS, _FEWEST_VALUES = 50, 10
# Next to none: one row in a thousand.
_STRAY_SHARE = 0.001
# Negatives that are otherwise ordinary need lie only this many times as far out as the next value.
_FAR = 1.3
# Just above a floor there are this many times the rows that there are just below it.
_FLOOR = 30
# Negatives share their rows if this share of them is on rows that are already flagged.
_SHARED = 0.8


def suspect_negatives(columns: Sequence[Column], ends: int) -> Iterator[Suspect]:
    weighed = [(column, _weigh(column, ends)) for column in columns if _has_few_negatives(column)]
    flagged = np.any(
        [column.sample < 0 for column, evidence in weighed if level_of(evidence, _VERDICTS)], axis=0
    )
    for column, evidence in weighed:
        own = column.sample < 0
        evidence |= Evidence.of(shared=np.sum(own & flagged) >= max(2, _SHARED * own.sum()))
        if level := level_of(evidence, _VERDICTS):
            rest = column.body.select(column.body.values >= 0)
            reasons = [
                f"The other values range from {number(rest.low, 4)} to {number(rest.high, 4)}."
            ]
            if Evidence.MIRRORED in evidence:
                reasons.append("Without the minus sign these would be typical values.")
            yield Suspect("impossible-value", level, column.index, NEGATIVE, tuple(reasons))


def _has_few_negatives(column: Column) -> bool:
    body = column.body
    if not column.is_numeric or body.low >= 0 or body.total < _FEWEST_ROWS:
        return False
    return bool(body.counts[body.values < 0].sum() <= max(2, _MOST_SHARE * body.total))


def _weigh(column: Column, ends: int) -> Evidence:
    body, named = column.body, named_bounds(column)
    below, rest = body.select(body.values < 0), body.select(body.values >= 0)
    # A tail may be recorded more coarsely than the bulk, so the steps next to zero count too.
    lowest = np.diff(rest.values[:_FEWEST_VALUES])
    step = max(rest.step, float(np.median(lowest))) if len(lowest) else rest.step
    tail = Tail(body.facing(-1))
    rate = ends * tail.gap_chance(len(rest))
    just_above = rest.counts[rest.values < min(-below.median, rest.quantile(0.25)) + step].sum()
    return Evidence.of(
        apart=rest.low - below.high >= 2 * step,
        far=tail.reach(len(rest)) >= _FAR,
        mirrored=rest.low <= -below.high and -below.low <= rest.high,
        gap=rate <= QUESTION_RATE,
        sure_gap=rate <= WARNING_RATE,
        handful=below.total <= _STRAY_SHARE * body.total,
        slips=np.isfinite(corrections(below.values, rest)).mean() > 0.5,
        varied=len(rest) >= _FEWEST_VALUES,
        floor=rest.low in (0, 1) and just_above >= _FLOOR * below.total and -below.low >= step,
        clear_of_zero=rest.low > 0 and is_clear_of_zero(rest),
        ruled_out=named.possible[0] >= 0,
        signed=named.is_signed,
    )
