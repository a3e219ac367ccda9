"""The reliability diagram: what happened, against what was predicted, in bins."""

import numpy as np

from tabwitness.report.blocks import Axis, Plot, Series
from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek

_ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS = 40, 3, 10


def prediction_bins(predicted: Floats, *, tenths: bool) -> Ints:
    """Bins of about equal rows. Rare high probabilities get their own, if `tenths` hold enough."""
    count = int(np.clip(len(predicted) // _ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS))
    ordered = np.sort(predicted)
    edges = list(ordered[np.arange(1, count) * len(ordered) // count])
    for edge in np.arange(1, 10) / 10 if tenths else ():
        cuts = np.searchsorted(ordered, [-np.inf, *edges, np.inf])
        roomy = np.abs(cuts - np.searchsorted(ordered, edge)).min() >= _ROWS_PER_BIN
        if roomy and np.abs(np.array(edges) - edge).min() > 0.08:
            edges.append(edge)
    return labels_of(np.searchsorted(np.unique(edges), predicted, side="right"))


def reliability_series(
    label: str,
    probabilities: Floats,
    truth: Ints,
    weights: Floats,
    dependence: Dependence,
) -> Series:
    """Of the second of two classes, or else of the likeliest. Each class has a column."""
    binary = probabilities.shape[1] == 2
    about = np.ones(len(truth), np.int64) if binary else probabilities.argmax(axis=1)
    probabilities, outcomes = probabilities[np.arange(len(truth)), about], 1.0 * (truth == about)
    bins = prediction_bins(probabilities, tenths=True)
    places, shares = [], []
    for place in range(bins.max() + 1):
        rows = np.flatnonzero(bins == place)
        places.append(float(np.average(probabilities[rows], weights=weights[rows])))
        mean = hajek(outcomes[rows], weights[rows])
        shares.append(dependence.take(rows).share(mean))
    low, high = [share.low for share in shares], [estimate.high for estimate in shares]
    return Series(label, places, [estimate.value for estimate in shares], "points", low, high)


def reliability_plot(series: list[Series], caption: str = "Reliability") -> Plot:
    """The axes end early where every probability is small."""
    end = min(1.0, 1.1 * max(value for line in series for value in (*line.x, *line.y)) or 1.0)
    ideal = Series("Perfect", (0, end), (0, end), "guide")
    x = Axis("Predicted probability", 0, end, percent=True)
    return Plot([*series, ideal], x, Axis("Observed frequency", 0, end, percent=True), caption)
