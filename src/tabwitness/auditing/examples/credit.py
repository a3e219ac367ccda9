"""Consumer loans, some of which defaulted, with a column that is only filled in afterwards."""

import numpy as np
import polars as pl

TARGET = "defaulted"
_LOANS = 5000


def tables() -> dict[str, pl.DataFrame]:
    random = np.random.default_rng(11)
    income = random.lognormal(10.7, 0.4, _LOANS).round(-2)
    amount = random.lognormal(9, 0.4, _LOANS).round(-1)
    credit_score = random.normal(680, 50, _LOANS).round()
    late_payments = random.poisson(0.6, _LOANS)
    risk = -3.2 + 3 * amount / income - (credit_score - 680) / 45 + 0.5 * late_payments
    defaulted = random.logistic(risk) > 0
    loans = pl.DataFrame(
        {
            "loan_id": [f"L{number:05}" for number in random.permutation(_LOANS)],
            "purpose": random.choice(["car", "home repair", "refinancing"], _LOANS),
            "amount": amount.astype(int),
            "income": income.astype(int),
            "credit_score": credit_score.astype(int),
            "late_payments": late_payments,
            "collection_fee": (defaulted * amount * random.uniform(0.01, 0.05, _LOANS)).round(2),
            "defaulted": defaulted.astype(int),
        }
    )
    return {"credit": loans}
