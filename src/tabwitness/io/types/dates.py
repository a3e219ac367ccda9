"""Dates and times as people write them. Each cell's own shape gives its format."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

import polars as pl

from tabwitness.io.merging import merged
from tabwitness.io.types.months import in_english

MONTH_SHAPE = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_PARTS = {
    "%Y": "[0-9]{4}", "%y": "[0-9]{2}", "%m": "[0-9]{1,2}", "%d": "[0-9]{1,2}", "%B": MONTH_SHAPE,
    "%H": "[0-9]{1,2}", "%I": "[0-9]{1,2}", "%M": "[0-9]{2}", "%S": "[0-9]{2}",
    "%.f": r"(?:\.[0-9]{1,9})?", "%p": "[ap]m", "%#z": "(?:z|[-+][0-9]{2}(?::?[0-9]{2})?)",
}  # fmt: skip
# Formats that start with %d and a numeric month stand for both orders.
_DATES = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}{year}" for mark in "-/." for year in ("%Y", "%y")),
    *(f"%d{mark}%B{mark}{year}" for mark in ("-", " ", "/", "") for year in ("%Y", "%y")),
    "%B %d, %Y", "%B %d %Y", "%d %B, %Y", "%Y-%B-%d", "%Y年%m月%d日",
)  # fmt: skip
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%B %Y", "%B-%Y", "%Y %B", "%Y-%B")
_TIMES = (
    "%H:%M:%S%.f", "%H:%M", "%H.%M.%S", "%I:%M:%S %p", "%I:%M %p", "%I:%M:%S%p", "%I:%M%p",
)  # fmt: skip
DOTTED_TIME = "%H.%M.%S"
_WORD_AND_YEAR = r"\p{L}\.?[ /-][0-9]{2}"
# Every date and time has one of these, in any language.
_DATE_OR_TIME_PART = (
    rf"[0-9][-/.:年][0-9]|{_WORD_AND_YEAR}|(?i:{MONTH_SHAPE})(?:[ /-]?[0-9]|,)"
    rf"|^[0-9]{{4}}[ -](?i:{MONTH_SHAPE})$"
)
# How every date ends or begins. The whole pattern takes Python long to compile.
_YEAR = "^[0-9]{4}[-/.年]|[-/. a-zA-Z][0-9]{2}(?:[0-9]{2})?(?:$|[ Tt,])"
# A column's layout is taken from the first of these that is filled.
_FIRST_CELLS = 64
_JOINS = (" ", "T", ", ")
_ZONES = ("", "%#z", " %#z", " UTC", " GMT")
# Past this many, more dates add nothing to the evidence on which number is the day.
_DOUBTFUL_KEPT = 2000
_PIVOT = 2050
_NO_SPAN = (float("inf"), float("-inf"))


def _shape(layout: str) -> str:
    if layout.startswith("%d.%m.%y"):  # 1.2.10 is a version
        return r"[0-9]{2}\.[0-9]{2}\.[0-9]{2}" + _shape(layout[8:])
    parts = re.findall(r"%[.#]?\w|.", layout)
    return "".join(_PARTS.get(part, r"\." if part == "." else part) for part in parts)


def _any_of(layouts: tuple[str, ...]) -> str:
    return "(?:" + "|".join(map(_shape, layouts)) + ")"


_STAMP = (
    f"({_any_of(_DATES)})(?:({_any_of(_JOINS)})({_any_of(_TIMES)})({_any_of(_ZONES)}))?"
    f"|({_any_of(_MONTHS)})"
)
DATE_SHAPE = f"(?i)^(?:{_STAMP})$"
TIME_SHAPE = f"(?i)^{_any_of(_TIMES)}$"


def _fitting(text: str | None, layouts: tuple[str, ...]) -> str:
    if text is None:
        return ""
    return next(layout for layout in layouts if re.fullmatch(_shape(layout), text, re.IGNORECASE))


def _layout_of(cell: str) -> str:
    parts = re.fullmatch(_STAMP, cell, re.IGNORECASE)
    assert parts, "only cells that match DATE_SHAPE come here"
    choices = (_DATES, _JOINS, _TIMES, _ZONES, _MONTHS)
    return "".join(map(_fitting, parts.groups(), choices))


def date_part(layout: str) -> str:
    """The layout without its time of day."""
    return re.split("(?:T|,? )%[HI]", layout)[0]


def opening_shape(layout: str) -> str:
    """A pattern for the cells whose date is in this layout, whatever time follows."""
    return f"(?i)^{_shape(date_part(layout))}(?:$|[T, ])"


def month_first(layout: str) -> str:
    """The layout with day and month exchanged, if it can be read both ways."""
    return re.sub(r"^%d(.)%m", r"%m\1%d", layout)


def year_first(layout: str) -> str:
    return re.sub(r"^%d(.)%m(.)%y", r"%y\1%m\2%d", layout)


def _span(stamps: pl.Series) -> tuple[float, float]:
    days = stamps.drop_nulls().cast(pl.Date).to_physical().to_numpy()
    return (float(days.min()), float(days.max())) if len(days) else _NO_SPAN


def _joined(span: tuple[float, float], other: tuple[float, float]) -> tuple[float, float]:
    return min(span[0], other[0]), max(span[1], other[1])


@dataclass(frozen=True)
class DateTally:
    dates: Counter[str] = field(default_factory=Counter)  # cells by layout
    times: Counter[str] = field(default_factory=Counter)
    day_first: int = 0  # cells that can be read only that way
    month_first: int = 0
    doubtful: frozenset[int] = frozenset()  # days, read day first, that fit both ways
    year_first: int = 0  # cells like 24-03-01, and the days that they span each way
    year_first_span: tuple[float, float] = _NO_SPAN
    span: tuple[float, float] = _NO_SPAN
    translated: int = 0  # cells whose month is not named in English
    seasons: int = 0  # cells like 2008/09, whose month would be the next year
    padded_times: int = 0  # cells like 18.05.00, which no version number is

    def merge(self, other: "DateTally") -> "DateTally":
        if other is NO_DATES:
            return self
        doubtful = frozenset(sorted(self.doubtful | other.doubtful)[:_DOUBTFUL_KEPT])
        span = _joined(self.span, other.span)
        year_first_span = _joined(self.year_first_span, other.year_first_span)
        return merged(self, other, doubtful=doubtful, span=span, year_first_span=year_first_span)


# Shared, so that merging can pass over it.
NO_DATES = DateTally()


class Uniform(NamedTuple):
    """The layout that every cell of a column has."""

    layout: str
    narrow: str  # the same without the parts that no cell uses: fixed widths parse much faster


def uniform_layout(text: pl.Series) -> Uniform | None:
    """Most columns of dates have one layout, which the first cell shows."""
    first = next(filter(None, text.slice(0, _FIRST_CELLS).to_list()), "")
    if not re.search(_YEAR, first) or not re.fullmatch(_STAMP, first, re.IGNORECASE):
        return None
    layout = _layout_of(first)
    narrow = layout.replace("%.f", "")
    narrow = narrow.replace("%#z", "Z") if first.endswith("Z") else narrow
    for tried, flags in ((narrow, ""), (layout, "(?i)")):
        shape = f"{flags}^{_shape(tried)}$"
        if re.match(shape, first) and text.str.contains(shape).all():
            return Uniform(layout, tried)
    return None


def may_hold_dates(text: pl.Series) -> bool:
    """If not, `DateCells` finds nothing in these cells."""
    return bool(text.str.contains(_DATE_OR_TIME_PART).any())


class DateCells:
    """The dates and times among text cells. Zoned times are moved to UTC."""

    def __init__(self, text: pl.Series, uniform: Uniform | None) -> None:
        self._day_first = self._month_first = nulls(len(text), pl.Datetime("us"))
        self._year_first = self._day_first
        self._times = nulls(len(text), pl.Time())
        self._dates_by_layout: Counter[str] = Counter()
        self._times_by_layout: Counter[str] = Counter()
        left = text if uniform else _matching(text, DATE_SHAPE)
        self._translated = self._padded_times = self._seasons = 0
        if not uniform and left.count() < text.count():
            others = text.set(left.is_not_null(), None)
            if others.str.contains(_WORD_AND_YEAR).any():
                english = _matching(in_english(others), DATE_SHAPE)
                left, self._translated = left.fill_null(english), english.count()
        while left.null_count() < len(left):
            if uniform:
                (layout, narrow), cells, left = uniform, left, left.clear()
            else:
                layout = narrow = _layout_of(left.drop_nulls()[0])
                cells, left = _take(left, layout)
            by_day = by_month = _parse(cells, narrow)
            if month_first(layout) != layout:
                by_month = _parse(cells, month_first(narrow))
            if layout in ("%Y/%m", "%Y-%m"):
                self._seasons += int((by_day.dt.month() == (by_day.dt.year() + 1) % 100).sum())
            if year_first(layout) != layout:
                self._year_first = _filled(_parse(cells, year_first(narrow)), self._year_first)
            self._dates_by_layout[layout] += _filled(by_day, by_month).count()
            self._day_first = _filled(by_day, self._day_first)
            self._month_first = _filled(by_month, self._month_first)
        if not uniform or uniform.layout == "%d.%m.%y":  # 18.00.00 has the shape of both
            left = _matching(text, TIME_SHAPE)
        while left.null_count() < len(left):
            layout = _fitting(left.drop_nulls()[0], _TIMES)
            cells, left = _take(left, layout)
            times = cells.str.to_time(layout, strict=False)
            self._times_by_layout[layout] += times.count()
            if layout == DOTTED_TIME:
                padded = cells.str.contains(r"\b0[0-9]") & times.is_not_null()
                self._padded_times += int(padded.sum())
            self._times = times.fill_null(self._times)

    @property
    def found(self) -> pl.Series:
        either = self._day_first.is_not_null() | self._month_first.is_not_null()
        return either | self._times.is_not_null()

    def tally(self) -> DateTally:
        by_day, by_month = self._day_first, self._month_first
        plain = DateTally(
            +self._dates_by_layout,
            +self._times_by_layout,
            translated=self._translated,
            seasons=self._seasons,
            padded_times=self._padded_times,
        )
        if all(month_first(layout) == layout for layout in self._dates_by_layout):
            return plain
        doubtful = by_day.filter(by_day.is_not_null() & by_month.is_not_null())
        return replace(
            plain,
            day_first=int((by_day.is_not_null() & by_month.is_null()).sum()),
            month_first=int((by_day.is_null() & by_month.is_not_null()).sum()),
            doubtful=frozenset(
                doubtful.cast(pl.Date).to_physical().unique().sort().head(_DOUBTFUL_KEPT)
            ),
            year_first=self._year_first.count(),
            year_first_span=_span(self._year_first),
            span=_span(by_day.fill_null(by_month).filter(self._year_first.is_not_null())),
        )

    def stamps(self, day_first: bool, year_first: bool) -> pl.Series:
        if year_first:
            return self._year_first
        return self._day_first if day_first else self._month_first

    def times(self) -> pl.Series:
        return self._times


def nulls(length: int, dtype: pl.DataType) -> pl.Series:
    return pl.Series([None], dtype=dtype).new_from_index(0, length)


def _matching(cells: pl.Series, shape: str) -> pl.Series:
    return cells.set(~cells.str.contains(shape).fill_null(False), None)


def _take(cells: pl.Series, layout: str) -> tuple[pl.Series, pl.Series]:
    """The cells in this layout and the others, each with nulls in the other's places."""
    fits = cells.str.contains(f"(?i)^{_shape(layout)}$").fill_null(False)
    return cells.set(~fits, None), cells.set(fits, None)


def _filled(stamps: pl.Series, others: pl.Series) -> pl.Series:
    return stamps.fill_null(others) if stamps.has_nulls() and others.count() else stamps


def _parse(cells: pl.Series, layout: str) -> pl.Series:
    if "%.f" in layout and not cells.str.contains(r":[0-9]{2}\.").any():
        layout = layout.replace("%.f", "")  # Polars has a faster parser for fixed widths
    if "%B" in layout and "%d" not in layout:  # without a day, Polars reads Mar but not MAR
        cells, layout = cells + " 01", f"{layout} %d"
    stamps = cells.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
    stamps = stamps.dt.replace_time_zone(None) if "%#z" in layout else stamps
    if "%y" in layout:  # 64 is a birth in 1964 far more often than a plan for 2064
        stamps = stamps.dt.offset_by("-100y").zip_with(stamps.dt.year() >= _PIVOT, stamps)
    too_early = stamps < datetime.min
    return stamps.set(too_early, None) if too_early.any() else stamps
