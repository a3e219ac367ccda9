import numpy as np
import pytest
from scipy.special import expit

from tabwitness.calibration import selection as league
from tabwitness.calibration.scores import as_logs
from tabwitness.stats.cluster_robust import Dependence


def sample(rows, seed=0, shift=0.0):
    random = np.random.default_rng(seed)
    logits = random.normal(0, 1.5, rows) + shift
    return logits, 1 * (random.random(rows) < expit(logits))


def held(logits, truth, method="auto", seed=0, **ties):
    logs = as_logs(logits[:, None], True)
    return league.select_method(
        logs, truth, Dependence(**ties), logits=True, method=method, seed=seed
    )


def change(found, method):
    return next(one.change for one in found.standings if one.method == method)


@pytest.mark.parametrize(
    ("distort", "wanted"),
    [(lambda z: z, "none"), (lambda z: 3 * z, "temperature"), (lambda z: 3 * z + 3, "platt")],
)
def test_the_simplest_sufficient_method_is_chosen(distort, wanted):
    logits, truth = sample(2000)
    assert held(distort(logits), truth).final.method == wanted


def test_a_crooked_score_gets_a_flexible_method():
    logits, truth = sample(3000)
    found = held(np.where(logits > 0, logits / 8, logits**3) + 3 * (logits > -1), truth)
    assert found.final.method in ("spline", "cdf-spline", "centred-isotonic", "isotonic")


def test_no_row_informs_its_own_value():
    logits, truth = sample(200)
    times, logs = np.arange(200.0), as_logs(logits[:, None], True)
    flipped = np.where(times < 40, 1 - truth, truth)
    first, second = (
        held(logits, one, "isotonic", times=times).out_of_fold(logs) for one in (truth, flipped)
    )
    assert (first[:, :40] == second[:, :40]).all()
    assert np.abs(first - second)[:, 40:].max() > 0.05


def test_copies_in_one_group_neither_inflate_a_method_nor_narrow_its_interval():
    logits, truth = (np.repeat(one, 20) for one in sample(60))
    groups = np.repeat(np.arange(60), 20)
    naive, honest = held(logits, truth, "isotonic"), held(logits, truth, "isotonic", groups=groups)
    assert (honest.folds.reshape(60, 20) == honest.folds[::20, None]).all()
    blind, told = change(naive, "isotonic"), change(honest, "isotonic")
    assert blind.high < 0 < told.high
    assert told.high - told.low > 3 * (blind.high - blind.low)


def test_the_interval_covers_the_true_change():
    covered = 0
    for seed in range(100):
        logits, truth = sample(500, seed)
        found, fresh = held(3 * logits, truth, "temperature"), sample(5000, seed + 100)[0]
        mapped = found.final.apply(as_logs(3 * fresh[:, None], True))[1]
        true = np.mean((mapped - expit(fresh)) ** 2 - (expit(3 * fresh) - expit(fresh)) ** 2)
        covered += change(found, "temperature").low < true < change(found, "temperature").high
    assert covered >= 90


def test_a_sample_keeps_a_rare_class_and_its_true_share(monkeypatch):
    monkeypatch.setattr(league, "_MOST_ROWS", 3000)
    logits, truth = sample(40_000, shift=-5.0)
    found = held(logits + 3, truth, "platt")
    mapped = found.out_of_fold(as_logs(logits[:, None] + 3, True))[1]
    assert 2990 <= found.rows <= 3000
    assert mapped.mean() == pytest.approx(truth.mean(), rel=0.05)


def test_the_seed_moves_the_folds():
    logits, truth = sample(100)
    first, again, other = (held(logits, truth, "none", seed).folds for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
