"""Columns that were scaled over the whole table, and so before any split of it."""

import math
from collections.abc import Iterator

from tabwitness.checks.check import Check
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.findings import Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import listing

_FEWEST_ROWS, _FEWEST_VALUES = 20, 15
# In standard errors. Draws from a standard normal come this close 1 time in 20,000.
_TOO_EXACT = 0.01


def find_scaling_leaks(dataset: Dataset) -> Iterator[Finding]:
    measures = [
        c for c in dataset.columns if c.type == "number" and c.count.moments.count >= _FEWEST_ROWS
    ]
    if not measures:
        raise NotApplicable(f"No column has {_FEWEST_ROWS} or more decimal numbers.")
    bar = _TOO_EXACT / math.sqrt(max(1, len(measures) / 20))
    standard = [column.name for column in measures if _is_standardised(column, bar)]
    if standard:
        yield _finding(
            dataset,
            standard,
            "a mean of exactly 0 and a standard deviation of exactly 1",
            Level.WARNING,
        )
    min_max = [column for column in measures if _is_min_max_scaled(column)]
    # A share can reach both 0 and 1 by itself, but hardly with six decimals, or in many columns.
    fine = any(map(_has_long_decimals, min_max))
    if fine or len(min_max) >= 3:
        level = (
            Level.WARNING
            if sum(c.screened.body.count_of(1) <= 2 for c in min_max) >= 2
            else Level.QUESTION
        )
        yield _finding(
            dataset, [column.name for column in min_max], "a range of exactly 0 to 1", level
        )


def _is_standardised(column: DatasetColumn, bar: float) -> bool:
    moments = column.count.moments
    off = min(abs(moments.sd - 1), abs(moments.rms - 1))
    return (
        abs(moments.mean) * math.sqrt(moments.count) < bar
        and off * math.sqrt(2 * moments.count) < bar
    )


def _is_min_max_scaled(column: DatasetColumn) -> bool:
    moments, body = column.count.moments, column.screened.body
    if (moments.low, moments.high) != (0, 1) or len(body) < _FEWEST_VALUES:
        return False
    return 0 < body.count_of(1) <= max(2, 0.02 * moments.count) and (
        _has_long_decimals(column) or body.count_of(1) <= 2
    )


def _has_long_decimals(column: DatasetColumn) -> bool:
    values = column.screened.body.values
    return bool((values.round(4) != values).mean() > 0.5)


def _finding(dataset: Dataset, names: list[str], what: str, level: Level) -> Finding:
    return Finding(
        "scaling-leak",
        level if dataset.passport.target else Level.NOTE,
        f"{listing(names)} {'has' if len(names) == 1 else 'have'} {what}, so the scaling was "
        "fitted on all these rows.",
        tuple(names),
        "Start from the unscaled values, split, and fit the scaler on the training rows alone. "
        "If this file is the training set, nothing needs to change.",
        dataset.rows,
        "A test set taken from this table has influenced the features. Scaling does not affect "
        "tree models, but other preprocessing that was fitted with it may leak more.",
        exhibit=Exhibit(),
    )


SCALING_LEAK = Check(
    "scaling-leak",
    find_scaling_leaks,
    "No column was scaled over the whole table.",
    redacted="The values were scaled over the whole table",
    redacted_advice="Scale after splitting, from the training rows alone.",
)
