"""Chilled deliveries, some of which spoiled, with a fault of each common kind."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

TARGET = "spoiled"
_HOURS, _VANS = 2400, 50


def tables() -> dict[str, pl.DataFrame]:
    return {"deliveries": _with_faults(_deliveries())}


def _deliveries() -> pl.DataFrame:
    """One chilled delivery an hour, as it really happened."""
    random = np.random.default_rng(7)
    outside = 12 + 6 * np.sin(np.arange(_HOURS) * 2 * np.pi / 24) + random.normal(0, 2.5, _HOURS)
    minutes = random.gamma(4, 22, _HOURS)
    cargo = 2 + 0.12 * outside + minutes / 90 + random.normal(0, 0.7, _HOURS)
    van = random.integers(0, _VANS, _HOURS)
    risk = 1.5 * cargo - 8 + random.normal(0, 1.6, _VANS)[van]
    return pl.DataFrame(
        {
            "left_at": [datetime(2025, 3, 1) + timedelta(hours=hour) for hour in range(_HOURS)],
            "van": [f"V{number:02}" for number in van],
            "depot": random.choice(["Harbour", "Northgate", "Old Mill"], _HOURS, p=[0.5, 0.3, 0.2]),
            "outside_c": outside.round(1),
            "cargo_c": cargo.round(1),
            "humidity": np.clip(random.normal(62, 9, _HOURS), 20, 99).round(1),
            "trip_minutes": minutes.round(),
            "load_height": random.normal(58, 4, _HOURS).round(1),
            "invoice": random.lognormal(5.5, 0.5, _HOURS).round(2),
            "carrier": "own fleet",
            "spoiled": (random.logistic(risk) > 0).astype(int),
        }
    )


def _with_faults(table: pl.DataFrame) -> pl.DataFrame:
    random = np.random.default_rng(8)
    row = pl.int_range(pl.len())

    def some(share: float) -> pl.Series:
        return pl.Series(random.random(_HOURS) < share)

    outage = row.is_between(300, 395) | row.is_between(1500, 1560) | some(0.01)
    table = table.with_columns(
        pl.col("left_at").dt.to_string("%Y-%m-%d %H:%M"),
        *(
            pl.when(outage).then(-999).otherwise(name).alias(name)
            for name in ("cargo_c", "humidity")
        ),
        refund=pl.when(pl.col("spoiled") == 1, some(0.9)).then(
            (pl.col("invoice") * pl.Series(random.uniform(0.2, 1, _HOURS))).round(2)
        ),
        depot=pl.when(some(0.03)).then(pl.col("depot").str.to_uppercase()).otherwise("depot"),
        trip_minutes=pl.col("trip_minutes").clip(upper_bound=180).cast(pl.Int64),
        load_height=pl.when(some(0.06))
        .then((pl.col("load_height") * 2.54).round(1))
        .otherwise("load_height"),
        invoice=pl.when(row == 811).then(pl.col("invoice") * 1000).otherwise("invoice").round(2),
    )
    return table.filter(~row.is_between(2000, 2047))
