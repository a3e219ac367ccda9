"""The methods by name, simplest first, and a method once it is fitted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tabwitness.calibration import isotonic, platt, temperature
from tabwitness.calibration.scores import Examples, Parameters, floored
from tabwitness.errors import InputError
from tabwitness.phrasing import quoted, suggestion
from tabwitness.stats.arrays import Floats

AUTO, NONE = "auto", "none"
# Scores are mapped this many at a time, so that working memory does not grow with the table.
_CELLS = 500_000


@dataclass(frozen=True)
class Joint:
    """A method that maps all the classes at once."""

    fit: Callable[[Examples], Parameters]
    apply: Callable[[Parameters, Floats], Floats]


@dataclass(frozen=True)
class Single:
    """A method that maps one logit. With more than two classes, each against the rest."""

    fit: Callable[[Floats, Floats, Floats], Parameters]
    apply: Callable[[Parameters, Floats], Floats]


METHODS: dict[str, Joint | Single] = {
    NONE: Joint(lambda _: {}, lambda _, logs: np.exp(logs)),
    "temperature": Joint(temperature.fit_temperature, temperature.apply_temperature),
    "platt": Single(platt.fit_platt, platt.apply_platt),
    "sigmoid": Single(platt.fit_sigmoid, platt.apply_sigmoid),
    "beta": Single(platt.fit_beta, platt.apply_beta),
    "quadratic": Single(platt.fit_quadratic, platt.apply_quadratic),
    # Its penalty leaves it fewer free parameters than vector scaling has.
    "structured-matrix": Joint(temperature.fit_structured_matrix, temperature.apply_linear),
    "vector": Joint(temperature.fit_vector, temperature.apply_linear),
    "spline": Single(platt.fit_spline, platt.apply_spline),
    "cdf-spline": Single(isotonic.fit_cdf_spline, isotonic.apply_points),
    "centred-isotonic": Single(isotonic.fit_centred_isotonic, isotonic.apply_points),
    "isotonic": Single(isotonic.fit_isotonic, isotonic.apply_points),
    "boosting": Single(isotonic.fit_boosting, isotonic.apply_steps),
    "histogram": Single(isotonic.fit_histogram, isotonic.apply_steps),
    "matrix": Joint(temperature.fit_matrix, temperature.apply_linear),
}
# With two classes these are Platt's method again.
_ONLY_FOR_MANY = ("structured-matrix", "vector", "matrix")
# Who enters with more than two classes, and up to how many: beyond that it is slow, and overfits.
_MOST_CLASSES = {
    NONE: np.inf,
    "temperature": np.inf,
    "structured-matrix": 100,
    "vector": 300,
    "spline": 30,
    "centred-isotonic": 30,
    "matrix": 10,
}
# A matrix has a parameter for each pair of classes, and the optimiser keeps twenty copies.
_LARGEST_MATRIX = 1000


def method_named(name: str) -> str:
    plain = "-".join(name.lower().replace("_", " ").replace("centered", "centred").split())
    if plain != AUTO and plain not in METHODS:
        raise InputError(
            f"There is no method {quoted(name)}. {suggestion(plain, [AUTO, *METHODS])}"
        )
    return plain


def candidates(method: str, classes: int) -> list[str]:
    """Leaving the scores alone always comes first."""
    if method.endswith("matrix") and classes > _LARGEST_MATRIX:
        raise InputError(
            f"Matrix scaling supports up to {_LARGEST_MATRIX:,} classes. Use the vector method."
        )
    if method != AUTO:
        return list(dict.fromkeys([NONE, method]))
    if classes == 2:
        return [name for name in METHODS if name not in _ONLY_FOR_MANY]
    return [name for name in METHODS if classes <= _MOST_CLASSES.get(name, 0)]


def _against_the_rest(logs: Floats) -> Floats:
    """Each class's logit. Of two classes, only the second's."""
    if len(logs) == 2:
        return logs[1:] - logs[:1]
    # 1 - p has no digits left for a class that is nearly certain, so its rivals are summed.
    top = logs.argmax(axis=0), np.arange(logs.shape[1])
    rivals = logs.copy()
    rivals[top] = -np.inf
    rest, second = np.log1p(-np.exp(rivals)), rivals.max(axis=0)
    rest[top] = second + np.log(np.exp(rivals - second).sum(axis=0))
    return np.asarray(logs - rest)


@dataclass(frozen=True)
class Map:
    """A fitted method."""

    method: str
    floor: float
    parts: tuple[Parameters, ...]  # one, or one for each class against the rest

    @classmethod
    def fit(cls, name: str, examples: Examples, floor: float) -> "Map":
        """`floor` is already in the examples."""
        method = METHODS[name]
        if isinstance(method, Joint):
            return cls(name, floor, (method.fit(examples),))
        logits = _against_the_rest(examples.logs)
        parts = (
            method.fit(logit, (examples.truth == at).astype(np.float64), examples.weights)
            for at, logit in enumerate(logits, len(examples.logs) - len(logits))
        )
        return cls(name, floor, tuple(parts))

    def apply(self, logs: Floats) -> Floats:
        """Probabilities from log-probabilities. Both have a row for each class."""
        probabilities, step = np.empty(logs.shape), max(1, _CELLS // len(logs))
        for start in range(0, logs.shape[1], step):
            probabilities[:, start : start + step] = self._batch(logs[:, start : start + step])
        return probabilities

    def _batch(self, logs: Floats) -> Floats:
        method = METHODS[self.method]
        logs = logs if self.method == NONE else floored(logs, self.floor)
        if isinstance(method, Joint):
            return method.apply(self.parts[0], logs)
        pairs = zip(self.parts, _against_the_rest(logs), strict=True)
        probabilities = np.array([method.apply(part, logits) for part, logits in pairs])
        if len(logs) == 2:
            return np.vstack([1 - probabilities, probabilities])
        probabilities += np.finfo(np.float64).tiny  # every class's may have rounded to 0
        return np.asarray(probabilities / probabilities.sum(axis=0))
