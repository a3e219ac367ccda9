"""A reading against its declared reference channel: S = aq + c, fitted window by window."""

import math
from collections.abc import Iterator

import numpy as np

from tabwitness.checks.sequence import Sequence
from tabwitness.findings import Cost, Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, listing, number
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.change_point import autocorrelation_time
from tabwitness.stats.lines import Line, fit_line

_WINDOWS, _WINDOW_ROWS = 10, 20
# The windows' readings of one true value differ by this many standard errors, and of the
# reading's own standard deviations.
_CLEAR, _SIZE = 6.5, 0.15
_ADVICE = "Recalibrate it in each time window with: tabwitness clean --accept drift"


def find_reference_drift(sequence: Sequence) -> Iterator[Finding]:
    dataset = sequence.dataset
    for column in (column for column in dataset.columns if column.screened.is_numeric):
        reference = dataset.by_name.get(column.screened.declared.reference or "")
        if reference and reference is not column and reference.screened.is_numeric:
            yield from _against(sequence, column.name, reference.name)


def fit_windows(reading: Floats, truth: Floats) -> tuple[list[Ints], list[Line]]:
    """Equal blocks of the rows that have both, and the line in each. Empty if too few do."""
    both = np.flatnonzero(~np.isnan(reading + truth))
    if len(both) < 2 * _WINDOW_ROWS:
        return [], []
    windows = np.array_split(both, min(_WINDOWS, len(both) // _WINDOW_ROWS))
    return windows, [fit_line(truth[rows], reading[rows]) for rows in windows]


def _against(sequence: Sequence, name: str, reference: str) -> Iterator[Finding]:
    reading, truth = sequence.values(name), sequence.values(reference)
    windows, lines = fit_windows(reading, truth)
    if not windows:
        return
    both = np.concatenate(windows)
    residuals = np.concatenate(
        [_residuals(line, truth[w], reading[w]) for line, w in zip(lines, windows, strict=True)]
    )
    noise = residuals.std() * math.sqrt(autocorrelation_time(residuals))
    for value in np.quantile(truth[both], [0.5, 0.1, 0.9]).tolist():
        readings = np.array([line.intercept + line.slope * value for line in lines])
        errors = np.array([_error(truth[rows], value, noise) for rows in windows])
        clear = _clear_differences(readings, errors)
        if clear.max() >= _SIZE * reading[both].std() > 0:
            break
    else:
        yield from _unstable_slope(sequence, name, reference, windows, lines)
        return
    early, late = sorted(divmod(int(clear.argmax()), len(windows)))
    dates = [_middle(sequence, windows[at]) for at in (early, late)]
    first, second = contrast(readings[early], readings[late])
    yield Finding(
        "drift",
        Level.WARNING,
        f"{name} drifts against its reference, {reference}.",
        (name,),
        _ADVICE,
        len(both),
        f"When {reference} is {number(value)}, it reads {first} around {dates[0]} and {second} "
        f"around {dates[1]}.",
        Cost("reading", float(readings[late]), float(readings[early])),
        evidence=tuple(
            f"Around {date}, the slope is {number(lines[at].slope)} and the intercept "
            f"{number(lines[at].intercept)}."
            for date, at in zip(dates, (early, late), strict=True)
        ),
        exhibit=_chart(sequence, name, reference, both),
    )


def _unstable_slope(
    sequence: Sequence, name: str, reference: str, windows: list[Ints], lines: list[Line]
) -> Iterator[Finding]:
    """Slow swings in the reading can hide a moving level, but they hardly blur a slope."""
    reading, truth = sequence.values(name), sequence.values(reference)
    both = np.concatenate(windows)
    # A curved response gives each season its own slope, though the instrument has not changed.
    squares = np.square(truth - truth[both].mean())
    bends = np.concatenate(
        [_residuals(fit_line(truth[w], squares[w]), truth[w], squares[w]) for w in windows]
    )
    straight = reading - fit_line(bends, reading[both]).slope * squares
    slopes, errors = np.array([_slope(truth[rows], straight[rows]) for rows in windows]).T
    # A window's own error may be small by chance.
    clear = _clear_differences(slopes, np.maximum(errors, np.median(errors)))
    if not clear.max() * truth[both].std() >= _SIZE * reading[both].std() > 0:
        return
    early, late = sorted(divmod(int(clear.argmax()), len(windows)))
    dates = [_middle(sequence, windows[at]) for at in (early, late)]
    first, second = contrast(lines[early].slope, lines[late].slope)
    high = float(np.quantile(truth[both], 0.9))
    readings = [lines[at].intercept + lines[at].slope * high for at in (early, late)]
    yield Finding(
        "drift",
        Level.WARNING,
        f"{name} has an unstable calibration against its reference, {reference}.",
        (name,),
        _ADVICE,
        len(both),
        f"It moves by {first} for each unit of {reference} around {dates[0]}, and by {second} "
        f"around {dates[1]}.",
        Cost("slope", lines[late].slope, lines[early].slope),
        evidence=(
            f"In {len(windows)} windows, in order, the slope is "
            f"{listing((number(line.slope) for line in lines), _WINDOWS)}.",
            "When {} is {}, it reads {} at the first of these times and {} at the second.".format(
                reference, number(high), *contrast(*readings)
            ),
        ),
        exhibit=_chart(sequence, name, reference, both),
    )


def _slope(truth: Floats, reading: Floats) -> tuple[float, float]:
    """With a standard error that allows for uneven noise and for autocorrelation."""
    line, centred = fit_line(truth, reading), truth - truth.mean()
    if not centred.any():
        return line.slope, math.inf
    influence = centred * _residuals(line, truth, reading) / np.square(centred).sum()
    return line.slope, math.sqrt(np.square(influence).sum() * autocorrelation_time(influence))


def _clear_differences(estimates: Floats, errors: Floats) -> Floats:
    """Between each two windows, or 0 where noise could explain it."""
    apart = np.subtract.outer(estimates, estimates)
    return np.where(apart >= _CLEAR / math.sqrt(2) * np.hypot.outer(errors, errors), apart, 0)


def _middle(sequence: Sequence, window: Ints) -> str:
    return sequence.when(int(window[len(window) // 2]))


def _chart(sequence: Sequence, name: str, reference: str, both: Ints) -> Exhibit:
    reading, truth = sequence.values(name), sequence.values(reference)
    offset = _residuals(fit_line(truth[both], reading[both]), truth, reading)
    return Exhibit(
        charts=(sequence.trace(offset, f"{name} minus its prediction from {reference}"),)
    )


def _residuals(line: Line, truth: Floats, reading: Floats) -> Floats:
    return reading - line.intercept - line.slope * truth


def _error(truth: Floats, value: float, noise: float) -> float:
    """Of a window's fitted reading at `value`."""
    spread = float(np.square(truth - truth.mean()).sum())
    if not spread:
        return math.inf
    return noise * math.sqrt(1 / len(truth) + (value - truth.mean()) ** 2 / spread)
