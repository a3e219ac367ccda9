import numpy as np
import pytest
from scipy import stats

from tabwitness.errors import InputError
from tabwitness.stats.energy_score import category_energy_score, energy_score
from tabwitness.stats.gaussian import Gaussian
from tabwitness.stats.rubins_rules import pool


def test_em_reaches_the_closed_form_for_a_monotone_missing_value():
    random = np.random.default_rng(0)
    x = random.normal(size=500)
    y = np.where(x > 0.5, np.nan, x + random.normal(size=500))
    line = stats.linregress(x[x <= 0.5], y[x <= 0.5])
    normal = Gaussian.fit(np.column_stack([x, y]), steps=80, prior_rows=0)
    assert normal.mean[1] == pytest.approx(line.intercept + line.slope * x.mean(), abs=1e-4)
    filled, _ = normal.complete(np.array([[2.0, np.nan], [np.nan, np.nan]]))
    assert filled[0, 1] == pytest.approx(line.intercept + 2 * line.slope, abs=1e-3)
    assert filled[1] == pytest.approx(normal.mean)


def test_energy_scores_equal_their_definition():
    draws = np.random.default_rng(1).normal(size=6)
    pairs = np.abs(draws[:, None] - draws).sum() / 30
    wanted = np.abs(draws - 0.3).mean() - pairs / 2
    assert energy_score(draws[None], np.array([0.3]))[0] == pytest.approx(wanted)
    shares = np.array([[0.5, 0.3, 0.2]])
    half_brier = np.square(shares - [0, 1, 0]).sum() / 2
    assert category_energy_score(shares, np.array([1.0]))[0] == pytest.approx(half_brier)


def test_rubins_rules_on_a_worked_example():
    # Within 1, between 1: total 7/3, of which 4/7 is due to the gaps.
    pooled = pool([9, 10, 11], [0.5, 1, 1.5], dof=20)
    degrees = 1 / (1 / (2 * (7 / 4) ** 2) + 1 / (21 / 23 * 20 * 3 / 7))
    assert pooled.missing_information == pytest.approx(4 / 7)
    assert pooled.dof == pytest.approx(degrees)
    assert (pooled.low, pooled.high) == pytest.approx(
        stats.t.interval(0.95, degrees, 10, (7 / 3) ** 0.5)
    )


@pytest.mark.parametrize("given", [([1], [1]), ([1, 2], [1]), ([1, 2], [1, -1])])
def test_pooling_refuses_what_it_cannot_pool(given):
    with pytest.raises(InputError):
        pool(*given)
