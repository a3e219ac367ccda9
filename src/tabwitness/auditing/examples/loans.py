"""Loans to returning customers, as a lender's system might export them."""

import numpy as np
import polars as pl

TARGET = "defaulted"
_LOANS, _CUSTOMERS = 1500, 500


def tables() -> dict[str, pl.DataFrame]:
    random = np.random.default_rng(3)
    customer = random.integers(0, _CUSTOMERS, _LOANS)
    age = random.integers(21, 70, _CUSTOMERS)[customer]
    wealth = random.normal(size=_CUSTOMERS)[customer]
    region = random.choice(["North", "South", "East", "West"], _CUSTOMERS)[customer]
    income = np.exp(10.3 + 0.008 * age + 0.35 * wealth + random.normal(0, 0.1, _LOANS))
    amount = income * random.lognormal(-1.4, 0.35, _LOANS)
    undisclosed = random.random(_LOANS) < 0.12
    defaulted = random.logistic(6 * amount / income - wealth + 1.4 * undisclosed - 3.2) > 0

    def some(rate: float) -> pl.Series:
        return pl.Series(random.random(_LOANS) < rate)

    loans = pl.DataFrame(
        {
            "customer_id": [f"C{number:04}" for number in customer],
            "age": age,
            "region": region,
            "income": pl.Series(income.round().astype(int)).set(pl.Series(undisclosed), None),
            "amount": amount.round().astype(int),
            "months": random.choice([12, 24, 36, 48, 60], _LOANS),
            "collection_fee": (defaulted * amount * random.uniform(0.01, 0.05, _LOANS)).round(2),
            "defaulted": np.where(defaulted, "yes", "no"),
        }
    ).with_columns(
        age=pl.when(some(0.04)).then(-999).otherwise("age"),
        region=pl.when(some(0.03)).then(pl.col("region").str.to_uppercase()).otherwise("region"),
    )
    return {"loans": pl.concat([loans, loans[200:240]])}
