"""What speaks for and against a set of values being wrong, and the level that follows."""

from collections.abc import Sequence
from enum import Flag, auto

from tabwitness.levels import Level

# False-alarm rates for the whole table, shared among both ends of all its columns.
WARNING_RATE, QUESTION_RATE = 0.001, 0.03


class Evidence(Flag):
    NONE = 0
    # How they stand to the rest
    APART = auto()  # some empty range lies before them
    FAR = auto()  # much further out than the next value
    GULF = auto()  # ten times as far
    GAP = auto()  # a power-law tail would seldom leave the gap
    SURE_GAP = auto()  # or hardly ever
    LEAP = auto()  # it would now and then, but the gap is wide
    BELL = auto()  # the rest is bell-shaped, and such a tail would hardly ever leave it
    FENCE = auto()  # beyond where the tail could reach, gap or no gap
    BY_RATIO = auto()  # all this as a ratio to zero, by which small values look further out
    # What they are
    NEXT_TO_NOTHING = auto()  # zero or nearly, in a column whose other values start well above it
    HANDFUL = auto()  # too few to be a group of their own
    RARE = auto()
    HEAPED = auto()  # many rows on each value, as with a tariff or a setting
    SLIPS = auto()  # most become usual values by a sign or a power of ten
    MIRRORED = auto()  # negatives that lie within the range of the rest without their sign
    SHARED = auto()  # the same rows are flagged in another column
    # What the column is
    VARIED = auto()  # it has enough values to have a tail
    DATES = auto()  # whose range often has a hard start and end
    FLOOR = auto()  # its values pile up against zero
    CLEAR_OF_ZERO = auto()  # or never come near it
    # What its name says
    RULED_OUT = auto()
    UNUSUAL = auto()
    SIGNED = auto()
    LABEL = auto()

    @classmethod
    def of(cls, **holds: object) -> "Evidence":
        return cls(sum(cls[name.upper()].value for name, held in holds.items() if held))


Verdicts = Sequence[tuple[Evidence, Level | None]]


def level_of(evidence: Evidence, verdicts: Verdicts) -> Level | None:
    """That of the first row whose evidence is all there."""
    return next((level for needed, level in verdicts if needed in evidence), None)
