"""Two-sample tests: Kolmogorov-Smirnov, Cohen's h, and a permutation test of whole units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats, Ints, Mask, labels_of
from tabwitness.stats.resampling import SEED

PERMUTATIONS = 999
# More units are packed into this many, each within one sample. The test stays valid, and its cost
# no longer grows with the rows.
_MOST_UNITS = 200


def ks_distance(first: Floats, second: Floats) -> float:
    """The largest distance between the two cumulative distributions."""
    points = np.concatenate([first, second])
    cdf, other = (np.searchsorted(np.sort(x), points, "right") / len(x) for x in (first, second))
    return float(np.abs(cdf - other).max())


def ks_bound(first: int, second: int) -> float:
    """The distance that independent rows from one distribution exceed 5% of the time."""
    return float(1.36 * np.sqrt((first + second) / (first * second)))


def cohens_h(first: float, second: float) -> float:
    """The distance between two shares, on a scale where 1% to 4% counts as 50% to 60% does."""
    return float(2 * abs(np.arcsin(np.sqrt(first)) - np.arcsin(np.sqrt(second))))


@dataclass(frozen=True)
class Binned:
    """One variable over both samples. A row in bin -1 takes no part."""

    bins: Ints
    ordered: bool  # Kolmogorov-Smirnov's distance if so, and otherwise the total variation


@dataclass(frozen=True)
class Difference:
    distance: float
    by_chance: float  # the mean distance between permuted samples
    p_value: float  # adjusted for all the variables that were tested together


def permutation_test(
    variables: Sequence[Binned], second: Mask, units: Ints | None = None
) -> list[Difference]:
    """Westfall and Young's single-step test. Rows of one unit and one sample move together."""
    random = np.random.default_rng(SEED)
    packed, sides = _pack(second, np.arange(len(second)) if units is None else units, random)
    permutations = np.vstack([sides, random.permuted(np.tile(sides, (PERMUTATIONS, 1)), axis=1)])
    distances, scores = np.zeros((2, len(variables), len(permutations)))
    for at, variable in enumerate(variables):
        distances[at], scaled = _distances(variable, packed, permutations)
        if scaled.std() > 1e-9:
            scores[at] = (scaled - scaled.mean()) / scaled.std()
    largest = scores.max(axis=0, initial=-np.inf)
    return [
        Difference(float(own[0]), float(own[1:].mean()), float(np.mean(largest >= score - 1e-9)))
        for own, score in zip(distances, scores[:, 0], strict=True)
    ]


def _pack(second: Mask, units: Ints, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Each row's pack, and 1 for each pack of the second sample."""
    own = [labels_of(units[rows]) for rows in (~second, second)]
    counts = [int(labels.max()) + 1 for labels in own]
    share = min(1, _MOST_UNITS / sum(counts))
    packs = [max(min(count, 10), round(count * share)) for count in counts]
    packed = np.empty(len(second), np.int64)
    packed[~second] = random.permutation(counts[0])[own[0]] % packs[0]
    packed[second] = random.permutation(counts[1])[own[1]] % packs[1] + packs[0]
    return packed, np.repeat([0.0, 1.0], packs)


def _distances(variable: Binned, packed: Ints, permutations: Floats) -> tuple[Floats, Floats]:
    """For each permutation, the distance as it is and scaled to the sizes of its two sides."""
    used = variable.bins >= 0
    packs, width = permutations.shape[1], max(1, int(variable.bins.max()) + 1)
    cells = packed[used] * width + variable.bins[used]
    counts = np.bincount(cells, minlength=packs * width).reshape(packs, width).astype(np.float64)
    total = max(counts.sum(), 1.0)
    size = permutations @ counts.sum(axis=1)
    counts = counts.cumsum(axis=1) if variable.ordered else counts
    surplus = np.abs(
        permutations @ (counts - np.outer(_rows(counts, variable), counts.sum(0) / total))
    )
    spread = surplus.max(axis=1) if variable.ordered else surplus.sum(axis=1) / 2
    effective = size * (total - size) / total
    distance = np.divide(spread, effective, out=np.zeros(len(permutations)), where=effective > 0)
    return distance, distance * np.sqrt(effective)


def _rows(counts: Floats, variable: Binned) -> Floats:
    rows: Floats = counts[:, -1] if variable.ordered else counts.sum(axis=1)
    return rows
