import numpy as np
import polars as pl
import pytest
from scipy import stats

import tabwitness
from tabwitness.errors import InputError
from tabwitness.experiments.effects import plain_fits
from tabwitness.experiments.quantiles import quantile_metric

ARMS = {"arm": "arm", "control": "a"}


def requests(users=1000, each=10, seed=0):
    random = np.random.default_rng(seed)
    user = np.arange(users * each) // each
    treated = (random.permutation(users) % 2)[user]
    latency = np.exp(random.normal(random.normal(4, 0.5, users)[user], 0.3)) * (1 + 0.3 * treated)
    return pl.DataFrame({"user": user, "arm": np.array(["a", "b"])[treated], "latency": latency})


def test_a_quantile_agrees_with_numpy_and_with_a_bootstrap_of_users():
    rows = requests()
    (effect,) = tabwitness.experiment(rows, **ARMS, metric="p90(latency)", group="user").effects
    arms = [rows.filter(arm=arm)["latency"].to_numpy().reshape(-1, 10) for arm in "ab"]
    control, treated = (np.quantile(arm, 0.9, method="inverted_cdf") for arm in arms)
    assert (effect.control_level, effect.estimate) == pytest.approx((control, treated - control))
    random = np.random.default_rng(0)
    drawn = [[np.quantile(random.choice(arm, 500), 0.9) for _ in range(300)] for arm in arms]
    assert 0.9 < effect.standard_error / np.subtract(*drawn).std() < 1.35


def test_too_few_rows_in_the_tail_give_no_interval():
    result = tabwitness.experiment(requests(100, 1), **ARMS, metric="p99.9(latency)")
    assert result.effects[0].high == np.inf and not result.effects[0].significant
    assert "too few units" in result.to_markdown()


def test_a_column_that_is_named_like_a_quantile_is_that_column():
    rows = requests(100, 1).rename({"latency": "p95(latency)"})
    assert tabwitness.experiment(rows, **ARMS, metric="p95(latency)").effects[0].kind == "mean"


@pytest.mark.parametrize(("metric", "cause"), [("p100(latency)", "below 100"), ("p5(x)", '"x"')])
def test_a_bad_quantile_is_refused(metric, cause):
    with pytest.raises(InputError, match=cause):
        tabwitness.experiment(requests(100, 1), **ARMS, metric=metric)


def test_a_quantile_can_be_a_guardrail():
    rows = requests().with_columns(bought=(pl.col("arm") == "b") | (pl.col("user") % 3 == 0))
    decisions = [
        tabwitness.experiment(
            rows, **ARMS, metric="bought", group="user", guardrail=f"p95(latency)={margin}",
            lower_is_better="p95(latency)",
        ).decision
        for margin in ("5%", "100%")
    ]  # fmt: skip
    assert decisions == ["do-not-ship", "ship"]


def test_a_ramp_up_does_not_pass_for_an_effect_on_a_quantile():
    random, periods = np.random.default_rng(0), np.repeat([0, 1], 5000)
    arms = 1 * (random.random(10_000) < 0.1 + 0.4 * periods)
    metric = quantile_metric("y", random.normal(2 * periods), 0.5)
    assert plain_fits(metric, arms, 2)[0].p_value < 1e-6
    assert plain_fits(metric, arms, 2, periods)[0].p_value > 0.05


@pytest.mark.slow
@pytest.mark.parametrize("step", [1e-9, 0.25])
def test_intervals_cover_with_clustered_units_and_ties(step):
    random, held = np.random.default_rng(0), 0
    of_rows, arms = np.arange(6000) // 10, np.arange(600) % 2
    truth = step * np.diff(np.ceil((stats.norm.ppf(0.95) * 2**0.5 + np.array([0, 0.3])) / step))[0]
    for _ in range(400):
        values = step * np.ceil(random.normal(random.normal(0.3 * arms)[of_rows]) / step)
        (fit,) = plain_fits(quantile_metric("y", values, 0.95).by_unit(of_rows), arms, 2)
        held += abs(fit.estimate - truth) <= fit.reach() * fit.error < np.inf
    assert held >= 0.93 * 400
