from dataclasses import replace

import numpy as np
import pytest

from tabwitness.models.target import Target
from tabwitness.planning.learning_curve.api import forecast
from tabwitness.planning.learning_curve.curve import Curve
from tabwitness.planning.learning_curve.reading import pose
from tabwitness.stats.cluster_robust import Dependence

WIDTH = 12


def least_squares_curve(seed, rows=600, ties=None, seen=None):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(rows, WIDTH))
    values = matrix.sum(axis=1) + random.normal(size=rows)

    def learn(train, test):
        if seen is not None:
            seen.append((train, test))
        return matrix[test] @ np.linalg.lstsq(matrix[train], values[train, None])[0]

    problem = pose(Target("regression", values), ties or Dependence(), np.ones(rows))
    return Curve.measure(problem, learn, random), random


@pytest.mark.slow
def test_forecasts_hold_the_known_error_of_least_squares():
    held = []
    for seed in range(40):
        far = forecast(*least_squares_curve(seed), rows=600).forecasts[1]
        truth = np.sqrt(1 + WIDTH / (far.rows - WIDTH - 1))
        held.append(far.error.low <= truth <= far.error.high)
        assert far.error.high - far.error.low < 0.4
    assert np.mean(held) >= 0.93


def test_each_outlook_is_said_plainly():
    curve, _ = least_squares_curve(0)

    def ask(error, rows=600):
        return forecast(curve, np.random.default_rng(0), rows=rows, error=error)

    law, floor = ask(None).law, ask(None).floor
    for error, outlook, words in [
        (1.3, "reached", "already reached"),
        (law.at(300), "probably-reached", "probably reached"),
        (law.at(1500), "within-reach", "needs about 1,500 rows"),
        (law.at(50_000), "too-far", "probably needs more than"),
        (0.98 * floor.value, "unlikely", "probably out of reach"),
        (0.5, "out-of-reach", "is out of reach"),
    ]:
        result = ask(error)
        assert result.needed.outlook == outlook
        assert words in result.document().verdict
        assert (result.needed.rows is None) == (outlook in ("too-far", "unlikely", "out-of-reach"))
        assert result.to_json() and result.to_html()
    assert "cannot be extrapolated further" in ask(None, rows=10**6).document().verdict


def test_training_rows_are_whole_groups_from_the_past():
    groups, seen = np.arange(1000) % 100, []
    least_squares_curve(0, 1000, Dependence(groups, np.arange(1000.0)), seen)
    assert len(seen) == 35
    for train, test in seen:
        assert train.max() < test.min()
        assert not set(groups[train]) & set(groups[test])
        assert len(set(groups[train])) == -(-len(train) // 7)


def test_a_class_that_the_sample_favours_is_trained_on_at_its_true_share():
    values, shares = 1.0 * (np.arange(4000) % 2), []
    target = Target("binary", values, ("common", "rare"))

    def learn(train, test):
        shares.append(values[train].mean())
        return np.tile([1.0, 0.0], (len(test), 1))

    problem = replace(pose(target, Dependence(), np.ones(4000)), weights=np.where(values, 1.0, 9.0))
    curve = Curve.measure(problem, learn, np.random.default_rng(0))
    assert np.mean(shares) == pytest.approx(0.1, abs=0.02)
    result = forecast(curve, np.random.default_rng(0), rows=4000)
    assert result.points[-1].error.value == pytest.approx(0.1)
    assert [one.check for one in result.notices] == ["no-skill"]
