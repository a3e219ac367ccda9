import numpy as np
import pytest
from scipy import signal, stats

from tabwitness.stats.two_sample import Binned, cohens_h, ks_bound, ks_distance, permutation_test

HALVES = np.repeat([False, True], 400)


def binned(values):
    return Binned(stats.rankdata(values).astype(int) * 32 // (len(values) + 1), True)


def test_the_distance_is_scipys_with_and_without_ties():
    random = np.random.default_rng(0)
    for digits in (0, 6):
        one, other = random.normal(size=90).round(digits), random.normal(0.3, 2, 55).round(digits)
        assert ks_distance(one, other) == pytest.approx(stats.ks_2samp(one, other).statistic)


def test_cohens_h_matches_his_table():
    assert cohens_h(0.5, 0.6) == pytest.approx(1.772 - 1.571, abs=0.001)


def test_the_bound_needs_independent_rows_and_a_break_chosen_beforehand():
    noise = np.random.default_rng(1).normal(size=(600, 400))

    def passes(row, cut):
        return ks_distance(row[:cut], row[cut:]) > ks_bound(cut, len(row) - cut)

    assert 0.025 < np.mean([passes(row, 170) for row in noise]) < 0.07
    assert np.mean([passes(row, 200) for row in signal.lfilter([1], [1, -0.9], noise[:100])]) > 0.4
    assert np.mean([any(passes(r, c) for c in range(40, 361, 20)) for r in noise[:100]]) > 0.15


def test_distances_are_kolmogorovs_and_the_total_variation_and_skip_missing_values():
    bins = np.random.default_rng(2).integers(-1, 6, 800)
    one, other = (bins[rows & (bins >= 0)] for rows in (~HALVES, HALVES))
    ordered, unordered = permutation_test([Binned(bins, True), Binned(bins, False)], HALVES)
    assert ordered.distance == pytest.approx(stats.ks_2samp(one, other).statistic)
    shares = np.bincount(one) / len(one) - np.bincount(other) / len(other)
    assert unordered.distance == pytest.approx(np.abs(shares).sum() / 2)


def test_blocks_hold_the_rate_over_all_columns_where_rows_do_not():
    random = np.random.default_rng(3)
    by_block, by_row = [], []
    for _ in range(100):
        columns = [binned(x) for x in signal.lfilter([1], [1, -0.9], random.normal(size=(5, 800)))]
        for found, units in ((by_block, np.arange(800) // 80), (by_row, None))[
            : 1 + (len(by_row) < 10)
        ]:
            found.append(min(one.p_value for one in permutation_test(columns, HALVES, units)))
    assert np.mean(np.array(by_block) <= 0.05) <= 0.1
    assert np.mean(np.array(by_row) <= 0.05) >= 0.8
