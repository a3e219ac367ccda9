"""From the evidence on a value to a verdict: is it a sentinel, a code for "no value"?

Standing out shows only that a value is special, and so is a flagship's price, a lost stake or
the head office's store number. An error erases the value, so it needs evidence of another kind:
that the value cannot be real.
"""

from collections.abc import Mapping
from enum import Enum, Flag, auto
from typing import NamedTuple

from tabwitness.levels import Level


class Place(Enum):
    """Where a value stands in its column."""

    ORDINARY = auto()
    APART = auto()  # outside the other values, in more rows than their tail accounts for
    ZERO = auto()  # zero, well clear of the other values
    SPIKE = auto()  # among or next to the other values, and far commoner or finer than they are
    UNDER_SCALE = auto()  # just under a scale or a count, and out of step with its frequencies
    END = auto()  # the end of a scale, with nothing odd about it in its own column
    AMONG_NUMBERS = auto()  # a word or mark among numbers, dates or times
    AMONG_WORDS = auto()


class Sign(Flag):
    # That it is special.
    CONVENTIONAL = auto()  # people write it as a code: 999, -1, "unknown"
    RESERVED = auto()  # and hardly for anything else: -999, 65535, "N/A"
    NON_ANSWER = auto()  # it says why there is no value: "refused", 9 above a 1-to-5 scale
    LONE_NEGATIVE = auto()  # no other value is negative
    LOPSIDED = auto()  # and they start abruptly, and run far above zero
    REMOTE = auto()  # many times the column's spread away
    DOMINANT = auto()  # and yet it is most of the column
    TOWERING = auto()  # far commoner than the values nearest to it
    CENTRAL = auto()  # the mean or the median of the other values
    FOREIGN = auto()  # written unlike the other values: words among times, -1 among words
    FEW = auto()  # in a tenth of the rows at most
    RARE = auto()  # in a fiftieth at most
    FLOORED = auto()  # the other values keep well away from zero
    NARROW = auto()  # and close to their median
    MEASURED = auto()  # the other values are readings, by their name or their decimals
    SIZE = auto()  # by its name, a quantity that is never nil
    SELDOM_NIL = auto()  # or a price or the like, and hardly any other value is near zero
    COORDINATE = auto()  # by its name, a latitude or a longitude
    USED_ELSEWHERE = auto()  # it stands out in another column
    ECHOED = auto()  # in several
    SAME_ROWS = auto()  # a code stands on the same rows, in a column that is no copy of this one
    # That it cannot be real.
    FILL_VALUE = auto()  # as large as a float can be
    UNDECLARED = auto()  # outside the bounds or the values that the passport allows
    IMPOSSIBLE = auto()  # outside what the named quantity can be
    WITNESSED = auto()  # different quantities all take this one number at once
    OUT_OF_SCALE = auto()  # no price, refund or label among these values would be this number
    PROVEN_ELSEWHERE = auto()  # another column proves that this table uses it as a code
    # That it may well be real.
    NAMED_FREE = auto()  # the name says label or amount, and those can be any number
    CAP_LIKE = auto()  # the highest value, and one at which people cut a column off
    NIL = auto()  # it can mean zero, and no cell is written as 0
    AMBIGUOUS = auto()  # it has another meaning among such values: NA among regions
    WORDLIKE = auto()  # it is written like the other values, and is also a word: the surname NULL


class Verdict(NamedTuple):
    level: Level
    given: Sign
    unless: Sign = Sign(0)


_ERROR, _WARNING, _QUESTION = Level.ERROR, Level.WARNING, Level.QUESTION
# In a value's place, the first row counts whose signs are all there, with none that blocks it.
_VERDICTS = {
    Place.APART: (
        Verdict(_ERROR, Sign.FILL_VALUE),
        Verdict(_ERROR, Sign.CONVENTIONAL | Sign.UNDECLARED),
        Verdict(_ERROR, Sign.CONVENTIONAL | Sign.IMPOSSIBLE),
        Verdict(_ERROR, Sign.WITNESSED),
        Verdict(_ERROR, Sign.OUT_OF_SCALE, Sign.NAMED_FREE),
        Verdict(_ERROR, Sign.RESERVED | Sign.PROVEN_ELSEWHERE, Sign.NAMED_FREE),
        Verdict(_WARNING, Sign.RESERVED),
        Verdict(_WARNING, Sign.SAME_ROWS, Sign.NAMED_FREE),
        Verdict(_WARNING, Sign.CONVENTIONAL | Sign.NON_ANSWER, Sign.NAMED_FREE),
        Verdict(_WARNING, Sign.CONVENTIONAL | Sign.DOMINANT, Sign.NAMED_FREE),
        Verdict(_WARNING, Sign.CONVENTIONAL | Sign.ECHOED, Sign.NAMED_FREE),
        Verdict(_WARNING, Sign.CONVENTIONAL | Sign.PROVEN_ELSEWHERE, Sign.NAMED_FREE),
        Verdict(_WARNING, Sign.CONVENTIONAL | Sign.MEASURED, Sign.NAMED_FREE),
        Verdict(_WARNING, Sign.LONE_NEGATIVE | Sign.MEASURED, Sign.NAMED_FREE),
        Verdict(_QUESTION, Sign.CONVENTIONAL),
        Verdict(_QUESTION, Sign.NON_ANSWER),
        Verdict(_QUESTION, Sign.LONE_NEGATIVE),
        Verdict(_QUESTION, Sign.REMOTE),
        Verdict(_QUESTION, Sign.TOWERING),
    ),
    Place.ZERO: (
        Verdict(_WARNING, Sign.COORDINATE | Sign.SAME_ROWS),
        Verdict(_WARNING, Sign.NARROW | Sign.FEW, Sign.NAMED_FREE),
        Verdict(_QUESTION, Sign.NARROW, Sign.DOMINANT),
        Verdict(_QUESTION, Sign.REMOTE, Sign.NAMED_FREE),
        Verdict(_QUESTION, Sign.FLOORED | Sign.RARE),
        Verdict(_QUESTION, Sign.FLOORED | Sign.FEW, Sign.NAMED_FREE),
        Verdict(_QUESTION, Sign.SIZE, Sign.DOMINANT),
        Verdict(_QUESTION, Sign.SELDOM_NIL, Sign.DOMINANT),
        Verdict(_QUESTION, Sign.SAME_ROWS, Sign.NAMED_FREE),
    ),
    Place.SPIKE: (
        Verdict(_WARNING, Sign.COORDINATE | Sign.SAME_ROWS),
        Verdict(_WARNING, Sign.CONVENTIONAL | Sign.SAME_ROWS, Sign.NAMED_FREE),
        Verdict(_WARNING, Sign.RESERVED, Sign.NAMED_FREE),
        Verdict(_WARNING, Sign.PROVEN_ELSEWHERE, Sign.NAMED_FREE),
        Verdict(_QUESTION, Sign.PROVEN_ELSEWHERE),
        Verdict(_QUESTION, Sign.CONVENTIONAL, Sign.CAP_LIKE),
        Verdict(_QUESTION, Sign.CENTRAL),
    ),
    Place.UNDER_SCALE: (
        Verdict(_ERROR, Sign.CONVENTIONAL | Sign.UNDECLARED),
        Verdict(_WARNING, Sign.CONVENTIONAL | Sign.IMPOSSIBLE),
        Verdict(_WARNING, Sign.CONVENTIONAL | Sign.PROVEN_ELSEWHERE, Sign.NAMED_FREE),
        Verdict(_QUESTION, Sign(0)),
    ),
    Place.END: (
        Verdict(_QUESTION, Sign.CONVENTIONAL | Sign.IMPOSSIBLE),
        Verdict(_QUESTION, Sign.CONVENTIONAL | Sign.LOPSIDED, Sign.NAMED_FREE),
        Verdict(_QUESTION, Sign.CONVENTIONAL | Sign.USED_ELSEWHERE, Sign.NAMED_FREE),
        Verdict(_QUESTION, Sign.SAME_ROWS),
    ),
    Place.AMONG_NUMBERS: (
        Verdict(_WARNING, Sign.NIL),
        Verdict(_ERROR, Sign.RESERVED),
        Verdict(_WARNING, Sign.CONVENTIONAL),
    ),
    Place.AMONG_WORDS: (
        Verdict(_QUESTION, Sign.AMBIGUOUS),
        Verdict(_WARNING, Sign.WORDLIKE),
        Verdict(_ERROR, Sign.RESERVED),
        Verdict(_WARNING, Sign.CONVENTIONAL),
        Verdict(_WARNING, Sign.FOREIGN | Sign.SAME_ROWS),
        Verdict(_WARNING, Sign.FOREIGN | Sign.USED_ELSEWHERE),
        Verdict(_QUESTION, Sign.NON_ANSWER),
        Verdict(_QUESTION, Sign.FOREIGN),
        Verdict(_QUESTION, Sign.USED_ELSEWHERE),
    ),
}


def verdict_on(place: Place, signs: Sign) -> Verdict | None:
    """
    >>> str(verdict_on(Place.APART, Sign.CONVENTIONAL | Sign.REMOTE).level)
    'question'
    """
    rows = (row for row in _VERDICTS[place] if row.given in signs and not row.unless & signs)
    return next(rows, None)


def signs_of(evidence: Mapping[Sign, object]) -> Sign:
    return Sign(sum(sign.value for sign, holds in evidence.items() if holds))
