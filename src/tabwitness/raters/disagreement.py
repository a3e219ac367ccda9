"""Where disagreement concentrates: between which labels, and on which items."""

from dataclasses import dataclass

import numpy as np

from tabwitness.raters.ratings import Ratings
from tabwitness.stats.arrays import Floats

# As many as someone would go and look at. The written table has every item.
MOST_LISTED = 20


@dataclass(frozen=True)
class Matrix:
    """With two raters, the first down and the second across. With more, their coincidences."""

    labels: tuple[str, ...]
    counts: tuple[tuple[float, ...], ...]
    raters: tuple[str, ...] | None


@dataclass(frozen=True)
class LabelPair:
    labels: tuple[str, str]
    share: float  # of all disagreement
    by_chance: float  # the share that the labels' frequencies alone would give it


@dataclass(frozen=True)
class DisputedItem:
    item: str
    votes: dict[str, int]
    consensus: str
    confidence: float


@dataclass(frozen=True)
class Disagreement:
    unanimous: int  # of the items rated at least twice
    half: int  # the fewest items that hold half of all disagreement
    pairs: tuple[LabelPair, ...]
    items: tuple[DisputedItem, ...]


def matrix_of(ratings: Ratings) -> Matrix:
    votes, two = ratings.votes, ratings.votes.raters == 2
    if two:
        first, second = votes.side_by_side()
        cells = np.bincount(first * votes.labels + second, minlength=votes.labels**2)
        counts = cells.reshape(votes.labels, -1).tolist()
    else:
        counts = votes.coincidences().round(6).tolist()
    return Matrix(ratings.labels.names, tuple(map(tuple, counts)), ratings.raters if two else None)


def locate_disagreement(ratings: Ratings, posterior: Floats) -> Disagreement:
    votes, names = ratings.votes, ratings.labels.names
    split = np.where(votes.paired, 1 - votes.agreement, 0)
    # Pairs of ratings overstate a split among few, so the ranking uses the votes' own impurity.
    impurity = (split * (votes.sizes - 1) / np.maximum(votes.sizes, 1)).round(9)
    confidence = posterior.max(axis=1)
    items = []
    for at in np.lexsort((confidence.round(9), -impurity))[:MOST_LISTED].tolist():
        if split[at]:
            counts = votes.counts[[at]].toarray()[0]
            ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            cast = {names[label]: int(counts[label]) for label in ranked}
            best = names[posterior[at].argmax()]
            items.append(DisputedItem(ratings.items[at], cast, best, float(confidence[at])))
    running = np.cumsum(np.sort(split)[::-1])
    half = int(np.searchsorted(running, running[-1] / 2)) + 1 if items else 0
    unanimous = int((votes.agreement == 1).sum())
    return Disagreement(unanimous, half, _label_pairs(ratings), tuple(items))


def _label_pairs(ratings: Ratings) -> tuple[LabelPair, ...]:
    matrix, names = ratings.votes.coincidences(), ratings.labels.names
    first, other = np.triu_indices(len(matrix), 1)
    totals = matrix.sum(axis=0)
    seen, expected = matrix[first, other], totals[first] * totals[other]
    return tuple(
        LabelPair(
            (names[first[at]], names[other[at]]),
            float(seen[at] / seen.sum()),
            float(expected[at] / expected.sum()),
        )
        for at in np.argsort(-seen, kind="stable")[:MOST_LISTED]
        if seen[at]
    )
