"""Model selection by cross-validated Brier score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tabwitness.calibration.methods import AUTO, NONE, Map, candidates
from tabwitness.calibration.scores import Examples, brier_losses, floor_of, floored
from tabwitness.errors import InputError
from tabwitness.models.folds import assign_folds, assign_time_folds
from tabwitness.phrasing import counted
from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek
from tabwitness.stats.resampling import Estimate

FOLDS = 5
# Two rows a fold.
FEWEST_ROWS = 10
# A method that trails the best by fewer standard errors than this is tied with it.
TIE = 0.5
# The scores as given get more slack, or the luckiest of a dozen methods would displace good ones.
# So does a method that falls short of the best one's gain by less than this share of it.
WIDE_TIE, NEARLY_ALL = 1.0, 0.05
# However many rows prove it, a lead of less than this share of the score is not worth having.
NEGLIGIBLE = 0.001
# A map has few parameters, and more rows than this would move none of them.
_MOST_ROWS, _MOST_CELLS, _SMALLEST_SAMPLE = 60_000, 240_000, 10_000


@dataclass(frozen=True)
class MethodScore:
    method: str
    brier: float
    change: Estimate  # from the scores as given; below zero is better
    tied: bool  # with the best


@dataclass(frozen=True)
class Selection:
    standings: tuple[MethodScore, ...]  # best first
    rows: int  # that the methods learnt from and were scored on
    folds: Ints  # of every row
    held_out: tuple[Map, ...]  # the chosen method, fitted without each fold
    final: Map  # and fitted on all of them

    def out_of_fold(self, logs: Floats) -> Floats:
        """Each row's probabilities, from the map that never saw its fold."""
        return _out_of_fold(self.held_out, self.folds, logs)


def select_method(
    logs: Floats,
    truth: Ints,
    dependence: Dependence,
    *,
    logits: bool,
    method: str,
    seed: int,
    progress: Callable[[str, float], None] | None = None,
) -> Selection:
    """A `method` other than "auto" is chosen whatever its score."""
    _require_evidence(truth, dependence)
    names, random = candidates(method, len(logs)), np.random.default_rng(seed)
    every_fold = _folds(truth, dependence, random)
    rows, weights = _sample(truth, every_fold, len(logs), random)
    given, folds, ties = np.take(logs, rows, axis=1), every_fold[rows], dependence.take(rows)
    floor = floor_of(given, logits)
    examples = Examples(floored(given, floor), truth[rows], weights)
    maps, losses = {}, {}
    for at, name in enumerate(names):
        if progress:
            progress(f"Trying {name}", at / len(names))
        maps[name] = tuple(
            Map.fit(name, examples.take(folds != fold), floor) for fold in range(folds.max() + 1)
        )
        losses[name] = brier_losses(_out_of_fold(maps[name], folds, given), examples.truth)
    standings = _score_methods(losses, weights, ties)
    chosen = next(score.method for score in standings if score.tied) if method == AUTO else method
    ranked = tuple(sorted(standings, key=lambda score: score.brier))
    return Selection(ranked, len(rows), every_fold, maps[chosen], Map.fit(chosen, examples, floor))


def _require_evidence(truth: Ints, dependence: Dependence) -> None:
    if len(truth) < FEWEST_ROWS:
        raise InputError(
            f"Calibration needs at least {FEWEST_ROWS} rows with both a true class and a score, "
            f"and this table has {counted(len(truth), 'row')}. Score more held-out rows."
        )
    if truth.min() == truth.max():
        raise InputError(
            "All rows with a score have the same class, so no calibrator can be fitted. Add rows "
            "of another class."
        )
    if dependence.group_count == 1:
        raise InputError(
            "All rows with a true class and a score belong to one group, so none can be held out "
            "for cross-validation. Add rows of other groups."
        )


def _folds(truth: Ints, dependence: Dependence, random: np.random.Generator) -> Ints:
    """Whole groups, or else contiguous periods, or else rows with the classes in step."""
    units = dependence.groups
    if units is None and dependence.times is not None:
        periods = assign_time_folds(dependence.times, FOLDS)
        if periods.any():
            return periods
    units = np.arange(len(truth)) if units is None else units
    # Renumbering the units is what lets the seed move the folds.
    renumbered = random.permutation(int(units.max()) + 1)[units]
    return labels_of(assign_folds(truth, FOLDS, renumbered))


def _sample(
    truth: Ints, folds: Ints, classes: int, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """Rows and their weights. Rare classes are kept whole, and every fold keeps a row."""
    budget = np.clip(_MOST_CELLS // classes, _SMALLEST_SAMPLE, _MOST_ROWS)
    if len(truth) <= budget:
        return np.arange(len(truth)), np.ones(len(truth))
    strata = labels_of(truth * FOLDS + folds)
    sizes = np.bincount(strata)
    ordered = np.sort(sizes)
    # What each stratum could have if all those smaller than it were kept whole.
    shares = (budget - np.cumsum(ordered) + ordered) // np.arange(len(sizes), 0, -1)
    kept = np.minimum(sizes, max(1, shares.max()))
    order = np.lexsort((random.random(len(truth)), strata))
    places = np.arange(len(truth)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    rows = np.sort(order[places < np.repeat(kept, sizes)])
    return rows, (sizes / kept)[strata[rows]]


def _out_of_fold(maps: tuple[Map, ...], folds: Ints, logs: Floats) -> Floats:
    probabilities = np.empty(logs.shape)
    for fold, fitted in enumerate(maps):
        probabilities[:, folds == fold] = fitted.apply(np.compress(folds == fold, logs, axis=1))
    return probabilities


def _score_methods(
    losses: dict[str, Floats], weights: Floats, ties: Dependence
) -> list[MethodScore]:
    briers = {name: float(np.average(loss, weights=weights)) for name, loss in losses.items()}
    best = min(briers, key=lambda name: briers[name])
    standings = []
    for name, own in losses.items():
        shortfall = hajek(own - losses[best], weights)
        wide = name == NONE or shortfall.value <= NEARLY_ALL * (briers[NONE] - briers[best])
        slack = (WIDE_TIE if wide else TIE) * ties.error(shortfall)[0]
        tied = shortfall.value <= max(slack, NEGLIGIBLE * briers[best])
        standings.append(
            MethodScore(name, briers[name], ties.mean(own - losses[NONE], weights), tied)
        )
    return standings
