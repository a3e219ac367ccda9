"""A shop's monthly exports of orders: three good months, and an April with three faults."""

import calendar
from datetime import date

import numpy as np
import polars as pl

TARGET = None
_ORDERS_A_DAY = 30
_PRICES = {"beans": 12.9, "filters": 3.3, "grinder": 54.5, "kettle": 38.7, "mug": 8.1}


def tables() -> dict[str, pl.DataFrame]:
    return {
        "orders": _month(1),
        "orders-feb": _month(2),
        "orders-mar": _month(3),
        "orders-apr": _with_faults(_month(4)),
    }


def _month(month: int) -> pl.DataFrame:
    random = np.random.default_rng(month)
    days = calendar.monthrange(2025, month)[1]
    rows = _ORDERS_A_DAY * days
    ordered = pl.Series([date(2025, month, day) for day in random.integers(1, days + 1, rows)])
    products = random.choice(list(_PRICES), rows)
    units = random.integers(1, 5, rows)
    total = (units * np.array([_PRICES[product] for product in products])).round(2)
    return pl.DataFrame(
        {
            "order_id": [f"A{10_000 * month + row}" for row in range(rows)],
            "ordered": ordered.sort(),
            "product": products,
            "units": units,
            "total": total,
            "refund": np.where(random.random(rows) < 0.08, total, 0),
            "parcel_kg": (units * random.lognormal(-0.5, 0.3, rows)).round(2),
        }
    )


def _with_faults(orders: pl.DataFrame) -> pl.DataFrame:
    """The export lost four days, weights came in grams, and some refunds were paid twice."""
    paid_twice = pl.col("ordered").dt.day() > 27
    return orders.filter(~pl.col("ordered").dt.day().is_between(14, 17)).with_columns(
        parcel_kg=(pl.col("parcel_kg") * 1000).round(),
        refund=pl.when(paid_twice).then(2 * pl.col("refund")).otherwise("refund"),
    )
