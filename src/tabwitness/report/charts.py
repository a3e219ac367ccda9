"""Geometry for the page's charts. Shapes are SVG and labels are HTML, so text never scales."""

from collections.abc import Sequence

from tabwitness.report.blocks import Histogram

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
