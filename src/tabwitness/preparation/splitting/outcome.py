"""The target of every row, and the strata that a split keeps in proportion."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tabwitness.modelling.target import MOST_CLASSES, MOST_NUMBERED_CLASSES
from tabwitness.phrasing import literal
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints

# A text with more values is no class label. Its later values share one stratum.
_MOST_LABELS = 1000
# Tenths hold a quantity's shape, and each needs enough rows to reach every part.
_BINS, _ROWS_A_BIN = 10, 20


@dataclass(frozen=True)
class Outcome:
    name: str
    values: Floats  # a class's place in `classes`, or the quantity; NaN where it is empty
    classes: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, batches: Iterable[pl.Series]) -> "Outcome":
        places: dict[str, int] = {}
        pieces = []
        for cells in batches:
            if cells.dtype.is_numeric() or cells.dtype.is_temporal():
                pieces.append(as_floats(cells))
                continue
            text = cells.cast(pl.String)
            for label in text.drop_nulls().unique(maintain_order=True).head(2 * _MOST_LABELS):
                if len(places) < _MOST_LABELS:
                    places.setdefault(label, len(places))
            codes = text.replace_strict(places, default=_MOST_LABELS, return_dtype=pl.Float64)
            pieces.append(np.where(text.is_null().to_numpy(), np.nan, codes.to_numpy()))
        values = np.concatenate(pieces)
        values[~np.isfinite(values)] = np.nan
        if places:
            others = ("any other value",) * bool((values == _MOST_LABELS).any())
            return cls(name, values, (*places, *others))
        levels = np.unique(values[~np.isnan(values)])
        if len(levels) > 2 and (len(levels) > MOST_NUMBERED_CLASSES or (levels % 1).any()):
            return cls(name, values)
        ranks = np.where(np.isnan(values), np.nan, np.searchsorted(levels, values))
        return cls(name, ranks, tuple(map(literal, levels.tolist())))

    @cached_property
    def strata(self) -> Ints:
        """A label for each row. The rows with no target are a stratum too."""
        empty = np.isnan(self.values)
        known = self.values[~empty]
        edges = np.unique(known)
        if not self.classes and len(edges) > min(MOST_CLASSES, len(known) / _ROWS_A_BIN):
            bins = int(np.clip(len(known) // _ROWS_A_BIN, 2, _BINS)) if len(known) else 1
            shares = np.arange(1, bins + 1) / bins
            edges = np.unique(np.quantile(known, shares, method="lower"))
        return np.where(empty, len(edges), np.searchsorted(edges, self.values))

    def class_counts(self, rows: Ints) -> Ints:
        values = self.values[rows]
        return np.bincount(values[~np.isnan(values)].astype(np.int64), minlength=len(self.classes))
