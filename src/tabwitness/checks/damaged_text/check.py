"""Cells that were changed on their way into the file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.checks.damaged_text import encoding
from tabwitness.checks.damaged_text.encoding import ENTITIES, ESCAPES, BadCharacters, damage_of
from tabwitness.checks.damaged_text.spreadsheet import (
    LostDigits,
    LostZeros,
    TakenForDates,
    lost_digits,
    lost_zeros,
    taken_for_dates,
)
from tabwitness.checks.damaged_text.swapped_dates import SwappedDates, swapped_dates
from tabwitness.checks.pricing import rows_phrase
from tabwitness.checks.text_cells import (
    TextLocator,
    examples_of,
    finding_on_cells,
    is_free_text,
    located_by,
    told_texts,
)
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.screening.view import Column, View
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import listing
from tabwitness.scan.wrong_cells import Located, Locator

_AGAIN = "Export the source again without opening it in a spreadsheet"
_UNMATCHED = "They will not match the same values in a join, a filter or a count."
# By kind of damage, its level among labels and in free text, which nobody groups or joins by.
_LEVELS = {
    encoding.MOJIBAKE: (Level.WARNING, Level.WARNING),
    encoding.LOST: (Level.WARNING, Level.QUESTION),
    encoding.ESCAPES: (Level.WARNING, Level.QUESTION),
    encoding.ENTITIES: (Level.WARNING, Level.QUESTION),
    encoding.QUESTION_MARK: (Level.QUESTION, Level.NOTE),
}


def _text_locators(view: View) -> Iterator[tuple[Column, TextLocator]]:
    codes = told_texts(view)
    for column in view.columns:
        found = [taken_for_dates(column), lost_digits(column), lost_zeros(column)]
        for locator in filter(None, [BadCharacters(column.index, column.format), *found]):
            yield column, replace(locator, spared=codes.get(column.index, frozenset()))


def discover_damage(view: View) -> Iterator[Locator]:
    for column, locator in _text_locators(view):
        if locator.reads_written or locator.may_flag(column):
            yield locator
    yield from filter(None, map(swapped_dates, view.columns))


def find_damaged_text(dataset: Dataset) -> Iterator[Finding]:
    for locator, located in located_by(dataset, "damaged-text"):
        column = dataset.screening.view.by_index[locator.column]
        level, what, price, advice = _verdict(locator, located, column)
        headline = (
            f"{column.name} {what} in {rows_phrase(located.rows, dataset.rows)}, such as "
            f"{examples_of(located)}."
        )
        finding = finding_on_cells(
            dataset, "damaged-text", level, (locator, located), headline, price, advice
        )
        if isinstance(locator, SwappedDates):
            finding = replace(finding, evidence=(locator.reason, *finding.evidence))
        yield finding


def _verdict(locator: Locator, located: Located, column: Column) -> tuple[Level, str, str, str]:
    """The level, what happened, its price and the advice."""
    price = _UNMATCHED if column.format.type == "string" else "They count as missing values."
    match locator:
        case SwappedDates():
            price = "They fall in the wrong month, which distorts any trend or split by time."
            advice = f"{_AGAIN}, or swap them back."
            return Level.WARNING, "has day and month swapped", price, advice
        case LostZeros(level=level, width=width):
            what = "has lost leading zeros" if level is Level.WARNING else "may lack leading zeros"
            return level, what, _UNMATCHED, f"Pad them to {width} digits, and keep them as text."
        case LostDigits(level=level):
            price = "Their last digits are gone, so different ids can now look the same."
            return level, "has ids that were rounded as numbers", price, f"{_AGAIN}."
        case TakenForDates():
            return Level.WARNING, "has values that were turned into dates", price, f"{_AGAIN}."
    damages = (damage_of(example.value) for example in located.examples)
    kinds = [kind for kind, _ in Counter(damage.kind for damage in damages if damage).most_common()]
    levels = (_LEVELS[kind][is_free_text(column)] for kind in kinds)
    advice = "Export the source again as UTF-8, or restore the characters."
    if set(kinds) <= {ESCAPES, ENTITIES}:
        advice = "Decode them to the characters that they stand for."
    return min(levels, key=lambda level: level.rank), f"has {listing(kinds)}", price, advice


DAMAGED_TEXT = Check(
    "damaged-text",
    find_damaged_text,
    "No text shows damage from an encoding or a spreadsheet.",
    redacted="An encoding or a spreadsheet seems to have changed {count} of the cells",
    redacted_advice="Export the source again.",
    discover=discover_damage,
    gathered=(3, "{} have text that an encoding or a spreadsheet changed"),
    repairer=Repairer(suggestions="damaged text restored"),
    gate=Gate.SIZE,
)
