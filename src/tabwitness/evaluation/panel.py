"""Two models on a panel, series by series, so that the largest series do not decide alone."""

from dataclasses import dataclass

import numpy as np

from tabwitness.evaluation.metrics import Trial
from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean
from tabwitness.stats.resampling import Estimate

# Fewer series say too little of how series differ.
_FEWEST_SERIES = 5
# With fewer rows in the usual group, the groups are repeat visits and not series.
_FEWEST_STEPS = 4
# Errors come in spells, so steps are merged into blocks this long, if they make so many blocks.
_SHORTEST_BLOCK, _FEWEST_BLOCKS = 8, 4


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
    within = first.weights / np.bincount(series, first.weights)[series]
    (own, own_moves), (rival, rival_moves) = (_rmse(t, series, within) for t in (first, second))
    total = np.where(own + rival > 0, own + rival, 1)
    gaps = (own - rival) / total
    slopes = 2 * (own / total) * (rival / total)
    moves = slopes[series] * (own_moves - rival_moves) + within * (gaps - gaps.mean())[series]
    mean = Mean(float(gaps.mean()), moves / len(sizes), within)
    span = int(steps.max()) + 1
    blocks = steps * max(span // _SHORTEST_BLOCK, _FEWEST_BLOCKS) // span
    in_blocks = Dependence(series, blocks.astype(np.float64))
    found = in_blocks.interval(mean).within(-1, 1)
    ratios = [
        (1 + gap) / (1 - gap) if gap < 1 else np.inf for gap in (found.value, found.low, found.high)
    ]
    wins, losses = int(np.sum(gaps < 0)), int(np.sum(gaps > 0))
    return BySeries(
        dependence.group, len(sizes), wins, losses, Estimate(*ratios), in_blocks.p_value(mean)
    )


def _rmse(trial: Trial, series: Ints, within: Floats) -> tuple[Floats, Floats]:
    """Each series' RMSE, and each row's influence on the logarithm of its own series' RMSE."""
    squares = np.square(trial.predictions.scores.values[:, 0] - trial.predictions.truth)
    means = np.bincount(series, within * squares)
    moves = within * (squares - means[series]) / (2 * np.where(means > 0, means, 1)[series])
    return np.sqrt(means), moves
