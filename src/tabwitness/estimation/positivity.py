"""Positivity violations, in words: the rows that no weight can restore."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl

from tabwitness.phrasing import number, quoted
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Mask

_MOST_CONDITIONS = 3
# A condition describes the region if this share of its rows lie in it,
_PURE = 0.8
# and if it adds this share of the region.
_WORTH_A_PHRASE = 0.1


def describe_region(
    region: Mask, cells: Mapping[str, pl.Series], writers: Mapping[str, Callable[[float], str]]
) -> tuple[str, ...]:
    """Conditions on one column each, the widest first. `writers` spell some columns' values."""
    left = region.copy()
    found: list[str] = []
    while left.any() and len(found) < _MOST_CONDITIONS:
        pure = [
            (int((rows & left).sum()), float(region[rows].mean()), words, rows)
            for name, column in cells.items()
            for words, rows in _conditions(name, column, left, writers.get(name, number))
            if rows.any() and region[rows].mean() >= _PURE
        ]
        best = max(pure, key=lambda candidate: candidate[0] * candidate[1], default=None)
        if best is None or best[0] < _WORTH_A_PHRASE * region.sum():
            break
        found.append(best[2])
        left &= ~best[3]
    return tuple(found)


def _conditions(
    name: str, column: pl.Series, region: Mask, write: Callable[[float], str]
) -> Iterator[tuple[str, Mask]]:
    yield f"{name} is empty", column.is_null().to_numpy()
    inside = column.filter(region).drop_nulls()
    if not len(inside):
        return
    if column.dtype in (pl.String, pl.Boolean):
        level = inside.mode().sort()[0]
        yield f"{name} is {quoted(str(level))}", (column == level).fill_null(False).to_numpy()
    elif not column.dtype.is_temporal():
        values = as_floats(column)
        low, high = _densest_range(values, region)
        span = write(low) if low == high else f"{write(low)} to {write(high)}"
        yield f"{name} is {span}", (values >= low) & (values <= high)


def _densest_range(values: Floats, region: Mask) -> tuple[float, float]:
    """The range that holds the most rows of the region, less a price for every other row."""
    levels, at = np.unique(values, return_inverse=True)
    gains = np.where(region & ~np.isnan(values), 1 - _PURE, -_PURE)
    sums = np.concatenate([[0], np.cumsum(np.bincount(at, gains))])
    stop = max(1, int(np.argmax(sums - np.minimum.accumulate(sums))))
    return float(levels[np.argmin(sums[:stop])]), float(levels[stop - 1])
