"""Codes and names that a spreadsheet took for numbers or dates."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.checks.code_names import names_id, names_padded_code
from tabwitness.checks.text_cells import TextLocator, texts_of
from tabwitness.dataset.screening.view import Column
from tabwitness.dataset.sentinels.meanings import terms_of
from tabwitness.io.stored import Kind
from tabwitness.io.types.dates import DATE_SHAPE
from tabwitness.levels import Level
from tabwitness.scan.typed import finite

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"(?:{'|'.join(_MONTHS)})"
# How a spreadsheet shows a date that was typed with two parts: 5-Mar, Oct-19, 05. Mar.
_SHORT_DATE = rf"(?i)^(?:[0-9]{{1,2}}(?:-|\. ?){_MONTH}|{_MONTH}-[0-9]{{2}})$"
_RANGE = r"^[0-9]{1,3} ?- ?[0-9]{1,4}$"
# The first and last of a row of bands are often left open.
_OPEN_BAND = r"(?i)^(?:[<>≤≥]|under|over|less|more|above|below)\D*[0-9]+$|^[0-9]+ ?(?:\+|or |and )"
# Among other values, more dates than this share are there on purpose.
_FEW_DATES = 0.2
# A spreadsheet writes a whole number from 12 digits on with an exponent and at most 6 digits.
_SCIENTIFIC = r"^[1-9](?:[.,][0-9]{1,5})?E\+[1-9][0-9]$"
_FIRST_SCIENTIFIC = 1e11
# It keeps 15 digits of a number, and writes zeros for the rest.
_KEPT_DIGITS = 15
# So many different ids all end in 0 by chance once in 100 million times.
_FEWEST_ROUNDED = 8
# Codes have one width. Amounts, with so large a share at one width, are rare.
_ONE_WIDTH = 0.9
# The most zeros that a code is taken to have lost: 00501 is the lowest ZIP code.
_MOST_ZEROS = 2
_ZIP_WIDTH = 5
# Shorter codes, such as a state's number, are as often written without their zero.
_NARROWEST_CODE = 4


@dataclass(frozen=True)
class TakenForDates(TextLocator):
    pattern: str
    were_ranges: bool

    def screen(self, text: pl.Series) -> pl.Series:
        return text.str.contains(self.pattern)

    def judge(self, text: pl.Series) -> dict[str, str | None]:
        return {cell: _as_range(cell) if self.were_ranges else None for cell in text}


def _as_range(cell: str) -> str | None:
    """
    >>> _as_range("14-Oct"), _as_range("Oct-19"), _as_range("9-May")
    ('10-14', '10-19', '5-9')
    """
    if not re.match(_SHORT_DATE, cell):
        return None
    month = _MONTHS.index(re.sub("[^a-z]", "", cell.lower())) + 1
    return "{}-{}".format(*sorted([month, int(re.sub("[^0-9]", "", cell))]))


def taken_for_dates(column: Column) -> TakenForDates | None:
    """Such as the gene 1-Mar, the age band Oct-14, or the measurement 12.May."""
    if column.is_numeric:
        return TakenForDates(column.index, _SHORT_DATE, False)
    if column.format.type != "string":
        return None
    texts, tally = texts_of(column), column.survey.tally
    short = texts.str.contains(_SHORT_DATE)
    if not (short.any() or tally.dates.dates or column.survey.levels is None):
        return None
    dates = short | texts.str.contains(DATE_SHAPE)
    others = texts.filter(~dates)
    if 2 * others.str.contains(_RANGE).sum() > (~others.str.contains(_OPEN_BAND)).sum():
        return TakenForDates(column.index, f"{_SHORT_DATE}|{DATE_SHAPE}", True)
    if dates.sum() > _FEW_DATES * len(texts) or others.str.contains(rf"(?i)\b{_MONTH}\b.*\d").any():
        return None
    pattern = f"{_SHORT_DATE}|{DATE_SHAPE}" if Kind.DATE in tally.kinds else _SHORT_DATE
    return TakenForDates(column.index, pattern, False)


@dataclass(frozen=True)
class LostDigits(TextLocator):
    pattern: str
    level: Level

    def screen(self, text: pl.Series) -> pl.Series:
        return text.str.contains(self.pattern)

    def judge(self, text: pl.Series) -> dict[str, None]:
        return dict.fromkeys(text)


class LostDigitsOfNumbers(LostDigits):
    reads_written = True


def lost_digits(column: Column) -> LostDigits | None:
    """Long ids in scientific notation, or with zeros after their 15th digit."""
    if column.format.type == "string" and column.survey.tally.numbers.high >= _FIRST_SCIENTIFIC:
        # Where there are fractions or small exponents too, the numbers are measurements.
        measured = texts_of(column).str.contains(r"^-?[0-9]*\.[0-9]+$|[0-9]E-[0-9]+$").any()
        return None if measured else LostDigits(column.index, _SCIENTIFIC, Level.WARNING)
    if not column.is_numeric or not len(column.body) or column.body.high < _FIRST_SCIENTIFIC:
        return None
    values = np.unique(finite(column.sample))
    values = values[values > 0]
    if not len(values) or (values % 1).any():
        return None
    widths = np.floor(np.log10(values)) + 1
    is_named, one_width = names_id(column.name), np.mean(widths == np.median(widths)) >= _ONE_WIDTH
    if column.format.type == "integer":
        return _rounded_ids(column) if is_named or one_width else None
    # Ids that escaped have all their digits. Amounts that are all rounded have none such.
    some_whole = np.mean(values % 10 != 0) > 0
    if is_named or (one_width and some_whole):
        return LostDigitsOfNumbers(column.index, _SCIENTIFIC, Level.WARNING)
    return None


def _rounded_ids(column: Column) -> LostDigits | None:
    ids = column.sampled.drop_nulls().unique().cast(pl.String)
    long = ids.filter(ids.str.len_bytes() > _KEPT_DIGITS)
    pattern = f"^[0-9]{{{_KEPT_DIGITS}}}0+$"
    last_kept = long.str.slice(_KEPT_DIGITS - 1, 1)
    if (
        len(long) >= _FEWEST_ROUNDED
        and long.str.contains(pattern).all()
        and last_kept.n_unique() > 2
    ):
        return LostDigitsOfNumbers(column.index, pattern, Level.WARNING)
    return None


@dataclass(frozen=True)
class LostZeros(TextLocator):
    width: int
    level: Level

    writes_text = True

    def screen(self, text: pl.Series) -> pl.Series:
        fewest = max(self.width - _MOST_ZEROS, 3)
        return text.str.contains(rf"^[1-9][0-9]{{{fewest - 1},{self.width - 2}}}(?:\.0)?$")

    def judge(self, text: pl.Series) -> dict[str, str]:
        return {cell: cell.removesuffix(".0").zfill(self.width) for cell in text}


class LostZerosOfNumbers(LostZeros):
    reads_written = True


def lost_zeros(column: Column) -> LostZeros | None:
    """Codes that are shorter than the rest, where the name or the other cells show padding."""
    is_text, digits = column.format.type == "string", column.survey.tally.numbers.digits
    if not ((is_text and digits.padded) or names_padded_code(column.name)):
        return None
    if not (codes := list(digit_codes(column))):
        return None
    widths = Counter(map(len, codes))
    width = max(widths, key=lambda width: (widths[width], width))
    is_named = names_padded_code(column.name)
    if is_named and widths[width + 1] >= (1 - _ONE_WIDTH) * len(codes):
        width += 1  # in some regions most codes begin with 0
    level = Level.WARNING
    if width == _ZIP_WIDTH - 1 and {"zip", "zipcode"} & set(terms_of(column.name)):
        # They may all have lost a zero, or be those of a country with four digits.
        width, level = _ZIP_WIDTH, Level.QUESTION
    padded = {len(code) for code in codes if code[0] == "0"}
    near = sum(widths[width - lost] for lost in range(_MOST_ZEROS + 1))
    # A shorter code that keeps its zero shows that the codes have several widths.
    if (
        width < _NARROWEST_CODE
        or near < _ONE_WIDTH * len(codes)
        or (not is_named and padded != {width})
    ):
        return None
    if is_text:
        return LostZeros(column.index, width, level if is_named else Level.QUESTION)
    has_short = column.body.values[column.body.values >= 100].min(initial=np.inf) < 10 ** (
        width - 1
    )
    return LostZerosOfNumbers(column.index, width, level) if has_short else None


def digit_codes(column: Column) -> Iterator[str]:
    """The distinct values that are digits alone."""
    if column.format.type == "string":
        texts = texts_of(column).str.strip_suffix(".0")
        yield from texts.filter(texts.str.contains("^[0-9]+$"))
    elif column.is_numeric and len(column.body) and column.body.whole_share == 1:
        yield from (f"{value:.0f}" for value in column.body.values if value > 0)
