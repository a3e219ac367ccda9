"""Finds the column, or columns, that give each row's time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tabwitness.dataset.roles.own_date import SORTED, Dating
from tabwitness.dataset.screening.view import Column, View
from tabwitness.errors import InputError
from tabwitness.phrasing import quoted
from tabwitness.scan.hashing import hash_cells
from tabwitness.scan.plan import Clock, Watch
from tabwitness.stats.arrays import Floats, equal_pairs, scramble

_FEWEST_TIMES = 3
# Each date is weighed against every other, so only so many are.
_MOST_DATES = 12
# Year, month, day, hour, minute: the range of each, and the top that shows it is one.
_PARTS = ((1800, 2200, 0), (1, 12, 1), (1, 31, 28), (0, 24, 23), (0, 59, 30))
_MOST_SERIES_CANDIDATES = 30
_YEAR = re.compile(r"(?i)year|(?:^|[^a-z])(?:yr|fy|time|date|period|jahr|année|ann?o|año)(?![a-z])")
# A panel of fewer waves is better seen as its subjects, each with several rows.
_FEWEST_YEARS = 10


@dataclass(frozen=True)
class _CodedClock(Clock):
    """A date such as 9999-12-31 stays in the table, but it is no row's time."""

    codes: tuple[Watch, ...] = ()

    def combine(self, parts: list[Floats]) -> Floats:
        coded = np.any([code.among(parts[0]) for code in self.codes], axis=0)
        return super().combine([np.where(coded, np.nan, parts[0]), *parts[1:]])


def without_codes(clock: Clock, codes: tuple[Watch, ...]) -> Clock:
    return _CodedClock(clock.columns, clock.kind, clock.series, codes) if codes else clock


def find_clock(view: View) -> Clock | None:
    """The declared time column, or else the date that is most likely the row's own."""
    told = view.named(view.passport.time)
    if told:
        own = [clock for clock in _candidates(view) if told.index in clock.columns]
        if not own and not told.is_numeric and not told.is_temporal:
            raise InputError(
                f"{quoted(told.name)} holds neither dates nor numbers, so it cannot be the time "
                "column. Write its dates like 2024-03-31 or 2024-03, or pass another column as "
                "--time."
            )
        clock = own[0] if own else Clock((told.index,), "number" if told.is_numeric else "time")
    elif ranked := _ranked(view):
        clock = next(iter(ranked))
    else:
        return next(_year_clocks(view), None)
    return _with_series(view, clock)


def _with_series(view: View, clock: Clock) -> Clock:
    """Where an entity is declared within a group, each entity has a series of its own."""
    return replace(
        clock, series=view.groups[-1].index if view.groups else _find_series(view, clock)
    )


def sample_times(view: View, clock: Clock) -> Floats:
    return clock.combine([view.by_index[index].sample for index in clock.columns])


def rival_clocks(view: View, clock: Clock) -> list[str]:
    """The other dates that could be each row's time, likeliest first."""
    taken = _dating(view, clock)
    others = [dating for other, dating in _ranked(view).items() if other.columns != clock.columns]
    return [dating.column.name for dating in others if dating.rivals(taken)]


def _dating(view: View, clock: Clock) -> Dating:
    return Dating.of(view.by_index[clock.columns[0]], sample_times(view, clock))


def _ranked(view: View) -> dict[Clock, Dating]:
    """The dates that could be the time column, likeliest first."""
    dated = ((clock, _dating(view, clock)) for clock in _candidates(view))
    usable = [
        pair for pair in dated if pair[1].distinct >= _FEWEST_TIMES and not pair[1].is_history
    ]
    usable = sorted(usable, key=lambda pair: (-pair[1].order, not pair[1].is_filled))
    weighed = sorted(usable[:_MOST_DATES], key=lambda pair: pair[0].columns)
    datings = [dating for _, dating in weighed]
    return dict(sorted(weighed, key=lambda pair: pair[1].rank_among(datings), reverse=True))


def _candidates(view: View) -> Iterator[Clock]:
    times = [column for column in view.columns if column.format.type == "time"]
    hours = [column for column in view.columns if _is_part(column, 3) and len(column.body) >= 23]
    for at, column in enumerate(view.columns):
        if column.format.type in ("date", "datetime") and len(column.body):
            whole_days = not (column.body.values % 86400).any()
            repeats = column.body.total / len(column.body)
            if whole_days and times and repeats >= 1.2:
                nearest = min(times, key=lambda time: abs(time.index - column.index - 0.5))
                yield Clock((column.index, nearest.index), "date+time")
            elif whole_days and hours and repeats >= 6:
                yield Clock((column.index, hours[0].index), "date+hour")
            else:
                yield Clock((column.index,), "stamp")
        elif _is_epoch(column, 1):
            yield Clock((column.index,), "epoch")
        elif _is_epoch(column, 1000):
            yield Clock((column.index,), "epoch-ms")
        elif _is_compact_date(column):
            yield Clock((column.index,), "compact")
        elif _is_part(column, 0):
            parts = [column.index]
            for following in view.columns[at + 1 : at + len(_PARTS)]:
                if not _is_part(following, len(parts)):
                    break
                parts.append(following.index)
            if len(parts) >= 3 or (len(parts) == 2 and len(view.by_index[parts[1]].body) == 12):
                yield Clock(tuple(parts), "parts")


def _year_clocks(view: View) -> Iterator[Clock]:
    """Years at even steps, once each in every series. Years of birth or of building are not so."""
    for column in view.columns:
        named = _YEAR.search(column.name) and column.name != view.passport.target
        if not named or not _is_part(column, 0) or len(column.body) < _FEWEST_YEARS:
            continue
        steps = np.diff(column.body.values)
        clock = _with_series(view, Clock((column.index,), "number"))
        known = ~np.isnan(column.sample)
        stamps = scramble(column.sample[known].view(np.uint64))
        if clock.series is not None:
            stamps = stamps + hash_cells(view.by_index[clock.series].sampled)[known]
        elif _dating(view, clock).order < SORTED:
            continue
        if np.mean(steps == np.median(steps)) >= 0.8 and equal_pairs(stamps) <= 0.05 * len(stamps):
            yield clock


def _is_part(column: Column, place: int) -> bool:
    low, high, reaches = _PARTS[place]
    body = column.body
    if column.format.type != "integer" or not len(body):
        return False
    return (
        low <= body.low
        and reaches <= body.high <= high
        and (place == 0 or body.low <= low + 1 or place == 1)
    )


def _is_epoch(column: Column, per_second: int) -> bool:
    """Unix time from 2001 to 2039, in order. Ids of that size count up by one."""
    body = column.body
    if (
        not column.is_numeric
        or len(body) < 20
        or not 1e9 <= body.low / per_second < body.high / per_second < 2.2e9
    ):
        return False
    steps = np.diff(column.sample[~np.isnan(column.sample)])
    return bool(np.mean(steps >= 0) > 0.95 and body.high - body.low > 5 * body.total)


def _is_compact_date(column: Column) -> bool:
    body = column.body
    if column.format.type != "integer" or len(body) < 10 or body.low < 1.8e7 or body.high > 2.2e7:
        return False
    texts = pl.Series(body.values).cast(pl.Int64).cast(pl.String)
    return not texts.str.to_date("%Y%m%d", strict=False).has_nulls()


def _find_series(view: View, clock: Clock) -> int | None:
    """In a panel each time comes once for each station or store. This finds that column."""
    times = sample_times(view, clock)
    known = ~np.isnan(times)
    stamps = scramble(times[known].view(np.uint64))
    repeats = equal_pairs(stamps)
    if repeats < max(5, 0.2 * len(stamps) ** 2 / view.rows):
        return None
    # A pair of rows with one time survives sampling with the square of the sampled share.
    per_time = 1 + 2 * repeats / len(stamps) * view.rows / len(times)
    sizes = {
        column.index: len(column.levels) or len(column.body)
        for column in view.columns
        if column.format.type in ("string", "integer") and column.index not in clock.columns
    }
    fitting = [index for index, size in sizes.items() if 2 <= size <= 3 * per_time]
    for index in sorted(fitting, key=lambda at: sizes[at])[:_MOST_SERIES_CANDIDATES]:
        pairs = equal_pairs(stamps + hash_cells(view.by_index[index].sampled)[known])
        if pairs <= 0.1 * repeats / sizes[index]:
            return index
    return None
