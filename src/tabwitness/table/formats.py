"""A column's type and spelling, decided from the tally of all its cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import pairwise

from tabwitness.table.dates import DateTally, month_first, year_first
from tabwitness.table.numbers import OUTVOTED, NumberTally
from tabwitness.table.placeholders import GAP_WORDS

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


@dataclass(frozen=True)
class Tally:
    """What a column's cells look like, whatever its type turns out to be."""

    native: "ColumnFormat | None" = None  # set when the source has its own types
    numbers: NumberTally = field(default_factory=NumberTally)
    dates: DateTally = field(default_factory=DateTally)
    booleans: int = 0
    limits: int = 0  # cells such as "<0.1"
    placeholders: Counter[str] = field(default_factory=Counter)
    words: int = 0  # all other cells
    some_words: frozenset[str] = frozenset()

    def merge(self, other: "Tally") -> "Tally":
        return Tally(
            self.native or other.native,
            self.numbers.merge(other.numbers),
            self.dates.merge(other.dates),
            self.booleans + other.booleans,
            self.limits + other.limits,
            self.placeholders + other.placeholders,
            self.words + other.words,
            frozenset(sorted(self.some_words | other.some_words)[: FEW_WORDS + 1]),
        )


@dataclass(frozen=True)
class Known:
    """What the options and the passport say about a column before it is read."""

    type: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    codes: tuple[str, ...] = ()
    is_key: bool = False


@dataclass(frozen=True)
class ColumnFormat:
    """Two formats are equal when they turn the same cells into the same values."""

    type: str  # a Table Schema type
    decimal: str = "."
    day_first: bool = True
    year_first: bool = False  # of two-digit years
    layout: str | None = field(default=None, compare=False)  # the commonest, for strptime
    zone: str | None = field(default=None, compare=False)
    doubt: str | None = field(default=None, compare=False)  # "decimal" or "day-first"


def decide_formats(
    tallies: Sequence[Tally], known: Sequence[Known], separator: str | None
) -> list[ColumnFormat]:
    """A column that cannot settle its own spelling follows the table's, and records the doubt."""
    spelt = [tally.numbers for tally in tallies if not tally.words]
    commas = sum(one.comma > one.either_point / OUTVOTED for one in spelt)
    points = sum(one.point for one in spelt)
    mark = "," if commas > points or (commas == points and separator == ";") else "."
    day_first = sum(t.dates.day_first - t.dates.month_first for t in tallies)
    formats = []
    for tally, told in zip(tallies, known, strict=True):
        kind = told.type or _kind(tally)
        if tally.native:
            formats.append(_native_format(tally.native, told))
        elif told.is_key and not told.type and kind == "number" and tally.numbers.point:
            formats.append(ColumnFormat("string"))  # 1.1 and 1.10 are two keys
        elif kind in NUMERIC:
            formats.append(_number_format(tally.numbers, told, mark, commas > points))
        elif kind in TEMPORAL:
            formats.append(_date_format(tally.dates, kind, told, day_first))
        else:
            formats.append(ColumnFormat(kind))
    return formats


def _native_format(native: ColumnFormat, told: Known) -> ColumnFormat:
    widened = told.type == "string" or (native.type, told.type) == ("integer", "number")
    return ColumnFormat(told.type) if told.type and widened else native


def _kind(tally: Tally) -> str:
    numbers = tally.numbers
    dates, times = tally.dates.dates.total(), tally.dates.times.total()
    counts = {"time": times, "date": dates, "number": numbers.count, "boolean": tally.booleans}
    if dates >= times:  # 10.03.04 is counted as both
        del counts["time"]
    kind = max(counts, key=lambda name: counts[name])
    fitting = counts[kind]
    filled = numbers.count + max(dates, times) + tally.booleans + tally.limits + tally.words
    if not filled:
        only_gaps = all(word.lower() in GAP_WORDS for word in tally.placeholders)
        return "any" if only_gaps else "string"
    if not fitting or (kind == "number" and _are_labels(numbers)):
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


def _are_labels(numbers: NumberTally) -> bool:
    if numbers.fractions:  # long ids that passed through a float and came out as 1234...567.0
        return _EXACT_FLOATS <= numbers.low <= numbers.high < min(1e22, 100 * numbers.low)
    return numbers.labels or numbers.addresses == numbers.count


def _number_format(
    numbers: NumberTally, told: Known, table_mark: str, table_has_commas: bool
) -> ColumnFormat:
    point = numbers.point or bool({"$", "£"} & numbers.symbols.keys() and not numbers.comma)
    doubt = False
    if told.decimal:
        mark = told.decimal
    elif 0 < numbers.comma <= numbers.either_point / OUTVOTED:
        mark, doubt = table_mark, True
    elif point != bool(numbers.comma):
        mark = "." if point else ","
    elif point:
        mark, doubt = ".", numbers.either_comma
    elif numbers.either_comma:
        mark, doubt = table_mark, True
    else:
        # 1.234 is a plain decimal unless the table around it writes decimal commas.
        doubt = numbers.either_point > 0 and table_mark == ","
        mark = "," if doubt and table_has_commas else "."
    fractions = numbers.fractions or (numbers.either_point, numbers.either_comma)[mark == ","]
    kind = "number" if fractions or told.type == "number" else "integer"
    return ColumnFormat(kind, mark, doubt="decimal" if doubt else None)


def _date_format(dates: DateTally, kind: str, told: Known, table_lead: int) -> ColumnFormat:
    layouts = dates.times if kind == "time" else dates.dates
    layout = max(sorted(layouts), key=lambda one: layouts[one], default=None)
    if kind == "time" or layout is None:
        return ColumnFormat(kind, layout=layout)
    day_first, doubt = told.day_first, False
    if day_first is None and _is_year_first(dates):
        return ColumnFormat(kind, year_first=True, layout=year_first(layout))
    if day_first is None and dates.day_first != dates.month_first:
        day_first = dates.day_first > dates.month_first
    if day_first is None and all(month_first(one) == one for one in layouts):
        day_first = True
    if day_first is None:
        day_first = _order_by_spacing(dates.doubtful)
    if day_first is None:
        day_first = table_lead >= 0
        doubt = bool(dates.day_first) or any(_swapped(day) != day for day in dates.doubtful)
    zoned = any(one.endswith(("z", "UTC", "GMT")) for one in layouts)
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
    one, other = _is_even(sorted(days)), _is_even(sorted(map(_swapped, days)))
    return one if one != other else None


def _is_even(days: list[int]) -> bool:
    steps = [after - before for before, after in pairwise(days)]
    # Months, quarters and years differ by up to three days.
    return max(steps) - min(steps) <= (3 if min(steps) >= 28 else 0)
