"""Columns of any type as a matrix that a tree model can read. Nothing here sees the target."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tabwitness.models.encoder import count_levels, level_codes
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, Mask

# Rarer levels share one code. The reference model's bins hold no more.
MAX_LEVELS = 60
# Where the commonest levels cover less than this, the column is names or free text.
_COVERAGE = 0.5


@dataclass(frozen=True)
class Features:
    sources: tuple[str, ...]  # the column behind each feature; a timestamp gives several
    matrix: Floats  # missing values are NaN
    categorical: Mask

    @cached_property
    def levels(self) -> Ints:
        """How many codes each feature has: 0 for a number."""
        highest = np.fmax.reduce(self.matrix, axis=0, initial=0)
        return np.where(self.categorical, highest + 1, 0).astype(np.int64)

    def without(self, columns: Collection[str]) -> "Features":
        kept = np.array([source not in columns for source in self.sources], bool)
        sources = tuple(source for source in self.sources if source not in columns)
        return Features(sources, self.matrix[:, kept], self.categorical[kept])

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Each column's features, with the columns in order."""
        places: dict[str, list[int]] = {}
        for at, source in enumerate(self.sources):
            places.setdefault(source, []).append(at)
        return places

    def only(self, columns: Iterable[str]) -> "Features":
        kept = [at for column in columns for at in self.places[column]]
        sources = tuple(self.sources[at] for at in kept)
        return Features(sources, self.matrix[:, kept], self.categorical[kept])


def encode(columns: Mapping[str, pl.Series], rows: int) -> Features:
    """Constant columns are left out, and of free text only whether it is filled is kept."""
    sources, parts, kinds = [], [], []
    for name, column in columns.items():
        for values, categorical in _features_of(column, column):
            if _varies(values):
                sources.append(name)
                parts.append(values)
                kinds.append(categorical)
    matrix = np.array(parts).T if parts else np.empty((rows, 0))
    return Features(tuple(sources), matrix, np.array(kinds, bool))


def encode_like(learnt: Mapping[str, pl.Series], columns: Mapping[str, pl.Series]) -> Floats:
    """The matrix of other rows, with the features and codes that `encode` gives to `learnt`."""
    parts = [
        values
        for name, own in learnt.items()
        for (known, _), (values, _) in zip(
            _features_of(own, own), _features_of(columns[name], own), strict=True
        )
        if _varies(known)
    ]
    return np.array(parts).reshape(len(parts), len(next(iter(columns.values())))).T


def _varies(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and (len(known) < len(values) or known.min() < known.max()))


def _features_of(column: pl.Series, learnt: pl.Series) -> list[tuple[Floats, bool]]:
    """A text's levels are those of `learnt`."""
    if column.dtype == pl.String:
        common = count_levels(learnt).head(MAX_LEVELS).filter(pl.col("count") > 1)
        if common["count"].sum() < _COVERAGE * learnt.count():
            return [(column.is_not_null().to_numpy().astype(np.float64), False)]
        return [(level_codes(column, common["level"].to_list(), other=len(common)), True)]
    values = as_floats(column)
    values = np.where(np.isfinite(values), np.clip(values, -1e150, 1e150), np.nan)
    if column.dtype in (pl.Date, pl.Datetime):
        return [(values, False), (values % 86400, False), (values // 86400 % 7, False)]
    return [(values, False)]
