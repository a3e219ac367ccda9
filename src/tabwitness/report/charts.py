"""Geometry for the page's charts. Shapes are SVG and labels are HTML, so text never scales."""

from collections.abc import Sequence

from tabwitness.report.blocks import Histogram, Intervals, Trace

HEIGHT = 100
# One row among a million must still show.
_LEAST_HEIGHT = 2.5


def height_of(count: float, tallest: float) -> float:
    return round(min(HEIGHT, max(_LEAST_HEIGHT, HEIGHT * count / tallest)), 1) if count > 0 else 0


def columns_path(counts: Sequence[float], tallest: float) -> str:
    """One bar for each count, ten units apart."""
    return "".join(
        f"M{10 * at + 0.5} {HEIGHT}v-{height_of(count, tallest):g}h9V{HEIGHT}z"
        for at, count in enumerate(counts)
        if count > 0
    )


def tallest_of(histogram: Histogram) -> float:
    """A pile of codes may dwarf the real values, but it may not flatten them."""
    bulk = max([1, *histogram.counts])
    return max([bulk, *(min(mark.count, 2 * bulk) for mark in histogram.marks)])


def picked_counts(histogram: Histogram) -> list[int]:
    picked = [0] * len(histogram.counts)
    for mark in histogram.marks:
        if mark.side == 0:
            picked[mark.bin] = min(picked[mark.bin] + mark.count, histogram.counts[mark.bin])
    return picked


def place(chart: Intervals, value: float) -> float:
    """From 0 to 100 along the scale."""
    return round(100 * min(1, max(0, (value - chart.start) / (chart.end - chart.start))), 1)


def trace_range(chart: Trace) -> tuple[float, float]:
    known = [level for level in chart.levels if level]
    return min(level[0] for level in known), max(level[2] for level in known)


def trace_paths(chart: Trace) -> tuple[str, str]:
    """The band as a bar in each stretch, and the level as a line across each."""
    low, high = trace_range(chart)

    def y(value: float) -> float:
        return round(96 - 92 * (value - low) / (high - low), 1) if high > low else 50

    known = [(10 * at, level) for at, level in enumerate(chart.levels) if level]
    band = "".join(f"M{x} {y(level[0])}V{y(level[2])}h10V{y(level[0])}z" for x, level in known)
    return band, "".join(f"M{x} {y(level[1])}h10" for x, level in known)
