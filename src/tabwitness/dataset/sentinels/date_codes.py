"""Dates that software writes for "no date" or "no end".

None is ever proven. 1970-01-01 is somebody's birthday, and a row that is valid to 9999-12-31 is
meant to pass every test of `valid_to > today`, which an empty cell would fail.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from tabwitness.dataset.screening.declared import whole_day
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import View
from tabwitness.levels import Level
from tabwitness.stats.distribution import Distribution

_EPOCH = date(1970, 1, 1)
_DAY = 86400.0
# The ends of the calendar in databases, spreadsheets, clocks and data frames.
_DEFAULT_DATES = (
    date(1, 1, 1), date(1601, 1, 1), date(1677, 9, 21), date(1753, 1, 1), date(1800, 1, 1),
    date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1), date(1901, 1, 1), date(1904, 1, 1),
    date(1969, 12, 31), _EPOCH, date(2079, 6, 6), date(2099, 1, 1), date(2099, 12, 31),
    date(2100, 1, 1), date(2262, 4, 11), date(2999, 1, 1), date(2999, 12, 31),
    date(3000, 1, 1), date(4712, 12, 31), date(9999, 1, 1), date(9999, 9, 9), date(9999, 12, 30),
    date(9999, 12, 31),
)  # fmt: skip
_WATCHES = {day: whole_day((day - _EPOCH).days * _DAY) for day in _DEFAULT_DATES}
# Records and plans hold no dates outside these years, so one there needs no other evidence.
_FIRST_YEAR, _LAST_YEAR = 1000, 2500
_OPEN_ENDED = {w for day, w in _WATCHES.items() if not _FIRST_YEAR <= day.year <= _LAST_YEAR}
# A default date is stacked if it has this many rows, and this many times those of any other date.
_FEWEST_ROWS, _HEIGHT = 5, 10
# It is far if it lies half the others' span away, taken as one to twenty years, and as many times
# their spacing as `_HEIGHT`.
_SHORTEST_SPAN, _LONGEST_SPAN = 365 * _DAY, 7300 * _DAY
_NO_DATE = "This is a common default for an unknown date, and it is far from the other dates."
_OPEN = 'Software writes this date for "no {}". That may be intended, so it is kept.'


def suspect_date_codes(view: View) -> Iterator[Suspect]:
    for column in view.columns:
        if column.format.type not in ("date", "datetime"):
            continue
        rest = column.body
        for watch in _WATCHES.values():
            rest = rest.without(watch.low, watch.high)
        for day, watch in _WATCHES.items():
            count = column.body.counts[watch.among(column.body.values)].sum()
            if count and watch in _OPEN_ENDED:
                reason = _OPEN.format("end" if day > _EPOCH else "start")
            elif count and _stands_apart(watch.low, count, rest):
                reason = _NO_DATE
            else:
                continue
            code = Suspect.of_value(
                "missing-code", Level.WARNING, column.index, day.isoformat(), reason
            )
            yield replace(code, watch=watch)


def is_open_ended(suspect: Suspect) -> bool:
    """Whether it is a date that can only mean "no start" or "no end"."""
    return suspect.watch in _OPEN_ENDED


def _stands_apart(start: float, count: float, rest: Distribution) -> bool:
    if len(rest) < 2:
        return False
    span = min(max(rest.high - rest.low, _SHORTEST_SPAN), _LONGEST_SPAN)
    distance = max(rest.low - start, start - rest.high)
    stacked = count >= max(_FEWEST_ROWS, _HEIGHT * rest.counts.max())
    spacing = (rest.high - rest.low) / (len(rest) - 1)
    return bool(stacked or distance > max(span / 2, _HEIGHT * spacing))
