"""Finds the pairs of columns of which one is never before, or below, the other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tabwitness.checks.inconsistent_columns.equations import count_broken
from tabwitness.checks.inconsistent_columns.operands import FEWEST_ROWS, Operand, Operands
from tabwitness.checks.inconsistent_columns.relations import Order, Relation
from tabwitness.stats.arrays import Floats

# An order that more of its rows break is a tendency, whatever the columns are called.
MOST_DISORDERED = 0.1
# Measures are compared only if this share would be out of order were their rows unrelated.
_OVERLAP = 0.08
_MOST_PAIRS = 60  # that are tried on the whole sample
# At a cliff, a smooth tail would put at least so many rows just past the boundary,
_EXPECTED_PAST = 15
# and that is this many times as many as there are.
_DROP = 8
# A part that can be all of its whole is so in at least this share of the rows.
_TIED = 0.01
_WHOLES = frozenset({"total", "tot", "all", "gross", "overall", "capacity", "limit"})
# On a rating scale every step is a cliff.
_FEWEST_VALUES = 12
# Each word on the left names something that comes before, or is below, each on the right.
_OPPOSITES = [
    (frozenset(low.split()), frozenset(high.split()))
    for low, high in (
        ("min minimum lo low lower lowest", "max maximum hi high higher highest upper"),
        ("min minimum low", "mean avg average median open close"),
        ("mean avg average median open close", "max maximum high"),
        ("tmin", "tmax tavg"),
        ("dia diastolic dbp diabp", "sys systolic sbp sysbp"),
        ("net", "gross"),
        ("clicks opens opened conversions", "impressions sent"),
        ("made successes correct passed positive wins", "attempts attempted trials tested games"),
        ("occupied used sold", "capacity total"),
    )
]
_EARLIER = frozenset({
    "start", "started", "begin", "from", "open", "opened", "created", "creation", "in", "pickup",
    "departure", "order", "ordered", "admit", "admitted", "admission", "birth", "born", "dob",
    "hire", "hired", "issue", "issued", "received", "built", "submitted", "signup", "checkin",
})  # fmt: skip
_LATER = frozenset({
    "end", "ended", "finish", "finished", "stop", "to", "until", "close", "closed", "resolved",
    "completed", "completion", "out", "dropoff", "arrival", "ship", "shipped", "delivered",
    "delivery", "discharge", "discharged", "death", "died", "termination", "terminated", "expiry",
    "expiration", "updated", "modified", "renovated", "checkout",
})  # fmt: skip


def find_orders(operands: Operands, equations: Sequence[Relation]) -> Iterator[Order]:
    """Those that the names, a cliff or their being dates speak for."""
    together = [set(equation.operands) for equation in equations]
    for order in _likely(operands)[:_MOST_PAIRS]:
        # A part exceeds its whole where another part is negative, and the sum checks that better.
        if not order.in_time and any(set(order.operands) <= group for group in together):
            continue
        values = [operands.sampled[operand] for operand in order.operands]
        broken, tested = count_broken(order, values)
        if tested >= FEWEST_ROWS and broken <= max(1, MOST_DISORDERED * tested):
            margins = order.margins(values)
            if not order.in_time:  # else the small rows alone would crowd the boundary
                margins = margins / (np.abs(values[0]) + np.abs(values[1]))
            high, low = (set(operand.words) for operand in order.operands)
            tied = np.sum((margins == 0) & (values[0] != 0)) >= _TIED * tested
            akin = bool(high & low or high & _WHOLES or tied)
            graded = order.in_time or len(np.unique(values[0][:1000])) >= _FEWEST_VALUES
            order = replace(order, akin=akin, cliff=graded and _has_cliff(margins))
            if (
                order.named
                or (order.cliff and (akin or order.in_time))
                or order.operands[0].is_date
            ):
                yield order


def _likely(operands: Operands) -> list[Order]:
    scored = []
    for kinds in (("date", "datetime"), ("time",), ("year",), ("number",)):
        group = [operand for operand in operands.searched if operand.kind in kinds]
        if len(group) < 2:
            continue
        table = np.array([operands.searched[operand] for operand in group])
        if "date" in kinds and len({operand.kind for operand in group}) > 1:
            table = np.floor(table / 86_400)
        shuffled = table[:, np.random.default_rng(0).permutation(table.shape[1])]
        below = (table[:, None] < table).sum(axis=2)
        by_chance = (table[:, None] < shuffled).sum(axis=2)
        known = (~np.isnan(table)).astype(np.float64)
        tested = known @ known.T
        words = [frozenset(operand.words) for operand in group]
        likely = (below <= 1.5 * MOST_DISORDERED * tested + 1) & (4 * below < below.T)
        for high, low in zip(*np.nonzero(likely), strict=True):
            overlap = by_chance[high, low] / tested[high, low]
            named = _named(group[low], words[low], words[high])
            if named or "number" not in kinds or overlap >= _OVERLAP:
                order = Order((group[high], group[low]), named)
                scored.append(((named, order.in_time, overlap), order))
    return [order for _, order in sorted(scored, key=lambda pair: pair[0], reverse=True)]


def _named(operand: Operand, low: frozenset[str], high: frozenset[str]) -> bool:
    """Measures must differ in that one word alone, or min_age would pair with max_price."""
    low, high = low - high, high - low
    # A guest arrives before departing, and a flight after, so the rows say which comes first.
    travels = "arrival" in low and "departure" in high
    if operand.kind != "number" and (travels or (low & _EARLIER and high & _LATER)):
        return True
    if operand.kind != "number" and low == {"first"} and high == {"last"}:
        return True
    return len(low) == len(high) == 1 and any(low <= a and high <= b for a, b in _OPPOSITES)


def _has_cliff(margins: Floats) -> bool:
    """Whether far fewer rows lie just past the boundary than the two bins inside it lead to."""
    inside, past = np.sort(margins[margins > 0]), -margins[margins < 0]
    nearest = max(2 * _EXPECTED_PAST, 2 * _DROP * len(past) // 3, len(inside) // 50)
    if len(inside) < 3 * nearest:
        return False
    width = inside[nearest - 1] * (1 + 1e-9)
    first, both = np.searchsorted(inside, [width, 2 * width])
    if both == first or both == len(inside):  # no slope can be seen
        return False
    expected = first * min(1, first / (both - first))
    return bool(expected >= max(_EXPECTED_PAST, _DROP * np.sum(past <= width)))


def tail_chance(broken: int, mirrored: float) -> float:
    """The chance that a smooth tail reaches as far past the boundary as the broken rows do.

    `mirrored` rows are inside the boundary by no more than the median broken row is past it. In an
    exponential tail, each step of that size thins the rows by the same factor. This is the
    Chernoff bound on half of the broken rows getting so far.

    >>> tail_chance(10, 10), round(tail_chance(2, 198), 2)
    (1.0, 0.04)
    """
    further = min(0.5, broken / (broken + mirrored))
    return math.pow(4 * further * (1 - further), broken / 2)
