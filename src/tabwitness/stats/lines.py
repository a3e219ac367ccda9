"""Straight lines by least squares."""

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
