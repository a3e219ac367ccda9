"""Whether the rows thin out between two clusters, or one cloud was only cut in two.

Pairs of close rows that straddle the border are counted, and set against the pairs that straddle
a straight cut through either cluster. No shape is assumed, so moons and rings count as apart.
"""

from itertools import combinations

import numpy as np

from tabwitness.clustering.recipe import Data
from tabwitness.stats.arrays import Floats, Ints

# Pairs go with the square of the density, so this is a border half as crowded as the inside.
APART = 0.25
# Rows that are measured, of each cluster and in all. Every pair of them is compared.
_MOST_OF_EACH, _MOST_IN_ALL = 600, 6000
# A row is close to this share of its cluster, but to so many rows that chance gaps are bridged.
_CLOSE_SHARE, _FEWEST_CLOSE = 0.05, 15
# On a line, nothing leads around a chance gap, so the gaps are far wider.
_FEWEST_CLOSE_ON_A_LINE = 60
_CUTS = (0.25, 0.5, 0.75)


def measure_borders(points: Data, labels: Ints, seed: int) -> Floats:
    """For each two clusters, how crowded their border is: 0 for a void, near 1 or more for none."""
    from scipy.spatial.distance import cdist

    random, sizes = np.random.default_rng(seed), np.bincount(labels)
    most = min(_MOST_OF_EACH, _MOST_IN_ALL // len(sizes))
    samples = [
        points[random.permutation(np.flatnonzero(labels == at))[:most]].astype(np.float64)
        for at in range(len(sizes))
    ]
    within = [cdist(sample, sample) for sample in samples]
    close = _FEWEST_CLOSE if points.shape[1] > 1 else _FEWEST_CLOSE_ON_A_LINE
    reaches = [_reach(distances, close) for distances in within]
    straddling = [_straddling(distances) for distances in within]
    weights = sizes / np.array([len(sample) for sample in samples])
    borders = np.zeros((len(sizes), len(sizes)))
    for pair in combinations(range(len(sizes)), 2):
        a, b = pair
        # Rounding must not part distances that are equal, as they are among categories.
        reach = max(reaches[a], reaches[b]) * (1 + 1e-5)
        across = np.sum(cdist(samples[a], samples[b]) <= reach) * weights[a] * weights[b]
        inside = [
            max(np.searchsorted(cut, reach) for cut in straddling[at]) * weights[at] ** 2
            for at in pair
        ]
        borders[a, b] = borders[b, a] = across / min(filter(None, inside), default=1)
    return borders


def clouds_of(borders: Floats) -> Ints:
    """The same number for clusters that run into each other, directly or by way of others."""
    from scipy.sparse.csgraph import connected_components

    return connected_components(borders >= APART, directed=False)[1].astype(np.int64)


def _reach(distances: Floats, close: int) -> float:
    """How far apart two rows of this cluster can be, and still be close."""
    different = distances[distances > 0]
    share = min(max(_CLOSE_SHARE, close / len(distances)), 0.75)
    return float(np.quantile(different, share, method="higher")) if len(different) else 0.0


def _straddling(distances: Floats) -> list[Floats]:
    """For some cuts across the longest axis, the sorted distances of the pairs that it parts."""
    squares = np.square(distances)
    # Classical scaling needs no more than the distances, however wide the table is.
    inner = squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()
    along = inner[np.argmax(np.diag(inner))]
    for _ in range(10):
        along = inner @ along / (np.linalg.norm(along) or 1)
    sides = [along <= edge for edge in np.quantile(along, _CUTS)] + [along < along.max()]
    return [np.sort(distances[side][:, ~side], axis=None) for side in sides]
