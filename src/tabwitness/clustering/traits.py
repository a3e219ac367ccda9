"""What sets each cluster apart from all the other rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from tabwitness.models.encoder import ColumnEncoder, Encoder
from tabwitness.phrasing import number, percent, quoted
from tabwitness.stats.arrays import Floats, Ints

MOST_TRAITS = 6
# Smaller differences are no way to tell a cluster's rows from the others.
_LEAST_SHIFT, _LEAST_POINTS, _LEAST_RATIO = 0.4, 0.15, 1.6
# A few rows' standard deviation is mostly chance.
_FEWEST_FOR_SPREAD = 20
# Puts a statistic of the named column into words.
Measure = Callable[[str, float], str]
Kind = Literal["mean", "spread", "level", "empty"]


@dataclass(frozen=True)
class Trait:
    column: str
    kind: Kind
    level: str | None
    inside: float  # a mean, a standard deviation or a share
    outside: float
    effect: float  # Cohen's d, a ratio of standard deviations, or a difference of shares
    strength: float  # from 0 to 1, and comparable between the kinds
    short: str
    text: str


@dataclass(frozen=True)
class Tally:
    """One column's sums in each cluster, which add up over batches."""

    column: ColumnEncoder
    # For a number: the count, and the sums of standard scores and of their squares. For a
    # category: the count of each code.
    sums: Floats

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.column, self.sums + other.sums)

    @property
    def known(self) -> Floats:
        return np.asarray(self.sums.sum(axis=1) if self.column.categorical else self.sums[:, 0])


def tally(
    coding: Encoder, cells: Mapping[str, pl.Series], labels: Ints, clusters: int
) -> Iterator[Tally]:
    for column in coding.columns:
        codes = column.codes(cells[column.name])
        known = ~np.isnan(codes)
        codes, own = codes[known], labels[known]
        if column.categorical:
            width = len(column.levels) + 1
            counts = np.bincount(own * width + codes.astype(np.int64), minlength=clusters * width)
            yield Tally(column, counts.reshape(clusters, width).astype(np.float64))
        else:
            scores = (codes - column.centre) / column.spread
            sums = [np.bincount(own, scores**power, clusters) for power in range(3)]
            yield Tally(column, np.column_stack(sums).astype(np.float64))


def traits_of(tallies: Sequence[Tally], sizes: Ints, at: int, measure: Measure) -> list[Trait]:
    """The strongest first, and one for a column. Empty if nothing stands out."""
    traits = []
    for tally in tallies:
        inside, outside = tally.sums[at], np.delete(tally.sums, at, axis=0).sum(axis=0)
        known = tally.known[at], tally.known.sum() - tally.known[at]
        found = [
            _missingness(
                tally.column, 1 - known[0] / sizes[at], 1 - known[1] / (sizes.sum() - sizes[at])
            )
        ]
        if min(known) and tally.column.categorical:
            found.append(_level(tally.column, inside / known[0], outside / known[1]))
        elif min(known):
            found.append(_number(tally.column, inside, outside, measure))
        traits += sorted(filter(None, found), key=lambda trait: -trait.strength)[:1]
    return sorted(traits, key=lambda trait: -trait.strength)[:MOST_TRAITS]


def repeated_column(tallies: Sequence[Tally]) -> str | None:
    """A category whose levels decide the clusters, for all but one row in a hundred."""
    for tally in tallies:
        decisive = (
            tally.column.categorical and tally.sums.max(axis=0).sum() >= 0.99 * tally.sums.sum()
        )
        if (
            decisive
            and tally.known.min()
            and len(set(tally.sums.argmax(axis=0))) == len(tally.sums)
        ):
            return tally.column.name
    return None


def _number(
    column: ColumnEncoder, inside: Floats, outside: Floats, measure: Measure
) -> Trait | None:
    counts, totals, squares = np.array([inside, outside]).T
    means = totals / counts
    variances = np.maximum(squares / counts - means**2, 0)
    pooled = np.sqrt(counts @ variances / max(counts.sum() - 2, 1))
    shift = float((means[0] - means[1]) / max(pooled, 1e-6))
    name = column.name
    if abs(shift) >= _LEAST_SHIFT:
        plain = means * column.spread + column.centre
        # Rounding leaves a mean of zeros a hair off zero.
        own, other = np.where(np.abs(plain) < 1e-9 * column.spread, 0, plain).tolist()
        words = ("earlier", "later") if column.dtype.is_temporal() else ("low", "high")
        short = f"{words[shift > 0]} {name}"
        size = f"{number(abs(shift), 2)} SD" if abs(shift) < 100 else "no overlap"
        text = f"{short}: mean {measure(name, own)} against {measure(name, other)} ({size})"
        return Trait(name, "mean", None, own, other, shift, _correlation(shift), short, text)
    own, other = (np.sqrt(variances) * column.spread).tolist()
    wider, narrower = max(own, other), min(own, other)
    if counts.min() < _FEWEST_FOR_SPREAD or wider <= _LEAST_RATIO * narrower:
        return None
    if column.dtype.is_temporal() or wider < 1e-6 * column.spread:
        return None
    short = f"{'a wide' if own > other else 'a narrow'} range of {name}"
    text = f"{short}: SD {measure(name, own)} against {measure(name, other)}"
    # Halved, since a reader learns more from a shift than from a spread.
    strength = (1 - narrower / wider) / 2
    return Trait(name, "spread", None, own, other, own / max(other, 1e-300), strength, short, text)


def _correlation(shift: float) -> float:
    """Between a value and being in the cluster, if half of the rows were in it."""
    return float(abs(shift) / np.hypot(shift, 2))


def _share_trait(name: str, level: str | None, own: float, other: float, short: str) -> Trait:
    """Of a level, or else of missing values. Its strength is the same correlation, for a share."""
    middle = (own + other) / 2
    strength = float(abs(own - other) / 2 / max(np.sqrt(middle * (1 - middle)), 1e-9))
    text = f"{short}: {percent(own)} against {percent(other)}"
    kind: Kind = "empty" if level is None else "level"
    return Trait(name, kind, level, own, other, own - other, strength, short, text)


def _level(column: ColumnEncoder, inside: Floats, outside: Floats) -> Trait | None:
    leads = (inside - outside)[: len(column.levels)]
    # What a cluster is says more than what it is not, unless that is far more marked.
    at = int(leads.argmax() if leads.max() >= -leads.min() / 2 else leads.argmin())
    if abs(leads[at]) < _LEAST_POINTS:
        return None
    own, other, level = float(inside[at]), float(outside[at]), column.levels[at]
    how = ("is" if own >= 0.8 else "is more often") if own > other else "is less often"
    short = f"{column.name} {how if own else 'is never'} {quoted(level)}"
    return _share_trait(column.name, level, own, other, short)


def _missingness(column: ColumnEncoder, own: float, other: float) -> Trait | None:
    if own - other < _LEAST_POINTS:
        return None
    short = f"{column.name} is {'missing' if own >= 0.8 else 'more often missing'}"
    return _share_trait(column.name, None, float(own), float(other), short)
