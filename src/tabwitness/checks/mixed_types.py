"""Cells that do not fit their column's type, and spellings that could be read two ways."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from tabwitness.checks.check import Changes, Check, Repairer
from tabwitness.checks.pricing import rows_phrase
from tabwitness.checks.strays import Strays, untold_strays
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.repairs import EmptyStrays
from tabwitness.dataset.screening.view import Column
from tabwitness.dataset.sentinels.meanings import terms_of
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.io.types.numbers import LIMIT_SHAPE
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, literal, percent, quoted
from tabwitness.scan.wrong_cells import Located

_NOUNS = {
    "integer": "whole numbers",
    "number": "numbers",
    "boolean": "true or false",
    "time": "times",
}
_SHOWN_WORDS = 20
# The serial numbers of 1 January 1970 and 2050.
SERIALS, SERIAL_ZERO = (25_569, 54_789), date(1899, 12, 30)
_DATE_WORDS = {"date", "day", "dt", "dob", "timestamp", "datetime", "datum", "fecha", "jour"}


def find_mixed_types(dataset: Dataset) -> Iterator[Finding]:
    if all(column.screened.survey.tally.native for column in dataset.columns):
        raise NotApplicable("Every column came with its own type.")
    reshaped = {
        locator.column: located.rows
        for locator, located in dataset.probed("mixed-formats")
        if isinstance(located, Located)
    }
    untold = untold_strays(dataset, dataset.columns)
    for column in dataset.columns:
        if (strays := untold[column.name]).count:
            yield _strays(column, strays, dataset)
        if doubt := find_doubtful_spelling(column, dataset):
            yield doubt
        elif column.type == "string" and not column.screened.declared.if_declared("type"):
            told = reshaped.get(column.screened.index, 0)
            yield from (found for found in _mostly_numbers(column, dataset) if found.count > told)
        elif column.screened.is_numeric and not column.screened.declared.if_declared("type"):
            yield from _serial_dates(column, dataset)


def find_doubtful_spelling(column: DatasetColumn, dataset: Dataset) -> Finding | None:
    ask = {"decimal": _doubtful_decimal, "day-first": _doubtful_order, "label": _doubtful_label}
    doubt = column.screened.format.doubt
    return ask[doubt](column, dataset) if doubt else None


def mixed_orders(column: Column) -> str:
    dates = column.survey.tally.dates
    if not (dates.day_first and dates.month_first and column.is_temporal):
        return ""
    return (
        f"{counted(dates.day_first, 'date')} can only be day first and {dates.month_first:,} only "
        "month first, so the others may be swapped too."
    )


def _strays(column: DatasetColumn, strays: Strays, dataset: Dataset) -> Finding:
    words = sorted(strays.words.items(), key=lambda pair: (-pair[1], pair[0]))
    shown = [f"{quoted(word)} ({count:,})" for word, count in words]
    kept = dataset.rows - column.count.missing.count
    reasons = [f"{quoted(word)}: {counted(count, 'row')}." for word, count in words[:_SHOWN_WORDS]]
    advice = (
        "Correct them in the source. Declare any that mean missing with --missing or, if the "
        "column holds labels, declare --type string."
    )
    price = (
        f"They count as missing values, so the column's statistics use {kept:,} of "
        f"{kept + strays.count:,} values."
    )
    if all(re.match(LIMIT_SHAPE, word) for word, _ in words):
        price = (
            "They are censored values, beyond a detection or reporting limit, so leaving them "
            "out biases the mean."
        )
        advice = "Treat them as censored values, or replace them by a rule that you report."
    if orders := mixed_orders(column.screened):
        reasons.insert(0, orders)
    declared = column.screened.declared.if_declared("type")
    return Finding(
        "mixed-types",
        Level.ERROR if declared else Level.WARNING,
        f"{column.name} holds {_NOUNS.get(column.type, 'dates')}, except in "
        f"{rows_phrase(strays.count, dataset.rows)}: {listing(shown, 3)}.",
        (column.name,),
        advice,
        strays.count,
        price,
        Cost("usable values", kept, kept + strays.count),
        evidence=tuple(reasons),
        rows=strays.rows,
        exhibit=Exhibit(
            parts=tuple((word, count, True) for word, count in words[:8]),
            spread=tuple(column.count.strays.spread.tolist()),
            locator=strays.locator,
        ),
    )


def _question(
    column: DatasetColumn, dataset: Dataset, headline: str, price: str, **answer: object
) -> Finding:
    return Finding(
        "mixed-types",
        Level.QUESTION,
        headline,
        (column.name,),
        "Declare which interpretation is correct, so that it is not guessed again.",
        dataset.rows - column.count.missing.count,
        price,
        evidence=("Too few cells in the column show which it is.",),
        command=dataset.suggester.declare([column.name], **answer),
    )


def _doubtful_decimal(column: DatasetColumn, dataset: Dataset) -> Finding:
    mark = column.screened.format.decimal
    written = "1,234" if column.screened.survey.tally.numbers.comma.either else "1.234"
    small, large = "a little over one", "over a thousand"
    taken = small if mark in written else large
    return _question(
        column,
        dataset,
        f"In {column.name}, is a number like {written} {large}, or {small}? It was read as "
        f"{taken}.",
        "The other interpretation changes such values by a factor of 1,000.",
        decimal=mark,
    )


def _doubtful_label(column: DatasetColumn, dataset: Dataset) -> Finding:
    cells = (row[column.screened.index] or "" for row in dataset.survey.first_rows.values())
    example = next((cell for cell in cells if re.search("[0-9][., ][0-9]", cell)), None)
    return _question(
        column,
        dataset,
        f"Does {column.name} hold numbers, or labels such as part numbers and lists? "
        + (f"{quoted(example)} could be either. " if example else "")
        + "It was read as numbers.",
        "If they are labels, its statistics are meaningless.",
        type=column.type,
    )


def _doubtful_order(column: DatasetColumn, dataset: Dataset) -> Finding:
    day_first = column.screened.format.day_first
    return _question(
        column,
        dataset,
        f"In {column.name}, does the day or the month come first? "
        f"It was read {'day' if day_first else 'month'} first.",
        "The other interpretation turns 1 February into 2 January.",
        day_first=day_first,
    )


def _serial_dates(column: DatasetColumn, dataset: Dataset) -> Iterator[Finding]:
    """A spreadsheet stores a date as a count of days, which shows once its format is lost."""
    moments = column.count.moments
    low, high = SERIALS
    if low <= moments.low <= moments.high <= high and _DATE_WORDS & set(terms_of(column.name)):
        day = SERIAL_ZERO + timedelta(int(moments.low))
        yield _question(
            column,
            dataset,
            f"Does {column.name} hold dates as a spreadsheet's serial numbers? "
            f"{int(moments.low)} would be {day}. It was read as numbers.",
            "If so, format the column as dates and export it again.",
            type=column.type,
        )


def _mostly_numbers(column: DatasetColumn, dataset: Dataset) -> Iterator[Finding]:
    """Measurements that too many stray words have turned into text. Ids and labels are not."""
    tally = column.screened.survey.tally
    strays = tally.words + tally.limits
    dates = tally.dates.dates.total()
    measured = tally.numbers.fractions and not tally.lists
    fitting = max(dates, tally.numbers.count if measured else 0)
    if fitting == dates:  # such as a spreadsheet's serial numbers
        strays += tally.numbers.count
    if not strays or fitting < strays:
        return
    kind = "date" if fitting == dates else "number"
    examples = listing(map(quoted, sorted(tally.some_words)[:3])) or literal(tally.numbers.low)
    yield Finding(
        "mixed-types",
        Level.WARNING,
        f"{column.name} was read as text, though {percent(fitting / (fitting + strays))} of it is "
        f"{kind}s. The other cells include {examples}.",
        (column.name,),
        f"Correct the other cells, or declare the type to read the {kind}s and report the rest.",
        strays,
        f"As text, its {counted(fitting, kind)} get no statistics and no checks.",
        Cost("usable values", 0, fitting),
        command=dataset.suggester.declare([column.name], type=kind),
        exhibit=Exhibit(parts=((f"{kind}s", fitting, False), ("other text", strays, True))),
    )


def _empty_strays(finding: Finding, column: DatasetColumn, dataset: Dataset) -> Changes:
    if finding.rows:
        keep = frozenset(column.screened.declared.not_applicable or [])
        told = column.count.stray_words.keys() - untold_strays(dataset, [column])[column.name].words
        yield "cells of another type set to missing", EmptyStrays(keep | told)


MIXED_TYPES = Check(
    "mixed-types",
    find_mixed_types,
    "Every cell fits its column's type.",
    redacted="The column's type is mixed or ambiguous",
    redacted_advice="Declare how they are to be read.",
    gathered=(4, "{} have mixed or ambiguous types"),
    compared=True,
    repairer=Repairer(cells=_empty_strays, errors_are_declared=True),
)
