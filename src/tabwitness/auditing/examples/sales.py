"""Eight years of monthly sales in stores of different sizes, with a season and a trend."""

from datetime import date

import numpy as np
import polars as pl

TARGET = "units"
_STORES, _MONTHS = 12, 96


def tables() -> dict[str, pl.DataFrame]:
    random = np.random.default_rng(5)
    month = np.arange(_MONTHS)
    size = random.lognormal(6.5, 0.6, (_STORES, 1))
    level = random.normal(0.004, 0.015, (_STORES, _MONTHS)).cumsum(axis=1)
    season = 0.2 * np.sin(month * np.pi / 6)
    units = size * np.exp(level + season + random.normal(0, 0.03, (_STORES, _MONTHS)))
    sales = pl.DataFrame(
        {
            "store": np.repeat([f"S{number + 1:02}" for number in range(_STORES)], _MONTHS),
            "month": [date(2018 + step // 12, 1 + step % 12, 1) for step in range(_MONTHS)]
            * _STORES,
            "units": units.ravel().round().astype(int),
        }
    )
    return {"sales": sales}
