"""An A/B test of a checkout page that helps on mobile, and the month of users before it."""

import numpy as np
import polars as pl

TARGET = "bought"
_USERS = 16_000


def tables() -> dict[str, pl.DataFrame]:
    random = np.random.default_rng(3)
    last_month = _users(random, np.zeros(_USERS, bool)).drop("page")
    test = _users(random, random.random(_USERS) < 0.5)
    # A logging fault: the new page loses some of the users who did not buy.
    lost = (pl.col("page") == "new") & (pl.col("bought") == 0) & (pl.col("user_id") % 10 == 0)
    return {"checkout": test, "checkout-before": last_month, "checkout-faulty": test.filter(~lost)}


def _users(random: np.random.Generator, treated: np.ndarray) -> pl.DataFrame:
    mobile = random.random(_USERS) < 0.6
    past_orders = random.poisson(random.gamma(0.8, 2, _USERS))
    chance = np.minimum(0.04 + 0.04 * past_orders, 0.9) + 0.035 * treated * mobile
    return pl.DataFrame(
        {
            "user_id": np.arange(100_001, 100_001 + _USERS),
            "page": np.where(treated, "new", "old"),
            "device": np.where(mobile, "mobile", "desktop"),
            "past_orders": past_orders,
            "latency": (random.lognormal(6, 0.3, _USERS) * (1 + 0.01 * treated)).round(),
            "bought": (random.random(_USERS) < chance).astype(int),
        }
    ).cast({"latency": pl.Int64})
