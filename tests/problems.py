"""Seeded prediction problems with nothing wrong in them, to plant faults in."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl


def problem(kind="binary", rows=800, seed=0, noise=1.0):
    """Five columns of about equal worth, a category, and a target `y`."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 5))
    signal = x.sum(axis=1) + random.normal(0, noise, rows)
    y = {
        "binary": (signal > 0).astype(int),
        "multiclass": np.array(["low", "middle", "high"])[np.digitize(signal, [-1, 1])],
        "regression": (50 + 5 * signal).round(2),
    }[kind]
    columns = {f"x{at}": (20 + 3 * column).round(3) for at, column in enumerate(x.T)}
    return pl.DataFrame(columns | {"kind": random.choice(["a", "b", "c"], rows), "y": y})


def subjects(count=40, each=8, seed=0):
    """Each subject has a fingerprint and an outcome, and the one says nothing of the other."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(count), each)
    x = random.normal(size=(count, 4))[who] + random.normal(0, 0.15, (len(who), 4))
    columns = {f"x{at}": column.round(3) for at, column in enumerate(x.T)}
    return who, pl.DataFrame(columns | {"y": random.permutation(np.arange(count) % 2)[who]})


def hours(rows):
    return pl.Series("at", [datetime(2024, 1, 1) + timedelta(hours=row) for row in range(rows)])


def autoregressive(random, rows, memory, columns=1):
    """Stationary, with a standard deviation of 1."""
    values = random.normal(size=(rows, columns))
    for row in range(1, rows):
        values[row] = memory * values[row - 1] + np.sqrt(1 - memory**2) * values[row]
    return values
