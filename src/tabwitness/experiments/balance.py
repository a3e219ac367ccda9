"""How far the arms differ in what was known before they were assigned."""

from dataclasses import dataclass

import numpy as np

from tabwitness.modelling.linear import Design
from tabwitness.stats.arrays import Floats, Ints, ranks_of
from tabwitness.stats.multiplicity import holm

# A level is tested only if the smallest arm can expect this many units of it.
_FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class Balance:
    column: str
    difference: float  # the largest of any arm and level from the control, in standard deviations
    weighted: float | None  # the same after weighting, if the units were not randomised
    p_value: float  # Kruskal and Wallis's, adjusted


def measure_balance(design: Design, arms: Ints, chances: Floats | None) -> tuple[Balance, ...]:
    from scipy.special import chdtrc

    sizes, even = np.bincount(arms), np.ones(len(arms))
    weights = even if chances is None else 1 / chances[np.arange(len(arms)), arms]

    def difference(values: Floats, weights: Floats) -> float:
        means = np.bincount(arms, weights * values) / np.bincount(arms, weights)
        return float(np.abs(means - means[0]).max())

    p_values = []
    for values in design.matrix.T:
        ranks = ranks_of(values) - 0.5
        rare = np.mean(values != np.median(values)) * sizes.min() < _FEWEST_EXPECTED
        spread = (np.square(np.bincount(arms, ranks)) / sizes).sum() / ranks.var(ddof=1)
        p_values.append(1.0 if rare else chdtrc(len(sizes) - 1, spread))
    adjusted, found = holm(p_values), []
    for name in dict.fromkeys(design.sources):
        own = [at for at, source in enumerate(design.sources) if source == name]
        raw, after = (
            max(difference(design.matrix[:, at], w) for at in own) for w in (even, weights)
        )
        found.append(
            Balance(name, raw, None if chances is None else after, adjusted[own].min().item())
        )
    return tuple(found)
