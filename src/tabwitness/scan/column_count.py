"""The second pass over one column: exact counts and statistics, with missing codes left out."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tabwitness.io.merging import merged
from tabwitness.io.types.cells import counts_of
from tabwitness.scan.plan import ColumnPlan, Watch
from tabwitness.scan.typed import as_floats, finite
from tabwitness.stats.arrays import Floats, Ints, Mask
from tabwitness.stats.moments import Moments

EXAMPLE_ROWS = 10
# Blocks of the table, by time or by row, in which missing values and flagged cells are counted.
STRETCHES = 48
_STRAY_WORDS = 500


@dataclass(frozen=True)
class Place:
    """Where a batch's rows lie in the table."""

    offset: int
    stretch: Ints

    def spread(self, rows: Mask) -> Ints:
        return np.bincount(self.stretch[rows], minlength=STRETCHES)


@dataclass(frozen=True)
class Hits:
    """The cells that a watch matched."""

    count: int
    rows: tuple[int, ...]  # the first few, counted from 1
    spread: Ints
    inside: Moments = field(default_factory=Moments)
    outside: Moments = field(default_factory=Moments)  # the column without them or its codes

    @classmethod
    def of(cls, matched: Mask, place: Place, *moments: Moments) -> "Hits":
        rows = np.flatnonzero(matched)
        examples = tuple((rows[:EXAMPLE_ROWS] + place.offset + 1).tolist())
        return cls(len(rows), examples, place.spread(matched), *moments)

    def merge(self, other: "Hits") -> "Hits":
        return merged(self, other, rows=tuple(sorted(self.rows + other.rows)[:EXAMPLE_ROWS]))


NO_HITS = Hits(0, (), np.zeros(STRETCHES, np.int64))


@dataclass(frozen=True)
class ColumnCount:
    missing: Hits  # blanks, codes and strays together
    hits: dict[Watch, Hits]
    strays: Hits  # cells that neither fit the type nor are watched
    stray_words: Counter[str]
    infinite: Hits
    moments: Moments
    histogram: Ints  # the first and last bins take all that lies outside the planned ones
    extremes: tuple[int, ...]  # of whole numbers, which a float might round

    def merge(self, other: "ColumnCount") -> "ColumnCount":
        hits = {watch: own.merge(other.hits[watch]) for watch, own in self.hits.items()}
        words = first_words(self.stray_words + other.stray_words)
        ends = self.extremes + other.extremes
        extremes = (min(ends), max(ends)) if ends else ()
        return merged(self, other, hits=hits, stray_words=words, extremes=extremes)


def first_words(words: Counter[str]) -> Counter[str]:
    """Cut by spelling and not by count, so that the counts kept are exact."""
    if len(words) <= _STRAY_WORDS:
        return words
    kept = sorted(words, key=lambda word: (len(word), word))[:_STRAY_WORDS]
    return Counter({word: words[word] for word in kept})


def without_codes(column: pl.Series, missing: tuple[Watch, ...]) -> pl.Series:
    """The column with its missing-value codes turned into nulls."""
    for watch in missing:
        if column.dtype == pl.String:
            column = column.set(pl.Series(watch.among_text(column)), None)
        elif not watch.texts:
            column = column.set(pl.Series(watch.among(as_floats(column))), None)
    return column


def count_column(
    raw: pl.Series, clean: pl.Series, strays: pl.Series | None, plan: ColumnPlan, place: Place
) -> ColumnCount:
    """`clean` is `raw` without its codes."""
    nothing = np.zeros(len(raw), bool)
    is_text = raw.dtype == pl.String
    values: Floats = np.empty(0) if is_text else as_floats(clean)
    kept = finite(values)
    moments = Moments.of(kept)
    hits = {}
    loose = nothing if strays is None else strays.is_not_null().to_numpy()
    for watch in plan.missing + plan.watches:
        if watch.texts or is_text:
            text = raw if is_text else strays
            matched = nothing if text is None else watch.among_text(text)
            hits[watch] = Hits.of(matched, place)
            loose = loose & ~matched
        else:
            seen = as_floats(raw) if watch in plan.missing else values
            matched = watch.among(seen)
            outside = moments if watch in plan.missing else Moments.of(finite(values[~matched]))
            hits[watch] = Hits.of(matched, place, Moments.of(finite(seen[matched])), outside)
    words = counts_of(strays.filter(pl.Series(loose))) if strays is not None else Counter()
    extremes = (clean.min(), clean.max()) if clean.dtype == pl.Int64 else ()
    return ColumnCount(
        Hits.of(clean.is_null().to_numpy() if clean.has_nulls() else nothing, place),
        hits,
        Hits.of(loose, place),
        first_words(words),
        Hits.of(nothing if is_text else np.isinf(values), place),
        moments,
        _histogram(kept, plan.bins),
        tuple(end for end in extremes if isinstance(end, int)),
    )


def _histogram(values: Floats, bins: tuple[float, float, int] | None) -> Ints:
    if bins is None:
        return np.zeros(0, np.int64)
    start, width, count = bins
    with np.errstate(over="ignore"):
        places = values - start
        places /= width
    places += 1
    return np.bincount(places.clip(0, count + 1, out=places).astype(np.int64), minlength=count + 2)
