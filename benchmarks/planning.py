"""How well `plan` and `augmentation` keep their promises.

python benchmarks/planning.py paired
python benchmarks/planning.py curves [--runs 200]     simple models, which are quick to fit
python benchmarks/planning.py quick [--runs 100]      the reference model
python benchmarks/planning.py worth [--runs 200]
python benchmarks/planning.py tables FILE:TARGET...   forecast from an eighth of the training rows
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator

import tabwitness
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.source import TableSource
from tabwitness.models.features import Features, encode
from tabwitness.models.target import Target
from tabwitness.planning.learning_curve.api import forecast
from tabwitness.planning.learning_curve.curve import Curve, in_random_order, try_out
from tabwitness.planning.learning_curve.reading import pose, pose_table, quick_learner
from tabwitness.stats.cluster_robust import Dependence

WIDTH = 20
SLOPES = 0.8 ** np.arange(WIDTH)


def paired(_):
    random = np.random.default_rng(0)
    print("gain  disagree   rows  McNemar  exact test")
    for gain, share in [(0.01, 0.02), (0.01, 0.05), (0.01, 0.17), (0.03, 0.08), (0.05, 0.1)]:
        rows = tabwitness.plan("test-set", difference=gain, disagreement=share).rows_needed
        cells = [(share + gain) / 2, (share - gain) / 2, 1 - share]
        won, lost, _ = random.multinomial(rows, cells, 100_000).T
        usual = (won - lost > 1.959964 * np.sqrt(won + lost)).mean()
        exact = (stats.binom.cdf(lost, won + lost, 0.5) <= 0.025).mean()
        print(f"{gain:4}  {share:8}  {rows:5}  {usual:7.1%}  {exact:10.1%}")


def draw(kind, rows, random):
    """Columns, target and ties. Groups hold 10 rows, and a wave in time remembers about 10."""
    matrix, noise, ties = random.normal(size=(rows, WIDTH)), random.normal(size=rows), Dependence()
    if kind == "groups":
        groups = np.arange(rows) // 10
        matrix = (matrix + random.normal(size=matrix.shape)[groups]) / np.sqrt(2)
        noise, ties = (noise + random.normal(size=rows)[groups]) / np.sqrt(2), Dependence(groups)
    if kind == "time":
        wave = np.convolve(random.normal(size=rows + 99), 0.9 ** np.arange(100), "valid")
        noise, ties = 0.7 * noise + 0.3 * wave, Dependence(times=np.arange(rows) * 1.0)
    signal = matrix @ SLOPES + (0.3 if kind == "easy" else 1) * noise
    if kind in ("classes", "easy"):
        return matrix, Target("binary", 1.0 * (signal > 0), ("no", "yes")), ties
    return matrix, Target("regression", signal), ties


def ridge(matrix, target):
    def learn(train, test):
        inputs, outcomes = matrix[train], target.outcomes(train)
        centre, usual = inputs.mean(axis=0), outcomes.mean(axis=0)
        inputs = inputs - centre
        slopes = np.linalg.solve(inputs.T @ inputs + 10 * np.eye(WIDTH), inputs.T @ outcomes)
        return (matrix[test] - centre) @ slopes + usual

    return learn


def neighbours(matrix, target):
    def learn(train, test):
        near, far = matrix[train, :6], matrix[test, :6]
        nearest = (np.square(near).sum(axis=1) - 2 * far @ near.T).argmin(axis=1)
        return target.outcomes(train)[nearest]

    return learn


def boosting(matrix, target):
    return quick_learner(Features(("x",) * 6, matrix[:, :6], np.zeros(6, bool)), target)


def true_error(kind, model, rows, repeats):
    """The mean error of models trained on fresh tables of that size."""
    random, errors = np.random.default_rng(rows), []
    for _ in range(repeats):
        matrix, target, _ = draw(kind, rows + 4200, random)
        problem, test = (
            pose(target, Dependence(), np.ones(rows + 4200)),
            np.arange(4000) + rows + 200,
        )
        errors.append(problem.losses(test, model(matrix, target)(np.arange(rows), test)).mean())
    return np.mean(errors) ** problem.degree


def cover(kind, model, rows, runs, repeats):
    truths, held, widths = {}, defaultdict(list), []

    def truth(size):
        if size not in truths:
            truths[size] = true_error(kind, model, size, repeats)
        return truths[size]

    for seed in range(runs):
        random = np.random.default_rng(seed)
        matrix, target, ties = draw(kind, rows, random)
        curve = Curve.measure(pose(target, ties, np.ones(rows)), model(matrix, target), random)
        result = forecast(curve, random, rows=rows, error=truth(2 * rows))
        points = {
            "first": result.points[0], "last": result.points[-1], "now": result.now,
            "twice": result.forecasts[0], "horizon": result.forecasts[-1],
        }  # fmt: skip
        for name, one in points.items():
            held[name].append(one.error.low <= truth(one.rows) <= one.error.high)
        need = result.needed
        held["rows"].append((need.low or np.inf) <= 2 * rows <= (need.high or np.inf))
        widths.append((one.error.high - one.error.low) / 2 / truth(one.rows))
    shares = "  ".join(f"{name} {np.mean(hits):.1%}" for name, hits in held.items())
    print(f"{kind}, {model.__name__}, {rows}: {shares}  ±{np.median(widths):.0%}", flush=True)


def curves(options):
    for scene in [
        ("quantity", ridge, 500), ("classes", ridge, 500), ("easy", ridge, 2000),
        ("classes", neighbours, 500), ("groups", ridge, 400), ("time", ridge, 2000),
    ]:  # fmt: skip
        cover(*scene, options.runs or 200, repeats=60)


def quick(options):
    for kind in ("classes", "quantity"):
        cover(kind, boosting, 500, options.runs or 100, repeats=25)


class Centroids(BaseEstimator):
    """Blind to the first column, through which the augmentation learns each row's class."""

    def fit(self, inputs, labels):
        self.centres_ = np.array([inputs[labels == one, 1:].mean(axis=0) for one in (0, 1)])
        return self

    def predict(self, inputs):
        return np.square(inputs[:, None, 1:] - self.centres_).sum(axis=2).argmin(axis=1)


def redraw(rows, strength, random):
    """A copy whose noise is new (strength 1) is worth one row, and an exact one is worth none."""
    fresh = 0.15 * rows[:, :1] + random.normal(size=(len(rows), rows.shape[1] - 1))
    return np.column_stack([rows[:, 0], fresh]) if strength else rows


def worth(options):
    held, alarms, values = [], [], []
    for seed in range(options.runs or 200):
        random = np.random.default_rng([1, seed])
        labels = random.integers(0, 2, 600)
        rows = redraw(np.tile(labels[:, None], 401), 1, random)
        result = tabwitness.augmentation(
            rows, redraw, target=labels, strengths=[0, 1], estimator=Centroids(), seed=seed
        )
        found = [(one.strength, one.worth) for one in result.strengths]
        held.append(
            [one.low <= true <= (np.inf if one.high is None else one.high) for true, one in found]
        )
        values.append([np.inf if one.value is None else one.value for _, one in found])
        alarms.append(result.changes_at is not None)
    print("Worth 0 and 1: covered", np.mean(held, axis=0), "median", np.median(values, axis=0))
    print(f"Labels said to change: {np.mean(alarms):.1%}")


def tables(options):
    """The forecast and its test use the same test rows, so this tests the extrapolation alone."""
    print("table, rows seen and forecast; error at the first, forecast (interval), measured")
    for path, name in (one.rsplit(":", 1) for one in options.tables):
        posed = pose_table(load_dataset(TableSource.of(path, None), {}, {"target": name}))
        whole, random = posed.problem, np.random.default_rng(0)
        features = encode({one: posed.cells[one] for one in posed.usable}, len(whole.weights))
        learn, size = quick_learner(features, whole.target), min(len(a) for a, _ in whole.folds)
        few = in_random_order(np.arange(len(whole.weights)), whole.dependence, random)
        folds = [(few[np.isin(few, train)][: size // 8], test) for train, test in whole.folds]
        curve = Curve.measure(replace(whole, folds=folds), learn, random)
        laws = curve.laws(random)
        low, high = np.quantile(laws.errors_at(size), [0.025, 0.975])
        found = whole.mean_of(try_out(whole, whole.folds, learn).losses).value ** whole.degree
        print(
            f"{path.rsplit('/')[-1]:38}{curve.sizes[-1]:5} {size:6}  "
            f"{curve.points()[-1].error.value:.4g}  {laws.central().at(size):.4g} ({low:.4g} to "
            f"{high:.4g})  {found:.4g}  {'held' if low <= found <= high else 'MISSED'}",
            flush=True,
        )


if __name__ == "__main__":
    parts = {one.__name__: one for one in (paired, curves, quick, worth, tables)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--runs", type=int)
    options = parser.parse_args()
    parts[options.part](options)
