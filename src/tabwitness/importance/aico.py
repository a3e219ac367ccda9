"""AICO: does the model score a held-out row better with its real value than with a mask?

Every column is tested, and so are the sets that matter only when they are masked together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from tabwitness.importance.masks import Guess, Guesser, Rings, draw_rings, typical_donors
from tabwitness.importance.problem import Problem, Round
from tabwitness.importance.terms import Terms
from tabwitness.models.quick import HeldOut
from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek
from tabwitness.stats.multiple_testing import holm
from tabwitness.stats.resampling import Estimate
from tabwitness.stats.sign_test import first_choice_test, median_interval, sign_test

MaskName = Literal["draw", "mean"]
ALPHA = 0.05
# Scores that differ by less are the same sum in another order.
_TIE = 1e-12
# Sizes are tested as whole numbers, with so many steps to the largest.
_STEPS = 10_000
# Columns that share half their variance hide much of each other's worth.
_OVERLAP = 0.5


@dataclass(frozen=True)
class Outcome:
    p_value: float  # not adjusted
    size: Estimate  # mean Δ
    wins: int  # comparisons in which the real value scored better
    losses: int
    median: Estimate | None = None  # of Δ, under the mean mask


UNMOVED = Outcome(1.0, Estimate(0.0, 0.0, 0.0), 0, 0)


@dataclass(frozen=True)
class Trial:
    problem: Problem
    rounds: Sequence[Round]
    mask: MaskName = "draw"

    @cached_property
    def held_out(self) -> HeldOut:
        rows = np.concatenate([fold.test for fold in self.rounds])
        predicted = np.concatenate([fold.predict(fold.test, {}) for fold in self.rounds])
        order = np.argsort(rows)
        weights = self.problem.weights[rows[order]]
        return HeldOut(self.problem.target, rows[order], predicted[order], weights)

    @cached_property
    def _real(self) -> Floats:
        scores, rows = np.zeros(len(self.problem.weights)), self.held_out.rows
        scores[rows] = self.problem.score(rows, self.held_out.predicted)
        return scores

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Those that any round's model reads. To mask another would change nothing."""
        read = {column for fold in self.rounds for column in fold.columns}
        return tuple(column for column in self.problem.features.places if column in read)

    @cached_property
    def terms(self) -> Terms:
        return Terms.of(self.problem.features, self.columns)

    @cached_property
    def _guessers(self) -> list[Guesser]:
        return [Guesser(self.problem, self.terms, fold.test) for fold in self.rounds]

    def test(self, columns: Sequence[str]) -> Outcome:
        """Masks `columns` together."""
        if self.mask == "mean":
            return self._against_the_mean(columns)
        guesses = [guesser.additive(columns) for guesser in self._guessers]
        outcome = self._against_draws(columns, guesses)
        if outcome.p_value > ALPHA:
            return outcome
        # A column can seem to matter because it is a product or a ratio of others that do.
        # Trees are slow, so they run only for a column that is about to pass, and only while the
        # first fold shows that they help.
        better = []
        for guesser, guess in zip(self._guessers, guesses, strict=True):
            better.append(guesser.with_trees(columns, guess))
            if better[0] is guesses[0]:
                return outcome
        return self._against_draws(columns, better)

    def _against_draws(self, columns: Sequence[str], guesses: Sequence[Guess]) -> Outcome:
        problem, rows = self.problem, self.held_out.rows
        leads, sizes = np.zeros((2, len(problem.weights)))
        by_sign: list[Floats] = []
        by_size: list[Floats] = []
        wins = losses = 0
        for round, guess in zip(self.rounds, guesses, strict=True):
            if set(columns).isdisjoint(round.columns):
                continue
            drawn = draw_rings(problem, self.terms, guess, columns, round.test)
            for rings, scores in zip(drawn, self._scores(round, drawn), strict=True):
                ahead = scores[..., None] - scores[..., None, :]
                ahead = np.sign(ahead) * (np.abs(ahead) > _TIE)  # ring, row, value, other value
                real = np.einsum("riio->rio", ahead)
                wins, losses = wins + int((real > 0).sum()), losses + int((real < 0).sum())
                by_sign.append(_turned(ahead.sum(axis=-1)))
                by_size.append(_turned(scores))
                leads[rings.rows] = _own_part(ahead.sum(axis=-1))
                sizes[rings.rows] = _own_part(scores * problem.weights[rings.rows, None])
        if not wins + losses:
            return UNMOVED
        # Within a ring the parts are centred, which hides one row's worth of their variance.
        ringed = sum(rings.size for rings in by_sign)
        stretch = (ringed / (ringed - sum(map(len, by_sign)))) ** 0.5
        dependence = problem.dependence(rows)
        # Many small wins can hide a few large losses, so the sizes must agree with the signs.
        p_value = max(_ring_test(by_sign), _ring_test(by_size, _STEPS))
        if dependence.clusters is not None:
            p_value = max(p_value, _clustered_test(leads[rows], dependence, stretch))
        if dependence.blocks is not None:
            # A short series holds few slow waves, and their signs alone agree too often.
            p_value = max(p_value, _clustered_test(sizes[rows], dependence, stretch))
        size = dependence.mean(sizes[rows] / problem.weights[rows].mean())
        return Outcome(p_value, widened(size, stretch), wins, losses)

    def _scores(self, round: Round, drawn: Sequence[Rings]) -> list[Floats]:
        """Each row's score with each of its ring's values, from one call of the model."""
        if not drawn:
            return []
        takers = [np.repeat(rings.rows, rings.rows.shape[1]) for rings in drawn]
        rows = np.concatenate(takers)
        donors = {c: np.concatenate([d.donors[c].ravel() for d in drawn]) for c in drawn[0].donors}
        asked = np.any([donor != rows for donor in donors.values()], axis=0)
        scores = self._real[rows]
        if asked.any():
            predicted = round.predict(rows[asked], {c: donor[asked] for c, donor in donors.items()})
            scores[asked] = self.problem.score(rows[asked], predicted)
        parts = np.split(scores, np.cumsum([len(taker) for taker in takers])[:-1])
        return [part.reshape(*d.rows.shape, -1) for part, d in zip(parts, drawn, strict=True)]

    def _against_the_mean(self, columns: Sequence[str]) -> Outcome:
        """As published: one fixed mask, Δ averaged within groups, and ties count as failures."""
        problem, rows, deltas = self.problem, self.held_out.rows, self._real.copy()
        for fold in self.rounds:
            donors = {c: typical_donors(problem, c, fold.train, fold.test) for c in columns}
            deltas[fold.test] -= problem.score(fold.test, fold.predict(fold.test, donors))
        dependence = problem.dependence(rows)
        units: Ints = labels_of(rows if dependence.clusters is None else dependence.clusters)
        means = np.bincount(units, deltas[rows]) / np.bincount(units)
        wins, losses = int((means > _TIE).sum()), int((means < -_TIE).sum())
        size = dependence.mean(deltas[rows], problem.weights[rows])
        p_value = sign_test(wins, len(means))
        return Outcome(p_value, size, wins, losses, median_interval(means))


def widened(estimate: Estimate, stretch: float) -> Estimate:
    low, high = (
        estimate.value + stretch * (end - estimate.value) for end in (estimate.low, estimate.high)
    )
    return Estimate(estimate.value, low, high)


def _ring_test(totals: Sequence[Floats], steps: int | None = None) -> float:
    """A circular-shift permutation test: under the null, every rotation of a ring is as likely."""
    width = max(total.shape[1] for total in totals)
    padding = [((0, 0), (0, width - total.shape[1])) for total in totals]
    lines: Floats = np.vstack(
        [np.pad(t, g, constant_values=np.nan) for t, g in zip(totals, padding, strict=True)]
    )
    lines -= lines[:, :1]
    if steps:
        lines = np.rint(lines * (steps / max(float(np.nanmax(np.abs(lines))), _TIE)))
    return first_choice_test(lines)


def _clustered_test(leads: Floats, dependence: Dependence, stretch: float) -> float:
    """Rows that belong together win together, so their leads must also be clear as clusters."""
    if leads.sum() <= 0:
        return 1.0
    mean = hajek(leads, np.ones(len(leads)))
    return dependence.p_value(replace(mean, influence=stretch * mean.influence)) / 2


def _turned(table: Floats) -> Floats:
    """Each ring's total when its values move round by 0, 1, 2, ... places. 0 is the real table."""
    places = np.arange(table.shape[1])
    totals: Floats = table[:, places, (places[:, None] + places) % len(places)].sum(axis=-1)
    return totals


def _own_part(table: Floats) -> Floats:
    """Each row's share of its ring's total Δ, counting it both as a taker and as a giver."""
    size = table.shape[1]
    centred = table - table.mean(axis=2, keepdims=True)
    centred -= centred.mean(axis=1, keepdims=True)
    parts: Floats = np.einsum("rii->ri", centred) * size / (size - 1)
    return parts


@dataclass(frozen=True)
class Feature:
    name: str
    p_value: float  # adjusted for the number of columns, by Holm's method
    unadjusted_p_value: float
    size: Estimate  # mean Δ: the R² that is lost when the column is masked
    wins: int  # comparisons in which the real value scored better than the mask
    losses: int
    median: Estimate | None  # of Δ, under the mean mask
    overlaps: str | None  # the column most like it, if they share half their variance

    @property
    def significant(self) -> bool:
        return self.p_value <= ALPHA


@dataclass(frozen=True)
class StandIns:
    """Columns that are alike, of which none is significant alone, masked together."""

    columns: tuple[str, ...]
    p_value: float  # adjusted for the number of columns and sets
    size: Estimate

    @property
    def significant(self) -> bool:
        return self.p_value <= ALPHA


def rank_features(
    trial: Trial, progress: Callable[[str, float], None] | None = None
) -> tuple[tuple[Feature, ...], tuple[StandIns, ...]]:
    """Significant columns come first, and then the larger."""
    outcomes = dict.fromkeys(trial.problem.features.places, UNMOVED)
    for at, column in enumerate(trial.columns):
        if progress:
            progress("Masking columns", at / len(trial.columns))
        outcomes[column] = trial.test([column])
    overlaps = trial.terms.overlaps(trial.problem.rows) if trial.columns else np.empty((0, 0))
    closest = {
        column: trial.columns[shares.argmax()]
        for column, shares in zip(trial.columns, overlaps, strict=True)
        if shares.max() >= _OVERLAP
    }
    raw = [outcome.p_value for outcome in outcomes.values()]
    features = [
        Feature(name, float(p), o.p_value, o.size, o.wins, o.losses, o.median, closest.get(name))
        for (name, o), p in zip(outcomes.items(), holm(np.array(raw)), strict=True)
    ]
    sets = _alike(
        trial.columns, overlaps, {feature.name for feature in features if feature.significant}
    )
    joint = [trial.test(columns) for columns in sets]
    adjusted = holm(np.array(raw + [outcome.p_value for outcome in joint]))[len(raw) :]
    stand_ins = [
        StandIns(columns, float(p), outcome.size)
        for columns, outcome, p in zip(sets, joint, adjusted, strict=True)
    ]
    features.sort(
        key=lambda feature: (
            not feature.significant,
            -feature.size.value,
            feature.unadjusted_p_value,
        )
    )
    stand_ins.sort(key=lambda ins: (not ins.significant, -ins.size.value))
    return tuple(features), tuple(stand_ins)


def _alike(columns: tuple[str, ...], overlaps: Floats, passed: set[str]) -> list[tuple[str, ...]]:
    """Chains of overlapping columns, among those that have not `passed`."""
    from scipy.sparse.csgraph import connected_components

    rest = [at for at, column in enumerate(columns) if column not in passed]
    if not rest:
        return []
    count, labels = connected_components(overlaps[np.ix_(rest, rest)] >= _OVERLAP, directed=False)
    sets = [
        tuple(columns[at] for at in np.compress(labels == label, rest)) for label in range(count)
    ]
    return [members for members in sets if len(members) > 1]
