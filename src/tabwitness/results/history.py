"""Row counts, missing-value rates and means over a baseline's deliveries, for the page."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from tabwitness.passports.deliveries import Delivery
from tabwitness.phrasing import counted, shortened
from tabwitness.report.blocks import Axis, Paragraph, Plot, Plots, Section, Series, Table
from tabwitness.stats.arrays import without_huge

# Of missing-value rates, and again of means: four rows of plots on a wide screen.
_MOST_PLOTS = 12
# More labels than this collide under a small plot.
_MOST_TICKS = 6
# A scale of rates reaches at least this, so that one missing cell does not look like a leap.
_LEAST_SHARE = 0.05
_GOOD_COLOUR, _NEW_COLOUR = 0, 1


def history_section(
    good: Sequence[Delivery],
    new: Delivery | None = None,
    flagged: Collection[str] = (),
    redacting_by: Mapping[str, float] | None = None,
) -> Section:
    """The `flagged` columns are plotted first.

    `redacting_by` holds the columns' standard deviations. With it no date is shown, and a mean is
    only a change in those units.
    """
    deliveries = [*good, new] if new else list(good)
    if len(deliveries) < 2:
        return Section("History", [])
    names = sorted(deliveries[-1].columns, key=lambda name: name not in flagged)
    shares = {name: _figures(deliveries, name, "missing") for name in names}
    shares = {name: values for name, values in shares.items() if any(v > 0 for v in values)}
    means = {name: _figures(deliveries, name, "mean") for name in names}
    means = {name: values for name, values in means.items() if len(_known(values)) > 1}
    mean_axis = Axis("mean")
    if redacting_by is not None:
        mean_axis = Axis("change of mean, in standard deviations")
        means = {
            name: [(mean - fmean(_known(values[: len(good)]))) / spread for mean in values]
            for name, values in means.items()
            if 0 < (spread := redacting_by.get(name, 0)) < math.inf
        }
    rows = [float(delivery.rows) for delivery in deliveries]
    plots = [_plot("Rows", rows, len(good), Axis("rows", 0))]
    for by_column, axis in ((shares, Axis("missing values", 0, percent=True)), (means, mean_axis)):
        shown = list(by_column.items())[:_MOST_PLOTS]
        plots += [_plot(shortened(name), values, len(good), axis) for name, values in shown]
    remark = "The missing-value rate is plotted for each column that has had missing values."
    if left_out := sum(max(0, len(by_column) - _MOST_PLOTS) for by_column in (shares, means)):
        remark += f" The page leaves out {counted(left_out, 'more plot')} to save space."
    table = _table(deliveries, len(good), with_dates=redacting_by is None)
    return Section("History", [Plots(plots), Paragraph(remark, quiet=True), table])


def _figures(deliveries: Sequence[Delivery], column: str, figure: str) -> list[float]:
    """NaN where a delivery lacks the column, or no longer keeps its profile."""
    values = (getattr(delivery.columns.get(column), figure, None) for delivery in deliveries)
    return list(map(float, without_huge(np.array(list(values), dtype=float))))


def _known(values: Sequence[float]) -> list[float]:
    return [value for value in values if not math.isnan(value)]


def _plot(caption: str, values: Sequence[float], good: int, y: Axis) -> Plot:
    """The first `good` values are the baseline's, and one more is the new delivery's."""
    places = range(1, len(values) + 1)
    series = [
        Series("", places[:good], values[:good], colour=_GOOD_COLOUR),
        Series("", places[:good], values[:good], "points", colour=_GOOD_COLOUR),
    ]
    if _known(values[good:]):
        series.append(Series("", places[good:], values[good:], "points", colour=_NEW_COLOUR))
    if y.start == 0:  # a margin, so that the frame cuts no point in half
        highest = max(*_known(values), _LEAST_SHARE if y.percent else 1)
        y = replace(y, start=-0.05 * highest, end=1.05 * highest)
    labelled = places[:: -math.ceil(len(places) / _MOST_TICKS)]
    ticks = [(place, _label(place, good)) for place in labelled]
    return Plot(series, Axis("delivery", ticks=ticks), y, caption, short=True)


def _label(place: int, good: int) -> str:
    return "new" if place > good else str(place)


def _table(deliveries: Sequence[Delivery], good: int, with_dates: bool) -> Table:
    head = ["Delivery", "File", "Rows"]
    rows = [
        [_label(place, good), delivery.name, f"{delivery.rows:,}"]
        for place, delivery in enumerate(deliveries, 1)
    ]
    if with_dates and any(delivery.period for delivery in deliveries):
        head.append("Period")
        for row, delivery in zip(rows, deliveries, strict=True):
            period = delivery.period
            row.append(f"{period.start.date()} to {period.end.date()}" if period else "")
    return Table(head, rows, frozenset({2}))
