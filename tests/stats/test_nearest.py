import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tabwitness.stats.nearest import approximate_others, nearest_others


def brute_force(points, count):
    distances = cdist(points, points)
    np.fill_diagonal(distances, np.inf)
    others = np.argsort(distances, axis=1)[:, :count]
    return np.take_along_axis(distances, others, axis=1), others


@pytest.mark.parametrize("width", [1, 3, 12])
@pytest.mark.parametrize("count", [1, 7])
def test_small_searches_are_exact_even_far_from_the_origin(width, count):
    points = 1e7 + np.random.default_rng(0).normal(size=(200, width))
    distances, others = nearest_others(points, count, np.random.default_rng(0))
    least, true = brute_force(points, count)
    assert (others == true).all()
    assert distances == pytest.approx(least)


def test_the_approximate_search_finds_nearly_all_and_names_none_twice():
    points = np.random.default_rng(0).normal(size=(3000, 12))
    distances, others = approximate_others(points, 10, np.random.default_rng(0))
    true = brute_force(points, 10)[1]
    assert (others[:, :, None] == true[:, None]).any(axis=2).mean() > 0.97
    assert (np.diff(np.sort(np.c_[others, np.arange(3000)]), axis=1) > 0).all()
    measured = np.linalg.norm(points[others] - points[:, None], axis=2)
    assert distances == pytest.approx(measured, rel=1e-4)
