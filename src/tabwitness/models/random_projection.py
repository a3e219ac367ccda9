"""Random projection: fewer dimensions, and nearly the same distances."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating]
_PAIRS = 4000


def safe_dimensions(rows: int, epsilon: float) -> int:
    """Enough to keep every squared distance within 1 ± epsilon, by Johnson and Lindenstrauss.

    >>> safe_dimensions(1_000_000, 0.5)
    664
    """
    return math.ceil(4 * math.log(rows) / (epsilon**2 / 2 - epsilon**3 / 3))


@dataclass(frozen=True)
class Projection:
    directions: Matrix  # a row for each old dimension

    @classmethod
    def fit(cls, width: int, dimensions: int, seed: int) -> "Projection":
        """The directions are at right angles, which distorts less than independent ones."""
        drawn = np.random.default_rng(seed).normal(size=(max(width, dimensions), dimensions))
        frame = np.linalg.qr(drawn)[0][:width] * math.sqrt(max(1, width / dimensions))
        return cls(frame.astype(np.float32))

    def apply(self, matrix: Matrix) -> Matrix:
        return matrix @ self.directions


@dataclass(frozen=True)
class Distortion:
    """Squared distances after over before, among random pairs of rows that differ."""

    low: float  # with `high`, the middle 95%
    median: float
    high: float
    worst: float  # the furthest from 1, as a share
    pairs: int


def measure_distortion(before: Matrix, after: Matrix, seed: int) -> Distortion:
    first, second = np.random.default_rng(seed).integers(0, len(before), (2, _PAIRS))
    old, new = (np.square(points[first] - points[second]).sum(axis=1) for points in (before, after))
    ratios = new[old > 0] / old[old > 0]
    if not len(ratios):
        return Distortion(1.0, 1.0, 1.0, 0.0, 0)
    low, median, high = np.quantile(ratios, [0.025, 0.5, 0.975]).tolist()
    return Distortion(low, median, high, float(np.abs(ratios - 1).max()), len(ratios))
