"""A fitted embedding: rows to points, and points back to rows.

A point's row is the weighted mean or vote of the nearest known rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from tabwitness.embedding.forest import TREES, Forest
from tabwitness.embedding.kernel import Spectrum
from tabwitness.models.encoder import ColumnEncoder, Encoder
from tabwitness.models.random_projection import Projection
from tabwitness.scan.spread import in_parallel
from tabwitness.stats.arrays import Floats, Ints

# In a table of under 400 rows it is the square root of their number.
NEIGHBOURS = 20
# Of the furthest neighbour's distance. Added to each, it stops one close row from deciding alone.
_SOFTENING = 0.1
_BATCH = 10_000
Cells = Mapping[str, pl.Series]
Method = Literal["forest", "projection"]
# The smallest leaf then has 250 rows, and more would hardly move it.
FIT_ROWS = 5_000
# Rows are encoded this many numbers at a time, so that memory does not grow with the table.
_BATCH_NUMBERS = 2_000_000


def usual(column: ColumnEncoder) -> float:
    """The best guess that knows nothing of the row: the mean, or the commonest level."""
    if column.categorical:
        return float(np.argmax(column.shares)) if column.shares else np.nan
    return column.centre


@dataclass(frozen=True)
class Decoder:
    coding: Encoder
    points: Floats
    codes: Floats

    def decode(self, points: Floats) -> Floats:
        from scipy.spatial import KDTree

        tree = KDTree(self.points)
        ranks = list(range(1, 1 + min(NEIGHBOURS, round(len(self.points) ** 0.5))))
        decoded = np.empty((len(points), len(self.coding.columns)))
        for start in range(0, len(points), _BATCH):
            part = slice(start, start + _BATCH)
            distances, nearest = map(np.asarray, tree.query(points[part], ranks))
            furthest = np.where(distances[:, -1:] > 0, distances[:, -1:], 1)
            weights = 1 / (distances / furthest + _SOFTENING)
            for at, column in enumerate(self.coding.columns):
                decoded[part, at] = _combine(column, self.codes[nearest, at], weights)
        decoded[:, np.isnan(self.codes).all(axis=0)] = np.nan
        return decoded


def _combine(column: ColumnEncoder, values: Floats, weights: Floats) -> Floats:
    """A neighbour with a missing value has no say."""
    weights, values = weights * ~np.isnan(values), np.nan_to_num(values)
    total = weights.sum(axis=1)
    if column.categorical:
        votes = np.zeros((len(values), column.width + 1))
        np.add.at(votes, (np.arange(len(values))[:, None], values.astype(np.int64)), weights)
        combined = votes.argmax(axis=1)
    else:
        combined = (weights * values).sum(axis=1) / np.where(total > 0, total, 1)
    return np.where(total > 0, combined, usual(column))


def height(cells: Cells) -> int:
    return len(next(iter(cells.values())))


def take(cells: Cells, rows: Ints | slice) -> dict[str, pl.Series]:
    return {name: column[rows] for name, column in cells.items()}


@dataclass(frozen=True)
class ForestEncoder:
    forest: Forest
    spectrum: Spectrum

    def encode(self, cells: Cells) -> Floats:
        return self.spectrum.place(self.forest.leaves(self.forest.coding.codes(cells)))


@dataclass(frozen=True)
class ProjectionEncoder:
    coding: Encoder
    projection: Projection

    def encode(self, cells: Cells) -> Floats:
        return self.projection.apply(self.coding.space(cells)).astype(np.float64)


@dataclass(frozen=True)
class Model:
    coding: Encoder
    encoder: ForestEncoder | ProjectionEncoder
    decoder: Decoder  # it holds the rows that were learnt from

    @classmethod
    def fit(
        cls, cells: Cells, method: Method, dimensions: int, seed: int, trees: int = TREES
    ) -> "Model":
        """On all the rows, or on `FIT_ROWS` of them drawn at random."""
        if height(cells) > FIT_ROWS:
            drawn = np.random.default_rng(seed).choice(height(cells), FIT_ROWS, replace=False)
            cells = take(cells, np.sort(drawn))
        coding = Encoder.fit(cells)
        codes = coding.codes(cells)
        encoder: ForestEncoder | ProjectionEncoder
        if method == "forest":
            forest = Forest.fit(coding, codes, trees, seed)
            encoder = ForestEncoder(forest, Spectrum.fit(forest.leaves(codes), dimensions))
        else:
            encoder = ProjectionEncoder(coding, Projection.fit(coding.width, dimensions, seed))
        return cls(coding, encoder, Decoder(coding, encoder.encode(cells), codes))

    @property
    def rows(self) -> int:
        return len(self.decoder.points)

    def encode(self, cells: Cells) -> Floats:
        step = max(1, _BATCH_NUMBERS // (self.coding.width + TREES))
        parts = (take(cells, slice(at, at + step)) for at in range(0, height(cells), step))
        return np.vstack([self.decoder.points[:0], *in_parallel(self.encoder.encode, parts)])
