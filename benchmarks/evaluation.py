"""How often the confidence intervals of `evaluate` contain the true value.

python benchmarks/evaluation.py [RUNS] [SEED]
"""

import sys
from collections import Counter

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, softmax

from tabwitness.evaluation.intervals import difference_of, interval_of
from tabwitness.evaluation.metrics import Trial, measure
from tabwitness.models.predictions import Predictions, Scores
from tabwitness.stats.cluster_robust import Dependence

# Name, task, rows, and how they are drawn.
CASES = [
    ("binary, 100 rows", "binary", 100, {}),
    ("binary, 1,000 rows", "binary", 1000, {}),
    ("binary, 2% positives", "binary", 1500, {"shift": -5.6}),
    ("binary, AUC 0.97", "binary", 200, {"strength": 6}),
    ("binary, weighted", "binary", 1000, {"weighted": True}),
    ("binary, 40 groups", "binary", 1000, {"groups": 40}),
    ("binary, in time", "binary", 3000, {"memory": 0.9}),
    ("4 classes, 200 rows", "multiclass", 200, {}),
    ("4 classes, 40 groups", "multiclass", 1000, {"groups": 40}),
    ("regression, 50 rows", "regression", 50, {}),
    ("regression, t(5) errors", "regression", 500, {"tails": 5}),
    ("regression, t(3) errors", "regression", 500, {"tails": 3}),
    ("regression, 40 groups", "regression", 1000, {"groups": 40}),
    ("regression, in time", "regression", 3000, {"memory": 0.9}),
]
POPULATION = 2_000_000


def draw(
    random, task, rows, *, shift=-0.8, strength=2, weighted=False, groups=0, memory=0, tails=0
):
    """Two models' trials. Every source of chance is shared within groups, which are uneven."""
    members = None
    if groups:
        sizes = random.uniform(0.3, 1.7, groups)
        members = np.unique(random.choice(groups, rows, p=sizes / sizes.sum()), return_inverse=True)
        members = members[1]

    def noise():
        own = random.normal(size=rows + 100)
        if memory:
            own = lfilter([np.sqrt(1 - memory**2)], [1, -memory], own)
        if groups:
            return np.sqrt(0.5) * (own[100:] + random.normal(size=groups)[members])
        return own[100:]

    if task == "regression":
        signal = 2 * noise()
        truth = signal + (random.standard_t(tails, rows) if tails else noise())
        classes, form = (), "quantities"
        models = [(signal + 0.2 + blur * noise())[:, None] for blur in (0.3, 0.6)]
    elif task == "binary":
        signal = strength * noise() + shift
        truth = 1.0 * (signal + 1.7 * noise() > 0)
        classes, form = ("no", "yes"), "probabilities"
        models = [expit(signal + blur * noise())[:, None] for blur in (0.5, 1)]
    else:
        signal = np.column_stack([1.5 * noise() + lean for lean in (0.8, 0.3, 0, -0.5)])
        truth = 1.0 * (signal + np.column_stack([noise() for _ in range(4)])).argmax(axis=1)
        classes, form = tuple("abcd"), "probabilities"
        blurs = [blur * np.column_stack([noise() for _ in range(4)]) for blur in (0.4, 0.9)]
        models = [softmax(signal + blur, axis=1) for blur in blurs]
    weights = np.exp(0.7 * random.normal(size=rows)) if weighted else np.ones(rows)
    trials = [Trial(Predictions("", classes, truth, Scores((), form, m)), weights) for m in models]
    return trials, Dependence(members, np.arange(rows) * 1.0 if memory else None)


def coverage(task, rows, design, runs, seed):
    """The share of runs that covered, for each metric and for the two models' difference in it."""
    random = np.random.default_rng(seed)
    independent = {
        name: value for name, value in design.items() if name not in ("groups", "memory")
    }
    true = [measure(trial) for trial in draw(random, task, POPULATION, **independent)[0]]
    hits, tries = Counter(), Counter()
    for _ in range(runs):
        trials, dependence = draw(random, task, rows, **design)
        first, second = map(measure, trials)
        for name in first.keys() & second.keys():
            found = interval_of(name, first[name], dependence)
            difference = difference_of(name, first[name].minus(second[name]), dependence)
            hits[name, 0] += found.low <= true[0][name].value <= found.high
            hits[name, 1] += (
                difference.low <= true[0][name].value - true[1][name].value <= difference.high
            )
            tries.update([(name, 0), (name, 1)])
    return [{name: hits[name, at] / tries[name, at] for name in true[0]} for at in (0, 1)]


if __name__ == "__main__":
    runs, seed = [*map(int, sys.argv[1:]), *(2000, 0)[len(sys.argv[1:]) :]]
    for title, task, rows, design in CASES:
        print(title)
        for kind, rates in zip("MΔ", coverage(task, rows, design, runs, seed), strict=True):
            print(f"  {kind}", *(f"{name} {100 * rate:.1f}" for name, rate in rates.items()))
