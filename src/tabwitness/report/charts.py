"""Geometry for the page's charts. Shapes are SVG and labels are HTML, so text never scales.

A plot on two axes has scales, ticks, and paths in a square of 1,000 units.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tabwitness.phrasing import number
from tabwitness.report.blocks import Axis, Histogram, Intervals, Plot, Series, Trace

HEIGHT = 100
# One row among a million must still show.
_LEAST_HEIGHT = 2.5
SIZE = 1000
COLOURS = 10
# Labels of more ticks than this collide on a phone.
_MOST_TICKS = 5
_MARGIN = 0.04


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


@dataclass(frozen=True)
class Scale:
    axis: Axis
    start: float  # logarithms, on a logarithmic axis
    end: float

    @classmethod
    def of(cls, axis: Axis, values: Iterable[float]) -> "Scale":
        known = [warped for value in values if math.isfinite(warped := _warped(axis, value))]
        low, high = min(known, default=0.0), max(known, default=1.0)
        margin = _MARGIN * (high - low) or 0.1 * abs(low) or 1.0
        start = low - margin if axis.start is None else _warped(axis, axis.start)
        end = high + margin if axis.end is None else _warped(axis, axis.end)
        return cls(axis, start, end if end > start else start + max(margin, abs(start)))

    def share(self, value: float) -> float:
        """From 0 to 1 within the axis, and NaN for what cannot be drawn."""
        share = (_warped(self.axis, value) - self.start) / (self.end - self.start)
        # Far points keep their direction, and the frame clips them.
        return share if math.isnan(share) else min(50.0, max(-50.0, share))

    def ticks(self) -> list[tuple[float, str]]:
        """Each one's place from 0 to 100, and its label."""
        labelled = self.axis.ticks or [(tick, self._label(tick)) for tick in self._round_values()]
        placed = [(round(100 * self.share(value), 1), label) for value, label in labelled]
        return [(place, label) for place, label in placed if 0 <= place <= 100]

    def _label(self, value: float) -> str:
        return f"{number(100 * value, 9)}%" if self.axis.percent else number(value, 12)

    def _round_values(self) -> list[float]:
        if not self.axis.log:
            return _round_between(self.start, self.end)
        powers = range(math.floor(self.start), math.ceil(self.end) + 1)
        for leads in ((1, 2, 5), (1, 3), (1,)):
            values = [lead * 10.0**power for power in powers for lead in leads]
            values = [value for value in values if 0 <= self.share(value) <= 1]
            if len(values) <= _MOST_TICKS:
                return values if len(values) > 1 else _round_between(10**self.start, 10**self.end)
        return values[:: math.ceil(len(values) / _MOST_TICKS)]


def _warped(axis: Axis, value: float) -> float:
    if not axis.log:
        return float(value)
    return math.log10(value) if value > 0 else math.nan


def _round_between(start: float, end: float) -> list[float]:
    least = (end - start) / _MOST_TICKS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(lead * power for lead in (1, 2, 5, 10) if lead * power >= least * (1 - 1e-9))
    first, last = math.ceil(start / step - 1e-9), math.floor(end / step + 1e-9)
    return [at * step for at in range(first, last + 1)]


@dataclass(frozen=True)
class Drawing:
    label: str
    style: str
    ink: str  # a CSS colour
    path: str
    spread: str  # the band or the whiskers


def scales_of(plot: Plot) -> tuple[Scale, Scale]:
    across = (value for series in plot.series for value in series.x)
    up = (
        value
        for series in plot.series
        for part in (series.y, series.low, series.high)
        for value in part
    )
    return Scale.of(plot.x, across), Scale.of(plot.y, up)


def drawings_of(plot: Plot, x: Scale, y: Scale) -> Iterator[Drawing]:
    used = 0
    for series in plot.series:
        if series.shade is not None:
            ink = f"color-mix(in oklch, var(--hot) {round(100 * series.shade)}%, var(--cold))"
        elif series.colour is not None:
            ink = f"var(--c{series.colour % COLOURS})"
        elif series.style == "guide":
            ink = "var(--quiet)"
        else:
            ink, used = f"var(--c{used % COLOURS})", used + 1
        yield Drawing(series.label, series.style, ink, *_paths(series, x, y))


def _paths(series: Series, x: Scale, y: Scale) -> tuple[str, str]:
    def placed(heights: Iterable[float]) -> list[str | None]:
        shares = zip(map(x.share, series.x), map(y.share, heights), strict=False)
        return [
            None if math.isnan(a + b) else f"{round(SIZE * a)} {round(SIZE * (1 - b))}"
            for a, b in shares
        ]

    points = list(dict.fromkeys(filter(None, placed(series.y))))
    spans = [
        (a, b) for a, b in zip(placed(series.low), placed(series.high), strict=True) if a and b
    ]
    if series.style in ("points", "cloud"):
        # A stroke of no length is a round dot, however the frame is stretched.
        return "".join(f"M{point}h0" for point in points), "".join(f"M{a}L{b}" for a, b in spans)
    outline = [low for low, _ in spans] + [high for _, high in reversed(spans)]
    line = "M" + "L".join(points) if points else ""
    return line, f"M{'L'.join(outline)}z" if spans else ""
