"""What `cluster` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.clustering.eigengap import Spectrum
from tabwitness.clustering.recipe import Recipe
from tabwitness.clustering.stability import STABLE, Stability
from tabwitness.clustering.traits import Trait
from tabwitness.dataset.offers import Offer
from tabwitness.models.random_projection import Distortion
from tabwitness.phrasing import with_interval
from tabwitness.report.blocks import Plot
from tabwitness.results.base import ends_of, frame_of
from tabwitness.results.changes import Written
from tabwitness.stats.arrays import Ints
from tabwitness.stats.resampling import Estimate


@dataclass(frozen=True)
class Outcome:
    label: str | None  # the class whose share this is; None for the mean of a quantity
    value: float
    low: float
    high: float
    overall: float

    def __str__(self) -> str:
        figures = (self.value, self.low, self.high)
        if self.label is None:
            return f"mean {with_interval(*figures)}"
        return f"{self.label} in {with_interval(*figures, share=True)}"


@dataclass(frozen=True)
class Cluster:
    label: int  # from 1, largest first
    rows: int
    stability: Estimate | None
    runs_into: tuple[int, ...] | None  # clusters with no valley between; None in a given graph
    traits: tuple[Trait, ...] = ()
    target: Outcome | None = None

    @property
    def unstable(self) -> bool:
        return self.stability is not None and self.stability.value < STABLE


@dataclass(frozen=True)
class Reduction:
    width: int
    dimensions: int
    distortion: Distortion


@dataclass(frozen=True, repr=False, eq=False)
class Clustering(Written):
    """The result of `cluster`. Its `frame` is the table with each row's cluster.

    Attributes
    ----------
    labels
        Each row's cluster, counted from 1 with the largest first.
    clusters
        Each cluster's `rows`, `stability`, distinguishing `traits` and `target` mean or rate.
    clouds
        The clusters, in groups that are not separated from each other. None for a given graph.
    """

    name: str
    labels: Ints  # each row's cluster, as it is written
    clusters: tuple[Cluster, ...]
    clouds: tuple[tuple[int, ...], ...] | None  # clusters, by the cloud that they are cut from
    recipe: Recipe
    solver: str  # that was used
    eigenvalues: tuple[float, ...]
    residual: float
    components: int
    nodes: int
    spectrum: Spectrum
    stability: Stability
    maps: tuple[Plot, ...]
    columns: tuple[str, ...] = ()
    target: str | None = None
    projection: Reduction | None = None
    out: Path | None = None
    column: str | None = None  # that was added
    offer: Offer | None = None

    @property
    def next_command(self) -> str | None:
        return self.offer.step(in_python=False).command if self.offer else None

    def content(self) -> dict[str, Any]:
        return {
            "table": {"name": self.name, "rows": len(self.labels)},
            **self._attributes("columns", "target", "clusters", "clouds"),
            "better_clusters": self.spectrum.better,
            "subsamples": {"rounds": self.stability.rounds, "rows": self.stability.rows},
            "assign": self.recipe.assign,
            "neighbours": None if self.clouds is None else self.recipe.neighbours,
            "seed": self.recipe.seed,
            **self._attributes("solver", "eigenvalues", "residual", "components", "nodes"),
            **self._attributes("projection", "out", "column"),
            "next": self.next_command,
        }

    def to_polars(self) -> pl.DataFrame:
        """A row for each cluster: its size, its stability with an interval, and its traits."""
        rows = [
            (part.label, part.rows, *ends_of(part.stability), [trait.text for trait in part.traits])
            for part in self.clusters
        ]
        return frame_of(
            rows, cluster=int, rows=int, stability=float, low=float, high=float, traits=pl.List(str)
        )
