"""One column's method search: hide, fill by every method, score, repeat, and refit the best."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.imputation.amputation import HIDDEN_SHARE, Amputer
from tabwitness.imputation.candidates import CHAINED, TREES, Candidate, Finish, learners
from tabwitness.imputation.draws import Chained, Donors, draw_levels
from tabwitness.imputation.grid import (
    LONG,
    OUTAGE,
    SHORT,
    Grid,
    clusters_of,
    sampled_rows,
)
from tabwitness.imputation.methods import Regression
from tabwitness.imputation.predictors import Method, Predictors, TrainingSet
from tabwitness.imputation.selection import DRAWS_PER_CELL, Aim, HeldOutFills, Leaderboard, Scorer
from tabwitness.stats.arrays import Floats, Ints, Mask

TRIAL_ROWS = 10_000
# Rounds are held until about this many cells have been hidden.
_WANTED_CELLS, _FEWEST_ROUNDS, _MOST_ROUNDS = 1000, 2, 5
# With fewer known cells there is nothing to hide and still learn from.
_FEWEST_KNOWN = 4
# A contest on fewer hidden cells than this is mostly luck.
_FEWEST_HIDDEN = 30
# With more columns, full searches would take minutes, so each is cut short.
WIDE = 60
# A wide table's rounds stop once this many cells have been hidden for each missingness pattern.
_WIDE_CELLS = 300


@dataclass(frozen=True)
class Settings:
    aim: Aim = "accuracy"
    draws: int = 1
    seed: int = 0


@dataclass(frozen=True)
class FittedMethod:
    """A winner, fitted on all the known cells: once, or for each imputation on a resample."""

    candidate: Candidate
    fits: Sequence[tuple[list[Method], Method]]  # its members, and their stand-in
    errors: Donors | None
    league: Leaderboard | None

    def fill(self, predictors: Predictors, rows: Ints, draw: int, seed: int) -> Floats:
        members, fallback = self.fits[draw]
        salt = seed * len(self.fits) + draw
        if isinstance(members[0], Chained):
            return members[0].predict(predictors, rows, salt)
        predicted = np.mean(
            [_answer(method, fallback, predictors, rows) for method in members], axis=0
        )
        luck = predictors.grid.luck(rows, predictors.column, salt)
        if predictors.levels:
            drawn = self.candidate.drawn
            return draw_levels(predicted, luck) if drawn else predicted.argmax(axis=1).astype(float)
        return self.errors.with_error(predicted, luck) if self.errors else np.asarray(predicted)


@dataclass(frozen=True)
class Filler:
    column: int
    inputs: tuple[int, ...]
    chosen_methods: dict[int, FittedMethod]  # by missingness pattern
    finish: Finish
    seed: int

    def fill(self, grid: Grid, values: Floats, rows: Ints, draw: int) -> Floats:
        predictors, filled = Predictors(grid, self.column, self.inputs, values), np.empty(len(rows))
        kind_of = grid.kinds(self.column, rows)
        for kind in np.unique(kind_of).tolist():
            chosen_method, own = self.chosen_methods[kind], rows[kind_of == kind]
            cells = chosen_method.fill(predictors, own, draw, self.seed)
            drawn = chosen_method.candidate.drawn
            filled[kind_of == kind] = (
                cells if predictors.levels else self.finish(cells, predictors, own, drawn)
            )
        return filled


def _answer(method: Method, fallback: Method, predictors: Predictors, rows: Ints) -> Floats:
    predicted = method.predict(predictors, rows)
    silent = np.isnan(predicted.reshape(len(rows), -1)).any(axis=1)
    if silent.any():
        predicted[silent] = fallback.predict(predictors, rows[silent])
    return predicted


def _nearest(attempts: dict[int, HeldOutFills], kind: int) -> HeldOutFills | None:
    """A missingness pattern that could hardly be hidden is judged on the one most like it."""
    order = sorted(attempts, key=lambda other: (abs(other - kind), -other))
    tried = [attempts[other] for other in order]
    fit = (fills for fills in tried if kind != OUTAGE or len(fills.rows) >= _FEWEST_HIDDEN)
    return next(fit, tried[0] if tried else None)


class MethodSearch:
    """`settled` are the columns whose draws this one will see, so they are not hidden with it."""

    def __init__(
        self, predictors: Predictors, whole: bool, settled: Collection[int], settings: Settings
    ) -> None:
        self.predictors, self.settled, self.settings = predictors, list(settled), settings
        grid, column = predictors.grid, predictors.column
        self.finish = Finish.of(predictors.own[grid.known(column)], whole)
        inputs, self.wide = predictors.inputs, len(grid.shape.levels) > WIDE
        if self.wide:  # each round copies the grid, so it keeps only the columns in use
            grid = grid.select([*inputs, column])
            self.settled = [inputs.index(at) for at in settled]
            column, inputs = len(inputs), tuple(range(len(inputs)))
        trial = grid.take(sampled_rows(len(grid), TRIAL_ROWS, grid.shape.ordered))
        trial = trial if len(trial.known(column)) >= _FEWEST_KNOWN else grid
        self.trial = Predictors(trial, column, inputs, trial.values)
        self.amputer = Amputer(trial, column, inputs)
        known = len(trial.known(column))
        self.learners = {
            SHORT: learners(predictors, known, 1),
            LONG: learners(predictors, known, self.amputer.long_run),
        }
        self.learners[OUTAGE] = self.learners[LONG]

    def hold(self, kinds: Collection[int]) -> Filler:
        """`kinds` says which missing values there are to fill."""
        predictors, grid = self.predictors, self.trial.grid
        attempts = self._attempts(kinds) if len(self.amputer.known) >= _FEWEST_KNOWN else {}
        clusters = clusters_of(grid.shape, grid.times, grid.groups)
        training_sets = [self._lesson(draw) for draw in range(self.settings.draws)]
        fitted: list[dict[object, Method]] = [{} for _ in training_sets]
        chosen_methods = {}
        for kind in sorted(kinds):
            drawn = self.settings.aim == "distribution"
            candidate, league = Candidate((next(iter(self.learners[kind])),), drawn), None
            known = training_sets[0].truth
            predicted, truth = np.full(len(known), known.mean()), known
            if tried := _nearest(attempts, kind):
                pattern = grid.shape.kinds[kind]
                units = tried.rows if clusters is None else clusters[tried.rows]
                scorer = Scorer(self.trial, tried, self.finish, self.settings.aim)
                candidate, league = scorer.decide(pattern, units)
                if candidate.members != ("mean",):  # which can draw on every known cell
                    predicted, truth = tried.of(candidate), scorer.truth
            borrows = drawn and not predictors.levels and candidate.name != CHAINED
            fits = [
                (
                    [self._fit(name, kind, training, done) for name in candidate.members],
                    Regression(training),
                )
                for training, done in zip(training_sets, fitted, strict=True)
            ]
            errors = Donors.of(predicted, truth) if borrows else None
            chosen_methods[kind] = FittedMethod(candidate, fits, errors, league)
        return Filler(
            predictors.column, predictors.inputs, chosen_methods, self.finish, self.settings.seed
        )

    def _lesson(self, draw: int) -> TrainingSet:
        rows, several = self.predictors.grid.known(self.predictors.column), self.settings.draws > 1
        if several:  # Rubin's rules need the doubt about the model to show between imputations
            random = np.random.default_rng([self.settings.seed, self.predictors.column, draw, 1])
            rows = np.sort(random.choice(rows, len(rows)))
        return TrainingSet(self.predictors, rows, thorough=not several, wide=self.wide)

    def _fit(
        self, name: str, kind: int, training: TrainingSet, done: dict[object, Method]
    ) -> Method:
        learner = Chained if name == CHAINED else self.learners[kind][name]
        if learner not in done:
            done[learner] = learner(training)
        return done[learner]

    def _attempts(self, kinds: Collection[int]) -> dict[int, HeldOutFills]:
        random = np.random.default_rng([self.settings.seed, self.predictors.column])
        rounds = np.ceil(_WANTED_CELLS / (HIDDEN_SHARE * len(self.amputer.known)))
        attempts: dict[int, HeldOutFills] = {}
        dropped: dict[int, set[str]] = defaultdict(set)
        for _ in range(int(np.clip(rounds, _FEWEST_ROUNDS, _MOST_ROUNDS))):
            for kind, fills in self._round(self.amputer.hide(kinds, random), dropped):
                tried = attempts[kind] = attempts[kind].joined(fills) if kind in attempts else fills
                if self.wide and len(tried.rows) >= _FEWEST_HIDDEN:
                    dropped[kind] |= tried.lagging(TREES, self.trial)
            cells = sum(len(tried.rows) for tried in attempts.values())
            if self.wide and cells >= _WIDE_CELLS * len(kinds):
                break
        return attempts

    def _round(
        self, hidden: Mask, dropped: Mapping[int, set[str]]
    ) -> Iterator[tuple[int, HeldOutFills]]:
        """For each missingness pattern, the fills of the methods not `dropped` for it."""
        column, inputs = self.trial.column, self.trial.inputs
        grid = self.trial.grid.hiding(hidden)
        values = grid.values.copy()
        values[:, self.settled] = self.trial.values[:, self.settled]
        predictors = Predictors(grid, column, inputs, values)
        taught, late = grid.known(column), self.amputer.late
        taught = taught if late is None else taught[~late[taught]]
        training = TrainingSet(predictors, taught, thorough=False, wide=self.wide)
        fallback = Regression(training)
        done: dict[object, Method] = {Regression: fallback}
        asked = np.flatnonzero(hidden[:, column])
        kind_of, drawn = grid.kinds(column, asked), self.settings.aim == "distribution"
        for kind in np.unique(kind_of).tolist():
            own = asked[kind_of == kind]
            made = {
                name: _answer(self._fit(name, kind, training, done), fallback, predictors, own)
                for name in self.learners[kind]
                if name not in dropped[kind]
            }
            # Where the aim is accuracy a draw cannot win, and is only there to be compared with.
            if not predictors.levels and inputs and (drawn or not self.wide):
                chained, count = Chained(training), DRAWS_PER_CELL if drawn else 1
                draws = [chained.predict(predictors, own, draw) for draw in range(count)]
                made[CHAINED] = np.column_stack(draws)
            yield kind, HeldOutFills(own, made)
