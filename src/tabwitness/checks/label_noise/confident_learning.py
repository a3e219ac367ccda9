"""Labels that the held-out model contradicts, and whether that is more than class overlap."""

from dataclasses import dataclass

import numpy as np

from tabwitness.models.quick import HeldOut
from tabwitness.stats.arrays import Ints
from tabwitness.stats.resampling import Estimate, wilson

# Rows are ranked within each predicted class; these are the surest, and the next surest.
_SUREST, _NEXT = 0.3, 0.6
_CONTRADICTED = 0.8
_FEWEST_ERRORS = 15
# Chance outcomes leave a floor too, but beneath far more overlap. Wrong labels are most errors.
_EXPLAINED = 0.55
_LEAST_FLOOR, _MOST_FLOOR = 0.02, 0.3


@dataclass(frozen=True)
class LabelDoubts:
    suspects: Ints  # places among the studied rows, most doubtful first
    floor: Estimate  # the error rate where the model is surest
    beyond_overlap: bool
    bands: tuple[Estimate, Estimate, Estimate]  # error rates, from the surest rows to the least


def doubt_labels(run: HeldOut) -> LabelDoubts:
    """Where classes overlap, errors die away as the model grows surer. Wrong labels do not."""
    given = run.target.values[run.rows].astype(np.int64)
    guess, confidence = run.predicted.argmax(axis=1), run.predicted.max(axis=1)
    wrong = guess != given
    place = np.zeros(len(given))
    for label in np.unique(guess):
        own = np.flatnonzero(guess == label)
        place[own[np.argsort(-confidence[own], kind="stable")]] = np.arange(len(own)) / len(own)

    def rate(start: float, end: float) -> Estimate:
        band = (place >= start) & (place < end)
        if not band.any():
            return Estimate(0.0, 0.0, 1.0)
        share = np.average(wrong[band], weights=run.weights[band])
        return wilson(share * band.sum(), int(band.sum()))

    surest, following, floor = rate(0, _SUREST), rate(_SUREST, _NEXT), rate(0, _NEXT)
    # Coarse columns give many rows one prediction, and among those the errors are level anyway.
    graded = len(np.unique(confidence)) >= 0.3 * len(confidence) or floor.value <= 0.1
    enough = wrong[place < _SUREST].sum() >= _FEWEST_ERRORS
    plateau = enough and following.value <= 1.35 * surest.value
    # A weak model errs evenly too, but then it is nowhere near the floor that it seems to show.
    sizeable = surest.low >= _LEAST_FLOOR and floor.value <= _MOST_FLOOR and run.skill >= 0.5
    explains = floor.value >= _EXPLAINED * np.average(wrong, weights=run.weights)
    beyond = bool(plateau and sizeable and graded and explains)
    margin = confidence - run.predicted[np.arange(len(given)), given]
    least = min(_CONTRADICTED, 1 - 1.5 * floor.value) if beyond else _CONTRADICTED
    suspects = np.flatnonzero(wrong & (confidence >= least))
    ranked = run.rows[suspects[np.argsort(-margin[suspects], kind="stable")]]
    return LabelDoubts(
        ranked, floor if beyond else surest, beyond, (surest, following, rate(_NEXT, 1))
    )
