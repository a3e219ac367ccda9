"""An additive model of single columns and of pairs, which is refitted in a millisecond.

Each term predicts the outcome by its bins' means, taken from other rows. The model is their
non-negative least-squares stack. Boosted trees would take a second for each column that is peeled.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tabwitness.models.features import Features
from tabwitness.models.folds import assign_folds
from tabwitness.models.pairs import promising_pairs
from tabwitness.models.quick import HeldOut
from tabwitness.models.target import Target
from tabwitness.models.univariate import bins_of, predict_alone
from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.resampling import SEED

Form = Literal["column", "difference", "ratio"]
_MOST_ROWS, _MOST_COLUMNS, _MOST_PAIRED_CLASSES = 4000, 120, 5
# A pair is a term if it explains this much more than its two columns do, added up.
_SYNERGY = 0.08
# Among the many pairs of a short table, one explains about this many rows' worth by chance.
_CHANCE_ROWS = 12


@dataclass(frozen=True, eq=False)
class Term:
    columns: tuple[str, ...]
    form: Form
    values: Floats
    bins: Ints
    alone: HeldOut
    explained: float  # the share of the outcome's variance, with two classes weighted equally


@dataclass(frozen=True, eq=False)
class Additive:
    features: Features
    target: Target
    rows: Ints
    weights: Floats  # for every row of the sample
    ranking: Mapping[str, float]  # which columns to keep in a very wide table

    @classmethod
    def of(
        cls,
        features: Features,
        target: Target,
        rows: Ints,
        weights: Floats,
        ranking: Mapping[str, float],
    ) -> "Additive":
        rows = np.random.default_rng(SEED).permutation(rows)
        if target.kind == "binary":  # as the AUC does, give a rare class half of the say
            sides = [rows[target.values[rows] == code][: _MOST_ROWS // 2] for code in (0, 1)]
            rows, weights = np.concatenate(sides), np.ones(len(weights))
            for side in sides:
                weights[side] = len(rows) / max(len(side), 1)
        return cls(features, target, np.sort(rows[:_MOST_ROWS]), weights, ranking)

    @cached_property
    def _learnt(self) -> Target:
        """A quantity is learnt as ranks, so that a few extreme rows do not decide."""
        if self.target.kind != "regression":
            return self.target
        ordered, values = np.sort(self.target.values[self.rows]), self.target.values
        ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right")
        return Target("regression", ranks / (2 * len(ordered)))

    @cached_property
    def _folds(self) -> Ints:
        return assign_folds(self.target.values[self.rows], 5)

    @cached_property
    def _outcomes(self) -> Floats:
        return self._learnt.outcomes(self.rows)

    @cached_property
    def _mean(self) -> Floats:
        return np.asarray(np.average(self._outcomes, axis=0, weights=self.weights[self.rows]))

    @cached_property
    def _scale(self) -> Floats:
        weights = self.weights[self.rows, None]
        variance = (weights * np.square(self._outcomes - self._mean)).sum()
        return np.asarray(np.sqrt(weights / max(variance, 1e-300)))

    def _explained(self, predicted: Floats) -> float:
        return 1 - float(np.square(self._scale * (self._outcomes - predicted)).sum())

    def _term(self, columns: tuple[str, ...], form: Form, values: Floats, bins: Ints) -> Term:
        alone = predict_alone(bins, self._learnt, self.rows, self._folds, self.weights)
        return Term(columns, form, values, bins, alone, max(self._explained(alone.predicted), 0))

    def values_of(self, name: str) -> Floats:
        return np.asarray(self.features.matrix[self.rows, self.features.places[name][0]])

    @cached_property
    def _singles(self) -> dict[str, Term]:
        return {}

    def single(self, name: str) -> Term:
        if name not in self._singles:
            terms = []
            for at in self.features.places[name]:
                values = self.features.matrix[self.rows, at]
                bins = bins_of(values, bool(self.features.categorical[at]))
                terms.append(self._term((name,), "column", values, bins))
            self._singles[name] = max(terms, key=lambda term: term.explained)
        return self._singles[name]

    def pair(self, first: str, second: str, form: Form) -> Term:
        left, right = self.values_of(first), self.values_of(second)
        values = _logarithm(left) - _logarithm(right) if form == "ratio" else left - right
        # Which of the two is larger may be all that matters, so no bin straddles zero.
        bins = labels_of(3 * bins_of(values, False) + np.sign(np.nan_to_num(values)))
        return self._term((first, second), form, values, bins)

    def _pairs(self) -> Iterator[Term]:
        features = self.features
        numeric = {n: at[0] for n, at in features.places.items() if not features.categorical[at[0]]}
        names, places = list(numeric), np.array([*numeric.values()], np.int64)
        values = features.matrix[np.ix_(self.rows, places)]
        outcomes = self._outcomes[:, : 1 if self.target.kind == "binary" else _MOST_PAIRED_CLASSES]
        forms: dict[Form, Floats] = {"difference": values, "ratio": _logarithm(values)}
        for form, scaled in forms.items():
            for a, b in promising_pairs(scaled, outcomes, self.weights[self.rows]):
                term = self.pair(names[a], names[b], form)
                apart = sum(self.single(name).explained for name in term.columns)
                if term.explained >= apart + _SYNERGY + _CHANCE_ROWS / len(self.rows):
                    yield term

    @cached_property
    def terms(self) -> list[Term]:
        """Strongest first."""
        names = sorted(self.features.places, key=lambda name: -self.ranking[name])
        terms = [*map(self.single, names[:_MOST_COLUMNS]), *self._pairs()]
        return sorted((term for term in terms if term.explained), key=lambda term: -term.explained)

    @cached_property
    def _root(self) -> Floats:
        """A square root of the Gram matrix of the terms and the outcome, which stands for them."""
        parts = [*(term.alone.predicted for term in self.terms), self._outcomes]
        design = np.array([(self._scale * (part - self._mean)).ravel() for part in parts])
        values, vectors = np.linalg.eigh(design @ design.T)
        return np.asarray((vectors * np.sqrt(np.maximum(values, 1e-12))).T)

    def fit(self, dropped: Collection[str]) -> tuple[dict[Term, float], float]:
        """Each term's coefficient without those columns, and the share of variance explained."""
        from scipy.optimize import nnls

        kept = [at for at, term in enumerate(self.terms) if set(term.columns).isdisjoint(dropped)]
        if not kept:
            return {}, 0.0
        slopes, residual = nnls(self._root[:, kept], self._root[:, -1], maxiter=100 * len(kept))
        used = {self.terms[at]: slope for at, slope in zip(kept, slopes, strict=True) if slope}
        return used, 1 - float(residual) ** 2

    def scores(self, drops: Sequence[Collection[str]]) -> list[float]:
        """In the target's own metric, without each set of columns. An R² is of ranks."""
        scores = []
        for dropped in drops:
            predicted = np.tile(self._mean, (len(self.rows), 1))
            for term, slope in self.fit(dropped)[0].items():
                predicted += slope * (term.alone.predicted - self._mean)
            held_out = HeldOut(self._learnt, self.rows, predicted, self.weights[self.rows])
            scores.append(held_out.score)
        return scores


def _logarithm(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))
