"""Values so far out that even a heavy tail cannot explain them."""

import math
import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabwitness.checks.outlier.evidence import (
    QUESTION_RATE,
    WARNING_RATE,
    Evidence,
    Verdicts,
    level_of,
)
from tabwitness.checks.outlier.named_bounds import NamedBounds, named_bounds
from tabwitness.checks.outlier.negatives import suspect_negatives
from tabwitness.checks.outlier.slips import corrections
from tabwitness.checks.outlier.tails import FEWEST_TAIL_ROWS, Tail, is_clear_of_zero
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column, View, by_column
from tabwitness.dataset.sentinels.meanings import are_infants
from tabwitness.levels import Level
from tabwitness.phrasing import number
from tabwitness.scan.plan import Watch
from tabwitness.stats.distribution import Distribution

_VERDICTS: Verdicts = (
    (Evidence.LABEL | Evidence.GULF | Evidence.SURE_GAP | Evidence.HANDFUL, Level.QUESTION),
    (Evidence.LABEL, None),
    (Evidence.RARE | Evidence.RULED_OUT | Evidence.GAP, Level.WARNING),
    (Evidence.RARE | Evidence.RULED_OUT, Level.QUESTION),
    (Evidence.RARE | Evidence.UNUSUAL | Evidence.APART, Level.QUESTION),
    (Evidence.HEAPED | Evidence.GULF | Evidence.GAP | Evidence.RARE, Level.QUESTION),
    (Evidence.HEAPED, None),
    (Evidence.VARIED | Evidence.SURE_GAP | Evidence.FAR | Evidence.SLIPS, Level.WARNING),
    (Evidence.BY_RATIO | Evidence.GAP | Evidence.FAR | Evidence.RARE, Level.QUESTION),
    (Evidence.BY_RATIO | Evidence.FENCE | Evidence.RARE | Evidence.VARIED, Level.QUESTION),
    (Evidence.BY_RATIO, None),
    (Evidence.VARIED | Evidence.SURE_GAP | Evidence.FAR | Evidence.HANDFUL, Level.WARNING),
    (Evidence.VARIED | Evidence.SURE_GAP | Evidence.GULF | Evidence.RARE, Level.WARNING),
    (Evidence.GAP | Evidence.FAR | Evidence.RARE, Level.QUESTION),
    (Evidence.GAP | Evidence.GULF | Evidence.VARIED, Level.QUESTION),
    (Evidence.LEAP | Evidence.SURE_GAP | Evidence.VARIED, Level.QUESTION),
    (Evidence.LEAP | Evidence.HANDFUL | Evidence.VARIED, Level.QUESTION),
    (Evidence.SURE_GAP | Evidence.HANDFUL | Evidence.DATES, Level.QUESTION),
    (Evidence.BELL | Evidence.HANDFUL, Level.QUESTION),
    (Evidence.FENCE | Evidence.RARE | Evidence.VARIED, Level.QUESTION),
    (Evidence.NEXT_TO_NOTHING, Level.QUESTION),
)
FEWEST_ROWS = FEWEST_TAIL_ROWS + 2
# Effect sizes: this many times as far out as the next value, and this many steps of rounding.
_APART, _FAR, _GULF, _FEWEST_STEPS = 1.2, 2.0, 10.0, 4
# A bell's tail and an extrapolated one are less sure than a gap, so they have to be well cleared.
_BELL_REACH, _BELL_RATE, _FENCE_REACH = 1.6, 1e-4, 1.3
# More far rows than a handful may be a group of their own, and more than the last share are one.
_HANDFUL, _RARE_SHARE, _MOST_SHARE = 5, 0.02, 0.15
# The first pass counts only the outer 1,024 values exactly.
_MOST_VALUES = 900
_VARIED_VALUES, _HEAP_ROWS = 10, 30
# Values start well above zero if the least is this many of their steps, and share of their median.
_ZERO_STEPS, _ZERO_SHARE = 10, 0.05
# Next to nothing is zero, or this many times less than the next value, in at most this share.
_NOTHING, _NOTHING_SHARE = 100, 0.001
# Few real tails are as heavy as a power law all the way, so a wide gap is asked about
# even if one could leave it.
_LEAP, _LEAP_RATE = 2.5, 0.3


def suspect_far_values(view: View) -> Iterator[Suspect]:
    columns = [column for column in view.measures() if not _is_serial_number(column)]
    columns += [column for column in view.columns if column.format.type in ("date", "datetime")]
    ends = 2 * len(columns)
    columns = [column for column in columns if column.body.total >= FEWEST_ROWS]
    earlier = by_column(view.suspects)
    negatives = by_column(suspect_negatives(columns, ends))
    for column in columns:
        told = [suspect for suspect in earlier.get(column.index, []) if not suspect.watch.texts]
        for suspect in negatives.get(column.index, []):
            yield _excluding(suspect, told)
            told, column = [*told, suspect], column.without([suspect])
        if len(column.body) <= 2:
            continue
        named = named_bounds(column)
        for suspect in filter(None, (_far(column, side, named, ends) for side in (-1, 1))):
            far = column.body.values[suspect.watch.among(column.body.values)]
            if column.is_numeric and far.min() >= 0 and are_infants(column, far.max()):
                continue
            # What is left of a cluster in another unit only looks stranded.
            clusters = [suspect.watch for suspect in told if suspect.conversion]
            if not any(c.low / 2 < far.min() and far.max() < c.high * 2 for c in clusters):
                yield _excluding(suspect, told)


def _excluding(suspect: Suspect, told: list[Suspect]) -> Suspect:
    excluded = tuple(other.watch for other in told)
    return replace(suspect, watch=replace(suspect.watch, excluding=excluded))


def _is_serial_number(column: Column) -> bool:
    if column.format.type != "integer" or column.body.seen.max() > 1:
        return False
    steps = np.diff(column.sample[~np.isnan(column.sample)])
    return bool((steps > 0).all() and (len(steps) > 100 or (steps == 1).all()))


def _far(column: Column, side: int, named: NamedBounds, ends: int) -> Suspect | None:
    """The most values at one end that the evidence flags together."""
    body = column.body.facing(side)
    tails = [Tail(body)]
    if column.is_numeric and column.body.low >= 0 and is_clear_of_zero(column.body):
        tails.append(Tail(body, by_ratio=True))
    usual, possible = (side * span[side > 0] for span in (named.usual, named.possible))
    unusual, ruled_out = np.searchsorted(body.values, [usual, possible], side="right").tolist()
    fence = min(tail.fence(QUESTION_RATE / ends, _FENCE_REACH) for tail in tails)
    bulk_end = body.quantile(1 - max(_MOST_SHARE, 2.5 / body.total))  # two rows can always be far
    first = max(int(np.searchsorted(body.values, bulk_end)) + 1, len(body) - _MOST_VALUES)
    least_reach = _APART if column.is_temporal else _BELL_REACH
    cuts = {unusual, ruled_out, fence}
    if least := _count_next_to_nothing(column.body) if side < 0 and column.is_numeric else 0:
        cuts.add(len(body) - least)
    for tail in tails:
        wide = tail.sizes[first:] >= least_reach * tail.sizes[first - 1 : -1]
        cuts.update((first + np.flatnonzero(wide)).tolist())
    for cut in sorted(cut for cut in cuts if first <= cut < len(body)):
        shared = _weigh_values(column, body, cut) | Evidence.of(
            fence=cut >= fence,
            unusual=cut >= unusual and named.noun,
            ruled_out=cut >= ruled_out,
            label=named.is_label,
            next_to_nothing=cut == len(body) - least,
        )
        weighed = [shared | _weigh_gap(tail, cut, ends) for tail in tails]
        judged = [(level, found) for found in weighed if (level := level_of(found, _VERDICTS))]
        if not judged:
            continue
        level, evidence = min(judged, key=lambda pair: pair[0].rank)
        reasons = _reasons(column, side * body.values[cut - 1], evidence, named)
        check, edge = "outlier", float(body.values[cut])
        if cut == ruled_out:
            check, edge = "impossible-value", math.nextafter(possible, math.inf)
        watch = Watch(edge, sys.float_info.max) if side > 0 else Watch(-sys.float_info.max, -edge)
        return Suspect(check, level, column.index, watch, tuple(reasons))
    return None


def _count_next_to_nothing(body: Distribution) -> int:
    """How many of the least values are a token, such as a price of 0 or 1 among thousands."""
    if body.low < 0 or len(body) < 2 * _VARIED_VALUES:
        return 0
    least = body.values[:_HANDFUL]
    for count in np.flatnonzero(_NOTHING * least[:-1] <= least[1:])[::-1] + 1:
        step = np.median(np.diff(body.values[count : count + _VARIED_VALUES]))
        start = max(_ZERO_STEPS * step, _ZERO_SHARE * body.median) if least[count - 1] == 0 else 0
        if least[count] >= start and body.counts[:count].sum() <= _NOTHING_SHARE * body.total:
            return int(count)
    return 0


def _weigh_values(column: Column, body: Distribution, cut: int) -> Evidence:
    outer, inner = body.select(slice(cut, None)), body.select(slice(cut))
    right = corrections(outer.values, inner) if column.is_numeric else np.nan * outer.values
    return Evidence.of(
        handful=outer.total <= _HANDFUL,
        rare=outer.total <= max(2, _RARE_SHARE * body.total),
        heaped=outer.total >= _HEAP_ROWS * len(outer),
        slips=outer.counts[np.isfinite(right)].sum() > outer.total / 2,
        dates=column.is_temporal,
        varied=len(body) >= _VARIED_VALUES,
    )


def _weigh_gap(tail: Tail, cut: int, ends: int) -> Evidence:
    body, reach = tail.body, tail.reach(cut)
    if reach < _APART or body.values[cut] - body.values[cut - 1] < _FEWEST_STEPS * body.step:
        return Evidence.NONE
    inner, outer = body.values[cut - 1 : cut + 1] - body.median
    # The tail of a bell leaves wide ratios near zero, and a skewed column's short side wide gaps.
    if outer < (_BELL_REACH * inner if tail.by_ratio else body.median - body.quantile(_RARE_SHARE)):
        return Evidence.NONE
    rate = ends * tail.gap_chance(cut)
    return Evidence.of(
        apart=True,
        by_ratio=tail.by_ratio,
        far=reach >= _FAR,
        gulf=reach >= _GULF,
        gap=rate <= QUESTION_RATE,
        sure_gap=rate <= WARNING_RATE,
        leap=rate <= _LEAP_RATE and reach >= _LEAP,
        bell=not tail.by_ratio
        and reach >= _BELL_REACH
        and ends * tail.bell_chance(cut) <= _BELL_RATE,
    )


def _reasons(
    column: Column, next_value: float, evidence: Evidence, named: NamedBounds
) -> Iterator[str]:
    if column.is_numeric:
        median = number(column.body.median, 4)
        yield f"The next value is {number(next_value, 4)} and the median is {median}."
    if evidence & (Evidence.GAP | Evidence.BELL):
        yield ("Such a distance from the next value is unlikely for this distribution.")
    elif Evidence.FENCE in evidence:
        yield ("Extrapolating the tail of the other values, none is expected this far out.")
    if Evidence.NEXT_TO_NOTHING in evidence:
        yield ("A zero or a tiny value is often entered when the real value is unknown.")
    if Evidence.UNUSUAL in evidence:
        yield (f"The column's name suggests {named.noun}, and its other values fit that.")
