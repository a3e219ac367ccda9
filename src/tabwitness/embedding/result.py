"""What `embed` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.embedding.model import Method
from tabwitness.embedding.quality import Quality
from tabwitness.models.random_projection import Distortion
from tabwitness.report.blocks import Plot
from tabwitness.results.base import ends_of, frame_of
from tabwitness.results.changes import Written


@dataclass(frozen=True, repr=False)
class Embedding(Written):
    """The result of `embed`. Its `frame` is the table with the new coordinates.

    Attributes
    ----------
    added
        The names of the new columns.
    reconstruction, on_new_rows
        How much of each column is recovered from the coordinates: on held-out rows and, with
        `fit_on`, on the embedded table.
    distortion
        For a random projection, how the distances between rows changed.
    """

    name: str
    rows: int
    method: Method
    added: tuple[str, ...]  # the new columns
    fitted_on: str
    fitted_rows: int
    held_out_by: str  # what was kept together, in words
    reconstruction: Quality  # on held-out rows of the table that it was fitted on
    on_new_rows: Quality | None  # with `fit_on`: on the table that was embedded
    eigenvalues: tuple[float, ...]  # empty for a projection
    accuracies: tuple[float, ...]  # of the forest against each round's fakes
    distortion: Distortion | None  # None for the forest
    colours: tuple[str, ...]
    maps: tuple[Plot, ...]
    out: Path | None

    def content(self) -> dict[str, Any]:
        return {
            "table": self.name,
            **self._attributes("rows", "method"),
            "dimensions": len(self.added),
            **self._attributes("added", "fitted_on", "fitted_rows", "held_out_by"),
            **self._attributes("reconstruction", "on_new_rows", "distortion"),
            **self._attributes("eigenvalues", "accuracies", "colours", "out"),
        }

    def to_polars(self) -> pl.DataFrame:
        """A row for each column: how much of it is recovered from the embedding."""
        rows = [(column.name, *ends_of(column.recovered)) for column in self.reconstruction.columns]
        return frame_of(rows, column=str, recovered=float, low=float, high=float)
