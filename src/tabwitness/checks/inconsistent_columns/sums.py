"""Finds the columns that are totals, differences or means of others, and shares of a whole."""

from dataclasses import replace

import numpy as np

from tabwitness.checks.inconsistent_columns.equations import (
    MOST_BROKEN,
    WIDER,
    count_broken,
    established,
)
from tabwitness.checks.inconsistent_columns.integer_fit import combinations, middle
from tabwitness.checks.inconsistent_columns.operands import Operand, Operands
from tabwitness.checks.inconsistent_columns.relations import Sum
from tabwitness.scan.typed import finite
from tabwitness.stats.arrays import Floats, Ints

# Flags add up to one another by accident, so a total has at least this many values.
_FEWEST_TOTALS = 4
# What a fit may leave of a column's spread, for rounding.
_LOOSEST = 0.08
# Rounding of more than this share of a total's standard deviation lets any terms fit.
_COARSEST = 0.25
# A sum is revised this often, each time by so many of the rows that break it.
_MOST_REVISIONS, _REVISED_ROWS = 4, 200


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
    combinations(table, np.argsort(sizes, kind="stable").tolist(), places, _LOOSEST, holds)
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
    """With the column added, or put in a term's place, that fixes most of `rows`. Empty if none."""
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
            if (fixed := int(np.sum(np.abs(excess + change) <= equation.tolerance))) > most:
                most, best = fixed, {new if o == old else o: by for o, by in terms.items()}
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
    levels = {operand: len(np.unique(finite(operands.sampled[operand]))) for operand in terms}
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
    tolerances = sorted({strictest, *(max(strictest, rounding * WIDER**n) for n in range(3))})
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
    exact = strictest if steps.min() >= 1 else 0
    if best and best.tolerance > max(exact, _COARSEST * np.nanstd(values[0])):
        return None
    return best
