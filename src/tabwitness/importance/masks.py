"""Values to put in a column's place. Each is a real row's, so any model can read it.

They follow what the other columns say that it should be, in rows that the guess was not fitted on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tabwitness.importance.problem import Problem
from tabwitness.importance.terms import Role, Terms
from tabwitness.models.quick import fit_and_predict
from tabwitness.models.target import Target
from tabwitness.stats.arrays import Floats, Ints, labels_of, run_starts

# Ridge penalties on plain terms and on bends. Each column gets the pair that guesses it best.
_PENALTIES = ((0.001, 0.03), (0.01, 1e6), (3.0, 10.0), (100.0, 1e6))
# Trees are kept if they remove this share of the error, which luck seldom does.
_TREES_GAIN = 0.02
# These bound the trees' time.
_TREE_ROWS, _TREE_TERMS = 3000, 2
# Rows in a ring. More draws add power, which large folds can do without.
_RING, _SMALL_RING, _LARGE_FOLD = 8, 4, 1500
# Rows swap levels only if their expected ones differ by less than half the guess's own error.
_CALIPER = 0.25
# A fold with fewer groups has too few to swap between.
_FEWEST_GROUPS = 4


@dataclass(frozen=True)
class Guess:
    """Arrays have a line for every row of the sample, and a column for each of `terms`."""

    terms: Ints
    actual: Floats
    expected: Floats

    def error(self, rows: Ints) -> Floats:
        errors: Floats = np.square(self.actual[rows] - self.expected[rows]).mean(axis=0)
        return errors


@dataclass(frozen=True)
class Guesser:
    problem: Problem
    terms: Terms
    test: Ints

    @cached_property
    def _others(self) -> Ints:
        return np.setdiff1d(self.problem.rows, self.test)

    @cached_property
    def _centred(self) -> Floats:
        centred: Floats = self.terms.matrix - self.terms.matrix[self._others].mean(axis=0)
        return centred

    @cached_property
    def _tested(self) -> Floats:
        return self._centred[self.test]

    @cached_property
    def _precisions(self) -> list[Floats]:
        """One inverse holds the ridge regression of every set of terms on all the rest."""
        known, bends = self._centred[self._others], self.terms.roles == Role.BEND
        gram = known.T @ known
        return [
            np.linalg.inv(gram + np.diag(np.where(bends, bend, plain)))
            for plain, bend in _PENALTIES
        ]

    def additive(self, columns: Sequence[str]) -> Guess:
        own = np.flatnonzero(self.terms.owned_by(columns))
        plain = self.terms.roles[own] != Role.BEND
        weights = min(
            (
                np.linalg.solve(precision[np.ix_(own, own)], precision[own])[plain].T
                for precision in self._precisions
            ),
            key=lambda vector: float(np.square(self._tested @ vector).sum()),
        )
        weights[own] = 0  # even rounding error from the column itself would sort rows by it
        return Guess(own[plain], self._centred[:, own[plain]], self._centred @ -weights)

    def with_trees(self, columns: Sequence[str], guess: Guess) -> Guess:
        """Adds what columns say only together. Returns `guess` itself if that is nothing."""
        rest = self.problem.features.only(c for c in self.terms.columns if c not in columns)
        # Levels are read as numbers, which trees can still split, in a third of the time.
        rest = replace(rest, categorical=np.zeros_like(rest.categorical))
        train = np.random.default_rng(self.problem.seed).permutation(self._others)[:_TREE_ROWS]
        expected, errors = guess.expected.copy(), guess.error(self.test)
        for at in np.argsort(-errors)[:_TREE_TERMS]:
            missed = Target("regression", guess.actual[:, at] - guess.expected[:, at])
            found = fit_and_predict(rest, missed, train, self.test, np.ones(len(expected)))[:, 0]
            if np.square(missed.values[self.test] - found).mean() < (1 - _TREES_GAIN) * errors[at]:
                expected[self.test, at] += found
        same = np.array_equal(expected, guess.expected)
        return guess if same else replace(guess, expected=expected)


@dataclass(frozen=True)
class Rings:
    """Rings of one size, whose rows the other columns cannot tell apart by the masked one."""

    rows: Ints  # ring, place
    donors: dict[str, Ints]  # ring, receiving place, giving place


def draw_rings(
    problem: Problem, terms: Terms, guess: Guess, columns: Sequence[str], test: Ints
) -> list[Rings]:
    """Every row gets, in turn, the value of each row in its ring."""
    random = np.random.default_rng(problem.seed)
    test = random.permutation(test)
    size = _RING if len(test) < _LARGE_FOLD else _SMALL_RING
    labels = _match(guess.expected[test], _layers(problem, test), size)
    # The sort is stable, so the order within a ring stays random, as the test needs.
    order = np.argsort(labels, kind="stable")
    sizes = np.bincount(labels)[labels[order]]
    found = []
    for count in np.unique(sizes[sizes > 1]):
        rows = test[order[sizes == count]].reshape(-1, count)
        found.append(Rings(rows, _donors(problem, terms, guess, columns, rows, test)))
    return found


def _layers(problem: Problem, test: Ints) -> Ints:
    """No layer holds two rows of a group, since a trait of the group would swap with itself."""
    layers = np.zeros(len(test), np.int64)
    groups = layers if problem.groups is None else labels_of(problem.groups[test])
    if groups.max() + 1 >= _FEWEST_GROUPS:
        order = np.argsort(groups, kind="stable")
        layers[order] = np.arange(len(test)) - run_starts(groups[order])[groups[order]]
    return layers


def _match(points: Floats, labels: Ints, size: int) -> Ints:
    """Halves each set along its widest axis until none has more than `size` points."""
    while (counts := np.bincount(labels)).max() > size:
        starts = np.cumsum(counts) - counts
        ordered = points[np.argsort(labels, kind="stable")]
        sums, squares = (np.add.reduceat(terms, starts) for terms in (ordered, np.square(ordered)))
        widest = np.argmax(squares - np.square(sums) / counts[:, None], axis=1)
        order = np.lexsort((points[np.arange(len(points)), widest[labels]], labels))
        places = np.empty_like(labels)
        places[order] = np.arange(len(labels)) - starts[labels[order]]
        cuts = size * np.maximum(1, -(-counts // size) // 2)
        labels = labels_of(2 * labels + (places >= cuts[labels]))
    return labels


def _donors(
    problem: Problem, terms: Terms, guess: Guess, columns: Sequence[str], rows: Ints, test: Ints
) -> dict[str, Ints]:
    taker, giver = np.broadcast_arrays(rows[:, :, None], rows[:, None, :])
    apart = guess.expected[taker] - guess.expected[giver]
    moved = np.zeros(len(guess.terms), bool)
    donors = dict.fromkeys(columns, giver)
    for column in columns:
        scores = (terms.owned_by([column]) & (terms.roles == Role.SCORE))[guess.terms]
        if scores.sum() == 1 == len(places := problem.features.places[column]):
            # A number keeps the giver's surprise, around the taker's own expected value.
            at, filled = int(scores.argmax()), ~np.isnan(problem.features.matrix[:, places[0]])
            wanted = guess.actual[giver, at] + apart[..., at]
            nearest = _nearest(guess.actual[:, at], np.flatnonzero(filled), wanted)
            donors[column] = np.where(filled[giver] & (taker != giver), nearest, giver)
            moved |= scores
    near = np.square(apart[..., ~moved]).sum(axis=-1) <= _CALIPER * guess.error(test)[~moved].sum()
    return {column: np.where(near, donor, taker) for column, donor in donors.items()}


def _nearest(values: Floats, rows: Ints, wanted: Floats) -> Ints:
    """For each wanted value, the one of `rows` that comes closest."""
    distinct, firsts = np.unique(values[rows], return_index=True)
    nearest: Ints = rows[firsts][np.searchsorted((distinct[1:] + distinct[:-1]) / 2, wanted)]
    return nearest


def typical_donors(problem: Problem, column: str, train: Ints, test: Ints) -> Ints:
    """The training value nearest the mean; or the commonest level other than the row's own."""
    at = problem.features.places[column][0]
    values = problem.features.matrix[:, at]
    known = train[~np.isnan(values[train])]
    if not len(known):
        return test
    levels, firsts, counts = np.unique(values[known], return_index=True, return_counts=True)
    if not problem.features.categorical[at] and len(levels) > 2:
        return _nearest(values, known, np.full(len(test), values[known].mean()))
    commonest = known[firsts[np.argsort(-counts, kind="stable")[:2]]]
    donors: Ints = np.where(values[test] == values[commonest[0]], commonest[-1], commonest[0])
    return donors
