"""Finds the sums and products that hold in nearly every row."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from tabwitness.checks.inconsistent_columns.integer_fit import combinations, middle
from tabwitness.checks.inconsistent_columns.operands import FEWEST_ROWS, Operand, Operands
from tabwitness.checks.inconsistent_columns.relations import DatePart, Product, Relation, Sum
from tabwitness.scan.typed import finite
from tabwitness.stats.arrays import Floats, Ints

_Equation = TypeVar("_Equation", Sum, Product, DatePart)

# A relation that more of its rows break is a tendency, and no rule.
MOST_BROKEN = 0.1
# With its result taken from other rows, a real equation fails at least this many times as often.
_BEYOND_CHANCE = 8
# It fails in at least so many rows, and in this share of those whose result is now another.
_FEWEST_NOTICED, _NOTICED = 15, 0.75
# Flags and short scales add up to one another by accident.
_FEWEST_TOTALS, _FEWEST_PRODUCTS = 6, 12
# Errors beyond rounding are faults only if a tolerance this much wider leaves most of them.
_WIDER = 4
# Rounding shows in many rows. A difference of one in fewer than this share is a miscount.
_ROUNDED_SHARE = 0.03
# What a fit may leave of a column's spread: rounding in a sum, and also a discount in a product.
_LOOSEST_SUM, _LOOSEST_PRODUCT = 0.08, 0.25
# A sum is revised this often, each time by so many of the rows that break it.
_MOST_REVISIONS, _REVISED_ROWS = 4, 200
# A column that is within this share of another is its near copy, and not a multiple.
_NEAR_COPY = 0.02
# Logarithms are searched where this share of a column is above or below zero.
_NONZERO_SHARE = 0.6
_RATE_WORDS = frozenset({
    "%", "pct", "perc", "percent", "percentage", "rate", "discount", "disc", "rebate", "tax", "vat",
    "gst", "markup", "margin", "commission", "off",
})  # fmt: skip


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
        counted = at == 0 and all(operand.step == 1 for operand in variants[0].operands)
        tail = absorbed > (_ROUNDED_SHARE * tested if counted else broken / 3)
        if not tail and tested >= FEWEST_ROWS and broken <= MOST_BROKEN * tested:
            return variants[at] if _beyond_chance(variants[at], values, broken, tested) else None
    return None


def _beyond_chance(equation: Relation, values: list[Floats], broken: int, tested: int) -> bool:
    rows = np.flatnonzero(~np.isnan(equation.errors(values)))
    result, *others = (column[rows] for column in values)
    shuffled = np.random.default_rng(0).permutation(result)
    by_chance, _ = count_broken(equation, [shuffled, *others])
    noticed = _NOTICED * np.sum(shuffled != result)
    return bool(by_chance >= max(_BEYOND_CHANCE * broken, _FEWEST_NOTICED, noticed))


def find_sums(operands: Operands) -> list[Sum]:
    numbers = [operand for operand in operands.searched if operand.is_number]
    if len(numbers) < 2:
        return []
    table = np.nan_to_num(operands.fullest(numbers))
    sizes = np.abs(table)
    # A total is larger than its parts, so it is fitted after them.
    sizes = np.minimum(sizes, np.quantile(sizes, 0.95, axis=1)[:, None]).mean(axis=1)
    found: list[tuple[Floats, Sum | None]] = []

    def holds(weights: Floats) -> bool:
        for earlier, _ in found:  # a total of subtotals is shorter than one of all their parts
            options = weights, weights - earlier, weights + earlier
            weights = min(options, key=lambda option: np.count_nonzero(option) or np.inf)
        by_size = sorted(np.flatnonzero(weights), key=lambda at: -abs(weights[at]) * sizes[at])
        settled = _settled_sum({numbers[at]: float(weights[at]) for at in by_size}, operands)
        if settled is None:
            return False
        settled = _completed(settled, numbers, operands)
        # Two columns that are mostly equal, as ordered and delivered are, may differ by right.
        is_rule = len(settled.operands) > 2 or settled.is_shares
        is_new = all(set(settled.operands) != set(other.operands) for _, other in found if other)
        found.append((weights, settled if is_rule and is_new else None))
        return True

    places = [operand.index for operand in numbers]
    combinations(table, np.argsort(sizes, kind="stable").tolist(), places, _LOOSEST_SUM, holds)
    return [equation for _, equation in found if equation]


def _completed(equation: Sum, numbers: list[Operand], operands: Operands) -> Sum:
    """Without terms that fit by chance, and with those that put its broken rows right.

    A column that is zero in nearly all rows is otherwise taken or left by luck.
    """
    for _ in range(_MOST_REVISIONS):
        values = [operands.sampled[operand] for operand in equation.operands]
        errors = equation.errors(values)
        if not len(rows := np.flatnonzero(np.abs(errors) > 0)):
            break
        terms = dict(zip(equation.operands, equation.weights, strict=True))
        borne_out = {
            operand: weight
            for (operand, weight), column in zip(terms.items(), values, strict=True)
            if np.count_nonzero(np.abs(column[rows]) > 0) < np.sum(np.abs(column[errors == 0]) > 0)
        }
        is_pruned = len(borne_out) < len(terms)
        terms = borne_out if is_pruned else _revised(terms, equation, rows, numbers, operands)
        revised = _settled_sum(terms, operands)
        if revised is None:
            break
        broken, _ = count_broken(revised, [operands.sampled[o] for o in revised.operands])
        if broken >= len(rows) and not is_pruned:
            break
        equation = revised
    return equation


def _revised(
    terms: dict[Operand, float],
    equation: Sum,
    rows: Ints,
    numbers: list[Operand],
    operands: Operands,
) -> dict[Operand, float]:
    """With the column added, or put in a term's place, that mends most of `rows`. Empty if none."""
    rows = rows[:_REVISED_ROWS]
    cells = {operand: np.nan_to_num(operands.sampled[operand][rows]) for operand in numbers}
    excess = equation.excess([cells[operand] for operand in terms])
    most, best = 1, dict[Operand, float]()  # one row is put right by chance
    for new in (operand for operand in numbers if operand not in terms):
        usual = middle(np.nan_to_num(operands.searched[new]))
        options: list[tuple[Operand | None, float, Floats]]
        options = [(None, sign, sign * (cells[new] - usual)) for sign in (1.0, -1.0)]
        options += [(old, by, by * (cells[new] - cells[old])) for old, by in terms.items()]
        for old, weight, change in options:
            if (mended := int(np.sum(np.abs(excess + change) <= equation.tolerance))) > most:
                most, best = mended, {new if o == old else o: by for o, by in terms.items()}
                best[new] = weight
    return best


def _settled_sum(terms: dict[Operand, float], operands: Operands) -> Sum | None:
    """With its constant and tolerance, if it is a rule. The first term is the total."""
    if len(terms) < 2:
        return None
    total, *parts = terms
    weights = {operand: np.sign(terms[total]).item() * by for operand, by in terms.items()}
    parts.sort(key=lambda part: (weights[part] > 0, part.index))
    is_mean = weights[total] == len(parts) and all(weights[part] == -1 for part in parts)
    # Other multiples, as of points for a win, are believed only of whole numbers.
    levels = {operand: len(np.unique(finite(operands.searched[operand]))) for operand in terms}
    multiples = [operand for operand, by in weights.items() if abs(by) > 1 and not is_mean]
    if levels[total] < _FEWEST_TOTALS or any(o.step < 1 or levels[o] < 3 for o in multiples):
        return None
    equation = Sum((total, *parts), tuple(weights[operand] for operand in (total, *parts)))
    if equation.is_shares:
        equation = replace(equation, operands=tuple(sorted(terms, key=lambda o: o.index)))
    values = [operands.sampled[operand] for operand in equation.operands]
    steps = np.abs(equation.weights) * [operand.step for operand in equation.operands]
    rounding = float(steps.sum() / 2)
    strictest = rounding if equation.is_shares else float(steps[0] * (0.5 if steps[0] >= 1 else 1))
    tolerances = sorted({strictest, *(max(strictest, rounding * _WIDER**n) for n in range(3))})
    tolerances *= 2 if len(tolerances) == 1 else 1  # unrounded numbers have only the one
    has_blanks = any(np.isnan(part).any() for part in values[1:])
    best = None
    for blank_is_zero in (False, True) if has_blanks else (False,):
        equation = replace(equation, blank_is_zero=blank_is_zero, constant=0.0)
        if not len(excess := finite(equation.excess(values))):
            continue
        constant = float(middle(excess))
        roundest = (float(f"{constant:.{digits}g}") for digits in range(1, 16))
        constant = next(
            (c for c in (0.0, *roundest) if abs(c - constant) <= strictest + 1e-9), constant
        )
        variants = (replace(equation, constant=constant, tolerance=t) for t in tolerances)
        settled = established(variants, operands)
        if settled and best:  # a blank is a zero only if the rows that have one bear that out
            broken, tested = np.subtract(count_broken(settled, values), count_broken(best, values))
            settled = settled if broken < MOST_BROKEN * tested else None
        best = settled or best
    return best


def find_products(operands: Operands) -> list[Product]:
    """A product is a sum of logarithms."""
    factors, logs = list[tuple[Operand, float]](), list[Floats]()
    if len(numbers := [operand for operand in operands.sampled if operand.kind == "number"]) < 2:
        return []
    for operand, values in zip(numbers, operands.fullest(numbers), strict=True):
        for rate in _rates(operand, finite(values)):
            logged = np.log(np.abs(1 + rate * values if rate else values))
            known = np.isfinite(logged)
            if known.mean() >= _NONZERO_SHARE:
                factors.append((operand, rate))
                logs.append(np.where(known, logged, middle(logged[known])))
    if len(logs) < 2:
        return []
    table, found = np.array(logs), list[Product]()

    def holds(weights: Floats) -> bool:
        terms = [(*factors[at], int(weights[at])) for at in np.flatnonzero(weights)]
        # What is worked out usually stands to the right of what it is worked out from.
        results = [term for term in terms if not term[1] and abs(term[2]) == 1]
        repeats = len({operand for operand, _, _ in terms}) < len(terms)
        if not results or repeats or len(terms) < 2 or np.abs(weights).max() > 3:
            return False
        result, _, sign = results[-1]
        terms.remove(results[-1])
        others, rates, powers = zip(*sorted(terms, key=lambda term: term[2] * sign), strict=True)
        powers = tuple(-sign * power for power in powers)
        equation = Product((result, *others), powers, rates, (0.0,) * len(others))
        settled = _settled_product(equation, operands)
        if not settled and any(rates):  # to divide by 1 - r is nearly to multiply by 1 + r
            flipped = tuple(-p if rate else p for p, rate in zip(powers, rates, strict=True))
            mirrored = replace(equation, powers=flipped, rates=tuple(-rate for rate in rates))
            settled = _settled_product(mirrored, operands)
        if settled and (powers != (1,) or abs(settled.scale - 1) > _NEAR_COPY):
            found.append(settled)
        return settled is not None

    # Of a rate's forms only the discount is fitted on, since they are nearly collinear.
    fitted = [at for at, (_, rate) in enumerate(factors) if rate <= 0]
    spreads = np.abs(table - middle(table)[:, None]).mean(axis=1)
    targets = sorted(fitted, key=lambda at: spreads[at])
    places = [operand.index for operand, _ in factors]
    combinations(table, targets, places, _LOOSEST_PRODUCT, holds)
    return found


def _rates(operand: Operand, values: Floats) -> tuple[float, ...]:
    """The forms in which a column may be a factor. 0 stands for the column itself."""
    if len(values) and values.min() >= 0:
        named = not _RATE_WORDS.isdisjoint(operand.words)
        if values.max() <= 1 and operand.step < 1 and (named or values.min() == 0):
            return 0.0, -1.0, 1.0
        if values.max() <= 100 and named:
            return 0.0, -0.01, 0.01
    return (0.0,)


def _settled_product(equation: Product, operands: Operands) -> Product | None:
    """With its scale and tolerance, if it is a rule."""
    values = [operands.searched[operand] for operand in equation.operands]
    ratios = values[0] / equation.implied(values, 0)
    known = np.isfinite(ratios) & (ratios != 0)
    if len(np.unique(values[0][known])) < _FEWEST_PRODUCTS:
        return None
    sizes = np.abs(values[0][known])
    scale = float(middle(ratios[known][sizes >= middle(sizes)]))  # rounding bends these least
    step = equation.operands[0].step
    scales = [float(f"{scale:.{digits}g}") for digits in range(1, 10)]
    factors = list(zip(equation.operands[1:], equation.rates, strict=True))
    # Counts and rates are taken to be exact, unless the product holds only if they were rounded.
    for halves in dict.fromkeys([
        tuple(0 if rate or factor.step == 1 else factor.step / 2 for factor, rate in factors),
        tuple(factor.step / 2 * abs(rate or 1) for factor, rate in factors),
    ]):  # fmt: skip
        variants = [
            replace(
                equation,
                roundings=tuple(times * half for half in halves),
                tolerance=max(times, 1) * step * 0.999,  # a result may be cut short, not rounded
            )
            for times in (0, 1, _WIDER)
        ]
        broken = [count_broken(replace(variants[1], scale=scale), values)[0] for scale in scales]
        scaled = (replace(variant, scale=scales[np.argmin(broken)]) for variant in variants)
        if settled := established(scaled, operands):
            return settled
    return None
