"""How far each rater can be relied on."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from tabwitness.raters.ratings import Ratings
from tabwitness.stats.arrays import Floats
from tabwitness.stats.dawid_skene import Fit
from tabwitness.stats.resampling import Estimate, wilson
from tabwitness.stats.votes import tally

# A rater is weak if surely below this part of the usual lead over chance.
_WEAK_SHARE = 0.5
# The chance of calling any sound rater weak, over all the raters.
_FALSE_ALARMS = 0.05
# With fewer items, the rater's own habits, and so the chance level, are not known.
_FEWEST_ITEMS = 10


@dataclass(frozen=True)
class Rater:
    name: str
    ratings: int
    shared: int  # items that someone else rated too
    agreement: Estimate | None  # with the consensus of the others, on those items
    chance: float | None  # the agreement that the same labels would reach if shuffled
    accuracy: Estimate | None  # the model's share of right labels; None with two raters
    weak: bool


def judge_raters(ratings: Ratings, fit: Fit) -> tuple[Rater, ...]:
    """The smallest lead over chance comes first, counted by the top of its interval."""
    votes = ratings.votes
    paired = votes.paired[votes.item]
    rater, given, others = votes.rater[paired], votes.label[paired], fit.others[paired]
    if votes.raters == 2:  # the other's label is the whole of the others' opinion
        others = np.stack(votes.side_by_side())[
            1 - rater, (np.cumsum(votes.paired) - 1)[votes.item[paired]]
        ]
    shape = (votes.raters, votes.labels)
    totals, shared = (np.bincount(codes, minlength=votes.raters) for codes in (votes.rater, rater))
    hits = np.bincount(rater, given == others, votes.raters)
    right = np.bincount(rater, fit.posterior[votes.item[paired], given], votes.raters)
    by_chance = (tally(rater, given, shape) * tally(rater, others, shape)).sum(axis=1)
    chance: Floats = by_chance / np.maximum(shared, 1) ** 2
    room = shared @ (1 - chance)
    usual = (hits.sum() - shared @ chance) / room if room else 0.0
    bar = chance + _WEAK_SHARE * usual * (1 - chance)
    z = NormalDist().inv_cdf(1 - _FALSE_ALARMS / votes.raters)

    def judged(at: int) -> Rater:
        name, count = ratings.raters[at], int(shared[at])
        if not count:
            return Rater(name, int(totals[at]), 0, None, None, None, False)
        known = votes.raters > 2  # of two who disagree, either may be the wrong one
        weak = known and count >= _FEWEST_ITEMS and wilson(hits[at], count, z).high < bar[at]
        accuracy = wilson(min(float(right[at]), count), count) if known else None
        agreement = wilson(float(hits[at]), count)
        return Rater(
            name, int(totals[at]), count, agreement, float(chance[at]), accuracy, bool(weak)
        )

    return tuple(sorted(map(judged, range(votes.raters)), key=_rank))


def _rank(rater: Rater) -> tuple[bool, float]:
    if rater.agreement is None or rater.chance is None or rater.chance == 1:
        return True, np.inf
    return not rater.weak, (rater.agreement.high - rater.chance) / (1 - rater.chance)
