"""Finds the columns that restate dates: durations, ages, and years, months or weekdays."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from tabwitness.checks.inconsistent_columns.equations import established
from tabwitness.checks.inconsistent_columns.integer_fit import middle
from tabwitness.checks.inconsistent_columns.operands import FEWEST_ROWS, Operand, Operands
from tabwitness.checks.inconsistent_columns.relations import DAY, UNITS, DatePart, Sum, part_of
from tabwitness.scan.typed import finite
from tabwitness.stats.arrays import Floats

_MOST_DATES = 10  # which makes 45 pairs
# A column is tried as a duration if it moves in step with one in this share of the rows.
_IN_STEP = 0.6
# How many values each part has, for those that may be written as names or in another numbering.
_CODED = {"month": 12, "weekday": 7, "quarter": 4}
_PARTS = ("year", "year and month", "day", "hour", *_CODED)


def find_durations(operands: Operands) -> Iterator[Sum]:
    dates = [operand for operand in operands.searched if operand.is_date][:_MOST_DATES]
    numbers = [operand for operand in operands.searched if operand.kind == "number"]
    if not dates or not numbers:
        return
    table = np.array([operands.searched[operand] for operand in numbers])
    steps = np.array([operand.step for operand in numbers])[:, None]
    taken = set[Operand]()
    # With one date, the other end is the day of the export.
    for ends in (*combinations(dates, 2), *combinations(dates, 1)):
        seconds = -operands.searched[ends[0]]
        if len(ends) == 2:
            seconds = seconds + operands.searched[ends[1]]
            if np.sum(seconds < 0) > np.sum(seconds > 0):
                ends, seconds = ends[::-1], -seconds
        # Rows are compared in twos, which takes out the constant.
        moved, grown = np.diff(seconds), np.diff(table)
        rows = np.abs(moved) > 0
        moved, grown = moved[rows], grown[:, rows]
        for unit, size in UNITS.items():
            telling = ~np.isnan(grown) & (np.abs(moved / size) > steps)
            in_step = np.abs(grown - moved / size) <= steps + 0.01 * np.abs(grown)
            likely = (in_step & telling).sum(axis=1) > _IN_STEP * telling.sum(axis=1).clip(5)
            for result in (numbers[at] for at in np.flatnonzero(likely)):
                weights = (1.0, -1 / size, 1 / size) if len(ends) == 2 else (1.0, 1 / size)
                equation = Sum((result, *ends[::-1]), weights, unit=unit)
                if result not in taken and (settled := _settled(equation, operands)):
                    taken.add(result)
                    yield settled


def _settled(equation: Sum, operands: Operands) -> Sum | None:
    """A duration may be rounded either way or count both ends, which the constant takes up."""
    excess = finite(equation.excess([operands.sampled[o] for o in equation.operands]))
    constant, step = float(middle(excess)), equation.operands[0].step
    if len(equation.operands) == 3 and abs(constant) > 1.5:
        return None
    # Months and years differ in length, and one may count calendar days between times.
    step = max(step, 0.1 if UNITS[equation.unit] > 7 * DAY else 1e-6)
    tolerances = 0.6 * step, 1.1 * step, 2.2 * step
    variants = (replace(equation, constant=constant, tolerance=t) for t in tolerances)
    return established(variants, operands)


def find_date_parts(operands: Operands) -> Iterator[DatePart]:
    dates = [operand for operand in operands.searched if operand.is_date][:_MOST_DATES]
    parts = {
        (date, part): part_of(operands.searched[date], part) for date in dates for part in _PARTS
    }
    for operand, values in operands.searched.items():
        if not dates or operand.is_date or operand.step < 1:
            continue
        levels, options = len(np.unique(finite(values))), []
        for (date, part), plain in parts.items():
            known = ~np.isnan(plain + values)
            if known.sum() < FEWEST_ROWS:
                continue
            codes, written = tuple[float, ...](), plain[known]
            if 2 < levels <= _CODED.get(part, 0) + 2 and part in _CODED:
                codes = _codes(written, values[known])
                written = np.array(codes)[written.astype(np.int64)]
            elif operand.labels:
                continue
            leeway = DAY / 2 if date.kind == "datetime" and part != "hour" else 0.0
            equation = DatePart((operand, date), part, codes, 3 * DAY if part == "year" else leeway)
            options.append((np.mean(written == values[known]), equation))
        if options:
            share, equation = max(options, key=lambda option: option[0])
            if share > _IN_STEP and (settled := established([equation, equation], operands)):
                yield settled


def _codes(parts: Floats, values: Floats) -> tuple[float, ...]:
    """The usual value for each part. All NaN unless each has its own."""
    codes = np.full(13, np.nan)
    for part in np.unique(parts):
        written, counts = np.unique(values[parts == part], return_counts=True)
        if counts.max() > max(2, counts.sum() / 2):
            codes[int(part)] = written[counts.argmax()]
    known = finite(codes)
    return tuple(codes.tolist()) if len(set(known)) == len(known) else (np.nan,) * len(codes)
