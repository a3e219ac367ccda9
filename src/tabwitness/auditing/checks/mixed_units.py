"""One column, two units."""

from collections.abc import Iterator

from tabwitness.auditing.evidence import ColumnEvidence, Evidence
from tabwitness.auditing.finding import Cost, Exhibit, Finding, NotApplicable
from tabwitness.auditing.pricing import price_of_change, rows_phrase
from tabwitness.levels import Level
from tabwitness.phrasing import listing, number
from tabwitness.screening.suspect import Conversion
from tabwitness.stats.moments import Moments


def find_mixed_units(evidence: Evidence) -> Iterator[Finding]:
    if not any(column.screened.is_numeric for column in evidence.columns):
        raise NotApplicable("The table has no number column.")
    for column, suspect, hits in evidence.accused("mixed-units"):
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
        yield Finding(
            "mixed-units",
            suspect.level,
            (column.name,),
            f"{column.name}: {rows_phrase(hits.count, evidence.rows)} {verb} another unit, "
            f"{_describe(suspect.conversion)}.",
            f"If so, convert the values from {number(inside.low, 4)} to {number(inside.high, 4)}: "
            f"{_instruction(suspect.conversion)}.",
            hits.count,
            price,
            cost,
            evidence=suspect.reasons,
            rows=hits.rows,
            exhibit=Exhibit(suspect.watch, spread=tuple(hits.spread.tolist())),
        )
    for column in evidence.columns:
        if column.screened.is_numeric:
            yield from _mixed_symbols(column)


def _describe(conversion: Conversion) -> str:
    if conversion.usual:
        return f"such as {conversion.other} among {conversion.usual}"
    larger = conversion.scale > 1
    factor = conversion.scale if larger else 1 / conversion.scale
    return f"being {number(factor)} times {'larger' if larger else 'smaller'} than the rest"


def _instruction(conversion: Conversion) -> str:
    steps = []
    if conversion.offset:
        steps.append(
            f"{'subtract' if conversion.offset > 0 else 'add'} {number(abs(conversion.offset), 5)}"
        )
    if conversion.scale > 1:
        steps.append(f"divide by {number(conversion.scale, 6)}")
    elif conversion.scale < 1:
        steps.append(f"multiply by {number(1 / conversion.scale, 6)}")
    return ", then ".join(steps)


def _mixed_symbols(column: ColumnEvidence) -> Iterator[Finding]:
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
        (column.name,),
        f"{column.name} is written in several units: "
        f"{listing(f'{symbol} ({count:,})' for symbol, count in parts)}.",
        "Convert them to one unit, or move the unit to a column of its own.",
        others,
        f"Its mean of {number(column.count.moments.mean)} adds them up as if they were one.",
        Cost("comparable values", numbers.count, numbers.count - others),
        exhibit=Exhibit(parts=tuple((s, count, at > 0) for at, (s, count) in enumerate(parts))),
    )
