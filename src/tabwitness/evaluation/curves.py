"""The plots of an evaluation, thinned so that their size does not grow with the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tabwitness.evaluation.lift import DECILES, Decile
from tabwitness.evaluation.metrics import Trial
from tabwitness.evaluation.reliability import prediction_bins, reliability_series
from tabwitness.evaluation.saving import Policy
from tabwitness.evaluation.thresholds import Costs
from tabwitness.phrasing import percent
from tabwitness.report.blocks import Axis, Plot, Series
from tabwitness.report.charts import COLOURS
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ranking import Ranking
from tabwitness.stats.resampling import SEED, Estimate

_POINTS, _DOTS = 200, 1500
_RECALL = Axis("Recall", 0, 1, percent=True)


def _thinned(*heights: Floats) -> Ints:
    """Places spread evenly along the length of a curve."""
    length = np.cumsum(sum(np.abs(np.diff(height, prepend=height[0])) for height in heights))
    picked = np.searchsorted(length, np.linspace(0, length[-1], _POINTS))
    return np.unique([*np.minimum(picked, len(length) - 1), len(length) - 1])


@dataclass
class RankingCurves:
    roc: list[Series] = field(default_factory=list)
    precision: list[Series] = field(default_factory=list)

    def add(self, label: str, ranking: Ranking) -> None:
        if len(self.roc) == COLOURS:
            return
        recalls, alarms = ranking.recalls, ranking.false_alarms
        at = _thinned(recalls, alarms)
        self.roc.append(Series(label, [0, *alarms[at].tolist()], [0, *recalls[at].tolist()]))
        self.add_precision(label, ranking, None)

    def add_precision(self, label: str, ranking: Ranking, prevalence: float | None) -> None:
        """As steps, since no threshold reaches the straight line between two points."""
        gained = ranking.positives > 0
        recalls, precisions = ranking.recalls[gained], ranking.precisions(prevalence)[gained]
        at = _thinned(recalls)
        across = np.repeat([0, *recalls[at]], 2)[1:-1]
        if prevalence is not None:
            label = f"{label}, at {percent(prevalence)} positives"
        self.precision.append(Series(label, across.tolist(), np.repeat(precisions[at], 2).tolist()))

    def plots(self, metrics: dict[str, float], prevalence: float | None) -> list[Plot]:
        """`metrics` mark the threshold, and `prevalence` the precision of chance."""
        if not self.roc:
            return []
        roc = [*self.roc, Series("Chance", (0, 1), (0, 1), "guide")]
        precision = list(self.precision)
        if prevalence is not None:
            precision.append(Series("Chance", (0, 1), (prevalence,) * 2, "guide"))
        if {"recall", "specificity", "precision"} <= metrics.keys():
            recall, alarms = [metrics["recall"]], [1 - metrics["specificity"]]
            roc.append(Series("Threshold", alarms, recall, "points", colour=0))
            precision.append(
                Series("Threshold", recall, [metrics["precision"]], "points", colour=0)
            )
        return [
            Plot(roc, Axis("False-positive rate", 0, 1, percent=True), _RECALL, "ROC"),
            Plot(
                precision, _RECALL, Axis("Precision", 0, 1, percent=True), "Precision-recall curve"
            ),
        ]


def reliability_of(label: str, trial: Trial, dependence: Dependence) -> Series:
    probabilities = trial.predictions.scores.probabilities
    return reliability_series(label, probabilities, trial.labels, trial.weights, dependence)


def lift_plots(deciles: Sequence[Decile], label: str) -> list[Plot]:
    depths = [decile.decile / DECILES for decile in deciles]
    gains = [Estimate(0, 0, 0), *(decile.gain for decile in deciles)]
    gain = [
        Series.of(label, [0, *depths], gains, "line"),
        Series("Chance", (0, 1), (0, 1), "guide"),
    ]
    lift = [
        Series.of("Cumulative", depths, [decile.cumulative_lift for decile in deciles], "line"),
        Series("Each decile", depths, [decile.lift for decile in deciles], "points"),
        Series("Chance", (0, 1), (1, 1), "guide"),
    ]
    across = Axis.of_shares("Rows, highest scores first")
    return [
        Plot(gain, across, Axis.of_shares("Positives found"), "Cumulative gain"),
        Plot(lift, across, Axis("Lift", 0), "Lift"),
    ]


def cost_plot(trial: Trial, ranking: Ranking, costs: Costs, policy: Policy) -> Plot:
    each = costs.at_each_cut(ranking)
    at = _thinned(ranking.recalls, ranking.false_alarms)
    cuts = np.empty(len(each))
    cuts[ranking.steps] = trial.flagged_by
    baseline = policy.constant_cost
    top = 1.5 * baseline
    series = [
        Series("", cuts[at].tolist(), each[at].tolist()),
        Series("Threshold", (trial.threshold,) * 2, (0, top), "guide", colour=1),
        Series(f"Flag {policy.constant}", (cuts[0], cuts[-1]), (baseline,) * 2, "guide"),
    ]
    return Plot(series, Axis("Threshold"), Axis("Cost per row", 0, top), "Cost")


def error_plots(trial: Trial, dependence: Dependence) -> list[Plot]:
    truth, predicted = trial.predictions.truth, trial.predictions.scores.values[:, 0]
    shown = np.random.default_rng(SEED).choice(len(truth), min(len(truth), _DOTS), replace=False)
    ends = (float(predicted[shown].min()), float(predicted[shown].max()))
    dots = Series("", predicted[shown].tolist(), truth[shown].tolist(), "cloud")
    caption = "True and predicted values"
    if len(truth) > _DOTS:
        caption += f", for {_DOTS:,} random rows"
    bins = prediction_bins(predicted, tenths=False)
    places, means = [], []
    for rows in (np.flatnonzero(bins == place) for place in range(bins.max() + 1)):
        places.append(float(np.average(predicted[rows], weights=trial.weights[rows])))
        means.append(dependence.take(rows).mean((predicted - truth)[rows], trial.weights[rows]))
    low, high = [mean.low for mean in means], [estimate.high for estimate in means]
    errors = Series("", places, [estimate.value for estimate in means], "points", low, high)
    level = Series("No bias", (places[0], places[-1]), (0, 0), "guide")
    x, name = Axis("Predicted"), trial.predictions.truth_column
    return [
        Plot([dots, Series("Perfect", ends, ends, "guide")], x, Axis(name), caption),
        Plot([errors, level], x, Axis("Predicted minus true"), "Mean error by predicted value"),
    ]
