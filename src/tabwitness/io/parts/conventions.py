"""Each part's own way of writing numbers and dates, and putting them all into one.

A column is typed over the whole table, under one decimal mark and one order of day and month. Where
the parts disagree, 1,234 and 01/02/2024 are first settled by the part that they stand in.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwitness.io.stored import Kind, is_stored, kinds_of, text_of
from tabwitness.io.types.dates import DATE_SHAPE
from tabwitness.io.types.numbers import (
    FEWEST_PROOFS,
    NUMBER_SHAPE,
    MarkTally,
    NumberTally,
    plain_spelling,
    unmistakable,
)
from tabwitness.io.types.placeholders import PLACEHOLDER_SHAPE

# A few words among numbers are strays, and not another type.
_FEWEST_WORDS = 5
_SIGNED = "^[^0-9.,A-Za-z]*%s[^0-9.,A-Za-z]*$"
_SPACES = " \u00a0\u202f\u2009'’"
_DATE = r"^%s[-/.]%s[-/.](?:[0-9]{4}|[0-9]{2})(?:$|[ T,])"
_LOW, _HIGH = "(?:0?[1-9]|1[0-2])", "(?:1[3-9]|2[0-9]|3[01])"
_EITHER = "[1-9][0-9]{0,2}%s[0-9]{3}"
_ROUND = "[1-9][0-9]{0,2}%s[0-9]{2}0"


class Habits(NamedTuple):
    """Counts of a text column's cells, by what they look like."""

    missing: int = 0
    numbers: int = 0
    dates: int = 0
    commas: int = 0  # numbers whose last mark is their only comma
    points: int = 0
    either_comma: int = 0  # those of them like 1,234
    either_point: int = 0
    round_comma: int = 0  # and those of these that end in 0
    round_point: int = 0
    day_first: int = 0
    month_first: int = 0
    either_order: int = 0
    cells: int = 0

    @property
    def filled(self) -> int:
        return self.cells - self.missing

    @property
    def proofs(self) -> int:
        return self.commas - self.either_comma + self.points - self.either_point

    @property
    def mark(self) -> str | None:
        """The decimal mark, if the cells prove one."""
        comma = MarkTally(self.commas - self.either_comma, self.either_comma, self.round_comma)
        point = MarkTally(self.points - self.either_point, self.either_point, self.round_point)
        return NumberTally(point=point, comma=comma).proven_mark

    @property
    def order(self) -> bool | None:
        """Whether the day is first, if the cells prove it."""
        return None if self.day_first == self.month_first else self.day_first > self.month_first

    @property
    def has_doubtful_numbers(self) -> bool:
        return not self.mark and bool(self.either_comma or self.either_point)

    @property
    def has_doubtful_dates(self) -> bool:
        return self.order is None and bool(self.either_order)

    @property
    def kind(self) -> str | None:
        """What nearly all the cells are, or None."""
        shares = {"numbers": self.numbers, "dates": self.dates}
        if self.filled >= _FEWEST_WORDS:
            shares["text"] = self.filled - self.numbers - self.dates
        return next((kind for kind, n in shares.items() if n and n >= 0.9 * self.filled), None)


_SHAPES = (
    f"^$|{PLACEHOLDER_SHAPE}",
    NUMBER_SHAPE,
    DATE_SHAPE,
    _SIGNED % f"[0-9.{_SPACES}]*,[0-9]+",
    _SIGNED % rf"[0-9,{_SPACES}]*\.[0-9]+",
    _SIGNED % (_EITHER % ","),
    _SIGNED % (_EITHER % r"\."),
    _SIGNED % (_ROUND % ","),
    _SIGNED % (_ROUND % r"\."),
    _DATE % (_HIGH, _LOW),
    _DATE % (_LOW, _HIGH),
    _DATE % (_LOW, _LOW),
)


def habits_of(columns: Sequence[pl.Series]) -> list[Habits]:
    """The columns are searched end to end, since thousands of small parts make calls costly."""
    if not columns or not (rows := len(columns[0])):
        return [Habits()] * len(columns)
    cells = pl.concat(map(_spelt, columns), rechunk=True).fill_null("").str.strip_chars()
    found = np.array([cells.str.contains(shape).to_numpy() for shape in _SHAPES])
    counts = found.reshape(len(_SHAPES), len(columns), rows).sum(axis=2)
    return [Habits._make([*column, rows]) for column in counts.T.tolist()]


def _spelt(column: pl.Series) -> pl.Series:
    """A stored number says nothing of how the text beside it is written."""
    if not is_stored(column.dtype):
        return column
    return text_of(column).set(kinds_of(column) == Kind.NUMBER.value, "0")


def total(habits: Iterable[Habits]) -> Habits:
    return Habits(*map(sum, zip(*habits, strict=True)))


class Style(NamedTuple):
    """A part's separator, and its text columns by their place in the table."""

    separator: str | None
    columns: dict[int, Habits]


def settle_marks(
    styles: Sequence[Style], told: str | None
) -> tuple[list[dict[int, str]], list[int]]:
    """Each part's mark by column, and the parts where it is a guess. Empty if the parts agree."""
    numeric = {
        at
        for at, own in _by_column(styles).items()
        if 2 * (overall := total(own)).numbers > overall.filled
    }
    columns = [{at: habits for at, habits in s.columns.items() if at in numeric} for s in styles]
    shown = [_commonest(habits.mark for habits in own.values()) for own in columns]
    kin: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for style, mark in zip(styles, shown, strict=True):
        kin[style.separator].update(mark or ())
    marks, guessed = [], []
    for place, (style, own, mark) in enumerate(zip(styles, columns, shown, strict=True)):
        alike = kin[style.separator]
        if len(alike) > 1 and total(own.values()).proofs < FEWEST_PROOFS:
            mark = None
        mark = mark or told or (min(alike) if len(alike) == 1 else None)
        if mark is None and any(habits.has_doubtful_numbers for habits in own.values()):
            guessed.append(place)
            with_commas = any(habits.either_comma for habits in own.values())
            usual = "," if style.separator == ";" and with_commas else "."
            mark = max(sorted(alike, reverse=True), key=alike.__getitem__, default=usual)
        marks.append({at: sign for at, habits in own.items() if (sign := habits.mark or mark)})
    seen = {(at, mark) for own in marks for at, mark in own.items()}
    if any((at, ".") in seen and (at, ",") in seen for at in numeric):
        return marks, guessed
    return [{} for _ in styles], []


def settle_orders(
    styles: Sequence[Style], told: bool | None
) -> tuple[list[dict[int, bool]], list[tuple[int, int]]]:
    """Whether each part has the day first, in the columns where one order may not serve all.

    Also the parts and columns that nothing settles. Parts with one separator are taken to come from
    one program, so they can speak for each other.
    """
    dated = [at for at, own in _by_column(styles).items() if any(h.order is not None for h in own)]
    orders: list[dict[int, bool]] = [{} for _ in styles]
    unsettled = []
    for at in dated:
        own = {place: s.columns[at] for place, s in enumerate(styles) if at in s.columns}
        kin: defaultdict[str | None, set[bool]] = defaultdict(set)
        for place, habits in own.items():
            kin[styles[place].separator].update([] if habits.order is None else [habits.order])
        alone = any(style.either_order and not kin[styles[p].separator] for p, style in own.items())
        if len(set.union(*kin.values())) == 1 and not alone:
            continue
        for place, habits in own.items():
            alike = kin[styles[place].separator]
            choices = (habits.order, told, min(alike) if len(alike) == 1 else None)
            if (
                order := next((choice for choice in choices if choice is not None), None)
            ) is not None:
                orders[place][at] = order
            elif habits.either_order:
                unsettled.append((place, at))
    return orders, unsettled


def _by_column(styles: Sequence[Style]) -> dict[int, list[Habits]]:
    columns = defaultdict(list)
    for style in styles:
        for at, habits in style.columns.items():
            columns[at].append(habits)
    return columns


def _commonest(marks: Iterable[str | None]) -> str | None:
    return next((mark for mark, _ in Counter(filter(None, marks)).most_common(1)), None)


def with_points(cells: pl.Series, mark: str) -> pl.Series:
    """Numbers in a spelling that has one meaning: 1.234 gains a zero. Other cells are kept."""
    text = cells.str.strip_chars()
    numbers = text.str.contains(NUMBER_SHAPE) & ~text.str.contains(r"^([0-9]{3}\.){3}[0-9]{3}$")
    return unmistakable(plain_spelling(text, mark)).zip_with(numbers.fill_null(False), cells)


def in_iso_order(cells: pl.Series, day_first: bool) -> pl.Series:
    shape = r"^\s*([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})($|[ T,].*)"
    first, second, year, rest = cells.str.extract_groups(shape).struct.unnest().get_columns()
    day, month = (first, second) if day_first else (second, first)
    in_full = ("19" + year).zip_with(year >= "50", "20" + year)
    year = in_full.zip_with(year.str.len_bytes() == 2, year)
    return (year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + rest).fill_null(cells)
