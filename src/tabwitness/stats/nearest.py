"""Every point's nearest other points, in time that grows little faster than their number."""

import numpy as np
from numpy.typing import NDArray

from tabwitness.stats.arrays import Floats, Ints

Singles = NDArray[np.float32]

# Above this many dimensions a k-d tree visits too many of its cells.
TREE_DIMENSIONS = 5
# Up to this many points, comparing all pairs costs no more than the approximate search.
ALL_PAIRS = 20_000
# Random trees, and the most points in a leaf, where one matrix product compares all pairs.
TREES, LEAF = 8, 400
# Neighbours' neighbours are tried until a round replaces under this share, or for so many rounds.
SETTLED, ROUNDS = 0.02, 4
# Each round follows this many links out of a point and into it, and then out of those.
FOLLOWED = 10
# Candidates' coordinates are gathered so many numbers at a time, to stay in the cache.
BATCH = 1_000_000


def nearest_others(points: Floats, count: int, random: np.random.Generator) -> tuple[Floats, Ints]:
    """Distances to each point's `count` nearest others, ascending, and their positions.

    Exact for few dimensions or few points, and otherwise approximate.
    """
    from scipy.spatial import KDTree
    from sklearn.neighbors import NearestNeighbors

    if points.shape[1] <= TREE_DIMENSIONS:
        tree = KDTree(points, balanced_tree=False, compact_nodes=False)
        # Asked in the tree's own order, one query finds the last one's cells in the cache.
        distances, others = tree.query(points[tree.indices], list(range(2, count + 2)))
        back = np.argsort(tree.indices)
        return np.take(distances, back, axis=0), np.take(others, back, axis=0).astype(np.int64)
    centred = points - np.median(points, axis=0)
    if len(points) <= ALL_PAIRS:
        found = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(centred).kneighbors()
        return found[0], found[1]
    return approximate_others(centred, count, random)


def approximate_others(
    points: Floats, count: int, random: np.random.Generator
) -> tuple[Floats, Ints]:
    """Neighbours from the leaves of random trees, improved by trying the neighbours' neighbours."""
    scale = np.abs(points).max()
    singles = (points / scale).astype(np.float32)
    leaf = max(LEAF, 4 * count)
    # Near points are stored together, so that gathering them finds them in the cache.
    order = np.concatenate(_leaves(singles, leaf, random))
    singles = singles[order]
    best = _Best(len(points), count)
    for _ in range(TREES):
        for members in _leaves(singles, leaf, random):
            best.offer(members, *_within(singles, members, count))
    for _ in range(ROUNDS):
        if _descend(singles, best) < SETTLED:
            break
    back = np.argsort(order)
    return scale * np.sqrt(best.squares[back], dtype=np.float64), order[best.others[back]]


class _Best:
    """The nearest others found so far, by ascending squared distance."""

    def __init__(self, points: int, count: int) -> None:
        self.squares = np.full((points, count), np.inf, np.float32)
        self.others = np.zeros((points, count), np.int64)

    def offer(self, rows: Ints, squares: Singles, others: Ints) -> None:
        # Sorting packed keys is several times faster than sorting one array by another.
        keys = _packed(np.hstack([self.others[rows], others]), _bits(self.squares[rows], squares))
        keys.sort(axis=1)
        others, bits = keys >> 32, keys & 0xFFFFFFFF
        bits[:, 1:][others[:, 1:] == others[:, :-1]] = np.float32(np.inf).view(np.int32)
        keys = np.sort(_packed(bits, others), axis=1)[:, : self.others.shape[1]]
        self.squares[rows] = (keys >> 32).astype(np.int32).view(np.float32)
        self.others[rows] = keys & 0xFFFFFFFF


def _bits(*squares: Singles) -> Ints:
    """Whole numbers in the same order as the squares, which are not negative."""
    return np.hstack(squares).view(np.int32).astype(np.int64)


def _packed(high: Ints, low: Ints) -> Ints:
    return high << 32 | low


def _leaves(points: Singles, leaf: int, random: np.random.Generator) -> list[Ints]:
    """Halve the points again and again, across the line between two of them."""
    leaves, waiting = [], [np.arange(len(points))]
    while waiting:
        members = waiting.pop()
        if len(members) <= leaf:
            leaves.append(members)
            continue
        one, other = points[random.choice(members, 2, replace=False)]
        half = len(members) // 2
        members = members[np.argpartition(points.take(members, axis=0) @ (one - other), half)]
        waiting += [members[:half], members[half:]]
    return leaves


def _within(points: Singles, members: Ints, count: int) -> tuple[Singles, Ints]:
    """Each member's nearest others among the members."""
    local = points[members].astype(np.float64)
    local -= local.mean(axis=0)
    lengths = np.einsum("ij,ij->i", local, local)
    ones = np.ones(len(members))
    products = np.c_[local, lengths, ones] @ np.c_[-2 * local, ones, lengths].T
    squares = np.abs(products.astype(np.float32))
    np.fill_diagonal(squares, np.inf)
    # The last bits of each square give way to its column, so that one partition finds both.
    mask = (1 << len(members).bit_length()) - 1
    keys = squares.view(np.int32) & ~mask | np.arange(len(members), dtype=np.int32)
    keys.partition(count - 1, axis=1)
    nearest = keys[:, :count] & mask
    return np.take_along_axis(squares, nearest, axis=1), members[nearest]


def _descend(points: Singles, best: _Best) -> float:
    """Try the points that are two links away. Returns the share of neighbours replaced."""
    everyone = np.arange(len(points))
    out = best.others[:, :FOLLOWED].copy()
    into = out.copy()
    for rank, targets in enumerate(out.T):
        into[targets, rank] = everyone
    farthest = best.squares[:, -1].copy()
    before = best.others.copy()
    step = max(1, BATCH // (2 * out.shape[1] ** 2 * points.shape[1]))
    replaced = 0
    for start in range(0, len(points), step):
        rows = everyone[start : start + step]
        further = out[np.hstack([out[rows], into[rows]])].reshape(len(rows), -1)
        others = np.hstack([into[rows], further])
        offsets = points.take(others, axis=0)
        offsets -= points[rows, None]
        squares = np.einsum("ijk,ijk->ij", offsets, offsets)
        squares[(others == rows[:, None]) | (squares >= farthest[rows, None])] = np.inf
        best.offer(rows, squares, others)
        replaced += (best.others[rows, :, None] != before[rows, None]).all(axis=2).sum()
    return replaced / before.size
