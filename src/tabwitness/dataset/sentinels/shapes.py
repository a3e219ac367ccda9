"""Numbers that people choose as codes. A shape is a hint and never enough alone."""

import re
from enum import IntEnum
from functools import lru_cache

from tabwitness.stats.distribution import Distribution


class Shape(IntEnum):
    NONE = 0
    WEAK = 1  # 97, 888, -7: chosen beside a stronger one, for "refused" or "not asked"
    STRONG = 2  # 99, -999.9, -1, the end of a machine integer


_STRONG = re.compile(r"-1|-9|-?9{2,}(\.9+)?|-?9\.9{2,}|-999\.25|-?9\.9+e\+\d+|-?1e\+(2\d|3\d)")
_WEAK = re.compile(r"-[2-8]|-?9+[5-8]|-?9{3,}\.[0-8]|-?([78])\1+|-?9{3,}0+|-?9\.9")
_MACHINE_ENDS = {2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1, 2**63}
# Fill values of single-precision formats lie near the largest number that they can hold.
_FILL_FROM = 1e36
# Climate models fill with 1e20, and no sum of money or 64-bit id is as large.
_BEYOND_ANY_AMOUNT = 1e20
# One number in ten ends in 9 by chance.
_PRICES_IN_NINES = 0.6


@lru_cache(4096)  # the same few values end many columns, and each is asked about often
def shape_of(value: float) -> Shape:
    text = f"{value:.15g}"
    if _STRONG.fullmatch(text) or abs(value) >= _FILL_FROM or is_machine_end(value):
        return Shape.STRONG
    return Shape.WEAK if _WEAK.fullmatch(text) else Shape.NONE


def is_machine_end(value: float) -> bool:
    return abs(value) in _MACHINE_ENDS and value not in (2**15, 2**31)


def is_fill_value(value: float) -> bool:
    return abs(value) >= _BEYOND_ANY_AMOUNT and shape_of(value) is Shape.STRONG


def nines_in(value: float) -> int:
    """How many nines it starts with.

    >>> nines_in(-999.25), nines_in(999.9), nines_in(98)
    (3, 4, 1)
    """
    digits = f"{abs(value):.15g}".replace(".", "")
    return len(digits) - len(digits.lstrip("9"))


def is_reserved(value: float) -> bool:
    """Whether it has hardly a use but as a code. Shops do charge 9,999 and 999.99."""
    whole_nines = nines_in(float(int(value)))
    return whole_nines >= (3 if value < 0 else 5) or is_machine_end(value) or is_fill_value(value)


def blends_in(value: float, rest: Distribution) -> bool:
    """Among 19.99 and 249, 999 is one more price. Among huge numbers, 1e36 is one more."""
    if abs(value) >= _BEYOND_ANY_AMOUNT:
        return rest.high >= _BEYOND_ANY_AMOUNT
    common = rest.values[rest.counts.argsort()[-20:]]
    nines = sum(f"{other:.15g}".endswith("9") for other in common)
    return value != -1 and nines >= max(2, _PRICES_IN_NINES * len(common))
