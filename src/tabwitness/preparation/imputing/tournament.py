"""One column's tournament: hide, fill by every method, score, repeat, and refit the winners."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.preparation.imputing.drawing import Chained, Donors, draw_levels
from tabwitness.preparation.imputing.entrants import CHAINED, Entrant, Finish, learners
from tabwitness.preparation.imputing.grid import Grid, clusters_of, sampled_rows
from tabwitness.preparation.imputing.hiding import HIDDEN_SHARE, Hider
from tabwitness.preparation.imputing.league import DRAWS_PER_CELL, Aim, Attempts, Judge, League
from tabwitness.preparation.imputing.methods import Regression
from tabwitness.preparation.imputing.scene import Lesson, Method, Scene
from tabwitness.stats.arrays import Floats, Ints

TRIAL_ROWS = 10_000
# Rounds are held until about this many cells have been hidden.
_WANTED_CELLS, _FEWEST_ROUNDS, _MOST_ROUNDS = 1000, 2, 5
# With fewer known cells there is nothing to hide and still learn from.
_FEWEST_KNOWN = 4


@dataclass(frozen=True)
class Rules:
    aim: Aim = "accuracy"
    draws: int = 1
    seed: int = 0


@dataclass(frozen=True)
class Champion:
    """A winner, fitted on all the known cells: once, or for each imputation on a resample."""

    entrant: Entrant
    fits: Sequence[tuple[list[Method], Method]]  # its members, and their stand-in
    errors: Donors | None
    league: League | None

    def fill(self, scene: Scene, rows: Ints, draw: int, seed: int) -> Floats:
        members, stand_in = self.fits[draw]
        salt = seed * len(self.fits) + draw
        if isinstance(members[0], Chained):
            return members[0].predict(scene, rows, salt)
        predicted = np.mean([_answer(one, stand_in, scene, rows) for one in members], axis=0)
        luck = scene.grid.luck(rows, scene.column, salt)
        if scene.levels:
            drawn = self.entrant.drawn
            return draw_levels(predicted, luck) if drawn else predicted.argmax(axis=1).astype(float)
        return self.errors.with_error(predicted, luck) if self.errors else np.asarray(predicted)


@dataclass(frozen=True)
class Filler:
    column: int
    inputs: tuple[int, ...]
    champions: dict[bool, Champion]  # by whether the gap is long
    finish: Finish
    seed: int

    def fill(self, grid: Grid, values: Floats, rows: Ints, draw: int) -> Floats:
        scene, filled = Scene(grid, self.column, self.inputs, values), np.empty(len(rows))
        is_long = grid.in_long_gap(self.column, rows)
        for long in np.unique(is_long).tolist():
            champion, own = self.champions[long], rows[is_long == long]
            cells = champion.fill(scene, own, draw, self.seed)
            drawn = champion.entrant.drawn
            filled[is_long == long] = (
                cells if scene.levels else self.finish(cells, scene, own, drawn)
            )
        return filled


def _answer(method: Method, stand_in: Method, scene: Scene, rows: Ints) -> Floats:
    predicted = method.predict(scene, rows)
    silent = np.isnan(predicted.reshape(len(rows), -1)).any(axis=1)
    if silent.any():
        predicted[silent] = stand_in.predict(scene, rows[silent])
    return predicted


class Tournament:
    """`settled` are the columns whose draws this one will see, so they are not hidden with it."""

    def __init__(self, scene: Scene, whole: bool, settled: Collection[int], rules: Rules) -> None:
        self.scene, self.settled, self.rules = scene, list(settled), rules
        grid, column = scene.grid, scene.column
        self.finish = Finish.of(scene.own[grid.known(column)], whole)
        trial = grid.take(sampled_rows(len(grid), TRIAL_ROWS, grid.shape.ordered))
        trial = trial if len(trial.known(column)) >= _FEWEST_KNOWN else grid
        self.trial = Scene(trial, column, scene.inputs, trial.values)
        self.hider = Hider(trial, column, scene.inputs)
        known = len(self.hider.known)
        self.learners = {
            False: learners(scene, known, 1),
            True: learners(scene, known, self.hider.long_run),
        }

    def hold(self, kinds: Collection[bool]) -> Filler:
        """`kinds` says which gaps there are to fill: short, long or both."""
        scene, grid = self.scene, self.trial.grid
        attempts = self._attempts(kinds) if len(self.hider.known) >= _FEWEST_KNOWN else {}
        clusters = clusters_of(grid.shape, grid.times, grid.groups)
        lessons = [self._lesson(draw) for draw in range(self.rules.draws)]
        fitted: list[dict[object, Method]] = [{} for _ in lessons]
        champions = {}
        for long in sorted(kinds):
            drawn = self.rules.aim == "distribution"
            entrant, league = Entrant((next(iter(self.learners[long])),), drawn), None
            known = lessons[0].truth
            predicted, truth = np.full(len(known), known.mean()), known
            # A table too small to hide one kind of gap is judged on the other.
            if tried := attempts.get(long) or attempts.get(not long):
                gaps = ("long" if long else "short") if grid.shape.ordered else "all"
                units = tried.rows if clusters is None else clusters[tried.rows]
                judge = Judge(self.trial, tried, self.finish, self.rules.aim)
                entrant, league = judge.decide(gaps, units)
                if entrant.members != ("mean",):  # which can draw on every known cell
                    predicted, truth = tried.of(entrant), judge.truth
            borrows = drawn and not scene.levels and entrant.name != CHAINED
            fits = [
                (
                    [self._fit(name, long, lesson, done) for name in entrant.members],
                    Regression(lesson),
                )
                for lesson, done in zip(lessons, fitted, strict=True)
            ]
            errors = Donors.of(predicted, truth) if borrows else None
            champions[long] = Champion(entrant, fits, errors, league)
        return Filler(scene.column, scene.inputs, champions, self.finish, self.rules.seed)

    def _lesson(self, draw: int) -> Lesson:
        rows, several = self.scene.grid.known(self.scene.column), self.rules.draws > 1
        if several:  # Rubin's rules need the doubt about the model to show between imputations
            random = np.random.default_rng([self.rules.seed, self.scene.column, draw, 1])
            rows = np.sort(random.choice(rows, len(rows)))
        return Lesson(self.scene, rows, thorough=not several)

    def _fit(self, name: str, long: bool, lesson: Lesson, done: dict[object, Method]) -> Method:
        learner = Chained if name == CHAINED else self.learners[long][name]
        if learner not in done:
            done[learner] = learner(lesson)
        return done[learner]

    def _attempts(self, kinds: Collection[bool]) -> dict[bool, Attempts]:
        column, inputs = self.scene.column, self.scene.inputs
        random = np.random.default_rng([self.rules.seed, column])
        rounds = np.ceil(_WANTED_CELLS / (HIDDEN_SHARE * len(self.hider.known)))
        rows: dict[bool, list[Ints]] = defaultdict(list)
        made: dict[bool, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
        for _ in range(int(np.clip(rounds, _FEWEST_ROUNDS, _MOST_ROUNDS))):
            hidden = self.hider.hide(kinds, random)
            grid = self.trial.grid.hiding(hidden)
            values = grid.values.copy()
            values[:, self.settled] = self.trial.values[:, self.settled]
            scene = Scene(grid, column, inputs, values)
            lesson = Lesson(scene, grid.known(column), thorough=False)
            stand_in = Regression(lesson)
            done: dict[object, Method] = {Regression: stand_in}
            asked = np.flatnonzero(hidden[:, column])
            is_long = grid.in_long_gap(column, asked)
            found = set(is_long.tolist())
            for long in found & set(kinds) or found:
                own = asked[is_long == long]
                rows[long].append(own)
                for name in self.learners[long]:
                    method = self._fit(name, long, lesson, done)
                    made[long][name].append(_answer(method, stand_in, scene, own))
                if not scene.levels and inputs:
                    chained = Chained(lesson)
                    count = DRAWS_PER_CELL if self.rules.aim == "distribution" else 1
                    draws = [chained.predict(scene, own, draw) for draw in range(count)]
                    made[long][CHAINED].append(np.column_stack(draws))
        return {
            long: Attempts(
                np.concatenate(rows[long]),
                {name: np.concatenate(parts) for name, parts in made[long].items()},
            )
            for long in rows
        }
