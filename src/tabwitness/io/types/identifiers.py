"""Text that only looks like numbers: zip codes, versions, part numbers and lists of ids.

Each kind leaves a trace in how the digits are laid out, which quantities do not leave.
"""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.io.merging import merged
from tabwitness.io.types.spelling import MINUS, PLUS, ZERO, Spelling

# Below this share of a column, cells with some trait are odd cells and do not type it.
ODD_SHARE = 0.02
# Minor versions count up from 0, so most that have two digits are below this. Cents spread to 99.
_LOW_MINOR = 25
# Telephone numbers with a plus and their country code have at least this many characters.
_PHONE_WIDTH = 9
# Fewer measurements than this may all look like months by chance.
_FEWEST_PERIODS = 6
# Among this many cells, to compare with each of a few lengths is faster than NumPy's bincount.
_MANY_CELLS, _FEW_LENGTHS = 10_000, 12
_ADDRESS = r"^[0-9]{1,3}(?:\.(?:[01][0-9]{2}|2[0-4][0-9]|25[0-5])){3}$"


@dataclass(frozen=True)
class Digits:
    """Counts of number cells, by the layout of their digits."""

    widths: frozenset[int] = frozenset()  # the lengths that occur, without marks between groups
    places: frozenset[int] = frozenset()  # likewise, the digits after a point
    padded: int = 0  # 007, 038.9, +4712345678
    too_long: int = 0  # whole numbers beyond 64 bits
    bare_exponents: int = 0  # 3E6, where a program would write 3E+06 or 3.0E6
    addresses: int = 0  # 192.168.100.200
    two_places: int = 0
    low_minors: int = 0  # those of them from .10 up to _LOW_MINOR
    round_minors: int = 0  # those that end in 0
    zero_minors: int = 0  # those from .00 to .09
    months: int = 0  # those from .01 to .12
    years: int = 0  # cells from .1900 to .2099
    triples: Counter[int] = field(default_factory=Counter)  # 101 or 101,102, by their groups
    zero_groups: int = 0  # those of them with a group such as 042
    pairs: int = 0  # 1,3
    rising_pairs: int = 0
    twin_pairs: int = 0  # 3,3
    even_pairs: Counter[int] = field(default_factory=Counter)  # 1617,1301, by the width of an item
    wholes: Counter[int] = field(default_factory=Counter)  # whole numbers, by their width
    seconds: frozenset[int] = frozenset()  # what follows the comma in pairs

    def merge(self, other: "Digits") -> "Digits":
        return merged(self, other)

    def are_padded(self, cells: int) -> bool:
        """Few zip codes start with 0, but all have one width. An instrument pads its readings too,
        but gives each the same decimals, as codes such as 038.9 and 250.01 do not.
        """
        codes = len(self.places) > 1 or self.places <= {0}
        return self.padded > 0 and codes and (_many(self.padded, cells) or len(self.widths) == 1)

    def are_versions(self, cells: int) -> bool:
        """1.9, 1.10 and 1.11. A writer of decimals either pads them all or drops every end zero."""
        uneven = 1 in self.places and self.places <= {0, 1, 2} and self.round_minors > 0
        counted_up = not self.zero_minors and 2 * self.low_minors > self.two_places
        return uneven and counted_up and _many(self.two_places, cells)

    def are_lists_of_triples(self, cells: int) -> bool:
        """101,102 beside 103. Amounts that run from hundreds into thousands pass through 1,020."""
        common = [count for count in self.triples.values() if _many(count, cells)]
        whole = self.triples.total() >= (1 - ODD_SHARE) * cells
        return whole and len(common) > 1 and not _many(self.zero_groups, cells)

    def are_lists_of_ids(self, cells: int) -> bool:
        """1617,1301 beside 1130: every item has one width, and many cells have only one."""
        width = next(iter(self.even_pairs), 0)
        pairs, singles = self.even_pairs[width], self.wholes[width]
        whole = pairs + singles >= (1 - ODD_SHARE) * cells
        return whole and _many(pairs, cells) and _many(singles, cells)

    def are_periods(self, cells: int, lowest: float, highest: float) -> bool:
        """2023.10 or 9.2020, in which the point parts a year from a month."""
        year_first = self.months == cells and 1900 <= lowest <= highest < 2100
        return cells >= _FEWEST_PERIODS and (
            year_first or (self.years == cells and 1 <= lowest <= highest < 13)
        )

    def may_be_lists_of_options(self, highest: float) -> bool:
        """3,1 and 2,4: different numbers from one short range, in any order."""
        one_range = bool(self.seconds) and max(self.seconds) <= highest < max(self.seconds) + 2
        return one_range and self.seconds != {5} and not self.twin_pairs and bool(self.wholes)

    def are_lists_of_options(self, highest: float) -> bool:
        """1,3 beside 2: rising numbers from one short range. Halves, such as 1,5, are not."""
        if not self.seconds or self.seconds == {5} or self.rising_pairs < self.pairs:
            return False
        return max(self.seconds) <= highest + 1

    def are_even_triples(self, cells: int) -> bool:
        """Every cell is like 447.714.105. Amounts seldom all lie between 100 and 999 million."""
        return any(groups > 2 and count == cells for groups, count in self.triples.items())


def _many(count: int, cells: int) -> bool:
    return count > 0 and count >= ODD_SHARE * cells


def count_digits(cells: pl.Series, values: NDArray[np.float64], spelling: Spelling) -> Digits:
    """Of plain numbers."""
    widths, places, first = spelling.widths, spelling.places, spelling.first
    by_width, by_places = _counted(widths), _counted(places)
    whole = places == 0
    padded = (first == ZERO) & (widths - places + whole > 2)
    too_long, bare_exponents, wholes = 0, 0, Counter[int]()
    if by_places[0]:
        if by_places[0] == len(cells) and values.min() < 0:
            padded |= (
                (first == MINUS) & (spelling.octets[spelling.starts + 1] == ZERO) & (widths > 2)
            )
        if max(by_width) >= _PHONE_WIDTH and (long := whole & (widths >= _PHONE_WIDTH)).any():
            padded |= long & (first == PLUS)
            wide = cells.filter(pl.Series(long & (np.abs(values) >= 2.0**63)))
            wide = wide.filter(~wide.str.contains("[^-+0-9]"))
            too_long = wide.cast(pl.Int64, strict=False).null_count()
        if (worded := spelling.has_letter & whole).any():
            exponents = cells.filter(pl.Series(worded)).str.contains("^[0-9]+[Ee][0-9]+$")
            bare_exponents = int(exponents.sum())
        unsigned = whole & (values >= 0)
        wholes = by_width if unsigned.all() else _counted(widths.compress(unsigned))
    by_minor, years = [0], 0
    if by_places[2]:
        two = np.abs(values.compress(places == 2))
        minors = np.rint(100 * _fractions(two.compress(np.isfinite(two))))
        by_minor = np.bincount(minors.astype(np.intp)).tolist()
    if by_places[4]:
        four = _fractions(values)
        years = int(np.count_nonzero((places == 4) & (four >= 0.19) & (four < 0.21)))
    return Digits(
        widths=frozenset(by_width),
        places=frozenset(by_places),
        padded=int(np.count_nonzero(padded)),
        too_long=too_long,
        bare_exponents=bare_exponents,
        two_places=sum(by_minor),
        low_minors=sum(by_minor[10:_LOW_MINOR]),
        round_minors=sum(by_minor[10::10]),
        zero_minors=sum(by_minor[:10]),
        months=sum(by_minor[1:13]),
        years=years,
        triples=Counter({1: wholes[3]} if wholes[3] else None),
        wholes=wholes,
    )


def _fractions(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """As `values % 1`, which takes ten times as long."""
    floors = np.floor(values)
    with np.errstate(invalid="ignore"):  # infinity has none
        return np.subtract(values, floors, out=floors)


def _counted(lengths: NDArray[np.int32]) -> Counter[int]:
    if len(lengths) >= _MANY_CELLS:
        possible = range(lengths.min(), lengths.max() + 1)
        if len(possible) <= _FEW_LENGTHS:
            return +Counter({size: int(np.count_nonzero(lengths == size)) for size in possible})
    counts = np.bincount(lengths)
    occurring = counts.nonzero()[0]
    return Counter(dict(zip(occurring.tolist(), counts[occurring].tolist(), strict=True)))


def count_groups(cells: pl.Series) -> Digits:
    """Of numbers that are not plain, as they were written."""
    cells = cells.drop_nulls()
    triples = cells.filter(cells.str.contains(r"^[0-9]{3}(?:(?:,[0-9]{3})+|(?:[. ][0-9]{3}){2,})$"))
    groups = ((triples.str.len_bytes() + 1) // 4).alias("groups").value_counts()
    pairs = cells.filter(cells.str.contains("^[1-9][0-9]?,[1-9][0-9]?$"))
    parts = pairs.str.split_exact(",", 1).struct.unnest().cast(pl.Int32)
    first, second = parts.get_columns()
    items = cells.filter(cells.str.contains("^[1-9][0-9]{3,},[1-9][0-9]{3,}$"))
    width = items.str.len_bytes() // 2
    even = width.filter(items.str.find(",") * 2 + 1 == items.str.len_bytes())
    return Digits(
        addresses=int(cells.str.contains(_ADDRESS).sum()),
        triples=Counter(dict(groups.iter_rows())),
        zero_groups=int(triples.str.contains("[., ]0").sum()),
        pairs=len(pairs),
        rising_pairs=int((first < second).sum()),
        twin_pairs=int((first == second).sum()),
        even_pairs=Counter(dict(even.alias("width").value_counts().iter_rows())),
        seconds=frozenset(second.unique()),
    )
