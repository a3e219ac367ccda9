"""Straight lines by least squares, and what each row does to one."""

from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats


@dataclass(frozen=True)
class Line:
    slope: float
    intercept: float
    error: float  # the slope's standard error
    correlation: float


def fit_line(x: Floats, y: Floats) -> Line:
    dx, dy = x - x.mean(), y - y.mean()
    xx, yy, xy = float((dx * dx).sum()), float((dy * dy).sum()), float((dx * dy).sum())
    if not xx or not yy or len(x) < 3:
        return Line(0.0, float(y.mean()), np.inf, 0.0)
    slope = xy / xx
    error = np.sqrt(max(yy - slope * xy, 0) / (len(x) - 2) / xx)
    return Line(
        slope, float(y.mean() - slope * x.mean()), float(error), xy / np.sqrt(xx) / np.sqrt(yy)
    )


def leverage(design: Floats) -> Floats:
    """The diagonal of the hat matrix. Its mean is the design's rank over its rows."""
    basis, sizes, _ = np.linalg.svd(design, full_matrices=False)
    diagonal: Floats = np.square(basis[:, sizes > 1e-12 * sizes[0]]).sum(axis=1)
    return diagonal


def slope_pulls(x: Floats, y: Floats) -> Floats:
    """For each row, the slope with it less the slope without it."""
    line, dx = fit_line(x, y), x - x.mean()
    spread = (dx * dx).sum()
    free = np.maximum(1 - 1 / len(x) - dx * dx / spread, 1e-15)
    pulls: Floats = dx * (y - line.intercept - line.slope * x) / free / spread
    return pulls
