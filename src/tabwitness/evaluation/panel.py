"""Two models on a panel, series by series, so that the largest series do not decide alone."""

from dataclasses import dataclass

import numpy as np

from tabwitness.evaluation.metrics import Trial
from tabwitness.stats.arrays import Floats, labels_of
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean
from tabwitness.stats.resampling import Estimate

# Fewer series say too little of how series differ.
_FEWEST_SERIES = 5
# With fewer rows in the usual group, the groups are repeat visits and not series.
_FEWEST_STEPS = 4
# Errors come in spells, which only long blocks of time outlast. More blocks gave more false wins.
_BLOCKS = 4


@dataclass(frozen=True)
class BySeries:
    columns: tuple[str, ...]  # that name the series
    series: int
    wins: int  # of the first model
    losses: int
    ratio: Estimate  # the first model's RMSE over the second's, in a typical series
    p_value: float

    @property
    def better(self) -> str | None:
        return "first" if self.ratio.high < 1 else "second" if self.ratio.low > 1 else None


def compare_by_series(first: Trial, second: Trial, dependence: Dependence) -> BySeries | None:
    """None unless a quantity is followed over time in several series.

    Each series gives (a - b) / (a + b) of its two RMSEs: about half their log ratio, but finite.
    The mean of these has an error that allows both for series and for time. A sign test would
    take one shock to all series for as many independent wins.
    """
    series, times = dependence.groups, dependence.times
    if first.predictions.task != "regression" or series is None or times is None:
        return None
    sizes, steps = np.bincount(series), labels_of(times)
    if len(sizes) < _FEWEST_SERIES or min(np.median(sizes), steps.max() + 1) < _FEWEST_STEPS:
        return None
    cells = series * _BLOCKS + steps * _BLOCKS // (steps.max() + 1)

    def by_cell(values: Floats) -> Floats:
        totals = np.bincount(cells, first.weights * values, len(sizes) * _BLOCKS)
        return totals.reshape(len(sizes), _BLOCKS).astype(np.float64)

    own, rival = (by_cell(_squared_errors(trial)) for trial in (first, second))
    mass = by_cell(np.ones(len(cells)))
    mass /= mass.sum(axis=1, keepdims=True)
    own_sum, rival_sum = own.sum(axis=1, keepdims=True), rival.sum(axis=1, keepdims=True)
    contrasts = _contrasts(own_sum, rival_sum)
    # Each block is really left out: a linear approximation understates what one large shock does.
    moves = (1 - mass) * (contrasts - _contrasts(own_sum - own, rival_sum - rival))
    moves += mass * (contrasts - contrasts.mean() - moves.sum(axis=1, keepdims=True))
    mean = Mean(float(contrasts.mean()), moves[mass > 0] / len(sizes), mass[mass > 0])
    members, blocks = np.nonzero(mass)
    in_blocks = Dependence(members, blocks.astype(np.float64))
    found = in_blocks.interval(mean).within(-1, 1)
    ratios = [
        (1 + contrast) / (1 - contrast) if contrast < 1 else np.inf
        for contrast in (found.value, found.low, found.high)
    ]
    wins, losses = int(np.sum(contrasts < 0)), int(np.sum(contrasts > 0))
    return BySeries(
        dependence.group, len(sizes), wins, losses, Estimate(*ratios), in_blocks.p_value(mean)
    )


def _squared_errors(trial: Trial) -> Floats:
    return np.square(trial.predictions.scores.values[:, 0] - trial.predictions.truth)


def _contrasts(own: Floats, rival: Floats) -> Floats:
    """From two models' sums of squared errors on the same rows."""
    first, second = np.sqrt(own), np.sqrt(rival)
    return np.asarray((first - second) / np.where(first + second > 0, first + second, 1))
