"""One column, two units."""

from collections.abc import Iterator

import numpy as np

from tabwitness.checks.check import Check, Repairer
from tabwitness.checks.context import AuditContext
from tabwitness.checks.mixed_units.change_points import UnitChange
from tabwitness.checks.mixed_units.repair import convert_units
from tabwitness.checks.mixed_units.rule import suspect_mixed_units
from tabwitness.checks.pricing import finding_of, price_of_change, rows_phrase
from tabwitness.dataset.dataset import DatasetColumn
from tabwitness.dataset.screening.suspect import Conversion
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, listing, number
from tabwitness.stats.moments import Moments


def find_mixed_units(dataset: AuditContext) -> Iterator[Finding]:
    if not any(column.screened.is_numeric for column in dataset.columns):
        raise NotApplicable("The table has no number column.")
    yield from (_changed_unit(dataset, change) for change in dataset.unit_changes)
    changed = {change.column for change in dataset.unit_changes}
    for column, suspect, hits in dataset.flagged("mixed-units"):
        if column.name in changed:
            continue
        assert suspect.conversion
        back = suspect.conversion.reversed()
        inside = hits.inside
        converted = Moments(
            inside.count, back.scale * inside.mean + back.offset, back.scale * inside.rms
        )
        cost, price = price_of_change(
            column, column.count.moments, hits.outside.merge(converted), ("as is", "once converted")
        )
        verb = "probably use" if suspect.level is Level.WARNING else "may use"
        yield finding_of(
            dataset,
            suspect,
            f"{column.name}: {rows_phrase(hits.count, dataset.rows)} {verb} another unit, "
            f"{_describe(suspect.conversion)}.",
            "Check the source. If the unit differs, convert the values between "
            f"{number(inside.low, 4)} and {number(inside.high, 4)}: "
            f"{_instruction(suspect.conversion)}.",
            price,
            cost,
            exhibit=Exhibit(suspect.watch, spread=tuple(hits.spread.tolist())),
        )
    for column in dataset.columns:
        if column.screened.is_numeric:
            yield from _mixed_symbols(column)


def _changed_unit(context: AuditContext, change: UnitChange) -> Finding:
    sequence, column, to = context.sequence, context.by_name[change.column], change.conversion
    later, examples = sequence.rows_from(change.at, column.name)
    values = sequence.values(column.name)
    converted = np.concatenate([values[: change.at], to.undo(values[change.at :])])
    means = float(np.nanmean(values)), float(np.nanmean(converted))
    as_is, corrected = contrast(*means)
    verb, factor = ("multiplied", to.scale) if to.scale > 1 else ("divided", 1 / to.scale)
    how = "rescaled" if to.offset else f"{verb} by {number(factor, 4)}"
    units = f", as from {to.usual} to {to.other}" if to.usual else ""
    return Finding(
        "mixed-units",
        Level.WARNING,
        f"{column.name} changes unit at {sequence.when(change.at)}: from there on it is "
        f"{how}{units}.",
        (column.name,),
        f"Convert the rows from {sequence.when(change.at)} on: {_instruction(to)}.",
        later,
        f"The mean is {as_is} as is and {corrected} once converted.",
        Cost("mean", *means),
        evidence=(
            f"The median is {number(change.before)} before and {number(change.after)} after, and "
            "the spread changes with it.",
            "If the quantity itself really jumped at that time, dismiss this finding.",
        ),
        rows=examples,
        exhibit=Exhibit(
            charts=(sequence.trace(values, f"{column.name}: median and quartiles", change.at),)
        ),
    )


def _describe(conversion: Conversion) -> str:
    if conversion.usual:
        return f"such as {conversion.other} among {conversion.usual}"
    larger = conversion.scale > 1
    factor = conversion.scale if larger else 1 / conversion.scale
    return (
        f"since they are {number(factor)} times {'larger' if larger else 'smaller'} than the rest"
    )


def _instruction(conversion: Conversion) -> str:
    steps = []
    if conversion.offset:
        verb = "subtract" if conversion.offset > 0 else "add"
        steps.append(f"{verb} {number(abs(conversion.offset), 5)}")
    if conversion.scale > 1:
        steps.append(f"divide by {number(conversion.scale, 6)}")
    elif conversion.scale < 1:
        steps.append(f"multiply by {number(1 / conversion.scale, 6)}")
    return ", then ".join(steps)


def _mixed_symbols(column: DatasetColumn) -> Iterator[Finding]:
    """Two currencies, or 12% beside 0.12. Reading the numbers dropped the signs."""
    numbers = column.screened.survey.tally.numbers
    parts = sorted(numbers.symbols.items(), key=lambda pair: (-pair[1], pair[0]))
    bare = numbers.count - numbers.symbols.total() - int(column.screened.body.count_of(0))
    if "%" in numbers.symbols and bare > 0:
        parts = sorted([*parts, ("no sign", bare)], key=lambda pair: -pair[1])
    if len(parts) < 2:
        return
    others = sum(count for _, count in parts[1:])
    yield Finding(
        "mixed-units",
        Level.WARNING if len(numbers.symbols) > 1 else Level.QUESTION,
        f"{column.name} is written in several units: "
        f"{listing(f'{symbol} ({count:,})' for symbol, count in parts)}.",
        (column.name,),
        "Convert them to one unit, or move the unit to a column of its own.",
        others,
        f"Its mean of {number(column.count.moments.mean)} mixes these units.",
        Cost("comparable values", numbers.count, numbers.count - others),
        exhibit=Exhibit(parts=tuple((s, count, at > 0) for at, (s, count) in enumerate(parts))),
    )


MIXED_UNITS = Check(
    "mixed-units",
    find_mixed_units,
    "No column seems to mix units.",
    redacted="{count} of the values seem to be in another unit",
    redacted_advice="Convert them to one unit.",
    gathered=(4, "{} seem to mix units"),
    doubt="may be in another unit",
    rule=suspect_mixed_units,
    compared=True,
    repairer=Repairer(cells=convert_units),
)
