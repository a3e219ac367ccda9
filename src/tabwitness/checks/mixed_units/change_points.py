"""A column that, from some moment on, is the same quantity in another unit."""

import math
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from tabwitness.checks.mixed_units.rule import CONVERSIONS
from tabwitness.checks.sequence import Sequence
from tabwitness.dataset.screening.suspect import Conversion
from tabwitness.stats.arrays import Floats, quantiles_of

_FEWEST_ROWS, _FEWEST_VALUES, _MOST_COLUMNS = 15, 15, 200
# Each part's level may wander by this share of the shift between the parts, in logs.
_STEADY = 0.4
# Parts that overlap need this many rows each before their shapes can be matched.
_OVERLAP_ROWS = 100
# Independent rows that each part needs, by whether they overlap, for a shift of less than 5 times.
_FEWEST_INDEPENDENT, _BEYOND_SPELLS = {False: 12, True: 50}, math.log(5)
# A jump is this many times the series' larger steps nearby.
_JUMP, _NEAR_ROWS = 6, 300
# The rows on each side of a cut that show how suddenly the level moves.
_EDGE_ROWS = 9
# A factor beyond this, in logs (about 55 times), is rarely a real difference between groups or
# seasons. It gets this much more tolerance, and needs no time column if each part has these rows.
_HUGE_FACTOR, _HUGE_TOLERANCE, _UNTIMED_ROWS = 4, 3, 30
# If the steps up outnumber those down by this proportion, or the reverse, the column is sorted.
_SORTED = 0.5
# Some quantile must move by this proportion of the spread, or there is no shift to explain.
_LEAST_SHIFT = 0.6
# A part's level is followed in blocks of about this many rows, within these numbers of blocks.
_BLOCK_ROWS, _BLOCKS = 60, (2, 12)
# How far converted quantiles (in spreads) and the spread (in logs) may miss: a constant for real
# differences between periods, and a multiple of the sampling error, 1 / sqrt(rows).
_QUANTILE_TOLERANCE, _SPREAD_TOLERANCE = (0.05, 0.8), (0.1, 1.8)
# The quantile of a series' steps that stands for its larger ones. In a smooth series, they are
# under this proportion of its level.
_LARGER_STEP, _SMOOTH = 0.9, 0.25
# Converting must leave a jump of at most so many larger steps, and this proportion of the level.
_LEFT_STEPS, _LEFT_LEVEL = 2, 0.15
# After converting, the steps on both sides are this alike in size, in logs.
_LIKE_STEPS = 0.3
_QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
_MILES = Conversion("miles", "kilometres", 1.609344)
_CHOICES = (*CONVERSIONS, _MILES, _MILES.reversed())


@dataclass(frozen=True)
class UnitChange:
    column: str
    at: int  # the first place in the sequence that has the new unit
    conversion: Conversion
    before: float  # medians
    after: float


def find_unit_changes(sequence: Sequence) -> list[UnitChange]:
    dataset, found = sequence.dataset, []
    skipped = {*dataset.time_columns, *dataset.id_columns, *dataset.entity_columns}
    measures = [c for c in dataset.columns if c.screened.is_numeric and c.name not in skipped]
    for column in [c for c in measures if c.distinct.count >= _FEWEST_VALUES][:_MOST_COLUMNS]:
        values = sequence.values(column.name)
        places = np.flatnonzero(~np.isnan(values) & (values != 0))
        if len(places) < 2 * _FEWEST_ROWS:
            continue
        values = values[places]
        for at in _breaks_in(values):
            if (conversion := _conversion(values[:at], values[at:])) is None:
                continue
            # With no time column the file may be sorted by kind, and kinds differ by small factors.
            plain = _is_huge(conversion) and min(at, len(values) - at) >= _UNTIMED_ROWS
            if dataset.roles.follows_time or plain:
                medians = (float(np.median(part)) for part in (values[:at], values[at:]))
                found.append(UnitChange(column.name, int(places[at]), conversion, *medians))
                break
    return found


def _is_huge(conversion: Conversion) -> bool:
    return abs(math.log(conversion.scale)) > _HUGE_FACTOR


def _breaks_in(values: Floats) -> list[int]:
    """The cut that best parts small from large, and the largest single step."""
    sizes = np.log(np.abs(values))
    share = np.arange(1, len(values)) / len(values)
    parting = np.abs(np.cumsum(sizes - sizes.mean())[:-1]) / np.sqrt(share * (1 - share))
    inside = slice(_FEWEST_ROWS - 1, len(values) - _FEWEST_ROWS)
    scores = (parting, np.abs(np.diff(values)))
    cuts = (_FEWEST_ROWS + int(score[inside].argmax()) for score in scores)
    return list(dict.fromkeys(cuts))


def _conversion(before: Floats, after: Floats) -> Conversion | None:
    """Real quantities double too, so a shift of level is never enough."""
    steps = np.sign(np.diff(np.concatenate([before, after])))
    if abs(steps.sum()) >= _SORTED * np.count_nonzero(steps):  # any cut has small and large
        return None
    return _between_steady_parts(before, after) or _across_a_jump(before, after)


def _between_steady_parts(before: Floats, after: Floats) -> Conversion | None:
    """Each part keeps its level, and the old quantiles map onto the new, spread and all."""
    old, new = quantiles_of(before, _QUANTILES), quantiles_of(after, _QUANTILES)
    spread, new_spread = old[-1] - old[0], new[-1] - new[0]
    narrower = min(spread, new_spread)
    if not narrower or np.abs(new - old).max() < _LEAST_SHIFT * narrower:
        return None
    blocks = (
        np.array_split(part, int(np.clip(len(part) // _BLOCK_ROWS, *_BLOCKS)))
        for part in (before, after)
    )
    logs = [np.log([np.median(np.abs(block)) for block in own]) for own in blocks]
    shift, wander = abs(logs[1].mean() - logs[0].mean()), max(np.ptp(log) for log in logs)
    fewest = min(len(before), len(after))
    overlapping = max(old[0], new[0]) < min(old[-1], new[-1])
    if wander > _STEADY * shift or (overlapping and fewest < _OVERLAP_ROWS):
        return None
    # Two spells of weather are each steady too, but their effective sample size is small.
    if (
        shift < _BEYOND_SPELLS
        and fewest * _effective_share(before, after) < _FEWEST_INDEPENDENT[overlapping]
    ):
        return None

    def miss(conversion: Conversion) -> float:
        return float(np.abs(conversion.undo(new) - old).mean() / spread)

    best = min(_CHOICES, key=miss)
    room = _HUGE_TOLERANCE if _is_huge(best) else 1

    def tolerance(constant: float, errors: float) -> float:
        return room * (constant + errors / math.sqrt(fewest))

    fits = miss(best) <= tolerance(*_QUANTILE_TOLERANCE)
    alike = abs(math.log(new_spread / best.scale / spread)) <= tolerance(*_SPREAD_TOLERANCE)
    # A unit changes from one row to the next, and a real level takes its time.
    last, first = np.median(before[-_EDGE_ROWS:]), np.median(after[:_EDGE_ROWS])
    abrupt = abs(best.undo(first) - last) < abs(first - last)
    return best if fits and abrupt and alike else None


def _effective_share(*parts: Floats) -> float:
    """Effective sample size over rows, from the initial positive autocorrelations in the parts."""
    scores = np.concatenate([(part - part.mean()) / part.std() for part in parts])
    lags = range(1, min(_NEAR_ROWS, len(scores)))
    correlations = (float(scores[lag:] @ scores[:-lag]) / len(scores) for lag in lags)
    return 1 / (1 + 2 * sum(takewhile(lambda correlation: correlation > 0, correlations)))


def _across_a_jump(before: Floats, after: Floats) -> Conversion | None:
    """A smooth series jumps once, converting closes the jump, and its steps grow in proportion."""
    old, new = (np.abs(np.diff(part)) for part in (before[-_NEAR_ROWS:], after[:_NEAR_ROWS]))
    jump = abs(after[0] - before[-1])
    # Most cuts are ruled out by a count, which takes less time than the quantiles.
    if all(np.count_nonzero(_JUMP * steps <= jump) < len(steps) / 2 for steps in (old, new)):
        return None
    usual, new_usual = (float(np.quantile(steps, _LARGER_STEP)) for steps in (old, new))
    if not usual or not new_usual or jump < _JUMP * min(usual, new_usual):
        return None

    def miss(conversion: Conversion) -> float:
        return float(abs(conversion.undo(after[0]) - before[-1]))

    best = min(_CHOICES, key=miss)
    # A scale with an offset has no true zero, so its level may be as small as a step.
    by_level = _LEFT_LEVEL * abs(before[-1]) + (usual if best.offset else 0)
    closes = miss(best) <= min(_LEFT_STEPS * usual, by_level)
    # It must last: a spike's far side is soon back at the old level without any converting.
    level, later = np.median(before), np.median(after)
    lasts = abs(best.undo(later) - level) < abs(later - level) / 2
    # Nor may it come and go, as where sites that report in turn cross a front one by one.
    following = after[:_EDGE_ROWS]
    lasts &= (abs(best.undo(following) - before[-1]) < abs(following - before[-1])).all()
    smooth = usual < _SMOOTH * np.median(np.abs(before[-_NEAR_ROWS:]))
    in_proportion = abs(math.log(new_usual / best.scale / usual)) < _LIKE_STEPS
    return best if closes and lasts and smooth and in_proportion else None
