"""Rows as dots on a plane, coloured by a column."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from tabwitness.models.slicing import cut_column
from tabwitness.report.blocks import Axis, Plot, Series
from tabwitness.report.charts import COLOURS
from tabwitness.stats.resampling import SEED

# More dots only hide one another, and each adds a dozen bytes to the page.
MOST_DOTS = 4000
# However rare a colour is, this many of its rows are drawn.
_FEWEST_OF_EACH = 30
_RANGES = 7


def map_plot(
    x: ArrayLike,
    y: ArrayLike,
    colours: pl.Series | None,
    title: str,
    axes: tuple[str, str] = ("z1", "z2"),
) -> Plot:
    """Text gets a colour for each level, and numbers and dates a shade for each range."""
    across, up = np.asarray(x, np.float64), np.asarray(y, np.float64)
    codes, names = np.zeros(len(across), np.int64), [""]
    shades = 0
    if colours is not None:
        codes, names = cut_column(colours, COLOURS, _RANGES)
        if (colours.dtype.is_numeric() or colours.dtype.is_temporal()) and " to " in "".join(names):
            shades = len(names) - (names[-1] == "(empty)")
    order, share = np.random.default_rng(SEED).permutation(len(codes)), MOST_DOTS / len(codes)
    series = []
    for at, name in enumerate(names):
        rows = order[codes[order] == at]
        rows = rows[: max(_FEWEST_OF_EACH, round(share * len(rows)))]
        shade = at / max(shades - 1, 1) if at < shades else None
        colour = COLOURS - 1 if name == "(empty)" else at
        dots = (across[rows].tolist(), up[rows].tolist())
        series.append(Series(name, *dots, "cloud", colour=colour, shade=shade))
    drawn = sum(len(column.x) for column in series)
    caption = f"{title} ({drawn:,} of the rows)" if drawn < len(codes) else title
    return Plot(series, Axis(axes[0]), Axis(axes[1]), caption, tall=True)
