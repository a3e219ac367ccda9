"""Whether a far value looks like an instrument error, a rare event or a slip of units."""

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
    """What it looks like, and the reason with what would refute it."""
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
            "rows. An outside record that shows nothing there would refute that.",
        )
    if factor := _factor(column, hits):
        return (
            "a slip of units",
            f"Divided by {number(factor, 4)}, it is an ordinary value. A source that gives the "
            "same figure in the usual unit would refute that.",
        )
    if column.screened.is_numeric and own.any():
        far = as_floats(cells[column.name])[own]
        right = corrections(far, column.screened.body)
        if (slips := np.flatnonzero(~np.isnan(right))).size > len(far) / 2:
            return (
                "a slip of the sign or the decimal point",
                f"{number(far[slips[0]], 6)} would be ordinary as {number(right[slips[0]], 6)}. "
                "A second source with the same value would refute that.",
            )
    alone = not _other_measures(dataset.surveyed, column, dataset)
    if lasts and hits.inside.low < hits.inside.high and alone:
        return (
            "a rare event",
            "It lasts for several rows. A second instrument that shows nothing then would refute "
            "that.",
        )
    return (
        "an instrument or entry error",
        "The other columns are calm there. A second source with the same value would refute that.",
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
