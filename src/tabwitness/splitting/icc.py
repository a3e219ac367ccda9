"""The intraclass correlation (ICC) of the target within units, or within blocks of time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.scan.spread import Piece
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import Place
from tabwitness.stats.arrays import LARGEST, Floats

# The most common classes carry nearly all the weight of an average over classes.
_CLASSES_AVERAGED = 10


@dataclass(frozen=True)
class Scores:
    """What is correlated: a numeric target, or an indicator of each of the most common classes."""

    labels: Sequence[int] = ()
    weights: Sequence[int] = (1,)
    origin: float = 0.0  # one of the values, so that their squares lose few digits

    @classmethod
    def of(cls, assigned: Assigned, only_tested: bool) -> "Scores":
        among = np.s_[:, Place.TEST] if only_tested else np.s_[0]
        if not assigned.classes:
            least = assigned.totals["least target"][among].min()
            return cls(origin=float(np.clip(least, -LARGEST, LARGEST)))
        counts = assigned.totals["classes"][among].sum(axis=0)
        # Two classes have the same correlation.
        common = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else _CLASSES_AVERAGED]
        return cls(common.tolist(), counts[common].tolist())

    def terms(self, values: Floats) -> Piece:
        """To be summed over each cluster."""
        if self.labels:
            return {f"score {at}": values == label for at, label in enumerate(self.labels)}
        scores = np.clip(values, -LARGEST, LARGEST) - self.origin
        return {"score 0": scores, "squares": np.square(scores)}

    def totals(self, clusters: Piece) -> Piece:
        """From the clusters' summed `terms`, and in turn to be summed."""
        sizes = clusters["rows"].astype(np.float64)
        sums = np.array([clusters[f"score {at}"] for at in range(len(self.weights))], np.float64)
        return {
            "sizes": np.array([len(sizes), sizes.sum(), np.square(sizes).sum()]),
            "sums": sums.sum(axis=1),
            "fitted": (np.square(sums) / sizes).sum(axis=1),
            "squares": sums.sum(axis=1) if self.labels else clusters["squares"].sum(keepdims=True),
        }

    def correlation(self, totals: Piece) -> float:
        """As `stats.icc.intraclass_correlation`. For classes, the mean weighted by their counts."""
        count, rows, squared_sizes = totals["sizes"]
        if count < 2 or rows == count:
            return 0.0
        within = np.maximum(totals["squares"] - totals["fitted"], 0) / (rows - count)
        between = np.maximum(totals["fitted"] - np.square(totals["sums"]) / rows, 0) / (count - 1)
        size = (rows - squared_sizes / rows) / (count - 1)
        variance = between + (size - 1) * within
        each = np.divide(between - within, variance, np.zeros_like(variance), where=variance > 0)
        return float(np.average(each, weights=self.weights))
