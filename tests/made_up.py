"""Seeded tables with nothing wrong in them, in many shapes."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl


def _inflated(random, rows, values):
    return np.where(random.random(rows) < random.uniform(0.1, 0.9), 0, values)


def _scale(random, rows, low, high):
    return random.choice(np.arange(low, high + 1), rows, p=random.dirichlet([3] * (high - low + 1)))


def _two_groups(random, rows):
    centres = random.uniform(10, 100, 2)[random.integers(0, 2, rows)]
    return random.normal(centres, centres * random.uniform(0.05, 0.2)).round(1)


SHAPES = {
    "normal": lambda r, n: r.normal(r.uniform(-50, 200), r.uniform(0.5, 30), n).round(3),
    "rounded": lambda r, n: r.normal(r.uniform(0, 120), r.uniform(1, 20), n).round(),
    "fives": lambda r, n: (r.normal(r.uniform(50, 200), 20, n) / 5).round() * 5,
    "negatives": lambda r, n: r.normal(r.uniform(-5, 10), r.uniform(1, 10), n).round(),
    "losses": lambda r, n: -r.gamma(2, 50, n).round(2),
    "lognormal": lambda r, n: r.lognormal(r.uniform(0, 8), r.uniform(0.3, 2), n).round(2),
    "whole_lognormal": lambda r, n: r.lognormal(r.uniform(1, 6), r.uniform(0.5, 1.5), n).round(),
    "exponential": lambda r, n: r.exponential(r.uniform(1, 100), n).round(1),
    "pareto": lambda r, n: (10 * (1 + r.pareto(r.uniform(1.2, 3), n))).round(2),
    "student": lambda r, n: (r.standard_t(r.uniform(2.5, 6), n) * 10 + r.uniform(0, 60)).round(2),
    "poisson": lambda r, n: r.poisson(np.exp(r.uniform(-2, 4.5)), n),
    "overdispersed": lambda r, n: r.negative_binomial(r.uniform(0.5, 4), r.uniform(0.02, 0.6), n),
    "geometric": lambda r, n: r.geometric(r.uniform(0.05, 0.7), n),
    "zipf": lambda r, n: r.zipf(r.uniform(1.8, 3), n),
    "inflated_count": lambda r, n: _inflated(r, n, r.poisson(r.uniform(1, 20), n)),
    "inflated_amount": lambda r, n: _inflated(
        r, n, r.lognormal(4, r.uniform(0.4, 1.5), n).round(2)
    ),
    "inflated_gamma": lambda r, n: _inflated(r, n, r.gamma(r.uniform(0.5, 5), 20, n).round(1)),
    "stars": lambda r, n: _scale(r, n, 1, 5),
    "out_of_ten": lambda r, n: _scale(r, n, 0, 10),
    "digits": lambda r, n: _scale(r, n, 1, 9),
    "agreement": lambda r, n: _scale(r, n, -3, 3),
    "sign": lambda r, n: r.choice([-1, 1], n),
    "flag": lambda r, n: (r.random(n) < r.uniform(0.02, 0.5)).astype(int),
    "percentile": lambda r, n: r.integers(0, 100, n),
    "age": lambda r, n: r.integers(18, r.integers(60, 101), n),
    "share": lambda r, n: r.beta(r.uniform(0.4, 5), r.uniform(0.4, 5), n).round(r.integers(2, 5)),
    "prices": lambda r, n: r.choice([4.99, 9.99, 19.99, 49.99, 99.99, 999.99], n),
    "two_groups": _two_groups,
    "walk": lambda r, n: r.normal(0, 1, n).cumsum().round(2),
    "category": lambda r, n: r.choice(["north", "south", "east", "None", "other"], n),
    "country": lambda r, n: r.choice(["DE", "FR", "NA", "US"], n),
    "id": lambda r, n: np.arange(n) + r.integers(0, 10_000),
}


def clean_table(seed):
    random = np.random.default_rng(seed)
    rows = int(np.exp(random.uniform(np.log(40), np.log(8000))))
    columns = {}
    for at, shape in enumerate(random.choice(list(SHAPES), random.integers(3, 16))):
        column = pl.Series(SHAPES[shape](random, rows))
        if random.random() < 0.2:
            column = column.scatter(np.flatnonzero(random.random(rows) < 0.1), None)
        columns[f"{shape}_{at}"] = column
    start = datetime(2021, 1, 1)
    if random.random() < 0.2:
        columns["measured"] = [start + timedelta(hours=row) for row in range(rows)]
    elif random.random() < 0.25:
        days = random.integers(0, random.integers(30, 3000), rows)
        days = np.sort(days) if random.random() < 0.5 else days
        columns["joined"] = [start.date() + timedelta(days=int(day)) for day in days]
    return pl.DataFrame(columns)
