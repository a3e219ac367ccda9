"""Whether one cell looks like the name of the column below it, or like one of its values."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from tabwitness.io.cell_kind import Look, look

# Up to this share of distinct cells, values come back in their column, as a name does not.
_REPEATING = 0.7
# A new value must be this rare in a column for one to suggest a name.
_SELDOM_NEW = 0.15
# Fewer cells than this share a habit by chance.
_FEWEST_CELLS = 3
_JUDGED_CELLS = 60
# An e-mail or web address, or a long run of digits such as a telephone or account number.
_ADDRESS = re.compile(r"\w@\w|://|^www\.|(\d\D{0,2}){7}")
_DIGIT = re.compile(r"\d")
# Names such as x1 and Q12 have fewer digits than this, and codes such as AB-1640 do not.
_CODE_DIGITS = 3
_HABITS = (
    _ADDRESS,
    _DIGIT,
    re.compile(r"\S\s+\S"),
    re.compile(r"^[^a-z]"),
    re.compile(r"^[^a-z]*$"),
    re.compile(r"^[^A-Z]*$"),
    re.compile(r"^[^_]*$"),
)
_PLAIN_NUMBER = re.compile(r"-?\d{1,300}([.,]\d+)?")


class Sign(Enum):
    ADDRESS = auto()  # like the addresses below it, which no one uses as a name
    VALUE = auto()  # it comes back in the column, or is a code of the same form
    NEITHER = auto()
    NAME = auto()  # it lacks what every cell below has
    PROSE = auto()  # far more words than any cell below


def sign_of(cell: str, column: Sequence[str]) -> Sign:
    """For a column of text."""
    cell = cell.strip()
    values = [value for text in column if (value := text.strip())]
    if not values:
        return Sign.NEITHER
    judged, distinct = values[-_JUDGED_CELLS:], Counter(values)
    if _ADDRESS.search(cell) and 2 * sum(bool(_ADDRESS.search(v)) for v in judged) > len(judged):
        return Sign.ADDRESS
    repeating = len(distinct) <= _REPEATING * len(values)
    if cell in distinct:
        return Sign.VALUE if repeating else Sign.NEITHER
    if len(_DIGIT.findall(cell)) >= _CODE_DIGITS and _shape(cell) in map(_shape, judged):
        return Sign.VALUE
    if len(cell.split()) > 1 + max(len(value.split()) for value in distinct):
        return Sign.PROSE
    odd = len(judged) >= _FEWEST_CELLS and any(
        not habit.search(cell) and all(map(habit.search, judged)) for habit in _HABITS
    )
    # Good-Turing: the share of values seen once is the chance that the next one is new.
    closed = sum(count == 1 for count in distinct.values()) <= _SELDOM_NEW * len(values)
    return Sign.NAME if closed or odd else Sign.NEITHER


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", cell))


def is_reading(cell: str) -> bool:
    """Whether a cell that is no number is a value all the same, such as "<5" or "12 kg"."""
    return cell.strip("<>≤≥=~ ")[:1].isdigit() and len(cell.split()) < 3


def fits_numbers(column: Sequence[str]) -> bool:
    """Whether the first cell could be one of the numbers or dates below it."""
    first, *below = (cell.strip() for cell in column[: _JUDGED_CELLS + 1])
    numbers = [float(cell.replace(",", ".")) for cell in below if _PLAIN_NUMBER.fullmatch(cell)]
    if not _PLAIN_NUMBER.fullmatch(first) or len(numbers) < 2:
        return look(first) is not Look.TEXT
    if (
        first.isdecimal()
        and len(numbers) >= _FEWEST_CELLS
        and all(number % 1 for number in numbers)
    ):
        return False
    low, high = min(numbers), max(numbers)
    # A few rows show little of a column's range, so it is widened by the size of the numbers.
    room = max(high - low, abs(low), abs(high))
    return low - room <= float(first.replace(",", ".")) <= high + room
