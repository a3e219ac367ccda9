"""Which copies pass for real rows of another class.

A model that has seen only real rows misreads any copy that is new to it, such as an image moved by
one pixel, though the label still holds. So a copy has changed class only if the model reads it as
another class and it also lies as near to that class's real rows as they lie to one another.
"""

from dataclasses import astuple, dataclass
from typing import Literal

import numpy as np

from tabwitness.models.features import Features
from tabwitness.planning.learning_curve.curve import Curve, Learner, Problem, try_out
from tabwitness.stats.arrays import Floats, Ints

Verdict = Literal["keeps", "unclear", "changes", "erases"]
# Any change moves some rows across a model's boundary. This share of a class is more than those.
CHANGED_SHARE = 0.2
# A copy is familiar if it is no further from a class than this share of the class's own rows.
_FAMILIAR = 0.99
# Of a smaller class, a few rows would decide the matter.
FEWEST_OF_A_CLASS = 10
# When more of the copies are like no real row, too few are left to vouch for the rest.
MOSTLY = 0.5
# Copies have lost their labels if they allow less than this share of the skill that real rows do.
_SKILL_KEPT = 0.25
_MOST_SHOWN = 5
# Any further is no more strange, and its square could overflow.
_FAR = 1e6
_THIRDS = ("the lowest third", "the middle third", "the highest third")


@dataclass(frozen=True)
class Change:
    """The share of a class whose copies pass for another, beyond its real rows that already do."""

    was: str
    becomes: str
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Reading:
    changes: tuple[Change, ...]  # the largest first
    unfamiliar: float  # the share of copies that are like no real row of the class they are read as

    @property
    def verdict(self) -> Verdict:
        large = [change for change in self.changes if change.share >= CHANGED_SHARE]
        return (
            "changes" if any(found.low > 0 for found in large) else "unclear" if large else "keeps"
        )


@dataclass(frozen=True)
class Classes:
    """A quantity has no classes, so its thirds stand in for them."""

    names: tuple[str, ...]
    labels: Ints
    edges: Floats | None

    @classmethod
    def of(cls, problem: Problem) -> "Classes":
        target = problem.target
        if target.classes:
            names = tuple(label.removeprefix('"').removesuffix('"') for label in target.classes)
            return cls(names, target.values.astype(np.int64), None)
        edges = np.quantile(target.values, [1 / 3, 2 / 3])
        return cls(_THIRDS, np.searchsorted(edges, target.values), edges)

    def read(self, predicted: Floats) -> Ints:
        if self.edges is None:
            return np.asarray(predicted.argmax(axis=1))
        return np.searchsorted(self.edges, predicted[:, 0])


def read_copies(problem: Problem, features: Features, learn: Learner) -> Reading:
    """`features` and `learn` hold the real rows, and after them a copy of each."""
    from sklearn.metrics import pairwise_distances_argmin_min

    classes, count, tested = Classes.of(problem), len(problem.weights), problem.tested
    places = _places(features, count)
    read, distance = np.zeros(2 * count, np.int64), np.full(2 * count, np.inf)
    for train, test in problem.folds:
        both = np.concatenate([test, test + count])
        read[both] = classes.read(learn(train, both))
        for label in np.intersect1d(read[both], classes.labels[train]):
            asked, known = both[read[both] == label], train[classes.labels[train] == label]
            distance[asked] = pairwise_distances_argmin_min(places[asked], places[known])[1]
    limits = np.full(len(classes.names), -np.inf)
    for label in np.unique(read[tested]):
        usual = distance[tested[read[tested] == label]]
        limits[label] = np.quantile(usual, _FAMILIAR, method="higher") + 1e-6
    passes_for = np.where(distance <= limits[read], read, -1)
    real, copied = passes_for[tested], passes_for[tested + count]
    changes = []
    for was in np.flatnonzero(np.bincount(classes.labels[tested]) >= FEWEST_OF_A_CLASS):
        own = classes.labels[tested] == was
        ties, weights = problem.ties.take(own), problem.weights[tested[own]]
        for becomes in np.setdiff1d(copied[own], [was, -1]):
            found = ties.mean(1.0 * (copied[own] == becomes) - (real[own] == becomes), weights)
            if found.value > 0:
                names = classes.names[was], classes.names[becomes]
                changes.append(Change(*names, *astuple(found.within(-1.0, 1.0))))
    changes.sort(key=lambda change: -change.share)
    unfamiliar = np.average(copied < 0, weights=problem.weights[tested])
    return Reading(tuple(changes[:_MOST_SHOWN]), float(unfamiliar))


def judge_labels(seen: Reading, curve: Curve, learn: Learner) -> Verdict:
    """Copies that are like nothing real must at least tell their own classes apart."""
    if seen.verdict == "changes" or seen.unfamiliar <= MOSTLY:
        return seen.verdict
    problem, count = curve.problem, len(curve.problem.weights)
    runs = [(train[: curve.sizes[-1]], test) for train, test in curve.orders]
    copied = try_out(problem, runs, lambda train, test: learn(train + count, test + count))
    skill, kept = problem.idle_losses - curve.trials[-1].losses, problem.idle_losses - copied.losses
    lost = problem.ties.mean(_SKILL_KEPT * skill - kept, problem.weights[problem.tested])
    return "erases" if lost.low > 0 and curve.lead.low > 0 else seen.verdict


def _places(features: Features, real: int) -> Floats:
    """Points between which a column's whole range, or another level, is a distance of about 1."""
    parts = []
    for values, categorical in zip(features.matrix.T, features.categorical, strict=True):
        known = values[:real][~np.isnan(values[:real])]
        if categorical:
            parts.append((values[:, None] == np.unique(known)) / np.sqrt(2))
        elif len(known) and (span := np.ptp(known)):
            parts.append(np.nan_to_num((values[:, None] - np.median(known)) / span))
    places: Floats = np.hstack(parts or [np.zeros((len(features.matrix), 1))])
    return places.clip(-_FAR, _FAR)
