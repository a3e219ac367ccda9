"""Does choosing K columns beat K at random? The same folds and model judge every contestant."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabwitness.importance.aico import ALPHA, widened
from tabwitness.importance.problem import Problem, require_tested
from tabwitness.importance.terms import Role, Terms
from tabwitness.models.folds import Fold, cross_folds, future_folds
from tabwitness.models.quick import HeldOut, fit
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.resampling import Estimate

# Dozens of models are fitted in each fold, so each sees no more rows than this.
_MOST_TRAINED = 3000
# Each row helps to predict the rows that predict it. On noise that doubles a score's variance,
# which resampling the predictions cannot see.
_CROSS_FITTED = 2**0.5


@dataclass(frozen=True)
class Selection:
    count: int
    columns: tuple[str, ...]  # chosen on all the rows
    folds_chosen: tuple[int, ...]  # in how many folds each of them was chosen
    folds: int
    baseline: float
    selected: Estimate
    random: Estimate  # the subsets' median score, and the range of the middle 95%
    all_features: Estimate
    ensemble: Estimate  # the subsets' predictions, averaged
    lead_over_all: Estimate  # of the selected columns, on the same rows
    lead_over_ensemble: Estimate
    random_scores: tuple[float, ...]
    p_value: float  # against the random subsets

    @property
    def beats_chance(self) -> bool:
        return self.selected.low > self.baseline

    @property
    def beats_random(self) -> bool:
        return self.beats_chance and self.p_value <= ALPHA


def judge_selection(
    problem: Problem,
    count: int,
    subsets: int,
    progress: Callable[[str, float], None] | None = None,
) -> Selection:
    random = np.random.default_rng(problem.seed)
    if problem.times is None:
        folds = cross_folds(problem.target, problem.rows, problem.groups, problem.seed)
    else:
        folds = future_folds(problem.target, problem.rows, problem.times, problem.groups)
    require_tested(folds)
    folds = [(np.sort(random.permutation(train)[:_MOST_TRAINED]), test) for train, test in folds]
    names = list(problem.features.places)
    strengths = _strengths(problem, [problem.rows, *(train for train, _ in folds)])
    final, *chosen = (
        [names[at] for at in np.argsort(-strength, kind="stable")[:count]] for strength in strengths
    )
    selected, whole = _run(problem, folds, chosen), _run(problem, folds, [names] * len(folds))
    scores, total = [], np.zeros_like(selected.predicted)
    for at in range(subsets):
        if progress:
            progress("Trying random subsets", at / subsets)
        subset = [names[drawn] for drawn in random.choice(len(names), count, replace=False)]
        run = _run(problem, folds, [subset] * len(folds))
        scores.append(run.score)
        total += run.predicted
    ensemble = replace(selected, predicted=total / subsets)
    clusters = clusters_of(problem, selected.rows)
    stretch = _CROSS_FITTED if problem.times is None else 1.0
    floor = -np.inf if problem.target.kind == "regression" else 0.0
    runs = (selected, whole, ensemble)
    estimates = [widened(out.estimate(clusters), stretch).within(floor, 1.0) for out in runs]
    leads = [widened(selected.lead_over(out, clusters), stretch) for out in (whole, ensemble)]
    return Selection(
        count=count,
        columns=tuple(final),
        folds_chosen=tuple(sum(name in choice for choice in chosen) for name in final),
        folds=len(folds),
        baseline=selected.baseline,
        selected=estimates[0],
        random=Estimate(*np.quantile(scores, [0.5, 0.025, 0.975]).tolist()),
        all_features=estimates[1],
        ensemble=estimates[2],
        lead_over_all=leads[0],
        lead_over_ensemble=leads[1],
        random_scores=tuple(scores),
        p_value=(1 + sum(not score < selected.score for score in scores)) / (subsets + 1),
    )


def clusters_of(problem: Problem, rows: Ints) -> Ints | None:
    """What to resample whole among `rows`, as a label for every row of the sample."""
    clusters = problem.dependence(rows).clusters
    if clusters is None:
        return None
    labels = np.zeros(len(problem.weights), np.int64)
    labels[rows] = clusters
    return labels


def _strengths(problem: Problem, trainings: Sequence[Ints]) -> Floats:
    """For each set of rows and each column, the outcome's variance that its best term explains."""
    outcomes = [problem.target.outcomes(rows) for rows in trainings]
    outcomes = [outcome - outcome.mean(axis=0) for outcome in outcomes]
    strengths = np.zeros((len(trainings), len(problem.features.places)))
    for at, column in enumerate(problem.features.places):
        terms = Terms.of(problem.features, [column])
        plain, scores = (terms.matrix[:, terms.roles == role] for role in (Role.FLAG, Role.SCORE))
        # The size of a score finds a column that matters at both its ends.
        matrix = np.hstack([plain, scores, np.abs(scores)])
        for place, (rows, outcome) in enumerate(zip(trainings, outcomes, strict=True)):
            values = matrix[rows] - matrix[rows].mean(axis=0)
            explained = np.square(values.T @ outcome).sum(axis=1)
            strengths[place, at] = np.max(explained / (np.square(values).sum(axis=0) + 1e-9))
    return strengths


def _run(problem: Problem, folds: Sequence[Fold], columns: Sequence[Sequence[str]]) -> HeldOut:
    parts = []
    for (train, test), names in zip(folds, columns, strict=True):
        features = problem.features.only(names)
        fitted = fit(features, problem.target, train, problem.weights, most=len(features.sources))
        parts.append(fitted.predict(features.matrix[np.ix_(test, fitted.used)]))
    rows = np.concatenate([test for _, test in folds])
    order = np.argsort(rows)
    predicted = np.concatenate(parts)[order]
    return HeldOut(problem.target, rows[order], predicted, problem.weights[rows[order]])
