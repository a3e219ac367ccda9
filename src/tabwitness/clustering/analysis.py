"""From coordinates or a graph to clusters, each with the evidence for and against it."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabwitness.clustering.eigengap import Spectrum, read_spectrum
from tabwitness.clustering.maps import draw_maps
from tabwitness.clustering.recipe import Data, Recipe, is_graph
from tabwitness.clustering.report import describe_clustering
from tabwitness.clustering.result import Cluster, Clustering
from tabwitness.clustering.separation import APART, clouds_of, measure_borders
from tabwitness.clustering.stability import measure_stability
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.encoder import Encoder
from tabwitness.phrasing import counted, listing, percent
from tabwitness.scan.running import Progress
from tabwitness.stats.arrays import Ints

# When one cluster holds more than this, the others are odd rows and not a division of the table.
_NEARLY_ALL = 0.95
# In a smaller cluster, the rows that count as close reach across a narrow valley.
_ENOUGH_FOR_A_VALLEY = 100


def find_clusters(
    name: str,
    data: Data,
    recipe: Recipe,
    coding: Encoder | None = None,
    groups: Ints | None = None,
    progress: Progress | None = None,
) -> Clustering:
    """The clusters have no traits yet, since those come from the table's cells."""
    if progress:
        progress("Clustering", 0.0)
    found = recipe.run(data)
    labels = np.asarray(found.labels, np.int64)
    sizes = np.bincount(labels)
    if len(sizes) < 2:
        raise InputError(
            "All the rows fell into one cluster. Try other columns, or --assign kmeans."
        )
    borders = None if is_graph(data) else measure_borders(data, labels, recipe.seed)
    stability = measure_stability(data, labels, recipe, groups, progress)
    spectrum = read_spectrum(data, labels, recipe, found.eigenvalues)
    clusters = tuple(
        Cluster(at + 1, size, overlap, None if borders is None else _named(borders[at] >= APART))
        for at, (size, overlap) in enumerate(zip(sizes.tolist(), stability.overlaps, strict=True))
    )
    clouds = None
    if borders is not None:
        members = clouds_of(borders)
        clouds = tuple(_named(members == cloud) for cloud in range(members.max() + 1))
    return Clustering(
        name, labels + 1, clusters, clouds, recipe, found.solver, tuple(found.eigenvalues.tolist()),
        float(found.residual), int(found.components), int(found.nodes), spectrum, stability,
        tuple(draw_maps(data, found.coordinates, labels, coding)),
        notices=(*_doubts(clusters, clouds, spectrum), *found.notices),
        describe=describe_clustering,
    )  # fmt: skip


def _named(chosen: Data) -> tuple[int, ...]:
    return tuple((np.flatnonzero(chosen) + 1).tolist())


def _doubts(
    clusters: Sequence[Cluster], clouds: Sequence[Sequence[int]] | None, spectrum: Spectrum
) -> Iterator[Finding]:
    if joined := [listing(map(str, cloud), 8) for cloud in clouds or () if len(cloud) > 1]:
        text = (
            f"There is no drop in density between clusters {'; nor between '.join(joined)}. They "
            "can still be useful as segments, but they are not distinct groups."
        )
        if any(cluster.runs_into and cluster.rows < _ENOUGH_FOR_A_VALLEY for cluster in clusters):
            text += (
                " With so few rows, a narrow separation would not be detected, so look at the "
                "map in the report."
            )
        yield Finding("one-cloud", Level.WARNING, text)
    elif clouds is None and not spectrum.clear:
        text = (
            f"There is no eigengap after the first {len(clusters)} eigenvalues, so the clusters "
            "may be arbitrary divisions of one connected group, even if they are stable."
        )
        yield Finding("no-gap", Level.WARNING, text)
    if shaky := [str(cluster.label) for cluster in clusters if cluster.unstable]:
        text = (
            f"Subsamples do not reproduce {'clusters' if len(shaky) > 1 else 'cluster'} "
            f"{listing(shaky, 8)}, so another sample of rows would be divided differently."
        )
        yield Finding("unstable", Level.WARNING, text)
    rows = sum(cluster.rows for cluster in clusters)
    if clusters[0].rows > _NEARLY_ALL * rows:
        text = (
            f"Cluster 1 holds {percent(clusters[0].rows / rows)} of the rows, and the rest only "
            f"{counted(rows - clusters[0].rows, 'row')}. To divide it, ask for more --clusters or "
            "more --neighbours."
        )
        yield Finding("lopsided", Level.NOTE, text)
    if spectrum.better:
        text = (
            f"The eigengap is clearer after {spectrum.better} eigenvalues than after "
            f"{len(clusters)}. Try --clusters {spectrum.better}."
        )
        yield Finding("better-clusters", Level.QUESTION, text)
