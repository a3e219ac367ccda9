"""Numbers, quantities and dates in a short list of words, as when a row's cells have shifted."""

from dataclasses import dataclass

import polars as pl

from tabwitness.checks.quantities.parsing import is_known, split
from tabwitness.checks.text_cells import TextLocator, texts_of
from tabwitness.dataset.screening.view import Column
from tabwitness.io.types.dates import DATE_SHAPE

# A longer list is one of names, and a model or a title may well be a number.
_MOST_WORDS = 30
# If more of the cells start with a digit, they are categories like the rest.
_STRAY_SHARE = 0.005
_NUMBERED = r"^\s*[-$€£]?[0-9]"


@dataclass(frozen=True)
class NumbersAmongWords(TextLocator):
    def screen(self, text: pl.Series) -> pl.Series:
        return text.str.contains(_NUMBERED)

    def judge(self, text: pl.Series) -> dict[str, None]:
        numbers, units = split(text)
        measured = pl.Series([unit is None or is_known(unit) for unit in units])
        wrong = (numbers.is_not_null() & measured) | text.str.contains(DATE_SHAPE)
        return dict.fromkeys(text.filter(wrong))


def numbers_among_words(column: Column) -> NumbersAmongWords | None:
    if column.survey.levels is None:
        return None
    counts = pl.Series(list(column.levels.values()), dtype=pl.Int64)
    numbered = texts_of(column).str.contains(_NUMBERED)
    is_list = 1 < (~numbered).sum() <= _MOST_WORDS
    are_strays = 0 < counts.filter(numbered).sum() <= _STRAY_SHARE * column.levels.total()
    return NumbersAmongWords(column.index) if is_list and are_strays else None
