"""The quicker forms of NumPy's routines give what those give."""

import numpy as np
import pytest

from tabwitness.stats.arrays import distinct_of, quantiles_of, repeats_in, stable_order


@pytest.mark.parametrize(("rows", "levels"), [(0, 1), (1, 1), (500, 1), (500, 40), (500, 10**12)])
def test_orders_and_repeats(rows, levels):
    values = np.random.default_rng(0).integers(0, levels, rows).astype(np.uint64)
    assert distinct_of(values).tolist() == sorted(set(values.tolist()))
    assert stable_order(values).tolist() == sorted(range(rows), key=values.__getitem__)
    firsts = [values.tolist().index(value) for value in values.tolist()]
    repeats = [(row, first) for row, first in enumerate(firsts) if row != first]
    assert list(zip(*repeats_in(values), strict=True)) == repeats


def test_quantiles_leave_the_values_as_they_were():
    values = np.random.default_rng(0).normal(size=99)
    before = values.copy()
    assert (quantiles_of(values, [0.1, 0.5]) == np.quantile(before, [0.1, 0.5])).all()
    assert (values == before).all()


def test_several_keys_with_nan_order_as_lexsort_does():
    keys = np.random.default_rng(0).choice([np.nan, -0.0, 0.0, 1.5, np.inf], (3, 500))
    assert (stable_order(*keys) == np.lexsort(keys)).all()
    assert (stable_order(keys[0], np.zeros(500)) == np.argsort(keys[0], kind="stable")).all()
