"""A table of any length with faults planted in it, and how many of each."""

import numpy as np
import polars as pl

CODES, COPIES, RESPELT, RENUMBERED, HOLE, SWAPS = 731, 900, 40, 650, 500, 3


def faulty(rows):
    random = np.random.default_rng(0)
    minutes = np.arange(rows) + HOLE * (np.arange(rows) >= rows // 3)
    for at in np.linspace(1000, rows - 1000, SWAPS, dtype=int):
        minutes[[at, at + 1]] = minutes[[at + 1, at]]
    customer = random.integers(0, rows // 10, rows)
    habit = random.normal(size=rows // 10)[customer]
    heat = random.normal(20, 4, rows).round(3)
    heat[random.choice(rows // 2, CODES, replace=False)] = -999
    flow = random.normal(50, 5, rows).round(3)
    flow[(minutes // 60 % 24 == 4) & (random.random(rows) < 0.6)] = np.nan
    bought = random.random(rows) < 1 / (1 + np.exp(-habit))
    table = pl.DataFrame(
        {
            "order_id": np.arange(rows),
            "at": np.datetime64("2020-01-01T00:00", "ms") + minutes * 60_000,
            "customer_id": customer,
            "spend": (100 + 20 * habit + random.normal(size=rows)).round(3),
            "heat": heat,
            "flow": flow,
            "wear": (random.normal(10, 1, rows) + 2 * (np.arange(rows) > 0.7 * rows)).round(3),
            "visits": pl.Series(random.poisson(4, rows)).scatter(range(0, rows // 4, 9), None),
            "city": pl.Series(["Oslo", "Lima", "Pune", "Kyiv"]).gather(random.integers(0, 4, rows)),
            "refund": np.where(bought, random.uniform(1, 9, rows).round(2), np.nan),
            "bought": bought.astype(np.int64),
        },
        nan_to_null=True,
    )
    again = table[
        rows // 2 + random.choice(rows // 2, COPIES + RESPELT + RENUMBERED, replace=False)
    ]
    return pl.concat(
        [
            table,
            again.head(COPIES),
            again.slice(COPIES, RESPELT).with_columns(pl.col("city").str.to_uppercase()),
            again.tail(RENUMBERED).with_columns(order_id=np.arange(rows, rows + RENUMBERED)),
        ]
    )


def alike(one, other, path="result"):
    """Counts and words must be equal. Sums of fractions may differ in their last digits."""
    if isinstance(one, dict):
        assert one.keys() == other.keys(), path
        for key in one:
            alike(one[key], other[key], f"{path}.{key}")
    elif isinstance(one, list | tuple):
        assert len(one) == len(other), f"{path}: {one} and {other}"
        for at, pair in enumerate(zip(one, other, strict=True)):
            alike(*pair, f"{path}[{at}]")
    elif isinstance(one, float):
        assert abs(one - other) <= 1e-9 * max(1, abs(one)), f"{path}: {one} and {other}"
    else:
        assert one == other, f"{path}: {one} and {other}"
