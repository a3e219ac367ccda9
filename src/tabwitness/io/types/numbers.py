"""Numbers as people write them: 1 234,5 and 1,234.5, 12% and $5, (3), 3- and -.30."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from tabwitness.io.merging import merged
from tabwitness.io.types.identifiers import Digits, count_digits, count_groups
from tabwitness.io.types.spelling import MINUS, PLUS, ZERO, Spelling, spelling_of

_SYMBOL = "[$€£¥₹₽₩%]"
_SPACE = "[ \u00a0\u202f\u2009]"
_GROUP = "[ \u00a0\u202f\u2009'’]"
_BY_COMMA = r"[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]*)?"
_BY_POINT = r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]*)?"
_BY_SPACE = rf"[1-9][0-9]{{0,2}}(?:{_GROUP}[0-9]{{3}})+(?:[.,][0-9]*)?"
_UNGROUPED = r"(?:[0-9]+(?:\.[0-9]*|,[0-9]+)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
_DIGITS = f"(?:{_BY_COMMA}|{_BY_POINT}|{_BY_SPACE}|{_UNGROUPED})"
_BEFORE, _AFTER = f"(?:{_SYMBOL}{_SPACE}?)?", f"(?:{_SPACE}?{_SYMBOL})?"
NUMBER_SHAPE = (
    rf"^(?:(?:[-+−]?{_BEFORE}|{_BEFORE}[-+−]){_DIGITS}{_AFTER}"
    rf"|{_BEFORE}{_DIGITS},?[-−]{_AFTER}"
    rf"|{_BEFORE}\({_BEFORE}{_DIGITS}{_AFTER}\){_AFTER})$"
)
# A reading beyond what the instrument can resolve.
LIMIT_SHAPE = rf"^(?:[<>]=?|[≤≥]) ?-?{_DIGITS}$"
# 1,234 and 1.234 are each a thousand and more in one convention, and little over one in the other.
_EITHER = r"^[-+]?[1-9][0-9]{0,2}%s[0-9]{3}$"
_EITHER_COMMA, _EITHER_POINT = _EITHER % ",", _EITHER % r"\."
# Fewer cells than this, or fewer than one in OUTVOTED, may be typing errors.
FEWEST_PROOFS, OUTVOTED = 3, 10
# One cell in ten ends in 0. So many with none (p < 0.05) come from a writer that drops end zeros.
_NEVER_ROUND = 30
# Enough cells to tell whether a column is worth trying as integers.
_FIRST_CELLS = 64


@dataclass(frozen=True)
class MarkTally:
    """The cells that bear on whether one mark, the point or the comma, is the decimal mark."""

    proofs: int = 0  # cells that can be read only that way
    either: int = 0  # cells like 1,234, in which it may also separate thousands
    round: int = 0  # those of them that end in 0
    grouping: int = 0  # cells in which it does separate thousands
    alike: int = 0  # proofs such as 0,558, which have three decimals as the doubtful cells would

    def merge(self, other: "MarkTally") -> "MarkTally":
        return merged(self, other)


def _outweighs(proofs: int, doubtful: int) -> bool:
    """Whether so many cells that fit one reading only can speak for those that fit both.

    >>> _outweighs(1, 2), _outweighs(1, 99), _outweighs(12, 99)
    (True, False, True)
    """
    many = proofs >= FEWEST_PROOFS and OUTVOTED * proofs >= doubtful
    return many or (proofs > 0 and 2 * proofs >= doubtful)


@dataclass(frozen=True)
class NumberTally:
    """How a column's numbers are written."""

    count: int = 0
    low: float = np.inf
    high: float = -np.inf
    fractions: int = 0  # cells that are not integers in either convention
    point: MarkTally = field(default_factory=MarkTally)
    comma: MarkTally = field(default_factory=MarkTally)
    symbols: Counter[str] = field(default_factory=Counter)
    groups: frozenset[str] = frozenset()  # marks seen between thousands
    trailing_signs: int = 0  # cells like 12.50-
    digits: Digits = field(default_factory=Digits)

    def merge(self, other: "NumberTally") -> "NumberTally":
        if other is NO_NUMBERS:
            return self
        return merged(self, other, low=min(self.low, other.low), high=max(self.high, other.high))

    def of_mark(self, mark: str) -> MarkTally:
        return self.point if mark == "." else self.comma

    def of_other(self, mark: str) -> MarkTally:
        return self.comma if mark == "." else self.point

    @property
    def leading_mark(self) -> str | None:
        """The decimal mark that more cells prove, however few they are."""
        if not self.point.proofs and not self.comma.proofs:
            return None
        return "," if self.comma.proofs > self.point.proofs else "."

    @property
    def proven_mark(self) -> str | None:
        """The leading mark, if its cells carry enough weight to speak for the doubtful ones."""
        if (mark := self.leading_mark) is None:
            return None
        own = self.of_mark(mark)
        drops_zeros = own.either >= _NEVER_ROUND and not own.round
        doubtful = self.point.either + self.comma.either
        return mark if drops_zeros or own.alike > 1 or _outweighs(own.proofs, doubtful) else None

    def is_plain(self, decimal: str) -> bool:
        """Whether no cell has a decimal comma, a thousands mark or its sign at the end."""
        marked = self.comma.proofs or self.comma.either or self.groups or self.trailing_signs
        return not marked and not (decimal == "," and self.point.either)


# Shared, so that merging can pass over it.
NO_NUMBERS = NumberTally()


def plain_numbers(text: pl.Series) -> pl.Series:
    """The numbers that Polars reads. They are integers only if all are written as such."""
    head = text.head(_FIRST_CELLS)
    if 0 < _read(head, pl.Int64).count() == _read(head, pl.Float64).count():
        integers = _read(text, pl.Int64)
        if integers.null_count() == text.null_count():
            return integers
        if not _read(text.filter(integers.is_null()), pl.Float64).count():
            return integers
    return _read(text, pl.Float64)


def _read(text: pl.Series, dtype: type[pl.DataType]) -> pl.Series:
    return text.cast(dtype, strict=False)


class NumberCells:
    """The numbers among text cells. Only 1,234 and 1.234 depend on the rest of the column."""

    def __init__(self, text: pl.Series, plain: pl.Series, search: bool) -> None:
        """`plain` holds the spellings that Polars reads. `search` looks for others."""
        self._values, self._bare = plain, text
        self._dressed: NumberTally | None = None  # what only the other spellings show
        self._decimal_comma: pl.Series | None = None
        if search:
            dressed = (plain.is_null() & text.str.contains(NUMBER_SHAPE)).fill_null(False)
            if dressed.any():
                bare = self._undress(text.set(~dressed, None))
                self._bare = bare.zip_with(dressed, text)
                self._values = self._cast(self._bare, ".", pl.Float64)

    def _undress(self, cells: pl.Series) -> pl.Series:
        symbols, groups, digits = Counter[str](), set[str](), count_groups(cells)
        if trailing := _count(cells, "[0-9.,][-−]"):
            cells = _with_leading_sign(cells)
        if cells.str.contains(r"[^-0-9.,]").any():
            symbols.update(dict(cells.str.extract(_SYMBOL, 0).drop_nulls().value_counts().rows()))
            groups |= set(cells.str.extract(f"[0-9]({_GROUP})[0-9]").drop_nulls().unique())
            cells = cells.str.replace_all(rf"{_SYMBOL}|{_GROUP}|\)", "").str.replace(r"[(−]", "-")
        either = cells.str.contains(_EITHER_COMMA)
        by_comma = cells.str.contains(f"^[-+]?{_BY_COMMA}$") & ~either
        by_point = cells.str.contains(f"^[-+]?{_BY_POINT}$") & ~cells.str.contains(_EITHER_POINT)
        decimal_comma = cells.str.contains(",", literal=True) & ~either & ~by_comma
        # A cell such as 1,234.5 is counted later, by its point.
        whole = by_comma & ~cells.str.contains(".", literal=True)
        point = MarkTally(proofs=int(whole.sum()), grouping=int(by_point.sum()))
        comma = MarkTally(
            int((by_point | decimal_comma).sum()),
            int(either.sum()),
            int((either & cells.str.ends_with("0")).sum()),
            int(by_comma.sum()),
            _count(cells, r"^[-+]?0,[0-9]{3}$"),
        )
        for mark, grouped in ((",", by_comma), (".", by_point)):
            if grouped.any():
                groups.add(mark)
                cells = cells.str.replace_all(mark, "", literal=True).zip_with(grouped, cells)
        self._decimal_comma = decimal_comma.fill_null(False)
        self._dressed = NumberTally(
            fractions=int(decimal_comma.sum()),
            point=point,
            comma=comma,
            symbols=symbols,
            groups=frozenset(groups),
            trailing_signs=trailing,
            digits=digits,
        )
        # The exponent keeps a settled 1234,567 or 1.234,5 from being taken for a doubtful 1.234.
        settled = cells.str.replace(",", ".", literal=True)
        settled = settled.zip_with(settled.str.contains("[eE]"), settled + "e0")
        return settled.zip_with(self._decimal_comma, cells)

    @cached_property
    def found(self) -> pl.Series:
        return self._values.is_not_null()

    def tally(self) -> NumberTally:
        if not (count := self._values.count()):
            return NO_NUMBERS
        bare, values = self._bare, self._values
        low, high = float(values.min()), float(values.max())  # type: ignore[arg-type]
        if self._decimal_comma is not None or count < len(values):
            kept = self.found if self._decimal_comma is None else self.found & ~self._decimal_comma
            bare, values = bare.filter(kept), values.filter(kept)
        tally = replace(_tally_points(bare, values), count=count, low=low, high=high)
        return self._dressed.merge(tally) if self._dressed else tally

    def convert(self, decimal: str, dtype: type[pl.DataType], grouped: bool) -> pl.Series:
        """In a column that is `grouped` by the other mark, 52,00 among 80,494 is no number."""
        if decimal == "." and dtype == self._values.dtype:
            values = self._values
        else:
            values = self._cast(self._bare, decimal, dtype)
        if not grouped:
            return values
        odd = self._decimal_comma
        if decimal == ",":
            pointed = self._bare.str.contains(".", literal=True)
            pointed &= ~self._bare.str.contains(_EITHER_POINT)
            odd = pointed if odd is None else pointed & ~odd
        return values if odd is None else values.set(odd.fill_null(False), None)

    def _cast(self, bare: pl.Series, decimal: str, dtype: type[pl.DataType]) -> pl.Series:
        if decimal == ",":
            grouped = bare.str.contains(_EITHER_POINT)
            bare = bare.str.replace(".", "", literal=True).zip_with(grouped, bare)
        if self._dressed and self._dressed.comma.either:
            either = bare.str.contains(_EITHER_COMMA)
            mark = "." if decimal == "," else ""
            bare = bare.str.replace(",", mark, literal=True).zip_with(either, bare)
        return _read(bare, dtype)


def _count(cells: pl.Series, pattern: str) -> int:
    return int(cells.str.contains(pattern).sum()) if len(cells) else 0


def _with_leading_sign(cells: pl.Series) -> pl.Series:
    """Ledgers write -12.50 as 12.50-. The dash of a price such as 12,- only stands for 00."""
    cells = cells.str.replace(r"([0-9])[.,][-−]", "${1}")
    return cells.str.replace(r"^(.*[0-9])[-−]([^0-9]*)$", "-${1}${2}")


def _tally_points(cells: pl.Series, numbers: pl.Series) -> NumberTally:
    """Of numbers with no decimal comma."""
    if not len(cells):
        return NumberTally()
    spelling = spelling_of(cells)
    dotted = int(np.count_nonzero(spelling.has_point))
    worded = int(np.count_nonzero(spelling.has_letter & ~spelling.has_point))
    point = _tally_three_places(spelling, dotted)
    digits = count_digits(cells, np.asarray(numbers.to_numpy(), np.float64), spelling)
    return NumberTally(fractions=point.proofs + worded, point=point, digits=digits)


def _tally_three_places(spelling: Spelling, dotted: int) -> MarkTally:
    """Of the `dotted` cells, only those such as 1.234 do not prove a decimal point."""
    if not len(rows := np.flatnonzero(spelling.places == 3)):
        return MarkTally(dotted)
    starts, first = spelling.starts[rows], spelling.first[rows]
    ends = starts + spelling.widths[rows]
    starts += (first == PLUS) | (first == MINUS)
    before, from_zero = ends - starts - len(".000"), spelling.octets[starts] == ZERO
    is_either = (before >= 1) & (before <= 3) & ~from_zero & ~spelling.has_letter[rows]
    is_round, is_alike = is_either & (spelling.octets[ends - 1] == ZERO), from_zero & (before == 1)
    either, round_ends, alike = (int(np.count_nonzero(m)) for m in (is_either, is_round, is_alike))
    return MarkTally(dotted - either, either, round_ends, alike=alike)


def plain_spelling(text: pl.Series, decimal: str) -> pl.Series:
    """Number cells with a decimal point and no grouping. Digits and unit signs are kept."""
    text = text.str.strip_chars().str.replace_all(f"([0-9]){_GROUP}([0-9])", "${1}${2}")
    text = _with_leading_sign(text)
    digits = text.str.extract(r"[0-9.,]+", 0)
    either = digits.str.contains(_EITHER_COMMA) | digits.str.contains(_EITHER_POINT)
    by_comma = digits.str.contains(f"^{_BY_COMMA}$") & (~either | (decimal == "."))
    by_point = digits.str.contains(f"^{_BY_POINT}$") & (~either | (decimal == ","))
    text = text.str.replace_all(",", "", literal=True).zip_with(by_comma, text)
    text = text.str.replace_all(".", "", literal=True).zip_with(by_point, text)
    return text.str.replace(",", ".", literal=True)


def unmistakable(text: pl.Series) -> pl.Series:
    """Numbers with a decimal point, in a spelling that has one meaning: 1.234 gains a zero."""
    return text.str.replace(r"^([^0-9.]*[1-9][0-9]{0,2}\.[0-9]{3})([^0-9eE]*)$", "${1}0${2}")
