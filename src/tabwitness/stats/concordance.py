"""Agreement beyond chance: Cohen's and Fleiss' kappa, and Krippendorff's alpha.

Each is 1 - observed disagreement / expected disagreement, over the items rated at least twice.
Intervals resample those items and hold the raters fixed.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tabwitness.stats.arrays import Floats
from tabwitness.stats.resampling import SEED, Estimate, bootstrap, wilson
from tabwitness.stats.votes import Votes, tally

# Beyond this many, items are dealt at random into this many lots and the lots are resampled.
# Sums over random lots vary just as sums over items do, at a cost that no longer grows.
MOST_LOTS = 4000
# Each bound then moves by about 2% of the interval's width from one seed to another.
_DRAWS = 1000
_ROUNDING = 1e-12


class Coefficient(NamedTuple):
    estimate: Estimate | None  # None when every rating is the same, and chance explains it all
    expected: float  # the disagreement that chance alone gives


def observed_agreement(votes: Votes) -> Estimate:
    """The chance that two ratings of one item agree."""
    shares = votes.agreement[votes.paired]
    count, mean, spread = len(shares), float(shares.mean()), float(shares.var())
    # Wilson's interval, for as many coin tosses as would have this variance.
    tosses = count * mean * (1 - mean) / spread if spread > _ROUNDING else count
    return wilson(mean * tosses, tosses)


def cohen_kappa(votes: Votes) -> Coefficient:
    """For two raters. Chance keeps each rater's own habits."""
    first, second = votes.side_by_side()
    rows, shape = np.arange(len(first)), (len(first), votes.labels)

    def expected(first: Floats, other: Floats) -> float:
        return float(1 - first @ other / first.sum() ** 2)

    margins = [tally(rows, given, shape) for given in (first, second)]
    return _coefficient((first != second).astype(np.float64), margins, expected, 1.0)


def fleiss_kappa(votes: Votes) -> Coefficient:
    """Each item weighs the same, however many ratings it has."""
    shares = votes.counts[votes.paired] / votes.sizes[votes.paired, None]

    def expected(totals: Floats) -> float:
        return float(1 - totals @ totals / totals.sum() ** 2)

    return _coefficient(1 - votes.agreement[votes.paired], [shares], expected, _worst(votes))


def krippendorff_alpha(votes: Votes, places: Floats | None = None) -> Coefficient:
    """Each rating weighs the same. With `places`, labels differ by their squared distance."""
    counts, sizes = votes.counts[votes.paired], votes.sizes[votes.paired]
    if places is None:
        observed = sizes * (1 - votes.agreement[votes.paired])
    else:
        places = (places - places.min()) / (np.ptp(places) or 1)  # so that squares lose no digits
        observed = 2 * (sizes * (counts @ places**2) - (counts @ places) ** 2) / (sizes - 1)
        observed = np.where(votes.agreement[votes.paired] == 1, 0, observed)

    def expected(totals: Floats) -> float:
        total = totals.sum()
        if places is None:
            return float((total**2 - totals @ totals) / (total * (total - 1)))
        return float(2 * totals @ (places - totals @ places / total) ** 2 / (total - 1))

    return _coefficient(observed, [counts], expected, _worst(votes) if places is None else 0.0)


def ordinal_places(votes: Votes) -> Floats:
    """Ordinal alpha is interval alpha on mid-ranks. Labels must be numbered in their order."""
    totals = votes.counts[votes.paired].sum(axis=0)
    places: Floats = np.cumsum(totals) - totals / 2
    return places


def _worst(votes: Votes) -> float:
    """The disagreement of an item of the usual size whose ratings are spread evenly."""
    size = float(votes.sizes[votes.paired].mean())
    return min(1.0, (1 - 1 / votes.labels) * size / (size - 1))


def _coefficient(
    observed: Floats, margins: Sequence[Any], expected: Callable[..., float], worst: float
) -> Coefficient:
    """`observed` and the rows of each margin are by item; a margin's row sums to its weight.

    An item of a kind not yet seen may disagree by `worst`, or by chance if that is more.
    """
    items = len(observed)
    lots = min(items, MOST_LOTS)
    lot = np.random.default_rng(SEED).permutation(items) % lots
    membership = tally(lot, np.arange(items), (lots, items))
    by_lot, summed = membership @ observed, [(membership @ margin).T.tocsr() for margin in margins]

    def statistic(drawn: Floats) -> float:
        totals = [margin @ drawn for margin in summed]
        chance = expected(*totals)
        return (
            float(1 - by_lot @ drawn / totals[0].sum() / chance) if chance > _ROUNDING else np.nan
        )

    chance = expected(*(margin @ np.ones(lots) for margin in summed))
    if chance <= _ROUNDING:
        return Coefficient(None, 0.0)
    found = bootstrap(statistic, lots, draws=_DRAWS)
    low, high = found.low, found.high
    # Resampling cannot draw a kind of item that was never seen, so a few items that all agree
    # would give 1 to 1. Wilson's bound on the share of unseen items gives the least room to leave.
    unseen = wilson(0, items).high
    low = min(low, found.value - unseen * (max(worst / chance, 1) - 1 + found.value))
    high = max(high, found.value + unseen * (1 - found.value))
    return Coefficient(
        Estimate(found.value, min(found.value, max(low, -1.0)), min(high, 1.0)), chance
    )
