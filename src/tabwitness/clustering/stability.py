"""Whether each cluster comes back when a part of the rows is clustered on its own."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from tabwitness.clustering.recipe import Data, Recipe, is_graph, thinned
from tabwitness.errors import InputError
from tabwitness.scan.running import Progress
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.resampling import Estimate

# A cluster that keeps three quarters of its rows is still the same cluster to a reader.
STABLE = 0.75
# Enough is taken away to break a chance gap, and too little to thin out a real cluster.
_KEPT = 0.8
# Larger subsamples of a table cost seconds each, and seldom change the answer.
MOST_ROWS = 6000
# However rare a cluster is, a subsample holds enough of it to be neighbours to each other.
FEWEST_OF_EACH = 50
# A graph falls apart when it is thinned far, so a large one gets fewer rounds instead.
_ROUNDS, _FEWEST_ROUNDS, _ROWS_IN_ALL, _NODES_IN_ALL = 20, 3, 48_000, 400_000
# With fewer rows or groups, leaving some out is another table and not a subsample.
_FEWEST_UNITS = 20


@dataclass(frozen=True)
class Stability:
    overlaps: tuple[Estimate | None, ...]  # by cluster; None if fewer than two rounds could tell
    rounds: int
    rows: int  # in a typical subsample
    by_group: bool


def best_overlaps(labels: Ints, again: Ints, clusters: int) -> Floats:
    """Each cluster's Jaccard index with its best match. NaN for one that has no rows here."""
    width = int(again.max()) + 1
    shared = np.bincount(labels * width + again, minlength=clusters * width).reshape(-1, width)
    sizes = shared.sum(axis=1)
    either = np.maximum(sizes[:, None] + shared.sum(axis=0) - shared, 1)
    return np.where(sizes > 0, (shared / either).max(axis=1), np.nan)


def measure_stability(
    data: Data, labels: Ints, recipe: Recipe, groups: Ints | None, progress: Progress | None
) -> Stability:
    """Whole `groups` are left out, since a cluster of one patient's rows is not a kind of row."""
    random, clusters = np.random.default_rng(recipe.seed), int(labels.max()) + 1
    if len(labels) < _FEWEST_UNITS:
        return Stability((None,) * clusters, 0, 0, False)
    groups = groups if groups is not None and groups.max() + 1 >= _FEWEST_UNITS else None
    size = _KEPT * len(labels) if is_graph(data) else min(_KEPT * len(labels), MOST_ROWS)
    budget = _NODES_IN_ALL if is_graph(data) else _ROWS_IN_ALL
    rounds = int(np.clip(budget // size, _FEWEST_ROUNDS, _ROUNDS))
    # Fewer rows need fewer neighbours to reach as far, or a small cluster would be swamped.
    recipe = replace(recipe, neighbours=round(_KEPT * recipe.neighbours))
    found, sizes = [], []
    for at in range(rounds):
        if progress:
            progress("Clustering subsamples", at / rounds)
        rows = _kept(np.arange(len(labels)) if groups is None else groups, random)
        if is_graph(data):
            rows = _without_crumbs(data, rows, labels)
        elif len(rows) > MOST_ROWS:
            rows = rows[thinned(labels[rows], MOST_ROWS / len(rows), FEWEST_OF_EACH, random)]
        part = data[rows][:, rows] if is_graph(data) else data[rows]
        try:
            again = replace(recipe, seed=recipe.seed + at + 1).run(part).labels
        except InputError:  # too few different rows are left for this many clusters
            continue
        found.append(best_overlaps(labels[rows], again, clusters))
        sizes.append(len(rows))
    overlaps = tuple(_mean(rounds) for rounds in np.reshape(found, (-1, clusters)).T)
    return Stability(overlaps, len(found), int(np.median(sizes or [0])), groups is not None)


def _kept(units: Ints, random: Generator) -> Ints:
    count = int(units.max()) + 1
    return np.flatnonzero((random.permutation(count) < _KEPT * count)[units])


def _without_crumbs(graph: Data, rows: Ints, labels: Ints) -> Ints:
    """Nodes that hung on by those now gone would each be taken for a cluster."""
    from scipy.sparse.csgraph import connected_components

    pieces = connected_components(graph[rows][:, rows], directed=False)[1]
    return np.asarray(rows[np.bincount(pieces)[pieces] >= np.bincount(labels).min() / 4])


def _mean(overlaps: Floats) -> Estimate | None:
    overlaps = overlaps[~np.isnan(overlaps)]
    return Dependence().mean(overlaps).within(0.0, 1.0) if len(overlaps) > 1 else None
