import numpy as np
import pytest

from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import Place
from tabwitness.splitting.resolution import resolve
from tabwitness.splitting.strata import Outcome
from tabwitness.splitting.ties import Ties


def all_tested(ties):
    return Assigned.of(ties, [np.full(ties.rows, Place.TEST, np.int8)])


def test_worked_values_for_1000_rows():
    found = resolve(all_tested(Ties(1000)))
    assert round(100 * found.margin, 2) == 1.86
    assert (round(found.low, 4), round(found.high, 4)) == (0.8798, 0.9171)


def test_20_groups_of_30_are_worth_24_8_rows():
    groups = {"site": np.repeat(np.arange(1, 21, dtype=np.uint64), 30)}
    found = resolve(all_tested(Ties(600, groups=groups)), icc=0.8)
    assert (round(found.effective_rows, 1), found.alike_within) == (24.8, "groups")


def test_the_margin_matches_the_spread_of_simulated_grouped_scores():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(400), random.integers(1, 20, 400))

    def hits():
        return random.random(len(groups)) < random.beta(1.8, 0.2, 400)[groups]

    outcome = Outcome("y", hits() * 1.0, ("no", "yes"))
    ties = Ties(len(groups), outcome, {"site": groups.astype(np.uint64) + np.uint64(1)})
    spread = np.std([hits().mean() for _ in range(1000)])
    assert resolve(all_tested(ties)).margin == pytest.approx(1.96 * spread, rel=0.15)


def test_a_slow_series_is_worth_fewer_rows_than_noise():
    noise, rows = np.random.default_rng(0).normal(size=2000), np.arange(2000)
    effects = [
        resolve(all_tested(Ties(2000, Outcome("y", values), times=rows * 1.0))).design_effect
        for values in (noise, noise.cumsum())
    ]
    assert effects[0] < 2 < 50 < effects[1]
