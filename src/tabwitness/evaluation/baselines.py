"""The baseline of a constant prediction, and the ceiling that label noise sets."""

from dataclasses import dataclass

import numpy as np

from tabwitness.errors import InputError
from tabwitness.evaluation.intervals import above_zero
from tabwitness.evaluation.metrics import KINDS, Trial, measure, root_of
from tabwitness.models.predictions import Predictions, Scores
from tabwitness.phrasing import number
from tabwitness.stats.arrays import Floats
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean, hajek
from tabwitness.stats.resampling import Estimate

# The perfect model is scored on a row for each pair of classes, with a score for each class.
_MOST_CLASSES = 100


def baselines_of(trial: Trial) -> dict[str, float]:
    """The best that the same answer for every row can score."""
    if trial.predictions.task == "regression":
        truth, weights = trial.predictions.truth, trial.weights
        middle = np.quantile(truth, 0.5, weights=weights, method="inverted_cdf")
        return {
            "rmse": _spread(trial),
            "mae": float(np.average(np.abs(truth - middle), weights=weights)),
            "r2": 0.0,
        }
    present, binary = trial.shares[trial.shares > 0], trial.predictions.task == "binary"
    flagged = trial.shares[1] if binary else present.max()
    found = {
        "roc_auc": 0.5,
        "average_precision": flagged if binary else present.mean(),
        "accuracy": present.max(),
        "balanced_accuracy": 1 / len(present),
        "precision": flagged,
        "f1": 2 * flagged / (1 + flagged) / (1 if binary else len(present)),
        "brier": (1 - present @ present) / (2 if binary else 1),
        "log_loss": abs(present @ np.log(present)),
    }
    return {name: float(value) for name, value in found.items()}


def _spread(trial: Trial) -> float:
    truth = trial.predictions.truth
    squares = np.square(truth - hajek(truth, trial.weights).value)
    return float(np.sqrt(np.average(squares, weights=trial.weights)))


@dataclass(frozen=True)
class Ceiling:
    """What a model that knew every true answer would measure against these labels."""

    noise: Estimate  # the share of wrong labels, or the standard deviation of a quantity's error
    checked: int | None  # the rows that it was measured on; None if it was stated
    scores: dict[str, float]
    utmost: dict[str, float]  # with the noise at the low end of its interval


def stated_ceiling(trial: Trial, noise: float) -> Ceiling:
    return _ceiling(trial, Estimate(noise, noise, noise), None)


def checked_ceiling(trial: Trial, trusted: Floats, dependence: Dependence) -> Ceiling:
    """`trusted` is a second truth, NaN where nobody checked."""
    rows = ~np.isnan(trusted)
    if rows.sum() < 2:
        raise InputError("--checked has a value in fewer than two of the evaluated rows.")
    errors, weights = trusted[rows] - trial.predictions.truth[rows], trial.weights[rows]
    if trial.predictions.task == "regression":
        noise = above_zero(root_of(hajek(np.square(errors), weights)), dependence.take(rows))
    else:
        noise = dependence.take(rows).share(hajek(1.0 * (errors != 0), weights))
    return _ceiling(trial, noise, int(rows.sum()))


def _ceiling(trial: Trial, noise: Estimate, checked: int | None) -> Ceiling:
    return Ceiling(noise, checked, _perfect(trial, noise.value), _perfect(trial, noise.low))


def _perfect(trial: Trial, noise: float) -> dict[str, float]:
    """Wrong labels fall at random and leave the classes' shares as they are."""
    if trial.predictions.task == "regression":
        spread = _spread(trial)
        if noise > spread:
            raise InputError(
                f"Label noise of {number(noise)} exceeds the standard deviation of the true "
                f"values, {number(spread)}. Check --label-noise or --checked."
            )
        # The absolute error has no floor without a shape for the noise.
        return {"rmse": noise} | ({"r2": 1 - (noise / spread) ** 2} if spread else {})
    shares = trial.shares[trial.shares > 0]
    by_chance = float(1 - shares @ shares)
    if noise > by_chance or len(shares) > _MOST_CLASSES or len(shares) < 2:
        return {"accuracy": 1 - noise}
    redrawn, count = noise / by_chance, len(shares)
    given = (1 - redrawn) * np.eye(count) + redrawn * shares  # for each true class
    true, seen = np.divmod(np.arange(count**2), count)
    weights = shares[true] * given[true, seen]

    def scored(scores: Scores) -> dict[str, Mean]:
        predictions = Predictions("", ("",) * count, seen.astype(np.float64), scores)
        return measure(Trial(predictions, weights).take(weights > 0))

    found = scored(Scores((), "probabilities", given[true]))
    found |= scored(Scores((), "labels", true[:, None].astype(np.float64)))
    # A threshold trades these against each other, so none has a ceiling of its own.
    traded = ("precision", "recall", "specificity")
    return {name: mean.value for name, mean in found.items() if name not in traded}


def beyond(ceiling: Ceiling, metrics: dict[str, Estimate]) -> str | None:
    """A sentence about the first score that wrong labels should not allow."""
    for name in sorted(
        ceiling.scores.keys() & metrics.keys(), key=lambda metric: metric != "accuracy"
    ):
        found, sign = metrics[name], KINDS[name].sign
        surely = min(sign * found.low, sign * found.high) > sign * ceiling.utmost[name]
        # The other ceilings lean on how the wrong labels fall, so only a clear excess counts.
        plain = name in ("accuracy", "rmse") and sign * found.value > sign * ceiling.scores[name]
        if surely or plain:
            best = ceiling.scores[name]
            written = f"{number(100 * best)}%" if name == "accuracy" else number(best)
            text = (
                f"{KINDS[name].title} is better than the {written} that a perfect model would "
                "score against these noisy labels. "
            )
            return text + (
                "The model reproduces the labels' errors: look for target leakage or training rows."
                if surely
                else "That is within sampling error, but a better model could not score higher."
            )
    return None
