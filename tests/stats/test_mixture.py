import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from tabwitness.stats.mixture import Mixture


def test_weights_act_as_repeats_do_in_scikit_learn():
    random = np.random.default_rng(0)
    points = np.r_[random.normal(0, 0.4, (300, 2)), random.normal(3, (1.5, 0.7), (300, 2))]
    counts = random.integers(1, 6, 600)
    ours = Mixture.fit(points, 1.0 * counts, (points[:, 0] > 2).astype(np.int64))
    theirs = GaussianMixture(2, means_init=[[0, 0], [3, 3]], random_state=0)
    theirs.fit(np.repeat(points, counts, axis=0))
    assert ours.shares == pytest.approx(theirs.weights_, abs=0.005)
    assert ours.means == pytest.approx(theirs.means_, abs=0.01)
    assert ours.covariances == pytest.approx(theirs.covariances_, abs=0.02)
    assert (ours.likeliest(points) == theirs.predict(points)).mean() > 0.995


def test_a_component_may_be_one_point():
    points = np.array([[0.0], [0.1], [9.0]])
    start = np.array([0, 0, 1])
    assert (Mixture.fit(points, np.ones(3), start).likeliest(points) == start).all()
