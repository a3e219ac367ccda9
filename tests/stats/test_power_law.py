import numpy as np
import pytest

from tabwitness.stats.power_law import Laws, PowerLaw, rows_with_copies


@pytest.mark.parametrize(("worth", "expected"), [(0.25, 2.2), (0.05, 3.1)])
def test_23_copies_lower_an_error_of_3_9_per_cent(worth, expected):
    law = PowerLaw(rows=1000, error=0.039, exponent=0.3)
    assert round(100 * law.at(rows_with_copies(1000, 23, worth)), 1) == expected


def test_a_law_is_inverted_down_to_its_floor():
    law = PowerLaw(rows=100, error=0.3, exponent=0.5, floor=0.1)
    assert law.rows_for(0.2) == pytest.approx(400)
    assert law.rows_for(0.1) == np.inf


def test_precise_points_give_back_their_law():
    sizes = np.geomspace(100, 1600, 7)
    roots = np.sqrt(0.1 + 2 * sizes**-0.5)
    laws = Laws.fit(sizes, roots, 1e-8 * np.eye(7), 0, np.random.default_rng(0))
    law = laws.central()
    assert (law.floor, law.exponent) == pytest.approx((0.1, 0.5), rel=0.05)
    assert np.median(laws.rows_for(0.2)) == pytest.approx(400, rel=0.02)
    assert np.median(laws.rows_for(0.125)) == pytest.approx(6400, rel=0.1)
    assert np.isinf(laws.rows_for(0.01)).all()
