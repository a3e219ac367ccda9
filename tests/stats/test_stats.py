import math
from functools import reduce

import numpy as np
import pytest
from scipy import stats

from tabwitness.stats.arrays import equal_pairs, scramble
from tabwitness.stats.distribution import Distribution
from tabwitness.stats.moments import Moments
from tabwitness.stats.sketches import TAIL_VALUES, Distinct, Tails
from tabwitness.stats.surprise import poisson_surprise, spacing_surprise, spike_surprise


def test_scramble_is_splitmix64():
    assert scramble(np.zeros(1, np.uint64))[0] == 0xE220A8397B1DCDAF


def test_equal_pairs_by_brute_force():
    values = np.random.default_rng(0).integers(0, 9, 60)
    assert equal_pairs(values) == sum(a == b for i, a in enumerate(values) for b in values[:i])


def test_merged_moments_keep_their_digits_far_from_zero():
    values = 1e9 + np.random.default_rng(0).normal(size=5000)
    merged = reduce(Moments.merge, map(Moments.of, np.array_split(values, 37)))
    assert merged.mean == pytest.approx(values.mean(), rel=1e-14)
    assert merged.sd == pytest.approx(values.std(ddof=1), rel=1e-6)


def test_tails_are_exact_at_both_ends():
    values = np.random.default_rng(0).integers(0, 5000, 30_000).astype(float)
    tails = reduce(Tails.merge, map(Tails.of, np.array_split(values, 7)))
    unique, counts = np.unique(values, return_counts=True)
    ends = np.r_[:TAIL_VALUES, -TAIL_VALUES:0]
    assert (tails.values == unique[ends]).all() and (tails.counts == counts[ends]).all()
    whole = Distribution.of(tails, values[:5000])
    assert whole.total == pytest.approx(30_000)
    assert whole.median == pytest.approx(np.median(values), rel=0.03)
    assert whole.quantile(0.05) == np.quantile(values, 0.05, method="inverted_cdf")


@pytest.mark.parametrize(("truth", "error"), [(4096, 0), (200_000, 3 / 64)])
def test_distinct_is_exact_and_then_close(truth, error):
    hashes = scramble(np.tile(np.arange(truth, dtype=np.uint64), 2))
    sketch = reduce(Distinct.merge, (Distinct.of(part, 4096) for part in np.array_split(hashes, 9)))
    assert sketch.exact == (not error)
    assert sketch.count == pytest.approx(truth, rel=error)


@pytest.mark.parametrize(("count", "expected"), [(1, 1e-4), (7, 0.3), (60, 20), (500, 2)])
def test_poisson_surprise_is_a_tight_bound(count, expected):
    exact = -np.logaddexp.reduce(stats.poisson.logpmf(np.arange(count, count + 200), expected))
    assert exact - 0.1 < poisson_surprise(count, math.log(expected)) <= exact + 1e-9


@pytest.mark.parametrize(("count", "neighbours", "places"), [(12, 12, 5), (90, 30, 16), (5, 0, 3)])
def test_spike_surprise_is_a_tight_bound(count, neighbours, places):
    exact = -stats.binom.logsf(count - 1, count + neighbours, 1 / (places + 1))
    assert exact - 0.1 < spike_surprise(count, neighbours, places) <= exact + 1e-9


@pytest.mark.parametrize("outer", [1, 3])
def test_spacing_surprise_gives_uniform_p_values(outer):
    draws = -np.sort(-np.random.default_rng(outer).exponential(size=(2000, 100)))
    probabilities = [math.exp(-spacing_surprise(draw[outer - 1 : 25], outer)) for draw in draws]
    assert stats.kstest(probabilities, "uniform").pvalue > 0.01
