"""The range that a column's name suggests. It is weak evidence, and never makes an error."""

import re
from dataclasses import dataclass
from math import inf

from tabwitness.dataset.roles.ids import looks_like_an_id
from tabwitness.dataset.screening.view import Column
from tabwitness.dataset.sentinels.meanings import meaning_of, read_name, terms_of

Span = tuple[float, float]
# The name is believed only if all but this share at either end lies in its range.
_MISFITS = 0.02
# A percentage that can pass 100, such as a growth or a load, does so by degrees and not by a leap.
_SHARE = re.compile(r"\b(?:percent|percentage|pct|perc|percentile)\b")
_FRACTION = re.compile(r"\b(?:probability|prob|proportion|fraction)\b")
_COUNT = re.compile(
    r"^(?:n|num|number of|no of|count) \w|\b(?:count|cnt|visits|duration|tenure|price|salary)$"
)
_SIGNED = re.compile(
    r"\b(?:change|diff|difference|delta|offset|anomaly|residual|error|bias|growth|profits?|loss|gain"
    r"|margin|returns?|net|balance|delay|log|ln|z|skew|skewness|slope|correlation|alt|altitude"
    r"|elev|elevation|temp|temperature|lat|latitude|lon|lng|longitude)\b"
)
_LABEL = re.compile(r"\b(?:zip|zipcode|postcode|postal|phone|fips|isbn|sku)\b|\w number$")
# A whole name, or its end after "arrival" or the like, with the values that it takes.
_CALENDAR = {
    "month": ("a month", 12),
    "hour": ("an hour of the day", 24),
    "day": ("a day of the month", 31),
    "weekday": ("a day of the week", 7),
    "week": ("a week of the year", 53),
}


@dataclass(frozen=True)
class NamedBounds:
    noun: str = ""
    usual: Span = (-inf, inf)
    possible: Span = (-inf, inf)
    is_signed: bool = False  # such a quantity is at home below zero
    is_label: bool = False  # its numbers name things, so their size means nothing


def named_bounds(column: Column) -> NamedBounds:
    if not column.is_numeric:
        return NamedBounds()
    body, words = column.body, terms_of(column.name)
    name, whole = " ".join(words), column.format.type == "integer"
    # Ids with missing values are often exported as floats.
    if (whole or body.whole_share == 1) and (looks_like_an_id(column.name) or _LABEL.search(name)):
        return NamedBounds(is_label=True)
    is_signed = bool(_SIGNED.search(name))
    low, high = body.quantile(_MISFITS), body.quantile(1 - _MISFITS)
    meaning = read_name("stature") if name == "height" else meaning_of(column)
    # The last scale is the narrowest: that of people or the weather.
    scales = [(meaning.noun, usual, possible) for usual, possible in reversed(meaning.scales)]
    if whole and words and words[-1] in _CALENDAR:
        noun, last = _CALENDAR[words[-1]]
        # A month that counts on, as in a study, thins out. The calendar's stops at its last.
        if body.count_of(high) > 2 * body.without(-inf, last).total and high >= last - 1:
            scales.append((noun, (0, last), (0, last)))
    if not is_signed:
        if _FRACTION.search(name):
            scales.append(("a proportion", (0, 1), (0, inf)))
        if ("%" in column.name or _SHARE.search(name)) and high > 1:
            scales.append(("a percentage", (0, 100), (-inf, inf)))
        if _COUNT.search(name):
            scales.append(("a count or an amount", (0, inf), (0, inf)))
    for noun, usual, possible in scales:
        if usual[0] <= low and high <= usual[1]:
            return NamedBounds(noun, usual, possible, is_signed)
    return NamedBounds(is_signed=is_signed)
