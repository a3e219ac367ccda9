"""Every point's nearest other points, in time that grows little faster than their number."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from tabwitness.stats.arrays import Floats, Ints

Singles = NDArray[np.float32]
Places = NDArray[np.int32]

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
# More would mostly wait for Python's lock.
MOST_THREADS = 4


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
    step = max(1, BATCH // (2 * min(FOLLOWED, count) ** 2 * points.shape[1]))
    batches = np.split(np.arange(len(points)), range(step, len(points), step))

    def search(members: Ints) -> None:
        best.offer(members, *_within(singles, members, count))

    # A tree's leaves share no point, nor do a round's batches, so their order changes nothing.
    threads = min(MOST_THREADS, os.cpu_count() or 1)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        leaves = _leaves(singles, leaf, random)
        for tree in range(1, TREES + 1):
            searching = pool.map(search, leaves)
            leaves = _leaves(singles, leaf, random) if tree < TREES else []
            list(searching)
        earlier = None
        for _ in range(ROUNDS):
            links = _Links.of(best)
            replaced = sum(pool.map(partial(_descend, singles, best, links, earlier), batches))
            if replaced < SETTLED * best.others.size:
                break
            earlier = links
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
        pivot, other = points[random.choice(members, 2, replace=False)]
        half = len(members) // 2
        members = members[np.argpartition(points.take(members, axis=0) @ (pivot - other), half)]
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


@dataclass(frozen=True)
class _Links:
    """The links that one round follows."""

    out: Places
    into: Places

    @classmethod
    def of(cls, best: _Best) -> "_Links":
        out = best.others[:, :FOLLOWED].astype(np.int32)
        into = out.copy()
        for rank, targets in enumerate(out.T):
            into[targets, rank] = np.arange(len(out))
        return cls(out, into)

    def reached(self, rows: Ints) -> Places:
        """The points that link to each of `rows`, and those that are two links away."""
        further = self.out.take(np.hstack([self.out[rows], self.into[rows]]), axis=0)
        return np.hstack([self.into[rows], further.reshape(len(rows), -1)])


def _untried(candidates: Places, tried: Places) -> tuple[Ints, Ints]:
    """The line and the value of each candidate that is not `tried` on its line, once each."""
    keys = np.hstack([tried.astype(np.uint32) << 1, candidates.astype(np.uint32) << 1 | 1])
    keys.sort(axis=1)
    fresh = (keys & 1).astype(bool)
    keys >>= 1
    fresh[:, 1:] &= keys[:, 1:] != keys[:, :-1]
    return np.repeat(np.arange(len(keys)), fresh.sum(axis=1)), keys[fresh].astype(np.int64)


def _descend(
    points: Singles, best: _Best, links: _Links, earlier: _Links | None, rows: Ints
) -> int:
    """Try the points that `links` reach and `earlier` did not. Returns how many were kept."""
    before = best.others[rows]
    tried = np.column_stack([rows, before]).astype(np.int32)
    if earlier:
        tried = np.hstack([tried, earlier.reached(rows)])
    lines, others = _untried(links.reached(rows), tried)
    offsets = points.take(others, axis=0)
    offsets -= points[rows].take(lines, axis=0)
    squares = np.einsum("ij,ij->i", offsets, offsets)
    nearer = squares < best.squares[rows, -1][lines]
    lines = lines[nearer]
    places = np.arange(len(lines)) - np.searchsorted(lines, lines)
    shape = len(rows), places.max(initial=0) + 1
    offered = np.full(shape, np.inf, np.float32), np.zeros(shape, np.int64)
    offered[0][lines, places], offered[1][lines, places] = squares[nearer], others[nearer]
    best.offer(rows, *offered)
    return int((best.others[rows, :, None] != before[:, None]).all(axis=2).sum())
