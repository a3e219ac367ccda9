"""A learning curve: the held-out error of models that learnt from more and more of the rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tabwitness.errors import InputError
from tabwitness.models.folds import Fold
from tabwitness.models.target import Target
from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek
from tabwitness.stats.power import critical_value
from tabwitness.stats.power_law import Laws
from tabwitness.stats.resampling import Estimate
from tabwitness.stats.student import student_quantile

Metric = Literal["error-rate", "brier", "rmse"]
# From training rows and test rows to class probabilities, or to one column of quantities.
Learner = Callable[[Ints, Ints], Floats]

# Smaller sizes cost little, but say more about the model's infancy than about its future.
_SIZES, _SPAN = 7, 16
_FEWEST_ROWS, _ROWS_A_CLASS = 20, 3
# A law with three numbers cannot be read from a shorter stretch of the curve.
_LEAST_SPAN = 3
_FEWEST_TESTED = 20
# Fits at each size, over all the folds.
_RUNS = 5
# Folds share training rows, so their errors are not independent, as a standard error assumes.
OVERLAP = 1.15
# How far a root error may lie off the law, as a share, with each halving of the rows.
_BEND = 0.008


@dataclass(frozen=True)
class Problem:
    target: Target
    metric: Metric
    folds: Sequence[Fold]
    dependence: Dependence
    weights: Floats  # how many rows of the table each stands for

    @cached_property
    def tested(self) -> Ints:
        return np.sort(np.concatenate([test for _, test in self.folds] or [np.empty(0, np.int64)]))

    @cached_property
    def ties(self) -> Dependence:
        return self.dependence.take(self.tested)

    @property
    def held_out(self) -> str:
        """The test rows, in words."""
        ties = self.dependence
        groups = f"whole groups of {' + '.join(ties.group)}"
        if ties.times is None:
            return "random rows" if ties.groups is None else groups
        latest = f"the latest rows by {' + '.join(ties.time)}"
        return latest if ties.groups is None else f"{latest}, in {groups}"

    @property
    def degree(self) -> float:
        """The power that turns a mean loss into the error."""
        return 0.5 if self.metric == "rmse" else 1.0

    def losses(self, rows: Ints, predicted: Floats) -> Floats:
        if self.metric == "error-rate":
            return np.asarray(predicted.argmax(axis=1) != self.target.values[rows], np.float64)
        squares = np.square(predicted - self.target.outcomes(rows)).sum(axis=1)
        return np.asarray(squares / 2 if self.target.kind == "binary" else squares)

    def mean_of(self, losses: Floats) -> Estimate:
        """A mean over the tested rows. Losses are skewed, and so is its interval."""
        mean = hajek(losses, self.weights[self.tested])
        if self.metric == "error-rate":
            return self.ties.share(mean)
        found = self.ties.interval(mean)
        factor = np.exp(min((found.high - found.value) / found.value, 10)) if found.value else 1
        return Estimate(found.value, found.value / factor, found.value * factor)

    @cached_property
    def idle_losses(self) -> Floats:
        """Those of a model that always gives the same answer."""
        return try_out(self, self.folds, self._do_nothing).losses

    @property
    def baseline(self) -> float:
        return float(self.mean_of(self.idle_losses).value ** self.degree)

    def _do_nothing(self, train: Ints, test: Ints) -> Floats:
        usual = np.average(self.target.outcomes(train), axis=0, weights=self.weights[train])
        return np.tile(usual, (len(test), 1))


def in_random_order(rows: Ints, dependence: Dependence, random: np.random.Generator) -> Ints:
    """Groups, or else stretches of time, stay whole, since that is how more rows would come."""
    rows = random.permutation(rows)
    units = dependence.blocks if dependence.groups is None else dependence.groups
    if units is None:
        return rows
    return rows[np.argsort(random.permutation(units.max() + 1)[units[rows]], kind="stable")]


@dataclass(frozen=True)
class Trial:
    """What one way of training scored."""

    losses: Floats  # for each tested row, averaged over the runs that tested it
    runs: Floats  # each run's mean loss


def try_out(problem: Problem, runs: Sequence[Fold], learn: Learner) -> Trial:
    totals, counts = np.zeros((2, len(problem.weights)))
    means = []
    for train, test in runs:
        losses = problem.losses(test, learn(train, test))
        totals[test] += losses
        counts[test] += 1
        means.append(np.average(losses, weights=problem.weights[test]))
    return Trial(totals[problem.tested] / counts[problem.tested], np.array(means))


@dataclass(frozen=True)
class Point:
    rows: int
    error: Estimate


@dataclass(frozen=True)
class Curve:
    problem: Problem
    orders: Sequence[Fold]  # each run's training rows, in the order in which they are added
    sizes: Sequence[int]
    trials: Sequence[Trial]

    @classmethod
    def measure(
        cls,
        problem: Problem,
        learn: Learner,
        random: np.random.Generator,
        progress: Callable[[str, float], None] | None = None,
    ) -> "Curve":
        orders = list(_orders(problem, random))
        sizes, trials = _sizes(problem, min((len(train) for train, _ in orders), default=0)), []
        for at, size in enumerate(sizes):
            if progress:
                progress("Fitting models", at / len(sizes))
            trials.append(try_out(problem, [(train[:size], test) for train, test in orders], learn))
        return cls(problem, orders, sizes, trials)

    def _root(self, loss: float | Floats) -> Floats:
        return np.asarray(np.power(loss, self.problem.degree / 2))

    @cached_property
    def _means(self) -> list[Estimate]:
        return [self.problem.mean_of(trial.losses) for trial in self.trials]

    @cached_property
    def _roots(self) -> Floats:
        return self._root(np.array([estimate.value for estimate in self._means]))

    @cached_property
    def _testing(self) -> Floats:
        """Each root error's standard deviation from the luck of the test rows."""
        reach = self._root(np.array([estimate.high for estimate in self._means])) - self._roots
        return OVERLAP * reach / critical_value()

    @cached_property
    def _training(self) -> Floats:
        """Each root error's variance from the luck of the training rows."""
        runs = self._root(np.array([trial.runs for trial in self.trials]))
        # A run's test rows are the same at every size, so what all sizes share is their luck.
        luck = np.median(runs - runs.mean(axis=1, keepdims=True), axis=0)
        variances = (runs - luck).var(1, ddof=1)
        # A handful of runs gives a rough variance, which its neighbours steady.
        steadied = np.convolve(np.pad(variances, 1, "edge"), np.ones(3) / 3, "valid")
        return np.asarray(steadied / runs.shape[1])

    @property
    def lead(self) -> Estimate:
        """How much lower the last size's mean loss is than that of doing nothing."""
        problem = self.problem
        saved = problem.idle_losses - self.trials[-1].losses
        return problem.ties.mean(saved, problem.weights[problem.tested])

    def points(self) -> tuple[Point, ...]:
        training = student_quantile(len(self.orders) - 1) * np.sqrt(self._training)
        halves = np.hypot(critical_value() * self._testing, training)
        errors = (
            Estimate(root**2, max(root - half, 0) ** 2, (root + half) ** 2)
            for root, half in zip(self._roots.tolist(), halves.tolist(), strict=True)
        )
        return tuple(map(Point, self.sizes, map(self.bounded, errors)))

    def bounded(self, error: Estimate) -> Estimate:
        most = 1.0 if self.problem.metric == "error-rate" else np.inf
        return Estimate(min(error.value, most), min(error.low, most), min(error.high, most))

    def laws(self, random: np.random.Generator) -> Laws:
        problem, sizes = self.problem, np.array(self.sizes, np.float64)
        weights, clusters = problem.weights[problem.tested], problem.ties.clusters
        moves, shares = np.zeros((len(sizes), len(weights))), weights / weights.sum()
        for at, (trial, mean) in enumerate(zip(self.trials, self._means, strict=True)):
            if mean.value:
                relative = trial.losses / mean.value - 1
                moves[at] = shares * relative * self._roots[at] * problem.degree / 2
        if clusters is not None:
            moves = np.array([np.bincount(labels_of(clusters), move) for move in moves])
        shape = moves - moves[-1]
        bend = _BEND * self._roots * (1 + np.log2(sizes[-1] / sizes))
        # Where no run made a mistake, the curve's shape is still not known exactly.
        least = max(self._testing.min() / 10, 1e-9 * self._roots.max(), 1e-100)
        noise = shape @ shape.T + np.diag(self._training + bend**2 + least**2)
        return Laws.fit(sizes, self._roots, noise, float(self._testing[-1]), random)


def _orders(problem: Problem, random: np.random.Generator) -> Iterator[Fold]:
    # A large table's sample holds extra rows of rare classes, which a random draw would not.
    probabilities = problem.weights / problem.weights.max()
    for train, test in problem.folds:
        for _ in range(-(-_RUNS // len(problem.folds))):
            kept = train[random.random(len(train)) < probabilities[train]]
            yield in_random_order(kept, problem.dependence, random), test


def _sizes(problem: Problem, largest: int) -> list[int]:
    fewest = max(_FEWEST_ROWS, _ROWS_A_CLASS * len(problem.target.classes))
    if largest < _LEAST_SPAN * fewest or len(problem.tested) < _FEWEST_TESTED:
        raise InputError(
            f"A learning curve needs {_LEAST_SPAN * fewest} rows to train on and {_FEWEST_TESTED} "
            f"more to test on, and the split leaves {largest:,} and {len(problem.tested):,}. "
            "Collect more rows with a target first."
        )
    if not np.isfinite(problem.ties.mean(np.zeros(len(problem.tested))).high):
        raise InputError(
            "The test rows all belong to one group, so no confidence interval can be calculated. "
            "Pass another column with --group."
        )
    return [round(size) for size in np.geomspace(max(fewest, largest / _SPAN), largest, _SIZES)]
