"""Which text columns hold numbers with a unit, and what those numbers and units are."""

import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from tabwitness.checks.text_cells import texts_of
from tabwitness.dataset.screening.view import Column

_NUMBER = r"-?(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|0|[1-9][0-9]*)(?:\.[0-9]+)?"
_UNIT = r"(?i:(?:sq|cu|fl)\.? )?[\p{L}°][\p{L}°/.²³]{0,11}[23]?"
_QUANTITY = rf"^\s*(?:[$€£¥₹] ?)?({_NUMBER})\s*({_UNIT})?\s*$"
_OPENING = re.compile(r"\s*[$€£¥₹]? ?-?[0-9]")
# Each group is one unit's spellings, in lower case and without a plural s.
_KNOWN = (
    "mm", "cm", "m meter metre", "km kilometer kilometre", "in inch inche", "ft feet foot",
    "mi mile", "yd yard", "mg", "g gm gr gram", "kg kilo kilogram", "lb pound", "oz ounce",
    "t ton tonne", "ml", "cl", "l ltr liter litre", "gal gallon", "cc", "ms", "s sec second",
    "min minute", "h hr hour", "d day", "wk week", "mo month", "y yr year", "kb", "mb", "gb", "tb",
    "hz", "khz", "mhz", "ghz", "w watt", "kw", "mw", "kwh", "mah", "v volt", "hp", "bhp", "ps",
    "nm", "kgm", "rpm", "mph", "km/h kmph kph", "m/s", "kt knot", "kmpl km/l", "km/kg", "mpg",
    "°c", "°f", "psi", "bar", "kpa", "hpa", "sqft ft² ft2", "sqm m² m2", "acre", "ha hectare",
    "kcal", "kj", "k thousand", "lakh lac", "cr crore", "mn million", "b bn billion", "usd", "eur",
    "gbp", "inr",
)  # fmt: skip
_USUAL_SPELLING = {word: group.split()[0] for group in _KNOWN for word in group.split()}
_ORDINALS = {"st", "nd", "rd", "th"}
# The share of cells that must be numbers, and of those, that must have one of the commonest units.
_NUMBERS, _WITH_UNIT, _MOST_UNITS = 0.75, 0.5, 4
# More rare endings than this share are words, as in addresses.
_RARE_UNITS = 0.1
# With fewer different numbers they are the labels of a few choices, such as 36 and 60 months.
_FEWEST_NUMBERS = 8


@dataclass(frozen=True)
class Quantity:
    """A column's distinct cells with `text`, `count`, `number` and `unit`, null where they lack."""

    cells: pl.DataFrame
    units: Counter[str]

    @property
    def unit(self) -> str:
        return min(self.units, key=lambda unit: (-self.units[unit], unit))


def is_known(unit: str) -> bool:
    return unit in _USUAL_SPELLING


def usual_spelling(unit: str) -> str:
    """
    >>> usual_spelling("Kgs."), usual_spelling("sq. ft"), usual_spelling("Seasons")
    ('kg', 'sqft', 'season')
    """
    word = re.sub("[. ]", "", unit.lower())
    singular = word.removesuffix("s") or word
    return _USUAL_SPELLING.get(word) or _USUAL_SPELLING.get(singular, singular)


def split(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell's number, and its unit in the usual spelling."""
    digits, unit = text.str.extract_groups(_QUANTITY).struct.unnest().get_columns()
    spellings = {written: usual_spelling(written) for written in unit.drop_nulls().unique()}
    return digits.str.replace_all(",", "", literal=True).cast(pl.Float64), unit.replace(spellings)


def quantity_of(column: Column) -> Quantity | None:
    if column.format.type != "string" or len(column.levels) < _FEWEST_NUMBERS:
        return None
    # A look at a few cells spares a column of words the rest.
    if not any(map(_OPENING.match, column.sampled.drop_nulls().head(_FEWEST_NUMBERS))):
        return None
    text, counts = texts_of(column), pl.Series(list(column.levels.values()))
    is_mark = text.str.strip_chars().is_in(list(column.survey.tally.placeholders))
    filled = int(counts.filter(~is_mark).sum())
    if counts.filter(text.str.contains(_QUANTITY)).sum() < _NUMBERS * filled:
        return None
    number, unit = split(text)
    cells = pl.DataFrame({"text": text, "count": counts, "number": number, "unit": unit})
    cells = cells.sort("text")  # the levels come in any order, which changes a sum's last digit
    totals = cells.drop_nulls("unit").group_by("unit").agg(pl.col("count").sum()).sort("unit")
    units = Counter(dict(totals.iter_rows()))
    common = dict(units.most_common(_MOST_UNITS))
    if sum(common.values()) < max(_WITH_UNIT * filled, (1 - _RARE_UNITS) * units.total(), 1):
        return None
    # A letter that is no unit is part of a code, as in seat 12A.
    is_code = any(unit in _ORDINALS or (len(unit) < 3 and not is_known(unit)) for unit in common)
    quantity = Quantity(cells, units)
    numbers = number.filter(unit == quantity.unit).n_unique()
    return None if is_code or numbers < _FEWEST_NUMBERS else quantity
