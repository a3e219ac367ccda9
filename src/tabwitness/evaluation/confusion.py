"""The confusion matrix: how each class fares, and what it is mistaken for."""

from dataclasses import dataclass

import numpy as np

from tabwitness.evaluation.metrics import Trial
from tabwitness.stats.arrays import Mask
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek
from tabwitness.stats.resampling import Estimate


@dataclass(frozen=True)
class ClassScores:
    name: str
    rows: int
    share: float  # by weight
    recall: Estimate | None
    precision: Estimate | None
    predicted_as: tuple[int, ...]  # its rows, by the class that was predicted


def score_classes(trial: Trial, dependence: Dependence) -> tuple[ClassScores, ...]:
    names = trial.predictions.classes
    if not names:
        return ()
    labels, said = trial.labels, trial.decisions

    def right_among(chosen: Mask) -> Estimate | None:
        if said is None or not chosen.any():
            return None
        rows = np.flatnonzero(chosen)  # faster than a mask that is used several times
        hits = hajek(1.0 * (said[rows] == labels[rows]), trial.weights[rows])
        return dependence.take(rows).share(hits)

    found = []
    for place, name in enumerate(names):
        own = labels == place
        counts = [] if said is None else np.bincount(said[own], minlength=len(names)).tolist()
        recall, precision = right_among(own), right_among(np.asarray(said == place))
        share = float(trial.shares[place])
        found.append(ClassScores(name, int(own.sum()), share, recall, precision, tuple(counts)))
    return tuple(found)
