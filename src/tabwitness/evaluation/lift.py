"""The top of the ranking: lift and gain by decile, and the positives within a fixed capacity.

Where a cut falls among equal scores, each of those rows counts in part, as if picked at random.
"""

from dataclasses import dataclass

import numpy as np

from tabwitness.evaluation.intervals import difference_of
from tabwitness.evaluation.metrics import Trial
from tabwitness.stats.arrays import Floats
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean, hajek
from tabwitness.stats.ranking import Ranking
from tabwitness.stats.resampling import Estimate

DECILES = 10


@dataclass(frozen=True)
class Decile:
    decile: int  # 1 has the highest scores
    positive_share: float  # of its own rows
    lift: float  # that share, over the share in all rows
    gain: Estimate  # the share of all positives that it and the higher deciles hold
    cumulative_lift: Estimate


@dataclass(frozen=True)
class Capacity:
    rows: int
    share: float  # of the rows that were judged
    threshold: float  # no more than `rows` are above it
    from_ties: int  # how many more must be picked at random among the next, equal scores
    positives: Estimate  # expected among the `rows`
    at_random: float  # and among as many rows picked without the model
    extra: Estimate  # the first less the second


def scaled(found: Estimate, factor: float) -> Estimate:
    return Estimate(factor * found.value, factor * found.low, factor * found.high)


def taken_at(ranking: Ranking, share: float) -> Floats:
    """How much of each distinct score's rows lies within the top `share`, from 0 to 1."""
    sizes = ranking.positives + ranking.negatives
    room = share * sizes.sum() - (np.cumsum(sizes) - sizes)
    # Rounded, or the sums' own rounding errors would split a row.
    return np.asarray(np.round(np.clip(room / sizes, 0, 1), 6))


def _found_within(ranking: Ranking, shares: Floats) -> Floats:
    """The positives within each top share, as a share of all rows."""
    sizes = np.cumsum(ranking.positives + ranking.negatives)
    found = np.cumsum(ranking.positives)
    return np.asarray(np.interp(shares * sizes[-1], np.r_[0, sizes], np.r_[0, found]) / sizes[-1])


def deciles_of(ranking: Ranking, dependence: Dependence) -> tuple[Decile, ...]:
    """The intervals take the cuts as fixed, which errs wide and needs only the positive rows."""
    sizes = ranking.positives + ranking.negatives
    positives = np.flatnonzero(ranking.positive)
    steps, weights = ranking.steps[positives], ranking.weights[positives]
    starts, spans = (np.cumsum(sizes) - sizes)[steps] / sizes.sum(), sizes[steps] / sizes.sum()
    among, deciles, before = dependence.take(positives), [], 0.0
    for decile in range(1, DECILES + 1):
        depth, gain = decile / DECILES, Estimate(1.0, 1.0, 1.0)
        if decile < DECILES:
            gain = among.share(hajek(np.clip((depth - starts) / spans, 0, 1), weights))
        lift, before = max(0.0, gain.value - before) * DECILES, gain.value
        own_share = min(1.0, lift * ranking.prevalence)
        deciles.append(Decile(decile, own_share, lift, gain, scaled(gain, 1 / depth)))
    return tuple(deciles)


def capacity_of(
    trial: Trial, ranking: Ranking, dependence: Dependence, rows: int, threshold: float
) -> Capacity:
    """The interval allows for the cut, which moves from sample to sample to fill the capacity."""
    share, weights = rows / len(trial.weights), trial.weights / trial.weights.sum()
    taken = taken_at(ranking, share)[ranking.steps]
    # A row that enters the top pushes out one at the cut, so what counts is how it differs from
    # those. Their share of positives is read from about twice the square root of `rows` rows.
    reach = np.sqrt(rows) / len(weights)
    depths = np.clip([share - reach, share, share + reach], 0, 1)
    above, within, below = _found_within(ranking, depths)
    at_cut = (below - above) / (depths[2] - depths[0])
    moves = taken * (ranking.positive - at_cut) + at_cut * share - within
    precision = Mean(float(within / share), weights * moves / share, trial.weights * taken)
    excess = precision.minus(hajek(ranking.positive.astype(np.float64), trial.weights))
    extra = difference_of(
        "precision", Mean(excess.value, excess.influence, precision.mass), dependence
    )
    return Capacity(
        rows=rows,
        share=share,
        threshold=threshold,
        from_ties=round(len(weights) * float(weights @ (taken * (taken < 1)))),
        positives=scaled(dependence.share(precision), rows),
        at_random=rows * ranking.prevalence,
        extra=scaled(extra, rows),
    )
