"""Where to cut the scores, and the class weight that would move the cut to one half."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tabwitness.errors import InputError
from tabwitness.evaluation.lift import taken_at
from tabwitness.evaluation.metrics import Trial
from tabwitness.stats.arrays import Floats
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek
from tabwitness.stats.ranking import Ranking
from tabwitness.stats.resampling import Estimate

Source = Literal["default", "given", "costs", "recall", "capacity"]


@dataclass(frozen=True)
class Costs:
    false_positive: float
    false_negative: float

    @property
    def threshold(self) -> float:
        """Where flagging and not flagging cost the same, if the probabilities are right."""
        return self.false_positive / (self.false_positive + self.false_negative)

    def at_each_cut(self, ranking: Ranking) -> Floats:
        share = ranking.prevalence
        missed, raised = share * (1 - ranking.recalls), (1 - share) * ranking.false_alarms
        return self.false_negative * missed + self.false_positive * raised


@dataclass(frozen=True)
class Threshold:
    """Rows with a score above `value` are flagged."""

    value: float
    source: Source
    class_weight: float | None  # on positives, to the same effect at a threshold of one half
    flagged: float  # the share of rows
    cost: Estimate | None = None  # for each row
    cost_of_nothing: float | None = None  # of flagging all rows or none, whichever is less
    hindsight: tuple[float, float] | None = None  # the cheapest threshold here, and its cost
    safer: float | None = None  # a threshold whose recall is surely the wanted one


def cut_below(trial: Trial, ranking: Ranking, step: int) -> float:
    """The shortest number that flags the rows down to this step, and no others."""
    scores = trial.flagged_by
    lowest = float(scores[ranking.steps <= step].min())
    rest = scores[scores < lowest]
    probabilities = trial.predictions.scores.are_probabilities
    floor = float(rest.max()) if len(rest) else 0.0 if probabilities and lowest else lowest - 1
    middle = floor + (lowest - floor) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(2, 17))
    return next((value for value in rounded if floor < value < lowest), floor)


def cut_for_recall(trial: Trial, recall: float) -> float:
    ranking = trial.binary_ranking
    if ranking is None:
        raise InputError("--recall needs rows of both classes. Pass --threshold instead.")
    return cut_below(trial, ranking, _step_for(ranking, recall))


def cut_for_capacity(trial: Trial, rows: int) -> float:
    """The lowest threshold that flags no more than so many rows."""
    ranking = trial.binary_ranking
    if ranking is None:
        raise InputError("--capacity needs rows of both classes. Pass --threshold instead.")
    whole = int(np.sum(taken_at(ranking, rows / len(trial.weights)) == 1))
    return cut_below(trial, ranking, whole - 1) if whole else float(trial.flagged_by.max())


def _step_for(ranking: Ranking, recall: float) -> int:
    return int(np.searchsorted(ranking.recalls, recall - 1e-9))


def describe_threshold(
    trial: Trial,
    dependence: Dependence,
    source: Source,
    costs: Costs | None,
    recall: float | None,
) -> Threshold:
    cut, ranking = trial.threshold, trial.binary_ranking
    flagged = trial.flagged_by > cut
    weight = (1 - cut) / cut if trial.predictions.scores.are_probabilities and 0 < cut < 1 else None
    found = Threshold(cut, source, weight, float(np.average(flagged, weights=trial.weights)))
    if costs and ranking:
        each = costs.at_each_cut(ranking)
        best = int(each.argmin())
        found = replace(found, hindsight=(cut_below(trial, ranking, best), float(each[best])))
    if recall and ranking:
        found = replace(found, safer=_safer_cut(trial, ranking, dependence, recall))
    return found


def _safer_cut(
    trial: Trial, ranking: Ranking, dependence: Dependence, recall: float
) -> float | None:
    """The highest threshold whose recall's interval starts at `recall`, found by bisection."""
    steps, weights = ranking.steps[ranking.positive], trial.weights[ranking.positive]
    among, candidates = dependence.take(ranking.positive), np.unique(steps)

    def enough(step: int) -> bool:
        return among.share(hajek((steps <= step).astype(np.float64), weights)).low >= recall

    at = bisect_left(candidates.tolist(), True, key=enough)
    return cut_below(trial, ranking, int(candidates[at])) if at < len(candidates) else None
