"""How often the search finds a planted weak slice, and how often it reports one that is not there.

python benchmarks/weak_slices.py RUNS SEED
"""

import sys

import numpy as np
import polars as pl
from scipy.special import expit

from tabwitness.evaluation.metrics import Trial
from tabwitness.evaluation.slice_conditions import SliceColumns
from tabwitness.evaluation.weak_slices import find_weak_slices
from tabwitness.models.predictions import Predictions, Scores
from tabwitness.stats.cluster_robust import Dependence

SOUND = (
    "probabilities", "class-weighted", "ranks", "labels", "four classes", "quantity", "groups",
    "time", "rare class",
)  # fmt: skip
PLANTED = ("probabilities", "four classes", "quantity", "groups")
GROUPS = 100


def simulate(kind: str, rows: int, planted: bool, random: np.random.Generator) -> tuple:
    """A right model of rows whose difficulty varies. If `planted`, a tenth get others' scores."""
    groups = random.integers(0, GROUPS, rows)
    size, signal, unused = random.normal(size=(3, rows))
    region, plan = random.integers(0, 5, rows), random.integers(0, 3, rows)
    dependence, hidden = Dependence(), np.zeros(rows)
    if kind == "groups":  # a column that is the same for all of a group, and an unseen effect
        plan, hidden = random.integers(0, 8, GROUPS)[groups], random.normal(size=GROUPS)[groups]
        dependence = Dependence(groups)
    if kind == "time":
        waves = np.convolve(random.normal(size=rows + rows // 50), np.ones(rows // 50), "valid")
        hidden, unused = waves[:rows] / np.sqrt(rows // 50), np.arange(rows) * 1.0
        dependence = Dependence(times=unused)
    logits = (0.5 + 0.75 * region) * signal + size - (8 if kind == "rare class" else 1)
    classes, form = ("0", "1"), "probabilities"
    if kind == "quantity":
        classes, form, said = (), "quantities", np.exp(0.5 * size + 0.3 * region + 0.7 * signal)
        truth = said * random.gamma(16, 1 / 16, rows)
    elif kind == "four classes":
        odds = np.exp((0.5 + 0.75 * region)[:, None] * random.normal(size=(rows, 4)))
        classes, said = tuple("abcd"), odds / odds.sum(axis=1, keepdims=True)
        truth = (random.random((rows, 1)) > said.cumsum(axis=1)[:, :3]).sum(axis=1)
    else:
        truth = random.random(rows) < expit(logits + hidden)
        # The unseen effect flattens the true probabilities.
        said = expit(
            logits / np.sqrt(1 + np.pi / 8 * hidden.any()) + 2 * (kind == "class-weighted")
        )
        if kind in ("ranks", "labels"):
            form, said = kind, logits if kind == "ranks" else 1.0 * (logits > 0)
    if planted:
        inside = np.flatnonzero((region == 3) & (unused > 0))
        said[inside] = said[random.permutation(inside)]
    cells = {
        "size": pl.Series(size), "signal": pl.Series(signal), "unused": pl.Series(unused),
        "region": pl.Series(list("abcde")).gather(region), "plan": pl.Series(plan),
        "sparse": pl.Series(random.normal(size=rows)).scatter(np.arange(0, rows, 7), None),
    }  # fmt: skip
    scores = Scores(("p",), form, said.reshape(rows, -1))
    trial = Trial(Predictions("y", classes, 1.0 * truth, scores), np.ones(rows))
    return trial, dependence, SliceColumns(cells, np.arange(rows))


def reported(kind: str, rows: int, planted: bool, runs: int, seed: int) -> float:
    """The share of runs with any slice or, if one was planted, with one in its region."""
    random, hits = np.random.default_rng(seed), 0
    for _ in range(runs):
        found = find_weak_slices(*simulate(kind, rows, planted, random)).found
        hits += any(not planted or 'region is "d"' in weak.where for weak in found)
    return hits / runs


if __name__ == "__main__":
    runs, seed = map(int, sys.argv[1:])
    for planted, kinds in ((False, SOUND), (True, PLANTED)):
        for kind in kinds:
            shares = [reported(kind, rows, planted, runs, seed) for rows in (500, 5_000)]
            name = f"{kind}, {'planted' if planted else 'sound'}"
            print(f"{name:26} 500 rows {shares[0]:6.1%}   5,000 rows {shares[1]:6.1%}")
