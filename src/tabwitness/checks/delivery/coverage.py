"""Freshness and completeness: whether a delivery covers the period that was due."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import pairwise

import numpy as np

from tabwitness.checks.delivery.history import RECENT, History, delivery_finding, level_of
from tabwitness.checks.delivery.period import moment_of, open_between, tick_of
from tabwitness.findings import Cost, Finding
from tabwitness.levels import Level
from tabwitness.passports.deliveries import Period
from tabwitness.phrasing import counted, listing, percent
from tabwitness.stats.arrays import Ints

# A hole is a fault if chance would put one so long in fewer deliveries than this,
_SURE = 0.005
# and worth a question below this.
_ODD = 0.6
# The empty units that are assumed beside those seen. With many rows a unit, none is by chance.
_UNSEEN_EMPTY, _UNSEEN_IF_BUSY, _BUSY = 0.5, 0.001, 20
# A calendar that has weekends has holidays too, on about ten working days a year.
_HOLIDAYS = 0.04
# Periods that follow no calendar may be this much shorter than any before.
_SHORTER = 0.1
# With one good delivery, a new one that holds this share of its period may be a rolling window.
_ROLLING = 0.5
# Dates that span no more than a quarter are a period, and not a trait such as a date of birth.
_MOST_DAYS = 92
_SHORTEST_MONTH, _MONTHS = 28, 12


@dataclass(frozen=True)
class Coverage:
    """Times are whole units since 1970."""

    history: History
    period: Period
    good: list[Period]
    ticks: Ints  # the new delivery's units that have rows

    @classmethod
    def of(cls, history: History, ticks: Ints) -> "Coverage | None":
        """None if there is no clock to compare, or one such as a date of birth that never moves."""
        if (period := history.new.period) is None:
            return None
        periods = (old.period for old in history.good[-RECENT:])
        good = [old for old in periods if old and old.columns == period.columns]
        coverage = cls(history, period, good, ticks)
        return coverage if good and coverage._advances else None

    @property
    def _advances(self) -> bool:
        first, last = self.good[0], self.good[-1]
        moved = last.end - first.end > (last.end - last.start) / 100
        return len(self.good) == 1 or moved or (last.ordered and last.end > first.end)

    def ends(self, period: Period) -> tuple[int, int]:
        """Its first unit, and the one after its last."""
        return tick_of(period.start, self.period.unit), tick_of(period.end, self.period.unit) + 1

    def between(self, first: int, stop: int) -> int:
        return max(0, int(open_between(first, stop, self.closed)))

    def length(self, period: Period) -> int:
        return max(1, self.between(*self.ends(period)))

    @cached_property
    def closed(self) -> str:
        """The weekdays on which no good delivery has a row."""
        if self.period.unit != "day":
            return ""
        return "".join(day for day in "1234567" if all(day in _without(old) for old in self.good))

    @cached_property
    def is_snapshot(self) -> bool:
        """Whether each delivery repeats the last one's period, and adds to it."""
        periods = self.good[-2:] if len(self.good) > 1 else [self.good[-1], self.period]
        return self._shared(*periods) > _ROLLING * self.length(periods[0])

    def _shared(self, old: Period, new: Period) -> int:
        firsts, stops = zip(self.ends(old), self.ends(new), strict=True)
        return self.between(max(firsts), min(stops))

    def chance(self, units: int) -> float:
        """How often a good delivery would have so many empty units in a row."""
        if units <= max(old.longest_hole for old in self.good):
            return 1
        lengths = sum(map(self.length, self.good))
        empty = max(0, lengths - sum(old.filled for old in self.good))
        busy = self.history.good[-1].rows >= _BUSY * self.good[-1].filled
        unseen = _UNSEEN_IF_BUSY if busy else _UNSEEN_EMPTY
        share = max((empty + unseen) / (lengths + unseen), _HOLIDAYS if self.closed else 0)
        return float(share**units * self.length(self.good[-1]))

    def text(self, tick: int) -> str:
        width = {"month": 7, "day": 10, "hour": 16}[self.period.unit]
        return moment_of(tick, self.period.unit).isoformat(" ")[:width]

    def span_text(self, first: int, stop: int) -> str:
        return " to ".join(dict.fromkeys([self.text(first), self.text(stop - 1)]))

    @cached_property
    def due(self) -> tuple[int, int]:
        """The period that the new delivery was meant to cover, going by the good ones."""
        first, stop = self.ends(self.period)
        monthly = [old for old in self.good if old.unit == "day" and self._is_whole_months(old)]
        if 2 * len(monthly) > len(self.good):
            months = min(len(range(*_months(old))) for old in monthly)
            opening, closing = _months(self.period)
            closing = closing if self.is_snapshot else max(closing, opening + months)
            whole = _first_day(opening), _first_day(closing)
            overlaps = first < self.ends(self.good[-1])[1]
            return first if overlaps else whole[0], whole[1]
        # The first of several may have begun late.
        lacking = min(map(self.length, self.good[1:] or self.good)) - self.length(self.period)
        # Deliveries that are cut by their size cover less time when rows come faster.
        full = self.history.new.rows >= (1 - _SHORTER) * self.history.good[-1].rows
        if self.is_snapshot or full or lacking <= _SHORTER * self.length(self.good[-1]):
            return first, stop
        late = min(lacking, self.between(self.ends(self.good[-1])[1], first))
        return first - late, stop + lacking - late

    def _is_whole_months(self, period: Period) -> bool:
        (first, stop), (opening, closing) = self.ends(period), _months(period)
        slack = max(old.longest_hole for old in self.good) + len(self.closed) // 2
        edges = self.between(_first_day(opening), first), self.between(stop, _first_day(closing))
        return max(edges) <= slack and stop - first > _SHORTEST_MONTH / 2

    @cached_property
    def holes(self) -> list[tuple[int, int]]:
        """The runs of empty units in the period due that are longer than usual."""
        starts = np.append(self.due[0], self.ticks + 1)
        stops = np.append(self.ticks, self.due[1])
        lengths = open_between(starts, stops, self.closed)
        odd = [units for units in np.unique(lengths).tolist() if self.chance(units) < _ODD]
        chosen = np.isin(lengths, odd)
        return list(zip(starts[chosen].tolist(), stops[chosen].tolist(), strict=True))

    def find_repeat(self) -> Iterator[Finding]:
        """A period that is stale, or that overlaps the last one."""
        last, rows = self.good[-1], self.history.new.rows
        (first, stop), known = self.ends(self.period), self.ends(last)
        spans = self.span_text(first, stop), self.span_text(*known)
        # One good delivery in no order of time may have dates that say nothing of its period.
        sure = len(self.good) > 1 or last.ordered or self.length(last) <= _MOST_DAYS
        if stop <= known[1]:
            yield delivery_finding(
                "stale",
                level_of(sure),
                f"The delivery has nothing new: it covers {spans[0]}, and the last good one "
                f"covered {spans[1]}.",
                f"All {counted(rows, 'row')} are from a period that was already delivered.",
                Cost("unseen rows", 0, rows),
                rows,
            )
            return
        usual = max((self._shared(*pair) for pair in pairwise(self.good)), default=0)
        shared = self.between(first, known[1])
        # Where a cut falls inside a unit, both deliveries have a part of it.
        if shared > usual + 1 and not (self.is_snapshot and len(self.good) > 1):
            again = round(rows * min(1, shared / self.length(self.period)))
            yield delivery_finding(
                "overlap",
                level_of(not self.is_snapshot),
                f"The delivery overlaps the last good one by {counted(shared, self.period.unit)}: "
                f"it covers {spans[0]}, after {spans[1]}.",
                f"If you append it, about {counted(again, 'row')} will be counted twice.",
                Cost("unseen rows", rows - again, rows),
                again,
                evidence=["This is expected if each delivery is a full snapshot."]
                if self.is_snapshot
                else [],
            )

    def find_skip(self) -> Iterator[Finding]:
        """A skip is a question, since deliveries in between may have come and not been accepted."""
        first, stop = self.ends(self.good[-1])[1], self.due[0]
        pairs = pairwise(map(self.ends, self.good))
        usual = max((self.between(old[1], new[0]) for old, new in pairs), default=0)
        skipped = self.between(first, stop)
        if skipped > usual and self._starts_on_time_if_swapped(first, usual):
            yield delivery_finding(
                "date-order",
                Level.WARNING,
                f"The day and the month seem to be swapped in {listing(self.period.columns)}.",
                f"The delivery starts on {self.period.start.date()}, but was expected to start on "
                f"{self.text(first)}.",
                Cost("days late", skipped, 0),
                self.history.new.rows,
                self.period.columns,
            )
        elif skipped > usual and self.chance(skipped) < _SURE:
            length = self.length(self.period)
            yield delivery_finding(
                "skipped",
                Level.QUESTION,
                f"Was {self.span_text(first, stop)} delivered? The baseline has no delivery for "
                "that period.",
                f"This delivery starts {counted(skipped, self.period.unit)} after the last good "
                "one. If you received that period and it was good, add it with tabwitness "
                "baseline.",
                Cost("time steps", length, length + skipped),
                skipped,
            )

    def _starts_on_time_if_swapped(self, due: int, usual_wait: int) -> bool:
        start = self.period.start
        if self.period.unit == "month" or start.day > _MONTHS or start.day == start.month:
            return False
        swapped = tick_of(start.replace(month=start.day, day=start.month), self.period.unit)
        return swapped >= due and self.between(due, swapped) <= usual_wait

    @property
    def _early_units(self) -> int:
        """The days before a period that is complete without them, if they explain its only hole."""
        opening, closing = _months(self.period)
        first, longest = int(self.ticks[0]), max(len(range(*_months(old))) for old in self.good)
        is_monthly = self.period.unit == "day" and self.due[0] == _first_day(opening)
        if is_monthly and self.holes == [(self.due[0], first)] and closing - opening > longest:
            return self.between(first, _first_day(opening + 1))
        return 0

    def find_holes(self) -> Iterator[Finding]:
        if not self.holes:
            return
        lengths, due = [self.between(*hole) for hole in self.holes], self.between(*self.due)
        lacking, unit = sum(lengths), self.period.unit
        kind, where = "hole", f"has no row for {listing(self.span_text(*h) for h in self.holes)}"
        if [stop for _, stop in self.holes] == [self.due[1]]:
            kind, where = "cut-short", f"stops at {self.text(self.ticks[-1])}"
        headline = f"The delivery {where}, so it is missing {lacking:,} of {counted(due, unit)}."
        price = f"Totals for the period are about {percent(lacking / max(due, lacking))} too low."
        if early := self._early_units:
            headline = (
                f"The delivery starts on {self.text(self.ticks[0])}, but the good ones start at "
                "the beginning of a month."
            )
            price = (
                f"Either it includes {counted(early, unit)} of the previous period, or it is "
                f"missing the first {counted(lacking, unit)}."
            )
        longest = counted(max(old.longest_hole for old in self.good), unit)
        yield delivery_finding(
            kind,
            level_of(self.chance(max(lengths)) < _SURE),
            headline,
            price,
            Cost("time steps", due - lacking, due),
            lacking,
            evidence=[f"The longest gap in a good delivery is {longest}."],
        )


def _without(period: Period) -> str:
    """The weekdays on which it is known to have no row."""
    if (period.end - period.start).days >= 7 or period.longest_hole:
        return period.closed
    days = range((period.end - period.start).days + 1)
    seen = {str((period.start + timedelta(days=day)).isoweekday()) for day in days}
    return "".join(day for day in "67" if day not in seen)


def _months(period: Period) -> tuple[int, int]:
    return tick_of(period.start, "month"), tick_of(period.end, "month") + 1


def _first_day(month: int) -> int:
    return int(np.datetime64(month, "M").astype("datetime64[D]").astype(np.int64))
