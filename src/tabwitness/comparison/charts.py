"""One column in both tables, drawn on one scale."""

import numpy as np

from tabwitness.comparison.levels import Levels
from tabwitness.phrasing import number, percent, shortened
from tabwitness.report.blocks import Chart, Histogram, Interval, Intervals, Mark
from tabwitness.stats.arrays import Floats
from tabwitness.stats.resampling import wilson

_BINS, _MOST_LEVELS = 30, 4
_CAPTIONS = ("Reference", "Current")


def histograms(first: Floats, second: Floats) -> tuple[Chart, ...]:
    ends = [np.quantile(values, [0.005, 0.995], method="nearest") for values in (first, second)]
    low, high = float(np.min(ends)), float(np.max(ends))
    whole = not (first % 1).any() and not (second % 1).any()
    width = float(np.ceil((high - low + 1) / _BINS)) if whole else (high - low) / _BINS or 1.0
    count = int((high - low) // width) + 1 if whole else _BINS
    charts = []
    for caption, values in zip(_CAPTIONS, (first, second), strict=True):
        inside = values[(values >= low) & (values <= high)]
        bins = np.minimum((inside - low) // width, count - 1).astype(np.int64)
        marks = [
            Mark("lower", int(np.sum(values < low)), -1, flagged=False),
            Mark("higher", int(np.sum(values > high)), 1, flagged=False),
        ]
        counts = np.bincount(bins, minlength=count).tolist()
        charts.append(
            Histogram(
                counts, number(low, 4), number(high, 4), [m for m in marks if m.count], caption
            )
        )
    return tuple(charts)


def shares_chart(
    counts: dict[str, tuple[int, int]], totals: tuple[int, int], caption: str
) -> Intervals:
    intervals = []
    for label, both in counts.items():
        for side, (count, total) in enumerate(zip(both, totals, strict=True)):
            share = wilson(count, total)
            text = f"{shortened(label, 24)}, {_CAPTIONS[side].lower()}"
            intervals.append(Interval.of(text, share, percent(share.value), side == 1))
    return Intervals(intervals, 0, max(interval.high for interval in intervals), caption=caption)


def moved_levels(levels: Levels, first: tuple[str, ...] = ()) -> dict[str, tuple[int, int]]:
    """The counts of the categories whose shares changed most, after any that must come `first`."""
    before, after = (
        {level: group.total() for level, group in side.items()} for side in levels.spellings
    )
    n, m = levels.filled(0), levels.filled(1)
    ranked = sorted(
        before.keys() | after.keys(),
        key=lambda level: (
            level not in first,
            -abs(before.get(level, 0) * m - after.get(level, 0) * n),
            level,
        ),
    )
    return {
        levels.written(level): (before.get(level, 0), after.get(level, 0))
        for level in ranked[:_MOST_LEVELS]
    }
