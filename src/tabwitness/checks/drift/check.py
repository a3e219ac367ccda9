"""Columns whose distribution changes along the table, and readings that leave their reference."""

import math
from collections.abc import Iterator

import numpy as np

from tabwitness.checks.check import Changes, Check, Gate, Repairer
from tabwitness.checks.context import AuditContext
from tabwitness.checks.drift.reference_channel import find_reference_drift, fit_windows
from tabwitness.checks.sequence import Sequence
from tabwitness.dataset.dataset import DatasetColumn
from tabwitness.dataset.repairs import Recalibrate, decimals_for
from tabwitness.errors import InputError
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable, Skipped
from tabwitness.levels import Level
from tabwitness.models.encoder import count_levels, level_codes
from tabwitness.phrasing import contrast, percent, quoted
from tabwitness.stats.arrays import Floats
from tabwitness.stats.change_point import Change, find_changes

_FEWEST_ROWS, _MOST_COLUMNS, _MOST_LEVELS = 48, 100, 4
# The false-alarm rate for the whole table, and the least Kolmogorov-Smirnov distance worth telling.
_RATE, _DISTANCE = 0.01, 0.15
# Dividing by a slope that the data hardly support would blow the noise up.
_LEAST_CORRELATION = 0.5


def find_drift(context: AuditContext) -> Iterator[Finding]:
    if not context.source.ordered and not context.roles.follows_time:
        raise NotApplicable("A Spark DataFrame's rows have no order. Pass --time to give one.")
    sequence = context.sequence
    if len(sequence.order) < _FEWEST_ROWS:
        raise Skipped(f"At least {_FEWEST_ROWS} rows are needed to distinguish drift from noise.")
    yield from find_reference_drift(sequence)
    skipped = {*context.time_columns, *context.id_columns, *context.entity_columns}
    skipped |= {change.column for change in context.unit_changes}
    columns = [
        column for column in context.columns if column.holds_values and column.name not in skipped
    ]
    columns.sort(key=lambda column: column.name != context.passport.target)
    tested = [
        (c, marks)
        for c in columns[:_MOST_COLUMNS]
        if (marks := _indicators(c, sequence)) is not None
    ]
    changes = find_changes([marks for _, marks in tested], sequence.times, _DISTANCE)
    for (column, indicators), change in zip(tested, changes, strict=True):
        if change.p_value is not None and change.p_value <= _RATE:
            yield _finding(column, indicators, change, sequence)
    if changes and all(change.p_value is None for change in changes):
        raise Skipped(
            "The columns are too autocorrelated, for a table of this length, to test for drift."
        )


def _indicators(column: DatasetColumn, sequence: Sequence) -> Floats | None:
    cells = sequence.dataset.studied[column.name]
    if column.type == "string":
        commonest = count_levels(cells)["level"].head(_MOST_LEVELS).to_list()
        values = level_codes(cells, commonest, _MOST_LEVELS)[sequence.order]
        marks = values == np.arange(_MOST_LEVELS)[:, None]
    else:
        values = sequence.values(column.name)
        known = values[~np.isnan(values)]
        # A counter, a part of the date, or no value at all.
        if (np.diff(known) >= 0).all() or cells.drop_nulls().is_sorted():
            return None
        cuts = np.unique(np.quantile(np.sort(known), [0.1, 0.3, 0.5, 0.7, 0.9], method="lower"))
        marks = values <= cuts[:, None]
    filled = ~np.isnan(values)
    if filled.sum() < _FEWEST_ROWS:
        return None
    shares = np.count_nonzero(marks, axis=1) / filled.sum()  # a missing value has no mark
    varying = (shares >= 0.02) & (shares <= 0.98)
    return np.where(filled, marks[varying], np.nan).T if varying.any() else None


def _finding(
    column: DatasetColumn, indicators: Floats, change: Change, sequence: Sequence
) -> Finding:
    dataset, at = sequence.dataset, change.at
    if column.screened.is_numeric:
        values = sequence.values(column.name)
        parts = [part[~np.isnan(part)] for part in (values[:at], values[at:])]
        means, spreads = [float(p.mean()) for p in parts], [float(p.std()) for p in parts]
        wider = abs(spreads[0] - spreads[1]) > abs(means[0] - means[1])
        cost = Cost("standard deviation", *spreads) if wider else Cost("mean", *means)
        before, after = map(column.with_unit, contrast(cost.as_is, cost.corrected))
        price = f"Its {cost.measure} is {before} before and {after} after."
        chart = sequence.trace(values, f"{column.name}: median and quartiles", at)
    else:
        shares = [np.nanmean(part, axis=0) for part in (indicators[:at], indicators[at:])]
        moved = int(np.abs(shares[0] - shares[1]).argmax())
        example = int(sequence.order[np.argmax(indicators[:, moved] == 1)])
        level = quoted(str(dataset.studied[column.name][example]))
        cost = Cost(f"share of {level}", float(shares[0][moved]), float(shares[1][moved]))
        price = (
            f"{level} is {percent(cost.as_is)} of rows before and {percent(cost.corrected)} after."
        )
        chart = sequence.trace(
            indicators[:, moved], f"{column.name}: proportion of {level}", at, shares=True
        )
    later, examples = sequence.rows_from(at, column.name)
    timed = dataset.roles.follows_time
    return Finding(
        "drift",
        Level.WARNING if timed else Level.NOTE,
        f"{column.name} drifts {'over time' if timed else 'with the row order'}, most sharply "
        f"around {sequence.when(at)}.",
        (column.name,),
        "Find out what changed. Test on the latest rows, and analyse the two periods separately."
        if timed
        else "If the rows are in time order, pass --time. If they were sorted, shuffle them before "
        "you split.",
        later,
        price,
        cost,
        evidence=(
            f"The distance between the distributions before and after is {change.distance:.2f}, on "
            "a scale from 0 to 1.",
            f"A block permutation test gives p = {math.ceil((change.p_value or 1) * 1000) / 1000}, "
            "adjusted for testing all columns.",
        ),
        rows=examples[:1],
        exhibit=Exhibit(charts=(chart,)),
    )


def _recalibrate(finding: Finding, column: DatasetColumn, context: AuditContext) -> Changes:
    reference = context.by_name.get(column.screened.declared.reference or "")
    if (
        reference is None
        or finding.cost is None
        or finding.cost.measure not in ("reading", "slope")
    ):
        return
    sequence = context.sequence
    windows, lines = fit_windows(sequence.values(column.name), sequence.values(reference.name))
    weak = min(abs(line.correlation) for line in lines) < _LEAST_CORRELATION
    if weak or len({line.slope > 0 for line in lines}) > 1:
        raise InputError(
            f"In some periods {quoted(column.name)} is barely correlated with "
            f"{quoted(reference.name)}, so it cannot be recalibrated. Leave out --accept drift."
        )
    middles = np.array([np.median(sequence.times[rows]) for rows in windows])
    slopes, intercepts = np.array([(line.slope, line.intercept) for line in lines]).T
    change = Recalibrate(middles, slopes, intercepts, decimals_for(reference))
    yield f"corrected to the scale of {reference.name}", change


DRIFT = Check(
    "drift",
    find_drift,
    "No column shows statistically significant drift.",
    redacted="The distribution drifts",
    redacted_advice="Test on the latest rows.",
    gathered=(3, "{} show drift"),
    repairer=Repairer(
        cells=_recalibrate,
        # Only drift from a reference has a repair.
        sought=lambda dataset: any(
            column.screened.declared.reference for column in dataset.columns
        ),
    ),
    gate=Gate.TRAIT,
)
