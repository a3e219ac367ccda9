"""False findings among segments and over time, and the coverage of quantile intervals.

python benchmarks/segments.py [segments|trends|quantiles] [RUNS] [SEED]
"""

import sys

import numpy as np
from scipy import stats

from tabwitness.experiments.effects import plain_fits
from tabwitness.experiments.novelty import EXPOSURE, trends_along
from tabwitness.experiments.quantiles import quantile_metric
from tabwitness.experiments.segments import Segmentation, interactions_of
from tabwitness.experiments.study import Records
from tabwitness.experiments.units import Metric, Units

EVEN, UNEVEN = np.full(10, 0.1), 0.6 ** np.arange(10) / np.sum(0.6 ** np.arange(10))


def normal(random, arms, codes):
    return random.normal(0.3 * arms + codes, 1 + codes / 5)


def rare(random, arms, codes):
    return 1.0 * (random.random(len(arms)) < 0.01 + 0.005 * arms)


def common(random, arms, codes):
    return 1.0 * (random.random(len(arms)) < 0.1 + 0.03 * codes + 0.05 * arms)


def skewed(random, arms, codes):
    return random.lognormal(0, 1.5, len(arms)) * (random.random(len(arms)) < 0.2)


# The segments' shares, the treated share, and an outcome with the same effect in each segment.
SEGMENTS = {
    "normal": (EVEN, 0.5, normal),
    "normal, unequal sizes": (UNEVEN, 0.5, normal),
    "a share, unequal sizes": (UNEVEN, 0.5, common),
    "1% events": (EVEN, 0.5, rare),
    "1% events, unequal sizes": (UNEVEN, 0.5, rare),
    "1% events, unequal sizes, 90/10": (UNEVEN, 0.1, rare),
    "skewed, unequal sizes, 90/10": (UNEVEN, 0.1, skewed),
}


def false_interactions(case, runs, seed, size=5000):
    shares, treated, outcome = SEGMENTS[case]
    random, found = np.random.default_rng(seed), 0
    for _ in range(runs):
        arms, codes = 1 * (random.random(size) < treated), random.choice(10, size, p=shares)
        units = Units(("a", "b"), arms, (Metric.of("y", outcome(random, arms, codes)),))
        (test,) = interactions_of(units, [Segmentation("by", codes, list("0123456789"))])
        found += test.significant
    return found / runs


# How far the effect of each unit drifts at random over its six visits.
TRENDS = {"steady units": 0.0, "drifting units": 0.5}


def false_trends(case, runs, seed, size=600):
    random, found = np.random.default_rng(seed), 0
    of_rows, visits = np.divmod(np.arange(6 * size), 6)
    stretches = [(str(visit), np.flatnonzero(visits == visit)) for visit in range(6)]
    for _ in range(runs):
        arms, (level, drift) = random.integers(0, 2, size), random.normal(size=(2, size))
        values = random.normal((level + arms)[of_rows] + TRENDS[case] * drift[of_rows] * visits)
        records = Records(np.arange(len(values)), of_rows, (Metric.of("y", values),))
        (test,) = trends_along(EXPOSURE, stretches, records, Units(("a", "b"), arms, ()))
        found += test.significant
    return found / runs


# The level, the units, their mean extra rows, the variance between units, and the rounding step.
QUANTILES = {
    "p95, a row each": (0.95, 2000, 0, 0.0, 0),
    "median, 100 units": (0.5, 100, 0, 0.0, 0),
    "p95, clustered": (0.95, 400, 15, 0.5, 0),
    "p99, clustered": (0.99, 1000, 15, 0.5, 0),
    "p95, 100 strongly clustered units": (0.95, 100, 30, 0.8, 0),
    "p95, ties": (0.95, 4000, 0, 0.0, 50),
    "median, ties, clustered": (0.5, 400, 15, 0.5, 20),
    "p95, ties, clustered": (0.95, 400, 15, 0.5, 50),
}


def quantile_coverage(case, runs, seed):
    """Of lognormal latencies that the treatment makes 20% longer. Unbounded runs are left out."""
    level, size, extra, between, step = QUANTILES[case]
    random, held = np.random.default_rng(seed), []

    def latency(scores, arms):
        values = 100 * np.exp(0.8 * scores) * (1 + 0.2 * arms)
        return np.ceil(values / step) * step if step else values

    truth = np.diff(latency(stats.norm.ppf(level), np.arange(2)))[0]
    for _ in range(runs):
        arms = random.permutation(size) % 2
        of_rows = np.repeat(np.arange(size), random.geometric(1 / (1 + extra), size))
        own = np.sqrt(between) * random.normal(size=size)[of_rows]
        values = latency(random.normal(own, np.sqrt(1 - between)), arms[of_rows])
        (fit,) = plain_fits(quantile_metric("y", values, level).by_unit(of_rows), arms, 2)
        if np.isfinite(fit.error):
            found = fit.interval(fit.reach())
            held.append(found.low <= truth <= found.high)
    return np.mean(held), len(held) / runs


if __name__ == "__main__":
    part, runs, seed = [*sys.argv[1:], *["segments", 1000, 0][len(sys.argv) - 1 :]]
    cases, measure = {
        "segments": (SEGMENTS, false_interactions),
        "trends": (TRENDS, false_trends),
        "quantiles": (QUANTILES, quantile_coverage),
    }[part]
    for case in cases:
        print(f"{case:36}", np.round(measure(case, int(runs), int(seed)), 3))
