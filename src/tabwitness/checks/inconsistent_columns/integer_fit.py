"""Whole-number combinations of columns that are constant in most rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tabwitness.stats.arrays import Floats

# Reweighting steps. The fit is only rounded, so it need not converge.
_STEPS = 6
# A column is fitted on at most this many of its neighbours: a year of weeks, and a few more.
_MOST_TERMS = 60
# Enough for hours and minutes. A larger weight is a coincidence, or a change of unit.
_LARGEST_WEIGHT = 100
# Terms that the fit misses, such as a rare surcharge, are added one at a time.
_MOST_EDITS = 6
# Searches that lead nowhere, as in a table of closely correlated columns, stop after so many.
_MOST_FAILURES = 12


def combinations(
    table: Floats,
    targets: Sequence[int],
    places: Sequence[int],
    loosest: float,
    holds: Callable[[Floats], bool],
) -> None:
    """Offers `holds` the weights of each likely combination of the table's rows, its columns.

    Each of `targets` is fitted on those before it. If that leaves less than `loosest` of its
    spread, the weights are rounded and then edited, with any column. A target for which `holds`
    is true is not fitted on again, which keeps the weights of later ones unique.
    """
    centred = table - middle(table)[:, None]
    spreads = np.minimum(np.abs(centred), np.quantile(np.abs(centred), 0.99, axis=1)[:, None])
    spreads = np.maximum(spreads.mean(axis=1), np.abs(centred).mean(axis=1) / 100)
    scaled = centred / np.where(spreads > 0, spreads, 1)[:, None]
    basis, failures = list[int](), 0
    for target in (target for target in targets if spreads[target] > 0):
        nearest = sorted(basis, key=lambda other: abs(places[other] - places[target]))
        terms = nearest[: min(_MOST_TERMS, table.shape[1] // 2)]
        slopes = _robust_slopes(scaled[terms], scaled[target], loosest) if terms else None
        if slopes is not None and failures < _MOST_FAILURES:
            weights = np.zeros(len(table))
            weights[terms] = -np.round(slopes * spreads[target] / spreads[terms])
            weights[np.abs(weights) > _LARGEST_WEIGHT] = 0
            weights[target] = 1
            if weights[terms].any():
                if holds(edited(table, weights, target, 1e-5 * spreads[target])):
                    continue
                failures += 1
        basis.append(target)


def middle(values: Floats) -> Floats:
    """A median along the last axis that is one of the values."""
    half = values.shape[-1] // 2
    return np.partition(values, half, axis=-1)[..., half]


def _robust_slopes(terms: Floats, target: Floats, loosest: float) -> Floats | None:
    """Iteratively reweighted least squares, with Cauchy weights. None if the fit stays loose."""
    design = np.vstack([terms, np.ones(len(target))])
    # A far value would otherwise pull the fit through its own row.
    leverage = 1 / (np.square(design).mean(axis=0) + np.square(target) / len(design) + 1)
    ridge, weights = 1e-10 * np.eye(len(design)), leverage
    for step in range(_STEPS):
        weighted = design * weights
        slopes: Floats = np.linalg.solve(weighted @ design.T + ridge, weighted @ target)
        squares = np.square(target - slopes @ design)
        typical = middle(squares) + 1e-12
        if typical > (loosest * (4 if step < 2 else 1)) ** 2 or (step and typical > 0.1):
            return None
        weights = leverage * typical / (squares + typical)
    return slopes[:-1]


def edited(table: Floats, weights: Floats, target: int, floor: float) -> Floats:
    """Adds and drops terms while that brings the rows closer to one value."""

    def scatter(residuals: Floats) -> Floats:
        off = np.abs(residuals - middle(residuals)[..., None])
        return np.asarray(np.log(off + floor).mean(axis=-1))

    def edits() -> Iterator[tuple[float, int, float]]:
        residual = weights @ table
        now = scatter(residual)
        # Near-exact rows gain nothing by chance, so any gain counts. Loose ones need a clear one.
        least = 1e-6 if middle(np.abs(residual - middle(residual))) < floor else 0.05
        for change in (1.0, -1.0):
            gains = now - scatter(residual + change * table) - least
            gains[target] = 0
            yield gains.max(), int(gains.argmax()), change
        for term in np.flatnonzero(weights):
            if term != target:
                gain = now - scatter(residual - weights[term] * table[term]) + 1e-6
                yield float(gain), int(term), -weights[term]

    def exchanged() -> bool:
        """Wrong cells make the fit give one of two close columns the weight of both."""
        residual = weights @ table
        for term in np.flatnonzero(np.abs(weights) > 1)[:1]:
            sign = np.sign(weights[term])
            scatters = scatter(residual + sign * (table - table[term]))
            if scatters.min() < scatters[term] - 1 and scatters.argmin() != target:
                weights[[term, scatters.argmin()]] += -sign, sign
                return True
        return False

    for _ in range(_MOST_EDITS):
        gain, term, change = max(edits())
        if gain > 0:
            weights[term] += change
        elif not exchanged():
            break
    return weights
