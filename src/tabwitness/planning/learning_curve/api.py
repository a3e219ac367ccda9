"""`plan learning-curve`: is more data worth buying? A forecast from the measured curve."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tabwitness.errors import InputError
from tabwitness.findings import Finding, most_severe_first
from tabwitness.jobs import job, load_table
from tabwitness.levels import Level
from tabwitness.models.features import encode
from tabwitness.planning.learning_curve.curve import Curve, Point
from tabwitness.planning.learning_curve.reading import pose_table, quick_learner
from tabwitness.planning.learning_curve.report import describe_forecast
from tabwitness.planning.learning_curve.result import LearningCurve, Need, Outlook
from tabwitness.planning.options import LearningCurveOptions
from tabwitness.stats.power_law import HORIZON, Laws, PowerLaw, interval_of

# Points that lie this many times their noise from the best law follow some other curve.
_POOR_FIT = 2.0


@job(LearningCurveOptions)
def plan_learning_curve(table: Any, options: LearningCurveOptions) -> LearningCurve:
    if options.error is not None and not 0 < options.error < math.inf:
        raise InputError("--error must be a number above 0.")
    dataset, random = load_table(table, options), np.random.default_rng(options.seed)
    posed = pose_table(dataset, options.metric)
    problem = posed.problem
    if options.error is not None and options.error >= 1 and problem.metric != "rmse":
        raise InputError("For classes, --error must be below 1. Write 0.05 for 5%.")
    features = encode({name: posed.cells[name] for name in posed.usable}, len(problem.weights))
    learn = quick_learner(features, problem.target)
    curve = Curve.measure(problem, learn, random, options.progress)
    return forecast(
        curve, random, rows=posed.rows, error=options.error, name=dataset.name, target=posed.target,
        notices=posed.notices,
    )  # fmt: skip


def forecast(
    curve: Curve,
    random: np.random.Generator,
    *,
    rows: int,
    error: float | None = None,
    name: str = "table",
    target: str = "target",
    notices: Sequence[Finding] = (),
) -> LearningCurve:
    problem, laws = curve.problem, curve.laws(random)
    law, horizon, points = laws.central(), HORIZON * curve.sizes[-1], curve.points()

    def point(size: int) -> Point:
        return Point(size, curve.bounded(interval_of(law.at(size), laws.errors_at(size))))

    ahead = [times * rows for times in (2, 4) if times * rows < horizon]
    return LearningCurve(
        name=name,
        target=target,
        metric=problem.metric,
        rows=rows,
        held_out=problem.held_out,
        baseline=problem.baseline,
        points=points,
        law=law,
        exponent=interval_of(law.exponent, laws.exponents),
        floor=curve.bounded(interval_of(law.floor, laws.errors_at(np.inf))),
        horizon=horizon,
        now=point(rows) if rows <= horizon else None,
        forecasts=tuple(map(point, [*ahead, horizon])),
        band=tuple(point(round(size)) for size in np.geomspace(curve.sizes[0], horizon, 30)),
        needed=None if error is None else _need(laws, law, error, rows, curve.sizes[0]),
        notices=most_severe_first([*_caveats(curve, laws), *notices]),
        describe=describe_forecast,
    )


def _need(laws: Laws, law: PowerLaw, error: float, rows: int, fewest: int) -> Need:
    horizon = HORIZON * laws.rows
    found = interval_of(law.rows_for(error), laws.rows_for(error))
    outlook: Outlook = "within-reach"
    if math.isinf(found.low):
        outlook = "out-of-reach"
    elif math.isinf(found.value):
        outlook = "unlikely"
    elif found.value > horizon:
        outlook = "too-far"
    elif found.high <= min(rows, horizon):
        outlook = "reached"
    elif found.value <= rows:
        outlook = "probably-reached"

    def whole(size: float) -> int | None:
        return None if size > horizon else max(fewest, math.ceil(size))

    low = None if math.isinf(found.low) else whole(min(found.low, horizon))
    return Need(error, outlook, whole(found.value), low, whole(found.high))


def _caveats(curve: Curve, laws: Laws) -> Iterator[Finding]:
    if curve.lead.low <= 0:
        text = (
            "The model is not significantly better than the baseline of a constant prediction. "
            "The error may only start to fall with more rows, which this forecast cannot predict."
        )
        if curve.problem.metric == "error-rate":
            text += " For a rare class, try --metric brier."
        yield Finding("no-skill", Level.WARNING, text)
    if laws.misfit > _POOR_FIT:
        text = (
            "The measured errors do not follow a power law. The confidence intervals are "
            "widened, but remain approximate."
        )
        yield Finding("poor-fit", Level.WARNING, text)
    if curve.problem.dependence.times is not None:
        text = (
            "The forecast assumes more history from the same distribution, and does not allow "
            "for drift."
        )
        yield Finding("time", Level.NOTE, text)
