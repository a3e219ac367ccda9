"""What the test rows can tell, before any model has seen them."""

import math
from dataclasses import dataclass

import numpy as np

from tabwitness.preparation.splitting.outcome import Outcome
from tabwitness.preparation.splitting.ties import Ties
from tabwitness.stats.arrays import LARGEST, Ints, labels_of
from tabwitness.stats.groups import design_effect, intraclass_correlation
from tabwitness.stats.power import ACCURACY, critical_value, detectable_gain, margin_of
from tabwitness.stats.resampling import TIME_BLOCKS, time_blocks, wilson

# The commonest classes carry nearly all the weight of an average over classes.
_CLASSES_AVERAGED = 10
# Shorter blocks of time say little about how alike neighbours are.
_ROWS_A_BLOCK = 5


@dataclass(frozen=True)
class Resolution:
    rows: int  # that are tested and, if there is a target, have one
    design_effect: float
    alike_within: str | None  # groups, copies or time, whichever costs most
    effective_rows: float
    accuracy: float
    margin: float  # half the width of its 95% interval, by the normal formula
    low: float  # Wilson's interval
    high: float
    detectable_gain: float | None  # between unpaired scores; None if not even 100% would show
    rmse_margin: float  # as a share of the RMSE, for normal errors
    rarest_class: str | None = None
    rarest_rows: int | None = None
    recall_margin: float | None = None  # for that class, at the same score


def resolve(ties: Ties, tested: Ints, likeness: float = 1.0) -> Resolution | None:
    """None if no tested row has a target.

    A model's errors are taken to be as alike within a unit as the target is. With no target,
    `likeness` stands in for that correlation.
    """
    outcome = ties.outcome
    if outcome:
        tested = tested[~np.isnan(outcome.values[tested])]
    if not len(tested):
        return None
    effects: dict[str | None, float] = {None: 1.0}
    if (sizes := np.bincount(ties.units[tested])).max() > 1:
        alike = _correlation(outcome, np.arange(ties.rows), ties.units) if outcome else likeness
        effects["groups" if ties.groups else "copies"] = design_effect(sizes, alike)
    if outcome and ties.times is not None and len(tested) >= _ROWS_A_BLOCK * TIME_BLOCKS:
        blocks = labels_of(time_blocks(ties.times[tested]))
        effects["time"] = design_effect(np.bincount(blocks), _correlation(outcome, tested, blocks))
    within = max(effects, key=lambda one: effects[one])
    worth = len(tested) / effects[within]
    interval = wilson(ACCURACY * worth, worth)
    rarest, rarest_rows, recall = None, None, None
    if outcome and len(outcome.classes) > 1:
        counts = outcome.class_counts(tested)
        rarest, rarest_rows = outcome.classes[counts.argmin()], int(counts.min())
        if rarest_rows:
            # A group seldom holds as many of a rare class as it holds rows.
            members = np.bincount(ties.units[tested[outcome.values[tested] == counts.argmin()]])
            crowding = min(design_effect(members, 1), effects[within])
            recall = margin_of(
                ACCURACY, rarest_rows / (effects[within] if within == "time" else crowding)
            )
    return Resolution(
        len(tested), effects[within], within, worth, ACCURACY, margin_of(ACCURACY, worth),
        interval.low, interval.high, detectable_gain(worth),
        critical_value() / math.sqrt(2 * worth), rarest, rarest_rows, recall,
    )  # fmt: skip


def _correlation(outcome: Outcome, rows: Ints, clusters: Ints) -> float:
    """For classes, the mean over "this class or not", weighted by how common each is."""
    values = outcome.values[rows]
    if not outcome.classes:
        return intraclass_correlation(np.clip(values, -LARGEST, LARGEST), clusters)
    counts = outcome.class_counts(rows)
    common = np.argsort(-counts, kind="stable")[:_CLASSES_AVERAGED]
    each = [intraclass_correlation(np.sign(np.abs(values - one)), clusters) for one in common]
    return float(np.average(each, weights=counts[common]))
