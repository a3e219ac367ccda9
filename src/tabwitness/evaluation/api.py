"""`evaluate`: metrics for a model's predictions, with confidence intervals and baselines."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tabwitness.checks.loading import load_dataset
from tabwitness.checks.reading_findings import reading_notices
from tabwitness.checks.second_reading import other_reading
from tabwitness.dataset.columns import is_labelled, listed
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import require_column
from tabwitness.dataset.partial_scan import Needs
from tabwitness.dataset.roles.dependence import dependence_notices, read_dependence
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.evaluation.analysis import Rows, judge
from tabwitness.evaluation.forecast import forecast_notices, score_forecast, series_notices
from tabwitness.evaluation.input_findings import lineage_notices, missing_notices, task_notices
from tabwitness.evaluation.next_step import after_evaluation
from tabwitness.evaluation.options import EvaluateOptions
from tabwitness.evaluation.reading import (
    Told,
    is_regression,
    read_classes,
    read_quantities,
    require_roles,
)
from tabwitness.evaluation.request import Request
from tabwitness.evaluation.result import Evaluation
from tabwitness.evaluation.scores import Cells, as_quantity, read_cells
from tabwitness.evaluation.slice_conditions import slice_columns
from tabwitness.evaluation.verdict import recommendation_of
from tabwitness.findings import Finding, most_severe_first
from tabwitness.forecasting.steps import require_steps
from tabwitness.in_memory.arrays import with_arrays
from tabwitness.jobs import job
from tabwitness.levels import Level
from tabwitness.models.classes import places_among
from tabwitness.models.label_case import case_notices
from tabwitness.models.labels import spelt
from tabwitness.models.predictions import Predictions
from tabwitness.passports.lineage import part_of
from tabwitness.phrasing import counted, listing, number, quoted
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import LARGEST, Floats, Mask, without_huge
from tabwitness.story.matching import match_rows

_MAY_BE_ARRAYS = ("truth", "score", "versus", "group", "time", "weight", "by", "checked")


@job(EvaluateOptions, then=after_evaluation)
def evaluate(table: Any = None, *, options: EvaluateOptions) -> Evaluation:
    """Score a model's predictions, with 95% confidence intervals and a baseline for each metric.

    `score` is one column of probabilities, predicted classes or predicted numbers, or a column for
    each class in sorted order. `versus` is a second model on the same rows. The model must not have
    been trained on these rows. An array, a list or a Series can be passed in place of any column,
    and then no table is needed. A forecast is also scored by MASE and WAPE, against the naive and
    seasonal-naive forecasts. Raises InputError on bad input.

    >>> import polars as pl
    >>> rows = pl.DataFrame({"sold": [0, 0, 1, 1], "p": [0.1, 0.4, 0.35, 0.8]})
    >>> result = evaluate(rows, truth="sold", score="p")
    >>> result.positive, result.metrics["roc_auc"].value
    ('1', 0.75)
    """
    given = {name: getattr(options, name) for name in _MAY_BE_ARRAYS}
    source, columns = with_arrays(TableSource.of(table, options.passport), given, options.reading)
    options = replace(options, **columns)
    scores, rivals, by = (listed(names) for names in (options.score, options.versus, options.by))
    task = options.task and options.task.lower()
    if task not in (None, "classification", "regression"):
        raise InputError("--task must be classification or regression.")
    if options.label_noise is not None and options.checked is not None:
        raise InputError(
            "--label-noise states the label noise and --checked measures it. Pass only one of them."
        )
    require_steps(options.horizon, "--horizon")
    require_steps(options.season, "--season")
    given_history = options.history
    earlier = given_history if isinstance(given_history, list | tuple) else [given_history]
    is_forecast = bool(options.horizon or options.season or earlier)
    if is_forecast and task == "classification":
        raise InputError(
            "--horizon, --history and --season apply to regression, not to classification."
        )
    request = Request(
        options.weight, options.threshold, options.recall, options.cost_fp, options.cost_fn,
        options.prevalence, options.label_noise,
        listed(options.trained_weight), listed(options.trained_share), options.capacity,
    )  # fmt: skip
    used = {options.truth, options.weight, options.checked, *scores, *rivals, *by}
    # Rows are matched on all their cells, and a forecast's baselines look at every column.
    whole = is_forecast or options.made_from is not None or source.passport.table.task == "forecast"
    needs = None if whole else Needs(used.__contains__)
    dataset = load_dataset(
        source,
        options.reading,
        options.roles,
        options.progress,
        uses=used.__contains__,
        needs=needs,
    )
    part = None
    if options.made_from is not None:
        from tabwitness.evaluation import made_from  # slow to import

        part = made_from.load_part(options)
        dataset = made_from.with_roles_of(part, dataset, options)
    single = {"--truth": options.truth, "--weight": options.weight, "--checked": options.checked}
    named = [(option, name) for option, name in single.items() if name is not None]
    for option, name in [*named, *(("--by", name) for name in by)]:
        require_column(name, dataset.names, option)
    models = [scores, rivals] if rivals else [scores]
    for option, names in zip(("--score", "--versus"), models, strict=False):
        require_roles(dataset, options.truth, names, option)
    roles = [*(name for _, name in named), *scores, *rivals]
    told = Told(
        options.logits,
        options.ranks,
        None if options.positive is None else str(options.positive),
        spelt(options.classes),
    )

    match = part and match_rows(dataset, part, options.truth, [*scores, *rivals])
    history = [_load_history(past, dataset, options) for past in earlier]

    in_split = part_of((part or dataset).passport)

    def answer(dataset: Dataset) -> Evaluation:
        cells = read_cells(dataset, roles, by)
        regression = (
            task != "classification"
            if task or is_forecast
            else is_regression(dataset, cells, options.truth, models, told)
        )
        first, second = _read_models(dataset, cells, options.truth, models, told, regression)
        paired = first
        if second:
            unpaired = np.where(second.scores.known[:, None], first.scores.values, np.nan)
            paired = replace(first, scores=replace(first.scores, values=unpaired))
        weights = (
            _read_weights(cells[options.weight], options.weight, paired.known)
            if options.weight
            else np.ones(dataset.rows)
        )
        kept = paired.known & (weights > 0)
        if kept.sum() < 2:
            raise InputError(
                f"There {'is' if kept.any() else 'are'} {counted(int(kept.sum()), 'row')} with "
                "both a true value and a prediction, and a confidence interval needs at least two."
            )
        unrelated = [name for name in roles if name not in (options.group, options.time)]
        dependence = read_dependence(dataset, unrelated).take(kept)
        rows = Rows(
            first.take(kept),
            weights[kept] / weights[kept].mean(),
            dependence,
            second.scores.take(kept) if second else None,
            _read_checked(dataset, cells, options.checked, first)[kept]
            if options.checked
            else None,
            {name: _sliceable(cells[name], name).filter(kept) for name in by},
            (part and match and made_from.features_of(part, match, kept, roles))
            or slice_columns(dataset, np.flatnonzero(kept), roles),
        )
        result = judge(dataset.name, rows, request)
        of_series: list[Finding] = []
        if is_forecast or (regression and dataset.passport.task == "forecast"):
            predicted = {
                predictions.scores.columns[0]: predictions.scores.values[:, 0]
                for predictions in (first, second)
                if predictions
            }
            recorded = None
            if part and match and not history and not match.recoded:
                recorded = made_from.history_of(part, dataset, options.truth)
            try:
                forecast = score_forecast(
                    [dataset, *history], options.truth, predicted, weights * kept,
                    options.horizon or 1, options.season, recorded,
                )  # fmt: skip
                result = replace(result, forecast=forecast)
                of_series += forecast_notices(forecast)
            except InputError as why:
                if is_forecast:
                    raise
                of_series = [
                    Finding(
                        "forecast", Level.NOTE, f"The naive forecasts could not be computed. {why}"
                    )
                ]
        elif regression:
            of_series += series_notices(rows.predictions, dependence)
        verbatim = {*roles, *(name for name in by if is_labelled(dataset.by_name[name]))}
        verbatim -= {options.truth, options.checked} if regression else set()
        notices = [
            *lineage_notices(dataset, options.weight),
            *result.notices,
            *of_series,
            *(() if task or is_forecast else task_notices(rows.predictions)),
            *(() if told.classes else case_notices(cells, first)),
            *missing_notices(paired),
            *reading_notices(dataset, [*roles, *by], verbatim),
            *dependence_notices(dependence),
        ]
        result = replace(
            result, notices=most_severe_first(notices), roles=dataset.roles, part=in_split
        )
        return replace(result, recommendation=recommendation_of(result))

    result, judged = answer(dataset), [options.truth, *scores, *rivals]
    kept = judged[1:] if result.task == "regression" else judged
    result = replace(result, other_reading=other_reading(dataset, result, answer, judged, kept))
    return made_from.with_story(result, dataset, part, match, options) if part and match else result


def _load_history(table: Any, dataset: Dataset, options: EvaluateOptions) -> Dataset:
    source, time_columns = TableSource.of(table, None), dataset.time_columns
    reading = {} if source.is_frame else options.reading
    history = load_dataset(source, reading, {}, options.progress)
    for name in (options.truth, *time_columns, *dataset.roles.declared, *dataset.series_columns):
        if name not in history.by_name:
            raise InputError(f"{history.name} has no column {quoted(name)}, which --history needs.")
    if time_columns and history.time_columns != time_columns:
        history = load_dataset(source, reading, {"time": time_columns[0]}, options.progress)
    return history


def _read_models(
    dataset: Dataset,
    cells: Cells,
    truth: str,
    models: Sequence[Sequence[str]],
    told: Told,
    regression: bool,
) -> tuple[Predictions, Predictions | None]:
    """The second model, if there is one, has the first one's classes in its order."""
    read = read_quantities if regression else read_classes
    first = read(dataset, cells, truth, models[0], told)
    if len(models) == 1:
        return first, None
    if regression:
        return first, read(dataset, cells, truth, models[1], told)
    usual = first.classes[1] if first.task == "binary" else None
    second = read_classes(dataset, cells, truth, models[1], told, usual)
    return first, second.in_order_of(first.classes)


def _read_weights(cells: pl.Series, name: str, judged: Mask) -> Floats:
    remedy = "Give every evaluated row a weight of 0 or more."
    if not cells.dtype.is_numeric():
        raise InputError(f"{quoted(name)} is not numeric. {remedy}")
    weights = as_floats(cells)
    if (wrong := judged & ~((weights >= 0) & (weights < LARGEST))).any():
        row = int(wrong.argmax())
        held = "missing" if np.isnan(weights[row]) else number(weights[row], 6)
        raise InputError(f"{quoted(name)} is {held} in row {row + 1:,}. {remedy}")
    return np.nan_to_num(weights)


def _read_checked(dataset: Dataset, cells: Cells, name: str, predictions: Predictions) -> Floats:
    trusted = _sliceable(cells[name], name)
    if not predictions.classes:
        trusted = as_quantity(dataset, name, cells)
        if not trusted.dtype.is_numeric():
            raise InputError(f"{quoted(name)} must be numeric, like the --truth column.")
        return without_huge(as_floats(trusted))
    places, unknown = places_among(trusted, predictions.classes)
    if unknown:
        raise InputError(
            f"{quoted(name)} contains {listing(map(quoted, unknown))}, which the --truth column "
            "does not. Enter the verified class of each checked row, and leave the other rows "
            "empty."
        )
    return places


def _sliceable(cells: pl.Series, name: str) -> pl.Series:
    if cells.dtype.is_nested():
        raise InputError(
            f"{quoted(name)} contains lists or records. Pass a column of plain values."
        )
    return cells
