"""A column of any type as a few named slices of the rows."""

import numpy as np
import polars as pl

from tabwitness.models.encoder import level_codes
from tabwitness.phrasing import number
from tabwitness.scan.hashing import fold
from tabwitness.stats.arrays import Ints, labels_of

MOST_SLICES = 20
# A column with more numbers or dates than this is cut into ranges.
MOST_VALUES = 12


def cut_column(
    cells: pl.Series, most: int = MOST_SLICES, ranges: int = 5
) -> tuple[Ints, list[str]]:
    """Each row's slice, and the slices' names. Ranges are of about equal size; missing is last."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        ordered = cells.drop_nulls().sort()
        many = ordered.n_unique() > min(most, MOST_VALUES)
        picks = ordered.gather(np.arange(ranges) * len(ordered) // ranges) if many else ordered
        starts = picks.unique(maintain_order=True)
        codes = starts.search_sorted(cells, side="right").to_numpy().astype(np.int64) - 1
        ends = ordered.gather(ordered.search_sorted(starts.slice(1)) - 1).append(ordered.tail(1))
        names = [_span(a, b) for a, b in zip(starts, ends, strict=True)]
    else:
        text = cells.cast(pl.String)
        levels = np.nan_to_num(level_codes(fold(text)), nan=-1).astype(np.int64)
        count = int(levels.max()) + 1
        kept = count if count <= most else most - 1
        names = [str(text.filter(levels == at).mode().min()) for at in range(kept)]
        if count > kept:
            names.append(f"({count - kept:,} others)")
        codes = np.minimum(levels, kept)
    codes = np.where(cells.is_null().to_numpy(), len(names), codes)
    return labels_of(codes), [*names, "(empty)"] if cells.has_nulls() else names


def _span(start: object, end: object) -> str:
    first, last = (
        number(edge, 6) if isinstance(edge, float) else str(edge) for edge in (start, end)
    )
    return first if start == end else f"{first} to {last}"
