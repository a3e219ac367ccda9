"""Converting the cells that are in another unit."""

import math

import numpy as np
import polars as pl

from tabwitness.checks.check import Changes
from tabwitness.checks.context import AuditContext
from tabwitness.checks.mixed_units.change_points import UnitChange
from tabwitness.checks.sequence import places_of
from tabwitness.dataset.dataset import DatasetColumn
from tabwitness.dataset.repairs import Convert, decimals_for
from tabwitness.findings import Finding
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats

# Sampled rows on either side of a change of unit, among which its exact row is sought.
_AROUND = 30


def convert_units(finding: Finding, column: DatasetColumn, context: AuditContext) -> Changes:
    for suspect in column.suspects:
        if (to := suspect.conversion) and suspect.watch == finding.exhibit.watch:
            convert = Convert(to, decimals_for(column, to.scale), suspect.watch)
            yield "converted to the usual unit", convert
    for change in context.unit_changes if finding.exhibit.charts else ():
        if change.column == column.name:
            decimals = decimals_for(column, change.conversion.scale)
            since = _exact_start(change, context)
            shared = _shared_edges(context, since)
            convert = Convert(change.conversion, decimals, None, since, shared, change.before)
            yield "converted to the earlier unit", convert


def _shared_edges(context: AuditContext, since: float) -> tuple[float, ...]:
    """Of `since` and the time before it, those that several rows have."""

    timed = context.roles.follows_time
    places = context.row_keys.pieces("times").map(lambda piece: places_of(piece, timed))
    before = max(places.map(lambda own: float(own[own < since].max(initial=-math.inf))).gathered())
    counts = places.map(lambda own: [np.sum(own == before), np.sum(own == since)]).gathered()
    shared = np.sum(counts, axis=0) > 1
    return tuple(edge for edge, is_shared in zip((before, since), shared, strict=True) if is_shared)


def _exact_start(change: UnitChange, context: AuditContext) -> float:
    """A sample dates the change only roughly, so all the rows around that date are read."""
    sequence = context.sequence
    if context.count.study.whole:
        return float(sequence.times[change.at])
    ends = np.clip([change.at - _AROUND, change.at + _AROUND], 0, len(sequence.times) - 1)
    start, end = sequence.times[ends]
    timed, name = context.roles.follows_time, change.column

    def around(batch: tuple[int, dict[str, pl.Series]]) -> Floats:
        offset, cells = batch
        values = as_floats(cells[name])
        keys = {"rows": np.arange(offset, offset + len(values)), "times": context.times_in(cells)}
        times = places_of(keys, timed)
        return np.array([times, values])[:, (times >= start) & (times <= end)]

    near = np.hstack(context.all_cells().map(around).gathered())
    times, values = near[:, np.argsort(near[0], kind="stable")]
    converted = change.conversion.undo(values)
    level = np.nanmedian(values[: max(1, len(values) // 4)])
    # Each row votes for the unit in which it is nearer the level just before.
    with np.errstate(all="ignore"):
        votes = np.abs(np.log(np.abs(values / level))) - np.abs(np.log(np.abs(converted / level)))
    sums = np.cumsum(np.nan_to_num(votes, posinf=0, neginf=0))
    return float(times[min(int(sums.argmin()) + 1, len(times) - 1)])
