"""A rolling-origin backtest (time series cross-validation) of a table's target."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.dataset.columns import numbers_of, read_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.forecasting.history import FEWEST_CHANGES, History
from tabwitness.forecasting.lags import (
    Lags,
    as_input,
    calendar_of,
    follows_calendar,
    holds_later_target,
)
from tabwitness.forecasting.result import Backtest, Horizon
from tabwitness.forecasting.scores import Scorer
from tabwitness.forecasting.series import find_series, series_keys
from tabwitness.forecasting.steps import Steps
from tabwitness.models.folds import FUTURE_SHARE
from tabwitness.models.quick import fit
from tabwitness.models.target import Target
from tabwitness.phrasing import counted, quoted
from tabwitness.scan.sample import lottery
from tabwitness.stats.arrays import Floats, Hashes, Ints, without_huge
from tabwitness.stats.resampling import SEED

TREES = "trees"
MOST_HORIZON = 1000
# These keep the backtest to seconds and a few hundred megabytes, however long the table is.
_MOST_ROWS, _MOST_CELLS, _MOST_FORECASTS, _MOST_TRAINED = 200_000, 4_000_000, 60_000, 20_000
_MOST_COLUMNS = 100
# A long table loses series until this many are left, and only then its earliest steps.
_FEWEST_SERIES = 50
_FEWEST_TESTED, _FEWEST_TRAINED = 4, 8
_REFITS = 3
# Trees fit squared errors, but are judged on absolute ones, so the wildest moves are cut back.
_WILDEST = 0.01
_MOST_SHOWN_HORIZONS = 24


@dataclass(frozen=True)
class _Panel:
    history: History
    series_columns: tuple[str, ...]
    rows: Ints  # of the table, for each place in the history
    times: Floats
    season: int | None
    sampled: bool
    repeated_rows: int


def backtest(
    dataset: Dataset, horizon: int, season: int | None = None, leaking: Collection[str] = ()
) -> Backtest:
    """Each of the last steps is forecast from 1 to `horizon` steps before it.

    The `leaking` columns hold what had not happened yet, so no lag makes them safe.
    """
    target = dataset.passport.target
    if target is None or target not in dataset.by_name:
        raise InputError("--horizon needs a column to forecast. Pass it to --target.")
    if horizon > MOST_HORIZON:
        raise InputError(
            f"--horizon can be at most {MOST_HORIZON:,} steps. Aggregate the data to longer time "
            "steps."
        )
    panel = _read_panel(dataset, target)
    history, distinct = panel.history, np.unique(panel.history.steps)
    first = int(
        distinct[-min(max(round(FUTURE_SHARE * len(distinct)), _FEWEST_TESTED), len(distinct))]
    )
    if (before := first - int(distinct[0])) < horizon + FEWEST_CHANGES:
        raise InputError(
            f"{quoted(target)} has {counted(before, 'time step')} before the test period, and a "
            f"horizon of {horizon:,} needs {horizon + FEWEST_CHANGES:,}. Pass a shorter "
            "--horizon, or add more history."
        )
    season = history.season(season or panel.season, first - horizon)
    lags, unused = _make_lags(dataset, panel, season, horizon, first - horizon, leaking)
    tested = np.flatnonzero(history.steps >= first)
    draws = lottery(history.series[tested] * 2**32 + history.steps[tested])
    tested = tested[draws * len(tested) * horizon < _MOST_FORECASTS]
    # Every horizon is scored on the same rows: those that have a scale at the earliest origin.
    scaled = ~np.isnan(
        history.at(history.latest(tested, history.steps[tested] - horizon), lags.scales)
    )
    if not scaled.any():
        raise InputError(
            f"MASE cannot be computed: every series of {quoted(target)} is constant, or has fewer "
            "than five consecutive values before the test period. Check --target, --time and "
            "--group."
        )
    places, ahead = (
        np.repeat(tested[scaled], horizon),
        np.tile(np.arange(horizon) + 1, scaled.sum()),
    )
    origins = history.steps[places] - ahead
    baselines = history.baselines(places, origins, season)
    cutoffs = np.linspace(first - horizon, distinct[-1], _REFITS, endpoint=False).astype(np.int64)
    forecasts = baselines | {TREES: _forecast(lags, places, origins, cutoffs, horizon)}
    truth, scales = history.values[places], lags.scales[history.latest(places, origins)]

    def at_horizon(reach: int) -> Horizon:
        chosen = slice(reach - 1, None, horizon)
        own = Scorer.of(history, places[chosen], scales[chosen], reach)
        return Horizon(
            reach, tuple(own.score(name, forecast[chosen]) for name, forecast in forecasts.items())
        )

    overall = Scorer.of(history, places, scales, horizon)
    shown = np.unique(np.linspace(1, horizon, _MOST_SHOWN_HORIZONS).round().astype(int)).tolist()
    lines = {"row": panel.rows[places] + 1, "horizon": ahead, "truth": truth, "scale": scales}
    return Backtest(
        target=target,
        horizon=int(horizon),
        season=None if season == 1 else int(season),
        series_columns=panel.series_columns,
        series=len(np.unique(history.series[places])),
        rows=int(scaled.sum()),
        unscaled_rows=int((~scaled).sum()),
        repeated_rows=panel.repeated_rows,
        steps=int(distinct[-1]) - first + 1,
        sampled=panel.sampled or len(tested) < int(np.sum(history.steps >= first)),
        lagged=tuple(
            name for name in lags.columns if name not in (*lags.known_ahead, *panel.series_columns)
        ),
        known_ahead=tuple(lags.known_ahead),
        unused=unused,
        scores=tuple(overall.score(name, forecast) for name, forecast in forecasts.items()),
        by_horizon=tuple(map(at_horizon, shown)),
        lead=overall.lead(TREES, forecasts[TREES], baselines),
        forecasts=pl.DataFrame(lines | forecasts),
    )


def _read_panel(dataset: Dataset, target: str) -> _Panel:
    """Lags need unbroken series, which the audit's sample of rows does not have."""
    values = without_huge(numbers_of(read_columns(dataset, [target])[target], target))
    times = dataset.row_keys.whole("times")
    known = np.isfinite(values) & np.isfinite(times)
    if np.isnan(values).all() or target in dataset.time_columns:
        raise InputError(f"{quoted(target)} has no values to forecast. Check --target and --time.")
    steps, values = Steps.of(dataset, times[known]), values[known]
    names = find_series(dataset, known, steps.numbers, values)
    keys = series_keys(dataset, names)[known]
    most = min(_MOST_ROWS, _MOST_CELLS // min(len(dataset.columns), _MOST_COLUMNS))
    kept = _whole_series(keys, steps.numbers, most)
    history = History.of(keys[kept], steps.numbers[kept], values[kept])
    rows = np.flatnonzero(known)[kept[history.rows]]
    return _Panel(
        history,
        names,
        rows,
        times[rows],
        steps.season,
        len(kept) < len(keys),
        len(kept) - len(rows),
    )


def _whole_series(keys: Hashes, steps: Ints, most: int) -> Ints:
    """About `most` rows: of series that are drawn at random, and of their latest steps."""
    if len(keys) <= most:
        return np.arange(len(keys))
    draws = lottery(keys)
    distinct = np.unique(draws)
    count = max(_FEWEST_SERIES, len(distinct) * most // len(keys))
    kept = np.flatnonzero(draws <= distinct[:count][-1])
    return kept[steps[kept] >= int(np.sort(steps[kept])[-most:][0])]


def _make_lags(
    dataset: Dataset, panel: _Panel, season: int, horizon: int, until: int, leaking: Collection[str]
) -> tuple[Lags, tuple[str, ...]]:
    """With the columns that cannot be used. Only the steps up to `until` decide which are which."""
    history, past = panel.history, panel.history.steps <= until
    known_at = {
        column.name: column.screened.declared.known_at
        for column in dataset.columns
        if column.type not in ("array", "object")
        and column.name not in (dataset.passport.target, *dataset.time_columns)
    }
    names = sorted(known_at, key=lambda name: known_at[name] != "before")[:_MOST_COLUMNS]
    rows, back = np.unique(panel.rows, return_inverse=True)

    def own_rows(batch: tuple[int, dict[str, pl.Series]]) -> dict[str, pl.Series]:
        offset, cells = batch
        start, stop = np.searchsorted(rows, [offset, offset + len(next(iter(cells.values())))])
        return {name: cells[name].gather(rows[start:stop] - offset) for name in names}

    batches = dataset.all_cells().map(own_rows).gathered()
    calendar = [(history.steps % season).astype(np.float64)]
    if dataset.timeline and dataset.timeline.kind != "number":
        calendar += calendar_of(panel.times)
    columns, known_ahead = {}, []
    for name in names:
        cells = pl.concat([batch[name] for batch in batches]).gather(back)
        values, categorical = as_input(cells, history)
        if known_at[name] == "before" or follows_calendar(values, calendar, history.steps, past):
            known_ahead.append(name)
        elif (
            known_at[name] == "after"
            or name in leaking
            or holds_later_target(values, history, horizon, past)
        ):
            continue
        columns[name] = values, categorical
    unused = tuple(name for name in known_at if name not in columns)
    return Lags(history, season, calendar, columns, known_ahead), unused


def _forecast(lags: Lags, places: Ints, origins: Ints, cutoffs: Ints, horizon: int) -> Floats:
    """Each forecast is by the latest trees that were fitted on nothing after its origin."""
    history = lags.history
    last = history.latest(places, origins)
    forecasts, turns = history.values[last], np.searchsorted(cutoffs, origins, side="right") - 1
    for turn in np.unique(turns):
        past = np.flatnonzero(history.steps <= cutoffs[turn])
        pairs = len(past) * horizon
        drawn = np.random.default_rng(SEED).choice(pairs, min(pairs, _MOST_TRAINED), replace=False)
        trained = past[drawn // horizon]
        starts = history.steps[trained] - drawn % horizon - 1
        then = history.latest(trained, starts)
        moves = (history.values[trained] - history.at(then)) / history.at(then, lags.scales)
        if (usable := ~np.isnan(moves)).sum() < _FEWEST_TRAINED:
            continue
        features, moves = lags.features(trained[usable], starts[usable]), moves[usable]
        # Trees are slow to learn a straight line, so they only correct the best simple guess.
        misses = moves[:, None] - lags.guesses(features)
        best = np.abs(misses).mean(axis=0).argmin()
        left = np.clip(misses[:, best], *np.quantile(misses[:, best], [_WILDEST, 1 - _WILDEST]))
        trees = fit(features, Target("regression", left), np.arange(len(left)), np.ones(len(left)))
        own = turns == turn
        features = lags.features(places[own], origins[own])
        correction = trees.predict(features.matrix[:, trees.used])[:, 0]
        forecasts[own] += (lags.guesses(features)[:, best] + correction) * lags.scales[last[own]]
    return forecasts
