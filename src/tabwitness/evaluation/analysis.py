"""One evaluation, from the rows and the request to the result."""

from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tabwitness.errors import InputError
from tabwitness.evaluation import baselines as bounds
from tabwitness.evaluation import curves
from tabwitness.evaluation.class_weights import Correction, trained_weights, without_weights
from tabwitness.evaluation.confusion import score_classes
from tabwitness.evaluation.findings import review
from tabwitness.evaluation.intervals import interval_of
from tabwitness.evaluation.lift import DECILES, capacity_of, deciles_of, taken_at
from tabwitness.evaluation.metrics import Trial, measure
from tabwitness.evaluation.paired import compare_models
from tabwitness.evaluation.panel import compare_by_series
from tabwitness.evaluation.reliability import reliability_plot
from tabwitness.evaluation.report import describe_evaluation
from tabwitness.evaluation.request import Request
from tabwitness.evaluation.result import AtPrevalence, Evaluation
from tabwitness.evaluation.saving import cost_difference, cost_of, policy_of
from tabwitness.evaluation.slice_conditions import SliceColumns
from tabwitness.evaluation.slices import slice_by
from tabwitness.evaluation.thresholds import (
    Source,
    cut_for_capacity,
    cut_for_recall,
    describe_threshold,
)
from tabwitness.evaluation.weak_slices import find_weak_slices
from tabwitness.models.predictions import Predictions, Scores
from tabwitness.phrasing import listing
from tabwitness.report.blocks import Plot
from tabwitness.stats.arrays import Floats
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean, effective_rows

_HEADLINES = {"binary": ("roc_auc", "accuracy"), "multiclass": ("accuracy", "roc_auc")}


@dataclass(frozen=True)
class Rows:
    """The rows that can be judged."""

    predictions: Predictions
    weights: Floats
    dependence: Dependence
    versus: Scores | None = None
    checked: Floats | None = None
    by: dict[str, pl.Series] = field(default_factory=dict)
    features: SliceColumns | None = None  # to search for weak slices


def judge(name: str, rows: Rows, request: Request) -> Evaluation:
    request.require_fit(rows.predictions)
    # BLAS gains nothing on single vectors, and its idle threads would spin on the other core.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as beside:
        return _judge(name, rows, request, beside)


def _judge(name: str, rows: Rows, request: Request, beside: Executor) -> Evaluation:
    """What does not need the metrics is worked out `beside` them."""
    dependence, task = rows.dependence, rows.predictions.task
    as_is = trial = Trial(rows.predictions, rows.weights)
    undone = trained_weights(trial, request.trained_weight, request.trained_share)
    if undone is not None:
        trial = _with_scores(trial, without_weights(trial.predictions.scores, undone))
    trial, source = _with_threshold(trial, request)
    rival = rival_source = None
    if rows.versus:
        rival, rival_source = _with_threshold(_with_scores(trial, rows.versus), request)

    ranking = trial.binary_ranking
    has_deciles = ranking and len(ranking.steps) >= DECILES
    classes = beside.submit(score_classes, trial, dependence)
    deciles = beside.submit(deciles_of, ranking, dependence) if ranking and has_deciles else None
    weak_slices = rows.features and beside.submit(
        find_weak_slices, trial, dependence, rows.features
    )

    drawn, label = curves.RankingCurves(), listing(trial.predictions.scores.columns, 1)
    names = trial.predictions.classes if task == "multiclass" else (label, label)
    means = measure(trial, watch=lambda place, ranking: drawn.add(names[place], ranking))
    rival_means = measure(rival) if rival else means
    headlines: tuple[str, ...] = _HEADLINES.get(task, ("rmse",))
    if rows.predictions.scores.are_hard or (rows.versus and rows.versus.are_hard):
        headlines = ("accuracy", "roc_auc")  # any probabilities would beat them on AUC
    metric = next(
        (headline for headline in headlines if headline in means and headline in rival_means), None
    )
    if metric is None:
        raise InputError(
            "Ranks can only be evaluated if both classes are present, or with --threshold."
        )
    metrics = {name: interval_of(name, mean, dependence) for name, mean in means.items()}
    baselines = {name: score for name, score in bounds.baselines_of(trial).items() if name in means}

    correction = versus = None
    if undone is not None:
        before = interval_of("brier", measure(as_is, ["brier"])["brier"], dependence)
        correction = Correction(tuple(undone.tolist()), before, metrics["brier"])
    if rival:
        columns = rival.predictions.scores.columns
        versus = compare_models(means, rival_means, columns, metric, dependence)
        versus = replace(versus, by_series=compare_by_series(trial, rival, dependence))
    limit = request.capacity_in(len(trial.weights))
    capacity = threshold = policy = None
    if ranking and limit:
        capacity = capacity_of(trial, ranking, dependence, limit, cut_for_capacity(trial, limit))
    if source:
        # The cheapest threshold in hindsight may be past the capacity.
        unlimited = None if limit else request.costs
        threshold = describe_threshold(trial, dependence, source, unlimited, request.recall)
    if threshold and (costs := request.costs):
        flagged = _flagged(trial, source, limit)
        policy = policy_of(trial, flagged, costs, dependence, limited=bool(limit))
        threshold = replace(threshold, cost=policy.cost, cost_of_nothing=policy.constant_cost)
        # Predicted classes cannot be held to a capacity, so their cost would not be comparable.
        if versus and rival and rival.decisions is not None and (rival_source or not limit):
            by_rival = _flagged(rival, rival_source, limit)
            difference = cost_of(trial, flagged, costs).minus(cost_of(rival, by_rival, costs))
            versus = replace(
                versus,
                policy=policy_of(rival, by_rival, costs, dependence, limited=bool(limit)),
                cost_difference=cost_difference(difference, costs, dependence),
            )
    result = Evaluation(
        name=name,
        task=task,
        truth=trial.predictions.truth_column,
        scores=trial.predictions.scores.columns,
        rows=len(trial.weights),
        effective_rows=effective_rows(trial.weights),
        weight=request.weight,
        intervals=str(dependence),
        metric=metric,
        metrics=metrics,
        baselines=baselines,
        ceiling=_ceiling(trial, rows, request),
        classes=classes.result(),
        threshold=threshold,
        policy=policy,
        capacity=capacity,
        deciles=deciles.result() if deciles else (),
        at_prevalence=_at_prevalence(trial, means, dependence, request.prevalence),
        correction=correction,
        slices=slice_by(
            trial, dependence, metric, rows.by, means[metric].value - baselines[metric]
        ),
        weak_slices=weak_slices.result() if weak_slices else None,
        versus=versus,
        plots=(),
        notices=(),
        describe=describe_evaluation,
    )
    notices = beside.submit(lambda: tuple(review(result, trial, dependence)))
    others = {"Uncorrected": as_is} if correction else {}
    others |= {listing(rival.predictions.scores.columns, 1): rival} if rival else {}
    plots = _plots(result, drawn, {label: trial}, others, dependence, request)
    return replace(result, plots=tuple(plots), notices=notices.result())


def _with_scores(trial: Trial, scores: Scores) -> Trial:
    return Trial(replace(trial.predictions, scores=scores), trial.weights)


def _with_threshold(trial: Trial, request: Request) -> tuple[Trial, Source | None]:
    scores = trial.predictions.scores
    if trial.predictions.task != "binary" or scores.form == "labels":
        return trial, None
    if request.threshold is not None:
        return replace(trial, threshold=request.threshold), "given"
    if request.recall is not None:
        return replace(trial, threshold=cut_for_recall(trial, request.recall)), "recall"
    if limit := request.capacity_in(len(trial.weights)):
        cut = cut_for_capacity(trial, limit)
        # A capacity need not be filled with rows that cost more to flag than to leave.
        if not (request.costs and scores.are_probabilities and request.costs.threshold > cut):
            return replace(trial, threshold=cut), "capacity"
    if not scores.are_probabilities:
        return replace(trial, threshold=np.nan), None
    if request.costs:
        return replace(trial, threshold=request.costs.threshold), "costs"
    return trial, "default"


def _flagged(trial: Trial, source: Source | None, limit: int | None) -> Floats:
    """1 for a row that is flagged. Rows that tie for the last places of a capacity share them."""
    if source == "capacity" and limit and (ranking := trial.binary_ranking):
        return taken_at(ranking, limit / len(trial.weights))[ranking.steps]
    return np.asarray(trial.decisions, np.float64)


def _ceiling(trial: Trial, rows: Rows, request: Request) -> bounds.Ceiling | None:
    if rows.checked is not None:
        return bounds.checked_ceiling(trial, rows.checked, rows.dependence)
    return (
        None if request.label_noise is None else bounds.stated_ceiling(trial, request.label_noise)
    )


def _at_prevalence(
    trial: Trial, means: dict[str, Mean], dependence: Dependence, prevalence: float | None
) -> AtPrevalence | None:
    if prevalence is None:
        return None
    if trial.binary_ranking is None:
        raise InputError("--prevalence needs rows of both classes.")
    ranked = trial.binary_ranking.average_precision(prevalence)
    precision = None
    if "precision" in means:
        found, spared = means["recall"], means["specificity"]
        hits, alarms = prevalence * found.value, (1 - prevalence) * (1 - spared.value)
        moves = prevalence * alarms * found.influence + (1 - prevalence) * hits * spared.influence
        mean = Mean(hits / (hits + alarms), moves / (hits + alarms) ** 2, means["precision"].mass)
        precision = interval_of("average_precision", mean, dependence)
    return AtPrevalence(prevalence, interval_of("average_precision", ranked, dependence), precision)


def _plots(
    result: Evaluation,
    drawn: curves.RankingCurves,
    own: dict[str, Trial],
    others: dict[str, Trial],
    dependence: Dependence,
    request: Request,
) -> list[Plot]:
    ((label, trial),) = own.items()
    if result.task == "regression":
        return curves.error_plots(trial, dependence)
    ranking = trial.binary_ranking
    if result.versus:
        name, rival = list(others.items())[-1]
        if rival.binary_ranking:
            drawn.add(name, rival.binary_ranking)
    if ranking and request.prevalence:
        drawn.add_precision(label, ranking, request.prevalence)
    values = {name: estimate.value for name, estimate in result.metrics.items()}
    plots = drawn.plots(values, ranking.prevalence if ranking else None)
    series = [
        curves.reliability_of(name, trial, dependence)
        for name, trial in (*own.items(), *reversed(others.items()))
        if trial.predictions.scores.are_probabilities
    ]
    if series:
        caption = "Calibration curve"
        if result.task == "multiclass":
            caption += " of the predicted class"
        plots.append(reliability_plot(series, caption))
    if result.deciles:
        plots += curves.lift_plots(result.deciles, label)
    if ranking and request.costs and result.policy:
        plots.append(curves.cost_plot(trial, ranking, request.costs, result.policy))
    return plots
