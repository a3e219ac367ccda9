"""Hides known cells of public tables, and compares `impute` with ready-made methods.

    python benchmarks/imputation.py FOLDER [CASE ...]

Numbers are scored by RMSE/sd and categories by accuracy, each averaged over the columns. Every
method's fills of a whole-number column are rounded, as the tournament's are.
"""

import argparse
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

import tabwitness
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.columns import read_rows
from tabwitness.dataset.source import TableSource
from tabwitness.imputation.layout import SPARSE, Column
from tabwitness.imputation.reading import Plan
from tabwitness.scan.typed import as_floats

HIDDEN = 0.15


@dataclass(frozen=True)
class Case:
    file: str
    run: int = 1  # rows hidden together, in each column on its own


CASES = {
    "air": Case("AirQualityUCI.csv"),
    "air-runs": Case("AirQualityUCI.csv", 24),
    "soybean": Case("soybean.csv"),
    "vote": Case("vote.csv"),
    "penguins": Case("penguins.csv"),
    "wine": Case("winequality-red.csv"),
    "pima": Case("pima-indians-diabetes.csv"),
    "auto": Case("auto-mpg.data"),
    "housing": Case("california_housing.csv"),
    "occupancy": Case("occupancy_datatraining.txt"),
}


def hide(known: np.ndarray, run: int, random: np.random.Generator) -> np.ndarray:
    return known & np.repeat(random.random(len(known) // run + 1) < HIDDEN, run)[: len(known)]


def by_average(values, columns, times):
    typical = [
        np.bincount(one[~np.isnan(one)].astype(int)).argmax() if column.levels else np.nanmean(one)
        for one, column in zip(values.T, columns, strict=True)
    ]
    return np.where(np.isnan(values), typical, values)


def by_interpolation(values, columns, times):
    known = ~np.isnan(values.T)
    lines = [np.interp(times, times[k], one[k]) for one, k in zip(values.T, known, strict=True)]
    return np.column_stack(lines)


def by_imputer(imputer, indicators: bool):
    """Numbers are standardised. Categories become indicators whose largest wins, or else codes.

    IterativeImputer gets codes: it would predict each indicator from its absent siblings.
    """

    def fill(values, columns, times):
        centre, scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        parts = [
            np.where(np.isnan(one)[:, None], np.nan, one[:, None] == np.arange(len(column.levels)))
            if column.levels and indicators
            else ((one - centre[at]) / scale[at])[:, None]
            for at, (one, column) in enumerate(zip(values.T, columns, strict=True))
        ]
        ends = np.cumsum([part.shape[1] for part in parts])[:-1]
        done = np.split(imputer.fit_transform(np.hstack(parts)), ends, axis=1)
        return np.column_stack(
            [
                part.argmax(axis=1) if part.shape[1] > 1 else part[:, 0] * scale[at] + centre[at]
                for at, (part, column) in enumerate(zip(done, columns, strict=True))
            ]
        )

    return fill


def by_boosting(values, columns, times):
    filled, clock = values.copy(), [] if times is None else [times, times % 86400]
    for at, column in enumerate(columns):
        inputs = np.column_stack([np.delete(values, at, axis=1), *clock])
        known = ~np.isnan(values[:, at])
        kind = HistGradientBoostingClassifier if column.levels else HistGradientBoostingRegressor
        model = kind(random_state=0, early_stopping=False).fit(inputs[known], values[known, at])
        filled[~known, at] = model.predict(inputs[~known])
    return filled


def by_tournament(table: pl.DataFrame, columns: list[Column]) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        filled = pl.read_parquet(tabwitness.impute(table, out=f"{folder}/t.parquet").files[0])
    return np.column_stack([column.encode(filled[column.name]) for column in columns])


def scores(filled, truth, hidden, columns) -> str:
    errors, rights = [], []
    for at, column in enumerate(columns):
        guess, real = filled[hidden[:, at], at], truth[hidden[:, at], at]
        guess = guess.round() if column.whole or column.levels else guess
        if column.levels:
            rights.append(np.mean(guess == real))
        else:
            errors.append(np.sqrt(np.mean((guess - real) ** 2)) / np.nanstd(truth[:, at]))
    found = (("RMSE/sd", errors), ("accuracy", rights))
    return "  ".join(f"{name} {np.mean(each):.4f}" for name, each in found if each)


def compare(path: Path, run: int, seed: int) -> None:
    evidence = load_dataset(TableSource.of(path, None), {})
    table = pl.concat(pl.DataFrame(batch) for batch in read_rows(evidence, evidence.by_name))
    plan = Plan.of(evidence, evidence.passport, use_target=False)
    columns = [
        column
        for column in plan.columns
        if not column.left and table[column.name].null_count() < SPARSE * len(table)
    ]
    table = table.select(*plan.time_columns, *(column.name for column in columns))
    times = plan.clock and plan.clock.combine([as_floats(table[n]) for n in plan.time_columns])
    truth = np.column_stack([column.encode(table[column.name]) for column in columns])
    random = np.random.default_rng(seed)
    hidden = np.column_stack([hide(np.isfinite(one), run, random) for one in truth.T])
    values = np.where(hidden | np.isinf(truth), np.nan, truth)
    table = table.with_columns(
        table[column.name].set(pl.Series(hidden[:, at]), None) for at, column in enumerate(columns)
    )
    methods = {
        "mean or mode": by_average,
        "interpolation": None if times is None else by_interpolation,
        "KNNImputer": by_imputer(KNNImputer(), indicators=True),
        "IterativeImputer": by_imputer(IterativeImputer(random_state=0), indicators=False),
        "boosting": by_boosting,
        "tournament": lambda *_: by_tournament(table, columns),
    }
    for name, method in methods.items():
        if method:
            started = time.process_time()
            found = scores(method(values, columns, times), truth, hidden, columns)
            print(f"  {name:17} {found}  ({time.process_time() - started:.1f} CPU s)", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    parser = argparse.ArgumentParser(
        description="Hides known cells, and scores each method on them."
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seed", type=int, default=2024)
    options = parser.parse_args()
    for name in options.cases:
        print(name)
        compare(options.folder / CASES[name].file, CASES[name].run, options.seed)
