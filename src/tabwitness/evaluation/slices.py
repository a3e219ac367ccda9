"""The headline metric within each value of a column, and the slices that are really worse."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.evaluation.baselines import baselines_of
from tabwitness.evaluation.intervals import difference_of, interval_of
from tabwitness.evaluation.metrics import KINDS, Trial, measure
from tabwitness.models.slicing import cut_column
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean
from tabwitness.stats.multiple_testing import holm
from tabwitness.stats.resampling import Estimate

# A slice is named only if it trails by this share of the model's lead over the baseline.
_NOTABLE = 0.05


@dataclass(frozen=True)
class Slice:
    column: str
    value: str
    rows: int
    score: Estimate | None  # None where the metric is undefined, as AUC is on one class
    baseline: float | None
    p_value: float | None  # against the mean of the column's other slices; adjusted
    worse: bool


def slice_by(
    trial: Trial, dependence: Dependence, metric: str, columns: dict[str, pl.Series], lead: float
) -> tuple[Slice, ...]:
    """`lead` is the whole table's lead over the baseline."""
    drafts: list[tuple[str, str, int, Estimate | None, float | None]] = []
    tests = []
    for column, cells in columns.items():
        codes, names = cut_column(cells)
        members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        pooled = Mean(0.0, np.zeros(len(codes)), np.zeros(len(codes)))
        total, scored = 0.0, []
        for name, rows in zip(names, members, strict=True):
            part = trial.take(rows)
            mean, weight = measure(part, [metric]).get(metric), float(part.weights.sum())
            score = interval_of(metric, mean, dependence.take(rows)) if mean else None
            score = score if score and np.isfinite([score.low, score.high]).all() else None
            baseline = baselines_of(part).get(metric) if score else None
            if mean and score:
                pooled.influence[rows], pooled.mass[rows] = weight * mean.influence, part.weights
                total += weight * mean.value
                scored.append((len(drafts), rows, mean, weight))
            drafts.append((column, name, len(rows), score, baseline))
        for at, rows, mean, weight in scored if len(scored) > 1 else ():
            rest = pooled.mass.sum() - weight
            influence, mass = -pooled.influence / rest, pooled.mass / rest
            influence[rows], mass[rows] = mean.influence, mean.mass / mean.mass.sum()
            difference = Mean(mean.value - (total - weight * mean.value) / rest, influence, mass)
            tests.append((at, difference_of(metric, difference, dependence)))
    adjusted = holm([difference.p_value for _, difference in tests]).tolist()
    notable = _NOTABLE * abs(lead)
    verdicts = {
        at: (p_value, bool(p_value < 0.05 and -KINDS[metric].sign * difference.value > notable))
        for (at, difference), p_value in zip(tests, adjusted, strict=True)
    }
    return tuple(Slice(*draft, *verdicts.get(at, (None, False))) for at, draft in enumerate(drafts))
