"""How well `evaluate` keeps its promises on savings, capacity, gain and panels.

python benchmarks/decisions.py [RUNS] [SEED]
"""

import sys

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import binomtest

from tabwitness.evaluation.lift import capacity_of, deciles_of
from tabwitness.evaluation.metrics import Trial
from tabwitness.evaluation.panel import compare_by_series
from tabwitness.evaluation.saving import policy_of
from tabwitness.evaluation.thresholds import Costs
from tabwitness.models.predictions import Predictions, Scores
from tabwitness.stats.cluster_robust import Dependence

# Name, rows, the cost of a false negative, and how they are drawn.
RANKINGS = [
    ("1,000 rows", 1000, 5, {}),
    ("200 rows", 200, 5, {}),
    ("2% positives", 1500, 100, {"shift": -5.6}),
    ("tied scores", 1000, 5, {"digits": 1}),
    ("40 groups", 1000, 5, {"groups": 40}),
]
# Name, series, steps, the shared shock's size and memory, and the true ratio of errors.
PANELS = [
    ("no shared shock", 46, 24, 0, 0, 1),
    ("a shared shock at each step", 46, 24, 1, 0, 1),
    ("shared shocks, memory 0.7", 46, 24, 1, 0.7, 1),
    ("shared shocks, memory 0.9", 46, 24, 1, 0.9, 1),
    ("shared shocks, memory 0.9, 120 steps", 46, 120, 1, 0.9, 1),
    ("shared shocks, 6 steps", 46, 6, 1, 0, 1),
    ("8 series, memory 0.7", 8, 60, 1, 0.7, 1),
    ("10% lower errors, no shared shock", 46, 24, 0, 0, 0.9),
    ("25% lower errors, mild shared shocks", 46, 24, 0.3, 0.7, 0.75),
]


def ranked(random, rows, *, shift=-1.5, digits=12, groups=0):
    logits, members = shift + 2 * random.normal(size=rows), None
    real = logits
    if groups:
        members = np.arange(rows) * groups // rows
        logits = logits + 0.7 * random.normal(size=groups)[members]
        real = logits + 0.7 * random.normal(size=groups)[members]
    truth, chances = 1.0 * (random.random(rows) < expit(real)), expit(logits).round(digits)
    scores = Scores(("p",), "probabilities", np.column_stack([1 - chances, chances]))
    return Trial(Predictions("y", ("0", "1"), truth, scores), np.ones(rows)), Dependence(members)


def figures(trial, dependence, costs):
    """The saving, the precision of the top tenth, and its gain, each as value, low and high."""
    ranking, limit = trial.binary_ranking, len(trial.weights) // 10
    saving = policy_of(trial, 1.0 * (trial.flagged_by > costs.threshold), costs, dependence).saving
    found = capacity_of(trial, ranking, dependence, limit, 0).positives
    gain = deciles_of(ranking, dependence)[0].gain
    ends = np.array([[each.value, each.low, each.high] for each in (saving, found, gain)])
    return ends / [[1], [limit], [1]]


def coverage(random, runs, rows, cost, design):
    costs = Costs(1, cost)
    everyone = design | {"groups": design.get("groups", 0) * 1000}
    true = figures(ranked(random, 1_000_000, **everyone)[0], Dependence(), costs)[:, 0]
    ends = np.array([figures(*ranked(random, rows, **design), costs) for _ in range(runs)])
    return np.mean((ends[..., 1] <= true) & (true <= ends[..., 2]), axis=0)


def verdicts(random, runs, series, steps, shock, memory, ratio):
    """How often a winner is named, by our test and by a sign test on the wins."""
    members, times = np.divmod(np.arange(series * steps), steps)
    dependence, named = Dependence(members, 1.0 * times), np.zeros(2)

    def model(sizes):
        shared = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=steps + 50))
        errors = sizes[members] * (shock * shared[50:][times] + random.normal(size=len(times)))
        scores = Scores(("p",), "quantities", errors[:, None])
        return Trial(Predictions("y", (), np.zeros(len(times)), scores), np.ones(len(times)))

    for _ in range(runs):
        sizes = random.lognormal(0, 1.5, series)
        found = compare_by_series(model(ratio * sizes), model(sizes), dependence)
        named += found.better is not None, binomtest(found.wins, series).pvalue < 0.05
    return named / runs


if __name__ == "__main__":
    runs, seed = [*map(int, sys.argv[1:]), *(1000, 0)[len(sys.argv[1:]) :]]
    random = np.random.default_rng(seed)
    print("Coverage of the saving, the positives within capacity, and the first decile's gain")
    for title, *case in RANKINGS:
        print(f"  {title}:", *(f"{share:.1%}" for share in coverage(random, runs, *case)))
    print("A winner is named, by series and by a sign test")
    for title, *case in PANELS:
        print(f"  {title}:", *(f"{share:.1%}" for share in verdicts(random, runs, *case)))
