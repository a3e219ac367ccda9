"""What a copy is worth: the real rows that would have lowered the error as much."""

from dataclasses import dataclass

import numpy as np

from tabwitness.planning.learning_curve.curve import OVERLAP, Curve, Learner, try_out
from tabwitness.stats.ipw import hajek
from tabwitness.stats.power_law import DRAWS, HORIZON, Laws, interval_of
from tabwitness.stats.resampling import Estimate

# The curve's size at which copies are added. It is about 40% of the largest, so that a copy as
# good as a real row lands on the measured curve, and not on its forecast.
ADDED_AT = -3


@dataclass(frozen=True)
class Worth:
    """In real rows for each copy. Below 0, copies do harm. None is more than the curve can tell."""

    value: float | None
    low: float | None
    high: float | None


def measure_worth(
    curve: Curve, laws: Laws, learn: Learner, copies: int, random: np.random.Generator
) -> tuple[Estimate, Worth]:
    """How far the copies lower the error, and their worth.

    `learn` holds the real rows and then each round of copies. Only training rows' copies are used.
    """
    problem, size, plain = curve.problem, curve.sizes[ADDED_AT], curve.trials[ADDED_AT]
    offsets = len(problem.weights) * np.arange(copies + 1)[:, None]
    runs = [((train[:size] + offsets).ravel(), test) for train, test in curve.orders]
    trial, weights = try_out(problem, runs, learn), problem.weights[problem.tested]
    saved = hajek(plain.losses - trial.losses, weights)
    testing, dof = problem.ties.error(saved)
    # Runs differ in their test rows too, so the two estimates overlap and must not be added.
    training = (plain.runs - trial.runs).std(ddof=1) / np.sqrt(len(runs))
    losses = saved.value + OVERLAP * max(testing, training) * random.standard_t(dof, DRAWS)
    before = np.average(plain.losses, weights=weights)
    gains = (
        before**problem.degree
        - np.maximum(before - np.append(losses, saved.value), 0) ** problem.degree
    )
    gain, law = interval_of(float(gains[-1]), gains[:-1]), laws.central()
    rows = interval_of(
        law.rows_for(law.at(size) - gain.value) if gain.value else size,
        laws.rows_for(laws.errors_at(size) - gains[:-1]),
    )
    per_copy = (
        None if end > HORIZON * laws.rows else (end / size - 1) / copies
        for end in (rows.value, rows.low, rows.high)
    )
    return gain, Worth(*per_copy)
