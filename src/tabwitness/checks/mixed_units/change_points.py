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
            # Without a clock the file may be sorted by kind, and kinds differ by small factors.
            plain = abs(math.log(conversion.scale)) > 4 and min(at, len(values) - at) >= 30
            if dataset.roles.follows_time or plain:
                medians = (float(np.median(part)) for part in (values[:at], values[at:]))
                found.append(UnitChange(column.name, int(places[at]), conversion, *medians))
                break
    return found


def _breaks_in(values: Floats) -> list[int]:
    """The cut that best parts small from large, and the largest single step."""
    sizes = np.log(np.abs(values))
    share = np.arange(1, len(values)) / len(values)
    parting = np.abs(np.cumsum(sizes - sizes.mean())[:-1]) / np.sqrt(share * (1 - share))
    inside = slice(_FEWEST_ROWS - 1, len(values) - _FEWEST_ROWS)
    cuts = (_FEWEST_ROWS + int(one[inside].argmax()) for one in (parting, np.abs(np.diff(values))))
    return list(dict.fromkeys(cuts))


def _conversion(before: Floats, after: Floats) -> Conversion | None:
    """Real quantities double too, so a shift of level is never enough."""
    steps = np.sign(np.diff(np.concatenate([before, after])))
    if abs(steps.sum()) >= 0.5 * np.count_nonzero(steps):  # sorted: any cut has small and large
        return None
    return _between_steady_parts(before, after) or _across_a_jump(before, after)


def _between_steady_parts(before: Floats, after: Floats) -> Conversion | None:
    """Each part keeps its level, and the old quantiles map onto the new, spread and all."""
    old, new = quantiles_of(before, _QUANTILES), quantiles_of(after, _QUANTILES)
    spread, new_spread = old[-1] - old[0], new[-1] - new[0]
    if not spread or not new_spread or np.abs(new - old).max() < 0.6 * min(spread, new_spread):
        return None
    blocks = (np.array_split(one, int(np.clip(len(one) // 60, 2, 12))) for one in (before, after))
    logs = [np.log([np.median(np.abs(block)) for block in own]) for own in blocks]
    shift, wander = abs(logs[1].mean() - logs[0].mean()), max(np.ptp(log) for log in logs)
    fewest = min(len(before), len(after))
    overlapping = max(old[0], new[0]) < min(old[-1], new[-1])
    if wander > _STEADY * shift or (overlapping and fewest < _OVERLAP_ROWS):
        return None
    # Two spells of weather are each steady too, but their rows are worth few independent ones.
    if (
        shift < _BEYOND_SPELLS
        and fewest * _worth_of_a_row(before, after) < _FEWEST_INDEPENDENT[overlapping]
    ):
        return None

    def miss(conversion: Conversion) -> float:
        return float(np.abs(conversion.undo(new) - old).mean() / spread)

    best = min(_CHOICES, key=miss)
    # A factor of hundreds stands out even from a column that has seasons of its own.
    room = 3 if abs(math.log(best.scale)) > 4 else 1
    stretch = abs(math.log(new_spread / best.scale / spread))
    fits = miss(best) <= room * (0.05 + 0.8 / math.sqrt(fewest))
    # A unit changes from one row to the next, and a real level takes its time.
    last, first = np.median(before[-_EDGE_ROWS:]), np.median(after[:_EDGE_ROWS])
    abrupt = abs(best.undo(first) - last) < abs(first - last)
    return best if fits and abrupt and stretch <= room * (0.1 + 1.8 / math.sqrt(fewest)) else None


def _worth_of_a_row(*parts: Floats) -> float:
    """In independent rows, by the autocorrelations within the parts while they are positive."""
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
    usual, new_usual = float(np.quantile(old, 0.9)), float(np.quantile(new, 0.9))
    if not usual or not new_usual or jump < _JUMP * min(usual, new_usual):
        return None

    def miss(one: Conversion) -> float:
        return float(abs(one.undo(after[0]) - before[-1]))

    best = min(_CHOICES, key=miss)
    closes = miss(best) <= min(2 * usual, 0.15 * abs(before[-1]) + usual * bool(best.offset))
    # It must last: a spike's far side is soon back at the old level without any converting.
    level, later = np.median(before), np.median(after)
    lasts = abs(best.undo(later) - level) < abs(later - level) / 2
    # Nor may it come and go, as where sites that report in turn cross a front one by one.
    following = after[:_EDGE_ROWS]
    lasts &= (abs(best.undo(following) - before[-1]) < abs(following - before[-1])).all()
    smooth = usual < 0.25 * np.median(np.abs(before[-_NEAR_ROWS:]))
    in_proportion = abs(math.log(new_usual / best.scale / usual)) < 0.3
    return best if closes and lasts and smooth and in_proportion else None
