import numpy as np
import pytest
from scipy import stats

from tabwitness.experiments.units import Metric
from tabwitness.planning.aa_test.simulation import Rehearsal
from tabwitness.planning.sample_size.baseline import Baseline


def test_bundles_give_the_rate_that_dealing_every_unit_does():
    random = np.random.default_rng(0)
    values = random.lognormal(0, 2, 5000)
    splits = Rehearsal(Metric.of("y", values), 5000, 0.5, 2000).run(random)
    dealt = random.permuted(np.tile(values, (2000, 1)), axis=1)
    direct = stats.ttest_ind(dealt[:, :2500], dealt[:, 2500:], axis=1, equal_var=False).pvalue
    assert stats.ks_2samp(splits.p_values[:, -1], direct).pvalue > 0.01


def test_values_far_from_zero_keep_their_spread():
    values = np.random.default_rng(0).normal(size=300)
    near, far = (
        Rehearsal(Metric.of("y", values + shift), 300, 0.5, 100).run(np.random.default_rng(1))
        for shift in (0, 1e9)
    )
    assert far.p_values == pytest.approx(near.p_values, abs=1e-4)


def test_the_range_of_a_measured_spread_covers_the_true_one():
    random, found = np.random.default_rng(0), []
    for _ in range(400):
        counts = 1.0 + random.poisson(3, 1000)
        sums = counts * random.gamma(4, size=1000)
        found.append(Baseline.measure(Metric("y", "ratio", sums, counts, counts > 0)))
    for ranges, spreads in (
        ([each.past.sd_range for each in found], [each.sd for each in found]),
        ([each.past.relative_sd_range for each in found], [each.sd / each.value for each in found]),
    ):
        low, high = np.transpose(ranges) * spreads
        truth = np.mean(spreads)
        assert 0.93 <= np.mean((low <= truth) & (truth <= high)) <= 0.99
