"""How well `plan experiment` and `plan aa` keep their promises.

python benchmarks/power.py planned    the power that planned sizes really have
python benchmarks/power.py past       how often a size's interval holds the true size
python benchmarks/power.py bundles    the A/A rate, against assigning every unit
"""

import argparse

import numpy as np
import polars as pl
from scipy import stats

from tabwitness import plan
from tabwitness.experiments.units import Metric
from tabwitness.experiments.welch import Sums, welch
from tabwitness.planning.sample_size.analysis import plan_for
from tabwitness.planning.sample_size.baseline import Baseline
from tabwitness.planning.sample_size.design_options import Question
from tabwitness.planning.sample_size.power import Design

RUNS = 100_000


def arm(random, n, value, sd):
    if sd is None:
        sums = squares = random.binomial(n, value, RUNS).astype(float)
    else:
        sums = random.normal(n * value, sd * n**0.5, RUNS)
        squares = sums**2 / n + sd**2 * random.chisquare(n - 1, RUNS)
    return Sums(n, sums, n, squares, sums, n)


def planned():
    random = np.random.default_rng(0)
    shares = [(0.1, 0.01), (0.01, 0.01), (0.02, -0.01), (0.05, 0.015), (0.05, -0.012), (0.3, 0.3)]
    cases = [(*one, None) for one in shares] + [(0, effect, 1) for effect in (0.05, 0.5, 1.2)]
    for value, effect, sd in cases:
        for allocation in ("1,1", "9,1"):
            found = plan("experiment", baseline=value, sd=sd, effect=effect, allocation=allocation)
            first, second = found.arm_sizes
            test = welch(arm(random, first, value, sd), arm(random, second, value + effect, sd))
            kind = "mean" if sd else "share"
            print(kind, value, effect, found.arm_sizes, f"{(test.p_value <= 0.05).mean():.1%}")


def past():
    random, question = np.random.default_rng(0), Question(None, 0.05, None, None)
    laws = {"normal": stats.norm(5), "exponential": stats.expon(), "share": stats.bernoulli(0.1)}
    for name, law in {**laws, "lognormal": stats.lognorm(1)}.items():
        sd = None if name == "share" else law.std()
        truth, held = plan("experiment", baseline=law.mean(), sd=sd, lift=0.05).units, []
        for _ in range(2000):
            baseline = Baseline.measure(Metric.of("y", 1.0 * law.rvs(2000, random_state=random)))
            found = plan_for(Design((0.5, 0.5)), [baseline], question).metrics[0].interval
            held.append(found.low <= truth <= found.high)
        print(name, f"{np.mean(held):.1%}")


def bundles():
    random, units = np.random.default_rng(0), 20_000

    def sums(dealt):
        n, total = np.full(len(dealt), 1.0 * dealt.shape[1]), dealt.sum(axis=1)
        return Sums(n, total, n, np.square(dealt).sum(axis=1), total, n)

    for sigma, control in [(0.2, 0.5), (2, 0.5), (2, 0.9), (2, 0.99)]:
        values, cut, alarms = random.lognormal(0, sigma, units), round(control * units), []
        parts = [control, 1 - control]
        found = plan("aa", pl.DataFrame({"y": values}), metric="y", allocation=parts, runs=10_000)
        for _ in range(50):
            dealt = random.permuted(np.tile(values, (200, 1)), axis=1)
            first, second = dealt[:, :cut], dealt[:, cut:]
            ours = welch(sums(first), sums(second), stats.skew(values)).p_value
            alarms.append([ours, stats.ttest_ind(first, second, axis=1, equal_var=False).pvalue])
        brute, textbook = np.mean(np.array(alarms) <= 0.05, axis=(0, 2))
        rate = found.false_positives.value
        print(
            sigma, control, found.verdict, f"{rate:.1%} against {brute:.1%}; Welch {textbook:.1%}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (planned, past, bundles)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
