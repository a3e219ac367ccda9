"""`augmentation`: do the copies keep their labels, and what is one worth?"""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tabwitness.errors import InputError
from tabwitness.findings import Finding, most_severe_first
from tabwitness.jobs import job, load_table
from tabwitness.levels import Level
from tabwitness.planning.augmentation.equivalent_rows import ADDED_AT, measure_worth
from tabwitness.planning.augmentation.findings import blind_spots
from tabwitness.planning.augmentation.inputs import Frames, Material, numbers_of, pose_arrays
from tabwitness.planning.augmentation.label_changes import judge_labels, read_copies
from tabwitness.planning.augmentation.report import describe_augmentation
from tabwitness.planning.augmentation.result import Augmentation, Strength
from tabwitness.planning.learning_curve.curve import Curve
from tabwitness.planning.learning_curve.reading import pose_table
from tabwitness.planning.options import AugmentationOptions

# Each round of copies is held in memory and trained on, and each strength refits the models.
_MOST_COPIES = _MOST_STRENGTHS = 50


@job(AugmentationOptions)
def augmentation(
    data: Any,
    augment: Callable[[Any, float, np.random.Generator], Any],
    options: AugmentationOptions,
) -> Augmentation:
    """Test whether a data augmentation preserves labels, and how many real rows it is worth.

    `augment(rows, strength, random)` returns one copy of each row, in order, made from that row
    alone. `data` is an array with rows first, and `target`, `group` and `time` are arrays; or it is
    a table, and they are column names. `estimator` has `fit` and `predict`, and replaces the
    reference model. Copies of test rows are never trained on. Raises InputError on bad input.

    >>> rows = np.random.default_rng(0).normal(size=(200, 2))
    >>> def turn(rows, strength, random):
    ...     return rows * [np.cos(strength), 1]
    >>> from sklearn.linear_model import RidgeClassifier
    >>> labels, model = rows[:, 0] > 0, RidgeClassifier()
    >>> augmentation(rows, turn, target=labels, strengths=[0.5, 3], estimator=model).changes_at
    3.0
    """
    tried = _require_sense(augment, options.strengths, options.copies, options.estimator)
    random = np.random.default_rng(options.seed)
    material: Material
    if options.target is None or isinstance(options.target, str):
        if isinstance(data, np.ndarray) or not all(
            isinstance(role, str | None) for role in (options.group, options.time)
        ):
            raise InputError(
                "Pass target, group and time as arrays for an array, and as column names for a "
                "table."
            )
        dataset = load_table(data, options)
        posed, as_pandas = pose_table(dataset), type(data).__module__.startswith("pandas")
        problem, material = posed.problem, Frames(posed.cells, posed.usable, as_pandas)
        name, notices = dataset.name, posed.notices
    else:
        if hasattr(data, "columns"):
            raise InputError("For a table, pass the target as the name of one of its columns.")
        name, notices = "array", []
        problem, material = pose_arrays(data, options.target, options.group, options.time, random)
        if len(problem.weights) < len(data):
            text = (
                f"The models used a sample of {len(problem.weights):,} of the {len(data):,} rows."
            )
            notices.append(Finding("sample", Level.NOTE, text))
    _, learn = material.with_copies([], problem.target, options.estimator)
    curve = Curve.measure(problem, learn, random, options.progress)
    laws, found = curve.laws(random), []
    for at, strength in enumerate(tried):
        if options.progress:
            options.progress("Trying strengths", at / len(tried))
        # Every strength gets the same random numbers, so that they differ by strength alone.
        generator = np.random.default_rng([options.seed, 1])
        made = [augment(material.fresh(), strength, generator) for _ in range(options.copies)]
        features, learn = material.with_copies(made, problem.target, options.estimator)
        seen = read_copies(problem, features, learn)
        labels = judge_labels(seen, curve, learn)
        gain, worth = measure_worth(curve, laws, learn, options.copies, generator)
        found.append(Strength(float(strength), labels, seen.changes, seen.unfamiliar, gain, worth))
    points = curve.points()
    return Augmentation(
        name, problem.metric, len(problem.weights), options.copies, problem.held_out, points,
        points[ADDED_AT], tuple(found),
        notices=most_severe_first([*blind_spots(curve, found), *notices]),
        describe=describe_augmentation,
    )  # fmt: skip


def _require_sense(
    augment: Callable[..., Any], strengths: Iterable[float], copies: int, estimator: Any
) -> list[float]:
    """The strengths, weakest first. Whole numbers stay whole, since they may count pixels."""
    try:
        inspect.signature(augment).bind("rows", "strength", "random")
    except (TypeError, ValueError):
        raise InputError(
            "The function must take three arguments: rows, strength and random."
        ) from None
    given = list(strengths) if isinstance(strengths, Iterable) else [strengths]
    values = numbers_of(given, "strengths")
    if values.ndim != 1 or not 1 <= len(values) <= _MOST_STRENGTHS or not np.isfinite(values).all():
        raise InputError(f"strengths must be from 1 to {_MOST_STRENGTHS} finite numbers.")
    if not isinstance(copies, int) or not 1 <= copies <= _MOST_COPIES:
        raise InputError(f"copies must be a whole number from 1 to {_MOST_COPIES}.")
    if estimator is not None and not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise InputError("The estimator must have fit and predict, as scikit-learn's do.")
    return sorted(set(given), key=lambda strength: (abs(strength), strength))
