"""Spectral clustering of points, or of a graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from tabwitness.clustering.spectral.assignment import ASSIGNMENTS, assign_clusters
from tabwitness.clustering.spectral.components import Pieces
from tabwitness.clustering.spectral.eigensolver import SOLVERS, lowest_pairs
from tabwitness.clustering.spectral.graph import Graph, checked_graph, collapse, neighbour_graph
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, number, suggestion
from tabwitness.stats.arrays import LARGEST, Floats, Ints


@dataclass(frozen=True)
class Spectral:
    """Clusters, and the eigenvectors V of L = I - D^-½ X D^-½ that they came from."""

    labels: Ints  # one a row: 0 for the largest cluster, then by size
    coordinates: Floats  # D^-½ V, rows by vectors
    eigenvalues: Floats  # ascending, with one more than there are clusters where possible
    residual: float  # the largest |Lv - λv|
    solver: str
    components: int
    nodes: int
    notices: tuple[Finding, ...]


def cluster_points(
    points: NDArray[Any],
    clusters: int,
    *,
    neighbours: int = 10,
    assign: str = "kmeans",
    solver: str = "auto",
    seed: int = 0,
) -> Spectral:
    """Cluster rows of numbers, each linked to its nearest neighbours by Euclidean distance.

    Equal rows get the same label, and the order of the rows does not change the clusters.

    >>> cluster_points(np.array([[0.0], [0.1], [5.0], [5.1], [5.1]]), 2, neighbours=1).labels
    array([1, 1, 0, 0, 0])
    """
    _require_options(clusters, assign, solver, seed)
    _require_whole("neighbours", neighbours, 1)
    distinct, node_of_row, counts = collapse(_checked_points(points))
    if clusters > len(distinct):
        raise InputError(
            f"The rows hold only {counted(len(distinct), 'distinct point')}, too few for "
            f"{counted(clusters, 'cluster')}. Ask for fewer clusters, or use more columns."
        )
    graph = neighbour_graph(distinct, counts, neighbours, np.random.default_rng(seed))
    return _cluster(graph, node_of_row, distinct, clusters, assign, solver, seed)


def cluster_graph(
    graph: Any, clusters: int, *, assign: str = "kmeans", solver: str = "auto", seed: int = 0
) -> Spectral:
    """Cluster the nodes of a SciPy sparse matrix of link weights.

    A link's two directions are averaged, and links from a node to itself are ignored.
    """
    _require_options(clusters, assign, solver, seed)
    links = checked_graph(graph)
    nodes = links.shape[0]
    if clusters > nodes:
        raise InputError(
            f"The graph has only {counted(nodes, 'node')}, too few for "
            f"{counted(clusters, 'cluster')}. Ask for fewer clusters."
        )
    return _cluster(links, np.arange(nodes), None, clusters, assign, solver, seed)


def _require_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"`{name}` is {value!r}. Give a whole number, {least} or more.")


def _require_options(clusters: int, assign: str, solver: str, seed: int) -> None:
    _require_whole("clusters", clusters, 1)
    _require_whole("seed", seed, 0)
    if assign not in ASSIGNMENTS:
        raise InputError(f"There is no assignment {assign!r}. {suggestion(assign, ASSIGNMENTS)}")
    if solver not in SOLVERS:
        raise InputError(f"There is no solver {solver!r}. {suggestion(solver, SOLVERS)}")


def _checked_points(points: NDArray[Any]) -> Floats:
    try:
        values = np.asarray(points, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("The points are not all numbers. Encode text as numbers first.") from error
    if values.ndim != 2 or not values.size:
        raise InputError(
            f"The points have the shape {values.shape}. Give rows by columns, at least one of each."
        )
    if not (np.abs(values) < LARGEST).all():
        raise InputError(
            "The points hold missing values, infinities or huge numbers. Fill or remove them."
        )
    return values


def _cluster(
    graph: Graph,
    node_of_row: Ints,
    points: Floats | None,
    clusters: int,
    assign: str,
    solver: str,
    seed: int,
) -> Spectral:
    random = np.random.default_rng(seed)
    counts = np.bincount(node_of_row)
    pieces = Pieces.of(graph, counts, clusters)
    members = pieces.members()
    # Each piece brings an eigenvalue of zero. The clusters left over go to the lowest of the rest.
    spare = clusters - len(members)
    labels, coordinates = np.zeros(len(counts), np.int64), np.zeros((len(counts), clusters))
    # Sums that are split over threads round differently from run to run, and so would the labels.
    with threadpool_limits(1):
        solved = [lowest_pairs(graph, nodes, spare + 1, solver, random) for nodes in members]
        values = np.concatenate([pairs.values for pairs in solved])
        owners = np.repeat(np.arange(len(solved)), [len(pairs.values) for pairs in solved])
        winners = owners[np.argsort(values, kind="stable")[: max(spare, 0)]]
        shares = np.bincount(winners, minlength=len(solved))
        firsts = np.cumsum(shares + 1) - shares - 1 if spare >= 0 else pieces.merged(points, random)
        for nodes, pairs, share, first in zip(members, solved, shares, firsts, strict=True):
            block = pairs.coordinates[:, : share + 1]
            labels[nodes] = first + assign_clusters(block[:, 1:], counts[nodes], assign, random)
            coordinates[nodes, first : first + share + 1] = block
        hosts = pieces.hosts(points, labels)[node_of_row]
    labels = _by_size(labels[hosts])
    residual = max(pairs.residual for pairs in solved)
    return Spectral(
        labels=labels,
        coordinates=coordinates[hosts],
        eigenvalues=np.sort(np.r_[np.zeros(len(members)), values])[: clusters + 1],
        residual=residual,
        solver=solved[0].solver,
        components=len(pieces.rows),
        nodes=len(counts),
        notices=(
            *pieces.notices(by_distance=points is not None),
            *_doubts(all(pairs.settled for pairs in solved), residual, labels, clusters),
        ),
    )


def _by_size(labels: Ints) -> Ints:
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _doubts(settled: bool, residual: float, labels: Ints, clusters: int) -> list[Finding]:
    notices = []
    if not settled:
        message = (
            "The eigenvectors had not converged when the solver stopped (residual "
            f"{number(residual)}), so the clusters may be wrong. Try another solver."
        )
        notices.append(Finding("unsettled", Level.WARNING, message))
    if (found := int(labels.max()) + 1) < clusters:
        message = f"Only {found:,} of the {clusters:,} clusters received any rows. Ask for fewer."
        notices.append(Finding("empty-clusters", Level.WARNING, message))
    return notices
