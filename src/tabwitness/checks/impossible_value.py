"""Values that break a declared bound, or that the rest of the column all but rules out."""

import math
from collections.abc import Iterator
from dataclasses import replace

from tabwitness.checks.check import Changes, Check, Gate, Repairer
from tabwitness.checks.outlier.negatives import NEGATIVE
from tabwitness.checks.outlier.shared_rows import Flagged, WatchedCells, by_shared_rows
from tabwitness.checks.outlier.slips import correct_or_empty
from tabwitness.checks.pricing import finding_of, price_of_change, rows_phrase
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.repairs import Empty
from tabwitness.dataset.screening.declared import beyond_bounds, not_allowed
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import View
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import listing, literal, plain, quoted
from tabwitness.scan.column_count import Hits
from tabwitness.scan.plan import Watch


def suspect_out_of_bounds(view: View) -> Iterator[Suspect]:
    for column in view.columns:
        yield from beyond_bounds(column)
        limits = column.declared.constraints
        if limits and limits.enum:
            coded = {code.value for code in view.suspects if code.column == column.index}
            yield from not_allowed(column, limits.enum, coded)


def find_impossible_values(dataset: Dataset) -> Iterator[Finding]:
    negatives = []
    for column, suspect, hits in dataset.flagged("impossible-value"):
        if _is_stray_negative(suspect):
            negatives.append((column, suspect, hits))
        else:
            judge = _unlisted if suspect.watch.texts else _out_of_range
            yield judge(column, suspect, hits, dataset)
    for group in by_shared_rows(negatives):
        yield _negative_together(group, dataset) if group[1:] else _out_of_range(*group[0], dataset)
    for column in dataset.columns:
        if column.count.infinite.count:
            yield _infinite(column, dataset)
    if not any(
        c.count.moments.count or c.count.infinite.count or c.screened.declared.constraints
        for c in dataset.columns
    ):
        raise NotApplicable("The table has no numbers or dates, and no declared bounds.")


def _is_stray_negative(suspect: Suspect) -> bool:
    return not suspect.declared and suspect.watch.high == NEGATIVE.high


def _negative_together(group: list[Flagged], dataset: Dataset) -> Finding:
    lead = _out_of_range(*group[0], dataset)
    names = tuple(column.name for column, _, _ in group)
    watches = tuple((column.screened.index, suspect.watch) for column, suspect, _ in group)
    return replace(
        lead,
        headline=(
            f"{names[0]} is negative in {rows_phrase(lead.count, dataset.rows)}. The same holds "
            f"for {listing(names[1:])} in those rows."
        ),
        columns=names,
        advice=(
            "Check whether these rows are refunds or reversals. If the columns cannot be "
            "negative, declare a minimum of 0."
        ),
        command=dataset.suggester.declare(list(names), **lead.declaration),
        exhibit=replace(lead.exhibit, locator=WatchedCells(watches)),
    )


def _out_of_range(column: DatasetColumn, suspect: Suspect, hits: Hits, dataset: Dataset) -> Finding:
    inside = hits.inside
    worst: float | str | None = None
    values = ""
    if inside.count:
        extreme = max(inside.low, inside.high, key=lambda v: abs(v - hits.outside.mean))
        worst = column.measure(extreme) if column.screened.is_temporal else plain(extreme)
        shown = worst if isinstance(worst, str) else column.with_unit(literal(worst))
        values = f": {shown}" if inside.low == inside.high else f", reaching {shown}"
    fault, advice = (
        "breaks its declared bounds",
        "Correct these rows, or declare a different bound.",
    )
    declaration: dict[str, float] = {}
    if _is_stray_negative(suspect):
        fault, declaration = "is negative", {"min": 0}
        advice = "Check these rows. If the column cannot be negative, declare a minimum of 0."
    elif not suspect.declared:  # the watch starts just beyond the bound that the name suggests
        above = inside.mean > hits.outside.mean
        edge = suspect.watch.low if above else suspect.watch.high
        bound = plain(math.nextafter(edge, -math.inf if above else math.inf))
        fault = f"is {'above' if above else 'below'} {literal(bound)}"
        declaration = {"max" if above else "min": bound}
        advice = "Check these rows. If such values are impossible, declare the bound."
    cost, price = price_of_change(column, column.count.moments, hits.outside, ("as is", "without"))
    headline = f"{column.name} {fault} in {rows_phrase(hits.count, dataset.rows)}{values}."
    return finding_of(dataset, suspect, headline, advice, price, cost, declaration, value=worst)


def _unlisted(column: DatasetColumn, suspect: Suspect, hits: Hits, dataset: Dataset) -> Finding:
    levels = column.screened.levels
    words = sorted(
        (w for w in levels if w.strip() not in suspect.watch.texts), key=lambda w: (-levels[w], w)
    )
    filled = dataset.rows - column.count.missing.count
    return finding_of(
        dataset,
        suspect,
        f"{column.name} has a value that is not allowed in {rows_phrase(hits.count, dataset.rows)}"
        + (f": {listing(map(quoted, words), 3)}." if words else "."),
        "Correct these rows, or declare the allowed values again.",
        "Each such value becomes a separate category in counts and models.",
        Cost("usable values", filled, filled - hits.count),
        value=words[0] if words else None,
    )


def _infinite(column: DatasetColumn, dataset: Dataset) -> Finding:
    hits, moments = column.count.infinite, column.count.moments
    rest = f" Without them it is {column.measure(moments.mean)}." if moments.count else ""
    return Finding(
        "impossible-value",
        Level.WARNING,
        f"{column.name} is infinite in {rows_phrase(hits.count, dataset.rows)}.",
        (column.name,),
        "Look for a division by zero upstream. The statistics in this report exclude these cells.",
        hits.count,
        "They make any mean infinite." + rest,
        Cost("usable values", moments.count + hits.count, moments.count),
        "inf",
        rows=hits.rows,
        exhibit=Exhibit(parts=(("finite", moments.count, False), ("infinite", hits.count, True))),
    )


def _repair(finding: Finding, column: DatasetColumn, dataset: Dataset) -> Changes:
    watch, locator = finding.exhibit.watch, finding.exhibit.locator
    if isinstance(locator, WatchedCells):  # a reversal is no slip of the sign
        yield (
            "impossible values set to missing",
            Empty(dict(locator.watches)[column.screened.index]),
        )
    elif (
        watch and finding.level is Level.ERROR
    ):  # repaired automatically, so nothing may be guessed
        yield "impossible values set to missing", Empty(watch)
    elif watch:
        yield from correct_or_empty(watch, column, "impossible values")
    else:
        for end in (-math.inf, math.inf):
            yield "infinities set to missing", Empty(Watch(end, end))


IMPOSSIBLE_VALUE = Check(
    "impossible-value",
    find_impossible_values,
    "No value breaks a bound or is infinite.",
    redacted="{count} of the values should not occur",
    redacted_advice="Correct them, or set them to missing.",
    gathered=(4, "{} hold values that should not occur"),
    doubt="may be an impossible value",
    rule=suspect_out_of_bounds,
    compared=True,
    repairer=Repairer(cells=_repair, errors_are_declared=True),
    gate=Gate.SIZE,
)
