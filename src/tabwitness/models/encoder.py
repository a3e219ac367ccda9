"""The one encoder: columns of any type as numbers, fitted once and applied to any rows.

| Form | Made by | For |
| ordinal codes | `level_codes`, `Encoder.codes` | trees and counts |
| standard scores and one-hot indicators | `Standardiser`, from codes | linear models |
| the same, centred, with outliers drawn in | `Encoder.space` | distances |
| the cells again | `decode_levels`, `Encoder.decode` | filled and rebuilt values |
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.errors import InputError
from tabwitness.phrasing import quoted
from tabwitness.scan.hashing import fold
from tabwitness.scan.typed import TICKS_PER_SECOND, as_floats, finite
from tabwitness.stats.arrays import Floats, Ints, without_huge

# Each level is a dimension, so the rarer ones share one.
MOST_LEVELS = 30
# Values further out than this many standard deviations are drawn in, or they would be the space.
REACH = 6.0
# The next float is beyond a 64-bit integer.
_LARGEST_WHOLE = 2.0**63 - 1024


def count_levels(cells: pl.Series) -> pl.DataFrame:
    """Each `level` and its `count`, commonest first, and in order where they tie."""
    counts = cells.drop_nulls().alias("level").value_counts()
    return counts.sort("count", "level", descending=[True, False])


def level_codes(
    cells: pl.Series, levels: Sequence[Any] | None = None, other: float = np.nan
) -> Floats:
    """Each cell's place among `levels`, or `other`. By default they are its own, commonest first.

    >>> level_codes(pl.Series(["b", "a", None, "b"])).tolist()
    [0.0, 1.0, nan, 0.0]
    """
    known = (
        count_levels(cells)["level"]
        if levels is None
        else pl.Series(levels, dtype=cells.dtype, strict=False)
    )
    places = pl.Series(np.arange(len(known), dtype=np.float64))
    codes = cells.replace_strict(known, places, default=other, return_dtype=pl.Float64)
    return np.where(cells.is_null().to_numpy(), np.nan, as_floats(codes.cast(pl.Float64)))


def decode_levels(codes: Floats, levels: Sequence[Any]) -> pl.Series:
    """NaN, and the code after the last level's, become missing values."""
    places = np.nan_to_num(codes, nan=len(levels)).astype(np.int64)
    return pl.Series([*levels, None]).gather(places)


def one_hot(codes: Floats, levels: int) -> Floats:
    """An indicator for each of the first `levels` codes. A missing value is NaN in all of them."""
    return np.where(np.isnan(codes)[:, None], np.nan, codes[:, None] == np.arange(levels))


def centre_and_scale(values: Floats) -> tuple[Floats, Floats]:
    counts = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    centre = np.nansum(values, axis=0) / counts
    scale = np.sqrt(np.nansum(np.square(values - centre), axis=0) / counts)
    return centre, np.where(scale > 1e-12 * np.abs(centre), scale, 1.0)


class Standardiser:
    """Codes as standard scores, clipped at `reach`, and one-hot indicators. NaN stays NaN.

    `levels` has the place of each column to use, and its number of indicators: 0 for a number.
    With `trim`, that share of each tail is winsorised before the centre and scale are taken.
    """

    def __init__(
        self, codes: Floats, levels: Mapping[int, int], reach: float = np.inf, trim: float = 0.0
    ) -> None:
        self.levels, self.reach = levels, reach
        self.centre, self.scale = centre_and_scale(codes[:, list(levels)])
        for place, at in enumerate(levels if trim else ()):
            if len(known := finite(codes[:, at])):
                inner = known.clip(*np.quantile(known, [trim, 1 - trim]))
                self.centre[place], self.scale[place] = (
                    inner.mean(),
                    inner.std() or known.std() or 1,
                )
        self.owners: Ints = np.repeat(
            np.array([*levels], np.int64), [n or 1 for n in levels.values()]
        )

    def blocks(self, codes: Floats) -> Iterator[Floats]:
        """Column by column."""
        scores = (codes[:, list(self.levels)] - self.centre) / self.scale
        scores.clip(-self.reach, self.reach, out=scores)
        for place, (at, levels) in enumerate(self.levels.items()):
            yield one_hot(codes[:, at], levels) if levels else scores[:, place, None]

    def __call__(self, codes: Floats) -> Floats:
        return np.hstack([np.empty((len(codes), 0)), *self.blocks(codes)])


@dataclass(frozen=True)
class ColumnEncoder:
    """Unlike `level_codes`, it takes spellings that differ only in case or spaces for one level."""

    name: str
    dtype: pl.DataType
    categorical: bool
    levels: tuple[str, ...] = ()  # commonest first; any other has the code after the last
    shares: tuple[float, ...] = ()  # of each code
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(cls, name: str, cells: pl.Series, most_levels: int = MOST_LEVELS) -> "ColumnEncoder":
        if cells.dtype.is_numeric() or cells.dtype.base_type() in TICKS_PER_SECOND:
            values = _numbers(cells)
            known = values[~np.isnan(values)]
            if not len(known):
                return cls(name, cells.dtype, False)
            # One absurd value must not squeeze all the others into a point.
            inner = np.clip(known, *np.quantile(known, [0.005, 0.995], method="nearest"))
            inner = inner if inner.std() else known
            return cls(
                name, cells.dtype, False, (), (), float(inner.mean()), float(inner.std()) or 1
            )
        spellings = count_levels(cells.cast(pl.String))
        levels = (
            spellings.with_columns(key=fold(spellings["level"]))
            .group_by("key", maintain_order=True)
            .agg(pl.col("level").first(), pl.col("count").sum())
            .sort("count", descending=True, maintain_order=True)
            .head(most_levels)
        )
        shares = (levels["count"].to_numpy() / max(cells.count(), 1)).tolist()
        if levels["count"].sum() < cells.count():
            shares.append(1 - float(np.sum(shares)))
        return cls(name, cells.dtype, True, tuple(levels["level"]), tuple(shares))

    @property
    def width(self) -> int:
        return len(self.shares) if self.categorical else 1

    def codes(self, cells: pl.Series) -> Floats:
        if not cells.count():
            return np.full(len(cells), np.nan)
        if not self.categorical:
            if cells.dtype == pl.String or cells.dtype.is_temporal() != self.dtype.is_temporal():
                raise InputError(f"{quoted(self.name)} has another type than it had when fitted.")
            return _numbers(cells)
        text = cells.cast(pl.String)
        spellings, keys = text.drop_nulls().unique(), fold(pl.Series(self.levels, dtype=pl.String))
        places = {key: at for at, key in enumerate(keys)}
        # A missing value makes pandas write 1 as 1.0, and a database gives true as 1.
        loose = {_loosely(key): at for key, at in places.items()} | places
        found = [
            float(loose.get(key, loose.get(_loosely(key), len(places)))) for key in fold(spellings)
        ]
        return as_floats(text.replace_strict(spellings, found, default=None).cast(pl.Float64))

    def space(self, codes: Floats) -> Floats:
        """Two rows of different levels are as far apart as two rows usually are in a number."""
        if not self.categorical:
            scaled = np.nan_to_num((codes - self.centre) / self.spread)
            near = np.clip(scaled, -REACH, REACH)
            beyond = np.minimum(np.log1p(np.abs(scaled - near)), REACH)
            return np.asarray(near + np.sign(scaled) * beyond)[:, None]
        return np.asarray(np.nan_to_num(one_hot(codes, self.width) - np.array(self.shares)))

    def decode(self, codes: Floats) -> pl.Series:
        """A level that was too rare to keep comes back as a missing value."""
        if self.categorical:
            text = decode_levels(codes, self.levels).cast(pl.String)
            return text == "true" if self.dtype == pl.Boolean else text.cast(self.dtype)
        ticks = TICKS_PER_SECOND.get(self.dtype.base_type(), 1)
        values = pl.Series(codes * ticks, nan_to_null=True)
        if self.dtype.is_float() or self.dtype == pl.Decimal:
            return values.cast(self.dtype)
        whole = values.clip(-_LARGEST_WHOLE, _LARGEST_WHOLE).round().cast(pl.Int64)
        if isinstance(self.dtype, pl.Datetime):
            return whole.cast(pl.Datetime("us", self.dtype.time_zone)).cast(self.dtype)
        return whole.cast(self.dtype)


def _loosely(key: str) -> str:
    return {"true": "1", "false": "0"}.get(key, key.removesuffix(".0"))


def _numbers(cells: pl.Series) -> Floats:
    if cells.dtype == pl.Datetime:
        cells = cells.dt.cast_time_unit("us")
    return without_huge(as_floats(cells.cast(pl.Float64) if cells.dtype.is_numeric() else cells))


@dataclass(frozen=True)
class Encoder:
    columns: tuple[ColumnEncoder, ...]

    @classmethod
    def fit(cls, cells: Mapping[str, pl.Series], most_levels: int = MOST_LEVELS) -> "Encoder":
        return cls(
            tuple(ColumnEncoder.fit(name, column, most_levels) for name, column in cells.items())
        )

    @property
    def width(self) -> int:
        """Of the space."""
        return sum(encoder.width for encoder in self.columns)

    def codes(self, cells: Mapping[str, pl.Series]) -> Floats:
        """A column for each: its number, or its level's place. Missing values are NaN."""
        return np.column_stack([encoder.codes(cells[encoder.name]) for encoder in self.columns])

    def space(
        self, cells: Mapping[str, pl.Series], weights: Mapping[str, float] | None = None
    ) -> NDArray[np.float32]:
        """Coordinates for distances: numbers standardised, levels one-hot, missing at the centre.

        `weights` multiply the coordinates of the columns that they name.
        """
        parts = [
            encoder.space(encoder.codes(cells[encoder.name])).astype(np.float32)
            * (weights or {}).get(encoder.name, 1)
            for encoder in self.columns
        ]
        return np.hstack(parts)

    def decode(self, codes: Floats) -> list[pl.Series]:
        """Without their names, which Polars might take for patterns."""
        return [encoder.decode(codes[:, at]) for at, encoder in enumerate(self.columns)]
