"""The rows on a plane, coloured by cluster."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tabwitness.clustering.recipe import Data, is_graph, thinned
from tabwitness.models.encoder import Encoder
from tabwitness.models.maps import map_plot
from tabwitness.phrasing import percent
from tabwitness.report.blocks import Plot
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.resampling import SEED

# Enough to show a shape, and a small cluster.
_DOTS, _FEWEST_OF_EACH = 3000, 30
_AXES = ("first principal component", "second principal component")


def draw_maps(data: Data, vectors: Floats, labels: Ints, coding: Encoder | None) -> Iterator[Plot]:
    rows = thinned(labels, _DOTS / len(labels), _FEWEST_OF_EACH, np.random.default_rng(SEED))
    colours = pl.Series(labels[rows] + 1).cast(pl.String)
    some = f" ({len(rows):,} of them)" if len(rows) < len(labels) else ""
    if coding and not is_graph(data):
        plane, axes, how = _plane(data[rows].astype(np.float64), coding)
        yield map_plot(plane[:, 0], plane[:, 1], colours, f"The rows{some}, {how}", axes)
    plane = _principal(vectors[rows])[0]
    title = f"The rows{some} in the spectral embedding, where a well-separated cluster is one spot"
    yield map_plot(plane[:, 0], plane[:, 1], colours, title, _AXES)


def _plane(points: Floats, coding: Encoder) -> tuple[Floats, tuple[str, str], str]:
    if len(coding.columns) == 2 and all(encoder.dtype.is_numeric() for encoder in coding.columns):
        x, y = coding.columns
        return points * [x.spread, y.spread] + [x.centre, y.centre], (x.name, y.name), "as they are"
    plane, share = _principal(points)
    return (
        plane,
        _AXES,
        f"on the first two principal components, which explain {percent(share)} of the variance",
    )


def _principal(points: Floats) -> tuple[Floats, float]:
    centred = np.pad(points - points.mean(axis=0), ((0, 0), (0, 1)))
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return centred @ axes[:, [-1, -2]], min(float(variances[-2:].sum() / (variances.sum() or 1)), 1)
