"""A graph's connected components: which are clustered, and where the others go."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tabwitness.clustering.spectral.assignment import k_means
from tabwitness.clustering.spectral.graph import Graph
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted
from tabwitness.stats.arrays import Floats, Ints

# Every component has an eigenvalue of zero, so a few stray rows would each use up a cluster.
# One below this share of an average cluster (or of the largest component) is a speck.
SPECK = 0.02


@dataclass(frozen=True)
class Pieces:
    """Components, from the largest. The first `kept` are clustered; the rest are specks."""

    of_node: Ints
    counts: Ints  # rows in each node
    rows: Ints  # rows in each component
    kept: int
    clusters: int

    @classmethod
    def of(cls, graph: Graph, counts: Ints, clusters: int) -> Pieces:
        from scipy.sparse.csgraph import connected_components

        # In a symmetric graph the strong components are the same, and need no transpose.
        found = connected_components(graph, connection="strong")[1]
        rows = np.bincount(found, counts).astype(np.int64)
        order = np.argsort(-rows, kind="stable")
        rows, of_node = rows[order], np.argsort(order)[found]
        large = (rows >= max(2, SPECK * min(rows.sum() / clusters, rows[0]))).sum()
        enough = np.searchsorted(np.cumsum(np.bincount(of_node)), clusters) + 1
        return cls(of_node, counts, rows, int(max(large, enough)), clusters)

    def members(self) -> list[Ints]:
        ends = np.cumsum(np.bincount(self.of_node))[: self.kept]
        return np.split(np.argsort(self.of_node, kind="stable"), ends)[:-1]

    def merged(self, points: Floats | None, random: np.random.Generator) -> Ints:
        """A cluster for each kept component, when there are more of them than clusters."""
        if points is not None:
            centres = self._centres(points)[: self.kept]
            # Rings about one centre cannot be told apart by it.
            if len(np.unique(centres.round(9), axis=0)) >= self.clusters:
                weights = self.rows[: self.kept].astype(np.float64)
                return k_means(centres, weights, self.clusters, random)[0]
        return np.minimum(np.arange(self.kept), self.clusters - 1)

    def hosts(self, points: Floats | None, labels: Ints) -> Ints:
        """The node whose label and coordinates each node takes: itself, unless it is in a speck."""
        from sklearn.neighbors import NearestNeighbors

        hosts = np.arange(len(labels))
        stray = self.of_node >= self.kept
        if not stray.any():
            return hosts
        settled = hosts[~stray]
        if points is None:
            largest = np.bincount(labels[settled]).argmax()
            hosts[stray] = settled[(labels[settled] == largest).argmax()]
        else:
            search = NearestNeighbors(n_neighbors=1).fit(points[settled])
            nearest = search.kneighbors(self._centres(points)[self.kept :])[1][:, 0]
            hosts[stray] = settled[nearest[self.of_node[stray] - self.kept]]
        return hosts

    def _centres(self, points: Floats) -> Floats:
        sums = [np.bincount(self.of_node, column * self.counts) for column in points.T]
        return np.asarray(np.column_stack(sums) / self.rows[:, None], np.float64)

    def notices(self, *, by_distance: bool) -> list[Finding]:
        notices = []
        if self.kept > self.clusters:
            how = (
                "Nearby components were joined" if by_distance else "The smallest share one cluster"
            )
            remedy = ", or more neighbours" if by_distance else ""
            message = (
                f"The graph has {self.kept:,} connected components, more than the "
                f"{counted(self.clusters, 'cluster')} asked for. {how}. Ask for more "
                f"clusters{remedy}."
            )
            notices.append(Finding("disconnected", Level.WARNING, message))
        if specks := len(self.rows) - self.kept:
            message = (
                f"{counted(int(self.rows[self.kept :].sum()), 'row')} in "
                f"{counted(specks, 'small component')} had no link to the rest, and joined the "
                f"{'nearest' if by_distance else 'largest'} cluster."
            )
            notices.append(Finding("specks", Level.NOTE, message))
        return notices
