"""A measure that changed its unit or drifted, judged on the quantiles of its non-zero values."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tabwitness.checks.delivery.history import (
    History,
    delivery_finding,
    filled,
    level_of,
    root_mean_square,
)
from tabwitness.checks.mixed_units.rule import CONVERSIONS
from tabwitness.dataset.screening.suspect import Conversion
from tabwitness.findings import Cost, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, number
from tabwitness.stats.arrays import Floats

# The share of a column that each stored quantile stands for.
_WEIGHTS = np.array([0.15, 0.225, 0.25, 0.225, 0.15])
# From the 5% to the 95% quantile of a normal distribution, in standard deviations.
_WIDTH = 3.29
_FEWEST_VALUES = 8
# In usual changes: a move worth a question, one that a change of unit makes a fault, and one that
# is a fault by itself.
_ODD, _FAR_IF_CONVERTED, _FAR = 2.5, 2.7, 4
# With more slack, periods have passed unseen, in which a season can mimic any small factor.
_NEXT = 1.5
# Few deliveries show little of the usual change. With one, a fault must be this much further.
_DOUBT = 0.65
# Temperatures that a table is likely to hold, in °C, and how far apart. An offset would explain
# almost any move of other values.
_CELSIUS, _CELSIUS_RANGE = (-40, 60), 45
# In standard deviations. A smaller move is not told, however steady the column. Until enough
# deliveries have shown that it has no seasons, one below the second is only a question.
_SLIGHT, _SEASON, _ENOUGH = 0.5, 1, 6
# A conversion or a swap explains a move if it leaves at most this share of it.
EXPLAINED = 1 / 3
# A conversion must also explain the change of spread, to within this factor.
_SHAPE = 1.6
# No season multiplies a column by the first factor. The second is a fault if it is also unusual.
_VAST, _LARGE = 30, 7
# A column whose mean swings by this share of its spread follows the clock, as a counter does.
_TRENDING = 0.85


def wasserstein(first: Floats, second: Floats) -> float:
    """The mean distance between matching quantiles."""
    return float(np.abs(first - second) @ _WEIGHTS)


def _size(quantiles: Floats) -> float:
    return float(np.abs(quantiles) @ _WEIGHTS)


@dataclass(frozen=True)
class Move:
    """From the last good delivery to the new one."""

    old: Floats
    new: Floats
    usual: float  # the change that time and chance bring
    deliveries: int  # that show it
    follows: bool  # no delivery lies between the two
    trending: bool
    seen: bool  # some good delivery was much like the new one

    @classmethod
    def of(cls, history: History, name: str) -> "Move | None":
        good = [(old, column) for old, column in history.of(name) if column.quantiles]
        column = history.new.columns[name]
        if not good or not column.quantiles:
            return None
        olds, new = [np.array(old.quantiles) for _, old in good], np.array(column.quantiles)
        spread = (olds[-1][-1] - olds[-1][0]) / _WIDTH
        count = min(
            filled(*pair) * (1 - pair[1].zeros) for pair in (good[-1], (history.new, column))
        )
        if count < _FEWEST_VALUES or not spread > 0:
            return None
        # The new delivery's swing is put on the old scale, so that no shift or factor changes it.
        own = column.swing * spread * _WIDTH / (new[-1] - new[0] or math.inf)
        swings = [old.swing for _, old in good]
        within = max(root_mean_square(swings), root_mean_square([*swings, own]))
        between = root_mean_square(wasserstein(*pair) for pair in pairwise(olds))
        usual = max(within, between, 2 * spread / math.sqrt(count))
        seen = min(wasserstein(old, new) for old in olds) < usual
        return cls(
            olds[-1],
            new,
            usual * history.slack,
            len(good),
            history.slack < _NEXT,
            good[-1][1].swing > _TRENDING * spread,
            seen,
        )

    @property
    def distance(self) -> float:
        return wasserstein(self.old, self.new)

    @property
    def spread(self) -> float:
        return float(self.old[-1] - self.old[0]) / _WIDTH

    @property
    def doubt(self) -> float:
        return 1 + _DOUBT / self.deliveries

    @property
    def log_factor(self) -> float:
        return float(np.log(_size(self.new) / _size(self.old)))

    @property
    def surprise(self) -> float:
        """In usual changes. What grows varies more as it does, so a wider spread is allowed for."""
        return self.distance / self.usual / math.sqrt(max(1, self.widening))

    @property
    def widening(self) -> float:
        return float(self.new[-1] - self.new[0]) / _WIDTH / self.spread

    @property
    def is_odd(self) -> bool:
        far = self.surprise > _ODD and self.distance > _SLIGHT * self.spread
        return far and not self.seen and not self.trending

    @property
    def conversion(self) -> Conversion | None:
        """The change of unit that explains the move, if no season could."""
        possible = (by for by in CONVERSIONS if _is_possible(by, self.old))
        best = min(possible, key=lambda by: wasserstein(by.undo(self.new), self.old))
        left = wasserstein(best.undo(self.new), self.old)
        fits = left <= min(EXPLAINED * self.distance, _ODD * self.usual + self.spread / 10)
        fits = fits and abs(np.log(self.widening / best.scale)) < math.log(_SHAPE)
        factor = abs(self.log_factor)
        in_logs = factor * _size(self.old) / self.usual
        large = factor > math.log(_LARGE) and in_logs > _FAR_IF_CONVERTED and not self.trending
        if factor > math.log(_VAST) or large:
            return best if fits else Conversion("", "", float(np.exp(self.log_factor)))
        changes = self.distance / self.usual if best.offset else in_logs
        far = changes > (_FAR_IF_CONVERTED if self.follows else _FAR) * self.doubt and not self.seen
        return best if fits and far and (best.offset or not self.trending) else None


def _is_possible(by: Conversion, old: Floats) -> bool:
    if not by.offset:
        return True
    celsius = old if by.usual == "°C" else by.scale * old + by.offset
    low, high = celsius[[0, -1]]
    return bool(_CELSIUS[0] <= low and high <= min(_CELSIUS[1], low + _CELSIUS_RANGE))


def find_moves(history: History, name: str) -> Iterator[Finding]:
    move, column = Move.of(history, name), history.new.columns[name]
    if move is None:
        return
    now, before = column.mean or 0.0, history.of(name)[-1][1].mean or 0.0
    rows = filled(history.new, column)
    medians = "The median without zeros went from {} to {}.".format(
        *contrast(move.old[2], move.new[2])
    )
    if by := move.conversion:
        back = (now - by.offset) / by.scale
        yield delivery_finding(
            "unit",
            Level.WARNING,
            f"{name} seems to have changed its unit: {_conversion_text(by)}.",
            f"Its mean is {number(now)}, or {number(back)} when converted back, compared with "
            f"{number(before)} in the last good delivery.",
            Cost("mean as converted", now, back),
            rows,
            [name],
            [medians, "A real change by exactly this factor would look the same."],
        )
    elif move.is_odd:
        seasonal = history.new.period and move.deliveries < _ENOUGH
        large = not seasonal or move.distance > _SEASON * move.spread
        sure = large and move.surprise > _FAR * move.doubt
        yield delivery_finding(
            "drift",
            level_of(sure),
            f"{name} has drifted by {number(move.distance / move.spread, 2)} standard deviations, "
            f"{number(move.distance / move.usual, 2)} times its usual change between deliveries.",
            "Its mean is {}, compared with {} in the last good delivery.".format(
                *contrast(now, before)
            ),
            Cost("mean", now, before),
            rows,
            [name],
            [medians] if sure else [medians, "Seasonality could explain the change."],
        )


def _conversion_text(by: Conversion) -> str:
    if by.offset:
        return f"{by.usual} to {by.other}"
    factor = (
        f"multiplied by {number(by.scale)}"
        if by.scale > 1
        else f"divided by {number(1 / by.scale)}"
    )
    return f"{factor}, as from {by.usual} to {by.other}" if by.usual else factor
