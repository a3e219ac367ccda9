"""Geometry for plots on two axes: scales, ticks, and paths in a square of 1,000 units."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tabwitness.phrasing import number
from tabwitness.report.blocks import Axis, Plot, Series

SIZE = 1000
COLOURS = 10
# Labels of more ticks than this collide on a phone.
_MOST_TICKS = 5
_MARGIN = 0.04


@dataclass(frozen=True)
class Scale:
    axis: Axis
    start: float  # logarithms, on a logarithmic axis
    end: float

    @classmethod
    def of(cls, axis: Axis, values: Iterable[float]) -> "Scale":
        known = [one for value in values if math.isfinite(one := _warped(axis, value))]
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
        labelled = self.axis.ticks or [(one, self._label(one)) for one in self._round_values()]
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
    across = (value for one in plot.series for value in one.x)
    up = (value for one in plot.series for part in (one.y, one.low, one.high) for value in part)
    return Scale.of(plot.x, across), Scale.of(plot.y, up)


def drawings_of(plot: Plot, x: Scale, y: Scale) -> Iterator[Drawing]:
    used = 0
    for one in plot.series:
        if one.shade is not None:
            ink = f"color-mix(in oklch, var(--hot) {round(100 * one.shade)}%, var(--cold))"
        elif one.colour is not None:
            ink = f"var(--c{one.colour % COLOURS})"
        elif one.style == "guide":
            ink = "var(--quiet)"
        else:
            ink, used = f"var(--c{used % COLOURS})", used + 1
        yield Drawing(one.label, one.style, ink, *_paths(one, x, y))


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
        return "".join(f"M{one}h0" for one in points), "".join(f"M{a}L{b}" for a, b in spans)
    outline = [low for low, _ in spans] + [high for _, high in reversed(spans)]
    return "M" * bool(points) + "L".join(points), f"M{'L'.join(outline)}z" if spans else ""
