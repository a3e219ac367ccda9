"""The target of every row, and the strata that a split keeps in proportion."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.models.target import MOST_CLASSES, MOST_NUMBERED_CLASSES
from tabwitness.phrasing import literal
from tabwitness.scan.spilled import Spilled, Spool, spans
from tabwitness.scan.typed import as_floats
from tabwitness.splitting.piecewise import FloatColumn, Narrow, finite_values
from tabwitness.stats.arrays import Floats, Ints, run_starts

# A text with more values is no class label. Its later values share one stratum.
_MOST_LABELS = 1000
# Tenths hold a quantity's shape, and each needs enough rows to reach every set.
_BINS, _ROWS_A_BIN = 10, 20


@dataclass(frozen=True)
class Coding:
    """How a target's cells become numbers. Those of its batches are merged in order."""

    labels: tuple[str, ...] = ()  # of a text, as they first appear, with one too many at most
    levels: tuple[float, ...] = ()  # of a number, in order, likewise

    @classmethod
    def of(cls, cells: pl.Series) -> "Coding":
        if _is_number(cells):
            return cls(levels=tuple(_levels(_numbers(cells), MOST_NUMBERED_CLASSES).tolist()))
        labels = cells.cast(pl.String).drop_nulls().unique(maintain_order=True)
        return cls(tuple(labels.head(_MOST_LABELS + 1)))

    def merge(self, later: "Coding") -> "Coding":
        labels = tuple(dict.fromkeys(self.labels + later.labels))[: _MOST_LABELS + 1]
        levels = sorted({*self.levels, *later.levels})[: MOST_NUMBERED_CLASSES + 1]
        return Coding(labels, tuple(levels))

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a quantity."""
        if len(self.labels) > _MOST_LABELS:
            return (*self.labels[:_MOST_LABELS], "any other value")
        if self.labels:
            return self.labels
        count, fractional = len(self.levels), any(level % 1 for level in self.levels)
        if count > 2 and (count > MOST_NUMBERED_CLASSES or fractional):
            return ()
        return tuple(map(literal, self.levels))

    def values(self, cells: pl.Series) -> Floats:
        """A class's position in `classes`, or the quantity. NaN where it is missing."""
        if _is_number(cells):
            return self.ranked(_numbers(cells))
        text, places = cells.cast(pl.String), {label: at for at, label in enumerate(self.labels)}
        codes = text.replace_strict(places, default=_MOST_LABELS, return_dtype=pl.Float64)
        return np.where(text.is_null().to_numpy(), np.nan, codes.to_numpy())

    def ranked(self, numbers: Floats) -> Floats:
        if self.labels or not self.classes:
            return numbers
        return np.where(np.isnan(numbers), np.nan, np.searchsorted(self.levels, numbers))


@dataclass(frozen=True)
class Outcome:
    name: str
    values: FloatColumn  # as `Coding.values`
    classes: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, batches: Iterable[pl.Series]) -> "Outcome":
        """In one pass. A label's position is final once it is seen, but a number's is not."""
        coding, values = Coding(), Spilled(Spool(), np.float64)
        for cells in batches:
            coding = coding.merge(Coding.of(cells))
            values.append(_numbers(cells) if _is_number(cells) else coding.values(cells))
        if coding.classes and not coding.labels:
            values = Spilled.of((coding.ranked(own) for _, own in values.pieces()), np.float64)
        return cls(name, values, coding.classes)

    def strata(self) -> Narrow:
        """A label for each row. The rows with no target are a stratum too."""
        edges = self.edges()
        strata: Narrow = np.empty(len(self.values), np.min_scalar_type(len(edges)))
        for at in spans(len(strata)):
            strata[at] = strata_of(self.values[at], edges)
        return strata

    def edges(self) -> Floats:
        if self.classes:
            return np.arange(len(self.classes), dtype=np.float64)
        known = finite_values(self.values)
        levels = _levels(known, MOST_CLASSES)
        if len(levels) <= min(MOST_CLASSES, len(known) / _ROWS_A_BIN):
            return levels
        bins = int(np.clip(len(known) // _ROWS_A_BIN, 2, _BINS))
        shares = np.arange(1, bins + 1) / bins
        return np.unique(np.quantile(known, shares, method="lower", overwrite_input=True))


def strata_of(values: Floats, edges: Floats) -> Ints:
    """Edges from a sample may end below the greatest value, which then joins the last stratum."""
    return np.where(np.isnan(values), len(edges), np.searchsorted(edges[:-1], values))


def _is_number(cells: pl.Series) -> bool:
    return cells.dtype.is_numeric() or cells.dtype.is_temporal()


def _numbers(cells: pl.Series) -> Floats:
    numbers = as_floats(cells)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _levels(values: FloatColumn, most: int) -> Floats:
    """The different values in order, or only some of them if there are more than `most`."""
    levels = np.empty(0)
    for at in spans(len(values)):
        ordered = np.sort(np.concatenate([levels, values[at]]))
        ordered = ordered[~np.isnan(ordered)]
        levels = ordered[run_starts(ordered)[: most + 1]]
        if len(levels) > most:
            break
    return levels
