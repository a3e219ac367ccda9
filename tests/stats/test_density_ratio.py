import numpy as np
import pytest
from scipy import stats

from tabwitness.stats.density_ratio import divergence, fit_ratio, kernels, leave_one_out, solve


def designs(n, m):
    random = np.random.default_rng(0)
    p, q = random.normal(0.5, 1, (n, 2)), random.normal(0, 1.3, (m, 2))
    return kernels(p, p[:8], 0.9), kernels(q, p[:8], 0.9)


@pytest.mark.parametrize("alpha", [0, 0.1, 0.5])
@pytest.mark.parametrize(("n", "m", "penalty"), [(25, 40, 0.001), (40, 25, 0.1)])
def test_leave_one_out_equals_refitting(alpha, n, m, penalty):
    u, v = designs(n, m)
    losses = []
    for row in range(min(n, m)):
        fitted = solve(np.delete(u, row, 0), np.delete(v, row, 0), alpha, penalty)
        at_p, at_q = u[row] @ fitted, v[row] @ fitted
        losses.append(alpha * at_p**2 / 2 + (1 - alpha) * at_q**2 / 2 - at_p)
    assert leave_one_out(u, v, alpha, penalty) == pytest.approx(np.mean(losses), rel=1e-8)


def test_the_ratio_and_divergence_of_two_normals_match_their_densities():
    random = np.random.default_rng(1)
    p, q = random.normal(1, 1, (2, 1500, 1)), random.normal(0, 1, (2, 1500, 1))
    model = fit_ratio(p[0], q[0], 0.1)
    grid = np.linspace(-8, 9, 1701)
    mixture = 0.1 * stats.norm.pdf(grid, 1) + 0.9 * stats.norm.pdf(grid)
    true = stats.norm.pdf(grid, 1) / mixture
    assert np.average(np.abs(model.at(grid[:, None]) - true), weights=mixture) < 0.12
    pearson = np.average((true - 1) ** 2, weights=mixture) / 2
    assert divergence(model.at(p[1]), model.at(q[1]), 0.1) == pytest.approx(pearson, abs=0.08)


def test_one_distribution_gives_a_flat_ratio():
    p, q, fresh = np.random.default_rng(2).normal(size=(3, 500, 5))
    assert np.abs(fit_ratio(p, q, 0.1).at(fresh) - 1).mean() < 0.12
