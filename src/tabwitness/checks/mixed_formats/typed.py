"""Dates and numbers that are broken, or written unlike the rest of their column."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import polars as pl

from tabwitness.checks.mixed_types import SERIAL_ZERO, SERIALS
from tabwitness.checks.text_cells import TextLocator
from tabwitness.dataset.screening.view import Column
from tabwitness.io.types.cells import convert_cells
from tabwitness.io.types.dates import date_part, month_first, opening_shape
from tabwitness.io.types.formats import ColumnFormat

# Marks around a number that change nothing of its value: '120, 28_, 1,500*, ="007".
_DECORATION = " *_`=†‡"
_DIGITS = "[0-9][0-9,.]*"
# 500+, ~30, 12 kg, 1.2M, 10-15, 3 1/2 and 5'4", but not 3x5 or 35x.
_AN_AMOUNT = (
    rf"^(?:~ ?{_DIGITS}|[$€£]?{_DIGITS}(?: ?\+| ?[kKMB]| ?[\p{{L}}°][\p{{L}}. /²]+"
    rf"|(?: [0-9]+)?/[0-9]+| ?(?:-|–|to) ?[$€£]?{_DIGITS}| ?' ?(?:{_DIGITS} ?(?:\"|'')?)?))$"
)


@dataclass(frozen=True)
class BrokenMoments(TextLocator):
    """Strays with digits in a column of dates or times. Those with none are of another type."""

    format: ColumnFormat

    def screen(self, text: pl.Series) -> pl.Series:
        return text.str.contains("[0-9]")

    def judge(self, text: pl.Series) -> dict[str, Any]:
        if self.format.type == "time" or self.format.doubt:  # a guessed order must not be written
            return dict.fromkeys(text)
        tidied = pl.Series([_tidied_date(cell, self.format) for cell in text], dtype=pl.String)
        values = convert_cells(tidied, self.format).values
        return dict(zip(text, values, strict=True))


def _tidied_date(cell: str, format: ColumnFormat) -> str | None:
    """A date with its marks put right, where no digit has to be guessed."""
    if re.search("[A-Za-z]{3}", cell):
        return re.sub(r"(?<=[0-9])(?:st|nd|rd|th)\b|(?<=[a-z])\.", "", cell)
    if re.fullmatch("[0-9]{5}", cell) and SERIALS[0] <= int(cell) <= SERIALS[1]:
        return str(SERIAL_ZERO + timedelta(int(cell)))
    digits = re.findall("[0-9]+", cell)
    if not re.fullmatch(r"[-0-9/.,_\\ ]+", cell):
        return None
    if len(digits) == 3 and len(digits[1]) <= 2 and 4 in (len(digits[0]), len(digits[2])):
        return "-".join(digits)
    run = "".join(digits)
    if len(run) != 8 or any(len(part) % 2 for part in digits):
        return None
    cuts = (4, 6) if (format.layout or "").startswith("%Y") else (2, 4)
    year = run[:4] if cuts[0] == 4 else run[4:]
    parts = run[: cuts[0]], run[cuts[0] : cuts[1]], run[cuts[1] :]
    return "-".join(parts) if year[:2] in ("19", "20") else None


@dataclass(frozen=True)
class OtherLayouts(TextLocator):
    """Dates that were read, but are not in the commonest layout."""

    format: ColumnFormat
    layouts: tuple[str, ...]  # the commonest first

    reads_written = True

    def screen(self, text: pl.Series) -> pl.Series:
        return ~text.str.strip_chars().str.contains(opening_shape(self.layouts[0]))

    def judge(self, text: pl.Series) -> dict[str, Any]:
        values = convert_cells(text, self.format).values
        # A cell with no day, such as May 2020, was read as the 1st, which is only a convention.
        has_day = text.str.contains(r"[0-9].*[^0-9].*[^0-9].*[0-9]|[A-Za-z] [0-9]{1,2},? [0-9]")
        cells = zip(text, values, has_day & (not self.format.is_guessed), strict=True)
        return {cell: value if day else None for cell, value, day in cells if value is not None}


def other_layouts(column: Column) -> OtherLayouts | None:
    # Months in another language are read through English, in a layout that is not the cell's own.
    if column.format.type not in ("date", "datetime") or column.survey.tally.dates.translated:
        return None
    layouts = Counter[str]()
    for layout, count in sorted(column.survey.tally.dates.dates.items()):
        layouts[date_part(layout)] += count
    if len(layouts) < 2:
        return None
    return OtherLayouts(column.index, column.format, tuple(dict(layouts.most_common())))


def layout_name(layout: str, format: ColumnFormat) -> str:
    layout = layout if format.day_first else month_first(layout)
    names = {"%Y": "YYYY", "%y": "YY", "%m": "MM", "%d": "DD", "%B": "Mon"}
    return re.sub("%.", lambda part: names[part[0]], layout)


@dataclass(frozen=True)
class OtherNumbers(TextLocator):
    """Strays that are a number with a mark or a unit, a range, or a fraction."""

    format: ColumnFormat

    def screen(self, text: pl.Series) -> pl.Series:
        return text.str.contains("[0-9]")

    def judge(self, text: pl.Series) -> dict[str, Any]:
        bare = text.str.replace(r"""^=?["'](.*?)["']?$""", "${1}").str.strip_chars(_DECORATION)
        values = convert_cells(bare, self.format).values
        cells = zip(text, values, text.str.contains(_AN_AMOUNT), strict=True)
        return {cell: value for cell, value, is_amount in cells if is_amount or value is not None}
