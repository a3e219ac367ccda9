"""`plan learning-curve`: is more data worth buying?"""

import math
from typing import Any, Unpack

from tabwitness.commands.destinations import save_report
from tabwitness.commands.loading import Reading, examine
from tabwitness.commands.planning.problem import generator_of, pose_table, quick_learner
from tabwitness.commands.subject import PathLike, Subject
from tabwitness.errors import InputError
from tabwitness.evaluation.planning.curve import Curve
from tabwitness.evaluation.planning.forecast import LearningCurve, forecast
from tabwitness.modelling.features import encode
from tabwitness.scan.running import Progress
from tabwitness.stats.resampling import SEED


def plan_learning_curve(
    table: Any,
    *,
    target: str | None = None,
    error: float | None = None,
    metric: str | None = None,
    group: str | None = None,
    time: str | None = None,
    seed: int = SEED,
    passport: PathLike | None = None,
    html: PathLike | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> LearningCurve:
    if error is not None and not 0 < error < math.inf:
        raise InputError("--error must be a number above 0.")
    random, subject = generator_of(seed), Subject.of(table, passport)
    evidence = examine(subject, reading, {"target": target, "group": group, "time": time}, progress)
    posed = pose_table(evidence, metric)
    problem = posed.problem
    if error is not None and error >= 1 and problem.metric != "rmse":
        raise InputError("For classes, --error must be below 1. Write 0.05 for 5%.")
    features = encode({name: posed.cells[name] for name in posed.usable}, len(problem.weights))
    curve = Curve.measure(problem, quick_learner(features, problem.target), random, progress)
    result = forecast(
        curve, random, rows=posed.rows, error=error, name=evidence.name, target=posed.target,
        notices=posed.notices,
    )  # fmt: skip
    if html is not None:
        save_report(result, html, subject)
    return result
