"""Numbers as people write them: 1 234,5 and 1,234.5, 12% and $5, (3) and -.30."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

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
    rf"|{_BEFORE}\({_BEFORE}{_DIGITS}{_AFTER}\){_AFTER})$"
)
# A reading beyond what the instrument can resolve.
LIMIT_SHAPE = rf"^(?:[<>]=?|[≤≥]) ?-?{_DIGITS}$"
# 1,234 and 1.234 are each a thousand and more in one convention, and little over one in the other.
_EITHER = r"^[-+]?[1-9][0-9]{0,2}%s[0-9]{3}$"
_EITHER_COMMA, _EITHER_POINT = _EITHER % ",", _EITHER % r"\."
# One mistyped 1,5 must not turn this many cells like 1.234 into thousands.
OUTVOTED = 10
# Leading zeros, or a plus before a telephone number, mark a label that only looks like a number.
_LABEL = r"^(?:0[0-9]+|\+[0-9]{10,}|[0-9]{19,})$"
_ADDRESS = r"^[0-9]{1,3}(?:\.(?:[01][0-9]{2}|2[0-4][0-9]|25[0-5])){3}$"


@dataclass(frozen=True)
class NumberTally:
    """How a column's numbers are written. A flag is true if any cell shows it."""

    count: int = 0
    low: float = np.inf
    high: float = -np.inf
    fractions: bool = False  # a cell that is not an integer in either convention
    labels: bool = False
    point: bool = False  # a cell that proves the decimal mark is a point
    comma: int = 0  # cells that prove it is a comma
    either_point: int = 0  # cells like 1.234, unless `point` settles them
    either_comma: bool = False
    symbols: Counter[str] = field(default_factory=Counter)
    groups: frozenset[str] = frozenset()  # marks seen between thousands
    addresses: int = 0  # cells like 192.168.100.200

    def merge(self, other: "NumberTally") -> "NumberTally":
        return NumberTally(
            self.count + other.count,
            min(self.low, other.low),
            max(self.high, other.high),
            self.fractions or other.fractions,
            self.labels or other.labels,
            self.point or other.point,
            self.comma + other.comma,
            0 if self.point or other.point else self.either_point + other.either_point,
            self.either_comma or other.either_comma,
            self.symbols + other.symbols,
            self.groups | other.groups,
            self.addresses + other.addresses,
        )


class NumberCells:
    """The numbers among text cells. Only 1,234 and 1.234 depend on the rest of the column."""

    def __init__(self, text: pl.Series, floats: pl.Series, search: bool) -> None:
        """`floats` holds the plain spellings, which Polars reads. `search` looks for others."""
        self._floats, self._bare = floats, text
        self._symbols: Counter[str] = Counter()
        self._groups: set[str] = set()
        self._point = self._either_comma = False
        self._comma = self._addresses = 0
        if search:
            dressed = (floats.is_null() & text.str.contains(NUMBER_SHAPE)).fill_null(False)
            if dressed.any():
                bare = self._undress(text.set(~dressed, None))
                self._bare = bare.zip_with(dressed, text)
                self._floats = self._cast(self._bare, ".", pl.Float64)

    def _undress(self, cells: pl.Series) -> pl.Series:
        if cells.str.contains(r"[^-0-9.,]").any():
            self._symbols = Counter(
                dict(cells.str.extract(_SYMBOL, 0).drop_nulls().value_counts().rows())
            )
            self._groups |= set(cells.str.extract(f"[0-9]({_GROUP})[0-9]").drop_nulls().unique())
            cells = cells.str.replace_all(rf"{_SYMBOL}|{_GROUP}|\)", "").str.replace(r"[(−]", "-")
        either = cells.str.contains(_EITHER_COMMA)
        by_comma = cells.str.contains(f"^[-+]?{_BY_COMMA}$") & ~either
        by_point = cells.str.contains(f"^[-+]?{_BY_POINT}$") & ~cells.str.contains(_EITHER_POINT)
        decimal_comma = cells.str.contains(",", literal=True) & ~either & ~by_comma
        self._either_comma, self._point = bool(either.any()), bool(by_comma.any())
        self._comma = int((by_point | decimal_comma).sum())
        if self._point:
            self._groups.add(",")
            cells = cells.str.replace_all(",", "", literal=True).zip_with(by_comma, cells)
        if by_point.any():
            self._addresses = int(cells.str.contains(_ADDRESS).sum())
            self._groups.add(".")
            cells = cells.str.replace_all(".", "", literal=True).zip_with(by_point, cells)
        # The exponent keeps a settled 1234,567 or 1.234,5 from being taken for a doubtful 1.234.
        settled = cells.str.replace(",", ".", literal=True)
        settled = settled.zip_with(settled.str.contains("[eE]"), settled + "e0")
        self._settled = decimal_comma.fill_null(False)
        return settled.zip_with(self._settled, cells)

    @cached_property
    def found(self) -> pl.Series:
        return self._floats.is_not_null()

    def tally(self) -> NumberTally:
        values = self._floats.to_numpy()
        count = int(np.count_nonzero(~np.isnan(values)))
        if not count:
            return NumberTally()
        tally = NumberTally(
            count,
            float(np.nanmin(values)),
            float(np.nanmax(values)),
            point=self._point,
            comma=self._comma,
            either_comma=self._either_comma,
            symbols=self._symbols,
            groups=frozenset(self._groups),
            addresses=self._addresses,
        )
        bare = self._bare
        if count < len(bare) - bare.null_count():
            bare = bare.filter(pl.Series(~np.isnan(values)))
        written = self._bare.filter(self.found & ~self._settled) if self._comma else bare
        # Most columns prove their mark in the first cells, and then the rest need no search.
        point, either_point = any(map(_proves_a_point, written.head(20).to_list())), 0
        if not point and not _any(bare, r"[^-0-9]|^0[0-9]|[0-9]{19}"):
            return tally
        if not point:
            point, either_point = _point_marks(written)
        fractions = point or _any(bare, r"[eE]|(?i:inf)")
        return replace(
            tally,
            fractions=fractions,
            labels=not fractions and self._has_labels(bare),
            point=point or self._point,
            either_point=0 if point or self._point else either_point,
        )

    @staticmethod
    def _has_labels(bare: pl.Series) -> bool:
        labels = bare.filter(bare.str.contains(_LABEL))
        too_long = labels.cast(pl.Int64, strict=False).null_count() > 0
        return too_long or _any(labels, r"^[0+]")

    def convert(self, decimal: str, dtype: type[pl.DataType]) -> pl.Series:
        if decimal == "." and dtype is pl.Float64:
            return self._floats
        return self._cast(self._bare, decimal, dtype)

    def _cast(self, bare: pl.Series, decimal: str, dtype: type[pl.DataType]) -> pl.Series:
        if decimal == ",":
            grouped = bare.str.contains(_EITHER_POINT)
            bare = bare.str.replace(".", "", literal=True).zip_with(grouped, bare)
        if self._either_comma:
            either = bare.str.contains(_EITHER_COMMA)
            mark = "." if decimal == "," else ""
            bare = bare.str.replace(",", mark, literal=True).zip_with(either, bare)
        return bare.cast(dtype, strict=False)


def _any(cells: pl.Series, pattern: str) -> bool:
    return bool(cells.str.contains(pattern).any())


def _proves_a_point(cell: str | None) -> bool:
    return cell is not None and "." in cell and not re.match(_EITHER_POINT, cell)


def _point_marks(cells: pl.Series) -> tuple[bool, int]:
    """Whether any cell has a point that must be decimal, and how many have one that may be."""
    dotted = int(cells.str.contains(".", literal=True).sum())
    either = int(cells.str.contains(_EITHER_POINT).sum()) if dotted else 0
    return either < dotted, either


def plain_spelling(text: pl.Series, decimal: str, tally: NumberTally) -> pl.Series:
    """Number cells with a decimal point and no grouping. Digits and unit signs are kept."""
    dressed = tally.comma or tally.either_comma or tally.groups
    if not dressed and not (decimal == "," and tally.either_point):
        return text
    text = text.str.strip_chars().str.replace_all(f"([0-9]){_GROUP}([0-9])", "${1}${2}")
    digits = text.str.extract(r"[0-9.,]+", 0)
    either = digits.str.contains(_EITHER_COMMA) | digits.str.contains(_EITHER_POINT)
    by_comma = digits.str.contains(f"^{_BY_COMMA}$") & (~either | (decimal == "."))
    by_point = digits.str.contains(f"^{_BY_POINT}$") & (~either | (decimal == ","))
    text = text.str.replace_all(",", "", literal=True).zip_with(by_comma, text)
    text = text.str.replace_all(".", "", literal=True).zip_with(by_point, text)
    return text.str.replace(",", ".", literal=True)
