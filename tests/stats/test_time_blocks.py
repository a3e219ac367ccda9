import numpy as np
import pytest

from tabwitness.stats.resampling import time_blocks


@pytest.mark.parametrize("rows", [1, 3, 64, 500])
def test_a_block_follows_from_the_counted_rows_before_it(rows):
    random = np.random.default_rng(rows)
    times, counted = random.integers(0, 90, rows).astype(float), random.random(rows) < 0.6
    counted[0] = True
    known = times[counted]
    expected = [(known < min(time, known.max())).sum() * 64 // len(known) for time in times]
    assert time_blocks(times, 64, counted).tolist() == expected
    assert time_blocks(times, 5).tolist() == [(times < time).sum() * 5 // rows for time in times]
    in_order = np.sort(times)
    assert np.array_equal(time_blocks(in_order, 64), np.sort(time_blocks(times, 64)))
