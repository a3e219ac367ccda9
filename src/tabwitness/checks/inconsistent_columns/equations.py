"""Whether an equation is a rule: nearly all rows keep it, and not by chance."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from tabwitness.checks.inconsistent_columns.operands import FEWEST_ROWS, Operands
from tabwitness.checks.inconsistent_columns.relations import DatePart, Product, Relation, Sum
from tabwitness.scan.typed import finite
from tabwitness.stats.arrays import Floats

_Equation = TypeVar("_Equation", Sum, Product, DatePart)

# A relation that more of its rows break is a tendency, and no rule.
MOST_BROKEN = 0.1
# With its result taken from other rows, a real equation fails at least this many times as often.
_BEYOND_CHANCE = 8
# It fails in at least so many rows, and in this share of those whose result is now another.
_FEWEST_NOTICED, _NOTICED = 15, 0.75
# Errors beyond rounding are faults only if a tolerance this much wider leaves most of them.
WIDER = 4
# Rounding shows in many rows. A difference of one in fewer than this share is a miscount.
_ROUNDED_SHARE = 0.03


def count_broken(relation: Relation, values: Sequence[Floats]) -> tuple[int, int]:
    """The rows that break it, and those on which it can be tested."""
    errors = finite(relation.errors(values))
    return int(np.count_nonzero(errors)), len(errors)


def established(variants: Iterable[_Equation], operands: Operands) -> _Equation | None:
    """The first variant that is a rule, unless the next, which is more lenient, fits much better.

    They differ only in their tolerance, and the last serves only to judge the one before.
    """
    variants = list(variants)
    few = [operands.searched[operand] for operand in variants[0].operands]
    broken, tested = count_broken(variants[-1], few)
    if broken > 2 * MOST_BROKEN * tested:
        return None
    values = [operands.sampled[operand] for operand in variants[0].operands]
    counts = [count_broken(variant, values) for variant in variants]
    for at, (broken, tested) in enumerate(counts[:-1]):
        absorbed = broken - counts[at + 1][0]
        counted = at == 0 and all(operand.step >= 1 for operand in variants[0].operands)
        tail = absorbed > (_ROUNDED_SHARE * tested if counted else broken / 3)
        if not tail and tested >= FEWEST_ROWS and broken <= MOST_BROKEN * tested:
            return variants[at] if _beyond_chance(variants[at], values, broken) else None
    return None


def _beyond_chance(equation: Relation, values: list[Floats], broken: int) -> bool:
    rows = np.flatnonzero(~np.isnan(equation.errors(values)))
    result, *others = (column[rows] for column in values)
    shuffled = np.random.default_rng(0).permutation(result)
    by_chance, _ = count_broken(equation, [shuffled, *others])
    noticed = _NOTICED * np.sum(shuffled != result)
    return bool(by_chance >= max(_BEYOND_CHANCE * broken, _FEWEST_NOTICED, noticed))
