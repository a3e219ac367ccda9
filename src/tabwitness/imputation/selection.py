"""Scores every candidate on the hidden cells, and selects the best."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabwitness.imputation.candidates import CHAINED, Candidate, Finish
from tabwitness.imputation.draws import Donors
from tabwitness.imputation.predictors import Predictors
from tabwitness.models.encoder import one_hot
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.energy_score import category_energy_score, energy_score
from tabwitness.stats.resampling import SEED, Estimate, percentile_interval, resamples

Aim = Literal["accuracy", "distribution"]
AIMS = ("accuracy", "distribution")
DRAWS_PER_CELL = 8
# A loss within this share of the least is a tie, which goes to the simpler entrant.
_TIE = 0.005
# A smaller cut in the squared error would be a tie in the RMSE.
_GAIN = 2 * _TIE
_LARGEST_BLEND = 3
_RESAMPLES = 200


@dataclass(frozen=True)
class MethodScore:
    method: str
    score: Estimate
    spread: float | None  # of its fills, over that of the true values; None if they have none


@dataclass(frozen=True)
class Leaderboard:
    gaps: str  # "all", "short", "long" or "outage"
    metric: str  # "rmse/sd", "accuracy" or "energy"
    cells: int  # that were hidden
    winner: str
    standings: tuple[MethodScore, ...]  # best first

    @property
    def won(self) -> MethodScore:
        return next(score for score in self.standings if score.method == self.winner)


@dataclass(frozen=True)
class HeldOutFills:
    """What each method made of the hidden cells, over all the rounds."""

    rows: Ints
    predicted: dict[str, Floats]  # simplest first; the chained draws have a column a draw

    def of(self, candidate: Candidate) -> Floats:
        return np.asarray(np.mean([self.predicted[name] for name in candidate.members], axis=0))

    def squared_error(self, candidate: Candidate, predictors: Predictors) -> float:
        truth, levels = predictors.own[self.rows], predictors.levels
        truth = one_hot(truth, levels) if levels else truth
        return float(np.square(self.of(candidate) - truth).sum())

    def joined(self, later: "HeldOutFills") -> "HeldOutFills":
        """Of the methods that were still tried in the `later` round."""
        predicted = {
            name: np.concatenate([self.predicted[name], fills])
            for name, fills in later.predicted.items()
        }
        return HeldOutFills(np.concatenate([self.rows, later.rows]), predicted)

    def lagging(self, names: Collection[str], predictors: Predictors) -> set[str]:
        """Those of `names` that gain nothing on the best other method, alone or blended with it."""

        def error(*members: str) -> float:
            return self.squared_error(Candidate(members), predictors)

        rival = min((name for name in self.predicted if name not in (*names, CHAINED)), key=error)
        return {
            name
            for name in self.predicted
            if name in names and min(error(name), error(name, rival)) >= error(rival) * (1 - _GAIN)
        }


class Scorer:
    def __init__(
        self, predictors: Predictors, attempts: HeldOutFills, finish: Finish, aim: Aim
    ) -> None:
        self.predictors, self.attempts, self.finish, self.aim = predictors, attempts, finish, aim
        self.truth = predictors.own[attempts.rows]
        self.unit = 1.0 if predictors.levels else float(np.nanstd(predictors.own)) or 1.0

    def candidates(self) -> list[Candidate]:
        singles = [Candidate((name,)) for name in self.attempts.predicted if name != CHAINED]
        ranked = [candidate.members[0] for candidate in sorted(singles, key=self._squared_error)]
        ranked = [name for name in ranked if name not in ("mean", "median", "mode")]
        sizes = range(2, min(_LARGEST_BLEND, len(ranked)) + 1)
        points = singles + [Candidate(tuple(ranked[:size])) for size in sizes]
        drawing = [candidate for candidate in points if candidate.members != ("median",)]
        if self.aim == "accuracy":  # the plainest draws show what keeping the spread would cost
            drawing = [
                candidate for candidate in singles if candidate.name.startswith(("mean", "mode"))
            ]
        draws = [Candidate(candidate.members, drawn=True) for candidate in drawing]
        if CHAINED in self.attempts.predicted:
            draws.insert(1, Candidate((CHAINED,), drawn=True))
        return points + draws

    def _squared_error(self, candidate: Candidate) -> float:
        return self.attempts.squared_error(candidate, self.predictors)

    def outcome(self, candidate: Candidate) -> tuple[Floats, float | None]:
        """The loss on each cell, and the spread that is kept."""
        predicted, levels = self.attempts.of(candidate), self.predictors.levels
        if levels:
            shares = predicted if candidate.drawn else np.eye(levels)[predicted.argmax(axis=1)]
            truth = one_hot(self.truth, levels)
            kept, real = (1 - np.square(rates.mean(axis=0)).sum() for rates in (shares, truth))
            losses = (
                1 - (shares * truth).sum(axis=1)
                if self.aim == "accuracy"
                else category_energy_score(shares, self.truth)
            )
        else:
            draws = self._draws(candidate, predicted)
            kept, real = draws.std(), self.truth.std()
            losses = (
                np.square((draws - self.truth[:, None]) / self.unit).mean(axis=1)
                if self.aim == "accuracy"
                else energy_score(draws, self.truth) / self.unit
            )
        return losses, float(kept / real) if real > 1e-9 * self.unit else None

    def _draws(self, candidate: Candidate, predicted: Floats) -> Floats:
        rows = self.attempts.rows
        draws = predicted.reshape(len(rows), -1)
        if candidate.drawn and candidate.name != CHAINED:
            luck = np.random.default_rng(SEED).random((len(rows), DRAWS_PER_CELL))
            draws = np.repeat(draws, DRAWS_PER_CELL, axis=1)
            # Each half borrows its errors from the other, so that no cell is handed its own.
            odd = np.unique(rows, return_inverse=True)[1] % 2 == 1
            for half in (odd, ~odd) if odd.any() else ():
                donors = Donors.of(predicted[~half], self.truth[~half])
                draws[half] = donors.with_error(draws[half], luck[half])
        each = np.repeat(rows, draws.shape[1])
        return self.finish(draws.ravel(), self.predictors, each, candidate.drawn).reshape(
            draws.shape
        )

    def decide(self, gaps: str, clusters: Ints) -> tuple[Candidate, Leaderboard]:
        outcomes = {candidate: self.outcome(candidate) for candidate in self.candidates()}
        rooted = self.aim == "accuracy" and not self.predictors.levels
        loss = {
            candidate: max(0.0, float(losses.mean())) ** (0.5 if rooted else 1)
            for candidate, (losses, _) in outcomes.items()
        }
        # A draw cannot beat its own mean or mode on error, and only a draw keeps the spread.
        allowed = [
            candidate for candidate in outcomes if candidate.drawn == (self.aim == "distribution")
        ]
        merit = loss
        if self.predictors.levels and self.aim == "accuracy":
            # A few lucky cells reorder accuracies that lie within a standard error of the best.
            # Among those, the probabilities tell more steadily which will do best on new cells.
            best = min(loss[candidate] for candidate in allowed)
            doubt = np.sqrt(best * (1 - best) / len(np.unique(self.attempts.rows)))
            allowed = [candidate for candidate in allowed if loss[candidate] <= best + doubt]
            merit = {
                candidate: self._squared_error(candidate) if best else 0.0 for candidate in allowed
            }
        least = min(merit[candidate] for candidate in allowed)
        winner = next(
            candidate for candidate in allowed if merit[candidate] <= least * (1 + _TIE) + 1e-9
        )
        metric = "energy" if self.aim == "distribution" else "rmse/sd" if rooted else "accuracy"
        labels = np.unique(clusters, return_inverse=True)[1]
        drawn = np.array([*resamples(int(labels.max()) + 1, _RESAMPLES)])
        standings = tuple(
            MethodScore(
                candidate.name,
                _interval(outcomes[candidate][0], labels, drawn, metric),
                outcomes[candidate][1],
            )
            for candidate in sorted(outcomes, key=loss.__getitem__)
        )
        return winner, Leaderboard(gaps, metric, len(self.truth), winner.name, standings)


def _interval(losses: Floats, labels: Ints, drawn: Floats, metric: str) -> Estimate:
    """`drawn` has a row for each resample of the clusters that `labels` number."""
    sums, counts = np.bincount(labels, losses), np.bincount(labels)
    mean = float(np.ones(len(sums)) @ sums / len(losses))
    found = percentile_interval(mean, np.vecdot(drawn, sums) / (drawn @ counts), len(sums))
    value, low, high = (max(0.0, float(end)) for end in (found.value, found.low, found.high))
    if metric == "accuracy":
        return Estimate(1 - value, max(0.0, 1 - high), 1 - low)
    power = 0.5 if metric == "rmse/sd" else 1
    return Estimate(value**power, low**power, high**power)
