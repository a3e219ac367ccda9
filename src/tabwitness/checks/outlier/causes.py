"""Whether an outlier may be a measurement error, a rare event or a value in another unit."""

import numpy as np

from tabwitness.checks.mixed_units.rule import CONVERSIONS
from tabwitness.checks.outlier.slips import corrections
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column
from tabwitness.phrasing import listing, number
from tabwitness.scan.column_count import Hits
from tabwitness.scan.typed import as_floats

# Another column agrees when these rows lie, as a rule, in its outer 1% at either end.
_EXTREME = 0.01
_LASTING_ROWS = 3
_MOST_COLUMNS = 60


def explain_outlier(
    dataset: Dataset, column: DatasetColumn, suspect: Suspect, hits: Hits
) -> tuple[str, str]:
    """What it may be, and the reason."""
    cells = dataset.exhibited
    own = suspect.watch.among_cells(cells[column.name])
    agreeing, timed = [], dataset.roles.follows_time
    for other in _other_measures(dataset.surveyed[:_MOST_COLUMNS], column, dataset):
        if len(body := other.body) >= 15 and own.any():
            values = as_floats(cells[other.name])[own]
            outer = (values < body.quantile(_EXTREME)) | (values > body.quantile(1 - _EXTREME))
            beyond = (values < body.low) | (values > body.high)
            # Among many columns, one is extreme on a single row by chance.
            if outer.mean() > 0.5 and (own.sum() > 1 or beyond.all()):
                agreeing.append(other.name)
    steps = np.diff(hits.rows)
    lasts = timed and hits.count >= _LASTING_ROWS and bool((steps == 1).mean() > 0.7)
    if agreeing and (lasts or not timed or len(agreeing) > 1):
        return (
            "a rare event",
            f"{listing(agreeing)} {'is' if len(agreeing) == 1 else 'are'} extreme on the same "
            "rows, which suggests that the values are real.",
        )
    if factor := _factor(column, hits):
        verb, size = ("Divided", factor) if factor > 1 else ("Multiplied", 1 / factor)
        return (
            "in another unit",
            f"{verb} by {number(size, 4)}, it would be a typical value.",
        )
    if column.screened.is_numeric and own.any():
        far = as_floats(cells[column.name])[own]
        right = corrections(far, column.screened.body)
        if (slips := np.flatnonzero(~np.isnan(right))).size > len(far) / 2:
            return (
                "a sign or decimal point error",
                f"{number(far[slips[0]], 6)} would be a typical value as "
                f"{number(right[slips[0]], 6)}.",
            )
    alone = not _other_measures(dataset.surveyed, column, dataset)
    if lasts and hits.inside.low < hits.inside.high and alone:
        return (
            "a rare event",
            "It lasts for several consecutive rows, which suggests that the values are real.",
        )
    return (
        "a measurement or entry error",
        "Nothing else in the table explains it, though it could still be a real extreme value.",
    )


def _other_measures(
    columns: tuple[Column, ...], column: DatasetColumn, dataset: Dataset
) -> list[Column]:
    skipped = {column.name, *dataset.id_columns}
    return [column for column in columns if column.is_numeric and column.name not in skipped]


def _factor(column: DatasetColumn, hits: Hits) -> float | None:
    """For one value, only a narrow column makes the fit of a factor mean anything."""
    body = column.screened.body
    if not column.screened.is_numeric or not len(body):
        return None
    low, high = body.quantile(0.02), body.quantile(0.98)
    if low <= 0 or (high > 2 * low and hits.count < 3):
        return None
    fitting = [
        c.scale
        for c in CONVERSIONS
        if not c.offset
        and "metres" not in (c.usual, c.other)
        # Any value about twice the usual one fits pounds or inches.
        and (hits.count >= 3 or high <= 1.5 * low or not 0.2 < c.scale < 5)
        and low <= hits.inside.low / c.scale
        and hits.inside.high / c.scale <= high
    ]
    return min(fitting, key=lambda scale: abs(hits.inside.mean / scale - body.median), default=None)
