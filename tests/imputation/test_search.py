import importlib
import multiprocessing
import sys
import threading
import time
import tracemalloc
import warnings

import joblib
import numpy as np
import pytest

from tabwitness.imputation import fitting
from tabwitness.imputation import selection as league
from tabwitness.imputation import store as storing
from tabwitness.imputation.amputation import Amputer
from tabwitness.imputation.applying import Fills
from tabwitness.imputation.fitting import fill_grid, fit_fillers
from tabwitness.imputation.grid import LONG, OUTAGE, SHORT, Grid, Shape
from tabwitness.imputation.knn import Neighbours
from tabwitness.imputation.layout import Column
from tabwitness.imputation.predictors import Predictors, TrainingSet
from tabwitness.imputation.search import Settings
from tabwitness.stats.arrays import run_lengths, run_starts


def grid_of(cells, levels=None, groups=None, **shape):
    rows, width = cells.shape
    groups = np.zeros(rows, np.uint64) if groups is None else groups.astype(np.uint64)
    shape = Shape(levels or (0,) * width, **shape)
    return Grid.of(shape, cells, np.arange(rows, dtype=float), groups, np.arange(rows))


def fit(grid, settings=Settings(), kinds=(SHORT,)):  # noqa: B008
    columns = [Column(str(at), tuple(range(n))) for at, n in enumerate(grid.shape.levels)]
    return fit_fillers(grid, columns, {0: kinds}, settings)


def scores(filler, kind=SHORT):
    return {one.method: one.score.value for one in filler.chosen_methods[kind].league.standings}


def sensors(rows, random):
    """Two readings of one jumpy quantity, each with a slow drift of its own."""
    shared = random.normal(size=(rows, 1))
    return shared + np.cumsum(random.normal(0, 0.15, (rows, 2)), axis=0)


def test_hidden_runs_have_the_lengths_and_companions_of_real_ones():
    cells = np.random.default_rng(0).normal(size=(2000, 3))
    for start in (200, 900, 1500):
        cells[start : start + 9, :2] = np.nan
    hidden = Amputer(grid_of(cells, ordered=True), 0, (2,)).hide({LONG}, np.random.default_rng(1))
    own = hidden[:, 0]
    assert np.median(run_lengths(own)[own[run_starts(own)]]) == 9
    assert (hidden[:, 1] == own).all()
    assert not hidden[:, 2].any()


def test_missing_values_at_the_end_of_a_series_are_hidden_at_the_end():
    cells = np.random.default_rng(0).normal(size=(600, 1))
    cells[(np.arange(600) % 20 >= 16) & (np.arange(600) < 100)] = np.nan
    grid = grid_of(cells, groups=np.arange(600) // 20, ordered=True, grouped=True)
    rows = np.flatnonzero(Amputer(grid, 0, ()).hide({LONG}, np.random.default_rng(1)))
    assert set(rows[rows >= 100] % 20) == {16, 17, 18, 19}


def test_the_missingness_patterns():
    cells = np.ones((30, 3))
    cells[[0, 3, 4, 5, 10, 11, 12, 13], 0] = cells[20:25] = np.nan
    kinds = grid_of(cells, ordered=True).kinds(0, np.array([0, 4, 11, 22]))
    assert kinds.tolist() == [LONG, SHORT, LONG, OUTAGE]


def test_hiding_follows_the_missing_values_dependence_on_other_columns():
    random = np.random.default_rng(0)
    cells = random.normal(size=(3000, 2))
    cells[random.random(3000) < np.where(cells[:, 1] > 0, 0.4, 0.03), 0] = np.nan
    hidden = Amputer(grid_of(cells), 0, (1,)).hide({SHORT}, random)[:, 0]
    assert cells[hidden, 1].mean() > 0.25 > 0 > cells[~np.isnan(cells[:, 0]), 1].mean()


def test_boosting_on_the_residual_halves_the_error_of_simple_methods():
    random = np.random.default_rng(0)
    cells = sensors(2500, random)
    truth, gaps = cells[:, 0].copy(), random.random(2500) < 0.15
    cells[gaps, 0] = np.nan
    grid = grid_of(cells, ordered=True)
    fillers = fit(grid, kinds=(SHORT, LONG))
    found = scores(fillers[0])
    assert found["residual boosting"] < 0.5 * min(found["interpolation"], found["regression"])
    assert scores(fillers[0], LONG)["residual boosting"] > found["residual boosting"]
    filled = fill_grid(grid, fillers, gaps, Settings(), 0)[:, 0]
    real = np.sqrt(np.mean((filled - truth)[gaps] ** 2)) / truth.std()
    assert real == pytest.approx(found["residual boosting"], rel=0.3)


def test_a_draw_is_right_less_often_than_the_mode_but_keeps_the_spread():
    cells = np.random.default_rng(0).choice(3, (3000, 1), p=[0.6, 0.3, 0.1]).astype(float)
    cells[::10] = np.nan
    grid = grid_of(cells, (3,))
    table = fit(grid)[0].chosen_methods[SHORT].league
    mode, draw = table.standings
    assert (table.winner, draw.method) == ("mode", "draw from the column")
    assert (mode.score.value, draw.score.value) == pytest.approx((0.6, 0.46), abs=0.03)
    assert (mode.spread, draw.spread) == pytest.approx((0, 1), abs=0.05)
    assert fit(grid, Settings("distribution"))[0].chosen_methods[SHORT].candidate.drawn


def test_a_tie_goes_to_the_simpler_method():
    cells = np.column_stack([np.full(60, 4.0), np.arange(60)])
    cells[5, 0] = np.nan
    assert fit(grid_of(cells))[0].chosen_methods[SHORT].candidate.name == "mean"


def test_draws_keep_the_spread_and_the_correlation_of_columns_that_vanish_together():
    random = np.random.default_rng(0)
    cells = random.normal(size=(600, 1)) + random.normal(0, 0.3, (600, 2))
    gaps = np.arange(600) >= 95
    cells[gaps] = np.nan
    grid, settings = grid_of(cells), Settings("distribution")
    fillers = fit_fillers(grid, [Column("a"), Column("b")], {0: {SHORT}, 1: {SHORT}}, settings)
    filled = fill_grid(grid, fillers, gaps, settings, 0)[gaps]
    assert filled.std(axis=0) == pytest.approx(cells[~gaps].std(axis=0), rel=0.2)
    assert np.corrcoef(filled.T)[0, 1] > 0.85


@pytest.mark.parametrize("aim", ["accuracy", "distribution"])
def test_fills_do_not_depend_on_row_order_or_on_where_the_table_is_cut(tmp_path, monkeypatch, aim):
    random = np.random.default_rng(0)
    cells, times = sensors(300, random), np.arange(300.0)
    cells[random.random(cells.shape) < 0.15] = np.nan
    cells[100:160, 0] = np.nan
    shape, groups = Shape((0, 0), ordered=True, grouped=True), (times // 200).astype(np.uint64)
    whole = storing.Store(shape, [(cells, times, groups)], tmp_path / "whole")
    fillers = fit(whole.sample(), Settings(aim), (SHORT, LONG))
    wanted = Fills(whole, fillers, Settings(aim), tmp_path / "fills").read(0, 0, 300)
    monkeypatch.setattr(storing, "PIECE_ROWS", 23)
    order = random.permutation(300)
    batches = [(cells[at], times[at], groups[at]) for at in np.split(order, 3)]
    cut = storing.Store(shape, batches, tmp_path / "cut")
    found = Fills(cut, fillers, Settings(aim), tmp_path / "fills").read(0, 0, 300)
    assert (np.isnan(wanted[:, 0]) != np.isnan(cells[:, 0])).all()
    np.testing.assert_allclose(found, wanted[order])


def test_neighbours_need_little_memory():
    random = np.random.default_rng(0)
    cells = random.normal(size=(20_000, 1)) + random.normal(0, 0.3, (20_000, 8))
    truth = cells[:, 0].copy()
    cells[random.random(cells.shape) < 0.25] = np.nan
    grid = grid_of(cells)
    predictors, rows = (
        Predictors(grid, 0, tuple(range(1, 8)), grid.values),
        np.flatnonzero(grid.missing[:, 0]),
    )
    tracemalloc.start()
    filled = Neighbours(TrainingSet(predictors, grid.known(0), thorough=True)).predict(
        predictors, rows
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6  # all the distances at once would take 300 MB
    assert np.nanstd(filled - truth[rows]) < 0.4


@pytest.mark.slow
def test_pooled_intervals_cover_the_mean_when_missing_values_depend_on_another_column(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(league, "_RESAMPLES", 2)  # the league's own intervals play no part
    random, settings, covered = np.random.default_rng(0), Settings("distribution", 5), []
    for _ in range(25):
        x = random.normal(size=95)
        y = x + random.normal(0, 0.7, 95)
        y[random.random(95) < np.where(x > 0, 0.7, 0.1)] = np.nan
        batch = np.column_stack([y, x]), np.arange(95.0), np.zeros(95, np.uint64)
        store = storing.Store(Shape((0, 0)), [batch], tmp_path / "store")
        fills = Fills(store, fit(store.sample(), settings), settings, tmp_path / "fills")
        mean = fills.tallies[0].pooled_mean()
        covered.append(mean.low < 0 < mean.high and mean.high - mean.low < 1.3)
    assert sum(covered) >= 21  # the complete cases are off by 0.4, nearly three standard errors


def wide_cells(own):
    """The first column is made from the last two, of 70."""
    random = np.random.default_rng(0)
    cells = random.normal(size=(1000, 70))
    cells[:, 0] = own(cells[:, -1], cells[:, -2]) + random.normal(0, 0.1, 1000)
    truth = cells[:50, 0].copy()
    cells[:50, 0] = np.nan
    return cells, truth


@pytest.mark.parametrize(
    ("own", "trees"), [(lambda a, b: a + b, False), (lambda a, b: a + np.abs(a) + b, True)]
)
def test_a_wide_table_keeps_trees_only_where_they_help(own, trees):
    cells, truth = wide_cells(own)
    grid = grid_of(cells)
    (filler,) = fit(grid)
    assert ("boosting" in scores(filler)) == trees
    assert filler.chosen_methods[SHORT].league.cells == 380
    filled = filler.fill(grid, grid.values, np.arange(50), 0)
    assert np.sqrt(np.mean((filled - truth) ** 2)) < 0.15 * truth.std()


def test_worker_processes_fill_as_threads_do(monkeypatch):
    cells, _ = wide_cells(lambda a, b: a * b)
    cells[50:80, 1] = np.nan
    grid, columns = grid_of(cells), [Column(str(at)) for at in range(70)]

    def filled():
        fillers = fit_fillers(grid, columns, {0: (SHORT,), 1: (SHORT,)}, Settings())
        return fill_grid(grid, fillers, np.ones(1000, bool), Settings(), 0)[:, :2]

    by_threads = filled()
    monkeypatch.setattr(fitting, "_MANY_COLUMNS", 2)
    assert np.isfinite(by_threads).all()
    assert np.array_equal(filled(), by_threads)


@pytest.mark.parametrize("parent", ["frozen", "daemon"])
def test_a_program_that_cannot_start_processes_uses_threads(monkeypatch, parent):
    importlib.import_module("sklearn.ensemble")  # it subclasses what is replaced below
    program = sys if parent == "frozen" else multiprocessing.current_process()
    monkeypatch.setattr(program, parent, True, raising=False)
    monkeypatch.setattr(fitting, "_MANY_COLUMNS", 1)
    monkeypatch.setattr(joblib, "Parallel", None)
    cells = np.random.default_rng(0).normal(size=(60, 2))
    cells[:5, 0] = np.nan
    assert len(fit(grid_of(cells))) == 1


def test_an_interrupted_search_leaves_no_thread_to_silence_warnings(monkeypatch):
    started, ended = threading.Event(), threading.Event()

    def hold(_search, kinds):
        if kinds == (SHORT,):
            started.wait(10)
            raise KeyboardInterrupt
        started.set()
        time.sleep(0.3)
        ended.set()

    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(fitting.MethodSearch, "hold", hold)
    grid, filters = grid_of(np.random.default_rng(0).normal(size=(60, 2))), warnings.filters
    with pytest.raises(KeyboardInterrupt):
        fit_fillers(grid, [Column("a"), Column("b")], {0: (SHORT,), 1: (LONG,)}, Settings())
    assert ended.is_set()
    assert warnings.filters is filters


def test_a_table_of_sixty_columns_has_the_full_search():
    cells, _ = wide_cells(lambda a, b: a + b)
    (filler,) = fit(grid_of(np.delete(cells, range(1, 11), axis=1)))
    assert {"boosting", "chained draws with matching"} <= set(scores(filler))
    assert filler.chosen_methods[SHORT].league.cells == 950


def test_draws_in_a_wide_series_follow_the_other_columns():
    cells, truth = wide_cells(lambda a, b: a + b)
    grid, settings = grid_of(cells[:, ::-1], ordered=True), Settings("distribution")
    columns = [Column(str(at)) for at in range(70)]
    fillers = fit_fillers(grid, columns, {69: (SHORT, LONG, OUTAGE)}, settings)
    filled = fill_grid(grid, fillers, np.ones(1000, bool), settings, 0)
    assert np.corrcoef(filled[:50, 69], truth)[0, 1] > 0.95
