"""The numbers that could be codes, and how each stands out from the rest of its column."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwitness.dataset.screening.view import Column
from tabwitness.dataset.sentinels.meanings import Meaning, meaning_of
from tabwitness.dataset.sentinels.shapes import Shape, blends_in, shape_of
from tabwitness.dataset.sentinels.verdict import Place
from tabwitness.stats.arrays import Floats, Mask
from tabwitness.stats.distribution import Distribution
from tabwitness.stats.surprise import poisson_surprise, spike_surprise, tail_expectation

# A code can hide behind other codes and a few outliers, but not behind more than this many.
_OUTERMOST = 12
_COMMONEST = 6
# Codes of one scheme, such as 97, 98 and 99, lie within this of each other.
_SCHEME = 9
# A default date turns into as many neighbouring ages as the table spans years.
_WIDEST_HEAP = 3
_SURVEY_CODES = (7, 8, 9)
_LAST_ANSWER = 0.02  # of the rows
_NEIGHBOURS = 8  # on each side
_FEWEST_ROWS, _FEWEST_REPEATS = 5, 3
# Among fewer distinct values than this, a far or a common one is just another tier of a price list.
DENSE = 15

# Surprise is -ln(probability): 10 is 1 in 22,000. A shape has already made a value special, and a
# strong one far out needs hardly more, since a few rows tell little of a tail.
_SURPRISE = {Shape.NONE: 25, Shape.WEAK: 10, Shape.STRONG: 10}
_FAR_SURPRISE, _SPIKE_SURPRISE = 3, 10
# A spike is this many times as common as every neighbour. Rounding makes more than two of them.
_HEIGHT, _MOST_SPIKES = 3, 2
# Distances, in the rest's reach from median to edge. Nearer than `_CLEAR`, a gap may be chance.
_TOUCHING, _CLEAR, _FAR = 0.1, 0.5, 2
# In steps between values. One or two can be skipped by chance.
_SKIPPED, _WIDE_GAP, _SHORT_OF_ZERO = 2.5, 4.5, 10
# Beside a single other value, 99 may be the second of two classes.
_SMALLEST_LONE = 999
# From zero to the next value, as a share of the median. A few zeros may be a tail's last rows.
_ZERO_GAP, _LONE_ZERO_GAP = 0.05, 0.35
# A tail that crosses zero fades over about this share of the span between the outer tenths.
_TAIL_SHARE = 1 / 8
# Under a scale, a number breaks the trend of the counts if it is this much rarer, or commoner.
_RARER, _COMMONER = 30, 2
# The rows that a tail puts just past a value that it skips.
_PAST_A_GAP = 0.1
# Variance over mean. Within these it is a count, which can be nil whatever its usual size.
_COUNT_DISPERSION, _LARGEST_COUNT = (0.4, 1.7), 40
# Zeros that end a tail are about as many as the values up to this share of the median.
_TINY, _OVER_THE_TINY = 0.02, 3


@dataclass(frozen=True)
class Candidate:
    """One value, or a run such as 97, 98, 99."""

    column: Column
    side: int  # 1 at the top, -1 at the bottom, 0 inside
    pile: Distribution
    rest: Distribution  # what lies inside it, less the other candidates that stand apart
    beyond: Floats  # the values still further out

    @cached_property
    def values(self) -> tuple[float, ...]:
        return tuple(self.pile.values.tolist())

    @property
    def outermost(self) -> float:
        return self.values[-1 if self.side > 0 else 0]

    @cached_property
    def rows(self) -> Mask:
        return np.isin(self.column.sample, self.values)

    @cached_property
    def meaning(self) -> Meaning:
        return meaning_of(self.column).beside(self.rest)

    @cached_property
    def shape(self) -> Shape:
        if self.tops_a_scale:
            return Shape.WEAK
        shape = max(map(shape_of, self.values))
        if not shape or blends_in(self.outermost, self.rest):
            return Shape.NONE
        if self.outermost * self.side < 0:  # 99 below years can be a code, but 88 below 95 is not
            return Shape.WEAK if shape is Shape.STRONG and self.outermost > 0 else Shape.NONE
        return shape

    @cached_property
    def tops_a_scale(self) -> bool:
        """7, 8 or 9, a little above unbroken answers from 0 or 1."""
        if self.side < 1 or not set(self.values) <= set(_SURVEY_CODES) or not self.is_last:
            return False
        return is_scale(self.rest) and self.gap > 1 and (self.outermost == 9 or self.rest_stops)

    @property
    def rest_stops(self) -> bool:
        """A count fades out toward its top, but the last answer on a scale is still common."""
        return bool(self.rest.counts[-1] >= max(_FEWEST_ROWS, _LAST_ANSWER * self.rest.total))

    @property
    def is_last(self) -> bool:
        """Whether only other codes lie beyond it."""
        return all(map(shape_of, self.beyond.tolist()))

    @property
    def lone_negative(self) -> bool:
        return self.pile.high < 0 <= self.rest.low

    @cached_property
    def inside(self) -> Distribution:
        """The rest, mirrored if need be so that the candidate lies above it."""
        return self.rest.facing(self.side)

    @cached_property
    def gap(self) -> float:
        return self.pile.facing(self.side).low - self.inside.high if self.side else 0.0

    @cached_property
    def reach(self) -> float:
        spread = self.rest.quantile(0.9) - self.rest.quantile(0.1)
        return max(self.inside.high - self.inside.median, spread / 4, self.rest.step)

    @property
    def distance(self) -> float:
        return self.gap / self.reach

    @cached_property
    def neighbours(self) -> Floats:
        """The sampled rows on the values next to it. A spike of real zeros is ordinary."""
        at = int(np.searchsorted(self.rest.values, self.outermost))
        near = self.rest.select(slice(max(0, at - _NEIGHBOURS), at + _NEIGHBOURS))
        return near.seen[near.values != 0] if len(near) > 1 else near.seen

    @cached_property
    def spike(self) -> float:
        return spike_surprise(self.pile.seen.max(), self.neighbours.sum(), len(self.neighbours))

    @property
    def towers(self) -> bool:
        tall = self.pile.seen.max() >= _HEIGHT * self.neighbours.max()
        return bool(tall and len(self.rest) >= DENSE and self.spike >= _SPIKE_SURPRISE)

    @cached_property
    def is_finer(self) -> bool:
        """Whether it has more decimals than any other value, as a computed one does."""
        rest = self.rest.values
        coarse = (digits for digits in range(3) if self.outermost != round(self.outermost, digits))
        # A few values rule out most numbers of digits.
        return not self.side and any(
            all((part == part.round(digits)).all() for part in (rest[:DENSE], rest))
            for digits in coarse
        )

    @cached_property
    def is_unpriced(self) -> bool:
        """Whether it is a pile of zeros under prices or the like, which thin out toward zero."""
        rest = self.rest
        if self.outermost or not self.meaning.seldom_nil or len(rest) < DENSE or rest.low < 0:
            return False
        tiny = rest.counts[rest.values <= max(_TINY * rest.median, rest.step)].sum()
        return bool(self.pile.total >= _OVER_THE_TINY * max(tiny, 1))

    @cached_property
    def tail(self) -> tuple[float, float]:
        """Logs of the rows that a heavy tail would put beyond it, and exactly on it."""
        step = max(self.rest.step, 1e-4 * self.reach)
        return tail_expectation(self.inside, self.inside.high + self.gap, step)

    @cached_property
    def place(self) -> Place:
        if self.side and not self._is_crowded():
            if self.outermost == 0 and (self._clears_zero() or self.is_unpriced):
                return Place.ZERO
            if self.outermost and (self._is_beyond_tail() or self._is_stack() or self._is_heap()):
                return Place.APART
            if self._breaks_the_trend():
                return Place.UNDER_SCALE
        if self.side >= 0 and len(self.pile) == 1 and (self.towers or self.is_finer):
            return Place.SPIKE
        top = self.side > 0 and is_scale(self.rest) and (self.shape or len(self.pile) == 1)
        lone = self.lone_negative and self.shape and self.rest.high >= -self.outermost
        return Place.END if (top or lone) and self.is_last else Place.ORDINARY

    def _is_crowded(self) -> bool:
        """Ordinary values close by on the outside make it one of a crowd. One may be a slip."""
        close = self.beyond[abs(self.beyond - self.outermost) < max(self.gap, self.reach) / 2]
        crowd = sum(not shape_of(value) for value in close.tolist())
        return crowd > (1 if self.shape and self.distance > 1 else 0)

    def _is_beyond_tail(self) -> bool:
        rest, value = self.rest, self.outermost
        if self.gap < _SKIPPED * rest.step or self.distance < _TOUCHING:
            return False
        # Where the rest stops well short of zero, a negative is out of place at any distance.
        across = self.lone_negative and rest.low >= max(_SHORT_OF_ZERO * rest.step, self.reach / 4)
        if self.shape:
            clear = across or self.distance >= _CLEAR or self.spike >= _SURPRISE[self.shape] / 2
            possible = clear and (len(rest) > 1 or abs(value) >= _SMALLEST_LONE)
        else:  # more decimals are the result of a formula, and not a choice
            clear = self.distance >= (_CLEAR / 2 if self.lone_negative else _FAR)
            possible = clear and len(rest) >= DENSE and self.values == (round(value, 2),)
        far = self.shape is Shape.STRONG and (across or (self.distance > _FAR and abs(value) > 9))
        needed = _FAR_SURPRISE if far else _SURPRISE[self.shape]
        return possible and poisson_surprise(self.pile.total, self.tail[1]) >= needed

    def _is_stack(self) -> bool:
        """A wide distribution that crossed zero would spread its negatives, and not stack them."""
        if not self.lone_negative or not self.shape or len(self.rest) < DENSE:
            return False
        steps = _TAIL_SHARE * (self.rest.quantile(0.9) - self.rest.quantile(0.1)) / self.rest.step
        room = max(steps / len(self.pile), 1)
        repeated = self.pile.total >= _FEWEST_REPEATS * len(self.pile)
        return repeated and self.pile.total * math.log(room) >= _SURPRISE[self.shape]

    def _is_heap(self) -> bool:
        """A cap touches the values below it. This towers over a tail that has already faded."""
        if self.side < 0 or self.distance < _TOUCHING or not self.towers:
            return False
        spacing = np.median(np.diff(self.rest.values[-_NEIGHBOURS:]))
        # Ratios of small counts leave such a gap below their bound.
        return bool(self.gap >= _WIDE_GAP * spacing and self.rest.whole_share == 1)

    def _clears_zero(self) -> bool:
        bulk = self.inside.facing(-1)
        share = _ZERO_GAP if self.pile.total >= _FEWEST_ROWS else _LONE_ZERO_GAP
        clearance = max(_WIDE_GAP * bulk.step, share * bulk.median)
        if len(bulk) < DENSE / 2 or bulk.low < clearance or not self.is_last:
            return False
        low, high = _COUNT_DISPERSION
        whole = bulk.whole_share == 1 and bulk.mean < _LARGEST_COUNT
        return not (whole and low < bulk.sd**2 / bulk.mean < high)

    def _breaks_the_trend(self) -> bool:
        """Whether the first counts of a scale, carried on downward, miss this one's by far."""
        rest, count = self.rest, self.pile.total
        under = self.side < 0 and rest.low in (0, 1) and (self.shape or self.outermost == 0)
        if not under or len(rest) < 2 or len(self.pile) > 1 or rest.step != 1:
            return False
        first, second = rest.counts[:2]
        expected = first * min(1, first / second) if self.gap == 1 else _PAST_A_GAP
        if count > _COMMONER * expected:  # which is ordinary for zero, and for -1 beside 0 and 1
            stacked = poisson_surprise(count, math.log(expected)) >= _SURPRISE[self.shape]
            return stacked and self.outermost < 0 and rest.high > -self.outermost
        return bool(len(rest) < DENSE and _FEWEST_REPEATS <= count <= expected / _RARER)


def is_scale(values: Distribution) -> bool:
    """Unbroken whole numbers of one digit, from 0 or 1."""
    if not 2 <= len(values) <= 9 or values.low not in (0, 1):
        return False
    return bool((np.diff(values.values) == 1).all())


def candidates_of(column: Column) -> list[Candidate]:
    """Those that stand out. The bottom is judged again after the top: either can hide the other."""
    bottom = _at_the_end(column, column.body, -1)
    top = _at_the_end(column, _without(column.body, bottom), 1)
    rest = _without(column.body, top)
    if rest is not column.body:
        bottom = _at_the_end(column, rest, -1)
    spikes = [
        spike for spike in _inside(column, _without(rest, bottom)) if spike.place is Place.SPIKE
    ]
    return top + bottom + (spikes if len(spikes) <= _MOST_SPIKES else [])


def _without(body: Distribution, found: list[Candidate]) -> Distribution:
    gone = [v for other in found if other.place in (Place.APART, Place.ZERO) for v in other.values]
    return body.select(~np.isin(body.values, gone)) if gone else body


def _at_the_end(column: Column, body: Distribution, side: int) -> list[Candidate]:
    """From the inside out, so that each is judged against a rest that is free of the others."""
    facing = body.facing(side)
    values, last = side * facing.values, len(facing) - 1
    at = max(1, len(facing) - _OUTERMOST)
    shaped = {i for i in range(at, last + 1) if shape_of(values[i]) or values[i] in _SURVEY_CODES}
    found: list[Candidate] = []
    while at <= last:
        end = at + 1
        while {at, end} <= shaped and abs(values[end] - values[at]) < _SCHEME:
            end += 1
        after_a_gap = abs(values[at] - values[at - 1]) >= _SKIPPED * body.step
        if side > 0 and after_a_gap and abs(values[last] - values[at]) < _WIDEST_HEAP * body.step:
            end = last + 1
        repeated = facing.counts[at] >= _FEWEST_REPEATS and (after_a_gap or at == last)
        if at in shaped or repeated or values[at] == 0:
            rest = _without(facing.select(slice(at)).facing(side), found)
            pile = facing.select(slice(at, end)).facing(side)
            candidate = Candidate(column, side, pile, rest, values[end:])
            if rest.total >= _FEWEST_ROWS and candidate.place is not Place.ORDINARY:
                found.append(candidate)
                at = end - 1
        at += 1
    return found


def _inside(column: Column, body: Distribution) -> Iterator[Candidate]:
    """The commonest values that rise above the next, and the value nearest to the mean."""
    if len(body) <= DENSE or body.seen.max() < _FEWEST_REPEATS:
        return
    rising = 1 + np.flatnonzero(body.seen[1:-1] >= _HEIGHT * body.seen[2:])
    commonest = rising[np.argsort(-body.seen[rising], kind="stable")[:_COMMONEST]].tolist()
    for at in sorted({*commonest, int(np.abs(body.values - body.mean).argmin())}):
        if 0 < at < len(body) - 1 and body.seen[at] >= _FEWEST_REPEATS:
            pile = body.select(slice(at, at + 1))
            yield Candidate(column, 0, pile, body.without(pile.low, pile.low), np.empty(0))
