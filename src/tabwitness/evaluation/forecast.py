"""Predictions of a series beside the naive and seasonal-naive forecasts, by MASE and WAPE."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.dataset.columns import numbers_of, read_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.forecasting.history import History
from tabwitness.forecasting.scores import Lead, Score, Scorer, scale_text
from tabwitness.forecasting.series import find_series, series_keys
from tabwitness.forecasting.steps import Steps
from tabwitness.levels import Level
from tabwitness.models.predictions import Predictions
from tabwitness.phrasing import counted, estimate_text, listing, number, quoted
from tabwitness.report.blocks import Block, Facts, Table
from tabwitness.stats.arrays import Floats, Ints, without_huge
from tabwitness.stats.cluster_robust import Dependence

# With no history, the first season only feeds the baseline. It may cost up to this share of rows.
_MOST_SPENT = 2 / 3
# Real series have noise, so a forecast with this fraction of the best naive error has seen them.
_TOO_ACCURATE = 0.05
# If the previous value has under this fraction of the best constant's error, rows are a series.
_PERSISTENT = 0.7


@dataclass(frozen=True)
class ForecastScores:
    horizon: int
    season: int | None  # in steps
    series_columns: tuple[str, ...]
    history_rows: int  # true values from before the first prediction
    history_gap: int  # steps without a true value between those and the first prediction
    rows: int  # on which the models are compared
    unscaled_rows: int  # of those, the ones that count in WAPE alone
    scores: tuple[Score, ...]  # the user's models come first
    lead: Lead

    @property
    def verdict(self) -> str:
        return f"MASE {self.scores[0]}, {counted(self.horizon, 'step')} ahead: {self.lead}."


def score_forecast(
    datasets: Sequence[Dataset],
    truth: str,
    models: dict[str, Floats],
    weights: Floats,
    horizon: int,
    season: int | None,
    recorded: Dataset | None = None,
) -> ForecastScores:
    """The first dataset has the predictions, and `weights` above 0 in the rows that are judged.

    The others, and its own rows before the first judged one, are history. So is `recorded`, which
    the user did not pass, so it is no error if it has no earlier values.
    """
    dataset, was_given = datasets[0], len(datasets) > 1
    datasets = [*datasets, recorded] if recorded else datasets
    values = np.concatenate([_truth(dataset, truth) for dataset in datasets])
    times = np.concatenate([dataset.row_keys.whole("times") for dataset in datasets])
    known = np.isfinite(values) & np.isfinite(times)
    steps, own = Steps.of(dataset, times[known]), known[: dataset.rows]
    names = find_series(dataset, own, steps.numbers[: own.sum()], values[: dataset.rows][own])
    keys = np.concatenate([series_keys(dataset, names) for dataset in datasets])
    # Of two rows for one step the last counts, and that must be the one with the prediction.
    rows = np.flatnonzero(known)[::-1]
    history = History.of(keys[rows], steps.numbers[::-1], values[rows])
    rows = rows[history.rows]
    places = np.flatnonzero(np.isin(rows, np.flatnonzero(weights)))
    if not len(places):
        raise InputError("No row with a prediction has a time. Pass another column to --time.")
    end = int(history.steps[places].min()) - 1
    scales = history.scales(past_season := history.season(season or steps.season, end))
    scales = history.at(history.latest(places, np.full(len(places), end)), scales)
    origins = history.steps[places] - horizon
    if has_history := not np.isnan(scales).all():
        # The model was fitted on all of the history, so the baselines may know it too.
        season, origins = past_season, np.maximum(origins, end)
    elif was_given:
        raise InputError(
            f"--history has too few earlier values of {quoted(truth)} for these series. It should "
            "contain the rows before the first prediction, such as the training set."
        )
    else:
        season, scales = _without_history(history, places, origins, season or steps.season)
    usable = history.latest(places, origins, 1 if has_history else season) >= 0
    places, origins, scales = places[usable], origins[usable], scales[usable]
    if np.isnan(scales).all():
        raise InputError(
            f"The series of {quoted(truth)} are too short or constant, so MASE cannot be "
            "computed. Pass more of the earlier rows with --history."
        )
    judged, baselines = rows[places], history.baselines(places, origins, season)
    scorer = Scorer.of(history, places, scales, horizon, weights[judged])
    forecasts = [(name, model[judged]) for name, model in models.items()]
    return ForecastScores(
        horizon=int(horizon),
        season=None if season == 1 else int(season),
        series_columns=names,
        history_rows=int(np.sum(history.steps <= end)) if has_history else 0,
        history_gap=end - int(history.steps[history.steps <= end].max()) if has_history else 0,
        rows=len(places),
        unscaled_rows=int(np.isnan(scales).sum()),
        scores=tuple(scorer.score(*model) for model in (*forecasts, *baselines.items())),
        lead=scorer.lead(*forecasts[0], baselines),
    )


def forecast_notices(forecast: ForecastScores) -> Iterator[Finding]:
    if forecast.history_gap > forecast.horizon:
        text = (
            f"The history ends {counted(forecast.history_gap + 1, 'step')} before the first "
            "prediction, so the naive forecasts use outdated values and are too easy to beat."
        )
        advice = "Add the rows in between, such as the validation set, with another --history."
        yield Finding("history-gap", Level.WARNING, text, advice=advice)
    mase = forecast.scores[0].mase
    if mase < _TOO_ACCURATE * (mase + forecast.lead.value):
        text = (
            f"The forecast has less than {_TOO_ACCURATE:.0%} of the error of the best naive "
            "forecast. Unless the series is that predictable, look for temporal leakage: an input "
            "that was not yet known when the forecast was made."
        )
        yield Finding("near-perfect", Level.WARNING, text)


def series_notices(predictions: Predictions, dependence: Dependence) -> Iterator[Finding]:
    """For a regression that was not declared a forecast, where the mean is too easy a baseline."""
    if dependence.times is None:
        return
    groups = np.zeros(len(dependence.times)) if dependence.groups is None else dependence.groups
    order = np.lexsort((dependence.times, groups))
    follows = (np.diff(groups[order]) == 0) & (np.diff(dependence.times[order]) > 0)
    if follows.mean() < 1 / 2:  # most rows have no previous value
        return
    truth, predicted = predictions.truth[order], predictions.scores.values[order, 0]
    naive, own, constant = (
        float(np.abs(truth[1:] - guess)[follows].mean())
        for guess in (truth[:-1], predicted[1:], np.median(truth))
    )
    if naive < _PERSISTENT * constant:
        text = (
            "Are these predictions forecasts? The rows are time series, so a constant is too easy "
            f"a baseline: repeating the previous value has an MAE of {number(naive)}, and the "
            f"model has {number(own)}."
        )
        advice = "If they are, pass --horizon to compare them with the naive forecasts."
        yield Finding("maybe-forecast", Level.QUESTION, text, advice=advice)


def _truth(dataset: Dataset, name: str) -> Floats:
    return without_huge(numbers_of(read_columns(dataset, [name])[name], name))


def _without_history(
    history: History, places: Ints, origins: Ints, expected: int | None
) -> tuple[int, Floats]:
    """The season and each place's scale, from the judged period itself."""
    last = int(history.steps.max())
    season = history.season(expected, last)
    if np.mean(history.latest(places, origins, season) < 0) > _MOST_SPENT:
        season = 1
    ends = history.latest(places, np.full(len(places), last))
    return season, history.scales(season)[ends]


def describe_forecast(forecast: ForecastScores) -> list[Block]:
    rows = [
        (score.model, str(score), estimate_text(score.wape, share=True) if score.wape else "")
        for score in forecast.scores
    ]
    table = Table(("", "MASE", "WAPE"), rows, frozenset([1, 2]))
    return [table, Facts(list(_basis(forecast)))]


def _basis(forecast: ForecastScores) -> Iterator[tuple[str, str]]:
    within = f" of the same {listing(forecast.series_columns)}" if forecast.series_columns else ""
    ahead = counted(forecast.horizon, "step")
    text = f"are made {ahead} ahead (--horizon), from earlier values{within}"
    if forecast.history_rows and forecast.horizon > 1:
        text += ". They know all of the history, so the first ones look fewer steps ahead"
    yield "Naive forecasts", text
    scale = scale_text(forecast.season or 1)
    if forecast.history_rows:
        yield "Scale", f"{scale}, in {counted(forecast.history_rows, 'earlier row')}"
    else:
        remedy = "For the usual MASE, pass the training set with --history"
        yield "Scale", f"{scale}, in these rows themselves. {remedy}"
    text = f"{counted(forecast.rows, 'row')} that have an earlier value for the naive forecasts"
    if forecast.unscaled_rows:
        text += f"; {forecast.unscaled_rows:,} of them have no MASE scale and count only in WAPE"
    yield "Compared on", text
