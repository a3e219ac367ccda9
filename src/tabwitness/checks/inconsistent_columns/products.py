"""Finds the columns that are products or ratios of others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabwitness.checks.inconsistent_columns.equations import WIDER, count_broken, established
from tabwitness.checks.inconsistent_columns.integer_fit import combinations, edited, middle
from tabwitness.checks.inconsistent_columns.operands import Operand, Operands
from tabwitness.checks.inconsistent_columns.relations import Product, Relation
from tabwitness.scan.typed import finite
from tabwitness.stats.arrays import Floats

# A column of fewer values is so coarse that many products round to it.
_FEWEST_PRODUCTS = 12
# What a fit may leave of a logarithm's spread, for rounding and for a rate that is added later.
_LOOSEST = 0.25
# A column that is within this share of another is its near copy, and not a multiple.
_NEARLY_EQUAL = 0.02
# Every three of so many columns are tried as a line total in so many rows, and the best kept.
_LINE_COLUMNS, _LINE_ROWS, _MOST_LINES = 20, 40, 6
# Freight or a rebate leaves a line total within this log ratio of its product in most rows.
_SURCHARGE = 0.35
# Logarithms are searched where this share of a column is above or below zero.
_NONZERO_SHARE = 0.6
_RATE_WORDS = frozenset({
    "%", "pct", "perc", "percent", "percentage", "rate", "discount", "disc", "rebate", "tax", "vat",
    "gst", "markup", "margin", "commission", "off",
})  # fmt: skip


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
        if settled and (powers != (1,) or abs(settled.scale - 1) > _NEARLY_EQUAL):
            found.append(settled)
        return settled is not None

    # Of a rate's forms only the discount is fitted on, since they are nearly collinear.
    fitted = [at for at, (_, rate) in enumerate(factors) if rate <= 0]
    spreads = np.abs(table - middle(table)[:, None]).mean(axis=1)
    targets = sorted(fitted, key=lambda at: spreads[at])
    places = [operand.index for operand, _ in factors]
    combinations(table, targets, places, _LOOSEST, holds)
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
    added = replace(equation, scale=0.0).implied(values, 0)
    ratios = (values[0] - added) / (equation.implied(values, 0) - added)
    known = np.isfinite(ratios) & (ratios != 0)
    if len(np.unique(values[0][known])) < _FEWEST_PRODUCTS:
        return None
    sizes = np.abs(values[0][known])
    scale = float(middle(ratios[known][sizes >= middle(sizes)]))  # rounding bends these least
    step = equation.operands[0].step
    scales = [float(f"{scale:.{digits}g}") for digits in range(1, 10)]
    factors = list(zip(equation.operands[1:], equation.rates, strict=False))
    # Counts and rates are taken to be exact, unless the product holds only if they were rounded.
    for halves in dict.fromkeys([
        tuple(0 if rate or factor.step >= 1 else factor.step / 2 for factor, rate in factors),
        tuple(factor.step / 2 * abs(rate or 1) for factor, rate in factors),
    ]):  # fmt: skip
        variants = [
            replace(
                equation,
                roundings=tuple(times * half for half in halves),
                tolerance=max(times, 1) * step * 0.999,  # a result may be cut short, not rounded
            )
            for times in (0, 1, WIDER)
        ]
        broken = [count_broken(replace(variants[1], scale=scale), values)[0] for scale in scales]
        scaled = (replace(variant, scale=scales[np.argmin(broken)]) for variant in variants)
        if settled := established(scaled, operands):
            return settled
    return None


def find_line_totals(operands: Operands, known: Sequence[Relation]) -> list[Product]:
    """A product of two columns with others added or taken off: quantity x price + freight."""
    numbers = [operand for operand in operands.sampled if operand.kind == "number"][-_LINE_COLUMNS:]
    if len(numbers) < 4:
        return []
    table, found = np.nan_to_num(operands.fullest(numbers)), list[Product]()
    logs = np.log(np.abs(table[:, :: max(1, table.shape[1] // _LINE_ROWS)]))
    left, right = np.triu_indices(len(numbers), 1)
    alone = np.mean(np.abs(logs[:, None] - logs) < _SURCHARGE, axis=2)
    near = np.mean(np.abs(logs[:, None] - logs[left] - logs[right]) < _SURCHARGE, axis=2)
    near[(near < 0.5) | (near <= np.maximum(alone[:, left], alone[:, right]))] = 0
    for best in np.argsort(-near, axis=None, kind="stable")[: min(_MOST_LINES, np.sum(near > 0))]:
        total, pair = divmod(int(best), len(left))
        terms = numbers[total], numbers[left[pair]], numbers[right[pair]]
        if any(len(set(terms) & set(other.operands)) > 1 for other in (*known, *found)):
            continue
        weights = np.zeros(len(numbers) + 1)
        weights[[total, -1]] = 1, -1
        widened = np.vstack([table, table[left[pair]] * table[right[pair]]])
        weights = edited(widened, weights, total, 1e-6 * np.abs(table[total]).mean())
        added = {numbers[at]: -weights[at] for at in np.flatnonzero(weights[:-1]) if at != total}
        if added and added.keys().isdisjoint(terms) and set(added.values()) <= {1, -1}:
            signs = tuple(map(float, added.values()))
            equation = Product((*terms, *added), (1, 1), (0.0, 0.0), (0.0, 0.0), signs=signs)
            found += filter(None, [_settled_product(equation, operands)])
    return found
