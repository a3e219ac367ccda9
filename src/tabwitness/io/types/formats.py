"""A column's type and spelling, decided from the tally of all its cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from tabwitness.io.merging import merged
from tabwitness.io.stored import Kind
from tabwitness.io.types.dates import DOTTED_TIME, NO_DATES, DateTally, month_first, year_first
from tabwitness.io.types.identifiers import ODD_SHARE
from tabwitness.io.types.numbers import FEWEST_PROOFS, NO_NUMBERS, OUTVOTED, NumberTally
from tabwitness.io.types.placeholders import NULL_WORDS

NUMERIC = ("integer", "number")
TEMPORAL = ("date", "datetime", "time")
DECLARABLE = (*NUMERIC, *TEMPORAL, "boolean", "string")
# Up to this share of other words, a column is still numbers or dates with strays.
_STRAY_SHARE = 0.1
# More strays are allowed when they are the same few words, such as "trace" and "pending".
FEW_WORDS = 3
# 0, 1, 2 and "3+" are the levels of a category, not numbers with a stray.
_SMALL_SCALE = 12
# From here a float drops the last digits of a whole number.
_EXACT_FLOATS = 2**53
# Three times of day in ten have a part such as 05. Version numbers have none.
_PADDED_TIMES = 0.05
# One id in ten ends in 0. Where far more cells do, they are rounded amounts.
_ROUND_SHARE = 0.4
# Grades and age bands such as 2- and 65- lie below this.
_LOW_LABELS = 100


@dataclass(frozen=True)
class Tally:
    """What a column's cells look like, whatever its type turns out to be."""

    native: "ColumnFormat | None" = None  # set when the source has its own types
    numbers: NumberTally = NO_NUMBERS
    dates: DateTally = NO_DATES
    booleans: int = 0
    limits: int = 0  # cells such as "<0.1"
    placeholders: Counter[str] = field(default_factory=Counter)
    words: int = 0  # all other cells
    some_words: frozenset[str] = frozenset()
    lists: int = 0  # the words that are like 1,2,3
    blanks: int = 0  # empty strings and spaces, as opposed to nulls
    kinds: frozenset[Kind] = frozenset()  # those that occur, where each cell has its own

    def merge(self, other: "Tally") -> "Tally":
        some_words = frozenset(sorted(self.some_words | other.some_words)[: FEW_WORDS + 1])
        return merged(self, other, native=self.native or other.native, some_words=some_words)


@dataclass(frozen=True)
class Known:
    """What the options and the passport say about a column before it is read."""

    type: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    codes: tuple[str, ...] = ()
    is_key: bool = False
    guess: "ColumnFormat | None" = None  # how an earlier table was read, where that was in doubt
    # What good deliveries proved. It settles only what this table's own cells leave open.
    usually_text: bool = False
    usual_decimal: str | None = None
    usual_day_first: bool | None = None


@dataclass(frozen=True)
class ColumnFormat:
    """Two formats are equal when they turn the same cells into the same values."""

    type: str  # a Table Schema type
    decimal: str = "."
    day_first: bool = True
    year_first: bool = False  # of two-digit years
    grouped: bool = False  # the other mark separates thousands, and so is never a decimal mark
    layout: str | None = field(default=None, compare=False)  # the commonest, for strptime
    zone: str | None = field(default=None, compare=False)
    doubt: str | None = field(default=None, compare=False)  # "decimal", "day-first" or "label"

    @property
    def is_guessed(self) -> bool:
        """Whether reading it took a guess that writing must not make permanent."""
        return bool(self.doubt) or ("%y" in (self.layout or "") and not self.year_first)


class _Convention(NamedTuple):
    """How a table's other columns write their numbers."""

    commas: int  # columns that prove a decimal comma
    points: int
    separator: str | None

    @property
    def mark(self) -> str:
        tied = self.commas == self.points and self.separator == ";"
        return "," if self.commas > self.points or tied else "."

    @property
    def shows_commas(self) -> bool:
        return self.commas > self.points


def decide_formats(
    tallies: Sequence[Tally], known: Sequence[Known], separator: str | None
) -> list[ColumnFormat]:
    """A column that cannot settle its own spelling follows the table's, and records the doubt."""
    alone = _Convention(0, 0, separator)
    marks = [
        None if tally.words or _are_labels(tally, alone) else tally.numbers.proven_mark
        for tally in tallies
    ]
    commas, points = marks.count(","), marks.count(".")
    day_first = sum(t.dates.day_first - t.dates.month_first for t in tallies)
    formats = []
    for tally, told, own in zip(tallies, known, marks, strict=True):
        table = _Convention(commas - (own == ","), points - (own == "."), separator)
        kind = told.type or _kind(tally, table)
        if tally.native:
            formats.append(_native_format(tally.native, told))
        elif (told.usually_text and not told.type and kind == "number") or (
            told.is_key and not told.type and kind == "number" and _has_idle_zeros(tally)
        ):
            formats.append(ColumnFormat("string"))
        elif kind in NUMERIC:
            formats.append(_number_format(tally.numbers, told, table))
        elif kind in TEMPORAL:
            formats.append(_date_format(tally.dates, kind, told, day_first))
        else:
            formats.append(ColumnFormat(kind))
    return formats


def _has_idle_zeros(tally: Tally) -> bool:
    """As keys, 1.1 and 1.10 may be two, and so may 7 and 007."""
    return bool(tally.numbers.point.proofs or tally.numbers.digits.padded)


def _native_format(native: ColumnFormat, told: Known) -> ColumnFormat:
    widened = told.type == "string" or (native.type, told.type) == ("integer", "number")
    return ColumnFormat(told.type) if told.type and widened else native


def _kind(tally: Tally, table: _Convention) -> str:
    numbers = tally.numbers
    dates, times = tally.dates.dates.total(), tally.dates.times.total()
    counts = {"time": times, "date": dates, "number": numbers.count, "boolean": tally.booleans}
    dotted = tally.dates.times[DOTTED_TIME]
    versions = dotted > times / 2 and tally.dates.padded_times < _PADDED_TIMES * dotted
    if dates >= times or versions:  # 10.03.04 is counted as both
        del counts["time"]
    kind = max(counts, key=lambda name: counts[name])
    fitting = counts[kind]
    filled = numbers.count + max(dates, times) + tally.booleans + tally.limits + tally.words
    if not filled:
        only_nulls = all(word.lower() in NULL_WORDS for word in tally.placeholders)
        return "any" if only_nulls else "string"
    if kind == "date" and tally.dates.seasons >= (1 - ODD_SHARE) * dates:
        return "string"  # 2008/09 is a season, since the next is 2009/10
    if not fitting or (kind == "number" and _are_labels(tally, table)):
        return "string"
    strays = filled - fitting
    if kind == "number":
        small_scale = not numbers.fractions and numbers.high - numbers.low <= _SMALL_SCALE
        if small_scale and strays >= max(5, 0.02 * filled):
            return "string"
        strays -= tally.limits
    few = len(tally.some_words) <= FEW_WORDS and strays == tally.words and kind != "boolean"
    if strays > (filled / 3 if few else _STRAY_SHARE * filled):
        return "string"
    if kind == "date" and any("%M" in layout for layout in tally.dates.dates):
        return "datetime"
    return kind


def _are_labels(tally: Tally, table: _Convention) -> bool:
    numbers = tally.numbers
    digits, cells = numbers.digits, numbers.count
    if not cells:
        return False
    # Long ids that passed through a float came out as 1234...567.0.
    floated = _EXACT_FLOATS <= numbers.low <= numbers.high < min(1e22, 100 * numbers.low)
    some = max(1, ODD_SHARE * cells)
    rounded = numbers.comma.round > _ROUND_SHARE * numbers.comma.either
    paired = numbers.fractions == digits.pairs >= max(2, some)
    options = paired and digits.are_lists_of_options(numbers.high)
    return (
        (floated and numbers.fractions > 0)
        or digits.are_padded(cells)
        or (digits.too_long >= some and numbers.fractions < some)
        or digits.addresses == cells
        or numbers.fractions == digits.bare_exponents >= some
        or (numbers.low >= 0 and digits.are_versions(cells))
        or digits.are_periods(cells, numbers.low, numbers.high)
        or digits.are_lists_of_ids(cells)
        or (digits.are_lists_of_triples(cells) and not table.shows_commas and not rounded)
        or (tally.lists >= max(2, some) and digits.pairs > 0)
        or (options and not table.shows_commas)
        or (digits.are_even_triples(cells) and "." in numbers.groups and table.mark == ".")
    )


def _number_format(numbers: NumberTally, told: Known, table: _Convention) -> ColumnFormat:
    mark, is_guess = (told.decimal, False) if told.decimal else _decimal_mark(numbers, table)
    if told.usual_decimal and not (told.decimal or numbers.proven_mark):
        mark, is_guess = told.usual_decimal, False
    if told.guess and told.guess.doubt == "decimal":
        mark = numbers.proven_mark or told.guess.decimal
        doubtful = numbers.point.either or numbers.comma.either
        is_guess = bool(doubtful) and numbers.proven_mark != told.guess.decimal
    own, other = numbers.of_mark(mark), numbers.of_other(mark)
    grouped = other.either + other.grouping > other.proofs > 0
    fractions = numbers.fractions > (other.proofs if grouped else 0) or own.either
    doubt = "decimal" if is_guess else None
    if not told.type and told.decimal != "," and _may_be_labels(numbers, table):
        doubt = doubt or "label"
    if told.guess and told.guess.doubt == "label":
        doubt = "label"
    kind = "number" if fractions or told.type == "number" else "integer"
    return ColumnFormat(kind, mark, grouped=grouped, doubt=doubt)


def _decimal_mark(numbers: NumberTally, table: _Convention) -> tuple[str, bool]:
    """The mark, and whether cells like 1,234 rest on a guess."""
    leading = numbers.leading_mark
    if mark := numbers.proven_mark:
        other = numbers.of_other(mark)
        return mark, other.either > 0 and other.proofs >= FEWEST_PROOFS
    if leading != "," and {"$", "£"} & numbers.symbols.keys():
        return ".", False
    if numbers.symbols.keys() - {"%"} and numbers.point.either and not numbers.comma.either:
        return "." if table.points > table.commas else ",", True  # few prices have three decimals
    # Pairs of three-digit ids would look the same.
    amounts = numbers.digits.triples.total() < (1 - ODD_SHARE) * numbers.count
    if leading != "," and amounts and table.points and not table.commas:
        return ".", False
    if not numbers.comma.either and (table.mark == "." or not numbers.point.either):
        return ".", leading == ","  # 1.234 is a plain decimal, as in the table around it
    if not numbers.comma.either and not table.shows_commas and leading != ",":
        return ".", True  # nothing but a semicolon speaks for thousands
    # A few cells count for something where the rest of the table agrees with them.
    backed = table.mark == "." or table.shows_commas or numbers.comma.proofs >= FEWEST_PROOFS
    return table.mark, not (leading == table.mark and backed)


def _may_be_labels(numbers: NumberTally, table: _Convention) -> bool:
    """Numbers as far as their digits go, but in a spelling that the table gives no reason for."""
    digits = numbers.digits
    if digits.are_even_triples(numbers.count):
        return True
    if numbers.trailing_signs and numbers.low < 0 and not (numbers.fractions or numbers.symbols):
        return max(-numbers.low, numbers.high) < _LOW_LABELS
    if numbers.fractions == digits.pairs > 1 and digits.may_be_lists_of_options(numbers.high):
        return True
    if table.mark == "," or numbers.symbols or numbers.low < 0 or numbers.leading_mark != ",":
        return False
    only_pairs = 0 < digits.pairs == numbers.comma.proofs and digits.seconds != {5}
    only_grouped = numbers.point.grouping == numbers.count and not numbers.fractions
    return only_grouped or (only_pairs and table.separator == ",")


def _date_format(dates: DateTally, kind: str, told: Known, table_lead: int) -> ColumnFormat:
    layouts = dates.times if kind == "time" else dates.dates
    layout = max(sorted(layouts), key=lambda name: layouts[name], default=None)
    if kind == "time" or layout is None:
        return ColumnFormat(kind, layout=layout)
    day_first, doubt = told.day_first, False
    if day_first is None and _is_year_first(dates):
        return ColumnFormat(kind, year_first=True, layout=year_first(layout))
    lead = dates.day_first - dates.month_first
    if day_first is None and lead and OUTVOTED * abs(lead) >= len(dates.doubtful):
        # More than an odd cell of each order: the others may be of either.
        day_first, doubt = lead > 0, min(dates.day_first, dates.month_first) > 1
    if day_first is None and all(month_first(layout) == layout for layout in layouts):
        day_first = True
    if day_first is None:
        day_first = told.usual_day_first
    if day_first is None:
        day_first = _order_by_spacing(dates.doubtful)
    if day_first is None:
        day_first = told.guess.day_first if told.guess else (table_lead or lead) >= 0
        doubt = bool(dates.day_first) or any(_swapped(day) != day for day in dates.doubtful)
    zoned = any(layout.endswith(("z", "UTC", "GMT")) for layout in layouts)
    return ColumnFormat(
        kind,
        day_first=day_first,
        layout=layout if day_first else month_first(layout),
        zone="UTC" if zoned else None,
        doubt="day-first" if doubt else None,
    )


_EPOCH = date(1970, 1, 1)
# Fewer dates than this are evenly spaced too easily.
_SPACING_EVIDENCE = 4


def _is_year_first(dates: DateTally) -> bool:
    """24-03-01, 24-03-02, ... are a few days of 2024, and not one day in each of many years."""
    cells, span = dates.year_first, dates.year_first_span
    if cells < max(_SPACING_EVIDENCE, dates.dates.total()):
        return False
    return _SPACING_EVIDENCE * (span[1] - span[0]) < dates.span[1] - dates.span[0]


def _swapped(day: int) -> int:
    read = _EPOCH + timedelta(day)
    return day if read.day > 12 else (date(read.year, read.day, read.month) - _EPOCH).days


def _order_by_spacing(days: frozenset[int]) -> bool | None:
    """Day first or not, if just one reading spaces the dates evenly."""
    if len(days) < _SPACING_EVIDENCE:
        return None
    as_read, swapped = _is_even(sorted(days)), _is_even(sorted(map(_swapped, days)))
    return as_read if as_read != swapped else None


def _is_even(days: list[int]) -> bool:
    steps = [after - before for before, after in pairwise(days)]
    # Months, quarters and years differ by up to three days.
    return max(steps) - min(steps) <= (3 if min(steps) >= 28 else 0)
