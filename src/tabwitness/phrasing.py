"""Numbers, lists and users' text, written for a person."""

import math
import re
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import takewhile
from typing import Protocol

# Control and direction characters could redraw a terminal or reorder the sentence around them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# The characters that are shown before a difference.
_LEAD_IN = 12
# Beside an interval's largest number, anything smaller than this is rounding error.
_NEGLIGIBLE = 1e-6
_INVISIBLE = re.compile("[\xa0\xad\u200b\u2060\ufeff]")


def number(value: float, digits: int = 3) -> str:
    """A measured quantity, to about `digits` significant digits.

    >>> number(1360.2), number(-34.2075), number(0.000123), number(1e15)
    ('1,360', '-34.2', '0.000123', '1e+15')
    """
    if value == 0:
        return "0"
    if not math.isfinite(value) or not 1e-6 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def contrast(first: float, second: float) -> tuple[str, str]:
    """Two quantities, with just enough digits to tell them apart.

    >>> contrast(2.1527, 2.1549)
    ('2.153', '2.155')
    """
    digits = next((d for d in range(3, 7) if number(first, d) != number(second, d)), 3)
    return number(first, digits), number(second, digits)


def supported(value: float, low: float, high: float, *, fine: bool = False) -> tuple[str, str, str]:
    """An estimate and its bounds, with no more digits than the interval's width supports.

    The half width keeps one digit, or two if that digit would be a 1 or a 2. For a `fine` figure,
    which others will want to reproduce, it keeps two and whole numbers stay whole. The largest of
    the three always keeps two, or 37.5% would read as 40%. A number that is not zero never rounds
    to zero, since that would hide which side of zero a bound is on.

    >>> supported(0.90012, 0.8798, 0.9171), supported(1794.3, 479.2, 3109.5)
    (('0.900', '0.880', '0.917'), ('1,800', '500', '3,100'))
    >>> supported(0.7712, 0.7034, 0.8391)
    ('0.77', '0.70', '0.84')
    >>> supported(37.5, 11.3, 73.8)
    ('38', '11', '74')
    >>> supported(1794.3, 21.7, 3566.9), supported(0.31, -0.0004, 0.62)
    (('1,800', '20', '3,600'), ('0.31', '-0.0004', '0.62'))
    """
    half = (high - low) / 2
    largest = max(abs(value), abs(low), abs(high))
    if not (0 < half < math.inf and 1e-6 <= largest < 1e15):
        return number(value), number(low), number(high)
    places = min(12, -math.floor(math.log10(half / (10 if fine else 3))))
    places = max(places, 1 - math.floor(math.log10(largest)))
    places = max(places, 0) if fine else places

    def written(figure: float) -> str:
        if round(figure, places) == 0 and abs(figure) > _NEGLIGIBLE * largest:
            return number(float(f"{figure:.1g}"))
        return f"{round(figure, places) + 0.0:,.{max(places, 0)}f}"

    return written(value), written(low), written(high)


def with_interval(
    value: float, low: float, high: float, *, share: bool = False, fine: bool = False
) -> str:
    """An estimate and its interval in words. A `share` is written in per cent.

    >>> with_interval(0.9, 0.8798, 0.9171, share=True)
    '90.0% (88.0% to 91.7%)'
    """
    scale, unit = (100, "%") if share else (1, "")
    middle, start, end = supported(scale * value, scale * low, scale * high, fine=fine)
    return f"{middle}{unit} ({start}{unit} to {end}{unit})"


class Bounded(Protocol):
    """An estimate with its interval."""

    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def estimate_text(found: Bounded, *, share: bool = False, fine: bool = False) -> str:
    return with_interval(found.value, found.low, found.high, share=share, fine=fine)


def plain(value: float) -> float | int:
    """A whole float as an int, so that -200.0 is written -200."""
    return int(value) if abs(value) < 1e15 and value == int(value) else float(value)


def literal(value: float | str) -> str:
    """A cell's value as one would type it to search the file."""
    return quoted(value) if isinstance(value, str) else f"{plain(value):.15g}"


def percent(share: float) -> str:
    """A proportion as a percentage, which never rounds to 0% or 100% unless it is exactly that.

    >>> percent(0.18), percent(0.0123), percent(0.00001), percent(0.9999)
    ('18%', '1.2%', '<0.1%', '>99%')
    """
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{number(100 * share, 2 if share >= 0.01 else 1)}%"


def p_text(p_value: float) -> str:
    """A p-value in a sentence.

    >>> p_text(0.001554), p_text(1e-9)
    ('p = 0.0016', 'p < 0.0001')
    """
    figure = p_figure(p_value)
    return f"p {figure}" if figure.startswith("<") else f"p = {figure}"


def p_figure(p_value: float) -> str:
    """A p-value in a table."""
    return "< 0.0001" if p_value < 1e-4 else number(p_value, 2)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def listing(items: Iterable[str], most: int = 4) -> str:
    """A list in words, cut short.

    >>> listing("abc"), listing("abcdef", most=3)
    ('a, b and c', 'a, b, c and 3 more')
    """
    words = list(items)
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _escape(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def printable(text: str) -> str:
    return UNPRINTABLE.sub(_escape, text)


def shortened(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(text: str, most: int = 40) -> str:
    """A user's text inside a sentence, with invisible characters spelled out."""
    return '"' + _INVISIBLE.sub(_escape, printable(shortened(text, most))) + '"'


def quoted_pair(text: str, other: str) -> tuple[str, str]:
    """Two similar texts. Long ones start near the place where they first differ.

    >>> quoted_pair("a" * 50 + " the first rxw", "a" * 50 + " the first row")
    ('"… the first rxw"', '"… the first row"')
    """
    start = sum(takewhile(bool, map(str.__eq__, text, other))) - _LEAD_IN
    if start > _LEAD_IN:
        text, other = "…" + text[start:], "…" + other[start:]
    return quoted(text), quoted(other)


def suggestion(wanted: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    by_case = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(wanted.casefold(), by_case, n=1):
        return f"Did you mean {quoted(by_case[near[0]])}?"
    listed = listing(map(quoted, by_case.values()), 8)
    return f"The only choice is {listed}." if len(by_case) == 1 else f"The choices are {listed}."


def duration(seconds: float) -> str:
    """A length of time in its largest whole unit.

    >>> duration(3600), duration(90), duration(86400 * 14)
    ('1 hour', '90 seconds', '2 weeks')
    """
    for unit, size in (("week", 604800), ("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= size and seconds % size == 0:
            return counted(int(seconds // size), unit)
    return f"{number(seconds)} second{'' if seconds == 1 else 's'}"
